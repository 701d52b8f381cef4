"""The folders of both crates import one way only, and their files form no cycle."""

import re
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
# Each may import from those before it. Those that share a word may not import each other.
LAYERS = {
    "src": "runtime model reduce index search|textbook plan|output mine analysis|cluster "
    "fuzz|probes",
    "bindings/src": "failure arrow input output job python|plugin",
}


def paths_in(tree):
    """`a::{b, c::d}` gives a::b and a::c::d."""
    while group := re.search(r"((?:\w+::)*)\{([^{}]*)\}", tree):
        spread = ",".join(group[1] + part.strip() for part in group[2].split(",") if part.strip())
        tree = tree[: group.start()] + spread + tree[group.end() :]
    return [tuple(path.split()[0].split("::")) for path in tree.split(",")]


def imports(crate):
    """For each file that holds no tests, as a module's path, the files that it names."""
    files = {
        path.relative_to(ROOT / crate).with_suffix("").parts: path
        for path in (ROOT / crate).rglob("*.rs")
        if path.stem not in ("lib", "tests")
    }
    modules = {parts[:-1] if parts[-1] == "mod" else parts: path for parts, path in files.items()}
    graph = {}
    for module, file in modules.items():
        code = re.sub(r"//.*", "", file.read_text().partition("mod tests {")[0])
        graph[module] = set()
        for tree in re.findall(r"\b(?:crate|super)::(?:\w+::)*(?:\{[^;]*\}(?=;)|\w+)", code):
            for start, *rest in paths_in(tree):
                path = (*(module[:-1] if start == "super" else ()), *rest)
                prefixes = (path[:length] for length in range(len(path), 0, -1))
                graph[module].add(next((each for each in prefixes if each in modules), module))
        graph[module].discard(module)
    return graph


@pytest.mark.parametrize("crate", LAYERS)
def test_folders_import_only_from_those_before_them(crate):
    words = LAYERS[crate].split()
    depth = {folder: nth for nth, word in enumerate(words) for folder in word.split("|")}
    graph = imports(crate)
    pairs = {(module[0], other[0]) for module in graph for other in graph[module]}
    assert {module[0] for module in graph} == set(depth)
    assert len(pairs) > 2 * len(depth)
    assert not [(own, other) for own, other in pairs if own != other and depth[own] <= depth[other]]


@pytest.mark.parametrize("crate", LAYERS)
def test_files_and_inner_folders_form_no_cycle(crate):
    graph, by_folder = imports(crate), {}
    for module, others in graph.items():
        by_folder.setdefault(module[:2], set()).update({o[:2] for o in others} - {module[:2]})
    for each in graph, by_folder:
        assert set(TopologicalSorter(each).static_order()) == set(each)


def test_the_core_shows_only_its_facade():
    assert re.findall(r"(?m)^pub mod (\w+)", (ROOT / "src" / "lib.rs").read_text()) == ["probes"]
