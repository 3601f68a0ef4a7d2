"""A real Chromium, and the page served by the real command. Run as a script, it installs the browser if need be."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright
from support import COMMAND

_SHELL = "chromium-headless-shell"  # Chromium without its windows, which is faster.
_NAMES = (_SHELL, "chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "msedge")
_ON_MACOS = "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"


def find_chromium(playwright):
    candidates = (os.environ.get("CODEMOOR_TEST_CHROMIUM"), *map(shutil.which, _NAMES), _ON_MACOS)
    return next(
        (one for one in (*candidates, playwright.chromium.executable_path) if one and Path(one).is_file()), None
    )


@contextmanager
def served(folder, *arguments):
    """The address that `codemoor ui` prints."""
    command = [*COMMAND, "ui", "--port", "0", "--no-open", *arguments]
    with subprocess.Popen(command, cwd=folder.root, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def _apt(*arguments):
    done = subprocess.run(["apt-get", "-qq", *arguments], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    return done.returncode == 0


def _install():
    if shutil.which("apt-get") and os.geteuid() == 0:
        _apt("update")
        for package in (_SHELL, "chromium"):
            if _apt("install", "--yes", "--no-install-recommends", package):
                break
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], stdin=subprocess.DEVNULL)


if __name__ == "__main__":
    with sync_playwright() as started:
        if not find_chromium(started):
            print("Installing Chromium for the tests (once)", file=sys.stderr)
            _install()
