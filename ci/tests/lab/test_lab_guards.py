"""Guards, neighbours and refusals, on a real kernel with drives that really misbehave."""

import json
import re

import pytest
from conftest import median
from guests import MIB, status_of

pytestmark = pytest.mark.slow
WRITE_RATE = 40 * MIB

PROFILE = """
[run]
policies = swap-only
trials = 1
warmup = 0
steps = 20
collectors = unprivileged
[tiers]
fast = 64MiB
slow = 32MiB
[workload]
size = 8MiB
threads = 1
"""

# A run that only has to last while something is done to it is paced, and so costs little.
PRELUDE = """
leave_room 64 32
try() { name=$1; shift; attempt "$name" p.ini "$@"; }
begin() { try "$@" & job=$!; await_worker; }
long() { begin "$@" --set run.duration=1h --set workload.rate=5; }
settle() { [ -z "${job:-}" ] || wait "$job"; job=; snapshot >"$1.after"; }
"""

DRIVES = PRELUDE + """
mount_drive() { mkdir "/run/$1"; mount -t "$2" "/dev/$(disk "$1")" "/run/$1"; }
mount_drive failing ext4; mount_drive worn ext4; mount_drive old ext2
mkdir /run/small; mount -t tmpfs -o size=48M small /run/small
snapshot >before

try budget --set workload.size=160M --set run.duration=1h --set run.write_budget=120M; settle budget
try over-budget --set workload.size=200M --set run.write_budget=20M; settle over-budget
try errors --set tiers.ssd=/run/failing --set workload.size=140M --set run.duration=1h; settle errors
try filesystem --set tiers.ssd=/run/old; settle filesystem
try hot --set tiers.ssd_temperature_max=40; settle hot
try worn --set tiers.ssd=/run/worn; settle worn
tierbench doctor --json --set tiers.ssd=/run/worn >doctor.json
long warning --set tiers.ssd=/run/worn --set tiers.ssd_warnings=new; : >cue; settle warning

long full -o /run/small/out --set run.min_free=16M
# Stopped, so that it next sees the disk with no room at all.
kill -STOP "$(pid_of tierbench)"; cat /dev/zero >/run/small/filler 2>/dev/null; kill -CONT "$(pid_of tierbench)"
wait $job; job=; cp -r /run/small/out full; rm -r /run/small/*; settle full
long ssd-full; fallocate -l $(($(stat -f -c '%a * %S' /run/ssd) - 8000000)) /run/ssd/filler
wait $job; job=; rm /run/ssd/filler; settle ssd-full
printf '[run]\\ntrials=3\\nmin_free=16M\\n[workload]\\ntype=command\\ntimeout=20s\\ncommand=yes\\n' >flood.ini
attempt flood flood.ini -o /run/small/out; cp /run/small/out/summary.json flood.json
umount /run/failing /run/worn /run/old /run/small
"""

# The drive is so slow that the part which goes to swap takes longer than the watchdog allows a step.
LONG_FILL = PRELUDE + """
snapshot >before
try long-fill --set workload.size=190M --set run.watchdog=4s; settle long-fill
"""

