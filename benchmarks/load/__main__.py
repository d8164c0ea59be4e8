"""Load scenarios. From the project's root: python -m benchmarks.load [SCENARIO...]

They need the test extra, wrk and nginx. All of them together take about eight minutes.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.load.rig import Rig
from benchmarks.load.scenarios import ALL
from webmcp_proxy.server.sockets import allow_many_sockets


def main(names: list[str]) -> int:
    scenarios = {scenario.__name__: scenario for scenario in ALL}
    if not set(names) <= set(scenarios):
        print(__doc__, *(f"{name:16} {run.__doc__}" for name, run in scenarios.items()), sep="\n")
        return 2
    allow_many_sockets()
    all_held = True
    for name in names or scenarios:
        with tempfile.TemporaryDirectory() as folder, Rig(Path(folder)) as rig:
            figures, held = scenarios[name](rig)
        print("ok    " if held else "FAILED", name, json.dumps(figures), flush=True)
        all_held &= held
    return 0 if all_held else 1


sys.exit(main(sys.argv[1:]))
