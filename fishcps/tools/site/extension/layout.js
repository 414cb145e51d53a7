// The page's address, its initial focus, and its layout on a narrow screen.

const MIN_WIDTH_FOR_FILE_BROWSER = 1000;
const MIN_WIDTH_FOR_SIDE_TABS = 600;

/** Keep the open document's path in the address, so that a reload or a bookmark opens it. */
export function trackPathInUrl({ shell }) {
  const updateUrl = () => {
    const path = shell.currentWidget?.context?.path;
    if (!path) return;
    history.replaceState(null, "", `index.html?path=${encodeURIComponent(path).replaceAll("%2F", "/")}`);
  };
  shell.currentPathChanged.connect(() => setTimeout(updateUrl));
}

/** Focus the notebook at start-up, and again whenever JupyterLite focuses the file browser. */
export function keepFocusOnNotebook({ shell, restored }, notebookTracker) {
  const controller = new AbortController();
  const listen = (type, listener) =>
    document.addEventListener(type, listener, { capture: true, signal: controller.signal });
  const focusNotebook = () => {
    const panel = notebookTracker.currentWidget;
    if (panel && !controller.signal.aborted) shell.activateById(panel.id);
  };
  notebookTracker.widgetAdded.connect((_, panel) => {
    Promise.all([panel.revealed, restored]).then(focusNotebook);
  });
  listen("focusin", ({ target }) => target.closest(".jp-FileBrowser") && focusNotebook());
  // After these, the learner may have moved the focus. Shift+Enter only runs a cell.
  listen("pointerdown", () => controller.abort());
  listen("keydown", ({ key }) => ["Shift", "Enter"].includes(key) || controller.abort());
}

/** On a narrow screen, give the width of the side panels to each notebook as it opens. */
export function adaptToNarrowScreen({ commands, shell, restored }, notebookTracker) {
  const collapseFileBrowser = () => innerWidth < MIN_WIDTH_FOR_FILE_BROWSER && shell.collapseLeft();
  // JupyterLite opens the file browser at start-up, before or after the notebook appears.
  commands.commandExecuted.connect(async function onStartupCommand(_, { id, result }) {
    if (id !== "docmanager:show-in-file-browser") return;
    commands.commandExecuted.disconnect(onStartupCommand);
    await result;
    collapseFileBrowser();
  });
  notebookTracker.widgetAdded.connect(async (_, panel) => {
    await Promise.all([panel.revealed, restored]);
    collapseFileBrowser();
  });

  // An open side panel keeps its tabs, which close it.
  shell.layoutModified.connect(() => {
    const isWide = innerWidth >= MIN_WIDTH_FOR_SIDE_TABS;
    for (const [side, isCollapsed] of [["left", shell.leftCollapsed], ["right", shell.rightCollapsed]]) {
      if (isWide || shell.isSideTabBarVisible(side) !== isCollapsed) continue;
      shell.toggleSideTabBarVisibility(side);
    }
  });
}
