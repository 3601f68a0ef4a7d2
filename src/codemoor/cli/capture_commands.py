"""The capture commands."""

import click

COMMANDS: tuple[click.Command, ...] = ()
