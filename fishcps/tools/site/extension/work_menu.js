// The "Your work" menu: download, restore, update, reset, and the other languages.
import { fromBytes, isNotebookPath, serializeInput, toBytes } from "./file_content.js";
import { fetchLesson, mergeLesson } from "./lesson_update.js";
import { Dialog, Menu, Notification, PageConfig, showDialog, showErrorMessage, Widget } from "./libraries.js";
import { formatMessage, showNotification } from "./notifications.js";
import { ARCHIVE_DIRECTORY } from "./storage.js";

const { lessonPaths, editionLinks } = JSON.parse(PageConfig.getOption("fishcps"));
const IGNORED_ZIP_ENTRY = /\/$|(^|\/)(\.\.|__MACOSX|\.DS_Store|\.ipynb_checkpoints)(\/|$)/;

const isLesson = (widget) => lessonPaths.includes(widget?.context?.path);

/** Return true if `lesson` revises the notebook in a panel. An upload may be in another language. */
function hasNewerRevision({ model }, lesson) {
  const [saved, current] = [model.getMetadata("fishcps"), lesson.metadata.fishcps];
  return saved?.language === current.language && saved?.revision !== current.revision;
}

/** Return `action`, wrapped so that its failure is shown in a dialog. */
const reportErrors = (action) => async () => {
  try {
    await action();
  } catch (error) {
    showErrorMessage(formatMessage("commandFailed"), error.message);
  }
};

/** Return the path of the lesson whose name is in `name`, as in "03-tail-calls (1).ipynb". */
function findLessonPath(name, notebook) {
  const directory = notebook.metadata?.fishcps_solutions ? "solutions/" : "";
  const lesson = lessonPaths.find((path) => name.includes(path.replace(/\.ipynb$/, "")));
  return lesson && directory + lesson;
}

