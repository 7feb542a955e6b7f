/* tierbench run */
#include <time.h>

#include "base/file.h"
#include "cli/run.h"
#include "model/record/record.h"
#include "sys/process/spawn.h"
#include "workloads/types.h"

void run_arguments_free(struct run_arguments *args)
{
	words_free(&args->operands);
	words_free(&args->sets);
	lab_free(&args->lab);
	free(args->command_line);
	free(args->command_for_lab);
	free(args->folder);
}

static int parse_arguments(const struct command *self, char **argv, struct run_arguments *args,
                           struct error *err)
{
	const struct flag flags[] = {
		{ "output", "DIR",
		  "Write the result to this folder, which must be new or empty. Default: "
		  "results/PROFILE-TIME",
		  'o', .value = &args->output },
		{ "set", "SECTION.KEY=VALUE",
		  "Override a key of the profile; may be repeated. 'tierbench list options' shows "
		  "the keys",
		  .values = &args->sets },
		{ "label", "TEXT", "Save this note with the result", .value = &args->label },
		{ "redact", NULL, "Leave the host name and all serial numbers out of the reports",
		  .present = &args->finish.redacts },
		VERBOSE_FLAG(args->finish.is_verbose),
		STRICT_FLAG(args->finish.is_strict),
		{ "yes", NULL, "Do not ask before changing the system", 'y',
		  .present = &args->yes },
		{ "resume", NULL, "Continue the stopped run in the folder that -o names",
		  .present = &args->resume },
		{ "like", "DIR",
		  "Use the same tier and workload sizes as this earlier result, so that the two "
		  "can be compared",
		  .value = &args->like },
		{ "require-slow-tier", NULL,
		  "Exit 3 if the machine has no slow tier, even if the profile does not need one",
		  .present = &args->requires_slow_tier },
		{ "dry-run", NULL,
		  "Print the plan and stop, without changing anything. With --lab, the guest boots "
		  "to make the plan",
		  .present = &args->dry_run },
		{ "sysroot", "DIR",
		  "With --dry-run, plan for another machine, whose /proc and /sys are copied in "
		  "this folder",
		  .value = &args->sysroot },
		{ "lab", NULL,
		  "Run in the lab: a QEMU guest with an emulated slow tier and SSD. Every --lab-* "
		  "flag except --lab-sizes implies this",
		  .present = &args->in_lab },
		{ "lab-sizes", NULL,
		  "Use the smaller sizes in the profile's [lab.*] sections, but do not boot a "
		  "guest",
		  .present = &args->lab_sizes },
		{ 0 },
	};

	TRY(cli_parse(self, argv,
	              &(struct cli_request){ flags, &args->operands, 1, 1, &args->lab,
	                                     &args->in_lab, false },
	              err));
	if (args->sysroot && (!args->dry_run || args->in_lab)) {
		(void)fail_input(err, "cannot use --sysroot %s", args->sysroot);
		return with_remedy(err, "give it with --dry-run, and without --lab");
	}
	if (args->sysroot)
		TRY(cli_check_sysroot(args->sysroot, err));
	if (args->resume && !args->output) {
		(void)fail_input(err, "--resume needs the folder of the stopped run");
		return with_remedy(err, "name it with -o");
	}
	return 0;
}

static char *default_folder(const char *profile)
{
	time_t now = time(NULL);
	char stamp[32], *folder;
	struct tm parts;

	strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", localtime_r(&now, &parts));
	folder = xasprintf("results/%s-%s", profile, stamp);
	for (int copy = 2; access(folder, F_OK) == 0; copy++) {
		free(folder);
		folder = xasprintf("results/%s-%s-%d", profile, stamp, copy);
	}
	return folder;
}

/* The scripts, which alone require a slow tier, put their own files in their -o folder afterwards.
 */
static char *command_for_lab(const struct words *typed)
{
	bool is_of_script = words_contain(typed, "--require-slow-tier");
	auto_words struct words words = { 0 };
	size_t i = 0;

	for (; i < typed->count && !text_equal(typed->items[i], "--"); i++) {
		if (is_of_script && text_equal(typed->items[i], "-o"))
			i++;
		else
			words_add(&words, "%s", typed->items[i]);
	}
	words_add(&words, "--lab");
	for (; i < typed->count; i++)
		words_add(&words, "%s", typed->items[i]);
	return words_shell_command(&words);
}

int run_arguments_complete(struct run_arguments *args, char **argv, const char *profile,
                           struct error *err)
{
	auto_words struct words typed = { 0 };

	words_add(&typed, "tierbench");
	for (; *argv; argv++)
		words_add(&typed, "%s", *argv);
	/* In the guest, the command worth recording is the one that booted it. */
	args->command_line = getenv("TIERBENCH_COMMAND") ? xstrdup(getenv("TIERBENCH_COMMAND"))
	                                                 : words_shell_command(&typed);
	args->command_for_lab = command_for_lab(&typed);
	args->folder = args->output ? xstrdup(args->output) : default_folder(profile);
	return args->resume ? 0 : record_check_unused(args->folder, err);
}

