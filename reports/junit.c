/* JUnit XML, for CI servers: a case for the run, for each cell, and for each check. */
#include "reports/formats.h"
#include "reports/verdicts.h"

struct suite {
	FILE *cases;
	size_t tests, failures, errors, skipped;
};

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

/* `outcome` is failure, error, skipped or NULL. */
static void add_case(struct suite *suite, const char *group, const char *name, const char *outcome,
                     const json_t *judged)
{
	suite->tests++;
	fputs("    <testcase", suite->cases);
	write_attribute(suite->cases, "classname", group);
	write_attribute(suite->cases, "name", name);
	fputc('>', suite->cases);
	if (outcome) {
		suite->failures += text_equal(outcome, "failure");
		suite->errors += text_equal(outcome, "error");
		suite->skipped += text_equal(outcome, "skipped");
		fprintf(suite->cases, "<%s", outcome);
		write_attribute(suite->cases, "message", doc_text(judged, "reason"));
		fputs("/>", suite->cases);
	} else if (verdict_of(judged) == VERDICT_WARN) {
		fputs("<system-out>warn: ", suite->cases);
		write_escaped(suite->cases, doc_text(judged, "reason"));
		fputs("</system-out>", suite->cases);
	}
	fputs("</testcase>\n", suite->cases);
}

static void add_verdict(struct suite *suite, const char *group, const char *name,
                        const json_t *judged)
{
	static const char *const outcomes[] = {
		[VERDICT_NOT_JUDGED] = "skipped", [VERDICT_FAIL] = "failure"
	};

	add_case(suite, group, name, outcomes[verdict_of(judged)], judged);
}

static void add_cases(struct suite *suite, const json_t *summary)
{
	auto_json json_t *data = json_object();
	const json_t *item;
	size_t i;

	add_case(suite, "tierbench.run", "complete",
	         text_equal(doc_text(summary, "status"), "complete") ? NULL : "error", summary);
	if (doc_flag(summary, "corrupt")) {
		verdict_worsen(data, VERDICT_FAIL, "%s", doc_text(summary, "corruption"));
		add_verdict(suite, "tierbench.run", "data intact", data);
	}
	if (doc_get(summary, "qualification"))
		add_verdict(suite, "tierbench.run", "qualified", doc_get(summary, "qualification"));
	json_array_foreach(doc_get(summary, "cells"), i, item)
		add_case(suite, "tierbench.cell", doc_text(item, "name"),
		         summary_cell_valid(item)                          ? NULL
		         : text_equal(doc_text(item, "status"), "skipped") ? "skipped"
		                                                           : "error",
		         item);
	json_array_foreach(doc_get(summary, "checks"), i, item)
		add_verdict(suite, "tierbench.check", doc_text(item, "name"), item);
}

static int write_junit(FILE *out, const json_t *summary, UNUSED const struct record *record,
                       UNUSED struct error *err)
{
	auto_free char *cases = NULL;
	size_t size;
	struct suite suite = { must(open_memstream(&cases, &size)) };

	add_cases(&suite, summary);
	fclose(suite.cases);
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"tierbench\">\n  "
	      "<testsuite",
	      out);
	write_attribute(out, "name", doc_text(summary, "profile.name"));
	write_attribute(out, "hostname", doc_text(summary, "platform.hostname"));
	write_attribute(out, "timestamp", doc_text(summary, "started"));
	fprintf(out,
	        " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\">\n%s",
	        suite.tests, suite.failures, suite.errors, suite.skipped,
	        (double)doc_count(summary, "duration_ns") / 1e9, cases);
	fputs("  </testsuite>\n</testsuites>\n", out);
	return 0;
}

const struct report_format junit_format = { "junit", ".xml", write_junit };
