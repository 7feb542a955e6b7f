"""A record that has lost a part must say so, and a live run's folder is its own."""

import json
import random
import shutil
import signal

from test_command import await_gone

PROFILE = """
[run]
policies = default
trials = 3
collectors = unprivileged
warmup_steps = 1
steps = 5
[workload]
size = 1MiB
threads = 1
batch = 8
[check.some]
metric = lookups
min = 1
"""


def test_no_cut_that_loses_a_trial_gives_a_pass(checked):
    checked.write("p.ini", PROFILE)
    checked("run", "p.ini", "-o", "whole")
    draw = random.Random(1)
    for source in checked.folder / "whole", checked.copy_fixture():
        for name in ["trials.jsonl"] * 12 + ["manifest.json", "samples.jsonl"] * 3:
            shutil.rmtree(checked.folder / "cut", ignore_errors=True)
            shutil.copytree(source, checked.folder / "cut")
            data = (source / name).read_bytes()
            line_ends = [0] + [at + 1 for at, byte in enumerate(data[:-1]) if byte == 10]
            (checked.folder / "cut" / name).write_bytes(data[:draw.choice([draw.randrange(len(data) - 1), draw.choice(line_ends)])])
            if name == "manifest.json":
                assert "damaged" in checked("report", "cut", status=2).stderr
                continue
            summary = json.loads(checked("report", "cut", "--format=json").stdout)
            assert summary["status"] == ("partial" if name == "trials.jsonl" else "complete")
            assert "</html>" in checked("report", "cut", "--format=html").stdout
            if name == "trials.jsonl":
                assert "trials.jsonl has only" in summary["reason"] and "<error" in checked("report", "cut", "--format=junit").stdout
                assert '"result":"PASS"' not in checked("report", "cut", "--format=ocp", "--strict", status=3).stdout


def test_resuming_repeats_the_lost_trials(tb):
    tb.write("p.ini", PROFILE)
    tb("run", "p.ini", "-o", "out")
    path = tb.folder / "out/trials.jsonl"
    path.write_text(path.read_text().splitlines(keepends=True)[0])
    tb("run", "p.ini", "-o", "out", "--resume")
    summary = tb.load("out/summary.json")
    assert summary["status"] == "complete" and summary["cells"][0]["trials"] == 3


def test_a_live_run_cannot_be_resumed(tb):
    """Its own command tries, under another lock of the host, as a run on another machine would."""
    tb.write("p.ini", "[run]\npolicies = default\ntrials = 1\ncollectors = unprivileged\n[workload]\ntype = command\ncommand = sh try.sh\n")
    tb.write("try.sh", f"[ -e refusal ] || TIERBENCH_LOCK=other$$ {tb.program} run p.ini -o out --resume 2>refusal; echo $? >status")
    tb("run", "p.ini", "-o", "out")
    assert tb.text("status") == "3\n" and "the run in out is still in progress" in tb.text("refusal")


COMMAND = "[run]\npolicies = default\ntrials = 3\ncollectors = unprivileged\n[workload]\ntype = command\ncommand = sh job.sh\n"


def test_a_killed_trial_leaves_its_samples_and_no_process(tb):
    """The command itself kills the worker and the supervisor, at once, when the first samples are saved."""
    tb.write("p.ini", COMMAND)
    tb.write("job.sh", """
        sleep 600 & echo $! >pid
        until [ -s out/samples.jsonl ]; do sleep 0.1; done
        parent() { cut -d ' ' -f 4 /proc/$1/stat; }
        worker=$$; until grep -q tierbench /proc/$worker/comm; do worker=$(parent $worker); done
        kill -STOP $worker; kill -KILL $(parent $worker) $worker; wait""")
    tb("run", "p.ini", "-o", "out", status=-signal.SIGKILL)
    await_gone(int(tb.text("pid")))
    (cell,) = json.loads(tb("report", "out", "--format=json").stdout)["cells"]
    assert "its first trial never ended" in cell["reason"]
    assert len(tb("report", "out", "--format=series-csv").stdout.splitlines()) == 2


def test_a_finished_trial_has_each_sample_once(tb):
    tb.write("p.ini", COMMAND)
    tb.write("job.sh", "until [ -s out/samples.jsonl ]; do sleep 0.1; done")
    tb("run", "p.ini", "-o", "out", "--set=run.trials=1")
    times = [json.loads(line)["time_ns"] for line in tb.text("out/samples.jsonl").splitlines()]
    assert len(times) > 2 and times == sorted(set(times))
