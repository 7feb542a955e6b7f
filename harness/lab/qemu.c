#include "lab/qemu.h"

#include <fcntl.h>
#include <inttypes.h>

#include "lab/card.h"
#include "sys/kfile.h"
#include "sys/process/spawn.h"

/*
 * What the firmware claims for DRAM and for each slow tier. The kernel ranks the nodes by it, but
 * none of them is really slower.
 */
static const struct {
	unsigned int latency_ns, bandwidth_gib_per_s;
} claims[] = { { 100, 200 }, { 250, 30 }, { 550, 15 } };

#define REMOTE_LATENCY_NS 100
/* NUMA distances. ACPI fixes the first; the others are added for each tier and another socket. */
#define DISTANCE_LOCAL 10
#define DISTANCE_PER_TIER 4
#define DISTANCE_REMOTE 11
/* An NVDIMM's info block costs it a whole memory block. */
#define NVDIMM_OVERHEAD_MIB 128

/* The first QEMU whose drive has both logs of media writes, OCP's and FDP's. */
#define MEDIA_LOGS_QEMU_VERSION 10

bool qemu_can_use_kvm(const char *root)
{
	auto_free char *cpuinfo = kfile_read(root, "/proc/cpuinfo");
	auto_free char *device = xasprintf("%s/dev/kvm", root);
	const char *line = cpuinfo ? strstr(cpuinfo, "\nflags") : NULL;
	auto_free char *flags =
		line ? xasprintf("%.*s ", (int)strcspn(line + 1, "\n"), line + 1) : NULL;
	auto_fd int fd = -1;

	if (flags && (strstr(flags, " vmx ") || strstr(flags, " svm ")))
		fd = open(device, O_RDWR | O_CLOEXEC);
	return fd >= 0;
}

/* Node numbers go tier by tier, so with two sockets 0 and 1 are DRAM, and 2 and 3 are slow. */
static void add_hmat(struct words *argv, unsigned int sockets, unsigned int nodes)
{
	for (unsigned int from = 0; from < sockets; from++) {
		for (unsigned int node = 0; node < nodes; node++) {
			bool remote = node % sockets != from;
			auto_free char *link = xasprintf(
				"hmat-lb,initiator=%u,target=%u,hierarchy=memory", from, node);

			OPTION(argv, "-numa", "%s,data-type=access-latency,latency=%u", link,
			       claims[node / sockets].latency_ns + remote * REMOTE_LATENCY_NS);
			OPTION(argv, "-numa", "%s,data-type=access-bandwidth,bandwidth=%uG", link,
			       claims[node / sockets].bandwidth_gib_per_s / (1 + remote));
		}
	}
}

static void add_distances(struct words *argv, unsigned int sockets, unsigned int nodes)
{
	for (unsigned int a = 0; a < nodes; a++)
		for (unsigned int b = a + 1; b < nodes; b++)
			OPTION(argv, "-numa", "dist,src=%u,dst=%u,val=%u", a, b,
			       DISTANCE_LOCAL + DISTANCE_PER_TIER * (b / sockets) +
			               (a % sockets != b % sockets ? DISTANCE_REMOTE : 0));
}

/* A card is not among these nodes: the kernel makes one for it. */
static void add_memory(struct words *argv, const struct lab *lab, bool kmem)
{
	unsigned int sockets = (unsigned int)lab->sockets, cpus = (unsigned int)lab->cpus;
	unsigned int nodes = sockets * (1 + (lab->cards ? 0 : (unsigned int)lab->slow_tiers));
	uint64_t fast_mib = lab->fast_bytes / MIB;
	uint64_t slow_mib = lab->slow_bytes / MIB + (kmem ? NVDIMM_OVERHEAD_MIB : 0);
	uint64_t all_mib = sockets * fast_mib + (nodes - sockets) * slow_mib;

	OPTION(argv, "-machine", "q35,%s=on", kmem ? "nvdimm" : "hmat");
	if (kmem)
		OPTION(argv, "-m", "%" PRIu64 "M,slots=%u,maxmem=%" PRIu64 "M", sockets * fast_mib,
		       sockets, all_mib + 1024);
	else
		OPTION(argv, "-m", "%" PRIu64 "M", all_mib);

	for (unsigned int node = 0; node < nodes; node++) {
		OPTION(argv, "-object", "memory-backend-ram,id=m%u,size=%" PRIu64 "M", node,
		       node < sockets ? fast_mib : slow_mib);
		if (node < sockets) {
			OPTION(argv, "-numa", "node,nodeid=%u,cpus=%u-%u,memdev=m%u", node,
			       node * cpus, (node + 1) * cpus - 1, node);
		} else if (kmem) {
			OPTION(argv, "-numa", "node,nodeid=%u", node);
			OPTION(argv, "-device", "nvdimm,memdev=m%u,node=%u", node, node);
		} else {
			OPTION(argv, "-numa", "node,nodeid=%u,memdev=m%u,initiator=%u", node, node,
			       node % sockets);
		}
	}
	add_distances(argv, sockets, nodes);
	if (!kmem)
		add_hmat(argv, sockets, nodes);
}

