"""`demo`: the main job, on results that need no key and no network."""

from collections.abc import Iterator

from bothwrong.analysis.comparison import Analysis
from bothwrong.outcomes import Outcomes, Result, Row, Source, table_of
from bothwrong.question import Question
from bothwrong.verbs.compare import Comparison

# Both wrong, only A wrong, only B wrong, both right.
_CELLS = {"constraint_violation": (11, 3, 2, 27), "arithmetic_error": (3, 9, 8, 41)}
_RESULTS: tuple[tuple[Result, Result], ...] = (
    ("wrong", "wrong"),
    ("wrong", "right"),
    ("right", "wrong"),
    ("right", "right"),
)


def demo(*, detail: bool = False) -> Comparison:
    table = table_of(_rows())
    source = Source("the demo table", "constructed, not measured", table.height)
    question = Question(primary="A", min_gain=0.06, verifiable=True)
    return Comparison(Analysis(Outcomes(table, (source,)), question), detail)


def _rows() -> Iterator[Row]:
    for name, cells in _CELLS.items():
        results = [pair for pair, count in zip(_RESULTS, cells, strict=True) for _ in range(count)]
        for number, pair in enumerate(results, 1):
            for seat, result in zip("AB", pair, strict=True):
                yield {"item": f"{name}-{number}", "seat": seat, "result": result, "class": name}
