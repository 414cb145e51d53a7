"""Write the site: JupyterLite, the lessons, the package for the browser, and the pages.

English is at the root, and each other edition is in the subdirectory named by its language code.
"""

import json
import re
import shutil
import sys
from base64 import b64decode
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat

from fishcps import __version__
from fishcps.homework import catalog
from fishcps.homework.lesson_source import render_cell_source
from fishcps.support.paths import (
    EXERCISES_DIRECTORY,
    GLOSSARY_FILENAME,
    NOTEBOOKS_DIRECTORY,
    PACKAGE_DIRECTORY,
    CourseError,
    find_lesson_sources,
    get_notebook_path,
)
from fishcps.support.translation import (
    format_message,
    get_language,
    get_translated_path,
    list_languages,
    use_language,
)
from fishcps.tools.build.cells import read_lesson
from fishcps.tools.lab.handout import copy_lessons, write_solutions
from fishcps.tools.lab.launcher import CONFIG_DIRECTORY
from fishcps.tools.site.dependencies import (
    SITE_PACKAGES,
    compile_to_zip,
    compress_file,
    fetch_site_dependencies,
    run_command,
)
from fishcps.tools.site.editions import (
    EditionLinks,
    create_edition_links,
    share_application,
    write_kernel_catalog,
)
from fishcps.tools.site.messages import EXTENSION_MESSAGES
from fishcps.tools.site.reading_pages import write_page, write_reading_pages

_SOURCE_DIRECTORY = Path(__file__).parent
_MANIFEST_NAME = ".fishcps-site"  # lists what the last build wrote, which the next may replace
_STORAGE_NAME = "fishcps"  # of the IndexedDB database. Changing it would hide learners' work.

# The kernel installs each of these unless it is listed as preloaded. The site has no Jedi.
_PRELOADED_PACKAGES = "micropip piplite ipykernel comm pyodide-kernel jedi ipython".split()
_DISABLED_PLUGINS = [
    "@jupyterlab/extensionmanager-extension:plugin",  # there is no server to install from
    "@jupyterlab/notebook-extension:cell-executor",  # replaced in extension/plugins.js
    "@jupyterlite/application-extension:clear-browser-data",  # Enter would erase all work
    "@jupyterlite/application-extension:service-worker-manager",  # see worker/file_mirror.js
]
_SETTINGS_OVERRIDES = {
    "@jupyterlab/apputils-extension:themes": {"adaptive-theme": True},
    "@jupyterlab/docmanager-extension:plugin": {"autosave": False},  # see extension/autosave.js
    "@jupyterlab/filebrowser-extension:browser": {"showLastModifiedColumn": False},
    "@jupyterlab/notebook-extension:panel": {"toolbar": [{"name": "interrupt", "disabled": True}]},
    "@jupyterlab/notebook-extension:tracker": {"kernelShutdown": True},
    "@jupyterlab/statusbar-extension:plugin": {"visible": False},
}


def publish_site(
    output_directory: Path,
    lesson_numbers: Sequence[str] = (),
    solutions: bool = True,
    languages: Sequence[str] = (),
) -> None:
    """Write the site of `lesson_numbers`, or of all lessons, to `output_directory`.

    It has an edition in each of `languages`, of which "en" is the first, or else in all.
    If the build fails, `output_directory` is unchanged.
    """
    sources, languages = find_lesson_sources(lesson_numbers), languages or list_languages()
    dependencies = fetch_site_dependencies()
    with TemporaryDirectory() as temporary_name:
        build_directory = Path(temporary_name)
        site, package = build_directory / "en/site", build_directory / "fishcps"
        for language in languages:
            directory, links = build_directory / language, create_edition_links(language, languages)
            with use_language(language):
                lesson_paths = write_lessons(directory / "files", sources, solutions)
                _build_jupyterlite(directory, dependencies, lesson_paths, links)
                write_pages(directory / "site", sources, solutions, links)
            if language != "en":
                share_application((directory / "site").rename(site / language))
                write_kernel_catalog(site / "python", language, sources, solutions)
        shutil.copytree(dependencies / "python", site / "python", dirs_exist_ok=True)
        shutil.copytree(_SOURCE_DIRECTORY / "worker", site / "python", dirs_exist_ok=True)
        write_package(package, sources, solutions)
        package_zip = compile_to_zip(package, SITE_PACKAGES, dependencies, keep_source=True)
        compress_file(package_zip, site / "python")
        (site / ".nojekyll").touch()  # without it, GitHub Pages omits some files
        replace_site(site, output_directory)


