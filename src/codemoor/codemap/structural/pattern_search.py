"""Checks a pattern with its refinements, and runs it over the files that could hold it."""

import re
from functools import partial
from typing import Any, NamedTuple

from codemoor.codemap import workers
from codemoor.codemap.index import CodeIndex
from codemoor.codemap.structural.matchers import COMPONENTS, Match, pattern_matches
from codemoor.codemap.structural.patterns import METAVARIABLE, SURROUNDINGS, is_valid, rule_for
from codemoor.errors import InputError
from codemoor.syntax.file_kinds import language_name, languages_called, modes_of
from codemoor.text import shorten

# In markup any text parses, so a malformed pattern would pass for it. These are searched only when nothing else is.
_LENIENT = frozenset({"bash", "css", "html", "json", "yaml"})
_CONSTRAINT = re.compile(r"\$?([A-Z][A-Z0-9_]*)\s*=(.*)", re.DOTALL)


class Pattern(NamedTuple):
    code: str
    inside: str
    has: str
    constraints: list[str]
    rewrite: str | None


def find_pattern(index: CodeIndex, pattern: Pattern, files: list[str], language: str | None) -> dict[str, list[Match]]:
    present = languages_called(language) if language else {language_name(path) for path in files}
    present = {*present, "javascript", "typescript", "tsx"} if present & COMPONENTS else present
    languages = sorted(present & SURROUNDINGS.keys())
    if not languages:
        raise InputError(
            f"Patterns work in these languages alone: {', '.join(SURROUNDINGS)}. Try symbol or references."
        )
    configs = _configs(pattern, sorted(set(languages) - _LENIENT) or languages)
    code = {language_name(path) for path in files if modes_of(path)[0] == "code"}
    if unsupported := sorted(code - SURROUNDINGS.keys() - COMPONENTS):
        index.notices.warn(f"Patterns do not work in {', '.join(unsupported)}, so those files were left out.")
    is_kind = any("kind" in config["rule"] for config in configs.values())
    words = [] if is_kind else re.findall(r"[^\W\d]\w{2,}", METAVARIABLE.sub(" ", pattern.code))
    searched = {*configs, *COMPONENTS}
    candidates = [path for path in files if language_name(path) in searched and _holds_all(index, path, words)]
    batches = workers.apply(partial(pattern_matches, configs, pattern.rewrite), str(index.checkout.root), candidates)
    return {path: matches for batch in batches for path, _, matches in batch}


def _holds_all(index: CodeIndex, path: str, words: list[str]) -> bool:
    return all(map(index.listing.read(path).text.__contains__, words))


def _configs(pattern: Pattern, languages: list[str]) -> dict[str, Any]:
    parts = {"pattern": pattern.code, "inside": pattern.inside, "has": pattern.has}
    variables = {name.lstrip("$"): name for name in METAVARIABLE.findall(" ".join(parts.values()))}
    for name in METAVARIABLE.findall(pattern.rewrite or ""):
        if name.lstrip("$") not in variables.keys() - {"", "_"}:
            raise InputError(f"rewrite uses {name}, which the pattern does not capture. Name it in the pattern.")
    constraints = dict(_constraint(written, variables) for written in pattern.constraints)
    configs: dict[str, Any] = {language: {"rule": {}, "constraints": constraints} for language in languages}
    for argument, written in ((argument, written) for argument, written in parts.items() if written):
        rules = {language: rule for language in configs if (rule := rule_for(written, language))}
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
    if not (configs := {language: config for language, config in configs.items() if is_valid(config, language)}):
        raise InputError("The pattern would match every node. Give it some code, or use a node kind.")
    return configs


def _constraint(written: str, variables: dict[str, str]) -> tuple[str, dict[str, str]]:
    match = _CONSTRAINT.fullmatch(written)
    if not match or variables.get(match[1]) != f"${match[1]}":
        raise InputError(f"The constraint {written!r} must read $X=regex, where the pattern captures one node as $X.")
    if not is_valid({"rule": {"kind": "identifier", "regex": match[2].strip()}}, "python"):
        raise InputError(f"The regex in {written!r} is not valid. Look-around and back-references are not supported.")
    return match[1], {"regex": match[2].strip()}
