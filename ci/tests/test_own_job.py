"""A program's own figures, a server with its setup and load, and working sets."""

import csv
import json
import os
import signal
import subprocess
import sys
import time

import pytest
from conftest import NOBODY, ROOT, median
from synthetic import metric, save
from test_command import await_gone, run

MIB = 1 << 20
SCORE = "[metric.score]\nbetter = higher\nunit = per-second\n"


def test_figures_come_by_the_protocol_or_by_a_pattern(checked):
    cell = run(checked, "echo metric Score=1 loss=-2.5e-1 >&3; echo metric score=120 >&3\n"
                        r"printf 'p99: 9 ms\rp99: 2.5 ms\nrate: 1,234\n'",
               SCORE + "[metric.tail]\nunit = ms\npattern = p99: ([0-9.]+) ms\n[metric.rate]\npattern = rate: (.*)\n"
                       "[metric.absent]\npattern = (never)\n")
    assert [median(cell, f"app_{name}") for name in ("score", "loss", "tail")] == [120, -0.25, 2.5e6]
    assert (cell["metrics"]["app_score"]["better"], cell["metrics"]["app_tail"]["unit"]) == ("higher", "ns")
    assert "'1,234', which is not a plain number" in cell["metrics"]["app_rate"]["reason"]
    assert "app_absent is missing for default: the metric's pattern matches no line" in " ".join(checked.last.stdout.split())
    (row,) = csv.DictReader(checked("report", checked.result, "--format=trials-csv").stdout.splitlines())
    assert (row["app_score"], row["app_absent"]) == ("120", "")
    for name in "openmetrics", "csv", "benchstat", "github-benchmark", "html":
        assert "app_score" in checked("report", checked.result, f"--format={name}").stdout


@pytest.mark.parametrize("line, pattern, value", [
    ("rate: 1,136,401 ops/s", "([0-9.]+) ops/s", None), ("rate: 1,136 ops/s", "rate: ([0-9.]+)", None), ("1.2e+06 ops/s", "([0-9.]+) ops/s", None),
    ("took 3.75 s", "([0-9]+) s", None), ("rate 250 ops/s", ".*([0-9]+) ops/s", None),
    ("7,250,3", "^7,([0-9]+),", 250), ("p99=250, p50=3.", "p99=([0-9]+)", 250), ("rate 250.", "rate ([0-9]+)", 250)])
def test_part_of_a_number_is_no_figure(checked, line, pattern, value):
    cell = run(checked, f"echo {line}", f"[metric.rate]\npattern = {pattern}\n")
    assert cell["metrics"]["app_rate"]["median"] == value
    assert ("only part of a number" in " ".join(checked.last.stdout.split())) == (value is None)


@pytest.mark.parametrize("line", ["metric score", "metric score=fast", "metric a-b=1", "metric score=nan", "metric write_bytes=1"])
def test_a_bad_metric_line_aborts_the_trial(checked, line):
    assert "metric NAME=NUMBER" in run(checked, f"echo {line} >&3", status=3)["reason"]


@pytest.mark.parametrize("keys, message", [
    ("[metric.a b]\n", "not a valid metric name"), ("[metric.a]\npattern = [0-9]+\n", "has no group"), ("[metric.a]\npattern = (\\d+)\n", "write [0-9]"),
    ("[metric.a]\npattern = (a)++++++++++\n", "repeat counts multiply"), ("[metric.a]\npattern = (a{30}){30}\n", "repeat counts multiply"),
    ("[metric.a]\npattern = (\n", "p.ini:5: pattern"), ("[metric]\n", "[metric.NAME]"), ("[run]\nobjective = app_a\n", "set better in [metric.a]")])
def test_a_bad_declaration_is_refused(checked, keys, message):
    assert message in checked("run", checked.write("p.ini", "[workload]\ntype = command\ncommand = true\n" + keys), status=2).stderr


def test_no_other_built_in_metric_could_be_a_programs(tb):
    assert [line.split()[0] for line in tb("list", "metrics").stdout.splitlines() if line.startswith("app_")] == ["app_write_bytes"]


def scored(tool, folder, *scores, policies="default", status=0, keys=""):
    """Each trial gives the next of the scores."""
    tool.write("scores", "".join(f"{score}\n" for score in scores))
    (tool.folder / "scores").chmod(0o666)
    tool.write("p.ini", f"[run]\ntrials = 3\npolicies = {policies}\nobjective = app_score\ncollectors = unprivileged\n[policy.other]\n"
                        "[workload]\ntype = command\ncommand = echo metric score=$(head -n 1 scores) >&3 && sed -i 1d scores\n" + SCORE + keys)
    return tool("run", "p.ini", "-o", folder, status=status).stdout


