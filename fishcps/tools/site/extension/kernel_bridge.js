// Serves the requests of this tab's kernels. worker/load_pyodide.js has the other end.
import { fromBytes, isNotebookPath, toBytes } from "./file_content.js";
import { PageConfig } from "./libraries.js";
import { formatMessage, showNotification } from "./notifications.js";

// Each tab has its own channel. Its name must be in the settings before the kernel's plugin reads them.
const channel = new BroadcastChannel(`fishcps-kernels-${Math.random()}`);
const pluginSettings = JSON.parse(PageConfig.getOption("litePluginSettings"));
Object.values(pluginSettings)[0].loadPyodideOptions.channelName = channel.name;
PageConfig.setOption("litePluginSettings", JSON.stringify(pluginSettings));

export function serveKernels(app, storage, autosaver, onCrash) {
  const handlers = {
    /** Return each saved file whose version is not in `versions`, and null for each deleted one. */
    async load({ sessionId, versions }) {
      await autosaver.synchronizeAll();
      const changedFiles = new Map([...versions.keys()].map((path) => [path, null]));
      for (const file of await storage.withLock(() => storage.listFiles())) {
        if (file.last_modified === versions.get(file.path)) changedFiles.delete(file.path);
        else changedFiles.set(file.path, { version: file.last_modified, bytes: toBytes(file) });
      }
      const ownsSession = ({ context }) => context?.sessionContext.session?.kernel?.clientId === sessionId;
      const notebookPath = [...app.shell.widgets("main")].find(ownsSession)?.context.path;
      return { changedFiles, notebookPath: notebookPath ?? "console" };
    },

    /** Save or delete each of `changedFiles`. A notebook that a cell replaces is archived. */
    store: ({ changedFiles }) =>
      storage.withLock(async () => {
        for (const [path, bytes] of changedFiles) {
          const file = bytes && fromBytes(path, bytes);
          if (isNotebookPath(path)) await storage.archiveIfDifferent(path, file);
          await (file ? storage.writeFile(path, file) : storage.deleteFile(path));
        }
      }),

    crash: onCrash,
  };

  channel.onmessage = async ({ data: request }) => {
    let reply = { changedFiles: new Map(), notebookPath: "console" }; // so that the cell still runs
    try {
      reply = await handlers[request.type](request);
    } catch (error) {
      showNotification("error", formatMessage("storageUnavailable", { error: error.message }));
    }
    if (request.requestId) channel.postMessage({ replyTo: request.requestId, reply });
  };
}
