"""Verdicts on hardware that this machine lacks: a real record, edited into that of a host with cards."""

import copy
import json
import re

import pytest
from exports import SCHEMAS, junit, ocp, ocp_validator

GIB = 1 << 30
HOST, SERIALS = "rack7-n3.example.org", ["0x1a2b3c", "0x4d5e6f"]
WIDTH, CORRECTED, FATAL = "Link width of mem1", "Corrected PCIe errors of mem0", "Fatal PCIe errors of mem1"
PROFILE = """
[run]
trials = 1
warmup = 0
duration = 20ms
[workload]
type = latency
size = 1MiB
cpu_node = 0
memory_node = 0
[device]
capacity = 256GiB
serial = 4D5E6F, 0x001a2b3c
health = aer, link
[check.absolute]
nodes = slow
metric = latency_ns
warn_max = 300ns
max = 400ns
[check.dram]
nodes = slow
metric = latency_ns
relative_to = dram
max = 4
[check.firmware]
nodes = slow
metric = latency_ns
relative_to = firmware
warn_max = 200%
[check.switched]
attachment = switched
metric = latency_ns
max = 1ns
[check.off]
enabled = no
metric = latency_ns
max = 1ns
"""


class Host:
    """DRAM at 100 ns, and two interleaved cards as node 1 at 250 ns."""

    def __init__(self, tool, manifest, trial):
        self.tool, self.manifest = tool, copy.deepcopy(manifest)
        platform, dram = self.manifest["platform"], self.manifest["cells"][0]
        link = {"gt_per_s": 32, "lanes": 8}
        platform.update(hostname=HOST, kernel_cmdline="quiet root=UUID=77aa nfsroot=filer:/x memmap=4G!8G")
        self.node = {**platform["nodes"][0], "id": 1, "kind": "cxl", "bytes": 253 * GIB, "firmware_latency_ns": 200}
        platform["nodes"][1:] = [self.node]
        platform["cxl_devices"] = self.cards = [
            {"name": f"mem{i}", "pci_address": f"0000:0{i}:00.0", "serial": serial, "firmware": "1.2", "ram_bytes": 128 * GIB,
             "negotiated_link": link, "capable_link": link, "nodes": [1]} for i, serial in enumerate(SERIALS)]
        self.manifest["tiers"]["slow_nodes"] = [1]
        self.manifest["cells"].append({**dram, "name": "slow", "params": {**dram["params"], "workload.memory_node": 1},
                                       "pair": {**dram["pair"], "memory_node": 1, "is_slow": True}})
        # Without the first reading no rule of validity applies, so the status and flags given here stand.
        readings = {edge: trial["readings"][edge] for edge in ("begin", "end")}
        self.trials = [{**trial, "cell": i, "readings": readings, "flags": {}, "probe": {"latency_ns": ns}} for i, ns in enumerate([100, 250])]
        self.before = {WIDTH: {"kind": "link", "subject": "mem1", "value": 8, "is_state": True},
                       CORRECTED: {"kind": "aer", "subject": "mem0", "value": 40, "is_corrected": True},
                       FATAL: {"kind": "aer", "subject": "mem1", "value": 0}}
        self.after = copy.deepcopy(self.before)
        self.manifest["health"] = [{"before": self.before, "after": self.after}]

    def report(self, *flags):
        self.tool.write("host/manifest.json", json.dumps(self.manifest))
        self.tool.write("host/trials.jsonl", "".join(json.dumps(trial) + "\n" for trial in self.trials))
        self.tool.write("host/samples.jsonl", "")
        return self.tool("report", "host", *flags).stdout

    def summary(self):
        summary = json.loads(self.report("--format=json"))
        self.checks = {check["name"]: check for check in summary["checks"]}
        return summary


@pytest.fixture(scope="module")
def record(make_tool):
    tool = make_tool()
    tool.run(PROFILE)
    return tool.load(f"{tool.result}/manifest.json"), tool.load(f"{tool.result}/trials.jsonl")


@pytest.fixture
def host(checked, record):
    return Host(checked, *record)


def test_the_table_of_checks_says_what_would_fail(host):
    rows = {line.split()[0]: " ".join(line.split()) for line in host.report().splitlines() if line.startswith("health.")}
    assert " not 0" in rows["health.aer"] and re.search(r" < [1-9]", rows["health.link"])


