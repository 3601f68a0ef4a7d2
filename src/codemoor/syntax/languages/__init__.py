"""Which language a file is in. All else that is particular to a language is in its folder: see README.md here."""

import os
import re
from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from codemoor.core import inputs

MARKDOWN = "markdown"
FOLDER = os.path.dirname(__file__)

_NOTEBOOK = "jupyter"
_SHEBANG = re.compile(r"#!(?:.*[/ \t])?(?:python|pypy|uv|node|nodejs|ts-node|tsx|deno|bun|ruby|perl|php)[\d.]*\s")


class _FileType(NamedTuple):
    files: str
    """Suffixes and whole file names, with spaces between them."""
    aliases: str = ""
    is_auxiliary: bool = False
    """Most projects have a few such files beside their programs."""


# Each of these has a folder.
_PARSED = {
    "bash": _FileType(".sh .bash .bashrc .bash_profile PKGBUILD", "sh shell", is_auxiliary=True),
    "c": _FileType(".c .h"),
    "cpp": _FileType(".cpp .cc .cxx .hpp .hh .hxx .ipp .inl", "c++"),
    "csharp": _FileType(".cs", "c# cs"),
    "css": _FileType(".css", is_auxiliary=True),
    "elixir": _FileType(".ex .exs"),
    "go": _FileType(".go", "golang"),
    "haskell": _FileType(".hs"),
    "html": _FileType(".html .htm", is_auxiliary=True),
    "java": _FileType(".java"),
    "javascript": _FileType(".js .jsx .mjs .cjs", "js jsx"),
    "kotlin": _FileType(".kt .kts", "kt"),
    "lua": _FileType(".lua"),
    "php": _FileType(".php .phtml"),
    "python": _FileType(".py .pyi .pyw", "py"),
    "ruby": _FileType(".rb .rake .gemspec .ru Brewfile Fastfile Gemfile Guardfile Podfile Rakefile Vagrantfile", "rb"),
    "rust": _FileType(".rs", "rs"),
    "scala": _FileType(".scala .sc .sbt"),
    "sql": _FileType(".sql", is_auxiliary=True),
    "svelte": _FileType(".svelte"),
    "swift": _FileType(".swift"),
    "tsx": _FileType(".tsx"),
    "typescript": _FileType(".ts .mts .cts", "ts"),
    "vue": _FileType(".vue"),
    "zig": _FileType(".zig"),
}
_UNPARSED_CODE = {
    "ada": _FileType(".adb .ads"),
    "astro": _FileType(".astro"),
    "clojure": _FileType(".clj .cljs .cljc"),
    "coffeescript": _FileType(".coffee"),
    "crystal": _FileType(".cr"),
    "cuda": _FileType(".cu .cuh"),
    "cython": _FileType(".pyx .pxd"),
    "dart": _FileType(".dart"),
    "elm": _FileType(".elm"),
    "erlang": _FileType(".erl .hrl"),
    "fortran": _FileType(".f90 .f95"),
    "fsharp": _FileType(".fs .fsx"),
    "gdscript": _FileType(".gd"),
    "gleam": _FileType(".gleam"),
    "glimmer": _FileType(".gjs .gts"),
    "graphql": _FileType(".graphql .gql", is_auxiliary=True),
    "groovy": _FileType(".groovy .gradle"),
    "haxe": _FileType(".hx"),
    "jsp": _FileType(".jsp"),
    "julia": _FileType(".jl"),
    "lisp": _FileType(".lisp .rkt"),
    "marko": _FileType(".marko"),
    "mojo": _FileType(".mojo"),
    "nim": _FileType(".nim"),
    "nix": _FileType(".nix", is_auxiliary=True),
    "objc": _FileType(".m .mm"),
    "ocaml": _FileType(".ml .mli"),
    "pascal": _FileType(".pas"),
    "perl": _FileType(".pl .pm"),
    "powershell": _FileType(".ps1 .psm1", is_auxiliary=True),
    "prisma": _FileType(".prisma", is_auxiliary=True),
    "protobuf": _FileType(".proto", is_auxiliary=True),
    "purescript": _FileType(".purs"),
    "r": _FileType(".r"),
    "razor": _FileType(".razor .cshtml"),
    "scss": _FileType(".scss .sass .less", is_auxiliary=True),
    "solidity": _FileType(".sol"),
    "tcl": _FileType(".tcl"),
    "terraform": _FileType(".tf .hcl", is_auxiliary=True),
    "visualbasic": _FileType(".vb"),
}
_DOCUMENTS = {
    MARKDOWN: _FileType(".md .mdx .markdown .mdc", "md"),
    "asciidoc": _FileType(".adoc"),
    "rst": _FileType(".rst"),
}
_DATA = {
    "json": _FileType(".json .jsonc"),
    _NOTEBOOK: _FileType(".ipynb"),
    "toml": _FileType(".toml"),
    "xml": _FileType(".xml"),
    "yaml": _FileType(".yaml .yml", "yml"),
}
_FILE_TYPES = _PARSED | _UNPARSED_CODE | _DOCUMENTS | _DATA
_BY_FILE = {file: name for name, file_type in _FILE_TYPES.items() for file in file_type.files.split()}

