"""The KV cache workload, natively: its hits against a plain reference and a public trace, and its refusals."""

import collections
import gzip
import json
import os
import random
import time
from pathlib import Path

import pytest
from conftest import ROOT, by_policy, denying, median

KIB, MIB = 1 << 10, 1 << 20
MOONCAKE = ROOT.parent / "shared/data/kvcache/conversation_trace.jsonl.gz"
RULES = "kv-write-through", "kv-write-back", "kv-write-reused"
BASE = "[run]\ntrials = 1\n[workload]\ntype = kvcache\nthreads = 2\n"
TRACED = BASE + "trace = t.jsonl\n"


def write_trace(tool, requests, name="t.jsonl"):
    return tool.write(name, "".join(json.dumps({"timestamp": 10 * i, "input_length": max(512 * len(ids) - 100, 0), "hash_ids": ids}) + "\n"
                                    for i, ids in enumerate(requests)))


def random_requests(seed, count, longest):
    """Mostly prefixes of earlier requests, but also ids out of place, repeated ids and no ids at all."""
    draw, requests = random.Random(seed), [[]]
    for i in range(count):
        ids = draw.choice(requests[-40:])[:draw.randrange(longest)] + [1000 * i + n for n in range(draw.randrange(8))]
        requests.append(draw.sample(ids + ids[:2], len(ids)) if draw.random() < 0.1 else ids)
    return requests


def plain_cache(requests, rooms, rule=None):
    """Hits in each tier and blocks written to the last, for a chain of LRU tiers."""
    tiers, hits, on_drive, reused, writes = [collections.OrderedDict() for _ in rooms], [0] * len(rooms), set(), set(), 0
    for ids in requests:
        cached = next((i for i, block in enumerate(ids) if not any(block in tier for tier in tiers)), len(ids))
        for i, block in enumerate(ids):
            found = next((level for level, tier in enumerate(tiers) if block in tier), None)
            if found is None:
                cached = 0
                reused.discard(block)
                on_drive.discard(block)
            else:
                hits[found] += i < cached
                reused.add(block)
                del tiers[found][block]
            if rule == "kv-write-through" and block not in on_drive:
                writes += 1
                on_drive.add(block)
            for level, tier in enumerate(tiers):
                if level and rule == "kv-write-reused" and block not in reused:
                    break
                if level and block not in on_drive:
                    writes += 1
                    on_drive.add(block)
                tier[block] = True
                if len(tier) <= rooms[level]:
                    break
                block = tier.popitem(last=False)[0]
    return hits, writes


def hits_of(cell, metric="kv_hit_share"):
    return round(median(cell, metric) * median(cell, "lookups"))


def predict(tool, *arguments):
    return json.loads(tool("capacity", *arguments, "--format=json").stdout)


@pytest.mark.skipif(not MOONCAKE.exists(), reason="the public trace is not beside the checkout")
def test_the_hits_of_mooncakes_trace(tb):
    (tb.folder / "t.gz").write_bytes(MOONCAKE.read_bytes())
    stats = json.loads(tb("trace", "stats", "t.gz", "--json").stdout)
    assert (stats["requests"], stats["lookups"], stats["distinct_rows"]) == (12031, 288500, 182790)
    profile = tb.write("p.ini", BASE + "trace = t.gz\nblock_size = 64\n")
    for blocks, hits in (1000, 12831), (10000, 60921), (30000, 93967), (200000, 105710):
        size = f"--set=workload.size={64 * blocks}"
        assert hits_of(tb.run(profile, size)["cells"][0]) == hits
        assert round(predict(tb, profile, size)["at"]["kv_hit_share"] * 288500) == hits


@pytest.mark.parametrize("seed, blocks", [(1, 1), (2, 7), (3, 60), (4, 5000)])
def test_plain_memory_and_capacity_agree_with_a_plain_cache(checked, seed, blocks):
    requests = random_requests(seed, 400, 30)
    write_trace(checked, requests)
    (hits,), _ = plain_cache(requests, [blocks])
    cell = checked.run(TRACED + f"block_size = 192\nsize = {192 * blocks}\n")["cells"][0]
    assert hits_of(cell) == hits_of(cell, "kv_fast_hit_share") == hits and cell["settled"]
    assert median(cell, "app_write_bytes") == 192 * (sum(map(len, requests)) - hits)
    (point,) = predict(checked, checked.result)["measured"]
    assert point["predicted"]["kv_hit_share"] == pytest.approx(point["measured"]["kv_hit_share"])


