"""Speed and memory against their targets. Exits 1 if one is missed.

Speed is a ratio to a peer measured in the same run, as the median of interleaved pairs, because
a machine's own speed drifts.
"""

import argparse
import contextlib
import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, Callable

import capacity
import gate
import kvcache
import lookups
import managed
import placement
import probes
import rocksdb
import threads
from common import Tierbench, verdict

MIB = 1 << 20
THREADS, PAIRS, SECONDS = 2, 7, 2
DAY_SAMPLES = 24 * 3600 * 2


def supervisor(tool: Tierbench, collectors: str) -> bool:
    cell, _peak = tool.run("[run]\nwarmup = 1s\nduration = 20s\n[workload]\nsize = 2GiB\n", collectors)
    share = cell["metrics"]["supervisor_cpu_share"]["median"]
    met = verdict(f"supervisor, {collectors} collectors: {share:.2%} of a core; target 1%", share <= 0.01)
    for metric in ("tlb_flush_share", "smart_write_bytes") if collectors == "all" else ():
        if "reason" in cell["metrics"][metric]:
            met = verdict(f"not all collectors ran: {cell['metrics'][metric]['reason']}", False)
    return met


def worker_memory(tool: Tierbench) -> bool:
    met = True
    for name, keys in {
        "16 MiB, uniform": "size = 16MiB\ndistribution = uniform",
        "512 MiB, reuse": "size = 512MiB\ndistribution = reuse\nbag = 16",
        "2 GiB, 26 tables, Adam, batch 4096": "size = 2GiB\ntables = 26\nbag = 8\nbatch = 4096\noptimizer = adam",
    }.items():
        cell, peak = tool.run(f"[run]\nwarmup = 0\nduration = 2s\n[workload]\nthreads = {THREADS}\n{keys}\n")
        tables = cell["spec"]["bytes"]
        limit = 0.02 * tables + 16 * MIB
        met &= verdict(f"worker beyond its tables ({name}): {(peak - tables) / MIB:.1f} MiB; "
                       f"target {limit / MIB:.1f} MiB", peak - tables < limit)
    return met


def huge_table(tool: Tierbench) -> bool:
    met = True
    for distribution in ("uniform", "zipf", "reuse"):
        small, huge = (tool.peak_rss_bytes("trace", "export", "--lookups", "2M", str(tool.profile(
            f"[workload]\nsize = {size}\ndistribution = {distribution}\n"))) for size in ("1GB", "10TB"))
        met &= verdict(f"{distribution} stream of a 10 TB table: {huge / MIB:.1f} MiB, against "
                       f"{small / MIB:.1f} MiB for 1 GB; target no growth", huge < small + MIB)
    return met


