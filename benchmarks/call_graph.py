"""Measures the call edges that are marked certain, against jedi and the TypeScript compiler.

Usage: python benchmarks/call_graph.py [--work DIR] [--errors] [PACKAGE ...]

Needs pip, node and npm. Packages and oracles are fetched into the work folder, and their answers are kept there.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import codemoor

HERE = Path(__file__).parent
JEDI, TYPESCRIPT = "jedi==0.20.2", "typescript@5.9.3"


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
)


class Call(NamedTuple):
    """A call, as the oracle sees it."""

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


def without_suffix(node: str) -> str:
    """Overloads count as one definition."""
    return re.sub(r"(\([^:]*\))?(#\d+)?$", "", node)


def oracle_calls(answers: list, files: list[codemoor.FileSignatures]) -> list[Call]:
    symbols = {file.path: file.symbols for file in files}

    def target(path: str, line: int, name: str) -> str:
        named = [one for one in symbols.get(path, ()) if without_suffix(one.symbol).endswith(f"::{name}")]
        around = [one for one in named if one.start_line <= line <= one.end_line]
        # A definition that is no symbol still counts, as one that no edge can reach.
        return without_suffix(around[-1].symbol) if around else f"{path}:{line}"

    return [Call(path, line, {target(*one) for one in definitions}) for path, line, definitions in answers]


def certain_edges(project: codemoor.Project, files: list[codemoor.FileSignatures]) -> Iterator[codemoor.GraphEdge]:
    for node in (one for file in files for one in (file.path, *(symbol.symbol for symbol in file.symbols))):
        offset: int | None = 0
        while offset is not None:
            page = project.graph("get-relationships", node_id=node, offset=offset)
            yield from (e for e in page.edges if (e.source, e.type, e.confidence) == (node, "calls", "certain"))
            offset = page.next_offset


def measure(package: Package, work: Path, show_errors: bool) -> str:
    source, answers = prepare(package, work)
    with codemoor.open(source) as project:
        files = project.signatures("**/*.py" if package.language == "Python" else "**/*.{ts,tsx}").files
        edges = list(certain_edges(project, files))
    calls = [call for call in oracle_calls(answers, files) if call.targets]
    expected = {(call.path, call.line, target) for call in calls for target in call.targets}
    sites = [{(e.source.partition("::")[0], line, without_suffix(e.target)) for line in e.lines} for e in edges]
    found = set().union(*sites)
    wrong = [edge for edge, own in zip(edges, sites, strict=True) if not own & expected]
    missed = [call for call in calls if not any((call.path, call.line, one) in found for one in call.targets)]
    if show_errors:
        print(*(f"unconfirmed {edge.source} {edge.lines} -> {edge.target}" for edge in wrong), sep="\n")
        print(*(f"missed {call.path}:{call.line} -> {', '.join(sorted(call.targets))}" for call in missed), sep="\n")
    return (
        f"| {package.name} {package.version} | {package.language} | {'yes' if package.is_tuned_on else 'no'} "
        f"| {len(edges):,} | {1 - len(wrong) / len(edges):.3f} | {len(calls):,} | {1 - len(missed) / len(calls):.3f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("packages", nargs="*", help="By default, all.")
    parser.add_argument("--work", type=Path, default=Path(tempfile.gettempdir()) / "codemoor-call-graph")
    parser.add_argument("--errors", action="store_true", help="List each disagreement.")
    options = parser.parse_args()
    work = options.work.resolve()
    work.mkdir(parents=True, exist_ok=True)
    os.environ["CODEMOOR_HOME"] = str(work / "home")
    print("| Package | Language | Tuned on | Certain edges | Precision | Calls inside | Recall |\n" + "|---" * 7 + "|")
    for package in PACKAGES:
        if package.name in options.packages or not options.packages:
            print(measure(package, work, options.errors), flush=True)


if __name__ == "__main__":
    main()
