"""The guards that need no privilege, the lock, and taking up a run that was stopped."""

import json
import os
import select
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from conftest import denying, median

TINY = "[run]\ntrials = 3\nwarmup_steps = 1\nsteps = 20\ncollectors = unprivileged\n[workload]\nsize = 1MiB\n"
ENDLESS = "--set=run.duration=1h"


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


@contextmanager
def running(tool, *arguments, on_hangup=signal.SIG_DFL):
    """A run, with the process id of its first worker."""
    with tool.start("run", tool.write("p.ini", TINY), "-o", "out", *arguments,
                    preexec_fn=lambda: signal.signal(signal.SIGHUP, on_hangup)) as run:
        try:
            children = Path(f"/proc/{run.pid}/task/{run.pid}/children")
            yield run, int(wait_for(lambda: children.read_text().split())[0])
            run.communicate(timeout=60)
        finally:
            run.kill()


def trials_of(tool):
    return [json.loads(line) for line in (tool.folder / "out/trials.jsonl").open()]


def test_the_deadline_stops_a_run(checked):
    summary = checked.run(TINY, ENDLESS, "--set=run.deadline=1s", status=3)
    assert (summary["status"], summary["stopped_by"]) == ("partial", "deadline")
    assert "the deadline of 1 s has passed" in checked.last.stdout and "will stop the run" in checked.last.stderr


def test_the_watchdog_stops_a_stuck_worker(tb):
    with running(tb, ENDLESS, "--set=run.watchdog=1s") as (run, worker):
        os.kill(worker, signal.SIGSTOP)
    summary = tb.load("out/summary.json")
    assert (run.returncode, summary["stopped_by"], summary["cells"][0]["status"]) == (3, "watchdog", "aborted")
    assert "stuck" in summary["reason"] and not Path(f"/proc/{worker}").exists()


