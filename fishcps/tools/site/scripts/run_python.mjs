// Usage: node run_python.mjs PYODIDE_DIRECTORY PROGRAM
// Run the Python source PROGRAM in Pyodide, with the current directory mounted at /host.
import { pathToFileURL } from "node:url";

const [pyodideDirectory, program] = process.argv.slice(2);
try {
  const { loadPyodide } = await import(pathToFileURL(`${pyodideDirectory}/pyodide.mjs`));
  const pyodide = await loadPyodide();
  pyodide.FS.mkdir("/host");
  pyodide.FS.mount(pyodide.FS.filesystems.NODEFS, { root: "." }, "/host");
  pyodide.runPython(program);
} catch (error) {
  console.error(error.message);
  process.exit(1);
}
