"""What real kernels do under each policy, and whether the ledger agrees with known amounts."""

import subprocess

import pytest
from conftest import by_policy, median
from guests import MIB, summary_of, trials_of

pytestmark = pytest.mark.slow

# Twice the fast tier, for long enough that the NUMA scanner comes round.
OVERFLOW = """
[run]
trials = 1
warmup = 4s
duration = 3s
[tiers]
fast = 64MiB
slow = 96MiB
[workload]
size = 128MiB
batch = 64
threads = 2
"""

READ_ONLY = """
[run]
policies = default, fast-only, slow-only, interleave, even, swap-only, demote, tpp
trials = 1
steps = 300
[policy.even]
base = interleave
weights = 1:1
[tiers]
fast = 128MiB
slow = 96MiB
[workload]
size = 48MiB
update_ratio = 0
batch = 64
rate = 200
"""

CONTROLLERS = """
[run]
policies = swap-only, tmo-fast, swap-only+throttled
trials = 1
warmup_steps = 1
steps = 400
collectors = unprivileged
[tiers]
fast = 64MiB
slow = 32MiB
[workload]
batch = 48
threads = 1
[workload.fits]
size = 48MiB
rate = 80
[workload.spills]
size = 130MiB
distribution = uniform
[policy.throttled]
throttle_queue = 1
"""


@pytest.fixture(scope="module")
def meltdown(make_tool, deb, default_kernel):
    """From the .deb's files, so with no checkout beside them."""
    tool = make_tool()
    subprocess.run(["dpkg-deb", "--extract", deb, tool.folder / "installed"], check=True)
    tool.program = tool.folder / "installed/usr/bin/tierbench"
    tool.summary = tool.run("meltdown", "--lab", "--set", "run.trials=1")
    return tool


def test_meltdown_is_valid_and_labelled(meltdown):
    summary = meltdown.summary
    assert summary["platform"]["emulated"] and summary["platform"]["kernel"].startswith("6.12")
    assert summary["command"].endswith("--lab --set run.trials=1")
    assert "Times are emulated" in meltdown.last.stdout and "ETA" in meltdown.last.stderr
    for cell, trial in zip(summary["cells"], trials_of(meltdown, meltdown.result)):
        assert cell["status"] == "valid" and cell["acted"] and "unavailable" not in trial
        assert cell["spec"]["bytes"] > cell["fast_bytes"] + cell["slow_bytes"]
        for tier, resident in ("fast_bytes", "resident_fast_bytes"), ("slow_bytes", "resident_slow_bytes"):
            assert trial["tiers"][tier] == pytest.approx(cell[tier], abs=2 * MIB)
            assert cell[tier] / 4 < median(cell, resident) < cell[tier] + 24 * MIB
        assert cell["metrics"]["step_p99_ns"]["emulated"] and median(cell, "step_p99_ns") > 0


def test_smart_block_layer_and_swap_agree(meltdown):
    for cell in meltdown.summary["cells"][:3]:
        written = median(cell, "ssd_write_bytes")
        assert written > 16 * MIB and median(cell, "swap_out_bytes") == pytest.approx(written, rel=0.02)
        assert median(cell, "smart_write_bytes") == pytest.approx(written, rel=0.02, abs=512000), "that is SMART's unit"
        assert median(cell, "cgroup_write_bytes") == pytest.approx(written, rel=0.1)
        assert median(cell, "ssd_refill_bytes") == pytest.approx(median(cell, "ssd_read_bytes"), rel=0.02)
        assert median(cell, "major_faults") * 4096 == pytest.approx(median(cell, "swap_in_bytes"), rel=0.2)
        if meltdown.summary["tiers"]["drives"][0]["firmware"].startswith("7."):
            assert "no media-writes log" in cell["metrics"]["waf_nand"]["reason"]


def test_managed_writes_less_and_no_policy_is_below_the_floor(meltdown):
    tpp, managed = (by_policy(meltdown.summary)[name] for name in ("tpp", "managed"))
    # kswapd may wake and take what is not locked: the program's own 6 MiB, and other programs. It must leave the store.
    swapped = median(managed, "swap_out_bytes")
    assert median(managed, "smart_write_bytes") - swapped <= median(tpp, "smart_write_bytes") / 5 and median(managed, "waf_system") < median(tpp, "waf_system")
    assert swapped < 6 * MIB and managed["settled"] and meltdown.summary["findings"][0]["recommendation"]["policy"] == "managed"
    assert trials_of(meltdown, meltdown.result)[3]["readings"]["end"]["residency"]["swapped"] == 0
    assert median(managed, "store_write_bytes") + swapped == pytest.approx(median(managed, "ssd_write_bytes"), abs=MIB)
    assert median(managed, "store_read_bytes") + median(managed, "swap_in_bytes") == pytest.approx(median(managed, "ssd_read_bytes"), rel=0.05)
    for cell in meltdown.summary["cells"][:3]:
        assert median(cell, "refill_floor_ratio") > 1 and median(cell, "write_floor_ratio") > 1


