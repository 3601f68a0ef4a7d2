"""The table of languages. A language is one row here, one file in `queries/`, and one test fixture."""

from typing import NamedTuple

from codemoor.core import inputs

MARKDOWN = "markdown"

_UNPARSED_CODE = {
    "clojure": ".clj .cljs .cljc",
    "dart": ".dart",
    "erlang": ".erl .hrl",
    "fortran": ".f90 .f95",
    "fsharp": ".fs .fsx",
    "graphql": ".graphql .gql",
    "groovy": ".groovy .gradle",
    "julia": ".jl",
    "nim": ".nim",
    "nix": ".nix",
    "objc": ".m .mm",
    "ocaml": ".ml .mli",
    "perl": ".pl .pm",
    "powershell": ".ps1 .psm1",
    "prisma": ".prisma",
    "protobuf": ".proto",
    "r": ".r",
    "scss": ".scss .sass .less",
    "solidity": ".sol",
    "terraform": ".tf .hcl",
}
_DOCUMENTS = {MARKDOWN: ".md .mdx .markdown .mdc", "asciidoc": ".adoc", "rst": ".rst"}
_DATA = {"json": ".json .jsonc", "toml": ".toml", "xml": ".xml", "yaml": ".yaml .yml"}
_TEXT_KIND_BY_SUFFIX = {
    suffix: name for name, listed in (_UNPARSED_CODE | _DOCUMENTS | _DATA).items() for suffix in listed.split()
}
_ALIASES = {
    "c#": "csharp",
    "cs": "csharp",
    "c++": "cpp",
    "golang": "go",
    "js": "javascript",
    "jsx": "javascript",
    "kt": "kotlin",
    "md": MARKDOWN,
    "py": "python",
    "rb": "ruby",
    "rs": "rust",
    "sh": "bash",
    "shell": "bash",
    "ts": "typescript",
    "yml": "yaml",
}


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
    optional_brackets: bool = False
    """Its formatters add and remove brackets that mean nothing."""
    literals: tuple[str, ...] = ()
    """Nodes whose whole text is one token of a fingerprint."""
    either_quote: bool = False
    """A plain literal means the same in single and in double quotes."""
    clauses: bool = False
    """Definitions of one name in a row are one function."""
    strict: bool = True
    """What its grammar cannot read is a syntax error. Not so in HTML, which is often a template."""
    file_names: tuple[str, ...] = ()

    @property
    def is_script(self) -> bool:
        """JavaScript, TypeScript, or a component that holds them."""
        return "ecmascript" in self.queries


def _script(name: str, suffixes: tuple[str, ...], grammar: str, query: str) -> Language:
    declarations = ("lexical_declaration", "variable_declaration", "ambient_declaration")
    wrappers = ("export_statement", "expression_statement", *declarations)
    return Language(
        name,
        suffixes,
        grammar,
        ("ecmascript", query),
        wrappers,
        ("decorator",),
        optional_semicolons=True,
        optional_brackets=True,
    )


_C_LITERALS = ("string_literal", "char_literal", "raw_string_literal")

