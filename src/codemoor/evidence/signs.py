"""Reads a change for the signs that it bears on a note. `weights.py` says how much each counts."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from codemoor.evidence.change import Change, Tokens, Version, is_literal, is_name, spellings_in, terms_in
from codemoor.evidence.records import Lines
from codemoor.evidence.statement import Statement, spellings, terms_of
from codemoor.syntax.records import PlacedToken

_BRANCHES = frozenset("case catch elif else elsif except for if rescue unless when while".split())  # noqa: SIM905
_MESSAGE_WORDS = 3
_QUERY_OR_COMMAND = re.compile(r"\b(?:FROM|INTO|SET|TABLE|WHERE)\b| --?[a-z]| [\d*]+ [\d*]+ ")
_MOST = 0.7
_OPERATORS = frozenset("< > ! & | + - * / % and not or".split())  # noqa: SIM905
_RESTYLED = frozenset("= ? else is return".split())  # noqa: SIM905
"""These come and go when the same logic is written in another way, as does a check for null."""
_NULLS = frozenset(("nil", "none", "null", "undefined"))
_FEW_TOKENS, _SHORT_BRANCH = 4, 12


class Sign(NamedTuple):
    name: str
    """Its row in `SIGNS`."""
    before: Lines | None
    after: Lines | None


def signs_in_own(change: Change, note: Statement) -> Iterator[Sign]:
    """In the lines that a note rests on, and in the function or block around them."""
    for signs in (_stated, _edited, _retyped, _fed, _lost, _denied, _rearranged):
        yield from signs(change, note)


def signs_in_used(change: Change, note: Statement) -> Iterator[Sign]:
    """In a constant or a helper that those lines use. Most of what happens there is not the note's concern."""
    yield from _stated(change, note)
    yield from _denied(change, note)
    # A table grows without harm, except to a note that says "only".
    if change.removed or note.is_exclusive or not _values(change.added):
        yield from (sign for sign in _edited(change, note) if sign.name in ("value", "logic"))


def described_successor(lines: Lines, change: Change, note: Statement) -> Lines | None:
    """For lines that nothing resembles now: a new line of their function with words of the note that it lacked."""
    old, new = change.old.stream, change.new.stream
    own = {line for line in change.fresh_lines if old.is_code and new.section(line) == old.section(lines[0])}
    fresh = [token for token in change.new_scope if token.line in own and not is_message(token)]
    line = best_line(fresh, note.words - terms_in(change.old_scope))
    return _lines(line) if line else None


def _stated(change: Change, note: Statement) -> Iterator[Sign]:
    """A number, string, name or path that the note states has left the lines, or has left the scope and its file."""
    missing = note.stated - spellings_in(change.new_reach)
    values = note.stated & spellings_in(_values(change.removed)) - spellings_in(change.new_lines)
    code = [token for token in change.old_scope if not is_message(token)]
    if missing & spellings_in(code) and not (change.new.lines and change.is_small):
        # Where much has changed, the code may have gone to another function.
        missing -= spellings_in(change.new.stream.tokens)
    own = [token for token in change.old_lines if change.is_small or not is_message(token)]
    if gone := [one for one in own if spellings(one.text) & (missing | values)]:
        yield Sign("stated", *_edit(gone, change, note))
    elif gone := [one for one in code if spellings(one.text) & missing][:1]:
        yield Sign("stated nearby", *_edit(gone, change, note))


def _edited(change: Change, note: Statement) -> Iterator[Sign]:
    removed, added = change.removed, change.added
    left, came = terms_in(removed) - terms_in(change.new_lines), terms_in(added) - terms_in(removed)
    has_words = bool(note.words & (left | came))
    if not (removed or added) or (removed and all(_is_closer_version(token, note, added) for token in removed)):
        return
    # Settings and lists of strings grow without harm, except to a note that says "only".
    is_list = not change.old.stream.is_code or all(token.text.startswith('"') for token in added)
    if is_list and not (removed or note.is_exclusive or has_words):
        return
    place = _edit(removed, change, note)
    is_brief = len(removed + added) <= _FEW_TOKENS
    if _values(removed) and (change.is_small or (is_brief and _values(added))):
        yield Sign("value", *place)
    elif is_brief and _alters_logic(change):
        yield Sign("logic", *place)
    elif _values(removed + added):
        yield Sign("value among edits", *place)
    if has_words:
        yield Sign("edit with its words", *place)
    if len(removed) >= _MOST * len(change.telling(change.old_lines)):
        yield Sign("rewrite", *place)


