"""Two interleaved CXL cards behind a switch, through the latest kernel's own drivers, and faults from outside."""

import struct

import pytest
from conftest import BUILD, median
from exports import junit, ocp
from guests import MIB, status_of, summary_of

pytestmark = pytest.mark.slow

SOUND, SICK = "0x1a2b", "0x1a2c"
CARD_CHECKS = ["health.cxl-events", "health.cxl-poison", "health.cxl-health"]
PROFILE = """
[run]
trials = 1
warmup = 0
duration = 300ms
[device]
attachment = switched
[workload]
type = latency
memory_node = slow
size = 1MiB
"""
# `during NAME COMMAND...` runs a trial that lasts until the command is over.
DURING = """
during() {
	name=$1
	shift
	attempt "$name" p.ini --set run.duration=1h --set run.collectors=all &
	await_worker
	"$@"
	kill -TERM "$(pid_of tierbench)"
	wait
}
cue() { : >cue; until [ -e done ]; do sleep 0.1; done; sleep 1; }
"""
EVENT = {"flags": 1, "descriptor": 0, "type": 0, "transaction-type": 1}
MODULE = {"flags": 1, "type": 2, "health-status": 0, "media-status": 0, "additional-status": 0, "life-used": 99, "temperature": 95,
          "dirty-shutdown-count": 0, "corrected-volatile-error-count": 0, "corrected-persistent-error-count": 0}


def run(guest, script, faults=(), files=None):
    """The faults, each a command of QEMU's and its arguments, go to the second card when the script calls `cue`."""
    def inject():
        for command, arguments in faults:
            guest.monitor(f"cxl-inject-{command}", path="/machine/peripheral/card1", **arguments)
        (guest.home.folder / f"job{guest.jobs}/done").touch()

    return guest.run(DURING + script, {"p.ini": PROFILE, **(files or {})}, on_cue=inject)


def verdicts(summary):
    return {check["name"]: check["verdict"] for check in summary["checks"]}


def source(summary, serial, kind):
    return next(each for each in summary["health"] if (each.get("serial"), each["kind"]) == (serial, kind))


@pytest.fixture(scope="module")
def healthy(card_guest):
    return run(card_guest, """
        tierbench doctor --json >doctor.json
        attempt plain p.ini
        tierbench report plain --strict >/dev/null; echo $? >strict.status
        attempt unasked p.ini --set run.collectors=unprivileged
        # As where firmware made the region, and so there is no dax device.
        mount -t tmpfs none /sys/bus/dax; tierbench doctor --json >no-dax.json; umount /sys/bus/dax
        """)


def test_healthy_cards_fail_no_check_and_the_report_says_what_watched_them(healthy):
    summary = summary_of(healthy, "plain")
    assert verdicts(summary) == {"device.capacity": "pass", **dict(zip(CARD_CHECKS, ["pass", "pass", "not-judged"])),
                                 "health.aer": "pass", "health.poison": "pass", "health.link": "pass", "health.smart": "pass"}
    (region,) = summary["qualification"]["regions"]
    assert sorted(card["serial"] for card in region["cards"]) == [SOUND, SICK] and region["bytes"] == 512 * MIB
    assert all(each["watched_by"] in healthy.text("plain/report.html").replace("&#39;", "'") for each in summary["health"] if each["verdict"] == "pass")
    assert "does not support Get Health Info; ask the card's vendor" in source(summary, SICK, "cxl-health")["reason"]
    assert status_of(healthy, "strict") == 3 and ocp(healthy, "plain")["testRunEnd"] == [{"status": "SKIP", "result": "NOT_APPLICABLE"}]


def test_a_card_that_was_not_asked_does_not_pass(healthy):
    summary = summary_of(healthy, "unasked")
    assert [verdicts(summary)[name] for name in CARD_CHECKS] == ["not-judged"] * 3
    assert "run.collectors=all" in source(summary, SOUND, "cxl-events")["reason"]


