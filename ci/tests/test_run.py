"""`tierbench run` as an unprivileged user on this machine, and what it makes of bad input."""

import json
import shutil
import resource
import signal

import pytest
from conftest import by_policy, median

TINY = "[run]\ntrials = 2\nwarmup_steps = 1\nsteps = 20\n[workload]\nsize = 1MiB\n"


def one_node_only(tool):
    if "\n  slow tier " in tool("run", "quick", "--dry-run").stdout:
        pytest.skip("this machine has a slow tier")


def test_quick_runs_unprivileged(tb):
    summary = tb.run("quick", "--label", "first")
    cell = summary["cells"][0]
    assert sorted(path.name for path in (tb.folder / tb.result).iterdir()) == [
        "manifest.json", "report.html", "samples.jsonl", "summary.json", "trials.jsonl"]
    assert (summary["format"], summary["status"], summary["label"]) == (1, "complete", "first")
    assert summary["platform"]["emulated"] is False and "emulated" not in tb.last.stdout
    assert (cell["workload"], cell["policy"], cell["status"], cell["trials"]) == ("embedding", "default", "valid", 3)
    assert median(cell, "app_write_bytes") == 5000 * 256 * 8 * 512
    assert 0 < median(cell, "access_p50_ns") <= median(cell, "access_p99_ns") <= median(cell, "access_p999_ns")
    assert cell["metrics"]["access_p99_ns"]["samples"] == 3 * 5000 * 256 * 8 / 512
    assert cell["metrics"]["step_p999_ns"]["median"] is None and cell["metrics"]["step_p999_ns"]["pooled"] > 0
    assert cell["locality"]["reuse_shares"] == pytest.approx(cell["spec"]["data"]["reuse_shares"], abs=0.01)
    for name, metric in cell["metrics"].items():
        assert (metric["median"] is None) == bool(metric.get("reason")), name
    assert "tiers.ssd" in cell["metrics"]["waf_ssd"]["reason"]
    assert "[3/3]" in tb.last.stderr and "ETA" in tb.last.stderr
    assert not (tb.folder / "state").exists()


def test_meltdown_without_a_slow_tier_points_to_the_lab(tb):
    one_node_only(tb)
    assert "tierbench run meltdown -o 'a b' --lab" in tb("run", "meltdown", "-o", "a b", status=3).stderr
    assert not list(tb.folder.iterdir())


def test_a_policy_that_cannot_run_is_skipped(checked):
    one_node_only(checked)
    cells = by_policy(checked.run(TINY, "--set", "run.policies=default,tpp,slow-only"))
    assert [cell["status"] for cell in cells.values()] == ["valid", "skipped", "skipped"]
    assert "no slow memory tier" in cells["tpp"]["reason"] and median(cells["tpp"], "waf_system") is None
    assert "--lab" in checked("run", "quick", "--set", "run.policies=tpp", status=3).stderr


def test_workloads_sweeps_and_own_policies(checked):
    checked.write("policies/mine.ini", "[policy]\nbase = default\ndescription = From a file\n")
    summary = checked.run(TINY + "[workload.a]\ndim = 8\n[workload.b]\nbag = 2\n[policy.inline]\nbase = mine\n"
                                 "[sweep]\nworkload.update_ratio = 0, 0.25\nworkload.b.optimizer = sgd, adam\n",
                          "--set", "run.policies = mine, inline", "--set", "workload.a.batch=100")
    cells = summary["cells"]
    assert [(cell["workload"], *cell["params"].values()) for cell in cells[::2]] == [
        ("a", 0), ("a", 0.25), ("b", 0, "sgd"), ("b", 0, "adam"), ("b", 0.25, "sgd"), ("b", 0.25, "adam")]
    assert cells[0]["description"] == "From a file" and cells[0]["workload_id"] == cells[1]["workload_id"] != cells[2]["workload_id"]
    assert median(cells[2], "app_write_bytes") == 20 * 25 * 32
    assert "writes nothing" in cells[0]["metrics"]["waf_system"]["reason"]
    trials = [json.loads(line) for line in (checked.folder / checked.result / "trials.jsonl").open()]
    assert [trial["trial"] for trial in trials] == [0] * 12 + [1] * 12


def test_a_warmup_that_gives_up_is_flagged(tb):
    cell = tb.run(TINY, "--set", "run.warmup=auto", "--set", "run.warmup_max=50ms")["cells"][0]
    assert cell["settled"] is False and "warm-up reached its time limit" in cell["flags"]["unsettled"]
    assert "It had not reached a steady state" in " ".join(tb.last.stdout.split())


