/* A document's cases as one suite of JUnit XML, for CI servers. */
#include "reports/formats/format.h"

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

static void write_case(FILE *out, const struct test_case *test)
{
	static const char *const tags[] = {
		[CASE_ERROR] = "error", [CASE_FAILED] = "failure", [CASE_SKIPPED] = "skipped"
	};

	fputs("    <testcase", out);
	write_attribute(out, "classname", test->group);
	write_attribute(out, "name", test->name);
	fputc('>', out);
	if (test->outcome != CASE_PASSED) {
		fprintf(out, "<%s", tags[test->outcome]);
		write_attribute(out, "message", test->message);
		fputs("/>", out);
	} else if (*test->message) {
		fputs("<system-out>", out);
		write_escaped(out, test->message);
		fputs("</system-out>", out);
	}
	fputs("</testcase>\n", out);
}

static void write_suite(FILE *out, const struct report *report)
{
	const struct document *doc = report->document;
	size_t counts[CASE_OUTCOMES] = { 0 };

	for_each(test, doc->cases, doc->case_count)
		counts[test->outcome]++;
	fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
	      "<testsuites name=\"tierbench\">\n  <testsuite",
	      out);
	write_attribute(out, "name", doc->suite.name);
	if (doc->suite.host) {
		write_attribute(out, "hostname", doc->suite.host);
		write_attribute(out, "timestamp", doc->suite.started);
		fprintf(out, " time=\"%.3f\"", doc->suite.duration_ns / 1e9);
	}
	fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\">\n",
	        doc->case_count, counts[CASE_FAILED], counts[CASE_ERROR], counts[CASE_SKIPPED]);
	for_each(test, doc->cases, doc->case_count)
		write_case(out, test);
	fputs("  </testsuite>\n</testsuites>\n", out);
}

const struct format format_junit = { "junit", ".xml", FORMAT_OF_CASES, write_suite };
