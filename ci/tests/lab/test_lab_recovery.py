"""SIGKILL at any moment, then `restore`: the machine must be just as it was."""

import random

import pytest
from conftest import BUILD

pytestmark = pytest.mark.slow

# One change of each kind, with balloons that are quick to inflate.
PROFILE = """
[run]
policies = mixed
trials = 1
warmup = 0
steps = 5
collectors = unprivileged
[tiers]
fast = 95%
slow = 95%
[workload]
size = 2MiB
threads = 1
[policy.mixed]
base = tpp
placement = interleave
transparent_hugepage = never
memory_high = 1G
"""

# The run is started as systemd starts a service with Delegate=yes, so it moves itself too.
PRELUDE = """
enter_cgroup unit
out=$PWD
cp p.ini kill_at.so /dev/shm && cd /dev/shm
snapshot >"$out/before"
# check NAME STATUS: logs what restore does, and keeps any difference that it leaves.
check() {
    tierbench restore >restore.log 2>&1
    echo "$1 $2 $? $(tr '\\n' ' ' <restore.log)" >>log
    snapshot >after
    cmp -s after before || cp after "$out/differs-$1"
    rm -rf result
}
cp "$out/before" .
"""

AT_EVERY_STEP = PRELUDE + """
status=137 moment=0
while [ $status = 137 ]; do
    moment=$((moment + 1))
    KILL_AT=$moment LD_PRELOAD=$PWD/kill_at.so tierbench run p.ini -o result >run.log 2>&1
    status=$?
    cat /run/tierbench/journal.json >>journals 2>/dev/null
    check $moment $status
done
cp log journals run.log "$out"
remove_cgroups unit
"""

# Moments are thousandths of the time for which a run has changes on record. One that comes too
# late is no test, so it is tried again, earlier.
AT_RANDOM = PRELUDE + """
journal=/run/tierbench/journal.json
now() { read -r seconds _ </proc/uptime; now=${seconds%%.*}${seconds#*.}; }
for _ in cold warm; do
    tierbench run p.ini -o result >run.log 2>&1 &
    until [ -e $journal ] || [ -e result/summary.json ]; do usleep 20000; done
    now; start=$now
    while [ -e $journal ]; do usleep 20000; done
    now; span=$((now - start))
    wait $!; check whole $?
done
for moment in %s; do
    delay=$((span * moment * 10)) late=yes
    while [ $late = yes ]; do
        KILL_AFTER_US=$((delay + 1)) LD_PRELOAD=$PWD/kill_at.so tierbench run p.ini -o result >run.log 2>&1
        status=$?
        [ ! -e $journal ] || late=no
        check $moment $status
        delay=$((delay * 8 / 10))
    done
done
cp log "$out"
remove_cgroups unit
""" % " ".join(map(str, random.Random(3).sample(range(1000), 50)))


def run(guest, script):
    tool = guest.run(script, {"p.ini": PROFILE, "kill_at.so": (BUILD / "unit/kill_at.so").read_bytes()})
    tool.log = [line.split(maxsplit=3) for line in tool.text("log").splitlines()]
    return tool


def assert_restored(guest):
    assert "tierbench-" not in guest.text("before") and "/unit" in guest.text("before")
    for path in guest.folder.glob("differs-*"):
        assert path.read_text() == guest.text("before"), path.name
    assert {restored for _, _, restored, _ in guest.log} == {"0"}


def test_a_kill_at_every_journalled_step(plain_guest):
    guest = run(plain_guest, AT_EVERY_STEP)
    assert_restored(guest)
    assert [status for _, status, _, _ in guest.log] == ["137"] * (len(guest.log) - 1) + ["0"], guest.text("run.log")
    for kind in "knob", "controller", "cgroup", "leaf", "process", "swap", "file":
        assert f'"change": "{kind}"' in guest.text("journals")
    assert len(guest.log) > 30 and "/sys/fs/cgroup/unit/tierbench-" in guest.text("journals")


@pytest.mark.long
def test_a_kill_at_fifty_random_moments(plain_guest):
    guest = run(plain_guest, AT_RANDOM)
    assert_restored(guest)
    undone = [said for _, status, _, said in guest.log if status == "137" and "Undid" in said]
    assert len(undone) == 50 and len(set(undone)) > 2
