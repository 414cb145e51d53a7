// Predict boxes: multiple-choice questions that hide the cells below until they are answered.
import { createElement, renderBundle } from "./cell_utils.js";
import { formatMessage } from "./messages.js";

const CHOICE_KEY = "fishcps_chosen"; // in the cell's metadata: the index of the first chosen option
const SKIPPED = -1; // the choice of a learner who continued without choosing

const isAnswered = (cell) =>
  cell.model.getMetadata(CHOICE_KEY) !== undefined || cell.node.querySelector("details[open]");

export class PredictBoxes {
  #notebook;
  #pendingCell = null; // the first box that is unanswered and not scrolled past

  constructor(notebook) {
    this.#notebook = notebook;
    notebook.node.addEventListener("pointerdown", ({ target }) => {
      if (target.closest(".fishcps-concealed")) this.#skipQuestion();
    });
    notebook.activeCellChanged.connect(() => {
      const previousCell = notebook.widgets[notebook.activeCellIndex - 1];
      if (this.#pendingCell && previousCell === this.#pendingCell) this.#skipQuestion();
    });
  }

  /** Make new boxes interactive, and conceal each cell that follows a pending one. */
  update() {
    const { node, widgets: cells } = this.#notebook;
    const viewportTop = node.getBoundingClientRect().top;
    let pendingCell = null;
    for (const [index, cell] of cells.entries()) {
      cell.node.classList.toggle("fishcps-concealed", pendingCell !== null);
      const { dataset } = cell.node;
      if (cells[index - 1] === pendingCell) dataset.fishcpsPrompt = formatMessage(this.#notebook, "answerFirst");
      else delete dataset.fishcpsPrompt;
      if (!cell.model.getMetadata("tags")?.includes("predict")) continue;
      this.#makeInteractive(cell);
      if (!cell.node.offsetParent || isAnswered(cell)) continue;
      if (cell.node.getBoundingClientRect().bottom > viewportTop) pendingCell ??= cell;
    }
    this.#pendingCell = pendingCell;
  }

  #skipQuestion() {
    this.#pendingCell?.model.setMetadata(CHOICE_KEY, SKIPPED);
    this.update();
  }

  /** Turn each option in `cell` into a <details> that shows the option's feedback. */
  #makeInteractive(cell) {
    const verdicts = cell.model.getMetadata("fishcps_verdicts") ?? [];
    const items = cell.node.querySelectorAll(".fishcps-options li:not(.fishcps-option)");
    items.forEach((item, index) => {
      const summary = createElement("summary", "", ...item.childNodes);
      const details = createElement("details", verdicts[index]?.right ? "fishcps-correct" : "", summary);
      details.append(renderBundle(this.#notebook, { "text/markdown": verdicts[index]?.text ?? "" }));
      details.open = cell.model.getMetadata(CHOICE_KEY) === index;
      details.ontoggle = () => {
        const hasChosen = cell.model.getMetadata(CHOICE_KEY) >= 0;
        if (details.open && !hasChosen) cell.model.setMetadata(CHOICE_KEY, index);
      };
      item.className = "fishcps-option";
      item.append(details);
    });
    for (const summary of cell.node.querySelectorAll("summary")) {
      summary.ondblclick = (event) => event.stopPropagation(); // which would open the editor
      summary.onclick = () => setTimeout(() => this.update());
      // Enter and Space choose the option. Other keys, such as Shift+Enter, are JupyterLab's.
      summary.onkeydown = (event) => {
        const hasModifier = event.shiftKey || event.ctrlKey || event.metaKey || event.altKey;
        if (!hasModifier && ["Enter", " "].includes(event.key)) event.stopPropagation();
      };
    }
  }
}
