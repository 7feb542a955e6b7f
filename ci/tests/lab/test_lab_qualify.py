"""The probes that need a second node, swap or an NVMe drive, and a page that is really poisoned."""

import re

import pytest
from conftest import median
from guests import MIB, summary_of

pytestmark = pytest.mark.slow

SOAK = "[run]\nbase = soak\nduration = 5m\ncollectors = unprivileged\n[workload]\nsize = 24MiB\nswap_rate = 0\nthreads = 1\n"
BESIDE = """
[run]
policies = swap-only
trials = 1
warmup_steps = 1
steps = 3
[workload]
type = ledger
size = 16MiB
[background]
pattern = write
size = 16MiB
rate = 16MiB
"""

# The worker is stopped, so that the page stays in its frame, which must be one of the slow node's.
POISON = """
snapshot >before
tierbench run soak.ini -o poisoned >poisoned.log 2>&1 &
await_worker
worker=$(pid_of tierbench-worke)
while :; do
	kill -STOP $worker
	start=$(grep -m 1 'bind:1 anon=6144 ' /proc/$worker/numa_maps | cut -d ' ' -f 1)
	[ -z "$start" ] || break
	kill -CONT $worker
	sleep 0.3
done
sleep 0.5
for chunk in 0 1 2; do
	page=$((0x$start / 4096 + 2048 * chunk + 100))
	entry=$(dd if=/proc/$worker/pagemap bs=8 skip=$page count=1 2>/dev/null | od -An -tx8 | tr -d ' ' | cut -c 4-)
	frame=$((0x$entry))
	block=$((frame * 4096 / 0x$(cat /sys/devices/system/memory/block_size_bytes)))
	[ ! -e /sys/devices/system/node/node1/memory$block ] || break
done
echo $((page * 4096)) >address
echo $((frame * 4096)) >/sys/devices/system/memory/hard_offline_page
kill -CONT $worker
wait $!
echo $? >poisoned.status
snapshot >after
"""


@pytest.fixture(scope="module")
def qualify(make_tool, default_kernel):
    tool = make_tool()
    fewer = ["sweep.workload.bandwidth.pattern=copy", "sweep.workload.loaded.pattern=read", "sweep.workload.drive.pattern=calibrate",
             "run.duration=400ms", "workload.integrity.size_max=1T", "workload.integrity.duration=3s"]
    tool.summary = tool.run("qualify", "--lab", "--lab-slow=384M", *(f"--set={each}" for each in fewer))
    return tool


def cells_of(summary, workload):
    return [cell for cell in summary["cells"] if cell["workload"] == workload]


def test_the_lab_runs_every_probe_and_qualifies_nothing(qualify):
    summary = qualify.summary
    assert {cell["status"] for cell in summary["cells"]} == {"valid"}
    assert [cell["pair"]["memory_node"] for cell in cells_of(summary, "latency")] == [0, 1]
    assert not summary["qualification"]["qualified"] and "emulated hardware" in summary["finding"]
    verdicts = {check["name"]: check["verdict"] for check in summary["checks"]}
    assert {name for name, verdict in verdicts.items() if verdict != "not-judged"} == {"coverage", "health.poison", "health.smart"}
    assert "fail" not in verdicts.values()


def test_integrity_covers_the_slow_node_and_goes_round_the_tiers(qualify):
    (cell,) = cells_of(qualify.summary, "integrity")
    assert 0.95 <= median(cell, "integrity_coverage") <= 1 and cell["spec"]["bytes"] > 0.8 * qualify.summary["platform"]["nodes"][1]["bytes"]
    assert min(cell["whole_trial"][name][0] for name in ("promote_bytes", "demote_bytes", "swap_out_bytes", "swap_in_bytes")) >= 6 * MIB
    assert "swap_half_full" not in cell["flags"]


def test_migration_moves_both_ways_beside_a_reader(qualify):
    base, huge = cells_of(qualify.summary, "migration")
    assert (base["spec"]["huge_pages"], huge["spec"]["huge_pages"]) == ("no", "yes") and "few_huge_pages" not in huge["flags"]
    for cell in base, huge:
        assert median(cell, "promote_bytes") == median(cell, "demote_bytes") >= 16 * MIB
        assert median(cell, "migrate_up_bytes_per_s") > 0 and median(cell, "migrate_down_bytes_per_s") > 0
        assert min(cell["metrics"][name]["samples"] for name in ("storm_p99_ns", "access_p99_ns")) > 0


def test_the_calibration_trusts_the_guests_smart(qualify):
    assert median(cells_of(qualify.summary, "drive")[0], "smart_ratio") == pytest.approx(1, abs=0.04)
    assert "SMART can be trusted" in qualify.last.stdout and "media log could not be calibrated" in qualify.last.stdout


def test_background_load_is_in_no_waf(rough_guest):
    (cell,) = summary_of(rough_guest.run("attempt beside beside.ini", {"beside.ini": BESIDE}), "beside")["cells"]
    assert median(cell, "background_write_bytes") > 8 * MIB
    assert median(cell, "ssd_write_bytes") > median(cell, "swap_out_bytes") + 8 * MIB
    assert (median(cell, "waf_ssd"), median(cell, "waf_system")) == pytest.approx((1, 5), abs=0.05)


def test_a_poisoned_page_is_located_and_still_gives_a_report(rough_guest):
    tool = rough_guest.run(POISON, {"soak.ini": SOAK})
    summary = tool.load("poisoned/summary.json")
    assert tool.text("poisoned.status") == "4\n" and summary["qualification"]["verdict"] == "fail"
    address = int(re.search(r"address (\w+) is poisoned", summary["finding"])[1], 16)
    assert address // 4096 * 4096 == int(tool.text("address"))
    assert "Poisoned pages of node 1: 1 new" in summary["finding"] and "is poisoned" in tool.text("poisoned/report.html")
    assert tool.text("before") == tool.text("after")
