"""Layout, drift, a fixed rate, and MLPerf's table shapes."""

import json

import numpy as np
import pytest
from conftest import ROOT, median
from test_workload import SHORT, export

ZIPF = "[workload]\nrows = 200000\ndim = 8\nbatch = 1000\nalpha = 0.9\n"
PHASE = 100_000


def hottest(rows, count):
    values, counts = np.unique(rows, return_counts=True)
    return set(values[np.argsort(-counts)[:count]])


def test_packed_puts_hot_rows_together_and_changes_no_count(tb):
    scattered, packed = (export(tb, ZIPF + f"layout = {layout}", PHASE)[:, 2] for layout in ("scattered", "packed"))
    assert max(hottest(packed, 100)) < 200 and len({row // 128 for row in hottest(scattered, 100)}) > 90
    assert sorted(np.bincount(packed, minlength=200000)) == sorted(np.bincount(scattered, minlength=200000))


@pytest.mark.parametrize("drift", [0, 0.1, 0.5, 1])
def test_each_phase_replaces_its_share_of_the_hot_set(checked, drift):
    still = export(checked, ZIPF, 4 * PHASE)[:, 2].reshape(4, -1)
    moving = export(checked, ZIPF + f"phase_steps = 100\ndrift = {drift}", 4 * PHASE)[:, 2].reshape(4, -1)
    assert (moving[0] == still[0]).all()
    places = [dict(zip(a, b)) for a, b in zip(still, moving)]
    for phase in 1, 2, 3:
        assert len(set(zip(still[phase], moving[phase]))) == len(set(still[phase])) == len(set(moving[phase])), "not one to one"
        moved = [places[phase].get(row) != places[phase - 1].get(row) for row in hottest(still.ravel(), 500)]
        assert np.mean(moved) == pytest.approx(drift, abs=0.03)


def test_drift_computes_the_same_on_any_threads(tb):
    cells = tb.run(SHORT + ZIPF + "phase_steps = 2\ndrift = 30%\nlayout = packed\n[sweep]\nworkload.threads = 1, 3")["cells"]
    plain = tb.run(SHORT + ZIPF)["cells"][0]
    assert cells[0]["checksum"] == cells[1]["checksum"] != plain["checksum"]
    assert set(plain["spec"]["data"]) & {"layout", "phase_steps", "drift"} == set(), "earlier results would get other ids"


def test_a_fixed_rate_paces_the_steps_and_changes_no_bit(checked):
    cells = checked.run(SHORT + ZIPF + "[sweep]\nworkload.rate = 0, 20", "--set=run.steps=10")["cells"]
    assert cells[0]["checksum"] == cells[1]["checksum"] and "rate" not in cells[0]["spec"]
    assert median(cells[1], "window_ns") >= 0.5e9 and median(cells[1], "lookups_per_s") <= 20 * 1000
    timed = checked.run(SHORT + ZIPF + "rate = 0.001", "--set=run.warmup=0", "--set=run.duration=1200ms", "--set=run.watchdog=1s")
    assert median(timed["cells"][0], "lookups") == 1000


def test_a_step_is_timed_from_its_intended_start(tb):
    # No step is done in 100 ns, so each waits for all before it: the median, for half the window.
    cell = tb.run(SHORT + ZIPF + "rate = 1e7", "--set=run.steps=2000")["cells"][0]
    assert "behind" in cell["flags"] and median(cell, "step_p50_ns") > 100 * median(cell, "window_ns") / 2000
    assert "fell behind its set rate" in cell["sync_sgd_projection"][0]["reason"]
    assert median(cell, "step_p99_ns") <= 1.01 * median(cell, "window_ns")


def test_dlrm_has_mlperfs_shapes_at_any_size(tb):
    cell = tb.run("dlrm", "--set=workload.size=64M", "--set=run.trials=1", "--set=run.steps=5", "--set=run.warmup=0")["cells"][0]
    data = cell["spec"]["data"]
    assert (len(data["rows"]), sum(data["bag"]), cell["spec"]["bytes"]) == (26, 214, 64 << 20)
    assert data["rows"][0] / sum(data["rows"]) == pytest.approx(40000000 / 204184588, rel=0.001)

    source = ROOT / "../shared/data/dlrm/mlperf_dlrmv2_tables.txt"
    if source.exists():
        rows, bags = (json.loads(f"[{line}]") for line in source.read_text().split())
        text = tb("trace", "export", "dlrm", "--set=workload.size=104542509056", "--set=workload.alpha=0", "--lookups=214k").stdout
        trace = np.array([line.split(",") for line in text.split()[1:]], np.int64)
        assert data["bag"] == bags
        for table, count in enumerate(rows):
            assert 0.98 * count - 1 <= trace[trace[:, 1] == table, 2].max() < count
