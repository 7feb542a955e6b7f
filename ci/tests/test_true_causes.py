"""A limit is called a limit, a suggested command runs, and a redacted report keeps no identity."""

import ctypes
import errno
import json
import os
import re
import shlex
import shutil
import subprocess

import pytest
from machines import NODES, Tree, add_cpus, mask

COMMAND = "[run]\npolicies = default\ntrials = 1\ncollectors = unprivileged\n[workload]\ntype = command\n"


def test_a_long_chain_of_bases_is_no_circle(checked):
    def chain(last):
        return "[run]\npolicies = p0\n" + "".join(f"[policy.p{i}]\nbase = p{i + 1}\n" for i in range(last)) + f"[policy.p{last}]\n"

    checked.write("long.ini", chain(20) + "base = default\n")
    assert "a chain of at most 16 bases" in checked("run", "long.ini", "--dry-run", status=2).stderr
    checked.write("round.ini", chain(3) + "base = default+p1\n")
    assert "'p1' is its own base" in checked("run", "round.ini", "--dry-run", status=2).stderr


def test_a_base_may_be_a_file(checked):
    (checked.folder / "team/common").mkdir(parents=True)
    checked.write("team/common/base.ini", "[run]\nbase = quick\ntrials = 7\npolicies = ours\n[workload]\nsize = 300M\n")
    checked.write("team/common/ours.ini", "[policy]\nbase = default\n")
    checked.write("team/p.ini", "[run]\nbase = common/base.ini\n[workload]\nsize = 500M\n")
    plan = checked("run", "team/p.ini", "--dry-run").stdout
    assert "7 trials" in plan and "ours: 500 MiB" in plan
    for base, message in [("p.ini", "at most 16 bases"), ("no.ini", "p.ini:2: cannot read team/no.ini"), ("common", "write ./common")]:
        checked.write("team/p.ini", f"[run]\nbase = {base}\n")
        assert message in checked("run", "team/p.ini", "--dry-run", status=2).stderr


def test_too_many_tables(checked):
    checked.write("t.csv", "step,table,row\n0,65536,1\n")
    assert "t.csv:2: table 65536 is past the limit of 65536 tables" in checked("trace", "stats", "t.csv", status=2).stderr


def test_too_few_descriptors(tb):
    tb.write("p.ini", COMMAND + "command = sh inner.sh\n")
    tb.write("inner.sh", f"ulimit -n 16; TIERBENCH_LOCK=inner$$ {tb.program} run quick -o inner 2>refusal; [ $? = 3 ]")
    tb("run", "p.ini", "-o", "out")
    assert "open files are limited to 16" in tb.text("refusal") and not (tb.folder / "inner").exists()


@pytest.mark.parametrize("call, failure", [("openat", "EMFILE"), ("read", "EIO")])
def test_a_failure_of_the_system_is_never_blamed_on_a_file(tb, call, failure):
    """Each call on one of the user's files fails in turn. The command must name that, or give its usual answer."""
    tb.write("t.csv", "0,0,1\n0,0,2\n")
    tb.write("ours.ini", "[policy]\nbase = default\n")
    tb.write("b.ini", "[run]\ntrials = 1\nsteps = 3\nwarmup_steps = 1\npolicies = ours\n[workload]\ndistribution = trace\ntrace = t.csv\nsize = 1M\n")
    tb("run", tb.write("p.ini", "[run]\nbase = b.ini\n"), "-o", "nights/a")
    shutil.copytree(tb.folder / "nights/a", tb.folder / "nights/b")

    def traced(command, *options):
        return subprocess.run(["strace", "-qqyo", "calls", "-e", f"trace={call}", *options, tb.program, *command.split()],
                              cwd=tb.folder, env=tb.environment, capture_output=True, text=True)

    for command in ["report nights/a --format=html", "compare nights/a nights/b --history=nights", "trend nights", "trace stats t.csv",
                    "trace export p.ini --lookups=9", "run p.ini --dry-run --like=nights/a"]:
        usual = traced(command)
        numbers = [n for n, line in enumerate(tb.text("calls").splitlines(), 1) if re.search(r'\d</[^>]*(\.ini|\.csv|\.jsonl?|/nights)>', line)]
        assert numbers
        for number in numbers:
            done = traced(command, "-e", f"inject={call}:error={failure}:when={number}")
            is_named = done.returncode == 3 and os.strerror(getattr(errno, failure)) in done.stderr
            assert is_named or (done.returncode, done.stdout) == (usual.returncode, usual.stdout), (command, number, done.stderr)


