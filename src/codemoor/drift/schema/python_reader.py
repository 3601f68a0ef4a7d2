"""Turns a Python file into its facts."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from tree_sitter import Node

from codemoor.core import limits
from codemoor.drift.schema.python_facts import (
    ELEMENT,
    FIRST,
    Alternatives,
    Attribute,
    CallFacts,
    ClassFacts,
    Constant,
    DefinedClass,
    Display,
    Expression,
    FileFacts,
    FreeName,
    FunctionFacts,
    ImportedName,
    Key,
    Patch,
    TypedParameter,
)
from codemoor.drift.trees import arguments_of, children, field, tree_of
from codemoor.syntax.languages.python.scopes import (
    IMPORTS,
    MOST_BINDINGS,
    PythonScopes,
    caught,
    imported_names,
    source_of,
)
from codemoor.syntax.nodes import first, line_of, unwrapped
from codemoor.syntax.scopes import Binding, Scope, string_of, text_of

_BY_ARGUMENT = ("setattr", "contribute_to_class")
_PATCHERS = (*_BY_ARGUMENT, "add_to_class", "append_column", "add_property", "add_properties")
_DECLARES = re.compile(r"(?:Column|column|relationship|property)\(")
_EXPECTS_FAILURE = re.compile(rb"raises|Raises|suppress\(|expect_warn|\.throws")
_CATCHES_FAULT = re.compile(r"\b(?:TypeError|FieldError|FieldDoesNotExist|CompileError)\b")

_DEPTH = 2 * limits.EXPRESSION_DEPTH  # A link of a chain is an attribute and a call.
_DISPLAYS = ("dictionary", "list", "tuple", "set", "list_comprehension")
_NAMES_KEYS = frozenset({"keyword_argument", "dictionary_splat", *_DISPLAYS})
_WRITE = re.compile(r"create|update|insert|values$|save|exec|scalar|relation")
_COMPUTED_BODY = re.compile(r"\b(?:locals|vars)\(\)|\bexec\(")
_NARROWS = re.compile(r"(\w+)\.(?:filter|filter_by|exclude|where|values|order_by|using|returning)\(")
_RETURNS_MATTER = re.compile(r"Manager|Query|get_queryset|declared_attr|_args__|__table__")


def python_schema_facts(path: str, text: str) -> FileFacts:
    root = tree_of(path, text)
    return _SchemaReader(PythonScopes(root)).facts() if root else FileFacts({}, (), frozenset(), {}, (), ())


class _SchemaReader:
    def __init__(self, scopes: PythonScopes) -> None:
        self._scopes = scopes
        self._failing = _expected_failures(scopes)
        self._looping = {scopes.around(node) for node in scopes.nodes("for_statement", "while_statement")}
        self._setting_attributes: set[Scope] = set()
        self._returned: dict[Scope, list[Node]] = {}
        for statement in scopes.nodes("return_statement"):
            self._returned.setdefault(scopes.around(statement), []).extend(children(statement))
        self._read: dict[int, tuple[Expression, int]] = {}
        self._heights = [0]
        self._attributes: dict[tuple[int, str], Attribute] = {}
        self._free: dict[str, FreeName] = {}
        self._functions: dict[FunctionFacts, FunctionFacts] = {}

    def facts(self) -> FileFacts:
        scopes = self._scopes
        # Patches come first, since finding them marks the functions that set attributes.
        patches = tuple(one for patch in (*self._assigned_patches(), *self._called_patches()) for one in _spread(patch))
        calls = (self._expression(node) for node in scopes.nodes("call") if _names_keys(node))
        return FileFacts(
            calls=tuple(call for call in calls if isinstance(call, CallFacts) and _may_write(call)),
            names=self._members(scopes.module),
            stars=tuple(scopes.star_imports),
            libraries=frozenset(_libraries(scopes)),
            classes={scope.node.start_byte: self._class(scope) for scope in scopes.all if scope.kind == "class"},
            patches=patches,
        )

    def _assigned_patches(self) -> Iterator[Patch]:
        for node in self._scopes.nodes("assignment", "augmented_assignment"):
            left = field(node, "left")
            owner = field(left, "object")
            if owner and text_of(owner) != "self":
                scope, target = self._scopes.around(node), self._expression(owner)
                self._setting_attributes.add(scope)
                if scope.kind == "module" or _is_named(target) or _DECLARES.search(text_of(field(node, "right"))):
                    yield Patch(target, text_of(field(left, "attribute")))

    def _called_patches(self) -> Iterator[Patch]:
        for node in self._scopes.nodes("call"):
            function = field(node, "function")
            verb = text_of(function if function and not function.child_count else field(function, "attribute"))
            if verb in _PATCHERS and isinstance(call := self._expression(node), CallFacts):
                patch = _patch(verb, call)
                if not (isinstance(patch.target, TypedParameter) and patch.target.is_instance):
                    self._setting_attributes.add(self._scopes.around(node))
                    yield patch
            elif self._runs_at_start(node) and isinstance(call := self._expression(node), CallFacts) and call.of:
                yield from (Patch(one, "", call.of) for one in call.given if not isinstance(one, str | None))

    def _runs_at_start(self, call: Node) -> bool:
        scope = self._scopes.around(call)
        is_early = scope.kind == "module" or text_of(scope.name) == "ready"
        return is_early and call.parent is not None and call.parent.type == "expression_statement"

    def _members(self, scope: Scope) -> dict[str, Expression]:
        names = (name for name in scope.bindings if not name.startswith("."))
        return {name: self._bound(name, self._scopes.final(name, scope)) for name in names}

    def _class(self, scope: Scope) -> ClassFacts:
        node = scope.node
        bases, keywords = self._arguments(field(node, "superclasses"))
        statements = [one for one in children(field(node, "body")) if not one.type.endswith("_definition")]
        is_computed = (
            scope in self._looping or node.has_error or any(_COMPUTED_BODY.search(text_of(one)) for one in statements)
        )
        return ClassFacts(
            name=text_of(field(node, "name")),
            line=line_of(node),
            bases=bases,
            keywords=keywords,
            decorators=tuple(self._expression(one) for one in self._scopes.decorators(node)),
            members=self._members(scope),
            is_computed=is_computed,
        )

    def _expression(self, node: Node | None) -> Expression:
        """Names are replaced by their values, so the height of a result is limited as well as the depth of the walk."""
        if not node or len(self._heights) > _DEPTH:
            return None
        node = unwrapped(node)
        if node.id not in self._read:
            self._read[node.id] = None, 0
            self._heights.append(0)
            value = self._convert(node)
            height = self._heights.pop() + 1
            self._read[node.id] = (value, height) if height <= _DEPTH else (None, 0)
        value, height = self._read[node.id]
        self._heights[-1] = max(self._heights[-1], height)
        return value

    def _convert(self, node: Node) -> Expression:
        match node.type:
            case "identifier":
                return self._bound(text_of(node), self._scopes.reaching(node))
            case "attribute":
                return self._attribute(self._expression(field(node, "object")), text_of(field(node, "attribute")))
            case "call":
                return self._call(node)
            case "subscript" | "generic_type":
                return self._attribute(self._expression(children(node)[0]), ELEMENT)
            case "await":
                return self._expression(children(node)[0])
            case "none" | "true" | "false":
                return Constant(text_of(node))
            case "function_definition":
                return self._function(node)
            case "list_comprehension":
                return Display((Key("", line_of(node), self._expression(field(node, "body"))),), False)
            case kind if kind in _DISPLAYS:
                return Display(tuple(self._key(one) for one in children(node)), kind == "dictionary")
        return string_of(node)

    def _attribute(self, of: Expression, name: str) -> Attribute:
        """Equal expressions are one object, which is stored once and resolved once."""
        return self._attributes.setdefault((id(of), name), Attribute(of, name))

    def _call(self, node: Node) -> Expression:
        function = self._expression(field(node, "function"))
        arguments, keywords = self._arguments(field(node, "arguments"))
        if isinstance(function, FreeName) and function.name == "dict" and not arguments:
            return Display(keywords, True)
        return CallFacts(function, arguments, keywords, line_of(node), self._may_raise(node))

    def _may_raise(self, call: Node) -> bool:
        return bisect_right(self._failing, call.start_byte) % 2 == 1

    def _arguments(self, node: Node | None) -> tuple[tuple[Expression, ...], tuple[Key, ...]]:
        arguments, keywords = [], []
        for one in children(node) if node and node.type == "argument_list" else ():
            if one.type in ("keyword_argument", "dictionary_splat"):
                value = self._expression(field(one, "value"))
                keywords.append(Key(text_of(field(one, "name")), line_of(one), value))
            else:
                arguments.append(self._expression(one))
        return tuple(arguments), tuple(keywords)

    def _key(self, node: Node) -> Key:
        value = self._expression(field(node, "key") or node)
        if isinstance(value, str):
            return Key(value, line_of(node))
        if node.type == "pair" and isinstance(value, Attribute) and value.name != ELEMENT:
            return Key(value.name, line_of(node), None, value.of or Constant("None"))
        return Key("", line_of(node), value)

    def _bound(self, name: str, bindings: list[Binding]) -> Expression:
        if not bindings:
            return self._free.setdefault(name, FreeName(name))
        if 1 < len(bindings) <= MOST_BINDINGS:
            bindings = [one for one in bindings[:-1] if not _narrows(name, one)] + bindings[-1:]
        options = tuple(self._value(one) for one in bindings[: limits.EXPRESSION_DEPTH])
        if len(options) < len(bindings):
            return None
        return options[0] if len(options) == 1 else Alternatives(options)

    def _value(self, binding: Binding) -> Expression:
        match binding.kind, binding.keys:
            case "import", keys:
                return ImportedName(binding.module, *map(str, keys))
            case "class", _:
                return DefinedClass(binding.site.start_byte)
            case "function", _:
                return self._expression(binding.site)
            case "parameter", ():
                return self._parameter(binding)
            case "item", () if binding.site.type == "for_statement":
                return self._attribute(self._expression(binding.value), ELEMENT)
            case "variable", (0,):
                return self._attribute(self._expression(binding.value), FIRST)
            case "variable", ():
                value = self._expression(binding.value)
                # A dictionary or list that has a name may have been changed since.
                may_differ = isinstance(value, Display) and self._scopes.around(binding.site).kind != "class"
                return None if may_differ else value
        return None

    def _parameter(self, binding: Binding) -> Expression:
        method = self._scopes.receivers.get(binding)
        if method and method.parent:
            return TypedParameter(DefinedClass(method.parent.node.start_byte), text_of(binding.node) == "self")
        return TypedParameter(self._expression(first(binding.type)), True) if binding.type else None

    def _function(self, node: Node) -> FunctionFacts:
        scope, outer = self._scopes.opened_by(node), self._scopes.around(node)
        is_method, decorators = outer.kind == "class", self._scopes.decorators(node)
        function = FunctionFacts(
            bool(decorators), _takes(node) if is_method else None, (), scope in self._setting_attributes
        )
        if is_method and scope in self._returned:
            heads = (*decorators, scope.name, outer.name, field(outer.node, "superclasses"))
            if _RETURNS_MATTER.search(" ".join(map(text_of, heads))):
                return function._replace(returns=tuple(map(self._expression, self._returned[scope])))
        return self._functions.setdefault(function, function)


def _libraries(scopes: PythonScopes) -> Iterator[str]:
    for statement in scopes.nodes(*IMPORTS):
        source = source_of(statement)
        for module in [source] if source else imported_names(statement):
            yield module.partition(".")[0]


def _expected_failures(scopes: PythonScopes) -> list[int]:
    """The starts and ends, in turn, of the stretches of code that are expected to raise."""
    bounds: list[int] = []
    for node in scopes.nodes("with_statement", "try_statement", "function_definition", "lambda", "assignment"):
        if (not bounds or node.start_byte >= bounds[-1]) and _is_expected_to_fail(node, scopes):
            body = None if node.type == "with_statement" else field(node, "body")
            bounds += (body or node).byte_range
    return bounds


def _is_expected_to_fail(node: Node, scopes: PythonScopes) -> bool:
    if node.type == "with_statement":
        return bool(_EXPECTS_FAILURE.search(children(node)[0].text or b""))
    if node.type == "try_statement":
        return any(map(_CATCHES_FAULT.search, caught(node)))
    if node.type == "assignment":
        # A statement that is kept in a variable fails later, where it runs.
        value = field(node, "right")
        if not (value and value.type == "call" and ".values(" in text_of(value)):
            return False
    # A function within a test is often there to be handed to `assertRaises`.
    test = scopes.around(node).node
    start = node.end_byte - test.start_byte if node.type == "assignment" else 0
    return test.type == "function_definition" and bool(_EXPECTS_FAILURE.search(test.text or b"", start))


def _patch(verb: str, call: CallFacts) -> Patch:
    target, name = call.argument(0), call.argument(1, "name")
    if verb not in _BY_ARGUMENT and isinstance(call.of, Attribute):
        target, name = call.of.of, call.argument(0)
    if verb == "append_column" and isinstance(name, CallFacts):
        name = name.argument(0)
    return Patch(target, name if isinstance(name, str) else "")


def _spread(patch: Patch) -> list[Patch]:
    """A patch of each item in a written list is a patch of them all."""
    target = patch.target
    if isinstance(target, Attribute) and target.name == ELEMENT and isinstance(target.of, Display):
        return [patch._replace(target=key.value) for key in target.of.keys]
    return [patch]


def _is_named(target: Expression) -> bool:
    while isinstance(target, Attribute) and target.name != ELEMENT:
        target = target.of
    return isinstance(target, ImportedName | DefinedClass | FreeName) or (
        isinstance(target, TypedParameter) and not target.is_instance
    )


def _names_keys(call: Node) -> bool:
    verb = text_of(field(field(call, "function"), "attribute"))
    arguments = arguments_of(call)
    if verb.startswith("assert") or not arguments:
        return False
    if any(one.type in _NAMES_KEYS for one in arguments):
        return True
    return bool(_WRITE.search(verb)) and arguments[-1].type != "string"


def _may_write(call: CallFacts) -> bool:
    """Most calls are to methods, and most methods write nothing. Leaving them out keeps the facts quick to load."""
    callee = call.of
    if isinstance(callee, Attribute) and (_WRITE.search(callee.name) or callee.name == "Table"):
        return True
    while isinstance(callee, Attribute):
        callee = callee.of
    is_method = callee is not call.of and not isinstance(callee, ImportedName | FreeName)
    return bool(call.keywords or _WRITE.search(getattr(callee, "name", ""))) and not is_method


def _narrows(name: str, binding: Binding) -> bool:
    """`rows = rows.filter(...)` leaves `rows` what it was."""
    found = _NARROWS.match(text_of(binding.value)) if binding.kind == "variable" and not binding.keys else None
    return bool(found and found[1] == name)


def _takes(function: Node) -> frozenset[str] | None:
    """The keywords that a method uses itself, provided that it hands the rest to `super()`."""
    parameters = [text_of(one) for one in children(field(function, "parameters"))[1:]]
    names = {found[0] for one in parameters if (found := re.match(r"\w+", one))}
    spread = re.match(r"\*\*(\w+)", parameters[-1]) if parameters else None
    if not spread:
        return frozenset(names)
    rest = spread[1]
    body, method = text_of(field(function, "body")), re.escape(text_of(field(function, "name")))
    named = rf"""\b{rest}(?:\.(?:pop|get|setdefault)\(\s*|\[)["'](\w+)["']|["'](\w+)["'] (?:not )?in {rest}\b"""
    names.update(taken or tested for taken, tested in re.findall(named, body))
    handed_on = rf"\bsuper\([\w, ]*\)\.{method}\([^()]*?\*\*{rest}\b"
    remainder, times_handed_on = re.subn(handed_on, "", re.sub(named, "", body))
    return frozenset(names) if times_handed_on and not re.search(rf"\b{rest}\b", remainder) else None
