/* tierbench fleet: a Slurm job for each node, so that a node that is down holds up no other. */
#include <ctype.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/scripts/script.h"

#define GRACE_MAX_S 900 /* for a run that is out of time to put its node back */
#define PARALLEL_MAX 999999

struct fleet {
	struct script script;
	const char *folder, *remote_program, *like;
	long wait_s, time_s, parallel;
	bool on_any_machine;
	struct words srun_args, nodes;

	char *job_name;
	pid_t *visits; /* for each node, the step that runs its job, or 0 */
	long running;
	bool is_cancelled;
	bool is_strict;
	enum exit_status status;
};

static void fleet_free(struct fleet *fleet)
{
	script_free(&fleet->script);
	words_free(&fleet->srun_args);
	words_free(&fleet->nodes);
	free(fleet->job_name);
	free(fleet->visits);
}

static int list_nodes(struct words *nodes, const char *list, struct error *err)
{
	auto_free char *srun = spawn_find_program("srun");
	auto_free char *names = NULL;

	if (!srun)
		return fail_host(err,
		                 "cannot find srun; run this where Slurm's client is installed");
	RUN_READING(&names, "scontrol", "show", "hostnames", list);
	for_each_line(name, names) {
		/* The name becomes that of a folder, so nothing in it may lead elsewhere. */
		for (const char *c = name; *c; c++)
			if (!isalnum((unsigned char)*c) && (c == name || !strchr("._-", *c)))
				return fail_input(err, "'%s' is not a node's name", name);
		words_add_once(nodes, "%s", name);
	}
	return nodes->count ? 0
	                    : fail_input(err, "Slurm cannot read '%s' as a list of nodes", list);
}

static int pack_job(const struct fleet *fleet, struct error *err)
{
	auto_free char *work = xasprintf("%s/.work", fleet->folder);
	auto_free char *job = xasprintf("%s/job", work);
	auto_free char *program =
		xasprintf("timeout --preserve-status %ld %s", fleet->time_s, fleet->remote_program);
	auto_words struct words options = { 0 };

	if (file_make_folders(work, 0777, err) < 0)
		return as_input_error(err);
	WORDS_ADD(&options, fleet->on_any_machine ? NULL : "--require-slow-tier");
	return script_pack_job(&fleet->script, job, program, fleet->like, &options, err);
}

static void finish_node(struct fleet *fleet, size_t node, bool was_visited)
{
	auto_free char *result = xasprintf("%s/%s", fleet->folder, fleet->nodes.items[node]);
	enum exit_status status = was_visited ? script_take_status(result) : STATUS_CANNOT_RUN;

	warnx("%s: exit %d", fleet->nodes.items[node], status);
	fleet->status = script_worst(fleet->status, (int)status);
	fleet->visits[node] = 0;
}

static void start_node(struct fleet *fleet, size_t node)
{
	auto_words struct words argv = { 0 };

	WORDS_ADD(&argv, STEP(signals_caught() ? "skip_node" : "visit_node"), fleet->folder,
	          fleet->nodes.items[node], fleet->job_name);
	words_add(&argv, "%ld", fleet->wait_s);
	words_add(&argv, "%ld", fleet->time_s + MIN(fleet->time_s, GRACE_MAX_S));
	words_extend(&argv, &fleet->srun_args);
	fleet->visits[node] = step_start(&argv, -1, -1);
	if (fleet->visits[node] > 0)
		fleet->running++;
	else
		finish_node(fleet, node, false);
}

/* Returns when a node is done, or on a signal. Each signal to stop cancels the jobs again. */
static void await_node(struct fleet *fleet)
{
	int wait_status;
	pid_t ended;

	if (signals_caught() && !fleet->is_cancelled) {
		warnx("interrupted; waiting for the nodes to stop");
		RUN(STEP("cancel_jobs"), fleet->job_name);
		fleet->is_cancelled = true;
	}
	ended = wait(&wait_status);
	if (ended < 0)
		fleet->is_cancelled = false;
	for (size_t node = 0; node < fleet->nodes.count; node++) {
		if (fleet->visits[node] == ended) {
			finish_node(fleet, node, wait_status == 0);
			fleet->running--;
		}
	}
}

static enum exit_status visit_nodes(struct fleet *fleet)
{
	int status;

