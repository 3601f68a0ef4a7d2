"""What kind of text a file holds, and the names by which users ask for a language."""

from codemoor import inputs
from codemoor.syntax.languages import BY_NAME, language_of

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
_BY_SUFFIX = {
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


def language_name(path: str) -> str:
    if language := language_of(path):
        return language.name
    return _BY_SUFFIX.get(path[path.rfind(".") :].lower(), "text")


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
    name = inputs.choice("language", written, sorted({*BY_NAME, *_BY_SUFFIX.values(), "text"}), _ALIASES)
    return frozenset({name, "tsx"} if name == "typescript" else {name})
