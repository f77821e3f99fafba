import click

from bothwrong.cli.options import detail_option, format_option
from bothwrong.cli.output import show
from bothwrong.verbs.demo import demo
from bothwrong.verbs.result import Format


@click.command("demo")
@detail_option
@format_option
def command(detail: bool, format: Format) -> None:
    """Show a comparison on shipped results: offline, with no key."""
    show(demo(detail=detail), format)
