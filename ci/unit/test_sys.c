/* Everything here works on plain files in a scratch folder, never on the running kernel. */
#include <linux/kernel-page-flags.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "ci/unit/support.h"
#include "lab/qemu.h"
#include "run/write_meter.h"
#include "sys/devices/drive.h"
#include "sys/journal.h"
#include "sys/kfile.h"
#include "sys/knob.h"
#include "sys/memory/frames.h"
#include "sys/memory/zoneinfo.h"
#include "sys/mounts.h"
#include "sys/process/process.h"
#include "sys/process/spawn.h"

TREE_TEST(a_tier_is_what_lies_above_the_reserves)
{
	CLEANUP(zoneinfo_free) struct zoneinfo info = { 0 };
	struct error err;

	tree_write(
		*state, "/proc/zoneinfo",
		"Node 1, zone      DMA\n  per-node stats\n      nr_inactive_file 7\n      "
		"nr_active_file 3\n      nr_slab_reclaimable 5\n"
		"  pages free     100\n        high     20\n        protection: (0, 50, 900, 900)\n"
		"Node 1, zone   Normal\n  pages free     5000\n        boost    100\n        min   "
		"   10\n        high     400\n"
		"        spanned  8000\n        protection: (0, 0, 0, 0)\n      "
		"nr_zone_inactive_file 7\n  pagesets\n    cpu: 0\n"
		"              count: 30\n              high:  999\n    cpu: 1\n              "
		"count: 70\n  start_pfn:           4096\n"
		"Node 3, zone  Movable\n  pages free     600\n        high     100\n        "
		"spanned  1000\n        managed  900\n  start_pfn:           20000\n");
	assert_ok(zoneinfo_read(*state, &info, &err));
	assert_int_equal(zoneinfo_available_bytes(&info, 1), (5000 + 100 - 300 + 15) * page_size());
	assert_int_equal(zoneinfo_free_bytes(&info, 1), (5000 - 400) * page_size());
	assert_int_equal(zoneinfo_available_bytes(&info, 3), 500 * page_size());
	assert_int_equal(zoneinfo_tier_bytes(&info, 3, 1000 * page_size()), 600 * page_size());
	assert_int_equal(zoneinfo_node_of_frame(&info, 20999), 3);
	assert_int_equal(zoneinfo_node_of_frame(&info, 21000), -1);
}

TREE_TEST(a_path_is_on_the_last_mount_of_its_nearest_folder)
{
	static const struct {
		const char *path, *point, *type;
		bool read_only;
	} cases[] = {
		{ "/", "/", "ext4", false },
		{ "/mnt/scratchpad", "/", "ext4", false },
		{ "/mnt/scratch", "/mnt/scratch", "btrfs", false },
		{ "/mnt/scratch/my disk/runs", "/mnt/scratch/my disk", "xfs", true },
		{ "/mnt/failed/runs", "/mnt/failed", "ext4", true },
	};
	auto_mount struct mount xfs = { 0 };
	auto_mount struct mount absent = mounts_of_path(*state, "/");

	assert_null(absent.point);
	tree_write(*state, "/proc/self/mountinfo",
	           "1 0 8:1 / / rw shared:1 - ext4 /dev/sda1 rw,errors=remount-ro\n"
	           "not a mount\n"
	           "2 1 259:1 / /mnt/scratch rw - xfs /dev/nvme0n1p1 rw\n"
	           "3 2 0:40 / /mnt/scratch rw - btrfs /dev/nvme1n1 rw,rootcontext=x\n"
	           "4 3 259:2 / /mnt/scratch/my\\040disk ro - xfs /dev/nvme0n1p2 rw\n"
	           "5 1 8:2 / /mnt/failed rw - ext4 /dev/sda2 ro\n");
	for_each(expected, cases, ARRAY_SIZE(cases)) {
		auto_mount struct mount mount = mounts_of_path(*state, expected->path);

		assert_string_equal(mount.point, expected->point);
		assert_string_equal(mount.type, expected->type);
		assert_int_equal(mount.read_only, expected->read_only);
	}
	xfs = mounts_of_type(*state, "xfs");
	assert_string_equal(xfs.source, "/dev/nvme0n1p1");
	assert_int_equal(xfs.device, makedev(259, 1));
}