def test_a_sound_region_is_qualified(host):
    summary = host.summary()
    assert summary["finding"] == "Qualified: node 1 (mem0 + mem1) passed every check." and summary["qualification"]["qualified"]
    assert list(host.checks) == ["absolute", "dram", "firmware", "device.capacity", "device.serial", "health.aer", "health.link"]
    assert [(each["value"], each["margin"]) for name in ("absolute", "dram", "firmware") for each in host.checks[name]["cells"]] == [
        (250, 0.375), (2.5, 0.375), (1.25, 0.375)]
    for form in "text", "markdown", "html":
        text = host.report("--format", form, "--verbose")
        places = [text.index(part) for part in ("Qualified: node", "+37.5%", f"serial {SERIALS[0]}", "From the CPUs of")]
        assert places == sorted(places)
    assert {outcome for outcome, _ in junit(host.tool, "host").values()} == {"pass"}
    artifacts = ocp(host.tool, "host")
    assert artifacts["testRunEnd"] == [{"status": "COMPLETE", "result": "PASS"}]
    assert [part["serialNumber"] for part in artifacts["testRunStart"][0]["dutInfo"]["hardwareInfos"]] == SERIALS


def latency(host, cell, ns):
    host.trials[cell]["probe"]["latency_ns"] = ns


def both(host, counter, **fields):
    host.before[counter].update(fields)
    host.after[counter].update(fields)


@pytest.mark.parametrize("verdict, phrase, change", [
    ("warn", "latency_ns is 350 ns, above 300 ns", lambda host: latency(host, 1, 350)),
    ("fail", "latency_ns is 401 ns, above 400 ns", lambda host: latency(host, 1, 401)),
    ("fail", "is 5.00× that of local DRAM, above 4.00×", lambda host: latency(host, 0, 50)),
    ("warn", "is 2.50× the firmware's", lambda host: host.node.update(firmware_latency_ns=100)),
    ("not-judged", "advertises no such figure", lambda host: host.node.update(firmware_latency_ns=None)),
    ("not-judged", "did none|not the latency probe", lambda host: host.trials[1].update(probe={})),
    ("not-judged", "on the wrong node", lambda host: host.trials[0].update(status="invalid", reason="on the wrong node")),
    ("not-judged", "emulated", lambda host: (latency(host, 1, 9000), host.manifest["platform"].update(emulated=True))),
    ("not-judged", "partial", lambda host: host.manifest.update(status="partial", reason="stopped")),
    ("fail", "it has 128 GiB, where 256 GiB is expected", lambda host: host.node.update(bytes=128 * GIB)),
    ("fail", "write device.capacity in GiB, not GB", lambda host: host.manifest["device"].update(capacity_bytes=256 * 10 ** 9)),
    ("fail", "mem1: its serial, 0x99, is not", lambda host: host.cards[1].update(serial="0x99")),
    ("fail", "4D5E6F: no card that was probed has this serial", lambda host: host.cards.pop()),
    ("not-judged", "it reports no serial number", lambda host: host.cards[1].update(serial=None)),
    ("not-judged", "reports no CXL card for this node", lambda host: host.cards.clear()),
    ("warn", f"{CORRECTED} (serial 0x1a2b3c), in node 1 (mem0 + mem1): 2 new", lambda host: host.after[CORRECTED].update(value=42)),
    ("fail", f"{FATAL} (serial 0x4d5e6f), in node 1 (mem0 + mem1): 1 new", lambda host: host.after[FATAL].update(value=1)),
    ("not-judged", "firmware has AER", lambda host: both(host, FATAL, value=None, why="firmware has AER")),
    ("not-judged", "was reset", lambda host: host.after[CORRECTED].update(value=0)),
    ("not-judged", "was killed", lambda host: host.manifest["health"].insert(0, {"before": host.before})),
    ("fail", "down-trained from 8 to 4", lambda host: host.after[WIDTH].update(value=4)),
    ("fail", "down-trained to 4, where 8 is expected", lambda host: both(host, WIDTH, value=4)),
    ("pass", "passed every check", lambda host: (both(host, WIDTH, value=4), host.manifest["device"].update(lanes=4))),
    ("warn", "3 from before the run", lambda host: both(host, FATAL, value=3)),
    ("not-judged", "it fits the cache", lambda host: host.trials[1]["flags"].update(cached="it fits the cache")),
    ("not-judged", "above 400 ns, but base pages", lambda host: (
        latency(host, 1, 450), host.trials[1]["flags"].update(few_huge_pages="base pages"))),
    ("not-judged", "the memory's nearest CPUs", lambda host: (
        latency(host, 1, 450), host.node.update(socket=None), host.manifest["tiers"].update(fast_nodes=[0, 2]))),
    ("fail", "it has 128 GiB, where 256", lambda host: (host.node.update(bytes=128 * GIB), host.manifest["device"].pop("capacity_bytes"))),
    ("not-judged", "a trial hung", lambda host: host.manifest.update(resumed=[{"stopped_by": "watchdog"}])),
    ("pass", f"Hardware faults: {FATAL} (serial 0x4d5e6f): 1 new", lambda host: (
        host.cards[1].update(nodes=[2]), host.after[FATAL].update(value=1), host.manifest["device"].pop("serials"), host.before.pop(WIDTH),
        host.manifest["device"]["health"].update(link=False))),
    ("not-judged", "it is not known whether this is the card in node 1", lambda host: (
        [card.update(nodes=[1, 2]) for card in host.cards], host.manifest["device"]["serials"].pop())),
    ("pass", "passed every check", lambda host: host.node.update(bytes=250 * GIB)),
    ("fail", "it has 249 GiB", lambda host: host.node.update(bytes=249 * GIB)),
    ("not-judged", "the size of the node or of its cards is not known", lambda host: host.node.update(bytes=None)),
    ("not-judged", "the figure on local DRAM is 0", lambda host: latency(host, 0, 0)),
    ("not-judged", "set its memory_node to all", lambda host: host.manifest["cells"][0].update(workload="another")),
    ("not-judged", "above 400 ns, but others ran", lambda host: (latency(host, 1, 450), host.trials[1]["flags"].update(busy="others ran"))),
    ("pass", "passed every check", lambda host: host.trials[1]["flags"].update(busy="others ran")),
    ("fail", "above 400 ns.", lambda host: (latency(host, 1, 450), host.trials[1]["flags"].update(cached="it fits the cache"))),
    ("fail", "slow: a bit flipped", lambda host: host.trials[1].update(status="aborted", corrupt=True, reason="a bit flipped")),
    ("fail", "down-trained to 8, where 16 is expected", lambda host: both(host, WIDTH, best=16)),
    ("not-judged", "the link's expected speed or width is not known", lambda host: both(host, WIDTH, best=None)),
    ("not-judged", "absent when the run was resumed", lambda host: host.manifest["health"].append({"before": {}, "after": {}})),
    ("not-judged", "could not be read after the run", lambda host: host.after.pop(FATAL)),
    ("not-judged", "no such counter was read", lambda host: host.manifest["device"]["health"].update(edac=True)),
    ("fail", "the link went down", lambda host: host.after.pop(WIDTH))])
