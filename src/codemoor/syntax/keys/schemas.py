"""The types, fields and enum values of Prisma, GraphQL and protobuf, which are all names in nested braces."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from codemoor.syntax.keys.records import FIELD, VARIANT, Key, hash_of

FORMATS = ("prisma", "graphql", "protobuf")

_STRING = r'"(?:\\.|[^"\\\n])*+"'
_TOKEN = rf'(?:\#|//).*|/\*(?s:.*?)(?:\*/|\Z)|"""(?s:.*?)(?:"""|\Z)|({_STRING}|@*\w+|\S)'


class _Token(NamedTuple):
    text: str
    line: int


def fields(text: str, file_format: str) -> list[Key]:
    """Raises ValueError when the brackets do not match."""
    tokens, line, counted = [], 1, 0
    for match in re.finditer(_TOKEN, text):
        line, counted = line + text.count("\n", counted, match.start()), match.start()
        if match[1] and match[1] != ",":
            tokens.append(_Token(match[1], line))
    keys: list[Key] = []
    _add_block(tokens, (), FIELD, file_format, keys)
    return keys


def _add_block(tokens: list[_Token], owners: tuple[str, ...], kind: str, file_format: str, keys: list[Key]) -> str:
    """Gives the hash of the block's members, in any order."""
    hashes = []
    for member, opening in _members(tokens, file_format, is_top=not owners):
        head = [token.text for token in member[:opening] if token.text != ";"]
        name = _name(head, is_block=opening is not None or not owners, is_numbered=file_format == "protobuf")
        # Only GraphQL gives a description in plain quotes.
        value = [text for text in head[bool(head) and head[0].startswith('"') :] if text != name]
        if opening is not None:
            inner_kind = VARIANT if "enum" in head else FIELD
            inner_owners = owners if head[:1] == ["oneof"] else (*owners, name)
            value.append(_add_block(member[opening + 1 : -1], inner_owners, inner_kind, file_format, keys))
        hashes.append(name + hash_of(value))
        if name.isidentifier() and (owners or opening is not None):
            keys.append(Key((*owners, name), kind, member[0].line, member[-1].line, hash_of(value)))
    return hash_of(sorted(hashes))


def _name(head: list[str], is_block: bool, is_numbered: bool) -> str:
    words = [text for text in head if not text.startswith('"')] or [""]
    if is_block or (is_numbered and words[0] == "rpc"):
        return [*words, "", ""][2 if words[0] == "extend" and not is_numbered else 1]
    return words[words.index("=") - 1] if is_numbered and "=" in words else words[0]


def _members(tokens: list[_Token], file_format: str, is_top: bool) -> Iterator[tuple[list[_Token], int | None]]:
    """Each with the position of the brace that opens its block."""
    start, depth, opening = 0, 0, None
    for position, token in enumerate(tokens):
        if token.text == "{" and not depth:
            opening = position - start
        depth += (token.text in ("(", "[", "{")) - (token.text in (")", "]", "}"))
        following = tokens[position + 1] if position + 1 < len(tokens) else None
        if not depth and (following is None or token.text == "}" or _is_last(token, following, file_format, is_top)):
            yield tokens[start : position + 1], opening
            start, opening = position + 1, None
    if depth:
        raise ValueError("a bracket is not closed")


def _is_last(token: _Token, following: _Token, file_format: str, is_top: bool) -> bool:
    if file_format == "protobuf":
        return token.text == ";"
    if file_format == "prisma":
        return following.line > token.line and following.text != "{"
    if is_top:
        return following.text in ("type", "input", "interface", "enum", "union", "extend") and token.text != "extend"
    starts_member = following.text.isidentifier() or following.text.startswith('"')
    return starts_member and token.text not in (":", "=") and not token.text.startswith('"')
