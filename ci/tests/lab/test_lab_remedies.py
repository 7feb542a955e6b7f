"""That each remedy's mechanism acts on a real kernel, whether or not it helps, and changes no bit."""

import guests
import pytest
from conftest import by_policy, median
from guests import MIB

pytestmark = pytest.mark.slow

# Larger than the fast tier, and paced, so that DAMON and the hints have time to act.
POLICIES = """
[run]
policies = swap-only, damon, swap-only+hinted, placed, swap-only+segmented
trials = 1
warmup_steps = 0
steps = 300
collectors = unprivileged
[policy]
damon_interval = 200ms
damon_cold_age = 400ms
damon_cpu = 50%
[tiers]
fast = 48MiB
slow = 96MiB
[workload]
size = 80MiB
batch = 32
threads = 1
compute = 10ms
"""

MECHANISMS = """
leave_room 72 96
snapshot >before
attempt policies p.ini
attempt swapping p.ini --set run.policies=swap-only,swap-only+hinted --set tiers.slow=16M --set workload.size=96M --set run.steps=150
attempt together p.ini --set run.policies=tpp+hinted+segmented+throttled --set tiers.accelerator=24M --set tiers.slow=48M

tierbench run p.ini -o locked --set run.policies=segmented --set run.duration=60s --set tiers.slow=48M >locked.log 2>&1 &
await_worker
worker=$(pid_of tierbench-worke)
until grep -B 25 'VmFlags: rd mr mw me lo' /proc/$worker/smaps | grep -q 'Locked: *[0-9]\\{5\\}'; do sleep 0.3; done
cp /proc/$worker/numa_maps .
kill $!; wait $!
tierbench run p.ini -o killed --set run.policies=damon --set run.duration=60s --set workload.size=4M --set tiers.accelerator=4M >killed.log 2>&1 &
await_process kdamond.0
kill -KILL $!; wait $!
tierbench restore >restore.log
snapshot >after
echo 1 >/sys/kernel/mm/damon/admin/kdamonds/nr_kdamonds
tierbench doctor --json >doctor.json
echo 0 >/sys/kernel/mm/damon/admin/kdamonds/nr_kdamonds
"""

INPUT = """
[run]
policies = squeezed
trials = 1
warmup_steps = 40
steps = 60
collectors = unprivileged
[policy.squeezed]
base = swap-only
memory_high = 20M
[tiers]
slow_nodes = 1
[workload]
size = 24MiB
batch = 128
threads = 1
distribution = uniform
payload = 256K
depth = 32
"""

POOL = """
[run]
policies = demote
trials = 1
warmup = 0
steps = 100
collectors = unprivileged
[tiers]
fast = 48MiB
slow = 32MiB
pool = 64MiB
[workload]
size = 200%
batch = 64
threads = 1
distribution = uniform
"""

COMMAND = """
[run]
policies = slow-only, squeezed, swap-only+tmo-fast+throttled
trials = 1
interval = 200ms
collectors = unprivileged
[policy.squeezed]
base = swap-only
memory_high = 20M
[policy.throttled]
throttle_write_rate = 1K
[tiers]
slow_nodes = 1
swap = 200M
[workload]
type = command
command = sh job.sh
user = nobody
"""

# A child holds 32 MiB of random bytes while it waits for its output to be read.
JOB = """
id -u
echo begin >&3; read -r _ <&3
dd if=/dev/urandom bs=32M count=1 iflag=fullblock | {
    head -c 1 >/dev/null
    dd if=/dev/zero of=/run/ssd/open/file bs=1M count=6 oflag=direct
    sleep 3
    echo step write_bytes=1048576 >&3
    echo end >&3; read -r _ <&3
}
"""

BATCHES = """
attempt squeezed input.ini --set sweep.workload.pinned=no,yes --set run.steps=30
attempt demoted input.ini --set run.policies=demote+tmo-fast --set policy.tmo_reclaim_ratio=50% --set policy.tmo_pressure=100% \\
    --set policy.tmo_interval=100ms --set workload.compute=20ms --set run.warmup=0 --set tiers.slow_nodes=1-2
attempt direct input.ini --set run.policies=tpp --set run.warmup=0 --set sweep.workload.input_from=file,tcp --set sweep.workload.input_to=fast,slow \\
    --set workload.depth=2 --set workload.size=2M --set run.steps=20
"""

