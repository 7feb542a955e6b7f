"""`run --dry-run` for a machine far larger than this one, and what is refused before a run."""

import re
import shutil

import pytest
from conftest import ROOT
from machines import NODES, big_machine, mask

UNITS = {"B": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30, "TiB": 1 << 40, "s": 1, "min": 60, "h": 3600}
PHASES = ["balloon", "fill", "warm-up", "measure", "checksum", "swapoff"]


@pytest.fixture(scope="module")
def big(make_tool):
    tool = make_tool()
    big_machine(tool.folder / "big")
    (tool.folder / "redis-server").symlink_to(shutil.which("redis-check-rdb"))  # they are one program
    tool.environment.update(TIERBENCH_SSD="/mnt/my scratch", PATH=f"{tool.environment['PATH']}:{tool.folder}")
    return tool


def plan(tool, profile, *sets, status=0, root="big"):
    done = tool("run", profile, "--dry-run", "--sysroot", root, *(f"--set={each}" for each in sets), status=status)
    return done.stderr if status else done.stdout


def estimate(text, phase):
    """The least and most seconds, and the least and most bytes. The plan leaves out what is zero."""
    row = re.search(f"^    {phase} (.*)", text, re.M)
    figures = re.findall(r"([\d.]+) (\w+)", row[1] if row else "")
    times, sizes = ([float(n) * UNITS[unit] for n, unit in figures if ("B" in unit) == is_size] or [0] for is_size in (False, True))
    return times[0], times[-1], sizes[0], sizes[-1]


@pytest.mark.parametrize("profile", sorted(path.stem for path in ROOT.glob("profiles/*.ini")))
def test_every_built_in_profile_has_a_sound_plan(big, profile):
    text = plan(big, profile)
    assert "skipped" not in text and "WARNING" not in text and "Scratch 3840, serial S123" in text
    left = re.search(r"([\d.]+) (\w+) is left for other programs", text)
    assert float(left[1]) * UNITS[left[2]] > 500 << 30
    assert "at most 4096 pages" in text
    assert all(int(hz) * 256 <= 20000 for hz in re.findall(r"(\d+) Hz on 256 CPUs", text))
    total = estimate(text, "total")
    assert 0 < total[0] <= total[1] <= (17 if profile == "soak" else 2) * 3600 and total[2] <= total[3] <= 4 << 40
    for i, figure in enumerate(total):
        assert sum(estimate(text, phase)[i] for phase in PHASES) == pytest.approx(figure, rel=0.05, abs=0.3)


def test_meltdown_in_figures(big):
    text = plan(big, "meltdown")
    for line in ("fast tier node 1: 16.0 GiB; a balloon (locked memory) takes up the other 702 GiB", "slow tier node 5: 10.0 GiB",
                 "blocked   node 6", "tpp: 35.1 GiB, 64 threads", "a file of 87.7 GiB in /mnt/my scratch",
                 "718 GiB is left for other programs", "demotion_enabled is no now; demote and tpp set yes",
                 "numa_balancing is 1 now; swap-only and demote set 0; tpp sets 2",
                 "78 Hz on 256 CPUs", "after 14.0 TiB of writes"):
        assert line in text
    assert estimate(text, "fill")[3] == pytest.approx((9 * 9.1 + 3 * 70.2) * (1 << 30), rel=0.01)
    assert estimate(text, "measure")[:2] == pytest.approx((12 * 80, 12 * 80), rel=0.04)
    assert estimate(plan(big, "ledger"), "measure")[2:] == (2 << 30, 2 << 30)


def test_large_pages_and_a_copy_without_cpus_give_the_same_tiers(big):
    root = big_machine(big.folder / "other", page_bytes=65536).root
    shutil.rmtree(root / "sys/devices/system/cpu")
    tiers = lambda text: re.findall(r"^  (?:fast tier|slow tier|blocked|memory) .*", text, re.M)
    assert tiers(plan(big, "meltdown", root=root)) == tiers(plan(big, "meltdown")) != []


def test_rows_that_say_nothing_are_left_out(big):
    text = plan(big, "quick")
    assert "    measure" in text and not re.search(r"balloon|swapoff|SSD writes|\b0 B", text)


def test_named_nodes_choose_the_socket(big):
    text = plan(big, "meltdown", "tiers.slow_nodes=6")
    assert "fast tier node 2" in text and "(you named the nodes)" in text


def test_another_machine_can_be_planned_before_its_drive_is_chosen(big, monkeypatch):
    monkeypatch.delitem(big.environment, "TIERBENCH_SSD")
    assert "tiers.ssd=DIR" in plan(big, "meltdown")


@pytest.mark.parametrize("sets, message", [
    ("run.write_budget=10G", "cannot fit its write budget of 10.0 GiB: it must write at least"),
    ("tiers.fast=1G", "too small for its nodes' watermarks: under the policy swap-only, the min and high watermarks are 1.50 GiB apart"),
    ("tiers.slow=100M", "tiers.slow is 100 MiB, which is too small"),
    ("tiers.fast=1T", "those nodes have 718 GiB available"),
    ("policy.watermark_scale_factor=200", "30.7 GiB apart"),
    ("tiers.ssd=/mnt/fat", "is on vfat, which cannot hold a swap file"),
    ("tiers.ssd=/var/tmp", "is on overlay, which cannot hold a swap file"),
    ("tiers.ssd=/mnt/frozen/x", "read-only"),
    ("tiers.ssd=/mnt/pool", "a Btrfs of several devices"),
])
def test_what_cannot_work_is_refused(big, sets, message):
    assert message in plan(big, "meltdown", sets, status=3)


