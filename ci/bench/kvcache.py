"""How fast a KV cache loads its hits, against the bandwidth probe and fio."""

import json
from functools import partial

from common import Tierbench
from probes import BYTES, THREADS, compare, output, probe

BLOCK_BYTES, REQUEST_BLOCKS = 4 << 20, 16
REQUESTS = BYTES // BLOCK_BYTES // REQUEST_BLOCKS


def load_rate(tool: Tierbench, tier: str, keys: str) -> float:
    """The requests go round and round, so after the first round every block is a hit in one tier."""
    trace = tool.scratch / "requests.jsonl"
    trace.write_text("".join(json.dumps({"hash_ids": [n % REQUESTS * REQUEST_BLOCKS + i for i in range(REQUEST_BLOCKS)]}) + "\n"
                             for n in range(REQUESTS * 1000)))
    cell, _peak = tool.run(f"[workload]\ntype = kvcache\ntrace = {trace}\nblock_size = {BLOCK_BYTES}\nsize = {BYTES}\nthreads = {THREADS}\n"
                           f"huge_pages = system\n[run]\nwarmup_steps = {2 * REQUESTS}\nduration = 2\n{keys}\n")
    assert cell["metrics"][f"kv_{tier}_hit_share"]["median"] == 1
    return float(cell["metrics"]["kv_load_bytes_per_s"]["median"])


def in_memory(tool: Tierbench) -> bool:
    return compare("KV cache hits in memory, against the bandwidth probe's copy", (1e9, "GB/s"), partial(load_rate, tool, "fast", ""),
                   partial(probe, tool, "bandwidth_bytes_per_s", f"type = bandwidth\npattern = copy\nthreads = {THREADS}\nhuge_pages = system"), 0.8)


def on_the_drive(tool: Tierbench) -> bool:
    data = tool.scratch / "blocks"
    fio = ["fio", "--name=blocks", f"--filename={data}", f"--size={BYTES}", f"--bs={BLOCK_BYTES}", "--direct=1", "--ioengine=io_uring", "--output-format=json"]

    def theirs(depth: int) -> float:
        output(*fio, "--rw=write", "--refill_buffers", "--end_fsync=1")
        text = output(*fio, "--rw=read", f"--iodepth={depth}", "--time_based", "--ramp_time=1", "--runtime=2")
        data.unlink()
        return float(json.loads(text[text.index("{"):])["jobs"][0]["read"]["bw_bytes"])

    depth = max((2, 8, 16), key=theirs)
    ours = partial(load_rate, tool, "ssd", f"policies = kv-write-through\n[tiers]\nfast = 512MiB\nssd = {tool.scratch}")
    return compare(f"KV cache hits on the drive, against fio at depth {depth}", (1e6, "MB/s"), ours, partial(theirs, depth), 0.8)
