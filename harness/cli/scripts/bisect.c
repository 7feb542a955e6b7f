/* tierbench bisect: judges one commit for git bisect run. */
#include "base/doc.h"
#include "cli/scripts/script.h"

/* The exit statuses that git understands. It would take any other failure for a bad commit. */
enum bisect_answer {
	BISECT_GOOD = 0,
	BISECT_BAD = 1,
	BISECT_CANNOT_TELL = 125,
	BISECT_ABORT = 128,
};

struct bisection {
	struct script script;
	const char *good, *prepare, *via, *remote_program, *release, *keep;
	const char *gate, *threshold, *history;
	char *commit, *result;
};

/* The first words of a comparison with the good result. */
#define COMPARING(bisection)                                                                       \
	(bisection)->script.program, "compare", IF_GIVEN("--gate", (bisection)->gate),             \
		IF_GIVEN("--threshold", (bisection)->threshold),                                   \
		IF_GIVEN("--history", (bisection)->history), (bisection)->good

static void bisection_free(struct bisection *bisection)
{
	script_free(&bisection->script);
	free(bisection->commit);
	free(bisection->result);
}

/* Returns the exit status of the run, here or on the test host. */
static int measure(const struct bisection *bisection, const char *log, struct error *err)
{
	const struct script *script = &bisection->script;
	auto_free char *job = xasprintf("%s.job", bisection->result);
	auto_free char *archive = xasprintf("%s.tar", bisection->result);
	auto_words struct words options = { 0 };
	auto_words struct words argv = { 0 };

	WORDS_ADD(&options, "--set", SCRIPT_TRIALS, "--label", bisection->commit);
	if (!bisection->via) {
		WORDS_ADD(&argv, STEP("without_input"), script->program, "run", "--yes", "--like",
		          bisection->good);
		words_extend(&argv, &options);
		words_extend(&argv, &script->run_options);
		WORDS_ADD(&argv, "-o", bisection->result, "--", script->profile);
		return step_run_logged(&argv, log);
	}
	TRY(script_pack_job(script, job, bisection->remote_program, bisection->good, &options,
	                    err));
	WORDS_ADD(&argv, STEP("send_job"), bisection->via, job, archive);
	step_run_logged(&argv, log);
	if (RUN(STEP("unpack_result"), archive, bisection->result))
		return STATUS_CANNOT_RUN;
	return (int)script_take_status(bisection->result);
}

static bool ran_on(const char *result, const char *release)
{
	auto_free char *path = xasprintf("%s/summary.json", result);
	auto_json json_t *summary = json_load_file(path, 0, NULL);

	return *release && text_equal(doc_text(summary, "platform.kernel"), release);
}

static enum bisect_answer judge(const struct bisection *bisection, int run_status)
{
	const char *commit = bisection->commit, *result = bisection->result;
	auto_free char *release = NULL;
	int compared;

	if (run_status == STATUS_BAD_INPUT)
		return CONCLUDE(BISECT_ABORT, "stopping the bisection, because 'tierbench run' "
		                              "rejected the profile or an option");
	if (!script_has_summary(result))
		return CONCLUDE(BISECT_CANNOT_TELL,
		                "skipping %s, because its run produced no result", commit);
	if (bisection->release &&
	    RUN_READING(&release, STEP("without_input"), "sh", "-c", bisection->release))
		return CONCLUDE(BISECT_CANNOT_TELL,
		                "skipping %s, because the --release command failed", commit);
	if (bisection->release && !ran_on(result, release))
		return CONCLUDE(BISECT_CANNOT_TELL,
		                "skipping this commit, because the run was not on Linux %s",
		                release);

	compared = RUN(COMPARING(bisection), result, "--strict");
	if (run_status == STATUS_CORRUPTION || compared == STATUS_CORRUPTION ||
	    compared == STATUS_CHECK_FAILED)
		return CONCLUDE(BISECT_BAD, "%s is bad; see %s", commit, result);
	if (compared == STATUS_OK && script_has_answered(run_status))
		return CONCLUDE(BISECT_GOOD, "%s is good; see %s", commit, result);
	if (compared == STATUS_BAD_INPUT)
		return CONCLUDE(
			BISECT_ABORT,
			"stopping the bisection, because 'tierbench compare' rejected its input");
	return CONCLUDE(BISECT_CANNOT_TELL, "cannot tell whether %s is good or bad; see %s", commit,
	                result);
}

