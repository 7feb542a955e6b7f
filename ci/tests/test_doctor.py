"""`tierbench doctor`, on this machine, on copies of real ones, and on ones made up."""

import json
import random
import shutil
import subprocess

import pytest
from conftest import ROOT, denying
from machines import GIB, NODES, Tree, add_blocks, big_machine

DATA = ROOT.parent / "shared/data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="../shared/data is absent")
# The made-up machine has Linux 6.12, and no debugfs.
NEWER_POLICIES = ["fast-scan", "interleave-auto", "node-reclaim", "zswap-only"]


def doctor(tool, *arguments, **options):
    done = tool("doctor", "--json", *arguments, **options)
    found = json.loads(done.stdout)
    assert not done.stderr and all(problem["message"] and problem["remedy"] for problem in found["problems"])
    for item in found["collectors"] + found["policies"] + found["calls"]:
        assert item["works"] or (item["reason"] and item["remedy"]), item
    return found


def column(found, key):
    return {node["id"]: node[key] for node in found["nodes"]}


def named(items, name):
    return next(item for item in items if item["name"] == name)


def problems(found):
    return "\n".join(f"{problem['message']}; {problem['remedy']}" for problem in found["problems"])


def unpack(tool, name):
    subprocess.run(["tar", "-xjf", DATA / f"topology/{name}.tar.bz2", "--no-same-owner", "--no-same-permissions"],
                   cwd=tool.folder, check=True)
    subprocess.run(["chmod", "-R", "u+w,a+rX", name], cwd=tool.folder, check=True)
    return tool.folder / name


def test_this_machine_and_its_capture_agree(checked):
    live = doctor(checked, "--capture", "copy")
    assert [path.name for path in checked.folder.iterdir()] == ["copy"]
    dram = next(node for node in live["nodes"] if node["kind"] == "dram")
    assert dram["has_cpus"] and dram["bytes"] > 0 and dram["evidence"]
    assert dram["measured_latency_ns"] or dram["latency_reason"]
    assert named(live["policies"], "default")["works"]

    shutil.move(checked.folder / "copy", checked.folder / "moved [1]")
    replay = doctor(checked, "--sysroot", "moved [1]")
    for node in live["nodes"] + replay["nodes"]:
        node.pop("measured_latency_ns"), node.pop("latency_reason", None)
    for key in "nodes", "can_demote", "swap", "drives", "cxl_devices":
        assert replay[key] == live[key], key
    assert replay["counters"]["vmstat"] == live["counters"]["vmstat"] != {}
    assert "will not overwrite it" in checked("doctor", "--capture", "moved [1]", status=2).stderr


def test_a_healthy_machine(checked):
    big_machine(checked.folder / "big")
    found = doctor(checked, "--sysroot", "big", "--capture", "copy")
    assert column(found, "kind") == {1: "dram", 2: "dram", 5: "cxl", 6: "cxl"}
    assert column(found, "tier") == {1: 4, 2: 4, 5: 22, 6: 22} and column(found, "socket") == {1: 0, 2: 1, 5: 0, 6: 1}
    assert column(found, "firmware_latency_ns")[6] == 250 and column(found, "bytes")[6] == 256 * GIB
    assert found["can_demote"] and not found["problems"]
    assert [policy["name"] for policy in found["policies"] if not policy["works"]] == NEWER_POLICIES
    assert found["cxl_devices"][1] == {
        "name": "mem1", "pci_address": "0000:21:00.0", "serial": "0xabc1", "firmware": "1.2.3", "ram_bytes": 256 * GIB,
        "pmem_bytes": 0, "negotiated_link": {"gt_per_s": 32, "lanes": 8}, "capable_link": {"gt_per_s": 32, "lanes": 8},
        "slot_link": {"gt_per_s": None, "lanes": None}, "nodes": [6]}
    assert doctor(checked, "--sysroot", "copy") == found
    text = checked("doctor", "--sysroot", "big").stdout
    assert all(part in text for part in ("256 CPUs", "32 GT/s x8", "0xabc1", "S123", "a CXL region", "No problems"))


