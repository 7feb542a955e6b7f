#include "reports/analysis/summary.h"

#include "reports/analysis/run/redact.h"
#include "reports/pages/sentences/sentences.h"
#include "reports/summarize.h"

json_t *summary_metric(const json_t *cell, const char *name)
{
	return json_object_get(doc_get(cell, "metrics"), name);
}

double summary_median(const json_t *cell, const char *name)
{
	return doc_number(summary_metric(cell, name), "median");
}

bool summary_cell_valid(const json_t *cell)
{
	return text_equal(doc_text(cell, "status"), "valid");
}

json_t *summary_node(const json_t *summary, const json_t *id)
{
	json_t *node;
	size_t i;

	json_array_foreach(doc_get(summary, "platform.nodes"), i, node)
		if (doc_number(node, "id") == doc_number(id, ""))
			return node;
	return NULL;
}

bool summary_only_probes(const json_t *summary)
{
	const json_t *cell;
	size_t i;

	json_array_foreach(doc_get(summary, "cells"), i, cell)
		if (!doc_flag(cell, "is_probe"))
			return false;
	return true;
}

size_t summary_group_end(const json_t *cells, size_t first)
{
	const json_t *leader = json_array_get(cells, first), *cell;
	size_t end = first + 1;

	while ((cell = json_array_get(cells, end)) &&
	       json_equal(doc_get(cell, "workload"), doc_get(leader, "workload")) &&
	       json_equal(doc_get(cell, "params"), doc_get(leader, "params")))
		end++;
	return end;
}

json_t *summary_build(const struct record *record)
{
	auto_summary struct summary summary;
	struct error err;

	return summarize(record, &summary, &err) < 0 ? NULL : summary_write(&summary);
}

json_t *summary_redacted(const json_t *json)
{
	auto_summary struct summary summary;
	json_t *copy = json_deep_copy(json);

	summary_read(json, &summary);
	summary_redact(&summary);
	json_object_update_new(copy, summary_write(&summary));
	return copy;
}

struct label summary_check_label(const json_t *json, double value)
{
	struct check check = { .planned = { .metric = (char *)doc_text(json, "metric"),
		                            .relative_to = doc_get(json, "relative_to") != NULL } };

	return check_label(&check, value);
}

char *summary_health_headline(const json_t *json)
{
	auto_summary struct summary summary;

	summary_read(json, &summary);
	for_each(counter, summary.health, summary.health_count)
		if (health_is_faulty(counter))
			return xstrdup(counter->name);
	return NULL;
}

enum exit_status summary_exit_status(const json_t *summary)
{
	const json_t *item;
	size_t i;

	if (doc_flag(summary, "corrupt"))
		return STATUS_CORRUPTION;
	if (!text_equal(doc_text(summary, "status"), "complete"))
		return STATUS_CANNOT_RUN;
	json_array_foreach(doc_get(summary, "cells"), i, item)
		if (!summary_cell_valid(item) && !text_equal(doc_text(item, "status"), "skipped"))
			return STATUS_CANNOT_RUN;
	json_array_foreach(doc_get(summary, "checks"), i, item)
		if (text_equal(doc_text(item, "verdict"), "fail"))
			return STATUS_CHECK_FAILED;
	return STATUS_OK;
}
