"""10,000 files and 50,000 memories, beside a tenth of both."""

import resource
import time
from itertools import islice

from harness.generated_notes import generated_notes
from harness.measuring import CODEMOOR, Server, resident, row, timed_command
from memory_speed import QUERIES as QUESTIONS

from codemoor.code.cards import CARD_TOKENS
from codemoor.notes.recall.index import NOTE_TOKENS
from scaling import stores, timings, trees
from scaling.trees import Tree

MEMORIES = 50_000
_SAMPLED_TEXTS = 256


def indexing() -> None:
    """From an empty cache. It leaves the trees ready for `warm`."""
    _table(*(_index(tree, memories) for tree, memories in _sizes()))


def warm() -> None:
    _table(*(_serve(tree) for tree, _ in _sizes()))


def _sizes() -> tuple[tuple[Tree, int], ...]:
    return (trees.tenth(), MEMORIES // 10), (trees.large(), MEMORIES)


def _table(tenth: dict[str, str], large: dict[str, str]) -> None:
    print(f"| | {MEMORIES // 10:,} memories | {MEMORIES:,} memories |\n|---|---|---|")
    for label in large:
        row(label, tenth[label], large[label])
    print()


def _index(tree: Tree, memories: int) -> dict[str, str]:
    stores.start_afresh(tree)
    figures = {"Code": tree.size(), "`index` of the code, without vectors": _index_command(tree)}
    stores.write_notes(tree, memories)
    figures["`index` of the memories, without vectors"] = _index_command(tree)
    stores.use_model(tree, True)
    figures["Embedding, from a sample"] = _embedding(tree, memories)
    stores.fill_with_random_vectors(tree)
    return figures | {"`index` again, with the model and all vectors loaded": _index_command(tree)}


def _index_command(tree: Tree) -> str:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    cost = timed_command([*CODEMOOR, "index", "--path", tree.root], stores.environment(tree))
    processor = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    return f"{cost.seconds:.1f} s; CPU {processor:.1f} s; {cost.mebibytes:.0f} MiB"


def _embedding(tree: Tree, memories: int) -> str:
    with stores.opened(tree) as project:
        context = project._context
        context.embedder.start(download=True)
        context.index.refresh()
        encoder, chunks = context.embedder.wait(), len(context.index.corpus.card_keys)
        cards = context.search.vectors(encoder).cards(range(0, chunks, chunks // _SAMPLED_TEXTS))
        notes = [note.content for note in islice(generated_notes(), _SAMPLED_TEXTS)]
        seconds = 0.0
        for texts, tokens, total in ((list(cards.values()), CARD_TOKENS, chunks), (notes, NOTE_TOKENS, memories)):
            started = time.process_time()
            encoder.encode(texts, tokens, False)
            seconds += (time.process_time() - started) / len(texts) * total
    return f"{chunks + memories:,} texts would take {seconds:.0f} s of CPU"


def _serve(tree: Tree) -> dict[str, str]:
    edited, _ = stores.noted_function(tree)
    with Server([*CODEMOOR, "mcp", "--path", tree.root], stores.environment(tree)) as server:
        first = server.call("semantic_search", query="parse a date")[0]
        timings.warm_up(server)
        server.call("remember", query=["warm up"])
        return {
            "The first search of a new server": f"{first:.1f} s",
            "A warm search": timings.searches([server]),
            "A warm recall": timings.with_processor_time(
                [server], lambda: (server.call("remember", query=[question])[0] for question in QUESTIONS[:40])
            ),
            "A search that finds an edit": timings.searches_after_edits(server, edited),
            "Peak memory of the server": f"{resident(server.process.pid, 'VmHWM'):.0f} MiB",
            "CPU while idle": timings.idle([server]),
        }