PARSED_LANGUAGES = tuple(_PARSED)


class Language(NamedTuple):
    """What a `language.toml` declares. Only `grammar` is required. Plural fields list types of syntax nodes,
    unless they say otherwise."""

    name: str
    family: str
    """The language that this one extends, directly or not, or else its own name. Its folder has the Python code."""
    grammar: str
    """`module:function` in the grammar's own wheel."""
    queries: tuple[str, ...]
    """Paths from this package. The default is the folder's `symbols.scm`."""
    members: tuple[str, ...] = ()
    """The same, of the queries that find fields and enum variants."""
    embeds: tuple[str, ...] = ()
    """The languages that a file's script blocks may be in. The file is read as one of them."""
    strict: bool = True
    """What the grammar cannot read is a syntax error. Not so in HTML, which is often a template."""

    # Symbols
    wrappers: tuple[str, ...] = ()
    """Parents that belong to the one definition inside them."""
    attributes: tuple[str, ...] = ()
    """They belong to the definition after them."""
    qualified: Mapping[str, list[str]] = {}
    """For each type of node like `Owner::name`, the fields that hold the owner and the name."""
    paths: tuple[str, ...] = ()
    """Other names that are split at `.` and `::`, without their type arguments: `Pool<T>::Slot`, `Shop.Cart`."""
    lambdas: tuple[str, ...] = ()
    """A signature leaves out their bodies."""
    clauses: bool = False
    """Definitions of one name in a row are one function."""
    redefines: bool = False
    """A later definition of a name replaces the earlier one."""
    overloads_prototypes: bool = False
    """A prototype declares just the function that has its parameter types."""

    # Tokens. Stored fingerprints depend on these.
    literals: tuple[str, ...] = ()
    """The whole text of each is one token."""
    dedents_literals: bool = True
    """The lines of a literal may move along with the code around them."""
    either_quote: bool = False
    """A plain literal means the same in single and in double quotes."""
    raw_quote: str = ""
    """A string in these quotes has no escapes."""
    has_integers: bool = True
    """`1.0` differs from `1`."""
    indented: tuple[str, ...] = ()
    """Their extent is set by indentation."""
    indented_if_several: tuple[str, ...] = ()
    """The same, but a formatter may put one around a single expression."""
    optional_semicolons: bool = False
    optional_braces: bool = False
    """Around the one statement of an `if` or a loop."""
    joins: tuple[str, ...] = ()
    """The operators that join two strings. An empty one says that they may just stand side by side."""
    hides_semicolons: bool = False
    """The grammar gives them no node."""
    open_ended: tuple[str, ...] = ()
    """Statements that would run into the next without a mark at their end: `return` and then `5`."""
    section_words: tuple[str, ...] = ()
    """Bare words that start a section of a class, such as `private`. Members may move only within a section."""
    precedence: tuple[str, ...] = ()
    """The operators of each level, loosest first. With these, brackets that mean nothing are left out."""
    operators: Mapping[str, str] = {}
    """The operator of each node that is not a binary operation. An `open` one takes in all that is to its right."""
    accesses: tuple[str, ...] = ()
    """Calls, members and subscripts, which bind tighter than any operator."""

    # The ways in which people write a symbol's name
    declares_namespace: bool = False
    """A file names its package or namespace, which may stand before a symbol's name."""
    hash_before_methods: bool = False
    """`Cart#add` names a method."""
    has_components: bool = False
    """`<Cart />` names a symbol."""
    stub_suffixes: tuple[str, ...] = ()
    """The suffixes of files that only declare what other files define."""

    # Structural search
    pattern_contexts: tuple[str, ...] = ()
    """Code to try around a pattern, in order, until it parses. Empty when ast-grep does not know the language."""
    parses_any_text: bool = False
    """So a malformed pattern would pass. Such a language is searched only when no other is."""

    # The graph and routes
    reader: str = ""
    """The class in `links.py` that reads imports and calls."""
    declarers: tuple[str, ...] = ()
    """Without a reader: what declares a local. A keyword before it, its parent, or a list of `parameters`."""
    constructors: tuple[str, ...] = ()
    """The names of the methods that a call of their class runs."""
    frameworks: Mapping[str, list[str]] = {}
    """`NAME_routes` in `routes.py` reads a file that matches one of NAME's expressions. Start each with a literal,
    which lets the search skip through the file."""
    frameworks_by_path: Mapping[str, str] = {}
    """The same, for an expression that is found in the file's path."""

    def __hash__(self) -> int:
        return hash(self.name)


