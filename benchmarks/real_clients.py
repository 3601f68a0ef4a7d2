"""Runs Gemini CLI, Codex and OpenCode against a scripted model, and checks what Codemoor brought to that model.

Usage: python benchmarks/real_clients.py [--record] [CLIENT ...]

It installs the clients into the work folder (910 MB), and runs them with a scratch home, in a network namespace that
has only loopback. Needs Linux on x86-64, `unshare`, `ip`, and Node 20 with npm.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys

from clients.drivers import DRIVERS, INSTALLED
from clients.session import run_session
from harness.measuring import row
from harness.packages import WORK, run

from codemoor.core.config import DEFAULT_MODEL
from codemoor.retrieval.models import download_model, find_model

# The namespace of processes ends whatever a client leaves running.
_UNSHARE = ["unshare", "--map-root-user", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]


def install() -> None:
    packages = [f"{driver.package}@{driver.version}" for driver in DRIVERS.values()]
    run("npm", "install", "--prefix", INSTALLED, "--ignore-scripts", "--prefer-offline", "--no-audit", *packages)
    if not find_model(DEFAULT_MODEL):
        download_model(DEFAULT_MODEL)


def run_clients(names: list[str], is_recording: bool) -> bool:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("No client was run, since there is a network besides loopback.")
    run("ip", "link", "set", "lo", "up")
    has_passed = True
    for name in names:
        folder = WORK.resolve() / "client-sessions" / name
        shutil.rmtree(folder, ignore_errors=True)
        checks = run_session(DRIVERS[name], folder, is_recording)
        print(f"\n{name} {DRIVERS[name].version}: {sum(checks.values())} of {len(checks)}. Its logs are in {folder}.")
        for check, is_met in checks.items():
            row(check, "yes" if is_met else "NO")
        has_passed &= all(checks.values())
    return has_passed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clients", nargs="*", help=f"of {', '.join(DRIVERS)}; by default all")
    parser.add_argument("--record", action="store_true", help="write the events that the tests replay")
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if unknown := set(options.clients) - set(DRIVERS):
        parser.error(f"there is no client {', '.join(unknown)}")
    if options.inside:
        sys.exit(not run_clients(options.clients or list(DRIVERS), options.record))
    if not all(map(shutil.which, ("unshare", "ip", "npm"))) or subprocess.run([*_UNSHARE, "true"]).returncode:
        sys.exit("No client was run. This needs npm, ip, and an unshare that may make a network namespace.")
    install()
    os.execvp(_UNSHARE[0], [*_UNSHARE, sys.executable, __file__, "--inside", *sys.argv[1:]])


if __name__ == "__main__":
    main()
