import click

from bothwrong.cli.options import format_option
from bothwrong.cli.output import show
from bothwrong.verbs.init import init
from bothwrong.verbs.result import Format


@click.command("init")
@click.argument("directory", default=".", type=click.Path(file_okay=False))
@format_option
def command(directory: str, format: Format) -> None:
    """Write a small trial that runs as it stands, with no key."""
    show(init(directory), format)
