"""Kills writers, fills the disk, damages the cache and breaks the model's download; then checks that nothing is lost.

    python benchmarks/faults.py [kills] [full] [read-only] [caches] [download] [--quick] [--seed N]

It needs Linux. `full` mounts a small tmpfs on a scratch folder, which takes root.
"""

import argparse
import importlib
import os
import pkgutil
import random
import signal
import subprocess
import sys

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # A process with threads must not fork.

from faulting.caches import damage_caches
from faulting.disks import fill_the_disk, make_read_only
from faulting.downloads import break_downloads
from faulting.kills import kill_writers
from faulting.scenes import Tally

import codemoor

TRIALS = {
    "kills": lambda tally, chance, quick: kill_writers(tally, chance, 16 if quick else 500),
    "full": lambda tally, _, quick: fill_the_disk(tally, quick),
    "read-only": lambda tally, _, quick: make_read_only(tally, quick),
    "caches": lambda tally, chance, quick: damage_caches(tally, chance, quick),
    "download": lambda tally, _, quick: break_downloads(tally, quick),
}
_WITHOUT_PRIVILEGES = ("setpriv", "--bounding-set=-all", "--inh-caps=-all")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("trials", nargs="*", default=list(TRIALS))
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    if unknown := set(options.trials) - set(TRIALS):
        parser.error(f"no trial is named {min(unknown)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # Ends the writers and unmounts, as Ctrl-C does.
    failed = [name for name in options.trials if not _passes(name, options.quick, options.seed)]
    sys.exit(bool(failed))


def _passes(name: str, quick: bool, seed: int) -> bool:
    if name == "read-only" and _overrides_permissions():
        return not subprocess.call([*_WITHOUT_PRIVILEGES, sys.executable, __file__, name, *["--quick"] * quick])
    if name == "kills":
        _import_ahead()
    tally = Tally()
    try:
        TRIALS[name](tally, random.Random(seed), quick)
    except KeyboardInterrupt:
        tally.faults.append("the trial was interrupted")
    figures = ", ".join(f"{count} {label}" for label, count in sorted(tally.figures.items()))
    print(f"{name}: {len(tally.faults)} faults; {figures}", *dict.fromkeys(tally.faults), sep="\n  ", flush=True)
    return not tally.faults


def _overrides_permissions() -> bool:
    with open("/proc/self/status") as status:
        return any(int(line.split()[1], 16) for line in status if line.startswith("CapEff:"))


def _import_ahead() -> None:
    """So that a forked writer spends its short life writing."""
    for module in pkgutil.walk_packages(codemoor.__path__, "codemoor."):
        if module.name.split(".")[1] in ("api", "notes", "evidence", "anchors", "ingest", "code"):
            importlib.import_module(module.name)
    importlib.import_module("filelock")


if __name__ == "__main__":
    main()
