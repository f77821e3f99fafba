"""Calls per second and memory against a loopback server that answers in 100 ms, beside Inspect AI.

python benchmarks/runner.py [CALLS [CALLS_FOR_INSPECT]]
"""

import asyncio
import json
import multiprocessing
import os
import re
import socket
import sys
import tempfile
from pathlib import Path

from measure import measure

DELAY, CONCURRENCY, ITEMS = 0.1, 32, 1000
BIN = Path(sys.executable).parent
PROMPT = "Does this report have a defect? " + "The figures are as follows. " * 20
REPLY = json.dumps(
    {
        "id": "1",
        "object": "chat.completion",
        "created": 1,
        "model": "some-model",
        "choices": [
            {
                "index": 0,
                "finish_reason": "stop",
                "message": {"role": "assistant", "content": "It adds up. " * 40 + "\nclean"},
            }
        ],
        "usage": {"prompt_tokens": 150, "completion_tokens": 160, "total_tokens": 310},
    }
).encode()
HEAD = b"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: %d\r\n\r\n"

SEAT = """
[seats.{name}]
model = "openai:some-model"
base_url = "{url}"
concurrency = {concurrency}
price = {{ input = 1, output = 5 }}
"""
TASK = """
from inspect_ai import Task, task
from inspect_ai.dataset import FieldSpec, csv_dataset
from inspect_ai.scorer import match

@task
def trial():
    items = csv_dataset("items.csv", FieldSpec(id="item", input="text", target="truth"))
    return Task(items, scorer=match())
"""


def serve(listener, answered):
    async def converse(reader, writer):
        try:
            while True:
                head = await reader.readuntil(b"\r\n\r\n")
                await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", head)[1]))
                await asyncio.sleep(DELAY)
                writer.write(HEAD % len(REPLY) + REPLY)
                answered.value += 1
        except (asyncio.IncompleteReadError, ConnectionError):
            writer.close()

    async def forever():
        await (await asyncio.start_server(converse, sock=listener)).serve_forever()

    asyncio.run(forever())


def write_items():
    rows = [f"i{n},{('defect', 'clean')[n % 2]},{PROMPT}{n}" for n in range(ITEMS)]
    Path("items.csv").write_text("\n".join(["item,truth,text", *rows]))


def bothwrong(url, calls):
    """A trial needs two seats, so each makes half of the calls."""
    Path("prompt.md").write_text("{{ text }}")
    trial = f'[trial]\nitems = "items.csv"\nprompt = "prompt.md"\nrepeats = {calls // ITEMS // 2}\n'
    seats = [SEAT.format(name=name, url=url, concurrency=CONCURRENCY) for name in "ab"]
    Path("bothwrong.toml").write_text(trial + "".join(seats))
    return [BIN / "bothwrong", "run"]


def inspect(url, calls):
    Path("task.py").write_text(TASK)
    os.environ.update(LOOPBACK_BASE_URL=url, LOOPBACK_API_KEY="none")
    flags = ["--epochs", calls // ITEMS, "--max-connections", CONCURRENCY, "--display", "none"]
    model = ["--model", "openai-api/loopback/some-model"]
    return [BIN / "inspect", "eval", "task.py", *model, *map(str, flags)]


def main(calls=10_000, peers_calls=None):
    listener = socket.create_server(("127.0.0.1", 0), backlog=256)
    url = f"http://127.0.0.1:{listener.getsockname()[1]}/v1"
    answered = multiprocessing.Value("q", lock=False)
    multiprocessing.Process(target=serve, args=(listener, answered), daemon=True).start()
    print("| Tool | Calls | Seconds | Of the ideal rate | CPU seconds | Peak MB |")
    print("|---|--:|--:|--:|--:|--:|")
    work = (bothwrong, calls), (bothwrong, 2 * ITEMS), (inspect, peers_calls or calls)
    for tool, size in work:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            write_items()
            answered.value = 0
            used = measure(tool(url, size), Path("output"))
            os.chdir(Path(folder).parent)
        if answered.value != size:
            sys.exit(f"{tool.__name__} made {answered.value} calls, not {size}.")
        share = size * DELAY / CONCURRENCY / used.seconds
        figures = (
            f"{used.seconds:.1f} | {share:.0%} | {used.cpu_seconds:.1f} | {used.megabytes:.0f}"
        )
        print(f"| {tool.__name__} | {size:,} | {figures} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