def write_lessons(directory: Path, sources: list[Path], solutions: bool) -> list[str]:
    """Write the file browser's contents for the lessons in `sources` to `directory`.

    Return the relative path of each notebook.
    """
    copy_lessons(directory)
    if solutions:
        write_solutions(directory / "solutions")
    omitted_names = [
        get_notebook_path(source).name for source in find_lesson_sources() if source not in sources
    ]
    for path in sorted(directory.rglob("*.ipynb")):
        if path.name in omitted_names:
            path.unlink()
            continue
        notebook = json.loads(path.read_bytes())
        for cell in notebook["cells"]:
            if cell["cell_type"] == "code":
                cell["metadata"]["trusted"] = True  # JupyterLite has no notebook signatures
            else:
                cell["source"] = _remove_links("".join(cell["source"]), omitted_names)
        path.write_text(json.dumps(notebook), encoding="utf-8")
    return sorted(path.relative_to(directory).as_posix() for path in directory.rglob("*.ipynb"))


def _remove_links(markdown: str, file_names: list[str]) -> str:
    """Replace each link to one of `file_names` in `markdown` by the link's text."""
    for name in map(re.escape, file_names):
        markdown = re.sub(rf"\[([^][]*)\]\((\.\./)?{name}[^)]*\)", r"\1", markdown)
        markdown = re.sub(rf'<a [^>]*href="(?:\.\./)?{name}[^>]*>(.*?)</a>', r"\1", markdown)
    return markdown


def write_package(directory: Path, sources: list[Path], solutions: bool) -> None:
    """Copy fishcps into `directory` as a wheel would, without tools or lessons not in `sources`."""
    ignore = shutil.ignore_patterns("__pycache__", "tools", "__main__.py", "notebooks")
    notebooks = (
        shutil.copytree(PACKAGE_DIRECTORY, directory / "fishcps", ignore=ignore) / "notebooks"
    )
    omitted_names = [
        f"lesson{source.name[:2]}.py" for source in find_lesson_sources() if source not in sources
    ]
    ignore = shutil.ignore_patterns("__pycache__", *omitted_names)
    shutil.copytree(EXERCISES_DIRECTORY, notebooks / "exercises", ignore=ignore)
    (notebooks / "src").mkdir()
    for source in sources:
        text = source.read_text(encoding="utf-8")
        text = text if solutions else render_cell_source(text, solved=False)
        (notebooks / "src" / source.name).write_text(text, encoding="utf-8")
    for language in list_languages()[1:]:  # so that `set_language` succeeds without the catalog
        (notebooks / "translations" / language).mkdir(parents=True)
    shutil.copy(_SOURCE_DIRECTORY / "startup.py", directory / "fishcps_startup.py")


def _build_jupyterlite(
    build_directory: Path, dependencies: Path, lesson_paths: list[str], links: EditionLinks
) -> None:
    """Build `build_directory`/site in the current language, from `build_directory`/files."""
    extension, language = build_directory / "extension", get_language()
    is_english = language == "en"
    shutil.copytree(_SOURCE_DIRECTORY / "extension", extension / "static")
    shutil.copy(dependencies / "node_modules/fflate/esm/browser.js", extension / "static/fflate.js")
    entry = {"extension": True, "_build": {"load": "static/entry.js", "extension": "./extension"}}
    _write_json(extension / "package.json", name="fishcps-site", version="1", jupyterlab=entry)

    kernel_settings = {
        "pyodideUrl": f"./{'' if is_english else '../'}python/load_pyodide.js",
        "disablePyPIFallback": True,
        "loadPyodideOptions": {
            "packages": _PRELOADED_PACKAGES,
            "cacheKey": dependencies.name,
            "language": language,
        },
    }
    messages = {key: format_message(text) for key, text in EXTENSION_MESSAGES.items()}
    locale_path = CONFIG_DIRECTORY / language / "labconfig/default_setting_overrides.json"
    locale_overrides = {} if is_english else json.loads(locale_path.read_bytes())
    page_config = {
        "appName": "fishcps",
        "contentsStorageName": _STORAGE_NAME if is_english else f"{_STORAGE_NAME}-{language}",
        "contentsStorageDrivers": ["asyncStorage"],
        # Each open lesson runs its own Python, so a visit does not restore the last one's tabs.
        "enableMemoryStorage": True,
        "workspacesStorageDrivers": ["memoryStorageDriver"],
        "disabledExtensions": _DISABLED_PLUGINS,
        "exposeAppInBrowser": True,
        "faviconUrl": "./icon-120x120.png",
        "litePluginSettings": {"@jupyterlite/pyodide-kernel-extension:kernel": kernel_settings},
        "settingsOverrides": _SETTINGS_OVERRIDES | locale_overrides,
        "fishcps": {"lessonPaths": lesson_paths, "editionLinks": links, "messages": messages},
    }
    _write_json(build_directory / "jupyter-lite.json", **{"jupyter-config-data": page_config})
    _write_json(
        build_directory / "jupyter_lite_config.json",
        LiteBuildConfig={
            "output_dir": "site",
            "apps": ["lab"],
            "contents": ["files"],
            "federated_extensions": [
                str(extension),
                str(PACKAGE_DIRECTORY / "tools" / "lab" / "extension"),
            ],
            "disable_addons": ["jupyterlite-pyodide-kernel-piplite", "report"],
            # Use no installed extension. A translated edition uses the installed language packs.
            "ignore_sys_prefix": is_english or ["federated_extensions", "icons"],
            "no_sourcemaps": True,
        },
        FederatedExtensionAddon={"extra_labextensions_path": [str(dependencies / "extensions")]},
    )
    run_command(sys.executable, "-m", "jupyterlite_core", "build", cwd=build_directory)