OBSERVED = """
echo +memory +io >/sys/fs/cgroup/cgroup.subtree_control
mkdir -p /sys/fs/cgroup/job/part
sh -c 'echo $$ >/sys/fs/cgroup/job/part/cgroup.procs; dd if=/dev/zero bs=16M count=1 | { head -c 1; touch /dev/shm/ready
    while :; do dd if=/dev/zero of=/run/ssd/job bs=1M count=1 oflag=direct; done; }' >/dev/null 2>&1 &
until [ -e /dev/shm/ready ]; do sleep 0.1; done
touch /run/ssd/job
snapshot >before
tierbench observe --cgroup /job --duration 3s -o observed >observed.log 2>&1 &
await_worker; snapshot | grep -v '^(tierbench' >during; wait $!
echo $? >observed.status
echo 1 >/sys/fs/cgroup/job/cgroup.kill
remove_cgroups job/part job
rm /run/ssd/job
"""


@pytest.fixture(scope="module")
def mechanisms(plain_guest):
    return plain_guest.run(MECHANISMS, {"p.ini": POLICIES})


@pytest.fixture(scope="module")
def batches(three_tier_guest):
    return three_tier_guest.run(BATCHES, {"input.ini": INPUT})


def summary_of(done, name):
    """With each cell's one trial, and the page."""
    summary = guests.summary_of(done, name)
    for cell, trial in zip(summary["cells"], guests.trials_of(done, name)):
        cell["trial"] = trial
    summary["page"] = done.text(f"{name}/report.html")
    return summary


def change(cell, counter):
    begin, end = (cell["trial"]["readings"][edge]["vmstat"][counter] for edge in ("begin", "end"))
    return (end - begin) * 4096


def test_all_give_the_same_checksum(mechanisms):
    cells = summary_of(mechanisms, "policies")["cells"] + summary_of(mechanisms, "together")["cells"]
    assert len(cells) == 6 and len({cell["checksum"] for cell in cells}) == 1
    assert all(cell["acted"] for cell in cells[1:5]) and median(cells[0], "migrate_bytes") == 0


def test_damon_moves_pages_both_ways_and_they_are_counted(mechanisms):
    summary = summary_of(mechanisms, "policies")
    cell = by_policy(summary)["damon"]
    assert change(cell, "pgdemote_kswapd") == change(cell, "pgpromote_success") == 0
    assert median(cell, "demote_bytes") == median(cell, "damon_demote_bytes") > MIB
    assert median(cell, "promote_bytes") == median(cell, "damon_promote_bytes") > 0
    # Had it taken the balloons' pages too, it would have moved more than the workload has.
    assert median(cell, "migrate_bytes") == pytest.approx(change(cell, "pgmigrate_success"), rel=0.25)
    assert median(cell, "demote_bytes") - median(cell, "promote_bytes") < 56 * MIB
    assert "<figcaption>DAMON&#39;s moves" in summary["page"]


def test_hints_move_nothing_but_bring_swapped_pages_in_ahead(mechanisms):
    cell = by_policy(summary_of(mechanisms, "policies"))["swap-only+hinted"]
    assert median(cell, "hint_ahead_bytes") > 10 * MIB and median(cell, "hint_release_bytes") > 10 * MIB
    assert median(cell, "migrate_bytes") == 0
    plain, hinted = summary_of(mechanisms, "swapping")["cells"]
    assert median(hinted, "swap_in_bytes") > MIB and median(hinted, "major_faults") < 0.5 * median(plain, "major_faults")


def test_placed_moves_pages_and_counts_only_those_that_went(mechanisms):
    cell = by_policy(summary_of(mechanisms, "policies"))["placed"]
    assert median(cell, "promote_bytes") > MIB and median(cell, "hint_release_bytes") > MIB and change(cell, "pgpromote_success") == 0
    assert 0.75 < median(cell, "migrate_bytes") / change(cell, "pgmigrate_success") <= 1.01


def test_the_segment_is_locked_protected_and_written_in_batches(mechanisms):
    cell = by_policy(summary_of(mechanisms, "policies"))["swap-only+segmented"]
    assert median(cell, "segment_bytes") == pytest.approx(0.8 * 96 * MIB, abs=8192)
    assert median(cell, "resident_slow_bytes") == pytest.approx(0.8 * 96 * MIB, rel=0.03)
    assert 1 <= median(cell, "segment_flushes") <= 3
    assert median(cell, "demote_bytes") == median(cell, "segment_write_bytes") <= median(cell, "promote_bytes") < median(cell, "app_write_bytes")
    locked = [line for line in mechanisms.text("numa_maps").splitlines() if "bind:1" in line]
    assert len(locked) == 1 and "N1=9830" in locked[0] and "N0=" not in locked[0]


