"""The probes on this machine, unprivileged: that they run, and that the checker can fail."""

import json
import os
import re
import shutil
import signal
import time
from pathlib import Path

import pytest
from conftest import median, open_folder
from exports import junit, ocp

MIB, PAGE = 1 << 20, os.sysconf("SC_PAGESIZE")
SMALL = ["--set=workload.size_max=16M", "--set=workload.integrity.size_max=16M", "--set=run.warmup=0"]
BRIEF = "[run]\ntrials = 1\nwarmup = 0\nduration = 200ms\n[workload]\ncpu_node = local\nmemory_node = fast\nsize = 24MiB\n"


@pytest.fixture
def ssd():
    folder = open_folder("/var/tmp")
    yield folder
    shutil.rmtree(folder)


def first(summary, workload):
    return next(cell for cell in summary["cells"] if cell["workload"] == workload)


def test_qualify_runs_what_it_can_and_qualifies_nothing(checked):
    summary = checked.run("qualify-quick", *SMALL, "--set=run.duration=300ms", "--set=workload.dram-integrity.duration=100ms")
    if summary["tiers"]["slow_nodes"]:
        pytest.skip("this machine has a slow tier")
    assert {cell["workload"] for cell in summary["cells"] if cell["status"] != "valid"} <= {"migration", "integrity", "drive", "loaded"}
    assert summary["qualification"]["verdict"] == "not-judged" and not summary["qualification"]["qualified"]
    assert summary["finding"] == "No verdict, so not qualified: this machine has no slow memory tier."
    assert not any(check["verdict"] == "pass" for check in summary["checks"] if "metric" in check)

    latency = first(summary, "latency")
    assert median(latency, "latency_ns") > 0 and "of the timer's own" in " ".join(checked("report", checked.result, "--verbose").stdout.split())
    assert median(latency, "access_p50_ns") <= median(latency, "access_p99_ns") <= median(latency, "access_p999_ns")
    read = first(summary, "read")
    assert [point["threads"] for point in read["curve"]][0] == 1 and read["curve"][-1]["threads"] == read["spec"]["threads"]
    assert median(read, "bandwidth_bytes_per_s") == max(point["bandwidth_bytes_per_s"] for point in read["curve"])
    assert {cell["spec"].get("pattern") for cell in summary["cells"]} >= {"read", "write", "nt-write", "copy", "2:1", "1:1"}
    if first(summary, "loaded")["status"] == "valid":
        assert [point["load"] for point in first(summary, "loaded")["curve"]][::9] == [0, 1]
    assert median(first(summary, "dram-integrity"), "verified_bytes") >= 2 * 16 * MIB
    assert "System WAF" not in checked.last.stdout
    assert junit(checked, checked.result)["qualified"][0] == "skipped"
    assert ocp(checked, checked.result)["testRunEnd"] == [{"status": "SKIP", "result": "NOT_APPLICABLE"}]


def test_a_limit_set_too_tight_fails_everywhere(tb):
    summary = tb.run(BRIEF + "type = latency\n[check.<tight> & \"odd\"]\nmetric = latency_ns\nmax = 0.01\n"
                     "[check.loose]\nmetric = latency_ns\nwarn_max = 0.01\nmax = 1s\n", status=1)
    assert [check["verdict"] for check in summary["checks"]] == ["fail", "warn"]
    cases = junit(tb, tb.result)
    assert cases['<tight> & "odd"'][0] == "failure" and "latency_ns is" in cases['<tight> & "odd"'][1]
    assert cases["loose"][0] == "system-out"
    assert ocp(tb, tb.result)["testRunEnd"] == [{"status": "COMPLETE", "result": "FAIL"}]


def test_probes_and_training_share_a_report(checked):
    summary = checked.run("[run]\ntrials = 1\nwarmup = 0\nduration = 100ms\n[workload]\nsize = 8MiB\n"
                          "[workload.chase]\ntype = latency\n[workload.train]\nbatch = 8\n")
    assert median(first(summary, "train"), "lookups_per_s") > 0 and median(first(summary, "chase"), "latency_ns") > 0
    policies = checked.last.stdout.split("System WAF")[1].split("\n\n")[0]
    assert "train" in policies and "chase" not in policies and "Idle latency" in checked.text(f"{checked.result}/report.html")


def await_buffer(run):
    """The run's worker, and the address of its buffer, once that is filled."""
    while run.poll() is None:
        try:
            for pid in Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split():
                for low, high in re.findall(r"^(\w+)-(\w+) rw-p", Path(f"/proc/{pid}/maps").read_text(), re.M):
                    if int(high, 16) - int(low, 16) == 24 * MIB:
                        with open(f"/proc/{pid}/mem", "rb", 0) as memory:
                            if any(os.pread(memory.fileno(), 8, int(high, 16) - 8)):
                                return int(pid), int(low, 16)
        except (FileNotFoundError, ProcessLookupError):
            pass
        time.sleep(0.02)
    pytest.fail(run.stderr.read())