static void add_disk(const char *root, const char *name, int sectors_written, const char *serial)
{
	auto_free char *stat = xasprintf("/sys/block/%s/stat", name);
	auto_free char *path = xasprintf("/sys/block/%s/device/serial", name);

	tree_write(root, stat, "1 0 8 0 2 0 %d 0 0 0 0\n", sectors_written);
	if (serial)
		tree_write(root, path, "%s   \n", serial);
}

TREE_TEST(a_stack_of_devices_leads_to_its_drives)
{
	CLEANUP(storage_free) struct storage storage = { 0 };
	const char *root = *state;
	struct block_counts counts;
	struct error err;

	/* dm on md on a multipath drive's partition and two namespaces of another drive. */
	add_disk(root, "dm-0", 9999, NULL);
	add_disk(root, "md0", 9999, NULL);
	add_disk(root, "nvme1n1", 9999, "A");
	add_disk(root, "nvme1c1n1", 1, "A");
	add_disk(root, "nvme1c2n1", 2, "A");
	add_disk(root, "nvme1c2n11", 9999, "A");
	add_disk(root, "nvme2n1", 4, "B");
	add_disk(root, "nvme2n2", 8, "B");
	tree_write(root, "/sys/block/dm-0/dev", "253:0\n");
	tree_write(root, "/sys/block/nvme1n1/nvme1n1p2/partition", "2\n");
	tree_link(root, "/sys/dev/block/253:0", "/sys/block/dm-0");
	tree_link(root, "/sys/block/dm-0/slaves/md0", "/sys/block/md0");
	tree_link(root, "/sys/block/md0/slaves/nvme1n1p2", "/sys/block/nvme1n1/nvme1n1p2");
	tree_link(root, "/sys/block/md0/slaves/nvme2n1", "/sys/block/nvme2n1");
	tree_link(root, "/sys/block/md0/slaves/nvme2n2", "/sys/block/nvme2n2");

	assert_ok(storage_of_device(root, makedev(253, 0), &storage, &err));
	assert_int_equal(storage.count, 3);
	assert_string_equal(storage.top, "253:0");
	assert_string_equal(storage.drives[0].name, "nvme1n1");
	assert_true(!storage.drives[1].shares_controller && storage.drives[2].shares_controller);
	assert_ok(storage_read_counts(root, &storage, &counts, &err));
	assert_int_equal(counts.write_bytes, 15 * 512);

	tree_write(root, "/sys/block/nvme2n1/queue/iostats", "0\n");
	assert_true(storage_read_counts(root, &storage, &counts, &err) < 0);
}

TEST(knobs_are_read_in_the_kernels_spelling)
{
	assert_true(knob_holds(knob_find("demotion_enabled"), "true", "y"));
	assert_false(knob_holds(knob_find("demotion_enabled"), "false", "y"));
	assert_true(knob_holds(knob_find("lru_gen_enabled"), "0x0007", "y"));
	assert_true(knob_holds(knob_find("lru_gen_enabled"), "0x0000", "n"));
	assert_true(knob_holds(knob_find("lru_gen_min_ttl_ms"), "4", "1"));
	assert_false(knob_holds(knob_find("lru_gen_min_ttl_ms"), "0", "1"));
	assert_true(knob_holds(knob_find("zswap_enabled"), NULL, "n"));
	assert_false(knob_holds(knob_find("vm.swappiness"), NULL, "0"));
	assert_true(
		knob_holds(knob_find("io_max_wbps"), "259:0 rbps=max wbps=4096 riops=max", "4096"));
}

static void assert_file(const char *root, const char *path, const char *expected)
{
	auto_free char *text = kfile_read(root, "%s", path);

	assert_string_equal(text ?: "absent", expected);
}

