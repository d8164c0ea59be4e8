import pytest

from tests.support.page_table import proxied_site


@pytest.fixture(scope="module")
def running_site(request, tmp_path_factory):
    with proxied_site(tmp_path_factory.mktemp("site"), request.module.RULES) as site:
        yield site


@pytest.fixture
def site(running_site):
    """An empty site, behind a proxy with the test module's RULES."""
    running_site.reset()
    yield running_site
    running_site.released.set()