LANGUAGES = (
    Language(
        "bash",
        (".sh", ".bash", ".bashrc", ".bash_profile"),
        "tree_sitter_bash:language",
        wrappers=("declaration_command",),
        optional_semicolons=True,
        literals=("word", "concatenation", "string", "raw_string", "ansi_c_string", "regex"),
        file_names=("PKGBUILD",),
    ),
    Language("c", (".c", ".h"), "tree_sitter_c:language", literals=_C_LITERALS),
    Language(
        "cpp",
        (".cpp", ".cc", ".cxx", ".hpp", ".hh", ".hxx", ".ipp", ".inl"),
        "tree_sitter_cpp:language",
        ("cpp", "c"),
        wrappers=("template_declaration",),
        literals=_C_LITERALS,
    ),
    Language(
        "csharp",
        (".cs",),
        "tree_sitter_c_sharp:language",
        literals=(
            "string_literal",
            "character_literal",
            "verbatim_string_literal",
            "raw_string_literal",
            "interpolated_string_expression",
        ),
    ),
    Language(
        "css",
        (".css",),
        "tree_sitter_css:language",
        optional_semicolons=True,
        literals=("string_value",),
        either_quote=True,
    ),
    Language(
        "elixir",
        (".ex", ".exs"),
        "tree_sitter_elixir:language",
        optional_semicolons=True,
        literals=("string", "charlist", "sigil", "quoted_atom", "quoted_keyword"),
        clauses=True,
    ),
    Language(
        "go",
        (".go",),
        "tree_sitter_go:language",
        wrappers=("type_declaration", "const_declaration", "var_declaration"),
        optional_semicolons=True,
        optional_brackets=True,
    ),
    Language(
        "haskell",
        (".hs",),
        "tree_sitter_haskell:language",
        indented=("do", "alternatives", "local_binds"),
        literals=("string", "char", "quasiquote_body"),
        clauses=True,
    ),
    Language(
        "html",
        (".html", ".htm"),
        "tree_sitter_html:language",
        literals=("quoted_attribute_value",),
        either_quote=True,
        strict=False,
    ),
    Language("java", (".java",), "tree_sitter_java:language", optional_brackets=True),
    _script("javascript", (".js", ".jsx", ".mjs", ".cjs"), "tree_sitter_javascript:language", "javascript"),
    Language(
        "kotlin",
        (".kt", ".kts"),
        "tree_sitter_kotlin:language",
        optional_semicolons=True,
        literals=("string_literal", "multiline_string_literal", "character_literal"),
    ),
    Language(
        "lua",
        (".lua",),
        "tree_sitter_lua:language",
        wrappers=("variable_declaration",),
        optional_semicolons=True,
        literals=("string",),
        either_quote=True,
    ),
    Language(
        "php",
        (".php", ".phtml"),
        "tree_sitter_php:language_php",
        wrappers=("const_declaration",),
        literals=("string", "encapsed_string", "heredoc", "nowdoc", "shell_command_expression"),
        either_quote=True,
    ),
    Language(
        "python",
        (".py", ".pyi", ".pyw"),
        "tree_sitter_python:language",
        wrappers=("decorated_definition",),
        indented=("block",),
        optional_semicolons=True,
        optional_brackets=True,
    ),
    Language(
        "ruby",
        (".rb", ".rake", ".gemspec", ".ru"),
        "tree_sitter_ruby:language",
        optional_semicolons=True,
        literals=("string", "heredoc_body", "regex", "subshell", "delimited_symbol", "bare_string", "character"),
        either_quote=True,
        file_names=("Brewfile", "Fastfile", "Gemfile", "Guardfile", "Podfile", "Rakefile", "Vagrantfile"),
    ),
    Language("rust", (".rs",), "tree_sitter_rust:language", attributes=("attribute_item",), optional_brackets=True),
    Language(
        "scala",
        (".scala", ".sc", ".sbt"),
        "tree_sitter_scala:language",
        indented=("indented_block", "indented_cases"),
        optional_semicolons=True,
        literals=("string", "interpolated_string", "character_literal"),
    ),
    Language("sql", (".sql",), "tree_sitter_sql:language", wrappers=("statement",), literals=("literal",)),
    _script("svelte", (".svelte",), "tree_sitter_typescript:language_typescript", "typescript"),
    Language(
        "swift",
        (".swift",),
        "tree_sitter_swift:language",
        optional_semicolons=True,
        literals=("line_string_literal", "multi_line_string_literal", "raw_string_literal", "regex_literal"),
    ),
    _script("tsx", (".tsx",), "tree_sitter_typescript:language_tsx", "typescript"),
    _script("typescript", (".ts", ".mts", ".cts"), "tree_sitter_typescript:language_typescript", "typescript"),
    _script("vue", (".vue",), "tree_sitter_typescript:language_typescript", "typescript"),
    Language("zig", (".zig",), "tree_sitter_zig:language", literals=("string", "multiline_string", "character")),
)

BY_NAME = {language.name: language for language in LANGUAGES}
_BY_SUFFIX = {suffix: language for language in LANGUAGES for suffix in language.suffixes}
_BY_FILE_NAME = {name: language for language in LANGUAGES for name in language.file_names}


def language_of(path: str) -> Language | None:
    return _BY_SUFFIX.get(path[path.rfind(".") :].lower()) or _BY_FILE_NAME.get(path[path.rfind("/") + 1 :])


def language_name(path: str) -> str:
    if language := language_of(path):
        return language.name
    return _TEXT_KIND_BY_SUFFIX.get(path[path.rfind(".") :].lower(), "text")


def modes_of(path: str) -> tuple[str, ...]:
    """The search modes that cover the file, its own first."""
    name = language_name(path)
    if name in BY_NAME:
        return ("code",)
    if name in _UNPARSED_CODE:
        return "code", "text"
    if name in _DOCUMENTS:
        return ("docs",)
    is_prose = name == "text" and any(part.startswith(("doc", "readme")) for part in path.lower().split("/"))
    return ("text", "docs") if is_prose and path.lower().endswith((".txt", "readme")) else ("text",)


def languages_called(written: str) -> frozenset[str]:
    """TypeScript includes TSX. Raises InputError for an unknown name."""
    name = inputs.choice("language", written, sorted({*BY_NAME, *_TEXT_KIND_BY_SUFFIX.values(), "text"}), _ALIASES)
    return frozenset({name, "tsx"} if name == "typescript" else {name})
