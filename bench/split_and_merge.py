"""Times `split` into ten parts and `merge` beside a plain `convert`, and prints a Markdown table.

The exit status is 1 if the merged file is not the converted one; a missed target only shows.
"""

import argparse
import filecmp
import shutil
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from cases import BUILD, CASES
from compare import against_target, print_row
from processes import MB, BenchmarkError, Job, best_times, smallest_heap

NAMES = ("ge-structure", "ge-structure-2020", "onnx-nodes", "onnx-weights")
COLUMNS = ("Case", "Input", "`convert`", "`split`", "`merge`", "Heap of the three")
MOST_SLOWDOWN = 1.5


class FolderJob(Job):
    def run(self, wrapper: Sequence[str] = ()) -> float:
        shutil.rmtree(self.target, ignore_errors=True)
        return super().run(wrapper)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", choices=NAMES, action="append", help="default: all")
    parser.add_argument(
        "--scale", type=float, default=1, help="factor on 100 MB of text, 100,000 nodes and 1 GB"
    )
    parser.add_argument("--runs", type=int, default=5, help="report the best of this many")
    parser.add_argument("--no-heap", action="store_true", help="skip the search for the heap")
    parser.add_argument("--graphport", type=Path, default=BUILD / "release/bin/graphport")
    return parser.parse_args()


def beside_convert(time: float, convert_time: float) -> str:
    ratio = time / convert_time
    figure = f"{time:.3f} s, {ratio:.2f}x"
    return against_target(figure, f"{MOST_SLOWDOWN}x", ratio <= MOST_SLOWDOWN)


def measure(source: Path, folder: Path, arguments: argparse.Namespace) -> list[str]:
    program = arguments.graphport.resolve()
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


def main() -> int:
    arguments = parse_arguments()
    print_row(*COLUMNS)
    print_row(*["---"] * len(COLUMNS))
    for name in arguments.case or NAMES:
        source = CASES[name].input.path(BUILD / "bench/inputs", arguments.scale)
        with tempfile.TemporaryDirectory(dir=BUILD / "bench") as folder:
            try:
                print_row(name, *measure(source, Path(folder), arguments))
            except BenchmarkError as error:
                print(error, file=sys.stderr)
                return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
