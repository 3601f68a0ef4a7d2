"""The table of languages. A language is one row here, one file in `queries/`, and one test fixture."""

from typing import NamedTuple


class Language(NamedTuple):
    name: str
    suffixes: tuple[str, ...]
    grammar: str
    """`module:function` in the grammar's own wheel."""
    queries: tuple[str, ...] = ()
    """Files in `queries/`, when they are not just the one named after the language."""
    wrappers: tuple[str, ...] = ()
    """Parent nodes that belong to the one definition inside them."""
    attributes: tuple[str, ...] = ()
    """Nodes that belong to the definition after them."""
    indented: tuple[str, ...] = ()
    """Nodes whose extent is set by indentation."""
    optional_semicolons: bool = False


def _script(name: str, suffixes: tuple[str, ...], grammar: str, query: str) -> Language:
    declarations = ("lexical_declaration", "variable_declaration", "ambient_declaration")
    wrappers = ("export_statement", "expression_statement", *declarations)
    return Language(name, suffixes, grammar, ("ecmascript", query), wrappers, ("decorator",), optional_semicolons=True)


LANGUAGES = (
    Language(
        "go",
        (".go",),
        "tree_sitter_go:language",
        wrappers=("type_declaration", "const_declaration", "var_declaration"),
        optional_semicolons=True,
    ),
    Language("java", (".java",), "tree_sitter_java:language"),
    _script("javascript", (".js", ".jsx", ".mjs", ".cjs"), "tree_sitter_javascript:language", "javascript"),
    Language(
        "python",
        (".py", ".pyi", ".pyw"),
        "tree_sitter_python:language",
        wrappers=("decorated_definition",),
        indented=("block",),
        optional_semicolons=True,
    ),
    Language("rust", (".rs",), "tree_sitter_rust:language", attributes=("attribute_item",)),
    _script("tsx", (".tsx",), "tree_sitter_typescript:language_tsx", "typescript"),
    _script("typescript", (".ts", ".mts", ".cts"), "tree_sitter_typescript:language_typescript", "typescript"),
)

BY_NAME = {language.name: language for language in LANGUAGES}
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :].lower())
