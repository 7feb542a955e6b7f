"""The access shares against a known truth on a real kernel, and the policies that they tell apart."""

import pytest
from conftest import by_policy, median
from guests import MIB, summary_of, trials_of

pytestmark = pytest.mark.slow

KNOWN = """
[run]
policies = swap-only
trials = 1
warmup = 0
duration = 3s
collectors = unprivileged
[tiers]
fast = 96MiB
slow = 96MiB
[workload]
dim = 32
threads = 1
update_ratio = 0
[workload.uniform]
size = 64MiB
distribution = uniform
slow_start = 30%
[workload.hot]
size = 64MiB
alpha = 1.1
layout = packed
slow_start = 0.78125%
[workload.swapping]
size = 224MiB
batch = 32
distribution = uniform
"""

# Training uses next to no rows, so any others that moved would be the doing of the sampling.
ARMED = """
[run]
policies = tpp+fast-scan
trials = 1
warmup = 0
duration = 6s
placement_hz = 1000000
collectors = unprivileged
[policy]
scan_delay_ms = 10
[tiers]
fast = 96MiB
slow = 96MiB
[workload]
size = 64MiB
batch = 8
threads = 1
alpha = 20
layout = packed
slow_start = 100%
"""

NEWER = """
[run]
policies = tmo-anon, zswap-only, node-reclaim, interleave-auto
trials = 1
warmup = 0
duration = 2s
collectors = unprivileged
[policy.zswap-only]
; Only just too little: the kernel holds a cgroup back by the square of its excess.
memory_high = 44MiB
demotion_enabled = no
[tiers]
fast = 96MiB
slow = 32MiB
[workload]
size = 44MiB
batch = 8
threads = 1
rate = 100
"""

# The hot rows start in the slow tier, and cold ones fill the fast tier.
TUNED = """
[run]
policies = damon-tuned
trials = 1
warmup = 0
duration = 24s
collectors = unprivileged
[policy]
damon_interval = 100ms
damon_cold_age = 200ms
damon_cpu = 50%
damon_free = 40%
[tiers]
fast = 48MiB
slow = 96MiB
[workload]
size = 72MiB
batch = 64
threads = 1
alpha = 1.1
layout = packed
slow_start = 30%
"""


@pytest.fixture(scope="module")
def done(three_tier_guest):
    return three_tier_guest.run("attempt known known.ini; attempt armed armed.ini; attempt newer newer.ini; attempt tuned tuned.ini",
                                {"known.ini": KNOWN, "armed.ini": ARMED, "newer.ini": NEWER, "tuned.ini": TUNED})


def test_the_shares_match_a_placement_by_hand(done):
    uniform, hot, _ = summary_of(done, "known")["cells"]
    weights = [rank ** -1.1 for rank in range(1, 64 * MIB // 128 + 1)]
    for cell, slow in (uniform, 0.3), (hot, sum(weights[:4096]) / sum(weights)):
        assert [median(cell, f"{place}_access_share") for place in ("fast", "slow", "pool", "ssd")] == pytest.approx([1 - slow, slow, 0, 0], abs=0.03)
        assert median(cell, "modelled_slowdown") == pytest.approx(1 + 1.5 * slow, abs=0.05)
    assert hot["row_heat"][0]["slow"] > 0.7 and hot["row_heat"][2]["slow"] < 0.01


def test_uniform_lookups_find_their_rows_where_the_pages_are(done):
    cell, trial = summary_of(done, "known")["cells"][2], trials_of(done, "known")[2]
    edges = [trial["readings"][edge]["residency"] for edge in ("begin", "end")]
    assert median(cell, "ssd_access_share") == pytest.approx(median(cell, "swap_in_bytes") / 4096 / median(cell, "lookups"), abs=0.03)
    # The fast tier's share moves during the window, and not at an even pace.
    least, most = sorted(edge["nodes"]["0"] / edge["sampled"] for edge in edges)
    assert least - 0.03 < median(cell, "fast_access_share") < most + 0.03
    assert median(cell, "ssd_access_share") > 0.05


def test_looking_at_a_page_does_not_promote_it(done):
    """One page is hot. The 2,048 that are watched for ping-pong, and those of the heat map, are never used."""
    [cell], [trial] = summary_of(done, "armed")["cells"], trials_of(done, "armed")
    assert median(cell, "fast_access_share") > 0.1, "the scanner came round, and the hot page went up"
    assert cell["whole_trial"]["promote_bytes"][0] < MIB and cell["row_heat"][2]["slow"] > 0.99
    assert trial["readings"]["end"]["work"]["served_samples"] > 10000


def test_the_newer_mechanisms_act_or_say_which_kernel_they_need(done):
    cells = by_policy(summary_of(done, "newer"))
    assert cells["tmo-anon"]["controllers"]["tmo"]["swappiness"] == "200" and median(cells["tmo-anon"], "swap_out_bytes") > 0
    zswap = cells["zswap-only"]
    assert zswap["knobs"]["zswap_writeback"] == "0" and zswap["status"] == "valid" and zswap["whole_trial"]["swap_out_bytes"] == [0]
    assert trials_of(done, "newer")[1]["readings"]["end"]["cgroup"]["events"]["high"] > 0, "the kernel tried to reclaim"
    for policy, version in ("node-reclaim", "6.17"), ("interleave-auto", "6.16"):
        assert cells[policy]["status"] == "skipped" and f"Linux {version} or later" in cells[policy]["reason"]


def test_damon_tunes_its_quotas_until_pages_move_both_ways(done):
    [cell] = summary_of(done, "tuned")["cells"]
    assert cell["controllers"]["damon"]["free"] == 0.4 and median(cell, "damon_demote_bytes") > MIB, "from a quota of one byte; how soon depends on the host's load"
    assert median(cell, "damon_promote_bytes") > 0, "how much depends on where its regions happen to split"


def test_on_hot_set_promotion_wins_and_slow_memory_loses(three_tier_guest):
    shorter = " ".join(f"--set {key}=1500" for key in ("run.warmup_steps", "run.steps", "workload.phase_steps"))
    summary = summary_of(three_tier_guest.run(f"attempt out hot-set --lab-sizes --set run.trials=1 --set run.collectors=unprivileged {shorter}"), "out")
    slow, demote, tpp = summary["cells"]
    assert summary["findings"][0]["ranking"][-1][-1] == "slow-only" and median(slow, "fast_access_share") == 0
    assert median(tpp, "fast_access_share") > median(demote, "fast_access_share") + 0.15 and median(tpp, "best_fast_access_share") > 0.85
    assert median(tpp, "pingpong_bytes") > median(demote, "pingpong_bytes") == 0
    assert "never rose" in demote["metrics"]["recovery_ns"]["reason"]
