"""Installing the libraries, bundling each one's page, and the site that serves it."""

import json
import shutil
import subprocess
import time
import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs

PAGES = Path(__file__).with_name("pages")
TOWNS = ["Leek", "Leeds Castle", "Leeds", "Leicester", "London", "York"]

_TABLE = tomllib.loads(Path(__file__).with_name("libraries.toml").read_text("utf-8"))
LIBRARIES: dict[str, dict[str, Any]] = _TABLE["pages"]


def bundled(names: list[str], folder: Path) -> Path:
    """Gives the folder of the bundles. Only what is missing or out of date is made."""
    packages = [
        *_TABLE["packages"],
        *(each for page in LIBRARIES.values() for each in page["packages"]),
    ]
    installed = folder / "installed.json"
    if not installed.exists() or json.loads(installed.read_text()) != packages:
        folder.mkdir(parents=True, exist_ok=True)
        install = ["npm", "install", "--loglevel=error", "--legacy-peer-deps", "--ignore-scripts"]
        subprocess.run([*install, "--prefix", folder, *packages], check=True)
        installed.write_text(json.dumps(packages))

    bundles = folder / "bundles"
    shared = [each for each in PAGES.iterdir() if each.stem not in LIBRARIES]
    for name in names:
        page, bundle = next(PAGES.glob(f"{name}.js*")), bundles / f"{name}.js"
        changed = max(each.stat().st_mtime for each in [page, installed, *shared])
        if not bundle.exists() or bundle.stat().st_mtime < changed:
            _bundle(page, folder, bundles)
    return bundles


def _bundle(page: Path, folder: Path, bundles: Path) -> None:
    # The project's own node_modules must not stand in for the benchmark's, so the pages move there.
    copy = shutil.copytree(PAGES, folder / "pages", dirs_exist_ok=True) / page.name
    options = ["--bundle", "--minify", "--format=esm", "--jsx=automatic", "--log-level=error"]
    options += ["--alias:vue=vue/dist/vue.esm-bundler.js"]
    options.append("--banner:js=globalThis.process ??= { env: {} };")
    options += [f"--loader:.{kind}=empty" for kind in ("woff", "woff2", "ttf", "eot", "png", "svg")]
    esbuild = folder / "node_modules/.bin/esbuild"
    subprocess.run([esbuild, copy, f"--outdir={bundles}", *options], check=True, cwd=folder)


def routes_for(name: str, bundles: Path) -> dict[str, str | Callable[..., object]]:
    def file(suffix: str, media_type: str) -> Callable[..., object]:
        path = bundles / f"{name}{suffix}"
        return lambda _, wire: wire.reply(
            path.read_bytes() if path.exists() else b"", 200, {}, media_type
        )

    return {
        f"/{name}": (
            "<!doctype html><html lang=en><meta charset=utf-8><title>Book a gardener</title>"
            "<link rel=icon href=data:,><link rel=stylesheet href=/page.css>"
            "<script type=module src=/page.js></script><h1>Book a gardener</h1><div id=app></div>"
        ),
        "/page.js": file(".js", "text/javascript"),
        "/page.css": file(".css", "text/css"),
        "/towns": _find_towns,
        "/book": lambda _, wire: wire.reply(b'{"success": true}', 200, {}, "application/json"),
    }


def _find_towns(request: Any, wire: Any) -> object:
    words = parse_qs(request.target.partition("?")[2]).get("q", ["?"])[0].lower()
    found = [{"value": town.lower(), "label": town} for town in TOWNS if words in town.lower()]
    time.sleep(0.15)
    return wire.reply(json.dumps(found).encode(), 200, {}, "application/json")
