"""Labelled queries over real code bases, and the measures of a ranking."""

import csv
import json
import math
import random
import re
import shutil
import sys
from collections import Counter
from pathlib import Path
from typing import NamedTuple

import codemoor
from codemoor.syntax.languages import language_of
from codemoor.syntax.records import FUNCTION_KINDS
from codemoor.syntax.symbols import parse_file
from harness.packages import WORK, fetch

LONGEST_HIT = 80
HELD_OUT = {"rich", "hyper", "restic", "lobsters", "shaarli", "gotify"}
"""No weight is fitted on these, and no signal is chosen by them."""
_QUERIES_PER_CODE_BASE, _NAMES_PER_CODE_BASE = 100, 25
_DATA = Path(__file__).parent.parent / "data"
_CORPORA = _DATA / "search_corpora.tsv"
"""For each code base its package. `package_folder` is put at `label_folder`, and `benchmark_root` is indexed."""
# Registry, package, version, folder.
_DOCUMENTED = {
    "click": ("pypi", "click", "8.1.7", "click"),
    "werkzeug": ("pypi", "werkzeug", "3.0.4", "werkzeug"),
    "rich": ("pypi", "rich", "13.9.4", "rich"),
    "ignore": ("debian", "librust-ignore-dev", "", "usr/share/cargo/registry/ignore-*/src"),
    "hyper": ("debian", "librust-hyper-dev", "", "usr/share/cargo/registry/hyper-*/src"),
    "bbolt": ("debian", "golang-github-coreos-bbolt-dev", "", "usr/share/gocode/src/go.etcd.io/bbolt"),
    "eslint": ("npm", "eslint", "8.57.0", "package/lib/[cls]*"),
}


class Span(NamedTuple):
    path: str
    start: int = 1
    end: int = 10**9

    def overlaps(self, other: "Span") -> bool:
        return self.path == other.path and self.start <= other.end and other.start <= self.end


class Query(NamedTuple):
    text: str
    targets: list[Span]
    kind: str = ""


class CodeBase(NamedTuple):
    name: str
    root: Path
    queries: list[Query]


def file_queries(data: Path) -> list[CodeBase]:
    """Semble's queries, whose labels mostly name files, each on the package that holds its code base."""
    table = data / "corpora.tsv" if (data / "corpora.tsv").exists() else _CORPORA
    bases = []
    for row in csv.DictReader(table.read_text(encoding="utf-8").splitlines(), delimiter="\t"):
        prefix = "" if row["benchmark_root"] == "." else row["benchmark_root"] + "/"
        queries = labelled_queries(data, row["name"], prefix)
        base = WORK / "files" / row["name"]
        if not base.exists():
            package = fetch(row["registry"], row["package"], row["version"])
            shutil.copytree(package / row["package_folder"], base / row["label_folder"], symlinks=True)
        bases.append(CodeBase(row["name"], base / row["benchmark_root"], queries))
    return bases


def labelled_queries(data: Path, name: str, prefix: str) -> list[Query]:
    """From semble's annotation file NAME.json, or else from NAME.tsv. Relevant and secondary targets count alike."""
    annotations, table = data / f"{name}.json", data / f"{name}.tsv"
    if annotations.exists():
        return [_annotated(one, prefix) for one in json.loads(annotations.read_bytes())]
    if not table.exists():
        sys.exit(f"{data} has no {annotations.name}. Give the folder benchmarks/annotations of MinishLab/semble.")
    lines = (line.split("\t") for line in table.read_text(encoding="utf-8").splitlines())
    return [Query(fields[1], _targets("|".join(fields[2:]), prefix)) for fields in lines]


def docstring_queries() -> list[CodeBase]:
    """A function's first sentence of documentation is the query, on code from which all of it was removed."""
    bases = []
    for name, (registry, package, version, folder) in _DOCUMENTED.items():
        root, queries = WORK / "docstrings" / name, []
        for source in sorted(fetch(registry, package, version).glob(folder)):
            for file in sorted(source.rglob("*")):
                path = file.relative_to(source.parent).as_posix()
                if file.suffix in (".py", ".rs", ".go", ".js") and not file.name.endswith("_test.go"):
                    text, found = _undocumented(path, file.read_text(encoding="utf-8"))
                    (root / path).parent.mkdir(parents=True, exist_ok=True)
                    (root / path).write_text(text, encoding="utf-8")
                    queries += found
        texts = [query.text for query in queries]
        unique = [query for query in queries if texts.count(query.text) == 1]
        bases.append(CodeBase(name, root, random.Random(1).sample(unique, min(len(unique), _QUERIES_PER_CODE_BASE))))
    return bases


