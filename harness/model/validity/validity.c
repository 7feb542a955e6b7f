#include "model/validity/validity.h"

#include "model/validity/rules.h"
#include "model/validity/warnings.h"

/*
 * A rule that lacks its readings may be the one that made a trial invalid or, as the first fault
 * ends the search, may never have been tried on it. Either way such a trial stays invalid.
 */
static void judge_status(struct evidence *e, struct trial *trial)
{
	char *reason = NULL;

	for (validity_rule *const *rule = validity_rules; *rule && !reason; rule++) {
		e->is_lacking = false;
		reason = (*rule)(e);
		if (e->is_lacking && trial->status != TRIAL_VALID) {
			free(reason);
			return;
		}
	}
	free(trial->reason);
	trial->reason = reason;
	trial->status = reason ? TRIAL_INVALID : TRIAL_VALID;
}

/* Over the whole trial: promotion, for one, does its work early and then dies down. */
static bool policy_acted(struct evidence *e)
{
	enum activity activity = mechanisms_activity(&e->mechanisms);
	bool is_about_migration = json_object_size(e->trial->knobs) &&
	                          (e->mechanisms.demotes || evidence_balancing(e));

	if (activity != ACTIVITY_UNKNOWN)
		return activity == ACTIVITY_ACTED;
	if (e->cell->placement != PLACEMENT_FIRST_TOUCH ||
	    evidence_over_trial(e, "migrate_bytes") > 0)
		return true;
	return !is_about_migration && evidence_over_trial(e, "swap_out_bytes") > 0;
}

static void judge(const struct manifest *manifest, struct trial *trial)
{
	struct evidence e = evidence_of(manifest, trial);
	struct flags flags = warnings_judge(&e);

	flags_free(&trial->flags);
	trial->flags = flags;
	e.is_lacking = false;
	trial->acted = policy_acted(&e) || (e.is_lacking && trial->acted);
	judge_status(&e, trial);
}

void validity_review(const struct manifest *manifest, struct trial *trial)
{
	const struct trial_readings *readings = &trial->readings;

	if (trial->is_judged && trial->status != TRIAL_ABORTED && !trial->corrupt &&
	    readings->start && readings->begin && readings->end)
		judge(manifest, trial);
}

void validity_judge(const struct manifest *manifest, struct trial *trial)
{
	struct flags of_worker = { 0 };

	trial->status = TRIAL_VALID;
	schema_read(&flags_schema, trial->worker.flags, &of_worker);
	flags_merge(&trial->flags, &of_worker);
	flags_free(&of_worker);
	judge(manifest, trial);
	trial->is_judged = true;
}