def test_faults_of_a_card_are_named(checked):
    tree = big_machine(checked.folder / "big")
    add_blocks(tree, 5, 512, online=504)
    tree.write("sys/bus/pci/devices/0000:21:00.0", current_link_width=4, current_link_speed="16.0 GT/s PCIe")
    tree.write("sys/devices/virtual/memory_tiering/memory_tier4", nodelist="1-2,5-6")
    shutil.rmtree(tree.root / "sys/devices/virtual/memory_tiering/memory_tier22")
    tree.write("sys/bus/pci/devices/0000:99:00.0", **{"class": "0x050210"})
    found = doctor(checked, "--sysroot", "big")
    assert [column(found, key)[5] for key in ("online_blocks", "blocks", "zones")] == [504, 512, ["Movable"]]
    for part in ("only 504 of the 512", "negotiated 16 GT/s x4, but is capable of 32 GT/s x8", "same memory tier as DRAM",
                 "0000:99:00.0 is present, but no CXL driver"):
        assert part in problems(found)
    assert found["can_demote"] is False
    assert [policy["name"] for policy in found["policies"] if not policy["works"] and policy["name"] not in NEWER_POLICIES] == [
        "demote", "hinted", "placed", "segmented", "throttled", "tpp"]


def test_a_card_inside_drams_node_is_no_tier(checked):
    tree = big_machine(checked.folder / "big")
    shutil.rmtree(tree.root / NODES / "node6")
    tree.write("sys/bus/dax/devices/dax1.0", target_node=2)
    found = doctor(checked, "--sysroot", "big")
    assert column(found, "kind")[2] == "dram" and "mem1 is present, but has no NUMA node of its own" in problems(found)


def test_cards_that_firmware_mapped_are_matched_by_size(checked):
    tree = big_machine(checked.folder / "big")
    shutil.rmtree(tree.root / "sys/bus/dax")
    found = doctor(checked, "--sysroot", "big")
    assert column(found, "kind")[5] == "cxl" and "inferred" in column(found, "evidence")[5] and not found["problems"]
    tree.write("sys/bus/cxl/devices/mem0/ram", size=hex(GIB))
    found = doctor(checked, "--sysroot", "big")
    assert column(found, "kind")[5] == "unknown" and "no region connects" in problems(found)
    tree.write(f"{NODES}/node5/access1/initiators", read_bandwidth=700000)
    assert column(doctor(checked, "--sysroot", "big"), "kind")[5] == "unknown", "wide but far is not HBM"


def test_the_user_names_what_nothing_else_does(checked):
    tree = Tree(checked.folder / "bare")
    tree.write(f"{NODES}/node3", cpulist="0-1,4", meminfo="Node 3 MemTotal: 8388608 kB")
    tree.write(f"{NODES}/node7", cpumap="00000000", meminfo="Node 7 MemTotal: 4194304 kB")
    found = doctor(checked, "--sysroot", "bare")
    assert column(found, "kind") == {3: "dram", 7: "unknown"} and found["platform"]["cpus"] == 3
    assert found["slow_nodes"] == [] and "tiers.slow_nodes" in problems(found)
    found = doctor(checked, "--sysroot", "bare", "--set", "tiers.slow_nodes=7")
    assert found["slow_nodes"] == [7] and found["named_by_user"] and named(found["policies"], "slow-only")["works"]
    assert "choose from 3,7" in checked("doctor", "--sysroot", "bare", "--set", "tiers.slow_nodes=0", status=2).stderr


