"""ci/fleet, against real slurmctld, slurmd and munge."""

import json
import os
import subprocess

import pytest
from conftest import ROOT

pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.geteuid() != 0, reason="slurmd needs root")]

# The nodes share this machine, so each gets a lock of its own. n3's run fails.
ON_NODE = """#!/bin/sh
[ "$SLURMD_NODENAME" != n3 ] || {{ echo "the disk is on fire" >&2; exit 9; }}
echo "$SLURMD_NODENAME $(scontrol show job -o "$SLURM_JOB_ID" | grep -o 'OverSubscribe=[A-Z]*') $(scontrol show step -o "$SLURM_JOB_ID.$SLURM_STEP_ID" | grep -o ' CPUs=[0-9]*')" >>{folder}/jobs
chown -R 65534 .
TIERBENCH_LOCK=$SLURMD_NODENAME exec setpriv --reuid=65534 --regid=65534 --clear-groups {program} "$@"
"""


def in_cluster(tool, script):
    tool.write("on-node", ON_NODE.format(folder=tool.folder, program=tool.program))
    (tool.folder / "on-node").chmod(0o755)
    environment = {**tool.environment, "PATH": f"{tool.program.parent}:{os.environ['PATH']}"}
    return subprocess.run([ROOT / "ci/tests/slurm.sh", tool.folder / "slurm", "bash", "-c", script], cwd=tool.folder,
                          env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=300)


def test_a_fleet_with_nodes_that_fail(tb):
    tb.write("my run.ini", "[run]\npolicies = mine\ncollectors = unprivileged\ntrials = 1\nwarmup = 0\nsteps = 20\n[workload]\nsize = 0.1%\nthreads = 1\n")
    # Neither of these is on the nodes.
    tb.write("mine.ini", "[policy]\nbase = ours\n")
    tb.write("policies/ours.ini", "[policy]\nbase = default\n")
    first = tb.run("my run.ini")
    done = in_cluster(tb, """fleet --any-machine --program "$PWD/on-node" --like result1 --wait 6s --time 8s 'n[1-6]' out 'my run.ini'""")
    assert done.returncode == 3, done.stderr
    hosts = {host["path"]: host for host in json.loads(tb("report", "out", "--format=json").stdout)["hosts"]}
    assert [hosts[f"out/n{i}"]["verdict"] for i in range(1, 7)] == ["pass"] * 2 + ["missing"] * 4, done.stdout
    assert "on fire" in hosts["out/n3"]["reason"] and "never answered" in hosts["out/n5"]["reason"]
    assert sorted(tb.text("jobs").splitlines()) == [f"{node} OverSubscribe=NO  CPUs=4" for node in ("n1", "n2")], "each step has all of its node"
    assert tb.load("out/n2/summary.json")["cells"][0]["workload_id"] == first["cells"][0]["workload_id"]
    assert 'href="n1/report.html"' in tb.text("out/index.html") and "2 passed, 4 gave no result" in done.stdout


def test_an_interrupted_fleet_stops_its_runs_cleanly(tb):
    tb.write("long.ini", f"[run]\ncollectors = unprivileged\n[workload]\ntype = command\ncommand = touch {tb.folder}/started; sleep 200\n")
    done = in_cluster(tb, """fleet --any-machine --program "$PWD/on-node" --parallel 1 'n[1-2]' out long.ini &
        until [ -e started ] || ! kill -0 $!; do sleep 0.1; done; kill -TERM $!; wait $!""")
    assert done.returncode == 3, done.stderr
    assert tb.load("out/n1/summary.json")["status"] == "partial" and "before this node's turn" in tb.text("out/n2/failure.txt")