def test_each_fault_decides_the_verdict(host, verdict, phrase, change):
    change(host)
    summary = host.summary()
    assert (summary["qualification"]["verdict"], summary["qualification"]["qualified"]) == (verdict, verdict in ("pass", "warn"))
    assert any(each in summary["finding"] for each in phrase.split("|")), summary["finding"]
    assert summary["finding"].startswith("Qualified") == summary["qualification"]["qualified"]


@pytest.mark.parametrize("before, after, verdict, reason", [
    (0, 0, "pass", None), (2, 0, "pass", None), (2, 6, "fail", "warning bits 0x04 were set during the run"), (6, 2, "warn", "warning bits 0x02 were already set before the run")])
def test_a_drive_fails_only_for_a_warning_that_came_on(host, before, after, verdict, reason):
    for reading, value in (host.before, before), (host.after, after):
        reading["Critical warnings of nvme0n1"] = {"kind": "smart", "subject": "nvme0n1", "value": value, "is_state": True}
    counter = host.summary()["health"][-1]
    assert (counter["verdict"], counter.get("reason"), "new" in counter) == (verdict, reason, False)


@pytest.mark.parametrize("free_gib, verdict", [(228, "pass"), (227, "warn")])
def test_memory_that_others_held_was_not_verified(host, free_gib, verdict):
    slow = host.manifest["cells"][1]
    slow["spec"] = {**slow["spec"], "node": {"free_bytes": free_gib * GIB, "is_cached": False}}
    readings = host.trials[1]["readings"]
    host.trials[1].update(worker={"verified_bytes": free_gib * GIB},
                          readings={**readings, "end": {**readings["end"], "residency": {"sampled": 9, "nodes": {"1": 9}}}})
    whole = host.summary()["qualification"]
    assert whole["verdict"] == verdict and ("only 89.7% of node 1 was free" in whole.get("reason", "")) == (verdict == "warn")


