"""The library's one class. Each operation is a method that takes the fields of its request, and hands the request on.

A method imports what it needs when it is called, so that a command loads only its own feature.
"""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from codemoor.api.masking import masked
from codemoor.api.pacing import REPEATED, BackgroundIndexer, deadline_of, with_gap
from codemoor.code.requests import (
    GraphRequest,
    GrepRequest,
    IndexRequest,
    SearchRequest,
    SignaturesRequest,
    StatusRequest,
)
from codemoor.core.deadline import Deadline
from codemoor.core.errors import Notices, Progress
from codemoor.drift.requests import DriftRequest
from codemoor.ingest.requests import IngestRequest, ProposalsRequest
from codemoor.knowledge.requests import BoxRequest, KnowledgeRequest
from codemoor.notes.context import Context
from codemoor.notes.on_code import on_graph, on_hits, on_signatures
from codemoor.notes.requests import (
    EditRequest,
    ExportRequest,
    ForgetRequest,
    MemorizeRequest,
    PurgeRequest,
    RememberRequest,
    RestoreRequest,
    ShareRequest,
    ShowRequest,
    SummarizeRequest,
    VerifyRequest,
)
from codemoor.repo.checkout import find_checkout
from codemoor.review.requests import ReviewRequest
from codemoor.team.requests import TeamRequest

if TYPE_CHECKING:
    from codemoor.api.embedding import BackgroundEmbedder
    from codemoor.api.status import ProjectStatus
    from codemoor.code.graph.results import GraphResult
    from codemoor.code.results import SearchResult
    from codemoor.code.signatures import Signatures
    from codemoor.drift.records import Drift
    from codemoor.ingest.records import Ingested, Proposals
    from codemoor.knowledge.library import Library
    from codemoor.knowledge.passages import Knowledge
    from codemoor.notes.backup.export import Exported
    from codemoor.notes.backup.restore import Restored
    from codemoor.notes.forget import Forgotten
    from codemoor.notes.recall.recall import Recall, Summary
    from codemoor.notes.save import Saved
    from codemoor.notes.share import Shared
    from codemoor.notes.status import Memory
    from codemoor.notes.store.captures import Purged
    from codemoor.notes.verify import Verification
    from codemoor.review.records import Review
    from codemoor.team.background import BackgroundSync
    from codemoor.team.records import Team

_Arguments = ParamSpec("_Arguments")
_Request = TypeVar("_Request")
_Result = TypeVar("_Result")


