"""Whether the work for a lookup grows with the number of threads. A small machine cannot time that, so instructions are counted."""

import re

from common import Tierbench, verdict
from managed import HALVED

STEPS = 2, 8
SAMPLES, BAG = 128, 8  # of each thread, in a step


def instructions_a_lookup(tool: Tierbench, policy: str, threads: int) -> float:
    """From the difference between a short run and a long one. Waiting threads sleep, and so count for nothing."""
    counts = tool.scratch / "counts"
    counted = tool.with_worker(f"env OMP_WAIT_POLICY=passive GOMP_SPINCOUNT=0 {HALVED if policy == 'managed' else ''} "
                               f"valgrind -q --tool=callgrind --dump-before=trainer_output_checksum --callgrind-out-file={counts}")
    totals = []
    for steps in STEPS:
        counted.run(f"[run]\npolicies = {policy}\nwarmup_steps = 0\nsteps = {steps * (256 // threads)}\nfloor = no\nplacement_hz = 0\n"
                    f"[workload]\nsize = 512MiB\nbag = {BAG}\nbatch_per_thread = {SAMPLES}\nthreads = {threads}\ndistribution = uniform\n")
        totals.append(int(re.findall(r"^summary: (\d+)", counts.with_suffix(".1").read_text(), re.M)[0]))
    return (totals[1] - totals[0]) / ((STEPS[1] - STEPS[0]) * (256 // threads) * threads * SAMPLES * BAG)


def many_threads(tool: Tierbench) -> bool:
    met = True
    for policy in "default", "managed":
        few, many = (instructions_a_lookup(tool, policy, threads) for threads in (2, 256))
        met &= verdict(f"instructions a lookup in training under {policy}: {many:.0f} at 256 threads against {few:.0f} at 2, "
                       f"{many / few:.2f}x; target 1.2x", many <= 1.2 * few)
    return met