/** Return the `{ path, file }` of each file in `upload`. Throw if it is not a notebook or a zip. */
async function readUpload(upload) {
  const bytes = new Uint8Array(await upload.arrayBuffer());
  if (!upload.name.toLowerCase().endsWith(".zip")) {
    const file = fromBytes(upload.name, bytes);
    if (file.format !== "json") throw new Error(`${upload.name} is not a notebook.`);
    const path = findLessonPath(upload.name, file.content) ?? upload.name;
    return [{ path, file, uploadName: upload.name }];
  }
  const entries = (await import("./fflate.js")).unzipSync(bytes);
  const paths = Object.keys(entries).filter((path) => !IGNORED_ZIP_ENTRY.test(path));
  // A zip of the whole course directory has that directory's name in front of every path.
  const prefix = paths[0]?.match(/^(?!solutions\/|earlier\/)[^/]*\//)?.[0] ?? "";
  const prefixLength = paths.every((path) => path.startsWith(prefix)) ? prefix.length : 0;
  return paths.map((path) => ({ path: path.slice(prefixLength), file: fromBytes(path, entries[path]) }));
}

export class WorkMenu {
  constructor(app, documentManager, storage, autosaver) {
    Object.assign(this, { app, documentManager, storage, autosaver });
  }

  addTo(mainMenu) {
    const { commands, shell } = this.app;
    const menu = new Menu({ commands });
    menu.title.label = formatMessage("menuTitle");
    for (const [messageId, action, isEnabled] of [
      ["menuStorageNote", () => {}, () => false],
      ["menuDownload", () => this.downloadWork()],
      ["menuRestore", () => this.chooseUploads()],
      ["menuUpdate", () => this.updateLesson(shell.currentWidget), () => isLesson(shell.currentWidget)],
      ["menuReset", () => this.resetLesson(shell.currentWidget), () => isLesson(shell.currentWidget)],
      ["menuHome", () => this.openPage("index.html")],
    ]) {
      const [command, label] = [`fishcps-site:${messageId}`, formatMessage(messageId)];
      commands.addCommand(command, { label, execute: reportErrors(action), isEnabled });
      menu.addItem({ command });
    }
    for (const [language, [label, url]] of Object.entries(editionLinks)) {
      const command = `fishcps-site:open-${language}`;
      const execute = () => {
        const widget = shell.currentWidget;
        return this.openPage(url + (isLesson(widget) ? `lab/index.html?path=${widget.context.path}` : "index.html"));
      };
      commands.addCommand(command, { label, execute: reportErrors(execute) });
      menu.addItem({ command });
    }
    mainMenu.addMenu(menu, true, { rank: 0 });
  }

  /** Download a zip of the saved files, and of any open document that could not be saved. */
  async downloadWork() {
    const unsavedFiles = await this.autosaver.synchronizeAll();
    const savedFiles = await this.storage.withLock(() => this.storage.listFiles());
    const entries = [...savedFiles, ...unsavedFiles].map((file) => [file.path, toBytes(file)]);
    if (!entries.length) return showNotification("info", formatMessage("nothingSaved"));
    const zip = (await import("./fflate.js")).zipSync(Object.fromEntries(entries));
    const href = URL.createObjectURL(new Blob([zip]));
    Object.assign(document.createElement("a"), { href, download: "fishcps-work.zip" }).click();
  }

  chooseUploads() {
    const attributes = { type: "file", multiple: true, accept: ".zip,.ipynb" };
    const input = Object.assign(document.createElement("input"), attributes);
    input.onchange = reportErrors(() => this.restoreUploads([...input.files]));
    input.click();
  }

  /** Save the files in `uploads`. Of two with one path, the newer wins and the other is archived. */
  async restoreUploads(uploads) {
    const entries = [];
    for (const upload of uploads.toSorted((a, b) => a.lastModified - b.lastModified)) {
      try {
        entries.push(...(await readUpload(upload)));
      } catch (error) {
        console.error(error);
        const reason = formatMessage("invalidUpload", { name: upload.name });
        return showErrorMessage(formatMessage("restoreFailed"), reason);
      }
    }
    // Notebooks go first, since archiving one changes the progress log, which may be restored too.
    entries.sort((a, b) => isNotebookPath(b.path) - isNotebookPath(a.path));
    let hasArchived = false;
    await this.changeClosedFiles(entries.map(({ path }) => path), async () => {
      for (const { path, file } of entries) {
        if (await this.storage.archiveIfDifferent(path, file)) hasArchived = true;
        await this.storage.writeFile(path, file);
      }
    });

    const sentences = [formatMessage("restoredCount", { count: entries.length })];
    if (hasArchived) {
      sentences.push(formatMessage("replacedFilesArchived", { directory: ARCHIVE_DIRECTORY }));
    }
    showNotification("success", sentences.join(" "));
    for (const { uploadName: name, path } of entries) {
      if (name && name !== path) showNotification("info", formatMessage("restoredAs", { name, path }));
    }
    if (entries.length === 1) this.documentManager.openOrReveal(entries[0].path);
  }

  /** Merge the lesson in `panel` with the site's revision, and archive the old file. */
  async updateLesson(panel) {
    const { path } = panel.context;
    const lesson = await fetchLesson(path);
    if (!hasNewerRevision(panel, lesson)) return showNotification("info", formatMessage("updateNotNeeded", { path }));
    const file = { path, format: "json", content: panel.model.toJSON() };
    const notification = showNotification("in-progress", formatMessage("updateInProgress", { path }));
    const [content, report] = await mergeLesson(this.app.serviceManager.kernels, file, lesson).finally(() =>
      Notification.dismiss(notification),
    );
    await this.changeClosedFiles([path], async () => {
      const savedFile = { ...((await this.storage.readFile(path)) ?? file), path };
      if (serializeInput(savedFile) !== serializeInput(file)) {
        throw new Error(formatMessage("updateInterrupted", { path }));
      }
      const archivePath = await this.storage.archiveFile(savedFile, { keepsProgress: true });
      await this.storage.writeFile(path, { format: "json", content });
      report.push(formatMessage("fileArchived", { path, archivePath }));
    });
    const body = new Widget();
    for (const sentence of report) body.node.appendChild(document.createElement("p")).append(sentence);
    showDialog({ title: formatMessage("updateDone", { path }), body, buttons: [Dialog.okButton()] });
  }

  async resetLesson({ context: { path } }) {
    const { button } = await showDialog({
      title: formatMessage("resetTitle"),
      body: formatMessage("resetBody", { path, directory: ARCHIVE_DIRECTORY }),
      buttons: [Dialog.cancelButton(), Dialog.okButton({ label: formatMessage("resetButton") })],
      defaultButton: 0,
    });
    if (!button.accept) return;
    await this.changeClosedFiles([path], async () => {
      await this.storage.archiveIfDifferent(path);
      await this.storage.deleteFile(path);
    });
  }

  /** Run `change` with the documents at `paths` closed, and reopen them with new kernels. */
  async changeClosedFiles(paths, change) {
    const widgets = [...this.app.shell.widgets("main")].filter((w) => paths.includes(w.context?.path));
    const openPaths = widgets.map(({ context }) => context.path);
    await Promise.all(widgets.map(({ context }) => context.sessionContext.shutdown()));
    const unsavedFiles = await this.autosaver.synchronizeAll();
    const unsavedFile = unsavedFiles.find(({ path }) => paths.includes(path));
    if (unsavedFile) throw new Error(formatMessage("unsavedChanges", { path: unsavedFile.path }));
    widgets.forEach((widget) => widget.dispose());
    try {
      await this.storage.withLock(change);
    } finally {
      openPaths.forEach((path) => this.documentManager.openOrReveal(path));
    }
  }

  /** Save, and go to `url`, which is relative to this edition's root. */
  async openPage(url) {
    await this.autosaver.synchronizeAll();
    location.assign(PageConfig.getBaseUrl() + url);
  }

  /** Offer to update the lesson in `panel` if the site has a newer revision of it. */
  async offerUpdate(panel) {
    await panel.context.ready;
    const { path } = panel.context;
    if (!isLesson(panel) || !(await this.storage.withLock(() => this.storage.readFile(path)))) return;
    const lesson = await fetchLesson(path).catch(() => null); // the network may be unavailable
    if (!lesson || panel.isDisposed || !hasNewerRevision(panel, lesson)) return;
    const notification = showNotification("info", formatMessage("lessonRevised"), {
      label: formatMessage("updateButton"),
      callback: reportErrors(() => this.updateLesson(panel)),
    });
    panel.disposed.connect(() => Notification.dismiss(notification));
  }
}
