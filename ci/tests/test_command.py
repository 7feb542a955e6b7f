"""The user's own program as a workload, and `observe`."""

import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from conftest import NOBODY, ROOT, median

MARKS = 'mark() { echo $1 >&3; read -r _ <&3; }\n'


def run(tool, script, keys="", *arguments, status=0):
    tool.write("job.sh", MARKS + script)
    return tool.run(f"[run]\ntrials = 1\n[workload]\ntype = command\ncommand = sh job.sh\n{keys}", *arguments, status=status)["cells"][0]


def await_gone(*pids):
    deadline = time.monotonic() + 30
    for pid in pids:
        while Path(f"/proc/{pid}/cwd").exists():
            assert time.monotonic() < deadline, f"{pid} is still there"
            time.sleep(0.02)


def test_a_silent_program_has_bytes_and_no_waf(checked):
    (checked.folder / "my folder").mkdir(0o755)
    checked.write("my folder/job.sh", 'echo "$PWD $A $B [$OMP_NUM_THREADS$OMP_WAIT_POLICY]"; echo oops >&2')
    checked.environment["OMP_NUM_THREADS"] = "7"
    cell = run(checked, "", "folder = my folder\nenvironment = A=0,1, B=x y")
    assert checked.text(f"{checked.result}/output-0-0.log") == f"{checked.folder}/my folder 0,1 x y [7]\noops\n"
    for metric in "waf_system", "waf_ssd", "app_write_bytes":
        assert median(cell, metric) is None and "step write_bytes=N" in cell["metrics"][metric]["reason"]
    assert "step ns=N" in cell["metrics"]["step_p50_ns"]["reason"] and median(cell, "lookups_per_s") is None
    assert median(cell, "swap_out_bytes") is not None and median(cell, "window_ns") > 0 and cell["checksum"] is None
    assert re.search(r"command +runs as this user in .*my folder, with A=0,1, B=x y: sh job.sh", checked.last.stderr)
    assert "checksum" not in checked.last.stdout and not re.search(r"\b(nan|inf)\b", checked.text(f"{checked.result}/report.html"))


def test_only_the_marked_window_counts(checked):
    steps = 'for i in $(seq %d); do echo "step ns=%d write_bytes=1000 lookups=3" >&3; done\n'
    cell = run(checked, steps % (7, 5) + "sleep 2\nmark begin\n" + steps % (30, 100) + "mark end\n" + steps % (9, 5) + "echo done")
    assert [median(cell, name) for name in ("app_write_bytes", "lookups", "step_p50_ns")] == [30000, 90, 100]
    assert median(cell, "waf_system") >= 1 and "ran_on" not in cell["flags"]
    assert checked.text(f"{checked.result}/output-0-0.log") == "done\n"
    assert "ran_on" in run(checked, 'printf "begin\\r\\n\\nstep\\nend" >&3')["flags"]


def test_childrens_file_writes_and_faults_are_its_own(tb):
    cell = run(tb, 'file=$(mktemp -p /var/tmp); (dd if=/dev/zero of=$file bs=8M count=2 conv=fsync) & wait; rm $file\n'
                   'echo step write_bytes=100 >&3', "[tiers]\nssd = /var/tmp")
    assert median(cell, "file_write_bytes") == pytest.approx(16 << 20, rel=0.02) and median(cell, "ssd_write_bytes") >= 16 << 20
    assert median(cell, "waf_ssd") * 100 <= median(cell, "swap_out_bytes") and "own files" in cell["metrics"]["waf_ssd"]["method"]
    assert (median(cell, "minor_faults") or 100) >= 100


@pytest.mark.parametrize("script, keys, reason", [
    ("echo first; echo no such model; exit 7", "", "exited with status 7; its last output was 'no such model'; see output-0-0.log"),
    ("mark begin; mark end; exit 1", "", "exited with status 1"),
    ("sleep 100", "timeout = 200ms", "timed out"),
    ("mark begin; mark begin", "", "sent 'begin' twice"),
    ("mark end; mark begin", "", "sent 'begin' after its measurement window had ended"),
    ("echo step ns=1.5 >&3", "", "cannot read 'ns=1.5'"),
    ("echo step ns=1 ns=2 >&3", "", "cannot read 'ns=2'"),
    ("echo step write_bytes=-1 >&3", "", "cannot read 'write_bytes=-1'"),
    ("echo begin now >&3", "", "cannot read 'now'"),
    ("echo hello >&3", "", "cannot read 'hello'"),
    ("printf 'step\\0 ns=1\\n' >&3", "", "not text"),
    ("head -c 9000 /dev/zero >&3", "", "over 1024 bytes"),
])
def test_a_failure_aborts_its_trial_and_says_why(checked, script, keys, reason):
    cell = run(checked, script, keys, status=3)
    assert cell["status"] == "aborted" and reason in cell["reason"]


