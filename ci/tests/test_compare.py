"""compare: its error rates on known noise, and every way in which it must not pass."""

import itertools
import json
import math
import random
import statistics
import xml.etree.ElementTree as ElementTree

import pytest
import scipy.stats
from conftest import FIXTURE
from synthetic import LEVELS, metric, save, summary, welch_half_width

SLOWER = {("b", "step_p99_ns"): 1.1}


def compare(tool, before, after, *arguments, status=0):
    """A side is a summary, or a list of them."""
    tool.runs += 1
    names = [f"{side}{tool.runs}" for side in ("before", "after")]
    for name, side in zip(names, (before, after)):
        for i, doc in enumerate(side if isinstance(side, list) else [side]):
            save(tool, f"{name}/{i}.json", doc)
    with tool.start("compare", *names, "--format=json", *arguments) as process:
        stdout, stderr = process.communicate()
    assert status in (None, process.returncode), stderr + stdout[:2000]
    return {**json.loads(stdout), "status": process.returncode}


def entry(comparison, policy="b", name="step_p99_ns"):
    return next(each for each in comparison["comparisons"] if (each["policy"], each["metric"]) == (policy, name))


@pytest.fixture
def draw():
    return random.Random(1)


def test_false_alarms_and_power(tb, draw):
    same = [compare(tb, summary(draw), summary(draw), status=None) for _ in range(200)]
    assert same[0]["gated"] == 20 and sum(each["status"] != 0 for each in same) <= 0.05 * 200
    for name, factor in ("step_p99_ns", 1.1), ("lookups_per_s", 0.9):
        slower = [compare(tb, summary(draw), summary(draw, scale={("b", name): factor}), status=None) for _ in range(200)]
        assert sum(each["status"] == 1 and entry(each, name=name)["verdict"] == "worse" for each in slower) >= 0.95 * 200


def test_intervals_agree_with_scipy(checked, draw):
    sides = summary(draw, trials=7), summary(draw, scale=SLOWER, noise=0.01, trials=12)
    for each in compare(checked, *sides, status=1)["comparisons"]:
        a, b = (side["cells"]["abcd".index(each["policy"])]["metrics"][each["metric"]]["values"] for side in sides)
        delta, base, half = statistics.mean(b) - statistics.mean(a), statistics.mean(a), welch_half_width(a, b, 0.1 / 20)
        assert [each[key] for key in ("delta", "change", "low", "high")] == pytest.approx(
            [delta, delta / base, (delta - half) / base, (delta + half) / base], rel=1e-6)
        assert (each["low"] > 0 or each["high"] < 0) == (scipy.stats.ttest_ind(a, b, equal_var=False).pvalue < 0.1 / 20)


@pytest.mark.parametrize("name, factor, noise, arguments, verdict, status", [
    ("step_p99_ns", 1.01, 0.001, [], "same", 0), ("step_p99_ns", 1.03, 0.001, [], "worse", 1),
    ("step_p99_ns", 1.03, 0.001, ["--threshold=5%"], "same", 0), ("step_p99_ns", 0.9, 0.001, ["--strict"], "better", 0),
    ("lookups_per_s", 1.1, 0.001, [], "better", 0), ("lookups_per_s", 1, 0.05, [], "inconclusive", 0),
    ("lookups_per_s", 1, 0.05, ["--strict"], "inconclusive", 3), ("waf_ssd", 2, 0.001, ["--gate=waf_system"], "worse", 0)])
def test_verdicts(checked, draw, name, factor, noise, arguments, verdict, status):
    result = compare(checked, summary(draw, noise=noise), summary(draw, scale={("b", name): factor}, noise=noise), *arguments, status=status)
    assert entry(result, name=name)["verdict"] == verdict


def test_the_trials_that_it_asks_for_would_settle_it(tb, draw):
    def side(mean, trials):
        """Values with exactly this mean and a deviation of 3%."""
        doc = summary(draw, policies="b", levels={"step_p99_ns": 1})
        doc["cells"][0]["metrics"]["step_p99_ns"] = metric([mean + 0.03 * z for z in scipy.stats.zscore(range(trials), ddof=1)])
        return doc

    needed = int(entry(compare(tb, side(1, 5), side(1.035, 5)))["trials_needed"])
    assert entry(compare(tb, side(1, needed), side(1.035, needed), status=1))["verdict"] == "worse"
    assert entry(compare(tb, side(1, needed - 1), side(1.035, needed - 1)))["verdict"] == "inconclusive"
    assert entry(compare(tb, summary(draw, trials=1), summary(draw, trials=1, scale={("b", "step_p99_ns"): 9})))["verdict"] == "inconclusive"


@pytest.mark.parametrize("change, words", [
    (lambda doc: doc["cells"].pop(), "d: the configuration is missing from the runs after"),
    (lambda doc: doc["cells"][0].update(status="skipped", reason="no slow tier"), "now skipped: no slow tier"),
    (lambda doc: doc["cells"][0]["metrics"].update(waf_ssd={"median": None, "reason": "no drive"}), "the metric is missing from the runs after: no drive"),
    (lambda doc: doc["cells"][0].update(workload_id="2"), "differ; use the same profile for both"),
    (lambda doc: doc["cells"][0].update(acted=False), "now does nothing"),
    (lambda doc: doc["platform"].update(emulated=True), "emulated and the other ran on real hardware")])