def language_name(path: str) -> str:
    """Also of a file that is not parsed. "text" when nothing tells."""
    return _BY_FILE.get(path[path.rfind(".") :].lower()) or _BY_FILE.get(path[path.rfind("/") + 1 :], "text")


def is_parsed(path: str) -> bool:
    return language_name(path) in _PARSED


def language_of(path: str) -> Language | None:
    return language_named(language_name(path))


@cache
def language_named(name: str) -> Language | None:
    """None for a language that is not parsed."""
    return declared(name) if name in _PARSED else None


@cache
def declared(name: str) -> Language:
    """Reads the declaration of a language that is parsed."""
    import tomllib

    with open(os.path.join(FOLDER, name, "language.toml"), "rb") as file:
        written = tomllib.load(file)
    fields: dict[str, Any] = {key: tuple(one) if isinstance(one, list) else one for key, one in written.items()}
    if base := fields.pop("extends", None):
        return declared(base)._replace(name=name, **fields)
    fields.setdefault("queries", (f"{name}/symbols.scm",))
    return Language(name, name, **fields)


def family_of(path: str) -> str:
    """Empty for a file that is not parsed. The languages of one family share their rules, and import each other."""
    language = language_of(path)
    return language.family if language else ""


def is_linked(path: str) -> bool:
    """True when the file's imports and calls are read."""
    language = language_of(path)
    return language is not None and bool(language.reader)


def is_program(path: str) -> bool:
    """Code, other than the scripts, styles and schemas that most projects have beside their programs."""
    name = language_name(path)
    return name == _NOTEBOOK or ("code" in modes_of(path) and not _FILE_TYPES[name].is_auxiliary)


def starts_as_program(_path: str, text: str) -> bool:
    """True when a `#!` line names the interpreter of a programming language, as opposed to a shell."""
    return bool(_SHEBANG.match(text))


def modes_of(path: str) -> tuple[str, ...]:
    """The search modes that cover the file, its own first."""
    name = language_name(path)
    if name in _PARSED:
        return ("code",)
    if name in _UNPARSED_CODE:
        return "code", "text"
    if name == _NOTEBOOK:
        return "text", "code"
    if name in _DOCUMENTS:
        return ("docs",)
    is_prose = name == "text" and any(part.startswith(("doc", "readme")) for part in path.lower().split("/"))
    return ("text", "docs") if is_prose and path.lower().endswith((".txt", "readme")) else ("text",)


def languages_called(written: str) -> frozenset[str]:
    """TypeScript includes TSX. Raises InputError for an unknown name."""
    aliases = {alias: name for name, file_type in _FILE_TYPES.items() for alias in file_type.aliases.split()}
    name = inputs.choice("language", written, sorted([*_FILE_TYPES, "text"]), aliases)
    return frozenset({name, "tsx"} if name == "typescript" else {name})
