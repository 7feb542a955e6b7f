#include "run/runner.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/file.h"
#include "model/record/record.h"
#include "model/record/survey.h"
#include "run/notices.h"
#include "run/plan/describe.h"
#include "run/plan/warnings.h"
#include "run/trial/trial.h"
#include "sys/devices/scratch.h"
#include "sys/kfile.h"
#include "sys/memory/swap_file.h"
#include "sys/process/cgroup.h"
#include "sys/process/spawn.h"

/* Kept from the result folder's disk, so that there is room for a report if that fills. */
#define RESERVE_BYTES (8 * MIB)
#define OPEN_FILES_MIN 24

/* A folder that is yet to be made will be on the filesystem of the nearest that is there. */
static void guard_folder(struct guard *guard, const char *path)
{
	auto_free char *copy = xstrdup(path);
	char *folder = copy;

	while (!file_is_folder(folder) && strlen(folder) > 1)
		folder = dirname(folder);
	words_add(&guard->folders, "%s", file_is_folder(folder) ? folder : ".");
}

static int watch_guards(void *context, struct error *err)
{
	struct run *run = context;

	card_watch_tick(&run->cards);
	return guard_check(&run->guard, err);
}

static void start_guards(struct run *run)
{
	bool writes_ssd = run->plan->swap_bytes || run->plan->file_bytes;
	CLEANUP(notices_free) struct notices notices = { 0 };

	run->hold = (struct hold){ run->plan, &run->journal, watch_guards, run };
	run->guard =
		(struct guard){ run->plan, &run->hold, .outlasts_signal = run->plan->observes,
		                .written_before_bytes = run_written_bytes(&run->manifest->facts) };
	guard_folder(&run->guard, run->folder);
	if (writes_ssd)
		guard_folder(&run->guard, run->ssd);
	guard_start(&run->guard, writes_ssd ? run->storage : NULL, &notices);
	describe_notices(stderr, &notices);

	notices_of_host(run->plan->machine, &notices);
	plan_notice_left_out(run->plan, &notices);
	for_each(notice, notices.items, notices.count)
		words_add_once(&run->manifest->facts.notices, "%s", notice->message);
}

/* Nothing is changed or created until all that can be refused has been. */
static int begin(struct run *run, struct error *err)
{
	struct manifest *manifest = run->manifest;

	TRY(worker_find(&run->worker_path, err));
	TRY(guard_check(&run->guard, err));
	if (run->plan->changes_system)
		TRY(journal_open(&run->journal, err));
	survey_health("", run->storage, &APPEND(manifest->health, manifest->health_count)->before);
	TRY(manifest->facts.resumed_count ? record_reopen(run->folder, manifest, err)
	                                  : record_create(run->folder, manifest, err));
	if (!manifest->facts.resumed_count)
		TRY(record_claim(run->folder, &run->claim, err));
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
		return fail_errno(err, "cannot lock the main tierbench process in memory");
	progress_init(&run->progress, plan->trial_count);
	return 0;
}

static void show_outcome(struct progress *progress, const struct trial *trial)
{
	auto_free char *outcome = xstrdup(trial_status_name(trial->status));

	if (trial->reason)
		text_append(&outcome, " ", "(%s)", trial->reason);
	else if (flags_text(&trial->flags, FLAG_UNSETTLED))
		text_append(&outcome, " ", "but did not reach a steady state");
	progress_finish_trial(progress, outcome);
}

static int run_one(struct run *run, const struct plan_trial *planned, struct error *err)
{
	auto_free char *name = describe_cell(run->plan, planned->cell);
	auto_trial struct trial trial = { 0 };
	auto_free char *samples = NULL;
	struct error later;
	int result;

	progress_start_trial(&run->progress, name);
	card_watch_begin_trial(&run->cards, name, planned->number);
	result = trial_run(run, planned, &trial, &samples, err);
	card_watch_end_trial(&run->cards);
	show_outcome(&run->progress, &trial);

	if (file_room_bytes(run->folder) < RESERVE_BYTES)
		close_fd(&run->reserve);
	json_object_update(run->manifest->cells[planned->cell].facts.knobs, trial.knobs);
	run->manifest->trial_lines++;
	return record_add_trial(run->folder, &trial, samples, result < 0 ? &later : err) ?: result;
}

/* The plan has every trial that may be needed. Beyond the least, each round is chosen once. */
static int run_all(struct run *run, struct error *err)
{
	const struct plan *plan = run->plan;
	auto_free bool *is_wanted = xcalloc(plan->profile->cell_count, sizeof(*is_wanted));
	bool is_stale = true;
	struct error why;

	card_watch_start(&run->cards, plan, &run->journal, run->folder, run->manifest);
	TRY(set_up(run, err));
	for (size_t i = 0; i < plan->trial_count && guard_check(&run->guard, &why) == 0; i++) {
		const struct plan_trial *planned = &plan->trials[i];
		bool is_optional = planned->number >= plan->profile->run.trials;

		if (is_optional && is_stale && (!i || planned->number != planned[-1].number)) {
			TRY(run->choose_cells(run->folder, is_wanted, err));
			is_stale = false;
		}
		if (is_optional && !is_wanted[planned->cell]) {
			run->progress.trial_count--;
			continue;
		}
		TRY(run_one(run, planned, err));
		is_stale = true;
	}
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
	card_watch_stop(&run->cards);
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
	struct health_session *health = &run->manifest->health[run->manifest->health_count - 1];
	struct run_facts *facts = &run->manifest->facts;
	auto_free char *stop = guard_reason(&run->guard);

	survey_health("", run->storage, &health->after);
	health->has_after = true;
	facts->reason = failure ? xstrdup(failure) : TAKE(stop);
	facts->status = facts->reason ? RUN_PARTIAL : RUN_COMPLETE;
	facts->stopped_by = run->guard.tripped;
	facts->written_bytes = (double)guard_written_bytes(&run->guard);
	facts->duration_ns =
		fmax(facts->duration_ns, 0) + (double)(clock_now_ns() - run->guard.start_ns);
	return record_save_manifest(run->folder, run->manifest, err);
}

/* Collectors keep a descriptor for each CPU, and the usual soft limit is 1,024. */
static int allow_many_files(struct error *err)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) < 0)
		return 0;
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);
	if (files.rlim_max >= OPEN_FILES_MIN)
		return 0;
	(void)fail_host(err, "open files are limited to %d, but a run needs at least %d",
	                (int)files.rlim_max, OPEN_FILES_MIN);
	return with_remedy(err, "raise the hard limit on open files (ulimit -Hn)");
}

int run_execute(struct run *run, struct error *err)
{
	auto_free char *failure = NULL;
	struct error later;
	int result, next;

	TRY(allow_many_files(err));
	signals_catch();
	run->claim = run->reserve = run->accelerator.fd = -1;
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
	close_fd(&run->claim);
	return result ?: next;
}
