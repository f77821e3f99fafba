"""What each format's release stored must open whole. The folders beside this file never change."""

import shutil
import tomllib
from datetime import date, datetime
from pathlib import Path

import msgspec
import pytest

from bothwrong.decisions import lock
from bothwrong.store import Store, migrations, store_path

from support import cli_json

HERE = Path(__file__).parent


@pytest.fixture
def format_1():
    """An exam of one survivor, then a trial of three seats with grounding, and a record of each."""
    shutil.copytree(HERE / "format_1", ".", dirs_exist_ok=True)
    store_path(".").parent.mkdir()
    Path("store.sqlite").rename(store_path("."))


def test_every_format_has_a_fixture():
    assert len(list(HERE.glob("format_*"))) == max(lock.VERSION, len(migrations.MIGRATIONS))


def test_format_1_keeps_every_run_reply_and_outcome(format_1):
    with Store(create=False) as store:
        runs = store.runs.all()
        assert [(run.kind, len(store.replies.of_run(run.id))) for run in runs] == [
            ("exam", 2),
            ("trial", 96),
        ]
        assert [store.runs.outcomes(run).table.height for run in runs] == [2, 72]
        reply = next(stored.reply for stored in store.replies.of_run(2) if stored.seat == "first")
    assert (reply.served_model, reply.tokens.input, reply.cost) == (
        "first-2026",
        100,
        pytest.approx(0.00025),
    )
    found = cli_json("compare")
    assert list(found["pairs"][0]["cells"].values()) == [6, 4, 0, 9]
    assert found["grounding"][0]["cause"] == "missing-knowledge"
    [refused] = cli_json("items", "--cell", "unmeasured")["items"]
    assert ("sums order 9" in refused["text"], refused["answers"][1]["reason"]) == (True, "refusal")
    assert [pair["kind"] for pair in cli_json("history")["pairs"]] == ["exam", "trial"]


def test_format_1_replies_are_not_paid_for_again(format_1):
    planned = cli_json("run", "--dry-run", "--grounding")
    assert (planned["stored"], planned["calls"]) == (96, 0)


@pytest.mark.parametrize("name", ["bothwrong.lock", "exam.lock"])
def test_format_1_locks_are_read_whole(format_1, name):
    read = msgspec.to_builtins(lock.read_lock(Path(name)), builtin_types=(date, datetime))
    assert read == tomllib.loads(Path(name).read_text())


def test_format_1_fingerprints_still_match(format_1):
    assert cli_json("check", status=3)["doubts"] == []
    again = cli_json("record", "--lock", "again.lock")["lock"]
    assert again["results"] == cli_json("check", status=3)["lock"]["results"]
