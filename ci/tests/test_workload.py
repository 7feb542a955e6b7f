"""The embedding workload and its access stream, natively."""

import json
import lzma
import os
import re
import subprocess

import numpy as np
import pytest
import reference
from conftest import ROOT, median

META = [0.069, 0.044, 0.068, 0.101, 0.121, 0.104, 0.073, 0.058, 0.052, 0.050, 0.049, 0.048, 0.048, 0.043,
        0.031, 0.023, 0.019]
SHORT = "[run]\ntrials = 1\nwarmup_steps = 2\nsteps = 4\nseed = 7\n"
WINDOW = 4_000_000


def export(tool, profile, lookups):
    text = tool("trace", "export", tool.write("trace.ini", profile), "--lookups", lookups).stdout
    header, body = text.split("\n", 1)
    assert header == "step,table,row"
    return np.fromstring(body.replace("\n", ",").rstrip(","), dtype=np.int64, sep=",").reshape(-1, 3)


def shares(keys):
    counts = np.unique(keys, return_counts=True)[1]
    return np.bincount(np.minimum(np.ceil(np.log2(counts)).astype(int), 16), counts, 17) / len(keys)


@pytest.mark.parametrize("optimizer, dim, ratio, distribution", [
    ("sgd", 128, 1, "zipf"), ("adagrad", 37, 0.25, "uniform"), ("adam", 20, 0.5, "reuse"), ("sgd", 3, 0, "zipf")])
def test_agrees_with_the_plain_reference(checked, optimizer, dim, ratio, distribution):
    profile = SHORT + (f"[workload]\nrows = 90, 27, 300\nbag = 3, 1, 4\nbatch = 13\nthreads = 3\ndim = {dim}\n"
                       f"optimizer = {optimizer}\nupdate_ratio = {ratio}\ndistribution = {distribution}\n"
                       f"reuse_window = 400\nreuse_shares = .2, .2, .3, .3{', 0' * 13}\n")
    cell = checked.run(profile)["cells"][0]
    trace = export(checked, profile, 6 * 13 * 8).tolist()
    checksum, updates = reference.train(cell["spec"]["data"], 6, reference.samples_of(cell["spec"]["data"], trace))
    _, warmup_updates = reference.train(cell["spec"]["data"], 2, reference.samples_of(cell["spec"]["data"], trace))

    assert cell["checksum"] == checksum
    floats = {"sgd": dim, "adagrad": dim + 1, "adam": 3 * dim}[optimizer]
    assert median(cell, "app_write_bytes") == (updates - warmup_updates) * floats * 4
    assert median(cell, "lookups") == 4 * 13 * 8


@pytest.mark.parametrize("optimizer, ratio", [("sgd", 1), ("adagrad", 0.6), ("adam", 1)])
def test_early_updates_agree_with_the_plain_reference(checked, optimizer, ratio):
    """Rows are large enough for them. The first table has few repeats, and the second nothing else."""
    profile = SHORT + (f"[workload]\nrows = 3000, 20\nbag = 5, 1\nbatch = 151\nthreads = 2\ndim = 1024\n"
                       f"optimizer = {optimizer}\nupdate_ratio = {ratio}\ndistribution = uniform\n")
    cell = checked.run(profile)["cells"][0]
    trace = export(checked, profile, 6 * 151 * 6).tolist()
    assert cell["checksum"] == reference.train(cell["spec"]["data"], 6, reference.samples_of(cell["spec"]["data"], trace))[0]


def test_the_checksum_depends_on_the_seed_alone(tb):
    # With 40 tables and this batch, a step takes several passes.
    profile = SHORT + ("[workload]\nsize = 24MiB\ntables = 40\nbag = 5\nbatch = 700\noptimizer = adam\nalpha = 1.1\n"
                       "[sweep]\nworkload.threads = 1, 2, 7\nworkload.isa = auto, portable\n")
    cells = tb.run(profile)["cells"]
    assert len(cells) == 6 and len({cell["checksum"] for cell in cells}) == 1
    assert ("shared_cpus" in cells[-1]["flags"]) == (len(os.sched_getaffinity(0)) < 7)
    other = tb.run(profile, "--set", "run.seed=8", "--set", "workload.threads=1", "--set", "workload.isa=auto")["cells"]
    assert len(other) == 1 and other[0]["checksum"] != cells[0]["checksum"]


@pytest.mark.parametrize("optimizer", ["sgd", "adagrad", "adam"])
def test_initial_contents_do_not_compress(optimizer):
    # The reference's contents are the worker's, or their checksums would differ.
    data = b"".join(reference.initial_row(1, row, 128, optimizer).tobytes() for row in range(256))
    assert len(lzma.compress(data)) > 0.88 * len(data)


