"""trend, and the fleet view, on made-up results."""

import datetime
import json
import random

import pytest
from selenium.webdriver.common.by import By
from synthetic import LEVELS, save, summary

ONE = {"policies": "a", "levels": {"step_p99_ns": 2e7}}


def nights(tool, draw, factors, noise=0.03, **more):
    """Each night is a boot, whose figure has this much noise."""
    for day, factor in enumerate(factors):
        save(tool, f"nights/n{day}/summary.json", summary(draw, day, {("a", "step_p99_ns"): factor}, 0, noise, trials=1,
                                                          kernel=f"6.12.{day}", **more))


def trend(tool, *arguments, status=0):
    return json.loads(tool("trend", "nights", "--format=json", *arguments, status=status).stdout)


def test_it_places_a_step_and_finds_none_in_a_flat_history(tb):
    draw, placed, quiet = random.Random(1), 0, 0
    for _ in range(200):
        truth = draw.randint(5, 55)
        nights(tb, draw, [1] * truth + [1.1] * (60 - truth), **ONE)
        placed += any(abs(point["night"] - truth) <= 2 and point["verdict"] == "worse" for point in trend(tb)["change_points"])
        nights(tb, draw, [1] * 60, **ONE)
        found = trend(tb)
        quiet += not found["change_points"] and not found["drifts"]
    assert placed >= 190 and quiet >= 190, (placed, quiet)


def test_the_first_bad_run_a_spike_and_a_damaged_night(checked):
    nights(checked, random.Random(1), [1] * 8 + [3] + [1] * 11 + [1.3] * 10, 0.01)
    (checked.folder / "nights/n4/summary.json").write_text('{"format": 1, "cells": [{"metrics": {"wa')
    found = trend(checked)
    assert [(point["run"], point["kernel"], point["previous_kernel"]) for point in found["change_points"]] == [("nights/n20", "6.12.20", "6.12.19")]
    assert found["change_points"][0]["change"] == pytest.approx(0.3, abs=0.02)
    assert len(found["nights"]) == 29 and [each["path"] for each in found["skipped"]] == ["nights/n4"]
    text = checked("trend", "nights").stdout
    assert "the first bad run is n20, on Linux 6.12.20" in " ".join(text.split()) and "Skipped n4" in text
    assert found["wear"]["written_bytes"] is None and "no run recorded" in text


def test_slow_drift_against_the_baseline(checked):
    draw = random.Random(1)
    nights(checked, draw, [1 + 0.002 * day for day in range(80)], 0.02, **ONE)
    assert [each["against"] for each in trend(checked)["drifts"]] == ["first night"]
    save(checked, "nights/baseline/first/summary.json", summary(draw, **ONE))
    drift = trend(checked, status=1)["series"][0]["baseline"]
    assert drift["verdict"] == "worse" and drift["low"] < 0.15 < drift["high"]


def test_nights_that_stop_or_differ_hide_nothing(checked):
    draw = random.Random(1)
    nights(checked, draw, [1] * 15 + [1.5] * 15, **ONE)
    odd = summary(draw, 40, **ONE)
    odd["cells"][0]["workload_id"] = "another"
    save(checked, "nights/odd.json", odd)
    assert [point["night"] for point in trend(checked, status=3)["change_points"]] == [15]
    nights(checked, draw, [1] * 30, **ONE)
    odd["cells"][0].update(status="skipped", reason="no slow tier")
    save(checked, "nights/odd.json", odd)
    checked.write("nights/baseline/summary.json", "{")
    found = trend(checked, status=3)
    assert found["verdict"] == "fail" and "no figure since odd.json" in found["finding"] and "could not be compared with the baseline" in found["warnings"][-1]


def test_a_figure_between_two_buckets_has_no_steps(tb):
    draw, alarms = random.Random(1), 0
    for _ in range(20):
        nights(tb, draw, [1.03 if draw.random() < 0.15 else 1 for _ in range(60)], 0, **ONE)
        alarms += bool(trend(tb)["change_points"])
    assert alarms <= 4


def wander(draw, count, memory):
    """Each night keeps this share of the last one's deviation, which is 3% in the long run."""
    deviation = draw.gauss(0, 0.03)
    return [1 + (deviation := memory * deviation + draw.gauss(0, 0.03 * (1 - memory ** 2) ** 0.5)) for _ in range(count)]


def test_a_machine_that_only_wanders_has_no_steps_but_a_real_one_shows(tb):
    draw, alarms, found = random.Random(1), 0, 0
    for memory in [0.5, 0.8, 0.9, 0.95] * 30:
        factors, truth = wander(draw, 45, memory), draw.randint(5, 40)
        nights(tb, draw, factors, 0, **ONE)
        alarms += bool(trend(tb)["change_points"])
        nights(tb, draw, [factor * (1.2 if day >= truth else 1) for day, factor in enumerate(factors)], 0, **ONE)
        found += any(abs(point["night"] - truth) <= 2 for point in trend(tb)["change_points"])
    assert alarms <= 6 and found >= 112, (alarms, found)


