"""Which operations are commands and tools, and how a front end calls one and words its reply.

An operation's arguments and description are declared by its request class, in its own package's `requests.py`.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from codemoor.api.render import code, knowledge, notes, project, proposals, review
from codemoor.api.render.reply import Reply, as_json, fit, printable
from codemoor.code.requests import (
    GraphRequest,
    GrepRequest,
    IndexRequest,
    SearchRequest,
    SignaturesRequest,
    StatusRequest,
)
from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.core.parameters import OFFSET, Parameter, Request
from codemoor.core.text import shorten
from codemoor.drift.requests import DriftRequest
from codemoor.ingest.requests import IngestRequest, ProposalsRequest
from codemoor.knowledge.requests import BoxRequest, KnowledgeRequest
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
from codemoor.review.requests import ReviewRequest

if TYPE_CHECKING:
    from codemoor.api.project import Project


@dataclass(frozen=True, eq=False, repr=False)
class Operation:
    """A method of `Project`, as the command line or the MCP server offers it."""

    name: str
    """The command's or the tool's name."""
    command: str
    """The command that does the same, if there is one."""
    method: str
    help: str
    guidance: str
    parameters: Sequence[Parameter]
    render: Callable[[Any], Reply | str]
    """Gives a reply to fit under the cap on replies, or a text to show whole."""
    pages_reply: bool = False
    """The method returns everything, and `offset` only moves through the reply."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    """Defaults that differ from those of the method."""
    read_only: bool = True
    destructive: bool = False
    open_world: bool = False
    """A call can name something to fetch from the network."""

    @property
    def summary(self) -> str:
        return self.help.partition("\n\n")[0]

    def parameter(self, name: str) -> Parameter:
        return next(one for one in self.parameters if one.name == name)

    def read(self, given: Mapping[str, Any], shared: Sequence[Parameter] = ()) -> dict[str, Any]:
        """The method's keywords, from the arguments as a client or a command line names and spells them."""
        parameters = (*self.parameters, *shared)
        by_name = {name: parameter for parameter in parameters for name in (parameter.name, *parameter.aliases)}
        if unknown := [shorten(name, 40) for name in given if name not in by_name]:
            accepted = ", ".join(parameter.name for parameter in parameters)
            raise InputError(f"{self.name} has no argument {', '.join(unknown[:5])}. It accepts: {accepted}.")
        keywords = dict(self.defaults)
        for name, value in given.items():
            if value not in (None, "", ()):  # Models send null, or an empty string, for what they mean to leave out.
                keywords[by_name[name].keyword] = by_name[name].read(value)
        for parameter in parameters:
            if parameter.required and parameter.keyword not in keywords:
                raise InputError(f"{self.name} needs {parameter.name}. {parameter.help}")
        return keywords

    def call(self, project: Project, keywords: Mapping[str, Any]) -> Any:
        keywords = dict(keywords)
        if self.pages_reply:
            OFFSET.accept(keywords.pop("offset", None))
        return getattr(project, self.method)(**keywords)

    def reply(self, result: Any, keywords: Mapping[str, Any], json: bool, offset_flag: str) -> str:
        if json:
            return as_json(result)
        reply = self.render(result)
        if isinstance(reply, str):
            return printable(reply)
        if not any(parameter.name == "offset" for parameter in self.parameters):
            return fit(reply, result.warnings)
        offset = keywords.get("offset", 0)
        if self.pages_reply:
            reply = reply._replace(items=reply.items[offset:])
        return fit(reply, result.warnings, offset, offset_flag)


def _command(
    name: str, request: type[Request], render: Callable[[Any], Reply | str], pages_reply: bool = False
) -> Operation:
    """The command for the method of that name."""
    parameters = [parameter for parameter in request.parameters if parameter.reach != "library"]
    if pages_reply:
        parameters.append(OFFSET)
    help = inspect.cleandoc(request.__doc__ or "")
    return Operation(name, name, name, help, request.guidance, parameters, render, pages_reply)


