#include "sys/machine.h"

#include "sys/kfile.h"
#include "sys/knob.h"
#include "sys/memory/pages.h"
#include "sys/process/cgroup.h"

int machine_load(const char *root, struct machine *machine, struct error *err)
{
	auto_free char *cmdline = NULL;

	/* This kernel's files say nothing of a machine that hwloc is told to describe. */
	if (!*root && topology_foreign_variable())
		root = KFILE_NO_ROOT;
	cmdline = kfile_read(root, "/proc/cmdline");
	*machine = (struct machine){
		.root = root,
		.privileged = *root || geteuid() == 0,
		.emulated = cmdline && strstr(cmdline, "tierbench.lab="),
		.weighted_interleave = kfile_exists(root, PAGES_WEIGHTS_FOLDER),
		.cgroup_memory = cgroup_offers(root, "memory"),
		.cgroup_io = cgroup_offers(root, "io"),
		.cpuset_vetoes_demotion =
			cgroup_offers(root, "cpuset") && machine_kernel_is_at_least(root, "6.16"),
		.cpuset_confines_demotion =
			cgroup_offers(root, "cpuset") && machine_kernel_is_at_least(root, "7.0"),
		.knobs = json_object(),
		.psi = !isnan(kfile_field(root, "total=", "/proc/pressure/memory")),
	};
	for (const struct knob *knob = knobs; knob->option.name; knob++) {
		auto_free char *reading =
			knob->scope == KNOB_SYSTEM ? knob_read(root, knob->path) : NULL;

		if (reading)
			doc_set_text(machine->knobs, knob->option.name, "%s", reading);
	}
	return topology_load(root, &machine->topology, err);
}

void machine_free(struct machine *machine)
{
	topology_free(&machine->topology);
	json_decref(machine->knobs);
	machine->knobs = NULL;
}

bool machine_kernel_is_at_least(const char *root, const char *version)
{
	auto_free char *release = kfile_read(root, "/proc/sys/kernel/osrelease");

	return strverscmp(release ?: "", version) >= 0;
}

const char *machine_knob(const struct machine *machine, const struct knob *knob)
{
	return json_string_value(json_object_get(machine->knobs, knob->option.name));
}