def name_queries() -> list[CodeBase]:
    """The query is the name of a symbol that has no namesake."""
    bases = []
    for base in docstring_queries():
        with codemoor.open(base.root) as project:
            symbols = [(file.path, one) for file in project.signatures("**").files for one in file.symbols]
        names = Counter(one.symbol.rpartition("::")[2] for _, one in symbols)
        queries = [
            Query(name, [Span(path, one.start_line, one.end_line)])
            for path, one in symbols
            if names[name := one.symbol.rpartition("::")[2]] == 1 and name.isidentifier()
        ]
        bases.append(CodeBase(f"{base.name} names", base.root, random.Random(1).sample(queries, _NAMES_PER_CODE_BASE)))
    return bases


def question_queries(name: str = "questions") -> list[CodeBase]:
    """Plain-language questions, model-labelled with the lines that answer them. A third column is the kind."""
    bases = []
    for file in sorted((_DATA / name).glob("*.tsv")):
        header, *lines = (line.split("\t") for line in file.read_text(encoding="utf-8").splitlines())
        registry, package, version, folder = header[1:]
        queries = [Query(text, _targets(spans, ""), *kind) for text, spans, *kind in lines]
        bases.append(CodeBase(file.stem, fetch(registry, package, version) / folder, queries))
    return bases


def ndcg(hits: list[Span], targets: list[Span]) -> float:
    first_ranks = {
        next((rank for rank, hit in enumerate(hits[:10], 1) if hit.overlaps(target)), 0) for target in targets
    }
    ideal = sum(1 / math.log2(rank + 1) for rank in range(1, min(len(targets), 10) + 1))
    return sum(1 / math.log2(rank + 1) for rank in first_ranks - {0}) / ideal


def reciprocal_rank(hits: list[Span], targets: list[Span]) -> float:
    """Of the first ten hits. One longer than 80 lines does not count."""
    right = (any(map(hit.overlaps, targets)) and hit.end - hit.start < LONGEST_HIT for hit in hits[:10])
    return next((1 / rank for rank, is_right in enumerate(right, 1) if is_right), 0.0)


def _annotated(annotation: dict, prefix: str) -> Query:
    """A target is a path, or an object with a path and perhaps lines."""
    spans = []
    for target in (*annotation.get("relevant", ()), *annotation.get("secondary", ())):
        fields = {"path": target} if isinstance(target, str) else target
        lines = fields.get("start_line"), fields.get("end_line")
        path = fields["path"].removeprefix(prefix)
        spans.append(Span(path) if None in lines else Span(path, *map(int, lines)))
    return Query(annotation["query"], spans)


def _targets(written: str, prefix: str) -> list[Span]:
    matches = (re.fullmatch(r"(.+?)(?::(\d+)-(\d+))?", target) for target in written.split("|") if target)
    return [
        Span(match[1].removeprefix(prefix), *(int(line) for line in match.groups()[1:] if line)) for match in matches
    ]


def _undocumented(path: str, text: str) -> tuple[str, list[Query]]:
    """Blanks the documentation, so that line numbers stay."""
    parsed, lines, queries = parse_file(text, language_of(path)), text.split("\n"), []
    for definition in parsed.definitions:
        symbol, body = definition.symbol, definition.captured("body")
        start, end = symbol.doc_line - 1, symbol.start_line - 1
        if path.endswith(".py"):
            first = body.named_children[0] if body and body.type == "block" and body.named_children else None
            has_docstring = first and first.type == "expression_statement" and first.children[0].type == "string"
            start, end = (first.start_point[0], first.end_point[0] + 1) if has_docstring else (0, 0)
        written = "\n".join(re.sub(r'^[\s/*]+|r?"""|\*/', "", line) for line in lines[start:end]).strip()
        sentence = " ".join(re.split(r"\n\n|\n@|\.\s", written)[0].split())
        lines[start:end] = [""] * (end - start)
        if path.endswith(".py") and end == symbol.end_line:
            lines[start] = " " * first.start_point[1] + "pass"
        # Go's convention starts the comment with the name, which would give the answer away.
        sentence = sentence.removeprefix(f"{symbol.name} ")
        if (
            symbol.kind in FUNCTION_KINDS
            and len(sentence.split()) >= 4
            and symbol.end_line - symbol.start_line >= end - start + 2
        ):
            queries.append(Query(sentence, [Span(path, symbol.start_line, symbol.end_line)]))
    return "\n".join(lines), queries