def test_a_node_is_tied_to_its_cards_with_or_without_a_dax_device(healthy):
    for name, evidence in ("doctor.json", "a CXL region"), ("no-dax.json", "decoder"):
        found = healthy.load(name)
        assert found["nodes"][1]["kind"] == "cxl" and evidence in found["nodes"][1]["evidence"]
        assert [card["nodes"] for card in found["cxl_devices"]] == [[1], [1]] and "CXL" not in str(found["problems"])


def test_the_model_orders_placements_as_the_card_does(card_guest):
    """The costs come from the card's own probes. It is several times slower than DRAM, so no noise can change the order."""
    done = run(card_guest, "attempt probes probes.ini; attempt order order.ini", files={
        "probes.ini": "[run]\ntrials = 1\nwarmup = 0\nduration = 500ms\n[workload]\ntype = latency\nsize = 8MiB\n",
        "order.ini": "[run]\npolicies = fast-only, interleave, slow-only\ntrials = 1\nwarmup_steps = 20\nsteps = 300\ncollectors = unprivileged\n"
                     "[policy.interleave]\nweights = 1:1\n[costs]\nfrom = probes\n[workload]\nsize = 8MiB\nbatch = 64\nthreads = 1\ndistribution = uniform\n"})
    cells = summary_of(done, "order")["cells"]
    for metric in "modelled_slowdown", "window_ns":
        fast, mixed, slow = (median(cell, metric) for cell in cells)
        assert fast < mixed < slow, metric
    assert "probes" in str(summary_of(done, "order")["costs"])


@pytest.fixture(scope="module")
def sick(card_guest):
    """The second listener stands for rasdaemon."""
    return run(card_guest, """
        other=/sys/kernel/tracing/instances/other
        mkdir $other; echo 1 >$other/events/cxl/enable
        during sick cue
        cp $other/trace other; rmdir $other
        attempt later p.ini --strict
        """, [("dram-event", {**EVENT, "log": "fatal", "dpa": 0x100001, "descriptor": 1}),
              ("general-media-event", {**EVENT, "log": "failure", "dpa": 0x200001}),
              ("memory-module-event", {**MODULE, "log": "warning"}),
              ("dram-event", {**EVENT, "log": "informational", "dpa": 0x300001}),
              ("poison", {"start": 0x400000, "length": 128})])


def test_each_fault_is_put_down_to_its_card_address_and_trial(sick):
    summary = summary_of(sick, "sick", 3)
    findings = [finding for kind in ("cxl-events", "cxl-poison") for finding in source(summary, SICK, kind)["findings"]]
    assert {(each["kind"], each.get("log"), each["verdict"], each.get("device_address")) for each in findings} == {
        ("dram", "fatal", "fail", 0x100000), ("general-media", "failure", "fail", 0x200000), ("memory-module", "warning", "warn", None),
        ("dram", "informational", "pass", 0x300000), ("poison", None, "fail", 0x400000)}
    for each in findings:
        assert each["trial"].startswith("latency") and each["trial"].endswith("trial 1") and each["time"] >= summary["started"]
        assert each.get("host_address", 1 << 32) >= 1 << 32
    assert "99% of its life used, 95 °C" in str(findings)
    assert [source(summary, SOUND, kind)["verdict"] for kind in ("cxl-events", "cxl-poison")] == ["pass", "pass"]
    assert summary["finding"].startswith(f"Failed: card {SICK}") and SOUND not in summary["finding"]
    assert all(event in sick.text("other") for event in ("cxl_dram", "cxl_general_media", "cxl_memory_module"))


def test_every_export_names_the_sick_card(sick):
    cases, artifacts = junit(sick, "sick"), ocp(sick, "sick")
    assert all(cases[name][0] == "failure" and SICK in cases[name][1] for name in ("qualified", *CARD_CHECKS[:2]))
    serials = {part["hardwareInfoId"]: part["serialNumber"] for part in artifacts["testRunStart"][0]["dutInfo"]["hardwareInfos"]}
    assert {serials[each["hardwareInfoId"]] for each in artifacts["diagnosis"] if each["type"] == "FAIL"} == {SICK}
    assert artifacts["testRunEnd"] == [{"status": "COMPLETE", "result": "FAIL"}]
    assert SICK not in sick("report", "sick", "--redact", "--format=html").stdout