def test_a_disk_without_room_is_refused(tb):
    assert "nearly full" in tb("run", "quick", "-o", "new/out", "--set=run.min_free=1000P", status=3).stderr
    assert not list(tb.folder.iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_a_partial_report(tb, number):
    with running(tb, ENDLESS) as (run, _):
        run.send_signal(number)
    summary = tb.load("out/summary.json")
    assert (run.returncode, summary["stopped_by"], summary["reason"]) == (3, "signal", f"interrupted by {number.name}")
    assert "partial" in (tb.folder / "out/report.html").read_text()


def test_nohup_is_honoured(tb):
    with running(tb, ENDLESS, "--set=run.deadline=2s", on_hangup=signal.SIG_IGN) as (run, _):
        run.send_signal(signal.SIGHUP)
    assert tb.load("out/summary.json")["stopped_by"] == "deadline"


def test_one_run_at_a_time(tb):
    with running(tb, ENDLESS) as (run, worker):
        assert f"lock (process {run.pid} " in tb("run", "p.ini", "-o", "second", status=3).stderr
        tb("run", "p.ini", "--dry-run")
        tb("doctor")
        assert not (tb.folder / "second").exists()
        orphan = os.pidfd_open(worker)
        run.kill()
    assert select.select([orphan], [], [], 60)[0], "the worker outlived its supervisor"
    os.close(orphan)
    tb("run", "p.ini", "-o", "second")


def test_a_denied_call_is_named_and_never_taken_for_success(tb):
    profile = tb.write("p.ini", TINY + "[policy.bound]\nplacement = fast\n")
    tb("run", profile, "-o", "out", "--set=run.policies=default,bound", status=3,
       preexec_fn=denying("perf_event_open", "mbind", "io_uring_setup"))
    default, bound = tb.load("out/summary.json")["cells"]
    assert default["status"] == "valid" and "seccomp" in default["metrics"]["major_faults"]["reason"]
    assert bound["status"] == "aborted" and "cannot place memory" in bound["reason"] and "seccomp" in bound["reason"]


def test_a_busy_machine_is_flagged(tb):
    spinners = [subprocess.Popen(["sh", "-c", "while :; do :; done"]) for _ in range(os.cpu_count() // 16 + 2)]
    try:
        cell = tb.run(TINY, "--set=run.trials=1", "--set=run.duration=1500ms", "--set=workload.threads=1")["cells"][0]
    finally:
        for spinner in spinners:
            spinner.kill()
            spinner.wait()
    assert "busy" in cell["flags"] and median(cell, "other_cpu_cores") > 0.25 and "was busy" in tb.last.stdout


@pytest.mark.parametrize("cut", [0, 1, 500], ids=["whole", "without-newline", "torn"])
def test_resume_after_a_kill_repeats_nothing(checked, cut):
    command = ["run", checked.write("p.ini", TINY), "-o", "out", "--set=workload.size=0.01%", "--resume"]
    assert "starts afresh" in checked(*command).stderr
    whole, out = checked.load("out/summary.json"), checked.folder / "out"
    lines = (out / "trials.jsonl").read_text().splitlines(keepends=True)
    (out / "trials.jsonl").write_text((lines[0] + lines[1])[:len(lines[0] + lines[1]) - cut])
    (out / "samples.jsonl").write_text((out / "samples.jsonl").read_text()[:-20])
    (out / "manifest.json").write_text((out / "manifest.json").read_text().replace('"complete"', '"running"'))
    kept = 1 if cut > 1 else 2
    assert json.loads(checked("report", "out", "--format=json").stdout)["cells"][0]["trials"] == kept

    assert f"{3 - kept} trial" in checked(*command, "--dry-run").stdout
    checked(*command, "--set=run.write_budget=1T")
    summary, after = checked.load("out/summary.json"), (out / "trials.jsonl").read_text()
    assert after.startswith("".join(lines[:kept])) and [trial["trial"] for trial in trials_of(checked)] == [0, 1, 2]
    assert (summary["status"], summary["cells"][0]["trials"], len(summary["resumed"])) == ("complete", 3, 1)
    for key in "workload_id", "checksum", "fast_bytes":
        assert summary["cells"][0][key] == whole["cells"][0][key]
    assert "every trial in out is finished" in checked(*command).stderr and (out / "trials.jsonl").read_text() == after


def test_resume_repeats_the_trial_that_was_cut_short_and_no_other(tb):
    arguments = "--set=run.duration=1500ms", "--set=run.trials=2"
    with running(tb, *arguments) as (run, worker):
        os.kill(worker, signal.SIGKILL)
        children = Path(f"/proc/{run.pid}/task/{run.pid}/children")
        os.kill(int(wait_for(lambda: set(children.read_text().split()) - {str(worker)}).pop()), signal.SIGSTOP)
        run.terminate()
    assert "was resumed" in tb("run", "p.ini", "-o", "out", "--resume", *arguments, status=3).stdout
    assert [(trial["trial"], trial["status"], trial.get("stopped_by")) for trial in trials_of(tb)] == [
        (0, "aborted", None), (1, "aborted", "signal"), (1, "valid", None)]
    summary = tb.load("out/summary.json")
    assert (summary["status"], summary["cells"][0]["reason"]) == ("complete", "the worker was killed by SIGKILL")
    assert "stopped_by" not in summary and summary["resumed"][0]["after"] == "interrupted by SIGTERM"


def test_resume_after_a_deadline_ends_as_if_never_stopped(checked):
    checked.run(TINY, "--set=run.trials=1", "--set=run.duration=1500ms", "--set=run.deadline=1s", status=3)
    checked("run", "profile1.ini", "-o", checked.result, "--resume", "--set=run.trials=1", "--set=run.duration=1500ms")
    assert checked.load(f"{checked.result}/summary.json")["cells"][0]["status"] == "valid"


def test_resume_refuses_another_experiment(checked):
    checked.write("policies/mine.ini", "[policy]\nbase = default\n")
    command = ["run", checked.write("p.ini", TINY), "-o", "out", "--set=run.policies=mine", "--resume"]
    checked(*command)
    manifest = checked.folder / "out/manifest.json"
    before = {path: path.read_bytes() for path in manifest.parent.iterdir()}
    assert "workload.dim has changed" in checked(*command, "--set=workload.dim=8", status=2).stderr
    checked.write("policies/mine.ini", "[policy]\nplacement = fast\n")
    assert "the cell mine has changed" in checked(*command, status=2).stderr
    assert "name it with -o" in checked("run", "p.ini", "--resume", status=2).stderr
    assert "not a result folder" in checked("run", "p.ini", "-o", "policies", "--resume", status=2).stderr
    assert before == {path: path.read_bytes() for path in manifest.parent.iterdir()}
    manifest.write_text(manifest.read_text().replace('"kernel": "', '"kernel": "other-'))
    assert "platform.kernel has changed" in checked(*command, status=2).stderr