def test_dead_nights_lead(checked):
    nights(checked, random.Random(1), [1] * 12, **ONE)
    checked.write("nights/n5b/failure.txt", "an old mishap\n")
    checked.write("nights/notes/plans.txt", "")
    assert trend(checked)["verdict"] == "pass"
    for day in 12, 13, 14:
        checked.write(f"nights/n{day}/failure.txt", "tierbench: this machine has no slow memory tier\n")
    found = trend(checked, status=3)
    assert found["finding"].startswith("The last 3 nights, from n12 on, gave no result: tierbench: this machine has no slow memory tier.")
    assert (found["verdict"], found["dead_nights"]) == ("fail", 3)


@pytest.mark.parametrize("change, status, grade, phrase", [
    ({"checks": [{"name": "wear", "verdict": "fail", "reason": "too much"}]}, 1, "fail", "failed the check wear: too much."),
    ({"health": [{"name": "Fatal PCIe errors of mem0", "kind": "aer", "verdict": "fail", "reason": "1 new"}]}, 1, "fail", "Fatal PCIe errors"),
    ({"corrupt": True}, 4, "fail", "had corrupt data."),
    ({"status": "partial", "reason": "the drive is too hot"}, 3, "error", "did not finish: the run is partial: the drive is too hot.")])
def test_trouble_in_the_last_night_leads(checked, change, status, grade, phrase):
    draw = random.Random(1)
    nights(checked, draw, [1] * 12, **ONE)
    save(checked, "nights/n12/summary.json", {**summary(draw, 12, **ONE), **change})
    found = trend(checked, status=status)
    assert found["finding"].startswith("The latest night, n12, ") and phrase in found["finding"]
    assert [night["verdict"] for night in found["nights"]] == ["pass"] * 12 + [grade] and found["verdict"] == "fail"
    nights(checked, draw, [1] * 12, **ONE)
    save(checked, "nights/n13/summary.json", summary(draw, 13, **ONE))
    assert trend(checked)["verdict"] == "pass"


def test_a_comparison_leads_with_a_failed_check(checked):
    draw = random.Random(1)
    save(checked, "a.json", summary(draw))
    save(checked, "b.json", {**summary(draw), "checks": [{"name": "wear", "verdict": "fail", "reason": "too much"}]})
    page = checked("compare", "a.json", "b.json", "--format=html").stdout
    assert '<h1 data-verdict="fail">The run b.json failed the check wear: too much. No regression' in page
    assert "<failure" in checked("compare", "a.json", "b.json", "--format=junit").stdout


def test_the_worst_regression_that_still_stands_leads(checked):
    draw = random.Random(1)
    for day in range(45):
        scale = {("a", "lookups_per_s"): 0.5 if day >= 16 else 1, ("a", "step_p99_ns"): 1.08 if day >= 31 else 1,
                 ("a", "access_p99_ns"): 5 if 20 <= day < 26 else 1}
        save(checked, f"nights/n{day}/summary.json", summary(draw, day, scale, 0, 0.005, trials=1, policies="a"))
    found = trend(checked)
    assert found["finding"].startswith("lookups_per_s of a got worse") and "the first bad run is n16" in found["finding"]
    assert found["finding"].endswith("1 more regression remains. 1 other has since recovered.")
    assert [(point["metric"], point["night"]) for point in found["change_points"] if point["recovered"]] == [("access_p99_ns", 20)]
    alone = trend(checked, "--gate=access_p99_ns")
    assert alone["verdict"] == "pass" and "in n20, and has since recovered" in alone["finding"]


def test_a_fall_of_60_percent_is_worse_than_a_rise_of_71(checked):
    draw = random.Random(1)
    save(checked, "a.json", summary(draw))
    save(checked, "b.json", summary(draw, scale={("a", "step_p99_ns"): 1.71, ("b", "lookups_per_s"): 0.4}))
    assert "Regression: lookups_per_s of b" in checked("compare", "a.json", "b.json", status=1).stdout


@pytest.mark.slow
def test_a_dashboard_says_when_its_next_night_is_overdue(browser, tb):
    today = (datetime.datetime.now() - datetime.datetime(2026, 1, 1)).days
    for day in range(today - 6, today + 1):
        save(tb, f"nights/n{day}.json", summary(random.Random(1), day, **ONE))
    save(tb, "old/n.json", summary(random.Random(1), -400, **ONE))
    assert "overdue" in tb("trend", "old").stdout and "overdue" not in tb("trend", "nights").stdout
    tb("trend", "nights", "-o", "index.html")
    browser.get((tb.folder / "index.html").as_uri())
    assert "overdue" not in browser.find_element(By.TAG_NAME, "body").text
    clock = browser.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": "{ const later = Date.now() + 4 * 864e5; Date.now = () => later; }"})
    browser.refresh()
    browser.execute_cdp_cmd("Page.removeScriptToEvaluateOnNewDocument", clock)
    assert "The next nightly run is overdue" in browser.find_element(By.TAG_NAME, "body").text


