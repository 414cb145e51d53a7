"""Serve the built site and drive it in a browser, for tests and benchmarks.

The server uses a base path and sends no special headers. Chromium reaches it by a host name other
than localhost, so the page is not a secure context, as on a classroom network. No other host name
resolves.
"""

import shutil
import threading
from contextlib import contextmanager
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote

from playwright.sync_api import sync_playwright
from selenium import webdriver
from selenium.webdriver.support.wait import WebDriverWait

from tests.browser import CHROMIUM_PATH, OFFLINE_FLAGS

HOST, BASE_PATH = "classroom.test", "/a/course/"
TIMEOUT_SECONDS, EXECUTION_TIMEOUT_SECONDS = 120, 600

# JavaScript expressions.
PANEL = "window.jupyterapp?.shell.currentWidget"
IS_IDLE = f"{PANEL}?.sessionContext?.session?.kernel?.status === 'idle'"
_REJECT_ON_CRASH = f"""(promise) => Promise.race([promise, new Promise((_, reject) => {{
  const hasCrashed = () => document.querySelector(".Toastify")?.textContent.includes("has stopped");
  const interval = setInterval(() => hasCrashed() && reject(Error("Python crashed")), 500);
  promise.finally(() => clearInterval(interval));
  setTimeout(() => reject(Error("Python timed out")), {EXECUTION_TIMEOUT_SECONDS * 1000});
}})])"""
_RUN_ALL = f"""async () => {{
  await ({_REJECT_ON_CRASH})(jupyterapp.commands.execute("notebook:run-all-cells"));
}}"""
_EXECUTE = f"""async (code) => {{
  let text = "";
  const future = {PANEL}.sessionContext.session.kernel.requestExecute({{ code }});
  future.onIOPub = ({{ content: c }}) => (text += c.text ?? (c.ename ? c.ename + c.evalue : ""));
  await ({_REJECT_ON_CRASH})(future.done);
  return text.trim();
}}"""
_SET_SOURCE = f"""([id, source]) =>
  [...{PANEL}.model.cells].find((cell) => cell.id === id).sharedModel.setSource(source)"""


class _RequestHandler(SimpleHTTPRequestHandler):
    def translate_path(self, path):
        self.directory = self.server.site_directory
        is_served = path.startswith(BASE_PATH)
        return super().translate_path(path.removeprefix(BASE_PATH) if is_served else "/not-found")

    def copyfile(self, source, outputfile):
        size = Path(source.name).stat().st_size
        self.server.responses.append((self.path.partition("?")[0], size))
        super().copyfile(source, outputfile)

    def list_directory(self, path):
        self.send_error(404)

    def log_message(self, *_):
        pass


@contextmanager
def serve_site(site_directory):
    """Serve `site_directory` on loopback. The server's `responses` lists each (path, size)."""
    with ThreadingHTTPServer(("127.0.0.1", 0), _RequestHandler) as server:
        server.site_directory, server.responses = str(site_directory), []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def launch_chromium():
    resolver_rules = f"--host-resolver-rules=MAP {HOST} 127.0.0.1, MAP * ~NOTFOUND"
    with sync_playwright() as playwright:
        flags = [*OFFLINE_FLAGS, resolver_rules, "--no-proxy-server"]
        yield playwright.chromium.launch(executable_path=CHROMIUM_PATH, args=flags)


@contextmanager
def launch_firefox():
    options = webdriver.FirefoxOptions()
    options.add_argument("--headless")
    geckodriver = shutil.which("geckodriver")
    assert geckodriver, "geckodriver is not on PATH"
    with webdriver.Firefox(options, webdriver.FirefoxService(geckodriver)) as driver:
        driver.set_script_timeout(EXECUTION_TIMEOUT_SECONDS)
        driver.command_executor.client_config.timeout = EXECUTION_TIMEOUT_SECONDS
        yield driver


def create_profile(chromium, **options):
    """Return a browser context with an empty cache and no storage."""
    profile = chromium.new_context(**{"viewport": {"width": 1280, "height": 800}} | options)
    profile.set_default_timeout(TIMEOUT_SECONDS * 1000)
    return profile


class _Tab:
    """A tab that shows the site at `url`. A subclass gives navigate, evaluate and wait_until."""

    def open_notebook(self, path):
        self.navigate(f"{self.url}lab/index.html?path={quote(path)}")
        return self.wait_until_idle()

    def wait_until_idle(self):
        self.wait_until(IS_IDLE)
        return self

    def run_command(self, name):
        self.evaluate("async (name) => { await jupyterapp.commands.execute(name) }", name)

    def execute_code(self, code):
        """Run `code` in the notebook's kernel. Return what it prints, followed by any error."""
        return self.evaluate(_EXECUTE, code)

    def restart_kernel(self):
        self.evaluate(f"async () => {{ await {PANEL}.sessionContext.restartKernel() }}")
        return self.wait_until_idle()

    def run_all_cells(self):
        """Run the notebook, and return its cells with their outputs."""
        self.evaluate(_RUN_ALL)
        return self.get_cells()

    def get_cells(self):
        return self.evaluate(f"() => {PANEL}.model.toJSON().cells")

    def get_source(self, cell_id):
        return next(cell["source"] for cell in self.get_cells() if cell["id"] == cell_id)

    def set_source(self, cell_id, source):
        self.evaluate(_SET_SOURCE, [cell_id, source])

    def wait_until_saved(self):
        self.wait_until(f"!{PANEL}.model.dirty")


class ChromiumTab(_Tab):
    def __init__(self, profile, server):
        self.url = f"http://{HOST}:{server.server_port}{BASE_PATH}"
        self.page = profile.new_page()
        self.navigate, self.evaluate = self.page.goto, self.page.evaluate
        self.wait_until = self.page.wait_for_function

    def click_work_menu(self, item_name):
        self.page.get_by_role("menuitem", name="Your work", exact=True).click()
        self.page.get_by_role("menuitem", name=item_name).click()


class FirefoxTab(_Tab):
    def __init__(self, driver, server):
        self.url = f"http://127.0.0.1:{server.server_port}{BASE_PATH}"
        self.driver, self.navigate = driver, driver.get

    def evaluate(self, function, argument=None):
        return self.driver.execute_script(f"return ({function})(arguments[0])", argument)

    def wait_until(self, expression):
        wait = WebDriverWait(self.driver, TIMEOUT_SECONDS)
        wait.until(lambda driver: driver.execute_script(f"return {expression}"))
