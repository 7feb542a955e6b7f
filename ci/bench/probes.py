"""The probes, each against an independent measurement of the same thing."""

import json
import re
import statistics
import subprocess
from functools import partial
from typing import Any, Callable

from common import Tierbench, verdict

PAIRS, THREADS, BYTES = 11, 2, 1 << 30


def output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def probe(tool: Tierbench, metric: str, keys: str, warmup_s: int = 1) -> float:
    place = f"[tiers]\nssd = {tool.scratch}" if "fio" in keys else "cpu_node = 0\nmemory_node = 0"
    cell, _peak = tool.run(f"[run]\nwarmup = {warmup_s}\nduration = 2\n[workload]\nsize = {BYTES}\n{keys}\n{place}\n")
    return float(cell["metrics"][metric]["median"])


def compare(text: str, unit: tuple[float, str], ours: Callable[[], float], theirs: Callable[[], float], low: float,
            high: float = float("inf"), pairs_wanted: int = PAIRS) -> bool:
    """Takes turns at going first, as the second of a pair gets memory that the first has warmed."""
    pairs = [(ours(), theirs()) if i % 2 else (theirs(), ours())[::-1] for i in range(pairs_wanted)]
    ratios = sorted(a / b for a, b in pairs)
    mine, peer = (statistics.median(side) / unit[0] for side in zip(*pairs))
    return verdict(f"{text}: {mine:.1f} against {peer:.1f} {unit[1]}: {statistics.median(ratios):.3f}x "
                   f"(pairs {ratios[0]:.2f} to {ratios[-1]:.2f}); target {low}x{f' to {high}x' if high < 10 else ''}",
                   low <= statistics.median(ratios) <= high)


def likwid(kernel: str) -> float:
    """0 if this CPU lacks its instructions."""
    done = subprocess.run(["likwid-bench", "-t", kernel, "-w", f"M0:{BYTES}B:{THREADS}", "-i", "40"], capture_output=True, text=True)
    rate = re.search(r"MByte/s:\s*([\d.]+)", done.stdout)
    return float(rate[1]) * 1e6 if rate else 0


def bandwidth(tool: Tierbench) -> bool:
    kernels, met = re.findall(r"^(\w+) - ", output("likwid-bench", "-a"), re.M), True
    for pattern, family in ("read", "load(_mem)?"), ("write", "store"), ("nt-write", "store_mem"), ("copy", "copy(_mem)?"):
        best = max((name for name in kernels if re.fullmatch(f"{family}(_sse|_avx|_avx512)?", name)),
                   key=lambda name: statistics.median(likwid(name) for _ in range(3)))
        keys = f"type = bandwidth\npattern = {pattern}\nthreads = {THREADS}\nhuge_pages = system"
        met &= compare(f"{pattern} bandwidth, against likwid-bench's {best}", (1e9, "GB/s"),
                       partial(probe, tool, "bandwidth_bytes_per_s", keys), partial(likwid, best), 0.95)
    return met


def latency(tool: Tierbench) -> bool:
    """The peer shuffles and warms up for several seconds, so the probe gets as long on its new memory."""
    def chase(huge_pages: str) -> float:
        return float(output(str(tool.program.parent / "bench/chase"), str(BYTES), huge_pages))

    return all([compare(f"idle latency, huge_pages = {huge}, against a plain chase", (1, "ns"),
                        partial(probe, tool, "latency_ns", f"type = latency\nhuge_pages = {huge}", 5), partial(chase, huge), 0.9, 1.1)
                for huge in ("no", "yes")])


def drive(tool: Tierbench) -> bool:
    data = tool.scratch / "by-hand"

    def by_hand(pattern: str, block: str) -> float:
        fio = ["fio", "--name=by-hand", f"--filename={data}", f"--size={BYTES}", "--direct=1", "--ioengine=libaio", "--output-format=json"]
        output(*fio, "--rw=write", "--bs=1M", "--refill_buffers", "--end_fsync=1")
        text = output(*fio, f"--rw={pattern}", f"--bs={block}", "--iodepth=32", "--time_based", "--runtime=2")
        data.unlink()
        job: dict[str, Any] = json.loads(text[text.index("{"):])["jobs"][0]
        return float(job["read"]["bw_bytes"] + job["write"]["bw_bytes"])

    return all([compare(f"fio workload, {pattern} of {block}, against fio by hand", (1e6, "MB/s"),
                        partial(probe, tool, "ssd_bytes_per_s", f"type = fio\npattern = {pattern}"),
                        partial(by_hand, pattern, block), 0.9, 1.1) for pattern, block in (("randread", "4K"), ("write", "1M"))])
