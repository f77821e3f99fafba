"""Mutants per CPU-second, side by side with mutmut, and verdicts against `--fresh`. Linux only.

python benchmarks/mutants.py speed WORK [PROJECT...] [--rounds N]
python benchmarks/mutants.py verdicts WORK [PROJECT...]
"""

import argparse
import ctypes
import json
import os
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from measure import children_cpu
from mutants_projects import HELD_OUT, TUNED_ON, Project, environment

PR_SET_CHILD_SUBREAPER = 36
MUTMUT_STATUS = {0: "survived", 5: "survived", 33: "survived", 1: "killed", 3: "killed"}
MUTMUT_STATUS |= dict.fromkeys((36, 24, -24, 152, 255), "killed")  # its time-outs


@dataclass(frozen=True)
class Graded:
    statuses: dict[str, str]
    cpu: float

    @property
    def counts(self) -> Counter[str]:
        return Counter(self.statuses.values())

    @property
    def total(self) -> int:
        """Only mutants that tests decided: duplicates and rejected ones earn nothing."""
        return self.counts["killed"] + self.counts["survived"]

    @property
    def rate(self) -> float:
        return self.total / self.cpu


def timed(command: list[str | Path], folder: Path) -> tuple[bytes, float]:
    """Output and CPU seconds. Orphans fall to this process, so that they count too."""
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1)
    env = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    env["OMP_WAIT_POLICY"] = "PASSIVE"  # bothwrong sets it for its tests, so mutmut gets it too
    cpu = children_cpu()
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    if done.returncode:
        sys.exit((done.stdout + done.stderr)[-3000:].decode(errors="replace"))
    return done.stdout, children_cpu() - cpu


def bothwrong(project: Project, work: Path, *flags: str) -> Graded:
    command = [sys.executable, "-m", "bothwrong", "grade", project.target, "--format", "json"]
    folder = project.copy(work, "bothwrong")
    output, cpu = timed([*command, "--python", environment(work), *flags], folder)
    mutants = [one for one in json.loads(output)["mutants"] if one["reason"] != "same-edit"]
    return Graded({one["id"]: one["status"] for one in mutants}, cpu)


def mutmut(project: Project, work: Path) -> Graded:
    folder = project.copy(work, "mutmut")
    table = {**project.mutmut, "only_mutate": [project.target]}
    lines = [f"{key} = {json.dumps(value)}" for key, value in table.items()]
    with (folder / "pyproject.toml").open("a") as file:
        file.write("\n".join(["", "[tool.mutmut]", *lines, ""]))
    _, cpu = timed([environment(work).with_name("mutmut"), "run"], folder)
    record = json.loads((folder / "mutants" / f"{project.target}.meta").read_text())
    codes = record["exit_code_by_key"]
    return Graded({name: MUTMUT_STATUS.get(code, "other") for name, code in codes.items()}, cpu)


def speed(projects: list[Project], work: Path, rounds: int) -> None:
    """The tools take turns, and each ratio is of one round, since a machine's speed drifts."""
    print("| project | tool | mutants | survive | CPU s | per CPU s | ratio | lowest | highest |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|")
    for project in projects:
        pairs = [(mutmut(project, work), bothwrong(project, work)) for _ in range(rounds)]
        ratios = [ours.rate / theirs.rate for theirs, ours in pairs]
        spread = [f"{pick(ratios):.1f}" for pick in (median, min, max)]
        print_row(project.name, "mutmut", *_usual([theirs for theirs, _ in pairs]), "", "", "")
        print_row(project.name, "bothwrong", *_usual([ours for _, ours in pairs]), *spread)


def _usual(runs: list[Graded]) -> list[object]:
    run = sorted(runs, key=lambda one: one.rate)[len(runs) // 2]
    survive = f"{run.counts['survived'] / run.total:.0%}"
    return [run.total, survive, f"{run.cpu:.1f}", f"{run.rate:.1f}"]


def verdicts(projects: list[Project], work: Path) -> None:
    """Fresh verdicts are slow to come by, so they are kept. Delete their file to have new ones."""
    print("| project | mutants | killed | survived | rejected | duplicate | differ from --fresh |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    differing = []
    for project in projects:
        if not (kept := work / f"{project.name}-fresh.json").exists():
            kept.write_text(json.dumps(bothwrong(project, work, "--fresh").statuses))
        fresh, run = json.loads(kept.read_text()), bothwrong(project, work)
        differ = [
            name for name in fresh | run.statuses if fresh.get(name) != run.statuses.get(name)
        ]
        counts = [run.counts[status] for status in ("killed", "survived", "rejected", "duplicate")]
        print_row(project.name, len(run.statuses), *counts, len(differ))
        differing += differ
    if differing:
        sys.exit(f"These verdicts differ: {', '.join(differing)}")


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "verdicts"])
    parser.add_argument("work", type=Path, help="a folder for downloads, outside the checkout")
    parser.add_argument("names", nargs="*", metavar="PROJECT")
    parser.add_argument("--rounds", type=int, default=3, help="of `speed`")
    given = parser.parse_args()
    projects = TUNED_ON if given.what == "speed" else TUNED_ON + HELD_OUT
    chosen = [project for project in projects if project.name in given.names or not given.names]
    if given.what == "speed":
        speed(chosen, given.work.absolute(), given.rounds)
    else:
        verdicts(chosen, given.work.absolute())


if __name__ == "__main__":
    main()
