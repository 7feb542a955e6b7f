#include "sys/machine.h"

#include <sys/utsname.h>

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

const char *machine_knob(const struct machine *machine, const struct knob *knob)
{
	return json_string_value(json_object_get(machine->knobs, knob->option.name));
}

static json_t *node_to_json(const struct node *node)
{
	json_t *doc = json_object();

	doc_set_number(doc, "id", node->id);
	doc_set_text(doc, "kind", "%s", node_kind_name(node->kind));
	doc_set_number(doc, "tier", node->tier < 0 ? NAN : (double)node->tier);
	doc_set_number(doc, "socket", node->socket < 0 ? NAN : (double)node->socket);
	json_object_set_new(doc, "has_cpus",
	                    node->cpus_unknown ? json_null() : json_boolean(node->has_cpus));
	doc_set_number(doc, "bytes", node->bytes_unknown ? NAN : (double)node->bytes);
	doc_set_text(doc, "evidence", "%s", node->evidence);
	doc_set_number(doc, "firmware_latency_ns", node->latency_ns);
	doc_set_number(doc, "firmware_bandwidth_bytes_per_s", node->bandwidth_bytes_per_s);
	return doc;
}

static void link_to_json(json_t *doc, struct link link)
{
	doc_set_number(doc, "gt_per_s", link.gt_per_s);
	doc_set_number(doc, "lanes", link.lanes);
}

static void device_to_json(json_t *doc, const struct cxl_device *device)
{
	doc_set_optional(doc, "name", device->name);
	doc_set_optional(doc, "pci_address", device->pci_address);
	doc_set_optional(doc, "serial", device->serial);
	doc_set_optional(doc, "firmware", device->firmware);
	doc_set_number(doc, "ram_bytes", device->ram_bytes);
	doc_set_number(doc, "pmem_bytes", device->pmem_bytes);
	link_to_json(doc_object(doc, "negotiated_link"), device->negotiated);
	link_to_json(doc_object(doc, "capable_link"), device->capable);
	json_object_set_new(doc, "nodes", idset_to_json(device->nodes));
}

/* A copy made by hwloc-gather-topology has these in a file of its own. The caller frees it. */
static char *gathered_fact(const char *root, const char *label)
{
	auto_free char *text = *root ? kfile_read(root, "/proc/hwloc-nofile-info") : NULL;
	const char *line = text && label ? strstr(text, label) : NULL;

	return line ? must(strndup(line + strlen(label), strcspn(line + strlen(label), "\n")))
	            : NULL;
}

json_t *machine_to_json(const struct machine *machine)
{
	static const char *const facts[][3] = {
		{ "hostname", "/proc/sys/kernel/hostname", "HostName: " },
		{ "kernel", "/proc/sys/kernel/osrelease", "OSRelease: " },
		{ "kernel_build", "/proc/sys/kernel/version", "OSVersion: " },
		{ "kernel_cmdline", "/proc/cmdline" },
		{ "boot_id", "/proc/sys/kernel/random/boot_id" },
		{ "architecture", "/proc/sys/kernel/arch", "Architecture: " },
	};
	const struct topology *topology = &machine->topology;
	json_t *doc = json_object();
	struct utsname system;

	for (size_t i = 0; i < ARRAY_SIZE(facts); i++) {
		auto_free char *text = kfile_read(machine->root, "%s", facts[i][1])
		                               ?: gathered_fact(machine->root, facts[i][2]);

		doc_set_optional(doc, facts[i][0], text);
	}
	if (!*machine->root && uname(&system) == 0)
		doc_set_text(doc, "architecture", "%s", system.machine);
	doc_set_flag(doc, "emulated", machine->emulated);
	doc_set_text(doc, "cpu_model", "%s", topology->cpu_model);
	doc_set_count(doc, "cpus", topology->cpu_count);
	doc_set_count(doc, "page_bytes", topology->page_bytes);
	doc_array(doc, "nodes");
	for_each_node(node, topology)
		json_array_append_new(doc_get(doc, "nodes"), node_to_json(node));
	doc_array(doc, "cxl_devices");
	for (size_t i = 0; i < topology->cxl.count; i++)
		device_to_json(doc_append_object(doc, "cxl_devices"), &topology->cxl.devices[i]);
	json_object_set(doc, "knobs", machine->knobs);
	return doc;
}
