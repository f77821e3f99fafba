"""Which rows of different runs are about the same item."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from bothwrong.readers.logs.run import Run


def item_sets(runs: Sequence[Run]) -> dict[Run, str]:
    """A name for each run's set of items. Tasks that ask the same under the same ids share one.

    So gsm8k and gsm8k_cot are two ways to ask, and a model under each is two seats.
    """
    asked: dict[tuple[str, str], list[pl.DataFrame]] = defaultdict(list)
    for run in runs:
        asked[run.tool, run.task].append(run.rows.select("item", "item_hash").drop_nulls())
    items: dict[tuple[str, str], dict[str, str]] = {}
    owners: dict[tuple[str, str], str] = {}  # of each tool's item hashes
    names = {}
    for (tool, task), frames in sorted(asked.items()):
        own = dict(pl.concat(frames).unique("item").iter_rows()) if len(asked) > 1 else {}
        alike = {owners[tool, digest] for digest in own.values() if (tool, digest) in owners}
        same = (other for other in sorted(alike) if _same_items(own, items[tool, other]))
        name = names[tool, task] = next(same, task)
        items.setdefault((tool, name), {}).update(own)
        owners |= {(tool, digest): name for digest in own.values()}
    return {run: names[run.tool, run.task] for run in runs}


def _same_items(one: dict[str, str], other: dict[str, str]) -> bool:
    shared = one.keys() & other.keys()
    return bool(shared) and all(one[item] == other[item] for item in shared)


def name_items(runs: Sequence[Run], sets: dict[Run, str], *, classify: bool) -> None:
    """Ids start again in each task, so with several tasks an item is task/id, of that class."""
    for tool in {run.tool for run in runs}:
        own = [run for run in runs if run.tool == tool]
        if len({sets[run] for run in own}) == 1:
            continue
        for run in own:
            if "item" not in run.found:
                run.rows = run.rows.with_columns(item=f"{sets[run]}/" + pl.col("item"))
            if classify and not run.found & {"item", "class"}:
                run.rows = run.rows.with_columns(pl.lit(sets[run]).alias("class"))


def match_tools(runs: Sequence[Run]) -> None:
    """Tools number and wrap the same questions differently, so the question's text decides."""
    tools = list(dict.fromkeys(run.tool for run in runs))
    for at, tool in enumerate(tools[1:], 1):
        own = [run for run in runs if run.tool == tool]
        earlier = _questions([run for run in runs if run.tool in tools[:at]])
        pairs = _questions(own).join(earlier, on="gist", suffix="_earlier")
        renumbered = (pairs["item"] != pairs["item_earlier"]).any()
        item, stated = pl.col("item"), any("item" in run.found for run in runs)
        for run in own:
            if stated:  # the user has said what the same item is
                run.rows = run.rows.with_columns(item_hash=pl.lit(None, pl.String))
                continue
            unmatched = f"{tool}/" + item if renumbered else item
            matched = item.is_in(pairs["item"].implode())
            run.rows = run.rows.with_columns(
                # What the earlier tool says of the item stands.
                *(
                    pl.when(~matched).then(name)
                    for name in ("item_hash", "class")
                    if name in run.rows.columns and name not in run.found
                ),
                item=item.replace_strict(pairs["item"], pairs["item_earlier"], default=unmatched),
            )


def _questions(runs: Sequence[Run]) -> pl.DataFrame:
    """The items that have one question, which no other item has."""
    pairs = pl.concat(run.rows.select("item", "gist") for run in runs).drop_nulls().unique()
    return pairs.filter(pl.col("gist").is_unique(), pl.col("item").is_unique())
