/* What the CXL cards reported during the run and, in a table apart, before it. */
#include "reports/pages/run/section.h"
#include "reports/pages/sentences/hardware.h"
#include "reports/pages/verdicts.h"

#define ANSWER_ROWS_MAX 5

struct row {
	const struct health_result *counter;
	const struct card_finding *finding;
};

/* The gravest first, and otherwise in the order of the summary. The caller frees them. */
static struct row *gather(const struct summary *summary, bool from_before, size_t *count)
{
	static const enum verdict order[] = { VERDICT_FAIL, VERDICT_NOT_JUDGED, VERDICT_WARN,
		                              VERDICT_PASS };
	struct row *rows = NULL;

	*count = 0;
	for_each(verdict, order, ARRAY_SIZE(order))
		for_each(counter, summary->health, summary->health_count)
			for_each(finding, counter->findings, counter->finding_count)
				if (finding->judgement.verdict == *verdict &&
				    finding->entry.seen.is_before_run == from_before)
					*APPEND(rows, *count) = (struct row){ counter, finding };
	return rows;
}

static void add_address(struct table *table, double address)
{
	table_add(table, "%s", isnan(address) ? "-" : units_address(address).text);
}

static void add_table(struct document *doc, const struct row *rows, size_t count)
{
	struct table *table = document_table(
		doc, table_with("Card,Verdict,Event,Device address,Host address,Time,Trial"));

	for_each(row, rows, count) {
		const struct card_entry *entry = &row->finding->entry;

		table_add(table, "%s (%s)", or_unknown(row->counter->serial),
		          row->counter->subject);
		table_add_verdict(table, row->finding->judgement.verdict);
		table_add(table, "%s", row->finding->what ?: "");
		add_address(table, entry->event.device_address);
		add_address(table, entry->event.host_address);
		table_add(table, "%s",
		          entry->seen.is_before_run ? "-" : or_unknown(entry->seen.time));
		table_add(table, "%s", entry->seen.trial ?: "-");
	}
	table_drop_silent_columns(table);
	table->text_columns = table->columns;
}

/* As sentences, since a table of them is too wide for a terminal. */
void card_answer_section(struct document *doc, const struct run_view *run)
{
	size_t count, faults = 0;
	auto_free struct row *rows = gather(run->summary, false, &count);

	document_section(doc, &(struct section){ "card-faults", .detail = DETAIL_ANSWER });
	for_each(row, rows, count) {
		const struct judgement *judgement = &row->finding->judgement;

		if (judgement->reason && faults++ < ANSWER_ROWS_MAX &&
		    !strstr(run->summary->headline ?: "", judgement->reason))
			document_text(doc, TEXT_WARNING, "%s: %s.",
			              verdict_name(judgement->verdict), judgement->reason);
	}
	if (faults > ANSWER_ROWS_MAX)
		document_text(doc, TEXT_WARNING, "The cards reported %zu more faults.",
		              faults - ANSWER_ROWS_MAX);
}

void card_findings_section(struct document *doc, const struct run_view *run)
{
	size_t new_count, old_count;
	auto_free struct row *new_rows = gather(run->summary, false, &new_count);
	auto_free struct row *old_rows = gather(run->summary, true, &old_count);

	document_section(doc, &(struct section){ "card-findings",
	                                         "What the cards reported during the run" });
	add_table(doc, new_rows, new_count);
	document_section(doc, &(struct section){ "card-history",
	                                         "What the cards had logged before the run" });
	add_table(doc, old_rows, old_count);
}
