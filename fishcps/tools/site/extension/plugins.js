// The site's JupyterLab plugins. This module connects the others.
import { Autosaver } from "./autosave.js";
import { guardContents } from "./contents_guard.js";
import { serveKernels } from "./kernel_bridge.js";
import { KernelStatusNotifier } from "./kernel_status.js";
import { adaptToNarrowScreen, keepFocusOnNotebook, trackPathInUrl } from "./layout.js";
import * as lab from "./libraries.js";
import { WorkStorage } from "./storage.js";
import { WorkMenu } from "./work_menu.js";

const pagePlugin = {
  id: "fishcps-site:page",
  autoStart: true,
  requires: [
    lab.IDefaultDrive,
    lab.IDocumentManager,
    lab.IDocumentWidgetOpener,
    lab.INotebookTracker,
    lab.IMainMenu,
  ],
  activate(app, drive, documentManager, widgetOpener, notebookTracker, mainMenu) {
    const storage = new WorkStorage(drive);
    const autosaver = new Autosaver(storage, documentManager);
    const workMenu = new WorkMenu(app, documentManager, storage, autosaver);
    const kernelStatus = new KernelStatusNotifier(app);
    guardContents(app.serviceManager.contents, storage);
    serveKernels(app, storage, autosaver, () => kernelStatus.showCrash());
    widgetOpener.opened.connect((_, widget) => autosaver.addContext(widget.context));
    notebookTracker.widgetAdded.connect((_, panel) => {
      kernelStatus.addPanel(panel);
      workMenu.offerUpdate(panel);
    });
    workMenu.addTo(mainMenu);
    trackPathInUrl(app);
    keepFocusOnNotebook(app, notebookTracker);
    adaptToNarrowScreen(app, notebookTracker);
  },
};

// JupyterLab's own executor silently skips a cell that is run before the kernel has been found.
const cellExecutorPlugin = {
  id: "fishcps-site:cell-executor",
  provides: lab.INotebookCellExecutor,
  activate: () => ({
    async runCell(options) {
      await options.sessionContext?.ready;
      return lab.runCell(options);
    },
  }),
};

export const plugins = [pagePlugin, cellExecutorPlugin];