def test_they_rank_policies_and_fail_checks(checked):
    # The order of the policies turns in each round.
    text = scored(checked, "out", 100, 200, 201, 101, 102, 202, policies="default, other", status=1, keys="[check.enough]\nmetric = app_score\nmin = 150\n")
    summary = checked.load("out/summary.json")
    assert summary["findings"][0]["recommendation"]["policy"] == "other" and summary["findings"][0]["recommendation"]["proven"]
    assert [result["verdict"] for result in summary["checks"][0]["cells"]] == ["fail", "pass"] and "101/s" in text
    assert "app_score" in checked("compare", "out", "--policies=other,default", status=1).stdout


def test_they_gate_compare_trend_and_the_fleet(checked, tb):
    scored(tb, "out", 1, 2, 3)
    for night in range(12):
        summary, level = tb.load("out/summary.json"), 50 if night >= 9 else 100
        summary["cells"][0]["metrics"]["app_score"].update(metric([level, level + 0.1 * (night % 3), level + 0.3]))
        summary["started"], summary["platform"]["hostname"] = f"2026-01-{night + 1:02}T00:00:00Z", "one"
        save(checked, f"nights/{night:02}/summary.json", summary)
        save(checked, f"hosts/n{night}/summary.json", {**summary, "platform": {**summary["platform"], "hostname": f"n{night}"}})
    assert "app_score" in json.loads(checked("compare", "nights/00", "nights/11", "--format=json", status=1).stdout)["finding"]
    checked("compare", "nights/00/summary.json", "nights/01/summary.json", "--gate=app_score")
    assert "no result has a metric app_scor " in checked("compare", "nights/00", "nights/01", "--gate=app_scor", status=2).stderr
    assert "app_score" in json.loads(checked("trend", "nights", "--format=json").stdout)["finding"]
    outliers = json.loads(checked("report", "hosts", "--format=json").stdout)["outliers"]
    assert [each["metric"] for each in outliers] == ["app_score"] * 3


def test_a_setup_alone_runs_first_and_is_outside_the_window(checked):
    cell = run(checked, 'cat "$TIERBENCH_SCRATCH/made"',
               'setup = sleep 1 && echo score 1 && echo "score $TIERBENCH_SIZE" >"$TIERBENCH_SCRATCH/made" && echo only 7\nsize = 5M\n'
               "[metric.score]\npattern = score (.*)\n[metric.only]\npattern = only (.*)\n")
    assert (median(cell, "app_score"), median(cell, "app_only")) == (5 * MIB, None)
    assert not list((checked.folder / checked.result).glob("tierbench-scratch*"))


SERVER = "trap 'sleep 0.3; echo metric served=$(cat hits || echo 0) >&3; exit 9' TERM; : >up; while :; do sleep 0.05; done"


def test_a_server_is_filled_and_driven_from_outside(checked):
    cell = run(checked, SERVER, "setup = 'until [ -e up ]; do sleep 0.05; done; echo 1 >hits'\n"
                                "load = 'echo $(($(cat hits) + 1)) >hits; echo metric client=5 >&3; cat /proc/$PPID/comm; head -c 9M /dev/zero >big'\n")
    assert (median(cell, "app_served"), median(cell, "app_client"), cell["flags"].get("left_running")) == (2, 5, None)
    assert checked.text(f"{checked.result}/output-0-0.log").split()[0] == "tierbench", "the load is no child of the worker"
    assert median(cell, "file_write_bytes") < MIB


@pytest.mark.parametrize("script, keys, message", [
    (SERVER, "setup = echo full && exit 4\nload = true", "the setup exited with status 4; its last output was 'full'"),
    (SERVER, "load = exit 5", "the load exited with status 5"), (SERVER, "load = sleep 60\ntimeout = 300ms", "the load timed out"),
    ("true", "setup = sleep 60\nload = true", "ended while its setup was still running"), ("exit 3", "load = sleep 60", "the command exited with status 3"),
    (SERVER, "load = echo step lookups=1 >&3", "may write only metric lines")])
def test_whichever_fails_is_named(checked, script, keys, message):
    assert message in run(checked, script, keys, status=3)["reason"]


def test_a_load_dies_with_tierbench(tb):
    tb.write("p.ini", "[workload]\ntype = command\ncommand = sleep 600\nload = 'sleep 600 & echo $! >pid; wait'\n")
    with tb.start("run", "p.ini", "--set=run.collectors=unprivileged") as running:
        while not (tb.folder / "pid").exists() or not tb.text("pid"):
            time.sleep(0.02)
        running.send_signal(signal.SIGKILL)
    await_gone(int(tb.text("pid")))


