"""What `grade` and `exam` share: their flags, the test arguments after `--`, and progress."""

import signal
import sys
import time
from typing import Any

import click

from bothwrong.cli.options import group, stated

_QUIET_SECONDS = 10  # between lines of progress, where they cannot overwrite each other


class TakesTestArgs(click.Command):
    """Gives the command whatever follows `--`, as `test_args`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        cut = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:cut])
        ctx.params["test_args"] = tuple(args[cut + 1 :])
        return rest

    def invoke(self, ctx: click.Context) -> Any:
        """Being told to end is taken as an interrupt, so that the copies are cleared away."""
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return super().invoke(ctx)
        finally:
            signal.signal(signal.SIGTERM, usual)

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- TEST ARGS]"]


mutant_options = group(
    click.option(
        "--mutants",
        metavar="FILE",
        help="A fixed set: JSON Lines of name, search and replace, or a Stryker report.",
    ),
    click.option(
        "--depth",
        type=click.IntRange(1, 3),
        help="How many of the built-in rules to use. [default: 1]",
    ),
    click.option(
        "--max-mutants",
        type=click.IntRange(min=1),
        metavar="N",
        help="Grade no more than this many, spread over the functions.",
    ),
)
grading_options = group(
    click.option(
        "--python",
        metavar="PATH",
        help="The project's interpreter. [default: its .venv, else the active one]",
    ),
    click.option(
        "--project", metavar="FOLDER", help="The project. [default: the nearest around FILE]"
    ),
    click.option(
        "--since", metavar="REF", help="Mutate only code that changed since this commit or branch."
    ),
    click.option(
        "--scheduler", metavar="ADDRESS", help="Grade on the workers of this Dask scheduler."
    ),
    click.option("--fresh", is_flag=True, help="Run the whole suite anew for every mutant."),
    click.option("--no-reuse", is_flag=True, help="Take no verdict from an earlier run."),
    click.option(
        "--jobs",
        "-j",
        type=click.IntRange(min=1),
        metavar="N",
        help="Mutants to grade at once. [default: one per core]",
    ),
    click.option(
        "--no-sandbox", is_flag=True, help="Only for when you are already inside a container."
    ),
    click.option("--config", metavar="FILE", help="[default: bothwrong.toml, if there is one]"),
)


def grading_stated(options: dict[str, Any]) -> Any:
    """The flags that the user gave, under the library's names."""
    given = stated(options)
    for name in ("sandbox", "reuse"):
        if given.pop(f"no_{name}", False):
            given[name] = False
    return given


class ProgressLine:
    """Counts graded mutants on standard error."""

    def __init__(self) -> None:
        self._live = sys.stderr.isatty()
        self._shown = 0.0 if self._live else time.monotonic()

    def __call__(self, done: int, total: int) -> None:
        line = f"Graded {done:,} of {total:,} mutants"
        if self._live and done == total:
            click.echo("\r\x1b[K", nl=False, err=True)
        elif time.monotonic() - self._shown >= (0.1 if self._live else _QUIET_SECONDS):
            self._shown = time.monotonic()
            click.echo(f"\x1b[K{line}\r" if self._live else line, nl=not self._live, err=True)
