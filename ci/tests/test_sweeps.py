"""What the reports make of a sweep, and the projection for synchronous SGD."""

import copy
import html
import random
import re
import statistics

import pytest
from test_report import edit, summary_of

MIB = 1 << 20


def swept(tool, points):
    """The stored result, made into a sweep. Each point is its keys, its size and its refills a lookup, in pages."""
    folder = tool.copy_fixture()

    def change_cells(manifest):
        manifest["cells"] = [{**manifest["cells"][0], "params": params, "spec": {**manifest["cells"][0]["spec"], "bytes": size * MIB}}
                             for params, size, _ in points]

    def change_trials(trials):
        trials[:] = [{**copy.deepcopy(trials[0]), "cell": cell} for cell in range(len(points))]
        for trial, (_, _, pages) in zip(trials, points):
            begin, end = trial["readings"]["begin"], trial["readings"]["end"]
            end["vmstat"]["pswpin"] = begin["vmstat"]["pswpin"] + round((pages or 0) * (end["work"]["lookups"] - begin["work"]["lookups"]))
            trial["status"] = "invalid" if pages is None else "valid"

    edit(folder, "manifest.json", change_cells)
    edit(folder, "trials.jsonl", change_trials)
    return folder


@pytest.mark.parametrize("pages, quiet, thrashing, words", [
    ({48: 0, 96: 0.005, 120: 0.02, 192: 0.3}, 96, 120, "starts between 96.0 MiB and 120 MiB, or 100% and 125% of the workload's memory"),
    ({192: 0.3, 48: 0.02, 96: 0, 120: None}, 96, 192, "starts between 96.0 MiB and 192 MiB"),
    ({48: 0, 96: 0}, 96, None, "no thrashing up to 96.0 MiB"), ({120: 0.1, 192: 0.3}, None, 120, "already at 120 MiB"),
    ({48: None, 96: None}, None, None, "the size at which thrashing starts is not known"),
])
def test_the_cliff_is_bracketed(checked, pages, quiet, thrashing, words):
    folder = swept(checked, [({"workload.size": f"{size}M"}, size, value) for size, value in pages.items()])
    [cliff] = summary_of(checked, folder)["cliffs"]
    assert (cliff["quiet_bytes"], cliff["thrashing_bytes"]) == (quiet and quiet * MIB, thrashing and thrashing * MIB)
    for form in "text", "markdown", "html":
        assert words in " ".join(html.unescape(checked("report", folder, "--format", form).stdout).split())


def test_two_keys_give_lines_and_heat_maps(checked):
    folder = swept(checked, [({"workload.threads": threads, "workload.huge_pages": huge, "workload.dim": 8}, 96, threads / 8 * share)
                             for threads in (1, 2, 4) for huge, share in (("no", 1), ("<u>", 0.5))])
    page = checked("report", folder, "--format=html").stdout
    assert "cliffs" not in summary_of(checked, folder) and "<u>" not in page
    assert "<title>4\nswap-only, huge_pages=no: 2.00 KiB\nswap-only, huge_pages=&#60;u&#62;: 1.00 KiB</title>" in page
    heat = page.split("SSD refills per lookup: swap-only")[1].split("</table>")[0]
    assert re.findall(r'--heat:([\d.]+)">([^<]*)', heat) == [
        ("0.25", "512 B"), ("0.50", "1.00 KiB"), ("1.00", "2.00 KiB"), ("0.12", "256 B"), ("0.25", "512 B"), ("0.50", "1.00 KiB")]
    assert 'id="sweep"' not in checked("report", checked.copy_fixture("plain"), "--format=html").stdout


def test_the_slowest_of_many_agrees_with_a_simulation(checked):
    folder, steps, draw = checked.copy_fixture(), {10: 1900, 40: 90, 100: 10}, random.Random(1)
    edit(folder, "trials.jsonl", lambda trials: [trial.update(step_histogram=list(steps.items())) for trial in trials])
    *given, refused = summary_of(checked, folder)["cells"][0]["sync_sgd_projection"]
    assert [entry["workers"] for entry in given] == [8, 64, 512]
    for entry in given:
        simulated = statistics.fmean(max(draw.choices(list(steps), list(steps.values()), k=entry["workers"])) for _ in range(3000))
        assert entry["step_ns"] == pytest.approx(simulated, rel=0.05) and entry["emulated"]
        assert entry["slowdown"] == pytest.approx(simulated / 11.8, rel=0.05)
    assert (refused["workers"], refused["step_ns"]) == (4096, None) and "needs 40960 measured steps, and there are 6000" in refused["reason"]
    assert "independent samples of those measured here" in checked("report", folder, "--format=html").stdout