NEIGHBOURS = PRELUDE + """
mkfifo /dev/shm/ask /dev/shm/answer
sh -c 'hoard=$(seq 300000); while read -r line <&3; do echo "$line ${#hoard}" >&4; done' 3<>/dev/shm/ask 4<>/dev/shm/answer &
ask() { echo "$1" >/dev/shm/ask; timeout 60 head -n 1 /dev/shm/answer >>answers; }
ask before
snapshot >before

swapped_in() { sed -n 's/pswpin //p' /proc/vmstat; }
enough=$(($(swapped_in) + 2000))
begin thrash --set run.duration=1h --set workload.size=150M --set run.policies=tpp
until [ "$(swapped_in)" -gt $enough ]; do sleep 0.5; done
ask thrash; kill -HUP "$(pid_of tierbench)"; settle thrash
try oom --set tiers.swap=0 --set sweep.workload.size=300M,8M; settle oom; ask oom
begin shot --set run.duration=4s --set workload.rate=5 --set sweep.workload.dim=8,16
kill -KILL "$(pid_of tierbench-worke)"; settle shot
try watermarks --set policy.watermark_scale_factor=2000; settle watermarks

long moved --set tiers.fast=75% --set tiers.slow=100%
mkdir /sys/fs/cgroup/elsewhere; echo 1 >/sys/fs/cgroup/elsewhere/cpuset.mems
pid_of tierbench-hold >/sys/fs/cgroup/elsewhere/cgroup.procs
wait $job; job=; rmdir /sys/fs/cgroup/elsewhere; settle moved
leave_room 120 32
begin squeezed --set tiers.fast=120M --set run.duration=5s --set workload.rate=5
# Stopped, so that the trial cannot end before the neighbour has taken its share.
kill -STOP "$(pid_of tierbench)"; head -c 80000000 /dev/zero >/dev/shm/hog; kill -CONT "$(pid_of tierbench)"
wait $job; job=; rm /dev/shm/hog; settle squeezed
leave_room 64 32

for name in numad tuned systemd-oomd; do cp /bin/sleep /dev/shm/$name; /dev/shm/$name 1000 & noisy="${noisy:-} $!"; done
sh -c 'while :; do :; done' & noisy="$noisy $!"
sh -c 'while :; do dd if=/dev/zero of=/run/ssd/noise bs=1M count=4 oflag=direct 2>/dev/null; done' &
# An emulated CPU loses ticks, and that loss would hide the neighbours beside a worker that never rests.
try noisy --set run.duration=3s --set workload.rate=5; kill $noisy $!; wait $noisy $!; sleep 1; rm /run/ssd/noise; settle noisy

# DAMON moves all that it finds on node 0 to node 1, and no demotion counter moves.
printf '[run]\\ntrials=1\\nwarmup=0\\nduration=8s\\n[workload]\\nsize=32M\\nthreads=1\\nrate=5\\n' >damon.ini
damon=/sys/kernel/mm/damon/admin/kdamonds
put() { echo "$2" >"$damon/$1"; }
put nr_kdamonds 1; put 0/contexts/nr_contexts 1; damon=$damon/0/contexts/0
put operations paddr; put targets/nr_targets 1; put targets/0/regions/nr_regions 1
put targets/0/regions/0/start $((1 << 20)); put targets/0/regions/0/end $((384 << 20))
put schemes/nr_schemes 1; put schemes/0/target_nid 1
for limit in sz nr_accesses age; do put schemes/0/access_pattern/$limit/max 4000000000; done
put monitoring_attrs/intervals/sample_us 100000; put monitoring_attrs/intervals/aggr_us 400000; put ../../state on
attempt damon damon.ini & job=$!
await_worker; sleep 2; put schemes/0/action migrate_cold; put ../../state commit; wait $job; job=; put ../../state off
put ../../../nr_kdamonds 0
"""

CALLER = PRELUDE + """
enter_cgroup caller; caller=/sys/fs/cgroup/caller
echo 0 >$caller/cpuset.mems; try hidden; echo 0-1 >$caller/cpuset.mems
echo 100M >$caller/memory.max; try limited
echo max >$caller/memory.max; remove_cgroups caller
"""


def test_what_a_cpuset_or_a_memory_limit_forbids_is_refused(rough_guest):
    tool = rough_guest.run(CALLER, {"p.ini": PROFILE})
    assert status_of(tool, "hidden") == 3 and "cpuset excludes node 1" in tool.text("hidden.log")
    assert status_of(tool, "limited") == 3 and "cgroup is limited to 100 MiB" in tool.text("limited.log").splitlines()[-1]


UNPRIVILEGED = """
as_nobody() { /usr/bin/setpriv --reuid 65534 --regid 65534 --clear-groups "$@"; }
printf '[run]\\ntrials=1\\nwarmup=0\\nsteps=20\\n[workload]\\nsize=4M\\n' >plain.ini
echo 2 >/proc/sys/kernel/io_uring_disabled
as_nobody tierbench doctor --json >nobody.json
as_nobody tierbench run p.ini -o /dev/shm/refused 2>refused.log
as_nobody tierbench run plain.ini -o /dev/shm/nobody --set run.policies=default,tpp >/dev/null 2>&1; echo $? >nobody.status
cp -r /dev/shm/nobody .
as_nobody sh -c 'mkdir /dev/shm/forged; echo "[{\\"change\\": \\"file\\", \\"path\\": \\"$PWD/p.ini\\"}]" >/dev/shm/forged/journal.json'
TIERBENCH_STATE_DIR=/dev/shm/forged tierbench restore 2>forged.log
echo 0 >/proc/sys/kernel/io_uring_disabled
"""

