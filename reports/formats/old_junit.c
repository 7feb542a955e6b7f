/* JUnit XML, for CI servers: a case for the run, for each cell, and for each check. */
#include "reports/formats/junit.h"

#include "reports/analysis/verdicts.h"
#include "reports/formats/formats.h"

/* XML has no way to write a control character, U+FFFE or U+FFFF. */
static void write_escaped(FILE *out, const char *text)
{
	for (const char *c = text; *c; c++) {
		if (text_after(c, "\xef\xbf\xbe") || text_after(c, "\xef\xbf\xbf"))
			c += 2;
		else if ((unsigned char)*c < ' ')
			fputc(' ', out);
		else
			fprintf(out, strchr("<>&\"'", *c) ? "&#%d;" : "%c", *c);
	}
}

static void write_attribute(FILE *out, const char *name, const char *text)
{
	fprintf(out, " %s=\"", name);
	write_escaped(out, text);
	fputc('"', out);
}

void junit_start(struct junit *suite)
{
	*suite = (struct junit){ 0 };
	suite->cases = must(open_memstream(&suite->text, &suite->size));
}

void junit_add(struct junit *suite, const char *group, const char *name, enum junit_outcome outcome,
               const char *message)
{
	static const char *const tags[] = { NULL, "failure", "error", "skipped" };

	suite->counts[outcome]++;
	fputs("    <testcase", suite->cases);
	write_attribute(suite->cases, "classname", group);
	write_attribute(suite->cases, "name", name);
	fputc('>', suite->cases);
	if (outcome != JUNIT_PASSED) {
		fprintf(suite->cases, "<%s", tags[outcome]);
		write_attribute(suite->cases, "message", message);
		fputs("/>", suite->cases);
	} else if (*message) {
		fputs("<system-out>", suite->cases);
		write_escaped(suite->cases, message);
		fputs("</system-out>", suite->cases);
	}
	fputs("</testcase>\n", suite->cases);
}

void junit_add_verdict(struct junit *suite, const char *group, const char *name,
                       const json_t *judged)
{
	static const enum junit_outcome outcomes[] = { JUNIT_PASSED, JUNIT_PASSED, JUNIT_SKIPPED,
		                                       JUNIT_FAILURE };
	auto_free char *message =
		xasprintf("%s%s", verdict_of(judged) == VERDICT_WARN ? "warn: " : "",
	                  doc_text(judged, "reason"));

	junit_add(suite, group, name, outcomes[verdict_of(judged)], message);
}

void junit_finish(struct junit *suite, FILE *out, const char *name, const json_t *summary)
{
	const size_t *counts = suite->counts;

	fclose(suite->cases);
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"tierbench\">\n  "
	      "<testsuite",
	      out);
	write_attribute(out, "name", name);
	if (summary) {
		write_attribute(out, "hostname", doc_text(summary, "platform.hostname"));
		write_attribute(out, "timestamp", doc_text(summary, "started"));
		fprintf(out, " time=\"%.3f\"", (double)doc_count(summary, "duration_ns") / 1e9);
	}
	fprintf(out,
	        " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n%s  "
	        "</testsuite>\n</testsuites>\n",
	        counts[JUNIT_PASSED] + counts[JUNIT_FAILURE] + counts[JUNIT_ERROR] +
	                counts[JUNIT_SKIPPED],
	        counts[JUNIT_FAILURE], counts[JUNIT_ERROR], counts[JUNIT_SKIPPED], suite->text);
	free(suite->text);
}

static int write_junit(FILE *out, const json_t *summary, UNUSED const struct record *record,
                       UNUSED struct error *err)
{
	struct junit suite;
	const json_t *item;
	size_t i;

	junit_start(&suite);
	junit_add(&suite, "tierbench.run", "complete",
	          text_equal(doc_text(summary, "status"), "complete") ? JUNIT_PASSED : JUNIT_ERROR,
	          doc_text(summary, "reason"));
	if (doc_flag(summary, "corrupt"))
		junit_add(&suite, "tierbench.run", "data intact", JUNIT_FAILURE,
		          doc_text(summary, "corruption"));
	if (doc_get(summary, "qualification"))
		junit_add_verdict(&suite, "tierbench.run", "qualified",
		                  doc_get(summary, "qualification"));
	json_array_foreach(doc_get(summary, "cells"), i, item)
		junit_add(&suite, "tierbench.cell", doc_text(item, "name"),
		          summary_cell_valid(item)                          ? JUNIT_PASSED
		          : text_equal(doc_text(item, "status"), "skipped") ? JUNIT_SKIPPED
		                                                            : JUNIT_ERROR,
		          doc_text(item, "reason"));
	json_array_foreach(doc_get(summary, "checks"), i, item)
		junit_add_verdict(&suite, "tierbench.check", doc_text(item, "name"), item);
	junit_finish(&suite, out, doc_text(summary, "profile.name"), summary);
	return 0;
}

const struct report_format junit_format = { "junit", ".xml", write_junit };