	/* Another host may have the same pid, and scancel goes by the name. */
	fleet->job_name = xasprintf("tierbench-%d-%u", getpid(), (unsigned int)clock_now_ns());
	fleet->visits = xcalloc(fleet->nodes.count, sizeof(*fleet->visits));
	signals_catch();
	for (size_t next = 0; next < fleet->nodes.count || fleet->running;) {
		if (next < fleet->nodes.count && fleet->running < fleet->parallel)
			start_node(fleet, next++);
		else
			await_node(fleet);
	}
	status = RUN(STEP("report_fleet"), fleet->script.program, fleet->folder,
	             fleet->is_strict ? "--strict" : NULL);
	if (status != STATUS_OK && !fleet->is_strict)
		return script_worst(fleet->status, STATUS_CANNOT_RUN);
	fleet->status = script_worst(fleet->status, status);
	return CONCLUDE(fleet->status, "the report is %s/index.html", fleet->folder);
}

static int run_fleet(const struct command *self, char **argv, struct error *err)
{
	CLEANUP(fleet_free) struct fleet fleet = { .remote_program = "tierbench" };
	const char *wait = "1h", *time = "4h", *parallel = "256";
	const struct flag flags[] = {
		{ "program", "COMMAND",
		  "The command that starts tierbench on a node, such as 'sudo tierbench'. Default: "
		  "tierbench",
		  .value = &fleet.remote_program },
		{ "like", "DIR",
		  "Use the tier and workload sizes of this earlier result on every node",
		  .value = &fleet.like },
		{ "wait", "TIME", "How long to wait for a node to be free. Default: 1h",
		  .value = &wait },
		{ "time", "TIME", "The time limit for the run on each node. Default: 4h",
		  .value = &time },
		{ "parallel", "N", "The maximum number of nodes to run at once. Default: 256",
		  .value = &parallel },
		{ "srun-arg", "ARG",
		  "Add an argument to srun's command line, such as --partition=cxl; may be "
		  "repeated",
		  .values = &fleet.srun_args },
		{ "strict", NULL, "Exit 3 if any node was not judged, and 1 if any hardware failed",
		  .present = &fleet.is_strict },
		{ "any-machine", NULL, "Run even on a machine that has no slow tier",
		  .present = &fleet.on_any_machine },
		{ 0 },
	};

	TRY(script_parse(&fleet.script, self, argv, flags, 2, err));
	fleet.is_strict |= words_contain(&fleet.script.run_options, "--strict");
	TRY(script_parse_time("--wait", wait, &fleet.wait_s, err));
	TRY(script_parse_time("--time", time, &fleet.time_s, err));
	fleet.parallel = parallel[strspn(parallel, "0123456789")] ? 0 : strtol(parallel, NULL, 10);
	if (fleet.parallel < 1 || fleet.parallel > PARALLEL_MAX)
		return fail_input(err, "--parallel: '%s' is not a count", parallel);
	fleet.folder = fleet.script.operands.items[1];
	if (fleet.like && access(fleet.like, F_OK) < 0)
		return fail_input(err, "--like: there is no result %s", fleet.like);
	if (!file_is_unused(fleet.folder))
		return fail_input(err, "%s is not empty", fleet.folder);
	TRY(list_nodes(&fleet.nodes, fleet.script.operands.items[0], err));
	TRY(pack_job(&fleet, err));
	return (int)visit_nodes(&fleet);
}

const struct command fleet_command = {
	.name = "fleet",
	.usage = "[OPTION...] NODES DIR PROFILE [RUN-OPTION...]",
	.summary = "Run a profile on many Slurm nodes, and report on them together",
	.description =
		"Submits one exclusive Slurm job for each of NODES, a host list such as "
		"'cxl[01-64]'. Each node's result is copied to DIR/NODE, and the combined report "
		"is DIR/index.html. tierbench must be installed on the nodes, but they need no "
		"shared filesystem. The options below go before NODES; any after PROFILE are "
		"passed to 'tierbench run'. It does not ask before changing the nodes.",
	.exit_statuses = "0 if every node passed, 1 if a check failed, 2 for bad input, 3 if a "
			 "node did not return a complete result, and 4 for data corruption.",
	.examples =
		"# Check that a job can run on one node, here cxl01.\n"
		"tierbench fleet --any-machine cxl01 first quick\n"
		"# Qualify the CXL cards of 64 nodes.\n"
		"tierbench fleet --program 'sudo tierbench' --strict 'cxl[01-64]' out qualify\n",
	.run = run_fleet,
};