def damaged(tool, damage):
    """Gives the buffer's address, and the address, words and cause of the mismatch."""
    profile = tool.write("p.ini", BRIEF + "type = integrity\nthreads = 1\nduration = 5m\n")
    with tool.start("run", profile, "-o", "r", "--set=run.collectors=unprivileged") as run:
        try:
            pid, start = await_buffer(run)
            os.kill(pid, signal.SIGSTOP)
            while Path(f"/proc/{pid}/stat").read_text().split(") ")[1][0] != "T":
                time.sleep(0.01)
            with open(f"/proc/{pid}/mem", "r+b", 0) as memory:
                damage(memory.fileno(), start)
            os.kill(pid, signal.SIGCONT)
            run.communicate(timeout=120)
        finally:
            run.kill()
    summary = tool.load("r/summary.json")
    assert run.returncode == 4 and summary["corrupt"] and junit(tool, "r")["data intact"][0] == "failure"
    found = re.search(r"address (\w+) on node \d+: expected (\w+), actual (\w+); (.*)\.", summary["finding"])
    return start, *(int(found[i], 16) for i in (1, 2, 3)), found[4]


def test_one_flipped_bit_is_located(tb):
    def flip(memory, start):
        os.pwrite(memory, bytes([os.pread(memory, 1, start + 9_000_002)[0] ^ 0x10]), start + 9_000_002)

    start, address, expected, actual, cause = damaged(tb, flip)
    assert (address - start, expected ^ actual, cause) == (9_000_000, 1 << 20, "bit 20 is flipped")


def test_a_swapped_pair_of_pages_is_located(tb):
    def swap(memory, start):
        a, b = (os.pread(memory, PAGE, start + at) for at in (MIB, 20 * MIB))
        os.pwrite(memory, b, start + MIB)
        os.pwrite(memory, a, start + 20 * MIB)

    start, address, _expected, _actual, cause = damaged(tb, swap)
    source = int(re.fullmatch(r"it is the data of address (\w+)", cause)[1], 16)
    assert {(each - start) // PAGE * PAGE for each in (address, source)} == {MIB, 20 * MIB} and address % PAGE == source % PAGE


def test_fio_gives_the_drives_baseline(checked, ssd):
    folder = ssd / "a:b 'c'"
    folder.mkdir()
    folder.chmod(0o777)
    summary = checked.run("[run]\ntrials = 1\nduration = 300ms\n[workload]\ntype = fio\nsize = 8MiB\n"
                          "[sweep]\nworkload.pattern = randrw, calibrate\n", f"--set=tiers.ssd={folder}")
    mixed, calibration = summary["cells"]
    raw = checked.load(f"{checked.result}/output-0-0.log")["jobs"][0]
    assert raw["job options"]["ioengine"] == "libaio"
    assert median(mixed, "ssd_iops") == pytest.approx(raw["read"]["iops"] + raw["write"]["iops"])
    assert median(mixed, "ssd_write_p99_ns") == raw["write"]["lat_ns"]["percentile"]["99.000000"]
    assert median(calibration, "calibration_bytes") == 8 * MIB and median(calibration, "smart_ratio") is None
    assert not list(folder.iterdir())


def test_sequential_fio_jobs_each_have_their_own_range(tb, ssd):
    tb.run("[run]\ntrials = 1\nduration = 100ms\n[workload]\ntype = fio\npattern = read\nthreads = 3\nsize = 8MiB\n", f"--set=tiers.ssd={ssd}")
    options = tb.load(f"{tb.result}/output-0-0.log")["jobs"][0]["job options"]
    assert int(options["size"]) == int(options["offset_increment"]) == 3 * MIB


def test_like_keeps_a_probes_size_but_measures_its_coverage_afresh(tb):
    profile = "[run]\ntrials = 1\nwarmup = 0\nduration = 1ms\n[workload]\ntype = integrity\nsize = 96%\nsize_max = 16MiB\n"
    earlier = tb.run(profile)
    earlier["cells"][0]["spec"]["node"]["free_bytes"] = 8 * MIB
    tb.write("small/summary.json", json.dumps(earlier))
    (cell,) = tb.run(profile, "--like=small")["cells"]
    assert cell["spec"]["bytes"] == pytest.approx(0.96 * 8 * MIB, abs=4096) and median(cell, "integrity_coverage") < 0.1
    (again,) = tb.run(profile, f"--like={tb.result}")["cells"]
    assert again["workload_id"] == cell["workload_id"]


def test_a_failure_of_fio_is_no_result(tb, ssd):
    tb.write("bin/fio", "#!/bin/sh\necho 'fio: engine libaio not loadable'\nexit 1\n")
    (tb.folder / "bin/fio").chmod(0o755)
    tb.environment["PATH"] = f"{tb.folder}/bin:{tb.environment['PATH']}"
    cell = tb.run("[run]\ntrials = 1\n[workload]\ntype = fio\nsize = 1MiB\n", f"--set=tiers.ssd={ssd}", status=3)["cells"][0]
    assert cell["status"] == "aborted" and "engine libaio not loadable" in cell["reason"] and median(cell, "ssd_iops") is None


@pytest.mark.parametrize("keys, message", [
    ("type = latency\nmemory_node = 999", "memory_node: '999' is not a valid choice"),
    ("type = latency\n[check.a]\nmetric = verified_bytes\nrelative_to = firmware\nmin = 1", "firmware advertises no figure"),
    ("type = latency\n[check.a]\nmetric = latency_ns\nwarn_min = 2us\nmax = 1us", "nothing can pass"),
    ("type = latency\n[device]\nhealth = aer, ecc", "ecc"),
    ("type = bandwidth\npattern = 3:1", "3:1"),
    ("type = latency\n[background]\npattern = write", "background load needs a drive"),
    ("type = latency\n[run]\nbase = qualfy", "qualify")])
def test_mistakes_are_named(checked, keys, message):
    assert message in checked("run", checked.write("p.ini", f"[workload]\n{keys}\n"), "--dry-run", status=2).stderr
