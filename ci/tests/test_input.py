"""Input batches, the accelerator's cache and hints, as far as they go on one node without privilege."""

import os
import socket
import subprocess
import threading
import time
from pathlib import Path

import pytest
from conftest import denying, median
from test_workload import export

KIB = 1 << 10
BASE = "[run]\ntrials = 1\nwarmup_steps = 3\nsteps = 40\n[workload]\nrows = 30000, 500\nbag = 3, 1\ndim = 24\nbatch = 100\nthreads = 2\n"


def test_every_source_and_depth_loads_each_batch_and_changes_no_bit(checked, ssd):
    plain = checked.run(BASE)["cells"][0]
    summary = checked.run(BASE + "payload = 100K\ninput_block = 32K\ninput_size = 700K\n[sweep]\nworkload.input_from = file, tcp\n"
                                 "workload.depth = 1, 2, 5\nworkload.pinned = no, yes", f"--set=tiers.ssd={ssd}")
    for cell in summary["cells"]:
        assert (cell["checksum"], median(cell, "ingest_bytes")) == (plain["checksum"], 40 * 100 * KIB)
        assert median(cell, "batch_swapped_share") == median(cell, "batch_demoted_share") == 0
        assert 0 < median(cell, "batch_stall_share") + median(cell, "input_wait_share") < 1
        assert median(cell, "app_write_bytes") == median(plain, "app_write_bytes")
    assert {cell["input_method"] for cell in summary["cells"]} - {"pread"} <= {"io_uring", "tcp on loopback"}
    assert "set workload.payload" in plain["metrics"]["input_wait_share"]["reason"] and "input" not in plain["spec"]
    assert not list(ssd.iterdir()) and "Input batches:" in checked("report", checked.result, "--verbose").stdout


def test_without_io_uring_it_says_so_and_goes_on(tb, ssd):
    tb("run", tb.write("p.ini", BASE + "payload = 1M"), "-o", "out", f"--set=tiers.ssd={ssd}", preexec_fn=denying("io_uring_setup"))
    cell = tb.load("out/summary.json")["cells"][0]
    assert (cell["input_method"], median(cell, "ingest_bytes")) == ("pread", 40 << 20) and "doctor" in cell["flags"]["no_io_uring"]


def test_a_file_of_the_users_is_announced_and_only_read(tb, ssd):
    data = os.urandom(300 * KIB + 5)
    (ssd / "my data").write_bytes(data)
    cell = tb.run(BASE + f"payload = 128K\ninput_path = {ssd}/my data")["cells"][0]
    assert cell["spec"]["input"]["file_batches"] == 2 and median(cell, "ingest_bytes") == 40 * 128 * KIB
    assert f"reads {ssd}/my data" in tb.last.stderr and (ssd / "my data").read_bytes() == data


def test_a_changed_byte_of_input_is_corruption(tb, ssd):
    tb.write("p.ini", BASE + "payload = 8K\ninput_size = 16K\ncompute = 1ms")
    with tb.start("run", "p.ini", "-o", "out", f"--set=tiers.ssd={ssd}", "--set=run.duration=60s", "--set=run.collectors=unprivileged") as run:
        while run.poll() is None:
            for worker in Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split():
                subprocess.run(["sh", "-c", f'for fd in /proc/{worker}/fd/*; do case $(readlink $fd) in {ssd}/*) '
                                "printf tampered | dd of=$fd bs=1 seek=12300 conv=notrunc,fsync;; esac; done"], capture_output=True)
            time.sleep(0.1)
    assert run.returncode == 4 and "in the block at byte 4096" in tb.load("out/summary.json")["cells"][0]["reason"]


@pytest.mark.parametrize("batches, status", [(60, 0), (20, 3)])
def test_a_stream_of_the_users(checked, batches, status):
    with socket.create_server(("127.0.0.1", 0)) as server:
        def serve():
            with server.accept()[0] as connection:
                for _ in range(batches * 4):
                    connection.sendall(bytes(KIB))

        threading.Thread(target=serve, daemon=True).start()
        address = f"127.0.0.1:{server.getsockname()[1]}"
        cell = checked.run(BASE + f"payload = 4K\ninput_from = tcp\ninput_address = {address}", status=status)["cells"][0]
    assert f"connects to {address}" in checked.last.stderr
    assert "ended after 20 whole batches" in cell["reason"] if status else median(cell, "ingest_bytes") == 160 * KIB


