"""Reads the patches of Codex's `apply_patch`."""

import os
import re

from codemoor.workflows.hooks.actions import Edit, Replacement

PATCH_START = "*** Begin Patch"

_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)\n", re.MULTILINE)
_HUNK = re.compile(r"^@@(.*)\n", re.MULTILINE)


def patch_edits(patch: str, folder: str) -> list[Edit]:
    parts = _FILE.split(patch.partition("\n*** End Patch")[0] + "\n")[1:]
    return [
        _edit(verb, os.path.join(folder, path.strip()), body)
        for verb, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True)
    ]


def _edit(verb: str, file: str, body: str) -> Edit:
    if verb != "Update":
        return Edit(file, content=_side(body, "+"))
    parts = ["", *_HUNK.split(body)]
    replacements = [
        Replacement(_side(hunk, "-"), _side(hunk, "+"), below=heading.strip())
        for heading, hunk in zip(parts[::2], parts[1::2], strict=True)
    ]
    return Edit(file, tuple(one for one in replacements if one.old or one.new or one.below))


def _side(hunk: str, sign: str) -> str:
    return "".join(f"{line[1:]}\n" for line in hunk.split("\n")[:-1] if line[:1] in ("", " ", sign))