def _retyped(change: Change, note: Statement) -> Iterator[Sign]:
    """An annotation counts only where the note names the type that it had."""
    types = [token for token in change.old_lines if token.is_type]
    if change.new.lines and (note.words & terms_in(types)) - terms_in(change.new_lines):
        yield Sign("edit with its words", change.old.lines, change.new.lines)


def _fed(change: Change, note: Statement) -> Iterator[Sign]:
    """A variable that the lines use is set to another value, as a constant might be."""
    used, tokens = {token.text for token in change.old_lines if is_name(token)}, change.telling(change.old_scope)
    for name, sign, value, after in zip(tokens, tokens[1:], tokens[2:], tokens[3:], strict=False):
        is_set = name.text in used and sign.text == "=" and is_literal(value) and after.line > value.line
        if is_set and change.is_small and change.fewer[value.text] and value not in change.old_lines:
            yield Sign("value", *_edit([value], change, note))


def _lost(change: Change, note: Statement) -> Iterator[Sign]:
    if lost := (note.words & terms_in(change.old_scope)) - terms_in(change.new_reach):
        yield Sign("lost words", *_edit(best_line(change.old_scope, lost), change, note))


def _denied(change: Change, note: Statement) -> Iterator[Sign]:
    """Added code breaks a note that says no, never, only or always."""
    code = [one for one in change.telling(change.new_scope) if change.more[one.text] and not is_message(one)]
    if line := best_line(code, note.denied - terms_in(change.old_scope)):
        yield Sign("denied words", _predecessor(line[0].line, change), _with_fresh_neighbours(line, change))
    elif code and _is_grown_list(change, note):
        yield Sign("denied words", None, _lines(code))
    if not change.fewer and change.more.total() <= _SHORT_BRANCH:
        branches = {token.line for token in code if token.text in _BRANCHES} & change.fresh_lines
        if line := best_line([token for token in change.new_scope if token.line in branches], note.denied):
            yield Sign("denied branch", None, (line[0].line, line[0].line + 1))


def _rearranged(change: Change, note: Statement) -> Iterator[Sign]:
    """The same code under another condition or grouped otherwise, or in another order if the note speaks of one."""
    if not change.is_small:
        return
    now = change.joined(change.new_scope)
    if change.old.lines and change.new.lines and not change.is_split:
        (first, last), (start, end) = change.old.lines, change.new.lines
        before, after = _conditions(change.old), _conditions(change.new)
        is_same = change.counted(change.old_lines) == change.counted(change.new_lines)
        is_regrouped = _brackets(change.old_lines) != _brackets(change.new_lines)
        if len(before) != len(after):
            yield Sign("condition", (min([first, *before[:1]]), last), (min([start, *after[:1]]), end))
        elif is_same and (is_regrouped or any(one not in now for one in change.by_line(change.old_lines).values())):
            yield Sign("logic", change.old.lines, change.new.lines)
    if note.tells_order:
        old, then = change.by_line(change.old_scope), change.joined(change.old_scope)
        places = {joined: line for line, joined in change.by_line(change.new_scope).items() if now.count(joined) == 1}
        own = sorted({token.line for token in change.old_scope if terms_of(token.text) & note.words})
        found = [line for line in own if old.get(line) in places and then.count(old[line]) == 1]
        for first, last in pairwise(found):
            if places[old[last]] < places[old[first]]:
                yield Sign("order", (first, last), (places[old[last]], places[old[first]]))


