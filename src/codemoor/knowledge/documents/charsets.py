"""Finds the encoding of a text document or a web page."""

import codecs
import re

from codemoor.text import decode, marked_encoding

_CHARSET = r"""charset\s{0,9}=[\s"']{0,9}([\w:.-]{1,40})"""
_IN_PAGE = re.compile(rf"""<meta\s[^<>]{{0,200}}?{_CHARSET}|<\?xml\s[^<>]{{0,80}}?encoding=["']([\w.-]+)""", re.I)
_CONTROL = re.compile(r"[\x00-\x06\x0e-\x19\x1c-\x1f]")
# Browsers read each of these labels as the wider encoding that pages really use.
_WIDER = {"ascii": "cp1252", "iso8859-1": "cp1252", "gb2312": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}
_SAMPLE = 8000


def decode_text(data: bytes, content_type: str, is_html: bool) -> str | None:
    """The text with `\\n` line ends, or None for binary data."""
    if not marked_encoding(data) and not data.startswith(codecs.BOM_UTF8):
        encoding = _unmarked_utf16(data) or _stated(data, content_type, is_html)
        if encoding:
            data = data.decode(encoding, "replace").encode(errors="replace")
    text = decode(data)
    if text is None or len(_CONTROL.findall(text[:_SAMPLE])) > 1 + len(text[:_SAMPLE]) / 30:
        return None
    return text.replace("\0", "")


def _unmarked_utf16(data: bytes) -> str | None:
    """Spaces, line ends and Latin letters leave their zero bytes on one side."""
    even, odd = data[:_SAMPLE:2].count(0), data[1:_SAMPLE:2].count(0)
    if max(even, odd) <= max(4 * min(even, odd), len(data[:_SAMPLE]) / 100):
        return None
    return "utf-16-le" if odd > even else "utf-16-be"


def _stated(data: bytes, content_type: str, is_html: bool) -> str | None:
    labels = re.findall(_CHARSET, content_type, re.I)
    if is_html and (found := _IN_PAGE.search(data[:_SAMPLE].decode("latin-1"))):
        # A declaration that can be read as ASCII is not in UTF-16, whatever it says.
        labels += [label for label in found.groups() if label and not label.lower().startswith("utf")]
    for label in labels:
        try:
            encoding = codecs.lookup(label).name
            b"\xff\\".decode(encoding, "replace")  # Fails for the codecs that are not for text.
        except (LookupError, ValueError):
            continue
        # Labels are often out of date, and other text is hardly ever valid UTF-8 by chance.
        if encoding == "utf-8" or (_is_utf8(data) and not encoding.startswith(("iso2022", "utf-16", "utf-32"))):
            return None
        return _WIDER.get(encoding, encoding)
    return None


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True