@pytest.mark.parametrize("seed, block, blocks", [(1, 64 * KIB, 300), (2, 1280 * KIB, 25)])
def test_each_rule_agrees_with_a_plain_cache(tb, ssd, seed, block, blocks):
    requests = random_requests(seed, 300 if block < MIB else 40, 30)
    write_trace(tb, requests)
    summary = tb.run(TRACED + f"block_size = {block}\nsize = {block * blocks}\n[tiers]\nfast = 16MiB\nssd = {ssd}\nssd_endurance = 1TB\n",
                     f"--set=run.policies={','.join(RULES)}")
    assert "changes   nothing" in tb.last.stderr and not list(ssd.iterdir())
    for rule, cell in by_policy(summary).items():
        hits, writes = plain_cache(requests, [cell["store"]["fast_blocks"], cell["store"]["drive_blocks"]], rule)
        assert [hits_of(cell, "kv_fast_hit_share"), hits_of(cell, "kv_ssd_hit_share")] == hits and min(hits) > 0
        assert median(cell, "kv_drive_write_bytes") == writes * block
        assert median(cell, "kv_drive_life_days") == pytest.approx(1e12 / (writes * block) * len(requests) * 0.01 / 86400, rel=1e-3)


def test_without_io_uring_and_under_the_sanitizers(checked, tb, ssd):
    profile = BASE + f"block_size = 256K\nsize = 24MiB\nrequests = 40\nconversations = 5\n[tiers]\nfast = 16MiB\nssd = {ssd}\n[run]\npolicies = kv-write-back\n"
    tb("run", tb.write("p.ini", profile), "-o", "out", "--set=run.collectors=unprivileged", preexec_fn=denying("io_uring_setup"))
    assert "no_io_uring" in tb.load("out/summary.json")["cells"][0]["flags"]
    # The sanitizer's own memory is over the limit, and that must be noticed.
    assert "its tiers have 16.0 MiB" in checked.run(profile, status=3)["cells"][0]["reason"]


def test_conversations_are_seeded_and_export_as_a_trace(tb):
    profile = tb.write("p.ini", BASE + "block_size = 64\nsize = 64000\nrequests = 500\nconversations = 20\nprompts = 3\nprompt_blocks = 2\n")
    text = tb("trace", "export", profile).stdout
    requests = [json.loads(line)["hash_ids"] for line in text.splitlines()]
    assert len(requests) == 500 and len({tuple(ids[:2]) for ids in requests}) == 3
    assert text == tb("trace", "export", profile).stdout != tb("trace", "export", profile, "--set=run.seed=99").stdout
    tb.write("t.jsonl", text)
    made_up, replayed = tb.run(profile)["cells"][0], tb.run(TRACED + "block_size = 64\nsize = 64000\n")["cells"][0]
    assert hits_of(made_up) == hits_of(replayed) == plain_cache(requests, [1000])[0][0] > 2 * 500
    assert median(made_up, "kv_saved_tokens") == 512 * hits_of(made_up)


def test_a_later_pass_finds_nothing_of_the_first_and_a_pace_is_kept(tb):
    write_trace(tb, [[1, 2], [1, 2], [1, 3]] * 10)
    cell = tb.run(TRACED + "block_size = 64\nsize = 1M\npace = 2\n[run]\nsteps = 60\n")["cells"][0]
    assert hits_of(cell) == 2 * 57 and median(cell, "kv_saved_tokens") == 2 * (19 * 924 + 9 * 924 + 512)
    assert median(cell, "window_ns") >= 59 * 5e6


def test_a_trace_as_users_save_it(tb):
    lines = tb.text(write_trace(tb, [[1, 2], [1, 3]])).splitlines()
    (tb.folder / "t.gz").write_bytes(gzip.compress(("\ufeff" + "\r\n\r\n".join(lines)).encode()))
    tb.write("keys.txt", '{"hash_ids": ["a", "b"]}\n{"hash_ids": ["a", 3.0], "timestamp": null}\n')
    for name in "t.gz", "keys.txt":
        with open(tb.folder / name) as file:
            for stats in tb("trace", "stats", name, "--json"), tb("trace", "stats", "-", "--json", stdin=file):
                assert [json.loads(stats.stdout)[key] for key in ("requests", "lookups", "distinct_rows")] == [2, 4, 3]
    assert "use type = kvcache" in tb("run", tb.write("p.ini", "[workload]\ndistribution = trace\ntrace = t.gz\n"), "--dry-run", status=2).stderr


@pytest.mark.parametrize("line, words", [
    ('{"hash_ids": [1, 2', "not JSON"), ('{"timestamp": 1}', "no list of hash_ids"), ('{"hash_ids": [1, 2.5]}', "item 2 of hash_ids"),
    ('{"hash_ids": [1], "timestamp": "noon"}', "timestamp is not a number"), ('{"hash_ids": [1], "input_length": -1}', "input_length")])
def test_a_malformed_line_is_named(checked, line, words):
    checked.write("t.jsonl", '{"hash_ids": [1]}\n\n' + line + "\n")
    for command in ("trace", "stats", "t.jsonl"), ("run", checked.write("p.ini", TRACED), "--dry-run"):
        message = checked(*command, status=2).stderr
        assert "t.jsonl:3" in message and words in message