static int try_commit(struct bisection *bisection, struct error *err)
{
	auto_free char *log = NULL;
	auto_free char *kept_log = NULL;
	int status;

	if (RUN_READING(&bisection->commit, STEP("print_commit")) ||
	    RUN_READING(&bisection->result, STEP("make_result_folder"), bisection->commit,
	                bisection->keep))
		return fail_host(err, "cannot make a folder for the result");
	if (bisection->prepare && RUN(STEP("without_input"), "sh", "-c", bisection->prepare))
		return CONCLUDE(BISECT_CANNOT_TELL,
		                "skipping %s, because the --prepare command failed",
		                bisection->commit);

	log = xasprintf("%s.log", bisection->result);
	kept_log = xasprintf("%s/run.log", bisection->result);
	status = measure(bisection, log, err);
	TRY(status);
	if (rename(log, kept_log) < 0)
		return fail_errno(err, "cannot keep %s", log);
	if (!signals_caught())
		status = (int)judge(bisection, status);
	return signals_caught() ? fail_host(err, "interrupted") : status;
}

static int bisect(const struct command *self, char **argv, struct error *err)
{
	CLEANUP(bisection_free) struct bisection bisection = { .remote_program = "tierbench" };
	const struct flag flags[] = {
		{ "prepare", "COMMAND",
		  "A shell command that builds the kernel and, on real hardware, boots the test "
		  "host into it",
		  .value = &bisection.prepare },
		{ "via", "COMMAND",
		  "Run the profile on another host through this command, such as 'ssh root@host'",
		  .value = &bisection.via },
		{ "program", "COMMAND",
		  "With --via, the command that starts tierbench on that host. Default: tierbench",
		  .value = &bisection.remote_program },
		{ "release", "COMMAND",
		  "A shell command that prints the expected kernel release, such as 'make -s "
		  "kernelrelease'. The commit is skipped if another kernel ran",
		  .value = &bisection.release },
		{ "gate", "METRIC,...",
		  AS_FOR_COMPARE ". With fewer metrics, fewer commits are inconclusive",
		  .value = &bisection.gate },
		{ "threshold", "SHARE",
		  "The relative change that separates good from bad. Use about half of the "
		  "regression",
		  .value = &bisection.threshold },
		{ "history", "DIR", AS_FOR_COMPARE, .value = &bisection.history },
		{ "keep", "DIR",
		  "Keep the results in this folder. Default: tierbench-bisect in the repository's "
		  ".git folder",
		  .value = &bisection.keep },
		{ 0 },
	};

	TRY(script_parse(&bisection.script, self, argv, flags, 1, err));
	bisection.good = bisection.script.operands.items[0];
	if (access(bisection.good, F_OK) < 0)
		return fail_input(err, "there is no result %s", bisection.good);
	if (RUN(STEP("without_output"), COMPARING(&bisection), bisection.good) == STATUS_OK)
		return try_commit(&bisection, err);
	(void)fail_input(err, "cannot use %s as the good result: nothing can be judged against it",
	                 bisection.good);
	return with_remedy(err, "to see why, compare it with itself using 'tierbench compare'");
}

const struct command bisect_command = {
	.name = "bisect",
	.usage = "[OPTION...] GOOD PROFILE [RUN-OPTION...]",
	.summary = "Judge one commit as good or bad, for 'git bisect run'",
	.description =
		"Runs PROFILE with 10 trials and compares the result with GOOD, a result of the "
		"same profile from a good commit. The options below go before GOOD; any after "
		"PROFILE are passed to 'tierbench run'. It does not ask before changing the "
		"system. The examples are for a kernel tree in which you have started a bisection.",
	.exit_statuses = "0 if the commit is good, 1 if it is bad, 125 if it cannot be judged (git "
			 "skips it), and 128 for bad input (git stops the bisection).",
	.examples = "# Build each commit and boot it in the lab. ../good is a lab result from a "
		    "good commit.\n"
		    "git bisect run tierbench bisect --prepare 'make -j32 olddefconfig bzImage "
		    "modules' \\\n"
		    "  --gate waf_ssd --threshold 10% ../good meltdown --lab-kernel .\n"
		    "# Test on another machine, which your own script boots into each kernel.\n"
		    "git bisect run tierbench bisect --prepare ../boot-test-host.sh --via 'ssh "
		    "root@test-host' \\\n"
		    "  --release 'make -s kernelrelease' ../good meltdown --set "
		    "tiers.ssd=/mnt/scratch\n",
	.run = bisect,
	.error_status = BISECT_ABORT,
};
