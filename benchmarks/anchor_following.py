"""Does a note follow its code? `python benchmarks/anchor_following.py [--only PART] [--seed N] [--misses FILE]`."""

import argparse
from pathlib import Path

from following import reports
from following.cases import Fate, Outcome
from following.releases import release_outcomes
from following.renaming import rename_costs
from following.seeded import seeded_outcomes
from following.timing import timings
from following.trials import COMMITTED


def report_seeded(seed: int) -> list[Outcome]:
    outcomes = list(seeded_outcomes(seed))
    committed = [outcome for outcome in outcomes if outcome.setting == COMMITTED]
    print("### Seeded refactorings, in one commit\n")
    reports.print_measures(committed)
    reports.print_measures_by("package", committed)
    reports.print_kinds(committed)
    print("### Seeded refactorings, in each setting\n")
    reports.print_measures_by("setting", outcomes)
    return outcomes


def report_releases(seed: int, verdicts: Path | None) -> list[Outcome]:
    outcomes = list(release_outcomes(seed))
    labelled = [outcome for outcome in outcomes if outcome.case.fate is not Fate.UNLABELLED]
    print("### Consecutive releases\n")
    reports.print_statuses(outcomes)
    print("### Consecutive releases, the model-labelled sample\n")
    reports.print_measures(labelled)
    if verdicts:
        reports.write_cases(verdicts, (one for one in outcomes if one.codemoor.symbol != one.case.old_id))
    return labelled


def report_rename(counts: list[int], is_committed: bool, seed: int) -> None:
    columns = [rename_costs(count, is_committed, seed) for count in counts]
    print("### A package rename in Commons Lang\n")
    rows = ((step, *(costs[step] for costs in columns)) for step in columns[0])
    reports.print_table(("Processor time", *(f"{count:,} notes" for count in counts)), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("seeded", "releases", "timing", "rename"))
    parser.add_argument("--notes", type=int, nargs="+", default=[0, 300], help="how many, for each run of the rename")
    parser.add_argument("--uncommitted", action="store_true", help="leave the rename uncommitted")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", type=Path, metavar="FILE", help="write every wrong case, with its source")
    parser.add_argument("--verdicts", type=Path, metavar="FILE", help="write the releases' follows and stale verdicts")
    arguments = parser.parse_args()
    scored = []
    if arguments.only in (None, "seeded"):
        scored += report_seeded(arguments.seed)
    if arguments.only in (None, "releases"):
        scored += report_releases(arguments.seed, arguments.verdicts)
    if arguments.misses:
        reports.write_cases(arguments.misses, (one for one in scored if not one.codemoor.is_right(one.case)))
    if arguments.only in (None, "timing"):
        print("### Timing on Django\n")
        reports.print_table(("Measure", "Target", "Codemoor"), timings(arguments.seed))
    if arguments.only in (None, "rename"):
        report_rename(arguments.notes, not arguments.uncommitted, arguments.seed)


if __name__ == "__main__":
    main()
