/* tierbench nightly: one night's run, kept in a store and judged against the baseline there. */
#include <fcntl.h>
#include <sys/file.h>
#include <time.h>

#include "base/file.h"
#include "cli/scripts/script.h"

enum pin {
	PIN_NOT,
	PIN_INSTEAD,
	PIN_ALSO,
};

struct night {
	struct script script;
	const char *store, *gate, *threshold;
	int pin;
	bool is_strict, on_any_machine;
	long prune_s; /* 0 keeps all samples */

	int lock;
	char name[32], *folder, *baseline;
};

/* The first words of a command that judges. */
#define JUDGING(night, command)                                                                    \
	(night)->script.program, (command), IF_GIVEN("--gate", (night)->gate),                     \
		IF_GIVEN("--threshold", (night)->threshold)

static void night_free(struct night *night)
{
	script_free(&night->script);
	close_fd(&night->lock);
	free(night->folder);
	free(night->baseline);
}

/* Locks the store, and names the night by a second that no other there has. */
static int take_store(struct night *night, struct error *err)
{
	if (file_make_folders(night->store, 0777, err) < 0)
		return as_input_error(err);
	night->lock = open(night->store, O_RDONLY | O_CLOEXEC);
	if (night->lock < 0)
		return fail_errno(err, "cannot open the store %s", night->store);
	if (flock(night->lock, LOCK_EX | LOCK_NB) < 0)
		return fail_host(err, "another run is using %s", night->store);

	for (;; sleep(1)) {
		time_t now = time(NULL);

		strftime(night->name, sizeof(night->name), "%Y-%m-%d_%H%M%S", gmtime(&now));
		if (faccessat(night->lock, night->name, F_OK, 0) < 0)
			break;
	}
	night->folder = xasprintf("%s/%s", night->store, night->name);
	return 0;
}

static void begin_run_command(const struct night *night, struct words *argv)
{
	WORDS_ADD(argv, night->script.program, "run", "--yes", "--set", SCRIPT_TRIALS,
	          night->on_any_machine ? NULL : "--require-slow-tier");
	if (night->pin != PIN_INSTEAD && access(night->baseline, F_OK) == 0)
		WORDS_ADD(argv, "--like", night->baseline);
	words_extend(argv, &night->script.run_options);
}

static int show_plan(const struct night *night)
{
	auto_words struct words argv = { 0 };

	begin_run_command(night, &argv);
	WORDS_ADD(&argv, "--", night->script.profile);
	return step_run(NULL, (const char *const *)argv.items, argv.count);
}

static int measure(const struct night *night)
{
	auto_free char *log = xasprintf("%s/.log", night->store);
	auto_words struct words argv = { 0 };
	int status;

	begin_run_command(night, &argv);
	WORDS_ADD(&argv, "-o", night->folder, "--", night->script.profile);
	status = step_run_logged(&argv, log);
	RUN(STEP("keep_night"), night->store, night->name, log);
	return status;
}

static int judge(const struct night *night)
{
	if (access(night->baseline, F_OK) < 0)
		return CONCLUDE(STATUS_CANNOT_RUN,
		                "there is no baseline, so nothing was judged; make one with --pin");
	return RUN(STEP("compare_night"), night->folder, JUDGING(night, "compare"), night->baseline,
	           night->folder, "--history", night->store, night->is_strict ? "--strict" : NULL);
}

static int pin(const struct night *night, int run_status)
{
	bool adds = night->pin == PIN_ALSO && access(night->baseline, F_OK) == 0;

	if (run_status != STATUS_OK)
		return CONCLUDE(run_status, "the run exited %d, so the baseline stays as it is",
		                run_status);
	if (adds && script_has_summary(night->baseline))
		return CONCLUDE(STATUS_BAD_INPUT,
		                "cannot add to %s, because it is itself one run; move its files "
		                "into a subfolder first",
		                night->baseline);
	if (adds &&
	    !script_has_answered(RUN(JUDGING(night, "compare"), night->baseline, night->folder)))
		return CONCLUDE(
			STATUS_CANNOT_RUN,
			"this run cannot be compared with the baseline, so it is not added");
	if (RUN(STEP(adds ? "add_to_baseline" : "replace_baseline"), night->store, night->name))
		return STATUS_CANNOT_RUN;
	return CONCLUDE(STATUS_OK, "%s is pinned in %s", night->name, night->baseline);
}

