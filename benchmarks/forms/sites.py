"""Installing and starting each site. All of them keep their files in one folder each.

A site appends each write that it accepts to `received.jsonl` there, and answers writes and
searches with a 500 while the file `failing` exists.
"""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

APPS = Path(__file__).parent / "apps"
MEDIAWIKI = Path("/usr/share/mediawiki")
DJANGO = ("django==5.2.20", "django-formtools==2.7")
REACT = ("react@19.3.1", "react-dom@19.3.1")
ARTICLES = {
    "Brake cable": "Replace a brake cable when it frays.",
    "Brake pads": "Check the pads of each brake monthly.",
    "Inner tube": "Carry a spare tube.",
}


@dataclass(frozen=True)
class Folder:
    path: Path
    site: str

    @contextmanager
    def start(self, *command: str | Path) -> Iterator[subprocess.Popen[bytes]]:
        environment = os.environ | {
            "STATE": str(self.path),
            "SITE": self.site,
            "PYTHONPATH": str(APPS / "django"),
            "PYTHONPYCACHEPREFIX": str(self.path / "bytecode"),
            "DJANGO_SETTINGS_MODULE": "settings",
            "MW_CONFIG_FILE": str(self.path / "LocalSettings.php"),
            "NEXT_TELEMETRY_DISABLED": "1",
            "WEBMCP_LOOPBACK_ONLY": "1",
        }
        with (self.path / "output.log").open("ab") as log:
            streams = {"stdin": subprocess.PIPE, "stdout": log, "stderr": log}
            with subprocess.Popen(command, cwd=self.path, env=environment, **streams) as process:
                try:
                    yield process
                finally:
                    process.terminate()

    def run(self, *command: str | Path, text: str = "") -> None:
        with self.start(*command) as process:
            process.communicate(text.encode())
        if process.returncode:
            raise SystemExit(f"{command[0]} failed; see {self.path / 'output.log'}")

    def pip(self, *packages: str) -> None:
        self.run("uv", "venv", "venv")
        self.run("uv", "pip", "install", "--python", "venv", *DJANGO, *packages)

    def npm(self, *packages: str) -> None:
        self.write("package.json", "{}")
        self.run("npm", "install", "--no-audit", "--no-fund", *packages)

    def write(self, name: str, text: str) -> None:
        (self.path / name).parent.mkdir(exist_ok=True)
        (self.path / name).write_text(text)


def _workshop(folder: Folder) -> None:
    folder.pip()
    folder.npm("htmx.org@2.0.11")


def _turbo(folder: Folder) -> None:
    folder.pip()
    folder.npm("@hotwired/turbo@8.0.23")


def _react(folder: Folder) -> None:
    folder.pip()
    mui = ("@mui/material@9.6.0", "@mui/x-date-pickers@9.19.0", "@emotion/react@11", "dayjs@1")
    others = ("@emotion/styled@11", "@radix-ui/react-select@2.5.3", "react-hook-form@7.95.0")
    folder.npm(*REACT, *mui, *others, "esbuild@0.28")
    shutil.copy(APPS / "react/forms.jsx", folder.path)
    options = ("--bundle", "--minify", "--jsx=automatic", "--outfile=forms.js")
    folder.run("node_modules/.bin/esbuild", "forms.jsx", *options)


def _next(folder: Folder) -> None:
    folder.npm(*REACT, "next@16.5.3")
    shutil.copytree(APPS / "next/app", folder.path / "app")
    folder.run("node_modules/.bin/next", "build")


def _oscar(folder: Folder) -> None:
    folder.pip("django-oscar[sorl-thumbnail]==4.2.1", "whoosh==2.7.4")
    folder.run("venv/bin/django-admin", "migrate")
    folder.run("venv/bin/django-admin", "shell", "-c", "import shop; shop.stock()")
    folder.run("venv/bin/django-admin", "rebuild_index", "--noinput")


def _sphinx(folder: Folder) -> None:
    folder.pip("sphinx==9.0.4")
    folder.write("source/index.rst", "Manual\n======\n\n.. toctree::\n   :glob:\n\n   *\n")
    for number, (title, text) in enumerate(ARTICLES.items()):
        folder.write(f"source/{number}.rst", f"{title}\n{'=' * len(title)}\n\n{text}\n")
    folder.run("venv/bin/sphinx-build", "--isolated", "source", "built")


def _mkdocs(folder: Folder) -> None:
    folder.pip("mkdocs==1.6.1", "mkdocs-material==9.8.3")
    folder.write("mkdocs.yml", "site_name: Manual\ntheme:\n  name: material\n  font: false\n")
    folder.write("docs/index.md", "# Manual\n")
    for number, (title, text) in enumerate(ARTICLES.items()):
        folder.write(f"docs/{number}.md", f"# {title}\n\n{text}\n")
    folder.run("venv/bin/mkdocs", "build", "--site-dir", "built")


def _mediawiki(folder: Folder) -> None:
    if not MEDIAWIKI.exists():
        raise SystemExit("This site needs Debian's mediawiki, php-cli and php-sqlite3.")
    scripts, settings = MEDIAWIKI / "maintenance", folder.path / "LocalSettings.php"
    places = (f"--dbpath={folder.path}", f"--confpath={folder.path}", "--scriptpath=")
    account = ("--pass=only-for-this-benchmark", "Manual", "Mechanic")
    folder.run(
        "php", scripts / "install.php", "--dbtype=sqlite", "--skins=Vector", *places, *account
    )
    settings.write_text(settings.read_text() + (APPS / "mediawiki.php").read_text()[len("<?php") :])
    for title, text in ARTICLES.items():
        folder.run("php", scripts / "edit.php", title, text=text)
    folder.run("php", scripts / "rebuildtextindex.php")


@dataclass(frozen=True)
class Site:
    install: Callable[[Folder], None]
    urls: str = ""  # The module of the Django project that serves it.
    command: str = "venv/bin/django-admin runserver --noreload --insecure 127.0.0.1:{port}"


SITES = {
    "django": Site(_workshop, "workshop"),
    "oscar": Site(_oscar, "shop"),
    "turbo": Site(_turbo, "turbo"),
    "next": Site(_next, command="node_modules/.bin/next start -H 127.0.0.1 -p {port}"),
    "react": Site(_react, "react"),
    "mediawiki": Site(_mediawiki, command=f"php -S 127.0.0.1:{{port}} -t {MEDIAWIKI}"),
    "sphinx": Site(_sphinx, "manual"),
    "mkdocs": Site(_mkdocs, "manual"),
}


def installed(name: str, root: Path) -> Folder:
    folder = Folder(root / name, SITES[name].urls)
    if not (folder.path / "installed").exists():
        shutil.rmtree(folder.path, ignore_errors=True)
        folder.path.mkdir(parents=True)
        SITES[name].install(folder)
        folder.write("installed", "")
    return folder
