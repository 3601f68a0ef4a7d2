"""Reviews real history, seeded faults and a change in Django.

python benchmarks/review.py replay CLONE [--replies FILE]
python benchmarks/review.py seed CLONE PACKAGE PYTHON FILE     # PYTHON runs the clone's tests, and has pytest-cov
python benchmarks/review.py tests CLONE FILE [--half 1] [--misses]
python benchmarks/review.py speed
"""

import argparse
import json
import os
import random
import shutil
import tempfile
import time
from itertools import islice
from math import comb
from pathlib import Path
from statistics import mean, median

from harness.measuring import row
from harness.packages import fetch, run
from reviewing.seeding import Fault, seeded, with_line

import codemoor
from codemoor.api.operations import REVIEW
from codemoor.syntax.languages import is_linked

COMMITS, FAULTS, LISTED, EDITED_FILES = 30, 100, 10, 20


def replay(root: Path, options: argparse.Namespace) -> None:
    """The latest commits that change code. They were merged, so a caller left behind is most likely a false alarm."""
    history = run("git", "log", "--first-parent", "--format=%h", cwd=root).split()[:-1]
    with_code = (
        one
        for one in history
        if any(map(is_linked, run("git", "diff", "--name-only", f"{one}^", one, cwd=root).split()))
    )
    replies, alarms, alerts = {}, 0, 0
    with codemoor.open(root) as project:
        for commit in list(islice(with_code, options.commits)):
            run("git", "checkout", "-qf", commit, cwd=root)
            review = project.review(since=f"{commit}^")
            replies[commit] = REVIEW.reply(review, {}, False, "")
            alarms, alerts = alarms + len(review.left_behind), alerts + len(review.alerts)
            for one in review.left_behind:
                print(commit, one)
    if options.replies:
        options.replies.write_text("".join(f"=== {commit}\n{text}\n\n" for commit, text in replies.items()), "utf-8")
    lengths = list(map(len, replies.values()))
    row("Commits", "Median characters", "Longest", "Callers left behind", "Drift alerts")
    row(len(lengths), median(lengths), max(lengths), alarms, alerts)


def seed(root: Path, options: argparse.Namespace) -> None:
    faults = islice(seeded(root, options.package, options.python), FAULTS)
    options.file.write_text("".join(f"{json.dumps(fault)}\n" for fault in faults), "utf-8")


def tests(root: Path, options: argparse.Namespace) -> None:
    """The ranking was tuned on the first half, so the second is the one to report."""
    faults = [Fault(*json.loads(line)) for line in options.file.read_text("utf-8").splitlines()]
    caught = [fault for fault in faults[options.half - 1 :: 2] if fault.caught_by]
    count, ranks = len(list(root.glob("test*/**/test_*.py"))), []
    with codemoor.open(root) as project:
        for fault in caught:
            file = root / fault.path
            source = file.read_text("utf-8")
            file.write_text(with_line(source, fault.line, fault.text), "utf-8")
            listed = [test.path for test in project.review(since="HEAD").tests]
            file.write_text(source, "utf-8")
            ranks.append(next((rank for rank, path in enumerate(listed, 1) if path in fault.caught_by), count))
            if options.misses and ranks[-1] > LISTED:
                print(ranks[-1], fault, listed[:LISTED])
    by_chance = mean(1 - comb(count - len(fault.caught_by), LISTED) / comb(count, LISTED) for fault in caught)
    row("Test files", "Faults caught", "By the first file", "First three", "First ten", "Ten at random")
    row(
        count,
        len(caught),
        *(f"{mean(rank <= most for rank in ranks):.2f}" for most in (1, 3, LISTED)),
        f"{by_chance:.2f}",
    )


def speed(root: Path, _options: argparse.Namespace) -> None:
    """Adds a statement to a function in each file, a parameter to five of them, and renames two."""
    shutil.copytree(fetch("pypi-source", "django", "5.2.7"), root)
    for command in ("init -q", "add -A", "-c user.name=A -c user.email=a@example.com commit -qm Start"):
        run("git", *command.split(), cwd=root)
    sources = sorted(file for file in root.glob("django/**/*.py") if "(self):\n        " in file.read_text("utf-8"))
    files = random.Random(20).sample(sources, EDITED_FILES)
    for number, file in enumerate(files):
        head = "_now(self)" if number < 2 else f"(self{', extra' * (number < 7)})"
        file.write_text(
            file.read_text("utf-8").replace("(self):\n        ", f"{head}:\n        len([0])\n        ", 1), "utf-8"
        )
    row("Review", "Seconds", "Processor seconds", "Characters")
    with codemoor.open(root) as project:
        for name in ("first", "again", "after one more edit", "again"):
            if name == "after one more edit":
                files[-1].write_text(files[-1].read_text("utf-8").replace("len([0])", "len([1])"), "utf-8")
            start, used = time.perf_counter(), time.process_time()
            reply = REVIEW.reply(project.review(), {}, False, "")
            row(name, f"{time.perf_counter() - start:.2f}", f"{time.process_time() - used:.2f}", len(reply))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    parsers = {part: commands.add_parser(part.__name__) for part in (replay, seed, tests, speed)}
    for part, one in parsers.items():
        one.set_defaults(part=part)
        if part is not speed:
            one.add_argument("clone", type=Path)
    parsers[replay].add_argument("--replies", type=Path)
    parsers[replay].add_argument("--commits", type=int, default=COMMITS)
    parsers[seed].add_argument("package")
    parsers[seed].add_argument("python")
    parsers[seed].add_argument("file", type=Path)
    parsers[tests].add_argument("file", type=Path)
    parsers[tests].add_argument("--half", type=int, choices=(1, 2), default=2)
    parsers[tests].add_argument("--misses", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CODEMOOR_HOME"] = str(Path(folder, "home"))
        root = Path(folder, "project")
        if options.part is not speed:
            run("git", "clone", "-q", options.clone, root)
        options.part(root, options)


if __name__ == "__main__":
    main()