@pytest.mark.parametrize("keys, status, words", [
    ("size = 32MiB", 2, "a block (64.0 MiB) is larger than the cache"), ("block_size = 100", 2, "multiple of 64"),
    ("block_size = 4K\nlayers = 2", 2, "layers"), ("block_size = 64\nsize = 1TiB", 2, "2^31"),
    ("size = 1GiB\n[tiers]\nfast = 256MiB\n[run]\npolicies = kv-write-back", 3, "needs a drive"),
    ("size = 64TiB", 2, "is larger than its memory ("), ("size = 64TiB\n[tiers]\nswap = 1GiB", 2, "larger than its memory and swap"), ("trace = t.jsonl\nturns = 2", 2, "no effect with a trace")])
def test_what_cannot_be_is_refused_in_the_plan(tb, keys, status, words):
    assert words in " ".join(tb("run", tb.write("p.ini", BASE + keys), "--dry-run", status=status).stderr.split())


@pytest.mark.parametrize("keys, block", [("model = llama-3-70b", "160 MiB"), ("layers = 2\nkv_heads = 4\nhead_size = 64\ndata_type = fp8", "512 KiB"),
                                         ("scale = 1024", "64.0 KiB")])
def test_a_model_gives_the_block(tb, keys, block):
    done = tb("run", tb.write("p.ini", BASE + "size = 320MiB\n" + keys), "--dry-run")
    assert f"blocks of {block}" in done.stdout + done.stderr


def test_capacity_says_what_a_card_adds(tb):
    requests = random_requests(5, 600, 30)
    write_trace(tb, requests)
    profile = tb.write("p.ini", TRACED + "size = 100%\n[tiers]\nfast = 2GiB\nslow = 4GiB\n")
    found = predict(tb, profile, "--set=capacity.min_hit_share=0.5")
    share = lambda point: plain_cache(requests, [(point["fast_bytes"] + point["slow_bytes"]) // (64 * MIB)])[0][0] / sum(map(len, requests))
    for point in found["at"], found["recommended"], *found["points"][:8]:
        assert point["kv_hit_share"] == pytest.approx(share(point))
    assert found["recommended"]["kv_hit_share"] >= 0.5 > share({**found["recommended"], "fast_bytes": 2 ** 31 - 256 * MIB})
    assert "as given" in found["finding"] and "with no slow memory" in found["finding"]
    assert predict(tb, profile, "--set=capacity.min_hit_share=0.99")["finding"].startswith("A hit share of 99.0% cannot be met")


def test_memory_is_not_enough_if_the_drive_wears_out(tb):
    write_trace(tb, random_requests(5, 600, 30))
    found = predict(tb, tb.write("p.ini", TRACED + "size = 1TiB\n[tiers]\nfast = 2GiB\nslow = 0\nssd_endurance = 7008TB\n"))
    assert found["finding"].startswith("A drive life of 5.00 years cannot be met") and "set workload.size to 90%" in str(found["cautions"])


def test_compare_fails_a_fall_in_hits(tb):
    write_trace(tb, random_requests(6, 300, 30))
    for blocks in 500, 30:
        assert "scaled down 16384 times" in " ".join(tb("run", tb.write("p.ini", TRACED + f"scale = 16384\nsize = {64 * blocks}MiB\n"), "--set=run.trials=3",
                                                          "--set=run.collectors=unprivileged", "-o", blocks).stdout.split())
    assert "kv_hit_share" in tb("compare", "500", "30", "--gate=kv_hit_share", status=1).stdout


def test_a_block_that_is_harmed_on_the_drive_is_corruption(tb, ssd):
    write_trace(tb, [[n] for n in range(300)] * 300)
    profile = tb.write("p.ini", TRACED + f"block_size = 64K\nsize = 32MiB\npace = 3\n[tiers]\nfast = 16MiB\nssd = {ssd}\n[run]\npolicies = kv-write-through\n")
    with tb.start("run", profile, "-o", "r", "--set=run.collectors=unprivileged") as run:
        while run.poll() is None:
            try:
                for child in Path(f"/proc/{run.pid}/task/{run.pid}/children").read_text().split():
                    for link in Path(f"/proc/{child}/fd").iterdir():
                        if os.readlink(link).startswith(f"{ssd}/"):
                            with open(link, "r+b", 0) as file:
                                os.pwrite(file.fileno(), b"harm", 64 * KIB + 104)
                                os.fsync(file.fileno())
            except OSError:
                pass
            time.sleep(0.05)
        assert run.returncode == 4
    assert "came back wrong from the drive, at its byte 104" in tb.load("r/summary.json")["finding"]
