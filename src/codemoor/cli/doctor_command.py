"""The command that checks an installation."""

import click

from codemoor.cli.building import FAILURE, json_option, path_option
from codemoor.replies.as_json import as_json
from codemoor.replies.page import printable


@click.command()
@path_option
@json_option
def doctor(path: str, json: bool) -> None:
    """Check the store, the model, and each client's server and hooks.

    It starts each registered Codemoor server for a handshake, and exits with 3 when a check fails.
    """
    from codemoor.clients.doctor import diagnose

    diagnosis = diagnose(path)
    lines = [
        f"{check.status:<7}{check.name}: {check.detail}" + (f"\n{'':<7}Fix: {check.fix}" if check.fix else "")
        for check in diagnosis.checks
    ]
    click.echo(as_json(diagnosis) if json else printable("\n".join(lines)))
    if not diagnosis.ok:
        raise click.exceptions.Exit(FAILURE)
