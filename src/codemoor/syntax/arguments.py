"""What a function takes and what a call passes, as far as counts and keywords tell whether the two fit."""

import re
from typing import NamedTuple

from tree_sitter import Node

from codemoor.syntax.definitions import Definition
from codemoor.syntax.languages import language_of
from codemoor.syntax.nodes import descendants, last_line, of_type, parts, source_of
from codemoor.syntax.symbols import ParsedFile, parse_file

_CALLS = (
    *("call", "call_expression", "invocation_expression", "method_invocation"),
    *("new_expression", "object_creation_expression"),
)
_SPREADS = ("dictionary_splat", "list_splat", "spread_element", "variadic_argument")
_LAST_NAME = re.compile(r"([\w$#]+)\s*(?:(?:::)?<.*>)?\Z", re.DOTALL)
# Any other decorator may pass arguments of its own.
_PLAIN_DECORATOR = re.compile(
    r"@(?:[\w.]+\.)?(?:abstractmethod|(?:async)?contextmanager|cache|classmethod|final|lru_cache|override|staticmethod)\b"
)


class Arguments(NamedTuple):
    positional: int
    keywords: frozenset[str]
    on_type: bool
    """The call is written on a type, so it may pass the receiver itself."""


class Parameters(NamedTuple):
    positional: tuple[str, ...]
    """Without the receiver."""
    by_keyword: frozenset[str]
    required: frozenset[str]
    takes_more: bool
    takes_any_keyword: bool
    has_receiver: bool

    def accept(self, arguments: Arguments) -> bool:
        counts = [arguments.positional]
        if self.has_receiver and arguments.on_type and arguments.positional:
            counts.append(arguments.positional - 1)
        return any(self._accept(count, arguments.keywords) for count in counts)

    def _accept(self, count: int, keywords: frozenset[str]) -> bool:
        filled, named = set(self.positional[:count]), keywords & self.by_keyword
        return (
            (self.takes_more or count <= len(self.positional))
            and (self.takes_any_keyword or named == keywords)
            and filled.isdisjoint(named)
            and self.required <= filled | named
        )


def parameters_of(path: str, text: str) -> dict[str, list[Parameters | None]]:
    """For each qualified name, those of its overloads. None where any call may be right, as in plain JavaScript."""
    found: dict[str, list[Parameters | None]] = {}
    if parsed := _parsed(path, text):
        for definition in parsed.definitions:
            found.setdefault(definition.symbol.qualified, []).append(_parameters(definition, parsed))
    return found


def arguments_of(path: str, text: str) -> dict[tuple[int, str], list[Arguments | None]]:
    """For each line and name, the calls written there. None for one whose arguments cannot be counted."""
    found: dict[tuple[int, str], list[Arguments | None]] = {}
    parsed = _parsed(path, text)
    for call in descendants(parsed.root, _CALLS) if parsed and parsed.root else ():
        callee = next(filter(None, map(call.child_by_field_name, ("function", "constructor", "name", "type"))), None)
        if parsed and callee and (name := _LAST_NAME.search(source_of(callee, parsed.source)[-200:])):
            on_type = bool(re.search(r"(?:\b_?[A-Z]\w*\.|::)\Z", name.string[: name.start()]))
            found.setdefault((last_line(callee), name[1]), []).append(_arguments(call, on_type, parsed))
    return found


def _parsed(path: str, text: str) -> ParsedFile | None:
    language = language_of(path)
    return parse_file(text, language) if language else None


def _arguments(call: Node, on_type: bool, parsed: ParsedFile) -> Arguments | None:
    listed = call.child_by_field_name("arguments")
    if listed is None or call.has_error or "argument" not in listed.type:
        return None
    given = [one for one in parts(listed) if one.type != "attribute_item"]
    # In Go, one call may pass all of its results.
    passes_results = parsed.language.family == "go" and [one.type for one in given] == ["call_expression"]
    if passes_results or any(one.type in _SPREADS for one in given):
        return None
    names = [one.child_by_field_name("name") for one in given if one.type in ("keyword_argument", "argument")]
    keywords = frozenset(source_of(name, parsed.source) for name in names if name)
    return Arguments(len(given) - len(keywords), keywords, on_type)


def _parameters(definition: Definition, parsed: ParsedFile) -> Parameters | None:
    function = definition.node.child_by_field_name("value") or definition.node
    listed = definition.captured("parameters") or function.child_by_field_name("parameters")
    if listed is None or listed.has_error or parsed.language.name == "javascript":
        return None
    if parsed.language.family == "python":
        return _python_parameters(definition, listed, parsed.source)
    # The declared type of a variable decides what it may be called with.
    if function != definition.node and definition.node.child_by_field_name("type"):
        return None
    return _typed_parameters(listed, parsed.source)


def _python_parameters(definition: Definition, listed: Node, source: bytes) -> Parameters | None:
    decorators = [source_of(one, source) for one in of_type(definition.parts[0], "decorator")]
    if not all(map(_PLAIN_DECORATOR.match, decorators)):
        return None
    nodes = parts(listed)
    has_receiver = definition.symbol.kind in ("method", "constructor") and "@staticmethod" not in decorators
    if has_receiver and nodes and not source_of(nodes[0], source).startswith("*"):
        del nodes[0]
    names = [re.split(r"[\s:=]", source_of(one, source), maxsplit=1)[0] for one in nodes]
    plain = [name for name in names if name.isidentifier()]
    star = next((at for at, name in enumerate(names) if name.startswith("*")), len(names))
    positional_only = names[: names.index("/")] if "/" in names else []
    optional = {name for name, node in zip(names, nodes, strict=True) if "default" in node.type}
    return Parameters(
        positional=tuple(name for name in names[:star] if name != "/"),
        by_keyword=frozenset(plain).difference(positional_only),
        required=frozenset(plain) - optional,
        takes_more=any(re.match(r"\*\w", name) for name in names),
        takes_any_keyword=any(name.startswith("**") for name in names),
        has_receiver=has_receiver,
    )


def _typed_parameters(listed: Node, source: bytes) -> Parameters:
    names: list[str] = []
    required, takes_more, has_receiver = set(), bool(of_type(listed, "params")), False
    for one in parts(listed):
        text = source_of(one, source)
        if one.type == "self_parameter" or re.match(r"this\b|(?:mut )?self\s*:", text):
            has_receiver = True
        elif one.type in ("spread_parameter", "variadic_parameter_declaration") or text.startswith("..."):
            takes_more = True
        elif "parameter" in one.type:
            # Go may give one type to several names. A parameter without a name goes by its position.
            own = [source_of(name, source) for name in one.children_by_field_name("name")]
            own = [name if name != "_" else str(len(names) + at) for at, name in enumerate(own or ["_"])]
            names += own
            if not (one.type == "optional_parameter" or of_type(one, "=") or re.search(r"[:|] *void$", text)):
                required.update(own)
    return Parameters(tuple(names), frozenset(names), frozenset(required), takes_more, False, has_receiver)