def test_a_topology_of_a_newer_hwloc(tb):
    tb.environment["HWLOC_XMLFILE"] = tb.write("new.xml", '<?xml version="1.0"?>\n<topology version="9.0">\n</topology>\n')
    assert "in the format of hwloc 9" in tb("doctor", status=2).stderr


def test_a_callers_memory_policy_is_reported(tb):
    def interleave():
        assert ctypes.CDLL("libnuma.so.1").set_mempolicy(3, ctypes.byref(ctypes.c_ulong(1)), ctypes.c_ulong(64)) == 0

    tb.write("p.ini", COMMAND + "command = true\n")
    assert "started with a NUMA memory policy" in tb("run", "p.ini", "-o", "out", preexec_fn=interleave).stderr
    assert "started with a NUMA memory policy" in str(tb.load("out/summary.json")["notices"])
    assert "caller_policy" in tb.load("out/summary.json")["cells"][0]["flags"]
    assert "memory policy" not in tb("run", "p.ini", "--dry-run").stdout


def machine_with(tb, cpu_node, memory_nodes):
    """All its nodes are in the top tier."""
    tree = Tree(tb.folder / "box")
    add_cpus(tree, [range(4)])
    for node in {cpu_node, *memory_nodes}:
        kib = (16 << 20) * (node in memory_nodes)
        tree.write(f"{NODES}/node{node}", cpumap=mask(range(4) if node == cpu_node else []),
                   meminfo=f"Node {node} MemTotal: {kib} kB\nNode {node} MemFree: {kib} kB")
    tree.write("sys/devices/virtual/memory_tiering/memory_tier4", nodelist=",".join(map(str, memory_nodes)))


def test_cpus_without_memory_run_on_the_top_tier(tb):
    machine_with(tb, 2, [0, 1])
    assert "measures " in tb("run", "quick", "--dry-run", "--sysroot=box").stdout
    assert json.loads(tb("doctor", "--sysroot=box", "--json").stdout)["fast_nodes"] == [0, 1]


def test_a_node_of_unknown_kind_is_left_out_and_named(tb):
    machine_with(tb, 0, [0, 4])
    text = tb("run", "qualify", "--dry-run", "--sysroot=box").stdout
    assert "memory_node=0" in text and "memory_node=4" not in text and "of unknown kind: 4" in text


def test_the_command_that_nightly_suggests_runs(tb):
    suggested = tb("store", "quick", script="nightly", status=3).stderr.split("emulated tiers: ")[1].splitlines()[0]
    words = shlex.split(suggested)
    assert words[:2] == ["tierbench", "run"] and "-o" not in words
    assert words.index("--lab") < words.index("--")


def test_redacting_keeps_only_what_is_listed(checked):
    checked.write("p.ini", COMMAND + "command = echo $HF_TOKEN; false\nenvironment = HF_TOKEN=hf_SECRET, PIN=4711, OMP_NUM_THREADS=8\n")
    checked("run", "p.ini", "-o", "out", status=3)
    manifest = checked.load("out/manifest.json")
    boot = manifest["platform"]["boot_id"]
    manifest["platform"]["kernel_cmdline"] = 'quiet cryptdevice=UUID=1111-2222:root ifname=eth0:aa:bb:cc x="my secretword here" hugepages=64'
    checked.write("out/manifest.json", json.dumps(manifest))
    for form in "html", "json", "csv", "junit", "ocp", "markdown", "openmetrics":
        text = checked("report", "out", "--redact", f"--format={form}").stdout
        assert [word for word in ("1111-2222", "aa:bb:cc", "secretword", "hf_SECRET", "PIN=4711", boot) if word in text] == [], form
    kept = checked("report", "out", "--redact", "--format=json").stdout
    assert "OMP_NUM_THREADS=8" in kept and "HF_TOKEN=redacted" in kept
    assert json.loads(kept)["platform"]["kernel_cmdline"] == "quiet cryptdevice=redacted ifname=redacted x=redacted redacted redacted hugepages=64"