def test_old_poison_is_listed_apart_and_only_warns(sick):
    summary = summary_of(sick, "later", 3)
    poison = source(summary, SICK, "cxl-poison")
    assert [verdicts(summary)[name] for name in CARD_CHECKS[:2]] == ["pass", "warn"]
    assert poison["new"] == 0 and [(each["before_run"], each["bytes"]) for each in poison["findings"]] == [(True, 128)]
    assert "What the cards had logged before the run" in sick.text("later/report.html")


def test_no_pass_is_claimed_for_protocol_errors_that_a_mask_may_hide(healthy):
    assert "CXL protocol errors" in healthy.text("plain/manifest.json") and "CXL protocol errors" not in healthy.text("plain/summary.json")


def test_a_trace_that_lost_events_or_was_turned_off_is_no_pass(card_guest):
    done = run(card_guest, """
        ours() { echo /sys/kernel/tracing/instances/tierbench-*; }
        flood() {
            kill -STOP "$(pid_of tierbench)"
            echo 4 >"$(ours)/buffer_size_kb"
            exec 5>"$(ours)/trace_marker"; n=0
            while [ $((n += 1)) -lt 1000 ]; do echo "a line that takes room in the buffer" >&5; done
            exec 5>&-
            kill -CONT "$(pid_of tierbench)"
        }
        turn_off() { echo 0 >"$(ours)/tracing_on"; }
        during flooded flood
        during off turn_off
        """)
    for name, phrase in ("flooded", "trace events were lost"), ("off", "turned the trace off"):
        events = source(summary_of(done, name, 3), SOUND, "cxl-events")
        assert events["verdict"] == "not-judged" and phrase in events["reason"]


def test_a_killed_run_keeps_the_fault_and_leaves_no_trace_instance(card_guest):
    done = run(card_guest, """
        tierbench run p.ini -o killed --set run.duration=1h >killed.log 2>&1 &
        await_worker; cue
        until grep -q fatal killed/manifest.json; do sleep 0.2; done
        kill -KILL $!; wait
        ls /sys/kernel/tracing/instances >abandoned
        tierbench restore
        tierbench report killed >report
        """, [("dram-event", {**EVENT, "log": "fatal", "dpa": 1})])
    assert "tierbench-" in done.text("abandoned") and f"Failed: card {SICK}" in done.text("report")


def test_a_link_that_drops_and_recovers_fails(card_guest):
    """QEMU cannot retrain a link, so a file is mounted over the kernel's for a moment."""
    done = run(card_guest, """
        dip() {
            width=$(dirname "$(grep -l 0x1a2c /sys/bus/cxl/devices/mem*/serial)")/../current_link_width
            echo 4 >/dev/shm/width
            mount --bind /dev/shm/width "$width"
            until grep -q '"dip"' dipped/manifest.json; do sleep 0.2; done
            until umount "$width" 2>/dev/null; do :; done
        }
        during dipped dip
        """)
    (link,) = [each for each in summary_of(done, "dipped", 3)["health"] if each["verdict"] == "fail"]
    assert (link["serial"], link["before"], link["after"]) == (SICK, 16, 16)
    assert "from 16 to 4 at 20" in link["reason"] and "during latency" in link["reason"]


def health(status=0, alerts=0, life=3, heat=45, errors=7):
    return struct.pack("<BBBBhIII", status, 0, alerts, life, heat, 0, errors, 0)