def without_tiers(tool, name):
    """A built-in profile that runs on one node, and changes nothing."""
    sections = (ROOT / f"profiles/{name}.ini").read_text().split("\n\n")
    tool.write("p.ini", "\n\n".join(each for each in sections if "tiers]" not in each.split("\n")[0]))
    return ["p.ini", "--lab-sizes", "--set=run.require=nothing", "--set=run.policies=default", "--set=run.trials=1", "--set=workload.size=20M"]


def test_the_rocksdb_profile_runs(tb):
    cell = tb.run(*without_tiers(tb, "rocksdb"), "--set=workload.environment=VALUE=1000,DURATION=1")["cells"][0]
    found, of = map(int, tb.text(f"{tb.result}/output-0-0.log").split("readrandom")[-1].split("(")[1].split()[:3:2])
    assert median(cell, "app_reads") > 0 and found == of


def test_a_missing_program_is_named_with_its_package(tb):
    tb.write("p.ini", "[workload]\ntype = command\ncommand = true\nneeds = sh, no-bench:no-tools\n")
    assert tb("run", "p.ini", status=3).stderr.endswith("no-bench is not installed; install the package no-tools\n")


# 60 MiB are touched all the time, 60 MiB once in three seconds, and 180 MiB only at the start.
KNOWN_SET = """
import mmap, sys, time
data = mmap.mmap(-1, 300 << 20, mmap.MAP_PRIVATE)
data.madvise(mmap.MADV_NOHUGEPAGE)
def touch(start, end): data[start << 20:end << 20:4096] = bytes((end - start) << 8)
touch(0, 300)
start, turn = time.monotonic(), 0
while (now := time.monotonic() - start) < float(sys.argv[1]):
    touch(0, 60)
    for turn in range(turn, int(20 * now) + 1):
        touch(60 + turn % 60, 61 + turn % 60)
    time.sleep(0.005)
"""


def test_a_known_working_set_is_measured_and_sizes_a_purchase(checked):
    """Three rounds, as the first may have seen the last tenth of the loading."""
    checked.write("job.py", KNOWN_SET)
    cell = run(checked, f"{sys.executable} job.py 14", "", "--set=run.working_set_window=4s", "--set=run.working_set=yes")
    assert median(cell, "working_set_bytes") == pytest.approx(125 * MIB, rel=0.15) and median(cell, "cold_bytes") == pytest.approx(180 * MIB, rel=0.15)
    assert 55 * MIB < median(cell, "hot_bytes") < 100 * MIB and median(cell, "warm_bytes") > 25 * MIB
    found = json.loads(checked("capacity", checked.result, "--set=tiers.fast=64M", "--format=json").stdout)
    assert found["recommended"]["slow_bytes"] == pytest.approx(median(cell, "working_set_bytes") - 64 * MIB, abs=MIB)
    assert found["at"]["modelled_slowdown"] is None and "access shares and slowdown cannot be predicted" in str(found["cautions"])
    assert "Working set" in checked.text(f"{checked.result}/report.html")
    assert found["check_command"].count(" -o ") == 1 and "-o capacity-check" in found["check_command"] and "run.working_set=no" in found["check_command"]
    assert "</html>" in checked("capacity", checked.result, "--set=tiers.fast=64M", "--set=tiers.ssd_endurance=1TB", "--format=html").stdout


def test_observe_measures_it_only_when_asked(tb):
    tb.write("job.py", KNOWN_SET)
    with subprocess.Popen([sys.executable, "job.py", "60"], cwd=tb.folder, **NOBODY) as job:
        try:
            common = ["observe", "--pid", job.pid, "--set=run.collectors=unprivileged", "--set=run.working_set_window=2s"]
            while int(open(f"/proc/{job.pid}/statm").read().split()[1]) * os.sysconf("SC_PAGE_SIZE") < 300 * MIB:
                time.sleep(0.05)
            tb(*common, "--duration=500ms", "-o", "plain")
            referenced = int(open(f"/proc/{job.pid}/smaps_rollup").read().split("Referenced:")[1].split()[0]) << 10
            tb(*common, "--duration=2500ms", "--working-set", "-o", "asked")
        finally:
            job.kill()
    assert referenced > 250 * MIB and "add --working-set" in tb("capacity", "plain", status=2).stderr
    assert 55 * MIB < median(tb.load("asked/summary.json")["cells"][0], "working_set_bytes") < 145 * MIB
