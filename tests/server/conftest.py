import pytest

from tests.support.servers import free_port
from tests.support.sites import config_for, running_site


@pytest.fixture(scope="session")
def _alone(tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("alone")) as site:
        yield site


@pytest.fixture
def site(_alone):
    """`serve` with default settings, to which it goes back after the test."""
    config = config_for(_alone.origin.url)
    yield _alone.reset()
    assert "Traceback" not in _alone.log
    if _alone.proxy.config_file.read_text() != config:
        _alone.proxy.reconfigure(config)


@pytest.fixture(scope="session")
def _two_workers(tmp_path_factory):
    port = free_port()
    arguments = ("--workers", "2", "--metrics-port", str(port), "--log-format", "json")
    with running_site(tmp_path_factory.mktemp("two_workers"), *arguments) as site:
        site.metrics_port = port
        yield site


@pytest.fixture
def two_workers(_two_workers):
    """Two workers, with metrics and JSON logs."""
    return _two_workers.reset()
