"""Turns what a user wrote into ast-grep rules, and runs them over the files that could match.

ast-grep itself accepts a malformed pattern and matches nothing, which would read as "there is no such code".
"""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from ast_grep_py import SgNode, SgRoot

from codemoor.code import file_cache
from codemoor.code.index import CodeIndex
from codemoor.code.requests import GrepRequest
from codemoor.code.results import LineMatch
from codemoor.core.errors import InputError
from codemoor.core.text import shorten
from codemoor.syntax.languages import (
    PARSED_LANGUAGES,
    declared,
    language_name,
    language_named,
    languages_called,
    modes_of,
)
from codemoor.syntax.parsing import readable

_Rule = dict[str, Any]

_METAVARIABLE = re.compile(r"\$\$\$(?:[A-Z_][A-Z0-9_]*)?|\$[A-Z_][A-Z0-9_]*(?![a-z])")
_NODE_KIND = re.compile(r"[a-z][a-z_]*")
_ONLY_METAVARIABLES = re.compile(r"(?:[\s,;]*_META\w*)+[\s,;]*")

# ast-grep reads these too, though Codemoor finds no symbols in them. Almost any text parses as one of them.
_DATA_CONTEXTS = {"json": ("%s", "{ %s }"), "yaml": ("%s",)}
_CONSTRAINT = re.compile(r"\$?([A-Z][A-Z0-9_]*)\s*=(.*)", re.DOTALL)


def find_pattern(index: CodeIndex, request: GrepRequest, files: list[str]) -> dict[str, list[LineMatch]]:
    names = {language_name(path) for path in files}
    present = languages_called(request.language) if request.language else names
    languages = sorted({one for name in present for one in _embedded(name) or (name,) if _contexts(one)})
    if not languages:
        supported = ", ".join(filter(_contexts, sorted([*PARSED_LANGUAGES, *_DATA_CONTEXTS])))
        raise InputError(f"Patterns work in these languages alone: {supported}. Try symbol or references.")
    configs = _configs(request, [name for name in languages if not _parses_any_text(name)] or languages)
    code = {language_name(path) for path in files if modes_of(path)[0] == "code"}
    if unsupported := sorted(name for name in code if not _contexts(name) and not _embedded(name)):
        index.notices.warn(f"Patterns do not work in {', '.join(unsupported)}, so those files were left out.")
    is_kind = any("kind" in config["rule"] for config in configs.values())
    words = [] if is_kind else re.findall(r"[^\W\d]\w{2,}", _METAVARIABLE.sub(" ", request.pattern or ""))
    searched = {*configs, *filter(_embedded, names)}
    candidates = [path for path in files if language_name(path) in searched and _holds_all(index, path, words)]
    matches = partial(_pattern_matches, configs, request.rewrite)
    return file_cache.apply(matches, index.listing, candidates, index.deadline)


def _contexts(name: str) -> tuple[str, ...]:
    """Templates to wrap a pattern in, since many fragments do not parse alone. Empty if ast-grep lacks the language."""
    language = language_named(name)
    return language.pattern_contexts if language else _DATA_CONTEXTS.get(name, ())


def _embedded(name: str) -> tuple[str, ...]:
    language = language_named(name)
    return language.embeds if language else ()


def _parses_any_text(name: str) -> bool:
    language = language_named(name)
    return language is None or language.parses_any_text


def _holds_all(index: CodeIndex, path: str, words: list[str]) -> bool:
    text = index.listing.read(path).text
    return all(word in text for word in words)


def _configs(request: GrepRequest, languages: list[str]) -> dict[str, Any]:
    parts = {name: written for name in ("pattern", "inside", "has") if (written := getattr(request, name))}
    variables = {name.lstrip("$"): name for name in _METAVARIABLE.findall(" ".join(parts.values()))}
    for name in _METAVARIABLE.findall(request.rewrite or ""):
        if name.lstrip("$") not in variables.keys() - {"", "_"}:
            raise InputError(f"rewrite uses {name}, which the pattern does not capture. Name it in the pattern.")
    constraints = dict(_constraint(written, variables) for written in request.constraints)
    configs: dict[str, Any] = {language: {"rule": {}, "constraints": constraints} for language in languages}
    for argument, written in parts.items():
        rules = {language: rule for language in configs if (rule := _rule_for(written, language))}
        if not rules:
            raise InputError(
                f"{argument} {shorten(written, 80)!r} is not valid in {', '.join(configs)}. Write one complete "
                "expression, statement or declaration, with $X for a node and $$$ for a list, such as "
                "`retry($X, $$$)`; or a node kind, such as `function_definition`."
            )
        # A word that is a node kind in one language is not meant as an identifier in the others.
        rules = {language: rule for language, rule in rules.items() if "kind" in rule} or rules
        configs = {language: configs[language] for language in rules}
        for language, rule in rules.items():
            configs[language]["rule"] |= rule if argument == "pattern" else {argument: {**rule, "stopBy": "end"}}
    configs = {language: config for language, config in configs.items() if _is_valid(config, language)}
    if not configs:
        raise InputError("The pattern would match every node. Give it some code, or use a node kind.")
    return configs


