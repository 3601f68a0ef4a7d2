"""Picks the tests, the actions of stores, the procedures of routers and the wrapped exports from `inline.scm`."""

import re
from functools import lru_cache
from itertools import islice

from tree_sitter import Node

from codemoor.core import limits
from codemoor.syntax.definitions import Definition
from codemoor.syntax.languages.javascript.scopes import FUNCTION_VALUES, key_of, parameters_of
from codemoor.syntax.nodes import ancestors, first, parts
from codemoor.syntax.scopes import text_of
from codemoor.syntax.semantics import words

_RUNNER = re.compile("[fx]?(bench|context|describe|it|specify|suite|test)|module")
# Other code calls these too, so they need a written title.
_COMMON_WORDS = ("bench", "context", "module", "specify", "suite")
_OWN_RUNNER = re.compile(
    rb"\b(?:test|it) as (\w+)|\b(?:const|let) (\w+) = (?:\w+\.extend[(<]|.{0,200}\b(?:describe|it|test)\.skip\b)"
)
_RUNNER_STEPS = 10
"""The most names and calls before a title, as in `test.concurrent.each(rows)("…")`."""
_TEST_LIBRARIES = ("Deno", "QUnit", "t", "tap", "vitest")
_TEST_MODIFIERS = words(
    "concurrent describe each fail failing fails fixme for if ignore only parallel prop runIf sequential serial "
    "shuffle skip skipIf todo"
)
_PROCEDURES = ("query", "mutation", "subscription", "infiniteQuery")
_PROCEDURE_BUILDER = re.compile(r"[\w.]*[pP]rocedure\b|build(er)?\.")
_STORE_MAKER = re.compile(r"(create|createWithEqualityFn|(create|define)\w*Store)\b")
_STORE_SECTIONS = ("actions", "getters", "methods", "mutations", "reducers", "selectors")
_AROUND_A_VALUE = (
    "as_expression", "parenthesized_expression", "return_statement", "satisfies_expression", "statement_block",
)  # fmt: skip


def is_symbol(definition: Definition, source: bytes) -> bool:
    if definition.kind == "test":
        return _is_test(definition, source)
    if definition.kind == "function":
        return _is_wrapped_export(definition)
    return definition.kind == "constant" or _is_action_or_procedure(definition)


def _is_wrapped_export(definition: Definition) -> bool:
    """`exports.pay = wrap(charge)` becomes a constant, and `exports.pay = wrap(pay)` only exports that symbol."""
    arguments = definition.captures["body"][0]
    if _wraps_function(arguments.parent or arguments):
        return True
    definition.kind = "constant"
    names = [text_of(one) for one in parts(arguments) if one.type == "identifier"]
    return bool(names) and key_of(definition.name_node) not in names


def _is_test(definition: Definition, source: bytes) -> bool:
    """`test.describe.only` and `it.each(rows)` declare tests, and `test.step` and `it("…", fn).timeout` do not."""
    if "commented" in definition.captures and first(definition.node) != definition.name_node:
        return False
    chain: list[str] = []
    definition.node = definition.node.parent or definition.node
    callee = definition.node.child_by_field_name("function")
    for _ in range(_RUNNER_STEPS):
        if not callee:
            break
        if callee.type == "call_expression":
            callee = callee.child_by_field_name("function")
        else:
            chain.insert(0, text_of(callee.child_by_field_name("property") or callee))
            callee = callee.child_by_field_name("object")
    if callee or not chain or ("todo" in definition.captures and chain[-1] != "todo"):
        return False
    if "deno" in definition.captures and chain[:2] != ["Deno", "test"]:
        return False
    if chain[0] in _TEST_LIBRARIES and len(chain) > 1:
        del chain[0]
    if chain[0] in _COMMON_WORDS and "string" not in definition.name_node.type:
        return False
    is_runner = _RUNNER.fullmatch(chain[0]) or chain[0] in _own_runners(source)
    return bool(is_runner) and _TEST_MODIFIERS.issuperset(chain[1:])


@lru_cache(maxsize=1)
def _own_runners(source: bytes) -> set[str]:
    """The file's other names for `test`."""
    return {(alias or made).decode() for alias, made in _OWN_RUNNER.findall(source)}


def _is_action_or_procedure(definition: Definition) -> bool:
    """It also gives a nested entry the keys around it as owners."""
    entry, value = definition.node, definition.node.child_by_field_name("value")
    is_procedure = value is not None and _is_procedure(value)
    if value and value.type == "call_expression" and not (is_procedure or _wraps_function(value)):
        return False
    table = entry.parent or entry
    if _section(table) in _STORE_SECTIONS or _holder(table).type == "export_statement":
        return True
    outermost, definition.captures["owner"] = _outermost(table)
    return is_procedure or _is_state(outermost)


def _wraps_function(call: Node, depth: int = 0) -> bool:
    arguments = parts(call.child_by_field_name("arguments")) if depth < limits.EXPRESSION_DEPTH else []
    return any(one.type in FUNCTION_VALUES or _wraps_function(one, depth + 1) for one in arguments)


def _is_procedure(value: Node) -> bool:
    """tRPC's `publicProcedure.input(…).query(…)`, or an endpoint of RTK Query."""
    callee = value.child_by_field_name("function")
    if not callee or text_of(callee.child_by_field_name("property")) not in _PROCEDURES:
        return False
    resolver = first(value.child_by_field_name("arguments"))
    is_inline = resolver is not None and resolver.type in FUNCTION_VALUES
    return is_inline or bool(_PROCEDURE_BUILDER.match(text_of(callee)))


def _outermost(table: Node) -> tuple[Node, list[Node]]:
    """The object that holds this one through entries and inline routers, and the keys that lead down from it."""
    keys: list[Node] = []
    for node in islice(ancestors(table), limits.EXPRESSION_DEPTH):
        if node.type == "pair":
            keys.insert(0, first(node) or node)
        elif node.type == "object":
            table = node
        elif node.type not in ("arguments", "call_expression"):
            break
    return table, keys


def _holder(table: Node) -> Node:
    """What the object is the value or the result of."""
    return next((node for node in ancestors(table) if node.type not in _AROUND_A_VALUE), table)


def _section(table: Node) -> str | None:
    """The key or the variable that holds the object, or a function that returns it."""
    holder = _holder(table)
    if holder.type in FUNCTION_VALUES:
        holder = _holder(holder)
    return key_of(first(holder)) if holder.type in ("pair", "variable_declarator") else None


def _is_state(table: Node) -> bool:
    """Whatever the middleware, zustand's state and its slices come from a function that takes `set`."""
    function = _holder(table)
    if function.type not in (*FUNCTION_VALUES, "function_declaration"):
        return False
    if (parameters := parameters_of(function)) and text_of(first(parameters[0]) or parameters[0]) in ("set", "_set"):
        return True
    for node in ancestors(function):
        if node.type not in ("arguments", "call_expression"):
            break
        if _STORE_MAKER.match(text_of(node.child_by_field_name("function"))):
            return True
    return False
