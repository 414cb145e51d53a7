"""Fetch, compile and cache the site's dependencies: Pyodide, its libraries and Lab extensions."""

import gzip
import json
import shutil
import subprocess
import sys
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

from platformdirs import user_cache_path

from fishcps.support.paths import CourseError

NPM_PACKAGES = ["binaryen@132.0.0", "fflate@0.8.4", "pyodide@314.0.8"]
EXTENSIONS = ["jupyterlite-pyodide-kernel==0.9.0", "jupyterlab-widgets==3.0.17"]
# Pygments 3.0 escapes the colour codes in the tracebacks of IPython 9.19.
LIBRARIES = """
    anywidget==0.11.0 asttokens==3.0.2 comm==0.2.3 executing==2.3.0 ipython==9.19.1
    ipython-pygments-lexers==1.2.0 ipywidgets==8.1.9 micropip==0.11.1 prompt-toolkit==3.0.53
    psygnal==0.17.0 pure-eval==0.2.4 pygments==2.21.1 stack-data==0.6.3 traitlets==5.16.1
    typing-extensions==4.16.0 wcwidth==0.9.7
""".split()
SYMPY_LIBRARIES = ["sympy==1.14.0", "mpmath==1.3.0"]  # SymPy 1.14 requires mpmath < 1.4
SITE_PACKAGES = "/lib/python3.14/site-packages"

_KERNEL_WHEELS = ["pyodide_kernel", "piplite", "ipykernel"]  # shipped in the kernel's extension
_SCRIPTS_DIRECTORY = Path(__file__).with_name("scripts")
_UNUSED_PATTERNS = """
    bin etc share */*extension **/tests **/benchmarks **/*.pyi */RECORD */sboms
""".split()
_USED_LEXERS = {"__init__", "_mapping", "python", "special", "diff", "lisp", "_scheme_builtins"}

# Runs in Pyodide, since bytecode is specific to a Python version. Without bytecode, the browser
# would spend seconds compiling on every visit.
_COMPILE_PROGRAM = """
import marshal, zipfile
from importlib.util import MAGIC_NUMBER, cache_from_source
from pathlib import Path

root = Path("/host", {directory_name!r})
with zipfile.ZipFile(f"{{root}}.zip", "w") as archive:
    for path in sorted(root.rglob("*")):
        name = path.relative_to(root).as_posix()
        if name.endswith(".py") and "notebooks/src/" not in name:
            filename = {install_path!r} + "/" + name
            code = compile(path.read_bytes(), filename, "exec", dont_inherit=True)
            unchecked_pyc = MAGIC_NUMBER + bytes([1]) + bytes(11) + marshal.dumps(code)
            pyc_name = cache_from_source(name) if {keep_source} else name + "c"
            archive.writestr(pyc_name, unchecked_pyc)
        if {keep_source} or not name.endswith(".py"):
            archive.write(path, name)
"""


def fetch_site_dependencies() -> Path:
    """Return the cache directory of `python/`, `extensions/` and `node_modules/`, built once."""
    for tool in ["node", "npm"]:
        if not shutil.which(tool):
            raise CourseError(f"Building the site needs {tool}. Install Node.js 26 or later.")
    inputs = [Path(__file__), *sorted(_SCRIPTS_DIRECTORY.iterdir())]
    digest = sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()[:12]
    cache = user_cache_path("fishcps", appauthor=False, ensure_exists=True) / f"site-{digest}"
    if not cache.exists():
        print(f"Fetching Python for the browser, once, into {cache}", flush=True)
        with TemporaryDirectory(dir=cache.parent) as build_directory:
            # The rename is atomic, so an interrupted build leaves no partial cache.
            _build_dependencies(Path(build_directory)).rename(cache)
    return cache


