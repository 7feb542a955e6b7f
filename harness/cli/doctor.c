/* tierbench doctor */
#include "doctor/doctor.h"
#include "base/file.h"
#include "cli/cli.h"
#include "collectors/collectors.h"
#include "reports/formats/format.h"
#include "reports/pages/doctor.h"
#include "sys/capture.h"
#include "sys/kfile.h"
#include "workloads/types.h"

/* A profile is how policies and [tiers] are read; its workload is not looked at. */
static int load_policies(struct profile *profile, const struct words *given, struct error *err)
{
	auto_words struct words names = { 0 };
	auto_words struct words sets = { 0 };
	auto_free char *list = NULL;

	builtin_names("profiles/policies", &names);
	list = words_join(&names, ",");
	words_add(&sets, "run.policies=%s", list);
	for (size_t i = 0; i < given->count; i++)
		words_add(&sets, "%s", given->items[i]);
	return profile_load(
		profile, &(struct profile_request){ "quick", &sets, false, workload_types }, err);
}

static int examine(const char *root, const struct words *sets, struct diagnosis *diagnosis,
                   struct error *err)
{
	CLEANUP(profile_free) struct profile profile = { 0 };
	CLEANUP(machine_free) struct machine machine = { 0 };
	const char *ssd;

	TRY(load_policies(&profile, sets, err));
	TRY(machine_load(root, &machine, err));
	ssd = profile.cells[0].tiers.ssd ?: *machine.root ? NULL : cli_default_ssd();
	return doctor_examine(&(struct doctor){ &machine, &profile, collectors, ssd }, diagnosis,
	                      err);
}

static int check_capture(const char *folder, struct error *err)
{
	if (topology_foreign_variable()) {
		(void)fail_input(err,
		                 "--capture cannot save this machine's kernel files while %s is "
		                 "set, because that replaces them",
		                 topology_foreign_variable());
		return with_remedy(err, "unset it");
	}
	if (file_is_unused(folder))
		return 0;
	(void)fail_input(err, "%s already exists, and tierbench will not overwrite it", folder);
	return with_remedy(err, "name a new folder with --capture");
}

static int doctor(const struct command *self, char **argv, struct error *err)
{
	const char *sysroot = NULL, *capture = NULL;
	auto_words struct words sets = { 0 };
	bool as_json = false;
	const struct flag flags[] = {
		{ "json", NULL, "Print the findings as JSON, with the raw counters",
		  .present = &as_json },
		{ "sysroot", "DIR",
		  "Examine a full or partial copy of /proc and /sys in this folder, instead of "
		  "this machine",
		  .value = &sysroot },
		{ "capture", "DIR",
		  "Also save the kernel files that were read to this folder, for later use with "
		  "--sysroot",
		  .value = &capture },
		{ "set", "SECTION.KEY=VALUE",
		  "Set a profile key, such as tiers.slow_nodes=2 or tiers.ssd=DIR; may be repeated",
		  .values = &sets },
		{ 0 },
	};
	auto_words struct words operands = { 0 };
	auto_json json_t *seen = NULL;
	CLEANUP(diagnosis_free) struct diagnosis diagnosis = { 0 };
	auto_json json_t *json = NULL;
	CLEANUP(document_free) struct document doc = { 0 };
	int result;

	TRY(cli_parse(self, argv, &(struct cli_request){ flags, &operands }, err));
	if (sysroot)
		TRY(cli_check_sysroot(sysroot, err));
	if (capture) {
		TRY(check_capture(capture, err));
		seen = json_object();
	}
	kfile_watch(seen);
	result = examine(sysroot ?: "", &sets, &diagnosis, err);
	kfile_watch(NULL);
	TRY(result);
	if (capture && capture_save(sysroot ?: "", seen, capture, err) < 0)
		return as_input_error(err);
	json = diagnosis_to_json(&diagnosis);
	doctor_page(&doc, &diagnosis);
	(as_json ? &format_json : &format_text)->write(stdout, &(struct report){ &doc, json });
	return STATUS_OK;
}

const struct command doctor_command = {
	.name = "doctor",
	.usage = "[OPTION...]",
	.summary = "Check whether this machine is ready for memory tiering",
	.description = "Shows the machine's memory nodes and tiers, which policies it can run, and "
		       "which counters tierbench can read. If something is missing, it says why "
		       "and what to do. It changes nothing, and it does not need root.",
	.examples = "# Check this machine.\n"
		    "tierbench doctor\n"
		    "# Save the kernel's files, and examine them later or on another machine.\n"
		    "tierbench doctor --capture snapshot\n"
		    "tierbench doctor --sysroot snapshot --json\n",
	.run = doctor,
};
