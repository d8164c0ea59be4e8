"""How long the commands take, from start to exit.

python benchmarks/commands.py FOLDER_OF_PAGES
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path


def seconds(*arguments: object, output: Path) -> float:
    """The best of three runs, by the clock."""
    command = [sys.executable, "-m", "webmcp_proxy", *map(str, arguments)]
    runs = []
    for _ in range(3):
        with output.open("wb") as stream:
            started = time.perf_counter()
            done = subprocess.run(command, stdout=stream, stderr=subprocess.PIPE, check=False)
            runs.append(time.perf_counter() - started)
        if not output.stat().st_size:  # The status is 1 for a mere finding too.
            sys.exit(done.stderr.decode())
    return min(runs)


def main() -> None:
    pages = sorted(Path(sys.argv[1]).glob("*.html"))
    with tempfile.TemporaryDirectory() as folder:
        config, output = Path(folder, "webmcp.toml"), Path(folder, "output")
        scanning = seconds("scan", *pages, output=config)
        rules = config.read_text(encoding="utf-8").count("[[forms]]")
        rows = {
            "`--help`": seconds("--help", output=output),
            "`preview` of a file": seconds("preview", "-c", config, pages[0], output=output),
            f"`scan` of {len(pages)} pages": scanning,
            f"`check` of {len(pages)} pages, with {rules} rules": seconds(
                "check", "-c", config, *pages, output=output
            ),
        }
    print("| Command | Time |\n|---|--:|")
    for name, taken in rows.items():
        print(f"| {name} | {taken:.2f} s |")


if __name__ == "__main__":
    main()
