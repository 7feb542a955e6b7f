"""`tierbench capacity`: its curves against plain simulations and real runs, and what it recommends."""

import collections
import json
import random
import shlex

import pytest
from test_workload import export

MIB, GIB = 1 << 20, 1 << 30
SMALL = "[tiers]\nfast = 32MiB\nslow = 16MiB\n[workload]\nthreads = 1\nbatch = 64\nsize = 96MiB\n"
BUYER = ["--set=workload.size=512GiB", "--set=tiers.fast=128GiB", "--set=tiers.ssd_endurance=1DWPD", "--set=tiers.ssd_capacity=3.84TB",
         "--set=capacity.rate=1M"]


def predict(tool, profile, *arguments):
    source = tool.write("p.ini", profile) if "[" in profile else profile
    return json.loads(tool("capacity", source, "--format=json", *arguments).stdout)


def plain_lru(uses, size):
    """Refills and write-backs for each use, over the second half."""
    cache, refills, writes = collections.OrderedDict(), 0, 0
    for at, (page, changes) in enumerate(uses):
        counts = 2 * at >= len(uses)
        refills += counts and page not in cache
        cache[page] = cache.pop(page, False) or changes
        if len(cache) > size:
            writes += cache.popitem(last=False)[1] and counts
    return 2 * refills / len(uses), 2 * writes / len(uses)


