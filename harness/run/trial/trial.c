#include "run/trial/trial.h"

#include "model/validity/validity.h"
#include "run/caller.h"
#include "run/trial/arm.h"
#include "run/trial/job.h"
#include "run/trial/phases.h"
#include "run/trial/scratch_folder.h"
#include "sys/memory/swap_file.h"
#include "sys/process/cgroup.h"

static int run_worker(struct run *run, const struct plan_trial *planned, const char *cgroup,
                      struct trial *trial, struct error *err)
{
	CLEANUP(scratch_folder_remove) char *scratch = NULL;
	CLEANUP(worker_stop) struct worker_process worker = { .channel = -1 };
	CLEANUP(job_free) struct job job = job_make(run->plan, planned, run->ssd, run->folder);
	const struct plan_cell *cell = &run->plan->cells[planned->cell];
	const struct observed_job *observed = cell->spec.observed;
	struct collector_target *target = &run->sampler.target;
	int result;

	TRY(scratch_folder_make(run, &job, &scratch, err));
	job.scratch = text_copy(scratch);
	target->is_foreign = cell->cell->type->is_foreign;
	TRY(worker_start(&worker,
	                 &(struct worker_request){ run->worker_path, cgroup, run->accelerator.fd,
	                                           target->is_foreign },
	                 err));
	TRY(journal_record_child(&run->journal, worker.pid, err));
	target->cgroup = observed ? observed->cgroup : cgroup;
	target->worker = observed ? (pid_t)observed->pid : worker.pid;
	target->address = target->bytes = 0;
	sampler_attach(&run->sampler);
	result = phases_run(run, &worker, &job, trial, err);
	guard_watch(&run->guard, NULL, NULL);
	return result;
}

static int verify_policy(const struct arming *arming, struct trial *trial, struct error *err)
{
	trial->knobs = trial->knobs ?: json_object();
	return arm_verify(arming, trial->knobs, err) < 0 ? PHASE_INVALID : 0;
}

/* Fails with PHASE_INVALID where the trial is sure not to count. */
static int attempt(struct run *run, const struct plan_trial *planned, struct trial *trial,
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
	caller_flag_trial(plan, arming.cell, run->cgroup_home, &trial->flags);
	/* Before the tiers are sized, so that its memory is not taken from them. */
	TRY(background_start(&run->background, &run->journal, err));

	/* Sized before arming: a policy that raises the watermarks pays out of its tiers. */
	progress_update(&run->progress, "balloons", NAN, NAN);
	TRY(hold_tiers(&run->hold, arming.cell, err));
	TRY(hold_measure(&run->hold, &trial->tiers, err));
	TRY(arm_policy(&arming, &run->journal, err));
	TRY(verify_policy(&arming, trial, err));
	TRY(run_worker(run, planned, cgroup, trial, err));
	TRY(guard_check_evidence(&run->guard, err));
	return verify_policy(&arming, trial, err);
}

static void set_outcome(struct trial *trial, enum trial_status status, const struct error *cause)
{
	trial->status = status;
	trial->reason = error_line(cause);
	trial->corrupt = cause->status == STATUS_CORRUPTION;
}

static void set_aborted(struct run *run, struct trial *trial, const struct error *cause)
{
	struct error why;

	/* A guard's reason is the cause of whatever else failed with it, but for corruption. */
	if (guard_check(&run->guard, &why) == 0)
		guard_check_evidence(&run->guard, &why);
	if (!run->guard.tripped || cause->status == STATUS_CORRUPTION) {
		set_outcome(trial, TRIAL_ABORTED, cause);
		return;
	}
	set_outcome(trial, TRIAL_ABORTED, &why);
	trial->stopped_by = run->guard.tripped;
}

int trial_run(struct run *run, const struct plan_trial *planned, struct trial *trial,
              char **samples, struct error *err)
{
	size_t depth = journal_depth(&run->journal);
	uint64_t earlier_stalls = run->guard.health.stalls;
	struct error cause;
	int outcome, result = 0;

	schema_read(&trial_schema, NULL, trial);
	trial->cell = planned->cell;
	trial->number = planned->number;
	trial->session = run->manifest->facts.resumed_count;
	outcome = attempt(run, planned, trial, &cause);
	/* A command can fill a disk between two checks, and take the report's room. */
	guard_make_due(&run->guard, STOP_DISK_SPACE);
	if (outcome == PHASE_INVALID)
		set_outcome(trial, TRIAL_INVALID, &cause);
	else if (outcome < 0)
		set_aborted(run, trial, &cause);
	trial->drive_stalls = run->guard.health.stalls - earlier_stalls;
	background_stop(&run->background);
	*samples = sampler_detach(&run->sampler, trial);
	if (run->journal.path)
		result = journal_unwind(&run->journal, depth, err);
	if (outcome == 0) {
		/* With the worker and its policy gone, a difference is others' doing. */
		hold_measure(&run->hold, &trial->tiers_after, &cause);
		validity_judge(run->manifest, trial);
	}
	trial->written_bytes = guard_written_bytes(&run->guard);
	return result;
}
