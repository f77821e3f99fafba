"""A trial of two model critics on a loopback server, and a script, whose misses are known."""

import csv
import re
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from bothwrong.store import store_path

from support.asking import write_config
from support.providers import answer

PROMPT = "Is this order sound?\n{{ text }}\nEnd with defect or clean.\n"
DECISION = {
    "primary": "first",
    "challenger": "second",
    "max_cost_per_catch": 1.0,
    "defect_rate": 0.1,
}
SCRIPT = """\
def judge(request):
    return "defect" if request["item"]["text"].startswith("sums") else "clean"
"""


class Critics:
    """An item's text says its class and number. `first` misses half the defects, `second` few."""

    def __init__(self, server):
        self.server, self.versions = server, {"first": "v1", "second": "v1"}
        self.misses = {"first": lambda n: n % 2 == 0, "second": lambda n: n % 10 == 0}
        server.respond = self._respond

    def _respond(self, call):
        found = re.search(r"(\w+) order (\d+)", call.prompt)
        flags = found and found[1] != "fine" and not self.misses[call.model](int(found[2]))
        served = f"{call.model}-{self.versions[call.model]}"
        return answer("openai", served, "defect" if flags else "clean")

    def write(self, decision=DECISION, script=False, **sizes):
        self.write_items(**sizes)
        Path("prompt.md").write_text(PROMPT)
        self.write_config(decision, script)
        return self

    def write_items(self, **sizes):
        sizes = {"sums": 20, "rules": 20, "fine": 45} | sizes
        rows = [
            (
                f"{kind}-{n}",
                *(("clean", "") if kind == "fine" else ("defect", kind)),
                f"{kind} order {n}",
            )
            for kind, size in sizes.items()
            for n in range(size)
        ]
        with Path("items.csv").open("w", newline="") as file:
            csv.writer(file).writerows([("item", "truth", "class", "text"), *rows])

    def write_config(self, decision=DECISION, script=False, **second):
        seats = {
            name: self.server.options("openai", model=f"openai:{name}", cost_per_call=0.001)
            for name in self.versions
        }
        seats["second"] |= second
        if script:
            Path("sums.py").write_text(SCRIPT)
            seats["script"] = {
                "function": "sums:judge",
                "fields": ["text"],
                "prompt": False,
                "cost_per_call": 0,
            }
        write_config(
            trial={"items": "items.csv", "prompt": "prompt.md"}, seats=seats, decision=decision
        )

    def asked(self):
        """Calls by model since this was last looked at."""
        calls, self.server.calls[:] = [call.model for call in self.server.calls], []
        return {model: calls.count(model) for model in sorted(set(calls))}


def age_replies(days):
    """As if the stored replies had been made that long ago."""
    then = (datetime.now(UTC) - timedelta(days=days)).isoformat()
    with closing(sqlite3.connect(store_path("."))) as store, store:
        store.execute("UPDATE replies SET measured_at = ?", (then,))
