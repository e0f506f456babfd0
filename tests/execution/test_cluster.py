import json
import shutil
import socket
import subprocess
import sys
import time
import warnings
from pathlib import Path

import dask
import fsspec
import pytest
from polars.testing import assert_frame_equal
from typer.testing import CliRunner

import wearaudit
from wearaudit.cli import app
from wearaudit.cohort import build_cohort
from wearaudit.execution import Runner, listening

DASK = Path(sys.executable).with_name("dask")
LIGHT = {
    "repeats": 1,
    "bias": {"attributes": ["sex"], "folds": 2, "mitigation": False, "lstm": {"epochs": 2}},
    "transfer": {"folds": 2, "variants": ["prediction"], "models": ["boosted", "logistic"]},
    "privacy": {"siamese_epochs": 1, "release": {"compare": False}},
}


def eventually(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    from distributed import Client

    # Dask would otherwise try to reach the killed worker for half a minute.
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "3s")
    file = tmp_path / "scheduler.json"
    common = [
        "--scheduler-file",
        file,
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
    ]
    worker = ["worker", "--no-nanny", "--nthreads", "1", "--local-directory", tmp_path]
    processes = [
        subprocess.Popen([DASK, *role, *common], stderr=subprocess.DEVNULL)
        for role in (["scheduler", "--port", "0"], worker, worker)
    ]
    try:
        eventually(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=90)
            yield address, client, processes[1]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_estimates_are_the_same_for_any_buckets_and_on_a_cluster_that_loses_a_worker(cluster, tmp_path):
    address, client, victim = cluster
    whole = [
        wearaudit.simulate(
            participants=24, days=42, seed=seed, name=f"s{seed}", signals=["steps", "resting_heart_rate"]
        )
        for seed in (1, 2)
    ]
    split = [build_cohort(c.parts(), name=c.name, out=tmp_path / c.name, bucket_rows=5000) for c in whole]
    assert len(split[0].buckets) > 3 > len(whole[0].buckets)
    local = wearaudit.audit(whole, config=LIGHT, cache=False)
    titles = set()

    def kill_a_busy_worker(title, n_done, n_tasks):
        titles.add(title)
        if (
            len(titles) > 3
            and n_done
            and victim.poll() is None
            and sum(map(bool, client.processing().values())) == 2
        ):
            victim.kill()

    with listening(kill_a_busy_worker):
        remote = wearaudit.audit(split, config=LIGHT, cache=False, scheduler=address)
    assert victim.poll() is not None
    assert {section.split(".")[0] for section in local.estimates["section"]} == {
        "performance",
        "bias",
        "transfer",
        "privacy",
    }
    assert_frame_equal(remote.estimates, local.estimates, rel_tol=1e-9, abs_tol=1e-12)
    assert remote.skipped == local.skipped


def test_releases_are_made_and_assessed_on_a_cluster_as_on_one_machine(cluster, tmp_path):
    address, client, _ = cluster
    whole = wearaudit.simulate(participants=120, days=14, resolution="day", signals=["steps"])
    study = build_cohort(whole.parts(), name="study", out=tmp_path / "study", bucket_rows=1000)
    assert len(study.buckets) > 2

    def on_the_cluster(command, *arguments, **options):
        def n_tasks(dask_worker):
            return dask_worker.state.executed_count

        before = sum(client.run(n_tasks).values())
        made = command(*arguments, scheduler=address, **options)
        assert sum(client.run(n_tasks).values()) - before >= 2 * len(study.buckets)
        return made

    terms = {"keep": ["sex", "illness"], "defence": {"rounding": 2}, "max_risk": 1, "key": bytes(range(16))}
    local = wearaudit.protect(study, tmp_path / "local" / "release", **terms)
    remote = on_the_cluster(wearaudit.protect, study, tmp_path / "remote" / "release", **terms)
    assert remote.summary == local.summary
    assert_frame_equal(remote.cohort.daily(), local.cohort.daily())
    assert_frame_equal(remote.result.estimates, local.result.estimates)

    synthetic = on_the_cluster(wearaudit.synthesize, study, tmp_path / "synthetic", keep=["sex"])
    assert str(synthetic.forecast) == str(wearaudit.synthesize(study, keep=["sex"]).forecast)
    assessment = on_the_cluster(wearaudit.assess, study, synthetic.cohort)
    assert_frame_equal(assessment.estimates, wearaudit.assess(study, synthetic.cohort).estimates)


@pytest.mark.parametrize("command", ["audit", "protect", "synthesize", "assess"])
def test_an_unreachable_scheduler_is_a_clear_error_and_nothing_is_written(command, tmp_path, monkeypatch):
    monkeypatch.setattr("wearaudit.execution._cluster.CONNECT_SECONDS", 0.2)
    wearaudit.simulate(tmp_path / "study", participants=30, days=7, resolution="day")
    studies = [str(tmp_path / "study")] * (2 if command == "assess" else 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        ended = CliRunner().invoke(
            app, [command, *studies, "--out", str(tmp_path / "out"), "--scheduler", address]
        )
    assert ended.exit_code == 2
    assert "No Dask scheduler answers" in ended.stderr
    assert not (tmp_path / "out").exists()


@pytest.mark.skipif(not shutil.which("openssl"), reason="The certificate is made with openssl.")
def test_a_cohort_at_a_url_is_read_over_tls_after_refused_connections(tmp_path):
    from distributed import LocalCluster

    cert, key = str(tmp_path / "cert.pem"), str(tmp_path / "key.pem")
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=test"]
    subprocess.run(["openssl", *request, "-out", cert, "-keyout", key], check=True, capture_output=True)
    files = {role: {"cert": cert, "key": key} for role in ("scheduler", "worker", "client")}
    comm = {"require-encryption": True, "tls": {"ca-file": cert, **files}}
    study = wearaudit.simulate(tmp_path / "study", participants=6, days=7)
    url = f"memory://{tmp_path.name}"
    fsspec.filesystem("memory").put(str(tmp_path / "study"), url, recursive=True)
    options = {"only": "transfer", "config": {"transfer": {"analyses": ["compare"]}}, "cache": False}
    with (
        dask.config.set(dask.config.merge(dask.config.config, {"distributed": {"comm": comm}})),
        LocalCluster(
            n_workers=1, processes=False, protocol="tls", host="127.0.0.1", dashboard_address=None
        ) as tls,
    ):
        address = tls.scheduler_address
        with pytest.raises(wearaudit.InputError, match="encryption required"):
            wearaudit.audit(url, scheduler=address.replace("tls", "tcp"), **options)
        with (
            dask.config.set({"distributed.comm.tls.client.cert": str(tmp_path / "absent.pem")}),
            pytest.raises(wearaudit.InputError, match="TLS settings"),
        ):
            wearaudit.audit(url, scheduler=address, **options)
        remote = wearaudit.audit(url, scheduler=address, **options)
    assert_frame_equal(remote.estimates, wearaudit.audit(study, **options).estimates)


def test_a_task_that_loses_the_filters_shows_no_warning_meant_for_developers():
    def fit(category):
        warnings.resetwarnings()
        warnings.warn("from a library", category, stacklevel=1)

    shown = []
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, category, *_: shown.append(category)
        Runner().map(fit, [DeprecationWarning, UserWarning])
    assert shown == [UserWarning]