def _build_dependencies(build_directory: Path) -> Path:
    """Download and compile everything in `build_directory`. Return the subdirectory to cache."""
    dependencies = build_directory / "dependencies"
    node_modules, python_directory = dependencies / "node_modules", dependencies / "python"
    pyodide, wasm = node_modules / "pyodide", build_directory / "pyodide.asm.wasm"
    python_directory.mkdir(parents=True)
    npm_options = ["--prefix=.", "--ignore-scripts", "--no-audit"]
    run_command("npm", "install", *npm_options, *NPM_PACKAGES, cwd=dependencies)

    libraries = _install_wheels(LIBRARIES, build_directory / "libraries")
    for installed in [libraries, _install_wheels(EXTENSIONS, build_directory / "extensions")]:
        extensions = installed / "share/jupyter/labextensions"
        shutil.copytree(extensions, dependencies / "extensions", dirs_exist_ok=True)
    for name in _KERNEL_WHEELS:
        [wheel] = (dependencies / "extensions").rglob(f"{name}-*.whl")
        shutil.unpack_archive(wheel, libraries, "zip")
    for lexer in libraries.glob("pygments/lexers/*.py"):
        if lexer.stem not in _USED_LEXERS:
            lexer.unlink()
    shutil.unpack_archive(pyodide / "python_stdlib.zip", build_directory / "python_stdlib")

    for directory, install_path in [
        (build_directory / "python_stdlib", "/lib/python314.zip"),
        (libraries, f"{SITE_PACKAGES}/libraries.zip"),
        (_install_wheels(SYMPY_LIBRARIES, build_directory / "sympy"), f"{SITE_PACKAGES}/sympy.zip"),
    ]:
        for path in [path for pattern in _UNUSED_PATTERNS for path in directory.glob(pattern)]:
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        compress_file(compile_to_zip(directory, install_path, dependencies), python_directory)

    script, binaryen = _SCRIPTS_DIRECTORY / "pad_stack_frames.mjs", node_modules / "binaryen"
    run_command("node", script, binaryen, pyodide / wasm.name, wasm, cwd=build_directory)
    shutil.rmtree(binaryen)  # 100 MB that later builds do not use
    compress_file(wasm, python_directory)
    for name in ["pyodide.mjs", "pyodide.asm.mjs"]:
        # Some hosts serve .mjs with a MIME type that a browser refuses for a module.
        shutil.copy(pyodide / name, python_directory / name.replace(".mjs", ".js"))
    lock = json.loads((pyodide / "pyodide-lock.json").read_bytes()) | {"packages": {}}
    (python_directory / "pyodide-lock.json").write_text(json.dumps(lock), encoding="utf-8")
    return dependencies


def _install_wheels(requirements: list[str], directory: Path) -> Path:
    """Install the pure-Python wheels of `requirements` in `directory`, and return it."""
    options = f"""
        --no-deps --no-compile --no-user --ignore-requires-python --target={directory.name}
        --python-version=3.14 --implementation=py --platform=any --only-binary=:all:
    """.split()
    pip = [sys.executable, "-m", "pip"]
    run_command(*pip, "install", *options, *requirements, cwd=directory.parent)
    return directory


def compile_to_zip(
    directory: Path, install_path: str, dependencies: Path, keep_source: bool = False
) -> Path:
    """Compile `directory` with the Pyodide in `dependencies`, and return the zip of the result.

    Tracebacks name each file by its location under `install_path` in the browser.
    """
    program = _COMPILE_PROGRAM.format(
        directory_name=directory.name, install_path=install_path, keep_source=keep_source
    )
    script, pyodide = _SCRIPTS_DIRECTORY / "run_python.mjs", dependencies / "node_modules/pyodide"
    run_command("node", script, pyodide, program, cwd=directory.parent)
    return directory.with_suffix(".zip")


def compress_file(path: Path, output_directory: Path) -> None:
    """Gzip `path` into `output_directory`, as NAME.packed: some hosts would decompress a .gz."""
    compressed = gzip.compress(path.read_bytes(), 6, mtime=0)
    (output_directory / f"{path.name}.packed").write_bytes(compressed)


def run_command(program: str, *arguments: str | Path, cwd: Path) -> None:
    """Run `program` in `cwd`. If it fails, raise CourseError with the end of its stderr."""
    command = [shutil.which(program) or program, *arguments]  # on Windows, npm is npm.cmd
    result = subprocess.run(
        command, cwd=cwd, capture_output=True, encoding="utf-8", errors="replace"
    )
    if result.returncode:
        name = arguments[1] if program == sys.executable else program
        raise CourseError(
            f"The site was not built, because {name} failed:\n{result.stderr[-2000:]}"
        )
