// Helpers for reading and rendering a notebook's cells.

export const getSource = (cell) => cell.model.sharedModel.getSource();

export function createElement(tag, className, ...children) {
  const element = Object.assign(document.createElement(tag), { className });
  element.append(...children);
  return element;
}

/** Render the MIME bundle `data` as untrusted, so that JupyterLab sanitizes it. Return its node. */
export function renderBundle({ rendermime }, data, metadata = {}) {
  const mimeType = "image/png" in data ? "image/png" : rendermime.preferredMimeType(data, "any");
  const renderer = rendermime.createRenderer(mimeType);
  renderer.renderModel({ data, metadata, trusted: false, setData() {} }).then(() => {
    if (mimeType === "text/markdown") rendermime.latexTypesetter?.typeset(renderer.node);
    const alt = metadata[mimeType]?.alt; // which JupyterLab's renderer ignores
    if (alt) renderer.node.querySelector("img")?.setAttribute("alt", alt);
  });
  return renderer.node;
}
