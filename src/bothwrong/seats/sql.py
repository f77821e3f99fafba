"""An SQL query in SQLite or DuckDB. Item fields are bound as parameters, never pasted in."""

import asyncio
import json
import sqlite3
from collections.abc import Callable
from contextlib import closing
from typing import Any

from bothwrong.seats import scripts
from bothwrong.seats.exchange import Reply, Request, Seat
from bothwrong.seats.sources import query_parameters, query_text
from bothwrong.seats.spec import SeatSpec
from bothwrong.seats.values import typed


class SqlSeat(Seat):
    def __init__(self, spec: SeatSpec) -> None:
        super().__init__(spec)
        self._query, self._parameters = query_text(spec), query_parameters(spec)
        self._engine = _DuckDB(spec) if spec.engine == "duckdb" else _SQLite(spec)

    async def open(self) -> None:
        try:
            self._engine.check(self._query, dict.fromkeys(self._parameters))
        except self._engine.errors as error:
            raise scripts.cannot_start(self.spec, f"Its query fails: {error}") from error

    async def ask(self, request: Request) -> Reply:
        values = {name: _bindable(request.item.get(name)) for name in self._parameters}
        try:
            with closing(self._engine.connect()) as connection:
                rows = await _interruptibly(
                    lambda: connection.execute(self._query, values).fetchmany(2),
                    connection.interrupt,
                )
        except self._engine.errors as error:
            return scripts.failed(str(error))
        if len(rows) > 1:
            return scripts.failed("The query must give one row, and gave more.")
        return Reply(str(rows[0][0]) if rows and rows[0][0] is not None else "")

    async def close(self) -> None:
        self._engine.close()


class _SQLite:
    errors: tuple[type[Exception], ...] = (sqlite3.Error, OverflowError, UnicodeError)

    def __init__(self, spec: SeatSpec) -> None:
        file = spec.database and (spec.folder / spec.database).absolute()
        self._address = f"{file.as_uri()}?mode=ro" if file else "file::memory:"

    def connect(self) -> Any:
        return sqlite3.connect(self._address, uri=True, check_same_thread=False)

    def check(self, query: str, nulls: dict[str, None]) -> None:
        with closing(self.connect()) as connection:
            connection.execute(f"EXPLAIN {query}", nulls)

    def close(self) -> None:
        """Each call has its own connection."""


class _DuckDB:
    def __init__(self, spec: SeatSpec) -> None:
        try:
            import duckdb
        except ImportError as error:
            advice = 'DuckDB is missing: run `pip install ".[duckdb]"` in the checkout.'
            raise scripts.cannot_start(spec, advice) from error
        self.errors: tuple[type[Exception], ...] = (duckdb.Error, UnicodeError)
        file = str(spec.folder / spec.database) if spec.database else ":memory:"
        # Other files would escape the fingerprint, and extensions come over the network.
        settings: dict[str, Any] = {"enable_external_access": False}
        try:
            self._database = duckdb.connect(file, read_only=bool(spec.database), config=settings)
        except duckdb.Error as error:
            raise scripts.cannot_start(spec, str(error)) from error

    def connect(self) -> Any:
        return self._database.cursor()

    def check(self, query: str, nulls: dict[str, None]) -> None:
        """Only the syntax: DuckDB cannot plan a query before it knows the parameters' types."""
        self._database.extract_statements(query)

    def close(self) -> None:
        self._database.close()


async def _interruptibly(work: Callable[[], list[Any]], interrupt: Callable[[], None]) -> list[Any]:
    running = asyncio.get_running_loop().run_in_executor(None, work)
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        while not running.done():  # the query may not have begun yet
            interrupt()
            await asyncio.wait([running], timeout=0.05)
        running.exception()
        raise


def _bindable(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, list | dict) else typed(value)