def test_the_mailbox_is_read_through_libcxl_and_held_to_the_cards_thresholds(card_guest):
    files = {"script.so": (BUILD / "unit/card_mailbox_script.so").read_bytes(), "health": health(heat=-5), "hot": health(heat=86, errors=9),
             "alerts": struct.pack("<BBBBhhhhHH", 0b011, 0, 95, 80, 85, -10, 75, 0, 0, 0)}
    done = run(card_guest, """
        export LD_PRELOAD=$PWD/script.so CARD_SCRIPT=/dev/shm
        cp health alerts /dev/shm
        attempt cool p.ini
        during heated cp hot /dev/shm/health
        """, files=files)
    cool, heated = source(summary_of(done, "cool"), SICK, "cxl-health"), source(summary_of(done, "heated", 3), SICK, "cxl-health")
    assert cool["verdict"] == "pass" and (cool["vitals"]["hottest_c"], cool["vitals"]["life_used_percent"]) == (-5, 3)
    assert cool["vitals"]["thresholds"] == {"life_warning_percent": 80, "life_critical_percent": 95, "hot_warning_c": 75,
                                            "hot_critical_c": 85, "cold_warning_c": None, "cold_critical_c": -10}
    assert heated["verdict"] == "fail" and "a critical temperature and new corrected errors" in heated["reason"] and "86 °C" in heated["reason"]


def test_a_pmus_counts_become_bytes(card_guest):
    """The made-up PMU's events are the kernel's own counts of page faults and of CPU migrations."""
    done = run(card_guest, """
        pmu=/sys/bus/event_source/devices/cxl_pmu_mem0.0
        mount -t tmpfs none ${pmu%/*}; mkdir -p $pmu/events
        echo 1 >$pmu/type; echo 0-1 >$pmu/cpumask; echo config=0x2 >$pmu/events/s2m_drs_memdata; echo config=0x4 >$pmu/events/m2s_rwd_memwr
        printf '[run]\\ntrials = 1\\n[workload]\\ntype = command\\ncommand = busybox dd if=/dev/zero of=/dev/null bs=1M count=1\\n' >faults.ini
        attempt counted faults.ini
        umount ${pmu%/*}
        """)
    (cell,) = summary_of(done, "counted")["cells"]
    assert median(cell, "cxl_read_bytes") % 64 == 0 and median(cell, "cxl_read_bytes") >= 64 * median(cell, "minor_faults") > 64 * 256
    assert median(cell, "cxl_write_bytes") < median(cell, "cxl_read_bytes") and "Traffic on the CXL links" in done.text("counted/report.html")


def test_a_soft_offlined_page_only_warns(card_guest):
    done = run(card_guest, """
        retire() { echo $(($(cat /sys/bus/cxl/devices/region0/resource) + (300 << 20))) >/sys/devices/system/memory/soft_offline_page; }
        during retired retire
        """)
    summary = summary_of(done, "retired", 3)
    assert verdicts(summary)["health.poison"] == "warn" and "Soft-offlined pages of the machine: 1 new" in summary["finding"]


@pytest.fixture(scope="module")
def drives(card_guest):
    return run(card_guest, """
        printf '[run]\\ntrials = 1\\n[workload]\\ntype = fio\\npattern = calibrate\\nsize = 48MiB\\n' >write.ini
        attempt ocp write.ini
        counting() { for file in $iostats; do echo "$1" >"$file"; done; }
        iostats=$(grep -l 1 /sys/block/nvme*/queue/iostats)
        counting 0; attempt uncounted write.ini --set workload.size=4M; counting 1

        first=$(disk fdp); mkdir /run/first; mount "/dev/$first" /run/first
        printf '[run]\\ntrials = 1\\n[tiers]\\nssd = /run/first\\n[workload]\\ntype = command\\ncommand = sh both.sh\\n' >both.ini
        echo "for file in /run/first/data /dev/${first%1}2; do dd if=/dev/zero of=\\$file bs=1M count=24 oflag=direct; done" >both.sh
        attempt fdp both.ini

        # That is NVME_IOCTL_RESET.
        echo "perl -e 'open F, shift; ioctl F, 0x4e44, 0 or die' /dev/$(basename "$(readlink /sys/block/${first%n1}c*n1/device)")" >both.sh
        attempt reset both.ini --set tiers.swap=16M
        umount /run/first; rmdir /run/first
        """)


