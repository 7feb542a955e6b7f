"""Each kind of page in a browser: on a desk and a phone, dark, by keyboard and on paper."""

import base64
import html
import random
import re
import subprocess

import pytest
from records import run_of, three
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from synthetic import save, summary
from test_qualify import Host, record  # noqa: F401 (a fixture)
from test_recommend import POLICIES
from test_trend import fleet, nights

pytestmark = pytest.mark.slow

KINDS = ["run", "released", "sweep", "qualification", "comparison", "fleet", "dashboard", "capacity"]
BOOT = "BOOT_IMAGE=/boot/vmlinuz root=UUID=0f3c2a9e-77aa-4c1d ro quiet console=ttyS0,115200 {} iommu=pt crashkernel=512M"
LONG_KERNEL = "6.18.0-rc3-next-20260101-00123-g0123456789abcdef" + "_mm_unstable" * 6
HEAT = [{"heat": heat, "row_share": rows, "lookup_share": lookups, "fast": fast, "slow": 1 - fast, "pool": 0, "ssd": 0}
        for heat, rows, lookups, fast in (("hot", 0.01, 0.7, 0.9), ("warm", 0.2, 0.25, 0.6), ("cold", 0.79, 0.05, 0.3))]


def qualification(tool, record):
    host = Host(tool, *record)
    host.trials[1]["flags"] = {"odd": "something was odd"}
    host.trials[1]["probe"]["latency_ns"], host.node["has_cpus"] = 320, False
    for cell, node in zip(host.manifest["cells"], (0, 1)):
        cell.update(name=f"loaded, pattern=read, cpu_node=0, memory_node={node}", spec={**cell["spec"], "pattern": "read"})
        host.trials[node]["probe"].update(loaded_latency_ns=300, curve=[{"load": i, "bandwidth_bytes_per_s": 1e9 * i, "latency_ns": 250 + i * i} for i in range(1, 9)])
    return host.report("--format=html")


def comparison(tool):
    for name, option, scale in ("a.json", "mitigations=auto", 1), ("b.json", "mitigations=off", 1.3):
        doc = summary(random.Random(1), policies=("demote", "tpp"), noise=0.002, scale={("tpp", "waf_ssd"): scale}, kernel_cmdline=BOOT.format(option))
        doc["cells"][1]["flags"] = {"unsettled": "traffic had not settled"}
        save(tool, name, doc)
    return tool("compare", "a.json", "b.json", "--format=html", status=1).stdout


@pytest.fixture(scope="module")
def pages(make_tool, record):
    tool = make_tool()
    sweep = [(policy, {"workload.threads": threads, "tiers.fast": f"{size}M"}, three(fast + size / 400)[:2])
             for threads in (1, 2, 4) for size in (16, 32, 48, 64, 80) for policy, fast in (("demote", 0.2), ("tpp", 0.6))]
    nights(tool, random.Random(1), [1] * 397 + [1.5] * 3, policies="a", levels={"step_p99_ns": 2e7})
    latest = tool.load("nights/n399/summary.json")
    save(tool, "nights/n399/summary.json", {**latest, "platform": {**latest["platform"], "kernel": LONG_KERNEL}})
    fleet(tool, 100)
    for page in "nights/n399/report.html", "nights/n399/compare.html", "fleet/h1/report.html", "fleet/h2/report.html":
        tool.write(page, f"<title>{page}</title>")
    report = lambda folder: tool("report", folder, "--format=html").stdout
    texts = {"run": report(run_of(tool, [(name, {}, [{**each, "row_heat": HEAT} for each in windows]) for name, _, windows in POLICIES], name="run")),
             "released": report(tool.copy_fixture()), "sweep": report(run_of(tool, sweep, name="sweep")), "qualification": qualification(tool, record),
             "capacity": tool("capacity", "copy", "--set=capacity.rate=1M", "--set=tiers.ssd_endurance=7008TB", "--format=html").stdout,
             "comparison": comparison(tool), "fleet": report("fleet"), "dashboard": tool("trend", "nights", "--format=html").stdout}
    return {kind: tool.folder / tool.write(f"{kind}.html", text) for kind, text in texts.items()}


