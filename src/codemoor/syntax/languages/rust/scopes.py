"""Binds Rust's names. An item is visible in its whole block, and a local from the end of its `let`."""

from tree_sitter import Node

from codemoor.core import limits
from codemoor.syntax.links import ScopeKind
from codemoor.syntax.nodes import first, last, of_type, parts
from codemoor.syntax.scopes import Binding, BindingKind, Scope, Scopes, text_of, visits

WILDCARD = "*"

_LETS = ("let_declaration", "let_condition")
_TYPES: dict[str, ScopeKind] = {
    "enum_item": "class",
    "impl_item": "extension",
    "struct_item": "class",
    "trait_item": "interface",
    "union_item": "class",
}


class RustScopes(Scopes):
    """A local is bound as `local(name)` and a macro as "name!", since both may share a name with an item.
    An import has the first name of its path as its module, and the others as its keys."""

    member_fields = {"scoped_identifier": ("path", "name")}  # noqa: RUF012

    def __init__(self, root: Node) -> None:
        self._members: dict[int, Scope] = {}
        """For the body of each trait and `impl`, the scope of its items."""
        super().__init__(root)

    def reaching(self, use: Node) -> list[Binding]:
        name, after = local(text_of(use)), use.next_sibling
        scope = self.declaring(name, self.around(use))
        # In `env::var`, `env` is never a local.
        return scope.bindings[name] if scope and not (after and after.type == "::") else super().reaching(use)

    def constant(self, use: Node) -> Binding | None:
        """Never a local, which may be changed through a reference."""
        binding = super().constant(use)
        return None if binding and binding.site.type in (*_LETS, "match_arm") else binding

    @visits("use_declaration")
    def _use(self, node: Node, scope: Scope) -> None:
        block = _block_of(scope)
        waiting: list[tuple[Node | None, list[str]]] = [(node.child_by_field_name("argument"), [])]
        while waiting:
            tree, prefix = waiting.pop()
            if tree is None or len(prefix) > limits.EXPRESSION_DEPTH:
                continue
            if tree.type == "use_list":
                waiting += [(one, prefix) for one in reversed(parts(tree))]
            elif tree.type == "scoped_use_list":
                waiting.append((tree.child_by_field_name("list"), prefix + names_in(tree.child_by_field_name("path"))))
            elif tree.type == "use_wildcard":
                self._import(block, WILDCARD, prefix + names_in(first(tree)), node)
            elif tree.type == "use_as_clause":
                self._import(block, text_of(last(tree)), prefix + names_in(first(tree)), tree)
            else:
                self._import(block, "", prefix + names_in(tree), tree)

    def _import(self, scope: Scope, alias: str, path: list[str], site: Node) -> None:
        if len(path) > 1 and path[-1] == "self":
            path = path[:-1]
        if path:
            self.bind(scope, Binding(site, "import", site, keys=tuple(path[1:]), module=path[0]), alias or path[-1])

    @visits("mod_item")
    def _module(self, node: Node, scope: Scope) -> None:
        name = node.child_by_field_name("name")
        if node.child_by_field_name("body"):
            self.open("module", node, scope, name)
        if name:
            self.bind(_block_of(scope), Binding(name, "type", node))

    @visits(*_TYPES)
    def _type(self, node: Node, scope: Scope) -> None:
        name, body = node.child_by_field_name("name"), node.child_by_field_name("body")
        # No code sees a type's members by their bare names, so their scope is empty. The block has type parameters.
        members = self.open(_TYPES[node.type], node, scope, name, (node.start_byte, node.start_byte))
        self.open("block", node, scope)
        if body:
            self._members[body.id] = members
        if name:
            self.bind(_block_of(scope), Binding(name, "class", node))

    @visits("type_parameter", "where_predicate")
    def _type_parameter(self, node: Node, scope: Scope) -> None:
        if (name := first(node)) and name.type == "type_identifier":
            self.bind(scope, Binding(name, "type", node, type=node.child_by_field_name("bounds")))

    @visits("type_item")
    def _alias(self, node: Node, scope: Scope) -> None:
        name = node.child_by_field_name("name")
        self.open("alias", node, scope, name)
        if name:
            self.bind(self._holder(node, scope), Binding(name, "class", node))

    @visits("const_item", "static_item")
    def _constant(self, node: Node, scope: Scope) -> None:
        name, value, written = map(node.child_by_field_name, ("name", "value", "type"))
        if name:
            self.bind(self._holder(node, scope), Binding(name, "variable", node, value, type=written))

    @visits("function_item", "function_signature_item", "macro_definition", "closure_expression")
    def _function(self, node: Node, scope: Scope) -> None:
        name = node.child_by_field_name("name")
        inside = self.open("function", node, scope, name)
        if name:
            mark = "!" if node.type == "macro_definition" else ""
            self.bind(self._holder(node, scope), Binding(name, "function", node), text_of(name) + mark)
        for one in parts(node.child_by_field_name("parameters")):
            if one.type == "self_parameter":
                self.bind(inside, Binding(one, "parameter", one), local("self"))
            elif one.type == "parameter":
                self._match(inside, one.child_by_field_name("pattern"), "parameter", one, None, last(one))
            else:
                self._match(inside, one, "parameter", one, None)

    def _holder(self, item: Node, scope: Scope) -> Scope:
        return (item.parent and self._members.get(item.parent.id)) or _block_of(scope)

    @visits("block", "if_expression", "while_expression")
    def _block(self, node: Node, scope: Scope) -> None:
        self.open("block", node, scope)

    @visits(*_LETS)
    def _let(self, node: Node, scope: Scope) -> None:
        pattern, value, written = map(node.child_by_field_name, ("pattern", "value", "type"))
        after = self.open("block", node, scope, span=(node.end_byte, scope.end))
        self._match(after, pattern, "variable", node, value, written)

    @visits("match_expression")
    def _arms(self, node: Node, scope: Scope) -> None:
        matched = node.child_by_field_name("value")
        for arm in of_type(node.child_by_field_name("body"), "match_arm"):
            pattern = first(arm.child_by_field_name("pattern"))
            self._match(self.open("block", arm, scope), pattern, "variable", arm, matched)

    @visits("for_expression")
    def _loop(self, node: Node, scope: Scope) -> None:
        pattern, items, body = map(node.child_by_field_name, ("pattern", "value", "body"))
        if body:
            self._match(self.open("block", node, scope, span=body.byte_range), pattern, "item", node, items)

    def _match(
        self,
        scope: Scope,
        pattern: Node | None,
        kind: BindingKind,
        site: Node,
        value: Node | None,
        written: Node | None = None,
    ) -> None:
        """A name inside a larger pattern has one unknown key."""
        waiting = [pattern] if pattern else []
        while waiting:
            node = waiting.pop()
            if node.type in ("identifier", "shorthand_field_identifier", "self"):
                if not (name := text_of(node))[:1].isupper():
                    keys = () if node == pattern else (None,)
                    self.bind(scope, Binding(node, kind, site, value, keys, written), local(name))
            elif node.type in ("tuple_struct_pattern", "struct_pattern"):
                waiting += parts(node)[1:]
            elif node.type == "field_pattern":
                waiting += parts(node)[-1:]
            elif node.type.endswith("_pattern"):
                waiting += parts(node)


def local(name: str) -> str:
    return f"${name}"


def names_in(path: Node | None) -> list[str]:
    """The names of a path, without type arguments. `<T as Trait>::f` gives the trait's."""
    names: list[str] = []
    while path and len(names) < limits.EXPRESSION_DEPTH:
        if path.type in ("scoped_identifier", "scoped_type_identifier"):
            names.append(text_of(path.child_by_field_name("name")))
            path = path.child_by_field_name("path")
        elif path.type.startswith("generic_") or path.type == "bracketed_type":
            path = first(path)
        elif path.type == "qualified_type":
            path = last(path)
        else:
            names.append("" if path.named_child_count else text_of(path))
            break
    return names[::-1]


def _block_of(scope: Scope) -> Scope:
    """Without the scopes that its `let`s opened."""
    while scope.parent and scope.node.type in _LETS:
        scope = scope.parent
    return scope
