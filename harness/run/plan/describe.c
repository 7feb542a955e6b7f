#include "run/plan/describe.h"

#include <inttypes.h>

#include "base/units.h"
#include "model/collector.h"
#include "run/card_watch.h"
#include "run/plan/warnings.h"
#include "sys/knob.h"

#define CELLS_LISTED_MAX 24

char *describe_cell(const struct plan *plan, size_t index)
{
	const struct profile *profile = plan->profile;
	const struct cell *cell = &profile->cells[index];
	bool names_policy = !cell->type->is_probe || profile->run.policies.count > 1;
	char *text = xstrdup(names_policy ? cell->policy.name : cell->workload_name);
	const char *key;
	json_t *value;

	if (names_policy && !text_equal(profile->cells[0].workload_name,
	                                profile->cells[profile->cell_count - 1].workload_name))
		text_append(&text, ", ", "%s", cell->workload_name);
	json_object_foreach(cell->params, key, value) {
		if (json_is_string(value))
			text_append(&text, ", ", "%s=%s", strrchr(key, '.') + 1,
			            json_string_value(value));
		else
			text_append(&text, ", ", "%s=%.15g", strrchr(key, '.') + 1,
			            json_number_value(value));
	}
	return text_flatten(text);
}

/* Names and paths are the user's text, so they are kept to their line. */
static PRINTF(3) void say(FILE *out, const char *topic, const char *format, ...)
{
	auto_free char *text = FORMATTED(format);

	fprintf(out, "  %-9s %s\n", topic, text_flatten(text));
}

/* "1 GiB", or "1 GiB to 2 GiB". */
static struct label range_label(struct range range, struct label (*format)(double))
{
	struct label least = format(range.least), most = format(range.most), both;

	if (text_equal(least.text, most.text))
		return least;
	snprintf(both.text, sizeof(both.text), "%.20s to %.20s", least.text, most.text);
	return both;
}

static bool is_capped(const struct plan *plan, enum tier tier)
{
	const struct tier_request *asked = &plan->profile->cells[0].tiers.of[tier];

	return asked->size.share > 0 && asked->max_bytes &&
	       amount_of(&asked->size, plan_available_bytes(plan, tier)) > asked->max_bytes;
}

static void describe_tier(FILE *out, const struct plan *plan, enum tier tier)
{
	const struct tier_request *asked = &plan->profile->cells[0].tiers.of[tier];
	auto_free char *list = idset_text(plan->nodes.of[tier]);
	auto_free char *text = NULL;
	struct range size = { INFINITY, 0 };
	struct label topic;

	if (!*list)
		return;
	for_each(cell, plan->cells, plan->profile->cell_count) {
		double bytes = (double)cell->bytes[tier];

		size = (struct range){ fmin(size.least, bytes), fmax(size.most, bytes) };
	}
	text = xasprintf("node %s: %s", list, range_label(size, units_bytes).text);
	if (plan->holds[tier])
		text_append(
			&text, "; ", "a balloon (locked memory) takes up the other %s",
			units_bytes((double)plan_available_bytes(plan, tier) - size.least).text);
	else if (asked->size.given)
		text_append(&text, ", ", "which the workload limits itself to");
	else
		text_append(&text, " ", "available");
	if (is_capped(plan, tier))
		text_append(
			&text, "; ",
			"tiers.%s caps this size, and --set tiers.%s=1PiB would let it grow to %s",
			tier_key(tier, "_max").text, tier_key(tier, "_max").text,
			units_bytes(
				(double)amount_of(&asked->size, plan_available_bytes(plan, tier)))
				.text);
	if (asked->nodes)
		text_append(&text, " ", "(you named the nodes)");
	if (tier == TIER_POOL &&
	    !nodes_rank_below(&plan->nodes, &plan->machine->topology, TIER_POOL, TIER_SLOW))
		text_append(&text, "; ",
		            "the kernel does not rank the pool below the slow tier, so the pool "
		            "only receives pages when the slow tier is full");
	snprintf(topic.text, sizeof(topic.text), "%.8s tier", tier_key(tier, "").text);
	say(out, topic.text, "%s", text);
}

