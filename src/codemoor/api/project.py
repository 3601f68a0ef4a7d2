"""The one facade. It wires the parts together and delegates; imports wait until a method needs them."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Self

from codemoor.api.masking import masks_results
from codemoor.core.errors import Notices, Progress
from codemoor.core.inputs import Strings
from codemoor.notes.context import Context
from codemoor.notes.on_code import on_graph, on_hits, on_signatures
from codemoor.notes.status import as_memory
from codemoor.repo.checkout import find_checkout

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
    from codemoor.notes.save import Links, Relations, Saved
    from codemoor.notes.share import Shared
    from codemoor.notes.status import Memory
    from codemoor.notes.store.captures import Purged
    from codemoor.notes.verify import Verification
    from codemoor.team.background import BackgroundSync
    from codemoor.team.records import Team


@masks_results
class Project:
    """A checkout with its map and its memory. Every call sees the files as they are now. Threads may share one."""

    def __init__(
        self, path: str | os.PathLike[str] = ".", *, progress: Progress | None = None, background: bool = False
    ) -> None:
        self._context = Context.open(find_checkout(path), Notices(progress), serving=background)
        self._others: dict[Path, Project] = {}
        self._background: BackgroundEmbedder | None = None
        self._team_sync: BackgroundSync | None = None
        if background:
            from codemoor.api.embedding import BackgroundEmbedder
            from codemoor.team.background import BackgroundSync

            self._background = BackgroundEmbedder(self._context)
            self._team_sync = BackgroundSync(self._context)

    @property
    def root(self) -> Path:
        return self._context.checkout.root

    def index(self) -> ProjectStatus:
        """Returns when the index is complete, and raises when its vectors cannot be made. No other method needs it."""
        from codemoor.api.status import build_index

        with self._call() as context:
            return build_index(context)

    def status(self) -> ProjectStatus:
        from codemoor.api.status import status

        with self._call() as context:
            return status(context)

    def search(
        self,
        query: Strings,
        *,
        max_results: int = 5,
        detail_level: str = "partial",
        mode: str = "all",
        language: str | None = None,
        paths: Strings = (),
        threshold: float = 0.0,
        offset: int = 0,
    ) -> SearchResult:
        """Finds code, documents or commits by meaning and by words. Several queries give one list."""
        from codemoor.code.search import SearchQuery

        request = SearchQuery(
            query,
            max_results=max_results,
            detail_level=detail_level,
            mode=mode,
            language=language,
            paths=paths,
            threshold=threshold,
            offset=offset,
        )
        with self._call() as context:
            return on_hits(context, context.search.search(request))

    def grep(
        self,
        pattern: str | None = None,
        *,
        symbol: str | None = None,
        references: str | None = None,
        language: str | None = None,
        paths: Strings = (),
        inside: str | None = None,
        has: str | None = None,
        constraints: Strings = (),
        context: int = 0,
        max_results: int = 50,
        offset: int = 0,
        rewrite: str | None = None,
    ) -> SearchResult:
        """Finds code by its shape, a symbol by its exact name, or the uses of a name. It never edits."""
        from codemoor.code.structural import StructuralQuery, structural_search

        request = StructuralQuery(
            pattern=pattern,
            symbol=symbol,
            references=references,
            language=language,
            paths=paths,
            inside=inside,
            has=has,
            constraints=constraints,
            context=context,
            max_results=max_results,
            offset=offset,
            rewrite=rewrite,
        )
        with self._call():
            return on_hits(self._context, structural_search(self._context.index, request))

    def signatures(self, files: Strings, *, offset: int = 0) -> Signatures:
        """The symbols of the given files, folders or globs."""
        from codemoor.code.signatures import signatures

        with self._call() as context:
            return on_signatures(context, signatures(context.index, files, offset))

    def graph(
        self,
        operation: str,
        *,
        query: str | None = None,
        node_id: str | None = None,
        source_id: str | None = None,
        target_id: str | None = None,
        max_depth: int = 3,
        offset: int = 0,
    ) -> GraphResult:
        """Follows calls, imports and inheritance. An ambiguous name gives its candidates as the nodes."""
        from codemoor.api.graph import ask_graph

        with self._call() as context:
            found = ask_graph(
                context,
                operation,
                query=query,
                node_id=node_id,
                source_id=source_id,
                target_id=target_id,
                max_depth=max_depth,
                offset=offset,
            )
            return on_graph(context, found)

    def drift(self, axes: Strings = (), *, paths: Strings = ()) -> Drift:
        """Columns, environment variables and packages that are used and not declared. It never runs the code."""
        from codemoor.drift.check import find_drift

        with self._call() as context:
            return find_drift(context.index, axes, paths)

    def memorize(
        self,
        content: str,
        *,
        title: str | None = None,
        memory_type: str | None = None,
        importance: float | None = None,
        source: str = "agent_inferred",
        tags: Strings = (),
        related_files: Strings = (),
        anchors: Strings = (),
        related_to: Links = (),
        supersedes: Strings = (),
        rationale: str | None = None,
        cause: str | None = None,
        fix: str | None = None,
        entities: Strings = (),
        relations: Relations = (),
        session: str | None = None,
        global_: bool = False,
    ) -> Saved:
        """Saves a note, bound to the code that it names. When this returns, the note is on disk."""
        from codemoor.notes.save import Draft, save

        draft = Draft(
            content,
            title=title,
            memory_type=memory_type,
            importance=importance,
            source=source,
            tags=tags,
            related_files=related_files,
            anchors=anchors,
            related_to=related_to,
            supersedes=supersedes,
            session=session,
            is_global=global_,
            rationale=rationale,
            cause=cause,
            fix=fix,
            entities=entities,
            relations=relations,
        )
        with self._call() as context:
            context.embedder.start()
            return save(draft, context.refreshed())

    def remember(
        self,
        query: Strings = (),
        *,
        limit: int = 5,
        scope: str | None = None,
        session: str | None = None,
        mode: str | None = None,
        recency_bias: float = 0.0,
        created_after: str | None = None,
        created_before: str | None = None,
        author: str | None = None,
        memory_types: Strings = (),
        tags: Strings = (),
        related_files: Strings = (),
        sources: str = "records",
        offset: int = 0,
    ) -> Recall:
        """The notes that bear on the queries, best first; without a query, the newest.

        The scope is `workspace` by default, or `session` when a session is named.
        """
        from codemoor.api.recall import recall
        from codemoor.notes.recall.recall import RecallQuery

        request = RecallQuery(
            query,
            limit=limit,
            offset=offset,
            scope=scope,
            session=session,
            recency_bias=recency_bias,
            created_after=created_after,
            created_before=created_before,
            author=author,
            memory_types=memory_types,
            tags=tags,
            related_files=related_files,
            sources=sources,
            mode=mode,
        )
        with self._call() as context:
            return recall(context, request)

    def summarize(self, query: str) -> Summary:
        """The best ten notes, and a summary made of their own sentences."""
        from codemoor.notes.recall.recall import NOTES, summarise

        return summarise(query, self.remember(query, limit=NOTES))

    def edit(
        self,
        memory_id: str,
        *,
        content: str | None = None,
        title: str | None = None,
        memory_type: str | None = None,
        importance: float | None = None,
        source: str | None = None,
        tags: Strings | None = None,
        related_files: Strings | None = None,
        anchors: Strings | None = None,
    ) -> Saved:
        """Replaces the fields that are given. `anchors` binds the note anew; an empty list, to what its text names."""
        from codemoor.notes.edit import Edit, edit

        change = Edit(
            content=content,
            title=title,
            memory_type=memory_type,
            importance=importance,
            source=source,
            tags=tags,
            related_files=related_files,
            anchors=anchors,
        )
        with self._call() as context:
            return edit(memory_id, change, context.refreshed())

    def show(self, memory_id: str) -> Memory:
        with self._call() as context:
            context = context.holding(memory_id)
            return as_memory(context, context.store.note(memory_id))

    def forget(
        self,
        memory_id: str | None = None,
        *,
        query: str | None = None,
        memory_types: Strings = (),
        tags: Strings = (),
        global_: bool = False,
        confirm: bool = False,
    ) -> Forgotten:
        """Deletes one note, or the close matches of a query. Without `confirm` it only shows them."""
        from codemoor.notes.forget import ForgetRequest
        from codemoor.team.commands import forget_notes

        request = ForgetRequest(
            memory_id, query, memory_types=memory_types, tags=tags, is_global=global_, confirm=confirm
        )
        with self._call() as context:
            return forget_notes(context, request)

    def verify(self, memory_ids: Strings = (), *, confirm: bool = False, since: str | None = None) -> Verification:
        """Counts the flips since the last report. `confirm` records that the named notes hold for the code as it is.

        `since` names a git reference, and keeps the notes whose code was touched after HEAD left it.
        """
        from codemoor.notes.verify import verify

        with self._call() as context:
            return verify(memory_ids, confirm, since, context.refreshed())

    def share(self, memory_ids: Strings) -> Shared:
        """Copies notes into the repository, to be reviewed and merged like code."""
        from codemoor.notes.share import share

        with self._call() as context:
            return share(memory_ids, context.refreshed())

    def team(
        self,
        action: str = "status",
        name: str | None = None,
        *,
        database: str | None = None,
        workspaces: Strings = (),
        read_only: bool = False,
        confirm: bool = False,
    ) -> Team:
        """Works with a team's database. Without `confirm`, `join` only says what it would upload.

        `name` is the member's role, or the workspace to join.
        """
        from codemoor.team.commands import TeamRequest, run_team

        request = TeamRequest(
            action, name, database=database, workspaces=workspaces, read_only=read_only, confirm=confirm
        )
        with self._call() as context:
            return run_team(context, request)

    def knowledge(
        self,
        command: str,
        *,
        query: str | None = None,
        source: str | None = None,
        key: str | None = None,
        content: str | None = None,
        pattern: str | None = None,
        max_results: int | None = None,
        offset: int = 0,
        session: str | None = None,
        confined: bool = False,
    ) -> Knowledge:
        """Searches, matches and reads documents, and keeps scratch text.

        Without a `session`, scratch text ends with this object. `confined` refuses files outside the project and the
        allowed folders, as over MCP.
        """
        from codemoor.knowledge.library import KnowledgeRequest

        request = KnowledgeRequest(
            command,
            query=query,
            source=source,
            key=key,
            content=content,
            pattern=pattern,
            max_results=max_results,
            offset=offset,
            session=session,
            confined=confined,
        )
        with self._call() as context:
            return _library(context).answer(request)

    def box(self, action: str = "list", target: str | None = None, *, name: str | None = None) -> Knowledge:
        """`add` subscribes to a git URL or a folder; `update` and `remove` take a box's id."""
        with self._call() as context:
            return _library(context).box(action, target, name)

    def ingest(self, sources: Strings) -> Ingested:
        """Makes proposals from GitHub threads, or from files and folders of notes. It changes none of them."""
        from codemoor.ingest.proposals import ingest

        with self._call() as context:
            return ingest(context, sources)

    def proposals(
        self,
        action: str = "list",
        ids: Strings = (),
        *,
        all_: bool = False,
        content: str | None = None,
        title: str | None = None,
        memory_type: str | None = None,
        tags: Strings | None = None,
        anchors: Strings | None = None,
    ) -> Proposals:
        """Lists, edits, accepts or rejects proposals. The fields are for `edit`."""
        from codemoor.ingest.proposals import decide
        from codemoor.notes.edit import Edit

        change = Edit(content=content, title=title, memory_type=memory_type, tags=tags, anchors=anchors)
        with self._call() as context:
            return decide(context, action, ids, all_, change)

    def purge(self, *, older_than: int = 0) -> Purged:
        """Deletes the captured messages of all projects, or those older than that many days."""
        from codemoor.notes.store.captures import purge_on_request

        with self._call() as context:
            return purge_on_request(older_than, context.config, context.store.cache, context.notices)

    def export(self, file: str | os.PathLike[str]) -> Exported:
        """Writes everything that the user stored, of all projects, to one file."""
        from codemoor.notes.backup.export import export

        with self._call() as context:
            return export(file, context.config, context.notices)

    def restore(self, file: str | os.PathLike[str], *, dry_run: bool = False, replace: bool = False) -> Restored:
        """Checks an export, then merges it into the store. `replace` makes the store equal to it, in all projects."""
        from codemoor.notes.backup.restore import restore
        from codemoor.team.state import forgotten_in_teams

        with self._call() as context:
            return restore(file, replace, dry_run, context.config, context.notices, forgotten_in_teams(context.config))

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

    @contextmanager
    def _call(self) -> Iterator[Context]:
        with self._context.guard:
            self._context.index.expire()
            if self._background:
                self._context.embedder.start(download=True)
            yield self._context
            self._context.finish_call()
        if self._background:
            self._background.wake()
        if self._team_sync:
            self._team_sync.wake()


def call_context(project: Project) -> AbstractContextManager[Context]:
    """The context for one call, for a front end that does more than the public methods can."""
    return project._call()


def _library(context: Context) -> Library:
    from codemoor.knowledge.library import Library

    return context.common(Library, context.index, context.config, context.embedder)
