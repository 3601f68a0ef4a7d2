"""Input past each limit of size, depth and count. As a program it tries them all under caps, and prints the replies."""

import json
import os
import resource
import signal
import sys
from contextlib import chdir
from pathlib import Path
from unittest.mock import patch

from document_samples import archive, pdf

import codemoor
from codemoor.core import limits

_MEMORY = 2**30
_PROCESSOR_SECONDS = 5
_DEEP = 100_000
_HEADER = b'{"codemoor_export": 1, "complete": false}\n'


def written(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def huge(path, start=b"text\n"):
    """More than the memory that there is to read it into. The hole takes no disk."""
    os.truncate(written(path, start), 8 * _MEMORY)
    return path


def many(folder, count):
    first = written(f"{folder}/0.md", "")
    for number in range(1, count):
        os.link(first, f"{folder}/{number}.md")
    return folder


def words(count):
    return [f"word{number}" for number in range(count)]


def note_beside(project):
    project.memorize("A note.")
    return Path(project.status().memories_dir, "other.md")


def with_nested_header(project, depth):
    written(note_beside(project), f"---\nid: abc\nx: {'[' * depth}{']' * depth}\n---\nText.")
    return project.remember().warnings


def export_of(*paths):
    records = (json.dumps({"path": f"memories/{path}", "modified_ns": 0, "text": "text"}) for path in paths)
    return written("export.jsonl", _HEADER + "".join(f"{record}\n" for record in records).encode())


def read(project, source):
    return project.knowledge("read", source=source)


def stored(project, *keys):
    return [project.knowledge("store", key=key, content="text") for key in keys]


def lowered(name, value, call):
    """For a count that would take many seconds to reach."""

    def under_the_lower_limit(project):
        with patch.object(limits, name, value):
            return call(project)

    return under_the_lower_limit


def past(name):
    return getattr(limits, name) + 1


# By limit: the call, and words that its error or its result must hold.
CASES = {
    "PROJECT_FILES": (lowered("PROJECT_FILES", 5_000, lambda p: (many("a", 5_001), p.search("a"))), "over 5,000 files"),
    "FILE_BYTES": (lambda p: (huge("a.py"), p.status().skipped), "larger than 2 MB"),
    "SYMBOL_DEPTH": (
        lambda p: (written("a.rs", "mod a {\n" * 5_000 + "}\n" * 5_000), f"{p.status().symbols} symbols"),
        "'33 symbols'",
    ),
    "EXPRESSION_DEPTH": (
        lambda p: (written("a.py", "def f(a):\n    a" + ".b()\\\n" * 5_000 + "\n"), p.graph("get_node", node_id="f")),
        "a.py::f",
    ),
    "QUERY_CHARACTERS": (lambda p: p.search("a" * 10**8), "the limit is 2,000"),
    "SEARCH_QUERIES": (lambda p: p.search(words(past("SEARCH_QUERIES"))), "the limit is 10"),
    "RECALL_QUERIES": (lambda p: p.remember(words(past("RECALL_QUERIES"))), "the limit is 5"),
    "RESULTS": (lambda p: p.search("a", max_results=10**12), "the limit is 50"),
    "STRUCTURAL_RESULTS": (lambda p: p.grep(symbol="a", max_results=10**12), "the limit is 500"),
    "OFFSET": (lambda p: p.search("a", offset=10**12), "to 100,000,000"),
    "CONTEXT_LINES": (lambda p: p.grep(symbol="a", context=10**12), "to 20"),
    "GRAPH_DEPTH": (lambda p: p.graph("impact", node_id="a", max_depth=10**12), "to 20"),
    "VERIFY_IDS": (lambda p: p.verify(words(past("VERIFY_IDS"))), "the limit is 1,000"),
    "NOTE_CHARACTERS": (lambda p: p.memorize("a" * 10**8), "the limit is 50,000"),
    "FIELD_CHARACTERS": (lambda p: p.memorize("a", title="a" * 10**8), "the limit is 1,000"),
    "LIST_ITEMS": (lambda p: p.memorize("a", tags=["a"] * 10**7), "the limit is 200"),
    "LIST_ITEMS, as globs": (lambda p: p.search("a", paths="{a,b}" * 100), "over 200 globs"),
    "NOTE_FILE_BYTES": (lambda p: (huge(note_beside(p)), p.remember().warnings), "at most 5 MB"),
    "HEADER_DEPTH": (lambda p: with_nested_header(p, limits.HEADER_DEPTH), "more than 32 levels"),
    "HEADER_DEPTH, by far": (lambda p: with_nested_header(p, _DEEP), "Skipped"),
    "DOCUMENT_BYTES": (lambda p: read(p, huge("a.txt")), "over 50 MB"),
    "DOCUMENT_CHARACTERS": (
        lambda p: read(p, written("a.txt", "a" * past("DOCUMENT_CHARACTERS"))),
        "more than 10,000,000 characters",
    ),
    "DOCUMENT_PAGES": (lambda p: read(p, written("a.pdf", pdf(*[""] * past("DOCUMENT_PAGES")))), "the limit is 5,000"),
    "UNPACKING_RATIO": (
        lambda p: read(p, written("a.docx", archive({"word/document.xml": bytes(20_000_000)}))),
        "unpacks to more than",
    ),
    "HTML_DEPTH": (lambda p: read(p, written("a.html", "<p>top</p>" + "<div>" * 5_000 + "deep")).text, "top\n\ndeep"),
    "TABLE_SPAN": (
        lambda p: read(p, written("a.html", "<table><tr><td colspan=999999 rowspan=999999>wide<tr><td>b")).text,
        "| wide |" + "  |" * limits.TABLE_SPAN + "\n",
    ),
    "PATTERN_REPEATS": (
        lambda p: (stored(p, "a"), p.knowledge("match", pattern="((a{9999}){9999}){9999}")),
        "more than 100,000 times",
    ),
    "SCRATCH_CHARACTERS": (lambda p: p.knowledge("store", key="a", content="a" * 10**8), "the limit is 1,000,000"),
    "SCRATCH_KEYS": (lambda p: stored(p, *words(past("SCRATCH_KEYS"))), "1,000 texts are stored"),
    "BOX_FILES": (
        lowered("BOX_FILES", 100, lambda p: p.box("add", many("box", 5_000)).warnings),
        "Only 100 documents",
    ),
    "INGESTED_FILES": (lambda p: p.ingest(many("notes", past("INGESTED_FILES"))), "the limit is 5,000"),
    "SHARED_FILES": (
        lambda p: (many(".codemoor/memories", past("SHARED_FILES")), p.remember().warnings),
        "over 20,000 notes",
    ),
    "EXPORTED_FILE_BYTES": (lambda p: p.restore(huge("export.jsonl", _HEADER)), "more than 50 MB"),
    "EXPORT_DEPTH": (lambda p: p.restore(export_of("a/" * _DEEP + "a.md")), "outside the store"),
    "EXPORT_FILES": (lowered("EXPORT_FILES", 2, lambda p: p.restore(export_of(*words(3)))), "more than an export may"),
    "EXPORT_BYTES": (lowered("EXPORT_BYTES", 9, lambda p: p.restore(export_of(*words(3)))), "more than an export may"),
}


def reply_to(call, folder):
    (folder / "project").mkdir(parents=True)
    os.environ["CODEMOOR_HOME"] = str(folder / "home")
    # Its signal ends the process, even inside a parser.
    signal.setitimer(signal.ITIMER_PROF, _PROCESSOR_SECONDS)
    with chdir(folder / "project"), codemoor.open(".") as project:
        try:
            return str(call(project)).replace(str(folder), "")
        except codemoor.InputError as error:
            return str(error).replace(str(folder), "")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY, _MEMORY))
    for number, (name, (call, _)) in enumerate(CASES.items()):
        print(json.dumps([name, reply_to(call, Path(sys.argv[1], str(number)))]), flush=True)