static void describe_accelerator(FILE *out, const struct plan *plan)
{
	auto_free char *list = idset_text(plan_accelerator_nodes(plan));

	if (plan->accelerator_bytes)
		say(out, "tier 0", "node %s: a row cache of %s%s", list,
		    units_bytes((double)plan->accelerator_bytes).text,
		    hwloc_bitmap_iszero(plan->nodes.accelerator)
		            ? ", standing in for an accelerator's memory"
		            : "");
}

/* Reports the cell that leaves the least memory for other programs. */
static void describe_host_memory(FILE *out, const struct plan *plan)
{
	double available = 0, held = 0, left = INFINITY;
	auto_free char *text = NULL;

	for_each_node(node, &plan->machine->topology)
		available += node->kind == NODE_GPU ? 0 : (double)node->available_bytes;
	for (size_t i = 0; i < plan->trial_count; i++) {
		const struct plan_cell *cell = &plan->cells[plan->trials[i].cell];
		double locked = (double)plan_held_bytes(plan, cell);

		held = fmax(held, locked);
		left = fmin(left, available - locked - (double)plan->accelerator_bytes -
		                          fmin((double)workload_spec_memory_bytes(&cell->spec),
		                               (double)plan_cell_memory_bytes(cell)));
	}
	if (held > 0)
		text = xasprintf("balloons lock up to %s in all", units_bytes(held).text);
	if (left >= MIB)
		text_append(&text, "; ",
		            "%s is left for other programs, on top of what they use now",
		            units_bytes(left).text);
	else
		text_append(&text, "; ",
		            "nothing is left for other programs: they keep what they use now, and "
		            "compete with the workload for more");
	say(out, "memory", "%s", text);
}

static void describe_drives(FILE *out, const struct plan *plan, const struct storage *storage)
{
	for (size_t i = 0; storage && i < storage->count; i++) {
		const struct drive *drive = &storage->drives[i];

		say(out, "drive", "%s: %s, serial %s", drive->name,
		    *drive->model ? drive->model : "unknown model",
		    *drive->serial ? drive->serial : "unknown");
	}
	if (plan->ssd && !storage)
		say(out, "drive",
		    "unknown: the copy of /proc and /sys does not show which drive holds %s",
		    plan->ssd);
	if (plan->swap_bytes)
		say(out, "swap", "a file of %s in %s; the machine's own swap stays on",
		    units_bytes((double)plan->swap_bytes).text,
		    plan->ssd ?: "a folder not yet chosen (a real run needs --set tiers.ssd=DIR)");
}

/* The kernel has several spellings for a switch. A profile's is the one to show. */
static const char *shown_value(const char *value)
{
	if (text_equal_nocase(value, "y") || text_equal(value, "true"))
		return "yes";
	return text_equal_nocase(value, "n") || text_equal(value, "false") ? "no" : value;
}

/* The value to which a cell changes a knob, or NULL if the cell leaves the knob as it is. */
static const char *changed_value(const struct plan *plan, const struct plan_cell *cell,
                                 const struct knob *knob)
{
	const char *value = policy_knob_value(&cell->cell->policy, knob->option.name);

	if (!value || cell->skip_reason ||
	    (knob->scope == KNOB_SYSTEM &&
	     knob_holds(knob, machine_knob(plan->machine, knob), value)))
		return NULL;
	return shown_value(value);
}

/* Appends, for example, "demote and tpp set yes". */
static void append_setters(char **text, const struct plan *plan, const struct knob *knob,
                           const char *value)
{
	auto_words struct words policies = { 0 };
	auto_free char *names = NULL;

	for_each(cell, plan->cells, plan->profile->cell_count)
		if (text_equal(changed_value(plan, cell, knob) ?: "", value))
			words_add_once(&policies, "%s", cell->cell->policy.name);
	for (size_t i = 0; i < policies.count; i++)
		text_append(&names, i + 1 == policies.count ? " and " : ", ", "%s",
		            policies.items[i]);
	text_append(text, "; ", "%s set%s %s", names, policies.count == 1 ? "s" : "", value);
}

