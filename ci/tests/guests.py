"""Guests that many tests share. A test, or its fixture, asks for one by name and gives it a script.

Each is booted once: conftest.py gives all of its tests to one process, one after another. A script
must leave the guest as it found it. After one that fails, the next gets a fresh guest."""

import json
import select
import socket
import subprocess
from pathlib import Path

MIB = 1 << 20
HELPERS = Path(__file__).with_name("guest.sh").read_text()
SCRIPT_SECONDS_MAX = 900


def qemu_arguments(*words):
    return [f"--lab-qemu-arg={word}" for word in words]


def make_image(folder, name, mib, filesystem=None):
    path = folder / f"{name}.img"
    with open(path, "wb") as image:
        image.truncate(mib * MIB)
    path.chmod(0o666)
    if filesystem:
        subprocess.run(["/usr/sbin/mke2fs", "-q", "-F", "-t", filesystem, "-b", "4096", "-N", "64", "-O", "^has_journal",
                        "-E", "lazy_itable_init=0,nodiscard", path], check=True)
    return path.name


def more_drives(folder):
    """By serial: one with bad sectors, one with a critical warning, one with ext2, a blank one, and a blank one with two paths."""
    # One bad sector in each MiB, past the filesystem's own tables.
    (folder / "faults").write_text("".join(
        f'[inject-error]\nevent = "write_aio"\niotype = "write"\nerrno = "5"\nsector = "{n * 2048 + 1001}"\n' for n in range(8, 512)))
    files = {"failing": "blkdebug:faults:" + make_image(folder, "failing", 512, "ext4"),
             "worn": make_image(folder, "worn", 128, "ext4"), "old": make_image(folder, "old", 128, "ext2"),
             "plain": make_image(folder, "plain", 256), "multi": make_image(folder, "multi", 256)}
    devices = ["nvme,serial=failing,drive=failing-disk", "nvme,serial=worn,drive=worn-disk,id=worn,smart_critical_warning=4",
               "nvme,serial=old,drive=old-disk", "nvme,serial=plain,drive=plain-disk", "nvme-subsys,id=s,nqn=s",
               "nvme,serial=multi,subsys=s", "nvme,serial=multi,subsys=s", "nvme-ns,drive=multi-disk,shared=on"]
    return qemu_arguments(*(word for name, file in files.items() for word in ("-drive", f"file={file},if=none,id={name}-disk,format=raw,cache=unsafe")),
                          *(word for device in devices for word in ("-device", device)))


def cxl_card_and_no_psi(_folder):
    return ["--lab-tiering=hmat", *qemu_arguments(
        "-machine", "cxl=on", "-object", "memory-backend-ram,id=card,size=256M", "-object", "memory-backend-ram,id=labels,size=1M",
        "-device", "pxb-cxl,bus_nr=12,bus=pcie.0,id=bridge", "-device", "cxl-rp,port=0,bus=bridge,id=rp0,chassis=0,slot=2",
        "-device", "cxl-type3,bus=rp0,memdev=card,lsa=labels,sn=0x1234",
        "-append", "console=ttyS0 quiet panic=-1 tsc=reliable no_timer_check psi=0 tierbench.lab=tcg")]


def two_cards(folder):
    """And a drive with two namespaces, whose only media log is FDP's."""
    disks = [f"file={make_image(folder, name, 256, 'ext4')},if=none,id={name},format=raw,cache=unsafe" for name in ("fdp1", "fdp2")]
    devices = ["nvme-subsys,id=fdp-subsystem,fdp=on,fdp.nruh=1", "nvme,id=fdp,serial=fdp,subsys=fdp-subsystem,bus=pcie.0",
               "nvme-ns,drive=fdp1,bus=fdp", "nvme-ns,drive=fdp2,bus=fdp"]
    return ["--lab-cards=2", *qemu_arguments(*(word for disk in disks for word in ("-drive", disk)),
                                             *(word for device in devices for word in ("-device", device)))]