def test_each_policy_moves_what_it_should(meltdown):
    moved = {policy: (cell["whole_trial"]["demote_bytes"][0] > 0, cell["whole_trial"]["promote_bytes"][0] > 0)
             for policy, cell in by_policy(meltdown.summary).items()}
    assert moved == {"swap-only": (False, False), "demote": (True, False), "tpp": (True, True), "managed": (True, True)}
    assert by_policy(meltdown.summary)["tpp"]["knobs"] == {
        "demotion_enabled": "true", "numa_balancing": "2", "scan_delay_ms": "500", "scan_period_min_ms": "250", "scan_period_max_ms": "500", "scan_size_mb": "4"}
    assert median(by_policy(meltdown.summary)["tpp"], "promote_bytes") > 0
    for trial in trials_of(meltdown, meltdown.result):
        start, end = (trial["readings"][edge]["vmstat"] for edge in ("start", "end"))
        assert end["nodes"]["1"]["pgdemote_kswapd"] == 0
        assert end["nodes"]["0"]["pgdemote_kswapd"] - start["nodes"]["0"]["pgdemote_kswapd"] == pytest.approx(
            end["pgdemote_kswapd"] - start["pgdemote_kswapd"], abs=256)


def test_flushes_are_sampled(meltdown):
    for cell in meltdown.summary["cells"][:3]:
        share = cell["metrics"]["tlb_flush_share"]
        assert 0 < share["median"] < 0.5 and share["lower_bound"] and "cpu-clock" in share["method"] and share["samples"] > 100
        assert median(cell, "tlb_shootdowns") > 0 and median(cell, "psi_memory_some_share") > 0


def test_thrashing_changes_no_bit(meltdown, tb):
    bytes_ = meltdown.summary["cells"][0]["spec"]["bytes"]
    text = "".join(f"[{section}]\n" + "".join(f"{key} = {value}\n" for key, value in keys.items())
                   for section, keys in meltdown.summary["profile"]["settings"].items() if section != "tiers")
    native = tb.run(text, "--set=run.require=nothing", "--set=run.policies=default", f"--set=workload.size={bytes_}",
                    "--set=workload.threads=1")
    assert {cell["checksum"] for cell in meltdown.summary["cells"]} == {native["cells"][0]["checksum"]}


def assert_that_the_ledger_equals_known_amounts(guest):
    done = guest.run("attempt out ledger --lab-sizes")
    summary = summary_of(done, "out")
    cell, amount = summary["cells"][0], 4 * 16 * MIB
    for metric in "app_write_bytes", "demote_bytes", "promote_bytes":
        assert median(cell, metric) == amount, metric
    for metric in "swap_out_bytes", "swap_in_bytes", "ssd_write_bytes", "ssd_refill_bytes", "cgroup_write_bytes":
        assert median(cell, metric) == pytest.approx(amount, rel=0.005), metric
    assert median(cell, "smart_write_bytes") == pytest.approx(median(cell, "ssd_write_bytes"), abs=512000)
    readings = trials_of(done, "out")[0]["readings"]
    assert readings["end"]["vmstat"]["pgmigrate_success"] - readings["begin"]["vmstat"]["pgmigrate_success"] >= 2 * amount / 4096
    assert median(cell, "waf_system") == pytest.approx(5, abs=0.02)
    assert [check["verdict"] for check in summary["checks"]] == ["pass", "pass"]


def test_the_ledger_on_linux_6_12(plain_guest):
    assert_that_the_ledger_equals_known_amounts(plain_guest)


def test_the_ledger_on_linux_6_1(kmem_guest):
    assert_that_the_ledger_equals_known_amounts(kmem_guest)


