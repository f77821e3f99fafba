"""A wheel and a git URL both give a command that runs outside the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from support import PROJECT


def run(*command, cwd=None):
    done = subprocess.run(command, capture_output=True, text=True, cwd=cwd)
    assert done.returncode == 0, done.stderr
    return done.stdout


def pip(*arguments):
    run(sys.executable, "-m", "pip", *arguments, "--quiet", "--no-deps", "--no-build-isolation")


def as_wheel(folder):
    pip("wheel", PROJECT, "--wheel-dir", folder)
    return next(folder.glob("*.whl"))


def as_git_url(folder):
    if not shutil.which("git"):
        pytest.skip("needs git")
    shutil.copytree(PROJECT, folder, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    run("git", "init", cwd=folder)
    run("git", "add", ".", cwd=folder)
    run(
        "git", "-c", "user.name=test", "-c", "user.email=t@example.org", "commit", "-m.", cwd=folder
    )
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_an_installed_copy_runs_the_demo(package, tmp_path):
    home = tmp_path / "environment"
    pip("install", package(tmp_path / "built"), "--prefix", home, "--ignore-installed")
    venv.create(home)
    # The dependencies are lent as a plain path, which leaves out the checkout's editable install.
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    python = home / "bin/python"
    assert str(home) in run(python, "-c", "import bothwrong; print(bothwrong.__file__)")
    assert "Replac" in run(python, home / "bin/bothwrong", "demo")