def _tool(name: str, base: Operation, **changes: Any) -> Operation:
    parameters = [parameter for parameter in base.parameters if parameter.reach == "all"]
    return replace(base, name=name, **{"parameters": parameters, **changes})


SEARCH = _command("search", SearchRequest, code.search_reply)
GREP = _command("grep", GrepRequest, code.matches_reply)
SIGNATURES = _command("signatures", SignaturesRequest, code.signatures_reply)
GRAPH = _command("graph", GraphRequest, code.graph_reply)
DRIFT = _command("drift", DriftRequest, code.drift_reply, pages_reply=True)
REVIEW = _command("review", ReviewRequest, review.review_reply)
MEMORIZE = _command("memorize", MemorizeRequest, notes.saved_reply)
REMEMBER = _command("remember", RememberRequest, notes.recall_reply)
FORGET = _command("forget", ForgetRequest, notes.forgotten_reply, pages_reply=True)
VERIFY = _command("verify", VerifyRequest, notes.verification_reply, pages_reply=True)
KNOWLEDGE = _command("knowledge", KnowledgeRequest, knowledge.knowledge_reply)
PROPOSALS = _command("proposals", ProposalsRequest, proposals.waiting_reply, pages_reply=True)

COMMANDS = (
    *(SEARCH, GREP, SIGNATURES, GRAPH, DRIFT, REVIEW, MEMORIZE, REMEMBER, FORGET, VERIFY, PROPOSALS),
    replace(KNOWLEDGE, defaults={"session": "default"}),
    _command("box", BoxRequest, knowledge.knowledge_reply),
    _command("show", ShowRequest, notes.memory_text),
    _command("edit", EditRequest, notes.edited_reply),
    _command("share", ShareRequest, notes.shared_reply),
    _command("ingest", IngestRequest, proposals.ingested_reply),
    _command("purge", PurgeRequest, notes.purged_reply),
    _command("export", ExportRequest, project.exported_reply),
    _command("restore", RestoreRequest, project.restored_reply),
    _command("index", IndexRequest, project.index_reply),
    _command("status", StatusRequest, project.status_reply),
    replace(VERIFY, name="sync", help="Another name for `verify`. For a team's database, see `team sync`."),
    replace(
        REMEMBER,
        name="recent",
        help="List the newest notes.",
        parameters=(REMEMBER.parameter("limit").but(help="How many. Default 10.", default=10), OFFSET),
    ),
)

MAP_TOOLS = (
    _tool("semantic_search", SEARCH),
    _tool("structural_search", GREP),
    _tool("view_signatures", SIGNATURES),
    _tool("graphrag", GRAPH),
    _tool("drift", DRIFT),
    _tool("review", REVIEW),
)

MEMORY_TOOLS = (
    _tool("memorize", MEMORIZE, read_only=False),
    _tool("remember", REMEMBER),
    _tool("forget", FORGET, read_only=False, destructive=True),
    _tool("knowledge", KNOWLEDGE, read_only=False, open_world=True, defaults={"confined": True}),
    _tool("verify", VERIFY, read_only=False),
)

NOTES_TOOLS = (
    _tool(
        "save_note",
        MEMORIZE,
        command="",
        help="Save a note for later sessions.",
        guidance="Search first. Store a conclusion and its reason, not passing state.",
        parameters=(
            MEMORIZE.parameter("content").but(name="text", help="The note."),
            MEMORIZE.parameter("tags").but(help="Made from the text when left out."),
        ),
        read_only=False,
    ),
    _tool("search_notes", _command("summarize", SummarizeRequest, notes.summary_reply), command=""),
    _tool(
        "list_recent",
        REMEMBER,
        command="",
        help="List the newest notes.",
        guidance="",
        parameters=(REMEMBER.parameter("limit").but(name="n", help=f"Default 10, at most {limits.RESULTS}."),),
        defaults={"limit": 10},
    ),
)
