"""The KV cache on a real kernel with three tiers."""

import pytest
from conftest import by_policy, median
from guests import summary_of

pytestmark = pytest.mark.slow

# SMART counts every write to the drive. So the rules have a run of their own, in which there is no swap,
# and what earlier scripts wrote is flushed first.
SCRIPT = """
sync
leave_room 64 48
short="kvcache --lab-sizes --set run.trials=1 --set workload.requests=700 --set workload.conversations=150"
attempt rules $short --set run.policies=kv-write-through,kv-write-back,kv-write-reused
attempt plain $short --set run.policies=tpp
attempt harmed kvcache --lab-sizes --set run.policies=kv-write-through --set run.trials=1 --set workload.requests=100k &
until [ -e harmed.status ]; do
	for file in /proc/$(pid_of tierbench-worke)/fd/*; do
		case $(readlink "$file") in "$TIERBENCH_SSD"/*) dd if=/dev/zero of="$file" bs=1M count=32 oflag=direct conv=notrunc 2>/dev/null ;; esac
	done
	sleep 1
done
"""


@pytest.fixture(scope="module")
def runs(kmem_guest):
    return kmem_guest.run(SCRIPT)


def test_the_caches_own_count_of_writes_is_smarts(runs):
    cells = by_policy(summary_of(runs, "rules"))
    for rule in "kv-write-through", "kv-write-back":
        assert median(cells[rule], "kv_drive_write_bytes") == pytest.approx(median(cells[rule], "smart_write_bytes"), rel=0.02)
    through, back, reused = (median(cells[f"kv-write-{rule}"], "kv_drive_write_bytes") for rule in ("through", "back", "reused"))
    assert through > back > 3 * reused > 0


def test_every_policy_has_hits_on_every_tier(runs):
    cells = by_policy(summary_of(runs, "rules")) | by_policy(summary_of(runs, "plain"))
    for cell in cells.values():
        shares = [median(cell, f"kv_{tier}_hit_share") for tier in ("fast", "slow", "ssd")]
        assert min(shares) > 0 and sum(shares) == pytest.approx(median(cell, "kv_hit_share")) and median(cell, "kv_drive_life_days") > 0
    assert median(cells["tpp"], "kv_hit_share") == median(cells["kv-write-back"], "kv_hit_share") > median(cells["kv-write-reused"], "kv_hit_share")


def test_a_corrupted_block_exits_4(runs):
    assert "came back wrong from the drive" in summary_of(runs, "harmed", status=4)["finding"]
