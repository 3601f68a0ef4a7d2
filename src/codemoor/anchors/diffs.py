"""Cuts a difference down to the few lines, and the part of each, that bear on a note."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from codemoor.core.text import counted, shared_start
from codemoor.retrieval.words import query_terms, terms

_LINE_CHARACTERS, _USUAL_CHARACTERS = 160, 44
_PLACES_IN_A_LINE = 4
_TOKEN = re.compile(r"\w+|[^\w\s]")
_GAP = "…"


class _Row(NamedTuple):
    sign: str
    text: str
    counterpart: str = ""
    """The lines that replace it, or that it replaces."""


class NoteWords:
    def __init__(self, text: str) -> None:
        self._terms = frozenset(query_terms(text))
        self.literal = frozenset(word for word in re.findall(r"\w+", text) if word in self)
        """As the note spells them."""

    def __contains__(self, token: str) -> bool:
        """`loadLazily` is among the words of "no lazy loading"."""
        return not self._terms.isdisjoint(terms(token))


def tokens_of(lines: Iterable[str]) -> Counter[str]:
    return Counter(token for line in lines for token in _TOKEN.findall(line))


def short_diff(old: Sequence[str], new: Sequence[str], words: NoteWords, most: int, context: int = 1) -> str | None:
    """At most so many lines, or fewer long ones, each after its sign. None when only blank space differs."""
    rows = _rows([line for line in old if line.strip()], [line for line in new if line.strip()], context)
    before, after = tokens_of(old), tokens_of(new)
    deciding = {token for token in before.keys() | after.keys() if before[token] != after[token]}
    noted = {token for token in before.keys() | after.keys() if token in words}

    def bearing(row: _Row) -> tuple[int, ...]:
        own = set(_TOKEN.findall(row.text))
        only_here = own & deciding
        lost_or_new = {token for token in only_here if not (before[token] and after[token])}
        stated = len(lost_or_new & words.literal)
        return row.sign in "+-", stated, len(only_here & noted), len(own & noted), bool(lost_or_new)

    ranked = sorted(range(len(rows)), key=lambda number: bearing(rows[number]), reverse=True)
    first_places = {row[:2]: number for number, row in reversed(list(enumerate(rows)))}
    ranked.sort(key=lambda number: first_places[rows[number][:2]] != number)  # A repeated line says nothing new.
    # One line of each side comes first, so that a long removal does not hide what took its place.
    leaders = [next((number for number in ranked if rows[number].sign == sign), None) for sign in "-+"]
    kept: dict[int, str] = {}
    for number in list(dict.fromkeys(number for number in (*leaders, *ranked) if number is not None))[:most]:
        line = rows[number].sign + _cut(rows[number], noted)
        if number in leaders or not kept or len(line) + sum(map(len, kept.values())) <= most * _USUAL_CHARACTERS:
            kept[number] = line
    lines = [kept[number] for number in sorted(kept)]
    left_out = sum(row.sign in "+-" for row in rows) - sum(rows[number].sign in "+-" for number in kept)
    return "\n".join([*lines, f"{_GAP} {counted(left_out, 'more line')}"] if left_out else lines) or None


def _rows(old: list[str], new: list[str], context: int) -> list[_Row]:
    rows: list[_Row] = []
    matcher = SequenceMatcher(None, [line.strip() for line in old], [line.strip() for line in new])
    for group in matcher.get_grouped_opcodes(context):
        if rows and context:
            rows.append(_Row(_GAP, ""))
        for operation, old_start, old_end, new_start, new_end in group:
            removed, added = old[old_start:old_end], new[new_start:new_end]
            if operation == "equal":
                rows += [_Row(" ", line.rstrip()) for line in added]
            else:
                rows += [*_side("-", removed, added), *_side("+", added, removed)]
    return rows


def _side(sign: str, lines: list[str], others: list[str]) -> list[_Row]:
    counterparts = others if len(others) == len(lines) else ["\n".join(others)] * len(lines)
    return [_Row(sign, line.rstrip(), other) for line, other in zip(lines, counterparts, strict=True)]


def _cut(row: _Row, noted: set[str]) -> str:
    text = row.text
    if len(text) <= _LINE_CHARACTERS:
        return text
    places = _places(row, noted)
    width, cut, reached = _LINE_CHARACTERS // len(places), "", 0
    for place in places:
        start = max(min(place - width // 3, len(text) - width), reached)
        end = max(min(start + width, len(text)), reached)
        cut += (_GAP if start > reached else "") + text[start:end]
        reached = end
    return cut + (_GAP if reached < len(text) else "")


def _places(row: _Row, noted: set[str]) -> list[int]:
    """Where a long line says what matters: at each word of the note that came or went, else where it first differs."""
    own, other = list(_TOKEN.finditer(row.text)), _TOKEN.findall(row.counterpart)
    texts = [token[0] for token in own]
    differing = own[min(shared_start(texts, other), len(own) - 1) :]
    gained = noted.intersection(Counter(texts) - Counter(other))
    of_note = list({token[0]: token for token in reversed(differing) if token[0] in gained}.values())
    # What took the place of a word of the note has the same tokens before it.
    lost = noted.intersection(Counter(other) - Counter(texts))
    leads = {tuple(other[max(at - 3, 0) : at]) for at, token in enumerate(other) if token in lost}
    in_place = [token for at, token in enumerate(own) if tuple(texts[max(at - 3, 0) : at]) in leads]
    return sorted(token.start() for token in of_note[:_PLACES_IN_A_LINE] or (in_place or differing)[:1])
