"""The structural search: one of a pattern, a symbol's name, or the references to a name."""

import re
from collections.abc import Iterator
from fnmatch import translate
from functools import cache, partial

from codemoor.code import file_cache
from codemoor.code.cells import symbols_in_cells
from codemoor.code.index import CodeIndex, narrowed
from codemoor.code.requests import GrepRequest
from codemoor.code.results import Hit, LineMatch, SearchResult
from codemoor.core.errors import InputError
from codemoor.core.masking import mask_copy, masked_lines
from codemoor.repo.notebooks import is_notebook
from codemoor.syntax.languages import is_parsed, language_of
from codemoor.syntax.records import Symbol, plain_name, symbol_id, without_suffix

_SHOWN_LINES = 12
_OWNER_MARK = r"(?<=[\w*])#(?=\D)"
_DECLARATION = re.compile(r"(?:\w+ )*(?:class|def|fn|fun|func|function) ")

_Found = tuple[str, LineMatch, Symbol | None]


def structural_search(index: CodeIndex, request: GrepRequest) -> SearchResult:
    end = request.offset + request.max_results
    index.refresh()
    allowed = narrowed(index, request.paths, request.language)
    files = sorted(
        path for path in (index.listing.files if allowed is None else allowed) if not index.listing.files[path].skipped
    )
    found = list(_find(index, request, files))
    lines, hits = cache(index.lines), []
    for path, match, named in found[request.offset : end]:
        symbol = named or _enclosing(index, path, match)
        first = max(match.start_line - request.context, 1)
        last = min(match.end_line, match.start_line + _SHOWN_LINES - 1) + request.context
        snippet = ""
        if not named or (request.context and not is_notebook(path)):
            snippet = "\n".join(masked_lines(lines(path), first - 1, last)).rstrip()
        hits.append(
            Hit(
                path,
                match.start_line,
                match.end_line,
                symbol=symbol_id(path, symbol) if symbol and not is_notebook(path) else None,
                kind=symbol.kind if symbol else None,
                signature=symbol.signature if symbol else None,
                snippet=snippet,
                snippet_line=first,
                rewrite=match.rewrite and mask_copy(match.rewrite, lines(path), match.start_line - 1, match.end_line),
            )
        )
    next_offset = end if len(found) > end else None
    return SearchResult(hits, pending=0, total=len(found), next_offset=next_offset, warnings=index.notices.take())


def _find(index: CodeIndex, request: GrepRequest, files: list[str]) -> Iterator[_Found]:
    if request.symbol:
        return _symbols(index, request.symbol, files)
    matches = _references(index, request.references, files) if request.references else _matches(index, request, files)
    return ((path, match, None) for path in sorted(matches) for match in matches[path])


def _matches(index: CodeIndex, request: GrepRequest, files: list[str]) -> dict[str, list[LineMatch]]:
    from codemoor.code.patterns import find_pattern

    matches = find_pattern(index, request, files)
    if not any(matches.values()) and _DECLARATION.match(request.pattern or ""):
        index.notices.warn(
            "A pattern for a declaration must have all its parts, such as a return type. "
            "To find one by its name, use symbol."
        )
    return matches


def _symbols(index: CodeIndex, written: str, files: list[str]) -> Iterator[_Found]:
    """`*` is any run of characters. The name may come with its owners, or be a whole id."""
    forms = dict.fromkeys((written, _dotted(written)))
    matches = re.compile("|".join(translate(re.sub(r"[?\[]", r"[\g<0>]", form)) for form in forms)).match
    is_qualified = any(mark in form for form in forms for mark in (".", "::", "("))
    parsed = list(filter(is_parsed, files))
    missing = index.outlines.load(parsed)
    index.outlines.get_some(
        index.scan.writing(_dotted(written), missing) if index.outlines.may_not_fit(missing) else missing
    )
    declared = {path: one.symbols for path, one in index.outlines.known(parsed).items()}
    in_cells = index.derived("Reading", symbols_in_cells).get_some(filter(is_notebook, files))
    for path, symbols in (declared | in_cells).items():
        for symbol in sorted(symbols, key=lambda symbol: symbol.start_line):
            if matches(symbol.name) or (is_qualified and any(map(matches, _spellings(path, symbol)))):
                yield path, LineMatch(symbol.start_line, symbol.end_line), symbol


def _dotted(written: str) -> str:
    return re.sub(_OWNER_MARK, ".", plain_name(written))


def _spellings(path: str, symbol: Symbol) -> Iterator[str]:
    names = (*symbol.owners, symbol.name)
    for bare in (
        f"{path}::{symbol.qualified}",
        *(mark.join(names[skip:]) for skip in range(len(names)) for mark in (".", "::")),
        *(f"{'::'.join(symbol.owners[skip:])}.{symbol.name}" for skip in range(len(symbol.owners) - 1)),
    ):
        yield from (bare, bare + symbol.suffix)


def _references(index: CodeIndex, written: str, files: list[str]) -> dict[str, list[LineMatch]]:
    last = re.split(r"::|\.", without_suffix(_dotted(written)))[-1]
    if not last.strip("*"):
        raise InputError("references needs a name, or a part of one with *, such as legacy_*.")
    if last != written:
        index.notices.warn(f"These are all the uses of the name {last}. graphrag tells which of them mean {written}.")
    *heads, tail = map(re.escape, last.split("*"))
    # Each part is taken where it first fits, so that many stars cannot make the search backtrack.
    middle = "".join(rf"(?>\w*?{part})" for part in heads[1:])
    name = re.compile(rf"(?<!\w){heads[0]}{middle}\w*{tail}(?!\w)" if heads else rf"(?<!\w){tail}(?!\w)")
    part = max(last.split("*"), key=len)
    candidates = [path for path in files if is_parsed(path) and part in index.listing.read(path).text]
    return file_cache.apply(partial(_reference_matches, name), index.listing, candidates, index.deadline)


def _reference_matches(name: re.Pattern[str], path: str, text: str) -> list[LineMatch]:
    """The lines on which the name stands as code: not in a comment or a string, and not where it is defined."""
    from codemoor.syntax.symbols import parse_file

    language = language_of(path)
    parsed = parse_file(text, language) if language else None
    if parsed is None or parsed.root is None:
        return []
    defined = {definition.name_node.end_byte for definition in parsed.definitions}
    lines, characters, offset = set(), 0, 0
    for found in name.finditer(text):
        offset += len(text[characters : found.start()].encode(errors="replace"))
        characters, end = found.start(), offset + len(found[0].encode(errors="replace"))
        node = parsed.root.descendant_for_byte_range(offset, end)
        is_token = node is not None and node.end_byte == end and offset - node.start_byte <= 1
        if node and is_token and end not in defined and not re.search("comment|string|text|content|value", node.type):
            lines.add(node.start_point[0] + 1)
    return [LineMatch(line, line) for line in sorted(lines)]


def _enclosing(index: CodeIndex, path: str, match: LineMatch) -> Symbol | None:
    around = [
        one for one in index.symbols(path) if one.start_line <= match.start_line and match.end_line <= one.end_line
    ]
    return min(around, key=lambda one: (one.end_line - one.start_line, one.kind == "route"), default=None)