def test_compute_time_is_part_of_each_step(tb):
    cell = tb.run(BASE + "compute = 5ms")["cells"][0]
    assert median(cell, "step_p50_ns") >= 4.95e6 and median(cell, "window_ns") >= 40 * 5e6


@pytest.mark.parametrize("keys, status, message", [
    ("payload = 1M", 2, "--set tiers.ssd=DIR"),
    ("depth = 3", 2, "depth has no effect here; set payload"),
    ("payload = 1M\ninput_from = tcp\ninput_block = 1M", 2, "input_block has no effect"),
    ("payload = 1M\ninput_address = a:1", 2, "input_address has no effect"),
    ("payload = 1M\ninput_from = tcp\ninput_address = 127.0.0.1", 2, "write HOST:PORT"),
    ("payload = 1M\ninput_path = /etc/passwd", 2, "at least one payload"),
    ("payload = 1M\ninput_path = /dev/zero", 2, "not a file"),
    ("[tiers]\naccelerator = 1K", 2, "too small to hold 16 rows"),
    ("[tiers]\naccelerator = 1P", 3, "its nodes have"),
    ("huge_pages = yes\n[policy]\nhints = advise", 3, "MADV_COLD would split"),
    ("[sweep]\nworkload.payload = 1,5M", 2, "ambiguous"),
])
def test_what_cannot_work_is_refused(checked, keys, status, message):
    assert message in checked("run", checked.write("p.ini", BASE + keys), "--dry-run", status=status).stderr


@pytest.mark.parametrize("optimizer", ["sgd", "adagrad"])
def test_the_accelerator_and_hints_change_no_bit(checked, optimizer):
    summary = checked.run(BASE + f"optimizer = {optimizer}\nupdate_ratio = 0.5\n[policy.advised]\nhints = advise\nhint_threads = 2\n"
                                 "[sweep]\ntiers.accelerator = 0, 8K, 200K\nworkload.threads = 1, 3", "--set=run.policies=default,advised")
    assert len({(cell["checksum"], median(cell, "app_write_bytes")) for cell in summary["cells"]}) == 1
    hits = [median(cell, "accelerator_hit_share") for cell in summary["cells"]]
    assert hits[:4] == [None] * 4 and 0 < max(hits[4:8]) < min(hits[8:]) == max(hits[8:]) < 1
    for cell in summary["cells"][4:]:
        missed = (1 - median(cell, "accelerator_hit_share")) * median(cell, "lookups") * cell["spec"]["bytes"] / 30500
        assert median(cell, "accelerator_fill_bytes") == pytest.approx(missed) and median(cell, "accelerator_writeback_bytes") > missed / 4
    assert summary["tiers"]["accelerator_is_stand_in"] and "is simulated in the fast tier's DRAM" in " ".join(checked.last.stdout.split())


def test_a_cache_that_holds_everything_misses_each_row_once(tb):
    rows = {(table, row) for _, table, row in export(tb, BASE, 40 * 400)}
    cell = tb.run(BASE + "[tiers]\naccelerator = 8M", "--set=run.warmup_steps=0")["cells"][0]
    assert median(cell, "accelerator_fill_bytes") == len(rows) * 24 * 4 and median(cell, "accelerator_writeback_bytes") == 0
    assert median(cell, "accelerator_hit_share") == pytest.approx(1 - len(rows) / 16000)


def test_hints_follow_a_replayed_trace(checked):
    # Each step has one row in a page of its own, so each page is asked for once.
    checked.write("t.csv", "step,table,row\n" + "".join(f"{step},0,{step * 8}\n" for step in range(500)))
    cells = checked.run("[run]\npolicies = default, advised\ntrials = 1\nwarmup = 0\nsteps = 100\n[policy.advised]\nhints = advise\n"
                        "hint_ahead = 20ms\n[workload]\nrows = 4000\ndistribution = trace\ntrace = t.csv\nthreads = 1\ncompute = 2ms")["cells"]
    assert cells[0]["checksum"] == cells[1]["checksum"] and cells[1]["acted"]
    assert 0 < median(cells[1], "hint_release_bytes") <= median(cells[1], "hint_ahead_bytes") <= 110 * os.sysconf("SC_PAGESIZE")
    assert 0 < median(cells[1], "hint_on_time_share") <= 0.99
