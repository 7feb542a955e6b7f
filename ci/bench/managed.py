"""The managed store against the plain one, fio and tpp; and the floor's cost."""

import json
import shlex
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from typing import Any

from common import Tierbench, verdict
from probes import compare, output

THREADS = 2
HALVED = shlex.join([sys.executable, str(Path(__file__).with_name("halved_worker.py"))])
# One Zipf table, a third larger than memory.
EXAMPLE = """[tiers]
fast = 320MiB
slow = 200MiB
[workload]
size = 700MiB
tables = 1
batch = 512
bag = 1
distribution = zipf
alpha = 0.9
threads = 1
[lab.policy.tpp]
base = fast-scan
"""


def median(cell: dict[str, Any], metric: str) -> float:
    return float(cell["metrics"][metric]["median"])


def in_memory(tool: Tierbench) -> bool:
    def rate(runner: Tierbench, policy: str, keys: str) -> float:
        cell, _peak = runner.run(f"[run]\npolicies = {policy}\nwarmup = 2\nduration = 1\n[workload]\nsize = 1GiB\nthreads = {THREADS}\n{keys}\n")
        assert (runner is tool) == (cell["metrics"].get("store_fast_share", {}).get("median") in (None, 1))
        return median(cell, "lookups_per_s")

    return all([compare(f"managed against the plain store, in memory with {tiers}, {name}", (1e6, "M/s"),
                        partial(rate, runner, "managed", keys), partial(rate, tool, "default", keys), 0.8, pairs_wanted=5)
                for tiers, runner in (("a slow tier", tool.with_worker(HALVED)), ("one tier", tool))
                for name, keys in (("uniform reads", "bag = 16\nbatch = 4096\ndistribution = uniform\nupdate_ratio = 0"),
                                   ("training with meltdown's stream", "rows = 8, 4, 4, 2\nbag = 4, 2, 1, 1\nbatch = 1024\ndistribution = reuse"))])


def misses(tool: Tierbench) -> bool:
    """When lookups are independent, no policy without foresight beats keeping the most likely rows (Aho, Denning and Ullman, 1971)."""
    import numpy

    met, rows = True, (256 << 20) // 512
    for alpha in 0.5, 0.9, 1.2:
        cell, _peak = tool.run(f"[run]\npolicies = managed\nwarmup_steps = 600\nsteps = 200\nfloor = no\n[tiers]\nfast = 64MiB\nssd = {tool.scratch}\n"
                               f"[workload]\nsize = 256MiB\nbatch = 2048\ndistribution = zipf\nalpha = {alpha}\nupdate_ratio = 0\nthreads = {THREADS}\n")
        weights = numpy.arange(1, rows + 1) ** -alpha
        least = weights[cell["store"]["shards"] * cell["store"]["fast_slots"]:].sum() / weights.sum()
        share = median(cell, "store_miss_share")
        met &= verdict(f"managed's misses on Zipf {alpha}: {share:.4f} of lookups, against {least:.4f} with the most likely rows kept: "
                       f"{share / least:.2f}x; target 1.3x", share <= 1.3 * least)
    return met


def disk_bound(tool: Tierbench) -> bool:
    data = tool.scratch / "rows"
    fio = ["fio", "--name=rows", f"--filename={data}", "--size=1G", "--direct=1", "--ioengine=io_uring", "--output-format=json"]
    output(*fio, "--rw=write", "--bs=1M", "--refill_buffers", "--end_fsync=1")

    def ours() -> float:
        cell, _peak = tool.run(f"[run]\npolicies = managed\nwarmup = 1\nduration = 2\nfloor = no\n[tiers]\nfast = 128MiB\nssd = {tool.scratch}\n"
                               f"[workload]\nsize = 1GiB\ndim = 128\nbatch = 8192\ndistribution = uniform\nupdate_ratio = 0\nthreads = {THREADS}\n")
        return median(cell, "lookups_per_s") * median(cell, "store_miss_share")

    def theirs(depth: int) -> float:
        text = output(*fio, "--rw=randread", "--bs=512", f"--iodepth={depth}", "--iodepth_batch_submit=32", "--iodepth_batch_complete_max=32",
                      f"--numjobs={THREADS}", "--group_reporting", "--norandommap", "--time_based", "--ramp_time=1", "--runtime=2")
        return float(json.loads(text[text.index("{"):])["jobs"][0]["read"]["iops"])

    depth = max((64, 256, 1024), key=theirs)
    met = compare(f"managed bound by the disk, against fio's random reads at depth {depth}", (1e3, "k/s"), ours, partial(theirs, depth), 0.8)
    data.unlink()
    return met


