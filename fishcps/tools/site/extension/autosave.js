// Keeps each open document and its saved file equal, in any number of tabs, with no dialog.
//
// The base is the input (see `serializeInput`) that the two last had in common. If only one side
// has changed it since, that side wins. If both have, the saved file is archived first.
import { encodeBase64, parseNotebook, serializeInput, toBytes, toText } from "./file_content.js";
import { Notification } from "./libraries.js";
import { formatMessage, showNotification } from "./notifications.js";

const AUTOSAVE_DELAY_MS = 400;
const FIRST_SAVE_NOTICE_MS = 12_000;
// Starting a kernel rewrites these. A lesson that was only read must not be saved, or that copy
// would hide the site's next revision.
const KERNEL_METADATA_KEYS = ["kernelspec", "language_info"];

const serializeContent = (file) =>
  JSON.stringify(file.content, (key, value) => (KERNEL_METADATA_KEYS.includes(key) ? undefined : value));

class DocumentSynchronizer {
  #context;
  #storage;
  #onConflict;
  #version; // the `last_modified` of the saved file, as last read or written
  #baseInput;
  #savedContent;
  #changeCount = 0;
  #savedChangeCount = 0;
  #timer = null;
  #errorNotification = null;

  /** `context` is the ready context of a document. `onConflict` gets the paths of both versions. */
  constructor(context, storage, onConflict) {
    [this.#context, this.#storage, this.#onConflict] = [context, storage, onConflict];
    this.#setBase(this.getFile(), context.contentsModel.last_modified);
    context.model.contentChanged.connect(() => {
      this.#changeCount++;
      this.#timer ??= setTimeout(() => {
        this.#timer = null;
        this.synchronize();
      }, AUTOSAVE_DELAY_MS);
    });
    context.save = () => this.synchronize(); // JupyterLab's own would offer to overwrite or revert
  }

  /** Return the document's current content. */
  getFile() {
    const { model, path, contentsModel } = this.#context;
    if (model.cells) return { path, format: "json", content: model.toJSON() };
    const format = contentsModel.format === "base64" ? "base64" : "text";
    return { path, format, content: model.toString() };
  }

  get hasFailed() {
    return this.#errorNotification !== null;
  }

  onFileChanged(version) {
    if (version !== this.#version) this.synchronize();
  }

  /** Load what another tab has saved, and save what has changed here. Report any failure. */
  async synchronize() {
    const { path } = this.#context;
    try {
      await this.#storage.withLock(async () => {
        if (!this.#context.isDisposed) await this.#pull();
        if (!this.#context.isDisposed) await this.#push();
      });
      if (this.#errorNotification) Notification.dismiss(this.#errorNotification);
      this.#errorNotification = null;
    } catch (error) {
      const text = formatMessage("saveFailed", { path, error: error.message });
      this.#errorNotification ??= showNotification("error", text);
    }
  }

  async #pull() {
    const { path } = this.#context;
    const savedFile = await this.#storage.readFile(path);
    const version = savedFile?.last_modified ?? null;
    if (version === this.#version) return;
    const file = savedFile ?? (await this.#storage.readSiteFile(path));
    if (this.#context.isDisposed) return;
    const [savedInput, localInput] = [file, this.getFile()].map((side) => side && serializeInput(side));
    if (savedInput === localInput) {
      this.#baseInput = localInput;
    } else if (file && savedInput !== this.#baseInput) {
      if (localInput === this.#baseInput && this.#loadFile(file)) {
        return this.#setBase(this.getFile(), version);
      }
      if (savedFile) this.#onConflict(path, await this.#storage.archiveFile({ ...savedFile, path }));
      this.#savedContent = null; // so that `#push` saves
      this.#changeCount++;
    }
    this.#version = version;
  }

  async #push() {
    if (this.#changeCount === this.#savedChangeCount) return;
    const [file, changeCount] = [this.getFile(), this.#changeCount];
    if (serializeContent(file) !== this.#savedContent) {
      this.#setBase(file, (await this.#storage.writeFile(file.path, file)).last_modified);
      showFirstSaveNotice();
    }
    this.#savedChangeCount = changeCount;
    if (!this.#context.isDisposed) this.#context.model.dirty = this.#changeCount !== changeCount;
  }

  /** Replace the document's content by `file`. Return false if `file` is not of the right type. */
  #loadFile(file) {
    const { model } = this.#context;
    if (model.cells) {
      const notebook = parseNotebook(file);
      if (!notebook) return false;
      model.fromJSON(notebook);
    } else {
      const isBinary = this.getFile().format === "base64";
      model.fromString(isBinary ? encodeBase64(toBytes(file)) : toText(file));
    }
    model.sharedModel.clearUndoHistory(); // or Undo would remove the other tab's work
    return true;
  }

  #setBase(file, version) {
    this.#version = version;
    this.#baseInput = serializeInput(file);
    this.#savedContent = serializeContent(file);
  }
}

function showFirstSaveNotice() {
  if (localStorage.fishcpsTold) return;
  localStorage.fishcpsTold = true;
  Notification.info(formatMessage("firstSave"), { autoClose: FIRST_SAVE_NOTICE_MS });
}

/** Synchronizes all the documents that are open in this tab. */
export class Autosaver {
  #synchronizers = new Map(); // by context; null until the context is ready
  #storage;
  #documentManager;
  #otherTabs = new BroadcastChannel("fishcps-storage");

  constructor(storage, documentManager) {
    [this.#storage, this.#documentManager] = [storage, documentManager];
    documentManager.services.contents.fileChanged.connect((_, { oldValue, newValue }) => {
      const change = { paths: [oldValue?.path, newValue?.path], version: newValue?.last_modified };
      this.#otherTabs.postMessage(change);
      setTimeout(() => this.#onFilesChanged(change)); // after the writer has recorded the version
    });
    this.#otherTabs.onmessage = ({ data }) => {
      if (data.conflict) this.#showConflict(data.conflict);
      else if (!document.hidden) this.#onFilesChanged(data);
    };
    document.addEventListener("visibilitychange", () => this.synchronizeAll());
  }

  async addContext(context) {
    if (this.#synchronizers.has(context)) return;
    this.#synchronizers.set(context, null);
    context.disposed.connect(() => this.#synchronizers.delete(context));
    await context.ready;
    if (context.isDisposed) return;
    const synchronizer = new DocumentSynchronizer(context, this.#storage, (path, archivePath) => {
      this.#otherTabs.postMessage({ conflict: { path, archivePath } });
      this.#showConflict({ path, archivePath });
    });
    this.#synchronizers.set(context, synchronizer);
    synchronizer.synchronize(); // another tab may have saved while the document was loading
  }

  /** Synchronize every document. Return the content of each one that could not be saved. */
  async synchronizeAll() {
    const synchronizers = [...this.#synchronizers.values()].filter(Boolean);
    await Promise.all(synchronizers.map((synchronizer) => synchronizer.synchronize()));
    return synchronizers.filter(({ hasFailed }) => hasFailed).map((failed) => failed.getFile());
  }

  #onFilesChanged({ paths, version }) {
    for (const [context, synchronizer] of this.#synchronizers) {
      if (paths.includes(context.path)) synchronizer?.onFileChanged(version);
    }
  }

  #showConflict(fields) {
    showNotification("warning", formatMessage("editConflict", fields), {
      label: formatMessage("openCopy"),
      callback: () => this.#documentManager.openOrReveal(fields.archivePath),
    });
  }
}