def _takes(
    request_class: Callable[_Arguments, _Request],
) -> Callable[[Callable[[Project, _Request], _Result]], Callable[Concatenate[Project, _Arguments], _Result]]:
    """Gives a method the signature of a request's constructor, for type checkers and for `inspect` alike.

    The method gets the checked request and runs under the project's lock, within its deadline. Its result is masked.
    """

    def decorate(body: Callable[[Project, _Request], _Result]) -> Callable[Concatenate[Project, _Arguments], _Result]:
        @wraps(body)
        def method(self: Project, /, *arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
            request = request_class(*arguments, **keywords)
            # The time that it waits for the lock counts too.
            deadline = deadline_of(request, self._context)
            with call_context(self, deadline=deadline) as context:
                try:
                    result = with_gap(body(self, request), context.index)
                finally:
                    if self._indexer and context.index.deadline.misses and isinstance(request, REPEATED):
                        self._indexer.repeat(request, lambda: body(self, request))
            return masked(result)

        vars(method)["__signature__"] = _signature(request_class, body.__annotations__["return"])
        method.__doc__ = body.__doc__ or request_class.__doc__
        return method

    return decorate


def _signature(request_class: Any, returns: str) -> inspect.Signature:
    self, *fields = inspect.signature(request_class.__init__).parameters.values()
    plain = [one.replace(annotation=one.annotation.__origin__) for one in fields]  # Without the `Annotated` around it.
    return inspect.Signature([self, *plain], return_annotation=returns)


class Project:
    """A checkout with its map and its memory. Every call sees the files as they are now. Threads may share one."""

    def __init__(
        self, path: str | os.PathLike[str] = ".", *, progress: Progress | None = None, background: bool = False
    ) -> None:
        self._context = Context.open(find_checkout(path), Notices(progress), serving=background)
        self._others: dict[Path, Project] = {}
        self._background: BackgroundEmbedder | None = None
        self._indexer: BackgroundIndexer | None = None
        self._team_sync: BackgroundSync | None = None
        self._is_patient = False
        if background:
            from codemoor.api.embedding import BackgroundEmbedder
            from codemoor.team.background import BackgroundSync

            self._background = BackgroundEmbedder(self._context)
            self._indexer = BackgroundIndexer(self._context, self._background.wake)
            self._team_sync = BackgroundSync(self._context)

    @property
    def root(self) -> Path:
        return self._context.checkout.root

    @_takes(IndexRequest)
    def index(self, _request: IndexRequest) -> ProjectStatus:
        """Returns when the index is complete, and raises when its vectors cannot be made."""
        from codemoor.api.status import build_index

        return build_index(self._context, self._open_library())

    @_takes(StatusRequest)
    def status(self, _request: StatusRequest) -> ProjectStatus:
        from codemoor.api.status import status

        return status(self._context)

    @_takes(SearchRequest)
    def search(self, request: SearchRequest) -> SearchResult:
        """Finds code, documents or commits by meaning and by words. Several queries give one list."""
        if self._background:
            self._background.is_searching = True
        self._context.index.begin_with(request)
        return on_hits(self._context, self._context.search.search(request))

    @_takes(GrepRequest)
    def grep(self, request: GrepRequest) -> SearchResult:
        """Finds code by its shape, a symbol by its exact name, or the uses of a name. It never edits."""
        from codemoor.code.structural import structural_search

        return on_hits(self._context, structural_search(self._context.index, request))

    @_takes(SignaturesRequest)
    def signatures(self, request: SignaturesRequest) -> Signatures:
        from codemoor.code.signatures import signatures

        return on_signatures(self._context, signatures(self._context.index, request))

    @_takes(GraphRequest)
    def graph(self, request: GraphRequest) -> GraphResult:
        """Follows calls, imports and inheritance. An ambiguous name gives its candidates as the nodes."""
        from codemoor.api.graph import ask_graph

        return on_graph(self._context, ask_graph(self._context, request))

    @_takes(DriftRequest)
    def drift(self, request: DriftRequest) -> Drift:
        """Columns, environment variables and packages that are used and not declared. It never runs the code."""
        from codemoor.drift.check import find_drift

        return find_drift(self._context.index, request)

    @_takes(ReviewRequest)
    def review(self, request: ReviewRequest) -> Review:
        """What the work since HEAD left `since` touched, uncommitted work included. By default, the default branch."""
        from codemoor.review.review import review

        return review(self._context.refreshed(), request)

    @_takes(MemorizeRequest)
    def memorize(self, request: MemorizeRequest) -> Saved:
        """Saves a note, bound to the code that it names. When this returns, the note is on disk."""
        from codemoor.notes.save import save

        self._context.embedder.start()
        return save(self._context.refreshed(), request)

    @_takes(RememberRequest)
    def remember(self, request: RememberRequest) -> Recall:
        """The notes that bear on the queries, best first; without a query, the newest.

        The scope is `workspace` by default, or `session` when a session is named.
        """
        from codemoor.api.recall import recall

        return recall(self._context, request)

    @_takes(SummarizeRequest)
    def summarize(self, request: SummarizeRequest) -> Summary:
        """The best ten notes, and a summary made of their own sentences."""
        from codemoor.notes.recall.recall import NOTES, summarise

        # The notes are masked first, since a sentence that is cut could leave half of a secret unrecognised.
        return summarise(request.query, self.remember(request.query, limit=NOTES))

    @_takes(EditRequest)
    def edit(self, request: EditRequest) -> Saved:
        """Replaces the fields that are given. `anchors` binds the note anew; an empty list, to what its text names."""
        from codemoor.notes.edit import edit

        return edit(self._context.refreshed(), request)

    @_takes(ShowRequest)
    def show(self, request: ShowRequest) -> Memory:
        """One note, of any project."""
        from codemoor.notes.status import as_memory

        context = self._context.holding(request.memory_id)
        return as_memory(context, context.store.note(request.memory_id))

    @_takes(ForgetRequest)
    def forget(self, request: ForgetRequest) -> Forgotten:
        """Deletes one note, or the close matches of a query. Without `confirm` it only shows them."""
        from codemoor.team.commands import forget_notes

        return forget_notes(self._context, request)

    @_takes(VerifyRequest)
    def verify(self, request: VerifyRequest) -> Verification:
        """Counts the flips since the last report. `confirm` records that the named notes hold for the code as it is.

        `since` names a git reference, and keeps the notes whose code was touched after HEAD left it.
        """
        from codemoor.notes.verify import verify

        return verify(self._context.refreshed(), request)

    @_takes(ShareRequest)
    def share(self, request: ShareRequest) -> Shared:
        """Copies notes into the repository, to be reviewed and merged like code."""
        from codemoor.notes.share import share

        return share(request.memory_ids, self._context.refreshed())

    @_takes(TeamRequest)
    def team(self, request: TeamRequest) -> Team:
        """Works with a team's database. Without `confirm`, `join` only says what it would upload.

        `name` is the member's role, or the workspace to join.
        """
        from codemoor.team.commands import run_team

        return run_team(self._context, request)

    @_takes(KnowledgeRequest)
    def knowledge(self, request: KnowledgeRequest) -> Knowledge:
        """Searches, matches and reads documents, and keeps scratch text.

        Without a `session`, scratch text ends with this object. `confined` refuses files outside the project and the
        allowed folders, as over MCP.
        """
        return self._open_library().answer(request)

    @_takes(BoxRequest)
    def box(self, request: BoxRequest) -> Knowledge:
        """`add` subscribes to a git URL or a folder; `update` and `remove` take a box's id."""
        return self._open_library().box(request)

    @_takes(IngestRequest)
    def ingest(self, request: IngestRequest) -> Ingested:
        """Makes proposals from GitHub threads, or from files and folders of notes. It changes none of them."""
        from codemoor.ingest.proposals import ingest

        return ingest(self._context, request)

    @_takes(ProposalsRequest)
    def proposals(self, request: ProposalsRequest) -> Proposals:
        """Lists, edits, accepts or rejects proposals. The fields are for `edit`."""
        from codemoor.ingest.proposals import decide

        return decide(self._context, request)

    @_takes(PurgeRequest)
    def purge(self, request: PurgeRequest) -> Purged:
        """Deletes the captured messages of all projects, or those older than that many days."""
        from codemoor.notes.store.captures import purge_on_request

        context = self._context
        return purge_on_request(request.older_than, context.config, context.store.cache, context.notices)

    @_takes(ExportRequest)
    def export(self, request: ExportRequest) -> Exported:
        from codemoor.notes.backup.export import export

        return export(request.file, self._context.config, self._context.notices)

    @_takes(RestoreRequest)
    def restore(self, request: RestoreRequest) -> Restored:
        """Checks an export, then merges it into the store. `replace` makes the store equal to it, in all projects."""
        from codemoor.notes.backup.restore import restore
        from codemoor.team.state import forgotten_in_teams

        config, notices = self._context.config, self._context.notices
        return restore(request.file, request.replace, request.dry_run, config, notices, forgotten_in_teams(config))

    def other(self, project: str, *, roots: Iterable[str | os.PathLike[str]] = ()) -> Project:
        """Another worktree, a project that has memories, or one within `roots`. It closes with this one."""
        from codemoor.api.projects import locate_project

        with self._context.guard:
            root = locate_project(self._context, project, [Path(os.path.realpath(root)) for root in roots])
            if root != self.root and root not in self._others:
                self._others[root] = Project(root, background=self._background is not None)
            return self._others.get(root, self)

    def close(self) -> None:
        for other in self._others.values():
            other.close()
        if self._indexer:
            self._indexer.close()
        if self._team_sync:
            self._team_sync.close()
        if self._background:
            self._background.close()
        with self._context.guard:
            self._context.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open_library(self) -> Library:
        from codemoor.knowledge.library import Library

        context = self._context
        library = context.common(Library, context.index, context.config, context.embedder)
        if self._background:
            self._background.library = library
        return library


@contextmanager
def patient(project: Project) -> Iterator[None]:
    """Meanwhile its calls run to their end, as one must whose exit code is a gate."""
    with project._context.guard:
        project._is_patient = True
        try:
            yield
        finally:
            project._is_patient = False


@contextmanager
def call_context(project: Project, download: bool = True, deadline: Deadline | None = None) -> Iterator[Context]:
    """Holds the project's lock for one call, which sees the files as they are now. The page uses it too."""
    context = project._context
    with context.guard, context.index.call(Deadline() if project._is_patient or not deadline else deadline):
        context.index.listing.set_exclude(context.config.exclude)
        if project._background:
            context.embedder.start(download)
        try:
            yield context
        finally:
            if project._indexer:
                project._indexer.wake()
        context.finish_call()
    if project._background:
        project._background.wake()
    if project._team_sync:
        project._team_sync.wake()