def test_what_cannot_be_compared_never_passes(checked, draw, change, words):
    before, after = summary(draw), summary(draw)
    before["cells"][0]["knobs"] = after["cells"][0]["knobs"] = {"demotion_enabled": "true"}
    change(after)
    result = compare(checked, before, after, status=3)
    assert words in result["finding"] and result["verdict"] == "not-comparable"


def test_nothing_to_compare_corruption_and_a_zero_baseline(checked, draw):
    assert "nothing to compare" in compare(checked, summary(draw), summary(draw), "--gate=latency_ns", status=3)["finding"]
    assert compare(checked, summary(draw), {**summary(draw), "corrupt": True}, status=4)["verdict"] == "corrupt"
    worse = entry(compare(checked, summary(draw, scale={("b", "waf_ssd"): 0}), summary(draw), status=1), name="waf_ssd")
    assert worse["change"] is None and worse["verdict"] == "worse" and worse["delta"] > 0.9


def test_emulated_times_do_not_gate(checked, draw):
    result = compare(checked, summary(draw, emulated=True), summary(draw, emulated=True, scale={("b", "step_p99_ns"): 3}))
    assert result["gated"] == 8 and entry(result)["verdict"] == "not-comparable"


def test_noise_between_boots(tb, draw):
    boot = lambda day=0, **more: summary(draw, day, boot_noise=0.02, **more)
    boots = lambda count, **more: [boot(**more) for _ in range(count)]
    alarms = lambda results: sum(each["status"] == 1 for each in results)
    lone = [compare(tb, boot(), boot(), status=None) for _ in range(60)]
    assert alarms(lone) > 12 and all("One boot is compared with another" in each["warnings"][0] for each in lone)

    for day in range(30):
        save(tb, f"history/{day}.json", boot(-1 - day))
    for results in ([compare(tb, boots(5), boots(5), status=None) for _ in range(60)],
                    [compare(tb, boots(5), boot(), status=None) for _ in range(60)],
                    [compare(tb, boot(), boot(), "--history=history", status=None) for _ in range(60)]):
        assert alarms(results) <= 3 and not results[0]["warnings"]
    assert compare(tb, boots(8), boots(8, scale=SLOWER), status=1)["before"]["sample"] == "boot"
    assert entry(compare(tb, boot(), boot(scale={("b", "step_p99_ns"): 1.2}), "--history=history", status=1))["uses_history"]


def test_every_format_gives_the_differences_and_the_counters_that_moved(checked, draw):
    levels = {"waf_ssd": 1, "swap_out_bytes": 1e9, "demote_bytes": 1e9}
    save(checked, "a.json", summary(draw, levels=levels, knobs={"swappiness": "60"}))
    save(checked, "b.json", summary(draw, levels=levels, knobs={"swappiness": "200"}, kernel="6.13<b>",
                                    scale={("b", "waf_ssd"): 2, ("b", "swap_out_bytes"): 2}))
    shown = {name: checked("compare", "a.json", "b.json", "--format", name, "--verbose", status=1).stdout for name in ("text", "markdown", "html", "json", "junit")}
    for name in "text", "markdown", "html":
        text = shown[name].replace("\\", "")
        assert text.index("b: waf_ssd") < text.index("knob swappiness") < text.index("The largest other changes in b: swap_out_bytes from")
    assert "6.13<b>" not in shown["html"]
    result = json.loads(shown["json"])
    assert [each["what"] for each in result["differences"]] == ["kernel", "knob swappiness"]
    assert [each["metric"] for each in result["explanations"][0]["moved"]] == ["swap_out_bytes"]
    assert [case.get("name") for case in ElementTree.fromstring(shown["junit"]).findall(".//testcase[failure]")] == ["b: waf_ssd"]


def test_two_policies_of_a_stored_run(checked):
    folder = checked.copy_fixture()
    cells = {cell["policy"]: cell for cell in json.loads((FIXTURE / "summary.json").read_text())["cells"]}
    result = json.loads(checked("compare", folder, "--policies", "swap-only,tpp", "--format=json").stdout)
    assert entry(result, "tpp", "waf_system")["delta"] == pytest.approx(
        statistics.mean(cells["tpp"]["metrics"]["waf_system"]["values"]) - statistics.mean(cells["swap-only"]["metrics"]["waf_system"]["values"]))
    assert "policy's knob numa_balancing" in [each["what"] for each in result["differences"]]
    assert json.loads(checked("compare", folder, folder / "summary.json", "--format=json").stdout)["differences"] == []


@pytest.mark.parametrize("arguments, words", [
    ("copy", "two sides"), ("copy nowhere", "nowhere"), ("copy copy/manifest.json", "not a run's summary"),
    ("copy --policies=tpp,demot", "demote"), ("copy copy --gate=waf_sdd", "waf_ssd"), ("copy copy --threshold=5", "ambiguous"),
    ("copy copy --format=csv", "markdown"), ("copy copy -o copy/summary.json", "own summary"),
    ("copy copy -o copy/report.html", "own summary or report")])
