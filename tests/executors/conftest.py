import pytest

from tests.support.rig import running_rig


@pytest.fixture(scope="module")
def rig():
    with running_rig() as running:
        yield running
