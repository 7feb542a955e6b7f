#include "base/file.h"
#include "cli/run.h"
#include "collectors/collectors.h"
#include "reports/analysis/recommend/contest.h"
#include "reports/analysis/run/run.h"
#include "run/caller.h"
#include "run/manifest.h"
#include "run/notices.h"
#include "run/plan/describe.h"
#include "run/plan/estimate.h"
#include "run/plan/planner.h"
#include "run/resume.h"
#include "run/runner.h"
#include "sys/memory/swap_file.h"
#include "sys/process/host_lock.h"

/* The drive under test. Both are empty if there is none, or if a copy does not lead to one. */
struct target {
	char *folder;
	struct storage storage;
};

static void target_free(struct target *target)
{
	free(target->folder);
	storage_free(&target->storage);
}

static int find_target(const struct plan *plan, struct target *target, struct error *err)
{
	const char *root = plan->machine->root;

	target->folder = *root ? xstrdup(plan->ssd) : realpath(plan->ssd, NULL);
	if (!*root && (!target->folder || !file_is_folder(target->folder))) {
		(void)fail_input(err, "%s is not a folder", plan->ssd);
		return with_remedy(err, "set tiers.ssd to a folder on the drive under test");
	}
	if (storage_of_folder(root, target->folder, &target->storage, err) < 0)
		return *root ? 0 : error_code(err);
	for (size_t i = 0; i < target->storage.count; i++) {
		if (drive_is_memory(target->storage.drives[i].name)) {
			(void)fail_input(err, "%s is on %s, which is memory and not an SSD",
			                 plan->ssd, target->storage.drives[i].name);
			return with_remedy(err, "name a folder on the drive under test");
		}
	}
	return 0;
}

static int blame_ssd(const struct plan *plan, struct error *err)
{
	const struct cell *cell = &plan->profile->cells[0];

	return cell->tiers.ssd ? settings_blame(&cell->tier_settings, "ssd", err)
	                       : with_place(err, "$TIERBENCH_SSD");
}

static int confirm(struct error *err)
{
	char answer[16];

	if (!isatty(STDIN_FILENO)) {
		(void)fail_input(err, "this run changes the system, and there is no terminal to "
		                      "ask for confirmation");
		return with_remedy(err, "add --yes");
	}
	fputs("These changes are undone afterwards, but other programs may run short of memory "
	      "during the run. Go ahead? [y/N] ",
	      stderr);
	if (fgets(answer, sizeof(answer), stdin) && (answer[0] == 'y' || answer[0] == 'Y'))
		return 0;
	return fail_input(err, "stopped; nothing was changed");
}

/* Shows the plan, refuses one that cannot work, and runs the rest. */
static int carry_out(const struct run_arguments *args, struct run *run, struct error *err)
{
	const struct plan *plan = run->plan;
	struct error later;
	int result, status;

	if (args->observes && (plan->changes_system || plan->file_bytes ||
	                       plan->profile->cell_count * plan->profile->run.trials > 1)) {
		(void)fail_input(err, "observe records a job once and changes nothing, so it takes "
		                      "no policy, size, sweep or trial count");
		return with_remedy(
			err,
			"to use those, start the job from a profile with workload.type = command");
	}
	if (args->observes)
		fprintf(stderr, "Observing %s. Press Ctrl-C to end the measurement early.\n",
		        doc_text(plan->cells[0].spec.announce, "observe"));
	else
		describe_plan(args->dry_run ? stdout : stderr, plan, run->storage);
	fflush(stdout);
	TRY(estimate_check_budget(plan, run_written_bytes(&run->manifest->facts), err));
	TRY(caller_check_limit(plan, err));
	if (plan->swap_bytes && run->ssd)
		TRY(swap_check_folder(plan->machine->root, run->ssd, plan->swap_bytes,
		                      plan->profile->run.min_free_bytes + plan->file_bytes, err));
	if (!*plan->machine->root && plan->file_bytes &&
	    file_room_bytes(run->ssd) <
	            (double)(plan->file_bytes + plan->profile->run.min_free_bytes)) {
		(void)fail_host(err, "the data files need %s, and %s has %s free",
		                units_bytes((double)plan->file_bytes).text, run->ssd,
		                units_bytes(file_room_bytes(run->ssd)).text);
		return with_remedy(err,
		                   "free some space, or make the files smaller in the profile");
	}
	if (args->dry_run)
		return STATUS_OK;
	if (plan->changes_system && !args->yes && !text_equal(getenv("TIERBENCH_YES") ?: "", "1"))
		TRY(confirm(err));
	result = run_execute(run, err);
	status = run->recorded
	                 ? cli_finish_result(args->folder, &args->finish, result < 0 ? &later : err)
	                 : 0;
	return result ?: status;
}

