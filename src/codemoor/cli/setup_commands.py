"""The setup commands."""

import click

COMMANDS: tuple[click.Command, ...] = ()