def test_the_accelerator_is_outside_the_tiers(mechanisms):
    cell = summary_of(mechanisms, "together")["cells"][0]
    assert cell["trial"]["tiers"]["fast_bytes"] == pytest.approx(48 * MIB, abs=2 * MIB)
    assert cell["trial"]["readings"]["end"]["cgroup"]["memory_bytes"] < (80 + 16) * MIB
    assert median(cell, "accelerator_hit_share") > 0.2


def test_damon_is_undone_after_a_kill_and_never_taken_from_another(mechanisms):
    assert "Undid" in mechanisms.text("restore.log") and mechanisms.text("after") == mechanisms.text("before")
    policy = next(each for each in mechanisms.load("doctor.json")["policies"] if each["name"] == "damon")
    assert not policy["works"] and "another program" in policy["reason"]


def test_a_prepared_batch_is_lost_unless_it_is_pinned(batches):
    loose, pinned = summary_of(batches, "squeezed")["cells"]
    assert median(loose, "batch_swapped_share") > 0.1 and median(pinned, "batch_swapped_share") == 0
    assert median(loose, "batch_stall_share") > 0 and loose["input_method"] == "io_uring" and loose["checksum"] == pinned["checksum"]
    assert median(pinned, "ssd_read_bytes") - median(pinned, "ssd_refill_bytes") == pytest.approx(median(pinned, "ingest_bytes"), rel=0.1)
    assert median(summary_of(batches, "demoted")["cells"][0], "batch_demoted_share") > 0


def test_direct_ingest_lands_in_the_slow_tier(batches):
    cells = summary_of(batches, "direct")["cells"]
    assert [median(cell, "batch_landed_slow_share") for cell in cells] == [0, 1, 0, 1]
    assert len({cell["checksum"] for cell in cells}) == 1


def test_the_pool_takes_what_would_have_been_swapped(three_tier_guest):
    summary = summary_of(three_tier_guest.run("leave_room 48 32 64; attempt pool p.ini", {"p.ini": POOL}), "pool")
    cell = summary["cells"][0]
    assert (summary["tiers"]["slow_nodes"], summary["tiers"]["pool_nodes"], cell["spec"]["bytes"]) == ([1], [2], 160 * MIB)
    assert cell["trial"]["tiers"]["pool_bytes"] == pytest.approx(64 * MIB, abs=2 * MIB)
    assert median(cell, "resident_pool_bytes") > 32 * MIB
    start, end = (cell["trial"]["readings"][edge]["vmstat"]["nodes"]["1"]["pgdemote_kswapd"] for edge in ("start", "end"))
    assert end > start
    assert median(cell, "demote_from_fast_bytes") + median(cell, "demote_from_slow_bytes") == pytest.approx(median(cell, "demote_bytes"), abs=MIB)


def test_a_command_runs_under_each_policy_with_its_files_apart_from_swap(three_tier_guest):
    done = three_tier_guest.run("mkdir -m 777 /run/ssd/open; attempt command p.ini; rm -r /run/ssd/open", {"p.ini": COMMAND, "job.sh": JOB})
    placed, squeezed, steered = summary_of(done, "command")["cells"]
    assert done.text("command/output-0-0.log").startswith("65534\n")
    assert median(placed, "resident_slow_bytes") == pytest.approx(32 * MIB, abs=4 * MIB)
    for cell in placed, squeezed:
        assert median(cell, "file_write_bytes") == pytest.approx(6 * MIB, rel=0.05) and "other_writes" not in cell["flags"]
        assert median(cell, "ssd_write_bytes") - median(cell, "swap_out_bytes") == pytest.approx(6 * MIB, rel=0.1)
        assert median(cell, "waf_ssd") == median(cell, "swap_out_bytes") / MIB
        assert median(cell, "minor_faults") > 32 * MIB / (2 * MIB)
    assert median(placed, "waf_ssd") == 0 and median(squeezed, "waf_ssd") > 10 and median(squeezed, "swapped_bytes") > 10 * MIB
    assert steered["acted"] and median(steered, "throttle_share") > 0 and median(steered, "proactive_reclaim_bytes") > 0


def test_observing_a_cgroup_changes_nothing(three_tier_guest):
    done = three_tier_guest.run(OBSERVED)
    cell = summary_of(done, "observed")["cells"][0]
    assert done.text("during") == done.text("before")
    assert median(cell, "resident_fast_bytes") + median(cell, "resident_slow_bytes") == pytest.approx(18 * MIB, abs=3 * MIB)
    assert median(cell, "cgroup_write_bytes") == pytest.approx(median(cell, "ssd_write_bytes"), abs=4 * MIB) and median(cell, "ssd_write_bytes") >= MIB
    assert median(cell, "minor_faults") > 100 and median(cell, "waf_system") is None
