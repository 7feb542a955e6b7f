"""The summary of one run: how trials add up to a cell, what a check makes of it, and what that costs."""

import json
import statistics

import pytest
import scipy.stats
from test_report import edit, set_wafs, summary_of


def checked_by(tool, **check):
    """The result of one check on the first policy, whose median WAF is 2.5."""
    folder = tool.copy_fixture()
    set_wafs(folder, [[2, 2.5, 3], [5] * 3, [9] * 3])
    edit(folder, "manifest.json", lambda manifest: (
        manifest["platform"].update(emulated=False), manifest["cells"][1].update(placement="fast"),
        manifest.update(checks=[{"name": "it", "metric": "waf_system", "policy": "SWAP-ONLY", **check}])))
    [whole] = summary_of(tool, folder)["checks"]
    [result] = whole["cells"]
    assert (whole["verdict"], whole.get("reason")) == (result["verdict"], result.get("reason"))
    return result


@pytest.mark.parametrize("check, verdict, margin, reason", [
    ({"min": 2.5, "max": 2.5}, "pass", 0, None),
    ({"min": 2, "max": 10}, "pass", 0.25, None),
    ({"max": 2}, "fail", -0.25, "waf_system is 2.50, above 2.00"),
    ({"min": 5}, "fail", -0.5, "waf_system is 2.50, below 5.00"),
    ({"warn_max": 2, "max": 5}, "warn", 0.5, "waf_system is 2.50, above 2.00"),
    ({"warn_min": 5}, "warn", -0.5, "waf_system is 2.50, below 5.00"),
    ({"max": 0}, "fail", None, "waf_system is 2.50, above 0"),
    ({"relative_to": "dram", "max": 0.4}, "fail", -0.25, "waf_system is 0.50× that of local DRAM, above 0.40×"),
])
def test_a_check_holds_the_median_to_its_limits(checked, check, verdict, margin, reason):
    result = checked_by(checked, **check)
    assert (result["verdict"], result.get("reason"), result["cell"]) == (verdict, reason and f"swap-only: {reason}", 0)
    assert result["margin"] == pytest.approx(margin) and ("reference" in result) == ("relative_to" in check)


@pytest.mark.parametrize("check, verdict", [
    ({"max": 1}, "not-judged"), ({"min": 0.9}, "not-judged"), ({"max": 1e-6}, "fail"), ({"min": 1e-6}, "pass")])
def test_a_lower_bound_proves_only_that_a_figure_is_high(checked, check, verdict):
    result = checked_by(checked, metric="tlb_flush_share", **check)
    assert (result["verdict"], "margin" in result) == (verdict, verdict != "not-judged")


def test_a_check_of_an_unknown_metric_does_not_pass(checked):
    assert checked_by(checked, metric="nonesuch", max=1) == {
        "subject": "swap-only", "cell": 0, "value": None, "verdict": "not-judged", "reason": "swap-only: this version of tierbench has no such metric"}


@pytest.mark.parametrize("gap, is_ranked", [(0.28, False), (0.36, True)])
def test_significance_is_shared_among_all_pairs(checked, gap, is_ranked):
    low, folder = [2, 2.1, 2.2], checked.copy_fixture()
    high = [value + gap for value in low]
    p = scipy.stats.ttest_ind(low, high, equal_var=False).pvalue
    assert p < 0.05 and (p < 0.05 / 3) == is_ranked
    set_wafs(folder, [high, low, [9, 9.1, 9.2]])
    assert summary_of(checked, folder)["findings"][0]["ranking"][0] == (["demote"] if is_ranked else ["demote", "swap-only"])


def test_a_gap_must_be_two_percent(checked):
    folder = checked.copy_fixture()
    set_wafs(folder, [[2] * 3, [2.038] * 3, [2.081] * 3])
    assert summary_of(checked, folder)["findings"][0]["ranking"] == [["swap-only", "demote"], ["tpp"]]


def test_one_failed_trial_marks_its_cell_and_leaves_its_figures(checked):
    folder = checked.copy_fixture()
    set_wafs(folder, [[2, 50, 3], [4] * 3, [5] * 3])

    def change(trials):
        trials[:] = [trial for trial in trials if trial["cell"] != 2]
        next(trial for trial in trials if (trial["cell"], trial["trial"]) == (0, 1)).update(status="aborted", reason="it hung")

    edit(folder, "trials.jsonl", change)
    edit(folder, "manifest.json", lambda manifest: manifest.update(status="running"))
    summary = summary_of(checked, folder)
    assert (summary["status"], summary["reason"]) == ("partial", "the run was killed, or is still going")
    assert [(cell["status"], cell.get("reason"), cell["trials"]) for cell in summary["cells"]] == [
        ("aborted", "it hung", 2), ("valid", None, 3), ("aborted", "the run left no record of this cell", 0)]
    assert summary["cells"][0]["metrics"]["waf_system"]["values"] == pytest.approx([2, 3])
    assert summary["cells"][2]["metrics"]["waf_system"] == {"unit": "ratio", "median": None, "values": [], "reason": "the configuration has no valid trial"}
    assert summary["findings"][0]["ranking"] == [["demote"]]


def test_percentiles_are_pooled_and_a_curve_is_of_medians(checked):
    folder, rates = checked.copy_fixture(), [[5, 70], [9, 20], [6, 30]]
    edit(folder, "trials.jsonl", lambda trials: [trial.update(
        step_histogram=[[10, 1000], [100, 40 * (trial["trial"] == 0)]],
        probe={"curve": [{"threads": i + 1, "bandwidth_bytes_per_s": rate} for i, rate in enumerate(rates[trial["trial"]])]}) for trial in trials])
    cell = summary_of(checked, folder)["cells"][0]
    p99 = cell["metrics"]["step_p99_ns"]
    assert (p99["values"], p99["median"], p99["pooled"], p99["samples"]) == ([100, 10, 10], 10, 100, 3040)
    assert p99["histogram"] == [[10, 3000], [100, 40]] and "histogram" not in cell["metrics"]["step_p50_ns"]
    assert cell["curve"] == [{"threads": i + 1, "bandwidth_bytes_per_s": statistics.median(point)} for i, point in enumerate(zip(*rates))]


def test_checksums_are_compared_only_for_the_same_work(checked):
    folder = checked.copy_fixture()
    trials = [json.loads(line) for line in (folder / "trials.jsonl").open()]
    edit(folder, "trials.jsonl", lambda trials: trials[2]["worker"].update(checksum="0" * 16))
    summary, first = summary_of(checked, folder), trials[0]["cell"]
    reason = f"data corruption: the same work gave the checksums {trials[0]['worker']['checksum']} and {'0' * 16}"
    assert (summary["corruption"], summary["checksums_compared"]) == (f"tpp: {reason}", 8)
    assert [cell.get("reason") for cell in summary["cells"]] == [reason if i in (first, 2) else None for i in range(3)]
    edit(folder, "trials.jsonl", lambda trials: trials[2]["readings"]["end"]["work"].update(steps=2201))
    summary = summary_of(checked, folder)
    assert (summary["corrupt"], summary["checksums_compared"]) == (False, 7)
