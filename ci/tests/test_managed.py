"""The managed store and the floor, natively and unprivileged: one memory node and a disk."""

import collections
import contextlib
import json
import os
import resource
import time
from pathlib import Path

import pytest
from conftest import denying, median

MIB = 1 << 20
BASE = """[run]
trials = 1
warmup_steps = 20
steps = 100
collectors = unprivileged
[workload]
size = 24MiB
rows = 5, 1
bag = 3, 1
batch = 100
distribution = zipf
alpha = 0.5
threads = 2
"""


def managed(ssd, *sets):
    return [f"--set={each}" for each in ("run.policies=managed", "tiers.fast=20MiB", f"tiers.ssd={ssd}", *sets)]


def checksums(summary):
    return [cell["checksum"] for cell in summary["cells"]]


def test_early_updates_in_memory_change_no_bit(checked, ssd):
    large = ["--set=workload.batch=2000", "--set=run.warmup_steps=2", "--set=run.steps=10"]
    summary = checked.run(BASE, *managed(ssd, "tiers.fast=512MiB"), *large)
    assert median(summary["cells"][0], "store_write_bytes") == 0 and checksums(summary) == checksums(checked.run(BASE, *large))


def test_64_threads_keep_to_the_plans_memory(tb, ssd):
    sets = managed(ssd, "tiers.fast=128MiB", "workload.size=256MiB", "workload.threads=64", "workload.batch=1200", "run.steps=10",
                   "run.warmup_steps=2", "run.floor=no")
    (cell,) = tb.run(BASE, *sets)["cells"]
    assert cell["status"] == "valid" and cell["store"]["shards"] == 64


@pytest.mark.parametrize("keys", [
    "[sweep]\nworkload.optimizer = sgd, adagrad, adam\nworkload.update_ratio = 0, 0.3, 1",
    "[sweep]\nworkload.threads = 1, 3, 4\nworkload.dim = 24, 2000",
    "payload = 8K\ninput_from = tcp\nphase_steps = 30\n[sweep]\nworkload.depth = 1, 2, 5"])
def test_it_changes_no_bit_and_keeps_to_its_memory(tb, ssd, keys):
    small = ["--set=workload.batch=40"]
    summary = tb.run(BASE + keys, *managed(ssd), *small)
    assert "changes   nothing" in tb.last.stderr and not list(ssd.iterdir())
    for cell, line in zip(summary["cells"], tb.text(f"{tb.result}/trials.jsonl").splitlines()):
        assert cell["acted"] and 14 * MIB < json.loads(line)["worker"]["peak_bytes"] <= 20 * MIB
        assert median(cell, "ssd_refill_bytes") >= median(cell, "store_read_bytes") >= median(cell, "floor_row_refill_bytes")
        assert cell["params"].get("workload.update_ratio") != 0 or median(cell, "store_write_bytes") == 0
    assert checksums(summary) == checksums(tb.run(BASE + keys, *small))


def test_a_log_that_wraps_is_cleaned_and_stays_above_the_floor(tb, ssd):
    long = ["--set=workload.batch=500", "--set=run.warmup_steps=200", "--set=workload.update_ratio=0.5", "--set=run.steps=200"]
    cell = tb.run(BASE, *managed(ssd), *long)["cells"][0]
    assert 0 < median(cell, "store_cleaned_bytes") < median(cell, "store_write_bytes") and median(cell, "store_write_bytes") % (128 << 10) == 0
    assert median(cell, "store_write_bytes") > median(cell, "floor_row_write_bytes") > 0 and median(cell, "refill_floor_ratio") > 1
    assert "too few lookups" not in cell["flags"].get("unsettled", "") and "row grain" in cell["metrics"]["refill_floor_ratio"]["method"]
    assert [cell["checksum"]] == checksums(tb.run(BASE, *long))
    assert "too few lookups to know which rows are hot" in tb.run(BASE, *managed(ssd))["cells"][0]["flags"]["unsettled"]


def test_under_the_sanitizers_with_a_trace_and_with_no_drive(checked, ssd):
    checked.write("trace.csv", checked("trace", "export", checked.write("p.ini", BASE), "--lookups=30000").stdout)
    traced = BASE.replace("distribution = zipf\nalpha = 0.5", "distribution = trace\ntrace = trace.csv")
    for profile in BASE, traced:
        plain = checksums(checked.run(profile))
        assert checksums(checked.run(profile, "--set=run.policies=managed", "--set=run.floor=yes")) == plain
        # The sanitizer's own memory is over the limit, and the store must notice.
        cell = checked.run(profile, *managed(ssd), status=3)["cells"][0]
        assert "its tiers have 20.0 MiB" in cell["reason"] and checked.load(f"{checked.result}/trials.jsonl")["worker"]["checksum"] == plain[0]