def test_nand_waf_comes_from_the_ocp_log_or_else_from_fdps(drives):
    for name, log in ("ocp", "OCP log 0xC0"), ("fdp", "FDP log 0x22"):
        (cell,) = summary_of(drives, name)["cells"]
        assert median(cell, "waf_nand") == pytest.approx(1, abs=0.03) and cell["metrics"]["nand_write_bytes"]["method"] == log


def test_a_drive_without_statistics_is_named_as_the_cause(drives):
    assert "queue/iostats" in summary_of(drives, "uncounted")["cells"][0]["metrics"]["waf_nand"]["reason"]


def test_smart_is_compared_with_all_namespaces(drives):
    (cell,) = summary_of(drives, "fdp")["cells"]
    assert [median(cell, name) for name in ("ssd_write_bytes", "smart_write_bytes")] == pytest.approx([24 * MIB, 48 * MIB], abs=MIB)
    assert "smart_disagrees" not in cell["flags"]


def test_a_controller_reset_flags_the_cell(drives):
    assert "drive_stalled" in summary_of(drives, "reset")["cells"][0]["flags"]
    assert "drive_stalled" not in summary_of(drives, "ocp")["cells"][0]["flags"]


def test_lab_inject_makes_every_kind_of_fault(tb, fetch_kernel):
    """One card this time, on the default kernel. The drive's warning stops the run, so its errors are left to the next test."""
    fetch_kernel("6.12")
    summary = tb.run("[run]\ntrials = 1\nduration = 1m\n[device]\nattachment = direct\n[workload]\ntype = integrity\nmemory_node = slow\nsize = 8MiB\n",
                     "--lab-inject=poison,slow-link,protocol-error",
                     "--lab-inject=dram-fatal,dram-warning,media-failure,module-warning,drive-warning", status=3)
    assert [name for name, verdict in verdicts(summary).items() if verdict == "fail"] == [*CARD_CHECKS[:2], "health.link", "health.smart"]
    assert sorted((each["kind"], each["verdict"]) for each in source(summary, SOUND, "cxl-events")["findings"]) == [
        ("dram", "fail"), ("dram", "warn"), ("general-media", "fail"), ("memory-module", "warn")]
    assert verdicts(summary)["health.aer"] == "warn" and "Corrected CXL protocol errors of mem0" in str(summary["checks"])
    assert "down-trained to 16, where 32 is expected" in str(summary["health"]) and summary["stopped_by"] == "drive-warning"


def test_a_drive_that_fails_its_writes_fails_the_qualification(tb, fetch_kernel):
    fetch_kernel("6.12")
    summary = tb.run("[run]\ntrials = 1\nduration = 1m\n[device]\nhealth = smart\n[workload]\ntype = fio\npattern = randwrite\nsize = 4MiB\n",
                     "--lab-inject=drive-errors", status=3)
    assert summary["finding"].startswith("Failed: The drive under test: the drive returned an I/O error")


def test_interleave_weights_are_put_back_where_firmware_gives_no_bandwidths(tb, fetch_kernel):
    """The kernel then refuses to turn its automatic weights on again, so this needs a guest of its own."""
    fetch_kernel("latest")
    tb.write("p.ini", "[run]\npolicies = interleave\ntrials = 1\nwarmup = 0\nsteps = 1\n[policy]\nweights = 3:1\n[workload]\nsize = 4MiB\n")
    done = tb("lab", "--lab-kernel=latest", "--lab-tiering=kmem", "--", "sh", "-ec",
              "cd /sys/kernel/mm/mempolicy/weighted_interleave; cat *auto*; tierbench run $OLDPWD/p.ini -o $OLDPWD/out >&2; cat node0; ls /run/tierbench")
    assert done.stdout == "true\n1\n" and tb.load("out/summary.json")["cells"][0]["weights"] == "3:1"
