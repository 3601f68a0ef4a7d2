"""Fetches public packages by name into a work folder outside the repository, once."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

WORK = Path(os.environ.get("CODEMOOR_BENCHMARK_WORK") or Path(tempfile.gettempdir(), "codemoor-benchmarks"))


def run(*command: object, cwd: Path | None = None) -> str:
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
    return done.stdout


def fetch(registry: str, name: str, version: str = "") -> Path:
    """The unpacked package. Registries: pypi (a wheel), pypi-source, npm, git, and with apt debian(-source)."""
    target = WORK / "packages" / f"{registry}-{name.replace('/', '-').replace(':', '')}-{version}"
    if not target.exists():
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            download = Path(scratch)
            _FETCHERS[registry](name, version, download).rename(target)
    return target


def django() -> Path:
    return fetch("pypi", "django", "5.2.7") / "django"


def _pypi(name: str, version: str, folder: Path) -> Path:
    run(sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", f"{name}=={version}", cwd=folder)
    shutil.unpack_archive(next(folder.glob("*.whl")), folder / "unpacked", "zip")
    return folder / "unpacked"


def _pypi_source(name: str, version: str, folder: Path) -> Path:
    options = "--no-deps", "--ignore-requires-python", f"--no-binary={name}"
    # Pip runs an old package's setup.py, which may need the `pkg_resources` that setuptools has dropped.
    (limits := folder / "constraints.txt").write_text("setuptools<80\n")
    with patch.dict(os.environ, PIP_CONSTRAINT=str(limits), PIP_BUILD_CONSTRAINT=str(limits)):
        run(sys.executable, "-m", "pip", "download", *options, f"{name}=={version}", cwd=folder)
    return _untar(next(folder.glob("*.tar.gz")), folder, "--strip-components=1")


def _npm(name: str, version: str, folder: Path) -> Path:
    run("npm", "pack", "--ignore-scripts", f"{name}@{version}", cwd=folder)
    return _untar(next(folder.glob("*.tgz")), folder)


def _git(address: str, commit: str, folder: Path) -> Path:
    run("git", "clone", "--quiet", "--bare", address, "clone", cwd=folder)
    # Some projects keep their tests out of archives.
    (folder / "clone" / "info" / "attributes").write_text("* -export-ignore\n")
    run("git", "archive", f"--output={folder / 'commit.tar'}", commit, cwd=folder / "clone")
    return _untar(folder / "commit.tar", folder)


def _debian(name: str, version: str, folder: Path) -> Path:
    # Debian drops a revision once it has patched it, so any revision of the upstream version will do.
    run("apt-get", "download", f"{name}={version.rpartition('-')[0]}-*" if version else name, cwd=folder)
    run("dpkg-deb", "--extract", next(folder.glob("*.deb")), folder / "unpacked")
    return folder / "unpacked"


def _debian_source(name: str, version: str, folder: Path) -> Path:
    """Uses a private copy of apt's lists, with source entries, so the system's stay as they are."""
    state = WORK / "apt"
    options = [
        f"-oDir::Etc::sourceparts={state}",
        "-oDir::Etc::sourcelist=-",
        f"-oDir::State::lists={state}/lists",
        f"-oDir::Cache={state}",
    ]
    if not (state / "lists" / "lock").exists():
        (state / "lists" / "partial").mkdir(parents=True, exist_ok=True)
        sources = Path("/etc/apt/sources.list.d/debian.sources").read_text()
        (state / "debian.sources").write_text(sources.replace("Types: deb", "Types: deb-src"))
        run("apt-get", *options, "update")
    run("apt-get", *options, "source", "--download-only", f"{name}={version}" if version else name, cwd=folder)
    archive = next(file for file in folder.glob("*.orig.tar.*") if file.suffix != ".asc")
    return _untar(archive, folder, "--strip-components=1")


def _untar(archive: Path, folder: Path, *options: str) -> Path:
    (folder / "unpacked").mkdir()
    run("tar", "-xf", archive, "-C", folder / "unpacked", *options)
    return folder / "unpacked"


_FETCHERS = {
    "pypi": _pypi,
    "pypi-source": _pypi_source,
    "npm": _npm,
    "git": _git,
    "debian": _debian,
    "debian-source": _debian_source,
}