def test_neighbours_and_switched_off_features_are_named(checked):
    tree = big_machine(checked.folder / "big")
    for pid, name in enumerate(["numad", "tuned", "systemd-oomd", "private-job"], 10):
        tree.write(f"proc/{pid}", comm=name)
    tree.write("proc", loadavg="99.5 1 1 1/1 1", vmstat="pswpout 1", stat="cpu 1 1 1 1 1 1 1",
               swaps="Filename Type Size Used Priority\n/dev/nvme0n1p1 partition 8 0 -2\n/mnt/my\\040scratch/s file 8 4 32767")
    shutil.rmtree(tree.root / "proc/pressure")
    tree.write("proc/sys/kernel", io_uring_disabled=2)
    tree.write("sys/module/zswap/parameters", enabled="Y")
    tree.write("proc/self", cgroup="0::/ci.slice/job")
    tree.write("sys/fs/cgroup/ci.slice/job", **{"memory.max": "max"})
    tree.write("sys/fs/cgroup/ci.slice", **{"memory.high": 8 * GIB})
    found = doctor(checked, "--sysroot", "big", "--capture", "copy")
    for part in ("numad is running", "tuned is running", "systemd-oomd is running", "busy", "psi=1", "io_uring_disabled is 2",
                 "zswap is on", "highest priority", "limited to 8.00 GiB"):
        assert part in problems(found)
    assert "psi=1" in named(found["policies"], "tmo")["remedy"]
    assert [(area["kind"], area["drives"][0]["serial"]) for area in found["swap"]] == [("nvme", "S123")] * 2
    assert doctor(checked, "--sysroot", "copy") == found and not (checked.folder / "copy/proc/13").exists()


def test_a_containers_filter_is_named(tb):
    found = doctor(tb, preexec_fn=denying("perf_event_open", "mbind", "io_uring_setup"))
    for item in named(found["collectors"], "perf"), named(found["calls"], "mbind"), named(found["calls"], "io_uring"):
        assert item["works"] is False and ("seccomp" in item["reason"] + item["remedy"] or "disabled" in item["reason"])
    assert not named(found["policies"], "fast-only")["works"]
    assert set(column(found, "measured_latency_ns").values()) == {None}


@needs_data
def test_hbm_and_nvm(checked):
    root = unpack(checked, "fakeheteromemtiers")
    found = doctor(checked, "--sysroot", root)
    assert column(found, "kind") == {0: "dram", 1: "dram", 2: "hbm", 4: "hbm", 6: "nvm", 8: "nvm", 9: "nvm"}
    assert [node["id"] for node in found["nodes"] if node["has_cpus"]] == [0, 1, 2]
    assert [column(found, "firmware_bandwidth_bytes_per_s")[node] >> 20 for node in (0, 4, 9)] == [1000, 10000, 100]
    assert set(column(found, "firmware_latency_ns").values()) == set(column(found, "tier").values()) == {None}

    # As Linux 6.1 would rank it: all that came through kmem is slow.
    for tier, nodes in ("4", "0-2"), ("22", "4,6,8-9"):
        (root / f"sys/devices/virtual/memory_tiering/memory_tier{tier}").mkdir(parents=True)
        (root / f"sys/devices/virtual/memory_tiering/memory_tier{tier}/nodelist").write_text(nodes)
    found = doctor(checked, "--sysroot", root)
    assert "ranks node 4 (hbm) in a slower tier" in problems(found) and found["slow_nodes"] == [6, 8, 9]


@needs_data
def test_gpu_memory_is_left_alone(checked):
    root = unpack(checked, "nvidiagpunumanodes")
    found = doctor(checked, "--sysroot", root)
    assert column(found, "kind") == {0: "dram", 8: "dram", **dict.fromkeys(range(250, 256), "gpu")}
    assert found["slow_nodes"] == [] and not found["can_demote"] and found["platform"]["page_bytes"] == 65536
    assert "choose from 0,8" in checked("doctor", "--sysroot", root, "--set", "tiers.slow_nodes=250", status=2).stderr
    shutil.rmtree(root / "proc/driver")
    found = doctor(checked, "--sysroot", root)
    assert column(found, "kind")[250] == "unknown" and found["slow_nodes"] == []


