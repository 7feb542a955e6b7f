"""The guest itself: how it starts, what it sees, and how it ends."""

import re
import shutil
from pathlib import Path

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("default_kernel")]


def unpacked_kernel(tool):
    return Path(tool.environment["TIERBENCH_CACHE"], "kernels/6.12")


def test_a_command_runs_as_root_on_the_hosts_files(tb, default_kernel):
    (tb.folder / "a b,c").mkdir(0o777)
    (tb.folder / "a b,c").chmod(0o777)
    tb.folder /= "a b,c"
    awkward = "it's $HOME; \"x\"\n`y`"
    done = tb("lab", "--", "sh", "-c", 'id -u; uname -r; printf %s "$1" >made; echo oops >/dev/stderr; '
              'touch /var/tmp/x; sleep 1000 & exit 7', "sh", awkward, status=7)
    assert re.fullmatch(r"0\n6\.12\..*\n", done.stdout)
    assert (tb.folder / "made").read_text() == awkward
    assert all(part in done.stderr for part in ("software emulation", "times are emulated", "oops", "Read-only"))
    was_cached, first_said = default_kernel
    assert ("fetching" in first_said) != was_cached and "fetching" not in done.stderr


def test_a_build_tree_boots_and_a_panic_shows_the_console(tb):
    """The tree has Debian's kernel, without the largest folders of modules: those take long to index."""
    unpacked, tree = unpacked_kernel(tb), tb.folder / "linux"
    modules = next(unpacked.glob("lib/modules/*"))
    shutil.copytree(modules / "kernel", tree, ignore=lambda folder, names: {
        "kernel": {"sound"}, "drivers": set(names) - {"nvme", "virtio", "char"}, "fs": set(names) - {"9p", "netfs", "ext4", "jbd2", "mbcache.ko.xz"},
        "net": set(names) - {"9p"}}.get(Path(folder).name, ()))
    shutil.copy(modules / "modules.order", tree)
    (tree / "arch/x86/boot").mkdir(exist_ok=True)
    shutil.copy(next(unpacked.glob("boot/vmlinuz-*")), tree / "arch/x86/boot/bzImage")
    tb.environment["TIERBENCH_CACHE"] = str(tb.folder / "cache")
    stderr = tb("lab", "--lab-kernel", "linux", "--", "sh", "-c", "uname -r >release; echo c >/proc/sysrq-trigger", status=3).stderr
    assert tb.text("release") == f"{modules.name}\n" and "fetching" not in stderr
    assert "  | " in stderr and "the guest crashed: Kernel panic" in stderr.splitlines()[-1]


def test_an_image_without_its_modules_cannot_reach_the_host(tb):
    shutil.copy(next(unpacked_kernel(tb).glob("boot/vmlinuz-*")), tb.folder / "bare")
    assert "cannot mount the host's files" in tb("lab", "--lab-kernel", "bare", "--", "true", status=3).stderr


def test_a_timeout_ends_the_guest(tb):
    stderr = tb("lab", "--lab-timeout", "2s", "--", "sleep", "1000", status=3).stderr
    assert "console" in stderr and "timed out" in stderr.splitlines()[-1]


def test_qemus_own_complaint_is_shown(tb):
    assert "-nonsense" in tb("lab", "--lab-qemu-arg=-nonsense", "--", "true", status=3).stderr


def test_an_interrupt_reaches_the_guest_and_the_run_resumes(tb):
    label = "it's $(reboot), \"x\" init=/bin/sh\n--"
    command = ["run", "quick", "--lab", "-o", "o, ut", "--label", label, "--set=run.duration=5s", "--set=run.trials=2",
               "--set=workload.size=2%", "--set=workload.distribution=zipf", "--set=workload.rate=20"]
    with tb.start(*command) as run:
        next(line for line in run.stderr if "[1/2] default: valid" in line)
        run.terminate()
        run.communicate()
    assert run.returncode == 3 and "interrupted" in tb.load("o, ut/summary.json")["reason"]
    done = tb(*command, "--resume")
    summary = tb.load("o, ut/summary.json")
    assert "1 trial left of 2" in done.stderr and "after a reboot" in done.stdout
    assert (summary["status"], summary["cells"][0]["trials"], summary["label"]) == ("complete", 2, label)
    assert "reboot" not in summary["platform"]["kernel_cmdline"]
