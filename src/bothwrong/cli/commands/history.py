import click

from bothwrong.cli.options import format_option
from bothwrong.cli.output import show
from bothwrong.verbs.history import history
from bothwrong.verbs.result import Format


@click.command("history")
@format_option
def command(format: Format) -> None:
    """Show each seat's work, and each pair's verdict, over the stored runs."""
    show(history(), format)
