"""The names that a reader binds where types choose the method. No program can bind them."""

# Of a type or a method
TYPE_PARAMETERS = "<type parameters>"
"""Each is an alias, whose values are its constraints."""
PARTS = "<parts>"
"""Of a type that is declared in parts: the name under which they are shared."""
EXPLICIT = "<explicit>"
"""Of a member that can be reached only through an interface: that interface."""

# Marks, which hold no value
CONVERTS = "<converts>"
"""The type converts to or from others without a cast."""
OPTIONAL = "<optional>"
VARIADIC = "<variadic>"
OVERRIDES = "<overrides>"

GLOBAL_WILDCARDS = "<global wildcards>"
"""Shared with every file of the same project."""


def global_alias(name: str) -> str:
    return f"<global>{name}"


def declared_name(name: str) -> str:
    """A shared mark: some namespace has a type of this name."""
    return f"<declared>{name}"


def qualified(namespace: str, name: str) -> str:
    return f"{namespace}.{name}" if namespace else name


def type_name(name: str, type_parameters: int) -> str:
    return f"{name}`{type_parameters}"


def method_name(name: str, arguments: int) -> str:
    return f"{name}/{arguments}"


def extension_name(name: str) -> str:
    return f"<extension>{name}"


def namespace_name(name: str) -> str:
    """A shared mark: the project declares this namespace."""
    return f"<namespace>{name}"