def test_wear_and_too_few_nights(checked):
    for day in range(3):
        save(checked, f"nights/{day}.json", {**summary(random.Random(day), day), "written_bytes": 10 ** 12,
                                             "tiers": {"ssd_endurance_bytes": 10 ** 15, "drives": [{}]}})
    assert trend(checked)["verdict"] == "not-judged" and trend(checked)["wear"]["written_bytes"] == 3e12
    assert "0.3" in checked("trend", "nights").stdout.split("SSD wear")[1].split("% of the drive's")[0]
    assert "no result" in checked("trend", "nowhere", status=2).stderr


def fleet(tool, count):
    draw = random.Random(1)
    hosts = {f"h{i}": summary(draw, boot_noise=0.01, trials=3, policies="a", hostname=f"h{i}",
                              scale={("a", "lookups_per_s"): 0.7} if i == 1 else None) for i in range(count)}
    hosts["h2"]["checks"] = [{"name": "wear", "verdict": "fail", "reason": "too much wear"}]
    hosts["h3"]["cells"][0].update(status="skipped", reason="no slow tier")
    hosts["h4"]["cells"][0]["workload_id"] = "another"
    hosts["h6"]["cells"][0]["metrics"]["waf_ssd"] = {"median": None}
    hosts["h7"]["cells"][0].update(acted=False, knobs={"demotion_enabled": "true"})
    for name, doc in hosts.items():
        save(tool, f"fleet/{name}/summary.json", doc)
    (tool.folder / "fleet/h5/summary.json").rename(tool.folder / "fleet/h5/failure.txt")
    (tool.folder / "fleet/h5/failure.txt").write_text("It never answered.\n")


def test_the_fleet_view(checked):
    fleet(checked, 100)
    view = json.loads(checked("report", "fleet", "--format=json").stdout)
    assert {host["name"]: host["verdict"] for host in view["hosts"] if host["verdict"] != "pass"} == {
        "h2": "fail", "h3": "not-judged", "h4": "not-judged", "h5": "missing", "h6": "not-judged", "h7": "not-judged"}
    save(checked, "fleet/view.json", view)
    assert "Of 100 hosts" in checked("report", "fleet").stdout
    assert [(each["host"], each["metric"], each["verdict"]) for each in view["outliers"]] == [("h1", "lookups_per_s", "worse")]
    assert ("h1", "lookups_per_s") in [(each["host"], each["metric"]) for each in view["stragglers"]]
    assert len(view["figures"]) == len(LEVELS) and len(view["figures"][0]["values"]) == 97
    text = checked("report", "fleet").stdout
    assert "It never answered" in text and len(text.splitlines()) < 50
    assert '"h1"' not in checked("report", "fleet", "--redact", "--format=json").stdout
    assert "Of 2 hosts, 1 passed, 1 failed" in checked("report", "fleet/h0", "fleet/h2").stdout
    for last, status in ("h9", 0), ("h2", 1), ("h6", 3), ("h5", 3):
        assert ("1 could not be judged" in checked("report", "fleet/h0", "fleet/h8", f"fleet/{last}", "--strict", status=status).stdout) == (last == "h6")


def test_skipping_most_of_a_real_summary_changes_no_figure(checked):
    """Trends and fleets cut out what they do not need before they parse."""
    whole = json.loads((checked.copy_fixture() / "summary.json").read_text())
    whole["label"] = 'a "histogram": [{\\'
    for name, style in ("a", {"indent": 1}), ("b", {"separators": (",", ":"), "sort_keys": True}):
        checked.write(f"nights/{name}.json", json.dumps(whole, **style))
    found = trend(checked)
    assert [night["label"] for night in found["nights"]] == [whole["label"]] * 2
    assert {(each["policy"], each["metric"]): each["values"] for each in found["series"]} == {
        (cell["policy"], name): [cell["metrics"][name]["median"]] * 2 for cell in whole["cells"] for name in ("waf_system", "waf_ssd")}


@pytest.mark.slow
def test_the_pages_in_a_browser(browser, tb):
    nights(tb, random.Random(1), [1] * 20 + [1.3] * 10)
    tb.write("nights/n20/report.html", "<title>night 20</title>")
    (tb.folder / "nights").chmod(0o777)
    fleet(tb, 1000)
    tb("compare", "nights/n0", "nights/n1", "-o", "compare.html")
    tb("report", "fleet", "-o", "fleet.html")
    tb("trend", "nights", "-o", "nights/index.html")
    for page in "compare.html", "fleet.html", "nights/index.html":
        for width in 360, 1280:
            browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False})
            browser.get((tb.folder / page).as_uri())
            assert not browser.get_log("browser") and browser.find_elements(By.TAG_NAME, "svg")
            assert browser.execute_script("return document.documentElement.scrollWidth <= document.documentElement.clientWidth"), (page, width)
        assert page != "fleet.html" or browser.execute_script("return document.documentElement.scrollHeight") < 3 * 900
    browser.find_element(By.CSS_SELECTOR, "tbody a").click()
    assert browser.title == "night 20"