/* Prunes the store and rebuilds its dashboard. Returns whether both worked. */
static bool tend_store(const struct night *night)
{
	auto_free char *age = xasprintf("%ld", night->prune_s);
	auto_free char *page = xasprintf("%s/index.html", night->store);
	bool worked = !night->prune_s || RUN(STEP("prune_samples"), night->store, age) == 0;

	if (script_has_summary(night->folder) || access(page, F_OK) == 0) {
		worked &= RUN(STEP("rebuild_dashboard"), page, JUDGING(night, "trend"),
		              night->store) == 0;
		warnx("the dashboard is %s", page);
	}
	return worked;
}

/* Whatever its run's status, a night that did not finish, or was not kept, is never green. */
static enum exit_status run_night(const struct night *night)
{
	int run_status = measure(night);
	enum exit_status status = script_worst(STATUS_OK, run_status);
	bool is_whole = !signals_caught() && script_has_summary(night->folder);

	if (is_whole) {
		is_whole = RUN(STEP("export_figures"), night->script.program, night->folder) == 0;
		status = script_worst(status, night->pin ? pin(night, run_status) : judge(night));
	}
	is_whole &= tend_store(night);
	return script_worst(status, is_whole ? STATUS_OK : STATUS_CANNOT_RUN);
}

static int nightly(const struct command *self, char **argv, struct error *err)
{
	CLEANUP(night_free) struct night night = { .lock = -1 };
	const char *prune = NULL;
	const struct flag flags[] = {
		{ "pin", NULL, "Make this run the baseline, replacing the current one",
		  .choice = &night.pin, .chosen = PIN_INSTEAD },
		{ "pin-also", NULL,
		  "Add this run to the baseline. Reboot first, so that the baseline includes the "
		  "variation between boots",
		  .choice = &night.pin, .chosen = PIN_ALSO },
		{ "prune", "AGE", "Delete the raw samples of nights older than this, such as 30d",
		  .value = &prune },
		{ "gate", "METRIC,...", AS_FOR_COMPARE, .value = &night.gate },
		{ "threshold", "SHARE", AS_FOR_COMPARE, .value = &night.threshold },
		{ "strict", NULL, AS_FOR_COMPARE, .present = &night.is_strict },
		{ "any-machine", NULL, "Run even on a machine that has no slow tier",
		  .present = &night.on_any_machine },
		{ 0 },
	};
	int status;

	TRY(script_parse(&night.script, self, argv, flags, 1, err));
	night.store = night.script.operands.items[0];
	night.baseline = xasprintf("%s/baseline", night.store);
	if (prune)
		TRY(script_parse_time("--prune", prune, &night.prune_s, err));
	status = RUN(JUDGING(&night, "compare"), "--check-options");
	if (status != STATUS_OK)
		return (int)script_worst(STATUS_CANNOT_RUN, status);
	if (words_contain(&night.script.run_options, "--dry-run"))
		return show_plan(&night);
	TRY(take_store(&night, err));
	return (int)run_night(&night);
}

const struct command nightly_command = {
	.name = "nightly",
	.usage = "[OPTION...] STORE PROFILE [RUN-OPTION...]",
	.summary = "Run a profile, compare it with a baseline, and update a dashboard",
	.description = "Runs PROFILE with 10 trials and saves the result in the folder STORE. It "
		       "then compares the result with the baseline in STORE, and rebuilds the "
		       "dashboard, STORE/index.html. Make the first baseline with --pin. The "
		       "options below go before STORE; any after PROFILE are passed to 'tierbench "
		       "run'. It does not ask before changing the system.",
	.exit_statuses = "0 if nothing got worse, 1 for a regression or a failed check, 2 for bad "
			 "input, 3 if the machine could not run the profile or there is no "
			 "baseline, and 4 for data corruption.",
	.examples =
		"# Make a baseline, on any machine.\n"
		"tierbench nightly --pin --any-machine store quick\n"
		"# Each night, compare with it, and delete raw samples that are over 30 days old.\n"
		"tierbench nightly --prune 30d --any-machine store quick\n",
	.run = nightly,
};
