"""Looks for signs in all the code that one note depends on. Text that is just as it was is never parsed."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache, partial
from typing import NamedTuple, TypeVar

from codemoor.anchors.kinds.base import CodeView
from codemoor.anchors.kinds.lines import parse_lines, stream_for, untouched
from codemoor.anchors.places import replacements
from codemoor.anchors.records import Stamp, Verdict, local_name
from codemoor.anchors.streams import Stream, stream_of
from codemoor.evidence.change import (
    Change,
    Tokens,
    Version,
    extent,
    is_helper,
    is_name,
    locals_in,
    scope_of,
    terms_in,
    without_bystanders,
)
from codemoor.evidence.memo import remembered
from codemoor.evidence.records import Dependencies, Finding, Lines, UsedConstant
from codemoor.evidence.signs import Sign, best_line, described_successor, is_message, signs_in_own, signs_in_used
from codemoor.evidence.statement import Statement, limits_callers, numbers_in, spellings, statement_of
from codemoor.evidence.weights import finding
from codemoor.retrieval.words import terms
from codemoor.syntax.records import FUNCTION_KINDS, VALUE_KINDS, Symbol, without_suffix

_SHORT_HELPER = 12

_Found = TypeVar("_Found", list[Finding], list[Finding] | None)
_Reader = Callable[[Change, Statement], Iterator[Sign]]


class _Footing(NamedTuple):
    """What some lines rest on, in the version of their stamp."""

    scope: Lines
    helpers: tuple[Symbol, ...]
    """The constants and functions of their file that they use."""
    names: tuple[str, ...]
    """The other names that they use."""


class _Place(NamedTuple):
    """Where they are now."""

    path: str | None
    lines: Lines | None
    home: str | None
    """The file of the symbol that they were in."""
    within: str
    """That symbol's id there."""


