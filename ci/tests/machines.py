"""Copies of /proc and /sys for machines that we do not have."""

import os
from pathlib import Path

GIB = 1 << 30
NODES = "sys/devices/system/node"
CXL_ROOT = "sys/devices/platform/ACPI0017:00/root0"


class Tree:
    def __init__(self, root):
        self.root = Path(root)
        self.root.mkdir()

    def write(self, folder, **files):
        (self.root / folder).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (self.root / folder / name).write_text(f"{text}\n")

    def link(self, path, target):
        self.write(os.path.dirname(path))
        self.write(target)
        (self.root / path).symlink_to(os.path.relpath(target, os.path.dirname(path)))


def mask(cpus):
    bits = sum(1 << cpu for cpu in cpus)
    return ",".join(f"{bits >> shift & 0xffffffff:08x}" for shift in range(224, -1, -32))


def add_cpus(tree, sockets):
    for socket, cpus in enumerate(sockets):
        for cpu in cpus:
            core = mask([cpu % 128, cpu % 128 + 128])
            tree.write(f"sys/devices/system/cpu/cpu{cpu}/topology", physical_package_id=socket, core_id=cpu % 64,
                       core_cpus=core, thread_siblings=core, package_cpus=mask(cpus), core_siblings=mask(cpus))
    tree.write("sys/devices/system/cpu", online="0-255")


def add_card(tree, index, node, lanes=8):
    pci = f"sys/devices/pci0000:{index + 1}0/0000:{index + 1}0:00.0/0000:{index + 1}1:00.0"
    tree.write(pci, current_link_speed="32.0 GT/s PCIe", max_link_speed="32.0 GT/s PCIe", current_link_width=lanes,
               max_link_width=8, **{"class": "0x050210"})
    tree.link(f"sys/bus/pci/devices/{os.path.basename(pci)}", pci)
    tree.write(f"{pci}/mem{index}", serial=hex(0xabc0 + index), firmware_version="1.2.3")
    tree.write(f"{pci}/mem{index}/ram", size=hex(256 * GIB))
    tree.write(f"{pci}/mem{index}/pmem", size="0x0")
    tree.link(f"sys/bus/cxl/devices/mem{index}", f"{pci}/mem{index}")
    endpoint, region = f"{CXL_ROOT}/port1/endpoint{index + 5}", f"{CXL_ROOT}/decoder0.{index}/region{index}"
    dax = f"{region}/dax_region{index}/dax{index}.0"
    tree.link(f"{endpoint}/uport", f"{pci}/mem{index}")
    tree.link(f"sys/bus/cxl/devices/decoder{index + 5}.0", f"{endpoint}/decoder{index + 5}.0")
    tree.write(region, target0=f"decoder{index + 5}.0")
    tree.write(dax, target_node=node, size=256 * GIB)
    tree.link(f"sys/bus/dax/devices/dax{index}.0", dax)
    tree.link(f"sys/bus/dax/drivers/kmem/dax{index}.0", dax)


def add_drive(tree):
    disk = "sys/devices/pci0000:80/nvme/nvme0/nvme0n1"
    tree.write(disk, dev="259:0", stat="0 0 0 0 0 0 0 0 0 0 0")
    tree.write(f"{disk}/device", model="Scratch 3840", serial="S123", firmware_rev="F1")
    tree.write(f"{disk}/nvme0n1p1", partition=1)
    tree.link("sys/block/nvme0n1", disk)
    tree.link("sys/dev/block/259:1", f"{disk}/nvme0n1p1")
    tree.write("proc/self", mountinfo="1 0 0:30 / / rw - overlay overlay rw\n"
                                      "2 1 259:1 / /mnt/my\\040scratch rw - xfs /dev/nvme0n1p1 rw\n"
                                      "3 1 259:1 / /mnt/fat rw - vfat /dev/nvme0n1p1 rw\n"
                                      "4 1 259:1 / /mnt/frozen ro - ext4 /dev/nvme0n1p1 ro\n"
                                      "5 1 0:40 / /mnt/pool rw - btrfs /dev/nvme0n1p1 rw\n"
                                      "6 1 0:26 / /sys/fs/cgroup rw - cgroup2 cgroup2 rw")
    tree.write("sys/fs/btrfs/1234/devices", nvme0n1p1="", sdb="")


def big_machine(root, page_bytes=4096):
    """Two sockets, 256 CPUs, 1.5 TiB of DRAM and a 256 GiB card on each socket; there is no node 0."""
    tree, zones = Tree(root), []
    sockets = [[*range(first, first + 64), *range(first + 128, first + 192)] for first in (0, 64)]
    add_cpus(tree, sockets)
    for node, socket, size, distance in [(1, 0, 768, "10 21 14 24"), (2, 1, 768, "21 10 24 14"),
                                         (5, 0, 256, "14 24 10 26"), (6, 1, 256, "24 14 26 10")]:
        folder, cpus, pages = f"{NODES}/node{node}", sockets[socket] if node < 5 else [], size * GIB // page_bytes
        tree.write(folder, cpulist=",".join(map(str, cpus)), cpumap=mask(cpus), distance=distance,
                   meminfo=f"Node {node} MemTotal:       {size << 20} kB")
        tree.write(f"{folder}/access1/initiators", read_latency=110 if cpus else 250, read_bandwidth=300000 if cpus else 30000)
        tree.link(f"{folder}/access1/initiators/node{socket + 1}", f"{NODES}/node{socket + 1}")
        zones.append(f"Node {node}, zone   Normal\n  pages free     {pages * 15 // 16}\n        min      {pages // 10000}\n"
                     f"        high     {pages // 10000 + pages // 512}\n        managed  {pages}")
    tree.write(NODES, online="1-2,5-6")
    tree.write("proc", zoneinfo="\n".join(zones), swaps="Filename\tType\tSize\tUsed\tPriority")
    tree.write("proc/pressure", memory="some total=0")
    tree.write("proc/sys/kernel", numa_balancing=1, osrelease="6.12.0", hostname="big")
    tree.write("sys/kernel/mm/damon/admin/kdamonds", nr_kdamonds=0)
    tree.write("sys/kernel/mm/numa", demotion_enabled="false")
    tree.write("sys/fs/cgroup", **{"cgroup.controllers": "cpuset io memory"})
    tree.write("sys/devices/virtual/memory_tiering/memory_tier4", nodelist="1-2")
    tree.write("sys/devices/virtual/memory_tiering/memory_tier22", nodelist="5-6")
    add_card(tree, 0, 5)
    add_card(tree, 1, 6)
    add_drive(tree)
    return tree


def add_blocks(tree, node, count, online):
    for block in range(count):
        folder = f"sys/devices/system/memory/memory{node * 1000 + block}"
        tree.write(folder, state="online" if block < online else "offline",
                   valid_zones="Movable" if block < online else "Normal Movable")
        tree.link(f"{NODES}/node{node}/{os.path.basename(folder)}", folder)
