"""Consecutive releases of real packages, scored against model-labelled symbols."""

import csv
from collections.abc import Iterator
from pathlib import Path
from random import Random

from following.cases import Case, Fate, Outcome
from following.trees import Package, Tree, sources
from following.trials import COMMITTED, Trial, run_trial

_LABELS = Path(__file__).parents[1] / "data" / "release_labels.tsv"
_MOST_VANISHED = 150
_SURVIVORS = 50


def _releases(registry: str, name: str, versions: tuple[str, str], folder: str, suffix: str) -> list[Package]:
    return [Package(registry, name, version, folder, suffix) for version in versions]


PAIRS = {
    "werkzeug 1.0 to 2.0": _releases("pypi", "werkzeug", ("1.0.1", "2.0.0"), "werkzeug", ".py"),
    "black 21.4 to 21.5": _releases("pypi", "black", ("21.4b2", "21.5b1"), "black", ".py"),
    "query-core 4 to 5": _releases("npm", "@tanstack/query-core", ("4.36.1", "5.0.0"), "package/src", ".ts"),
    "eslint 8 to 9": _releases("npm", "eslint", ("8.57.0", "9.0.0"), "package/lib", ".js"),
    "capacitor 2 to 3": _releases("npm", "@capacitor/android", ("2.4.7", "3.0.0"), "package/*/src/main/java", ".java"),
    "go-yaml 2 to 3": [
        Package("debian", f"golang-gopkg-yaml.v{major}-dev", "", f"usr/share/gocode/src/gopkg.in/yaml.v{major}", ".go")
        for major in (2, 3)
    ],
    "clap 3 to 4": [
        Package("debian", name, "", "usr/share/cargo/registry/clap-*/src", ".rs")
        for name in ("librust-clap-3-dev", "librust-clap-dev")
    ],
}


def release_outcomes(seed: int) -> Iterator[Outcome]:
    for name, packages in PAIRS.items():
        old, new = (package.tree() for package in packages)
        yield from run_trial(Trial(name, old, new, _cases(name, old, new, Random(f"{seed} {name}"))), COMMITTED)


def _cases(name: str, old: Tree, new: Tree, rng: Random) -> list[Case]:
    old_ids, new_ids = sources(old).keys(), sources(new).keys()
    labelled = _labelled(name)
    if unknown := [case for case in labelled if case.old_id not in old_ids or case.new_id not in {*new_ids, None}]:
        raise LookupError(f"These labels name symbols that {name} does not have: {unknown}")
    vanished = _sample(old_ids - new_ids - {case.old_id for case in labelled}, _MOST_VANISHED - len(labelled), rng)
    survivors = _sample(old_ids & new_ids, _SURVIVORS, rng)
    return [
        *labelled,
        *(Case("its id vanished", Fate.UNLABELLED, old_id, None) for old_id in vanished),
        *(Case("its id remains", Fate.UNLABELLED, old_id, None) for old_id in survivors),
    ]


def _sample(ids: set[str], most: int, rng: Random) -> list[str]:
    return rng.sample(sorted(ids), min(len(ids), most))


def _labelled(name: str) -> list[Case]:
    with _LABELS.open(encoding="utf-8") as file:
        rows = csv.DictReader((line for line in file if not line.startswith("#")), delimiter="\t")
        return [
            Case("model-labelled", Fate[row["fate"].upper()], row["old"], None if row["new"] == "gone" else row["new"])
            for row in rows
            if row["package"] == name
        ]
