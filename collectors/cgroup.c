/* Memory and I/O charged to the worker's cgroup. memory.stat counts events in pages. */
#include "sys/process/cgroup.h"
#include "collectors/collectors.h"
#include "sys/devices/drive.h"
#include "sys/kfile.h"

static const char *const stat_keys[] = {
	"anon",       "file",       "swapcached", "pagetables", "pgdemote_",
	"pgpromote_", "pgmajfault", "pswp",       "zswp",       NULL,
};
static const char *const event_keys[] = { "high", "max", "oom", NULL };

static uint64_t field_of(const char *line, const char *name)
{
	const char *field = strstr(line, name);

	return field ? strtoull(field + strlen(name), NULL, 10) : 0;
}

/* A device has no line until the cgroup has used it, so here absent does mean zero. */
static void read_io(const struct collector_target *target, json_t *out)
{
	auto_free char *text = kfile_read(target->root, "%s/io.stat", target->cgroup);

	if (!text || !target->storage || !target->storage->top) {
		doc_set_text(doc_object(out, "why"), "write_bytes", "%s",
		             text ? "no drive is under test; set tiers.ssd to a folder on the "
		                    "drive that you want to measure"
		                  : "cgroup2 has no io controller; boot with cgroup_no_v1=all");
		return;
	}
	doc_set_count(out, "read_bytes", 0);
	doc_set_count(out, "write_bytes", 0);
	for_each_line(line, text) {
		const char *fields = text_after(line, target->storage->top);

		if (fields && *fields == ' ') {
			doc_set_count(out, "read_bytes", field_of(fields, " rbytes="));
			doc_set_count(out, "write_bytes", field_of(fields, " wbytes="));
		}
	}
}

static int fail_no_controller(struct error *err)
{
	(void)fail_host(err, "cgroup2 offers no memory controller");
	return with_remedy(err, "boot with cgroup_no_v1=all; under systemd, set Delegate=yes");
}

static int probe(const struct collector_target *target, struct error *err)
{
	if (!cgroup_offers(target->root, "memory"))
		return fail_no_controller(err);
	if (*target->root || geteuid() == 0)
		return 0;
	(void)fail_host(err, "the workload gets its own cgroup only when tierbench runs as root");
	return with_remedy(err, "run as root");
}

static int read_cgroup(UNUSED void *state, const struct collector_target *target,
                       enum reading reading, json_t *out, struct error *err)
{
	auto_free char *stat = NULL;
	auto_free char *events = NULL;

	if (!target->cgroup)
		return fail_no_cgroup(err);
	if (!kfile_exists(target->root, "%s/memory.current", target->cgroup))
		return fail_no_controller(err);
	doc_set_number(out, "memory_bytes",
	               kfile_number(target->root, "%s/memory.current", target->cgroup));
	doc_set_number(out, "swap_bytes",
	               kfile_number(target->root, "%s/memory.swap.current", target->cgroup));
	read_io(target, out);
	if (reading == READING_SAMPLE)
		return 0;
	stat = xasprintf("%s/memory.stat", target->cgroup);
	events = xasprintf("%s/memory.events", target->cgroup);
	TRY(kfile_read_pairs(target->root, stat, stat_keys, doc_object(out, "stat"), err));
	return kfile_read_pairs(target->root, events, event_keys, doc_object(out, "events"), err);
}

const struct collector cgroup_collector = {
	.name = "cgroup",
	.help = "Memory, swap and I/O charged to the worker",
	.probe = probe,
	.read = read_cgroup,
};
