"""Which stored replies answer a job."""

from dataclasses import replace

import pytest

from bothwrong.errors import StoppedEarlyError

from support.asking import ask, ask_jobs, jobs_for, stored
from support.providers import answer


@pytest.fixture
def counting(server):
    """Each reply is the number of its call."""
    server.respond = lambda call: answer(call.provider, call.model, str(len(server.calls)))
    return server


def texts(*args, **options):
    return [reply.text for reply in ask(*args, **options)]


def test_repeats_variants_items_and_names_are_asked_apart(counting):
    seat = counting.seat("ollama")
    (job,) = jobs_for(seat, "same")
    jobs = [
        job,
        *jobs_for(seat, "same", repeat=2),
        replace(job, variant="reference"),
        replace(job, item="other"),
        replace(job, seat=counting.seat("ollama", "twin")),
    ]
    replies = ask_jobs(jobs)
    assert len({each.reply.text for each in replies}) == 5
    assert [each.variant for each in replies] == ["", "", "reference", "", ""]


def test_another_model_or_setting_is_asked_anew_and_the_old_one_is_still_there(counting):
    changes = [{}, {"model": "ollama:big"}, {"temperature": 1}, {}]
    assert [texts(counting.seat("ollama", **change), "a") for change in changes] == [
        ["1"],
        ["2"],
        ["3"],
        ["1"],
    ]


def test_remeasuring_keeps_the_old_replies_and_never_pools_them(counting):
    seat = counting.seat("ollama")
    assert texts(seat, "a", "b") == ["1", "2"]
    assert texts(seat, "a", remeasure=["ollama"]) == ["3"]
    assert texts(seat, "a", "b") == ["3", "4"]
    assert texts(seat, "a", "b", remeasure=["ollama"]) == ["5", "6"]
    assert stored() == [(6,)]


def test_a_remeasurement_that_was_cut_short_goes_on(counting):
    seat = counting.seat("ollama", cost_per_call=1)
    texts(seat, "a", "b", "c")
    with pytest.raises(StoppedEarlyError):
        texts(seat, "a", "b", "c", remeasure=["ollama"], max_spend=2)
    assert texts(seat, "a", "b", "c", remeasure=["ollama"], max_spend=2) == ["4", "5", "6"]


def test_remeasuring_does_not_go_on_from_an_ordinary_run_that_was_cut_short(counting):
    seat = counting.seat("ollama", cost_per_call=1)
    with pytest.raises(StoppedEarlyError):
        texts(seat, "a", "b", max_spend=1)
    assert texts(seat, "a", "b", remeasure=["ollama"]) == ["2", "3"]


def test_stored_replies_need_no_key(counting, monkeypatch):
    seat = counting.seat("openai", api_key_env="MINE")
    monkeypatch.setenv("MINE", "made-up-key")
    texts(seat, "a")
    monkeypatch.delenv("MINE")
    assert texts(seat, "a") == ["1"]


def test_half_a_surrogate_pair_is_stored(server):
    server.respond = lambda call: answer("ollama", "m", "\ud83d\x00\nclean")
    assert texts(server.seat("ollama"), "a") == ["\\ud83d\x00\nclean"]
