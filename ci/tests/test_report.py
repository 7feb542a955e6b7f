"""Reports, rebuilt from a stored result and from doctored copies of it."""

import base64
import csv
import io
import json
import os
import shutil
import subprocess

import pytest
from conftest import FIXTURE, median
from selenium import webdriver
from selenium.webdriver.common.by import By

HOSTILE = "=<script>document.title='x'</script>|*\"&"


def edit(folder, name, change):
    if name.endswith("jsonl"):
        docs = [json.loads(line) for line in (folder / name).open()]
        change(docs)
        (folder / name).write_text("".join(json.dumps(doc) + "\n" for doc in docs))
    else:
        doc = json.loads((folder / name).read_text())
        change(doc)
        (folder / name).write_text(json.dumps(doc))


def summary_of(tool, folder):
    return json.loads(tool("report", folder, "--format", "json").stdout)


def set_wafs(folder, wafs):
    """Gives each trial a system WAF, through its SSD writes alone."""
    def change(trials):
        for trial in trials:
            begin, end = trial["readings"]["begin"], trial["readings"]["end"]
            written = end["work"]["app_write_bytes"] - begin["work"]["app_write_bytes"]
            end["vmstat"] = begin["vmstat"]
            end["block"]["write_bytes"] = begin["block"]["write_bytes"] + int((wafs[trial["cell"]][trial["trial"]] - 1) * written)
            trial["flags"] = {}
    edit(folder, "trials.jsonl", change)


def assert_holds(new, old, path=""):
    """A later version may add to a summary, and reword its prose."""
    if isinstance(old, dict):
        for key in old.keys() - {"finding", "text", "reason", "method", "notice"}:
            assert_holds(new[key], old[key], f"{path}.{key}")
    elif isinstance(old, list):
        assert len(new) == len(old), path
        for a, b in zip(new, old):
            assert_holds(a, b, path)
    else:
        assert new == (pytest.approx(old, rel=1e-12) if isinstance(old, float) else old), path


def test_a_stored_result_opens_whole(checked):
    assert_holds(summary_of(checked, checked.copy_fixture()), json.loads((FIXTURE / "summary.json").read_text()))


@pytest.mark.parametrize("form", ["text", "markdown", "csv", "json", "html"])
def test_every_format_says_that_times_are_emulated(checked, form):
    text = checked("report", checked.copy_fixture(), "--format", form).stdout
    if form == "csv":
        marks = {row["metric"]: row["emulated"] for row in csv.DictReader(io.StringIO(text))}
        assert (marks["step_p99_ns"], marks["tlb_flush_share"], marks["waf_system"]) == ("true", "true", "false")
    else:
        assert "Times are emulated" in text


@pytest.mark.parametrize("wafs, ranking, words", [
    ([[2, 2.01, 2.02], [3, 3.01, 3.02], [4, 4.01, 4.02]], [["swap-only"], ["demote"], ["tpp"]], "Best: swap-only, which writes 33% less than the runner-up, demote"),
    ([[3, 3.1, 3.2], [3.05, 3.15, 3.3], [2, 2.01, 2.02]], [["tpp"], ["swap-only", "demote"]], "Best: tpp"),
    ([[2, 2.5, 3], [2.1, 2.6, 3.1], [2.2, 2.7, 3.2]], [["swap-only", "demote", "tpp"]], "swap-only, demote and tpp are tied"),
    ([[2] * 3, [2.01] * 3, [2.02] * 3], [["swap-only", "demote", "tpp"]], "within 2% of each other"),
    ([[2, 2.01, 2.02], [1.5, 2.5, 3.5], [3, 3.01, 3.02]], [["swap-only", "demote", "tpp"]], "swap-only and demote are tied"),
])
def test_a_result_without_an_objective_is_ranked_by_writes_beyond_the_noise(checked, wafs, ranking, words):
    folder = checked.copy_fixture()
    set_wafs(folder, wafs)
    summary = summary_of(checked, folder)
    assert summary["findings"][0]["ranking"] == ranking and words in summary["finding"]


def test_policies_that_write_alike_are_ranked_by_speed_unless_it_is_emulated(checked):
    folder = checked.copy_fixture()
    set_wafs(folder, [[1] * 3] * 3)
    edit(folder, "trials.jsonl", lambda trials: [trial["readings"]["end"]["work"].update(
        run_ns=trial["readings"]["begin"]["work"]["run_ns"] + (3 - trial["cell"]) * 10**9 + trial["trial"]) for trial in trials])
    assert "no single best" in summary_of(checked, folder)["finding"]
    edit(folder, "manifest.json", lambda manifest: manifest["platform"].update(emulated=False))
    assert summary_of(checked, folder)["finding"].startswith("Best: tpp, which does 100% more lookups per second")


def test_one_trial_ranks_nothing_and_a_torn_line_is_left(checked):
    folder = checked.copy_fixture()
    set_wafs(folder, [[2] * 3, [5] * 3, [9] * 3])
    lines = (folder / "trials.jsonl").read_text().splitlines(keepends=True)
    (folder / "trials.jsonl").write_text("".join(lines[:3]) + lines[3][:100])
    assert "one trial is too few" in summary_of(checked, folder)["finding"]
    (folder / "trials.jsonl").write_text(lines[0][:100] + "\n" + lines[1])
    assert "trials.jsonl:1" in checked("report", folder, status=2).stderr