def test_warmup_and_window_by_time(tb):
    tb.run(TINY, "--set", "run.warmup=200ms", "--set", "run.duration=300ms", "--set", "run.trials=1")
    trial = tb.load(f"{tb.result}/trials.jsonl")
    assert trial["readings"]["end"]["time_ns"] - trial["readings"]["begin"]["time_ns"] >= 300e6
    assert trial["readings"]["begin"]["time_ns"] - trial["readings"]["start"]["time_ns"] >= 200e6
    assert trial["warmup"]["settled"] is None


def test_checks_decide_the_exit_status(checked):
    checks = checked.run(TINY + "[check.enough]\nmetric = lookups\nmin = 10k\n[check.slow]\nmetric = step_p50_ns\nmax = 1ns\n"
                                "[check.wear]\nmetric = waf_ssd\nmax = 2\n", status=1)["checks"]
    assert {check["name"]: check["verdict"] for check in checks} == {"enough": "pass", "slow": "fail", "wear": "not-judged"}


def test_a_result_is_never_overwritten(tb):
    tb.run(TINY)
    before = {path: path.read_bytes() for path in (tb.folder / tb.result).iterdir()}
    for extra in [], ["--lab"]:
        assert "never overwritten" in tb("run", "quick", "-o", tb.result, *extra, status=2).stderr
    assert "raw record" in tb("report", tb.result, "-o", f"{tb.result}/manifest.json", status=2).stderr
    assert before == {path: path.read_bytes() for path in (tb.folder / tb.result).iterdir()}


def test_a_stopped_run_keeps_its_finished_trials(tb):
    profile = tb.write("p.ini", TINY.replace("trials = 2", "trials = 10000\ncollectors = unprivileged"))
    with tb.start("run", profile, "-o", "out") as run:
        next(line for line in run.stderr if "valid" in line)
        run.send_signal(signal.SIGINT)
        run.communicate()
    summary = tb.load("out/summary.json")
    assert (run.returncode, summary["status"], summary["reason"]) == (3, "partial", "interrupted by SIGINT")
    assert median(summary["cells"][0], "lookups") == 20 * 512


def test_a_worker_that_fails_aborts_its_cell(tb):
    shutil.copy(tb.program, tb.folder)
    tb.program = tb.folder / "tierbench"
    assert "tierbench-worker" in tb("run", "quick", status=3).stderr
    (tb.folder / tb.write("tierbench-worker", "#!/bin/sh\nkill -BUS $$\n")).chmod(0o755)
    cell = tb.run(TINY, status=3)["cells"][0]
    assert (cell["status"], cell["reason"], cell["checksum"]) == ("aborted", "the worker was killed by SIGBUS", None)


@pytest.mark.parametrize("text, line, remedy", [
    ("[run]\n\ntrails = 3", 3, "did you mean 'trials'"),
    ("[tier]\nfast = 1G", 1, "did you mean 'tiers'"),
    ("[run]\ntrials = 0", 2, "use 1 to 10000"),
    ("[run]\nsteps = 5\nduration = 5s", 3, "remove one of them"),
    ("[run]\npolicies = ttp", 2, "did you mean 'tpp'"),
    ("[run]\npolicies = tpp, TPP", 2, "run.trials"),
    ("[workload]\nsize = 1,5G", 2, "use a point"),
    ("[run]\ntrials = 1\n[Run]\nTRIALS = 2", 4, "given twice, first at bad.ini:2"),
    ("[sweep]\nworkload.dim = " + ",".join(map(str, range(1, 10002))), 2, "more than 10000 points"),
    ("[run]\n" + "".join(f"k{n} = 1\n" for n in range(10001)), 10001, "at most 10000 keys"),
    ("[sweep]\nworkload.size = 1G, 1,5G", 2, "use a point"),
    ("[run]\npolicies = tpp+demote", 2, "two parts of a combined policy disagree: numa_balancing"),
    ("[run]\npolicies = tpp+throtled", 2, "did you mean 'throttled'"),
    ("[workload]\nsize =", 2, "give the key a value"),
    ("[workload]\nsize = 100", 2, "use at least 512 B"),
    ("[workload]\noptimizer = adamw", 2, "sgd, adagrad, adam"),
    ("[workload]\ntype = embeding", 2, "did you mean 'embedding'"),
    ("[workload]\nupdate_ratio = 2", 2, "use 0 to 1"),
    ("[workload]\ntables = 3\nbag = 1, 2", 3, "one for each table"),
    ("[workload]\nreuse_shares = 0.5, 0.5", 2, "give 17"),
    ("[workload]\ndistribution = reuse\nsize = 10MiB", 3, "raise size to"),
    ("[tiers]\nfast_nodes = 999", 2, "choose from"),
    ("[tiers]\nssd = /no/such/folder", 2, "a folder on the drive"),
    ("[tiers]\nssd = /proc", 2, "a folder on the drive"),
    ("[policy.x]\nswapiness = 1", 2, "did you mean 'swappiness'"),
    ("[policy.x]\nvm.swappiness = 201", 2, "use 0 to 200"),
    ("[policy.x]\nbase = x", 2, "its own base"),
    ("[policy.x]\nweights = 3", 2, "as in 3:1"),
    ("[sweep]\nworkload.dims = 1, 2", 2, "did you mean 'dim'"),
    ("[sweep]\nrun.trials = 1, 2", 2, "sweep workload.KEY"),
    ("[check.x]\nmetric = waf\nmax = 1", 2, "did you mean"),
    ("[check.x]\nmetric = waf_ssd", 1, "min or max"),
], ids=lambda value: str(value)[:40])
def test_a_bad_profile_gets_one_line(checked, text, line, remedy):
    done = checked("run", checked.write("bad.ini", text), status=2)
    assert done.stderr.startswith(f"tierbench: bad.ini:{line}: ") and done.stderr.count("\n") == 1
    assert remedy in done.stderr and not done.stdout
    assert [path.name for path in checked.folder.iterdir()] == ["bad.ini"]