def test_bad_input(checked, arguments, words):
    (checked.copy_fixture() / "report.html").touch()
    assert words in checked("compare", *arguments.split(), status=2).stderr


def test_like_reuses_sizes_that_depend_on_free_memory(tb):
    profile = "[run]\ntrials = 2\nwarmup = 0\nsteps = 20\n[workload]\nsize = 0.2%\nthreads = 1\n"
    first = tb.run(profile)
    first["cells"][0]["fast_bytes"] = 1 << 30
    save(tb, "earlier.json", first)
    assert tb.run(profile, "--like=earlier.json")["cells"][0]["spec"]["bytes"] == pytest.approx(0.002 * (1 << 30), rel=0.01)
    assert tb.run(profile, "--like=result1")["cells"][0]["workload_id"] == first["cells"][0]["workload_id"]
    first["platform"]["cxl_devices"] = [{}] * 99
    save(tb, "earlier.json", first)
    assert "had 99 CXL cards" in tb("run", "profile1.ini", "--like=earlier.json", status=3).stderr


def test_history_of_one_boot_and_history_that_is_too_calm(tb, draw):
    night = lambda day, noise, **more: summary(draw, day, boot_noise=noise, **more)
    for day in range(20):
        save(tb, f"one-boot/{day}.json", night(day, 0.03, boot_id="B"))
        save(tb, f"calm/{day}.json", night(day, 0.005))
    rebooted_once = [compare(tb, night(-1, 0.03), night(30, 0.03, boot_id="B"), "--history=one-boot", status=None) for _ in range(30)]
    assert sum(each["status"] for each in rebooted_once) <= 3 and "One boot" in rebooted_once[0]["warnings"][0]
    noisy = lambda: [night(30, 0.06) for _ in range(5)]
    assert sum(compare(tb, noisy(), noisy(), "--history=calm", status=None)["status"] for _ in range(30)) <= 3


def test_an_unusable_history_is_named(tb, draw):
    (tb.folder / "empty").mkdir()
    assert "The history was not used" in str(compare(tb, summary(draw), summary(draw), "--history=empty", status=None)["warnings"])


@pytest.mark.parametrize("factor, words", [(0.98, "not clear whether there is a gain"), (1.02, "none is ruled out")])
def test_an_undecided_gain_is_not_called_a_possible_regression(tb, draw, factor, words):
    before, after = (summary(draw, 0, {("b", "step_p99_ns"): each}, 0.002) for each in (1, factor))
    found = compare(tb, before, after, "--gate=step_p99_ns")
    assert found["verdict"] == "inconclusive" and words in found["finding"]


def write_history(tb, draw, factors):
    """Every metric of a night is scaled alike, as when the whole machine is slower."""
    nights = [summary(draw, day, boot_noise=0.005, policies=("b",), scale={("b", name): factor for name in LEVELS}) for day, factor in enumerate(factors)]
    for day, night in enumerate(nights[:-1]):
        save(tb, f"history/{day}.json", night)
    return nights


def test_a_machine_that_wanders_raises_few_false_alarms(tb, draw):
    alarms = []
    for _ in range(25):
        levels = itertools.accumulate(range(40), lambda level, _: 0.85 * level + draw.gauss(0, 0.06), initial=0)
        nights = write_history(tb, draw, map(math.exp, levels))
        alarms += [compare(tb, nights[day], nights[-1], "--history=history", status=None)["status"] for day in (10, 20, 30, 35)]
    assert sum(alarms) <= 10


@pytest.mark.parametrize("past", [lambda day: 1.3 ** (day // 12), lambda day: 1.015 ** day], ids=["steps", "creep"])
def test_past_regressions_are_not_taken_for_wandering(tb, draw, past):
    nights = write_history(tb, draw, [past(day) for day in range(40)] + [1.1 * past(39)])
    assert entry(compare(tb, nights[-2], nights[-1], "--history=history", status=1))["uses_history"]


def test_neither_few_boots_nor_a_wild_trial_hides_a_large_regression(checked, draw):
    for _ in range(10):
        result = compare(checked, [summary(draw, boot_noise=0.02) for _ in range(2)],
                         summary(draw, boot_noise=0.02, scale={("b", "step_p99_ns"): 1.6}), status=1)
        assert "Few runs" in result["warnings"][0]
    after, values = summary(draw), [2e7 * factor for factor in (2, 2, 2, 3, 2, 2, 2, 2, 2, 8)]
    after["cells"][1]["metrics"]["step_p99_ns"] = metric(values)
    assert entry(compare(checked, summary(draw), after, status=1))["after"] == pytest.approx(statistics.geometric_mean(values))
    assert "--gate names latency_ns, but the baseline does not have that metric" in compare(checked, summary(draw), summary(draw), "--gate=waf_ssd,latency_ns", status=3)["finding"]
