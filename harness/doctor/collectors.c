/* Which collectors and system calls work here, found by trying them, and their raw readings. */
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "doctor/doctor.h"
#include "run/drive_health.h"
#include "sys/kfile.h"
#include "sys/memory/swap_file.h"

#define CANNOT_TELL 1 /* beside 0 and an error */

/* `kind` is what the list holds, for the message. */
static void add_verdict(struct capabilities *list, const char *kind, const char *name, int result,
                        const struct error *err, struct notices *problems)
{
	struct capability *item = APPEND(list->items, list->count);

	item->name = xstrdup(name);
	if (result == CANNOT_TELL) {
		item->reason = xstrdup("the copy of /proc and /sys does not show this");
		item->remedy = xstrdup("run doctor on the machine itself");
		return;
	}
	item->works = answer_of(result == 0);
	if (result == 0)
		return;
	item->reason = xstrdup(err->what);
	item->remedy = xstrdup(*err->remedy ? err->remedy
	                                    : "check that /proc and /sys are mounted and readable");
	notice_add(problems, item->remedy, "the %s %s does not work: %s", kind, name, err->what);
}

static int try_collector(const struct collector *collector, const struct collector_target *target,
                         json_t *out, struct error *err)
{
	auto_free void *state = xcalloc(1, MAX(collector->state_size, 1));
	int result;

	if (collector->probe)
		return collector->probe(target, err);
	result = collector->open ? collector->open(state, target, err) : 0;
	if (result == 0) {
		result = collector->attach ? collector->attach(state, target, err) : 0;
		result = result ?: collector->read(state, target, READING_SURVEY, out, err);
		if (collector->detach)
			collector->detach(state);
	}
	if (collector->close)
		collector->close(state);
	return result;
}

static void add_collector(const struct collector *collector, const struct collector_target *target,
                          struct diagnosis *diagnosis)
{
	auto_json json_t *out = json_object();
	bool is_copy = *target->root;
	struct error err = { 0 };
	int result = is_copy && collector->live_only ? CANNOT_TELL
	                                             : try_collector(collector, target, out, &err);

	/* Any kernel has these. A copy without them lacks what it lacks by chance. */
	if (result < 0 && is_copy && !json_object_size(out) &&
	    !(kfile_exists(target->root, "/proc/vmstat") &&
	      kfile_exists(target->root, "/proc/stat")))
		result = CANNOT_TELL;
	add_verdict(&diagnosis->collectors, "collector", collector->name, result, &err,
	            &diagnosis->problems);
	json_object_set(diagnosis->counters, collector->name, out);
}

static int probe_io_uring(const char *root, struct error *err)
{
	double disabled = kfile_number(root, "/proc/sys/kernel/io_uring_disabled");
	auto_fd int fd =
		*root ? -1 : (int)syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){ 0 });

	if (fd >= 0)
		return 0;
	if (disabled > 0) {
		(void)fail_host(err, "kernel.io_uring_disabled is %.0f", disabled);
		return with_remedy(err, "set that sysctl to 0; without io_uring, input is read one "
		                        "block at a time");
	}
	if (*root)
		return CANNOT_TELL;
	(void)fail_errno(err, "io_uring_setup failed");
	return with_remedy(
		err,
		"use a kernel with CONFIG_IO_URING, and allow the call in any seccomp profile");
}

static int probe_placement(const struct machine *machine, struct error *err)
{
	auto_bitmap hwloc_bitmap_t nodes = idset_new();
	void *page;
	int result;

	if (*machine->root)
		return CANNOT_TELL;
	for_each_node(node, &machine->topology)
		idset_add(nodes, node->id);
	page = mmap(NULL, page_size(), PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	result = pages_place(page, page_size(), PAGES_BIND, nodes, err);
	munmap(page, page_size());
	return result;
}

/* A policy with a placement needs the call, whatever the planner makes of its knobs. */
static void withdraw_placements(const struct profile *profile, const struct error *why,
                                struct capabilities *policies)
{
	for (size_t i = 0; i < profile->cell_count; i++) {
		struct capability *policy = &policies->items[i];

		if (profile->cells[i].policy.placement == PLACEMENT_FIRST_TOUCH ||
		    policy->works != ANSWER_YES)
			continue;
		policy->works = ANSWER_NO;
		policy->reason = xstrdup(why->what);
		policy->remedy = xstrdup(why->remedy);
	}
}

/* What would make a run refuse these drives. */
static void check_drives(const struct doctor *doctor, const struct storage *storage,
                         const char *folder, struct notices *problems)
{
	CLEANUP(drive_health_close) struct drive_health health = { 0 };
	const char *root = doctor->machine->root;
	struct error err;

	if (folder && swap_check_folder(root, folder, 0, 0, &err) < 0)
		notice_add(problems, err.remedy, "%s", err.what);
	if (*root)
		return;
	drive_health_open(&health, root, storage, &doctor->profile->cells[0].tiers, NULL);
	if (drive_health_check_heat(&health, &err) < 0 ||
	    drive_health_check_warnings(&health, &err) < 0)
		notice_add(problems, err.remedy, "%s", err.what);
}

/* The drives under test or, if none is named, those that could be, preferring NVMe. */
static int find_drives(const char *root, const char *folder, struct storage *storage,
                       struct error *err)
{
	if (folder)
		return storage_of_folder(root, folder, storage, err);
	storage_of_machine(root, "nvme", storage);
	if (!storage->count)
		storage_of_machine(root, "", storage);
	return 0;
}

int doctor_add_collectors(const struct doctor *doctor, struct diagnosis *diagnosis,
                          struct error *err)
{
	const char *root = doctor->machine->root;
	CLEANUP(storage_free) struct storage storage = { 0 };
	auto_free char *folder = NULL;
	struct collector_target target = { .root = root };
	struct notices *problems = &diagnosis->problems;
	struct error why = { 0 };
	int result;

	if (doctor->ssd)
		folder = *root ? xstrdup(doctor->ssd) : realpath(doctor->ssd, NULL);
	if (doctor->ssd && !folder)
		return fail_input(err, "tiers.ssd: %s is not a folder", doctor->ssd);
	if (find_drives(root, folder, &storage, &why) < 0)
		notice_add(problems, *why.remedy ? why.remedy : "name another folder", "%s",
		           why.what);
	else
		check_drives(doctor, &storage, folder, problems);
	target.storage = storage.count ? &storage : NULL;
	for (const struct collector *const *collector = doctor->collectors; *collector; collector++)
		add_collector(*collector, &target, diagnosis);

	add_verdict(&diagnosis->calls, "call", "io_uring", probe_io_uring(root, &why), &why,
	            problems);
	result = probe_placement(doctor->machine, &why);
	add_verdict(&diagnosis->calls, "call", "mbind", result, &why, problems);
	if (result < 0)
		withdraw_placements(doctor->profile, &why, &diagnosis->policies);
	return 0;
}
