"""The argument and flags of every command that reads results."""

from collections.abc import Sequence

import click

from bothwrong.cli.options import Amount, group


def _columns(ctx: click.Context, param: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    columns: dict[str, str] = {}
    for pair in pairs:
        role, equals, name = pair.partition("=")
        role = role.strip().lower().replace("-", "_")
        if not equals:
            raise click.BadParameter(f"write ROLE=NAME, such as item=question_id, not {pair!r}.")
        if role == "ignore" and role in columns:
            name = f"{columns[role]}+{name}"
        elif columns.get(role, name) != name:
            raise click.BadParameter(f"{role} is given twice. To join columns, write {role}=A+B.")
        columns[role] = name
    return columns


reading_options = group(
    click.argument("sources", metavar="[SOURCE]...", nargs=-1, type=click.Path(readable=False)),
    click.option(
        "--column",
        "columns",
        metavar="ROLE=NAME",
        multiple=True,
        callback=_columns,
        help="The column, or log field, that holds the item, seat, result, class... Repeatable.",
    ),
    click.option(
        "--pass-at",
        type=Amount("threshold", "%", "0.01"),
        help="For scores: the least that counts as right.",
    ),
    click.option("--pass-rates", is_flag=True, help="Scores from 0 to 1 are means over runs."),
    click.option("--score", metavar="NAME", help="Which of a log's scorers or filters to read."),
    click.option(
        "--judges",
        is_flag=True,
        help="promptfoo: take the model graders as seats, against the variable 'truth'.",
    ),
    click.option("--sheet", metavar="NAME", help="Which sheet of a workbook to read."),
)
