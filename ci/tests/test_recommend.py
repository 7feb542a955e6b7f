"""What a run recommends, and that `compare` agrees with it."""

import json
import random
import re

import pytest
import scipy.stats
from conftest import FIXTURE, median
from records import run_of, three
from synthetic import save, summary, welch_half_width
from test_report import edit, summary_of

# `idle` migrates nothing, and so writes least; `busy` has the hot rows in fast memory.
POLICIES = [("idle", {}, three(0.2)), ("busy", {}, three(0.9, demoted=1000, promoted=1000)), ("half", {}, three(0.5, demoted=3000))]
KNOB = "policy.hot_threshold_ms"
SWEEP = [(policy, {KNOB: value}, three(fast)) for value, shares in ((250, (0.2, 0.6)), (1000, (0.2, 0.9)), (4000, (0.2, 0.7)))
         for policy, fast in zip(("demote", "tpp"), shares)]


def finding_of(tool, cells, **options):
    tool.runs += 1
    tool.result = run_of(tool, cells, name=f"run{tool.runs}", **options)
    tool.summary = summary_of(tool, tool.result)
    return tool.summary["findings"][0]


def compared(tool, *arguments, metric="modelled_slowdown"):
    with tool.start("compare", *arguments, "--format=json") as process:
        stdout, stderr = process.communicate()
    assert stdout, stderr
    return [each for each in json.loads(stdout)["comparisons"] if each["metric"] == metric]


def test_speed_is_the_default_and_doing_nothing_does_not_win(checked):
    finding = finding_of(checked, POLICIES)
    advice = finding["recommendation"]
    assert (finding["metric"], finding["ranking"]) == ("modelled_slowdown", [["busy"], ["half"], ["idle"]])
    assert (advice["policy"], advice["params"], advice["proven"], advice["runner_up"], advice["tied"]) == ("busy", {}, True, "half", [])
    best, second = (checked.summary["cells"][i]["metrics"]["modelled_slowdown"]["values"] for i in (1, 2))
    gap, half_width = (sum(second) - sum(best)) / 3, welch_half_width(best, second, 0.05)
    assert [advice[key] * sum(second) / 3 for key in ("low", "margin", "high")] == pytest.approx([gap - half_width, gap, gap + half_width])
    [writes] = advice["other_objectives"]
    assert (writes["objective"], writes["against"], writes["is_loss"]) == ("writes", "idle", True) and writes["margin"] < 0
    assert re.fullmatch(r"Best: busy, which is estimated to spend 39% less time on memory access than the runner-up, half "
                        r"\(95% confidence interval: 3.% to 4.%\)\. "
                        r"The trade-off: it writes 6\.9% more than idle\.", checked.summary["finding"])


@pytest.mark.parametrize("objective, emulated, metric, winner", [
    ("writes", True, "waf_system", "idle"), ("fast_access_share", True, "fast_access_share", "busy"), ("speed", False, "lookups_per_s", "half")])
def test_the_objective_chooses_what_is_ranked(checked, objective, emulated, metric, winner):
    cells = [(policy, {}, [{**window, "seconds": 1 if policy == "half" else 2} for window in windows]) for policy, _, windows in POLICIES]
    finding = finding_of(checked, cells, objective=objective, emulated=emulated)
    assert (finding["metric"], finding["ranking"][0], finding["recommendation"]["policy"]) == (metric, [winner], winner)


@pytest.mark.parametrize("cells, objective, doubt, words", [
    ([("a", {}, three(0.9, unsettled=True)), ("b", {}, three(0.2))], "speed", "unsettled", "a leads in modelled speed, but had not reached a steady state"),
    ([("a", {}, three(0.9)[:1]), ("b", {}, three(0.2))], "speed", "one-trial", "one trial is too few"),
    ([("a", {}, three(0.5, 0.0001)), ("b", {}, three(0.501, 0.0001))], "speed", "equal", "b and a are within 2% of each other"),
    (POLICIES, "tail", "objective-not-measured", "(tail) could not be measured: times are emulated"),
    (POLICIES[:1], "speed", "no-rival", "Under the idle policy: 2.60 times as long on memory access"),
])
def test_what_keeps_a_leader_from_being_proven(checked, cells, objective, doubt, words):
    advice = finding_of(checked, cells, objective=objective)["recommendation"]
    assert (advice["proven"], advice["doubt"]) == (False, doubt) and words in checked.summary["finding"]


