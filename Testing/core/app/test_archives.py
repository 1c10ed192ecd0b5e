import json
import os
import subprocess
from contextlib import ExitStack
from dataclasses import replace

import pytest
from distributed import Client
from typer.testing import CliRunner

import inference_core
from inference_core import InputError
from inference_core.app.cli import app
from inference_core.progress import parse_line
from inference_core.study.batches import cluster
from inference_core.study.batches.job import InFile, Job, Task, perform
from inference_core.study.batches.processes import in_processes
from Testing.standins.commands import command, free_port, has_ended, read_table, started, wait_until

JAWS = 4


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


@pytest.fixture
def archive(mean_jaw, tmp_path):
    """Jaws of rising size, all called alike, and then a bad file."""
    for number in range(JAWS):
        (folder := tmp_path / "arhiv č" / f"osoba {number}").mkdir(parents=True)
        mean_jaw.copy().apply_scale(1 + number / 50).export(folder / "jaw.ply")
    (folder.parent / "z.stl").write_text("no mesh")
    return folder.parent


def assert_is_complete(out, archive, mesh_estimate):
    *jaws, bad = rows = read_table(out)
    assert [row["input"] for row in rows] == [str(file) for file in sorted(archive.rglob("*.[ps][lt][yl]"))]
    assert (bad["status"], "damaged" in bad["reason"]) == ("refused", True)
    breadth = mesh_estimate.measurements["bicondylar_breadth"]
    expected = [breadth * (1 + number / 50) for number in range(JAWS)]
    assert [float(row["bicondylar_breadth"]) for row in jaws] == pytest.approx(expected, abs=0.7)
    assert float(jaws[0]["p_female"]) == pytest.approx(mesh_estimate.p_female, abs=0.01)
    assert all((out / row["folder"] / "report.html").stat().st_size for row in jaws)


def written(out):
    return {file: file.stat().st_mtime_ns for file in out.glob("*/result.json")}


def test_a_killed_run_goes_on_where_it_stopped(archive, mesh_estimate):
    out = archive / "results"
    arguments = ["estimate", archive, "--out", out, "--workers", 2]
    with command(*arguments, "--json") as first:
        done = json.loads(first.stdout.readline())
        workers = first.children()
        first.kill()
        wait_until(lambda: all(map(has_ended, workers)), 5)
    assert len(workers) >= 2 and 1 <= len(read_table(out)) < JAWS
    before = written(out)
    result = run(*arguments)
    assert result.exit_code == 1
    assert_is_complete(out, archive, mesh_estimate)
    assert written(out)[kept := out / done["folder"] / "result.json"] == before[kept]
    assert not list(out.glob(".mandiblesex/.run-*"))
    assert len(result.stdout.splitlines()) == JAWS + 2 and "not validated" in result.stdout
    assert parse_line(result.stderr.splitlines()[-2]) == ("5 of 5 done", 1)


def test_a_worker_that_dies_loses_nothing(archive, tmp_path, mesh_estimate):
    with command("estimate", archive, "--out", tmp_path / "out", "--workers", 2) as process:
        process.stdout.readline()
        max(process.children(), key=lambda child: child.memory_info().rss).kill()
        assert process.wait() == 1
    assert_is_complete(tmp_path / "out", archive, mesh_estimate)


class Fatal:
    def __reduce__(self):
        return os._exit, (9,)


def test_a_specimen_that_ends_every_worker_is_one_refusal(tmp_path):
    sources = [Fatal(), InFile(tmp_path / "absent.stl", None)]
    tasks = (Task(number, "", source, Job("measure"), None) for number, source in enumerate(sources))
    fatal, other = (outcome for _, outcome in in_processes(1, tasks))
    assert "worker was ended" in fatal.record["reason"] and not fatal.is_final
    assert "No such file" in other.record["reason"]


