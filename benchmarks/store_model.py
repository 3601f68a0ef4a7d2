"""Random walks through the whole store, compared with a simple model. Exits 1 when they disagree."""

import argparse
import sys
from collections import Counter
from functools import partial

from modelling.machines import walk_two_machines
from modelling.walk import walk


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--walks", type=int, default=100)
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0, help="Of the first walk.")
    parser.add_argument("--two-machines", action="store_true", help="They share a drive, or else --database.")
    parser.add_argument("--database", help="An empty database with pgvector, as its owner.")
    options, seen, failures = parser.parse_args(), Counter(), 0
    take_walk = partial(walk_two_machines, database=options.database) if options.two_machines else walk
    for seed in range(options.seed, options.seed + options.walks):
        try:
            seen += take_walk(seed, options.steps)
        except AssertionError as disagreement:
            failures += 1
            print(f"seed {seed}: {disagreement}\n", flush=True)
    print(f"{options.walks} walks of {options.steps} steps, {failures} disagreed. Compared: {dict(seen)}")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
