"""Measures the graph's calls and references, and what `impact` lists, against jedi and the TypeScript compiler.

Usage: python benchmarks/call_graph.py [--work DIR] [--errors] [PACKAGE ...]

Needs pip, node and npm. Packages and oracles are fetched into the work folder, and their answers are kept there.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import codemoor
from codemoor.syntax.records import without_suffix

HERE = Path(__file__).parent
JEDI, TYPESCRIPT = "jedi==0.20.2", "typescript@5.9.3"
COLUMNS = (
    "Certain edges | Precision | Calls inside | Recall",
    "Users | Resolved | Resolved or possible | Resolved edges | Precision | References among them | Precision",
)


class Package(NamedTuple):
    name: str
    version: str
    language: str
    is_tuned_on: bool


PACKAGES = (
    Package("rich", "15.0.0", "Python", True),
    Package("httpx", "0.29.0", "Python", True),
    Package("werkzeug", "3.1.3", "Python", False),
    Package("click", "8.5.1", "Python", False),
    Package("rxjs", "7.8.2", "TypeScript", True),
    Package("@tanstack/query-core", "5.90.2", "TypeScript", True),
    Package("mobx", "6.13.7", "TypeScript", False),
    Package("immer", "10.1.1", "TypeScript", False),
)


class Call(NamedTuple):
    """A call or another use, as the oracle sees it."""

    path: str
    line: int
    targets: set[str]
    """Any of these is right. Empty when the oracle finds no definition in the package."""


def pip_install(requirement: str, folder: Path, *options: str) -> Path:
    if not folder.exists():
        command = [sys.executable, "-m", "pip", "install", "-q", "--no-compile", "--target", folder, *options]
        subprocess.run([*command, requirement], check=True)
    return folder


def npm_unpack(requirement: str, folder: Path) -> Path:
    if not (folder / "package").exists():
        folder.mkdir(parents=True, exist_ok=True)
        archive = subprocess.check_output(["npm", "pack", "-s", requirement], cwd=folder, text=True).strip()
        subprocess.run(["tar", "-xzf", archive], cwd=folder, check=True)
    return folder / "package"


def prepare(package: Package, work: Path) -> tuple[Path, list, list]:
    """The package's source, and the oracle's answers for its calls and for all its uses of names."""
    label = f"{package.name.replace('/', '-')}-{package.version}"
    if package.language == "Python":
        source = pip_install(f"{package.name}=={package.version}", work / label, "--no-deps")
        oracle = [sys.executable, HERE / "call_graph_oracle.py", pip_install(JEDI, work / JEDI), source]
    else:
        source = npm_unpack(f"{package.name}@{package.version}", work / label) / "src"
        oracle = ["node", HERE / "call_graph_oracle.js", npm_unpack(TYPESCRIPT, work / TYPESCRIPT), source]
    return source, kept(oracle, work / f"{label}.json"), kept([*oracle, "--uses"], work / f"{label}-uses.json")


def kept(command: list, answers: Path) -> list:
    if not answers.exists():
        answers.write_bytes(subprocess.check_output(command))
    return json.loads(answers.read_bytes())


def oracle_calls(answers: list, files: list[codemoor.FileSignatures]) -> list[Call]:
    symbols = {file.path: file.symbols for file in files}

    def target(path: str, line: int, name: str) -> str:
        named = [one for one in symbols.get(path, ()) if without_suffix(one.symbol).endswith(f"::{name}")]
        around = [one for one in named if one.start_line <= line <= one.end_line]
        # A definition that is no symbol still counts, as one that no edge can reach.
        return without_suffix(around[-1].symbol) if around else f"{path}:{line}"

    return [Call(path, line, {target(*one) for one in definitions}) for path, line, definitions in answers]


def pages(project: codemoor.Project, operation: str, node: str) -> Iterator[codemoor.GraphResult]:
    offset: int | None = 0
    while offset is not None:
        page = project.graph(operation, node_id=node, offset=offset, max_depth=1)
        yield page
        offset = page.next_offset


def resolved_edges(project: codemoor.Project, files: list[codemoor.FileSignatures]) -> Iterator[codemoor.GraphEdge]:
    for node in (one for file in files for one in (file.path, *(symbol.symbol for symbol in file.symbols))):
        for page in pages(project, "get-relationships", node):
            yield from (edge for edge in page.edges if edge.source == node and edge.type in ("calls", "references"))


def sites(edge: codemoor.GraphEdge) -> set[tuple[str, int, str]]:
    return {(edge.source.partition("::")[0], line, without_suffix(edge.target)) for line in edge.lines}


def precision(edges: list[codemoor.GraphEdge], calls: list[Call], errors: list[str]) -> str:
    expected = {(call.path, call.line, target) for call in calls for target in call.targets}
    wrong = [edge for edge in edges if not sites(edge) & expected]
    errors += [f"unconfirmed {edge.type} {edge.source} {edge.lines} -> {edge.target}" for edge in wrong]
    return f"{len(edges):,} | {1 - len(wrong) / max(len(edges), 1):.3f}"


def recall(edges: list[codemoor.GraphEdge], calls: list[Call], errors: list[str]) -> str:
    found = set().union(*map(sites, edges))
    missed = [call for call in calls if not any((call.path, call.line, one) in found for one in call.targets)]
    errors += [f"missed {call.path}:{call.line} -> {', '.join(sorted(call.targets))}" for call in missed]
    return f"{len(calls):,} | {1 - len(missed) / len(calls):.3f}"


def listed_users(
    project: codemoor.Project, files: list[codemoor.FileSignatures], uses: list[Call], errors: list[str]
) -> str:
    """Of the pairs of a symbol and its user: how many there are, and the shares that `impact` resolves and lists."""
    symbols = {file.path: [one for one in file.symbols if one.kind != "route"] for file in files}
    resolved: defaultdict[str, set[str]] = defaultdict(set)
    possible: defaultdict[str, set[str]] = defaultdict(set)
    used = {target for use in uses for target in use.targets}
    for symbol in (one.symbol for listed in symbols.values() for one in listed):
        for page in pages(project, "impact", symbol) if without_suffix(symbol) in used else ():
            resolved[without_suffix(symbol)].update(without_suffix(node.id) for node in page.nodes)
            possible[without_suffix(symbol)].update(without_suffix(use.source) for use in page.possible_uses)
    pairs = set()
    for use in uses:
        around = [one for one in symbols.get(use.path, ()) if one.start_line <= use.line <= one.end_line]
        user = without_suffix(around[-1].symbol) if around else use.path
        # What lies inside a symbol is part of the change, and not of its impact.
        pairs.update((one, user) for one in use.targets if one in resolved and not f"{user}::".startswith(f"{one}::"))
    unresolved = [(target, user) for target, user in sorted(pairs) if user not in resolved[target]]
    unlisted = [(target, user) for target, user in unresolved if user not in possible[target]]
    errors += [f"unresolved {user} -> {target}" for target, user in unresolved]
    errors += [f"unlisted {user} -> {target}" for target, user in unlisted]
    return f"{len(pairs):,} | {1 - len(unresolved) / len(pairs):.3f} | {1 - len(unlisted) / len(pairs):.3f}"


def measure(package: Package, work: Path, errors: list[str]) -> tuple[str, str]:
    """The package's row in each table."""
    source, *answers = prepare(package, work)
    with codemoor.open(source) as project:
        files = project.signatures("**/*.py" if package.language == "Python" else "**/*.{ts,tsx}").files
        calls, uses = ([call for call in oracle_calls(one, files) if call.targets] for one in answers)
        edges = list(resolved_edges(project, files))
        users = listed_users(project, files, uses, errors)
    certain = [edge for edge in edges if (edge.type, edge.confidence) == ("calls", "certain")]
    references = [edge for edge in edges if edge.type == "references"]
    head = f"| {package.name} {package.version} | {package.language} | {'yes' if package.is_tuned_on else 'no'}"
    return (
        f"{head} | {precision(certain, calls, [])} | {recall(certain, calls, errors)} |",
        f"{head} | {users} | {precision(edges, calls + uses, errors)} | {precision(references, uses, [])} |",
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("packages", nargs="*", help="By default, all.")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir()) / "codemoor-call-graph")
    parser.add_argument("--errors", action="store_true", help="List each disagreement.")
    options = parser.parse_args()
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    os.environ.update(CODEMOOR_HOME=str(work / "home"), CODEMOOR_INDEX_SECONDS="inf")
    errors: list[str] = []
    rows = [measure(one, work, errors) for one in PACKAGES if one.name in options.packages or not options.packages]
    if options.errors:
        print(*errors, sep="\n")
    for columns, table in zip(COLUMNS, zip(*rows, strict=True), strict=True):
        head = f"| Package | Language | Tuned on | {columns} |"
        print("", head, "|---" * (head.count("|") - 1) + "|", *table, sep="\n")


if __name__ == "__main__":
    main()