def test_a_tie_says_how_many_more_trials_would_decide(checked):
    advice = finding_of(checked, [("a", {}, three(0.6, 0.06)), ("b", {}, three(0.5, 0.06)), ("c", {}, three(0.1))])["recommendation"]
    assert (advice["proven"], advice["doubt"], advice["tied"]) == (False, "noise", ["a", "b"])
    # The gap is 0.2, the threshold 0.04, and each side's deviation 0.12.
    needed = next(n for n in range(3, 99) if scipy.stats.t.isf(0.025, 2 * n - 2) * 0.12 * (2 / n) ** 0.5 < 0.16)
    assert advice["more_trials"] == needed - 3
    assert checked.summary["finding"] == f"No winner is proven: a and b are tied in modelled speed. About {needed - 3} more trials of each policy should decide it."


def test_a_sweep_of_a_knob_names_its_best_value(checked):
    finding_of(checked, SWEEP)
    assert [finding["ranking"] for finding in checked.summary["findings"]] == [[["tpp"], ["demote"]]] * 3
    for finding in checked.summary["findings"]:
        advice = finding["recommendation"]
        assert (advice["policy"], advice["params"], advice["runner_up"], advice["proven"]) == ("tpp", {KNOB: 1000}, "tpp, hot_threshold_ms=4000", True)
    assert checked.summary["finding"].startswith("Best: tpp with hot_threshold_ms=1000, which")


def test_a_sweep_of_the_hardware_has_a_winner_at_each_point(checked):
    finding_of(checked, [(policy, {"tiers.ratio": ratio}, three(fast)) for ratio, shares in (("2:1", (0.8, 0.7)), ("1:2", (0.3, 0.6)), ("1:8", (0.1, 0.5)))
                         for policy, fast in zip(("demote", "tpp"), shares)])
    assert [finding["recommendation"]["policy"] for finding in checked.summary["findings"]] == ["demote", "tpp", "tpp"]
    assert checked.summary["finding"] == "Best in modelled speed: demote at 1 and tpp at 2 of 3 workloads or sweep points."


def test_a_failed_check_is_the_headline(checked):
    folder = run_of(checked, POLICIES)
    edit(folder, "manifest.json", lambda manifest: manifest.update(checks=[{"name": "hot", "metric": "fast_access_share", "min": 0.3}]))
    assert summary_of(checked, folder)["finding"].startswith("The check hot failed (idle: fast_access_share is 20.0%, below 30.0%). Best: busy")
    assert '<h1 data-verdict="fail">' in checked("report", folder, "--format=html").stdout


def test_a_released_result_keeps_its_ranking(checked):
    [then], [now] = json.loads((FIXTURE / "summary.json").read_text())["findings"], summary_of(checked, checked.copy_fixture())["findings"]
    assert (now["metric"], now["ranking"], now["recommendation"]["proven"]) == (then["metric"], then["ranking"], False)


@pytest.mark.parametrize("profile", [{}, {"trials_max": 10}])
def test_compare_never_disagrees(tb, profile):
    draw, proven = random.Random(1), []
    for _ in range(25):
        gap = draw.uniform(0, 0.2)
        advice = finding_of(tb, [(name, {}, [{"fast": draw.gauss(mean, 0.02)} for _ in range(3)]) for name, mean in (("a", 0.5), ("b", 0.5 + gap))],
                            **profile)["recommendation"]
        [change] = compared(tb, tb.result, f"--policies={advice['runner_up']},{advice['policy']}")
        assert change["gated"] and (change["verdict"] == "better") == advice["proven"]
        assert [-change[key] for key in ("high", "change", "low")] == pytest.approx([advice[key] for key in ("low", "margin", "high")])
        proven.append(advice["proven"])
    assert 3 < sum(proven) < 22


