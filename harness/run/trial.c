#include "run/trial.h"

#include "run/arm.h"
#include "run/phases.h"
#include "run/validity.h"
#include "sys/cgroup.h"
#include "sys/swap_file.h"

static json_t *make_job(const struct plan *plan, const struct plan_trial *planned,
                        hwloc_const_bitmap_t all_nodes)
{
	const struct plan_cell *cell = &plan->cells[planned->cell];
	int placement = cell->cell->policy.placement;
	json_t *job = json_pack("{sssssO}", "do", "prepare", "version", TIERBENCH_VERSION,
	                        "workload", cell->spec);

	for (size_t i = 0; i < doc_count(cell->spec, "threads"); i++)
		json_array_append_new(doc_array(job, "cpus"),
		                      json_integer(plan->nodes.cpus[i % plan->nodes.cpu_count]));
	json_object_set_new(job, "fast_nodes", idset_to_json(plan->nodes.fast));
	json_object_set_new(job, "slow_nodes", idset_to_json(plan->nodes.slow));
	doc_set_count(doc_object(job, "placement"), "mode", cell->mode);
	json_object_set_new(doc_object(job, "placement"), "nodes",
	                    idset_to_json(placement == PLACEMENT_FAST   ? plan->nodes.fast
	                                  : placement == PLACEMENT_SLOW ? plan->nodes.slow
	                                                                : all_nodes));
	doc_set_flag(job, "describe", planned->number == 0);
	return job;
}

static int run_worker(struct run *run, const json_t *job, const char *cgroup, json_t *record,
                      struct error *err)
{
	CLEANUP(worker_stop) struct worker_process worker = { .channel = -1 };
	struct collector_target *target = &run->sampler.target;
	int result;

	TRY(worker_start(&worker, run->worker_path, cgroup, err));
	TRY(journal_record_child(&run->journal, worker.pid, err));
	target->cgroup = cgroup;
	target->worker = worker.pid;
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
	auto_json json_t *job = NULL;

	hwloc_bitmap_or(nodes, plan->nodes.fast, plan->nodes.slow);
	job = make_job(plan, planned, nodes);
	if (run->swap_path)
		TRY(swap_file_enable(&run->journal, run->swap_path, err));
	if (run->cgroup_home)
		TRY(cgroup_create(&run->journal, run->cgroup_home, nodes, &cgroup, err));
	arming.cgroup = cgroup;

	/* Sized before arming: a policy that raises the watermarks pays for that out of its tiers.
	 */
	progress_update(&run->progress, "balloons", NAN, NAN);
	TRY(hold_tiers(&run->hold, arming.cell, err));
	TRY(hold_measure(&run->hold, doc_object(record, "tiers"), err));
	TRY(arm_policy(&arming, &run->journal, err));
	if (arm_verify(&arming, doc_object(record, "knobs"), err) == 0) {
		TRY(run_worker(run, job, cgroup, record, err));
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

	/* A guard's reason is the cause of whatever else failed at the same time, but for
	 * corruption. */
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
