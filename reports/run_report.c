#include "reports/run_report.h"

#include "reports/analysis/run/run.h"
#include "reports/pages/run/page.h"
#include "reports/pages/sentences/sentences.h"

int run_summarize(const struct record *record, struct summary *summary, struct error *err)
{
	TRY(analyse_run(record, summary, err));
	sentences_write(summary);
	return 0;
}

int run_render(const struct format *format, const struct summary *summary,
               const struct record *record, const char *rest_hint, char **text, struct error *err)
{
	auto_json json_t *json = format->input == FORMAT_OF_JSON ? summary_write(summary) : NULL;
	CLEANUP(document_free) struct document doc = { 0 };

	if (format->input == FORMAT_OF_BLOCKS || format->input == FORMAT_OF_CASES)
		TRY(run_page(&doc, summary, format->shows_all ? record : NULL, err));
	return format_render(format, &(struct report){ &doc, json, summary, record, rest_hint },
	                     text, err);
}
