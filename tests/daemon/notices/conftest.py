import pytest

from tests.support.commands import Commands


@pytest.fixture
def run(junkd):
    return Commands(junkd)