/* Leaves a journal as a killed run would. */
static void change_and_die(const char *root, const char *boot_id)
{
	CLEANUP(journal_close) struct journal journal = { 0 };
	CLEANUP(journal_close) struct journal second = { 0 };
	auto_free char *knob = xasprintf("%s/knob", root);
	auto_free char *file = xasprintf("%s/file", root);
	struct error err;

	setenv("TIERBENCH_STATE_DIR", root, 1);
	tree_write(root, "/knob", "always [madvise] never\n");
	assert_ok(journal_open(&journal, &err));
	assert_true(journal_open(&second, &err) < 0);
	assert_contains(err.what, "another tierbench run");
	if (boot_id) {
		free(journal.boot_id);
		journal.boot_id = xstrdup(boot_id);
	}
	assert_ok(journal_set_knob(&journal, knob, "never", &err));
	assert_ok(journal_set_knob(&journal, knob, "always", &err));
	assert_ok(journal_record(&journal, CHANGE_FILE, file, "", &err));
	tree_write(root, "/file", "data");
}

static void recover(const char *root, const char *expected_knob, size_t stale)
{
	CLEANUP(journal_close) struct journal journal = { 0 };
	struct error err;

	assert_ok(journal_open(&journal, &err));
	assert_int_equal(journal.recovery.undone, 3 - stale);
	assert_int_equal(journal.recovery.stale, stale);
	assert_file(root, "/knob", expected_knob);
	assert_file(root, "/file", "absent");
	assert_file(root, "/journal.json", "absent");
}

TREE_TEST(the_next_run_undoes_a_killed_one)
{
	change_and_die(*state, NULL);
	recover(*state, "madvise", 0);
}

TREE_TEST(after_a_reboot_only_files_are_undone)
{
	change_and_die(*state, "an earlier boot");
	recover(*state, "always", 2);
}

TREE_TEST(a_journal_that_others_can_write_is_refused)
{
	CLEANUP(journal_close) struct journal journal = { 0 };
	struct error err;

	change_and_die(*state, NULL);
	assert_ok(chmod(*state, 0777));
	assert_true(journal_open(&journal, &err) < 0);
	assert_file(*state, "/file", "data");
}

TREE_TEST(so_is_one_that_they_could_edit_or_swap_for_another)
{
	auto_free char *inner = xasprintf("%s/inner", (char *)*state);
	auto_free char *file = xasprintf("%s/journal.json", inner);
	struct recovery recovery;
	struct error err;

	change_and_die(inner, NULL);
	assert_ok(chmod(file, 0666));
	assert_true(journal_recover(&recovery, &err) < 0);
	assert_contains(err.what,
	                "journal.json, so a journal of changes kept there cannot be trusted");
	assert_ok(chmod(file, 0644));
	assert_ok(chmod(*state, 0777));
	assert_true(journal_recover(&recovery, &err) < 0);
	assert_file(inner, "/file", "data");
	assert_ok(chmod(*state, 01777));
	recover(inner, "madvise", 0);
}

TREE_TEST(a_file_on_a_drive_that_is_not_mounted_stays_on_record)
{
	struct recovery recovery;
	struct error err;

	setenv("TIERBENCH_STATE_DIR", *state, 1);
	tree_write(*state, "/journal.json",
	           "[{\"change\": \"file\", \"path\": \"%1$s/ssd/swap\", \"value\": \"%1$s/ssd\"}]",
	           (char *)*state);
	assert_true(journal_recover(&recovery, &err) < 0);
	assert_contains(err.what, "nothing is mounted on");
	tree_write(*state, "/ssd/swap", "data");
	assert_ok(journal_recover(&recovery, &err));
	assert_file(*state, "/ssd/swap", "absent");
}

TEST(a_process_is_ended_only_if_it_is_the_one_on_record)
{
	pid_t child = spawn_fork(NULL, 0);
	struct process process;

	while (child == 0)
		pause();
	assert_true(process_read("", child, &process));
	assert_true(process_end(child, process.start_ticks + 1, 60 * NS_PER_S));
	assert_int_equal(waitpid(child, NULL, WNOHANG), 0);
	assert_true(process_end(child, process.start_ticks, 60 * NS_PER_S));
	assert_int_equal(WTERMSIG(spawn_wait(&child)), SIGKILL);
}