@pytest.mark.parametrize("arguments, message", [
    ("rnu", "did you mean 'run'"),
    ("run /dev/zero", "larger than 1.00 MiB"),
    ("run quick --set run.trials=10000 --set sweep.workload.dim=" + ",".join(map(str, range(1, 102))), "more than 1000000 trials"),
    ("doctor --sysroot nowhere", "name a folder"),
    ("doctor --capture /proc/x", "cannot create"),
    ("run", "an argument is missing"),
    ("run quik", "did you mean 'quick'"),
    ("run job", "unknown profile 'job'; the choices are "),
    ("run no.ini", "cannot read no.ini"),
    ("run quick --lable x", "did you mean '--label'"),
    ("run quick --set trials=1", "section.key=value"),
    ("run quick --set workload.x.dim=1", "no [workload.x]"),
    ("run quick -o /proc/x", "a folder that you can write"),
    ("run quick --lab --set workload.size=1M", "too small"),
    ("run quick --lab-kernel 5.4", "use 6.1, 6.12"),
    ("run quick --lab-kernel /bin/sh", "not an x86 kernel image"),
    ("lab --lab-sockets 0 -- true", "use 1 to 4"),
    ("report .", "not a result folder"),
    ("report . --format pdf", "use one of"),
    ("list everything", "unknown topic"),
    ("trace export quick --lookups 0", "out of range"),
], ids=lambda value: value[:40])
def test_bad_usage_gets_one_line(checked, arguments, message):
    stderr = checked(*arguments.split(), status=2).stderr
    assert message in stderr.splitlines()[-1] and stderr.count("tierbench: ") == 1
    assert not [path for path in checked.folder.rglob("*") if path.name != "results"]


def test_names_in_a_profile_stay_text(checked):
    name = "1. <u>$x$ #1 `id`|=é\x1b[2J"
    profile = checked.write("<i> \x1b.ini", TINY + f"[check.{name}]\nmetric = lookups\nmin = 1\n"
                            f"[policy.{name}]\ndescription = <u>\n")
    done = checked("run", profile, "-o", "a b", "--label", name, f"--set=run.policies={name}", "--set=run.collectors=unprivileged")
    assert checked.load("a b/summary.json")["cells"][0]["policy"] == name and "\x1b" not in done.stdout + done.stderr
    assert "<u>" not in checked.text("a b/report.html") and "<i> " not in checked.text("a b/report.html")
    assert "| 1\\. \\<u\\>\\$x\\$ \\#1 \\`id\\`\\|=é \\[2J |" in checked("report", "a b", "--format=markdown").stdout


def test_the_limit_on_open_files_is_raised_to_the_hard_one(tb):
    tb.write("p.ini", "[run]\ntrials = 1\ncollectors = unprivileged\n[workload]\ntype = command\ncommand = ulimit -Sn >limit\n")
    tb("run", "p.ini", "-o", "out", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (100, 900)))
    assert tb.text("limit") == "900\n"
