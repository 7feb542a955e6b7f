#include "doctor/doctor.h"

#include "run/plan/admission.h"
#include "sys/kfile.h"

/* A skip's reason is "cause; remedy". */
static void add_policy(json_t *findings, const char *name, char *reason)
{
	json_t *doc = doc_append_object(findings, "policies");
	char *remedy = reason ? strstr(reason, "; ") : NULL;

	doc_set_text(doc, "name", "%s", name);
	doc_set_flag(doc, "works", !reason);
	if (remedy)
		*remedy = '\0';
	if (reason) {
		doc_set_text(doc, "reason", "%s", reason);
		doc_set_text(doc, "remedy", "%s",
		             remedy ? remedy + strlen("; ") : "choose another policy");
	}
}

/* The planner's own judgement, of a workload that fits anywhere. */
static void add_policies(const struct plan *plan, const struct error *unplanned, json_t *findings)
{
	for (size_t i = 0; i < plan->profile->cell_count; i++) {
		struct plan_cell cell = { &plan->profile->cells[i], .bytes = { GIB, GIB } };

		if (unplanned)
			cell.skip_reason = error_line(unplanned);
		else
			admit_policy(plan, &cell);
		add_policy(findings, cell.cell->policy.name, cell.skip_reason);
		plan_cell_free(&cell);
	}
}

static void explain_no_demotion(const struct plan *plan, json_t *findings)
{
	const struct topology *topology = &plan->machine->topology;
	auto_free char *slow = idset_text(plan->nodes.of[TIER_SLOW]);
	bool ranked = false, unknown = false;

	for_each_node(node, topology) {
		ranked |= node->tier >= 0;
		unknown |= node->kind == NODE_UNKNOWN && node->bytes;
	}
	if (!*slow)
		doctor_problem(findings,
		               unknown ? "if a node of unknown kind is one, name it with --set "
		                         "tiers.slow_nodes=N"
		                       : "add CXL memory as a node of its own; or emulate it, with "
		                         "'tierbench run PROFILE --lab'",
		               "no slow memory tier was found");
	else if (!ranked)
		doctor_problem(findings,
		               *plan->machine->root ? "use Linux 6.1 or later, or copy "
		                                      "/sys/devices/virtual/memory_tiering too"
		                                    : "use Linux 6.1 or later",
		               "no kernel memory tiers are listed, so demotion to node %s cannot "
		               "be counted on",
		               slow);
	else
		doctor_problem(findings,
		               "use Linux 6.8 or later with firmware that gives HMAT figures, or "
		               "have firmware mark the "
		               "memory special-purpose (EFI_MEMORY_SP) and add it through "
		               "dax/kmem; slow-only and "
		               "interleave work meanwhile",
		               "node %s is in the same memory tier as DRAM, so nothing is ever "
		               "demoted to it",
		               slow);
}

static int add_tiering(const struct doctor *doctor, json_t *findings, struct error *err)
{
	const struct topology *topology = &doctor->machine->topology;
	const struct cell *cell = &doctor->profile->cells[0];
	bool named = cell->tiers.of[TIER_FAST].nodes || cell->tiers.of[TIER_SLOW].nodes,
	     can_demote = false;
	/* That no drive has been named yet is no fault of the machine's. */
	struct plan plan = { doctor->profile, doctor->machine, .ssd = doctor->ssd ?: "" };
	int chosen = nodes_choose(&plan.nodes, topology, cell, true, err);

	for_each_node(node, topology)
		can_demote |= node_in_lower_tier(topology, node);
	can_demote = named ? plan.nodes.can_demote : can_demote;
	doc_set_flag(findings, "can_demote", can_demote);
	doc_set_flag(findings, "named_by_user", named);
	json_object_set_new(findings, "fast_nodes", idset_to_json(plan.nodes.of[TIER_FAST]));
	json_object_set_new(findings, "slow_nodes", idset_to_json(plan.nodes.of[TIER_SLOW]));
	if (chosen < 0)
		doctor_problem(findings, err->remedy, "%s", err->what);
	else if (!plan.nodes.can_demote)
		explain_no_demotion(&plan, findings);
	add_policies(&plan, chosen < 0 ? err : NULL, findings);
	node_choice_free(&plan.nodes);
	return chosen < 0 && err->status == STATUS_BAD_INPUT ? chosen : 0;
}

int doctor_examine(const struct doctor *doctor, json_t **result, struct error *err)
{
	const struct machine *machine = doctor->machine;
	auto_json json_t *findings = json_object();
	json_t *platform = machine_to_json(machine);

	doc_set_text(findings, "tool_version", "%s", TIERBENCH_VERSION);
	doc_set_text(findings, "source", "%s",
	             !*machine->root                            ? "live"
	             : text_equal(machine->root, KFILE_NO_ROOT) ? "hwloc"
	                                                        : "sysroot");
	json_object_set_new(findings, "platform", platform);
	json_object_set(findings, "nodes", doc_get(platform, "nodes"));
	json_object_set(findings, "cxl_devices", doc_get(platform, "cxl_devices"));
	json_object_del(platform, "nodes");
	json_object_del(platform, "cxl_devices");
	doc_array(findings, "problems");

	TRY(add_tiering(doctor, findings, err));
	doctor_add_nodes(doctor, findings);
	doctor_add_devices(doctor, findings);
	doctor_add_storage(doctor, findings);
	notices_of_host(machine, doc_get(findings, "problems"));
	notices_of_load(machine, doc_get(findings, "problems"));
	notices_of_swap(machine, doc_get(findings, "problems"));
	if (!*machine->root)
		notices_of_journal(doc_get(findings, "problems"));
	TRY(doctor_add_collectors(doctor, findings, err));
	*result = TAKE(findings);
	return 0;
}
