"""The notes, settings and vectors that go with a tree."""

import ast
import os
import random
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

from harness.generated_notes import generated_notes, write_note_files
from harness.measuring import ours

import codemoor
from codemoor.notes.recall.index import NoteMatcher
from scaling.trees import Tree

_NOTES_TO_A_BOUND_ONE = 25
_STAMP = re.compile(r"kind: function\s+path: (\S+)\s+name: ([a-z_]+)\s+signature: '?def ")


def environment(tree: Tree) -> dict[str, str]:
    return ours(tree.home)


def use_model(tree: Tree, wanted: bool) -> None:
    tree.home.mkdir(exist_ok=True)
    (tree.home / "config.toml").write_text("" if wanted else 'embedding_model = "none"\n')


def start_afresh(tree: Tree) -> None:
    """No notes, no cache and no model."""
    shutil.rmtree(tree.home, ignore_errors=True)
    use_model(tree, False)


@contextmanager
def opened(tree: Tree) -> Iterator[codemoor.Project]:
    with patch.dict(os.environ, environment(tree)), codemoor.open(tree.root) as project:
        yield project


def write_notes(tree: Tree, count: int) -> None:
    """A few are saved through the library and bound to functions. The others are written as files."""
    notes, paths = islice(generated_notes(), count), tree.sources()
    random.Random(0).shuffle(paths)
    with opened(tree) as project:
        for anchor, note in zip(
            islice(_functions(project, paths), count // _NOTES_TO_A_BOUND_ONE), notes, strict=False
        ):
            project.memorize(note.content, anchors=[anchor])
    write_note_files(notes, next(tree.home.glob("memories/*/workspace.yaml")).parent)


def noted_function(tree: Tree) -> tuple[Path, int]:
    """The file and line of a function in the tree that has a note."""
    stamps = (_STAMP.search(file.read_text()) for file in sorted(tree.home.glob("memories/*/*.md")))
    path, name = next(filter(None, stamps)).groups()
    nodes = ast.parse((tree.root / path).read_text()).body
    return tree.root / path, next(node.lineno for node in nodes if getattr(node, "name", None) == name)


def fill_with_random_vectors(tree: Tree) -> None:
    """They take the room and the time of real ones, which would take many minutes to make, and mean nothing."""
    chance = random.Random(0)
    with opened(tree) as project:
        context = project._context
        context.embedder.start(download=True)
        context.index.refresh()
        context.store.refresh()
        encoder = context.embedder.wait()
        note_keys = [entry.vector_key for entry in context.store.entries.values()]
        texts = context.text_vectors
        texts.embedder.start(download=True)
        text_store, _ = texts.batch(texts.embedder.wait(), texts.wanted()[:1])
        for cache, store, keys in (
            (context.index.cache, text_store, context.index.corpus.text_keys(texts.wanted()).tolist()),
            (context.index.cache, context.search.vectors(encoder).rows.store, context.index.corpus.card_keys.tolist()),
            (context.store.cache, context.service(NoteMatcher).vectors(encoder), note_keys),
        ):
            cache.put(store.space, {key: chance.randbytes(encoder.width) for key in keys})


def _functions(project: codemoor.Project, paths: list[str]) -> Iterator[str]:
    for path in cycle(path for path in paths if path.endswith(".py") and "[" not in path):
        symbols = (one for file in project.signatures(path).files for one in file.symbols)
        yield from islice((one.symbol for one in symbols if one.kind in ("function", "method")), 2)
