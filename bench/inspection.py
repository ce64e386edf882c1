"""Times the commands that inspect a dump beside a plain load, and prints a Markdown table.

The load is `find` with a type that no node has. `diff` compares the dump with a copy that has one
attribute changed, and `trace` follows a folder in which the two take turns.
"""

import argparse
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from cases import BUILD, CASES
from processes import MB, BenchmarkError
from scripts import new_parser, print_head, print_row, run_in_scratch_folder

DUMPS = ("ge-structure", "ge-structure-2020")
STAGE_COUNTS = (8, 32)
# A process inherits its parent's peak memory, so a small one starts each command.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:])
seconds = time.perf_counter() - start
print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
sys.exit(status)
"""


@dataclass(frozen=True)
class Work:
    name: str
    arguments: Sequence[str | Path]
    # What the output must hold, so that no early failure is timed.
    expected: str = ""
    statuses: Sequence[int] = (0,)


@dataclass(frozen=True, order=True)
class Cost:
    seconds: float
    peak_bytes: int


def write_edited_copy(dump: Path, copy: Path) -> str:
    """Changes `groups` on a convolution near the middle, and returns that node's name."""
    text = dump.read_bytes()
    groups = re.compile(rb'key: "groups"\s+value \{\s+i: ').search(text, len(text) // 2)
    if groups is None:
        raise BenchmarkError(f"{dump} has no convolution in its second half")
    copy.write_bytes(text[: groups.end()] + b"1" + text[groups.end() :])
    name = text.rindex(b'op {\n    name: "', 0, groups.start())
    return text[name : groups.start()].split(b'"')[1].decode()


def link_stages(folder: Path, dumps: Sequence[Path], count: int) -> Path:
    folder.mkdir()
    for number in range(count):
        stage = folder / f"ge_proto_{number:08}_graph_0_Stage{number}.txt"
        stage.symlink_to(dumps[number % len(dumps)].resolve())
    return folder


def plan(dump: Path, folder: Path) -> list[Work]:
    edited = folder / "edited.txt"
    node = write_edited_copy(dump, edited)
    works = [
        Work("load", ["find", dump, "--type", "NoSuchType"], statuses=(0, 1)),
        Work("`info`", ["info", dump], "Conv2D"),
        Work("`find`", ["find", dump, "--type", "Conv2D"], "Conv2D"),
        Work("`check`", ["check", dump], statuses=(0, 1)),
        Work("`extract`", ["extract", dump, folder / "part.txt", "--around", node, "--depth", "3"]),
        Work("`diff`", ["diff", dump, edited], "nodes: 1 changed", statuses=(1,)),
    ]
    for count in STAGE_COUNTS:
        stages = link_stages(folder / f"stages{count}", [dump, edited], count)
        works.append(Work(f"`trace`, {count} stages", ["trace", stages], "nodes: 1 changed"))
    return works


def measure(graphport: Path, work: Work) -> Cost:
    command = [graphport, *work.arguments]
    result = subprocess.run(
        [sys.executable, "-S", "-c", LAUNCHER, *command], capture_output=True, text=True
    )
    if result.returncode not in work.statuses or work.expected not in result.stdout:
        raise BenchmarkError(
            f"{' '.join(map(str, command))} ended with status {result.returncode}\n{result.stderr}"
        )
    seconds, kilobytes = result.stderr.split()[-2:]
    return Cost(float(seconds), int(kilobytes) * 1024)


def report(folder: Path, arguments: argparse.Namespace) -> None:
    dump = CASES[arguments.dump].input.path(BUILD / "bench/inputs", arguments.scale)
    works = plan(dump, folder)
    # The commands take turns, so that a change in the machine's load meets them all alike.
    rounds = [[measure(arguments.graphport, work) for work in works] for _ in range(arguments.runs)]
    costs = [min(runs) for runs in zip(*rounds, strict=True)]
    print_head(
        f"Work on {dump.stat().st_size / MB:.0f} MB", "Time", "Loads", "Peak resident memory"
    )
    for work, cost in zip(works, costs, strict=True):
        loads = cost.seconds / costs[0].seconds
        print_row(
            work.name, f"{cost.seconds:.3f} s", f"{loads:.1f}", f"{cost.peak_bytes / MB:.0f} MB"
        )


def main() -> None:
    parser = new_parser(__doc__, "100 MB of text", runs=5)
    parser.add_argument("--dump", choices=DUMPS, default=DUMPS[0])
    arguments = parser.parse_args()
    run_in_scratch_folder(lambda folder: report(folder, arguments))


if __name__ == "__main__":
    main()
