"""What no emulated card can show, on copies of /sys and on edited records."""

import json

import pytest
from exports import junit, ocp
from machines import CXL_ROOT, GIB, NODES, add_blocks, big_machine
from test_doctor import doctor, problems
from test_qualify import FATAL, SERIALS, WIDTH, both, host, latency, record  # noqa: F401 (fixtures)

PORT = "sys/devices/pci0000:10/0000:10:00.0"
CARD = f"{PORT}/0000:11:00.0"
NOON = {"time": "2026-01-31T12:00:00Z", "trial": "slow, trial 1"}
LIMITS = {"life_warning_percent": 80, "life_critical_percent": 95, "hot_warning_c": 75, "hot_critical_c": 85,
          "cold_warning_c": None, "cold_critical_c": -10}


def found_on(tool, tree):
    return doctor(tool, "--sysroot", tree.root)


def test_a_cxl_1_1_card_has_its_link_in_files_of_its_own(tb):
    tree = big_machine(tb.folder / "big")
    tree.write(CARD, current_link_speed="Unknown", max_link_speed="Unknown", current_link_width=0, max_link_width=255,
               rcd_link_status="0x1044", rcd_link_cap="0x400085")
    found = found_on(tb, tree)
    assert [found["cxl_devices"][0][key] for key in ("negotiated_link", "capable_link")] == [{"gt_per_s": 16, "lanes": 4}, {"gt_per_s": 32, "lanes": 8}]
    assert "the link of mem0 is degraded" in problems(found)


def test_a_link_is_held_to_the_lesser_of_card_and_slot(tb, host):
    tree = big_machine(tb.folder / "big")
    tree.write(CARD, max_link_speed="64.0 GT/s PCIe", max_link_width=16)
    assert "degraded" in problems(found_on(tb, tree))
    tree.write(PORT, max_link_speed="32.0 GT/s PCIe", max_link_width=8)
    assert "degraded" not in problems(found_on(tb, tree))

    host.cards[1].update(capable_link={"gt_per_s": 64, "lanes": 16}, slot_link={"gt_per_s": 32, "lanes": 8})
    assert host.summary()["qualification"]["qualified"]
    both(host, WIDTH, value=4)
    assert "down-trained to 4, where 8 is expected" in host.summary()["finding"]


@pytest.fixture
def firmware_mapped(tb):
    """Its first card has no dax device, and is half as large again as node 5, so that their sizes tie nothing."""
    tree = big_machine(tb.folder / "big")
    (tree.root / "sys/bus/dax/devices/dax0.0").unlink()
    tree.write(f"{CARD}/mem0/ram", size=hex(384 * GIB))
    tree.link("sys/bus/cxl/devices/endpoint5", f"{CXL_ROOT}/port1/endpoint5")
    tree.write("sys/devices/system/memory", block_size_bytes="80000000")
    add_blocks(tree, 5, 128, 128)
    return tree


@pytest.mark.parametrize("start, region_start, nodes", [(5000 * 2 * GIB, None, [5]), (0, 5000 * 2 * GIB, [5]), (0, None, [])])
def test_a_node_is_tied_to_its_card_by_address(tb, firmware_mapped, start, region_start, nodes):
    firmware_mapped.write(f"{CXL_ROOT}/port1/endpoint5/decoder5.0", start=hex(start), size=hex(256 * GIB), region="region0")
    if region_start:
        firmware_mapped.write("sys/bus/cxl/devices/region0", resource=hex(region_start))
    found = found_on(tb, firmware_mapped)
    assert found["cxl_devices"][0]["nodes"] == nodes and (found["nodes"][2]["kind"] == "cxl") == bool(nodes)


def test_doctor_says_how_to_give_a_card_its_region(tb, firmware_mapped):
    firmware_mapped.write(f"{CARD}/mem0/ram", size=hex(256 * GIB))
    firmware_mapped.write(f"{CXL_ROOT}/port1/endpoint5/decoder5.0", start="0x0", size="0x0")
    said = problems(found_on(tb, firmware_mapped))
    assert "mem0 is present, but has no region" in said and "cxl create-region -t ram" in said and "daxctl" in said and "tiers.slow_nodes" not in said


def test_firmwares_figures_are_those_of_reads(tb):
    tree = big_machine(tb.folder / "big")
    tree.write(f"{NODES}/node5/access1/initiators", write_latency=550, write_bandwidth=10000)
    node = found_on(tb, tree)["nodes"][2]
    assert (node["firmware_latency_ns"], node["firmware_bandwidth_bytes_per_s"]) == (250, 30000 << 20)


