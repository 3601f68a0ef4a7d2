"""Reads `.prisma` files."""

import re
from typing import NamedTuple

_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*"?)|//[^\n]*|/\*.*?(?:\*/|\Z)', re.DOTALL)
_HEADER = re.compile(r"(model|view|type|enum|generator|datasource)\s+([\w-]+)\s*\{")
_FIELD = re.compile(r"(\w+)\s+(\w+)")
_OUTPUT = re.compile(r'output\s*=\s*"([^"]*)"')
_MODEL_NAME = re.compile(r"\b(?:model|view|type)[ \t]+(\w+)")


class Model(NamedTuple):
    name: str
    line: int
    fields: dict[str, str]
    """The type of each."""
    is_composite: bool


class PrismaFile(NamedTuple):
    models: list[Model]
    """Of a file that does not parse, their names alone."""
    outputs: list[str]
    """The folders that its generators write to."""
    has_generator: bool
    fault_line: int | None = None


def read_prisma_file(_path: str, text: str) -> PrismaFile:
    code = _STRING_OR_COMMENT.sub(lambda match: match[1] or "\n" * match[0].count("\n") or " ", text)
    models: list[Model] = []
    outputs = []
    block, has_generator, brackets, number = "", False, 0, 0
    for number, written in enumerate(code.split("\n"), 1):
        line = _STRING_OR_COMMENT.sub('""', written).strip()
        if not block and (header := _HEADER.match(line)):
            block, line = header[1], line[header.end() :].strip()
            has_generator |= block == "generator"
            if block in ("model", "view", "type"):
                models.append(Model(header[2], number, {}, block == "type"))
        if not line:
            continue
        body = line.removesuffix("}").strip()
        if not block or "{" in body or "}" in body:
            return _faulty(code, number)
        if block == "generator":
            outputs += _OUTPUT.findall(written)
        elif block in ("model", "view", "type") and body and not brackets and not body.startswith("@"):
            if not (field := _FIELD.match(body)):
                return _faulty(code, number)
            models[-1].fields[field[1]] = field[2]
        brackets += body.count("(") - body.count(")")
        if line.endswith("}"):
            if brackets:
                return _faulty(code, number)
            block = ""
    return _faulty(code, code.rstrip().count("\n") + 1) if block else PrismaFile(models, outputs, has_generator)


def _faulty(code: str, line: int) -> PrismaFile:
    return PrismaFile([Model(name, line, {}, False) for name in _MODEL_NAME.findall(code)], [], False, line)
