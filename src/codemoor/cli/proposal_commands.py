"""The commands that make proposals and decide on them."""

from dataclasses import replace

import click

from codemoor.cli.building import content_or_input, json_option, opened, path_option, print_reply
from codemoor.replies.as_json import as_json
from codemoor.replies.page import fit
from codemoor.replies.proposals import decided_page, edited_proposal_page, ingested_page, waiting_page
from codemoor.tools.parameters import Parameter


@click.command()
@click.argument("sources", nargs=-1, required=True)
@path_option
@json_option
def ingest(sources: tuple[str, ...], path: str, json: bool) -> None:
    """Propose memories from your notes, or from a GitHub thread.

    Each of SOURCES is a file such as CLAUDE.md, a folder of notes, `.` for the project's rule files and decision
    records, or an issue or pull request as a URL or '#N'. None of them is changed.
    """
    with opened(path) as project:
        result = project.ingest(sources)
    print_reply(result, ingested_page, json)


@click.command()
@click.argument("action", default="list", type=click.Choice(("list", "edit", "accept", "reject"), case_sensitive=False))
@click.argument("ids", nargs=-1)
@click.option("--all", "every", is_flag=True, help="Accept or reject all that wait.")
@click.option("--content", help="For edit: the new text. A dash reads it from standard input.")
@click.option("--title", help="For edit: the new title.")
@click.option("--memory-type", help="For edit: the new type.")
@click.option("--tags", multiple=True, help="For edit: the new tags. Repeatable.")
@click.option("--anchors", multiple=True, help="For edit: the code to bind it to; '' for what it names. Repeatable.")
@click.option("--offset", type=click.IntRange(0), default=0, metavar="N", help="For list: skip this many.")
@path_option
@json_option
def proposals(
    action: str,
    ids: tuple[str, ...],
    every: bool,
    content: str | None,
    title: str | None,
    memory_type: str | None,
    tags: tuple[str, ...],
    anchors: tuple[str, ...],
    offset: int,
    path: str,
    json: bool,
) -> None:
    """List, edit, accept or reject what `ingest` proposed.

    Without an action, it lists them. IDS are the proposals to accept or reject, or the one to edit.
    """
    with opened(path) as project:
        result = project.proposals(
            action,
            _names(ids) or (),
            all_=every,
            content=content_or_input(content),
            title=title,
            memory_type=memory_type,
            tags=_names(tags),
            anchors=_names(anchors),
        )
    if json:
        click.echo(as_json(replace(result, proposals=result.proposals[offset:])))
    elif action == "list":
        click.echo(fit(waiting_page(result, offset), result.warnings, offset, "--offset "))
    else:
        page = edited_proposal_page(result) if action == "edit" else decided_page(result, action)
        click.echo(fit(page, result.warnings))


def _names(flags: tuple[str, ...]) -> list[str] | None:
    """As `memorize` and `edit` read them, so that commas part them here too."""
    return Parameter("names", "names", "").read(flags) if flags else None
