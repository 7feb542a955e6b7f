"""The managed store against RocksDB, on one stream and with the same memory."""

import shutil
import statistics

from common import Tierbench, verdict
from managed import median
from probes import output

MEMORY_BYTES, BATCH, PAIRS = 40 << 20, 8192, 3
MEMTABLE_SHARE = 0.5  # of its memory; with 0.75 it was no faster, and wrote no less
# In the window RocksDB rewrites the larger table about twice.
WARMUP_STEPS, STEPS = 70, 160


def against_rocksdb(tool: Tierbench) -> bool:
    met, indices, folder = True, tool.scratch / "indices", tool.scratch / "rocksdb"
    for times in 2, 8:
        profile = (f"[run]\npolicies = managed\nwarmup_steps = {WARMUP_STEPS}\nsteps = {STEPS}\nfloor = no\n[tiers]\nfast = {MEMORY_BYTES}\nssd = {tool.scratch}\n"
                   f"[workload]\nsize = {times * MEMORY_BYTES}\nbatch = {BATCH}\ndistribution = zipf\nthreads = 2\n")
        tool.rows(profile, (WARMUP_STEPS + STEPS) * BATCH).tofile(indices)
        pairs = []
        for _ in range(PAIRS):
            cell, _peak = tool.run(profile)
            text = output(*map(str, (tool.program.parent / "bench/rocks", folder, indices, times * MEMORY_BYTES, MEMORY_BYTES, MEMTABLE_SHARE, WARMUP_STEPS, STEPS)))
            shutil.rmtree(folder)
            pairs.append((median(cell, "lookups_per_s"), median(cell, "store_write_bytes") / median(cell, "lookups"), *map(float, text.split())))
        rate, written, peer_rate, peer_written = (float(statistics.median(pair[i] for pair in pairs)) for i in range(4))
        speed, writes = (statistics.median(pair[i] / pair[i + 2] for pair in pairs) for i in (0, 1))
        met &= verdict(f"tables {times}x memory: managed writes {written:.1f} B a lookup, and RocksDB {peer_written:.1f}: {writes:.2f}x; target a third", writes <= 1 / 3)
        met &= verdict(f"tables {times}x memory: managed does {rate / 1e3:.0f}k lookups a second, and RocksDB {peer_rate / 1e3:.0f}k: {speed:.1f}x; target 2x", speed >= 2)
    return met
