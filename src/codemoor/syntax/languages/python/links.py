"""Reads the imports, classes, calls and values of Python for the graph."""

import re

from tree_sitter import Node

from codemoor.core import limits
from codemoor.syntax.languages.python.guards import ROUTERS, Routers
from codemoor.syntax.languages.python.scopes import COMPREHENSIONS, IMPORTS, PythonScopes, imported_names, source_of
from codemoor.syntax.links import (
    EXTENDS,
    FILE,
    LITERAL,
    NOTHING,
    PUBLIC,
    RETURNS,
    WILDCARDS,
    Defined,
    Either,
    Expression,
    Facts,
    Holding,
    Item,
    MemberOf,
    Module,
    Name,
    Result,
    Super,
    Typed,
    members,
)
from codemoor.syntax.nodes import first, last, of_type, parts
from codemoor.syntax.reader import Place, Reader
from codemoor.syntax.scopes import Binding, Scope, string_of, visits
from codemoor.syntax.symbols import ParsedFile

_LISTS = re.compile(
    r"[Ll]ist|[Ss]et|[Ff]rozen[Ss]et|[Dd]eque|(Mutable)?Sequence|Collection|(Async)?(Iterable|Iterator|Generator)"
)
_MAPS = re.compile(r"[Dd]ict|[Dd]efault[Dd]ict|OrderedDict|(Mutable)?Mapping")
_TRANSPARENT = ("Annotated", "Awaitable", "ClassVar", "Final", "Optional")
_UNTELLING = ("TypeAlias", "Final", *ROUTERS)
"""Annotations that say less than the value does."""
_EMPTY_BASES = ("ABC", "Generic", "Protocol", "object")
_CLASS_METHODS = ("__new__", "__init_subclass__")
_LITERALS = ("string", "concatenated_string", "integer", "float", "list", "dictionary", "set", "tuple")
_QUOTED_TYPE = re.compile(r"""["'](?:Optional\[)?([A-Za-z_][\w.]*)(?:\[.*|\]| \| None)?["']""")
_TYPE_NAME = re.compile(r"""Literal\[[^]]*|["'][^"']*["']|([^\W\d]\w*(?:\.\w+)*)""")
_TYPING = re.compile(rf"Annotated|Callable|Optional|Tuple|Type|Union|tuple|type|{_LISTS.pattern}|{_MAPS.pattern}")


