#include "run/runner.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "base/file.h"
#include "model/record/record.h"
#include "run/notices.h"
#include "run/plan/describe.h"
#include "run/trial/trial.h"
#include "sys/devices/health.h"
#include "sys/devices/scratch.h"
#include "sys/kfile.h"
#include "sys/memory/swap_file.h"
#include "sys/process/cgroup.h"
#include "sys/process/spawn.h"

/* Kept from the result folder's disk, so that there is room for a report if that fills. */
#define RESERVE_BYTES (8 * MIB)

/* A folder that is yet to be made will be on the filesystem of the nearest that is there. */
static void guard_folder(struct guard *guard, const char *path)
{
	auto_free char *copy = xstrdup(path);
	char *folder = copy;

	while (!file_is_folder(folder) && strlen(folder) > 1)
		folder = dirname(folder);
	words_add(&guard->folders, "%s", file_is_folder(folder) ? folder : ".");
}

static int watch_guards(void *run, struct error *err)
{
	return guard_check(&((struct run *)run)->guard, err);
}

static void start_guards(struct run *run)
{
	bool writes_ssd = run->plan->swap_bytes || run->plan->file_bytes;
	auto_json json_t *notices = json_array();
	json_t *notice;
	size_t i;

	run->hold = (struct hold){ run->plan, &run->journal, watch_guards, run };
	run->guard =
		(struct guard){ run->plan, &run->hold, .outlasts_signal = run->plan->observes,
		                .written_before_bytes = doc_count(run->manifest, "written_bytes") };
	guard_folder(&run->guard, run->folder);
	if (writes_ssd)
		guard_folder(&run->guard, run->ssd);
	guard_start(&run->guard, writes_ssd ? run->storage : NULL, notices);
	describe_notices(stderr, notices);

	notices_of_host(run->plan->machine, notices);
	json_array_foreach(notices, i, notice)
		doc_append_text(doc_array(run->manifest, "notices"), "%s",
		                doc_text(notice, "message"));
}

/* Counters start again at a reboot, so each sitting has its own two readings. */
static void read_health(struct run *run, bool is_first)
{
	json_t *sittings = doc_array(run->manifest, "health");

	if (is_first)
		json_array_append_new(sittings, json_object());
	health_read("", run->storage,
	            doc_object(json_array_get(sittings, json_array_size(sittings) - 1),
	                       is_first ? "before" : "after"));
}