def test_the_headline_names_a_fault_once(host):
    host.after[FATAL]["value"] = 1
    host.cards[0]["nodes"] = [2]
    host.manifest["device"].pop("serials")
    host.manifest["device"].pop("capacity_bytes")
    host.node["bytes"] = 128 * GIB
    assert host.summary()["finding"] == f"Failed: {FATAL} (serial 0x4d5e6f): 1 new."
    latency(host, 1, 401)
    assert host.summary()["finding"] == f"Failed: slow: latency_ns is 401 ns, above 400 ns. Hardware faults: {FATAL} (serial 0x4d5e6f): 1 new."


def test_errors_add_up_over_sessions_and_head_any_report(host):
    del host.manifest["device"]
    host.after[FATAL]["value"] = 2
    host.manifest["health"] *= 2
    summary = host.summary()
    assert "qualification" not in summary and f"{FATAL} (serial 0x4d5e6f): 4 new." in summary["finding"]


def test_a_node_that_was_skipped_does_not_pass(host):
    slow = host.manifest["cells"][1]
    host.manifest["cells"].append({**slow, "skipped": "it does not fit", "pair": {**slow["pair"], "memory_node": 2}})
    assert not host.summary()["qualification"]["qualified"] and "it does not fit" in host.checks["absolute"]["reason"]


@pytest.mark.parametrize("form", ["text", "markdown", "csv", "json", "html", "junit", "ocp"])
def test_redaction_leaves_no_name_or_serial(host, form):
    host.manifest.update(label="on RACK7-N3: 00777ABC, card-777abc, SN0x777abc", command=f"tierbench run q -o /srv/{HOST}/1 --set device.serial=4D5E6F")
    host.manifest["tiers"]["drives"] = [{"name": "nvme0n1", "model": "Big", "serial": "S6XNNE0", "firmware": "3"}]
    host.cards[0]["serial"] = "0x777abc"
    text = host.report("--format", form, "--redact")
    assert not [word for word in ("rack7", "example.org", "1a2b3c", "4d5e6f", "777abc", "s6xnne0", "77aa", "filer") if word in text.lower()]
    if form == "json":
        assert json.loads(text)["qualification"]["verdict"] == "fail" and "memmap=4G!8G" in text


def test_redaction_reaches_every_text(host):
    """Whatever text of the record the summary repeats, the host's name is added to."""
    keywords = {"status", "kind", "metric", "placement", "relative_to", "nodes", "attachment", "huge_pages", "hostname"}

    def marked(value, key=""):
        if isinstance(value, dict):
            return {name: marked(member, name) for name, member in value.items()}
        if isinstance(value, list):
            return [marked(member, key) for member in value]
        return f"{value} {HOST}" if isinstance(value, str) and key not in keywords else value

    host.trials[1].update(flags={"busy": "others ran", "unheard_of": "odd"}, knobs={"swappiness": "60"})
    host.manifest.update(notices=["loud"], resumed=[{"started": "", "command": "", "boot_id": "", "after": "a signal"}])
    host.manifest, host.trials = marked(host.manifest), marked(host.trials)
    plain, hidden = host.report("--format=json"), host.report("--format=json", "--redact")
    assert plain.count(HOST) > 50 and "rack7" not in hidden


def test_a_host_named_like_a_keyword_keeps_its_verdict(host):
    host.manifest["platform"]["hostname"] = "fail"
    latency(host, 1, 900)
    assert json.loads(host.report("--format=json", "--redact"))["qualification"]["verdict"] == "fail"


def test_a_run_can_redact_its_own_reports(tb):
    assert tb.run(PROFILE, "--redact")["platform"]["hostname"].startswith("redacted")
    assert "raw record in the same folder is not redacted" in tb.last.stdout


def test_a_stored_comparison_of_policies_exports(tb):
    folder = tb.copy_fixture()
    assert junit(tb, folder)["tpp"] == ("pass", "")
    assert sum(each["name"] == "waf_system" for each in ocp(tb, folder)["measurement"]) == 3


@pytest.mark.skipif(not SCHEMAS.exists(), reason="../shared/data is absent, so JUnit and OCP output met no schema")
def test_the_ocp_schema_can_refuse():
    line = {"sequenceNumber": 0, "timestamp": "2026-01-01T00:00:00Z", "testRunArtifact": {"testRunEnd": {"status": "COMPLETE", "result": "PASS"}}}
    assert ocp_validator().is_valid(line)
    line["testRunArtifact"]["testRunEnd"]["result"] = "WARN"
    assert not ocp_validator().is_valid(line)