class PythonReader(Reader):
    binder = PythonScopes
    uses = "python/references.scm"
    scopes: PythonScopes

    def __init__(self, parsed: ParsedFile) -> None:
        super().__init__(parsed)
        self._routers = Routers(self)
        self._types_read_until = 0

    def read(self) -> Facts:
        facts = super().read()
        if self._parsed.root and (names := self._public_names()) is not None:
            self.add(FILE, PUBLIC, Either(tuple(Name(FILE, name) for name in names)))
        return facts

    def _public_names(self) -> list[str] | None:
        """What `__all__` lists. None when there is none, or it is computed."""
        values = [binding.value for binding in self.scopes.module.bindings.get("__all__", ())]
        if not values or b"__all__." in self._parsed.source:
            return None
        if not all(value and value.type in ("list", "tuple", "expression_list") for value in values):
            return None
        names = [string_of(item) for value in values for item in parts(value)]
        return None if None in names else [name for name in names if name and name.isidentifier()]

    def _enter(self, scope: Scope, outer: Place) -> Place:
        inside = super()._enter(scope, outer)
        known = self.facts.scopes[inside.scope]
        if scope.kind != "block" and outer.scope == outer.owner:
            # What is defined in the body of a class does not see the names of that body.
            known = known._replace(parent=self.facts.scopes[outer.scope].parent or FILE)
        if scope.kind == "function" and any(name.endswith("property") for name in self._decorators(scope.node)):
            known = known._replace(kind="property")
        self.facts.scopes[inside.scope] = known
        return inside

    def _binding(self, name: str, binding: Binding, place: Place) -> None:
        match binding.kind:
            case "unknown":
                pass  # Neither `+=` nor `del` gives a name another type.
            case "import":
                self.bind(place.scope, name, members(Module(binding.module), list(map(str, binding.keys))))
            case "class" | "function":
                if self._decorators(binding.site).isdisjoint(("overload", "setter", "deleter")):
                    self.bind(place.scope, name, Defined(self.inside(binding.site).scope))
            case "parameter" if binding in self.scopes.receivers:
                self._receiver(name, binding, self.scopes.receivers[binding], place)
            case "parameter":
                self._parameter(name, binding, place)
            case _:
                self._variable(name, binding, place)

    def _receiver(self, name: str, binding: Binding, method: Scope, place: Place) -> None:
        owner = Defined(place.owner or FILE)
        takes_class = "classmethod" in self._decorators(method.node) or self.text(method.name) in _CLASS_METHODS
        self.bind(place.scope, name, owner if takes_class else Typed(owner), declared=True)
        if binding.type and self.text(binding.type) == self.field_text(method.node, "return_type"):
            self.bind(place.scope, RETURNS, Typed(owner), declared=True)

    def _parameter(self, name: str, binding: Binding, place: Place) -> None:
        value = self.typed(binding.type, self.place_of(binding.site)) if binding.type else None
        if binding.keys:
            value = Holding(value, is_map=self.text(binding.site).startswith("**"))
        self.bind(place.scope, name, value, declared=binding.type is not None)

    def _variable(self, name: str, binding: Binding, place: Place) -> None:
        written = self.place_of(binding.node)
        is_declared = binding.type is not None and not self.text(binding.type).endswith(_UNTELLING)
        value = self.typed(binding.type, written) if is_declared else self._assigned(binding, written)
        if name.startswith("."):
            self.bind(place.scope, name[1:], value, is_declared)
        else:
            self.bind_variable(place.scope, binding.node, value, is_declared)
            if symbol := self.symbol_named(binding.node):
                self._routers.read_alias(symbol, last(binding.site))

    def _assigned(self, binding: Binding, place: Place) -> Expression:
        if binding.keys:
            return None
        value = self.value(binding.value, place)
        if binding.kind == "variable":
            return value
        if binding.kind == "item":
            return Item(value)
        if binding.site.type == "with_item":
            return Result(MemberOf(value, "__enter__"))
        return Typed(value) if binding.site.type == "except_clause" else None

    def _decorators(self, definition: Node) -> set[str]:
        return {self.text(one).rpartition(".")[2] for one in self.scopes.decorators(definition)}

    @visits(*IMPORTS)
    def _import(self, node: Node, place: Place) -> None:
        source = source_of(node)
        if of_type(node, "wildcard_import"):
            self.note_import(Module(source), node)
            self.add(place.scope, WILDCARDS, Module(source))
        for name in imported_names(node):
            self.note_import(MemberOf(Module(source), name) if source else Module(name), node)

    @visits("class_definition")
    def _class(self, node: Node, place: Place) -> None:
        for base in parts(node.child_by_field_name("superclasses")):
            if base.type == "subscript":
                base = parts(base)[0]
            if base.type != "keyword_argument" and self.text(base).rpartition(".")[2] not in _EMPTY_BASES:
                self.add(self.inside(node).scope, EXTENDS, self.value(base, place))

    @visits("function_definition")
    def _function(self, node: Node, place: Place) -> None:
        if returned := node.child_by_field_name("return_type"):
            self.bind(self.inside(node).scope, RETURNS, self.typed(returned, place), declared=True)

    @visits("type")
    def _annotation(self, node: Node, place: Place) -> None:
        self._quoted_types(node, place)

    @visits("subscript")
    def _subscript(self, node: Node, place: Place) -> None:
        """An alias such as `Optional["Entry"]` is an annotation too."""
        if _TYPING.fullmatch(self._last_word(node.child_by_field_name("value"))):
            self._quoted_types(node, place)

    def _quoted_types(self, written: Node | None, place: Place) -> None:
        """Notes the names in the forward references of a type."""
        if not written or written.start_byte < self._types_read_until:
            return
        self._types_read_until, waiting = written.end_byte, [written]
        while waiting:
            node = waiting.pop()
            if node.type == "string_content":
                for name in filter(None, _TYPE_NAME.findall(self.text(node))):
                    self.note_reference(_dotted(name, place), node, place)
            elif node.type in ("subscript", "generic_type"):
                base, *arguments = parts(node)
                if node.type == "generic_type":
                    arguments = parts(last(node))
                if not self.text(base).endswith("Literal"):
                    waiting += arguments[:1] if self.text(base).endswith("Annotated") else arguments
            elif node.type != "call":
                waiting += parts(node)

    @visits("return_statement", "yield")
    def _return(self, node: Node, place: Place) -> None:
        if node.type == "yield":
            self.note_return(None, place)
        elif returned := first(node):
            self.note_return(self.value(returned, place), place)

    @visits("call", "decorator")
    def _call(self, node: Node, place: Place) -> None:
        callee = node.named_child(0)
        if callee and (node.type == "call" or callee.type != "call"):
            self.note_call(self.value(callee, place), callee.child_by_field_name("attribute") or callee, place)
        if callee and node.type == "call":
            name = self._last_word(callee)
            self._routers.read(name, node, place)
            if name == "cast":
                self._quoted_types(first(node.child_by_field_name("arguments")), place)

    def _last_word(self, node: Node | None) -> str:
        word = node and (node.child_by_field_name("attribute") or node)
        return self.text(word) if word and word.type == "identifier" else ""

    def _value(self, node: Node, place: Place) -> Expression:
        field = node.child_by_field_name
        match node.type:
            case "identifier":
                return self._looked_up(node, place)
            case "attribute":
                return MemberOf(self.value(field("object"), place), self.field_text(node, "attribute"))
            case "member_type":
                return MemberOf(self.value(first(first(node)), place), self.text(last(node)))
            case "dotted_name":
                return _dotted(self.text(node), place)
            case "call":
                return self._result(node, place)
            case "await" | "parenthesized_expression" | "named_expression" | "assignment":
                return self.value(last(node), place)
            case "subscript":
                holder = self.value(field("value"), place)
                return holder if of_type(node, "slice") else Item(holder, by_key=True)
            case "boolean_operator" | "conditional_expression":
                return Either((self.value(first(node), place), self.value(last(node), place)))
            case "none":
                return NOTHING
        return LITERAL if node.type in _LITERALS or node.type in COMPREHENSIONS else None

    def _looked_up(self, node: Node, place: Place) -> Name:
        """The body of a class sees neither the attributes of its instances nor what it binds later."""
        name = self.name(node, place)
        if place.scope == place.owner:
            own, reaching = self.scopes.around(node).bindings.get(name.name), self.scopes.reaching(node)
            if not own or (reaching and reaching[0] not in own):
                name.scope = self.facts.scopes[place.scope].parent or FILE
        return name

    def _result(self, node: Node, place: Place) -> Expression:
        callee, arguments = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if self._last_word(callee) in ROUTERS:
            return self._routers.made_by(node, place)
        match self.text(callee) if callee and callee.end_byte - callee.start_byte < 12 else "":
            case "super":
                return Super(place.owner) if place.owner else None
            case "cast" | "typing.cast" | "t.cast":
                return self.typed(first(arguments), place)
            case "list" | "sorted" | "reversed" | "tuple":
                return Holding(Item(self.value(first(arguments), place)))
        return Result(self.value(callee, place))

    def _typed(self, node: Node, place: Place) -> Expression:
        match node.type:
            case "type" | "parenthesized_expression":
                return self.typed(first(node), place)
            case "none":
                return NOTHING
            case "binary_operator" | "union_type":
                return Either(tuple(self.typed(side, place) for side in parts(node)))
            case "subscript":
                return self._generic(parts(node)[0], parts(node)[1:], place)
            case "generic_type":
                return self._generic(parts(node)[0], parts(last(node)), place)
            case "string":
                # A forward reference: the name of a type, in quotes.
                quoted = _QUOTED_TYPE.fullmatch(self.text(node))
                return Typed(_dotted(quoted[1], place)) if quoted else None
        if place.owner and self.text(node).rpartition(".")[2] == "Self":
            return Typed(Defined(place.owner))
        return None if self.text(node).rpartition(".")[2] in ("Any", "object") else Typed(self.value(node, place))

    def _generic(self, base: Node, arguments: list[Node], place: Place) -> Expression:
        name = self.text(base).rpartition(".")[2]
        types = [self.typed(argument, place) for argument in arguments] or [None]
        if name == "Union":
            return Either(tuple(types))
        if name in _TRANSPARENT:
            return types[0]
        if name in ("type", "Type"):
            return types[0].type if isinstance(types[0], Typed) else None
        if _MAPS.fullmatch(name):
            return Holding(types[-1], is_map=True)
        return Holding(types[0]) if _LISTS.fullmatch(name) else Typed(self.value(base, place))


def _dotted(path: str, place: Place) -> Expression:
    head, *rest = path.split(".")[: limits.EXPRESSION_DEPTH]
    return members(Name(place.scope, head), rest)