/* Nothing is changed or created until all that can be refused has been. */
static int begin(struct run *run, struct error *err)
{
	TRY(worker_find(&run->worker_path, err));
	TRY(guard_check(&run->guard, err));
	if (run->plan->changes_system)
		TRY(journal_open(&run->journal, err));
	read_health(run, true);
	TRY(doc_get(run->manifest, "resumed") ? record_reopen(run->folder, run->manifest, err)
	                                      : record_create(run->folder, run->manifest, err));
	/* It has no name, so it goes when we do. Not every filesystem can give one. */
	run->reserve = open(run->folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
	if (run->reserve >= 0)
		fallocate(run->reserve, 0, 0, RESERVE_BYTES);
	return 0;
}

static int set_up(struct run *run, struct error *err)
{
	const struct plan *plan = run->plan;
	const struct run_section *options = &plan->profile->run;
	const struct collector_target target = {
		.root = "",
		.storage = run->storage,
		.perf_hz = options->perf_hz,
		.log_settle_ns = options->log_settle_ns,
	};

	if (plan->changes_system) {
		/* Whoever has to undo it all must not be the OOM killer's choice. */
		kfile_write("/proc/self/oom_score_adj", "-900", err);
		TRY(cgroup_prepare(&run->journal, &run->cgroup_home, err));
	}
	/* The balloons fork early, to inherit as little as they can. They inflate last. */
	TRY(hold_start(&run->hold, err));
	TRY(accelerator_open(&run->accelerator, plan, err));
	if (plan->swap_bytes)
		TRY(swap_file_create(&run->journal, run->ssd, plan->swap_bytes, &run->swap_path,
		                     err));
	if (run->background.job)
		TRY(scratch_create(run->ssd, run->background.job->file_bytes, watch_guards, run,
		                   &run->background.file, err));
	sampler_open(&run->sampler, run->collectors, &target, options->collectors == COLLECT_ALL);
	run->sampler.target.swap_path = run->swap_path;
	if (plan->changes_system && mlockall(MCL_CURRENT | MCL_FUTURE) < 0)
		return fail_errno(err, "cannot lock the supervisor in memory");
	progress_init(&run->progress, plan->trial_count);
	return 0;
}

static int run_one(struct run *run, const struct plan_trial *planned, struct error *err)
{
	auto_free char *name = describe_cell(run->plan, planned->cell);
	json_t *cell = json_array_get(doc_get(run->manifest, "cells"), planned->cell);
	auto_json json_t *trial = json_object();
	auto_free char *samples = NULL;
	auto_free char *outcome = NULL;
	struct error later;
	int result;

	progress_start_trial(&run->progress, name);
	result = trial_run(run, planned, trial, &samples, err);
	outcome = xstrdup(doc_text(trial, "status"));
	if (doc_get(trial, "reason"))
		text_append(&outcome, " ", "(%s)", doc_text(trial, "reason"));
	else if (doc_get(trial, "flags.unsettled"))
		text_append(&outcome, " ", "but not settled");
	progress_finish_trial(&run->progress, outcome);

	if (file_room_bytes(run->folder) < RESERVE_BYTES)
		close_fd(&run->reserve);
	json_object_update(doc_object(cell, "knobs"), doc_get(trial, "knobs"));
	return record_add_trial(run->folder, trial, samples, result < 0 ? &later : err) ?: result;
}

static int run_all(struct run *run, struct error *err)
{
	struct error why;

	TRY(set_up(run, err));
	for (size_t i = 0; i < run->plan->trial_count && guard_check(&run->guard, &why) == 0; i++)
		TRY(run_one(run, &run->plan->trials[i], err));
	return 0;
}

static int tear_down(struct run *run, struct error *err)
{
	int result = 0;

	munlockall();
	close_fd(&run->reserve);
	hold_release(&run->hold);
	accelerator_close(&run->accelerator);
	close_fd(&run->background.file);
	sampler_close(&run->sampler);
	if (run->recorded && run->journal.path)
		result = journal_unwind(&run->journal, 0, err);
	journal_close(&run->journal);
	free(run->swap_path);
	free(run->cgroup_home);
	free(run->worker_path);
	return result;
}

static int close_manifest(struct run *run, const char *failure, struct error *err)
{
	auto_free char *stop = guard_reason(&run->guard);

	read_health(run, false);
	doc_set_text(run->manifest, "status", "%s", failure || stop ? "partial" : "complete");
	if (failure || stop)
		doc_set_text(run->manifest, "reason", "%s", failure ?: stop);
	if (stop)
		doc_set_text(run->manifest, "stopped_by", "%s", run->guard.tripped);
	doc_set_count(run->manifest, "written_bytes", guard_written_bytes(&run->guard));
	doc_add_count(run->manifest, "duration_ns", clock_now_ns() - run->guard.start_ns);
	return record_save_manifest(run->folder, run->manifest, err);
}

int run_execute(struct run *run, struct error *err)
{
	auto_free char *failure = NULL;
	struct error later;
	int result, next;

	signals_catch();
	run->reserve = run->accelerator.fd = -1;
	run->background = (struct background){ run->plan->profile->background, -1, -1 };
	start_guards(run);
	result = begin(run, err);
	run->recorded = result == 0;
	if (run->recorded)
		result = run_all(run, err);
	failure = result < 0 ? error_line(err) : NULL;

	/* That the machine could not be put back matters more than any earlier failure. */
	result = tear_down(run, err) ?: result;
	next = run->recorded ? close_manifest(run, failure, result < 0 ? &later : err) : 0;
	guard_free(&run->guard);
	return result ?: next;
}
