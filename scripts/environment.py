"""Creates or updates the checkout's virtual environment, and prints the folder of its programs."""

import hashlib
import os
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / ".venv"
PROGRAMS = HOME / ("Scripts" if os.name == "nt" else "bin")
INPUTS = ("pyproject.toml", "constraints.txt", "requirements-dev.txt")


def ensure(profile: str) -> None:
    wanted = hashlib.sha256(bytes(ROOT) + b"".join((ROOT / name).read_bytes() for name in INPUTS)).hexdigest()
    marker = HOME / f"{profile}.installed"
    if not (marker.exists() and marker.read_text() == wanted):
        install(profile)
        marker.write_text(wanted)


def install(profile: str) -> None:
    # Imported here, since every `scripts/run` passes through this file.
    import compileall
    import shutil
    import subprocess
    import venv

    print(f"Setting up {HOME} (once; about a minute)", file=sys.stderr)
    # Made again by another interpreter, it would run the old one on the new one's standard library.
    if not (shutil.which("python", path=PROGRAMS) and shutil.which("pip", path=PROGRAMS)):
        venv.create(HOME, with_pip=True, symlinks=os.name != "nt")
    packages = ["-e", ".[all]"]
    if profile == "test":
        # The checks import a small part of these packages, and compile that as they go.
        packages += ["-r", "requirements-dev.txt", "--no-compile"]
    command = [str(PROGRAMS / "python"), "-m", "pip", "install", "--quiet", "-c", "constraints.txt", *packages]
    # An MCP client may be the caller: pip must neither read its requests nor write into its replies.
    if subprocess.run(command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
        sys.exit("pip could not install the dependencies. Fix the error above and run this again.")
    # pip compiles all but an editable package, and where PYTHONDONTWRITEBYTECODE is set, nothing else would.
    compileall.compile_dir(ROOT / "src", quiet=2)


if __name__ == "__main__":
    if sys.version_info < (3, 11, 5):
        sys.exit("Codemoor needs Python 3.11.5 or newer. Set PYTHON to such an interpreter.")
    ensure(sys.argv[1])
    print(PROGRAMS)
