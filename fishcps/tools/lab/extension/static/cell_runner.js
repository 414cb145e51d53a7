// "Run the lesson up to here". It skips a cell that had to be stopped, until that cell is edited
// or runs to its end.
import { getSource } from "./cell_utils.js";
import { formatMessage } from "./messages.js";

const LONG_RUN_MS = 1000; // a cell that is stopped sooner is not assumed to be the cause
const NOTIFICATION_MS = 20_000;

// The record is in localStorage, since reloading the page is one way to stop a cell on the site.
const getUnfinishedKey = (source) => `fishcps-unfinished:${source}`;

async function importShared(name) {
  const [version] = Object.values(window._JUPYTERLAB.fishcps.sharedScope[name]);
  return (await version.get())();
}

export class CellRunner {
  #app;
  #panel;

  constructor(app, panel) {
    [this.#app, this.#panel] = [app, panel];
    let execution = null; // { requestId, key, timer } of the running cell
    const stopTracking = () => {
      clearTimeout(execution?.timer);
      execution = null;
    };
    panel.sessionContext.statusChanged.connect((_, status) => {
      if (["restarting", "autorestarting", "dead"].includes(status)) stopTracking();
    });
    panel.sessionContext.iopubMessage.connect((_, { header, parent_header, content }) => {
      if (header.msg_type === "execute_input") {
        stopTracking();
        const key = getUnfinishedKey(content.code);
        const timer = setTimeout(() => localStorage.setItem(key, ""), LONG_RUN_MS);
        execution = { requestId: parent_header.msg_id, key, timer };
      } else if (execution && parent_header.msg_id === execution.requestId) {
        const hasFinished = content.execution_state === "idle";
        if (hasFinished) localStorage.removeItem(execution.key);
        if (hasFinished || content.ename === "KeyboardInterrupt") stopTracking();
      }
    });
  }

  /** Run the code cells above `targetCell` until one fails, and then `targetCell`. */
  async runUpTo(targetCell) {
    const { NotebookActions } = await importShared("@jupyterlab/notebook");
    const { Notification } = await importShared("@jupyterlab/apputils");
    const { id, content: notebook, sessionContext } = this.#panel;
    const targetIndex = notebook.widgets.indexOf(targetCell);
    this.#app.shell.activateById(id);
    notebook.deselectAll();
    notebook.activeCellIndex = targetIndex;

    const cellsAbove = notebook.widgets.slice(0, targetIndex).filter(({ model }) => model.type === "code");
    const isUnfinished = (cell) => getUnfinishedKey(getSource(cell)) in localStorage;
    for (const cell of cellsAbove.filter(isUnfinished)) {
      const text = formatMessage(notebook, "skippedCell", { firstLine: getSource(cell).trim().split("\n")[0] });
      const showCell = { label: formatMessage(notebook, "showCell"), callback: () => notebook.scrollToCell(cell) };
      Notification.warning(text, { autoClose: NOTIFICATION_MS, actions: [showCell] });
    }
    const runnableCells = cellsAbove.filter((cell) => !isUnfinished(cell));
    if (runnableCells.length) await NotebookActions.runCells(notebook, runnableCells, sessionContext);
    await NotebookActions.runCells(notebook, [targetCell], sessionContext);
  }
}
