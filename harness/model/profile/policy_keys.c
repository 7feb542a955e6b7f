/* A policy's keys, its knobs aside, and their form in the record. */
#include "base/clock.h"
#include "model/profile/policy.h"

#define AT(field) offsetof(struct policy, field)

const struct option_row policy_options[] = {
	{ "description", OPTION_TEXT, AT(description), .help = "One line for lists and reports" },
	{ "base", OPTION_TEXT, AT(base), .help = "A policy whose keys this one starts from" },
	{ "placement", OPTION_CHOICE, AT(placement), "first-touch",
	  .help = "Where new and swapped-in pages go. Any but first-touch stops promotion",
	  .choices = "first-touch, fast, slow, interleave" },
	{ "weights", OPTION_TEXT, AT(weights), "bandwidth",
	  .help = "For interleave: bandwidth (firmware's; else size), size, or FAST:SLOW pages a "
	          "node" },
	{ "tmo", OPTION_CHOICE, AT(tmo.on), "no",
	  .help = "Reclaim from the worker while its memory pressure is low",
	  .choices = "no, yes" },
	{ "tmo_interval", OPTION_DURATION, AT(tmo.interval_ns), "6s",
	  .help = "Time between its decisions", .min = 100 * NS_PER_MS },
	{ "tmo_reclaim_ratio", OPTION_REAL, AT(tmo.reclaim_ratio), "0.05%",
	  .help = "The share of the worker's memory that one reclaims, at no pressure", .max = 1 },
	{ "tmo_pressure", OPTION_REAL, AT(tmo.pressure), "0.1%",
	  .help = "The share of time stalled at which it reclaims nothing", .min = 1e-6, .max = 1 },
	{ "throttle", OPTION_CHOICE, AT(throttle.on), "no",
	  .help = "Rest between steps while the drive is overloaded", .choices = "no, yes" },
	{ "throttle_queue", OPTION_REAL, AT(throttle.queue), "4",
	  .help = "The mean number of queued writes that it aims to stay under", .min = 1e-3 },
	{ "throttle_write_rate", OPTION_BYTES, AT(throttle.write_bytes_per_s),
	  .help = "The same for bytes a second. Default, or 0: no limit" },
	{ "throttle_max", OPTION_REAL, AT(throttle.pause_max), "50%",
	  .help = "The largest share of its time that training rests", .max = 0.99 },
	{ "damon", OPTION_CHOICE, AT(damon.on), "no",
	  .help = "DAMON moves the worker's cold pages down and its hot ones up",
	  .choices = "no, yes" },
	{ "damon_interval", OPTION_DURATION, AT(damon.interval_ns), "500ms",
	  .help = "Time between its decisions, each from 20 samples", .min = 20 * NS_PER_MS,
	  .max = 600 * NS_PER_S },
	{ "damon_cold_age", OPTION_DURATION, AT(damon.cold_age_ns), "2s",
	  .help = "A region is cold once no sample has found it in use for this long",
	  .max = 86400 * NS_PER_S },
	{ "damon_cpu", OPTION_REAL, AT(damon.cpu_share), "10%",
	  .help = "The share of a core that it may spend on moving pages from each node",
	  .min = 1e-3, .max = 1 },
	{ "hints", OPTION_CHOICE, AT(hints.kind), "no",
	  .help = "What is done for the pages of coming steps: advise is madvise, and move is "
	          "move_pages",
	  .choices = "no, advise, move" },
	{ "hint_ahead", OPTION_DURATION, AT(hints.ahead_ns), "50ms",
	  .help = "How long before their step; at least one step, and at most 1,024", .min = 1,
	  .max = 60 * NS_PER_S },
	{ "hint_after_use", OPTION_CHOICE, AT(hints.after_use), "yes",
	  .help = "Afterwards, mark them cold or move them back", .choices = "no, yes" },
	{ "hint_threads", OPTION_COUNT, AT(hints.threads), "auto",
	  .help = "Threads that do so; auto is one for each 8 that train", .min = 1, .max = 256,
	  .allows_auto = true },
	{ "segment", OPTION_CHOICE, AT(segment.on), "no",
	  .help = "Keep rows in a locked, write-protected store in the slow tier",
	  .choices = "no, yes" },
	{ "segment_share", OPTION_REAL, AT(segment.share), "80%",
	  .help = "Its share of that tier; the rest is the kernel's", .min = 0.01, .max = 0.99 },
	{ "segment_batch", OPTION_REAL, AT(segment.batch_share), "2%",
	  .help = "Its updated rows wait outside it until they are this share of it", .max = 1 },
	{ "managed", OPTION_CHOICE, AT(managed.on), "no",
	  .help = "The worker places each row itself: in the fast tier, the slow one or a log on "
	          "the drive",
	  .choices = "no, yes" },
	{ "managed_segment", OPTION_BYTES, AT(managed.segment_bytes), "128KiB",
	  .help = "That log is written in pieces of this size", .min = 128 * KIB, .max = 64 * MIB },
	{ 0 },
};

static void controllers_to_json(json_t *doc, const struct policy *policy)
{
	json_t *each;

	if (policy->tmo.on) {
		each = doc_object(doc, "tmo");
		doc_set_count(each, "interval_ns", policy->tmo.interval_ns);
		json_object_set_new(each, "reclaim_ratio", json_real(policy->tmo.reclaim_ratio));
		json_object_set_new(each, "pressure", json_real(policy->tmo.pressure));
	}
	if (policy->throttle.on) {
		each = doc_object(doc, "throttle");
		json_object_set_new(each, "queue", json_real(policy->throttle.queue));
		doc_set_count(each, "write_bytes_per_s", policy->throttle.write_bytes_per_s);
		json_object_set_new(each, "max", json_real(policy->throttle.pause_max));
	}
	if (policy->damon.on) {
		each = doc_object(doc, "damon");
		doc_set_count(each, "interval_ns", policy->damon.interval_ns);
		doc_set_count(each, "cold_age_ns", policy->damon.cold_age_ns);
		doc_set_number(each, "cpu", policy->damon.cpu_share);
	}
}

json_t *policy_mechanisms_to_json(const struct policy *policy)
{
	json_t *doc = json_object(), *each;

	controllers_to_json(doc, policy);
	if (policy->hints.kind != HINTS_NO) {
		each = doc_object(doc, "hints");
		doc_set_flag(each, "move", policy->hints.kind == HINTS_MOVE);
		doc_set_count(each, "ahead_ns", policy->hints.ahead_ns);
		doc_set_flag(each, "after_use", policy->hints.after_use);
		if (policy->hints.threads != OPTION_AUTO)
			doc_set_count(each, "threads", policy->hints.threads);
	}
	if (policy->segment.on) {
		each = doc_object(doc, "segment");
		doc_set_number(each, "share", policy->segment.share);
		doc_set_number(each, "batch", policy->segment.batch_share);
	}
	if (policy->managed.on)
		doc_set_count(doc_object(doc, "managed"), "segment_bytes",
		              policy->managed.segment_bytes);
	return doc;
}
