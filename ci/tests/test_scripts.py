"""ci/nightly and ci/bisect, and the files that deploy them."""

import json
import os
import re
import shutil
import signal
import subprocess
import time

import pytest
from conftest import BUILD, ROOT

# The job reports its own step times, so its figures are the test's to choose.
PROFILE = """[run]
collectors = unprivileged
[workload]
type = command
command = sh {folder}/job.sh
"""
JOB = """{more}
exec >&"$TIERBENCH_FD"
echo begin; read -r _ <&3
i=0
while [ $((i += 1)) -le 1200 ]; do echo step ns={step_ns}; done
echo end; read -r _ <&3
"""


def set_job(tool, step_ns, more=""):
    tool.write("job.sh", JOB.format(step_ns=step_ns, more=more))
    return tool.write("job.ini", PROFILE.format(folder=tool.folder))


def nightly(tool, *arguments, status=0):
    return tool("--any-machine", "--gate", "step_p99_ns", *arguments, "the store", "job.ini", "--set=run.trials=2", script="nightly", status=status)


def test_nights(tb):
    store = tb.folder / "the store"
    pinned = lambda: sorted(path.name for path in (store / "baseline").iterdir())
    set_job(tb, 1000)
    assert "no baseline" in tb("--any-machine", "the store", "job.ini", script="nightly", status=3).stderr
    assert tb.load("the store/latest/summary.json")["cells"][0]["trials"] == 10 and not (store / "baseline").exists()
    nightly(tb, "--pin")
    first = pinned()
    assert "No regression" in nightly(tb).stdout

    set_job(tb, 2000)
    old = [store / first[0] / "samples.jsonl", store / "baseline" / first[0] / "samples.jsonl"]
    for path in old:
        os.utime(path, (0, time.time() - 31 * 86400))
    assert "Regression: step_p99_ns" in nightly(tb, "--prune=30d", status=1).stdout
    assert [path.exists() for path in old] == [False, True] and (store / "latest/samples.jsonl").exists()
    tb("report", store / first[0])
    assert "worse" in tb.text("the store/latest/compare.md")
    assert len(re.findall(r'href="2[^"]*/report.html"', tb.text("the store/index.html"))) == 4

    assert re.search(r"^BenchmarkTierbench/workload=command/policy=default 1 20\d\d step_p99_ns$", tb.text("the store/latest/benchstat.txt"), re.M)
    exported = {each["name"]: each for each in tb.load("the store/latest/github-benchmark.json")}["default: step_p99_ns"]
    assert exported["unit"] == "ns" and exported["value"] == pytest.approx(2000, rel=0.01)

    set_job(tb, 2000, "exit 7")
    nightly(tb, "--pin", status=3)
    assert pinned() == first
    set_job(tb, 2000)
    tb("--any-machine", "--pin-also", "the store", "job.ini", "--set=run.trials=2", "--set=workload.command=true", script="nightly", status=3)
    nightly(tb, "--pin-also")
    assert len(pinned()) == 2
    nightly(tb, "--pin")
    assert len(pinned()) == 1 and len(list(store.glob(".baseline-until-*/*"))) == 2


def test_a_missing_card_is_an_infrastructure_error(tb):
    if any(node["kind"] != "dram" for node in json.loads(tb("doctor", "--json").stdout)["nodes"]):
        pytest.skip("this machine has a slow tier")
    tb("--pin", "store", "quick", script="nightly", status=3)
    assert "slow" in tb.text("store/latest/failure.txt") and not (tb.folder / "store/baseline").exists()


def test_a_stopped_night_is_kept_and_the_store_has_one_user(tb):
    set_job(tb, 1000, f"touch {tb.folder}/started; sleep 600")
    with tb.start("--pin", "--any-machine", "the store", "job.ini", script="nightly") as night:
        while not (tb.folder / "started").exists() and night.poll() is None:
            time.sleep(0.05)
        assert "another run is using" in nightly(tb, status=3).stderr
        night.send_signal(signal.SIGTERM)
        night.communicate(timeout=120)
    assert night.returncode == 3 and tb.load("the store/latest/summary.json")["status"] == "partial"


@pytest.mark.parametrize("script, arguments, words, status", [
    ("nightly", "store", "missing", 2), ("nightly", "--prune 30 store quick", "not a time", 2),
    ("nightly", "--gate waf_sdd store quick", "waf_ssd", 2), ("nightly", "--pinn store quick", "unknown option", 2),
    ("bisect", "nowhere quick", "no result", 128), ("bisect", "--threshold=5 . quick", "ambiguous", 128),
    ("bisect", "--via", "needs a value", 128), ("fleet", "--parallel=0 n out quick", "not a count", 2)])
def test_bad_input_starts_nothing(tb, script, arguments, words, status):
    assert words in tb(*arguments.split(), script=script, status=status).stderr
    assert not list(tb.folder.iterdir())


def test_git_bisect_finds_the_commit(tb):
    def shell(command):
        return tb("-ec", command, script="sh")

    tb.program.with_name("sh").symlink_to("/bin/sh")
    tb.run(set_job(tb, 1000))
    shell("git init -q tree; cd tree; git config user.name test; git config user.email test@localhost")
    for i in range(8):
        set_job(tb, 2000 if i >= 5 else 1000)
        shell(f"cd tree; cp ../job.sh next; echo 'exit {int(i == 3)} # {i}' >build; git add .; git commit -qm 'change {i}'")
    (tb.folder / "job.sh").chmod(0o666)
    done = shell(f"cd tree; git bisect start HEAD HEAD~7; git bisect run {tb.program.with_name('bisect')} --gate step_p99_ns "
                 "--prepare 'sh build && cp next ../job.sh' ../result1 ../job.ini --set run.trials=2")
    assert re.search("is the first bad commit.*change 5", done.stdout, re.S) and "could not be prepared" in done.stderr


def test_bisect_on_another_host_and_where_it_cannot_tell(tb):
    def bisect(*arguments, status, trials=2):
        return tb("--via", "cd / && sh -c", "--program", tb.program, "--gate=step_p99_ns", *arguments, "result1", "job.ini",
                  f"--set=run.trials={trials}", "--label", "it's $HOME", script="bisect", status=status).stderr

    tb.run(set_job(tb, 1000))
    bisect("--release", "uname -r", status=0)
    assert json.loads(next(tb.folder.glob("tierbench-bisect/*/summary.json")).read_text())["label"] == "it's $HOME"
    assert "not on Linux 9.9" in bisect("--release", "echo 9.9", status=125)
    assert "did not run" in bisect("--via", "false", status=125)
    assert "refused its input" in bisect(trials="many", status=128)
    assert "nothing can be judged" in tb("--gate=latency_ns", "result1", "job.ini", script="bisect", status=128).stderr
    tb.environment["TMPDIR"] = "/nowhere"
    bisect(status=128)
    del tb.environment["TMPDIR"]
    set_job(tb, 2000)
    bisect(status=1)
    bisect(trials=1, status=125)
    set_job(tb, 2000, "exit 1")
    bisect(status=125)


def test_the_workflow(tmp_path):
    actionlint = shutil.which("actionlint") or shutil.which(BUILD / "tools/bin/actionlint")
    if not actionlint:
        pytest.skip("actionlint is not installed")
    workflow = ROOT / "ci/deploy/github-nightly.yml"
    subprocess.run([actionlint, workflow], check=True)
    (tmp_path / "bad.yml").write_text(workflow.read_text().replace("inputs.pin", "inputs.pun"))
    assert subprocess.run([actionlint, tmp_path / "bad.yml"], capture_output=True).returncode == 1