/* An emulated card with a slow link claims to have no better, so the run is told what is due. */
static void order_lab_cards(struct words *command, const struct planned_device *device)
{
	if (isnan(device->gt_per_s))
		words_add(command, "--set=device.link_speed=%d", LAB_LINK_GT_PER_S);
	if (isnan(device->lanes))
		words_add(command, "--set=device.link_width=%d", LAB_LINK_LANES);
}

/* The guest runs this same program, on the same profile, as it would run on hardware. */
static int run_in_lab(struct run_arguments *args, const struct profile *profile, struct error *err)
{
	auto_free char *own = spawn_own_path();
	auto_words struct words command = { 0 };
	bool creates = !args->dry_run && !file_is_folder(args->folder);
	int result;

	TRY(lab_size(&args->lab, profile, err));
	if (args->dry_run)
		words_free(&args->lab.faults);
	words_add(&command, "%s", own);
	words_split(&command, args->dry_run ? "run --lab-sizes --dry-run" : "run --lab-sizes", ' ');
	words_add(&command, "--output=%s", args->folder);
	if (args->lab.cards && profile->device)
		order_lab_cards(&command, profile->device);
	for (size_t i = 0; i < args->sets.count; i++)
		words_add(&command, "--set=%s", args->sets.items[i]);
	if (profile->cells[0].tiers.ssd)
		words_add(&command, "--set=tiers.ssd=" LAB_SSD);
	if (args->resume)
		words_add(&command, "--resume");
	if (args->like)
		words_add(&command, "--like=%s", args->like);
	if (args->requires_slow_tier)
		words_add(&command, "--require-slow-tier");
	if (args->finish.redacts)
		words_add(&command, "--redact");
	if (args->finish.is_verbose)
		words_add(&command, "--verbose");
	if (args->finish.is_strict)
		words_add(&command, "--strict");
	if (args->label)
		words_add(&command, "--label=%s", args->label);
	words_add(&command, "--");
	words_add(&command, "%s", args->operands.items[0]);
	words_add(&args->lab.environment, "TIERBENCH_COMMAND=%s", args->command_line);

	if (creates && file_make_folders(args->folder, 0777, err) < 0) {
		(void)with_remedy(err, "name a folder that you can write with -o");
		return as_input_error(err);
	}
	if (!args->dry_run)
		words_add(&args->lab.shares, "%s", args->folder);
	result = lab_run(&args->lab, &command, err);
	/* This removes it only if the guest put nothing in it. */
	if (creates)
		rmdir(args->folder);
	return result;
}

static int run(const struct command *self, char **argv, struct error *err)
{
	CLEANUP(run_arguments_free) struct run_arguments args = { 0 };
	CLEANUP(profile_free) struct profile profile = { 0 };

	TRY(parse_arguments(self, argv, &args, err));
	TRY(profile_load(&profile,
	                 &(struct profile_request){ args.operands.items[0], &args.sets,
	                                            args.in_lab || args.lab_sizes, workload_types },
	                 err));
	if (args.requires_slow_tier && profile.run.require == REQUIRE_NOTHING)
		profile.run.require = REQUIRE_SLOW_TIER;
	TRY(run_arguments_complete(&args, argv, profile.name, err));
	return args.in_lab ? run_in_lab(&args, &profile, err) : run_here(&args, &profile, err);
}

const struct command run_command = {
	.name = "run",
	.usage = "PROFILE [OPTION...]",
	.summary = "Run an experiment and report the result",
	.description =
		"PROFILE describes the experiment: the workload, the tier sizes and the tiering "
		"policies to compare. It is an INI file, or a name from 'tierbench list profiles'. "
		"tierbench prints its plan, asks before it changes the system, runs each policy "
		"several times, and undoes its changes. It then prints the answer, and saves the "
		"raw readings and an HTML report in a result folder. Most profiles need root and a "
		"slow memory tier; with --lab they need neither.",
	.exit_statuses = "0 if nothing failed, 1 if a check failed, 2 for bad input, 3 if the "
			 "machine cannot run the profile or a trial was invalid or aborted, and 4 "
			 "for data corruption.",
	.examples = "# A short check that runs anywhere, without root.\n"
		    "tierbench run quick\n"
		    "# Compare four policies in a QEMU guest.\n"
		    "tierbench run meltdown --lab\n"
		    "# Compare two of them on real hardware, with the swap file on the drive at "
		    "/mnt/scratch.\n"
		    "sudo tierbench run meltdown --set run.policies=demote,tpp --set "
		    "tiers.ssd=/mnt/scratch\n",
	.run = run,
};
