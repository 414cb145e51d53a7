// Mirrors the browser's saved files in the kernel's /course directory.
//
// JupyterLite's own drive needs a service worker, which a browser refuses to a plain http address,
// such as that of a laptop in a classroom.

const ROOT = "/course";
const UNTHROTTLED_STORE_COUNT = 30; // in each cell. More could flood the page with messages.
const THROTTLE_INTERVAL_MS = 250;

export class FileMirror {
  #fs;
  #page;
  #versions = new Map(); // by path: the browser's version, or null after a store
  #signatures = new Map(); // by path: the local file's, at the last load or store
  #isLoading = false;
  #storeCount = 0;
  #nextStoreTime = 0;

  /** Wrap Emscripten's file system `fs`, so that a cell that never ends still stores its files. */
  constructor(fs, page) {
    [this.#fs, this.#page] = [fs, page];
    fs.mkdir(ROOT);
    const { close, rename } = fs;
    fs.close = (stream) => {
      close.call(fs, stream);
      if (stream.isWrite) this.#onWrite(stream.path);
    };
    fs.rename = (oldPath, newPath) => {
      rename.call(fs, oldPath, newPath);
      this.#onWrite(fs.lookupPath(newPath).path);
    };
  }

  /** Copy in what has changed in the browser. Return the path of the notebook of `sessionId`. */
  async load(sessionId) {
    this.store(); // what a widget's callback has written since the last cell
    const request = { type: "load", sessionId, versions: this.#versions };
    const { changedFiles, notebookPath } = await this.#page.request(request);
    this.#isLoading = true;
    for (const [path, file] of changedFiles) {
      try {
        this.#applyChange(path, file);
      } catch (error) {
        console.error(path, error); // such as a local directory at `path`. The cell must still run.
      }
    }
    [this.#isLoading, this.#storeCount] = [false, 0];
    return `${ROOT}/${notebookPath}`;
  }

  /** Send each changed file to the page, and null for each deleted one. This does not wait. */
  store() {
    const signatures = new Map(this.#listFiles(ROOT).map((path) => [path, this.#getSignature(path)]));
    const changedFiles = new Map();
    for (const path of this.#signatures.keys()) {
      if (signatures.has(path)) continue;
      changedFiles.set(path, null);
      this.#versions.delete(path);
    }
    for (const [path, signature] of signatures) {
      if (signature === this.#signatures.get(path)) continue;
      changedFiles.set(path, this.#fs.readFile(`${ROOT}/${path}`));
      this.#versions.set(path, null);
    }
    this.#signatures = signatures;
    if (changedFiles.size) this.#page.send({ type: "store", changedFiles });
  }

  #onWrite(absolutePath) {
    if (this.#isLoading || !absolutePath.startsWith(`${ROOT}/`)) return;
    // Two writes in one millisecond can have the same signature.
    const path = absolutePath.slice(ROOT.length + 1);
    if (this.#signatures.has(path)) this.#signatures.set(path, null);
    if (this.#storeCount++ >= UNTHROTTLED_STORE_COUNT && Date.now() < this.#nextStoreTime) return;
    this.store();
    this.#nextStoreTime = Date.now() + THROTTLE_INTERVAL_MS;
  }

  #applyChange(path, file) {
    const absolutePath = `${ROOT}/${path}`;
    if (file) {
      this.#fs.mkdirTree(absolutePath.slice(0, absolutePath.lastIndexOf("/")));
      this.#fs.writeFile(absolutePath, file.bytes);
      this.#versions.set(path, file.version);
      this.#signatures.set(path, this.#getSignature(path));
    } else {
      this.#fs.unlink(absolutePath);
      this.#versions.delete(path);
      this.#signatures.delete(path);
    }
  }

  /** Return the path, relative to ROOT, of each regular file under the absolute `directory`. */
  #listFiles(directory) {
    return this.#fs.readdir(directory).flatMap((name) => {
      if ([".", "..", "__pycache__"].includes(name)) return [];
      const path = `${directory}/${name}`;
      const { mode } = this.#fs.lstat(path);
      if (this.#fs.isDir(mode)) return this.#listFiles(path);
      return this.#fs.isFile(mode) ? [path.slice(ROOT.length + 1)] : [];
    });
  }

  #getSignature(path) {
    const { mtime, size } = this.#fs.stat(`${ROOT}/${path}`);
    return `${mtime.getTime()} ${size}`;
  }
}
