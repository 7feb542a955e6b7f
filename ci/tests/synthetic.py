"""Made-up summaries with known noise, for the statistics of compare, trend and the fleet view."""

import datetime
import json
import math
import statistics

import scipy.stats

LEVELS = {"waf_system": 3.0, "waf_ssd": 1.0, "step_p99_ns": 2e7, "access_p99_ns": 9e4, "lookups_per_s": 5e6}


def welch_half_width(a, b, alpha):
    parts = [statistics.variance(side) / len(side) for side in (a, b)]
    freedom = sum(parts) ** 2 / sum(part ** 2 / (len(side) - 1) for part, side in zip(parts, (a, b)))
    return scipy.stats.t.isf(alpha / 2, freedom) * math.sqrt(sum(parts))


def metric(values):
    return {"median": statistics.median(values), "values": values}


def summary(draw, day=0, scale=None, noise=0.03, boot_noise=0, trials=10, policies=("a", "b", "c", "d"), levels=LEVELS, **platform):
    """`scale` maps (policy, metric) to a factor. With `boot_noise`, the run is a boot of its own."""
    def cell(policy):
        means = {name: level * (scale or {}).get((policy, name), 1) * draw.gauss(1, boot_noise) for name, level in levels.items()}
        return {"name": policy, "workload": "embedding", "policy": policy, "params": {}, "status": "valid", "trials": trials,
                "workload_id": "1", "knobs": {}, "acted": True,
                "metrics": {name: metric([mean * draw.gauss(1, noise) for _ in range(trials)]) for name, mean in means.items()}}

    started = datetime.datetime(2026, 1, 1, 1) + datetime.timedelta(days=day)
    return {"format": 1, "status": "complete", "started": started.strftime("%Y-%m-%dT%H:%M:%SZ"), "duration_ns": draw.randrange(10 ** 12),
            "platform": {"hostname": "host", "kernel": "6.12", "boot_id": str(draw.random() if boot_noise else 0), "emulated": False, **platform},
            "cells": [cell(policy) for policy in policies], "checks": []}


def save(tool, name, doc):
    path = tool.folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)  # ext4 flushes a file that is rewritten in place, which is slow
    path.write_text(json.dumps(doc))
    return name
