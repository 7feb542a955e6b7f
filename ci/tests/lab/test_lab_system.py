"""Changes to the system, their undoing, and the way from a folder to its drives."""

import re

import pytest
from conftest import median
from guests import MIB

pytestmark = pytest.mark.slow

PROFILE = """
[run]
policies = everything
trials = 1
warmup = 0
steps = 20
collectors = unprivileged
[tiers]
fast = 64MiB
slow = 32MiB
[workload]
size = 16MiB
threads = 1
[policy.everything]
base = tpp
placement = interleave
numa_balancing_promote_rate_limit_MBps = 100
hot_threshold_ms = 500
zone_reclaim_mode = 1
watermark_scale_factor = 20
vm.swappiness = 100
lru_gen_enabled = no
lru_gen_min_ttl_ms = 1
transparent_hugepage = never
transparent_hugepage_64kB = madvise
zswap_enabled = yes
zswap_max_pool_percent = 5
zswap_shrinker_enabled = yes
memory_high = 1G
memory_max = 2G
io_max_wbps = 100M
"""

SCRIPT = """
leave_room 64 32
long() { attempt "$@" p.ini --set run.duration=1h --set run.trials=2 --set workload.rate=5 & await_worker; }
settle() { wait; snapshot >"$1.after"; }
snapshot >before

attempt whole p.ini; settle whole
TIERBENCH_YES= attempt unasked p.ini; settle unasked
answer() { echo "$2" | TIERBENCH_YES= script -qec "tierbench run p.ini -o $1" /dev/null >"$1.log"; echo $? >"$1.status"; }
answer declined n; settle declined
answer agreed y; settle agreed
sed -i 's/"complete"/"running"/; s/nvme0n1/nvme7n1/' agreed/manifest.json; : >agreed/trials.jsonl
attempt renumbered p.ini -o agreed --resume; settle renumbered; cp -r agreed renumbered
attempt no-room p.ini --set tiers.swap=1T; settle no-room

long terminated
snapshot >during
attempt second p.ini
kill -TERM "$(pid_of tierbench)"; settle terminated

long popped; kill -KILL "$(pid_of tierbench-hold)"; settle popped

attempt tampered p.ini --set run.duration=5s --set workload.rate=5 & await_worker
echo 1 >/proc/sys/vm/swappiness; settle tampered

long killed; kill -KILL "$(pid_of tierbench)"; wait
while pid_of 'tierbench*' >/dev/null; do sleep 0.1; done
snapshot >abandoned
tierbench run p.ini --dry-run >/dev/null 2>pending.log
tierbench restore >restore.log; settle killed

long again; kill -KILL "$(pid_of tierbench)"; wait
attempt next quick --set workload.distribution=zipf --set workload.size=1M --set run.trials=1 --set run.warmup=0 \\
    --set run.steps=1
settle next

echo y >/sys/module/zswap/parameters/enabled
attempt zswap p.ini --set run.policies=swap-only --set workload.size=120M
echo n >/sys/module/zswap/parameters/enabled; settle zswap
"""


@pytest.fixture(scope="module")
def guest(plain_guest):
    return plain_guest.run(SCRIPT, {"p.ini": PROFILE})


@pytest.mark.parametrize("name, status, message", [
    ("whole", 0, "valid"), ("unasked", 2, "add --yes"), ("no-room", 3, "the swap file needs 1.00 TiB"),
    ("declined", 2, "Go ahead? [y/N]"), ("agreed", 0, "Go ahead? [y/N]"), ("renumbered", 0, "was resumed"),
    ("terminated", 3, "interrupted by SIGTERM"), ("popped", 3, "balloon on node 0 died"),
    ("tampered", 3, "swappiness reads '1', not '100'"), ("killed", 137, "everything"),
    ("next", 0, "that a killed run had left"), ("zswap", 3, "zswap took pages"),
])
def test_the_machine_is_left_as_found(guest, name, status, message):
    assert int(guest.text(f"{name}.status")) == status and message in guest.text(f"{name}.log")
    assert guest.text(f"{name}.after") == guest.text("before")
    assert (guest.folder / name).exists() == (name not in ("unasked", "declined", "no-room"))