def test_the_plan_allows_for_large_bags_and_replays(tb, ssd):
    profile = "[run]\ntrials = 1\nwarmup = 0\nsteps = 1\nfloor = no\n[workload]\nsize = 48MiB\ndim = 16\nthreads = 2\nupdate_ratio = 0\naccess_sample = 1\n"
    tb.write("trace.csv", tb("trace", "export", tb.write("p.ini", profile + "batch = 30000"), "--lookups=90000").stdout)
    for keys in "batch = 1\nbag = 50000", "distribution = trace\ntrace = trace.csv":
        assert tb.run(profile + keys, *managed(ssd, "tiers.fast=48MiB"))["cells"][0]["status"] == "valid"


def test_without_io_uring(tb, ssd):
    tb("run", tb.write("p.ini", BASE), "-o", "out", *managed(ssd), preexec_fn=denying("io_uring_setup"))
    cell = tb.load("out/summary.json")["cells"][0]
    assert "no_io_uring" in cell["flags"] and [cell["checksum"]] == checksums(tb.run(BASE))


@pytest.mark.parametrize("sets, words", [
    (["workload.dim=4"], "index"), (["workload.batch=5000"], "lower workload.batch"), (["policy.hints=advise"], "places all its data itself"),
    (["tiers.accelerator=1M"], "supports only a fast and a slow tier")])
def test_what_it_cannot_do_is_refused(tb, ssd, sets, words):
    assert words in tb("run", tb.write("p.ini", BASE), "--dry-run", *managed(ssd, *sets), status=3).stderr
    assert "set tiers.ssd" in tb("run", "p.ini", "--set=run.policies=managed", "--set=tiers.fast=20M", status=3).stderr


def test_no_room_for_the_log(tb, ssd):
    done = tb("run", tb.write("p.ini", BASE), "-o", "out", *managed(ssd), status=3,
              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10 * MIB, 10 * MIB)))
    assert "for the store's log: File too large" in done.stderr


def zero(log):
    os.pwrite(log, bytes(os.fstat(log).st_size), 0)
    os.fsync(log)


@pytest.mark.parametrize("harm, status, words", [(zero, 4, "wrong checksum"), (lambda log: os.ftruncate(log, 0), 3, "a short read")])
def test_a_log_that_is_harmed_gives_no_row(tb, ssd, harm, status, words):
    def worker_and_log(run):
        worker = Path("/proc", Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split()[0])
        return worker, [path for path in (worker / "fd").iterdir() if os.readlink(path).startswith(str(ssd))][0]

    def bytes_moved(worker):
        return [int(line.split()[1]) for line in (worker / "io").read_text().splitlines() if line.startswith(("read_bytes", "write_bytes"))]

    sets = managed(ssd, "run.duration=100s", "workload.threads=1", "workload.update_ratio=0")
    with tb.start("run", tb.write("p.ini", BASE), "-o", "out", *sets) as run:
        while run.poll() is None:
            with contextlib.suppress(OSError, IndexError):
                time.sleep(0.05)
                worker, path = worker_and_log(run)
                before = bytes_moved(worker)
                time.sleep(0.5)
                read, written = bytes_moved(worker)
                # A write past a cut would leave a hole, which reads as zeros. So wait until the store only reads.
                if read > before[0] and written == before[1]:
                    with open(path, "r+b") as log:
                        harm(log.fileno())
        assert run.returncode == status and words in tb.load("out/summary.json")["cells"][0]["reason"]


def belady(steps, size):
    """Misses when memory starts at its best, and keeps at each border what is needed soonest."""
    uses = collections.defaultdict(collections.deque)
    for number, items in enumerate(steps):
        for item in items:
            uses[item].append(number)
    soonest = lambda items: set(sorted((item for item in items if uses[item]), key=lambda item: uses[item][0])[:size])
    held, misses = soonest(list(uses)), 0
    for items in steps:
        misses += len(items - held)
        for item in items:
            uses[item].popleft()
        held = soonest(held | items)
    return misses