@needs_data
def test_hwloc_xml(checked):
    checked.environment["HWLOC_XMLFILE"] = str(shutil.copy(DATA / "topology/cxlmem+dax.v2.xml", checked.folder))
    found = doctor(checked)
    assert column(found, "bytes") == {0: 3061719040} and column(found, "tier") == {0: None}
    assert [(device["ram_bytes"] >> 20, device["pmem_bytes"] >> 20, device["nodes"]) for device in found["cxl_devices"]] == [
        (0, 256, []), (256, 256, []), (256, 0, []), (256, 0, [])]
    assert problems(found).count("no NUMA node of its own") == 4 and not found["counters"]["vmstat"]

    checked.environment["HWLOC_XMLFILE"] = str(shutil.copy(DATA / "topology/knl-quad-flat-hwloc1.xml", checked.folder))
    found = doctor(checked)
    assert column(found, "kind") == {0: "dram", 1: "hbm"} and column(found, "has_cpus") == {0: True, 1: False}
    assert "95.9 GiB available" in checked("run", "quick", "--dry-run").stdout
    assert checked.run("[run]\ntrials=1\nwarmup=0\nsteps=1\n[workload]\nsize=1M")["platform"]["cpus"] != 272
    checked.environment["HWLOC_XMLFILE"] = "missing.xml"
    assert "not a topology" in checked("doctor", status=2).stderr


@needs_data
def test_counters_of_real_machines(checked):
    proc = checked.folder / "copy/proc"
    (proc / "pressure").mkdir(parents=True)
    for name, source in {"vmstat": "vmstat", "interrupts": "interrupts-x86", "diskstats": "diskstats",
                         "swaps": "swaps-zram", "pressure/io": "pressure-io"}.items():
        shutil.copyfile(DATA / f"proc/{source}.txt", proc / name)
    found = doctor(checked, "--sysroot", "copy")
    counters = found["counters"]
    assert found["nodes"] == [] and len(counters["vmstat"]) == 120 and "pgdemote_kswapd" not in counters["vmstat"]
    assert (counters["vmstat"]["pswpout"], counters["interrupts"]["tlb"]) == (35045, 41218043)
    assert len(counters["diskstats"]) == 51 and counters["diskstats"]["nvme0n1"]["write_bytes"] == 39451633 * 512
    assert counters["psi"] == {"io_some_us": 159886802, "io_full_us": 159229614}
    assert found["swap"] == [{"path": "/dev/zram0", "kind": "zram", "bytes": 8388604 * 1024, "used_bytes": 76 * 1024,
                              "priority": 100, "drives": []}] and "not an SSD" in problems(found)
    shutil.copyfile(DATA / "proc/interrupts-arm64.txt", proc / "interrupts")
    found = doctor(checked, "--sysroot", "copy")
    assert found["counters"]["interrupts"]["tlb"] is None and "no TLB row" in problems(found)


@pytest.mark.parametrize("machine", ["big", pytest.param("fakeheteromemtiers", marks=needs_data)])
def test_any_partial_copy_gives_no_wrong_fact(checked, machine):
    root = big_machine(checked.folder / machine).root if machine == "big" else unpack(checked, machine)
    whole, draw = doctor(checked, "--sysroot", root, "--capture", "copy"), random.Random(3)
    files = sorted(path for path in (checked.folder / "copy").rglob("*") if path.is_symlink() or path.is_file())
    draw.shuffle(files)
    while files:
        for _ in range(len(files) // 4 + 1):
            files.pop().unlink()
        found = doctor(checked, "--sysroot", "copy")
        for key in "bytes", "tier", "has_cpus", "firmware_latency_ns":
            assert all(value in (None, column(whole, key)[node]) for node, value in column(found, key).items()), key
        assert found["platform"]["cpus"] <= whole["platform"]["cpus"]
