"""The scopes of a JavaScript or TypeScript file, the names that they bind, and what the file imports and exports."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from tree_sitter import Node

from codemoor.syntax.nodes import first, last, of_type, parts, unwrapped
from codemoor.syntax.scopes import Binding, BindingKind, Keys, Scope, Scopes, string_of, text_of, visits

FUNCTION_VALUES = ("arrow_function", "function_expression", "generator_function")
_DECLARED_FUNCTIONS = ("function_declaration", "generator_function_declaration")
FUNCTIONS = (*FUNCTION_VALUES, *_DECLARED_FUNCTIONS, "method_definition")
METHODS = ("method_definition", "method_signature", "abstract_method_signature")
SIGNATURES = ("function_signature", "function_type", "call_signature", "construct_signature")
CLASSES = ("class_declaration", "abstract_class_declaration", "class")
INTERFACES = ("interface_declaration", "object_type")
NAMES = (
    "identifier",
    "type_identifier",
    "shorthand_property_identifier",
    "shorthand_property_identifier_pattern",
    "this",
)
_FIELDS = ("public_field_definition", "field_definition", "property_signature")

TYPE = "type "
"""Stands before the name of a type, a namespace or a `declare`, so that it hides no variable of the same name."""
REST = "..."
"""The key that leads to `others` in `{a, ...others}`."""
WHOLE = ""
"""The name of the export in `module.exports = value` and `export = value`."""
WILDCARD = "*"
"""The name of the export in `export * from "module"`."""

_LOGICAL_ASSIGNMENTS = ("??=", "||=", "&&=")
_DEFAULT_EXPORT = re.compile(r"\.default(?![\w$])")


class ModuleImport(NamedTuple):
    module: str
    site: Node
    """The statement, or the call of `require` or `import`."""
    source: Node
    """The string that names the module."""


class ScriptScopes(Scopes):
    """A class or interface opens two scopes: one that binds its members, and one for the code in its body."""

    name_types = ("identifier", "shorthand_property_identifier", "this")

    def __init__(self, root: Node) -> None:
        self.imports: list[ModuleImport] = []
        self.exports: list[tuple[str, Binding]] = []
        """Each under the name that importers use. It has a value, or else comes from a module."""
        self.properties: dict[str, list[Binding]] = {}
        """The assignments to properties other than a class's own, by their text, such as "api.router"."""
        self._given_names: dict[int, Node] = {}
        """By the id of a function or class: the variable or property that it is assigned to."""
        self._ambient_end = 0
        """Where the last `declare` statement ends."""
        super().__init__(root)
        self.loaded: dict[int, str] = {}
        """By the id of a call of `require` or `import`: the module that it names, or nothing when that is computed."""
        for call in self.nodes("call_expression"):
            if source := _loaded_by(call):
                self.loaded[call.id] = self._note_import(call, source)

    def constant(self, use: Node) -> Binding | None:
        """A bare `let name` gives no value, so a name that is assigned once after it is a constant too."""
        given = [one for one in self.reaching(use) if one.value or one.kind != "variable"]
        return given[0] if len(given) == 1 else None

    def types(self, use: Node) -> list[Binding]:
        """Like `reaching`, for a name that stands in a type."""
        name = text_of(use)
        for written in (TYPE + name, name):
            if scope := self.declaring(written, self.around(use)):
                return scope.bindings[written]
        return []

    def fields(self, access: Node) -> list[Binding]:
        """The bindings of `this.name` in the class around it."""
        members = self._members(access)
        return members.bindings.get(text_of(last(access)), []) if members else []

    def dotted(self, node: Node | None) -> str:
        """A module and its default export have the same path."""
        return _DEFAULT_EXPORT.sub("", super().dotted(node), count=1)

    def last_step(self, node: Node) -> tuple[Node | None, str]:
        field = node.child_by_field_name
        match node.type:
            case "member_expression":
                return field("object"), f".{text_of(field('property'))}"
            case "subscript_expression":
                return field("object"), f".{self.string(field('index'))}"
            case "call_expression":
                return (None, self.loaded[node.id]) if node.id in self.loaded else (field("function"), "()")
            case "meta_property":
                return None, text_of(node)
        return None, ""

    # Scopes

    @visits("statement_block", "for_statement", "switch_body")
    def _block(self, node: Node, scope: Scope) -> None:
        is_namespace_body = scope.kind == "object" and scope.end == node.end_byte
        if not is_namespace_body:
            self.open("block", node, scope)

    @visits("catch_clause")
    def _catch(self, node: Node, scope: Scope) -> None:
        inside = self.open("block", node, scope)
        for name, keys in names_in(node.child_by_field_name("parameter")):
            self.bind(inside, Binding(name, "alias", node, keys=keys))

    @visits("for_in_statement")
    def _loop(self, node: Node, scope: Scope) -> None:
        inside = self.open("block", node, scope)
        keyword = node.child_by_field_name("kind")
        items = node.child_by_field_name("right") if of_type(node, "of") else None
        for name, keys in names_in(node.child_by_field_name("left")):
            binding = Binding(name, "item", node, items, keys)
            if keyword is None:
                self.assign(scope, binding)
            else:
                self.bind(_hoisted(scope) if keyword.type == "var" else inside, binding)

    @visits(*FUNCTIONS, *METHODS, *SIGNATURES)
    def _function(self, node: Node, scope: Scope) -> None:
        kind, name = node.type, node.child_by_field_name("name")
        is_getter = kind in METHODS and of_type(node, "get")
        inside = self.open("property" if is_getter else "function", node, scope, self._given_names.get(node.id, name))
        members = self._members_beside(node, scope) if kind in METHODS else None
        if name and members:
            if name.type.endswith("identifier") and not of_type(node, "set"):
                self.bind(members, Binding(name, "function", node))
        elif name and kind == "function_signature":
            self._bind_type(scope, Binding(name, "function", node))
        elif name and kind not in METHODS:
            self.bind(inside if kind in FUNCTION_VALUES else scope, Binding(name, "function", node))
        if kind != "arrow_function" and not members:
            self.bind(inside, Binding(node, "unknown", node), "this")
        for parameter in parameters_of(node):
            annotation = parameter.child_by_field_name("type")
            for written, keys in names_in(parameter):
                binding = Binding(written, "parameter", parameter, keys=keys, type=annotation)
                self.bind(inside, binding)
                if members and of_type(parameter, "accessibility_modifier", "readonly"):
                    self.bind(members, replace(binding, value=parameter.child_by_field_name("value")))

    @visits(*CLASSES, *INTERFACES)
    def _class(self, node: Node, scope: Scope) -> None:
        name, is_class = node.child_by_field_name("name"), node.type in CLASSES
        self.open("class" if is_class else "interface", node, scope, self._given_names.get(node.id, name))
        body = self.open("block", node, scope)
        self.bind(body, Binding(node, "class", node), "this")
        if name and is_class:
            self.bind(body if node.type == "class" else scope, Binding(name, "class", node))
        elif name:
            self._bind_type(scope, Binding(name, "type", node))

    @visits(*_FIELDS)
    def _field(self, node: Node, scope: Scope) -> None:
        field = node.child_by_field_name
        name, members = field("name") or field("property"), self._members_beside(node, scope)
        if name and members and name.type.endswith("identifier"):
            self._give_name(field("value"), name)
            self.bind(members, Binding(name, "variable", node, field("value"), type=field("type")))

    @visits("internal_module", "module", "type_alias_declaration", "enum_declaration")
    def _namespace_or_type(self, node: Node, scope: Scope) -> None:
        name = node.child_by_field_name("name")
        self.open("object" if node.type.endswith("module") else "alias", node, scope, name)
        if name:
            self._bind_type(scope, Binding(name, "type", node))

    # Variables

    @visits("type_parameter")
    def _type_parameter(self, node: Node, scope: Scope) -> None:
        if name := node.child_by_field_name("name"):
            self._bind_type(scope, Binding(name, "parameter", node, type=node.child_by_field_name("constraint")))

    @visits("ambient_declaration")
    def _ambient(self, node: Node, _scope: Scope) -> None:
        self._ambient_end = node.end_byte

    @visits("lexical_declaration", "variable_declaration", "using_declaration")
    def _variables(self, node: Node, scope: Scope) -> None:
        if node.type == "variable_declaration":
            scope = _hoisted(scope)
        # `declare const process: ...` describes the global, and does not hide it.
        bind = self._bind_type if node.start_byte < self._ambient_end else self.bind
        for declarator in of_type(node, "variable_declarator"):
            pattern, annotation, value = map(declarator.child_by_field_name, ("name", "type", "value"))
            self._give_name(value, pattern)
            for name, keys in names_in(pattern):
                bind(scope, Binding(name, "variable", declarator, value, keys, annotation))

    @visits("assignment_expression")
    def _assignment(self, node: Node, scope: Scope) -> None:
        target, value = node.child_by_field_name("left"), node.child_by_field_name("right")
        self._assign(target, "variable", node, value, scope)
        if not (target and value and target.type == "member_expression"):
            return
        name, owner = last(target) or target, text_of(first(target))
        if (owner, text_of(name)) == ("module", "exports"):
            self.exports.append((WHOLE, Binding(name, "variable", node, value)))
            return
        if owner in ("exports", "module.exports"):
            self.exports.append((text_of(name), Binding(name, "variable", node, value)))
        if value.type in FUNCTION_VALUES:
            self._give_name(value, name)

    @visits("augmented_assignment_expression", "update_expression")
    def _change(self, node: Node, scope: Scope) -> None:
        if of_type(node, *_LOGICAL_ASSIGNMENTS):
            self._assign(first(node), "variable", node, last(node), scope)
        else:
            self._assign(first(node), "unknown", node, None, scope)

    @visits("pair")
    def _pair(self, node: Node, _scope: Scope) -> None:
        self._give_name(node.child_by_field_name("value"), node.child_by_field_name("key"))

    def _assign(self, target: Node | None, kind: BindingKind, site: Node, value: Node | None, scope: Scope) -> None:
        for name, keys in names_in(target):
            self.assign(scope, Binding(name, kind, site, value, keys))
        if target and target.type == "member_expression":
            binding = Binding(last(target) or target, kind, site, value)
            if members := self._members(target):
                self.bind(members, binding)
            else:
                self.properties.setdefault(text_of(target), []).append(binding)

    def _bind_type(self, scope: Scope, binding: Binding) -> None:
        self.bind(scope, binding, TYPE + text_of(binding.node))

    def _give_name(self, value: Node | None, name: Node | None) -> None:
        if value and name and (value.type in FUNCTION_VALUES or value.type == "class"):
            self._given_names[value.id] = name

    def _members(self, access: Node) -> Scope | None:
        """For `this.name` in a class, the scope of that class's members."""
        owner = access.child_by_field_name("object") if access.type == "member_expression" else None
        this = self.constant(owner) if owner and owner.type == "this" else None
        return self.opened_by(this.site) if this and this.kind == "class" else None

    def _members_beside(self, member: Node, body: Scope) -> Scope | None:
        """The scope of the members of its class or interface. None for the method of an object."""
        members = self.opened_by(body.node)
        if members is None or members is body or (member.parent and member.parent.type == "object"):
            return None
        return members

    # Imports and exports

    @visits("import_statement")
    def _import(self, node: Node, scope: Scope) -> None:
        clause = first(node) or node
        module = self._note_import(node, node.child_by_field_name("source") or clause.child_by_field_name("source"))
        for name, keys in _imported_by(clause):
            self.bind(scope, Binding(name, "import", node, keys=keys, module=module))

    @visits("export_statement")
    def _export(self, node: Node, scope: Scope) -> None:
        module = self._note_import(node, node.child_by_field_name("source"))
        if module and of_type(node, "*"):
            self.exports.append((WILDCARD, Binding(node, "import", node, module=module)))
        for clause in of_type(node, "namespace_export"):
            self.exports.append((key_of(last(clause)) or "", Binding(clause, "import", node, module=module)))
        for specifier in (one for clause in of_type(node, "export_clause") for one in parts(clause)):
            local = specifier.child_by_field_name("name") or specifier
            binding = Binding(local, "variable", node, local)
            if module:
                binding = Binding(local, "import", node, keys=(key_of(local),), module=module)
            self.exports.append((key_of(specifier.child_by_field_name("alias")) or key_of(local) or "", binding))
        # In a namespace, a declaration is a member whether it is exported or not.
        if scope is self.module:
            self._export_declared(node)

    def _export_declared(self, statement: Node) -> None:
        default = next(iter(of_type(statement, "default")), None)
        if declaration := statement.child_by_field_name("declaration"):
            for name in _declared_by(declaration):
                self.exports.append(
                    ("default" if default else text_of(name), Binding(name, "variable", statement, name))
                )
        elif default:
            value = statement.child_by_field_name("value")
            self._give_name(value, default)
            self.exports.append(("default", Binding(default, "variable", statement, value)))
        elif of_type(statement, "="):
            self.exports.append((WHOLE, Binding(statement, "variable", statement, first(statement))))

    def _note_import(self, site: Node, source: Node | None) -> str:
        module = string_of(source) or ""
        if source and module:
            self.imports.append(ModuleImport(module, site, source))
        return module


