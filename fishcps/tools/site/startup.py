"""Configure each kernel in the browser. load_pyodide.js imports this as `fishcps_startup`."""

import builtins
import ctypes
import gzip
import os
import sys
import time
from functools import partial
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from js import XMLHttpRequest

from fishcps.support.translation import format_message, set_language

LIBRARIES_ZIP = Path(__file__).with_name("libraries.zip")
SYMPY_ZIP = Path(__file__).with_name("sympy.zip")
C_STACK_BYTES = 200_000  # in linear memory. With more, the browser's own stack can overflow first.
MAX_OUTPUT_CHARACTERS, MAX_DISPLAY_COUNT = 200_000, 500  # for each cell
UNBATCHED_WRITE_COUNT = 60  # a cell's first writes are sent immediately
BATCH_INTERVAL_SECONDS = 0.25


def configure_kernel(index_url: str, file_mirror: Any, language: str) -> None:
    """Import the kernel, set its `language`, and synchronize `file_mirror` around each cell.

    `index_url` is the URL of the site's python/ directory, and `file_mirror` a FileMirror from
    file_mirror.js.
    """
    _limit_c_stack()
    set_language(language)
    sys.path.append(str(LIBRARIES_ZIP))
    sys.meta_path.insert(0, _SympyDownloader(index_url))
    from pyodide_kernel import kernel_instance as kernel  # this replaces stdout and stderr

    output = _OutputLimiter(sys.stdout, sys.stderr, kernel.interpreter)
    kernel.interpreter.Completer.use_jedi = False  # Jedi would double the size of the libraries
    run_cell = kernel.run

    async def run_synchronized_cell(code: str) -> Any:
        builtins.input = _refuse_input  # the kernel sets its own before every cell
        notebook = Path(await file_mirror.load(kernel.get_parent()["header"]["session"]))
        if "JPY_SESSION_NAME" not in os.environ:  # this is the first cell
            notebook.parent.mkdir(parents=True, exist_ok=True)
            os.chdir(notebook.parent)
        os.environ["JPY_SESSION_NAME"] = str(notebook)  # as a Jupyter server does
        try:
            reply = await run_cell(code)
        finally:
            output.end_cell()
            file_mirror.store()
        if "ename" in reply:  # the kernel gives <class 'NameError'>, and Jupyter expects NameError
            reply["ename"] = reply["ename"].split("'")[1].rpartition(".")[2]
        return reply

    kernel.run = run_synchronized_cell


def _limit_c_stack() -> None:
    """Limit recursion through C to C_STACK_BYTES. This needs scripts/pad_stack_frames.mjs."""
    api = ctypes.pythonapi
    stack_start = api.emscripten_stack_get_base() - C_STACK_BYTES
    api.PyUnstable_ThreadState_SetStackProtection(
        api.PyThreadState_Get(), stack_start, C_STACK_BYTES
    )


def _refuse_input(prompt: object = "") -> str:
    raise EOFError(
        format_message("input() does not work in the browser. Put the value in the cell instead.")
    )


class _OutputLimiter:
    """Sends a cell's output in batches, and truncates it at MAX_OUTPUT_CHARACTERS.

    The page takes milliseconds for each message, so a print in an infinite loop would freeze it,
    including the button that restarts Python.
    """

    def __init__(self, stdout: Any, stderr: Any, shell: Any) -> None:
        self._writers = {"stdout": stdout.write, "stderr": stderr.write}
        self._publish, shell.display_pub.publish = shell.display_pub.publish, self._display
        shell.displayhook.write_output_prompt = self._flush  # a result follows what was printed
        for stream in (stdout, stderr):
            stream.write = partial(self._write, stream.name)
        self._buffer: list[tuple[str, str]] = []
        self.end_cell()

    def end_cell(self) -> None:
        """Send the buffered output, and reset the limits for the next cell."""
        self._flush()
        self._write_count, self._characters_left = 0, MAX_OUTPUT_CHARACTERS

    def _write(self, stream_name: str, text: str) -> int:
        if self._characters_left > 0:
            self._buffer.append((stream_name, text[: self._characters_left]))
            self._write_count += 1
            self._count_characters(len(text))
            if self._write_count < UNBATCHED_WRITE_COUNT or time.monotonic() > self._flush_time:
                self._flush()
        return len(text)

    def _display(self, *args: object, **kwargs: object) -> None:
        if self._characters_left > 0:
            self._flush()
            self._publish(*args, **kwargs)
            self._count_characters(MAX_OUTPUT_CHARACTERS // MAX_DISPLAY_COUNT)

    def _count_characters(self, count: int) -> None:
        self._characters_left -= count
        if self._characters_left <= 0:
            notice = format_message("The rest of this cell's output is too long to show.")
            self._buffer.append(("stderr", f"\n{notice}\n"))
            self._flush()

    def _flush(self) -> None:
        for stream_name, writes in groupby(self._buffer, key=itemgetter(0)):
            self._writers[stream_name]("".join(text for _, text in writes))
        self._buffer, self._flush_time = [], time.monotonic() + BATCH_INTERVAL_SECONDS


class _SympyDownloader:
    """An import hook that downloads SymPy, which is large, on its first import."""

    def __init__(self, index_url: str) -> None:
        self.index_url = index_url

    def find_spec(self, name: str, *_: object) -> None:
        if name in ("sympy", "mpmath") and not SYMPY_ZIP.exists():
            request = XMLHttpRequest.new()
            request.open("GET", f"{self.index_url}{SYMPY_ZIP.name}.packed", False)
            request.responseType = "arraybuffer"
            request.send()
            if request.status != 200:
                raise ImportError(
                    format_message("{name} could not be downloaded. Run the cell again.", name=name)
                )
            SYMPY_ZIP.write_bytes(gzip.decompress(request.response.to_bytes()))
            sys.path.append(str(SYMPY_ZIP))
