"""What a translated edition of the site needs: links, shared files and the kernel's catalog."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from babel import Locale
from babel.messages import Catalog
from babel.messages.mofile import write_mo

from fishcps.support.translation import get_catalog_directory
from fishcps.tools.build.catalogs import read_catalog
from fishcps.tools.build.text_units import translate_cells
from fishcps.tools.site.dependencies import compress_file

# By the code of each other language: its own name, and its URL relative to this edition's root.
type EditionLinks = dict[str, tuple[str, str]]

# By file: the replacements that make an edition load JupyterLite from its parent directory.
_SHARED_URLS = {
    "jupyter-lite.json": {'"./build': '"./../build', '"./extensions': '"./../extensions'},
    "lab/jupyter-lite.json": {'"../build': '"../../build', '"./build': '"./../build'},
    "lab/index.html": {'"../build': '"../../build', "Loading JupyterLite...": "JupyterLite…"},
}


def create_edition_links(language: str, languages: Sequence[str]) -> EditionLinks:
    """Return the links from the edition in `language` to the others of `languages`."""
    root = "" if language == "en" else "../"
    return {
        code: (str(Locale.parse(code).display_name), root if code == "en" else f"{root}{code}/")
        for code in languages
        if code != language
    }


def share_application(edition: Path) -> None:
    """Delete JupyterLite's large files from the directory `edition`, and use its parent's."""
    for name in ["build", "extensions"]:
        shutil.rmtree(edition / name)
    for name, replacements in _SHARED_URLS.items():
        text = (edition / name).read_text(encoding="utf-8")
        for old, new in replacements.items():
            text = text.replace(old, new)
        (edition / name).write_text(text, encoding="utf-8")


def write_kernel_catalog(
    output_directory: Path, language: str, sources: list[Path], solutions: bool
) -> None:
    """Write `output_directory`/`language`.zip.packed, which the kernel unpacks over the package.

    It has the messages, and the texts of the lessons `sources`, less their answers unless
    `solutions`.
    """
    texts: set[str] = set()

    def record_text(text: str, kind: str) -> str:
        texts.add(text)
        return text

    catalog = Catalog(language, fuzzy=False)
    for source in sources:
        list(translate_cells(source, solutions, record_text))
    for name in ["messages", "shared", *(source.stem for source in sources)]:
        for message in read_catalog(get_catalog_directory(language) / f"{name}.po"):
            if message.id in texts or "message" in message.auto_comments:
                catalog[message.id] = message
    with TemporaryDirectory() as directory:
        path = Path(directory, language, "fishcps/notebooks/translations", language, "site.mo")
        path.parent.mkdir(parents=True)
        with path.open("wb") as file:
            write_mo(file, catalog)
        root = f"{directory}/{language}"
        output_directory.mkdir(exist_ok=True)
        compress_file(Path(shutil.make_archive(root, "zip", root)), output_directory)
