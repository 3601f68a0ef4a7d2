"""Compares some lines and the code around them with what became of both, leaving out what does not alter behaviour."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from itertools import chain, groupby, pairwise
from typing import NamedTuple

from codemoor.anchors.streams import Stream
from codemoor.evidence.records import Lines
from codemoor.evidence.statement import spellings, terms_of
from codemoor.syntax.records import FUNCTION_KINDS, VALUE_KINDS, PlacedToken, Symbol

Tokens = list[PlacedToken]

_NEAR, _SHORT_CONTAINER, _HELPER_LINES = 5, 40, 80
_SMALL_EDIT = 8
_ALIKE, _ALIKE_ELSEWHERE, _MOVED, _EXTRA_WORD = 0.3, 0.55, 0.7, 0.4
_SAME_HEAD, _SAME_PLACE, _SAME_KEYWORD = 0.25, 0.2, 0.1
_PLUMBING = frozenset("( ) [ ] . : @ $ const def fn func function let local mut new self this val var".split())  # noqa: SIM905
_LOGIC = frozenset(
    "and await break case catch continue elif else elsif except finally for if in is not or raise rescue return "  # noqa: SIM905
    "throw try unless until when while yield".split()
)
_LITERAL = re.compile(r"""\d|\w{0,2}["']|(?i:true|false|none|null|nil|undefined)$""")
_HEAD = re.compile(r"""(?:(?:const|let|local|val|var)\s+(?:mut\s+)?)?("[^"]*"|\w[\w.\[\]"-]*)""")
_NAME = re.compile(r"[^\W\d]\w*")


class Version(NamedTuple):
    """One side of a change."""

    stream: Stream
    lines: Lines | None
    """Those that the note rests on. None where they are gone, or where it has none in this symbol."""
    scopes: tuple[Lines, ...]
    """The code around them: their function, and the one that they left, or the neighbours that changed."""
    left_behind: Sequence[PlacedToken] = ()
    """Their former function, when they went to another file without it."""
    function: Sequence[Lines] = ()
    """Their former function under whatever name, when it is in this file."""

    def written(self, lines: Lines | None) -> list[str]:
        """Without their indentation, and without those that have no word."""
        text = self.stream.text[lines[0] - 1 : lines[1]] if lines else ()
        return [line.strip() for line in text if any(map(str.isalnum, line))]

    def tokens(self, *ranges: Lines | None) -> Tokens:
        spans = (self.stream.span(lines) for lines in ranges if lines)
        return [self.stream.tokens[position] for position in sorted({one for span in spans for one in span})]


