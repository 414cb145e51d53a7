"""Drive a real JupyterLab in the system's Chromium, for tests, benchmarks and screenshots.

python -m tests.browser NOTEBOOK DIRECTORY [--dark] [--still] [--width 1280]
runs a copy of NOTEBOOK (with --still, only opens it), and saves each screen of it in DIRECTORY.
"""

import argparse
import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import nbformat
from playwright.sync_api import sync_playwright

CHROMIUM_PATH = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
OFFLINE_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
OFFLINE_SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
}
NO_WINDOWING_SETTINGS = {
    "notebook-extension/tracker": {"windowingMode": "none", "scrollPastEnd": False},
}
SESSION_CONTEXT = "window.jupyterapp?.shell.currentWidget?.sessionContext"  # in JavaScript


class LabServer:
    """A running JupyterLab that serves `directory` at `url`, and a browser to open it in."""

    def __init__(self, browser, directory, url, token):
        self.browser, self.directory, self.url, self.token = browser, directory, url, token

    def write_notebook(self, *sources):
        """Write a notebook with a code cell for each of `sources`, and return its file name."""
        name = f"{secrets.token_hex(4)}.ipynb"
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(s) for s in sources])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.directory / name)
        return name

    def open_notebook(self, name, width=1280, height=900, run=True):
        """Return a new page that shows the notebook `name`. If `run`, run all its cells."""
        page = self.browser.new_page(viewport={"width": width, "height": height})
        page.set_default_timeout(60_000)
        workspace = secrets.token_hex(4)
        page.goto(f"{self.url}/lab/workspaces/{workspace}/tree/{name}?token={self.token}")
        page.wait_for_selector(".jp-Notebook .jp-Cell")
        page.wait_for_function(f"{SESSION_CONTEXT}?.session?.kernel?.status === 'idle'")
        page.evaluate("jupyterapp.shell.collapseLeft()")
        if run:
            run_command(page, "notebook:run-all-cells")
        return page


def run_command(page, name, **args):
    """Run the JupyterLab command `name` with `args`, and wait until it completes."""
    page.evaluate("async ([n, a]) => { await jupyterapp.commands.execute(n, a) }", [name, args])


def set_theme(page, theme):
    run_command(page, "apputils:change-theme", theme=f"JupyterLab {theme}")
    page.wait_for_selector(f"body[data-jp-theme-name='JupyterLab {theme}']", state="attached")
    page.wait_for_selector("#jupyterlab-splash", state="detached")


def close_notebook(page):
    """Shut down the kernel of the notebook in `page`, and close `page`."""
    page.evaluate(f"{SESSION_CONTEXT}.shutdown()")
    page.close()


@contextmanager
def launch_jupyterlab(settings=NO_WINDOWING_SETTINGS):
    """Yield a LabServer on loopback, with `settings` and temporary directories of its own."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary_name:
        root = Path(temporary_name)
        (root / "work").mkdir()
        for plugin, values in (OFFLINE_SETTINGS | settings).items():
            path = root / "settings" / "@jupyterlab" / f"{plugin}.jupyterlab-settings"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(values), encoding="utf-8")
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        url, token = f"http://127.0.0.1:{port}", secrets.token_hex(16)
        environment = os.environ | {
            "JUPYTERLAB_SETTINGS_DIR": str(root / "settings"),
            "JUPYTERLAB_WORKSPACES_DIR": str(root / "workspaces"),
            "JUPYTER_CONFIG_DIR": str(root / "config"),
            "JUPYTER_DATA_DIR": str(root / "data"),
            "JUPYTER_TOKEN": token,
            "IPYTHONDIR": str(root / "ipython"),
        }
        # Serve this checkout's extension, not the copy that was made when fishcps was installed.
        extension = Path(__file__).parents[1] / "fishcps/tools/lab/extension"
        shutil.copytree(extension, root / "extensions/fishcps")
        options = [
            *("--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"),
            *("--expose-app-in-browser", "--LabApp.extension_manager=readonly"),
            f"--LabApp.extra_labextensions_path={root / 'extensions'}",
        ]
        server = subprocess.Popen(
            [sys.executable, "-m", "jupyterlab", *options],
            cwd=root / "work",
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            _wait_for_server(f"{url}/api/status?token={token}")
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(
                    executable_path=CHROMIUM_PATH, args=OFFLINE_FLAGS
                )
                yield LabServer(browser, root / "work", url, token)
        finally:
            server.terminate()
            server.wait(30)


def _wait_for_server(url):
    for _ in range(600):
        try:
            return urllib.request.urlopen(url, timeout=5).close()
        except OSError:
            time.sleep(0.1)
    raise TimeoutError("JupyterLab did not start within 60 seconds.")


def save_screenshots(lab, notebook_path, output_directory, dark=False, still=False, width=1280):
    """Save each screen of `notebook_path` as a PNG in `output_directory`."""
    output_directory.mkdir(parents=True, exist_ok=True)
    notebook = nbformat.read(notebook_path, 4)
    for cell in notebook.cells:
        for index, verdict in enumerate(cell.metadata.get("fishcps_verdicts", [])):
            if verdict["right"]:
                cell.metadata.fishcps_chosen = index  # so that no cell is hidden
    nbformat.write(notebook, lab.directory / notebook_path.name)
    page = lab.open_notebook(notebook_path.name, width, 1500, run=not still)
    set_theme(page, "Dark" if dark else "Light")
    page.wait_for_timeout(1500)
    scroller = page.locator(".jp-Notebook .jp-WindowedPanel-outer")
    total_height, screen_height = scroller.evaluate("e => [e.scrollHeight, e.clientHeight]")
    for index, top in enumerate(range(0, total_height - 60, screen_height - 60)):
        scroller.evaluate("(e, top) => e.scrollTop = top", top)
        page.wait_for_timeout(300)
        path = output_directory / f"{notebook_path.stem[:2]}-{index:02}.png"
        scroller.screenshot(path=path)
        print(path)
    close_notebook(page)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("notebooks", nargs="+", type=Path)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--dark", action="store_true")
    parser.add_argument("--still", action="store_true")
    parser.add_argument("--width", type=int, default=1280)
    args = parser.parse_args()
    with launch_jupyterlab() as lab:
        for path in args.notebooks:
            save_screenshots(lab, path, args.directory, args.dark, args.still, args.width)