def test_a_differing_checksum_is_corruption(checked):
    folder = checked.copy_fixture()
    edit(folder, "trials.jsonl", lambda trials: trials[2]["worker"].update(checksum="0" * 16))
    summary = summary_of(checked, folder)
    assert summary["corrupt"] and summary["cells"][2]["status"] == "invalid" and "corrupted" in summary["finding"]


def test_an_emulated_time_is_not_judged(checked):
    folder = checked.copy_fixture()
    edit(folder, "manifest.json", lambda manifest: manifest.update(checks=[
        {"name": "time", "metric": "step_p99_ns", "max": 1}, {"name": "bytes", "metric": "waf_ssd", "max": 100}]))
    assert [check["verdict"] for check in summary_of(checked, folder)["checks"]] == ["not-judged", "pass"]


def test_an_absent_field_disables_only_what_needs_it(checked):
    folder = checked.copy_fixture()
    edit(folder, "trials.jsonl", lambda trials: [trial["readings"]["end"].pop("block") for trial in trials])
    (folder / "samples.jsonl").unlink()
    cell = summary_of(checked, folder)["cells"][0]
    assert median(cell, "waf_system") is None and median(cell, "swap_out_bytes") > 0
    assert "nan" not in checked("report", folder, "--format", "html").stdout.replace("nand", "")
    edit(folder, "manifest.json", lambda manifest: manifest.update(format=2))
    assert "newer tierbench" in checked("report", folder, status=2).stderr


def hostile_copy(tool):
    folder = tool.copy_fixture()
    edit(folder, "manifest.json", lambda manifest: (
        manifest.update(label=HOSTILE, command=HOSTILE), manifest["cells"][0].update(name=HOSTILE, policy=HOSTILE)))
    return folder


def test_names_stay_text(checked):
    folder = hostile_copy(checked)
    assert next(csv.DictReader(io.StringIO(checked("report", folder, "--format=csv").stdout)))["policy"] == "'" + HOSTILE
    assert "| =\\<script\\>document.title='x'\\</script\\>\\|\\*\"\\& |" in checked("report", folder, "--format=markdown").stdout


def open_report(browser, tool, folder, width):
    tool("report", folder, "-o", "page.html")
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False})
    browser.get((tool.folder / "page.html").as_uri())
    assert not browser.get_log("browser")


def hover_text(browser, element):
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
    browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
    webdriver.ActionChains(browser).move_to_element(element).perform()
    return browser.find_element(By.ID, "tip").text


@pytest.mark.slow
def test_the_page_in_a_browser(browser, tb):
    folder = tb.copy_fixture()
    summary = summary_of(tb, folder)
    open_report(browser, tb, folder, 1280)
    select = lambda selector: browser.find_elements(By.CSS_SELECTOR, selector)

    assert select("h1")[0].text == summary["finding"]
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert [section.get_attribute("id") for section in select("section")] == [
        "policies", "warnings", "speed", "bytes", "time", "tails", "life", "reuse", "cpu", "notes", "setup", "terms"]
    for cell, row, bar in zip(summary["cells"], select("#policies tbody tr"), select("#bytes .bar")):
        assert row.text.startswith(cell["policy"]) and f"{median(cell, 'waf_system'):.2f}" in row.text
        widths = [part.rect["width"] for part in bar.find_elements(By.TAG_NAME, "i")]
        assert sum(widths) / widths[0] == pytest.approx(median(cell, "waf_system"), rel=0.02)
    assert len(select("#time svg")) == 11 and all(len(chart.find_elements(By.CLASS_NAME, "axis")) == 2 for chart in select("svg"))

    assert hover_text(browser, select("#bytes .bar i")[0]).startswith("Application: 1.00")
    pooled = summary["cells"][0]["metrics"]["step_p99_ns"]["pooled"]
    assert hover_text(browser, select("#tails .band")[8]).startswith(f"P99\nswap-only: {pooled / 1e6:.3g}")
    assert "fast tier: " in hover_text(browser, select("#time .band")[5])


@pytest.mark.slow
def test_the_page_on_a_phone_with_hostile_names(browser, tb):
    open_report(browser, tb, hostile_copy(tb), 360)
    assert browser.title != "x" and HOSTILE in browser.find_element(By.CSS_SELECTOR, "#policies tbody th").text
    assert browser.execute_script("return document.documentElement.scrollWidth <= document.documentElement.clientWidth")
    assert browser.execute_script("return Math.min(...[...document.querySelectorAll('svg text')].map(t => t.getBoundingClientRect().height))") >= 10


@pytest.mark.slow
def test_the_page_prints(browser, tb):
    open_report(browser, tb, tb.copy_fixture(), 1280)
    pages = subprocess.check_output(["pdftotext", "-layout", "-", "-"], input=base64.b64decode(browser.print_page())).decode().split("\f")
    assert "System WAF" in pages[0] and "Lookups/s" in pages[0] and len(pages) <= 9
    assert "tierbench run meltdown" in "".join(pages)
