"""What it costs to find the tier of sampled lookups."""

from functools import partial

from common import Tierbench
from probes import compare

PAIRS = 41
CASES = {
    "steps of 8,192 lookups in 256 MiB": "size = 256MiB\nbatch = 8192\nthreads = 2",
    "steps of 64 lookups in the cache": "size = 256KiB\nbatch = 64\nthreads = 1",
}


def cost(tool: Tierbench) -> bool:
    """Many short pairs, as the machine's speed drifts by far more than 2% within a minute."""
    def rate(keys: str, sampling: str) -> float:
        cell, _peak = tool.run(f"[run]\nwarmup = 300ms\nduration = 700ms\n{sampling}\n[workload]\n{keys}\n")
        return float(cell["metrics"]["lookups_per_s"]["median"])

    return all([compare(f"lookups with placement sampled, against without, in {name}", (1e6, "M/s"),
                        partial(rate, keys, ""), partial(rate, keys, "placement_hz = 0"), 0.98, pairs_wanted=PAIRS)
                for name, keys in CASES.items()])
