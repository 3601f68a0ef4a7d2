"""Random walks through the whole store, compared with a simple model. Exits 1 when they disagree."""

import argparse
import sys
from collections import Counter

from modelling.walk import walk


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--walks", type=int, default=100)
    parser.add_argument("--steps", type=int, default=60)
    parser.add_argument("--seed", type=int, default=0, help="Of the first walk.")
    options, seen, failures = parser.parse_args(), Counter(), 0
    for seed in range(options.seed, options.seed + options.walks):
        try:
            seen += walk(seed, options.steps)
        except AssertionError as disagreement:
            failures += 1
            print(f"seed {seed}: {disagreement}\n", flush=True)
    print(f"{options.walks} walks of {options.steps} steps, {failures} disagreed. Compared: {dict(seen)}")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