static void describe_knob(FILE *out, const struct plan *plan, const struct knob *knob)
{
	const char *now = machine_knob(plan->machine, knob);
	auto_words struct words values = { 0 };
	auto_free char *setters = NULL;

	for_each(cell, plan->cells, plan->profile->cell_count) {
		const char *value = changed_value(plan, cell, knob);

		if (value && *value)
			words_add_once(&values, "%s", value);
	}
	for (size_t i = 0; i < values.count; i++)
		append_setters(&setters, plan, knob, values.items[i]);
	if (setters && now)
		say(out, "setting", "%s is %s now; %s", knob->option.name, shown_value(now),
		    setters);
	else if (setters)
		say(out, "setting", "%s, on the workload's cgroup only: %s", knob->option.name,
		    setters);
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static void describe_changes(FILE *out, const struct plan *plan)
{
	auto_words struct words changes = { 0 };
	auto_free char *list = NULL;
	size_t fixed;

	if (!plan->changes_system) {
		say(out, "changes", "nothing on this machine");
		return;
	}
	words_add(&changes, "creates a cgroup");
	if (plan_holds_any(plan))
		words_add(&changes, "drops the page cache");
	fixed = changes.count;
	for_each(cell, plan->cells, plan->profile->cell_count)
		for (size_t i = 0; !cell->skip_reason && i < cell->mechanisms.changes.count; i++)
			words_add_once(&changes, "%s", cell->mechanisms.changes.items[i]);
	/* The list does not depend on the order of the policies. */
	qsort(changes.items + fixed, changes.count - fixed, sizeof(*changes.items), by_text);
	list = words_join(&changes, ", ");
	say(out, "changes", "%s%s", list, geteuid() ? " (shown as for a run as root)" : "");
	if (plan_holds_any(plan))
		say(out, "setting",
		    "watermark_boost_factor is set to 0 while the balloons are resized");
	if (plan->watermark_scale_factor)
		say(out, "setting",
		    "watermark_scale_factor is set to %" PRIu64
		    ", so that the free-memory watermarks suit the tier sizes rather than the "
		    "whole nodes",
		    plan->watermark_scale_factor);
	for (const struct knob *knob = knobs; knob->option.name; knob++)
		describe_knob(out, plan, knob);
}

static void describe_cells(FILE *out, const struct plan *plan)
{
	size_t count = plan->profile->cell_count;

	for (size_t i = 0; i < MIN(count, CELLS_LISTED_MAX); i++) {
		const struct plan_cell *cell = &plan->cells[i];
		auto_free char *name = describe_cell(plan, i);
		const char *trace = cell->spec.trace_path ?: "";
		uint64_t threads = cell->spec.threads;

		if (cell->skip_reason)
			say(out, "skipped", "%s: %s", name, cell->skip_reason);
		else if (cell->cell->type->is_foreign)
			say(out, "measures", "%s%s", name,
			    cell->cell->type->is_probe
			            ? ""
			            : ": measured until the program exits; the warm-up and "
			              "duration in [run] do not apply");
		else
			say(out, "measures", "%s: %s, %" PRIu64 " thread%s%s%s", name,
			    units_bytes((double)cell->spec.bytes).text, threads,
			    threads == 1 ? "" : "s", *trace ? ", replaying " : "", trace);
		for (size_t r = 0; !cell->skip_reason && r < cell->mechanisms.remarks.count; r++)
			say(out, "", "%s", cell->mechanisms.remarks.items[r]);
	}
	if (count > CELLS_LISTED_MAX)
		fprintf(out, "  and %zu more configurations\n", count - CELLS_LISTED_MAX);
}

/* Never cut short: a profile must not run or reach anything unannounced. */
static void describe_actions(FILE *out, const struct plan *plan)
{
	auto_json json_t *said = json_object();

	for_each(cell, plan->cells, plan->profile->cell_count) {
		const char *topic;
		json_t *text;

		json_object_foreach(cell->spec.announce, topic, text) {
			if (cell->skip_reason || json_object_get(said, doc_text(text, "")))
				continue;
			json_object_set(said, doc_text(text, ""), text);
			say(out, topic, "%s", doc_text(text, ""));
		}
	}
}

static void describe_background(FILE *out, const struct fio_job *job)
{
	if (job)
		say(out, "load", "fio runs %s in the background of every trial, on a file of %s",
		    fio_pattern_name(job->pattern), units_bytes((double)job->file_bytes).text);
}

static void describe_sampling(FILE *out, const struct plan *plan)
{
	const struct run_section *run = &plan->profile->run;
	uint64_t cpus = plan->machine->topology.cpu_count,
		 hz = collector_perf_hz(run->perf_hz, cpus);
	auto_free char *chains = NULL;

	if (run->collectors == COLLECT_ALL)
		chains = xasprintf("; kernel call chains at %" PRIu64 " Hz on %" PRIu64 " CPUs", hz,
		                   cpus);
	say(out, "sampling", "counters every %s; the location of at most %d pages%s",
	    units_duration((double)run->interval_ns).text, RESIDENCY_PAGES_MAX, chains ?: "");
}

static void describe_cards(FILE *out, const struct plan *plan)
{
	const struct cxl_inventory *cxl = &plan->machine->topology.cxl;

	for (size_t i = 0; card_watch_is_possible(plan) && i < cxl->count; i++)
		say(out, "card",
		    "%s, serial %s: its event logs are monitored through a tracefs instance, which "
		    "is removed afterwards",
		    cxl->devices[i].name, cxl->devices[i].serial ?: "unknown");
}

static void describe_estimate(FILE *out, const struct plan *plan, const struct estimate *estimate)
{
	static const char *const names[] = { "balloon",  "fill",    "warm-up", "measure",
		                             "checksum", "swapoff", "total" };
	bool writes = estimate->total.write_bytes.most > 0;

	say(out, "estimate", "time%s%s, for all trials together",
	    plan->machine->emulated ? " on real hardware" : "", writes ? " and SSD writes" : "");
	for (size_t s = 0; s <= STAGES; s++) {
		const struct cost *cost = s < STAGES ? &estimate->stages[s] : &estimate->total;

		if (s < STAGES && cost->ns.most == 0 && cost->write_bytes.most == 0)
			continue;
		if (cost->write_bytes.most > 0)
			fprintf(out, "    %-8s %-20s %s\n", names[s],
			        range_label(cost->ns, units_span).text,
			        range_label(cost->write_bytes, units_bytes).text);
		else
			fprintf(out, "    %-8s %s\n", names[s],
			        range_label(cost->ns, units_span).text);
	}
	say(out, "limits",
	    "the run stops early after %s of writes to all drives (run.write_budget), or after %s "
	    "(run.deadline)",
	    units_bytes((double)plan->profile->run.write_budget_bytes).text,
	    units_span((double)estimate_deadline_ns(plan)).text);
}

void describe_notices(FILE *out, const struct notices *notices)
{
	for_each(notice, notices->items, notices->count)
		say(out, "WARNING", "%s; %s", notice->message, notice->remedy);
}

void describe_plan(FILE *out, const struct plan *plan, const struct storage *storage)
{
	const struct estimate estimate = estimate_plan(plan);
	auto_free char *name = text_flatten(xstrdup(plan->profile->name));
	auto_free char *closed = idset_text(plan->nodes.other_slow);
	CLEANUP(notices_free) struct notices warnings = { 0 };

	fprintf(out, "%s: %s%zu trial%s", name, plan->profile->run.adds_trials ? "up to " : "",
	        plan->trial_count, plan->trial_count == 1 ? "" : "s");
	if (plan->finished_count)
		fprintf(out, " left of %zu", plan->finished_count + plan->trial_count);
	fputs(plan->machine->emulated ? ", in the lab, where times are emulated\n" : "\n", out);
	describe_cells(out, plan);
	describe_actions(out, plan);
	describe_accelerator(out, plan);
	for_each_tier(tier)
		describe_tier(out, plan, tier);
	if (plan->closes_other_slow)
		say(out, "blocked",
		    "node %s: not part of this run, so a balloon fills it to keep demoted pages "
		    "out",
		    closed);
	describe_host_memory(out, plan);
	describe_cards(out, plan);
	describe_drives(out, plan, storage);
	describe_background(out, plan->profile->background);
	describe_changes(out, plan);
	describe_sampling(out, plan);
	describe_estimate(out, plan, &estimate);
	plan_warnings(plan, &estimate, &warnings);
	describe_notices(out, &warnings);
}
