// The entry point of the lessons' JupyterLab extension. A prebuilt extension is a named container
// with `init` and `get`. This one has no bundler: its other files are ES modules.
{
  const scriptUrl = document.currentScript.src;
  (window._JUPYTERLAB ??= {}).fishcps = {
    init(sharedScope) {
      this.sharedScope = sharedScope; // read by cell_runner.js
    },
    async get() {
      const href = new URL("lesson.css", scriptUrl);
      document.head.append(Object.assign(document.createElement("link"), { rel: "stylesheet", href }));
      const { plugin } = await import(new URL("plugin.js", scriptUrl));
      return () => ({ __esModule: true, default: plugin });
    },
  };
}
