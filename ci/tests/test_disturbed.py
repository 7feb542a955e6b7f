"""A trial whose figures do not cover what they claim is flagged, or invalid."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pytest

PROFILE = "[run]\ntrials = 1\nwarmup = 0\ncollectors = unprivileged\n[workload]\nsize = 1M\nthreads = 1\nbatch = 8\n"


def child_of(pid):
    while not (children := Path(f"/proc/{pid}/task/{pid}/children").read_text().split()):
        time.sleep(0.01)
    return int(children[0])


def pause(pid, seconds):
    os.kill(pid, signal.SIGSTOP)
    time.sleep(seconds)
    os.kill(pid, signal.SIGCONT)


@pytest.mark.parametrize("who, status, words", [("worker", "invalid", "stopped by a signal"), ("supervisor", "valid", "was paused")])
def test_a_pause_in_the_window(tb, who, status, words):
    with tb.start("run", tb.write("p.ini", PROFILE + "rate = 50\n"), "-o", "out", "--set=run.duration=3s") as run:
        worker = child_of(run.pid)
        # In its window the worker sleeps between steps, so this count rises fast.
        while int(Path(f"/proc/{worker}/status").read_text().split("\nvoluntary_ctxt_switches:")[1].split()[0]) < 30:
            time.sleep(0.02)
        pause(worker if who == "worker" else run.pid, 0.5)
    cell = tb.load("out/summary.json")["cells"][0]
    assert cell["status"] == status and words in (cell.get("reason") or cell["flags"]["paused"])


def test_a_starved_worker(tb):
    def one_cpu():
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

    with subprocess.Popen(["sh", "-c", "while :; do :; done"], preexec_fn=one_cpu) as hog:
        try:
            tb("run", tb.write("p.ini", PROFILE), "-o", "out", "--set=run.duration=1500ms", preexec_fn=lambda: (one_cpu(), os.nice(10)))
        finally:
            hog.kill()
    assert "starved" in tb.load("out/summary.json")["cells"][0]["flags"]


@pytest.mark.parametrize("steps, is_flagged", [(4, False), (40, True)])
def test_a_short_log_that_loops(tb, steps, is_flagged):
    tb.write("t.csv", "".join(f"{row}\n" for row in range(24)))
    flags = tb.run(PROFILE + "distribution = trace\ntrace = t.csv\n", f"--set=run.steps={steps}")["cells"][0]["flags"]
    assert ("replayed 13 times" in flags.get("looped", "")) == is_flagged


def test_a_stopped_run_reports_the_trials_that_it_finished(tb):
    tb.write("p.ini", PROFILE + "rate = 50\n")
    with tb.start("run", "p.ini", "-o", "out", "--set=run.trials=50", "--set=run.steps=25") as run:
        while not (tb.folder / "out/trials.jsonl").exists() or tb.text("out/trials.jsonl").count("\n") < 2:
            time.sleep(0.01)
        child_of(run.pid)
        run.send_signal(signal.SIGINT)
        text = " ".join(run.communicate()[0].split())
    statuses = [json.loads(line)["status"] for line in tb.text("out/trials.jsonl").splitlines()]
    summary = tb.load("out/summary.json")
    assert run.returncode == 3 and summary["status"] == "partial"
    assert (summary["cells"][0]["status"], summary["cells"][0]["trials"]) == ("valid", statuses.count("valid"))
    assert "The run did not finish. Under the default policy" in text