class Examination:
    def __init__(self, text: str, anchors: list[Verdict], view: CodeView, dependencies: Dependencies) -> None:
        self._text = text
        self._anchors, self._view, self._dependencies = anchors, view, dependencies
        self.constants: list[UsedConstant] = []
        names = (
            (one.stamp.bare_name, _bare(local_name(one.state))) for one in anchors if one.stamp and one.state.symbol
        )
        self._renamed = sorted({name for pair in names if pair[0] != pair[1] for name in pair})

    @cached_property
    def _note(self) -> Statement:
        """Most notes are on unchanged code, and are decided without it."""
        return statement_of(self._text)

    def of_lines(self, verdict: Verdict, stamp: Stamp) -> list[Finding]:
        view, place = self._view, self._place(verdict, stamp)
        footing = remembered(view, "footing", stamp, partial(self._footing, stamp))
        found: list[Finding] | None = [] if footing else None
        if footing and (place.path is None or view.blob(place.path) != stamp.blob):
            key = stamp, place, place.home and view.blob(place.home)
            found = self._remembered(key, place.path, partial(self._in_file, stamp, footing, place))
        if footing is None or found is None:
            self._dependencies.is_complete = False
            return self._without_past(verdict, stamp, place.lines)
        if place.path and place.lines:
            return [*found, *self._in_other_files(stamp, footing.names, place.path)]
        return found

    def of_symbol(self, verdict: Verdict, stamp: Stamp) -> list[Finding]:
        """For a changed one that holds none of the note's lines."""
        path, name = verdict.state.path or stamp.path, local_name(verdict.state)
        return self._remembered(
            (stamp, name), path, partial(self._of_definition, signs_in_own, stamp, stamp.name, path, name)
        )

    def of_constants(self, stamp: Stamp, path: str) -> list[Finding]:
        """A number that the note states may be that of a constant which its function uses anywhere."""
        if stamp.kind not in FUNCTION_KINDS or not numbers_in(self._text):
            return []
        if not (footing := remembered(self._view, "footing", stamp, partial(self._footing, stamp))):
            self._dependencies.is_complete = False
            return []
        found = list(self._in_other_files(stamp, tuple(filter(str.isupper, footing.names)), path, if_stated=True))
        constants = [one for one in footing.helpers if one.kind in VALUE_KINDS]
        if constants and self._view.blob(path) != stamp.blob:
            found += self._remembered(stamp, path, partial(self._of_helpers, constants, stamp, path))
        return [one for one in found if one.sign == "stated"]

    def of_known_constant(self, constant: UsedConstant) -> list[Finding]:
        name, then, if_stated = constant
        found = self._remembered(
            constant, then.path, partial(self._of_definition, signs_in_used, then, name, then.path, name)
        )
        return [one for one in found if one.sign == "stated" or not if_stated]

    def of_file(self, stamp: Stamp, path: str, is_cited: bool, own: list[Lines]) -> list[Finding]:
        """Words anywhere in the file that the note denies, and that the file did not have. Against a citation, two.

        `own` has the note's symbols and lines in that file.
        """
        if self._view.blob(path) == stamp.blob or not self._note.denied:
            return []
        key = stamp.blob, is_cited, own
        return self._remembered(key, path, lambda: list(self._denied_lines(stamp, path, is_cited, own)))

    def of_callers(self, stamp: Stamp) -> Iterator[Finding]:
        """For a note that says who alone calls a function, or that nobody does."""
        versions, name = self._view.versions, stamp.bare_name
        if not (versions and stamp.kind in FUNCTION_KINDS and limits_callers(self._text, name)):
            return
        from codemoor.evidence.neighbours import files_naming, version_then

        self._dependencies.is_complete = False
        for path in files_naming(stamp, versions):
            then = version_then(path, stamp, versions)
            if then and self._has_changed(then):
                yield from self._remembered((then, name), path, partial(self._new_callers, then, name))

    def _remembered(self, key: object, path: str | None, find: Callable[[], _Found]) -> _Found:
        now = path and self._view.blob(path)
        return remembered(self._view, "findings", (self._text, key, path, now, self._renamed), find)

    def _place(self, verdict: Verdict, stamp: Stamp) -> _Place:
        state = verdict.state
        lines = (state.start_line, state.end_line) if state.start_line and state.end_line else None
        home, within = stamp.path if self._view.exists(stamp.path) else None, stamp.within
        for anchor in self._anchors:
            if not (anchor.stamp and _holds(anchor.stamp, stamp)):
                continue
            if anchor.state.path:
                home, within = anchor.state.path, local_name(anchor.state)
            elif anchor.state.candidates and not lines:
                # That the symbol is gone is an alarm already. What resembles it may show why.
                home, _, within = anchor.state.candidates[0].partition("::")
        return _Place(state.path or home, lines, home, within)

    def _footing(self, stamp: Stamp) -> _Footing | None:
        if not (then := self._view.text_then(stamp)):
            return None
        stream = stream_for(stamp, stamp.path, then)
        lines = parse_lines(stamp.lines) if stamp.lines else stream.lines(stream.span_of(stamp.name) or range(0))
        tokens = Version(stream, lines, ()).tokens(lines) if stream.is_code else []
        names = {token.text for token in tokens if is_name(token) and not token.is_type}
        used = [one for one in stream.symbols if one.name in names]
        apart = [one for one in used if is_helper(one) and (one.end_line < lines[0] or lines[1] < one.start_line)]
        helpers = tuple(one for one in apart if sum(other.name == one.name for other in used) == 1)
        for one in helpers:
            self._view.text_then(stamp._replace(name=one.local_id, lines=""))  # Keeps lines that git lacks.
        return _Footing(scope_of(stream, lines), helpers, tuple(sorted(names - {one.name for one in used})))

    def _without_past(self, verdict: Verdict, stamp: Stamp, lines: Lines | None) -> list[Finding]:
        """Neither git nor the cache has the earlier version, so there are only the stamp's hashes to go on."""
        state = verdict.state
        if state.status not in ("changed", "stale"):
            return []
        if state.path and lines and self._is_tidied(stamp, self._stream(stamp, state.path), lines):
            return []
        return [finding("any change", stamp, parse_lines(stamp.lines), state.path, lines)]

    def _is_tidied(self, stamp: Stamp, stream: Stream, lines: Lines) -> bool:
        """The lines only gained types, had locals renamed, or have a later version with the part that is stated."""
        replaced, scope = replacements(stamp, stream, lines), stream.span(scope_of(stream, lines))
        names = locals_in(stream.tokens[scope.start : scope.stop]) if stream.is_code else set()
        marks, numbers = stream.marks[scope.start : scope.stop], self._note.numbers
        return replaced is not None and all(
            (text in names and mark not in marks) or (text.count(".") > 1 and numbers and numbers <= spellings(text))
            for mark, text in replaced
        )

    def _in_file(self, stamp: Stamp, footing: _Footing, place: _Place) -> list[Finding] | None:
        then, now, found = self._view.text_then(stamp), self._now(place.path), []
        if not then:
            return None
        if not untouched(then, footing.scope, now):
            old = Version(stream_for(stamp, stamp.path, then), parse_lines(stamp.lines), (footing.scope,))
            found += self._signs(signs_in_own, stamp, *self._sides(stamp, old, place), place.path)
        if place.path and place.lines:
            found += self._of_helpers(footing.helpers, stamp, place.path)
        return found

    def _of_helpers(self, helpers: Sequence[Symbol], stamp: Stamp, path: str) -> list[Finding]:
        then, now = self._view.text_then(stamp) if helpers else None, self._now(path)
        touched = (one for one in helpers if then and not untouched(then, extent(one), now))
        return [found for helper in touched for found in self._of_used(helper, stamp, path)]

    def _sides(self, stamp: Stamp, old: Version, place: _Place) -> tuple[Version, Version]:
        stream = self._stream(stamp, place.path)
        new = Version(stream, place.lines, (scope_of(stream, place.lines),) if place.lines else ())
        if not any(extent(one) in old.scopes for one in old.stream.symbols):
            return without_bystanders(old, new)
        home = self._stream(stamp, place.home)
        function = [extent(one) for one in home.symbols if one.local_id == place.within]
        if place.home == place.path:
            return old, new._replace(scopes=(*new.scopes, *function), function=function)
        return old, new._replace(left_behind=Version(home, None, ()).tokens(*function))

    def _in_other_files(
        self, stamp: Stamp, names: tuple[str, ...], path: str, if_stated: bool = False
    ) -> Iterator[Finding]:
        if not (versions := self._view.versions):
            return
        from codemoor.evidence.neighbours import definition, version_then, worth_looking_up

        every_name, names = names, worth_looking_up(names, stamp, versions)
        self._dependencies.is_complete &= names == every_name
        for other, symbol in filter(None, (definition(name, path, versions, self._dependencies) for name in names)):
            then = version_then(other, stamp, versions)
            self._dependencies.is_complete &= then is not None
            if then and then.blob and symbol.kind in VALUE_KINDS:
                self.constants.append(UsedConstant(symbol.local_id, then, if_stated))
            if then and then.blob and self._has_changed(then._replace(name=symbol.local_id)):
                yield from self._remembered((then, symbol.local_id), other, partial(self._of_used, symbol, then, other))

    def _has_changed(self, then: Stamp) -> bool:
        is_same = self._view.blob(then.path) == then.blob
        if is_same and then.tree:
            # Asking for a version that is not committed keeps it for later.
            self._view.text_then(then)
        return not is_same

    def _of_used(self, symbol: Symbol, stamp: Stamp, path: str) -> list[Finding]:
        is_constant = symbol.kind in VALUE_KINDS
        found = self._of_definition(signs_in_used, stamp, symbol.local_id, path, symbol.local_id)
        if not is_constant and symbol.end_line - symbol.start_line >= _SHORT_HELPER:
            found = [one for one in found if one.sign == "stated"]
        return [one._replace(reason=f"{symbol.name}, which it relies on, changed") for one in found]

    def _of_definition(self, read: _Reader, stamp: Stamp, name: str, path: str, name_now: str) -> list[Finding]:
        then, now = self._view.text_then(stamp) or "", self._now(path)
        old, new = stream_of(stamp.path, then), stream_of(path, now)
        before, after = old.span_of(name), new.span_of(name_now)
        if not (before and after) or len(new.damage) > len(old.damage):
            return []
        sides = (old, old.lines(before)), (new, new.lines(after))
        versions = [Version(stream, lines if read is signs_in_used else None, (lines,)) for stream, lines in sides]
        return self._signs(read, stamp, versions[0], versions[1], path)

    def _signs(self, read: _Reader, stamp: Stamp, old: Version, new: Version, path: str | None) -> list[Finding]:
        change = Change(old, new, self._note.stated, set(self._renamed), partial(self._elsewhere, path))
        found = []
        for sign, before, after in read(change, self._note):
            if before and not after:
                after = described_successor(before, change, self._note)
            words = len(self._note.words & terms_in(change.differing(before, after)))
            one = finding(sign, stamp, before, path if new.scopes or after else None, after)
            if not after and new.left_behind and self._view.exists(stamp.path):
                one = one._replace(path=stamp.path)
            symbol = old.stream.around(before) if before else None
            found.append(one._replace(words=words, within=symbol.local_id if symbol else ""))
        return found

    def _elsewhere(self, path: str | None, name: str) -> Tokens:
        if not (path and self._view.versions):
            return []
        from codemoor.evidence.neighbours import tokens_of

        return tokens_of(name, path, self._view.versions, self._dependencies)

    def _denied_lines(self, stamp: Stamp, path: str, is_cited: bool, own: list[Lines]) -> Iterator[Finding]:
        then, now = self._view.text_then(stamp), self._now(path)
        known = set((then or now).split("\n"))
        added = " ".join(line for line in now.split("\n") if line not in known)
        novel = self._note.denied.intersection(terms(added))
        if novel:
            novel -= _terms_of_file(then or now)
        code = [token for token in stream_of(path, now).tokens if not is_message(token)] if novel else []
        if (line := best_line(code, novel)) and (len(novel & terms_in(code)) > 1 or not is_cited):
            gained = self._gained(stream_of(stamp.path, then or ""), stream_of(path, now), own)
            number, words = (gained or line)[0].line, len(self._note.words & terms_in(gained))
            yield finding("denied in file", stamp, None, path, (number, number))._replace(words=words)

    def _gained(self, old: Stream, new: Stream, own: list[Lines]) -> Tokens:
        """The line that brought most of the note's words to its own code. It says more than a word elsewhere."""
        inside = Version(new, None, ()).tokens(*(scope_of(new, lines) for lines in own))
        sections, known = {new.sections[token.line - 1] for token in inside}, set(map(str.strip, old.text))
        lacked = self._note.words - terms_in(one for one in old.tokens if old.sections[one.line - 1] in sections)
        fresh = [one for one in inside if new.text[one.line - 1].strip() not in known and not is_message(one)]
        return best_line(fresh, lacked & self._note.denied) or best_line(fresh, lacked)

    def _new_callers(self, then: Stamp, name: str) -> list[Finding]:
        old_text = self._view.text_then(then) if then.blob else ""
        if old_text is None:
            return []
        before, after = (_calls(name, stream_of(then.path, text)) for text in (old_text, self._now(then.path)))
        new = [line for caller, line in after.items() if caller not in before] if len(after) > len(before) else []
        return [finding("caller", then, None, then.path, (line, line)) for line in new[:1]]

    def _now(self, path: str | None) -> str:
        return "\n".join(self._view.lines(path)) if path else ""

    def _stream(self, stamp: Stamp, path: str | None) -> Stream:
        return stream_for(stamp, path or stamp.path, self._now(path))


@lru_cache(maxsize=1)
def _terms_of_file(text: str) -> frozenset[int]:
    return frozenset(terms(text))


def _calls(name: str, stream: Stream) -> dict[str, int]:
    """A line for each function that has the name in it."""
    lines = [token.line for token in stream.tokens if token.text == name]
    around = ((stream.around((line, line)), line) for line in lines)
    return {one.local_id: line for one, line in around if one and one.name != name}


def _holds(anchor: Stamp, lines: Stamp) -> bool:
    return (anchor.path, anchor.name) == (lines.path, lines.within) and not anchor.lines


def _bare(local_id: str) -> str:
    return without_suffix(local_id).rpartition("::")[2]
