"""Tells apart the definitions that share their owners and name."""

import re
from collections import Counter

from tree_sitter import Node

from codemoor import limits
from codemoor.masking import mask
from codemoor.syntax.definitions import Definition, declared_name
from codemoor.syntax.languages import Language
from codemoor.syntax.nodes import parts, text_of


def tell_apart(definitions: list[Definition], source: bytes, language: Language) -> None:
    groups: dict[str, list[Definition]] = {}
    for definition in definitions:
        groups.setdefault(definition.symbol.qualified, []).append(definition)
    for group in (group for group in groups.values() if len(group) > 1):
        suffixes = [suffix_of(definition, source, language) for definition in group]
        if len(set(suffixes)) == 1:
            suffixes = [""] * len(group)
        uses, seen = Counter(suffixes), Counter[str]()
        for definition, suffix in zip(group, suffixes, strict=True):
            seen[suffix] += 1
            ordinal = f"#{seen[suffix]}" if uses[suffix] > 1 else ""
            definition.symbol = definition.symbol._replace(suffix=suffix + ordinal)


def suffix_of(definition: Definition, source: bytes, language: Language) -> str:
    traits = definition.captures.get("trait")
    types = [text_of(traits[0], source)] if traits else _parameter_types(definition, source, language)
    if types is None:
        return f"({definition.kind})"
    written = re.sub(r"\b(?:\w+::)+", "", "".join(",".join(types).split()))
    return f"({mask(written.replace('::', '.'))[: limits.NAME_CHARACTERS]})"


def _parameter_types(definition: Definition, source: bytes, language: Language) -> list[str] | None:
    if language.name == "swift" and definition.kind in ("function", "constructor"):
        return [_labelled_type(node, source) for node in definition.node.named_children if node.type == "parameter"]
    if not (listed := definition.captured("parameters")):
        return None
    parameters = parts(listed)
    match language.name:
        case "c" | "cpp":
            qualifiers = listed.parent.children if listed.parent else []
            types = [_c_type(node, source) for node in parameters]
            types += [text_of(node, source) for node in qualifiers if node.type in ("type_qualifier", "ref_qualifier")]
            return [name for name in types if name != "void"]
        case "elixir":
            return [str(len(parameters))]
        case "kotlin":
            return [text_of(node, source).partition(":")[2] for node in parameters if node.type == "parameter"]
        case "csharp":  # The type and the name of `params` are not in a node of their own.
            parameters = [node for node in parameters if node.type != "identifier"]
    return [_parameter_type(node, source) for node in parameters]


def _parameter_type(parameter: Node, source: bytes) -> str:
    """The type; in untyped code, the name."""
    if parameter.type != "array_type" and (annotation := parameter.child_by_field_name("type")):
        brackets = parameter.child_by_field_name("dimensions")
        return text_of(annotation, source).lstrip(": ") + (text_of(brackets, source) if brackets else "")
    before, dots, _ = text_of(parameter, source).partition("=")[0].partition("...")
    return before.removeprefix("final ") + dots


def _labelled_type(parameter: Node, source: bytes) -> str:
    names, _, written = text_of(parameter, source).partition(":")
    return f"{names.partition(' ')[0]}:{written}"


def _c_type(parameter: Node, source: bytes) -> str:
    text = text_of(parameter, source)
    declarator = parameter.child_by_field_name("declarator")
    if declarator and (name := declared_name(declarator)).type == "identifier":
        around = source[parameter.start_byte : name.start_byte] + source[name.end_byte : parameter.end_byte]
        text = around.decode(errors="replace")
    return re.sub(r"\b(?:const|struct|typename)\b|/\*.*?\*/", "", text.partition("=")[0]).strip()