@pytest.mark.parametrize("replays", [False, True])
def test_the_floor_is_beladys_of_the_windows_own_lookups(checked, replays):
    profile = "[run]\ntrials = 1\nwarmup_steps = 7\nsteps = 60\nfloor = yes\n[workload]\nrows = 3000\ndim = 300\nbatch = 50\nthreads = 3\n"
    text = checked("trace", "export", checked.write("p.ini", profile), f"--lookups={67 * 50}").stdout
    cell = checked.run(profile + replays * f"distribution = trace\ntrace = {checked.write('trace.csv', text)}")["cells"][0]
    rows = [{int(line.split(",")[2]) for line in text.splitlines()[1:] if line.startswith(f"{step},")} for step in range(7, 67)]
    page = os.sysconf("SC_PAGESIZE")
    pages = [{at // page for row in step for at in (row * 1200, row * 1200 + 1199)} for step in rows]
    floor = cell["floor"]
    for grain, steps, size in ("row", rows, 1200), ("page", pages, page):
        assert floor[grain]["refill_bytes"] == [belady(steps, -(-memory // size)) * size for memory in floor["memory_bytes"]]
        # With every lookup a write, write-backs are refills with time reversed.
        assert floor[grain]["write_bytes"] == floor[grain]["refill_bytes"] and floor[grain]["refill_bytes"][1] > 0
    assert "the floor is 0" in cell["metrics"]["refill_floor_ratio"]["reason"]


def test_a_sampled_floor_is_near_the_exact_one_and_says_so(tb):
    profile = "[run]\ntrials = 1\nwarmup = 0\nsteps = 500\nfloor = yes\n[workload]\nrows = 600000\ndim = 8\nbatch = 4000\nalpha = 0.7\nupdate_ratio = 0.5\n"
    exact, sampled = (tb.run(profile, f"--set=run.floor_exact={most}")["cells"][0] for most in ("10M", "1"))
    assert "exactly" in exact["metrics"]["floor_row_write_bytes"]["method"] and "one row in 16" in sampled["metrics"]["floor_row_write_bytes"]["method"]
    for kind in "refill_bytes", "write_bytes":
        assert sampled["floor"]["row"][kind][1:6] == pytest.approx(exact["floor"]["row"][kind][1:6], rel=0.03)


def test_the_slow_tier_that_would_meet_the_drives_rating(checked):
    folder = checked.copy_fixture()
    manifest, trials = json.loads((folder / "manifest.json").read_text()), [json.loads(line) for line in (folder / "trials.jsonl").open()]
    for trial in trials:
        window_s = (trial["readings"]["end"]["work"]["run_ns"] - trial["readings"]["begin"]["work"]["run_ns"]) / 1e9
        allowed = manifest["tiers"]["ssd_endurance_bytes"] / (5 * 365.25 * 86400) * window_s
        trial["worker"]["floor"] = {"table_bytes": 400 * MIB, "memory_bytes": [96 * MIB, 100 * MIB, 200 * MIB, 300 * MIB],
                                    "page": {"write_bytes": [allowed * factor for factor in (9, 8, 2.5, 0.5)]}}
    (folder / "trials.jsonl").write_text("".join(json.dumps(trial) + "\n" for trial in trials))
    cell = json.loads(checked("report", folder, "--format=json").stdout)["cells"][0]
    assert median(cell, "slow_bytes_for_rating") == pytest.approx(275 * MIB - cell["fast_bytes"])
    assert cell["metrics"]["slow_bytes_for_rating"]["lower_bound"]
    assert "How more memory would reduce SSD traffic" in checked("report", folder, "--format=html").stdout


def test_it_starts_in_its_steady_state(tb, ssd):
    """On meltdown's stream, the lab's short window writes what a window does after the log has wrapped twice."""
    profile = ("[run]\npolicies = managed\ntrials = 1\nfloor = no\n[tiers]\nfast = 96MiB\n[workload]\nsize = 120%\nrows = 8, 4, 4, 2\n"
               "bag = 4, 2, 1, 1\ndistribution = reuse\nreuse_window = 1.2M\nthreads = 2\nbatch = 240\n")
    short, long = (tb.run(profile, f"--set=tiers.ssd={ssd}", f"--set=run.warmup_steps={warmup}", f"--set=run.steps={steps}")["cells"][0]
                   for warmup, steps in ((190, 100), (7500, 2000)))
    written = [median(cell, "store_write_bytes") / median(cell, "lookups") for cell in (short, long)]
    assert written[0] == pytest.approx(written[1], rel=0.15) and written[1] > 20