TREE_TEST(the_budget_counts_on_when_a_drive_does_not)
{
	CLEANUP(write_meter_free) struct write_meter meter = { 0 };

	add_disk(*state, "nvme0n1", 1000, "A");
	add_disk(*state, "sda", 1000, "B");
	add_disk(*state, "dm-0", 1000, NULL);
	tree_write(*state, "/proc/vmstat", "pswpout 5\n");
	write_meter_start(&meter, *state);
	add_disk(*state, "nvme0n1", 1002, "A");
	add_disk(*state, "sda", 1004, "B");
	add_disk(*state, "dm-0", 9999, NULL);
	assert_int_equal(write_meter_read(&meter), 6 * 512);
	add_disk(*state, "sda", 0, "B");
	assert_int_equal(write_meter_read(&meter), 6 * 512);
	tree_write(*state, "/sys/block/nvme0n1/queue/iostats", "0\n");
	tree_write(*state, "/proc/vmstat", "pswpout 105\n");
	assert_int_equal(write_meter_read(&meter), 100 * page_size());
}

TREE_TEST(kvm_needs_both_the_flag_and_the_device)
{
	tree_write(*state, "/proc/cpuinfo", "processor : 0\nflags : fpu svm\n");
	assert_false(qemu_can_use_kvm(*state));
	tree_write(*state, "/dev/kvm", "%s", "");
	assert_true(qemu_can_use_kvm(*state));
	tree_write(*state, "/proc/cpuinfo",
	           "processor : 0\nflags : fpu svm_lock\nvmx flags : ept\n");
	assert_false(qemu_can_use_kvm(*state));
}

TREE_TEST(a_balloon_is_left_out_of_a_nodes_movable_frames)
{
	const uint64_t stretch = 2 * MIB / page_size(), locked = 1U << KPF_UNEVICTABLE;
	auto_free char *path = xasprintf("%s/proc/kpageflags", (char *)*state);
	auto_bitmap hwloc_bitmap_t nodes = idset_new();
	struct frame_ranges ranges = { 0 };
	auto_file FILE *flags = NULL;
	struct error err;

	/* Of its five stretches, the second and third are wholly locked, and the fourth by half. */
	tree_write(*state, "/proc/zoneinfo",
	           "Node 1, zone Normal\n spanned %zu\n managed 1\n start_pfn: %zu\n",
	           (size_t)(5 * stretch), (size_t)stretch);
	flags = must(fopen(path, "w"));
	for (uint64_t frame = 0; frame < 6 * stretch; frame++)
		fwrite(&(uint64_t){ frame >= 2 * stretch && frame < 9 * stretch / 2 ? locked : 0 },
		       8, 1, flags);
	fflush(flags);
	idset_add(nodes, 1);
	assert_ok(frames_find_unlocked(*state, nodes, &ranges, &err));
	assert_int_equal(ranges.count, 2);
	assert_memory_equal(ranges.items, ((uint64_t[]){ 2 * MIB, 4 * MIB, 8 * MIB, 12 * MIB }),
	                    32);
	free(ranges.items);
}

RUN_TESTS(WITH_TREE(a_balloon_is_left_out_of_a_nodes_movable_frames),
          WITH_TREE(a_tier_is_what_lies_above_the_reserves),
          WITH_TREE(a_path_is_on_the_last_mount_of_its_nearest_folder),
          WITH_TREE(a_stack_of_devices_leads_to_its_drives),
          cmocka_unit_test(knobs_are_read_in_the_kernels_spelling),
          WITH_TREE(the_next_run_undoes_a_killed_one),
          WITH_TREE(after_a_reboot_only_files_are_undone),
          WITH_TREE(a_journal_that_others_can_write_is_refused),
          WITH_TREE(so_is_one_that_they_could_edit_or_swap_for_another),
          WITH_TREE(a_file_on_a_drive_that_is_not_mounted_stays_on_record),
          cmocka_unit_test(a_process_is_ended_only_if_it_is_the_one_on_record),
          WITH_TREE(the_budget_counts_on_when_a_drive_does_not),
          WITH_TREE(kvm_needs_both_the_flag_and_the_device))
