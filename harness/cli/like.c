/* tierbench run --like: what is free differs from boot to boot, and so would a size that is a share
 * of it. */
#include "cli/run.h"
#include "reports/results.h"

static int check_hardware(const json_t *earlier, const struct machine *machine, struct error *err)
{
	auto_json json_t *now = machine_to_json(machine);
	static const char *const parts[][2] = { { "cxl_devices", "CXL cards" },
		                                { "nodes", "memory nodes" } };

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		size_t had = json_array_size(doc_get(doc_get(earlier, "platform"), parts[i][0])),
		       has = json_array_size(doc_get(now, parts[i][0]));

		if (has < had) {
			(void)fail_host(err, "%s had %zu %s, and this machine has %zu",
			                doc_text(earlier, "path"), had, parts[i][1], has);
			return with_remedy(err, "see what 'tierbench doctor' says");
		}
	}
	return 0;
}

int like_load(const char *path, const struct profile *profile, const struct machine *machine,
              json_t **sizes, struct error *err)
{
	auto_json json_t *runs = json_array();
	json_t *earlier, *cells;
	bool has_match = false;

	if (results_load(path, NULL, runs, err) < 0)
		return with_place(err, "--like");
	results_sort(runs);
	earlier = json_array_get(runs, 0);
	TRY(check_hardware(earlier, machine, err));
	*sizes = json_object();
	cells = doc_array(*sizes, "cells");
	for (const struct cell *cell = profile->cells; cell < profile->cells + profile->cell_count;
	     cell++) {
		auto_json json_t *own =
			json_pack("{sosO}", "workload", doc_new_text(cell->workload_name), "params",
		                  cell->params);
		auto_free char *key = results_cell_key(own, false);
		json_t *match = results_find_cell(earlier, key, false);

		has_match |= match != NULL;
		json_array_append(cells, match ?: json_null());
	}
	if (has_match)
		return 0;
	(void)fail_input(err, "%s has none of this profile's workloads", doc_text(earlier, "path"));
	return with_remedy(err, "give --like a run of the same profile");
}
