"""Builds the whole index on request, and reports on what Codemoor holds for a project."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING

from codemoor.api.embedding import embed_everything
from codemoor.core import limits
from codemoor.core.errors import InputError, NotIndexedError
from codemoor.notes.bindings import Bindings
from codemoor.notes.context import Context
from codemoor.retrieval.models import rerank_counts
from codemoor.syntax.languages import is_parsed, language_name

if TYPE_CHECKING:
    from codemoor.knowledge.library import Library


@dataclass(frozen=True)
class SkippedFile:
    path: str
    reason: str


@dataclass(frozen=True)
class ProjectStatus:
    root: str
    remote: str | None
    workspace: str | None
    """None until the first note is saved."""
    memories_dir: str
    memories: int
    files: int
    languages: dict[str, int]
    symbols: int
    pending: int
    model: str
    model_state: str
    code_model_state: str
    pending_texts: int
    """How many pieces of code the code model has yet to embed."""
    recall_mode: str
    reranked: dict[str, int]
    """By mode, the replies that a reranker really ordered, in all projects."""
    skipped: list[SkippedFile]
    syntax_errors: list[str]
    """`path:line` of the first error in each file that has one. The rest of such a file is indexed."""
    warnings: list[str]
    unindexed: int = 0
    """How many files the answer had to go without, since they are not indexed yet."""


def build_index(context: Context, library: "Library") -> ProjectStatus:
    context.embedder.start_afresh()
    context.index.refresh()
    context.index.prune()
    bindings = context.refreshed().service(Bindings)
    bindings.refresh()
    bindings.assess_all()  # It fills the cache, so that the next call that judges many notes parses nothing.
    embed_everything(context, library)
    return status(context)


def status(context: Context) -> ProjectStatus:
    index, store = context.index, context.store
    context.embedder.start()
    store.refresh()
    try:
        index.refresh()
    except (InputError, NotIndexedError) as error:
        context.notices.warn(str(error))
    corpus, outlines, encoder = index.corpus, index.all_outlines(), context.embedder.encoder()
    workspace = next(iter(store.workspaces.readable()), None)
    languages = Counter(language_name(path) if is_parsed(path) else "text" for path in outlines)
    code_model_state, pending_texts = _code_model(context)
    return ProjectStatus(
        root=str(context.checkout.root),
        remote=store.identity.remote,
        workspace=workspace and workspace.name,
        memories_dir=str(workspace.folder if workspace else context.config.memories_dir),
        memories=len(store.entries),
        files=len(outlines),
        languages=dict(languages.most_common()),
        symbols=sum(len(outline.symbols) for outline in outlines.values()),
        pending=context.search.vectors(encoder).pending() if encoder else len(corpus),
        model=context.embedder.model,
        model_state=context.embedder.state,
        code_model_state=code_model_state,
        pending_texts=pending_texts,
        recall_mode=context.config.recall_mode,
        reranked=rerank_counts(context.config.state_dir),
        skipped=[SkippedFile(path, file.skipped) for path, file in sorted(index.listing.files.items()) if file.skipped],
        syntax_errors=[
            f"{path}:{outline.damage[0][0]}" for path, outline in sorted(outlines.items()) if outline.damage
        ],
        warnings=context.notices.take(),
    )


def _code_model(context: Context) -> tuple[str, int]:
    vectors = context.text_vectors
    if vectors.embedder.is_off:
        return "turned off", 0
    if not (wanted := len(vectors.wanted())):
        return f"not used, since it takes from 1 to {limits.EMBEDDED_TEXTS:,} pieces of main code", 0
    encoder = vectors.embedder.encoder()
    return vectors.embedder.state, len(vectors.missing(encoder)) if encoder else wanted