# The fixture's name, the kernel, and what makes the guest's further flags from its folder.
GUESTS = {
    "plain_guest": ("6.12", lambda _: []),
    # Also for scripts that do lasting harm, such as the OOM killer's or a poisoned page's.
    "rough_guest": ("6.12", more_drives),
    "three_tier_guest": ("6.12", lambda _: ["--lab-slow-tiers=2"]),
    "card_guest": ("latest", two_cards),
    "kmem_guest": ("6.1", lambda _: []),
    "one_tier_guest": ("6.1", cxl_card_and_no_psi),
}


class Guest:
    """It has 384 MiB of DRAM, 256 MiB on each slow node and two CPUs, and boots when it is first given a script."""

    def __init__(self, make_tool, kernel, make_flags):
        self.make_tool, self.kernel, self.make_flags = make_tool, kernel, make_flags
        self.lab = None

    def boot(self):
        self.home, self.jobs = self.make_tool(), 0
        self.home.write("serve.sh", HELPERS + "serve\n")
        self.lab = self.home.start("lab", f"--lab-kernel={self.kernel}", "--lab-fast=384M", "--lab-slow=256M", "--lab-timeout=1h",
                                   f"--lab-share={self.home.folder.parent}", *qemu_arguments("-qmp", "unix:qmp,server=on,wait=off"),
                                   *self.make_flags(self.home.folder), "--", "sh", "serve.sh")
        self.run("true")

    def stop(self):
        """Gives what `tierbench lab` said, which after a crash has the console."""
        lab, self.lab = self.lab, None
        if not lab:
            return ""
        lab.kill()
        return lab.communicate()[1]

    def monitor(self, command, **arguments):
        """Gives QEMU a command of its machine protocol."""
        with socket.socket(socket.AF_UNIX) as monitor:
            monitor.connect(str(self.home.folder / "qmp"))
            lines = monitor.makefile()
            for request in {"execute": "qmp_capabilities"}, {"execute": command, "arguments": arguments}:
                monitor.sendall(json.dumps(request).encode())
                reply = next(each for each in map(json.loads, lines) if "return" in each or "error" in each)
                assert "return" in reply, reply

    def limit_writes(self, bytes_per_s):
        self.monitor("block_set_io_throttle", device="ssd", bps=0, bps_rd=0, bps_wr=bytes_per_s, iops=0, iops_rd=0, iops_wr=0)

    def has_answered(self, seconds):
        return bool(select.select([self.lab.stdout], [], [], seconds)[0])

    def run(self, script, files=None, write_rate=0, on_cue=None):
        """Runs a script as root, with guest.sh's helpers, in a new folder that has `files`, and gives the tool of that folder.

        `write_rate` limits the lab's drive. `on_cue` is called once the script has made the file "cue"."""
        if not self.lab:
            self.boot()
        tool = self.make_tool()
        for name, content in {"script.sh": HELPERS + script, **(files or {})}.items():
            (tool.folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        try:
            if write_rate:
                self.limit_writes(write_rate)
            self.jobs += 1
            (self.home.folder / f"job{self.jobs}").symlink_to(tool.folder)
            status = self.await_status(tool, on_cue)
            assert status == "0\n", tool.text("script.log") if status else f"no answer from {tool.folder}: {self.stop()}"
            assert tool.text("left") == self.home.text("booted"), "the script left the guest changed"
            if write_rate:
                self.limit_writes(0)
        except BaseException:
            self.stop()
            raise
        return tool

    def await_status(self, tool, on_cue):
        """It is empty if the guest has ended, or the script takes too long."""
        for _ in range(SCRIPT_SECONDS_MAX * 5):
            if self.has_answered(0.2):
                return self.lab.stdout.readline()
            if on_cue and (tool.folder / "cue").exists():
                on_cue()
                on_cue = None
        return ""


def status_of(tool, name):
    """The exit status of a script's `attempt NAME`."""
    return int(tool.text(f"{name}.status"))


def summary_of(tool, name, status=0):
    assert status_of(tool, name) == status, tool.text(f"{name}.log")
    return tool.load(f"{name}/summary.json")


def trials_of(tool, name):
    return [json.loads(line) for line in tool.text(f"{name}/trials.jsonl").splitlines()]
