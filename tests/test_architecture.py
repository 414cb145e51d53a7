"""The package's shape, as docs/architecture.md describes it."""

import ast
import re
from graphlib import TopologicalSorter

import pytest

from fishcps.support.paths import PACKAGE_DIRECTORY

LAYERS = {"support": -1}  # the core is 0
LAYERS |= {
    "analysis": 1,
    "rewrite": 2,
    "tracing": 3,
    "vm": 4,
    "amb": 4,
    "display": 5,
    "homework": 6,
}
LAYERS |= {"tools": 7, "__main__": 7}
FILES = {
    ".".join(path.relative_to(PACKAGE_DIRECTORY.parent).with_suffix("").parts).removesuffix(
        ".__init__"
    ): path
    for path in PACKAGE_DIRECTORY.rglob("*.py")
}


def iter_imports(node):
    """Yield each module that `node` imports at run time, inside functions too."""
    match node:
        case ast.If(ast.Name("TYPE_CHECKING")):
            return
        case ast.Import(names):
            yield from (alias.name for alias in names)
        case ast.ImportFrom(module, names):
            for alias in names:
                yield name if (name := f"{module}.{alias.name}") in FILES else module
    for child in ast.iter_child_nodes(node):
        yield from iter_imports(child)


GRAPH = {
    module: set(iter_imports(ast.parse(path.read_text("utf-8")))) for module, path in FILES.items()
}


def get_layer(module):
    return LAYERS.get([*module.split("."), ""][1], 0)


def test_imports_point_one_way():
    upward = [(a, b) for a in GRAPH for b in GRAPH[a] & FILES.keys() if get_layer(a) < get_layer(b)]
    assert upward == []


def test_there_is_no_import_cycle():
    assert FILES.keys() <= set(TopologicalSorter(GRAPH).static_order())  # or it raises CycleError


@pytest.mark.parametrize(
    ("libraries", "owner"),
    [
        ({"ipywidgets", "anywidget", "matplotlib"}, "fishcps.display"),
        ({"psutil"}, "fishcps.support.resource_limits"),
    ],
)
def test_a_library_is_imported_by_one_subpackage(libraries, owner):
    users = [a for a in GRAPH if libraries & {b.partition(".")[0] for b in GRAPH[a]}]
    assert users and all(user.startswith(owner) for user in users), users


def test_only_resource_limits_checks_the_platform():
    pattern = r"sys\.platform|sys\.version_info|os\.name|import platform|IN_BROWSER|thread_time"
    modules = [name for name, path in FILES.items() if re.search(pattern, path.read_text("utf-8"))]
    assert modules == ["fishcps.support.resource_limits"]


def test_every_colour_comes_from_the_palette():
    files = [
        path
        for path in PACKAGE_DIRECTORY.rglob("*")
        if path.suffix in (".py", ".js", ".css", ".html")
    ]
    coloured = [
        p.name for p in files if re.search(r"#[0-9a-f]{6}\b", p.read_text(encoding="utf-8"))
    ]
    assert coloured == ["theme.py"]