def test_paging_agrees_with_a_plain_write_back_lru(tb):
    profile = SMALL + "update_ratio = 0.25\nalpha = 0.8\n"
    draw = random.Random(1)
    uses = [(row // 8, draw.random() < 0.25) for row in export(tb, profile, 600_000)[:, 2].tolist()]
    found = predict(tb, profile)
    at = found["at"]
    # A little of the memory is the worker's own.
    refills, writes = plain_lru(uses, (48 * MIB - found["overhead_bytes"]) // 4096)
    assert at["ssd_refill_bytes_per_lookup"] == pytest.approx(4096 * refills, rel=0.02)
    assert at["ssd_write_bytes_per_lookup"] == pytest.approx(4096 * writes, rel=0.03)
    assert found["predicted"] and at["fast_access_share"] + at["slow_access_share"] + at["ssd_access_share"] == pytest.approx(1)
    for model in found, *found["alternatives"]:
        writes = [point["ssd_write_bytes_per_lookup"] for point in model["points"]]
        assert writes == sorted(writes, reverse=True) and writes[-1] == 0 < writes[0] and len(model["other_fast_sizes"]) >= 2
        assert all(point["floor_refill_bytes_per_lookup"] <= point["ssd_refill_bytes_per_lookup"] for point in model["points"])


@pytest.mark.slow
@pytest.mark.parametrize("keys", [
    "alpha = 1.1\nupdate_ratio = 0.3", "alpha = 0.7\nlayout = packed\nrows = 5, 1\nbag = 1, 3", "distribution = reuse\nreuse_window = 1.2M",
    "alpha = 0.9\nphase_steps = 600\ndrift = 30%"])
def test_a_sample_agrees_with_the_exact_curve(tb, keys):
    profile = f"[tiers]\nfast = 128MiB\n[workload]\nthreads = 1\ndim = 1024\nsize = 800MiB\n{keys}\n"
    sampled, exact = predict(tb, profile), predict(tb, profile, "--set=capacity.exact=yes")
    for ours, theirs in (sampled, exact), (sampled["alternatives"][0], exact["alternatives"][0]):
        exact_at = {point["slow_bytes"]: point for point in theirs["points"]}
        assert max(abs(point[share] - exact_at[point["slow_bytes"]][share]) for point in ours["points"] if point["slow_bytes"] in exact_at
                   for share in ("fast_access_share", "ssd_access_share")) < 0.02


def test_a_long_log_is_sampled_and_a_short_one_is_called_so(tb):
    generated = SMALL + "alpha = 0.6\n"
    tb.write("t.csv", tb("trace", "export", tb.write("g.ini", generated), "--lookups=3.2M").stdout)
    logged = SMALL + "distribution = trace\ntrace = t.csv\n"
    assert "one in 8" in tb("capacity", tb.write("p.ini", logged), "--verbose").stdout
    assert predict(tb, logged)["at"]["ssd_access_share"] == pytest.approx(predict(tb, generated)["at"]["ssd_access_share"], abs=0.02)
    short = predict(tb, logged, "--set=capacity.log_lookups=9000", "--set=capacity.max_slowdown=1000")
    assert short["finding"].startswith("The log is too short to predict for more than") and short["at"]["beyond_evidence"]
    assert short["recommended"]["ssd_access_share"] == 0


def test_a_log_of_a_few_lines(checked):
    checked.write("t.csv", "".join(f"{row * row % 700}\n" for row in range(3000)))
    for size in "100K", "1T":
        found = predict(checked, f"[tiers]\nfast = 16M\n[workload]\ndistribution = trace\ntrace = t.csv\nsize = {size}\n")
        assert "The log is too short" in found["finding"] or found["recommended"]["slow_bytes"] == 0
        assert "</html>" in checked("capacity", "p.ini", "--format=html").stdout


def test_the_buyers_question(tb):
    found = predict(tb, "[workload]\nalpha = 1.05\n", *BUYER, "--set=capacity.max_slowdown=4")
    best = found["recommended"]
    assert found["inputs"]["ssd_endurance_bytes"] == 7008e12 and found["finding"].startswith("Buy ") and best["fast_bytes"] == 128 * GIB
    assert best["modelled_slowdown"] <= 4 and best["drive_life_days"] >= 5 * 365
    assert best["drive_life_days"] == pytest.approx(7008e12 / (1e6 * best["ssd_write_bytes_per_lookup"]) / 86400)
    less = predict(tb, "p.ini", *BUYER, f"--set=tiers.slow={best['slow_bytes'] - 2 * GIB}")["at"]
    assert less["modelled_slowdown"] > 4 or less["drive_life_days"] < 5 * 365.25
    assert f"tiers.slow={best['slow_bytes'] // GIB}GiB" in found["check_command"] and "capacity." not in found["check_command"]


def test_a_limit_that_cannot_be_met_is_named(tb):
    found = predict(tb, SMALL, "--set=capacity.max_slowdown=1.1")
    assert found["recommended"] is None and found["unmet"] == {"slowdown": True, "drive_life": False}
    assert "slowdown of at most 1.10× cannot be met" in found["finding"] and found["with_more_fast"]["modelled_slowdown"] <= 1.1
    found = predict(tb, SMALL + "rate = 10000\n", "--set=capacity.slow_max=8M", "--set=capacity.max_slowdown=1000", "--set=tiers.ssd_endurance=1TB")
    assert found["unmet"] == {"slowdown": False, "drive_life": True} and found["inputs"]["lookups_per_s"] == 640_000


def test_prices_choose_the_mix(tb):
    def cheapest(slow_price):
        return predict(tb, SMALL, "--set=capacity.max_slowdown=1.2", "--set=capacity.fast_price=10", f"--set=capacity.slow_price={slow_price}")["recommended"]

    cheap, dear = cheapest(2), cheapest(20)
    assert dear["slow_bytes"] == 0 < cheap["slow_bytes"] and cheap["fast_bytes"] < dear["fast_bytes"] and cheap["modelled_slowdown"] <= 1.2
    assert cheap["price"] == pytest.approx((10 * cheap["fast_bytes"] + 2 * cheap["slow_bytes"]) / GIB)


@pytest.mark.parametrize("change, words", [
    ("capacity.rate=50M", "the drive would have to write"), ("tiers.ssd_capacity=100GB", "more than the drive holds"),
    ("capacity.min_hit_share=0.5", "min_hit_share is ignored")])
def test_a_question_that_cannot_hold_gets_a_caution(tb, change, words):
    profile = "[workload]\nalpha = 1.05\n"
    assert words in str(predict(tb, profile, *BUYER, f"--set={change}")["cautions"])
    assert words not in str(predict(tb, profile, *BUYER)["cautions"])


def test_endurance_may_be_written_as_a_data_sheet_has_it(tb):
    assert predict(tb, "quick", "--set=tiers.fast=64M", "--set=tiers.ssd_endurance=7008TBW")["inputs"]["ssd_endurance_bytes"] == 7008e12
    assert "1DWPD" in tb("capacity", "quick", "--set=tiers.ssd_endurance=1", status=2).stderr


def test_a_result_is_set_beside_its_prediction(tb):
    found = predict(tb, str(tb.copy_fixture()))
    assert [point["policy"] for point in found["measured"]] == ["swap-only", "demote", "tpp"]
    assert abs(found["measured"][1]["refill_error"]) < 0.15 and found["inputs"]["lookups_per_s"] is None, "an emulated rate is not taken"
    assert "give its profile" in tb("capacity", "copy", "--set=workload.size=1G", status=2).stderr


def test_the_managed_store_does_as_predicted_and_the_command_runs(tb, ssd):
    profile = "[run]\npolicies = managed\ntrials = 1\nwarmup_steps = 400\nsteps = 200\nfloor = no\n[tiers]\nfast = 32MiB\n" \
              f"ssd = {ssd}\n[workload]\nthreads = 1\nbatch = 1000\nsize = 64MiB\nupdate_ratio = 0.5\n"
    found = predict(tb, profile, "--set=capacity.slow_max=1M", "--set=capacity.max_slowdown=1000")
    assert found["model"] == "managed" and found["recommended"]["slow_bytes"] == 0
    tb(*shlex.split(found["check_command"])[1:], "-o", "out", "--set=run.collectors=unprivileged")
    cell = tb.load("out/summary.json")["cells"][0]["metrics"]
    lookups = cell["lookups"]["median"]
    assert found["at"]["ssd_access_share"] == pytest.approx(cell["ssd_access_share"]["median"], rel=0.15)
    assert found["at"]["ssd_write_bytes_per_lookup"] == pytest.approx(cell["store_write_bytes"]["median"] / lookups, rel=0.25)


@pytest.mark.parametrize("setting, words", [
    ("capacity.max_slowdown=0.5", "max_slowdown"), ("capacity.min_life=5", "min_life"), ("capacity.rate=-3", "rate"), ("capacity.fast_price=0", "fast_price"),
    ("capacity.fast_price=3", "slow_price"), ("capacity.slow_price=cheap", "slow_price"), ("tiers.fast=1", "fast"), ("tiers.ssd_endurance=1DWPD", "ssd_capacity"),
    ("tiers.ssd_endurance=0DWPD", "ssd_endurance"), ("capacity.min_life=5y", "tiers.ssd_endurance"), ("tiers.pool=1G", "tiers.pool")])
def test_nonsense_names_its_key(tb, setting, words):
    assert words in tb("capacity", tb.write("p.ini", SMALL.replace("96MiB", "1MiB")), "--set", setting, status=2).stderr