OWN_SWAP = PRELUDE + """
load_modules zram
echo 256M >/sys/block/zram0/disksize; mkswap /dev/zram0 >/dev/null; /usr/sbin/swapon -p 100 /dev/zram0
fallocate -l 16M /run/ssd/own; chmod 600 /run/ssd/own; mkswap /run/ssd/own >/dev/null; swapon /run/ssd/own
tierbench doctor --json >swap.json
try beside --set workload.size=130M
try spill --set workload.size=150M --set tiers.swap=16M
cat /proc/swaps >swaps
swapoff /dev/zram0 /run/ssd/own; rm /run/ssd/own; rmmod zram
"""


@pytest.fixture(scope="module")
def drives(rough_guest):
    def warn_again():
        rough_guest.monitor("qom-set", path="/machine/peripheral/worn", property="smart_critical_warning", value=4 | 1)

    return rough_guest.run(DRIVES, {"p.ini": PROFILE}, write_rate=WRITE_RATE, on_cue=warn_again)


@pytest.fixture(scope="module")
def neighbours(rough_guest):
    return rough_guest.run(NEIGHBOURS, {"p.ini": PROFILE})


def test_a_command_that_floods_its_log_leaves_room_for_the_report(drives):
    assert status_of(drives, "flood") == 3 and drives.load("flood.json")["stopped_by"] == "disk-space"


def outcome(name, *scripts):
    """The script that ran a case, and the case's exit status; it must have left nothing behind."""
    done = next(each for each in scripts if (each.folder / f"{name}.status").exists())
    assert done.text(f"{name}.after") == done.text("before")
    return done, status_of(done, name)


@pytest.mark.parametrize("name, guard, message", [
    ("budget", "write-budget", "the write budget of 120 MiB is used up"),
    ("errors", "drive-errors", "I/O error"),
    ("warning", "drive-warning", "critical warning 0x1 (spare capacity is low)"),
    ("full", "disk-space", "/run/small has 0 B of free space"),
    ("ssd-full", "disk-space", "/run/ssd has"),
    ("moved", "balloon", "the balloon on node 0 was moved"),
    ("thrash", "signal", "interrupted by SIGHUP"),
])
def test_a_guard_stops_the_run_and_names_itself(drives, neighbours, name, guard, message):
    guest, status = outcome(name, drives, neighbours)
    summary = guest.load(f"{name}/summary.json")
    assert (status, summary["status"], summary["stopped_by"]) == (3, "partial", guard) and message in summary["reason"]
    assert summary["cells"][0]["status"] == "aborted" and "start" in guest.load(f"{name}/trials.jsonl")["readings"]
    assert "The run is partial" in guest.text(f"{name}/report.html")


@pytest.mark.parametrize("name, message", [
    ("over-budget", "cannot fit its write budget"), ("filesystem", "is on ext2, which cannot hold a swap file"),
    ("hot", "is 50 C, and its limit is 40 C"), ("worn", "critical warning 0x4 (reliability is degraded)"),
    ("watermarks", "too small for its nodes' watermarks"),
])
def test_a_run_is_refused_before_anything_changes(drives, neighbours, name, message):
    guest, status = outcome(name, drives, neighbours)
    assert status == 3 and message in guest.text(f"{name}.log") and not (guest.folder / name).exists()


def test_the_budgets_overshoot_is_stated_and_bounded(drives):
    summary = drives.load("budget/summary.json")
    stated = re.search(r"exceeded by ([\d.]+) (\w+)", summary["reason"])
    over = summary["written_bytes"] - 120 * MIB
    assert float(stated[1]) * {"B": 1, "KiB": 1024, "MiB": MIB}[stated[2]] == pytest.approx(over, rel=0.01, abs=65536)
    assert 0 < over < WRITE_RATE


def test_a_long_fill_is_no_hang(rough_guest):
    guest, status = outcome("long-fill", rough_guest.run(LONG_FILL, {"p.ini": PROFILE}, write_rate=16 * MIB))
    assert status == 0 and guest.load("long-fill/trials.jsonl")["worker"]["fill_ns"] > 4e9


@pytest.mark.parametrize("name, reason", [("oom", "ran out of memory"), ("shot", "the worker was killed by SIGKILL")])
def test_the_run_goes_on_without_its_worker(neighbours, name, reason):
    guest, status = outcome(name, neighbours)
    summary = guest.load(f"{name}/summary.json")
    assert (status, summary["status"]) == (3, "complete") and reason in summary["cells"][0]["reason"]
    assert [cell["status"] for cell in summary["cells"]] == ["aborted", "valid"]


def test_a_bystander_survives_and_keeps_answering(neighbours):
    assert neighbours.text("answers").splitlines() == [f"{when} 1988894" for when in ("before", "thrash", "oom")]