def _alters_logic(change: Change) -> bool:
    """An operator, keyword or value differs, or a call, constant or setting's word went. Other names get tidied.

    Amid other edits, it takes operators alone.
    """
    edit = change.removed + change.added
    if sum(one.text == "&" for one in edit) == 1:
        # It takes two to make a condition; one alone borrows.
        edit = [one for one in edit if one.text != "&"]
    texts = {one.text.lower() for one in edit}
    if texts & _NULLS and texts & {"!", "not"} and not change.removed:
        return False
    if not change.is_small:
        return all(one.text in _OPERATORS or one.text == "=" for one in edit) and any(one.text != "=" for one in edit)
    called = {token.text for token, after in pairwise(change.old_lines) if after.text == "("}
    # A function that took a longer or a shorter name is likely to do the same.
    called = {name for name in called if terms_of(name).isdisjoint(terms_in(change.added))}
    if any(not (is_name(one) or is_message(one) or one.text in _RESTYLED) for one in edit):
        return True
    return any(one.text in called or one.text.isupper() or not change.old.stream.is_code for one in change.removed)


def _values(tokens: Tokens) -> Tokens:
    return [one for one in tokens if is_literal(one) and (not is_message(one) or _QUERY_OR_COMMAND.search(one.text))]


def is_message(token: PlacedToken) -> bool:
    """Prose for people to read, which comes and goes with no effect."""
    return len(token.text.split()) >= _MESSAGE_WORDS


def _is_closer_version(token: PlacedToken, note: Statement, added: Tokens) -> bool:
    """As when 6.12.2 becomes 6.14.0 under a note on version 6."""
    stated = spellings(token.text) & note.numbers
    return token.text.count(".") > 1 and bool(stated) and stated <= spellings_in(added)


def _brackets(tokens: Tokens) -> int:
    return sum(token.text == "(" and not token.is_type for token in tokens)


def _conditions(version: Version) -> list[int]:
    """The branches and loops that the lines stand under, the nearest first."""
    headings = version.stream.headings(version.lines[0]) if version.lines and version.stream.is_code else ()
    return [line for line in headings if any(token.text in _BRANCHES for token in version.tokens((line, line)))]


def best_line(tokens: Tokens, terms: set[int] | frozenset[int]) -> Tokens:
    """The tokens with those terms, on the line that has the most of them."""
    lines: dict[int, Tokens] = {}
    for token in tokens:
        if not terms_of(token.text).isdisjoint(terms):
            lines.setdefault(token.line, []).append(token)
    return max(lines.values(), key=lambda line: len(terms_in(line) & terms), default=[])


def _lines(tokens: Tokens) -> Lines:
    return tokens[0].line, tokens[-1].last_line


def _is_grown_list(change: Change, note: Statement) -> bool:
    """The lines are among settings under a key that the note lists in full, and there are more of those now."""
    old = change.old
    if old.stream.is_code or not old.lines or change.more.total() <= change.fewer.total():
        return False
    return bool(note.listed & terms_of(old.stream.section(old.lines[0])))


def _with_fresh_neighbours(tokens: Tokens, change: Change) -> Lines:
    """One added line seldom shows what the added code does."""
    first, last = _lines(tokens)
    return first - (first - 1 in change.fresh_lines), last + (last + 1 in change.fresh_lines)


def _predecessor(line: int, change: Change) -> Lines | None:
    """The line that this one is, with something added."""
    kept, found = set(change.by_line(change.new_scope).values()), change.counted(change.new.tokens((line, line)))
    for old, joined in change.by_line(change.old_scope).items():
        own = change.counted(change.old.tokens((old, old)))
        if joined not in kept and own.total() > 1 and own <= found:
            return old, old
    return None


def _edit(removed: Tokens, change: Change, note: Statement) -> tuple[Lines | None, Lines | None]:
    """The lines before and after. Where those that the note rests on came apart, one of them and its successor."""
    old = change.old.lines
    if not removed:
        return old, change.new.lines
    is_inside = old is not None and old[0] <= removed[0].line <= old[1]
    if is_inside and change.is_small and change.is_in_place:
        return old, change.new.lines
    line = _lines(best_line(removed, note.words) or removed[:1])
    successor = change.successor(line)
    place = change.new.lines if is_inside and change.is_in_place else None
    left = (note.words & terms_in(removed)) - terms_in(change.new_lines)
    has_words = successor and left & terms_in(change.new.tokens((successor, successor)))
    if place and not has_words and (change.old.stream.is_code or not successor):
        return old, place
    if successor:
        return line, (successor, successor)
    return old if is_inside else line, None
