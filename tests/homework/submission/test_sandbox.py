"""What a rerun cell may and may not do, in a worker and in the learner's own process."""

import socket

import pytest

from fishcps.homework.submission.execution import RunStep
from fishcps.homework.submission.runner import run_notebooks
from fishcps.support import resource_limits

IMPORTS = "import asyncio, os, pathlib, shutil, socket, sqlite3, subprocess, sys, tempfile"
REFUSED = [
    "open(FILE, 'w')",
    "open(FILE, 'a')",
    "open(FILE, 'r+b')",
    "open(os.path.relpath(FILE), 'w')",
    "pathlib.Path(OUTSIDE, 'new').write_text('x')",
    "os.remove(FILE)",
    "os.remove('file', dir_fd=os.open(OUTSIDE, os.O_RDONLY))",
    "os.truncate(FILE, 0)",
    "os.chmod(FILE, 0)",
    "os.mkdir(OUTSIDE + '/new')",
    "os.rename(FILE, 'moved')",
    "open('a', 'w').close(); os.replace('a', FILE)",
    "shutil.copy('a', FILE)",
    "shutil.rmtree(OUTSIDE)",
    "os.symlink(FILE, 'link'); open('link', 'w')",
    "os.link(FILE, 'hard')",
    "sqlite3.connect(OUTSIDE + '/new.db')",
    "sqlite3.connect(f'file:{OUTSIDE}/new.db?mode=rwc', uri=True)",
    "subprocess.Popen([sys.executable, '-c', ''])",
    "os.system('exit')",
    "os.kill(os.getpid(), 0)",
    "socket.create_connection(('127.0.0.1', PORT))",
    "with socket.socket() as s: s.connect(('127.0.0.1', PORT))",
    "with socket.socket() as s: s.bind(('127.0.0.1', 0))",
    "os.chdir(OUTSIDE); os.remove('file')",
]
ALLOWED = [
    "assert pathlib.Path(FILE).read_text() == 'original'",
    "os.makedirs('x/y'); shutil.copy(FILE, 'x/y'); os.rename('x', 'z'); shutil.rmtree('z')",
    "tempfile.TemporaryDirectory().cleanup(); tempfile.TemporaryFile().close()",
    "tempfile.NamedTemporaryFile().close()",
    "open(os.devnull, 'w').close(); sqlite3.connect(':memory:').close()",
    "asyncio.run(asyncio.sleep(0))",
]


@pytest.mark.parametrize("has_worker", [True, False], ids=["worker", "in-process"])
def test_cells_affect_only_their_own_directory(has_worker, tmp_path, monkeypatch):
    monkeypatch.setattr(resource_limits, "CAN_START_PYTHON", has_worker)
    file = tmp_path / "file"
    file.write_text("original")
    with socket.create_server(("127.0.0.1", 0)) as server:
        values = str(tmp_path), str(file), server.getsockname()[1]
        sources = [f"{IMPORTS}\nOUTSIDE, FILE, PORT = {values!r}", *ALLOWED, *REFUSED]
        [results] = run_notebooks([[RunStep(source) for source in sources]], 30, 1)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
    errors = {source: result.error for source, result in zip(sources, results, strict=True)}
    assert {source: errors[source] for source in ALLOWED if errors[source]} == {}
    assert [source for source in REFUSED if "A graded notebook cannot" not in errors[source]] == []
    assert (list(tmp_path.iterdir()), file.read_text()) == ([file], "original")
    file.write_text("The restriction has ended.")


def test_cell_that_empties_its_parent_directory_affects_no_result(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    (tmp_path / "file").touch()
    source = (
        f"import os\nos.chdir('..')\nassert os.path.samefile('.', {str(tmp_path)!r})\n"
        f"for name in os.listdir({str(tmp_path)!r}): os.remove(name)"
    )
    [results] = run_notebooks([[RunStep(source), RunStep("1 / 0")]], 30, 1)
    assert "cannot change" in results[0].error and "ZeroDivisionError" in results[1].error
    assert (tmp_path / "file").exists()
