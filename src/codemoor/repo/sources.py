"""Reads one file of the project, or says why it is skipped."""

import hashlib
import os
import re
import stat
from typing import NamedTuple

from codemoor import limits
from codemoor.text import decode_as, detect_text, unless_binary

_SECRET_NAME = re.compile(
    r"(?:\.env(?:[._-].*)?|.*\.env|\.(?:flaskenv|envrc|dev\.vars|secrets?|credentials)(?:\..*)?"
    r"|[._]netrc|\.npmrc|\.pypirc|\.htpasswd|\.git-credentials|\.pgpass|pgpass\.conf|\.pg_service\.conf|\.my\.cnf"
    r"|\.s3cfg|\.boto|\.dockercfg|\.terraformrc|\.vault[-_](?:token|pass\w*)(?:\.txt)?|kubeconfig|.*\.kubeconfig"
    r"|id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]*)?|credentials|secrets|.*\.secrets?"
    r"|(?:.*[._-])?(?:credentials|secrets?)(?:[._-].*)?\.(?:json|ya?ml|toml|ini|properties|cfg|conf)"
    r"|.*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|keytab|kdbx|tfvars|tfvars\.json|tfstate|tfstate\..*))"
    r"(?:~|\.(?:bak|backup|old|orig|save|local))?"
)
EXAMPLE_NAME = re.compile(r"(?<![a-z0-9])(?:examples?|sample|template|tmpl|tpl|dist|defaults)(?![a-z0-9])")
_BINARY_SUFFIXES = frozenset(
    ".7z .a .avi .bin .bmp .bz2 .class .db .dll .dylib .eot .exe .gif .gz .ico .jar .jpeg .jpg .mo .mov .mp3 .mp4 .o "  # noqa: SIM905
    ".onnx .otf .pdf .png .pyc .so .sqlite .tar .tgz .ttf .wasm .wav .webm .webp .whl .woff .woff2 .xz .zip".split()
)
_CATALOGUE_SUFFIXES = frozenset({".arb", ".po", ".pot", ".strings", ".xcstrings", ".xlf", ".xliff"})
_DATA_SUFFIXES = frozenset({".json", ".properties", ".yaml", ".yml"})
_CATALOGUE_FOLDER = re.compile(
    r"(?:^|/)(?:_?locales?|i18n|l10n|langs?|translations?|messages)/(?:.*[/._])?[a-z]{2}(?:[-_][a-z]{2,4})?(?:/[^/]*)?\.\w+$"
)
_LOCK_ENDINGS = (".lock", ".lockb", ".lockfile", "-lock.json", "-lock.yaml", ".lock.json", "shrinkwrap.json", "go.sum")
_MINIFIED_ENDINGS = (".min.js", ".min.mjs", ".min.css", ".js.map", ".mjs.map", ".ts.map", ".css.map")
# People write prose with a paragraph to a line, but no code whose lines are this long on average.
_MINIFIED_LINE, _MINIFIED_SIZE = 500, 5_000
_PROSE_SUFFIXES = (".md", ".mdx", ".rst", ".txt")


class Source(NamedTuple):
    text: str = ""
    blob: str = ""
    """Git's name for the file's bytes."""
    skipped: str | None = None
    encoding: str = ""


def skipped_by_name(path: str) -> str | None:
    path = path.lower()
    name = path[path.rfind("/") + 1 :]
    suffix = name[name.rfind(".") :]
    if suffix in _BINARY_SUFFIXES:
        return "binary"
    if _SECRET_NAME.fullmatch(name) and not EXAMPLE_NAME.search(name):
        return "may hold secrets"
    if suffix in _CATALOGUE_SUFFIXES or (suffix in _DATA_SUFFIXES and _CATALOGUE_FOLDER.search(path)):
        return "translation catalogue"
    if name.endswith(_LOCK_ENDINGS):
        return "lock file"
    if name.endswith(_MINIFIED_ENDINGS):
        return "minified"
    return "image" if suffix == ".svg" else None


def read_source(path: str, with_blob: bool = True, encoding: str = "") -> Source:
    """The `encoding` from an earlier reading spares a process the import that finding one takes."""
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
    blob = hashlib.sha1(b"blob %d\0" % len(data) + data, usedforsecurity=False).hexdigest() if with_blob else ""
    if encoding:
        text = unless_binary(decode_as(data, encoding))
    else:
        detected, encoding = detect_text(data)
        text = unless_binary(detected)
    if text is None:
        return Source(blob=blob, skipped="binary")
    longest_line = _MINIFIED_LINE * (10 if path.lower().endswith(_PROSE_SUFFIXES) else 1)
    is_dense = len(text) > _MINIFIED_SIZE and len(text) > longest_line * (text.count("\n") + 1)
    if is_dense and os.path.basename(path) != "package.json":
        return Source(blob=blob, skipped="minified")
    return Source(text, blob, None, encoding)
