"""What tests of several parts share."""

import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from bothwrong.cli.app import main

PROJECT = Path(__file__).resolve().parents[2]


def shared(relative):
    """A path under ../shared, which holds the outside data."""
    path = PROJECT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"needs ../shared/{relative}")
    return path


def cli(*args, status=0):
    """Run the command, and insist on its exit status."""
    result = CliRunner().invoke(main, [str(arg) for arg in args], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def cli_json(*args, status=0):
    return json.loads(cli(*args, "--format", "json", status=status).stdout)
