#include "model/summary/summary.h"

/* clang-format off */
#define SCHEMA_OWNER struct finding
static const struct schema finding_schema = SCHEMA(
	FIELD(name), FIELD(workload), FIELD(params), FIELD(metric, .optional = true),
	FIELD_LIST("ranking", ranks, rank_count, schema_words, .optional = true),
	FIELD_POINTER("recommendation", recommendation, recommendation_schema), FIELD(text));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct cliff
static const struct schema cliff_schema = SCHEMA(
	FIELD(name), FIELD(workload), FIELD(policy),
	FIELD(quiet_bytes), FIELD(thrashing_bytes), FIELD(memory_bytes), FIELD(text));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct card_finding
static const struct schema card_finding_schema = SCHEMA(
	FIELD(what), FIELD_OF("", judgement, judgement_schema), FIELD_OF("", entry, card_entry_schema));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct card_vitals
static const struct schema vitals_schema = SCHEMA(
	FIELD(coldest_c), FIELD(hottest_c), FIELD(life_used_percent),
	FIELD_POINTER("thresholds", thresholds, card_thresholds_schema));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct health_result
static const struct schema health_schema = SCHEMA(
	FIELD(name), FIELD_OF("kind", kind, health_kind_schema), FIELD(subject),
	FIELD(before), FIELD(after), FIELD_AS("new", new_errors, .optional = true),
	FIELD(expected, WHEN(has_expected)), FIELD_OF("", judgement, judgement_schema),
	FIELD(serial, .optional = true), FIELD(watched_by, .optional = true),
	FIELD_LIST("findings", findings, finding_count, card_finding_schema, .optional = true),
	FIELD_POINTER("vitals", vitals, vitals_schema, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct check_result
static const struct schema result_schema = SCHEMA(
	FIELD(subject), FIELD_OF("", judgement, judgement_schema), FIELD(cell, WHEN(has_cell)),
	FIELD(value, WHEN(has_value)), FIELD(reference, WHEN(has_reference)),
	FIELD(margin, WHEN(has_margin)),
	FIELD(found, .optional = true), FIELD(wanted, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct check
static const struct schema check_schema = SCHEMA(
	FIELD_OF("", planned, planned_check_schema),
	FIELD_LIST("cells", results, result_count, result_schema),
	FIELD_OF("", judgement, judgement_schema));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct region
static const struct schema region_schema = SCHEMA(
	FIELD(node), FIELD(name), FIELD(bytes),
	FIELD_LIST("cards", cards, card_count, platform_card_schema),
	FIELD(is_uncertain, .optional = true));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct qualification
static const struct schema qualification_schema = SCHEMA(
	FIELD(qualified), FIELD_OF("", judgement, judgement_schema),
	FIELD_AS("checks.pass", checks[VERDICT_PASS], .optional = true),
	FIELD_AS("checks.warn", checks[VERDICT_WARN], .optional = true),
	FIELD_AS("checks.not-judged", checks[VERDICT_NOT_JUDGED], .optional = true),
	FIELD_AS("checks.fail", checks[VERDICT_FAIL], .optional = true),
	FIELD_LIST("regions", regions, region_count, region_schema));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct summary
const struct schema summary_schema = SCHEMA(
	FIELD_OF("", run, run_facts_schema), FIELD(notice, .optional = true),
	FIELD(corrupt), FIELD(corruption, .optional = true),
	FIELD_LIST("cells", cells, cell_count, summary_cell_schema),
	FIELD(checksums_compared, WHEN(has_checksums)),
	FIELD_LIST("checks", checks, check_count, check_schema),
	FIELD_LIST("health", health, health_count, health_schema, .optional = true),
	FIELD_POINTER("qualification", qualification, qualification_schema, .optional = true),
	FIELD_LIST("findings", findings, finding_count, finding_schema),
	FIELD_AS("finding", headline),
	FIELD_LIST("cliffs", cliffs, cliff_count, cliff_schema, .optional = true),
	FIELD(redacted, .optional = true));
#undef SCHEMA_OWNER
/* clang-format on */

void summary_read(const json_t *json, struct summary *summary)
{
	schema_read(&summary_schema, json, summary);
}

json_t *summary_write(const struct summary *summary)
{
	return schema_write(&summary_schema, summary);
}

void summary_free(struct summary *summary)
{
	for_each(contest, summary->contests, summary->contest_count) {
		free(contest->cells);
		free(contest->duels);
	}
	free(summary->contests);
	for_each(corruption, summary->corruptions, summary->corruption_count) {
		free(corruption->recorded);
		free(corruption->earlier_checksum);
		free(corruption->checksum);
	}
	free(summary->corruptions);
	schema_free(&summary_schema, summary);
}

enum exit_status summary_exit_status(const struct summary *summary)
{
	if (summary->corrupt)
		return STATUS_CORRUPTION;
	if (summary->run.status != RUN_COMPLETE)
		return STATUS_CANNOT_RUN;
	for_each(cell, summary->cells, summary->cell_count)
		if (cell_has_failed(cell))
			return STATUS_CANNOT_RUN;
	for_each(check, summary->checks, summary->check_count)
		if (check->judgement.verdict == VERDICT_FAIL)
			return STATUS_CHECK_FAILED;
	return STATUS_OK;
}

enum exit_status summary_strict_exit_status(const struct summary *summary)
{
	struct judgement worst =
		summary->qualification ? summary->qualification->judgement : PASSED;

	if (summary_exit_status(summary) != STATUS_OK)
		return summary_exit_status(summary);
	for_each(check, summary->checks, summary->check_count)
		judgement_worsen(&worst, check->judgement);
	/* A qualification has weighed these already, leaving out cards not under test. */
	for_each(counter, summary->health, summary->health_count)
		if (!summary->qualification && counter->judgement.verdict == VERDICT_FAIL)
			judgement_worsen(&worst, counter->judgement);
	if (worst.verdict == VERDICT_FAIL)
		return STATUS_CHECK_FAILED;
	return worst.verdict == VERDICT_NOT_JUDGED ? STATUS_CANNOT_RUN : STATUS_OK;
}

bool summary_has_policies(const struct summary *summary)
{
	for_each(cell, summary->cells, summary->cell_count)
		if (!cell->facts.is_probe)
			return true;
	return false;
}

size_t summary_group_size(const struct summary *summary, const struct summary_cell *first)
{
	const struct summary_cell *end = first + 1;

	while (end < summary->cells + summary->cell_count &&
	       text_same(end->facts.workload, first->facts.workload) &&
	       json_equal(end->facts.params, first->facts.params))
		end++;
	return (size_t)(end - first);
}

bool summary_card_is_untested(const struct summary *summary, const struct platform_card *card)
{
	if (!card || !card->nodes.count)
		return false;
	for_each(cell, summary->cells, summary->cell_count)
		if (cell->facts.pair &&
		    node_ids_contain(&card->nodes, cell->facts.pair->memory_node))
			return false;
	return true;
}

const char *serial_digits(const char *serial)
{
	serial += strncasecmp(serial, "0x", 2) ? 0 : 2;
	return serial + strspn(serial, "0");
}

struct check *summary_add_check(struct summary *summary)
{
	struct check *check = APPEND(summary->checks, summary->check_count);

	schema_read(&check_schema, NULL, check);
	check->judgement = PASSED;
	return check;
}

struct check_result *check_add_result(struct check *check, enum subject_kind kind)
{
	struct check_result *result = APPEND(check->results, check->result_count);

	schema_read(&result_schema, NULL, result);
	result->judgement = PASSED;
	result->kind = kind;
	return result;
}

void check_conclude(struct check *check)
{
	for_each(result, check->results, check->result_count)
		judgement_include(&check->judgement, &result->judgement);
}

const struct metric *summary_next_metric(const struct summary *summary, const struct metric *metric)
{
	const struct metric *next = metric->is_app ? NULL : metric_next(metric);

	if (next)
		return next;
	for_each(cell, summary->cells, summary->cell_count)
		for_each(entry, cell->metrics.items, cell->metrics.count)
			if (entry->metric->is_app &&
			    (!metric->is_app || strcmp(entry->metric->name, metric->name) > 0) &&
			    (!next || strcmp(entry->metric->name, next->name) < 0))
				next = entry->metric;
	return next;
}

const struct metric *summary_find_metric(const struct summary *summary, const char *name)
{
	const struct metric *found = metric_find(name);

	for_each(cell, summary->cells, summary->cell_count)
		found = found ?: cell_metric(cell, name)->metric;
	return found;
}
