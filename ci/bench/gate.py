"""How often compare cries wolf on real runs, and how fast trend and the fleet view are."""

import itertools
import json
import random
import shutil
import subprocess
import time
from pathlib import Path

from common import Tierbench, verdict

RUNS, HISTORY = 40, 10
MANY = 1000


def false_alarms(tool: Tierbench) -> bool:
    """Runs of one profile on one kernel, one after another: every exit 1 is a false alarm."""
    def is_alarm(*arguments: object) -> bool:
        status = subprocess.run([tool.program, "compare", *map(str, arguments)], stdout=subprocess.DEVNULL).returncode
        if status not in (0, 1):
            raise RuntimeError(f"compare exited {status}")
        return status == 1

    runs = [tool.scratch / f"same/{i}" for i in range(RUNS)]
    for run in runs:
        tool.peak_rss_bytes("run", "quick", "--set=run.trials=10", "-o", str(run))
    pairs = list(itertools.permutations(runs, 2))
    next_door = [is_alarm(a, b) for a, b in zip(runs, runs[1:])]
    alone = [is_alarm(a / "summary.json", b / "summary.json") for a, b in pairs]

    # As ci/nightly does it: any earlier run as the baseline, and only the runs so far as history.
    history, nightly = tool.scratch / "history", list[bool]()
    history.mkdir()
    for i, run in enumerate(runs):
        if i >= HISTORY:
            nightly += [is_alarm(base / "summary.json", run / "summary.json", "--history", history) for base in runs[:i]]
        shutil.copy(run / "summary.json", history / f"{i}.json")
    rates = [sum(alarms) / len(alarms) for alarms in (next_door, alone, nightly)]
    return verdict(f"false alarms among {RUNS} runs of quick with 10 trials: {rates[0]:.1%} of {len(next_door)} neighbours, {rates[1]:.1%} of all "
                   f"{len(alone)} pairs, and with --history {rates[2]:.1%} of {len(nightly)}; target 5% with history", rates[2] <= 0.05)


def write_many(folder: Path, as_hosts: bool) -> None:
    """The stored fixture as a native run of 10 trials, with noise of its own in each copy."""
    summary = json.loads((Path(__file__).parents[1] / "fixtures/format-1/summary.json").read_text())
    draw = random.Random(1)
    entries = [(entry, entry["median"]) for cell in summary["cells"] for entry in cell["metrics"].values() if entry["median"]]
    for i in range(MANY):
        summary["platform"].update(emulated=False, hostname=f"cxl{i:04}" if as_hosts else "cxl")
        summary["started"] = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1.7e9 + 86400 * i))
        for entry, level in entries:
            entry["median"] = level * draw.gauss(1, 0.03)
            entry["values"] = [entry["median"] * draw.gauss(1, 0.03) for _ in range(10)]
        (folder / str(i)).mkdir(parents=True)
        (folder / str(i) / "summary.json").write_text(json.dumps(summary, indent=2))


def many_results(tool: Tierbench) -> bool:
    folder, page, met = tool.scratch / "many", tool.scratch / "many.html", True
    for command, what, target in ("trend", "nights", 5), ("report", "hosts", 10):
        write_many(folder, what == "hosts")
        start = time.perf_counter()
        peak = tool.peak_rss_bytes(command, str(folder), "-o", str(page))
        seconds = time.perf_counter() - start
        met &= verdict(f"{command} of {MANY} {what} of {(folder / '0/summary.json').stat().st_size / 1e3:.0f} kB: {seconds:.2f} s, "
                       f"{page.stat().st_size / 1e6:.2f} MB, with {peak >> 20} MiB of memory; target {target} s", seconds < target)
        shutil.rmtree(folder)
    return met