@pytest.fixture
def show(browser, pages):
    def open_page(kind, width=1280, scheme="light"):
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False})
        browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [{"name": "prefers-color-scheme", "value": scheme}]})
        browser.get(pages[kind].as_uri())
        assert not browser.get_log("browser")
        return lambda selector: browser.find_elements(By.CSS_SELECTOR, selector)

    return open_page


def texts(elements):
    return [element.get_attribute("textContent") for element in elements]


@pytest.mark.parametrize("kind", KINDS)
def test_a_page_opens_with_two_sentences_a_chart_and_a_table_and_has_contents(show, kind):
    select = show(kind)
    assert 1 <= len(re.findall(r"\.(?: |$)", select("h1")[0].text)) <= 2 and len(select("header > *")) == 2
    assert (len(select("header + section figure")), len(select("header + section table"))) == (1, 1)
    assert texts(select("nav a")) == texts(select("h2, summary"))
    assert all(select(link.get_dom_attribute("href")) for link in select("nav a"))
    assert not select("tbody:not(:has(tr))") and not [text for text in texts(select("td")) if re.fullmatch("≥0(%| B)", text)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_page_is_dark_on_request_and_fits_a_phone(browser, show, kind):
    def brightness(element, style):
        return sum(map(int, re.findall(r"\d+", element.value_of_css_property(style))[:3])) / 3

    for width in 390, 1280:
        body = show(kind, width, "dark")("body")[0]
        assert brightness(body, "background-color") < 40 and brightness(body, "color") > 200
        browser.execute_script("document.querySelectorAll('details').forEach(each => each.open = true)")
        assert browser.execute_script("return document.documentElement.scrollWidth <= document.documentElement.clientWidth")
        assert not browser.execute_script("return [...document.querySelectorAll('.figures')].some(each => each.offsetWidth > each.parentNode.offsetWidth)")


@pytest.mark.parametrize("kind, first, second", [("run", "busy: 1.38", "half: 2.27"), ("comparison", "lowest\nbefore: ", "P11\nbefore: ")])
def test_the_keyboard_reads_a_chart(browser, show, kind, first, second):
    select = show(kind)
    select("body")[0].send_keys(Keys.TAB)
    assert select("#tip")[0].text.startswith(first)
    browser.switch_to.active_element.send_keys(Keys.ARROW_RIGHT)
    assert select("#tip")[0].text.startswith(second)


@pytest.mark.parametrize("kind", KINDS)
def test_on_a4_no_heading_ends_a_sheet_and_no_label_is_tiny(browser, show, kind):
    select = show(kind, scheme="dark")
    pdf = base64.b64decode(browser.execute_cdp_cmd("Page.printToPDF", {"paperWidth": 8.27, "paperHeight": 11.69})["data"])
    endings = [" ".join(each.split()) for each in texts(select("h2, h3, figcaption, h2 + p, h3 + p"))]
    for sheet in subprocess.check_output(["pdftotext", "-layout", "-", "-"], input=pdf).decode().split("\f"):
        last = " ".join(sheet.strip().split("\n")[-1].split())
        assert not any(last == ending or (len(last) > 20 and ending.endswith(last)) for ending in endings), sheet
    words = re.findall(r'yMin="([\d.]+)" xMax="[\d.]+" yMax="([\d.]+)">([^<]*)', subprocess.check_output(["pdftotext", "-bbox", "-", "-"], input=pdf).decode())
    # A line of this font is 1.16 times as tall as its size.
    assert min((float(bottom) - float(top)) / 1.16 for top, bottom, _ in words) >= 8


def test_a_run_has_one_figure_for_one_thing_and_round_ticks(show):
    select = show("released")
    assert len({tuple(re.findall(r'class="middle">([^<]*)', chart.get_attribute("outerHTML"))) for chart in select("#time svg")}) == 1
    for bar, row in zip(select("#bytes .bar"), select("#bytes tbody tr")):
        assert all(re.search(r"\((.*) in the window", part.get_attribute("data-tip"))[1] in row.text for part in bar.find_elements(By.TAG_NAME, "i"))
    sizes = {float(text.split()[0]) for text in texts(select("svg .end")) if text.endswith(("iB", " B"))}
    assert len(sizes) > 5 and all(size * 4 % 1 == 0 and (size < 100 or size % 32 == 0) for size in sizes), sizes


def test_a_run_shows_placement_and_the_model(show):
    select = show("run")
    assert texts(select("#policies tbody th")) == ["busy", "half", "idle"]
    assert texts(select("#placement .heat tbody tr")[0].find_elements(By.CSS_SELECTOR, "*")) == ["hot: 1.00% of rows, 70.0% of lookups", "90%", "10%", "0%"]
    assert texts(select("#time figcaption")).count("Lookups served by") == 3 and "is an estimate, not a measurement" in select("#model")[0].text


def test_a_prediction_draws_what_was_measured(show):
    select = show("capacity")
    assert select("h1")[0].text.startswith("Buy ") and "demote, measured" in " ".join(texts(select("figure")))


def test_a_large_sweep_is_small_multiples_with_its_detail_folded(browser, show):
    select = show("sweep")
    assert browser.execute_script("return document.documentElement.scrollHeight") < 3500
    for section in "#sweep", "#tails":
        titles = texts(select(f"{section} figcaption"))
        assert len(titles) == len(set(titles)) >= 15
    assert "Modelled slowdown, fast=80M" in texts(select("#sweep figcaption")) and set(texts(select("#sweep .legend span"))) == {"demote", "tpp"}
    select('nav a[href="#tails"]')[0].click()
    assert select("#tails svg")[0].is_displayed()


def test_a_qualification_says_which_node_is_the_card(show):
    select = show("qualification")
    assert {"something was odd. Applies to loaded, pattern=read on node 1 (the card).",
            "latency_ns is 320 ns, above 300 ns. Applies to the check absolute, for loaded, pattern=read on node 1 (the card)."} <= set(texts(select("#warnings li")))
    assert select("#warnings li")[0].value_of_css_property("list-style-type") == "disc"
    assert "Latency under read load: node 1 (the card), from node 0" in texts(select("#curves figcaption"))
    margins = {row.text.split()[0]: row.text.split()[-1] for row in select("#answer tbody tr")}
    assert texts(select("#answer thead th"))[-1] == "Margin to failing" and (margins["absolute"], margins["firmware"]) == ("+20.0%", "-")


def test_a_comparison_names_the_cell_and_marks_the_changed_word(show):
    select = show("comparison", 390)
    assert texts(select("#warnings li")) == ["traffic had not settled. Applies to tpp (before); tpp (after)."]
    assert texts(select("mark")) == ["mitigations=auto", "mitigations=off"] and "crashkernel" not in select("#differences")[0].text
    assert all(cell.rect["width"] > 330 for cell in select("#differences td")) and "Needed to decide" not in texts(select("#answer th"))


def test_a_fleet_names_marks_and_links_its_slow_host(browser, show):
    select = show("fleet")
    assert "h1 stands out from the fleet" in select("h1")[0].text and texts(select("h1 a")) == ["h2", "h1"]
    named = browser.find_elements(By.XPATH, "//th[normalize-space() = 'h1']")
    assert len(named) >= 4 and all(each.get_attribute("data-verdict") == "warn" and each.find_elements(By.TAG_NAME, "a") for each in named)
    assert "pass, outlier" in select("#answer")[0].text


def test_a_dashboard_draws_its_latest_nights_singly_and_links_both_pages(browser, show):
    select = show("dashboard")
    tips = [html.unescape(band.get_attribute("data-tip")) for band in select("#answer .band")]
    levels = [float(re.search(r"measured: ([\d.]+)", tip)[1]) for tip in tips]
    assert [level > 25 for level in levels[-5:]] == [False, False, True, True, True] and tips[-1].startswith("2027-02-04, n399")
    assert "2027-02-04" in texts(select("#answer svg text"))
    links = browser.find_elements(By.XPATH, "//th[a = 'n399']/a")
    assert {link.get_dom_attribute("href") for link in links} == {"nights/n399/report.html", "nights/n399/compare.html"}