def supervisor_peak_bytes(tool: Tierbench, trials: int, seconds: float) -> int:
    """The most that the supervisor alone held, up to the end of its last trial."""
    profile = tool.profile(f"[run]\ntrials = {trials}\nwarmup = 0\nduration = {seconds}\ninterval = 10ms\n"
                           "collectors = unprivileged\n[workload]\nsize = 16MiB\nthreads = 1\n")
    folder, peak = Path(tempfile.mkdtemp(dir=tool.scratch)), 0
    with subprocess.Popen([tool.program, "run", profile, "-o", folder],
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as run:
        process = Path(f"/proc/{run.pid}")
        while run.poll() is None:
            with contextlib.suppress(OSError, IndexError):
                reading = int((process / "status").read_text().split("VmHWM:")[1].split()[0]) * 1024
                # While it has a worker, it has not begun on the report.
                peak = reading if (process / f"task/{run.pid}/children").read_text() else peak
            time.sleep(0.02)
    if run.returncode or not peak:
        sys.exit("the run for the supervisor's memory failed")
    return peak


def supervisor_memory(tool: Tierbench) -> bool:
    met = True
    for name, short, long in ("a trial of 8 s, then of 80 s", (1, 8.0), (1, 80.0)), ("20 trials, then 200", (20, 0.1), (200, 0.1)):
        before, after = (supervisor_peak_bytes(tool, *run) for run in (short, long))
        met &= verdict(f"supervisor's memory over {name}: {before / MIB:.2f} and {after / MIB:.2f} MiB, "
                       f"{after / before:.2f}x; target 1.1x", after <= 1.1 * before)
    return met


def stretch_to_a_day(folder: Path, trial_count: int) -> None:
    """Makes a real result into one of 24 hours, with a sample every 500 ms and none thinned."""
    source = Path(__file__).parents[1] / "fixtures/format-1"
    folder.mkdir()
    shutil.copy(source / "manifest.json", folder)
    trials, samples = ([json.loads(line) for line in (source / name).open()] for name in ("trials.jsonl", "samples.jsonl"))
    with open(folder / "trials.jsonl", "w") as trials_out, open(folder / "samples.jsonl", "w") as samples_out:
        for i in range(trial_count):
            trial: dict[str, Any] = {**trials[i % 3], "trial": i // 3}
            print(json.dumps(trial, separators=(",", ":")), file=trials_out)
            for n in range(DAY_SAMPLES // trial_count):
                time_ns = trial["readings"]["start"]["time_ns"] + n * 500_000_000
                sample = {**samples[1 + n % 15], "cell": trial["cell"], "trial": trial["trial"], "time_ns": time_ns}
                print(json.dumps(sample, separators=(",", ":")), file=samples_out)


def day_long_report(tool: Tierbench) -> bool:
    met = True
    for trial_count in 3, 432, 2880:
        folder, page = tool.scratch / "day", tool.scratch / "day.html"
        stretch_to_a_day(folder, trial_count)
        start = time.perf_counter()
        peak = tool.peak_rss_bytes("report", str(folder), "-o", str(page))
        seconds, size = time.perf_counter() - start, page.stat().st_size
        met &= verdict(f"report of 24 hours in {trial_count} trials: {seconds:.2f} s, {size / 1e6:.2f} MB, with "
                       f"{peak / MIB:.0f} MiB of memory; target 5 s and 5 MB", seconds < 5 and size < 5e6)
        shutil.rmtree(folder)
    trial_kib = peak / trial_count / 1024
    return verdict(f"report's peak memory over its {trial_count} trials: {trial_kib:.1f} KiB each; target 16 KiB",
                   trial_kib <= 16) and met


def write_click_log(path: Path, lines: int) -> None:
    """Criteo's layout, with Zipf ids over MLPerf's table sizes: new ones keep coming, as in a real log."""
    import numpy as np

    sizes = re.findall(r"^rows = (.*)", (Path(__file__).parents[2] / "profiles/dlrm.ini").read_text(), re.M)[0]
    draw, chunk = np.random.default_rng(1), 100_000
    with open(path, "wb") as out:
        for _ in range(lines // chunk):
            ranks = np.stack([draw.zipf(1.2, chunk) % int(size) for size in sizes.split(",")], axis=1)
            ids = (ranks * 2654435761 % (1 << 32)).astype(">u4").tobytes().hex("\t", 4).encode() + b"\t"
            for at in range(0, len(ids), 26 * 9):
                out.write(b"0\t1\t1\t5\t0\t1382\t4\t15\t2\t181\t1\t2\t\t2\t" + ids[at:at + 26 * 9 - 1] + b"\n")


def trace_parsing(tool: Tierbench) -> bool:
    log, met = tool.scratch / "log.txt", True

    def write_export(path: Path, lines: int) -> None:
        with open(path, "w") as out:
            subprocess.run([tool.program, "trace", "export", "dlrm", f"--lookups={20 * lines}"], stdout=out, check=True)

    def bytes_per_s() -> float:
        start = time.perf_counter()
        tool.peak_rss_bytes("trace", "stats", str(log))
        return log.stat().st_size / (time.perf_counter() - start)

    for name, write in ("click log", write_click_log), ("exported trace", write_export):
        rates, peaks = [], []
        for lines in 300_000, 3_000_000:
            write(log, lines)
            rates.append(statistics.median(bytes_per_s() for _ in range(3)))
            peaks.append(tool.peak_rss_bytes("trace", "export", f"--lookups={10 * lines}", str(tool.profile(
                f"[workload]\ndistribution = trace\ntrace = {log}\n"))))
        met &= verdict(f"trace stats of a {log.stat().st_size / 1e6:.0f} MB {name}: {rates[1] / 1e6:.0f} MB/s, and "
                       f"{rates[0] / 1e6:.0f} MB/s for a tenth of it; target 200 MB/s, and no less than 0.8x at the larger size",
                       min(rates) >= 200e6 and rates[1] >= 0.8 * rates[0])
        met &= verdict(f"replaying it: {peaks[1] / MIB:.1f} MiB, against {peaks[0] / MIB:.1f} MiB for a tenth; "
                       "target no growth", peaks[1] < peaks[0] + MIB)
    return met


def ingest(tool: Tierbench) -> bool:
    data, met = tool.scratch / "input", True
    fio = ["fio", "--name=input", f"--filename={data}", "--size=2G", "--direct=1", "--ioengine=io_uring", "--output-format=json"]
    subprocess.run([*fio, "--rw=write", "--bs=1M", "--refill_buffers", "--end_fsync=1"], stdout=subprocess.DEVNULL, check=True)
    for block, queue in ("256K", 8), ("16K", 32):
        ours, theirs = [], []
        for _ in range(PAIRS + 4):
            cell, _peak = tool.run(f"[run]\nwarmup = 1\nduration = {SECONDS}\n[workload]\nsize = 1MiB\nbatch = 1\nthreads = 1\n"
                                   f"payload = 32MiB\ninput_path = {data}\ninput_block = {block}\ninput_queue = {queue}\n")
            ours.append(cell["metrics"]["ingest_bytes_per_s"]["median"])
            text = subprocess.run([*fio, "--rw=read", f"--bs={block}", f"--iodepth={queue}", "--time_based", "--ramp_time=1",
                                   f"--runtime={SECONDS}"], capture_output=True, text=True, check=True).stdout
            theirs.append(json.loads(text[text.index("{"):])["jobs"][0]["read"]["bw_bytes"])
        ratios = sorted(a / b for a, b in zip(ours, theirs))
        met &= verdict(f"ingest in blocks of {block}, {queue} in flight, by {cell['input_method']}: {statistics.median(ours) / 1e6:.0f} MB/s "
                       f"against {statistics.median(theirs) / 1e6:.0f} MB/s for fio: {statistics.median(ratios):.2f}x "
                       f"(pairs {ratios[0]:.2f} to {ratios[-1]:.2f}); target 0.9x", statistics.median(ratios) >= 0.9)
    data.unlink()
    return met


def main() -> int:
    benchmarks: dict[str, Callable[[Tierbench], bool]] = {
        "supervisor": lambda tool: supervisor(tool, "unprivileged"), "supervisor-memory": supervisor_memory,
        "report": day_long_report, "worker-memory": worker_memory, "huge-table": huge_table,
        "placement": placement.cost, "traces": trace_parsing, "ingest": ingest,
        "lookups": lookups.against_pytorch, "bare-loops": lookups.against_bare_loops,
        "bandwidth": probes.bandwidth, "latency": probes.latency, "fio": probes.drive,
        "many-results": gate.many_results, "false-alarms": gate.false_alarms,
        "managed-memory": managed.in_memory, "managed-disk": managed.disk_bound, "floor": managed.floor_time,
        "managed-misses": managed.misses, "rocksdb": rocksdb.against_rocksdb, "threads": threads.many_threads,
        "managed-meltdown": managed.steady_meltdown, "managed-example": managed.steady_example,
        "kv-memory": kvcache.in_memory, "kv-drive": kvcache.on_the_drive,
        "capacity": capacity.buyers_question, "capacity-errors": capacity.errors_in_the_lab}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("--only", action="append", choices=benchmarks)
    parser.add_argument("--all-collectors", action="store_true",
                        help="measure only the supervisor, sampling system-wide; needs root and TIERBENCH_SSD")
    arguments = parser.parse_args()
    if arguments.all_collectors and (os.geteuid() != 0 or not os.environ.get("TIERBENCH_SSD")):
        parser.error("--all-collectors needs root, and TIERBENCH_SSD set to a folder on an NVMe drive")
    with tempfile.TemporaryDirectory(dir=os.environ.get("TMPDIR", "/var/tmp")) as scratch:
        tool = Tierbench(arguments.program.resolve(), Path(scratch))
        if arguments.all_collectors:
            return not supervisor(tool, "all")
        return not all([benchmarks[name](tool) for name in arguments.only or benchmarks])


if __name__ == "__main__":
    sys.exit(main())
