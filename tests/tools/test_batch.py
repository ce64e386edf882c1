"""graphport batch."""

import contextlib
import fcntl
import json
import os
import pty
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper

from samples import WEIGHT, add_weight, evaluate, files_in, ge_add_weight, onnx_model
from support import GRAPHPORT, convert, run, write_ge

STORED = Path(__file__).parent / "batch_v1"
STATE = ".graphport-batch"


def put(path: Path, content=None) -> Path:
    """Writes bytes or an ONNX model; by default a small one."""
    path.parent.mkdir(parents=True, exist_ok=True)
    content = add_weight() if content is None else content
    path.write_bytes(content if isinstance(content, bytes) else content.SerializeToString())
    return path


def put_with_weight_file(path: Path, weight=WEIGHT) -> Path:
    """Returns the weight file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    onnx.save(
        add_weight(weight), path, save_as_external_data=True, location="w.bin", size_threshold=0
    )
    return path.with_name("w.bin")


def custom(*types: str):
    names = ["x", *(f"v{i}" for i in range(1, len(types))), "y"]
    nodes = [
        helper.make_node(t, [names[i]], [names[i + 1]], domain="my") for i, t in enumerate(types)
    ]
    return onnx_model(
        nodes, opset_imports=[helper.make_opsetid("", 21), helper.make_opsetid("my", 1)]
    )


def batch(*flags, paths=("in", "out"), to="air", status=0, **options) -> dict[str, dict]:
    """The lines of the report, by output."""
    result = run("batch", *paths, "--to", to, "--report", "report.jsonl", *flags, **options)
    assert result.returncode == status, result.stderr
    lines = map(json.loads, Path("report.jsonl").read_text().splitlines())
    return {line["output"]: line for line in lines}


def having(status: str, report: dict[str, dict]) -> list[str]:
    return [output for output, line in report.items() if line["status"] == status]


def redone(*flags, **options) -> list[str]:
    return having("converted", batch(*flags, **options))


def without(report: dict[str, dict], *keys: str) -> list[dict]:
    return [{k: v for k, v in line.items() if k not in keys} for line in report.values()]


def outputs(folder="out") -> list[str]:
    files = (p for p in Path(folder).rglob("*") if p.is_file() and STATE not in p.parts)
    return sorted(str(path.relative_to(folder)) for path in files)


def refusal(*arguments) -> str:
    before = sorted(Path().rglob("*"))
    result = run("batch", *arguments)
    assert result.returncode == 2, result.stderr
    assert sorted(Path().rglob("*")) == before
    return result.stderr


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch) -> Path:
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    return Path("in")


@pytest.fixture
def tree(source):
    put(source / "a.onnx")
    put(source / "deep/er/B.ONNX", add_weight(WEIGHT * 2))
    put(source / "resnet.v2")
    put_with_weight_file(source / "external/c.onnx")
    write_ge(ge_add_weight(), source / "deep/ge_proto_1.txt")
    put(source / "notes.txt", b"name: my notes\n")
    put(source / "deep/ge_proto_1.svg", b"<svg/>")
    put(source / "input_0.pb", onnx.numpy_helper.from_array(WEIGHT, "x"))
    put(source / "empty", b"")
    return ["a.air", "deep/er/B.air", "deep/ge_proto_1.air", "external/c.air", "resnet.v2.air"]


def test_mirrors_the_models_and_writes_what_convert_does(tree):
    report = batch()
    assert list(report) == having("converted", report) == outputs() == tree
    for output, line in report.items():
        assert Path("out", output).read_bytes() == convert(line["input"], "one.air").read_bytes()
        assert line["output_bytes"] == Path("out", output).stat().st_size
    with_weights = sum(path.stat().st_size for path in Path("in/external").iterdir())
    assert report["external/c.air"]["input_bytes"] == with_weights


def test_folder_and_report_are_the_same_at_any_number_of_jobs(tree, source):
    put(source / "bad.onnx", b"\x08")
    results = []
    for flags in (["-j1"], ["-j2"], ["-j7"], ["-j7", "--memory", "1M"]):
        report = batch(*flags, "--weights", "external", status=1)
        results.append((without(report, "seconds"), files_in(Path("out"))))
        shutil.rmtree("out")
    assert all(result == results[0] for result in results)


def test_unreadable_models_fail_and_stop_nothing(source):
    put(source / "good.onnx")
    for name in ("a.ONNX", "b.air", "c.om", "GE_PROTO_d.TXT", "ge_onnx_e.pbtxt"):
        put(source / name, b"no model")
    (source / "dangling.onnx").symlink_to("nowhere")
    (source / "dangling.log").symlink_to("nowhere")
    os.mkfifo(source / "pipe.onnx")
    os.mkfifo(source / "pipe")
    put_with_weight_file(source / "lost/f.onnx").unlink()
    report = batch(status=1)
    assert having("converted", report) == outputs() == ["good.air"]
    assert len(having("failed", report)) == 8
    assert all(report[name]["input"] in report[name]["cause"] for name in having("failed", report))


def test_summary_totals_the_operators_that_blocked(source):
    put(source / "a.onnx", custom("Odd", "Odd", "Rare (1 node"))
    put(source / "b.onnx", custom("Odd"))
    put(source / "c.onnx")
    totals = [
        {"type": "my.Odd", "models": 2, "nodes": 3},
        {"type": "my.Rare (1 node", "models": 1, "nodes": 1},
    ]
    for flags in ([], ["--passes", "translate"]):
        summary = json.loads(run("batch", "in", "out", "--to", "air", "--json", *flags).stdout)
        assert (summary["failed"], summary["blocked"], summary["carried"]) == (2, totals, [])
    assert re.search(r"2 +3 +my.Odd\n", run("batch", "in", "out", "--to", "air").stdout)
    for _ in ("converted", "up to date"):
        result = run("batch", "in", "out", "--to", "air", "--json", "--translate", "known")
        summary = json.loads(result.stdout)
        assert (result.returncode, summary["blocked"], summary["carried"]) == (0, [], totals)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["m.onnx", "m.pb"], "'in/m.onnx' and 'in/m.pb' would both become 'out/m.air'"),
        (["m.onnx", "m.air/sub/n.onnx"], "'in/m.air/sub/n.onnx' needs a folder"),
    ],
)
@pytest.mark.parametrize("shard", ["1/2", "2/2"])
def test_colliding_outputs_are_refused_before_anything_starts(source, names, message, shard):
    for name in ["a.onnx", *names]:
        put(source / name)
    assert message in refusal("in", "out", "--to", "air", "--shard", shard)


def test_outputs_that_meet_through_a_link_are_refused(source):
    put(source / "a/m.onnx")
    put(source / "b/m.onnx")
    Path("out/a").mkdir(parents=True)
    Path("out/b").symlink_to("a")
    assert "would both become" in refusal("in", "out", "--to", "air")


def test_inputs_are_never_replaced(source):
    put(Path("out/m.onnx"))
    (source / "m.onnx").symlink_to("../out/m.onnx")
    assert "would replace the input" in refusal("in", "out", "--to", "onnx")
    assert "would replace the input" in refusal("out/m.onnx", "out", "--to", "onnx")
    result = run("batch", "in", "new", "--to", "air", "--report", "out/m.onnx")
    assert (result.returncode, onnx.load("out/m.onnx")) == (2, add_weight())


def test_outputs_never_become_inputs(source):
    put(source / "a.onnx")
    Path("alias").symlink_to("in")
    for same in ("in", "./in/", "alias"):
        assert "taken for an input" in refusal("in", same, "--to", "air")
    assert redone(paths=("in", "in/new/out")) == ["a.air"]
    assert having("up-to-date", batch(paths=("in", "alias/new/out"))) == ["a.air"]
    shutil.rmtree("in/new")
    assert redone(paths=("in/a.onnx", "in")) == ["a.air"]
    (source / "a.air").unlink()
    put(source / "in/b.onnx")
    assert "taken for an input" in refusal("in", ".", "--to", "air")


def test_links_are_followed_but_each_folder_is_searched_once(source):
    put(source / "real/a.onnx")
    put(Path("elsewhere/b.onnx"))
    put(Path("sibling/c.onnx"))
    links = {
        "alias": "real",
        "real/loop": "..",
        "up": "..",
        "self": "self",
        "far": "../elsewhere",
        "results": "../out",
        "file.onnx": "real/a.onnx",
    }
    for name, target in links.items():
        (source / name).symlink_to(target)
    for _ in range(2):
        assert list(batch()) == ["far/b.air", "file.air", "real/a.air"]


def test_names_are_any_bytes(source):
    put(source / os.fsdecode(b"caf\xe9/m\n.onnx"))
    put(source / "\x1b[2J\\é.onnx", b"")
    report = batch(status=1)
    assert report["caf\\351/m\\n.air"]["output_escaped"]
    assert "output_escaped" not in report["\x1b[2J\\é.air"]
    assert outputs() == [os.fsdecode(b"caf\xe9/m\n.air")]
    result = run("batch", "in", "out", "--to", "air")
    assert "1 up to date" in result.stdout
    assert "\x1b" not in result.stderr


@pytest.mark.parametrize(
    "text",
    [
        "in/x/m.onnx\nin/y/m.onnx\nin/y/w.bin",
        "\ufeff# models\r\nin/x/m.onnx\r\n\r\nin/y\r\n./in/y/m.onnx\r\nin/x/m.onnx\r\n",
        "in/x/m.onnx\0in/y/m.onnx\0",
    ],
)
def test_list_of_files(source, text):
    put(source / "x/m.onnx")
    put(source / "x/unlisted.onnx")
    put_with_weight_file(source / "y/m.onnx")
    put(Path("list.txt"), text.encode())
    expected = ["x/m.air", "y/m.air"]
    assert redone(paths=("list.txt", "out")) == expected
    assert redone(paths=("-", "piped"), input=text) == expected
    report = batch(paths=("in/x/m.onnx", "in/y/m.onnx", "in/gone", "given"), status=1)
    assert (having("converted", report), having("failed", report)) == (expected, ["gone.air"])
    assert redone(paths=("-", "spaced"), input=" in/x/m.onnx \t\r\nin/y/m.onnx  ") == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["in", "out"], "--to is required"),
        (["absent", "out", "--to", "air"], "absent: cannot read"),
        (["in/notes.txt", "out", "--to", "air"], "names no file that exists"),
        (["in", "in/a.onnx", "--to", "air"], "cannot write"),
        (["in", "out", "--to", "air", "--passes", "nonsense"], "nonsense"),
        (["in", "out", "--to", "air", "--shard", "3/2"], "no shard 3 of 2"),
        (["in", "out", "--to", "air", "--shard", "0/0"], "no shard 0 of 0"),
        (["in", "out", "--to", "air", "--shard", "2"], "I/N"),
        (["in", "out", "--to", "air", "-j", "0"], "--jobs"),
        (["in", "out", "--to", "air", "--memory", "much"], "--memory"),
    ],
)
def test_bad_arguments(tree, arguments, message):
    assert message in refusal(*arguments)


def test_resuming_redoes_exactly_what_changed(tree, source):
    first = batch()
    again = batch()
    assert having("up-to-date", again) == tree
    assert without(again, "status", "seconds") == without(first, "status", "seconds")

    (source / "a.onnx").touch()
    Path("out/a.air").touch()
    assert redone(paths=(source.resolve(), "./out/")) == []

    times = (source / "a.onnx").stat()
    put(source / "a.onnx", add_weight(WEIGHT + 1))
    os.utime(source / "a.onnx", ns=(times.st_atime_ns, times.st_mtime_ns))
    assert redone() == ["a.air"]

    put(source / "external/w.bin", (WEIGHT + 2).tobytes())
    assert redone() == ["external/c.air"]
    back = convert("out/external/c.air", "back.onnx")
    assert np.array_equal(evaluate(back, x=np.zeros(64, np.float32)), WEIGHT + 2)

    Path("out/a.air").unlink()
    put(Path("out/resnet.v2.air"), bytes(first["resnet.v2.air"]["output_bytes"]))
    put(source / "new.onnx")
    assert redone() == ["a.air", "new.air", "resnet.v2.air"]

    receipts = Path("out", STATE, "receipts")
    receipts.write_bytes(receipts.read_bytes()[:-50])
    assert len(redone()) == 1
    assert redone("-j1", "--memory", "1G") == []


def test_resuming_with_large_outputs(source):
    weight = np.ones((2048, 64), np.float32)
    put(source / "a.onnx", add_weight(weight))
    assert [redone(), redone()] == [["a.air"], []]
    Path("out/a.air").touch()
    assert redone() == []
    put(Path("out/a.air"), bytes(Path("out/a.air").stat().st_size))
    assert redone() == ["a.air"]
    [receipt] = Path("out", STATE).glob("*.json")
    receipt.write_bytes(receipt.read_bytes()[:50])
    assert redone() == ["a.air"]
    for content in (add_weight(), add_weight(weight), add_weight()):
        put(source / "a.onnx", content)
        assert [redone(), redone()] == [["a.air"], []]
        assert Path("out/a.air").read_bytes() == convert(source / "a.onnx", "one.air").read_bytes()


def test_journals_serve_until_nobody_writes_and_the_newest_counts(source):
    put(source / "a.onnx")
    batch()
    with Path("out", STATE, "lock").open() as other_writer:
        fcntl.flock(other_writer, fcntl.LOCK_SH)
        for step in (1, 2):
            put(source / "a.onnx", add_weight(WEIGHT + step))
            assert [redone(), redone()] == [["a.air"], []]
        assert count_receipts() == 2
    assert [redone(), redone()] == [[], []]
    assert sorted(path.name for path in Path("out", STATE).iterdir()) == ["lock", "receipts"]


@pytest.mark.parametrize(
    "flags",
    [
        "--translate none",
        "--weights external",
        "--weights strip",
        "--input-shape x:64",
        "--passes remove-dead-code",
        "--group g=add",
        "--verify",
    ],
)
def test_changed_options_redo_the_work(source, flags):
    put(source / "a.onnx")
    runs = [redone(), redone(*flags.split()), redone(*flags.split()), redone()]
    assert runs == [["a.air"], ["a.air"], [], ["a.air"]]


@pytest.mark.parametrize("to", ["onnx", "air"])
def test_weight_files_that_vanish_or_appear_redo_their_model(source, to):
    weights = put_with_weight_file(source / "a.onnx")
    batch("--weights", "external", to=to)
    whole = outputs()
    Path("out", whole[-1]).unlink()
    assert redone("--weights", "external", to=to) == [f"a.{to}"]
    assert outputs() == whole and len(whole) == 2

    weights.rename("aside")
    assert redone("--weights", "strip", to=to) == [f"a.{to}"]
    assert redone("--weights", "strip", to=to) == []
    Path("aside").rename(weights)
    assert redone("--weights", "strip", to=to) == [f"a.{to}"]


def test_each_model_has_its_own_pass_dumps_and_times(source):
    put(source / "a.onnx")
    put(source / "sub/a.onnx")
    flags = ("--passes", "remove-dead-code", "--dump-passes", "in/steps", "--time-passes")
    report = batch(*flags)
    assert [step["name"] for step in report["a.air"]["passes"]] == ["remove-dead-code"]
    dump = "a.air/01_remove-dead-code.textproto"
    assert outputs("in/steps") == [dump, f"sub/{dump}"]
    assert report["a.air"]["output_bytes"] == Path("out/a.air").stat().st_size
    Path("in/steps", dump).unlink()
    assert redone(*flags) == ["a.air"]


def test_verify_fails_the_models_that_cannot_be_shown_equal(source):
    put(source / "a.onnx")
    put(source / "b.onnx", custom("Odd"))
    assert having("failed", batch("--verify", to="onnx", status=1)) == ["b.onnx"]
    assert outputs() == ["a.onnx"]


@pytest.mark.parametrize("first", [0, 1])
def test_shards_at_once_do_each_model_once(source, first):
    for i in range(20):
        put(source / f"{i % 4}/{i}.onnx", add_weight(WEIGHT + i))
    batch(paths=("in", "whole"))
    command = [GRAPHPORT, "batch", "in", "out", "--to", "air"]
    shards = [
        subprocess.Popen([*command, "--shard", f"{first + i}/3", "--report", f"{i}.jsonl"])
        for i in range(3)
    ]
    assert [shard.wait() for shard in shards] == [0, 0, 0]
    counts = [Path(f"{i}.jsonl").read_text().count('"converted"') for i in range(3)]
    assert sorted(counts) == [6, 7, 7]
    assert files_in(Path("out")) == files_in(Path("whole"))
    assert redone() == []


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return result


def proc(pid: int, name: str) -> str:
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/{name}").read_text()
    return ""


def count_receipts() -> int:
    return sum(path.read_text().count("\n") for path in Path("out", STATE).glob("*.journal"))


def workers_of(parent: int) -> list[int]:
    pids = (int(path.name) for path in Path("/proc").glob("[0-9]*"))
    return [pid for pid in pids if f"\nPPid:\t{parent}\n" in proc(pid, "status")]


class Stalled:
    """A batch whose largest model waits, mapped, because its output is a pipe without a reader."""

    def __init__(self, *flags):
        put(Path("in/a.onnx"))
        put(Path("in/large.onnx"), add_weight(np.ones((512, 64), np.float32)))
        put(Path("in/z.onnx"))
        self.pipe = Path("out/large.textproto")
        self.pipe.parent.mkdir()
        os.mkfifo(self.pipe)
        self.process = subprocess.Popen(
            [GRAPHPORT, "batch", "in", "out", "--to", "onnx-text", "--report", "out/r", *flags],
            stderr=subprocess.PIPE,
            text=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )

    def worker(self, other_than=None) -> int:
        def holders():
            workers = (pid for pid in workers_of(self.process.pid) if pid != other_than)
            return [pid for pid in workers if "in/large.onnx" in proc(pid, "maps")]

        return wait_for(holders)[0]

    def finish(self) -> tuple[int, str]:
        errors = self.process.communicate(timeout=60)[1]
        return self.process.returncode, errors


@pytest.fixture
def stall():
    started = []
    yield lambda *flags: started.append(Stalled(*flags)) or started[-1]
    for stalled in started:
        stalled.process.kill()
        stalled.process.wait()


SMALL = ["a.textproto", "z.textproto"]


def test_a_crash_fails_one_model(stall):
    stalled = stall("-j1")
    os.kill(stalled.worker(), signal.SIGSEGV)
    status, errors = stalled.finish()
    assert (status, outputs()) == (1, sorted([*SMALL, "r"]))
    assert "in/large.onnx: the conversion crashed: Segmentation fault" in errors


def test_a_crash_among_many_small_models_loses_no_other(source):
    for i in range(100):
        put(source / f"{i:02}.onnx")
    Path("out").mkdir()
    os.mkfifo("out/05.air")
    command = [GRAPHPORT, "batch", "in", "out", "--to", "air", "-j1", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            [worker] = wait_for(lambda: workers_of(process.pid))
            wait_for(lambda: count_receipts() == 5 and "State:\tS" in proc(worker, "status"))
            os.kill(worker, signal.SIGSEGV)
            summary = json.loads(process.communicate(timeout=60)[0])
        finally:
            process.kill()
    assert (summary["converted"], summary["up_to_date"], summary["failed"]) == (99, 0, 1)
    assert outputs() == [f"{i:02}.air" for i in range(100) if i != 5]


def test_a_model_that_shrinks_fails_alone(stall):
    stalled = stall("-j1")
    stalled.worker()
    os.truncate("in/large.onnx", 0)
    reader = os.open(stalled.pipe, os.O_RDONLY | os.O_NONBLOCK)
    status, errors = stalled.finish()
    os.close(reader)
    assert (status, outputs()) == (1, sorted([*SMALL, "r"]))
    assert re.search("in/large.onnx: .* shrank", errors)


def test_a_note_that_shrinks_during_the_search_is_skipped(source):
    put(source / "a.onnx")
    log = put(source / "notes.log", b"# a comment that could start a dump\n" * 2_000_000)
    command = [GRAPHPORT, "batch", "in", "out", "--to", "air"]
    with subprocess.Popen(command) as process:
        while process.poll() is None and "notes.log" not in proc(process.pid, "maps"):
            pass
        os.truncate(log, 0)
    assert (process.returncode, outputs()) == (0, ["a.air"])


def test_a_killed_worker_gets_one_more_try(stall):
    stalled = stall("-j1")
    first = stalled.worker()
    os.kill(first, signal.SIGKILL)
    os.kill(stalled.worker(other_than=first), signal.SIGKILL)
    status, errors = stalled.finish()
    assert (status, outputs()) == (1, sorted([*SMALL, "r"]))
    assert "lack of memory" in errors


def test_the_largest_goes_first_and_alone_if_memory_is_short(stall):
    stalled = stall("-j4", "--memory", "1M")
    assert [stalled.worker()] == workers_of(stalled.process.pid)
    assert outputs() == []
    stalled.pipe.read_bytes()
    assert stalled.finish() == (0, "")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_resumes_after_a_signal(stall, stop):
    stalled = stall("-j2")
    worker = stalled.worker()
    wait_for(lambda: count_receipts() == 2)
    stalled.process.send_signal(stop)
    assert stalled.finish()[0] == (-stop if stop == signal.SIGKILL else 2)
    wait_for(lambda: not proc(worker, "maps"))
    assert outputs() == SMALL

    stalled.pipe.unlink()
    put(Path("out/.graphport-12ab"), b"what a kill leaves where files cannot be nameless")
    report = batch(to="onnx-text")
    assert (having("converted", report), having("up-to-date", report)) == (
        [stalled.pipe.name],
        SMALL,
    )
    assert outputs() == list(report)


def test_only_a_terminal_gets_a_progress_bar(tree):
    assert run("batch", "in", "piped", "--to", "air").stderr == ""
    screen, terminal = pty.openpty()
    subprocess.run([GRAPHPORT, "batch", "in", "out", "--to", "air"], stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    with contextlib.suppress(OSError):
        while piece := os.read(screen, 4096):
            shown += piece
    os.close(screen)
    assert re.search(rb"\r\[[#-]+\] [1-5]/5 .* models/s .*B/s +\d+:\d\d left", shown)
    assert shown.endswith(b"\r\x1b[K")


def test_stored_receipts_and_report_keep_their_meaning():
    """The receipts stand for the running version only, so their settings are brought up to date."""
    shutil.copytree(STORED / "in", "in", dirs_exist_ok=True)
    flags = ("--translate", "known")
    fresh = batch(*flags, status=1)
    stored = map(json.loads, (STORED / "report.jsonl").read_text().splitlines())
    stored = {line["output"]: line for line in stored}
    assert without(fresh, "seconds", "cause", "output_bytes") == without(
        stored, "seconds", "cause", "output_bytes"
    )
    assert [line.keys() for line in fresh.values()] == [line.keys() for line in stored.values()]

    [settings] = set(re.findall(r'"settings":"\w+"', Path("out", STATE, "receipts").read_text()))
    for version, status in [(1, "up-to-date"), (2, "converted")]:
        shutil.rmtree("out")
        shutil.copytree(STORED / "out", "out")
        for path in Path("out", STATE).iterdir():
            start = f'"version":{version},{settings}'
            path.write_text(re.sub(r'"version":1,"settings":"\w+"', start, path.read_text()))
        assert having(status, batch(*flags, status=1)) == having("converted", stored)
