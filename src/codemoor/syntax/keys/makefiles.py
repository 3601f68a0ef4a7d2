"""The targets and variables of a Makefile or a justfile."""

import re
from collections.abc import Iterator

from codemoor.syntax.keys.records import SETTING, TARGET, Key, hash_of

_LINE = r"(?:\\\n|[^\n])*+"
_STATEMENT = re.compile(
    rf"^define +(?P<macro>[\w.-]+)(?P<body>(?s:.*?))(?:^endef|\Z)"
    rf"|^ *(?:(?:export|override) +)*(?P<variable>[\w.-]++)[ \t]*+(?P<value>(?::{{1,3}}|[?+!])?={_LINE})"
    rf"|^@?(?P<targets>[^\s#:][^\n#:]*+)::?(?P<needs>{_LINE})"
    rf"(?P<recipe>(?:(?:\n(?:[ \t]*+|#.*|(?:ifn?eq|ifn?def|else|endif)\b.*)(?=\n))*+\n[ \t]{_LINE})*+)"
    rf"|^{_LINE}",
    re.MULTILINE,
)
_WORD = re.compile(r"""(?<!\S)@?#.*|("[^"\n]*"|'[^'\n]*'|\n|[^\s\\]+|\\(?!\n))|\\\n""")


def targets(text: str) -> Iterator[Key]:
    start_line, counted = 1, 0
    for match in _STATEMENT.finditer(text):
        start_line, counted = start_line + text.count("\n", counted, match.start()), match.start()
        lines = start_line, start_line + match[0].rstrip().count("\n")
        if name := match["macro"] or match["variable"]:
            value = match["body"] or (match["value"] or "").replace("=", "= ", 1)
            yield Key((name,), SETTING, *lines, _hash(value))
        elif match["targets"]:
            value_hash = _hash(f"{match['needs']}\n:\n{match['recipe']}")
            names = [name for name in match["targets"].split() if not re.fullmatch(r"\.[A-Z_]+", name)]
            yield from (Key((name,), TARGET, *lines, value_hash) for name in names)


def _hash(code: str) -> str:
    """Each line is a command of its own, so the breaks between them count."""
    words = " ".join(filter(None, _WORD.findall(code)))
    return hash_of(line.strip() for line in words.split("\n") if line.strip())
