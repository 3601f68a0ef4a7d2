"""Drift on real packages: every alert against its label, seeded faults found, and the time on Django.

python benchmarks/drift.py [--misses] [NAME ...]
"""

import argparse
import os
import random
import shutil
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median

from drifting.seeds import Seed, seeds_in
from harness.measuring import CODEMOOR, timed_command
from harness.packages import fetch

import codemoor

DATA = Path(__file__).parent / "data"
SEEDS_OF_A_KIND = 15


def rows(name: str) -> list[list[str]]:
    return [line.split("\t") for line in (DATA / name).read_text().splitlines() if not line.startswith("#")]


def outcome(project: codemoor.Project, seed: Seed) -> bool:
    before = {path: (project.root / path).read_bytes() for path in seed.files}
    for path, text in seed.files.items():
        (project.root / path).write_text(text)
    alerts = project.drift(seed.axis, paths=seed.path).alerts
    for path, data in before.items():
        (project.root / path).write_bytes(data)
    return any(alert.name == seed.name for alert in alerts)


def sampled(seeds: list[Seed], axes: list[str]) -> list[Seed]:
    by_kind: dict[str, list[Seed]] = {}
    for seed in seeds:
        # What a bundler wrote may import what it inlined, so that no fault there is provable.
        if seed.axis in axes and not (seed.axis == "dependencies" and "dist" in seed.path.split("/")):
            by_kind.setdefault(seed.kind, []).append(seed)
    return [one for kind in by_kind.values() for one in random.Random(7).sample(kind, min(len(kind), SEEDS_OF_A_KIND))]


def measure_trees(scratch: Path, wanted: list[str], show_misses: bool) -> None:
    labels = {
        (package, axis, name): label
        for package, axis, label, names in rows("drift_labels.tsv")
        for name in names.split()
    }
    verdicts, checked, skipped, planted, found = Counter(), Counter(), Counter(), Counter(), Counter()
    trees = [row for row in rows("drift_trees.tsv") if not wanted or row[1] in wanted]
    for number, (registry, name, version, folder, seeded_axes) in enumerate(trees):
        root = Path(shutil.copytree(fetch(registry, name, version) / folder, scratch / str(number), symlinks=True))
        with codemoor.open(root) as project:
            result = project.drift()
            checked.update(result.checked)
            skipped.update(result.skipped)
            print(f"{name} {folder}: {len(result.alerts)} alerts, checked {result.checked}, skipped {result.skipped}")
            for (axis, alerted), alert in {(one.axis, one.name): one for one in result.alerts}.items():
                verdicts[axis, label := labels.get((name, axis, alerted), "unlabelled")] += 1
                if label != "true":
                    print(f"  {label}\t{name}\t{axis}\t{alerted}\t{alert.used.path}:{alert.used.line}")
            for seed in sampled(seeds_in(root), seeded_axes.split(",")):
                planted[seed.kind] += 1
                found[seed.kind] += (is_found := outcome(project, seed))
                if show_misses and not is_found:
                    print(f"  missed\t{seed.kind}\t{seed.name}\t{seed.path}:{seed.line}")
    print(f"\n{len(trees)} trees. Uses checked: {dict(checked)}. Skipped: {dict(skipped)}.")
    print(
        "Alerts, once for each name in a tree:",
        *(f"{count} {' '.join(key)}" for key, count in sorted(verdicts.items())),
        sep="\n  ",
    )
    for kind in sorted(planted):
        print(f"{kind}: {found[kind]} of {planted[kind]}")
    print(f"All seeded faults: {found.total()} of {planted.total()} ({found.total() / max(planted.total(), 1):.1%})")


def time_django() -> None:
    command = [*CODEMOOR, "drift", "--path", fetch("pypi-source", "django", "5.2.7")]
    cold, *warm = (timed_command(command, dict(os.environ)).seconds for _ in range(6))
    print(f"Django with its tests: {cold:.2f} s from an empty cache, then {median(warm):.2f} s")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="Only these packages, and no timing.")
    parser.add_argument("--misses", action="store_true", help="List the seeded faults that were not found.")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CODEMOOR_HOME"] = os.path.join(folder, "home")
        measure_trees(Path(folder), arguments.names, arguments.misses)
        if not arguments.names:
            time_django()
