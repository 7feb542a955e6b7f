"""The access shares, the best fixed placement and the model, where the truth is known without a second tier."""

import collections
import csv
import io
import json

import pytest
from conftest import denying, median
from records import COSTS, LOOKUPS, run_of, three
from test_managed import BASE, managed
from test_report import edit, summary_of

SHARES = [f"{place}_access_share" for place in ("fast", "slow", "pool", "ssd")]


def test_on_one_node_every_lookup_is_fast_and_the_reference_is_not_ranked(checked):
    summary = checked.run(BASE, "--set=run.policies=mine,default", "--set=policy.mine.placement=fast", "--set=policy.mine.reference=yes", "--set=run.trials=3")
    reference, cell = summary["cells"]
    assert [median(cell, name) for name in (*SHARES, "best_fast_access_share", "modelled_slowdown", "pingpong_bytes")] == [1, 0, 0, 0, 1, 1, 0]
    assert cell["metrics"]["slowdown"]["values"] == pytest.approx([median(reference, "lookups_per_s") / rate for rate in cell["metrics"]["lookups_per_s"]["values"]])
    assert median(reference, "slowdown") == 1 and summary["findings"][0]["ranking"] == [["default"]]


def test_what_is_not_measured_says_why(checked):
    cell = checked.run(BASE, "--set=run.placement_hz=0")["cells"][0]
    assert "placement_hz" in cell["metrics"]["fast_access_share"]["reason"] and "all-fast" in cell["metrics"]["slowdown"]["reason"]
    checked("run", "profile1.ini", "-o", "denied", preexec_fn=denying("move_pages"))
    denied = checked.load("denied/summary.json")["cells"][0]
    assert (denied["status"], denied["checksum"]) == ("valid", cell["checksum"])
    assert all("cannot query which nodes" in denied["metrics"][name]["reason"] for name in (*SHARES, "modelled_slowdown"))
    assert "did not collect it" in summary_of(checked, checked.copy_fixture())["cells"][0]["metrics"]["fast_access_share"]["reason"]


