"""CPU time per call of the exec route and the MCP endpoint, cached and not.

python benchmarks/tools.py FOLDER_OF_PAGES
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

import httpx
import rig

PAGES = 100
POSTS = [{"id": n, "title": {"rendered": f"Post {n}"}, "body": "Text. " * 80} for n in range(10)]
SETTINGS = """
[mcp]
enabled = true

[rate_limit]
requests_per_minute_per_ip = 1_000_000_000
"""
TOOL = """
[[tools]]
name = "%(name)s"
description = "A tool."
input_schema.properties.n.type = "integer"
executor = { %(executor)s }
cache.s_maxage = %(seconds)d
"""
EXECUTORS = {
    "http_json": 'type = "http_json", url_template = "/posts.json?n={{n}}", '
    'project = { type = "array", fields = { id = "id", title = "title.rendered" } }',
    "dom_extract": 'type = "dom_extract", url_template = "/repeated/{{n}}.html"',
}
# wrk reads the requests from a file, one to a line: a path, a tab and a body.
POSTING = """
function init(arguments)
  local headers = { ["Content-Type"] = "application/json", ["Accept"] = "application/json" }
  for i = 2, #arguments, 2 do headers[arguments[i]] = arguments[i + 1] end
  for line in io.lines(arguments[1]) do
    local path, body = line:match("(.-)\\t(.*)")
    requests[#requests + 1] = wrk.format("POST", path, headers, body)
  end
end
"""
CURRENT, EARLIER = "2026-07-28", "2025-06-18"


def call(route: str, tool: str, arguments: dict) -> tuple[str, dict, dict]:
    """The path, headers and body of one call. A route is "exec" or a version of MCP."""
    if route == "exec":
        return f"/_webmcp/exec/{tool}", {}, arguments
    headers, params = {"mcp-protocol-version": route}, {"name": tool, "arguments": arguments}
    if route == CURRENT:
        headers |= {"mcp-method": "tools/call", "mcp-name": tool}
        about = {"protocolVersion": route, "clientCapabilities": {}}
        params["_meta"] = {f"io.modelcontextprotocol/{key}": value for key, value in about.items()}
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    return "/_webmcp/mcp", headers, message


def measure(proxy: rig.Server, folder: Path, calls: list, seconds: int, rounds: int) -> str:
    with httpx.Client(base_url=f"http://127.0.0.1:{proxy.port}", trust_env=False) as client:
        for path, headers, body in calls:  # Checks each answer, and fills the cache.
            answer = client.post(path, headers=headers, json=body).json()
            if not answer.get("result", {}).get("structuredContent", answer).get("ok"):
                raise SystemExit(f"a call failed: {answer}")
    listing = folder / "calls.tsv"
    listing.write_text("".join(f"{path}\t{json.dumps(body)}\n" for path, _, body in calls))
    arguments = [listing, *(part for header in calls[0][1].items() for part in header)]
    results = [rig.load(proxy, folder, arguments, "identity", seconds) for _ in range(rounds)]
    cpu, rate, p99 = (
        statistics.median(getattr(result, figure) for result in results)
        for figure in ("cpu_us", "per_second", "p99_ms")
    )
    return f"{cpu:,.0f} | {rate:,.0f} | {p99:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pages", type=Path)
    parser.add_argument("--seconds", type=int, default=2, help="of each round")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    pages = rig.pages_with_forms(options.pages, PAGES)
    tools = {
        f"{kind}.{state}": {"executor": executor, "seconds": seconds}
        for kind, executor in EXECUTORS.items()
        for state, seconds in (("cached", 3600), ("uncached", 0))
    }
    rules = SETTINGS + "".join(TOOL % {"name": name, **tool} for name, tool in tools.items())
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        rig.write_site(folder, pages)
        (folder / "posts.json").write_text(json.dumps(POSTS))
        (folder / "paths.lua").write_text(rig.WRK_SCRIPT + POSTING)
        with rig.origin(folder) as origin, rig.ours(folder, origin.port, rules) as proxy:
            print(
                "| Route | Tool | CPU µs a call | Calls a second | p99 ms |\n|---|---|---|---|---|"
            )
            for route in ("exec", CURRENT, EARLIER):
                for name in tools:
                    calls = [call(route, name, {"n": n}) for n in range(len(pages))]
                    figures = measure(proxy, folder, calls, options.seconds, options.rounds)
                    label = route if route == "exec" else f"MCP {route}"
                    print(f"| {label} | {name.replace('.', ', ')} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