@pytest.mark.parametrize("node_gib, card_gib, verdict", [(14, 8, "pass"), (12, 8, "fail"), (14, 7, "fail")])
def test_a_small_card_may_lose_one_memory_block(host, node_gib, card_gib, verdict):
    host.manifest["platform"]["memory_block_bytes"] = 2 * GIB
    host.manifest["device"]["capacity_bytes"] = 16 * GIB
    host.node["bytes"] = node_gib * GIB
    for card in host.cards:
        card["ram_bytes"] = card_gib * GIB
    host.summary()
    assert host.checks["device.capacity"]["verdict"] == verdict


def test_capacity_is_not_judged_where_no_card_leads_to_the_node(host):
    del host.manifest["device"]["capacity_bytes"]
    host.cards.clear()
    host.summary()
    assert host.checks["device.capacity"]["verdict"] == "not-judged" and "set device.capacity" in host.checks["device.capacity"]["reason"]


@pytest.mark.parametrize("before, after, verdict", [(None, None, "pass"), (0, 0, "pass"), (0, 1, "fail")])
def test_edac_need_not_be_there_but_its_errors_count(host, before, after, verdict):
    for reading, value in (host.before, before), (host.after, after):
        reading["Uncorrected errors of the memory controllers"] = {"kind": "edac", "subject": "the memory controllers", "value": value, "why": "no driver"}
    assert host.summary()["qualification"]["verdict"] == verdict


def test_by_default_the_cards_own_sources_are_needed_and_edac_is_not(tb):
    device = tb.run("[run]\ntrials = 1\nwarmup = 0\nduration = 1ms\n[device]\nattachment = direct\n[workload]\ntype = latency\nsize = 1MiB\n")["device"]
    assert [kind for kind, is_needed in device["health"].items() if not is_needed] == ["edac"] and device["health"]["cxl-events"]


@pytest.fixture
def logs(host):
    """Both cards were watched, and have reported nothing."""
    watched = {source: {"watched_by": "a test"} for source in ("event_logs", "poison_list", "health")}
    host.manifest["device"]["health"].update({"cxl-events": True, "cxl-poison": True, "cxl-health": True})
    host.manifest["health"][0]["cards"] = [{**{key: card[key] for key in ("name", "pci_address", "serial")}, **json.loads(json.dumps(watched)),
                                            "thresholds": LIMITS, "entries": [answer(before_run=True)]} for card in host.cards]
    return host.manifest["health"][0]["cards"]


def answer(kind="health", log=None, before_run=False, **fields):
    return {"kind": kind, "log": log, **NOON, "before_run": before_run,
            "health": {"status": 0, "media_status": 0, "alerts": 0, "life_used_percent": 3, "temperature_c": 45, "corrected_errors": 7, **fields}}


def event(kind, log=None, **fields):
    return {"kind": kind, "log": log, "device_address": 0x40, **NOON, **fields}


@pytest.mark.parametrize("entry, verdict, phrase", [
    (event("dram", "fatal"), "fail", "a DRAM error in its fatal log, at device address 0x40, at 2026-01-31T12:00:00Z, during slow, trial 1"),
    (event("general-media", "failure", more=900), "fail", "and then 900 more like it"),
    (event("dram", "warning", uncorrectable=True), "warn", "an uncorrectable DRAM error in its warning log"),
    (event("other", "warning"), "warn", "an event of an unrecognised kind"),
    (event("other", "unheard-of"), "warn", "an event of an unrecognised kind"),
    (event("dram", "informational"), "pass", None),
    (event("dram", "informational", uncorrectable=True), "warn", "informational log"),
    (event("overflow", "informational"), "pass", None),
    (event("overflow", "warning"), "not-judged", "its warning log overflowed"),
    (event("overflow", "fatal"), "fail", "its fatal log overflowed"),
    (event("protocol", "failure"), "fail", "an uncorrectable CXL protocol error"),
    (event("poison", bytes=64), "fail", "64 B of poisoned memory"),
    (event("poison", bytes=64, before_run=True), "warn", "from before the run"),
    (answer("memory-module", "informational", status=4), "fail", "a need for replacement"),
    (answer(temperature_c=74), "pass", None),
    (answer(temperature_c=75), "warn", "a temperature past its warning level (3% of its life used, 75 °C)"),
    (answer(temperature_c=85), "fail", "a critical temperature"),
    (answer(temperature_c=-10), "fail", "a critical temperature"),
    (answer(life_used_percent=80), "warn", "wear past its warning level"),
    (answer(life_used_percent=95), "fail", "critical wear"),
    (answer(alerts=2), "fail", "critical wear"),
    (answer(alerts=4), "warn", "a temperature past"),
    (answer(alerts=0x10), "warn", "corrected errors past"),
    (answer(corrected_errors=8), "warn", "new corrected errors"),
    (answer(status=1), "warn", "a need for maintenance"),
    (answer(status=4, before_run=True), "fail", "from before the run"),
    (answer(media_status=3), "fail", "losing data"),
    (answer(media_status=7), "warn", "may not keep their data")])
