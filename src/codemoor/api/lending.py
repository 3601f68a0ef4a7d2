"""What a server does with its project for hooks and commands, which must leave no trace in the agent's calls."""

from collections.abc import Iterator
from contextlib import contextmanager

from codemoor.api.pacing import aside, call_seconds
from codemoor.api.project import Project, call_context
from codemoor.core.config import Config
from codemoor.core.deadline import Deadline, Interruptible
from codemoor.core.errors import CodemoorError, Progress, progress_to
from codemoor.notes.bindings import Bindings
from codemoor.notes.context import Context
from codemoor.notes.recall.candidates import Candidates
from codemoor.repo.checkout import Checkout
from codemoor.retrieval.embedder import Embedder

_BUSY_SECONDS = 1.5


@contextmanager
def lent(
    project: Project,
    checkout: Checkout,
    config: Config,
    progress: Progress | None = None,
    deadline: Deadline | None = None,
) -> Iterator[Context]:
    """The project's context, with paths relative to the checkout's `start`, and warnings of its own.

    `config` is what the asker would go by. A server keeps the settings that it started with.
    """
    context = project._context
    of_hooks = {name: getattr(context.config, name) for name in ("hooks_off", "hook_budget", "capture")}
    if config._replace(**of_hooks) != context.config:
        raise CodemoorError("The settings have changed since the server started.")
    if not context.guard.acquire(timeout=_BUSY_SECONDS):
        raise CodemoorError("The server is busy.")
    try:
        context.index.checkout = checkout
        deadline = deadline or Deadline(call_seconds(), is_continued=True)
        with aside(context), progress_to(progress), call_context(project, _is_model_at_hand(context), deadline):
            yield context
    finally:
        context.index.checkout = context.checkout
        context.guard.release()


def embedder_of(project: Project) -> Embedder:
    return project._context.embedder


def warm_up(project: Project) -> None:
    """Reads what the first prompt will need. It downloads nothing, and leaves a project without notes alone."""
    with project._context.guard:
        if not project._context.refreshed().store.entries:
            return
    context = project._context
    with lent(project, context.checkout, context.config, deadline=Interruptible(context.guard.is_wanted)):
        context.hurry()
        follow_code(context)
        Candidates(context)  # It builds the index of the notes, which the context keeps.


def follow_code(context: Context) -> None:
    """Finds where the notes' code has gone, and leaves that in the cache for hooks."""
    context.service(Bindings).refresh()
    context.finish_call()


def _is_model_at_hand(context: Context) -> bool:
    """Then it is started as for a tool, which also mends a damaged one. Only a tool starts the first download."""
    return bool(context.config.embedding.url) or context.embedder.state == "on disk"