def test_a_read_only_table_that_fits_stays_put(plain_guest):
    done = plain_guest.run("leave_room 128 96; attempt out p.ini", {"p.ini": READ_ONLY})
    cells = by_policy(summary_of(done, "out"))
    slow_shares = {"slow-only": 1, "interleave": 2 / 15, "even": 1 / 2}
    for policy, cell in cells.items():
        assert cell["status"] == "valid" and cell["settled"], policy
        assert median(cell, "migrate_bytes") + median(cell, "ssd_write_bytes") + median(cell, "swap_in_bytes") < MIB / 4
        assert median(cell, "resident_slow_bytes") / (48 * MIB) == pytest.approx(slow_shares.get(policy, 0), abs=0.03), policy
        assert median(cell, "waf_system") is None
    assert cells["tpp"]["acted"] is False and cells["interleave"]["weights"] == "13:2"
    assert all(trial["warmup"]["settled"] is True for trial in trials_of(done, "out"))


def test_linux_6_1_tiers_through_kmem(kmem_guest):
    done = kmem_guest.run("""
        leave_room 64 96
        attempt out p.ini --set run.policies=tpp,interleave,fast-only --set run.warmup=8s --set workload.rate=50
        """, {"p.ini": OVERFLOW})
    summary = summary_of(done, "out")
    cells = by_policy(summary)
    assert [node["tier"] for node in summary["platform"]["nodes"]] == [4, 22]
    assert cells["tpp"]["whole_trial"]["demote_bytes"][0] > 0 and cells["tpp"]["whole_trial"]["promote_bytes"][0] > 0
    assert trials_of(done, "out")[0]["readings"]["end"]["residency"]["unknown"] == 0
    assert (cells["interleave"]["status"], cells["interleave"]["weights"]) == ("valid", "1:1")
    assert cells["fast-only"]["status"] == "skipped" and "do not fit" in cells["fast-only"]["reason"]


def test_two_sockets_keep_to_one(tb, default_kernel):
    summary = tb.run(OVERFLOW, "--lab-sockets=2", "--set=run.policies=swap-only,demote", "--set=tiers.slow_nodes=3",
                     "--set=workload.size=190M", "--set=run.warmup=0", "--set=run.steps=200",
                     "--set=workload.threads=auto", "--lab-cpus=1")
    assert [summary["tiers"][key] for key in ("fast_nodes", "slow_nodes", "closed_nodes")] == [[1], [3], [2]]
    for cell, trial in zip(summary["cells"], trials_of(tb, tb.result)):
        assert cell["status"] == "valid" and cell["whole_trial"]["swap_out_bytes"][0] > 0
        # Without the cpuset a sixth of the pages would spill there; with it, the kernel lets a few by.
        seen = trial["readings"]["end"]["residency"]
        assert seen["nodes"].get("0", 0) < 0.02 * seen["sampled"]


def test_three_tiers(three_tier_guest):
    done = three_tier_guest.run("leave_room 64 64 64; attempt out p.ini --set run.policies=demote --set run.warmup=0 --set run.steps=200", {"p.ini": OVERFLOW})
    summary = summary_of(done, "out")
    assert len({node["tier"] for node in summary["platform"]["nodes"]}) == 3 and summary["tiers"]["slow_nodes"] == [1, 2]
    trial = trials_of(done, "out")[0]
    assert trial["tiers"]["slow_bytes"] == pytest.approx(96 * MIB, abs=2 * MIB)
    assert set(trial["readings"]["end"]["residency"]["nodes"]) == {"0", "1", "2"}


def test_each_controller_acts_and_changes_no_bit(rough_guest):
    done = rough_guest.run("leave_room 64 32; attempt out p.ini", {"p.ini": CONTROLLERS}, write_rate=16 * MIB)
    summary = summary_of(done, "out")
    plain, tmo, idle, unthrottled, _, throttled = summary["cells"]
    assert len({cell["checksum"] for cell in summary["cells"]}) == 2 and summary["checksums_compared"] == 4

    assert median(plain, "swap_out_bytes") == median(plain, "proactive_reclaim_bytes") == 0
    assert tmo["acted"] and median(tmo, "proactive_reclaim_bytes") > MIB / 2 and median(tmo, "swap_out_bytes") > MIB / 2
    assert not idle["acted"] and median(idle, "throttle_share") == median(unthrottled, "throttle_share") == 0
    assert throttled["acted"] and 0.02 < median(throttled, "throttle_share") <= 0.51
    assert 0 < median(throttled, "evicted_return_share") < 1
    for cell in unthrottled, throttled:
        assert median(cell, "ssd_write_bytes") == pytest.approx(median(cell, "swap_out_bytes"), rel=0.02), "the fill's backlog"

    text, page = " ".join(done("report", "out", "--verbose").stdout.split()), done.text("out/report.html")
    assert "The published TMO settings are" in text and "Compared with swap-only, spills" in text
    assert page.count("<figcaption>TMO&#39;s decisions") == 2 and "<figcaption>Backpressure" in page
