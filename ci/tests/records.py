"""The stored result, edited into runs of this version whose placement and times are known."""

import copy

from test_report import edit

COSTS = {"fast_latency_ns": 100, "slow_latency_ns": 300, "pool_latency_ns": 550, "ssd_latency_ns": 50000,
         "migrate_bytes_per_s": 2e9, "ssd_read_bytes_per_s": 1e9, "ssd_write_bytes_per_s": 5e8}
LOOKUPS = 230400


def set_window(trial, fast=0.5, ssd=0, seconds=1, written=0, demoted=0, promoted=0, refilled=0, unsettled=False, **placement):
    """The shares are of the lookups, and the traffic is in pages."""
    begin, end = trial["readings"]["begin"], trial["readings"]["end"]
    end["vmstat"] = {**begin["vmstat"], **{key: begin["vmstat"][key] + pages for key, pages in {
        "pswpout": written, "pswpin": refilled, "pgdemote_kswapd": demoted, "pgpromote_success": promoted,
        "pgmigrate_success": demoted + promoted}.items()}}
    end["block"]["write_bytes"] = begin["block"]["write_bytes"] + 4096 * written
    end["nvme"] = {**begin["nvme"], "data_units_written": begin["nvme"]["data_units_written"] + written // 125}
    end["work"].update(run_ns=begin["work"]["run_ns"] + round(seconds * 1e9), served_samples=10000, served_fast=round(fast * LOOKUPS),
                       served_slow=round((1 - fast - ssd) * LOOKUPS), served_ssd=round(ssd * LOOKUPS))
    trial["worker"]["placement"] = {"best_fast_share": 0.9, **placement}
    trial.update(flags={}, drifted=unsettled)


def run_of(tool, cells, objective="speed", emulated=True, name="copy", **profile):
    """Each cell is its policy, its params, and for each trial the arguments of set_window()."""
    folder = tool.copy_fixture(name)

    def change_manifest(manifest):
        model = manifest["cells"][0]
        manifest["cells"] = [{**model, "policy": policy, "params": params,
                              "name": ", ".join([policy, *(f"{key.split('.')[-1]}={value}" for key, value in params.items())])}
                             for policy, params, _ in cells]
        manifest["profile"].update(objective=objective, **profile)
        manifest["platform"]["emulated"] = emulated
        manifest["costs"] = {key: {"value": value, "source": "given"} for key, value in COSTS.items()}

    def change_trials(trials):
        model = trials[0]
        trials.clear()
        for place, (_, _, windows) in enumerate(cells):
            for number, window in enumerate(windows):
                trials.append({**copy.deepcopy(model), "cell": place, "trial": number})
                set_window(trials[-1], **window)

    def change_samples(samples):
        first = [sample for sample in samples if (sample["cell"], sample["trial"]) == (0, 0)]
        samples[:] = [{**sample, "cell": place, "work": {**sample["work"], "served_fast": round(windows[0].get("fast", 0.5) * sample["work"]["lookups"]),
                                                          "served_slow": round((1 - windows[0].get("fast", 0.5)) * sample["work"]["lookups"])}}
                      for place, (_, _, windows) in enumerate(cells) for sample in first]

    edit(folder, "manifest.json", change_manifest)
    edit(folder, "trials.jsonl", change_trials)
    edit(folder, "samples.jsonl", change_samples)
    return folder


def three(fast, spread=0.005, **window):
    return [{"fast": fast + spread * step, **window} for step in (-1, 0, 1)]
