// JupyterLab's libraries, taken from the scope that it shares with its extensions.

async function importShared(name) {
  const [version] = Object.values(window._JUPYTERLAB["fishcps-site"].sharedScope[name]);
  return (await version.get())();
}

export const { Dialog, Notification, showDialog, showErrorMessage } =
  await importShared("@jupyterlab/apputils");
export const { PageConfig } = await importShared("@jupyterlab/coreutils");
export const { IDocumentManager, IDocumentWidgetOpener } =
  await importShared("@jupyterlab/docmanager");
export const { IMainMenu } = await importShared("@jupyterlab/mainmenu");
export const { INotebookCellExecutor, INotebookTracker, runCell } =
  await importShared("@jupyterlab/notebook");
export const { IDefaultDrive } = await importShared("@jupyterlab/services");
export const { Menu, Widget } = await importShared("@lumino/widgets");
