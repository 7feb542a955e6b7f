"""The ledger and every policy, on each kernel that the lab offers. `make test` has only the latest."""

import pytest
from conftest import ROOT, by_policy, median
from guests import MIB, summary_of, trials_of

pytestmark = pytest.mark.slow

# Those of the KV cache need its workload, and have tests of their own.
POLICIES = sorted(path.stem for path in ROOT.glob("profiles/policies/*.ini") if not path.stem.startswith("kv-"))
MUST_FIT = ["all-fast", "fast-only", "slow-only", "interleave", "interleave-auto"]
NEED_ROOM = ["damon", "damon-tuned", "segmented"]
MUST_NOT_SWAP = ["zswap-only"]  # random rows do not compress
# What each kernel cannot run, and what it is to say about that.
NEWER = {"interleave-auto": "Linux 6.16", "node-reclaim": "Linux 6.17"}
SKIPPED = {"6.1": {**NEWER, "damon": "Linux 6.11", "damon-tuned": "Linux 6.11", "zswap-only": "memory.zswap.writeback", "tmo-anon": "Linux 6.11"},
           "6.12": NEWER, "6.18": {}, "latest": {}}

# Larger than the fast tier, but not than both.
PROFILE = """
[run]
trials = 1
warmup = 0
duration = 2s
collectors = unprivileged
[tiers]
fast = 32MiB
slow = 48MiB
[workload]
size = 44MiB
batch = 32
threads = 1
alpha = 1.1
layout = packed
compute = 5ms
[policy]
damon_interval = 100ms
damon_cold_age = 200ms
damon_cpu = 50%
tmo_interval = 200ms
[policy.zswap-only]
base = tpp+fast-scan
[policy.throttled]
throttle_queue = 1
"""

SCRIPT = f"""
leave_room 64 64
attempt ledger ledger --lab-sizes
attempt fitting p.ini --set run.policies={",".join(MUST_FIT)} --set workload.size=16M --set run.duration=200ms
attempt roomy p.ini --set run.policies={",".join(NEED_ROOM)} --set run.duration=4s --set workload.slow_start=30%
# A run needs one policy that its kernel has.
attempt unswapped p.ini --set run.policies=default,{",".join(MUST_NOT_SWAP)} --set workload.slow_start=50% --set run.duration=4s
attempt pressed p.ini --set run.policies={",".join(each for each in POLICIES if each not in MUST_FIT + NEED_ROOM + MUST_NOT_SWAP)} \\
    --set tiers.slow=16M --set workload.size=64M --set workload.alpha=0.5 --set run.duration=1s
# The fast tier is full and nothing is cold, so a hot page can go up only as swap makes room.
attempt full p.ini --set run.policies=damon --set run.duration=5s --set policy.damon_cold_age=1h --set workload.slow_start=20% --set workload.size=64M
tierbench doctor --json >doctor.json
"""


def kernel_param(kernel):
    return pytest.param(kernel, marks=[pytest.mark.long] * (kernel != "latest"))


@pytest.fixture(scope="module", params=[kernel_param(kernel) for kernel in SKIPPED])
def done(request, own_guest):
    """Half of them boot on the host's QEMU, and half on QEMU 10."""
    flags = ["--lab-qemu=10"] * (request.param in ("6.1", "6.18"))
    with own_guest(request.param, *flags) as guest:
        tool = guest.run(SCRIPT, {"p.ini": PROFILE}, write_rate=24 * MIB)
    tool.kernel = request.param
    return tool


def test_the_ledger_balances(done):
    summary = summary_of(done, "ledger")
    assert [check["verdict"] for check in summary["checks"]] == ["pass", "pass"]
    release = [int(part) for part in summary["platform"]["kernel"].split(".")[:2]]
    assert release > [6, 18] if done.kernel == "latest" else ".".join(map(str, release)) == done.kernel


def test_each_policy_acts_or_is_skipped_for_its_true_reason(done):
    cells = {name: cell for run in ("fitting", "roomy", "unswapped", "pressed") for name, cell in by_policy(summary_of(done, run)).items()}
    skipped = {name: cell["reason"] for name, cell in cells.items() if cell["status"] == "skipped"}
    assert sorted(cells) == POLICIES and sorted(skipped) == sorted(SKIPPED[done.kernel])
    assert all(SKIPPED[done.kernel][name] in reason for name, reason in skipped.items()), skipped
    assert [name for name, cell in cells.items() if name not in skipped and not cell["acted"]] == []


def test_qemu_10s_drive_has_a_media_log(done):
    summary = summary_of(done, "ledger")
    is_new = int(summary["tiers"]["drives"][0]["firmware"].split(".")[0]) >= 10
    assert is_new or done.kernel in ("6.12", "latest")
    assert median(summary["cells"][0], "waf_nand") == (pytest.approx(1, abs=0.02) if is_new else None)


def test_doctor_agrees_with_the_run(done):
    found = done.load("doctor.json")
    assert sorted(policy["name"] for policy in found["policies"] if not policy["works"]) == sorted(SKIPPED[done.kernel])
    assert "kdamond" not in str(found["problems"]), "damon_stat only looks"


def test_what_damon_counts_has_really_moved(done):
    if "damon" in SKIPPED[done.kernel]:
        assert "Linux 6.11" in done.text("full.log")
        return
    for name in "roomy", "full":
        cell, trial = summary_of(done, name)["cells"][0], trials_of(done, name)[0]
        begin, end = (trial["readings"][edge]["residency"] for edge in ("begin", "end"))
        gained = (end["nodes"]["1"] / end["sampled"] - begin["nodes"]["1"] / begin["sampled"]) * end["bytes"]
        counted = median(cell, "damon_demote_bytes") - median(cell, "damon_promote_bytes")
        # Swap changes the slow node too, and DAMON also demotes the worker's few MiB that are not tables.
        assert -median(cell, "swap_out_bytes") - 6 * MIB < gained - counted < median(cell, "swap_in_bytes") + 2 * MIB
        assert name == "full" or counted > 8 * MIB
