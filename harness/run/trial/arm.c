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

/*
 * The kernel tunes how hot a page must be to be promoted, and forgets that only when promotion is
 * turned on. Where it is on already, each trial would inherit the threshold of the one before.
 */
static int turn_promotion_off(struct journal *journal, struct error *err)
{
	const char *path = knob_find("numa_balancing")->path;
	auto_free char *mode = knob_read("", path);

	if (!journal->path || !(strtoul(mode ?: "0", NULL, 10) & BALANCING_PROMOTES))
		return 0;
	return journal_set_knob(journal, path, "0", err);
}

int arm_policy(const struct arming *arming, struct journal *journal, struct error *err)
{
	const struct policy *policy = &arming->cell->cell->policy;
	const struct mechanism_target target = { &arming->cell->mechanisms,
		                                 arming->plan->nodes.of,
		                                 arming->cgroup,
		                                 arming->storage,
		                                 journal,
		                                 .bytes = arming->cell->bytes };

	if (policy_promotes(policy))
		TRY(turn_promotion_off(journal, err));
	for_each(setting, policy->knobs, policy->knob_count)
		TRY(set_knob(arming, setting, journal, err));
	for_each(each, policy->mechanisms, policy->mechanism_count)
		if (each->mechanism->arm)
			TRY(each->mechanism->arm(each->options, &target, err));
	return 0;
}

int arm_verify(const struct arming *arming, json_t *readings, struct error *err)
{
	const struct policy *policy = &arming->cell->cell->policy;

	for_each(setting, policy->knobs, policy->knob_count) {
		const char *name = setting->knob->option.name;
		auto_free char *path = path_of(arming, setting->knob);
		auto_free char *reading = knob_read("", path);

		json_object_set_new(readings, name, reading ? doc_new_text(reading) : json_null());
		if (!knob_holds(setting->knob, reading, setting->value))
			return fail_host(err,
			                 "%s reads '%s', not '%s', so the policy is not in force",
			                 name, reading ?: "nothing", setting->value);
	}
	return 0;
}
