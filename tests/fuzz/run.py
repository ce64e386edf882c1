"""Runs the fuzzers one after another. Corpora grow in build/fuzz/corpus, from run to run."""

import argparse
import os
import subprocess
import sys

from fuzz import seeds
from support import ROOT

BUILD = ROOT / "build/fuzz"
PROGRAMS = {"text": "text", "wire": "wire", "om": "load", "view": "load", "convert": "convert"}


def fuzz(name: str, seconds: int) -> bool:
    command = [
        BUILD / f"bin/{PROGRAMS[name]}_fuzzer",
        BUILD / "corpus" / name,
        f"-dict={BUILD / 'words.dict'}",
        f"-artifact_prefix={BUILD}/{name}-",
        f"-max_total_time={seconds}",
        f"-max_len={seeds.MAX_SIZE}",
        "-timeout=30",
        "-entropic_scale_per_exec_time=1",
        "-print_final_stats=1",
    ]
    return subprocess.run(command, env={**os.environ, "GRAPHPORT_THREADS": "1"}).returncode == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=PROGRAMS, default=PROGRAMS)
    parser.add_argument("--seconds", type=int, default=600, help="for each (default: 600)")
    arguments = parser.parse_args()
    if not (BUILD / "corpus").exists():
        seeds.write_corpus(BUILD / "corpus")
    seeds.write_dictionary(BUILD / "words.dict")
    failed = [name for name in arguments.only if not fuzz(name, arguments.seconds)]
    for name in failed:
        print(f"{name} failed; its input is {BUILD}/{name}-*", file=sys.stderr)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