def test_neighbours_are_never_credited_in_silence(drives, neighbours):
    guest, status = outcome("noisy", neighbours)
    summary = guest.load("noisy/summary.json")
    cell = summary["cells"][0]
    assert status == 0 and {"other_writes", "busy"} <= set(cell["flags"])
    assert median(cell, "ssd_other_write_bytes") == pytest.approx(median(cell, "ssd_write_bytes"), abs=MIB)
    for name in "numad", "tuned", "systemd-oomd":
        assert f"WARNING   {name} is running" in guest.text("noisy.log") and f"{name} is running" in guest.text("noisy/report.html")
    assert outcome("squeezed", neighbours)[1] == 3
    assert "the tier sizes changed during the trial: other programs took" in guest.load("squeezed/summary.json")["cells"][0]["reason"]
    assert "critical warning 0x4" in json.dumps(drives.load("doctor.json")["problems"])


def test_pages_that_damon_moves_do_not_look_free(neighbours):
    summary = neighbours.load("damon/summary.json")
    cell = summary["cells"][0]
    assert median(cell, "demote_bytes") == 0 and median(cell, "resident_slow_bytes") > 16 * MIB
    assert median(cell, "migrate_other_bytes") > 16 * MIB and "other_migration" in cell["flags"]
    assert "kdamond.0 is running" in summary["notices"][0]


def test_an_unprivileged_user(rough_guest):
    guest = rough_guest.run(UNPRIVILEGED, {"p.ini": PROFILE})
    default, tpp = guest.load("nobody/summary.json")["cells"]
    assert guest.text("nobody.status") == "0\n" and default["status"] == "valid" and "needs root" in tpp["reason"]
    assert "perf_event_paranoid" in default["metrics"]["tlb_flush_share"]["reason"]
    assert "run as root" in default["metrics"]["smart_write_bytes"]["reason"] and "needs root" in guest.text("refused.log")
    found = guest.load("nobody.json")
    assert found["can_demote"] and "io_uring_disabled is 2" in json.dumps(found["problems"])
    assert "cannot be trusted" in guest.text("forged.log") and (guest.folder / "p.ini").exists()


def test_the_machines_own_swap_stays_on_and_spill_to_it_is_invalid(rough_guest):
    guest = rough_guest.run(OWN_SWAP, {"p.ini": PROFILE})
    assert [(area["kind"], [drive["serial"] for drive in area["drives"]]) for area in guest.load("swap.json")["swap"]] == [
        ("zram", []), ("nvme", ["tierbench-lab"])]
    beside, spill = (guest.load(f"{name}/summary.json")["cells"][0] for name in ("beside", "spill"))
    assert beside["status"] == "valid" and beside["whole_trial"]["swap_out_bytes"][0] > 10 * MIB
    assert spill["status"] == "invalid" and "another swap device" in spill["reason"]
    assert [line.split()[0] for line in guest.text("swaps").splitlines()[1:]] == ["/dev/zram0", "/run/ssd/own"]


def test_linux_6_1_with_one_tier_a_cxl_card_and_no_psi(one_tier_guest):
    guest = one_tier_guest.run("""
        leave_room 64 32
        load_modules cxl_pci cxl_acpi cxl_mem 2>/dev/null
        until [ -e /sys/bus/cxl/devices/mem0 ]; do sleep 0.1; done
        tierbench doctor --json --capture /dev/shm/copy >live.json
        tierbench doctor --json --sysroot /dev/shm/copy >copy.json
        attempt out p.ini --set run.policies=tpp,slow-only
        """, {"p.ini": PROFILE})
    live, copy = guest.load("live.json"), guest.load("copy.json")
    assert live["can_demote"] is False and [node["tier"] for node in live["nodes"]] == [4, 4]
    for found in live, copy:
        assert all(part in json.dumps(found["problems"]) for part in ("same memory tier as DRAM", "psi=1", "mem0 is present"))
    card = live["cxl_devices"][0]
    assert (card["serial"], card["pmem_bytes"], card["nodes"]) == ("0x1234", 256 * MIB, []) and card["firmware"]
    assert card["negotiated_link"]["lanes"] >= 1 and copy["cxl_devices"] == live["cxl_devices"]
    tpp, placed = guest.load("out/summary.json")["cells"]
    assert guest.text("out.status") == "0\n" and "does not rank the slow nodes in a lower tier" in tpp["reason"]
    assert median(placed, "resident_slow_bytes") == 8 * MIB and "psi=1" in placed["metrics"]["psi_memory_some_share"]["reason"]
