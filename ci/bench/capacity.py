"""How long `tierbench capacity` takes, and how far its predictions are from the lab."""

import json
import subprocess
import time
from pathlib import Path

from common import Tierbench, verdict

CELLS = Path(__file__).with_name("cells")
BUYER = ["--set=workload.size=1TiB", "--set=tiers.fast=256GiB", "--set=tiers.ssd_endurance=1DWPD", "--set=tiers.ssd_capacity=3.84TB",
         "--set=capacity.rate=5M", "--set=capacity.max_slowdown=1.1"]
NATIVE = ["--set=tiers.fast=80M", "--set=tiers.slow=0", "--set=workload.batch=1024", "--set=run.warmup=15s", "--set=run.duration=5s"]


def buyers_question(tool: Tierbench) -> bool:
    met = True
    for profile in "meltdown", "dlrm", str(tool.profile("[workload]\ndistribution = uniform\n")):
        start = time.monotonic()
        peak = tool.peak_rss_bytes("capacity", profile, *BUYER)
        seconds = time.monotonic() - start
        met &= verdict(f"capacity of 1 TiB of {Path(profile).stem}: {seconds:.1f} s and {peak / 1e6:.0f} MB; target 10 s and 500 MB",
                       seconds < 10 and peak < 500e6)
    return met


def errors_in_the_lab(tool: Tierbench) -> bool:
    """It takes about half an hour."""
    met = True
    for policy in "tpp", "demote", "managed":
        for name in "fitted", "held-out":
            folder = tool.scratch / f"{name}-{policy}"
            place = [*NATIVE, f"--set=tiers.ssd={tool.scratch}"] if policy == "managed" else ["--lab"]
            tool.peak_rss_bytes("run", str(CELLS / f"{name}.ini"), *place, f"--set=run.policies={policy}", "-o", str(folder))
            found = json.loads(subprocess.check_output([tool.program, "capacity", folder, "--format=json"]))
            points = [point for point in found["measured"] if point["settled"]]
            refills, writes = ([point[key] for point in points] for key in ("refill_error", "write_error"))
            met &= verdict(f"{len(points)} settled {name} cells of {policy}: refills {min(refills):+.0%} to {max(refills):+.0%}, writes "
                           f"{min(writes):+.0%} to {max(writes):+.0%}; target 15% and 25%",
                           all(abs(error) <= 0.15 for error in refills) and all(abs(error) <= 0.25 for error in writes))
    return met