def test_only_what_has_changed_is_done_again(archive, tmp_path, monkeypatch, mesh_estimate):
    done = []
    monkeypatch.setattr(inference_core, "estimate", lambda path, **_: done.append(path) or mesh_estimate)
    monkeypatch.setattr("inference_core.report.specimen_files.Estimate", type(None))  # draws no pages
    files, out, model = sorted(archive.rglob("jaw.ply"))[:2], tmp_path / "out", tmp_path / "m.safetensors"
    (shipped := inference_core.load_model()).save(model)

    def redone(*options):
        done.clear()
        assert run("estimate", *files, "--out", out, "--model", model, *options).exit_code == 0
        assert len(read_table(out)) == 2
        return done

    assert redone() == files
    assert redone() == []
    times = files[1].stat()
    files[1].write_bytes(files[0].read_bytes())
    os.utime(files[1], ns=(times.st_atime_ns, times.st_mtime_ns))
    assert redone() == files[1:]
    (out / read_table(out)[0]["folder"] / "surface.vtk").write_bytes(b"")
    assert redone() == files[:1]
    (out / "results.csv").unlink()
    assert redone() == []
    replace(shipped, name="another").save(model)
    assert redone() == files
    assert redone("--threshold", 0.8) == files


def test_an_unforeseen_error_is_a_row_and_is_tried_again(archive, tmp_path, monkeypatch):
    arguments = ["measure", archive / "osoba 0", "--out", tmp_path / "out"]
    with monkeypatch.context() as patch:
        patch.setattr(inference_core, "measure", lambda *_, **__: 1 / 0)
        assert run(*arguments).exit_code == 1
    assert "ZeroDivisionError" in read_table(tmp_path / "out")[0]["reason"]
    assert run(*arguments).exit_code == 0
    assert [(row["status"], row["reason"]) for row in read_table(tmp_path / "out")] == [("measured", "")]


def test_a_result_outlives_an_input_that_is_out_of_reach(archive, tmp_path):
    arguments = ["measure", archive / "osoba 0" / "jaw.ply", "--out", out := tmp_path / "out"]
    run(*arguments)
    archive.rename(tmp_path / "unplugged")
    assert run(*arguments).exit_code == 1
    (row,) = read_table(out)
    assert row["status"] == "measured" and (out / row["folder"] / "surface.vtk").exists()


def test_links_to_one_file_each_have_a_row(archive, tmp_path):
    (links := tmp_path / "links").mkdir()
    for name in ("a.stl", os.fsdecode(b"\xe8.stl")):
        (links / name).symlink_to(archive / "z.stl")
    assert run("estimate", links, "--out", tmp_path / "out").exit_code == 1
    assert len(read_table(tmp_path / "out")) == 2


@pytest.mark.parametrize("change", [{"code": "other"}, {"model": (None, "other")}])
def test_a_worker_with_other_code_or_another_model_ends_the_run(change):
    with pytest.raises(InputError, match=r"another version|not the one"):
        perform(Task(0, "", {"CDL": "118"}, replace(Job("estimate"), **change), None))


def test_a_dask_cluster_finishes_though_a_worker_is_killed(archive, tmp_path, mesh_estimate):
    address, out = f"tcp://127.0.0.1:{free_port()}", tmp_path / "out"
    with ExitStack() as stack:

        def dask(*arguments):
            quiet = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            return stack.enter_context(started("dask", *arguments, *quiet, stderr=subprocess.DEVNULL))

        dask("scheduler", "--port", address.rpartition(":")[2])
        one_process = ["--nthreads", 1, "--no-nanny", "--local-directory", tmp_path]
        doomed, _ = (dask("worker", address, "--name", name, *one_process) for name in ("doomed", "other"))
        client = stack.enter_context(Client(address))
        client.wait_for_workers(2, 60)
        process = stack.enter_context(
            command("estimate", archive, "--out", out, "--scheduler", address, cwd=tmp_path)
        )
        wait_until(lambda: written(out))
        workers = client.scheduler_info()["workers"]
        (its_address,) = (where for where, worker in workers.items() if worker["name"] == "doomed")
        wait_until(lambda: client.processing()[its_address])
        doomed.kill()
        assert process.wait() == 1
        assert len(client.nthreads()) == 1
    assert_is_complete(out, archive, mesh_estimate)


def test_a_scheduler_that_is_not_there_is_wrong_usage(archive, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.2)
    result = run("estimate", archive, "--scheduler", f"127.0.0.1:{free_port()}")
    assert (result.exit_code, "No Dask scheduler answers" in result.stderr) == (2, True)
