"""The published projects that the mutant benchmarks grade, and one environment for their tests."""

import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

TOOLS = [
    *("pytest==9.2.0", "pytest-cov==7.1.0", "pytest-codspeed", "freezegun==1.5.5", "tzdata"),
    *("mutmut==3.10.0", "setuptools", "setuptools-scm", "hatchling", "hatch-vcs", "flit-core"),
]


@dataclass(frozen=True)
class Project:
    name: str
    version: str
    target: str
    mutmut: dict[str, object] = field(default_factory=dict)  # its `[tool.mutmut]` table

    def copy(self, work: Path, purpose: str) -> Path:
        """The source distribution, unchanged and with no caches."""
        release, downloads = f"{self.name}-{self.version}", work / "sdists"
        if not (archive := downloads / f"{release}.tar.gz").exists():
            flags = ["--no-deps", "--no-binary", ":all:", "--no-build-isolation", "-d", downloads]
            _pip(environment(work), "download", *flags, f"{self.name}=={self.version}")
        shutil.rmtree(work / purpose / release, ignore_errors=True)
        shutil.unpack_archive(archive, work / purpose, filter="data")
        return work / purpose / release


TUNED_ON = [
    Project(
        "inflection",
        "0.6.1",
        "inflection/__init__.py",
        {"source_paths": ["inflection"], "pytest_add_cli_args": ["-p", "no:cov"]},
    ),
    Project(
        "humanize",
        "4.17.0",
        "src/humanize/number.py",
        {
            "source_paths": ["src"],
            "process_isolation": "forkserver",
            # With the default warm-up, its forks cannot find tests whose ids are not ASCII.
            "forkserver_warmup": "import",
            "preload_modules": ["pytest", "freezegun", "humanize"],
            "also_copy": ["scripts"],
            "pytest_add_cli_args": ["-p", "no:cov"],
            "pytest_add_cli_args_test_selection": ["tests"],
        },
    ),
    Project(
        "semver",
        "3.2.2",
        "src/semver/version.py",
        {
            "source_paths": ["src"],
            "process_isolation": "forkserver",
            "also_copy": [".pytest.ini", "docs", "CHANGELOG.rst"],
            "pytest_add_cli_args": ["--no-cov"],
            "pytest_add_cli_args_test_selection": ["-k", "not should_run_package_directly"],
        },
    ),
]
HELD_OUT = [
    Project("schedule", "1.2.2", "schedule/__init__.py"),
    Project("itsdangerous", "2.2.0", "src/itsdangerous"),
]


def environment(work: Path) -> Path:
    """pip compiles what it installs, so neither tool pays for that."""
    python = work / "proj-env" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", work / "proj-env"], check=True)
        _pip(python, "install", "--upgrade", *TOOLS)  # venv's own setuptools is too old
    return python


def _pip(python: Path, *arguments: str | Path) -> None:
    subprocess.run([python, "-m", "pip", "--quiet", *arguments], check=True)
