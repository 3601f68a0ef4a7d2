"""How often false notes, and true ones, are flagged: `python benchmarks/note_truth.py benchmarks/data/notes`.

Each set's notes are saved at its base version, once with their evidence and once without, and verified at each later
version. `--ablate` repeats that without each sign of the rule in turn.
"""

import argparse
import json
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import NamedTuple
from unittest.mock import patch

from harness.measuring import row
from harness.packages import fetch
from harness.sandbox import Sandbox, sandbox

from codemoor import Project
from codemoor.api.render.notes import verification_reply
from codemoor.api.render.reply import fit
from codemoor.evidence import weights

MODES = ("With evidence", "From the text alone")
WHOLE = "The whole rule"


class Outcome(NamedTuple):
    package: str
    is_held_out: bool
    mode: str
    variant: str
    note: str
    label: str
    is_flagged: bool
    checked_by: str
    alarm: str


def releases(notes: dict) -> list[Path]:
    registry = {"pypi": "pypi-source"}.get(notes["registry"], notes["registry"])
    fetched = [fetch(registry, notes["package"], version) for version in (notes["base"], *notes["checkpoints"])]
    return [folder / "package" if registry == "npm" else folder for folder in fetched]


def commit(release: Path, box: Sandbox) -> None:
    box.git("rm", "-rqf", "--ignore-unmatch", ".")
    shutil.copytree(release, box.repo, symlinks=True, dirs_exist_ok=True)
    box.git("add", "-Af")
    box.commit()


def save(project: Project, note: dict, mode: str) -> str:
    evidence = note["evidence"] if mode == MODES[0] else []
    return project.memorize(note["content"], related_files=note["related_files"], evidence=evidence).memory.id


def verified(project: Project, memory_id: str) -> tuple[bool, str, str]:
    report = project.verify([memory_id])
    memory = report.memories[0]
    return memory.status in ("changed", "stale"), memory.checked_by, fit(verification_reply(report), [])


def ablated(project: Project, memory_id: str, whole: Outcome, sign: str) -> Outcome:
    """A note that the whole rule leaves alone is left alone without a sign too."""
    with patch.dict(weights.SIGNS, {sign: (0, "")}):
        return whole._replace(variant=sign, is_flagged=whole.is_flagged and verified(project, memory_id)[0])


def outcomes(name: str, notes: dict, mode: str, signs: list[str]) -> Iterator[Outcome]:
    base, *later = releases(notes)
    with sandbox() as box:
        commit(base, box)
        with Project(box.repo) as project:
            ids = [save(project, note, mode) for note in notes["notes"]]
        for checkpoint, release in enumerate(later):
            commit(release, box)
            with Project(box.repo) as project:
                for note, memory_id in zip(notes["notes"], ids, strict=True):
                    about = note["content"], note["labels"][checkpoint]["label"]
                    whole = Outcome(
                        name, bool(notes.get("held_out")), mode, WHOLE, *about, *verified(project, memory_id)
                    )
                    yield whole
                    yield from (ablated(project, memory_id, whole, sign) for sign in signs)


def rates(found: list[Outcome]) -> Iterator[str]:
    for mode in MODES:
        for label in ("broken", "holds"):
            flags = [one.is_flagged for one in found if (one.mode, one.label) == (mode, label)]
            yield f"{sum(flags) / (len(flags) or 1):.0%} ({sum(flags)} of {len(flags)})"


def report(found: list[Outcome], variants: list[str]) -> None:
    whole = [one for one in found if one.variant == WHOLE]
    row("", *(f"{mode}: {kind} notes flagged" for mode in MODES for kind in ("false", "true")))
    row(*["---"] * 5)
    for package in dict.fromkeys(one.package for one in whole):
        row(package, *rates([one for one in whole if one.package == package]))
    if any(one.is_held_out for one in whole):
        row("Used for tuning", *rates([one for one in whole if not one.is_held_out]))
        row("Held out", *rates([one for one in whole if one.is_held_out]))
    for variant in variants:
        title = variant if variant == WHOLE else f"Without {variant}"
        row(title, *rates([one for one in found if one.variant == variant]))
    for mode in MODES:
        own = [one for one in whole if one.mode == mode]
        checks = Counter(one.checked_by for one in own).most_common()
        shares = ", ".join(f"{checked_by} {count / len(own):.0%}" for checked_by, count in checks)
        length = median([len(one.alarm) for one in own if one.is_flagged] or [0])
        print(f"\n{mode}: the median alarm has {length:.0f} characters. Checked by: {shares}.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="the sets to run; by default, all")
    parser.add_argument("--ablate", action="store_true")
    parser.add_argument("--alarms", type=Path, help="write each alarm and its note's label to this JSON file")
    options = parser.parse_args()
    signs = list(weights.SIGNS) if options.ablate else []
    found: list[Outcome] = []
    for file in sorted(options.folder.glob("*.json")):
        if file.stem in (options.names or [file.stem]):
            notes = json.loads(file.read_text(encoding="utf-8"))
            found += [one for mode in MODES for one in outcomes(file.stem, notes, mode, signs)]
    report(found, [WHOLE, *signs])
    if options.alarms:
        alarms = [one._asdict() for one in found if one.is_flagged and one.variant == WHOLE]
        options.alarms.write_text(json.dumps(alarms, indent=1), encoding="utf-8")


if __name__ == "__main__":
    main()
