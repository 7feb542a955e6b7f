"""PyTorch's embedding_bag on ready-made indices. It runs in PyTorch's own environment, and prints lookups a second."""

import ctypes
import json
import mmap
import sys
import time
from typing import Any

import numpy
import torch

PR_SET_THP_DISABLE = 41


def rate(weights: Any, batches: Any, offsets: Any, seconds: float) -> float:
    steps, start = 0, time.perf_counter()
    with torch.no_grad():
        while (elapsed := time.perf_counter() - start) < seconds:
            torch.nn.functional.embedding_bag(batches[steps % len(batches)], weights, offsets, mode="sum")
            steps += 1
    return steps * len(batches[0]) / elapsed


def main(shape: dict[str, Any]) -> float:
    ctypes.CDLL(None).prctl(PR_SET_THP_DISABLE, int(not shape["huge_pages"]), 0, 0, 0)
    torch.set_num_threads(shape["threads"])
    memory = mmap.mmap(-1, shape["bytes"], mmap.MAP_PRIVATE)
    if shape["huge_pages"]:
        memory.madvise(mmap.MADV_HUGEPAGE)
    weights = torch.frombuffer(memory, dtype=torch.float32).view(-1, shape["dim"]).fill_(1)
    lookups = shape["batch"] * shape["bag"]
    indices = torch.from_numpy(numpy.load(shape["indices"])).view(-1, lookups)
    inputs = [(indices.to(kind).unbind(), torch.arange(0, lookups, shape["bag"], dtype=kind)) for kind in (torch.int32, torch.int64)]
    rate(weights, *inputs[0], shape["warmup_s"])
    faster = max(inputs, key=lambda pair: rate(weights, pair[0], pair[1], 0.3))
    return rate(weights, *faster, shape["seconds"])


print(main(json.loads(sys.argv[1])) if len(sys.argv) > 1 else torch.__version__)
