// The lessons' JupyterLab plugin. It changes how cells look, and needs no kernel. All that it
// saves in a notebook is the option that the learner chose in each Predict box.
import { CellRunner } from "./cell_runner.js";
import { getSource } from "./cell_utils.js";
import { OutputNotes } from "./output_notes.js";
import { PredictBoxes } from "./predict.js";

export const plugin = {
  id: "fishcps:page",
  autoStart: true,
  activate(app) {
    const attachedPanels = new WeakSet();
    const attachToCurrentPanel = () => {
      const panel = app.shell.currentWidget;
      const isNotebook = panel?.content?.activeCellChanged && panel.sessionContext;
      if (!isNotebook || attachedPanels.has(panel)) return;
      attachedPanels.add(panel);
      attachToPanel(app, panel);
    };
    app.shell.currentChanged?.connect(attachToCurrentPanel);
    app.restored.then(attachToCurrentPanel);

    // JupyterLab loses a link's fragment if the link opens a notebook, or if it is not ASCII.
    const followHash = (hash) => {
      const panel = app.shell.currentWidget;
      if (hash && attachedPanels.has(panel)) scrollToHeading(panel, decodeURIComponent(hash.slice(1)));
    };
    const onClick = ({ target }) => followHash(target.closest?.(".jp-Notebook a[href^='#']")?.hash);
    document.addEventListener("click", onClick, true);
    app.commands.commandExecuted.connect((_, { id, args, result }) => {
      if (id === "rendermime:handle-local-link") result.then(() => followHash(args.id));
    });
  },
};

/** Keep the Predict boxes and output notes in `panel` up to date, if its notebook uses fishcps. */
function attachToPanel(app, panel) {
  const notebook = panel.content;
  let isLesson = false;
  const update = () => {
    if (panel.isDisposed) return;
    isLesson ||= notebook.widgets.some((cell) => /\bfishcps\b/.test(getSource(cell)));
    if (!isLesson) return;
    predictBoxes.update();
    outputNotes.update();
  };
  const cellRunner = new CellRunner(app, panel);
  const predictBoxes = new PredictBoxes(notebook);
  const outputNotes = new OutputNotes(panel, (cell) => cellRunner.runUpTo(cell), update);

  // Observers run before the next paint, so a concealed cell is never briefly visible.
  new MutationObserver((mutations) => {
    if (mutations.some(({ target }) => !target.closest(".fishcps-view"))) update();
  }).observe(notebook.node, { childList: true, subtree: true });
  new ResizeObserver(update).observe(notebook.node);
  notebook.node.addEventListener("scroll", update, { capture: true, passive: true });
  update();
}

/** Scroll `panel` to the heading whose URL fragment is `fragment`. */
async function scrollToHeading(panel, fragment) {
  await panel.revealed;
  const isHeading = (line) => /^#+ (.+)/.exec(line)?.[1].replaceAll("`", "").replaceAll(" ", "-") === fragment;
  const hasHeading = (cell) => cell.model.type === "markdown" && getSource(cell).split("\n").some(isHeading);
  const index = panel.content.widgets.findIndex(hasHeading);
  if (index < 0) return;
  await panel.content.scrollToItem(index, "start");
  panel.setFragment(`#${fragment}`);
}
