"""The lines of the log: requests, calls and events, all on stderr. log_reading.py reads them."""

import atexit
import json
import logging
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from webmcp_proxy.config.values import timestamp
from webmcp_proxy.findings import Finding, printable
from webmcp_proxy.proxy.exchange import Exchange, loggable_path
from webmcp_proxy.server.log_writer import LogWriter

# The site that the running code works for, which every event then names.
current_site: ContextVar[str] = ContextVar("site", default="")

# Uvicorn logs this whenever we abort a response. It is dropped, as we log the cause ourselves.
_EXPECTED = ("ASGI callable returned without completing response.",)
_PLAIN_HOST = re.compile(rb"[\w.:\[\]-]{1,260}")


@contextmanager
def about_site(name: str) -> Iterator[None]:
    token = current_site.set(name)
    try:
        yield
    finally:
        current_site.reset(token)


def log_finding(finding: Finding) -> None:
    level = logging.INFO if finding.severity == "info" else logging.WARNING
    logging.getLogger("webmcp_proxy").log(level, "%s", finding)


class Log(logging.Handler):
    """The process's log. Creating it routes all of Python's logging through it."""

    def __init__(self, log_format: str) -> None:
        super().__init__()
        self._is_json = log_format == "json"
        # If stderr was closed at the start, its number now belongs to some other file.
        descriptor = 2 if sys.__stderr__ else os.open(os.devnull, os.O_WRONLY)
        self.writer = LogWriter(descriptor, self._notice_of_loss)
        self.addFilter(lambda record: record.msg not in _EXPECTED)
        logging.basicConfig(
            level=logging.WARNING, handlers=[self], force=True, format="%(message)s"
        )
        logging.getLogger("webmcp_proxy").setLevel(logging.INFO)
        logging.captureWarnings(True)
        atexit.register(self.writer.flush)

    def emit(self, record: logging.LogRecord) -> None:
        try:
            message = self.format(record)
        except Exception as error:  # The usual handling would write to stderr by itself.
            message = f"{record.msg!r} could not be logged: {error!r}"
        self.writer.write(self._event(record.levelname, message, current_site.get()))

    def request(
        self, exchange: Exchange, site: str, request_id: str, status: int, size: int, seconds: float
    ) -> None:
        """Log a request, without its query or most headers, which can hold secrets."""
        rewrite, failure, waited = exchange.rewrite, exchange.failure, exchange.origin_seconds
        findings = rewrite.findings if rewrite else ()
        host = exchange.headers.get(b"host", b"")
        notes = {
            "stamped": list(rewrite.stamped) if rewrite else None,
            "skipped": exchange.skip_reason,
            "findings": sorted({finding.code for finding in findings}),
            "missed": [f.rule for f in findings if f.code == "no-match" and f.rule],
            "cache": exchange.cache_outcome,
            "error": failure and failure.reason,
            "origin_ms": waited and max(round(waited * 1000, 1), 0.1),
            "site": site,
            "host": _PLAIN_HOST.fullmatch(host) and host.decode(),
            "id": request_id,
        }
        present = {key: value for key, value in notes.items() if value}
        client, ms = exchange.client_address or "-", round(seconds * 1000, 1)
        path = loggable_path(exchange.target)
        if self._is_json:
            request = {"client": client, "method": exchange.method, "path": path, "status": status}
            line = json.dumps({"time": _now(), **request, "bytes": size, "ms": ms, **present})
        else:
            pairs = (
                f" {k}={','.join(v) if isinstance(v, list) else v}" for k, v in present.items()
            )
            request_line = printable(f"{client.replace(' ', '')} {exchange.method} {path}")
            line = f"{_now()} {request_line} {status} {size}B {ms}ms{''.join(pairs)}"
        self.writer.write(line)

    def call(self, site: str, tool: str, outcome: str) -> None:
        if self._is_json:
            call = {"message": "call", "site": site, "tool": tool, "outcome": outcome}
            line = json.dumps({"time": _now(), "level": "info", **call})
        else:
            line = f"{_now()} INFO call site={site} tool={tool} outcome={outcome}"
        self.writer.write(line)

    def _notice_of_loss(self, lines: int) -> str:
        return self._event("WARNING", f"{lines} line(s) were dropped, as the log took no more", "")

    def _event(self, level: str, message: str, site: str) -> str:
        if self._is_json:
            event = {"time": _now(), "level": level.lower(), "message": message}
            return json.dumps(event | {"site": site} if site else event)
        prefix = f"site={printable(site)} " if site else ""
        return f"{_now()} {level} {prefix}{message}"


def _now() -> str:
    return timestamp(datetime.now(UTC))
