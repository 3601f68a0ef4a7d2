"""Fuzzes everything that Codemoor parses. Exits 1 on a traceback, a hang or a loss, and prints its seed."""

import argparse
import sys
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from fuzzing.running import fuzz
from fuzzing.scene import scene
from fuzzing.targets import TARGETS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", help=f"By default all: {', '.join(TARGETS)}.")
    parser.add_argument("--inputs", type=int, default=1000, help="For each target.")
    parser.add_argument("--seed", type=int, default=0, help="Of the first input.")
    options, failed = parser.parse_args(), False
    for name in options.targets or TARGETS:
        with scene() as prepared:
            failures = list(fuzz(TARGETS[name], prepared, range(options.seed, options.seed + options.inputs)))
        print(f"{name}: {options.inputs:,} inputs, {len(failures)} failures", flush=True)
        for failure in {one.place or one.problem: one for one in failures}.values():
            print(f"  seed {failure.seed}: {failure.problem} {failure.place}", flush=True)
        failed |= bool(failures)
    return failed


if __name__ == "__main__":
    sys.exit(main())