def test_compare_takes_any_two_cells(checked):
    sweep, other = run_of(checked, SWEEP), run_of(checked, [(policy, params, three(0.4)) for policy, params, _ in SWEEP], name="other")
    figures = lambda *arguments: [(each["policy"], each["params"][KNOB], round(each["before"], 2), round(each["after"], 2))
                                  for each in compared(checked, *arguments)]
    assert figures(sweep, "--points=hot_threshold_ms=250,1000") == [("demote", 1000, 2.6, 2.6), ("tpp", 1000, 1.8, 1.2)]
    assert figures(sweep, "--policies=demote,tpp", f"--points={KNOB}=250,4000") == [("tpp", 4000, 2.6, 1.6)]
    assert figures(sweep, other, "--policies=tpp,demote") == [("demote", 250, 1.8, 2.2), ("demote", 1000, 1.2, 2.2), ("demote", 4000, 1.6, 2.2)]
    for flag, message in {"--points=hot=1,2": "swept key 'hot'", "--points=hot_threshold_ms=250,7": "value of that key '7'",
                          "--points=hot_threshold_ms=250": "two of its values", "--points=hot_threshold_ms=250,250": "two sides"}.items():
        assert message in checked("compare", sweep, flag, status=2).stderr


def test_a_model_with_other_costs_is_not_comparable(checked):
    before, after = run_of(checked, POLICIES), run_of(checked, POLICIES, name="after")
    edit(after, "manifest.json", lambda manifest: manifest["costs"]["slow_latency_ns"].update(value=200))
    assert "different [costs]" in checked("compare", before, after, "--gate=modelled_slowdown", status=3).stdout.replace("\n", " ")


def test_no_interval_goes_past_what_is_possible(checked):
    levels = {"waf_ssd": 1, "tlb_flush_share": 0.9}
    for name, values in ("a.json", {"waf_ssd": [0, 1, 2], "tlb_flush_share": [0.8, 0.9, 1]}), ("b.json", {"waf_ssd": [0, 0, 0.3], "tlb_flush_share": [0.7, 1, 1]}):
        doc = summary(random.Random(1), policies="a", levels=levels)
        doc["cells"][0]["metrics"] = {metric: {"median": each[1], "values": each} for metric, each in values.items()}
        save(checked, name, doc)
    [waf], [share] = (compared(checked, "a.json", "b.json", metric=metric) for metric in levels)
    assert waf["low"] == -1 and share["high"] == pytest.approx(0.1 / 0.9)


def test_auto_adds_trials_only_for_the_cells_that_can_win(tb):
    """The program's step times are by its turn. The first cell is hopeless, and the others never part."""
    tb.write("steps.sh", 'echo >>turns; set -- $1; shift $(($(wc -l <turns) - 1)); i=0\nwhile [ $((i += 1)) -le 30 ]; do echo step ns=$1; done >&$TIERBENCH_FD\n')
    turns = "900 100 120  110 100 900  105 900 120  100 115  120 100"
    profile = ("[run]\npolicies = bad, a, b\ntrials = auto\ntrials_max = 5\nobjective = STEP_P50_NS\n[policy.bad]\n[policy.a]\n[policy.b]\n"
               f"[workload]\ntype = command\ncommand = sh steps.sh '{turns}'\n")
    result = tb.run(profile)
    assert [(cell["policy"], cell["trials"]) for cell in result["cells"]] == [("bad", 3), ("a", 5), ("b", 5)]
    assert (result["status"], result["profile"]["objective"], median(result["cells"][0], "step_p50_ns")) == ("complete", "step_p50_ns", 900)
    assert "up to 15 trials" in tb.last.stderr and result["findings"][0]["recommendation"]["tied"] in (["a", "b"], ["b", "a"])
    assert "every trial" in tb("run", "profile1.ini", "-o", tb.result, "--resume", "--set=run.collectors=unprivileged").stderr


@pytest.mark.parametrize("assignment, message", [
    ("run.objective=sped", "speed"), ("run.objective=lookups", "neither high nor low"), ("run.trials_max=2", "trials_max"),
    ("costs.fast_latency=100", "fast_latency"), ("costs.from=nowhere", "nowhere"), ("costs.migrate_bandwidth=2GB/h", "not a size"),
    ("tiers.ratio=1:0", "two numbers above 0"), ("tiers.ratio=1:4", "set tiers.fast and tiers.slow"), ("policy.tmo_swappiness=201", "0 to 200")])
def test_bad_keys_are_refused(checked, assignment, message):
    error = checked("run", "quick", "--dry-run", f"--set={assignment}", status=2).stderr
    assert message in error and assignment in error
