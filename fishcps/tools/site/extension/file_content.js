// Conversions of a file as JupyterLab represents it: `{ format, content }`, where `format` is
// "json" (a notebook), "text" or "base64".

export const isNotebookPath = (path) => path.toLowerCase().endsWith(".ipynb");

export const encodeBase64 = (bytes) =>
  btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));

export function toBytes(file) {
  if (file.format === "base64") return Uint8Array.from(atob(file.content), (c) => c.charCodeAt(0));
  return new TextEncoder().encode(toText(file));
}

export function toText(file) {
  if (file.format === "base64") return new TextDecoder().decode(toBytes(file));
  return file.format === "json" ? JSON.stringify(file.content) : file.content;
}

/** Return the notebook in `file`, or null if `file` is not a notebook. */
export function parseNotebook(file) {
  try {
    const notebook = file.format === "json" ? file.content : JSON.parse(toText(file));
    return notebook.cells.every((cell) => cell.cell_type) ? notebook : null;
  } catch {
    return null;
  }
}

/** Return `bytes` as a file for `path`: JSON for a valid notebook, and otherwise base64. */
export function fromBytes(path, bytes) {
  const file = { format: "base64", content: encodeBase64(bytes) };
  const notebook = isNotebookPath(path) && parseNotebook(file);
  return notebook ? { format: "json", content: notebook } : file;
}

/**
 * Return, as a string, the learner's input in `file`: all that running it cannot recreate.
 * For a notebook, that is each cell's source and Predict choice. For another file, its bytes.
 */
export function serializeInput(file) {
  const notebook = parseNotebook(file);
  if (!notebook) return encodeBase64(toBytes(file));
  const cells = notebook.cells.map(({ source, metadata }) => ({
    source: [source].flat().join(""),
    choice: metadata?.fishcps_chosen,
  }));
  return JSON.stringify(cells.filter(({ source }) => source));
}
