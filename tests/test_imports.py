"""The package's folders import one way only, and its files form no cycle."""

import ast
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import polars_itemsets

ROOT = Path(polars_itemsets.__file__).parent
# Each may import from those on the lines above. "" is the package's own `__init__`.
LAYERS = [
    {"_native"},
    {"_runtime"},
    {"_input"},
    {"_engine"},
    {"_cluster"},
    {"_api"},
    {"cli", "plot"},
    {"", "__main__"},
]
LAYER = {folder: depth for depth, folders in enumerate(LAYERS) for folder in folders}
FILES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix("__init__").strip("."): path
    for path in ROOT.rglob("*.py")
}


def imports_of(path):
    """The package's modules that a file imports, within functions and for type checkers too."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        prefix = ""
        if isinstance(node, ast.ImportFrom):
            folder = ".".join(path.parent.relative_to(ROOT.parent).parts)
            prefix = resolve_name("." * node.level + (node.module or ""), folder) + "."
        for alias in node.names:
            package, _, name = (prefix + alias.name).partition(".")
            if package == "polars_itemsets":
                yield name if name in FILES or name == "_native" else name.rpartition(".")[0]


IMPORTS = {module: set(imports_of(path)) for module, path in FILES.items()}


def test_folders_import_only_from_those_before_them():
    assert "_engine.reading" in IMPORTS["_api.rules"]
    for module, imported in IMPORTS.items():
        own = module.partition(".")[0]
        for folder in {name.partition(".")[0] for name in imported} - {own}:
            assert LAYER[folder] < LAYER[own], f"{module} imports from {folder or 'the package'}"


def test_files_form_no_cycle():
    assert set(TopologicalSorter(IMPORTS).static_order()) == {*FILES, "_native"}