def test_there_was_something_to_undo(guest):
    for part in ".swap", "32767", "/sys/fs/cgroup/tierbench-", "journal.json", "swappiness:100", "node0:13", "[never]":
        assert part in guest.text("during") and part in guest.text("abandoned")
    assert guest.text("restore.log").startswith("Undid") and "another tierbench run" in guest.text("second.log")
    assert guest.load("next/summary.json")["platform"]["knobs"]["demotion_enabled"] == "false"
    assert "tierbench restore" in guest.text("pending.log")
    assert "WARNING   zswap is on" in guest.text("zswap.log")
    knobs = guest.load("whole/summary.json")["cells"][0]["knobs"]
    assert len(knobs) == 17 and (knobs["lru_gen_enabled"], knobs["memory_high"]) == ("0x0000", str(1 << 30))


def test_a_knob_that_is_changed_meanwhile_invalidates_the_cell(guest):
    assert guest.load("tampered/summary.json")["cells"][0]["status"] == "invalid"


def test_swap_is_followed_through_partitions_dm_md_and_multipath(rough_guest):
    done = rough_guest.run("""
        set -e
        load_modules dm_mod raid0
        echo , | sfdisk -q "/dev/$(disk plain)"
        mdadm --create /dev/md0 --quiet --run --level 0 --chunk 64 --raid-devices 2 "/dev/$(disk plain)p1" "/dev/$(disk multi)"
        dmsetup --noudevsync create top --table '0 600000 linear /dev/md0 0'
        mkfs.ext4 -q -O ^has_journal -E lazy_itable_init=0,nodiscard /dev/dm-0
        mkdir '/run/my ssd'
        mount /dev/dm-0 '/run/my ssd'
        ls /sys/block >disks
        tierbench run ledger --lab-sizes -o out --set 'tiers.ssd=/run/my ssd'
        umount '/run/my ssd'
        dmsetup --noudevsync remove top
        mdadm --quiet --stop /dev/md0
        rm -rf /run/mdadm
        """)
    summary = done.load("out/summary.json")
    assert sum("c" in name for name in done.text("disks").split()) == 2, "the drive has not two paths"
    assert sorted(drive["serial"] for drive in summary["tiers"]["drives"]) == ["multi", "plain"]
    for metric in "ssd_write_bytes", "smart_write_bytes", "cgroup_write_bytes":
        assert median(summary["cells"][0], metric) == pytest.approx(64 * MIB, rel=0.02), metric


def test_a_trial_starts_with_watermarks_that_suit_its_tiers_and_a_fresh_promotion_threshold(plain_guest):
    """A factor of 500 on these small nodes is as coarse, beside the tiers, as the usual 10 is on a server's."""
    done = plain_guest.run("""
        echo 500 >/proc/sys/vm/watermark_scale_factor; echo 2 >/proc/sys/kernel/numa_balancing
        attempt out p.ini
        cat /proc/sys/vm/watermark_scale_factor /proc/sys/kernel/numa_balancing >afterwards
        echo 10 >/proc/sys/vm/watermark_scale_factor; echo 1 >/proc/sys/kernel/numa_balancing
        """, {"p.ini": "[run]\npolicies = tpp\ntrials = 1\ncollectors = unprivileged\n[tiers]\nfast = 48MiB\nslow = 48MiB\n[workload]\ntype = command\n"
                       "command = cp /proc/zoneinfo /run/tierbench/journal.json .\n"})
    summary = done.load("out/summary.json")
    assert done.text("afterwards") == "500\n2\n" and summary["cells"][0]["status"] == "valid"
    zones = re.findall(r"min +(\d+)\n +low +\d+\n +high +(\d+)\n(?: +promo.*\n)? +spanned.*\n +present.*\n +managed +(\d+)", done.text("zoneinfo"))
    low, high, managed = max((tuple(map(int, zone)) for zone in zones), key=lambda zone: zone[2])
    assert high - low <= max(low / 2, 0.1 * 48 * MIB / 4096) + 64 < 0.1 * managed
    # The kernel forgets its threshold when promotion goes from off to on.
    assert [entry["value"] for entry in done.load("journal.json") if entry["path"].endswith("/numa_balancing")] == ["2", "0"]
    assert summary["platform"]["knobs"]["page-cluster"] == "3" and summary["platform"]["knobs"]["vma_ra_enabled"] == "true"