static void add_share(struct words *argv, const char *path, const char *tag, bool writable)
{
	auto_free char *escaped = xstrdup("");

	/* In the value of an option, QEMU wants each comma doubled. */
	for (const char *c = path; *c; c++)
		text_append(&escaped, "", "%c%s", *c, *c == ',' ? "," : "");
	OPTION(argv, "-fsdev", "local,id=%s,path=%s,security_model=none,multidevs=remap%s", tag,
	       escaped, writable ? "" : ",readonly=on");
	OPTION(argv, "-device", "virtio-9p-pci,fsdev=%s,mount_tag=%s", tag, tag);
}

/* faults.c knows the drive and its two layers by these names. */
static void add_drive(struct words *argv, const struct lab_image *image)
{
	OPTION(argv, "-drive",
	       "file=/dev/fd/%d,if=none,id=ssd,format=raw,cache=unsafe,node-name=ssd-raw,"
	       "file.node-name=ssd-file",
	       SPAWN_FIRST_FD + QEMU_DISK);
	if (image->qemu_version < MEDIA_LOGS_QEMU_VERSION) {
		OPTION(argv, "-device", "nvme,id=controller,serial=tierbench-lab,drive=ssd");
		return;
	}
	OPTION(argv, "-device", "nvme-subsys,id=subsystem,fdp=on,fdp.nruh=1");
	OPTION(argv, "-device", "nvme,id=controller,serial=tierbench-lab,subsys=subsystem,ocp=on");
	OPTION(argv, "-device", "nvme-ns,drive=ssd");
}

static void add_devices(struct words *argv, const struct lab_image *image)
{
	static const char *const ports[QEMU_SOCKETS] = { "console", "stdout", "stderr", "control",
		                                         "monitor" };

	OPTION(argv, "-device", "virtio-serial-pci");
	for (int i = 0; i < QEMU_SOCKETS; i++) {
		OPTION(argv, "-chardev", "socket,id=%s,fd=%d", ports[i], SPAWN_FIRST_FD + i);
		if (i != QEMU_CONSOLE && i != QEMU_MONITOR)
			OPTION(argv, "-device", "virtserialport,chardev=%s,name=%s", ports[i],
			       ports[i]);
	}
	OPTION(argv, "-serial", "chardev:console");
	OPTION(argv, "-mon", "chardev=monitor,mode=control");
	add_drive(argv, image);
	add_share(argv, "/", "host", false);
	for (size_t i = 0; i < image->shares.count; i++) {
		auto_free char *tag = xasprintf("share%zu", i);

		add_share(argv, image->shares.items[i], tag, true);
	}
}

void qemu_arguments(struct words *argv, const struct lab *lab, const struct lab_image *image,
                    bool kvm)
{
	words_add(argv, "%s", image->qemu);
	words_split(argv, "-nodefaults -no-user-config -no-reboot -display none -nic none", ' ');
	if (*image->qemu_root) {
		OPTION(argv, "-L", "%s/usr/share/qemu", image->qemu_root);
		OPTION(argv, "-L", "%s/usr/share/seabios", image->qemu_root);
	}
	/*
	 * Emulating five-level paging and bytewise string copies is slow, and changes no count.
	 * Linux 6.1 hangs with FSRM but no ERMS. A kernel that sees a hypervisor will not flush its
	 * caches, and so commits no CXL region.
	 */
	OPTION(argv, "-cpu", "max%s%s", kvm ? "" : ",la57=off,erms=off,fsrm=off,smap=off",
	       lab->cards ? ",hypervisor=off" : "");
	/*
	 * With a thread for each CPU, QEMU 7.2 can keep a stale translation of code that the kernel
	 * is patching, and the guest dies on an int3. Each trial patches some: it flips static
	 * keys.
	 */
	OPTION(argv, "-accel", "%s", kvm ? "kvm" : "tcg,thread=single");
	OPTION(argv, "-smp", "%" PRIu64 ",sockets=%" PRIu64 ",threads=1", lab->sockets * lab->cpus,
	       lab->sockets);
	add_memory(argv, lab, image->tiering == LAB_TIERING_KMEM);
	add_devices(argv, image);
	/* Last, as a device that names no bus would be put behind their host bridge. */
	if (lab->cards)
		card_arguments(argv, lab);
	OPTION(argv, "-kernel", "%s", image->kernel);
	OPTION(argv, "-initrd", "/dev/fd/%d", SPAWN_FIRST_FD + QEMU_INITRAMFS);
	/* A panic reboots at once, which ends QEMU. A busy host must not cost the guest its TSC. */
	OPTION(argv, "-append",
	       "console=ttyS0 quiet panic=-1 oops=panic tsc=reliable no_timer_check psi=1 "
	       "tierbench.lab=%s",
	       kvm ? "kvm" : "tcg");
	words_extend(argv, &lab->qemu_args);
}