static int resume(const struct run_arguments *args, struct run *run, struct plan *plan,
                  struct record *earlier, struct error *err)
{
	bool was_complete = earlier->manifest.facts.status == RUN_COMPLETE;

	TRY(resume_prepare(earlier, plan, run->manifest, err));
	record_drop_trials(earlier);
	run->manifest = &earlier->manifest;
	if (plan->trial_count)
		return carry_out(args, run, err);
	fprintf(stderr, "tierbench: every trial in %s is finished\n", args->folder);
	if (args->dry_run)
		return STATUS_OK;
	if (!was_complete) {
		earlier->manifest.facts.status = RUN_COMPLETE;
		TRY(record_reopen(args->folder, &earlier->manifest, err));
	}
	return cli_finish_result(args->folder, &args->finish, err);
}

static int choose_cells(const char *folder, bool *is_wanted, struct error *err)
{
	CLEANUP(record_free) struct record record = { 0 };
	auto_summary struct summary summary = { 0 };

	TRY(record_open(&record, folder, err));
	TRY(analyse_run(&record, &summary, err));
	contests_choose_cells(&summary, is_wanted);
	return 0;
}

/* `earlier` is NULL unless there is a run to resume. */
static int start_or_resume(const struct run_arguments *args, struct plan *plan,
                           struct record *earlier, struct error *err)
{
	CLEANUP(target_free) struct target target = { 0 };
	CLEANUP(manifest_free) struct manifest fresh = { 0 };
	struct run run = { plan, collectors, .folder = args->folder, .manifest = &fresh,
		           .choose_cells = choose_cells };

	if (plan->ssd && find_target(plan, &target, err) < 0)
		return blame_ssd(plan, err);
	run.ssd = target.folder;
	run.storage = target.storage.count ? &target.storage : NULL;
	fresh = manifest_of_plan(plan, run.storage);
	fresh.facts.command = xstrdup(args->command_line);
	fresh.facts.label = xstrdup(args->label ?: "");
	return earlier ? resume(args, &run, plan, earlier, err) : carry_out(args, &run, err);
}

static void ignore_foreign_topology(void)
{
	for (const char *variable; (variable = topology_foreign_variable());) {
		fprintf(stderr,
		        "tierbench: %s is ignored, because a run must use this machine's real "
		        "topology\n",
		        variable);
		unsetenv(variable);
	}
}

/* Undone before planning, or a killed run's policy would be taken for the machine's own. */
static int take_host(int *lock, struct error *err)
{
	TRY(host_lock_take(lock, err));
	return cli_recover(stderr, err);
}

static void warn_of_journal(void)
{
	CLEANUP(notices_free) struct notices notices = { 0 };

	notices_of_journal(&notices);
	describe_notices(stderr, &notices);
}

int run_here(const struct run_arguments *args, struct profile *profile, struct error *err)
{
	CLEANUP(machine_free) struct machine machine = { 0 };
	CLEANUP(plan_free) struct plan plan = { 0 };
	CLEANUP(record_free) struct record earlier = { 0 };
	auto_free struct earlier_sizes *sizes = NULL;
	auto_free char *remedy = NULL;
	auto_fd int lock = -1;
	auto_fd int claim = -1;
	int result;

	if (!args->dry_run)
		ignore_foreign_topology();
	if (!args->dry_run && !args->observes)
		TRY(take_host(&lock, err));
	else if (!args->sysroot)
		warn_of_journal();
	if (args->resume && !args->dry_run)
		TRY(record_claim(args->folder, &claim, err));
	if (args->resume && !file_is_unused(args->folder))
		TRY(record_open(&earlier, args->folder, err));
	else if (args->resume)
		fprintf(stderr, "tierbench: %s has nothing to resume, so the run starts afresh\n",
		        args->folder);
	TRY(machine_load(args->sysroot ?: "", &machine, err));
	/* Anyone may see what root would do. */
	machine.privileged |= args->dry_run;
	TRY(plan_bind(profile, &machine, err));
	sizes = xcalloc(profile->cell_count, sizeof(*sizes));
	for (size_t i = 0; i < MIN(profile->cell_count, earlier.manifest.cell_count); i++)
		sizes[i] = earlier_sizes_of(&earlier.manifest.cells[i].facts);
	if (args->like && !earlier.folder)
		TRY(like_load(args->like, profile, &machine, sizes, err));
	result = plan_make(
		&plan, &(struct plan_request){ profile, &machine, cli_default_ssd(), sizes }, err);
	if (result == 0)
		return start_or_resume(args, &plan, earlier.folder ? &earlier : NULL, err);
	if (result != PLAN_NEEDS_TIERS || machine.emulated || *machine.root)
		return result;
	remedy = xstrdup(err->remedy);
	return with_remedy(err, "%s%sto run it on emulated tiers: %s", remedy, *remedy ? "; " : "",
	                   args->command_for_lab);
}
