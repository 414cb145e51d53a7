// Notes on outputs that need cells to be run: a widget that the kernel does not have, which is
// replaced by its static picture, and a NameError for a name that a cell above defines.
import { createElement, getSource, renderBundle } from "./cell_utils.js";
import { formatMessage } from "./messages.js";

const WIDGET_MIME_TYPE = "application/vnd.jupyter.widget-view+json";

export class OutputNotes {
  #notebook;
  #runUpTo;
  #liveWidgetIds = new Set();

  /** A note's button calls `runUpTo(cell)`. `onChange` is called when the live widgets change. */
  constructor({ content, sessionContext }, runUpTo, onChange) {
    [this.#notebook, this.#runUpTo] = [content, runUpTo];
    const clearWidgets = () => {
      this.#liveWidgetIds.clear();
      onChange();
    };
    const requestWidgets = async () => {
      clearWidgets();
      const reply = await sessionContext.session?.kernel?.requestCommInfo({}).catch(() => null);
      Object.keys(reply?.content.comms ?? {}).forEach((id) => this.#liveWidgetIds.add(id));
      onChange();
    };
    sessionContext.kernelChanged.connect(requestWidgets);
    sessionContext.statusChanged.connect((_, status) => {
      if (["restarting", "autorestarting", "dead"].includes(status)) clearWidgets();
    });
    sessionContext.iopubMessage.connect((_, { header, content }) => {
      if (header.msg_type === "comm_open") this.#liveWidgetIds.add(content.comm_id);
      if (header.msg_type === "comm_close" && this.#liveWidgetIds.delete(content.comm_id)) onChange();
    });
    queueMicrotask(requestWidgets); // `onChange` may use this object
  }

  /** Add a note to each output that needs one, and remove each note that is out of date. */
  update() {
    for (const cell of this.#notebook.widgets) {
      cell.outputArea?.widgets.forEach(({ node }, index) => {
        const output = cell.model.outputs.get(index);
        if (output) this.#updateNote(cell, node, output);
      });
    }
  }

  #updateNote(cell, node, output) {
    const { [WIDGET_MIME_TYPE]: widget, ...staticData } = output.data;
    const hasPicture = "image/png" in staticData || "text/html" in staticData;
    const isDeadWidget = Boolean(widget) && !this.#liveWidgetIds.has(widget.model_id) && hasPicture;
    const name = output.type === "error" && this.#findNameDefinedAbove(cell, output.toJSON());
    node.classList.toggle("fishcps-dead-widget", isDeadWidget);

    const note = node.querySelector(":scope > .fishcps-note");
    if (!(name || isDeadWidget || output.metadata.fishcps_still)) return note?.remove();
    if (note) return;
    const text = formatMessage(this.#notebook, name ? "undefinedName" : "staticPicture", { name });
    const button = createElement("button", "", formatMessage(this.#notebook, "runUpToHere"));
    button.onclick = () => this.#runUpTo(cell);
    const pictures = isDeadWidget ? [renderBundle(this.#notebook, staticData, output.metadata)] : [];
    node.append(createElement("div", "fishcps-note", createElement("p", "", text, button), ...pictures));
  }

  /** Return the name in a NameError, if a code cell above `cell` defines it. Otherwise null. */
  #findNameDefinedAbove(cell, { ename, evalue }) {
    const name = ename === "NameError" && /^name '(\w+)'/.exec(evalue)?.[1];
    if (!name) return null;
    const pattern = `^(def|class|(from \\S+ )?import.*) ${name}\\b|^(\\w+, )*${name}(, \\w+)* =`;
    const definesName = (other) => other.model.type === "code" && new RegExp(pattern, "m").test(getSource(other));
    const cells = this.#notebook.widgets;
    return cells.slice(0, cells.indexOf(cell)).some(definesName) ? name : null;
  }
}
