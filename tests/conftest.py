import json
from pathlib import Path

import pytest
from click.testing import CliRunner
from hypothesis import settings

from darter.cli import main

SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"

settings.register_profile("darter", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("darter")


@pytest.fixture(scope="session")
def shared_data():
    if not SHARED_DATA.is_dir():
        pytest.skip("the real data sets in ../shared/data are absent")
    return SHARED_DATA


def invoke(arguments):
    return CliRunner().invoke(main, [str(a) for a in arguments], catch_exceptions=False)


@pytest.fixture(scope="session")
def darter():
    """Runs a command that should succeed, and gives its JSON."""

    def run(*arguments):
        result = invoke([*arguments, "--json"])
        assert result.exit_code == 0, result.stderr
        return json.loads(result.stdout)

    return run


@pytest.fixture(scope="session")
def refusal():
    """Runs a command on bad input, and gives its message."""

    def run(*arguments):
        result = invoke(arguments)
        assert result.exit_code == 2, result.output
        return result.stderr

    return run
