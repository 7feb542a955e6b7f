"""A nightly gate on a real kernel catches a real regression."""

import pytest

# The table fits in the two tiers, unless the kernel would rather swap than leave the first.
PROFILE = """
[run]
policies = default
warmup_steps = 50
steps = 100
[tiers]
fast = 32MiB
slow = 96MiB
[workload]
size = 64MiB
batch = 64
threads = 1
distribution = uniform
"""

NIGHTS = """
leave_room 32 96
night() {
	%s $2 store fits.ini --set run.trials=$1 >>nights.log 2>&1
	echo $? >>statuses
}
export TIERBENCH=$(command -v tierbench)
night 2 --pin
echo 7 >/proc/sys/vm/zone_reclaim_mode
night 5 ""
echo 0 >/proc/sys/vm/zone_reclaim_mode
"""


@pytest.mark.slow
def test_a_changed_knob_is_caught_named_and_explained(plain_guest, tb):
    done = plain_guest.run(NIGHTS % tb.program.with_name("nightly"), {"fits.ini": PROFILE})
    assert done.text("statuses").split() == ["0", "1"], done.text("nights.log")
    result = done.load("store/latest/compare.json")
    assert {each["metric"] for each in result["comparisons"] if each["gated"] and each["verdict"] == "worse"} == {"waf_system", "waf_ssd"}
    assert {each["what"]: each["after"] for each in result["differences"]} == {"knob zone_reclaim_mode": "7", "run.trials": "5"}
    assert any(each["metric"].startswith(("swap", "ssd")) for each in result["explanations"][0]["moved"])