@pytest.mark.parametrize("replayed", [False, True])
def test_the_best_fixed_placement_is_that_of_the_most_used_pages(tb, ssd, replayed):
    stream = tb("trace", "export", tb.write("p.ini", BASE), f"--lookups={120 * 400}").stdout
    replay = ["--set=workload.distribution=trace", f"--set=workload.trace={tb.write('t.csv', stream)}"] * replayed
    cell = tb.run(BASE, *managed(ssd), *replay)["cells"][0]
    first_row = cell["spec"]["data"]["rows"][0]
    uses = collections.Counter((int(row["row"]) + first_row * int(row["table"])) // 8 for row in csv.DictReader(io.StringIO(stream)) if int(row["step"]) >= 20)
    assert median(cell, "best_fast_access_share") == pytest.approx(sum(count for _, count in uses.most_common(cell["fast_bytes"] // 4096)) / (100 * 400))
    assert [median(cell, name) for name in SHARES] == pytest.approx([median(cell, "store_fast_share"), 0, 0, median(cell, "store_miss_share")])
    assert sum(rows["row_share"] for rows in cell["row_heat"]) == pytest.approx(1) == sum(rows["lookup_share"] for rows in cell["row_heat"])
    hot, _, cold = cell["row_heat"]
    assert hot["fast"] == 1 and 0.3 < cold["ssd"] == pytest.approx(1 - cold["fast"])


def test_the_model_charges_each_lookup_and_each_byte(checked):
    folder = run_of(checked, [("a", {}, three(0.7, 0, ssd=0.05, written=700, demoted=300, promoted=200, refilled=900))])
    waiting = (0.7 + 0.05) * 100 + 0.25 * 300 + 0.05 * 50000
    moving = 4096e9 * (500 / COSTS["migrate_bytes_per_s"] + 900 / COSTS["ssd_read_bytes_per_s"] + 700 / COSTS["ssd_write_bytes_per_s"]) / LOOKUPS
    cell = summary_of(checked, folder)["cells"][0]
    assert median(cell, "modelled_slowdown") == pytest.approx((waiting + moving) / 100) and "a model" in cell["metrics"]["modelled_slowdown"]["method"]
    assert "emulated" in cell["metrics"]["slowdown"]["reason"]
    assert "slow_latency given in the profile 300 ns" in " ".join(checked("report", folder, "--verbose").stdout.split())

    edit(folder, "trials.jsonl", lambda trials: [trial["readings"]["end"].update(control={"paused_ns": 2 * 10 ** 8}) for trial in trials])
    assert median(summary_of(checked, folder)["cells"][0], "modelled_slowdown") == pytest.approx((waiting + moving) / 100 / 0.8)

    # A store waits once for a batch of reads, and each of its small reads costs a whole block.
    edit(folder, "trials.jsonl", lambda trials: [trial["readings"]["end"]["work"].update(
        store_slots=1, store_read_batches=1152, store_misses=1900) for trial in trials])
    assert median(summary_of(checked, folder)["cells"][0], "modelled_slowdown") == pytest.approx(
        (waiting - 0.045 * 50000 + moving + 4096 * 1000 / LOOKUPS) / 100 / 0.8)


@pytest.mark.parametrize("estimate, demoted, promoted, pages", [(50, 300, 200, 50), (900, 300, 200, 200), (50, 300, 0, 0)])
def test_no_more_ping_pongs_than_moved_each_way(checked, estimate, demoted, promoted, pages):
    folder = run_of(checked, [("a", {}, [{"demoted": demoted, "promoted": promoted}])])
    edit(folder, "trials.jsonl", lambda trials: trials[0]["readings"]["end"]["work"].update(round_trip_bytes=4096 * estimate))
    figure = summary_of(checked, folder)["cells"][0]["metrics"]["pingpong_bytes"]
    assert figure["median"] == 4096 * pages and ("estimate" in figure.get("method", "")) == bool(pages)


@pytest.mark.parametrize("shares, seconds, reason", [
    ([0.1, 0.3, 0.5, 0.7, 0.75] + [0.8] * 15, 4.5, None), ([0.97] * 20, 0, None), ([0.3] * 20, None, "never rose: it stayed near 30%"),
    ([i / 20 for i in range(20)], None, "still rising"), ([0.1, 0.8, 0.8], None, "too few lookups"), ([], None, "did not move")])
def test_recovery(checked, shares, seconds, reason):
    slices = [{"end_ns": (i + 1) * 10 ** 9, "samples": 1000, "fast_share": share} for i, share in enumerate(shares)]
    figure = summary_of(checked, run_of(checked, [("a", {}, [{"recovery": slices}])]))["cells"][0]["metrics"]["recovery_ns"]
    assert figure["median"] == (seconds and seconds * 1e9) and (reason or "") in figure.get("reason", "")


def test_costs_come_from_a_qualify_result(checked):
    def probe(metrics, spec=None, **pair):
        return {"status": "valid", "spec": spec or {}, **({"pair": pair} if pair else {}), "metrics": {name: {"median": value} for name, value in metrics.items()}}

    checked.write("card/summary.json", json.dumps({"cells": [
        probe({"latency_ns": 999}, is_local=False, is_slow=True), probe({"latency_ns": 90}, is_local=True, is_slow=False),
        probe({"latency_ns": 270}, is_local=True, is_slow=True), probe({"migrate_down_bytes_per_s": 1e9, "migrate_up_bytes_per_s": 3e9}),
        probe({"ssd_bytes_per_s": 7e8, "ssd_iops": 1e5}, {"data": {"fio": {"pattern": "randread", "queue": 32, "threads": 1}}})]}))
    costs = checked.run(BASE + "[Costs]\nfrom = card\nfast_latency = 0.11 us\nssd_write_bandwidth = 3 GB/s\n")["costs"]
    assert costs.pop("from") == "card" and {key: (each["value"], each["source"]) for key, each in costs.items()} == {
        "fast_latency_ns": (110, "given"), "slow_latency_ns": (270, "measured"), "pool_latency_ns": (550, "default"), "ssd_latency_ns": (80000, "default"),
        "migrate_bytes_per_s": (1.5e9, "measured"), "ssd_read_bytes_per_s": (7e8, "measured"), "ssd_write_bytes_per_s": (3e9, "given")}
    assert "no valid latency probe" in checked("run", "quick", f"--set=costs.from={checked.result}", status=2).stderr
