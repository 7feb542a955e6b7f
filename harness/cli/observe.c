/* tierbench observe: a run whose one workload is to wait beside somebody else's job. */
#include "cli/run.h"
#include "workloads/types.h"

/* The job's writes are not ours to budget, nor its length to limit. */
static const char profile_text[] =
	"[run]\n"
	"description = A job that was running already, under the machine's own policy\n"
	"working_set = no\ntrials = 1\nwrite_budget = 1000PiB\ndeadline = 100000h\n"
	"[tiers]\nswap = 0\n";

static int add_flag(struct run_arguments *args, const char *key, const char *value,
                    struct error *err)
{
	const struct option_row *row = observed_type.options;
	auto_free void *parsed = xcalloc(1, observed_type.options_size);
	auto_free char *flag = xasprintf("--%s", key);
	int result;

	if (!value)
		return 0;
	while (!text_equal(row->name, key))
		row++;
	result = option_parse(row, value, parsed, err);
	options_free(observed_type.options, parsed);
	words_add(&args->sets, "workload.%s=%s", key, value);
	return result < 0 ? with_place(err, flag) : 0;
}

static int observe(const struct command *self, char **argv, struct error *err)
{
	CLEANUP(run_arguments_free) struct run_arguments args = { .observes = true };
	CLEANUP(profile_free) struct profile profile = { 0 };
	const char *pid = NULL, *cgroup = NULL, *duration = NULL;
	bool measures_working_set = false;
	const struct flag flags[] = {
		{ "pid", "PID", "Observe this process and its descendants", .value = &pid },
		{ "cgroup", "PATH",
		  "Observe this cgroup. Give its path as in /proc/PID/cgroup, or its folder under "
		  "/sys/fs/cgroup",
		  .value = &cgroup },
		{ "duration", "TIME",
		  "How long to observe, such as 10m. Default: until the job ends or you press "
		  "Ctrl-C",
		  .value = &duration },
		{ "working-set", NULL,
		  "Also measure the job's working set. This clears the accessed bits of its pages",
		  .present = &measures_working_set },
		{ "output", "DIR",
		  "Write the result to this folder, which must be new or empty. Default: "
		  "results/observe-TIME",
		  'o', .value = &args.output },
		{ "set", "SECTION.KEY=VALUE",
		  "Set a profile key, such as tiers.ssd=DIR or run.interval=5s; may be repeated",
		  .values = &args.sets },
		{ "label", "TEXT", "Save this note with the result", .value = &args.label },
		VERBOSE_FLAG(args.finish.is_verbose),
		{ 0 },
	};

	TRY(cli_parse(self, argv, &(struct cli_request){ flags, &args.operands }, err));
	if (!pid == !cgroup) {
		(void)fail_input(err, "name the job with exactly one of --pid and --cgroup");
		return with_remedy(err, "use: tierbench %s %s", self->name, self->usage);
	}
	if (measures_working_set)
		words_add(&args.sets, "run.working_set=yes");
	TRY(add_flag(&args, "pid", pid, err));
	TRY(add_flag(&args, "cgroup", cgroup, err));
	TRY(add_flag(&args, "duration", duration, err));
	TRY(profile_load(
		&profile,
		&(struct profile_request){
			"observe", &args.sets,
			.types = (const struct workload_type *const[]){ &observed_type, NULL },
			.text = profile_text },
		err));
	TRY(run_arguments_complete(&args, argv, profile.name, err));
	return run_here(&args, &profile, err);
}

const struct command observe_command = {
	.name = "observe",
	.usage = "--pid PID|--cgroup PATH [OPTION...]",
	.summary = "Measure a job that is already running",
	.description = "Records migration, swapping and memory pressure while an existing process "
		       "or cgroup runs, and writes a result folder as 'tierbench run' does. It "
		       "does not change the machine's settings or limit the job.",
	.examples = "# Try it on this shell for five seconds.\n"
		    "tierbench observe --pid $$ --duration 5s\n"
		    "# Observe all system services for ten minutes.\n"
		    "sudo tierbench observe --cgroup /system.slice --duration 10m\n",
	.run = observe,
};
