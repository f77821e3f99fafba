import click

from bothwrong.cli.options import detail_option, format_option
from bothwrong.cli.output import show
from bothwrong.cli.page import PageRequest, page_options
from bothwrong.verbs.demo import demo
from bothwrong.verbs.result import Format


@click.command("demo")
@detail_option
@format_option
@page_options
def command(detail: bool, format: Format, page: PageRequest) -> None:
    """Show a comparison on shipped results: offline, with no key."""
    result = demo(detail=detail)
    show(result, format)
    page.write(result)