@pytest.mark.parametrize("ending", ["exit", "timeout", "worker", signal.SIGTERM, signal.SIGKILL])
def test_nothing_outlives_the_trial(tb, ending):
    tb.write("job.sh", "(setsid sleep 100 & echo $! >pids); sleep 100 & echo $! $$ >>pids; mv pids all\n" + "wait" * (ending != "exit"))
    tb.write("p.ini", f"[run]\ntrials = 1\n[workload]\ntype = command\ncommand = sh job.sh\ntimeout = {3 if ending == 'timeout' else 0}")
    with tb.start("run", "p.ini") as process:
        while not (tb.folder / "all").exists():
            time.sleep(0.02)
        if not isinstance(ending, str):
            process.send_signal(ending)
        elif ending == "worker":
            os.kill(int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text()), signal.SIGKILL)
        report = " ".join(process.communicate()[0].split())
    await_gone(*tb.text("all").split())
    assert ("child processes were still running" in report) == (ending == "exit")


@pytest.mark.parametrize("keys, status, message", [
    ("", 2, "needs a command"),
    ("command = true\nuser = no-such-user", 2, "p.ini:4: there is no user"),
    ("command = true\nfolder = /no/such", 2, "is not a folder"),
    ("command = true\nenvironment = 8", 2, "does not start with NAME="),
    ("command = true\n[tiers]\naccelerator = 1M", 2, "no rows for an accelerator"),
    ("command = true\n[policy]\nhints = advise", 3, "the command workload has none"),
])
def test_what_cannot_work_is_refused(checked, keys, status, message):
    assert message in checked("run", checked.write("p.ini", f"[workload]\ntype = command\n{keys}"), status=status).stderr


def test_every_command_is_announced_and_a_dry_run_runs_none(tb):
    sections = "".join(f"[workload.w{i}]\ncommand = touch ran{i}\n" for i in range(40))
    text = tb("run", tb.write("p.ini", "[workload]\ntype = command\n" + sections), "--dry-run").stdout
    assert all(f": touch ran{i}\n" in text for i in range(40)) and not list(tb.folder.glob("ran*"))


@pytest.mark.slow
def test_the_pytorch_example(tb):
    tb.write("train.py", (ROOT / "workloads/command/pytorch_example.py").read_text())
    cell = run(tb, f"exec {sys.executable} train.py --rows 5000 --dim 8 --batch 10 --bag 2 --warmup 5 --steps 30")
    assert (median(cell, "lookups"), median(cell, "app_write_bytes")) == (600, 600 * 32) and median(cell, "step_p50_ns") > 0
    assert "ran_on" not in cell["flags"] and "loss" in tb.text(f"{tb.result}/output-0-0.log")


@pytest.fixture
def job():
    """It has a second thread that keeps faulting pages in, and ends when its input does."""
    code = ("import mmap, sys, threading, time\n"
            "def work():\n    while True: m = mmap.mmap(-1, 1 << 20); m.write(bytes(1 << 20)); m.close(); time.sleep(0.01)\n"
            "threading.Thread(target=work, daemon=True).start(); print(flush=True); sys.stdin.read()")
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/", **NOBODY) as process:
        process.stdout.readline()
        yield process


def test_observe_records_every_thread_and_leaves_the_job_alone(checked, job):
    text = checked("observe", "--pid", job.pid, "--duration=1s", "-o", "out", "--label=mine").stdout
    summary = checked.load("out/summary.json")
    cell = summary["cells"][0]
    assert job.poll() is None and summary["observed"] and summary["tiers"]["swap_bytes"] == 0
    assert cell["status"] == "valid" and median(cell, "window_ns") >= 1e9 and median(cell, "file_write_bytes") == 0
    assert "type = command" in cell["metrics"]["waf_system"]["reason"] and "cover the whole machine" in " ".join(text.split())
    assert median(cell, "minor_faults") is None or median(cell, "minor_faults") >= (1 << 20) / os.sysconf("SC_PAGESIZE")


@pytest.mark.parametrize("ending", ["interrupt", "exit"])
def test_observe_keeps_its_window_however_it_ends(tb, job, ending):
    with tb.start("observe", f"--pid={job.pid}", "-o", "out") as process:
        while not Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text():
            time.sleep(0.02)
        process.send_signal(signal.SIGINT) if ending == "interrupt" else job.stdin.close()
        process.communicate()
    summary = tb.load("out/summary.json")
    assert (process.returncode, summary["status"], summary["cells"][0]["status"]) == (0, "complete", "valid")


@pytest.mark.parametrize("arguments, message", [
    ([], "one of --pid and --cgroup"),
    (["--pid=1", "--cgroup=x"], "one of --pid and --cgroup"),
    (["--pid=abc"], "--pid: "),
    (["--pid=2147483647"], "--pid: there is no process"),
    (["--cgroup=/no/such"], "--cgroup: /no/such is not a cgroup"),
    (["--pid=1", "--duration=soon"], "--duration: "),
    (["--pid=1", "--set=run.trials=2"], "records a job once"),
])
def test_observe_refuses(checked, arguments, message):
    assert message in checked("observe", *arguments, status=2).stderr and not (checked.folder / "results").exists()