def _constraint(written: str, variables: dict[str, str]) -> tuple[str, dict[str, str]]:
    match = _CONSTRAINT.fullmatch(written)
    if not match or variables.get(match[1]) != f"${match[1]}":
        raise InputError(f"The constraint {written!r} must read $X=regex, where the pattern captures one node as $X.")
    if not _is_valid({"rule": {"kind": "identifier", "regex": match[2].strip()}}, "python"):
        raise InputError(f"The regex in {written!r} is not valid. Look-around and back-references are not supported.")
    return match[1], {"regex": match[2].strip()}


def _rule_for(written: str, language: str) -> _Rule | None:
    if _NODE_KIND.fullmatch(written) and _is_valid({"rule": {"kind": written}}, language):
        return {"kind": written}
    # A metavariable stands where a name could.
    code = _METAVARIABLE.sub(lambda match: "_META" + match[0].lstrip("$"), written)
    for surrounding in _contexts(language):
        root = SgRoot(surrounding.replace("%s", code), language).root()
        start = surrounding.index("%s")
        if not any(_syntax_errors(root)) and (node := _spanning(root, start, start + len(code))):
            whole = {"context": surrounding.replace("%s", written), "selector": node.kind()}
            rule: _Rule = {"pattern": written if surrounding == "%s" or _METAVARIABLE.fullmatch(written) else whole}
            # A rule that misses its own sample would miss everything.
            if _is_valid({"rule": rule}, language) and root.find(pattern=rule["pattern"]):
                return rule
    return None


def _is_valid(config: Any, language: str) -> bool:
    try:
        SgRoot("", language).root().find(config)
    except RuntimeError:
        return False
    return True


def _syntax_errors(root: SgNode) -> Iterator[bool]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.kind() == "ERROR":
            yield not _ONLY_METAVARIABLES.fullmatch(node.text())
        elif not node.text():
            # The parser invented it. A pattern may leave out its last semicolon, or a body.
            yield node.kind() not in (";", "block") and node != root
        else:
            waiting += node.children()


def _spanning(root: SgNode, start: int, end: int) -> SgNode | None:
    """The innermost named node that is the pattern, or the pattern with the semicolon after it."""
    node, found = root, None
    while inner := next((child for child in node.children() if _covers(child, start, end)), None):
        node = inner
        if node.is_named() and node.range().start.index == start and node.range().end.index <= end + 1:
            found = node
    return found


def _covers(node: SgNode, start: int, end: int) -> bool:
    return node.range().start.index <= start and end <= node.range().end.index


def _pattern_matches(configs: Mapping[str, Any], rewrite: str | None, path: str, text: str) -> list[LineMatch]:
    """`configs` has a rule for each language."""
    language = language_name(path)
    if _embedded(language):
        scripts, embedded = readable(text.encode(errors="replace"), declared(language))
        text, language = scripts.decode(), embedded.name
    matches = []
    for node in SgRoot(text, language).root().find_all(configs[language]) if language in configs else ():
        start, end = node.range().start, node.range().end
        last = end.line + 1 if end.column or end.line == start.line else end.line
        matches.append(LineMatch(start.line + 1, last, None if rewrite is None else _rewritten(node, rewrite, text)))
    return matches


def _rewritten(node: SgNode, rewrite: str, text: str) -> str:
    def captured(variable: re.Match[str]) -> str:
        name = variable[0].lstrip("$")
        single = node.get_match(name)
        nodes = [single] if single else node.get_multiple_matches(name)
        return text[nodes[0].range().start.index : nodes[-1].range().end.index] if nodes else ""

    return _METAVARIABLE.sub(captured, rewrite)
