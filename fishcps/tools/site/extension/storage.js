// The learner's saved files, which all tabs share. No write or deletion here loses input: what it
// would destroy is first copied to the archive, earlier/<date time>/<path>.
import { fromBytes, isNotebookPath, parseNotebook, serializeInput, toText } from "./file_content.js";

export const ARCHIVE_DIRECTORY = "earlier";
const PROGRESS_LOG = ".fishcps-progress.jsonl"; // read by homework/progress_store.py

/**
 * Run the async `action` while no other tab runs one, and return its result.
 *
 * Browsers refuse Web Locks to a plain http address. So the lock is an IndexedDB transaction, kept
 * open by a chain of requests. The browser releases it if the tab closes.
 */
async function runExclusively(action) {
  const waitFor = (request) =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
  const opening = indexedDB.open("fishcps-lock");
  opening.onupgradeneeded = () => opening.result.createObjectStore("lock");
  const database = await waitFor(opening);
  const store = database.transaction("lock", "readwrite").objectStore("lock");
  let isHeld = true;
  const keepOpen = () => isHeld && (store.get(0).onsuccess = keepOpen);
  try {
    await waitFor(store.get(0));
    keepOpen();
    return await action();
  } finally {
    isHeld = false;
    database.close();
  }
}

/** Call the methods that read or write only inside `withLock`, which is not reentrant. */
export class WorkStorage {
  #drive;
  #queue = Promise.resolve();

  /** `drive` is JupyterLite's: the browser's storage, layered over the site's own files. */
  constructor(drive) {
    this.#drive = drive;
  }

  /** Run `action` after this tab's earlier actions, and while no other tab runs one. */
  withLock(action) {
    const result = this.#queue.then(() => runExclusively(action));
    this.#queue = result.catch(() => {});
    return result;
  }

  /** Return the saved file at `path`, or null. The site's own files are not saved files. */
  async readFile(path) {
    return (await this.#drive.storage).getItem(path);
  }

  /** Return the site's own file at `path`, or null. No saved file may be at `path`. */
  readSiteFile(path) {
    return this.#drive.get(path, { content: true }).catch(() => null);
  }

  /** Return every saved file that is `root` or is under it. By default, return all. */
  async listFiles(root = "") {
    const files = [];
    await (await this.#drive.storage).iterate((file, path) => {
      const isUnderRoot = !root || `${path}/`.startsWith(`${root}/`);
      if (isUnderRoot && file.type !== "directory") files.push({ ...file, path });
    });
    return files;
  }

  /** Write a file at `path` without archiving the old one, and return it. */
  async writeFile(path, { format, content }) {
    const names = path.split("/");
    for (let depth = 1; depth < names.length; depth++) {
      const directory = names.slice(0, depth).join("/");
      await this.#drive.get(directory).catch(() => this.#drive.save(directory, { type: "directory" }));
    }
    return this.#drive.save(path, { type: "file", format, content });
  }

  /** Delete `path` without archiving it. This uncovers the site's own file, if there is one. */
  deleteFile(path) {
    return this.#drive.delete(path);
  }

  /** Copy the saved `file` to a new path in the archive, and return that path. */
  async archiveFile(file, { keepsProgress = false } = {}) {
    const time = new Date().toLocaleString("sv").replaceAll(":", ".");
    let archivePath = `${ARCHIVE_DIRECTORY}/${time}/${file.path}`;
    for (let count = 2; await this.readFile(archivePath); count++) {
      archivePath = `${ARCHIVE_DIRECTORY}/${time} (${count})/${file.path}`;
    }
    await this.writeFile(archivePath, file);
    if (!keepsProgress && !file.path.includes("/")) await this.#resetProgress(file);
    return archivePath;
  }

  /** Archive the saved file at `path` unless `replacement` has the same input. Return the copy's path. */
  async archiveIfDifferent(path, replacement = null) {
    const file = await this.readFile(path);
    if (!file || file.type === "directory") return null;
    const isSame = replacement && serializeInput(replacement) === serializeInput(file);
    return isSame ? null : this.archiveFile({ ...file, path });
  }

  /** Log each exercise in `file` as not attempted, so that `progress()` forgets its answers. */
  async #resetProgress(file) {
    const log = await this.readFile(PROGRESS_LOG);
    const cells = (isNotebookPath(file.path) && parseNotebook(file)?.cells) || [];
    const lines = cells
      .map((cell) => cell.metadata?.nbgrader)
      .filter((grading) => grading?.solution)
      .map(({ grade_id }) => JSON.stringify({ format: 1, exercise: grade_id, verdict: "not attempted" }));
    if (!log || !lines.length) return;
    const bytes = new TextEncoder().encode([toText(log), ...lines].join("\n"));
    await this.writeFile(PROGRESS_LOG, fromBytes(PROGRESS_LOG, bytes));
  }
}
