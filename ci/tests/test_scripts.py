"""ci/nightly, ci/bisect and ci/fleet, and the files that deploy them. test_fleet.py has a real Slurm."""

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


def test_a_dry_run_is_no_night(tb):
    said = tb("--any-machine", "store", set_job(tb, 1000), "--dry-run", script="nightly")
    assert "10 trials" in said.stdout and not (tb.folder / "store").exists()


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
    trend = json.loads(tb("trend", store, "--format=json").stdout)
    assert trend["verdict"] == "warn" and trend["finding"].startswith("1 recent night was worse than the baseline")
    assert [night.get("was_worse", False) for night in trend["nights"]] == [False, False, False, True]
    assert [len(set(re.findall(rf'href="2[^"]*/{page}.html"', tb.text("the store/index.html")))) for page in ("report", "compare")] == [4, 2]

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
    ("bisect", "--via", "needs a value", 128), ("fleet", "--parallel=0 n out quick", "not a count", 2),
    ("fleet", "--wait=0s n out quick", "not a time", 2), ("fleet", "--like nowhere n out quick", "no result", 2),
    ("fleet", "n / quick", "not empty", 2), ("nightly", "-- -store quick", "did not expect", 2)])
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
    assert re.search("is the first bad commit.*change 5", done.stdout, re.S) and "the --prepare command failed" in done.stderr


def test_bisect_on_another_host_and_where_it_cannot_tell(tb):
    def bisect(*arguments, status, trials=2):
        return tb("--via", "cd / && sh -c", "--program", tb.program, "--gate=step_p99_ns", *arguments, "result1", "job.ini",
                  f"--set=run.trials={trials}", "--label", "it's $HOME", script="bisect", status=status).stderr

    tb.run(set_job(tb, 1000))
    bisect("--release", "uname -r", status=0)
    assert json.loads(next(tb.folder.glob("tierbench-bisect/*/summary.json")).read_text())["label"] == "it's $HOME"
    assert "not on Linux 9.9" in bisect("--release", "echo 9.9", status=125)
    assert "produced no result" in bisect("--via", "false", status=125)
    assert "rejected the profile or an option" in bisect(trials="many", status=128)
    assert "nothing can be judged" in tb("--gate=latency_ns", "result1", "job.ini", script="bisect", status=128).stderr
    tb.environment["TMPDIR"] = "/nowhere"
    bisect(status=128)
    del tb.environment["TMPDIR"]
    set_job(tb, 2000)
    bisect(status=1)
    bisect(trials=1, status=125)
    set_job(tb, 2000, "exit 1")
    bisect(status=125)


