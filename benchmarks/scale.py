"""Time and memory on large repositories of real code: `python benchmarks/scale.py`.

The trees and their caches stay in the work folder, so a warm measurement can be repeated by itself.
"""

import argparse

from scaling import first_calls, four_servers, growth

MEASUREMENTS = {
    "large-cold": growth.indexing,
    "large-warm": growth.warm,
    "wide-first": first_calls.measure,
    "wide-cold": four_servers.first_answers,
    "wide-warm": four_servers.warm,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=MEASUREMENTS, action="append", help="a warm one needs its cold one first")
    for name in parser.parse_args().only or MEASUREMENTS:
        MEASUREMENTS[name]()


if __name__ == "__main__":
    main()
