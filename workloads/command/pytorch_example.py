"""Trains an embedding table with PyTorch, and tells tierbench of its window, steps and writes.

Run by itself it just trains. docs/guides/own-program.md shows how to measure such a program.
"""

import argparse
import os
import time

import torch


class Tierbench:
    """The line protocol. Copy this class into your own program."""

    def __init__(self) -> None:
        fd = os.environ.get("TIERBENCH_FD")
        self.socket = open(int(fd), "r+b", buffering=0, closefd=False) if fd else None

    def mark(self, edge: str) -> None:
        """Says "begin" or "end", and waits while the counters are read."""
        if self.socket:
            self.socket.write(f"{edge}\n".encode())
            self.socket.readline()

    def step(self, ns: int, write_bytes: int, lookups: int) -> None:
        if self.socket:
            self.socket.write(f"step ns={ns} write_bytes={write_bytes} lookups={lookups}\n".encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in ("rows", 1_000_000), ("dim", 128), ("batch", 512), ("bag", 4), ("warmup", 100), ("steps", 1000):
        parser.add_argument(f"--{name}", type=int, default=default)
    options = parser.parse_args()

    torch.manual_seed(1)
    table = torch.nn.EmbeddingBag(options.rows, options.dim, mode="sum", sparse=True)
    optimizer = torch.optim.SGD(table.parameters(), lr=0.01)
    tierbench = Tierbench()

    for step in range(options.warmup + options.steps):
        if step == options.warmup:
            tierbench.mark("begin")
        start = time.perf_counter_ns()
        indices = torch.randint(options.rows, (options.batch, options.bag))
        optimizer.zero_grad()
        loss = table(indices).square().mean()
        loss.backward()
        optimizer.step()
        # As for tierbench's own workload: a whole row for each lookup, before any coalescing.
        lookups = indices.numel()
        tierbench.step(time.perf_counter_ns() - start, lookups * options.dim * table.weight.element_size(), lookups)
    tierbench.mark("end")
    print(f"loss {loss.item():.4f}")


if __name__ == "__main__":
    main()
