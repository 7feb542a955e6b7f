#include "run/trial/trial.h"

#include "run/trial/arm.h"
#include "run/trial/job.h"
#include "run/trial/phases.h"
#include "run/trial/validity.h"
#include "sys/memory/swap_file.h"
#include "sys/process/cgroup.h"

static int run_worker(struct run *run, const struct plan_trial *planned, const char *cgroup,
                      json_t *record, struct error *err)
{
	CLEANUP(worker_stop) struct worker_process worker = { .channel = -1 };
	auto_json json_t *job = job_make(run->plan, planned, run->ssd, run->folder);
	const json_t *observed = doc_get(job, "workload.observed");
	struct collector_target *target = &run->sampler.target;
	int result;

	target->is_foreign = run->plan->cells[planned->cell].cell->type->is_foreign;
	TRY(worker_start(&worker,
	                 &(struct worker_request){ run->worker_path, cgroup, run->accelerator.fd,
	                                           target->is_foreign },
	                 err));
	TRY(journal_record_child(&run->journal, worker.pid, err));
	target->cgroup = observed ? json_string_value(doc_get(observed, "cgroup")) : cgroup;
	target->worker = observed ? (pid_t)doc_count(observed, "pid") : worker.pid;
	target->address = target->bytes = 0;
	sampler_attach(&run->sampler);
	result = phases_run(run, &worker, job, record, err);
	guard_watch(&run->guard, NULL, NULL);
	return result;
}

static void set_outcome(json_t *record, const char *status, const struct error *err)
{
	auto_free char *reason = error_line(err);

	doc_set_text(record, "status", "%s", status);
	doc_set_text(record, "reason", "%s", reason);
	if (err->status == STATUS_CORRUPTION)
		doc_set_flag(record, "corrupt", true);
}

/* Sets the record's status, unless it fails. */
static int attempt(struct run *run, const struct plan_trial *planned, json_t *record,
                   struct error *err)
{
	const struct plan *plan = run->plan;
	struct arming arming = { plan, &plan->cells[planned->cell], NULL, run->storage };
	auto_bitmap hwloc_bitmap_t nodes = idset_new();
	auto_free char *cgroup = NULL;

	for_each_tier(tier)
		hwloc_bitmap_or(nodes, nodes, plan->nodes.of[tier]);
	if (arming.cell->cell->has_pair)
		idset_add(nodes, arming.cell->cell->pair.memory);
	if (run->swap_path)
		TRY(swap_file_enable(&run->journal, run->swap_path, err));
	if (run->cgroup_home)
		TRY(cgroup_create(&run->journal, run->cgroup_home, nodes, &cgroup, err));
	arming.cgroup = cgroup;
	/* Before the tiers are sized, so that its memory is not taken from them. */
	TRY(background_start(&run->background, &run->journal, err));

	/* Sized before arming: a policy that raises the watermarks pays out of its tiers. */
	progress_update(&run->progress, "balloons", NAN, NAN);
	TRY(hold_tiers(&run->hold, arming.cell, err));
	TRY(hold_measure(&run->hold, doc_object(record, "tiers"), err));
	TRY(arm_policy(&arming, &run->journal, err));
	if (arm_verify(&arming, doc_object(record, "knobs"), err) == 0) {
		TRY(run_worker(run, planned, cgroup, record, err));
		TRY(guard_check_evidence(&run->guard, err));
		if (arm_verify(&arming, doc_object(record, "knobs"), err) == 0)
			return 0;
	}
	set_outcome(record, "invalid", err);
	return 0;
}

static void set_aborted(struct run *run, json_t *record, const struct error *cause)
{
	struct error why;

	/* A guard's reason is the cause of whatever else failed with it, but for corruption. */
	if (guard_check(&run->guard, &why) == 0)
		guard_check_evidence(&run->guard, &why);
	if (!run->guard.tripped || cause->status == STATUS_CORRUPTION) {
		set_outcome(record, "aborted", cause);
		return;
	}
	set_outcome(record, "aborted", &why);
	doc_set_text(record, "stopped_by", "%s", run->guard.tripped);
}

int trial_run(struct run *run, const struct plan_trial *planned, json_t *record, char **samples,
              struct error *err)
{
	size_t depth = journal_depth(&run->journal),
	       sitting = json_array_size(doc_get(run->manifest, "resumed"));
	struct error cause;
	int outcome, result = 0;

	doc_set_count(record, "cell", planned->cell);
	doc_set_count(record, "trial", planned->number);
	if (sitting)
		doc_set_count(record, "sitting", sitting);
	outcome = attempt(run, planned, record, &cause);
	if (outcome == PHASES_INVALID)
		set_outcome(record, "invalid", &cause);
	else if (outcome < 0)
		set_aborted(run, record, &cause);
	background_stop(&run->background);
	*samples = sampler_detach(&run->sampler, record);
	if (run->journal.path)
		result = journal_unwind(&run->journal, depth, err);
	if (!doc_get(record, "status")) {
		/* With the worker and its policy gone, a difference is others' doing. */
		hold_measure(&run->hold, doc_object(record, "tiers_after"), &cause);
		validity_judge(run->plan, &run->plan->cells[planned->cell], run->manifest, record);
	}
	doc_set_count(record, "written_bytes", guard_written_bytes(&run->guard));
	return result;
}