def _loaded_by(call: Node) -> Node | None:
    """The argument of `require(...)` or `import(...)`. None for any other call."""
    callee = call.child_by_field_name("function")
    if callee and callee.type in ("identifier", "import") and callee.text in (b"require", b"import"):
        return first(call.child_by_field_name("arguments"))
    return None


def parameters_of(function: Node) -> list[Node]:
    lone = function.child_by_field_name("parameter")
    return [lone] if lone else parts(function.child_by_field_name("parameters"))


def key_of(node: Node | None) -> str | None:
    """The name that a property's key spells. None when it is computed."""
    if node and (node.type.endswith(("identifier", "identifier_pattern")) or node.type in ("number", "default")):
        return text_of(node)
    return string_of(node)


def names_in(pattern: Node | None) -> Iterator[tuple[Node, Keys]]:
    """The names that a pattern or a parameter binds, each with the keys that lead to it."""
    waiting: list[tuple[Node | None, Keys]] = [(pattern, ())]
    while waiting:
        node, keys = waiting.pop()
        if node is None:
            continue
        node = unwrapped(node)
        match node.type:
            case "identifier" | "type_identifier" | "this":
                yield node, keys
            case "shorthand_property_identifier_pattern":
                yield node, (*keys, text_of(node))
            case "pair_pattern":
                waiting.append((last(node), (*keys, key_of(first(node)))))
            case "object_pattern":
                waiting += [(entry, keys) for entry in reversed(parts(node))]
            case "array_pattern":
                # A hole in the pattern would shift the positions, so they only say that this is an item.
                waiting += [(item, keys if item.type == "rest_pattern" else (*keys, 0)) for item in parts(node)]
            case "rest_pattern":
                waiting.append((first(node), (*keys, REST)))
            case "assignment_pattern" | "object_assignment_pattern":
                waiting.append((first(node), keys))
            case "required_parameter" | "optional_parameter":
                waiting.append((node.child_by_field_name("pattern"), keys))


def _hoisted(scope: Scope) -> Scope:
    """Where a `var` is declared."""
    while scope.kind == "block" and scope.parent:
        scope = scope.parent
    return scope


def _imported_by(clause: Node) -> Iterator[tuple[Node, Keys]]:
    for part in parts(clause):
        if part.type == "identifier":
            yield part, ("default",) if clause.type == "import_clause" else ()
        elif part.type == "namespace_import":
            yield last(part) or part, ()
        for specifier in of_type(part, "import_specifier"):
            yield last(specifier) or specifier, (key_of(specifier.child_by_field_name("name")),)


def _declared_by(declaration: Node) -> Iterator[Node]:
    if declaration.type == "ambient_declaration":
        declaration = first(declaration) or declaration
    for declarator in of_type(declaration, "variable_declarator") or [declaration]:
        for name, _ in names_in(declarator.child_by_field_name("name")):
            yield name