def test_each_report_of_a_card_decides_the_verdict(host, logs, entry, verdict, phrase):
    logs[1]["entries"].append(entry)
    summary = host.summary()
    assert summary["qualification"]["verdict"] == verdict
    assert not phrase or (phrase in summary["finding"] and f"card {SERIALS[1]} (mem1)" in summary["finding"] and SERIALS[0] not in summary["finding"])


@pytest.mark.parametrize("change, phrase", [
    (lambda host, log: log["event_logs"].update(gap="5 trace events were lost; run again"), "5 trace events were lost; run again"),
    (lambda host, log: log.pop("poison_list"), "it was not monitored"),
    (lambda host, log: host.manifest["health"][0].pop("after"), "was killed"),
    (lambda host, log: host.manifest["health"].append({"before": host.before, "after": host.after}), "absent when the run was resumed"),
    (lambda host, log: host.manifest["health"][0].pop("cards"), "no such counter was read")])
def test_a_card_that_was_not_watched_throughout_gets_no_verdict(host, logs, change, phrase):
    change(host, logs[0])
    summary = host.summary()
    assert summary["qualification"]["verdict"] == "not-judged" and phrase in summary["finding"]
    assert ocp(host.tool, "host")["testRunEnd"] == [{"status": "ERROR", "result": "NOT_APPLICABLE"}]


def test_a_card_keeps_its_findings_when_a_reboot_renames_it(host, logs):
    later = json.loads(json.dumps(host.manifest["health"][0]))
    later["cards"][0]["name"], later["cards"][1]["name"] = "mem1", "mem0"
    logs[1]["entries"].append(event("poison", bytes=64))
    later["cards"][1]["entries"] += [event("poison", bytes=64, before_run=True), event("dram", "warning")]
    host.manifest["health"].append(later)
    counts = {(each["serial"], each["kind"]): len(each["findings"]) for each in host.summary()["health"] if "findings" in each}
    assert counts == {(SERIALS[1], "cxl-events"): 1, (SERIALS[1], "cxl-poison"): 1}


def test_a_fault_counts_though_its_source_was_not_asked_for(host, logs):
    host.manifest["device"]["health"].update({"cxl-events": False})
    assert "does not cover these sources, because the profile's device.health leaves them out: cxl-events, poison, smart" in " ".join(host.report("--verbose").split())
    logs[0]["entries"].append(event("dram", "fatal"))
    assert host.summary()["qualification"]["verdict"] == "fail"


def test_the_first_screen_and_junit_have_every_fault(host, logs):
    logs[1]["entries"] += [event("dram", "fatal"), event("general-media", "failure", device_address=0x80), event("poison", bytes=64)]
    page = host.report("--format=html")
    assert all(page.index(phrase) < page.index("<table") for phrase in ("DRAM error", "media error", "poisoned memory"))
    assert sum(outcome == "failure" and "finding" in name for name, (outcome, _) in junit(host.tool, "host").items()) == 3


@pytest.mark.parametrize("change, status", [
    (lambda host: None, 0), (lambda host: latency(host, 1, 350), 0), (lambda host: latency(host, 1, 450), 1),
    (lambda host: both(host, FATAL, value=None), 3), (lambda host: host.manifest["platform"].update(emulated=True), 3),
    (lambda host: (host.manifest.pop("device"), host.after[FATAL].update(value=1)), 1),
    (lambda host: (host.manifest.pop("device"), host.node.update(firmware_latency_ns=None)), 3)])
def test_under_strict_only_a_qualified_card_exits_0(host, change, status):
    change(host)
    assert host.report() == host.tool("report", "host", "--strict", status=status).stdout


def test_a_run_without_a_verdict_exits_0_unless_it_is_strict(tb):
    profile = "[run]\ntrials = 1\nwarmup = 0\nduration = 1ms\n[device]\nattachment = direct\n[workload]\ntype = latency\nsize = 1MiB\n"
    assert tb.run(profile)["finding"] == tb.run(profile, "--strict", status=3)["finding"]
    assert ocp(tb, tb.result)["testRunEnd"] == [{"status": "SKIP", "result": "NOT_APPLICABLE"}], "it found no card to test"


def test_ocp_ties_a_figure_to_the_card_that_it_is_of(host):
    host.cards.pop()
    host.report()
    artifacts = ocp(host.tool, "host")
    assert {each.get("hardwareInfoId") for each in artifacts["measurement"] if each["name"] == "slow"} == {"mem0"}


def test_lab_flags_that_cannot_work_are_refused_before_a_boot(tb):
    for flags, phrase in [(["--lab-inject=posion"], "poison"), (["--lab-inject=poison", "--lab-tiering=hmat"], "need a CXL card"),
                          (["--lab-cards=2", "--lab-sockets=2"], "one socket"), (["--lab-qemu=/bin/true"], "is not QEMU")]:
        assert phrase in tb("lab", *flags, "--", "true", status=2).stderr
