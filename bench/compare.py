"""Times whole conversions beside their peers, checks the outputs, and prints a Markdown table.

Speed-up is the peer's time over graphport's. Heap is the smallest `prlimit --data` that suffices.
The exit status is 1 if a conversion fails or is wrong; a missed target only shows in the table.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import chart
from cases import BUILD, CASES, Case
from processes import MB, BenchmarkError, Job, best_times, smallest_heap
from scripts import against_target, new_parser, print_head, print_row

COLUMNS = ("Work", "Input", "Time", "Peer", "Peer's time", "Speed-up", "Heap")


def parse_arguments() -> argparse.Namespace:
    parser = new_parser(__doc__, "100 MB of text, 100,000 nodes and 1 GB", runs=5)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)} (default: all)")
    parser.add_argument("--no-heap", action="store_true", help="skip the search for the heap")
    parser.add_argument("--no-check", action="store_true", help="skip the check of the outputs")
    parser.add_argument("--inputs", action="store_true", help="only generate and list the inputs")
    parser.add_argument("--chart", type=Path, metavar="SVG", help="also draw the times")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.cases if name not in CASES]:
        parser.error(f"unknown case {unknown[0]}; choose from {', '.join(CASES)}")
    return arguments


def describe_heap(case: Case, job: Job) -> str:
    heap = smallest_heap(job)
    figure = f"{heap / MB:.0f} MB"
    if case.most_heap is None:
        return figure
    limit = case.most_heap(job.source.stat().st_size)
    # The search stops a little above the true need.
    return against_target(figure, f"{limit / MB:.0f} MB", heap <= limit or job.fits(limit))


def measure(case: Case, source: Path, arguments: argparse.Namespace) -> chart.Pair:
    """Prints the case's row."""
    with tempfile.TemporaryDirectory(dir=BUILD / "bench") as folder:
        program = [arguments.graphport, "convert"]
        ours = Job(program, source, Path(folder, f"ours{case.output_suffix}"))
        peer = Job(case.peer.program, source, Path(folder, f"peer{source.suffix}"))
        time, peer_time = best_times([ours, peer], arguments.runs)
        if not arguments.no_check:
            case.check(ours)
        heap = "" if arguments.no_heap else describe_heap(case, ours)
    speedup = peer_time / time
    print_row(
        case.work,
        f"{source.stat().st_size / MB:.0f} MB",
        f"{time:.3f} s",
        case.peer.name,
        f"{peer_time:.3f} s",
        against_target(f"{speedup:.2f}x", f"{case.least_speedup}x", speedup >= case.least_speedup),
        heap,
    )
    return chart.Pair(case.work, time, case.peer.name, peer_time)


def main() -> int:
    arguments = parse_arguments()
    cases = [CASES[name] for name in arguments.cases or CASES]
    sources = [case.input.path(BUILD / "bench/inputs", arguments.scale) for case in cases]
    if arguments.inputs:
        print(*dict.fromkeys(sources), sep="\n")
        return 0
    print_head(*COLUMNS)
    status = 0
    pairs = []
    for case, source in zip(cases, sources, strict=True):
        try:
            pairs.append(measure(case, source, arguments))
        except BenchmarkError as error:
            print_row(case.work, "**failed**", *[""] * (len(COLUMNS) - 2))
            print(error, file=sys.stderr)
            status = 1
    if arguments.chart:
        arguments.chart.write_text(chart.draw(pairs))
    return status


if __name__ == "__main__":
    sys.exit(main())
