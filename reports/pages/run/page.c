/* The HTML report of one run. */
#include "reports/formats/formats.h"
#include "reports/pages/features.h"
#include "reports/pages/run/sections.h"

static void write_list(FILE *out, const char *style,
                       void (*collect)(const json_t *, struct words *), const json_t *summary)
{
	auto_words struct words lines = { 0 };

	collect(summary, &lines);
	markup_list(out, style, &lines);
}

static void group_findings(const json_t *summary, struct words *lines)
{
	const json_t *findings = doc_get(summary, "findings"), *finding;
	size_t i;

	json_array_foreach(findings, i, finding)
		if (json_array_size(findings) > 1 && i < CHARTED_MAX)
			words_add(lines, "With %s: %s", doc_text(finding, "name"),
			          doc_text(finding, "text"));
}

static void write_header(FILE *out, const json_t *summary, const char *title)
{
	markup_wrap(out, "<header><p class=\"kicker\">", "</p>\n", "tierbench · %s · %.10s", title,
	            doc_text(summary, "started"));
	if (doc_get(summary, "qualification"))
		markup_wrap(out, "<h1 data-verdict=\"", "\">", "%s",
		            doc_text(summary, "qualification.verdict"));
	else
		fputs("<h1>", out);
	markup_wrap(out, "", "</h1>\n", "%s", doc_text(summary, "finding"));
	write_list(out, "plain", probes_identify, summary);
	if (*doc_text(summary, "profile.description"))
		markup_wrap(out, "<p>", "</p>\n", "%s.", doc_text(summary, "profile.description"));
	write_list(out, "plain", tables_cliffs, summary);
	fputs("</header>", out);
}

static void write_opening(FILE *out, const json_t *summary, const json_t *policies)
{
	CLEANUP(grid_free) struct grid table = tables_headline(policies);
	bool has_policies = !summary_only_probes(summary);

	fputs("<section id=\"policies\">\n", out);
	if (has_policies)
		markup_grid(out, &table);
	if (doc_get(summary, "notice"))
		markup_wrap(out, "<p class=\"notice\">", "</p>\n", "* %s",
		            doc_text(summary, "notice"));
	write_list(out, "notice", tables_warnings, summary);
	if (has_policies && !doc_get(summary, "qualification"))
		write_list(out, "plain", tables_checks, summary);
	write_list(out, "plain", group_findings, policies);
	if (has_policies)
		fputs("<p class=\"note\">WAF is write amplification: bytes physically written for "
		      "each "
		      "byte that the application wrote, on all tiers (system) or on the drive "
		      "alone (SSD).</p>\n",
		      out);
	write_list(out, "note", tables_notes, summary);
	fputs("</section>\n", out);
}

static void write_hardware(FILE *out, const json_t *summary)
{
	probes_write_matrices(out, summary, html_write_table);
	html_write_curves(out, summary);
	if (doc_get(summary, "qualification") || summary_only_probes(summary)) {
		probes_write_checks(out, summary, html_write_table);
		write_list(out, "notice", tables_checks, summary);
	}
	probes_write_health(out, summary, html_write_table);
}

static int write_html(FILE *out, const json_t *summary, const struct record *record,
                      struct error *err)
{
	auto_json json_t *policies = tables_without_probes(summary);
	auto_free char *title = tables_title(summary);

	html_open(out, title);
	write_header(out, summary, title);
	write_opening(out, summary, policies);
	write_hardware(out, summary);
	if (summary_only_probes(summary)) {
		features_write(out, summary, html_write_table);
	} else {
		html_write_sweeps(out, policies);
		html_write_flow(out, policies);
		features_write(out, summary, html_write_table);
		html_write_floor(out, policies);
		html_write_tails(out, policies);
		TRY(html_write_timelines(out, summary, record, err));
		html_write_drive_life(out, policies);
		html_write_reuse(out, policies);
	}
	html_write_setup(out, summary);
	markup_wrap(out, "<footer>", "</footer>", "Measured by tierbench %s, starting %s.",
	            doc_text(summary, "tool_version"), doc_text(summary, "started"));
	html_close(out);
	return 0;
}

const struct report_format html_format = { "html", ".html", write_html };
