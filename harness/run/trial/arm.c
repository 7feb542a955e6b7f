#include "run/trial/arm.h"

#include "sys/kfile.h"
#include "sys/knob.h"

static char *path_of(const struct arming *arming, const struct knob *knob)
{
	return knob->scope == KNOB_SYSTEM ? xstrdup(knob->path)
	                                  : xasprintf("%s/%s", arming->cgroup, knob->path);
}

static int set_knob(const struct arming *arming, const struct policy_knob *setting,
                    struct journal *journal, struct error *err)
{
	auto_free char *path = path_of(arming, setting->knob);
	auto_free char *reading = knob_read("", path);
	auto_free char *limit = NULL;

	if (knob_holds(setting->knob, reading, setting->value))
		return 0;
	if (!journal->path)
		return fail_host(err, "%s changed after the run was planned", path);
	if (setting->knob->scope == KNOB_SYSTEM)
		return journal_set_knob(journal, path, setting->value, err);
	/* These go when the cgroup does, and that is in the journal. */
	if (setting->knob->scope == KNOB_CGROUP_IO)
		limit = xasprintf("%s wbps=%s", arming->storage->top, setting->value);
	return kfile_write(path, limit ?: setting->value, err);
}

static int set_weights(hwloc_const_bitmap_t nodes, unsigned int weight, struct journal *journal,
                       struct error *err)
{
	auto_free char *value = xasprintf("%u", weight);

	for_each_id(node, nodes) {
		auto_free char *path = xasprintf(PAGES_WEIGHTS_FOLDER "/node%d", node);

		TRY(journal_set_knob(journal, path, value, err));
	}
	return 0;
}

/* Newer kernels have a switch for automatic weights, which writing a weight turns off. */
static int record_automatic_weights(struct journal *journal, struct error *err)
{
	auto_words struct words switches = { 0 };
	auto_free char *old = NULL;

	kfile_glob(&switches, "", PAGES_WEIGHTS_FOLDER "/*auto*");
	old = switches.count ? knob_read("", switches.items[0]) : NULL;
	return old ? journal_record(journal, CHANGE_KNOB, switches.items[0], old, err) : 0;
}

int arm_policy(const struct arming *arming, struct journal *journal, struct error *err)
{
	const struct plan_cell *cell = arming->cell;
	const struct policy *policy = &cell->cell->policy;

	for (size_t i = 0; i < policy->knob_count; i++)
		TRY(set_knob(arming, &policy->knobs[i], journal, err));
	if (cell->mode != PAGES_WEIGHTED_INTERLEAVE)
		return 0;
	TRY(record_automatic_weights(journal, err));
	TRY(set_weights(arming->plan->nodes.of[TIER_FAST], cell->fast_weight, journal, err));
	return set_weights(arming->plan->nodes.of[TIER_SLOW], cell->slow_weight, journal, err);
}

int arm_verify(const struct arming *arming, json_t *readings, struct error *err)
{
	const struct policy *policy = &arming->cell->cell->policy;

	for (const struct policy_knob *setting = policy->knobs;
	     setting < policy->knobs + policy->knob_count; setting++) {
		const char *name = setting->knob->option.name;
		auto_free char *path = path_of(arming, setting->knob);
		auto_free char *reading = knob_read("", path);

		json_object_set_new(readings, name, reading ? doc_new_text(reading) : json_null());
		if (!knob_holds(setting->knob, reading, setting->value))
			return fail_host(err, "%s reads '%s', not '%s': the policy is not in force",
			                 name, reading ?: "nothing", setting->value);
	}
	return 0;
}
