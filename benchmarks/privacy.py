"""Traces every front end in a network namespace of its own, so that native code and child programs are seen too.

Usage: python benchmarks/privacy.py

Needs Linux, `unshare` and `strace`.
"""

import fcntl
import re
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from harness.scratch_user import scratch_user

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))

import support
from tour import Tour

_SET_FLAGS, _UP = 0x8914, 1
_CALL = re.compile(r"^\d+ +(connect|sendto|sendmsg|sendmmsg)\(.*?(sa_family=[^}]*)", re.MULTILINE)
_TO_OWN_SERVER = re.compile(r'AF_UNIX, sun_path="(.*/running/servers/|/tmp/codemoor-)')
_NATIVE_CONNECTION = """
import ctypes, socket, struct
listener, client = socket.create_server(("127.0.0.1", 0)), socket.socket()
address = struct.pack("=H", socket.AF_INET) + struct.pack("!H4B8x", listener.getsockname()[1], 127, 0, 0, 1)
assert ctypes.CDLL(None).connect(client.fileno(), address, len(address)) == 0
"""


def addressed_calls(log: Path) -> Counter[str]:
    """But for those of hooks and commands to their server's socket file."""
    calls = (" ".join(call) for call in _CALL.findall(log.read_text(errors="replace")))
    return Counter(call for call in calls if not _TO_OWN_SERVER.search(call))


def trace(folder: Path, strace: str) -> None:
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    # With -D the traced program is our own child, so ending it ends the trace too.
    traced = [strace, "-D", "-f", "-qq", "-A", "-e", "trace=execve,connect,sendto,sendmsg,sendmmsg", "-o"]
    control, log = folder / "control", folder / "log"
    subprocess.run([*traced, control, sys.executable, "-c", _NATIVE_CONNECTION], check=True)
    assert addressed_calls(control), "The trace missed a connection made by native code."
    support.COMMAND[:0] = [*traced, str(log)]
    tour = Tour(folder / "payments")
    tour.take()
    programs = Counter(Path(one).name for one in re.findall(r'execve\("([^"]+)"', log.read_text(errors="replace")))
    calls = addressed_calls(log)
    print(f"{len(tour.used)} commands ran these programs: {dict(programs)}")
    print(f"{calls.total()} calls named an address.", *(f"{count} {call}" for call, count in calls.items()), sep="\n")
    sys.exit(bool(calls))


def main() -> None:
    if sys.argv[1:]:
        trace(Path(sys.argv[1]), sys.argv[2])
    unshare, strace = shutil.which("unshare"), shutil.which("strace")
    if not (unshare and strace):
        sys.exit("Install unshare and strace.")
    with tempfile.TemporaryDirectory() as folder, scratch_user(Path(folder)):
        inside = [unshare, "--map-root-user", "--net", sys.executable, __file__, folder, strace]
        sys.exit(subprocess.run(inside).returncode)


if __name__ == "__main__":
    main()
