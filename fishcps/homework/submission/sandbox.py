"""An audit hook that confines rerun cells to one directory, with no processes or sockets.

It stops accidents, not a deliberate attack: C code, for one, raises no audit events.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from traceback import walk_stack
from typing import Any

from fishcps.support.translation import format_message

# For each event that changes files, the indexes of its path arguments.
_PATH_ARGUMENTS = {
    **dict.fromkeys(["open", "os.remove", "os.rmdir", "os.mkdir", "os.truncate"], (0,)),
    **dict.fromkeys(["os.chmod", "os.chown", "os.chflags", "os.utime"], (0,)),
    **dict.fromkeys(["os.setxattr", "os.removexattr", "shutil.rmtree", "sqlite3.connect"], (0,)),
    **dict.fromkeys(["os.symlink", "_winapi.CopyFile2", "_winapi.CreateJunction"], (1,)),
    **dict.fromkeys(["os.rename", "os.link"], (0, 1)),
}
_GUARDED_EVENTS = {
    *_PATH_ARGUMENTS,
    *("subprocess.Popen", "_posixsubprocess.fork_exec", "_winapi.CreateProcess", "os.system"),
    *("os.exec", "os.spawn", "os.posix_spawn", "os.fork", "os.forkpty", "os.startfile"),
    *("os.kill", "os.killpg", "webbrowser.open"),
    # Creating a socket is allowed, because an asyncio event loop needs a socket pair.
    *("socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg", "socket.getaddrinfo"),
    *("socket.gethostbyname", "socket.gethostbyaddr", "socket.getnameinfo"),
}
_WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
# Imports may write: Python caches bytecode, and the browser site's finder downloads sympy.
_IMPORT_FUNCTIONS = {"SourceFileLoader.set_data", "_find_spec"}

_writable_directories: list[Path] = []  # the last is in force; if empty, nothing is restricted
_install_hook = cache(sys.addaudithook)  # once, because an audit hook cannot be removed


@contextmanager
def restrict_side_effects(directory: str) -> Iterator[None]:
    """Make writing outside `directory`, starting a process or networking raise PermissionError."""
    _install_hook(_audit_event)
    _writable_directories.append(Path(os.path.realpath(directory)))
    try:
        yield
    finally:
        _writable_directories.pop()


def _audit_event(event: str, args: tuple[Any, ...]) -> None:
    """Raise PermissionError if the audit `event`, with `args`, is not allowed now."""
    if event not in _GUARDED_EVENTS or not _writable_directories:
        return
    if event not in _PATH_ARGUMENTS:
        raise PermissionError(
            format_message(
                "A graded notebook cannot use other processes or the network ({event}).",
                event=event,
            )
        )
    # Opening a directory counts as writing, because its descriptor can be used as a `dir_fd`.
    if event == "open" and not (args[2] & _WRITE_FLAGS or os.path.isdir(args[0])):
        return
    for path in (args[index] for index in _PATH_ARGUMENTS[event]):
        if not _is_writable(path):
            raise PermissionError(
                format_message(
                    "A graded notebook cannot change {path}, which is outside its own directory.",
                    path=os.fsdecode(path),
                )
            )


def _is_writable(path: Any) -> bool:
    """Return True if `path`, a path, a SQLite URI or an open file descriptor, may be changed."""
    return (
        isinstance(path, int)
        or (name := os.fsdecode(path).removeprefix("file:")) in (os.devnull, ":memory:")
        or Path(os.path.realpath(name)).is_relative_to(_writable_directories[-1])
        or any(frame.f_code.co_qualname in _IMPORT_FUNCTIONS for frame, _ in walk_stack(None))
    )
