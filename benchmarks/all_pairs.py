"""From a long CSV to all pairs with intervals, beside pandas' read, pivot and corr."""

import argparse
import multiprocessing
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

from measure import Usage, measure

SEATS, ITEMS = 349, 12_032
PANDAS = """
import sys, pandas
table = pandas.read_csv(sys.argv[1])
print(table.pivot(index="item", columns="seat", values="correct").corr().iloc[0, 1])
"""


def write_results(path: Path, items: int) -> None:
    """Seats of differing skill on items of differing hardness, so that misses are correlated."""
    import numpy as np
    import polars as pl

    random = np.random.default_rng(0)
    hardness = random.normal(0, 1.5, items)
    names = pl.Series([f"question-{number:06}" for number in range(items)])
    with path.open("wb") as file:
        for seat, skill in enumerate(random.normal(0, 1, SEATS)):
            correct = (random.logistic(size=items) < skill - hardness).astype(np.int8)
            rows = {"item": names, "seat": f"vendor/model-{seat:03}", "correct": correct}
            pl.DataFrame(rows).write_csv(file, include_header=not seat)


def check_agreement(ours: Path, theirs: Path) -> None:
    import polars as pl

    pairs, seats = pl.read_csv(ours), ["vendor/model-000", "vendor/model-001"]
    phi = pairs.filter(pl.col("a").is_in(seats), pl.col("b").is_in(seats))["phi"].item()
    assert pairs["phi_low"].count() == SEATS * (SEATS - 1) // 2
    assert abs(phi - float(theirs.read_text())) < 1e-6


def apart(function: Callable[..., None], *arguments: Any) -> None:
    """A child's peak memory starts at its parent's, so the parent must stay small."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(function, *arguments).result()


def show(name: str, used: Usage) -> None:
    print(f"{name:28} {used.seconds:6.2f} s {used.cpu_seconds:6.2f} CPU-s {used.megabytes:6.0f} MB")


def main(folder: Path, rounds: int) -> None:
    results, ours, theirs = folder / "results.csv", folder / "ours.csv", folder / "theirs.txt"
    compare = [sys.executable, "-m", "bothwrong", "compare", "--all-pairs", "--format", "csv"]
    apart(write_results, results, ITEMS)
    runs = [
        (
            measure([*compare, results], ours),
            measure([sys.executable, "-c", PANDAS, results], theirs),
        )
        for _ in range(rounds)
    ]
    apart(check_agreement, ours, theirs)
    mine, peer = (sorted(each)[rounds // 2] for each in zip(*runs, strict=True))
    show("bothwrong", mine)
    show("pandas", peer)
    apart(write_results, results, 10 * ITEMS)
    large = measure([*compare, results], ours)
    show("bothwrong, 10 × the items", large)
    print(f"pandas takes {peer.seconds / mine.seconds:.2f} times as long")
    time, memory = large.seconds / mine.seconds, large.megabytes / mine.megabytes
    print(f"10 × the items take {time:.1f} × the time and {memory:.1f} × the memory")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), parser.parse_args().rounds)
