#include "run/notices.h"

#include "run/caller.h"
#include "sys/journal.h"
#include "sys/kfile.h"
#include "sys/memory/swap_areas.h"
#include "sys/process/process.h"

#define BUSY_LOAD_MIN 1.5
#define BUSY_LOAD_SHARE 0.05

static const struct daemon {
	const char *name, *effect;
	const char *remedy;      /* NULL if it is a service of the same name */
	const char *harmless_if; /* a switch of the kernel's, or NULL */
} daemons[] = {
	{ "systemd-oomd",
	  "kill the run or other programs, because the run causes memory pressure" },
	{ "oomd", "kill the run or other programs, because the run causes memory pressure" },
	{ "earlyoom",
	  "kill the run or other programs, when tierbench locks free memory to shrink the tiers" },
	{ "numad", "move the workload's threads and pages, and the memory that is locked to shrink "
	           "the tiers" },
	{ "tuned", "change kernel settings and CPU frequencies" },
	{ "kdamond.0",
	  "reclaim or move pages (it is a thread of DAMON, the kernel's data access monitor); its "
	  "moves count in migrate_other_bytes, not in write amplification",
	  "turn DAMON off for the run",
	  /* damon_stat only looks, and no other DAMON thread can run beside it. */
	  "/sys/module/damon_stat/parameters/enabled" },
};

static bool is_harmless(const char *root, const struct daemon *daemon)
{
	auto_free char *state =
		daemon->harmless_if ? kfile_read(root, "%s", daemon->harmless_if) : NULL;

	return text_same(state, "Y");
}

static void notice_daemons(const char *root, struct notices *notices)
{
	auto_words struct words names = { 0 };
	auto_words struct words running = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(daemons); i++)
		words_add(&names, "%s", daemons[i].name);
	process_find(root, &names, &running);
	for (size_t i = 0; i < ARRAY_SIZE(daemons); i++) {
		auto_free char *stop =
			xasprintf("stop it for the run: systemctl stop %s", daemons[i].name);

		if (words_contain(&running, daemons[i].name) && !is_harmless(root, &daemons[i]))
			notice_add(notices, daemons[i].remedy ?: stop, "%s is running, and may %s",
			           daemons[i].name, daemons[i].effect);
	}
}

void notices_of_host(const struct machine *machine, struct notices *notices)
{
	notice_daemons(machine->root, notices);
	caller_add_notices(machine, notices);
}

void notices_of_swap(const struct machine *machine, struct notices *notices)
{
	CLEANUP(swap_areas_free) struct swap_areas areas = { 0 };
	struct error ignored;

	swap_areas_read(machine->root, &areas, &ignored);
	for (size_t i = 0; i < areas.count; i++)
		if (areas.items[i].priority == SWAP_PRIORITY_MAX &&
		    !strstr(areas.items[i].path, "/tierbench-"))
			notice_add(notices, "give that swap device a lower priority",
			           "the swap on %s has the highest priority, so it would receive "
			           "half of the run's swapped pages and make the trials invalid",
			           areas.items[i].path);
}

void notices_of_journal(struct notices *notices)
{
	if (journal_pending())
		notice_add(notices,
		           "if that run is still in progress, wait for it to end; otherwise run "
		           "'tierbench restore' as root",
		           "another tierbench run has changed this machine's settings and has not "
		           "restored them");
}

void notices_of_load(const struct machine *machine, struct notices *notices)
{
	auto_free char *text = kfile_read(machine->root, "/proc/loadavg");
	double load = strtod(text ?: "0", NULL);

	if (load > fmax(BUSY_LOAD_MIN, BUSY_LOAD_SHARE * (double)machine->topology.cpu_count))
		notice_add(notices,
		           "measure when the machine is idle, because other programs slow the "
		           "workload and most counters are system-wide",
		           "the machine is busy: its load average over the last minute was %.1f",
		           load);
}
