// JupyterLite's kernel imports this module in place of Pyodide's, and gets a Python that has the
// course and its libraries.
import { FileMirror } from "./file_mirror.js";

/** Make `fetch` decompress each .zip and .wasm under `indexURL` from its NAME.packed. */
function patchFetch(indexURL) {
  const nativeFetch = self.fetch;
  self.fetch = async (url, options) => {
    const isPacked = `${url}`.startsWith(indexURL) && /\.(zip|wasm)$/.test(url);
    if (!isPacked) return nativeFetch(url, options);
    const { ok, status, body } = await nativeFetch(`${url}.packed`, { cache: "no-cache" });
    if (!ok) throw new Error(`Fetching ${url}.packed failed with status ${status}.`);
    const headers = { "Content-Type": "application/wasm" }; // only the Wasm compiler reads it
    return new Response(body.pipeThrough(new DecompressionStream("gzip")), { headers });
  };
}

/** The end of a BroadcastChannel in the kernel. extension/kernel_bridge.js has the other end. */
class PageConnection {
  constructor(channelName) {
    this.channel = new BroadcastChannel(channelName);
  }

  send(message) {
    this.channel.postMessage(message);
  }

  /** Send `message`, and return the page's reply. All of a tab's kernels share the channel. */
  request(message) {
    const { promise, resolve } = Promise.withResolvers();
    const requestId = Math.random();
    this.channel.onmessage = ({ data }) => data.replyTo === requestId && resolve(data.reply);
    this.send({ ...message, requestId });
    return promise;
  }
}

/** Start Pyodide. `packages` is dropped: it only tells the kernel not to install them. */
export async function loadPyodide({ indexURL, packages, channelName, cacheKey, language, ...options }) {
  const page = new PageConnection(channelName);
  const reportCrash = () => page.send({ type: "crash" });
  const importModule = (name) => import(`${indexURL}${name}?${cacheKey}`);
  const fetchBytes = async (name) => new Uint8Array(await (await fetch(indexURL + name)).arrayBuffer());
  const startRuntime = async () => {
    const [loader, runtime] = await Promise.all(["pyodide.js", "pyodide.asm.js"].map(importModule));
    return loader.loadPyodide({ indexURL, createPyodideModule: runtime.default, ...options });
  };

  patchFetch(indexURL);
  try {
    const [pyodide, libraries, ...archives] = await Promise.all([
      startRuntime(),
      fetchBytes("libraries.zip"),
      fetchBytes("fishcps.zip"),
      ...(language === "en" ? [] : [fetchBytes(`${language}.zip`)]),
    ]);
    const { sitePackages } = pyodide._api;
    pyodide.FS.writeFile(`${sitePackages}/libraries.zip`, libraries);
    for (const archive of archives) pyodide.unpackArchive(archive, "zip", { extractDir: sitePackages });
    pyodide.pyimport("fishcps_startup").configure_kernel(indexURL, new FileMirror(pyodide.FS, page), language);
    setTimeout(() => (pyodide._api.on_fatal = reportCrash)); // after the kernel has set its own
    return pyodide;
  } catch (error) {
    console.error(error);
    reportCrash();
    throw error;
  }
}