class Change:
    """Tokens are counted and not lined up, so their order and their layout do not matter."""

    def __init__(
        self, old: Version, new: Version, stated: frozenset[str], renamed: set[str], elsewhere: Callable[[str], Tokens]
    ) -> None:
        """`renamed` has both names of each symbol that was followed. `elsewhere` looks a name up in other files."""
        self.old, self.new = old, new
        before, after = old.tokens(*old.scopes), new.tokens(*new.scopes)
        left, came = _names(before) - _names(after), _names(after) - _names(before)
        old_helpers, new_helpers = _helpers(old.stream, left), _helpers(new.stream, came)
        foreign = {name: tokens for name in came - {one.name for one in new_helpers} if (tokens := elsewhere(name))}
        private = (locals_in(before) & left) | (locals_in(after) & came) | set(foreign)
        if new_helpers:
            private |= {one.name for one in (*old_helpers, *new_helpers)} - _in_both(old.stream, new.stream)
        self._ignored = renamed | {name for name in private if spellings(name).isdisjoint(stated)}
        self.is_split = bool(new_helpers or foreign or new.left_behind)
        self._old_reach = old.tokens(*old.scopes, *map(extent, old_helpers))
        self.old_lines = [token for token in old.tokens(old.lines) if token.text not in renamed]
        self.old_scope = [token for token in before if token.text not in renamed]
        self.new_lines = new.tokens(new.lines)
        self.new_scope = new.tokens(*new.scopes, *map(extent, new_helpers))
        """With the helpers and constants of its file that it has begun to use."""
        self.new_reach = [*self.new_scope, *new.left_behind, *chain(*foreign.values())]
        """With those of other files too."""
        self.fewer = self.counted(self.old_scope) - self.counted(self.new_reach)
        self.more = self.counted(self.new_scope) - self.counted(self._old_reach)

    @cached_property
    def removed(self) -> Tokens:
        """The tokens of the lines that went nowhere else in the scope."""
        gone = (self.counted(self.old_lines) - self.counted(self.new_lines)) & self.fewer
        return [token for token in self.telling(self.old_lines) if gone[token.text]]

    @cached_property
    def added(self) -> Tokens:
        """Those of the lines now that came from nowhere else in it."""
        new = (self.counted(self.new_lines) - self.counted(self.old_lines)) & self.more
        added = [token for token in self.telling(self.new_lines) if new[token.text]]
        # Code that is split up passes its names along, and returns its result.
        passed = _names(self._old_reach) | {"return", "="} if self.is_split else set()
        return [token for token in added if token.text not in passed]

    @cached_property
    def fresh_lines(self) -> set[int]:
        """Those of the scope now that it did not have."""
        known = self.joined(self.old_scope)
        return {line for line, joined in self.by_line(self.new_scope).items() if joined not in known}

    @cached_property
    def is_in_place(self) -> bool:
        """The lines now are what became of the old ones, and not just neighbours that moved up."""
        if self._is_astray:
            return False
        before = self.counted(self.old_lines)
        if 2 * (before & self.counted(self.new_lines)).total() >= max(before.total(), 1):
            return True
        if not self.is_small or (self.old.stream.is_code and self.more.total() > len(self.added)):
            return False
        own, others = set(self.old.written(self.old.lines)), set(self.old.written((1, len(self.old.stream.text))))
        return any(line in own or line not in others for line in self.new.written(self.new.lines))

    @property
    def is_small(self) -> bool:
        """Little else happened around the lines, so what happened to them was the point."""
        return self.fewer.total() + self.more.total() <= _SMALL_EDIT

    @cached_property
    def _is_astray(self) -> bool:
        """The lines were found in other code, which was there before or which only resembles them."""
        old, new = self.old, self.new
        if not (old.lines and new.lines and old.stream.is_code) or new.lines[0] in self._own(old.lines):
            return False
        before = self.counted(self.old_lines)
        kept = before & self.counted(self.new_lines)
        is_alike = len("".join(kept.elements())) >= _MOVED * len("".join(before.elements()))
        return not is_alike or set(new.written(new.lines)) <= set(old.written((1, len(old.stream.text))))

    def _own(self, lines: Lines) -> set[int]:
        """The new lines of the function or key that some old ones were in. Outside any, those near them."""
        section, sections = self.old.stream.sections[lines[0] - 1], self.new.stream.sections
        own = {number for number, one in enumerate(sections, 1) if one == section}
        if self.old.stream.is_code and not section:
            return own & {token.line for token in self.new_scope}
        return own | {token.line for token in self.new.tokens(*self.new.function)}

    def _home(self, lines: Lines) -> set[int]:
        """With the new code that the lines went into, and its new helpers."""
        old, new = self.old.stream, self.new.stream
        reach = {token.line for token in self.new_scope}
        if self._is_astray:
            reach -= {token.line for token in self.new.tokens(*self.new.scopes)}
        earlier = set(old.sections)
        return self._own(lines) | {line for line in reach if new.sections[line - 1] not in earlier}

    def successor(self, lines: Lines) -> int | None:
        """The new line that begins as they did, has their place or has their words. Far from them, it takes more."""
        old, new, home = self.old.stream, self.new.stream, self._home(lines)
        own = self.telling(self.old.tokens(lines))
        found = {line: list(rest) for line, rest in groupby(self.telling(new.tokens), lambda token: token.line)}
        counts, wanted = Counter(term for tokens in found.values() for term in terms_in(tokens)), terms_in(own)
        known, section = set(map(str.strip, old.text)), old.sections[lines[0] - 1]
        known_here = {text.strip() for text, one in zip(old.text, old.sections, strict=True) if one == section}
        in_place, head = self._aligned(lines[0]), _head(old.text[lines[0] - 1])
        for_head = _SAME_KEYWORD if head in _LOGIC else _SAME_HEAD

        def weight(terms: set[int]) -> float:
            return sum(max(counts[term], 2) ** -0.5 for term in terms)

        def margin(line: int) -> float:
            terms, has_head = terms_in(found[line]), _head(new.text[line - 1]) == head
            likeness = weight(terms & wanted) / (weight(wanted) + _EXTRA_WORD * weight(terms - wanted) or 1)
            if line not in home or not (old.is_code or has_head):
                return likeness + for_head * has_head - _ALIKE_ELSEWHERE
            return likeness + for_head * has_head + _SAME_PLACE * (line in in_place) - _ALIKE

        fresh = [line for line in found if new.text[line - 1].strip() not in (known_here if line in home else known)]
        alike = [line for line in fresh if margin(line) >= 0]
        return max(alike, key=margin, default=None)

    def _aligned(self, line: int) -> set[int]:
        """The few new lines that a plain diff of the scope puts where an old one was."""
        old, new = self.by_line(self.old_scope), self.by_line(self.new_scope)
        matcher = SequenceMatcher(None, list(old.values()), list(new.values()), autojunk=False)
        for _, start, stop, first, last in matcher.get_opcodes():
            if line in list(old)[start:stop] and max(stop - start, last - first) <= _NEAR:
                return set(list(new)[first:last])
        return set()

    def differing(self, before: Lines | None, after: Lines | None) -> Tokens:
        """The tokens of those old and new lines that the other side does not have as they are."""
        now = self.joined(self.new_scope)
        gone = {line for line, joined in self.by_line(self.old.tokens(before)).items() if joined not in now}
        old = [token for token in self.old.tokens(before) if token.line in gone]
        return old + [token for token in self.new.tokens(after) if token.line in self.fresh_lines]

    def counted(self, tokens: Iterable[PlacedToken]) -> Counter[str]:
        return Counter(token.text for token in self.telling(tokens))

    def telling(self, tokens: Iterable[PlacedToken]) -> Tokens:
        return [one for one in tokens if not (one.is_type or one.text in _PLUMBING or one.text in self._ignored)]

    def by_line(self, tokens: Iterable[PlacedToken]) -> dict[int, str]:
        """The telling tokens of each line, in a form that can be looked for in `joined`."""
        return {line: self.joined(own) for line, own in groupby(self.telling(tokens), lambda token: token.line)}

    def joined(self, tokens: Iterable[PlacedToken]) -> str:
        return "".join(f"\0{token.text}\0" for token in self.telling(tokens))


