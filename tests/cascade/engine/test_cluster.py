import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from support import cli, write

import cascade
from cascade import CascadeError
from cascade.engine.cluster import job_queue

distributed = pytest.importorskip("distributed")


@pytest.fixture
def scheduler(plugins):
    """A scheduler and two worker processes on loopback. The first worker to meet "line 21" is killed."""
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address=None) as cluster:
        command = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address, "--host", "127.0.0.1"]
        environment = os.environ | {"DIE_AT": "line 21", "DIED": "died"}
        options = ["--nthreads", "1", "--no-nanny", "--no-dashboard"]
        workers = [subprocess.Popen([*command, *options], env=environment, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            while len(cluster.scheduler.workers) < 2:
                assert all(worker.poll() is None for worker in workers)
                time.sleep(0.05)
            yield cluster.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_result(plugins, scheduler):
    address, workers = scheduler
    write(Path("in.txt"), "\n".join(f"line {n}" for n in range(60)))
    write(Path("r.yaml"), "steps:\n  tag: {stage: tag, input: in.txt, pause: 0.01}\n  join: {stage: join}")
    cli("run", "r.yaml", "-o", "cluster", "--cluster", address, env=os.environ | {"CASCADE_CACHE": "other"})
    assert plugins("load") == sorted(str(worker.pid) for worker in workers)
    assert sorted(worker.poll() or 0 for worker in workers) == [-9, 0]
    cli("run", "r.yaml", "-o", "local")
    for name in ("tag.jsonl", "join.jsonl"):
        assert Path("cluster", name).read_bytes() == Path("local", name).read_bytes()


def test_an_ablation_on_a_cluster_gives_the_local_table(plugins, scheduler):
    address, workers = scheduler
    write(Path("in.txt"), "".join(f"row {n}\n" for n in range(30)))
    write(Path("ref.txt"), "".join(f"row {n} yes\n" for n in range(30)))
    steps = "tag: {stage: tag, input: in.txt, word: yes}, wer: {stage: score, metric: wer, reference: ref.txt}"
    write(Path("r.yaml"), f"steps: {{{steps}}}\nvariants: {{other: {{tag.word: no}}}}")
    cli("ablate", "r.yaml", "-o", "cluster", "--cluster", address, env=os.environ | {"CASCADE_CACHE": "other"})
    assert set() < {*plugins("load")} <= {str(worker.pid) for worker in workers}
    cascade.ablate("r.yaml", output="local")
    assert len(list(Path("cluster").glob("*/*.jsonl"))) == 4
    for path in Path("cluster").glob("*/*.jsonl"):
        assert path.read_bytes() == Path("local", *path.parts[1:]).read_bytes()


@pytest.mark.parametrize(("name", "directive"), [("slurm", "#SBATCH -p short"), ("sge", "#$ -q short")])
def test_job_scripts_carry_the_settings(name, directive):
    with job_queue(f"{name}:jobs=0,queue=short,cores=3,walltime=02:00:00,interface=lo") as jobs:
        assert directive in jobs.job_script()
        assert "--nthreads 3" in jobs.job_script()


def test_a_missing_submit_command_is_named(monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(CascadeError, match="needs sbatch"):
        job_queue("slurm")
