"""The embedding workload's speed, against PyTorch and against bare loops."""

import json
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

from common import Tierbench
from probes import compare, output

TABLE_BYTES = 2 << 30
BAG, BATCH, THREADS = 16, 4096, 2
PAIRS, SECONDS = 5, 1.5
# In a virtual machine, newly touched memory can be slower for some seconds. So both sides of each
# pair start with a new table, and use it for this long first.
WARMUP_SECONDS = 2
PEER_STEPS = 128
# The first has the higher target.
SHAPES = [(128, "uniform", False), (32, "uniform", False), (256, "uniform", False), (128, "zipf", False), (128, "reuse", False), (128, "uniform", True)]


def profile_of(dim: int, distribution: str, huge_pages: bool, update_ratio: int = 0) -> str:
    return (f"[run]\nwarmup = {WARMUP_SECONDS}\nduration = {SECONDS}\n[workload]\nsize = {TABLE_BYTES}\ndim = {dim}\nbag = {BAG}\nbatch = {BATCH}\n"
            f"distribution = {distribution}\nupdate_ratio = {update_ratio}\nthreads = {THREADS}\nhuge_pages = {'yes' if huge_pages else 'no'}\n")


def ours(tool: Tierbench, profile: str) -> float:
    return float(tool.run(profile)[0]["metrics"]["lookups_per_s"]["median"])


def torch_command(tool: Tierbench) -> list[str]:
    """Debian's PyTorch is old and lacks FBGEMM, so it comes from conda-forge."""
    folder = tool.program.parent / "bench/torch"
    if not (folder / "bin/python").exists():
        if not shutil.which("micromamba"):
            sys.exit(f"this benchmark needs micromamba, or an environment with pytorch-cpu and numpy in {folder}")
        subprocess.run(["micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", "pytorch-cpu", "numpy"], check=True)
    return [str(folder / "bin/python"), str(Path(__file__).with_name("torch_peer.py"))]


def against_pytorch(tool: Tierbench) -> bool:
    import numpy

    peer, indices, met = torch_command(tool), tool.scratch / "indices.npy", True
    version = output(*peer).strip()
    for shape in SHAPES:
        dim, distribution, huge_pages = shape
        numpy.save(indices, tool.rows(profile_of(*shape), PEER_STEPS * BATCH * BAG))
        command = [*peer, json.dumps({"bytes": TABLE_BYTES, "dim": dim, "bag": BAG, "batch": BATCH, "threads": THREADS, "huge_pages": huge_pages,
                                      "indices": str(indices), "warmup_s": WARMUP_SECONDS, "seconds": SECONDS})]
        met &= compare(f"read-only lookups, dim {dim}, {distribution}{', huge pages' if huge_pages else ''}, against PyTorch {version}", (1e6, "M/s"),
                       partial(ours, tool, profile_of(*shape)), lambda: float(output(*command)), 1.1 if shape == SHAPES[0] else 1, pairs_wanted=PAIRS)
    return met


def against_bare_loops(tool: Tierbench) -> bool:
    def bare(kind: str) -> float:
        return float(output("env", f"OMP_NUM_THREADS={THREADS}", "OMP_PROC_BIND=true", str(tool.program.parent / "bench/bare"),
                            str(TABLE_BYTES), str(WARMUP_SECONDS), str(SECONDS), kind))

    return all([compare(f"{name}, against a bare {kind} loop", (1e6, "M/s"), partial(ours, tool, profile_of(*SHAPES[0], update_ratio)),
                        partial(bare, kind), target, pairs_wanted=PAIRS)
                for name, kind, update_ratio, target in (("read-only lookups", "read", 0, 0.8), ("training", "one-pass", 1, 0.7), ("training", "two-pass", 1, 0.8))])
