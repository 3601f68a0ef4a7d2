"""The command that shows and changes the settings."""

import click

from codemoor.cli.building import json_option, path_option
from codemoor.replies.as_json import as_json


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("key", required=False)
@click.argument("value", required=False)
@path_option
@json_option
def config(key: str | None, value: str | None, path: str, json: bool) -> None:
    """Show the folders and the settings, or with KEY and VALUE set one.

    Give a list as a,b. The settings are yours, and the same in every project.
    """
    from codemoor.clients.settings import change_setting, current_settings, setting_name

    shown = change_setting(key, value) if key and value is not None else current_settings()
    if json:
        click.echo(as_json(shown))
        return
    if not key:
        click.echo(f"Settings: {shown.file}\nNotes:    {shown.memories_dir}")
        click.echo(f"State:    {shown.state_dir}\nCache:    {shown.cache_dir}\n")
    for name in [setting_name(key)] if key else shown.settings:
        written = shown.settings[name]
        click.echo(f"{name} is at its default" if written is None else f"{name} = {as_json(written)}")
    for warning in shown.warnings:
        click.echo(f"Warning: {warning}", err=True)