def _write_json(path: Path, **fields: object) -> None:
    path.write_text(json.dumps(fields), encoding="utf-8")


def write_pages(site: Path, sources: list[Path], solutions: bool, links: EditionLinks) -> None:
    """Write the reading pages of `sources` and the glossary, and the front page, to `site`."""
    language = get_language()
    notebooks = {source.stem: read_lesson(source, language=language) for source in sources}
    glossary_path = get_translated_path(NOTEBOOKS_DIRECTORY / GLOSSARY_FILENAME, language)
    notebooks["glossary"] = nbformat.read(glossary_path, 4)
    write_reading_pages(site, notebooks, solutions, language, links)
    write_front_page(site, sources, solutions, links)


def write_front_page(site: Path, sources: list[Path], solutions: bool, links: EditionLinks) -> None:
    """Write `site`/index.html. Its picture and its summaries of `sources` come from lesson 00."""
    path = get_translated_path(get_notebook_path(find_lesson_sources(["00"])[0]), get_language())
    cells = json.loads(path.read_bytes())["cells"]
    bundles = [output.get("data", {}) for cell in cells for output in cell.get("outputs", [])]
    picture = next(bundle["image/png"] for bundle in bundles if "image/png" in bundle)
    (site / "widget.png").write_bytes(b64decode("".join(picture)))
    markdown = "\n".join("".join(cell["source"]) for cell in cells)
    summaries = dict(re.findall(r"(?m)^\| *\[.*?\]\((\d\d)-.*?\) *\| *([^|]*?) *\|", markdown))
    summaries["00"] = format_message("How do we read this picture?")
    names = {source.name[:2]: source.stem for source in sources}
    lessons = [
        {"number": number, "name": name, "title": x.title, "summary": summaries.get(number, "")}
        for x in catalog.load_lessons()
        if (name := names.get(number := x.number))
    ]
    fields = {"lessons": lessons, "solutions": solutions, "version": __version__}
    write_page(site, "index.html", "front_page.html", get_language(), links, **fields)


def replace_site(site: Path, output_directory: Path) -> None:
    """Copy `site` into `output_directory`, replacing the last build. Other files are kept."""
    manifest, names = output_directory / _MANIFEST_NAME, sorted(p.name for p in site.iterdir())
    previous_names = json.loads(manifest.read_bytes()) if manifest.exists() else []
    output_directory.mkdir(parents=True, exist_ok=True)
    other_names = {p.name for p in output_directory.iterdir()} - {*previous_names, ".nojekyll"}
    if conflicts := ", ".join(sorted(other_names.intersection(names))):
        raise CourseError(
            f"The site would overwrite {conflicts} in {output_directory}. Name another directory."
        )
    for path in output_directory.iterdir():
        if path.name in previous_names:
            shutil.rmtree(path) if path.is_dir() else path.unlink()
    manifest.write_text(json.dumps(names), encoding="utf-8")
    shutil.copytree(site, output_directory, dirs_exist_ok=True)
