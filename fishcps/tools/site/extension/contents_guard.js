// Makes JupyterLab's own file commands safe: Upload, Save As, Rename, Delete, Revert and New.
// Several of their dialogs have the destructive button focused, so a keystroke could accept them.
import { formatMessage, showNotification } from "./notifications.js";
import { ARCHIVE_DIRECTORY } from "./storage.js";

/** Wrap the methods of JupyterLab's `contents` manager, so that they archive what they destroy. */
export function guardContents(contents, storage) {
  const wrapMethod = (name, wrapper) => {
    const method = contents[name].bind(contents);
    contents[name] = (...args) => storage.withLock(() => wrapper(() => method(...args), ...args));
  };
  const archive = async (path, replacement) => {
    const archivePath = await storage.archiveIfDifferent(path, replacement);
    if (archivePath) showNotification("info", formatMessage("fileArchived", { path, archivePath }));
  };
  const archiveTree = async (root) => {
    for (const { path } of await storage.listFiles(root)) await archive(path);
  };

  wrapMethod("save", async (save, path, file) => {
    if (!file.chunk) await archive(path, file.content ? file : null);
    if (file.chunk === 1) await archive(path);
    return save();
  });
  wrapMethod("rename", async (rename, oldPath, newPath) => {
    if (oldPath === newPath) return storage.readFile(oldPath); // JupyterLite would delete it
    await archiveTree(newPath);
    return rename();
  });
  wrapMethod("delete", async (remove, path) => {
    if (!`${path}/`.startsWith(`${ARCHIVE_DIRECTORY}/`)) await archiveTree(path);
    return remove();
  });
  wrapMethod("restoreCheckpoint", async (restore, path) => {
    await archive(path);
    return restore();
  });
  // JupyterLite numbers new files with a counter, which does not count restored ones.
  wrapMethod("newUntitled", async (create) => {
    const existingFiles = new Map((await storage.listFiles()).map((file) => [file.path, file]));
    let file;
    while (existingFiles.has((file = await create()).path)) {
      await storage.writeFile(file.path, existingFiles.get(file.path));
    }
    return file;
  });
}