def test_limits_that_may_be_reached_are_announced(big):
    text = plan(big, "meltdown", "run.write_budget=1T", "run.deadline=5m")
    assert "the write budget may stop the run" in text and "the deadline will stop the run" in text
    assert "or after 25 days (run.deadline)" in plan(big, "meltdown", "run.duration=25h")


def test_a_card_is_placed_by_the_cpus_distances_to_it(big):
    tree = big_machine(big.folder / "no-hmat")
    for node, row in (5, "255 255 10 255"), (6, "255 255 255 10"):
        shutil.rmtree(tree.root / NODES / f"node{node}/access1")
        tree.write(f"{NODES}/node{node}", distance=row)
    assert "slow tier node 5:" in plan(big, "meltdown", root=tree.root)
    tree.write(f"{NODES}/node1", distance="10 21 50 50")
    tree.write(f"{NODES}/node2", distance="21 10 50 50")
    assert "cannot tell which socket node 6 is on" in plan(big, "meltdown", root=tree.root)


def test_what_would_spoil_the_run_is_announced(big):
    tree = big_machine(big.folder / "lived-in")
    tree.write("proc", swaps="Filename Type Size Used Priority\n/dev/sda2 partition 8 0 32767")
    tree.write(f"{NODES}/node1", meminfo=f"Node 1 MemTotal: {768 << 20} kB\nNode 1 Active(anon): {1 << 20} kB\n"
                                         f"Node 1 Inactive(anon): {3 << 20} kB")
    text = plan(big, "meltdown", root=tree.root)
    assert "/dev/sda2 has the highest priority" in text and "other programs have 4.00 GiB" in text


@pytest.mark.parametrize("policy, files, reason", [
    ("damon", {"proc/sys/kernel/osrelease": "6.10.0"}, "this kernel's DAMON cannot migrate"),
    ("damon", {"sys/kernel/mm/damon/admin/kdamonds/0/state": "off"}, "another program has set DAMON up"),
    ("damon", {"sys/fs/cgroup/cgroup.controllers": "io"}, "damon needs cgroup2's memory and cpuset controllers"),
    ("tmo", {"proc/pressure/memory": ""}, "tmo needs pressure stall information"),
    ("damon+segmented", {}, "DAMON moves pages even if they are bound or locked"),
    ("managed+tmo", {}, "a managed store places all its data itself"),
    ("managed+interleave", {}, "a managed store places all its data itself"),
])
def test_a_mechanism_says_why_it_cannot_run(tb, policy, files, reason):
    tree = big_machine(tb.folder / "big")
    for path, text in files.items():
        folder, name = path.rsplit("/", 1)
        tree.write(folder, **{name: text})
    text = plan(tb, "meltdown", f"run.policies=default,{policy}")
    assert f"skipped   {policy}: {reason}" in text and "two DAMON threads" not in text


def test_the_plan_lists_what_mechanisms_change(tb):
    tree = big_machine(tb.folder / "big")
    assert "needs root, and Linux 6.9" in plan(tb, "meltdown", "run.policies=tpp,interleave", "policy.weights=3:1")
    tree.write("sys/kernel/mm/mempolicy/weighted_interleave", node1=1)
    text = plan(tb, "meltdown", "run.policies=interleave,damon")
    assert "changes   creates a cgroup, drops the page cache, sets the interleave weights, starts two DAMON threads" in text


def test_watermarks_are_scaled_to_a_tier_that_is_cut_from_a_large_node(tb):
    tree = big_machine(tb.folder / "big")
    tree.write("proc/sys/vm", watermark_scale_factor=10)
    assert "watermark_scale_factor is set to 1, so that" in plan(tb, "meltdown")
    assert "watermark_scale_factor is set to 5, so that" in plan(tb, "meltdown", "tiers.fast=400G", "tiers.slow=200G", "run.write_budget=1P")
    assert "watermarks are 157 MiB apart" in plan(tb, "meltdown", "tiers.fast=100M", status=3)


def test_a_ceiling_on_a_tier_is_announced_with_the_way_round_it(big):
    assert "tiers.fast_max caps this size, and --set tiers.fast_max=1PiB would let it grow to 359 GiB" in plan(big, "meltdown")
    text = plan(big, "meltdown", "tiers.fast_max=1PiB", "tiers.slow_max=1PiB", "run.write_budget=1PiB")
    assert "node 1: 359 GiB" in text and "caps this size" not in text


def test_the_ten_trials_of_a_nightly_fit_the_budget(big):
    assert "WARNING" not in plan(big, "meltdown", "run.trials=10")


