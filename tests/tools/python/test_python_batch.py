"""Batches from Python, on this machine and on a Dask cluster on loopback."""

import os
import signal
from pathlib import Path

import distributed
import pytest

import graphport
from support import ROOT, convert, run

COUNT = 40


@pytest.fixture
def models(tmp_path) -> Path:
    folder = tmp_path / "models"
    content = convert(ROOT / "examples/tiny_cnn.textproto", tmp_path / "cnn.onnx").read_bytes()
    for i in range(COUNT):
        (folder / str(i % 3)).mkdir(parents=True, exist_ok=True)
        (folder / str(i % 3) / f"{i}.onnx").write_bytes(content)
    (folder / "broken.onnx").write_bytes(content[:100])
    (folder / "notes.txt").write_text("not a model\n")
    return folder


def outputs_in(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.air")}


def statuses(result):
    return sorted(record["status"] for record in result.data)


def assert_like_the_command_line(result, models, folder):
    assert not result.ok
    (failure,) = [record for record in result.data if record["status"] == "failed"]
    expected = run("batch", models, models.parent / "expected", "--to", "air")
    assert failure["cause"] in expected.stderr
    assert len(outputs_in(folder)) == COUNT
    assert outputs_in(folder) == outputs_in(models.parent / "expected")


def test_a_local_batch_reports_and_resumes(models, tmp_path):
    seen = []
    result = graphport.batch(
        models,
        tmp_path / "out",
        to="air",
        report=tmp_path / "report.jsonl",
        progress=lambda done, total: seen.append((done, total)),
    )
    assert_like_the_command_line(result, models, tmp_path / "out")
    assert seen == [(done + 1, COUNT + 1) for done in range(COUNT + 1)]
    assert len((tmp_path / "report.jsonl").read_text().splitlines()) == COUNT + 1
    again = graphport.batch(models, tmp_path / "out", to="air")
    assert statuses(again) == ["failed"] + ["up-to-date"] * COUNT


def test_threads_can_verify_side_by_side(models, tmp_path):
    result = graphport.batch(models / "0", tmp_path / "out", to="air", jobs=2, verify=True)
    assert set(statuses(result)) == {"converted"}


@pytest.fixture
def interruptible():
    # A shell starts its background jobs with SIGINT ignored.
    former = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, former)


def test_ctrl_c_stops_a_batch_that_can_then_resume(interruptible, models, tmp_path):
    def interrupt(done, total):
        signal.raise_signal(signal.SIGINT)

    with pytest.raises(KeyboardInterrupt):
        graphport.batch(models, tmp_path / "out", to="air", jobs=1, progress=interrupt)
    assert len(outputs_in(tmp_path / "out")) < COUNT
    result = graphport.batch(models, tmp_path / "out", to="air")
    assert_like_the_command_line(result, models, tmp_path / "out")


class Saboteur(distributed.WorkerPlugin):
    """Kills its worker in the middle of some jobs: just after their output has appeared."""

    def __init__(self, name, fuse=None):
        self.victim, self.fuse = name, fuse

    def setup(self, worker):
        import graphport._core as core

        run_job = core.run_job

        def run_and_die(job, *arguments):
            line = run_job(job, *arguments)
            if job[0].name == self.victim and not (self.fuse and self.fuse.exists()):
                if self.fuse:
                    self.fuse.touch()
                os.kill(os.getpid(), signal.SIGKILL)
            return line

        core.run_job = run_and_die


@pytest.fixture
def client(monkeypatch):
    # Workers import this file for the plugin.
    folders = [os.environ["PYTHONPATH"], str(ROOT / "tests"), str(Path(__file__).parent)]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(folders))
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False, "allowed_failures": 1},
    )
    with cluster, distributed.Client(cluster) as connected:
        yield connected


def test_a_cluster_survives_a_killed_worker(client, models, tmp_path, monkeypatch):
    client.register_plugin(Saboteur("20.onnx", fuse=tmp_path / "killed"))
    monkeypatch.chdir(tmp_path)
    result = graphport.batch("models", "out", to="air", client=client, report="report.jsonl")
    assert (tmp_path / "killed").exists()
    assert_like_the_command_line(result, models, tmp_path / "out")
    assert len((tmp_path / "report.jsonl").read_text().splitlines()) == COUNT + 1
    (tmp_path / "out/0/3.air").unlink()
    seen = []
    again = graphport.batch(
        "models", "out", to="air", client=client, progress=lambda *a: seen.append(a)
    )
    assert statuses(again) == ["converted", "failed"] + ["up-to-date"] * (COUNT - 1)
    assert [record["output"] for record in again.data] == [
        record["output"] for record in result.data
    ]
    assert seen == [(COUNT, COUNT + 1), (COUNT + 1, COUNT + 1)]


def test_a_model_that_kills_every_worker_fails_alone(client, models, tmp_path):
    client.register_plugin(Saboteur("3.onnx"))
    result = graphport.batch(models / "0", tmp_path / "out", to="air", client=client)
    (failure,) = [record for record in result.data if record["status"] == "failed"]
    assert failure["input"].endswith("/3.onnx")
    assert "died" in failure["cause"]
