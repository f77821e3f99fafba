"""What a command can and cannot do in the sandbox, against files and a listener made here."""

import resource
import socket
import sys
import time
from pathlib import Path

import psutil
import pytest

from bothwrong.errors import InputError
from bothwrong.sandbox import Access, Limits, Sandbox, probe, seatbelt

from support import projects

PYTHON = Path(sys.executable).resolve()


@pytest.fixture
def run(tmp_path):
    projects.need_sandbox()
    projects.write(tmp_path, {"own/file": "", "shown/file": "lent", "home/key": "private"})

    def run(code, limits=None, enabled=True, readable=()):
        access = Access((tmp_path / "own",), (tmp_path / "shown", Path(sys.base_prefix), *readable))
        argv = [str(PYTHON), "-ISc", code]
        return Sandbox(enabled).run(argv, tmp_path / "own", access, {}, limits or Limits(wall=60))

    return run


def test_it_writes_its_own_folder_and_reads_what_is_lent(run, tmp_path):
    assert run("open('new', 'w').write(open('../shown/file').read())").ok
    assert (tmp_path / "own/new").read_text() == "lent"


def test_what_is_lent_cannot_be_changed(run, tmp_path):
    assert not run("open('../shown/file', 'w')").ok
    assert (tmp_path / "shown/file").read_text() == "lent"


def test_the_home_folder_stays_unseen_even_when_asked_for(run, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    code = f"print(open({str(tmp_path / 'home/key')!r}).read())"
    assert "private" in run(code, enabled=False).output
    assert "private" not in run(code, readable=[tmp_path / "home", tmp_path]).output


def test_keys_and_history_in_a_lent_folder_are_hidden(run, tmp_path):
    projects.write(tmp_path, {"shown/.env": "KEY=private", "shown/.git/config": "private"})
    for name in (".env", ".git/config"):
        assert "private" not in run(f"print(open('../shown/{name}').read())").output


def test_there_is_no_network(run):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        code = f"import socket; socket.create_connection({listener.getsockname()})"
        assert run(code, enabled=False).ok
        assert not run(code).ok


@pytest.mark.parametrize("enabled", [True, False])
def test_the_environment_holds_no_keys(run, monkeypatch, enabled):
    monkeypatch.setenv("SOME_API_KEY", "private")
    ran = run("import os; print(os.environ)", enabled=enabled)
    assert "PATH" in ran.output
    assert "private" not in ran.output


SPIN = "while True: pass"
IN_A_CHILD = f"import subprocess, sys; subprocess.run([sys.executable, '-ISc', {SPIN!r}])"


@pytest.mark.parametrize(
    ("code", "limits", "exceeded"),
    [
        (IN_A_CHILD, Limits(cpu=0.3), "cpu-limit"),
        (
            "import time; x = b'1' * (90 << 20); time.sleep(60)",
            Limits(memory=64 << 20),
            "memory-limit",
        ),
        ("while True: print('x' * 1000)", Limits(output=1 << 20), "output-limit"),
        (
            "import os, time; os.fork(); os.fork(); time.sleep(60)",
            Limits(processes=3),
            "process-limit",
        ),
        ("import time; time.sleep(60)", Limits(wall=0.3), "timeout"),
    ],
)
def test_each_limit_ends_the_run_and_is_named(run, code, limits, exceeded):
    assert run(code, limits).exceeded == exceeded


@pytest.mark.parametrize("enabled", [True, False])
def test_the_cpu_time_of_a_run_that_is_stopped_is_accounted_for(run, enabled):
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    assert run(SPIN, Limits(cpu=0.3), enabled).exceeded == "cpu-limit"
    assert sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before > 0.25


@pytest.mark.parametrize(("enabled", "detach"), [(True, "os.setsid()"), (False, "pass")])
def test_no_process_is_left_behind(run, tmp_path, enabled, detach):
    assert run(
        f"import os, time\nif not os.fork(): {detach}; time.sleep(60) # {tmp_path}", enabled=enabled
    ).ok

    def left():
        commands = (process.info["cmdline"] or () for process in psutil.process_iter(["cmdline"]))
        return [words for words in commands if any(f"# {tmp_path}" in word for word in words)]

    deadline = time.monotonic() + 10
    while left() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert left() == []


def test_the_probe_passes_here():
    projects.need_sandbox()
    assert probe() is None


@pytest.mark.skipif(sys.platform != "linux", reason="stands in for bubblewrap")
@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (None, "is not installed"),
        ("echo 'setting up uid map: Permission denied'; exit 1", "Permission denied"),
        ('while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "reaches the network"),
    ],
)
def test_the_probe_refuses_a_sandbox_that_does_not_hold(tmp_path, monkeypatch, script, cause):
    if script:
        projects.write(tmp_path, {"bwrap": f"#!/bin/sh\n{script}\n"})
        (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError) as refusal:
        probe()
    for words in (cause, "apt install bubblewrap", "apparmor_parser", "--no-sandbox"):
        assert words in refusal.value.message


def test_a_folder_name_cannot_change_the_macos_profile(tmp_path):
    odd = tmp_path / '")) (allow network*) ;'
    *parameters, profile = seatbelt.prefix(Access((odd,)), odd)
    assert "network" not in profile
    assert "(deny default)" in profile
    assert any(word.endswith(f"={odd}") for word in parameters)
