// The text that the extension shows to a learner. The extension has no kernel, so `fishcps build`
// stores the translations, by their English, in each notebook's `metadata.fishcps.messages`.

const markMessage = (template) => template; // marks a template for extraction

const MESSAGES = {
  answerFirst: markMessage("The lesson continues here. Choose an answer above, or click to skip the question."),
  undefinedName: markMessage(
    "The name “{name}” comes from a cell above, which has not been run since Python started.",
  ),
  staticPicture: markMessage("A still picture. It moves after its cell has run."),
  runUpToHere: markMessage("Run the lesson up to here"),
  skippedCell: markMessage("A cell was skipped, because it did not finish the last time it ran: {firstLine}"),
  showCell: markMessage("Show the cell"),
};

/** Return the message `id` in the language of `notebook`, with each {name} replaced by `fields[name]`. */
export function formatMessage(notebook, id, fields = {}) {
  const template = notebook.model.getMetadata("fishcps")?.messages?.[MESSAGES[id]] ?? MESSAGES[id];
  return template.replace(/\{(\w+)\}/g, (_, name) => fields[name]);
}
