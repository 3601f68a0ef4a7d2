"""One spelling for what formatters write in several: a split string, a body without braces, `1_000`.

A symbol's stored hash is older than these rules, and does not follow them. Stamps of lines do.
"""

import re
from collections.abc import Sequence

from tree_sitter import Node

from codemoor.syntax.languages import Language
from codemoor.syntax.records import PlacedToken

_TIGHTER_AFTER, _TIGHTER_BEFORE = (".", "[", "*", "%"), ("*", "%", "-")
_SEPARATED_DIGITS = re.compile(r"\d\w*[_'][\w'.]+")
_CONTROL = re.compile(r"(?:if|for|for_in|enhanced_for|foreach|while|do)_statement|else(?:_if)?_clause")
_BLOCKS = ("block", "compound_statement", "statement_block", "colon_block")
_WHOLE_VALUES = ("return_statement", "return_expression", "assignment_expression", "init_declarator", "argument")


def respelled(node: Node, parent: Node, language: Language) -> list[Node | str] | None:
    """What stands for a node in any language. None for one that has a single spelling."""
    kind = node.type
    if language.optional_braces and _CONTROL.fullmatch(kind):
        return [piece for child in node.children for piece in _with_braces(child, node)]
    if kind == "modifiers" and language.optional_braces:
        return [*sorted(node.children, key=lambda child: (not child.is_named, "" if child.is_named else child.type))]
    if kind == "parenthesized_expression" and parent.type in _WHOLE_VALUES and not language.precedence:
        return [*node.named_children] if node.end_byte >= parent.end_byte - 1 else None
    return None


def _with_braces(child: Node, owner: Node) -> list[Node | str]:
    is_body = owner.type == "else_clause" or child in map(
        owner.child_by_field_name, ("body", "consequence", "alternative")
    )
    is_else_if = child.type == "if_statement" and child.prev_sibling is not None and child.prev_sibling.type == "else"
    is_bare = is_body and child.type.endswith("_statement") and child.type not in _BLOCKS and not is_else_if
    return ["{", child, "}"] if is_bare else [child]


def joined(tokens: Sequence[PlacedToken], language: Language) -> list[PlacedToken]:
    """With the pieces of each split string as one token, and numbers without their separators."""
    result: list[PlacedToken] = []
    for position, token in enumerate(tokens):
        text = token.text
        result.append(token)
        if text[:1].isdigit() and _SEPARATED_DIGITS.fullmatch(text):
            result[-1] = token._replace(text=re.sub("[_']", "", text))
        elif text.startswith('"') and not _binds_tighter(tokens[position + 1 : position + 3], language):
            _join_last(result, language)
        elif text == ")" and _is_bracketed_string(result):
            result[-3:] = [result[-2]]
    return result


def _binds_tighter(following: Sequence[PlacedToken], language: Language) -> bool:
    """As in `"a" + "b".upper()`."""
    signs = "".join(token.text[:1] for token in following)
    return signs.startswith(_TIGHTER_AFTER) and not signs.startswith(tuple(filter(None, language.joins)))


def _join_last(tokens: list[PlacedToken], language: Language) -> None:
    for operator in language.joins:
        start = len(tokens) - len(operator) - 2
        if start < 0 or [token.text for token in tokens[start + 1 : -1]] != list(operator):
            continue
        first, last = tokens[start], tokens[-1]
        if first.text.startswith('"') and not (start and tokens[start - 1].text in _TIGHTER_BEFORE):
            # Only a literal that is taken whole has its closing quote.
            text = first.text[: -1 if language.literals else None] + last.text[1:]
            tokens[start:] = [first._replace(text=text, last_line=last.last_line)]
            return


def _is_bracketed_string(tokens: Sequence[PlacedToken]) -> bool:
    """In brackets that group its pieces, and that call nothing."""
    if len(tokens) < 4 or tokens[-3].text != "(" or not tokens[-2].text.startswith('"'):
        return False
    return tokens[-4].text in ("=", "(", "[", ",", ":", "+", "return")
