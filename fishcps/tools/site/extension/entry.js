// The entry point of the site's JupyterLab extension. A prebuilt extension is a named container
// with `init` and `get`. This one has no bundler: its other files are ES modules.
{
  const scriptUrl = document.currentScript.src;
  (window._JUPYTERLAB ??= {})["fishcps-site"] = {
    init(sharedScope) {
      this.sharedScope = sharedScope; // read by libraries.js
    },
    async get() {
      const { plugins } = await import(new URL("plugins.js", scriptUrl));
      return () => ({ __esModule: true, default: plugins });
    },
  };
}
