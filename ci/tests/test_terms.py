"""The list of terms that closes a report."""

import html
import random
import re

import pytest
from synthetic import save, summary
from test_qualify import Host, record  # noqa: F401 (a fixture)
from test_report import edit
from test_trend import fleet, nights

HEADING = "Terms used in this report"


def names(definitions):
    return [re.split(r":| \(| marks", each)[0] for each in definitions]


def terms_in_text(text):
    """The list is last, and is of one item for each term."""
    [listed] = text.split(f"\n{HEADING}:\n")[1:]
    assert all(line.startswith(("- ", "  ")) for line in listed.splitlines())
    return names(re.findall(r"^- (.*)", listed, re.M))


def terms_in_page(page):
    [section] = re.findall(r'<section id="terms".*?</section>', page, re.S)
    return names(map(html.unescape, re.findall(r"<li[^>]*>(.*?)</li>", section, re.S)))


def two_runs(tool, **more):
    return [save(tool, name, summary(random.Random(1), noise=0.001, **more)) for name in ("a.json", "b.json")]


@pytest.fixture
def page_of(checked, tb, request):
    """Gives a function that takes flags, and reports the kind of page that the test names."""
    kind = request.param
    if kind == "qualification":
        return Host(checked, *request.getfixturevalue("record")).report
    if kind == "comparison":
        command = "compare", *two_runs(checked)
    elif kind == "fleet":
        fleet(checked, 12)
        command = "report", "fleet"
    elif kind == "dashboard":
        nights(checked, random.Random(1), [1] * 10, policies="a")
        command = "trend", "nights"
    elif kind == "capacity":
        folder = tb.copy_fixture()
        return lambda *flags: tb("capacity", folder, *flags).stdout
    else:
        command = "report", checked.copy_fixture()
    return lambda *flags: checked(*command, *flags).stdout


@pytest.mark.parametrize("page_of, used, unused", [
    ("run", {"Trial", "TPP", "WAF", "TLB", "≥", "waf_system"}, {"TMO", "Night", "Outlier", "Gated metric"}),
    ("qualification", {"Margin to failing"}, {"TPP", "Night", "Outlier"}),
    ("comparison", {"Gated metric", "step_p99_ns"}, {"TPP", "Night", "Inconclusive"}),
    ("fleet", {"Outlier", "lookups_per_s"}, {"TPP", "Night", "Gated metric"}),
    ("dashboard", {"Night"}, {"TPP", "Outlier", "Margin to failing"}),
    ("capacity", {"Kernel paging", "Managed", "Refill"}, {"Night", "Outlier", "Margin to failing"}),
], indirect=["page_of"])
def test_each_kind_of_report_defines_the_terms_that_it_uses_and_no_others(page_of, used, unused):
    for terms in terms_in_text(page_of("--verbose")), terms_in_page(page_of("--format=html")):
        assert used <= set(terms) and not unused & set(terms) and len(terms) == len(set(terms))
    assert HEADING in page_of("--format=markdown") and HEADING not in page_of()


def test_a_term_that_only_the_web_page_uses_is_defined_only_there(checked):
    folder = checked.copy_fixture()
    text, page = (checked("report", folder, flag).stdout for flag in ("--verbose", "--format=html"))
    assert "PSI" not in text and {"PSI", *terms_in_text(text)} <= set(terms_in_page(page))


@pytest.mark.parametrize("name, is_used", [("tmo", True), ("TMOs", True), ("demote+tmo-fast", True), ("utmo", False), ("tmost", False), ("tmo2", False)])
def test_a_term_counts_only_as_a_whole_word(checked, name, is_used):
    folder = checked.copy_fixture()
    edit(folder, "manifest.json", lambda manifest: manifest["cells"][0].update(name=name, policy=name))
    assert ("TMO" in terms_in_text(checked("report", folder, "--verbose").stdout)) == is_used


def test_a_metric_is_not_defined_for_being_the_start_of_a_longer_name(checked):
    text = checked("compare", *two_runs(checked, levels={"ssd_write_bytes_per_lookup": 100}), "--gate=ssd_write_bytes_per_lookup", "--verbose").stdout
    assert [term for term in terms_in_text(text) if "_" in term] == ["ssd_write_bytes_per_lookup"]
