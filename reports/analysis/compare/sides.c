#include "reports/analysis/compare/sides.h"

#include "reports/analysis/run/sweep.h"

bool compare_side_has(const struct compare_request *request, enum side side,
                      const struct result_cell *cell)
{
	const char *key;
	json_t *value;

	json_object_foreach(request->points[side], key, value)
		if (!text_equal_nocase(sweep_value_of(cell->summary, key).text,
		                       json_string_value(value)))
			return false;
	return !request->policies[side] ||
	       text_equal_nocase(cell->summary->facts.policy, request->policies[side]);
}

char *compare_counterpart_key(const struct compare_request *request, const struct result_cell *cell)
{
	const struct cell_facts *facts = &cell->summary->facts;
	auto_json json_t *others = json_copy(facts->params);
	auto_free char *point = NULL;
	const char *key;
	json_t *value;

	json_object_foreach(request->points[BEFORE], key, value)
		json_object_del(others, key);
	point = result_point(facts->workload, others);
	return xasprintf("%s\n%s", request->policies[BEFORE] ? "" : facts->policy, point);
}

bool compare_varies_workload(const struct compare_request *request)
{
	const char *key;
	json_t *value;

	json_object_foreach(request->points[BEFORE], key, value)
		if (!text_after(key, "policy.") &&
		    !json_equal(value, json_object_get(request->points[AFTER], key)))
			return true;
	return false;
}