def test_reuse_follows_metas_shares_in_every_window(tb):
    trace = export(tb, "[workload]\nrows = 2M, 900k, 50\nbag = 70, 30, 1\ndistribution = reuse\n", 2 * WINDOW)
    first, second = np.split(trace[:, 1] << 40 | trace[:, 2], 2)
    for window in first, second:
        assert shares(window) == pytest.approx(META, abs=0.01)

    (rows, counts), (later_rows, later_counts) = (np.unique(window, return_counts=True) for window in (first, second))
    hot = rows[counts > 16]
    assert np.isin(hot, later_rows[later_counts > 8]).all()
    cold = rows[(counts == 1) & (rows < 1 << 40)]
    assert np.isin(cold, later_rows).mean() < 0.25
    assert np.histogram(cold, 20, (0, 2e6))[0] == pytest.approx(len(cold) / 20, rel=0.05)
    assert len(np.unique(hot // 8)) > 0.9 * len(hot), "hot rows share pages"
    assert (first[1:] == first[:-1]).mean() < 0.005, "a row's uses are bunched"


def test_the_default_shares_are_the_published_ones():
    path = ROOT / "../shared/data/dlrm/locality_stats_2021.txt"
    if not path.exists():
        pytest.skip("../shared/data is absent")
    block = path.read_text().split("Ratio of index distribution")[1]
    assert list(map(float, re.findall(r": (0\.\d+)\n", block)[:17])) == META


def test_stats_of_a_profile_and_of_its_export_agree(checked):
    trace = export(checked, "[workload]\nsize = 1MiB\ntables = 3\nbag = 2\n", 25000)
    checked.write("t.csv", checked("trace", "export", "trace.ini", "--lookups", 25000).stdout)
    of_file = json.loads(checked("trace", "stats", "t.csv", "--json", "--window", "10k").stdout)
    assert of_file == json.loads(checked("trace", "stats", "trace.ini", "--json", "--lookups=25k", "--window=10k").stdout)

    keys = trace[:, 1] << 40 | trace[:, 2]
    assert (of_file["lookups"], of_file["distinct_rows"], of_file["windows"]) == (25000, len(set(keys)), 2)
    assert of_file["reuse_shares"] == pytest.approx((shares(keys[:10000]) + shares(keys[10000:20000])) / 2)


def test_a_trace_may_come_from_a_spreadsheet(checked):
    checked.write("t.txt", '\ufeff"Step";"Table";"Row"\r\n0;0;5\r\n\r\n"0"; 0 ;5\r\n1;1;5')
    assert json.loads(checked("trace", "stats", "t.txt", "--json").stdout)["distinct_rows"] == 2
    checked.write("t.csv", ",row,step,table\n0,5,0,0\n1,5,1,0\n2,5,2,1\n")
    assert json.loads(checked("trace", "stats", "t.csv", "--json").stdout)["distinct_rows"] == 2
    checked.write("t.csv", "step,table,row\n0,0,5\n0,0,5.5\n")
    assert "t.csv:3" in checked("trace", "stats", "t.csv", status=2).stderr


@pytest.mark.parametrize("distribution", ["uniform", "zipf", "reuse"])
def test_a_ten_terabyte_table_has_a_stream(tb, distribution):
    rows = export(tb, f"[workload]\nsize = 10TB\ndistribution = {distribution}\n", 10000)[:, 2]
    assert 0.99 < rows.max() / (1e13 / 512) < 1 and rows.min() >= 0


def test_threads_are_pinned(tb):
    profile = tb.write("p.ini", "[run]\nwarmup = 0\nduration = 60s\ncollectors = unprivileged\n[workload]\nsize = 1M\nthreads = 2\n")
    tb.environment["OMP_NUM_THREADS"] = "5"
    with tb.start("run", profile) as run:
        try:
            script = (f"until w=$(cat /proc/{run.pid}/task/*/children) && [ -n \"$w\" ] && "
                      "[ $(cat /proc/${w% }/task/*/status | grep -c 'Cpus_allowed_list:.[0-9]*$') = 2 ]; do sleep 0.05; done; "
                      "grep -h Cpus_allowed_list /proc/${w% }/task/*/status")
            lists = subprocess.check_output(["sh", "-c", script], text=True, timeout=60).splitlines()
        finally:
            run.terminate()
            run.communicate()
    assert len(lists) == 2 and len(set(lists)) == min(2, len(os.sched_getaffinity(0)))
    assert run.returncode == 3
