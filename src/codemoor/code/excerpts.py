"""Chooses the few lines of a hit that let a reader decide whether it is the answer."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from codemoor.retrieval.words import terms

_LINE_CHARACTERS, _SHORTEST_CUT, _SHORTEST_LINE, _NUMBER_CHARACTERS = 120, 70, 20, 6
_READ_CHARACTERS = 2_000
# What a word of the query is still worth once the hit's name or a chosen line has it.
_REPEATED = 0.5
_ANY, _AFTER_CHOSEN = 0.05, 0.15
_OF_COMMENT, _OF_ROUTINE, _OF_DECLARATION = 0.6, 0.2, 0.5
# A line that has all of so many terms is what was asked for, even if it is a comment or a log message.
_QUOTED_TERMS = 3

_IS_EMPTY = re.compile(r"\W*+(?:(?:end|if|else|try|finally|pass|return|fi|done)\W*+)?")
_IS_COMMENT = re.compile(r"#|//|/?\*|--|\"\"\"|'''")
_IS_ROUTINE = re.compile(
    r"(?:import|from \S+ import|use|using|package|require)\s|@\w|#include|if err != nil|return (?:.*, )?(?:err|nil)$"
    r"|(?:\w+\.)?_?(?:s?log|logger|logging|console)[.(]"
)
_HAS_CONDITION = re.compile(
    r"(?i:\b(?:if|elif|elsif|unless|when|case|while|where)\b)| (?:[<>]=?|[=!]==?|&&?|\|\|?|\?) "
)
_HAS_LITERAL = re.compile(r"""\b\d+\b|["'`]\S""")
_HAS_ACTION = re.compile(r"\w\(|^(?:return|raise|throw|yield) ")
_SIGNS = (_HAS_CONDITION, 0.2), (_HAS_LITERAL, 0.1), (_HAS_ACTION, 0.15)


class _Line(NamedTuple):
    terms: frozenset[int]
    """Those that the query has too."""
    worth: float
    """Whatever the query."""
    weight: float
    characters: int


class WeighedLines:
    """The lines of one hit. `rarities` has each term of the query, from 0 to 1."""

    def __init__(self, lines: Sequence[str], rarities: Mapping[int, float], name: str, declaration: int | None) -> None:
        self._texts = lines
        self._lines = dict(_weighed(lines, rarities))
        named = set(terms(name))
        self._rarities = {term: rarity * (_REPEATED if term in named else 1) for term, rarity in rarities.items()}
        self._declaration = declaration
        self._is_asked_by_name = named.issuperset(rarities)

    def best_run(self, length: int) -> int:
        """Where the run of `length` lines starts that has most of the query's terms. The earliest wins a tie."""
        holding = {index: line.terms for index, line in self._lines.items() if line.terms}

        def found_from(start: int) -> int:
            return len({term for index in range(start, start + length) for term in holding.get(index, ())})

        best = max((0, *(max(index - 1, 0) for index in holding)), key=found_from)
        return max(min(best, len(self._texts) - length), 0)

    def excerpt(self, room: int, numbers: Sequence[int]) -> str:
        """The chosen lines after their `numbers`, with one space for each level of indentation."""
        widths = {index: _indentation(self._texts[index]) for index in self._choose(room)}
        levels, longest = sorted(set(widths.values())), min(max(room, _SHORTEST_CUT), _LINE_CHARACTERS)
        return "\n".join(
            f"{numbers[index]}: {' ' * levels.index(width)}{self._cut(index, longest)}"
            for index, width in widths.items()
        )

    def _cut(self, index: int, length: int) -> str:
        """A long line, such as a paragraph, is shown around the rarest word of the query in it."""
        text, start = self._texts[index].strip(), 0
        if len(text) > length and (found := self._lines[index].terms):
            rarest = max(sorted(found), key=self._rarities.__getitem__)
            end = next((word.end() for word in re.finditer(r"\w+", text) if rarest in terms(word[0])), 0)
            start = 0 if end <= length else min(end - length // 2, len(text) - length)
        return "…" * (start > 0) + text[start : start + length] + "…" * (start + length < len(text))

    def _choose(self, room: int) -> list[int]:
        """The lines that say most in about `room` characters. The best one is taken even if it does not fit."""
        rarities, left = dict(self._rarities), dict(self._lines)
        chosen: list[int] = []

        def value(index: int) -> float:
            line = left[index]
            said = line.worth + sum(rarities[term] for term in line.terms) + _AFTER_CHOSEN * (index - 1 in chosen)
            if index == self._declaration:
                # It mostly repeats the hit's name, but who asks by name wants the parameters.
                return float("inf") if self._is_asked_by_name else _OF_DECLARATION * said
            return line.weight * said

        while left and (not chosen or room > _SHORTEST_LINE):
            best = max(left, key=value)
            if chosen and value(best) < _ANY:
                break
            chosen.append(best)
            taken = left.pop(best)
            room -= taken.characters
            rarities.update({term: rarities[term] * _REPEATED for term in taken.terms})
            left = {index: line for index, line in left.items() if line.characters <= room}
        return sorted(chosen)


def _weighed(lines: Sequence[str], rarities: Mapping[int, float]) -> Iterator[tuple[int, _Line]]:
    open_brackets = 0  # Of a routine statement, such as a log call, that goes on in the next line.
    for index, whole in enumerate(lines):
        line, weight, worth = whole.strip()[:_READ_CHARACTERS], 1.0, _ANY
        if open_brackets > 0 or _IS_ROUTINE.match(line):
            weight, open_brackets = _OF_ROUTINE, max(open_brackets + line.count("(") - line.count(")"), 0)
        elif _IS_COMMENT.match(line):
            weight = _OF_COMMENT
        else:
            worth += sum(more for sign, more in _SIGNS if sign.search(line))
        if not _IS_EMPTY.fullmatch(line):
            characters = min(len(line), _LINE_CHARACTERS) + _NUMBER_CHARACTERS
            shared = frozenset(rarities.keys() & terms(line))
            is_quoted = len(shared) == len(rarities) >= _QUOTED_TERMS
            yield index, _Line(shared, worth, 1.0 if is_quoted else weight, characters)


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
