"""An event loop on a thread of its own, so that callers need none, and a notebook may have one."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import wait
from typing import Any, TypeVar

_Value = TypeVar("_Value")
_TICK = 0.1  # seconds


class Loop:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def run(
        self, work: Coroutine[Any, Any, _Value], tick: Callable[[], None] = lambda: None
    ) -> _Value:
        """Wait for the work. On Ctrl-C, cancel it and let it clean up first."""
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            while not wait([future], _TICK).done:
                tick()
        except BaseException:
            asyncio.run_coroutine_threadsafe(_cancel(future.cancel), self._loop).result()
            raise
        return future.result()

    def close(self) -> None:
        self.run(self._loop.shutdown_asyncgens())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


async def _cancel(cancel: Callable[[], bool]) -> None:
    cancel()
    if others := asyncio.all_tasks() - {asyncio.current_task()}:
        await asyncio.wait(others, timeout=5)
