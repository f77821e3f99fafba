import pytest

from support.critics import Critics
from support.providers import server  # noqa: F401 - a fixture


@pytest.fixture
def critics(server):  # noqa: F811
    return Critics(server)
