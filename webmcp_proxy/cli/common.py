"""Options and error handling that the commands share."""

import gc
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

import click

if TYPE_CHECKING:
    from webmcp_proxy.config import Config
    from webmcp_proxy.config.folder import SiteConfigs
    from webmcp_proxy.server.options import ServerOptions
    from webmcp_proxy.server.sites import Wrapper

DEFAULT_CONFIG = Path("webmcp.toml")
FAILED, BAD_USAGE = 1, 2
_NO_CONFIG = (
    "webmcp.toml: cannot be read, as this folder has none. Name a config with -c, or write one "
    "with: webmcp-proxy scan URL --crawl -o webmcp.toml"
)

config_option = click.option(
    "-c",
    "--config",
    "config_file",
    type=click.Path(path_type=Path, readable=False),
    envvar="WEBMCP_CONFIG",
    metavar="FILE",
    help="The config file. `serve` and `check` also take a folder.  [default: webmcp.toml]",
)
port_option = click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8080,
    envvar="WEBMCP_PORT",
    metavar="PORT",
    help="The port to listen on.  [default: 8080]",
)
path_option = click.option("--path", metavar="/PATH", help="The URL path that a file stands for.")
crawl_option = click.option(
    "--crawl", is_flag=True, help="Also read other pages of the site, by its sitemap and links."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Write the result as JSON.")


def _check_origin(_context: click.Context, _option: click.Parameter, url: str | None) -> str | None:
    from webmcp_proxy.config.serving import normal_origin

    try:
        return normal_origin(url) if url else None
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


origin_option = click.option(
    "--origin",
    envvar="WEBMCP_ORIGIN",
    metavar="URL",
    callback=_check_origin,
    help="The site behind the proxy, in place of the config's origin.base_url.",
)


def _check_cookie(_context: click.Context, _option: click.Parameter, text: str | None) -> str:
    """People paste the whole header, often in quotes. No message repeats the secret."""
    cookie = re.sub(r"(?i)^cookie:\s*", "", (text or "").strip())
    if cookie[:1] in ("'", '"') and cookie[0] == cookie[-1]:
        return _check_cookie(_context, _option, cookie[1:-1])
    if "…" in cookie:
        raise click.BadParameter("was cut short where it has an ellipsis; copy the raw header")
    if cookie and not (re.match(r"[^=;\s]+=", cookie) and re.fullmatch(r"[ -~]+", cookie)):
        raise click.BadParameter('must be one line like the Cookie header, as in "a=1; b=2"')
    return cookie


cookie_option = click.option(
    "--cookie",
    envvar="WEBMCP_COOKIE",
    metavar="TEXT",
    callback=_check_cookie,
    help="Act as a logged-in person, with their Cookie header. Better set in WEBMCP_COOKIE.",
)


def say(message: str) -> None:
    """Tell the person something that is not the command's result."""
    from webmcp_proxy.findings import printable

    click.echo("\n".join(map(printable, message.split("\n"))), err=True)


def print_json(value: object) -> None:
    import json

    click.echo(json.dumps(value, indent=2))


def fail(message: object, status: int) -> NoReturn:
    click.echo(message, err=True)
    raise SystemExit(status)


@contextmanager
def config_errors_reported() -> Iterator[None]:
    from webmcp_proxy.config import ConfigError

    try:
        yield
    except ConfigError as error:
        fail(error, BAD_USAGE)


@contextmanager
def browser_errors_reported() -> Iterator[None]:
    from webmcp_proxy.authoring.browser import NoBrowser

    try:
        yield
    except NoBrowser as error:
        fail(error, BAD_USAGE)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Importing the models makes many objects and no garbage. Searching them slows the start."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def read_config(file: Path | None, origin: str | None = None) -> "Config":
    """With an origin to go by, the default file may be missing."""
    with _collector_paused(), config_errors_reported():
        from webmcp_proxy.config import load_config, parse_config

        if file is None and not DEFAULT_CONFIG.exists():
            return parse_config("", origin=origin) if origin else fail(_NO_CONFIG, BAD_USAGE)
        if file and file.is_dir():
            fail(f"{file}: is a folder, and this command works on one site: name a file", BAD_USAGE)
        return load_config(file or DEFAULT_CONFIG, origin=origin)


def read_folder(folder: Path, origin: str | None) -> "SiteConfigs":
    if origin:
        reason = "each site of a folder has its own origin; leave out --origin and WEBMCP_ORIGIN"
        raise click.UsageError(reason)
    with _collector_paused(), config_errors_reported():
        from webmcp_proxy.config.folder import load_folder

        return load_folder(folder)


def listen_until_stopped(
    config: "Config | SiteConfigs",
    options: "ServerOptions",
    announce: Callable[[str], None],
    wrap: "Wrapper | None" = None,
) -> None:
    from webmcp_proxy.server.running import CannotListen, run_server

    with config_errors_reported():
        try:
            run_server(config, options, announce, wrap)
        except CannotListen as error:
            fail(error, BAD_USAGE)
