"""Chooses the few lines of a hit that let a reader decide whether it is the answer."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from codemoor.retrieval.words import terms

_LINE_CHARACTERS, _SHORTEST_CUT, _NUMBER_CHARACTERS = 120, 70, 6
_READ_CHARACTERS = 2_000

# What a line is worth whatever the query, on the scale on which the rarest word is worth 1.
_ANY, _CONDITION, _LITERAL, _ACTION, _AFTER_CHOSEN = 0.05, 0.2, 0.1, 0.15, 0.15
_OF_COMMENT, _OF_ROUTINE, _OF_DECLARATION = 0.6, 0.2, 0.5
# What a word of the query is still worth once the hit's name or a chosen line has it.
_REPEATED = 0.5
# A line that has all of so many terms is what was asked for, even if it is a comment or a log message.
_QUOTED_TERMS = 3

_KIND = re.compile(
    r"(?P<empty>```|\W*+(?:(?:end|if|else|try|finally|pass|return|fi|done)\W*+)?$)"
    r"|(?P<routine>(?:import|from \S+ import|use|using|package|require)\s|@\w|#include|if err != nil"
    r"|return (?:.*, )?(?:err|nil)$|(?:self\.|this\.)?_?(?:s?log|logger|logging|console)[.(])"
    r"|(?P<comment>#|//|/?\*|--|\"\"\"|''')"
    r"|(?P<condition>\W*+(?:else )?(?:if|elif|elsif|unless|when|case|while|where|WHEN|WHERE)\b)"
    r"|(?P<exit>(?:return|raise|throw|yield) )"
)
_TEST = re.compile(r" (?:[<>]=?|[=!]==?|&&?|\|\|?|\?|if|unless|when|where|WHERE) ")
_QUOTE_OR_NUMBER = re.compile(r"""["'`\d](?<!\w\d)""")


class Wanted(NamedTuple):
    """What the queries ask for."""

    rarities: Mapping[int, float]
    """For each term, from 0 to 1."""
    stems: Sequence[str]
    """Looking for these first spares cutting every line into terms."""
    marks: Mapping[str, int]
    """The queries that have no words, each with a term of its own."""

    def found_in(self, lines: Sequence[str]) -> list[frozenset[int]]:
        """For each line, the query's terms in it."""
        lowered = [line.lower() for line in lines]
        text = "\n".join(lowered)
        holding = {index for stem in self.stems if stem in text for index, line in enumerate(lowered) if stem in line}
        found = [frozenset[int]()] * len(lines)
        for index in holding:
            found[index] = frozenset(self.rarities.keys() & terms(lines[index][:_READ_CHARACTERS]))
        for mark, term in self.marks.items():
            found = [held | {term} if mark in line else held for held, line in zip(found, lines, strict=True)]
        return found


def best_run(found: Sequence[frozenset[int]], length: int) -> int:
    """Where the run of `length` lines starts that has most of the query's terms. The earliest wins a tie."""
    starts = (0, *(max(index - 1, 0) for index, held in enumerate(found) if held))
    best = max(starts, key=lambda start: len(set().union(*found[start : start + length])))
    return max(min(best, len(found) - length), 0)


class _Line(NamedTuple):
    terms: frozenset[int]
    """Those that the query has too."""
    worth: float
    weight: float
    characters: int


class WeighedLines:
    """Lines of one hit, with what was `found` in each. `declaration` is the index of its symbol's first line."""

    def __init__(
        self, lines: Sequence[str], found: Sequence[frozenset[int]], wanted: Wanted, name: str, declaration: int | None
    ) -> None:
        named = set(terms(name))
        self._texts = lines
        self._lines = dict(_weighed(lines, found, len(wanted.rarities)))
        self._rarities = {term: one * (_REPEATED if term in named else 1) for term, one in wanted.rarities.items()}
        if declaration is not None and (line := self._lines.get(declaration)):
            # It mostly repeats the hit's name, but who asks by name wants the parameters.
            weight = float("inf") if named.issuperset(wanted.rarities) else _OF_DECLARATION
            self._lines[declaration] = line._replace(weight=weight)

    def excerpt(self, room: int, numbers: Sequence[int]) -> str:
        """The chosen lines after their `numbers`, with one space for each level of indentation."""
        widths = {index: _indentation(self._texts[index]) for index in self._choose(room)}
        levels, longest = sorted(set(widths.values())), min(max(room, _SHORTEST_CUT), _LINE_CHARACTERS)
        return "\n".join(
            f"{numbers[index]}: {' ' * levels.index(width)}{self._cut(index, longest)}"
            for index, width in widths.items()
        )

    def _choose(self, room: int) -> list[int]:
        """The lines that say most in about `room` characters. The best one is taken even if it does not fit."""
        rarities, lines = dict(self._rarities), self._lines
        chosen: list[int] = []

        def value(index: int) -> float:
            found, worth, weight, _ = lines[index]
            return weight * (worth + sum(map(rarities.__getitem__, found)) + _AFTER_CHOSEN * (index - 1 in chosen))

        values = {index: value(index) for index in lines}
        while values:
            best = max(values, key=values.__getitem__)
            chosen.append(best)
            del values[best]
            room -= lines[best].characters
            rarities.update({term: rarities[term] * _REPEATED for term in lines[best].terms})
            values.update({index: value(index) for index in values if lines[index].terms or index == best + 1})
            values = {index: one for index, one in values.items() if one >= _ANY and lines[index].characters <= room}
        return sorted(chosen)

    def _cut(self, index: int, length: int) -> str:
        """A long line, such as a paragraph, is shown around the rarest word of the query in it."""
        text, start = self._texts[index].strip(), 0
        if len(text) > length and (found := self._lines[index].terms):
            rarest = max(sorted(found), key=self._rarities.__getitem__)
            end = next((word.end() for word in re.finditer(r"\w+", text) if rarest in terms(word[0])), 0)
            start = 0 if end <= length else min(end - length // 2, len(text) - length)
        return "…" * (start > 0) + text[start : start + length] + "…" * (start + length < len(text))


def _weighed(lines: Sequence[str], found: Sequence[frozenset[int]], asked: int) -> Iterator[tuple[int, _Line]]:
    open_brackets = 0  # Of a routine statement, such as a log call, that goes on in the next line.
    for index, whole in enumerate(lines):
        line, weight, worth = whole.strip()[:_READ_CHARACTERS], 1.0, _ANY
        kind = match.lastgroup if (match := _KIND.match(line)) else None
        if open_brackets or kind == "routine":
            weight, open_brackets = _OF_ROUTINE, max(open_brackets + line.count("(") - line.count(")"), 0)
        if kind == "empty":
            continue
        if kind == "comment":
            weight = _OF_COMMENT
        elif weight == 1:
            worth += _CONDITION * bool(kind == "condition" or _TEST.search(line))
            worth += _LITERAL * bool(_QUOTE_OR_NUMBER.search(line)) + _ACTION * (kind == "exit" or "(" in line)
        if len(found[index]) == asked >= _QUOTED_TERMS:
            weight = 1.0
        yield index, _Line(found[index], worth, weight, min(len(line), _LINE_CHARACTERS) + _NUMBER_CHARACTERS)


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
