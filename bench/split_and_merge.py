"""Times `split` into ten parts and `merge` beside a plain `convert`, and prints a Markdown table.

The exit status is 1 if the merged file is not the converted one; a missed target only shows.
"""

import argparse
import filecmp
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from cases import BUILD, CASES
from processes import MB, BenchmarkError, Job, best_times, smallest_heap
from scripts import against_target, new_parser, print_head, print_row, run_in_scratch_folder

NAMES = ("ge-structure", "ge-structure-2020", "onnx-nodes", "onnx-weights")
COLUMNS = ("Case", "Input", "`convert`", "`split`", "`merge`", "Heap of the three")
MOST_SLOWDOWN = 1.5


class FolderJob(Job):
    def run(self, wrapper: Sequence[str] = ()) -> float:
        shutil.rmtree(self.target, ignore_errors=True)
        return super().run(wrapper)


def beside_convert(time: float, convert_time: float) -> str:
    ratio = time / convert_time
    figure = f"{time:.3f} s, {ratio:.2f}x"
    return against_target(figure, f"{MOST_SLOWDOWN}x", ratio <= MOST_SLOWDOWN)


def measure(source: Path, folder: Path, arguments: argparse.Namespace) -> list[str]:
    program = arguments.graphport
    convert = Job([program, "convert"], source, folder / f"converted{source.suffix}")
    split = FolderJob([program, "split"], source, folder / "parts", ["--parts", "10"])
    merge = Job([program, "merge"], split.target, folder / f"merged{source.suffix}")
    plain, *times = best_times([convert, split, merge], arguments.runs)
    if not filecmp.cmp(convert.target, merge.target, shallow=False):
        raise BenchmarkError(f"merging the parts of {source} gives another file")
    # Merge comes first, since the search may leave split without its parts.
    jobs = [] if arguments.no_heap else [merge, split, convert]
    heaps = [f"{smallest_heap(job) / MB:.0f} MB" for job in jobs]
    return [
        f"{source.stat().st_size / MB:.0f} MB",
        f"{plain:.3f} s",
        *(beside_convert(time, plain) for time in times),
        ", ".join(reversed(heaps)),
    ]


def report(name: str, arguments: argparse.Namespace, folder: Path) -> None:
    source = CASES[name].input.path(BUILD / "bench/inputs", arguments.scale)
    print_row(name, *measure(source, folder, arguments))


def main() -> None:
    parser = new_parser(__doc__, "100 MB of text, 100,000 nodes and 1 GB", runs=5)
    parser.add_argument("--case", choices=NAMES, action="append", help="default: all")
    parser.add_argument("--no-heap", action="store_true", help="skip the search for the heap")
    arguments = parser.parse_args()
    print_head(*COLUMNS)
    for name in arguments.case or NAMES:
        run_in_scratch_folder(partial(report, name, arguments))


if __name__ == "__main__":
    main()
