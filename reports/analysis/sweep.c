#include "reports/analysis/sweep.h"

#include "base/text.h"

struct label sweep_value_label(const json_t *value)
{
	struct label label;

	if (json_is_number(value))
		snprintf(label.text, sizeof(label.text), "%.15g", json_number_value(value));
	else
		snprintf(label.text, sizeof(label.text), "%s", doc_text(value, ""));
	return label;
}

const char *sweep_key_label(const char *key)
{
	return strrchr(key, '.') ? strrchr(key, '.') + 1 : key;
}

json_t *sweep_workloads(const json_t *cells)
{
	json_t *workloads = json_array(), *cell;
	size_t i;

	json_array_foreach(cells, i, cell)
		doc_append_text(workloads, "%s", doc_text(cell, "workload"));
	return workloads;
}

json_t *sweep_axes(const json_t *cells, const char *workload)
{
	json_t *axes = json_object(), *cell, *value;
	const char *key;
	void *next;
	size_t i;

	json_array_foreach(cells, i, cell)
		if (text_equal(doc_text(cell, "workload"), workload))
			json_object_foreach(doc_get(cell, "params"), key, value)
				doc_append_text(doc_array(axes, key), "%s",
				                sweep_value_label(value).text);
	json_object_foreach_safe(axes, next, key, value)
		if (json_array_size(value) < 2)
			json_object_del(axes, key);
	return axes;
}

json_t *sweep_groups(const json_t *cells, const char *workload, const char *key,
                     const char *other_key)
{
	auto_json json_t *axes = sweep_axes(cells, workload);
	json_t *groups = json_object(), *cell, *values;
	const char *axis;
	size_t i;

	json_array_foreach(cells, i, cell) {
		auto_free char *name = xstrdup(doc_text(cell, "policy"));

		json_object_foreach(axes, axis, values)
			if (!text_equal(axis, key) && !text_equal(axis, other_key ?: ""))
				text_append(&name, ", ", "%s=%s", sweep_key_label(axis),
				            sweep_value_label(sweep_value(cell, axis)).text);
		if (text_equal(doc_text(cell, "workload"), workload) &&
		    !text_equal(doc_text(cell, "status"), "skipped"))
			json_array_append(doc_array(groups, name), cell);
	}
	return groups;
}
