"""A result as CSV and as OpenMetrics, and how much of it a terminal gets."""

import csv
import io
import json
import shutil
import subprocess

import pytest
from conftest import BUILD, median
from prometheus_client.openmetrics.parser import text_string_to_metric_families
from records import run_of, three
from test_report import HOSTILE, edit, summary_of

CELLS = [(policy, {"workload.size": size, "policy.swappiness": 60}, three(fast, unsettled=policy == "demote"))
         for size in ("50%", HOSTILE) for policy, fast in (("demote", 0.3), ("tpp", 0.8))]
PROMTOOL = shutil.which("promtool") or shutil.which("promtool", path=BUILD / "tools/usr/bin")


def rows(tool, folder, form):
    return list(csv.DictReader(io.StringIO(tool("report", folder, "--format", form).stdout), strict=True))


def test_the_csv_keeps_its_columns_and_gains_flags_and_the_sweep(checked):
    table = rows(checked, run_of(checked, CELLS), "csv")
    assert list(table[0]) == ("workload policy params status trials metric unit median min max emulated method reason "
                              "settled acted flags lower_bound workload.size policy.swappiness").split()
    assert [(row["settled"], "unsettled" in row["flags"].split(), row["workload.size"], row["policy.swappiness"]) for row in table if row["metric"] == "waf_system"] == [
        ("false", True, "50%", "60"), ("true", False, "50%", "60"), ("false", True, "'" + HOSTILE, "60"), ("true", False, "'" + HOSTILE, "60")]


def test_the_wide_csv_has_a_row_for_each_trial(checked):
    folder = run_of(checked, CELLS)
    edit(folder, "trials.jsonl", lambda trials: trials[4].update(status="aborted", reason="it hung"))
    table = rows(checked, folder, "trials-csv")
    assert len(table) == 12 and [(row["trial"], row["status"], row["cell_status"], row["settled"], row["fast_access_share"][:5]) for row in table[2:6]] == [
        ("2", "valid", "valid", "false", "0.305"), ("0", "valid", "aborted", "true", "0.795"), ("1", "aborted", "aborted", "", ""),
        ("2", "valid", "aborted", "true", "0.805")]


def test_the_time_series_adds_up_to_the_trial(checked):
    folder = checked.copy_fixture()
    cell = summary_of(checked, folder)["cells"][1]
    trial = [row for row in rows(checked, folder, "series-csv") if (row["policy"], row["trial"]) == ("demote", "0")]
    assert sum(float(row["demote_bytes"]) for row in trial) == cell["whole_trial"]["demote_bytes"][0]
    assert sum(float(row["interval_ns"]) for row in trial) == float(trial[-1]["time_ns"]) and {row["phase"] for row in trial} >= {"warm-up", "measure"}
    (folder / "samples.jsonl").unlink()
    assert "samples.jsonl" in checked("report", folder, "--format=series-csv", status=2).stderr


def test_openmetrics_is_in_base_units_and_keeps_names_as_text(checked):
    folder = run_of(checked, CELLS)
    checked("report", folder, "-o", "out.prom")
    families = {family.name: family.samples for family in text_string_to_metric_families(checked.text("out.prom"))}
    cell, sample = summary_of(checked, folder)["cells"][3], families["tierbench_step_p99_seconds"][3]
    assert sample.value == pytest.approx(median(cell, "step_p99_ns") / 1e9)
    assert {key: sample.labels[key] for key in ("policy", "workload_size", "emulated")} == {"policy": "tpp", "workload_size": HOSTILE, "emulated": "true"}
    assert [[each.value for each in families[f"tierbench_cell_{state}"]] for state in ("settled", "proven_best")] == [[0, 1, 0, 1]] * 2


@pytest.mark.skipif(not PROMTOOL, reason="promtool is not installed")
def test_promtool_accepts_every_metric(checked):
    """A made-up run has few figures, so each other metric is given a family like theirs."""
    folder = run_of(checked, CELLS)
    edit(folder, "manifest.json", lambda manifest: manifest.update(checks=[{"name": HOSTILE, "metric": "waf_ssd", "max": 1}]))
    text = checked("report", folder, "--format=openmetrics").stdout.removesuffix("# EOF\n")
    for metric in summary_of(checked, folder)["cells"][0]["metrics"]:
        name = "_".join({"ns": "seconds", "days": "seconds", "s": "second"}.get(part, part) for part in f"tierbench_{metric}".split("_"))
        text += "" if f"# TYPE {name} " in text else f"# TYPE {name} gauge\n# HELP {name} text\n{name} 1\n"
    done = subprocess.run([PROMTOOL, "check", "metrics"], input=text + "# EOF\n", capture_output=True, text=True)
    assert (done.returncode, done.stdout + done.stderr) == (0, "")


def test_an_unknown_extension_is_plain_text_with_a_warning(checked):
    folder = checked.copy_fixture()
    assert "no format has the extension .pdf" in checked("report", folder, "-o", "x.pdf").stderr and "System WAF" in checked.text("x.pdf")
    assert not checked("report", folder, "-o", "x.txt").stderr and not checked("report", folder, "-o", "./plain").stderr


def test_a_terminal_gets_thirty_lines_and_verbose_the_rest(checked):
    folder = run_of(checked, [(policy, {"workload.batch": batch}, three(0.5, unsettled=True)[:1]) for batch in range(40) for policy in "ab"])
    edit(folder, "manifest.json", lambda manifest: manifest.update(notices=[f"notice {i} " + "long " * 30 for i in range(40)]))
    short, whole = (checked("report", folder, *flags).stdout for flags in ([], ["--verbose"]))
    assert len(short.splitlines()) <= 30 and "more rows" in short and "Times are emulated" in short and short.endswith("Add --verbose for the full report.\n")
    assert "b, batch=39" in whole and "notice 39" in whole and "--verbose" not in whole
    json.dump(summary_of(checked, folder), (checked.folder / "s.json").open("w"))
    assert len(checked("compare", folder, "s.json").stdout.splitlines()) <= 30
    checked.run("[run]\ntrials = 1\nwarmup = 0\nsteps = 5\n[workload]\nsize = 1MiB\n[sweep]\nworkload.batch = " + ", ".join(map(str, range(1, 36))))
    assert len(checked.last.stdout.splitlines()) <= 30 and "tierbench report result1 --verbose" in checked.last.stdout
