"""The `codemoor` command as on macOS, Windows or a network mount, where it has to compare every file's signature."""

import inotify_simple

from codemoor.cli import main


def refuse(**_: object) -> None:
    raise OSError("inotify is turned off for this benchmark")


inotify_simple.INotify = refuse
main()