@pytest.mark.parametrize("release, closes, warns", [("6.12.0", True, False), ("6.18.0", True, True), ("7.0.0", False, False)])
def test_the_plan_knows_what_a_cpuset_does_to_demotion(tb, release, closes, warns):
    """The run takes one socket's DRAM and the other's card, and so leaves out the nearest card."""
    big_machine(tb.folder / "big").write("proc/sys/kernel", osrelease=release)
    text = plan(tb, "meltdown", "tiers.fast_nodes=1", "tiers.slow_nodes=6")
    assert ("blocked   node 5" in text, "swaps instead of demoting" in text) == (closes, warns)


def test_an_older_kernel_is_told_what_it_really_lacks(tb):
    tree = big_machine(tb.folder / "big")
    tree.write("proc/sys/kernel", osrelease="5.14.0-570.el9.x86_64")
    assert "skipped" not in plan(tb, "meltdown"), "the tiers were backported"
    shutil.rmtree(tree.root / "sys/devices/virtual/memory_tiering")
    assert "demote: this kernel lists no memory tiers" in plan(tb, "meltdown")
    shutil.rmtree(tree.root / "sys/kernel/mm/numa")
    assert "this kernel cannot demote" in plan(tb, "meltdown", "run.require=demotion", status=3)


def test_a_write_limit_is_not_offered_as_a_limit_on_swap(big):
    assert "io_max_wbps does not limit writes to swap" in plan(big, "meltdown", "policy.io_max_wbps=100M")


@pytest.mark.parametrize("distances, nearest", [(("15", "14"), 2), (("14", "15"), 1)])
def test_with_sub_numa_clustering_a_card_is_probed_from_the_nearest_node(tb, distances, nearest):
    tree = big_machine(tb.folder / "big")
    for cpu in range(256):
        tree.write(f"sys/devices/system/cpu/cpu{cpu}/topology", physical_package_id=0, core_id=cpu % 128,
                   package_cpus=mask(range(256)), core_siblings=mask(range(256)))
    for node, row in (1, f"10 12 {distances[0]} 30"), (2, f"12 10 {distances[1]} 30"):
        tree.write(f"{NODES}/node{node}", distance=row)
    tb.write("p.ini", "[workload]\ntype = latency\ncpu_node = local\nmemory_node = 5\n")
    assert re.findall(r"cpu_node=(\d)", plan(tb, "p.ini")) == [str(nearest)]


def test_a_probes_buffer_is_whole_huge_pages_of_the_kernels_own_size(tb):
    big_machine(tb.folder / "big").write("sys/kernel/mm/transparent_hugepage", hpage_pmd_size=512 << 20)
    tb.write("p.ini", "[workload]\ntype = latency\nsize = 20.4GiB\n")
    assert ": 20.0 GiB, 1 thread" in plan(tb, "p.ini")


def test_ratios_keeps_the_tables_and_the_reference_holds_them_all(big):
    text = plan(big, "ratios", "run.policies=demote")
    assert text.count(": 12.8 GiB, 64 threads") == 5 and "node 1: 1.78 GiB to 10.7 GiB" in text and "node 5: 5.33 GiB to 14.2 GiB" in text
    assert "node 1: 4.00 GiB to 12.6 GiB" in plan(big, "hot-set")
    assert "leaves the fast tier" in plan(big, "ratios", "tiers.ratio=1:5000", status=2)


def test_newer_mechanisms_are_planned_where_the_kernel_has_them(tb):
    tree = big_machine(tb.folder / "big")
    tb.environment["TIERBENCH_SSD"] = "/mnt/my scratch"
    policies = "run.policies=tpp,damon-tuned,interleave-auto,node-reclaim,tmo-anon,zswap-only,tpp+fast-scan"
    tree.write("proc/sys/kernel", osrelease="6.7.0")
    tree.write("sys/module/zswap/parameters", enabled="N")
    assert len(re.findall(r"skipped +\S+: this kernel", plan(tb, "meltdown", policies))) == 6
    tree.write("proc/sys/kernel", osrelease="6.18.0")
    tree.write("sys/kernel/mm/mempolicy/weighted_interleave", __auto_type="true")
    tree.write(f"{NODES}/node1", reclaim="")
    tree.write("sys/fs/cgroup", **{"memory.zswap.writeback": 1})
    tree.write("sys/kernel/debug/sched/numa_balancing", scan_delay_ms=1000, scan_period_min_ms=1000, scan_period_max_ms=60000, scan_size_mb=256)
    text = plan(tb, "meltdown", policies)
    assert "skipped" not in text and "scan_period_max_ms is 60000 now; tpp+fast-scan sets 3000" in text


def test_a_profile_inherits_the_lab_sizes_of_its_base(big):
    big.write("mine.ini", "[run]\nbase = meltdown\n")
    server = [f"--set={each}" for each in ("tiers.fast=16GiB", "tiers.slow=16GiB", "run.write_budget=1TiB")]
    mine, base = (big("run", name, "--dry-run", "--lab-sizes", "--sysroot=big", *server).stdout for name in ("mine.ini", "meltdown"))
    assert "GiB, 2 threads" in mine and mine.splitlines()[1:] == base.splitlines()[1:]