def scope_of(stream: Stream, lines: Lines) -> Lines:
    """The function around some lines, a short class, the block that they are in, or else their neighbours."""
    symbol = stream.around(lines)
    if symbol and (symbol.kind in FUNCTION_KINDS or symbol.end_line - symbol.start_line < _SHORT_CONTAINER):
        return extent(symbol)
    first = min(lines[0], len(stream.text))
    heading = next(stream.headings(first), 0) or (0 if stream.is_code else stream.title(first))
    if heading and not symbol:
        return heading, max(stream.block(heading)[1], lines[1])
    return max(lines[0] - _NEAR, 1), max(lines[1] + _NEAR, stream.block(first)[1])


def without_bystanders(old: Version, new: Version) -> tuple[Version, Version]:
    """Outside a symbol, the edges of a scope shift with every edit. So its lines that both files have are left out."""
    own = {*old.written(old.lines), *new.written(new.lines)}
    shared = (set(map(str.strip, old.stream.text)) & set(map(str.strip, new.stream.text))) - own

    def narrowed(side: Version) -> Version:
        lines = (pair for first, last in side.scopes for pair in enumerate(side.stream.text[first - 1 : last], first))
        return side._replace(scopes=tuple((number, number) for number, line in lines if line.strip() not in shared))

    return narrowed(old), narrowed(new)


def extent(symbol: Symbol) -> Lines:
    return symbol.start_line, symbol.end_line


def is_literal(token: PlacedToken) -> bool:
    return bool(_LITERAL.match(token.text))


def is_name(token: PlacedToken) -> bool:
    return bool(_NAME.fullmatch(token.text)) and token.text not in _LOGIC and not is_literal(token)


def terms_in(tokens: Iterable[PlacedToken]) -> set[int]:
    return {term for token in tokens for term in terms_of(token.text)}


def spellings_in(tokens: Iterable[PlacedToken]) -> set[str]:
    return {spelling for token in tokens for spelling in spellings(token.text)}


def _head(line: str) -> str:
    """What a line assigns to or calls, or its key or its keyword."""
    found = _HEAD.search(line.replace("'", '"'))
    return found[1] if found else line


def _names(tokens: Tokens) -> set[str]:
    return {token.text for token in tokens if is_name(token) and not token.is_type}


def _in_both(old: Stream, new: Stream) -> set[str]:
    return {one.name for one in old.symbols} & {one.name for one in new.symbols}


def _helpers(stream: Stream, names: set[str]) -> list[Symbol]:
    return [one for one in stream.symbols if one.name in names and is_helper(one)]


def is_helper(symbol: Symbol) -> bool:
    return symbol.kind in FUNCTION_KINDS | VALUE_KINDS and symbol.end_line - symbol.start_line < _HELPER_LINES


def locals_in(tokens: Sequence[PlacedToken]) -> set[str]:
    """The names in lower case that are used again after a first mention which neither calls nor reaches into them."""
    counts, first = Counter(token.text for token in tokens), dict[str, str]()
    members = {token.text for before, token in pairwise(tokens) if before.text == "."}
    for token, after in pairwise(tokens):
        if is_name(token):
            first.setdefault(token.text, after.text)
    bound = {name for name, after in first.items() if after not in ("(", ".") and not name.lstrip("_")[:1].isupper()}
    return {name for name in bound - members if counts[name] > 1}