def floor_time(tool: Tierbench) -> bool:
    """The whole run, so the training is in it too."""
    met = True
    for exact in "32M", "100M":
        start = time.perf_counter()
        cell, _peak = tool.run(f"[run]\nwarmup = 0\nsteps = 10000\nfloor = yes\nfloor_exact = {exact}\n[workload]\nsize = 2GiB\nbatch = 10000\nthreads = {THREADS}\n")
        seconds = time.perf_counter() - start - median(cell, "window_ns") / 1e9
        met &= verdict(f"floor of {median(cell, 'lookups') / 1e6:.0f}M lookups, following one row in {cell['floor']['row']['one_in']}: "
                       f"{seconds:.1f} s, with the fill and checksum; target 60 s", seconds < 60)
    return met


def in_lab(tool: Tierbench, profile: str, policy: str, *window: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """The cell, and the counts at the start of its window. Without a warm-up and a window, the profile's own stand."""
    folder = Path(tempfile.mkdtemp(dir=tool.scratch))
    sets = [f"policies={policy}", "trials=1", "perf_hz=19", "write_budget=50GiB", *(f"{key}={steps}" for key, steps in zip(("warmup_steps", "steps"), window))]
    subprocess.run([str(tool.program), "run", profile, "--lab", "-o", str(folder), *(f"--set=run.{each}" for each in sets)],
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
    return json.loads((folder / "summary.json").read_text())["cells"][0], json.loads((folder / "trials.jsonl").read_text())["readings"]["begin"]["work"]


def written(cell: dict[str, Any]) -> float:
    return median(cell, "smart_write_bytes") / median(cell, "lookups")


def steady_state(tool: Tierbench, name: str, tpp_steps: tuple[int, int], managed_steps: tuple[int, int]) -> bool:
    profile = name if name == "meltdown" else str(tool.profile(EXAMPLE))
    (tpp, _begin), (ours, begin) = in_lab(tool, profile, "tpp", *tpp_steps), in_lab(tool, profile, "managed", *managed_steps)
    # The fill writes the log once.
    wraps, turns = begin["store_write_bytes"] / begin["store_log_bytes"] - 1, begin["store_misses"] / begin["store_slots"]
    met = verdict(f"{name} in the lab, after {wraps:.1f} wraps of the log and {turns:.1f} turns of the cache: managed writes {written(ours):.1f} B a lookup by "
                  f"SMART, {median(ours, 'store_cleaned_bytes') / median(ours, 'store_write_bytes'):.2%} of it cleaning, and tpp {written(tpp):.0f}: "
                  f"{written(tpp) / written(ours):.1f}x fewer; system WAF {median(ours, 'waf_system'):.2f} and {median(tpp, 'waf_system'):.2f}; target 10x",
                  wraps >= 1 and turns >= 1 and written(tpp) >= 10 * written(ours) and median(ours, "waf_system") < median(tpp, "waf_system"))
    if name != "meltdown":
        return met
    short = written(in_lab(tool, profile, "managed")[0])
    return verdict(f"in the demo's own short window it writes {short:.1f} B a lookup: {short / written(ours):.2f}x that; target 0.85x to 1.15x",
                   abs(short / written(ours) - 1) <= 0.15) and met


def steady_meltdown(tool: Tierbench) -> bool:
    return steady_state(tool, "meltdown", (5000, 5000), (75000, 20000))


def steady_example(tool: Tierbench) -> bool:
    return steady_state(tool, "the example", (3000, 2000), (100000, 10000))