def stand_in(tool, name, text):
    """A program of the test's own, ahead of any other of that name."""
    path = tool.folder / tool.write(f"bin/{name}", f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    tool.environment["PATH"] = f"{path.parent}:{os.environ['PATH']}"
    return str(path)


PAGE = ': >"$last"'


def with_statuses(tool, **endings):
    """Has the scripts drive a tierbench whose commands do nothing but end as the test says."""
    endings.setdefault("trend", PAGE)
    cases = "".join(f"{command}) {ending} ;;\n" for command, ending in endings.items())
    tool.environment["TIERBENCH"] = stand_in(tool, "driven", f"""echo "$*" >>calls
        case "$*" in *--check-options | *"good good") exit ;; esac
        for word; do [ "$1 $last" != "run -o" ] || {{ mkdir -p "$word"; echo {{}} >"$word/summary.json"; }}; last=$word; done
        case $1 in {cases} esac""")


CRASH = "kill -KILL $$"


@pytest.mark.parametrize("endings, status", [
    ({}, 0), ({"run": "exit 1"}, 1), ({"compare": "exit 1"}, 1), ({"trend": f"{PAGE}; exit 3"}, 0), ({"trend": "exit 3"}, 3),
    ({"run": "exit 3", "compare": "exit 1"}, 3), ({"run": "exit 3", "compare": "exit 2"}, 2), ({"run": "exit 4", "compare": "exit 2"}, 4),
    ({"run": CRASH}, 3), ({"compare": CRASH}, 3), ({"compare": "exit 5"}, 3), ({"report": "exit 1"}, 3),
    ({"run": "rm store/2*/summary.json"}, 3), ({"run": "truncate -s0 store/2*/summary.json; exit 1"}, 3)], ids=str)
def test_the_status_of_a_night(tb, endings, status):
    with_statuses(tb, **endings)
    (tb.folder / "store/baseline").mkdir(parents=True)
    (tb.folder / "store").chmod(0o777)
    tb("store", "quick", script="nightly", status=status)


@pytest.mark.parametrize("run, compare, status", [
    (0, 0, 0), (1, 0, 0), (0, 1, 1), (3, 1, 1), (4, 0, 1), (0, 4, 1), (3, 0, 125), (0, 3, 125), (139, 0, 125), (0, 139, 125),
    (2, 0, 128), (0, 2, 128)])
def test_the_answer_to_git(tb, run, compare, status):
    with_statuses(tb, run=f"exit {run}", compare=f"exit {compare}")
    tb(tb.write("good", ""), "quick", script="bisect", status=status)


def test_an_interrupted_bisection_is_stopped(tb):
    with_statuses(tb, run="trap 'kill -KILL $!; echo put back >&2; exit 0' TERM; sleep 600 2>&- & kill -TERM $PPID; wait")
    assert tb(tb.write("good", ""), "quick", script="bisect", status=128).stderr == "put back\nbisect: interrupted\n"
    assert [log.read_text() for log in tb.folder.glob("tierbench-bisect/*/run.log")] == ["put back\n"]


def test_the_command_is_the_script_and_the_last_way_to_pin_counts(tb):
    with_statuses(tb)
    tb("nightly", "--pin", "store", "quick", "--pin-also", "--help")
    assert re.search(r"^run --yes --set run.trials=10 --require-slow-tier --pin-also --help -o store/\S+ -- quick$", tb.text("calls"), re.M)
    assert tb("--pin", "--pin-also", "store", "quick", script="nightly").stderr.startswith("nightly: ")
    assert len(list(tb.folder.glob("store/baseline/*"))) == 2
    assert tb("--help", script="nightly").stdout == tb("nightly", "--help").stdout.replace("tierbench nightly", "nightly", 1)


def test_a_program_that_is_not_there_is_no_verdict(tb):
    tb.environment["TIERBENCH"] = "/nowhere"
    for script, status in ("nightly", 2), ("fleet", 2), ("bisect", 128):
        assert "cannot find /nowhere" in tb("a", "b", "quick", script=script, status=status).stderr


@pytest.mark.parametrize("nodes, status", [("n0 n0", 0), ("n0 n1", 1), ("n1 n9 n0", 3), ("n2 n9", 2), ("n4 n2", 4), ("n0 ../n0", 2), ("", 2)])
def test_the_status_of_a_fleet(tb, nodes, status):
    with_statuses(tb)
    stand_in(tb, "scontrol", 'for name in $3; do echo "$name"; done')
    stand_in(tb, "srun", 'until [ "$1" = sh ]; do case $1 in --nodelist=n*) export STATUS=${1#*=n} ;; esac; shift; done; exec "$@"')
    on_node = stand_in(tb, "on-node", 'printf "%s|" "$@" >&2; exit $STATUS')
    tb("--program", on_node, "--parallel=2", nodes or " ", "out", "quick", "--label", "it's $HOME", script="fleet", status=status)
    visited = set() if ".." in nodes else set(nodes.split())
    assert {path.name for path in tb.folder.glob("out/*")} == visited
    for node in visited:
        assert tb.text(f"out/{node}/failure.txt") == "run|--yes|-o|result|--require-slow-tier|--label|it's $HOME|--|quick|\n"


@pytest.mark.parametrize("out", ["localhost:30", "a\\tb"])
def test_a_fleet_takes_any_folder_name_and_sends_a_profiles_bases(tb, out):
    stand_in(tb, "scontrol", "echo n1")
    stand_in(tb, "srun", 'until [ "$1" = sh ]; do shift; done; exec "$@"')
    tb.write("all of us/base.ini", "[run]\npolicies = ours\ntrials = 1\nwarmup = 0\nsteps = 2\n[workload]\nsize = 1M\n")
    tb.write("all of us/ours.ini", "[policy]\nbase = default\n")
    tb("--any-machine", "--program", tb.program, "n1", out, tb.write("mine/p.ini", "[run]\nbase = ../all of us/base.ini\n"), script="fleet")
    assert tb.load(f"{out}/n1/summary.json")["cells"][0]["policy"] == "ours"


def test_the_workflow(tmp_path):
    actionlint = shutil.which("actionlint") or shutil.which(BUILD / "tools/bin/actionlint")
    if not actionlint:
        pytest.skip("actionlint is not installed")
    workflow = ROOT / "ci/deploy/github-nightly.yml"
    subprocess.run([actionlint, workflow], check=True)
    (tmp_path / "bad.yml").write_text(workflow.read_text().replace("inputs.pin", "inputs.pun"))
    assert subprocess.run([actionlint, tmp_path / "bad.yml"], capture_output=True).returncode == 1
