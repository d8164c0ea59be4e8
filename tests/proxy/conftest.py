import ssl
from contextlib import ExitStack

import pytest
import trustme

from tests.support.servers import asgi_server
from tests.support.sites import Site, config_for, running_site
from tests.support.wire import ScriptedOrigin
from webmcp_proxy import create_app
from webmcp_proxy.config import parse_config

TRUSTING = 'trusted_proxies = ["127.0.0.1"]'  # So that 127.0.0.2 is a stranger.


def port_of(url):
    return int(url.rpartition(":")[2])


@pytest.fixture(scope="session")
def _served(tmp_path_factory):
    with running_site(tmp_path_factory.mktemp("served"), server=TRUSTING) as site:
        yield site


@pytest.fixture(scope="session")
def _embedded():
    with ScriptedOrigin() as origin:
        app = create_app(parse_config(config_for(origin.url, server=TRUSTING)))
        with asgi_server(app, proxy_headers=False) as url:
            yield Site(origin, port_of(url))


@pytest.fixture
def served(_served):
    """`webmcp-proxy serve`. Whatever a test does, nothing may raise in it."""
    yield _served.reset()
    assert "Traceback" not in _served.log


@pytest.fixture(params=["serve", "create_app"])
def site(request):
    """Both `serve`, and `create_app` under a plain uvicorn."""
    return request.getfixturevalue("served" if request.param == "serve" else "_embedded").reset()


@pytest.fixture
def site_with(origin):
    """Starts `create_app` with further keys in the config's tables."""
    with ExitStack() as stack:

        def start(url=None, behind=origin, loop="auto", **tables):
            app = create_app(parse_config(config_for(url or behind.url, **tables)))
            site = Site(behind, port_of(stack.enter_context(asgi_server(app, loop=loop))))
            site.app = app
            return site

        yield start


@pytest.fixture
def secure(tmp_path):
    """An origin with a certificate for www.news.test, and the keys that reach it."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("www.news.test").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with ScriptedOrigin(context) as origin:
        origin.dial = f'connect_to = "127.0.0.1:{origin.port}"\n'
        origin.trust = f"ca_file = '{tmp_path / 'ca.pem'}'\n"
        yield origin
