"""Reads one file of the project, or says why it is skipped."""

import hashlib
import os
import re
import stat
from typing import NamedTuple

from codemoor import limits
from codemoor.text import decode

_SECRET_NAME = re.compile(
    r"(?:\.env(?:[.-].*)?|.*\.env|\.envrc|\.dev\.vars|\.netrc|\.npmrc|\.pypirc|\.pgpass|\.htpasswd|\.git-credentials"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)|credentials|(?:credentials|secrets?)\.(?:json|ya?ml|toml|ini|properties)"
    r"|.*\.(?:pem|key|p8|p12|pfx|jks|keystore|kdbx|tfvars|tfstate))"
)
_EXAMPLE_NAME = re.compile(r"\b(?:example|sample|template|dist|defaults)\b")
_BINARY_SUFFIXES = frozenset(
    ".7z .a .avi .bin .bmp .bz2 .class .db .dll .dylib .eot .exe .gif .gz .ico .jar .jpeg .jpg .mo .mov .mp3 .mp4 .o "  # noqa: SIM905
    ".onnx .otf .pdf .png .pyc .so .sqlite .tar .tgz .ttf .wasm .wav .webm .webp .whl .woff .woff2 .xz .zip".split()
)


class Source(NamedTuple):
    text: str = ""
    blob: str = ""
    """Git's name for the file's bytes."""
    skipped: str | None = None


def skipped_by_name(name: str) -> str | None:
    name = name.lower()
    if name[name.rfind(".") :] in _BINARY_SUFFIXES:
        return "binary"
    if _SECRET_NAME.fullmatch(name) and not _EXAMPLE_NAME.search(name):
        return "may hold secrets"
    return None


def read_source(path: str) -> Source:
    try:
        status = os.lstat(path)
        if not stat.S_ISREG(status.st_mode):
            return Source(skipped="symbolic link" if stat.S_ISLNK(status.st_mode) else "not a regular file")
        if status.st_size > limits.FILE_BYTES:
            return Source(skipped=f"larger than {limits.FILE_BYTES // 1_000_000} MB")
        with open(path, "rb") as file:
            data = file.read(limits.FILE_BYTES)
    except OSError as error:
        return Source(skipped=f"unreadable: {error.strerror}")
    blob = hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest()
    text = decode(data)
    return Source(blob=blob, skipped="binary") if text is None else Source(text, blob)
