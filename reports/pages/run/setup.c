/* All that it takes to judge or repeat the run: machine, workload, knobs and command. */
#include "reports/pages/run/sections.h"

#define FACT(out, name, ...)                                                                       \
	(markup_wrap(out, "<dt>", "</dt>", "%s", name),                                            \
	 markup_wrap(out, "<dd>", "</dd>\n", __VA_ARGS__))

static void write_node(FILE *out, const json_t *summary, const json_t *node)
{
	const json_t *id = doc_get(node, "id");
	auto_free char *name = xasprintf("Node %.0f", doc_number(id, ""));
	auto_free char *text = xasprintf(
		"%s: %s, %s",
		doc_lists(doc_get(summary, "tiers.fast_nodes"), id)          ? "fast tier"
		: doc_lists(doc_get(summary, "tiers.slow_nodes"), id)        ? "slow tier"
		: doc_lists(doc_get(summary, "tiers.pool_nodes"), id)        ? "pool"
		: doc_lists(doc_get(summary, "tiers.accelerator_nodes"), id) ? "tier 0"
									     : "outside the run",
		units_bytes(doc_number(node, "bytes")).text,
		doc_flag(node, "has_cpus") ? "with CPUs" : "no CPUs");

	if (doc_get(node, "kind"))
		text_append(&text, ", ", "kind %s", doc_text(node, "kind"));
	if (!isnan(doc_number(node, "tier")))
		text_append(&text, ", ", "kernel tier %.0f", doc_number(node, "tier"));
	if (!isnan(doc_number(node, "firmware_latency_ns")))
		text_append(&text, "; ", "firmware claims %s and %s/s",
		            units_duration(doc_number(node, "firmware_latency_ns")).text,
		            units_bytes(doc_number(node, "firmware_bandwidth_bytes_per_s")).text);
	FACT(out, name, "%s", text);
}

static void write_machine(FILE *out, const json_t *summary)
{
	const json_t *platform = doc_get(summary, "platform"), *item;
	size_t i;

	fputs("<h3>Machine</h3><dl>\n", out);
	FACT(out, "Host", "%s%s", doc_text(platform, "hostname"),
	     doc_flag(platform, "emulated") ? " (a QEMU guest)" : "");
	FACT(out, "Kernel", "%s %s", doc_text(platform, "kernel"),
	     doc_text(platform, "kernel_build"));
	FACT(out, "Boot options", "%s", doc_text(platform, "kernel_cmdline"));
	FACT(out, "CPUs", "%.0f × %s (%s)", doc_number(platform, "cpus"),
	     doc_text(platform, "cpu_model"), doc_text(platform, "architecture"));
	json_array_foreach(doc_get(platform, "nodes"), i, item)
		write_node(out, summary, item);
	if (doc_flag(summary, "tiers.named_by_user"))
		FACT(out, "Tiers", "The profile named their nodes; they were not detected.");
	json_array_foreach(doc_get(platform, "cxl_devices"), i, item)
		FACT(out, "CXL device", "%s: serial %s, firmware %s", doc_text(item, "name"),
		     *doc_text(item, "serial") ? doc_text(item, "serial") : "unknown",
		     *doc_text(item, "firmware") ? doc_text(item, "firmware") : "unknown");
	json_array_foreach(doc_get(summary, "tiers.drives"), i, item)
		FACT(out, "Drive", "%s: %s, serial %s, firmware %s", doc_text(item, "name"),
		     doc_text(item, "model"), doc_text(item, "serial"), doc_text(item, "firmware"));
	if (doc_count(summary, "tiers.swap_bytes"))
		FACT(out, "Swap file", "%s in %s",
		     units_bytes(doc_number(summary, "tiers.swap_bytes")).text,
		     doc_text(summary, "tiers.ssd"));
	fputs("</dl>\n", out);
}

static char *knobs_text(json_t *knobs)
{
	char *text = NULL;
	const char *name;
	json_t *value;

	json_object_foreach(knobs, name, value)
		if (!text_after(name, "transparent_hugepage_") || json_object_size(knobs) < 8)
			text_append(&text, ", ", "%s=%s", name,
			            json_is_string(value) ? doc_text(value, "") : "absent");
	return text ?: xstrdup("none");
}

static void write_cell(FILE *out, const json_t *cell)
{
	auto_free char *knobs = knobs_text(doc_get(cell, "knobs"));
	auto_free char *text = *doc_text(cell, "description")
	                               ? xasprintf("%s.\n", doc_text(cell, "description"))
	                               : NULL;

	text_append(&text, "", "Knobs as read back: %s. Placement: %s%s%s.\n", knobs,
	            doc_text(cell, "placement"), doc_get(cell, "weights") ? " " : "",
	            doc_text(cell, "weights"));
	text_append(&text, "", "%s on %s fast + %s slow",
	            doc_count(cell, "spec.bytes") ? units_bytes(doc_number(cell, "spec.bytes")).text
	                                          : "A program",
	            units_bytes(doc_number(cell, "fast_bytes")).text,
	            units_bytes(doc_number(cell, "slow_bytes")).text);
	if (doc_count(cell, "pool_bytes"))
		text_append(&text, " + ", "%s pool",
		            units_bytes(doc_number(cell, "pool_bytes")).text);
	if (doc_count(cell, "accelerator_bytes"))
		text_append(&text, ", ", "behind %s of tier 0",
		            units_bytes(doc_number(cell, "accelerator_bytes")).text);
	if (*doc_text(cell, "checksum"))
		text_append(&text, "; ", "threads: %.0f", doc_number(cell, "spec.threads"));
	if (doc_get(cell, "input_method"))
		text_append(&text, "; ", "input by %s", doc_text(cell, "input_method"));
	if (doc_get(cell, "isa"))
		text_append(&text, "; ", "%s kernels", doc_text(cell, "isa"));
	if (*doc_text(cell, "checksum"))
		text_append(&text, "; ", "checksum %s after %.0f steps", doc_text(cell, "checksum"),
		            doc_number(cell, "checksum_steps"));
	FACT(out, doc_text(cell, "name"), "%s.", text);
}

static void write_probe(FILE *out, const json_t *cell)
{
	const json_t *spec = doc_get(cell, "spec"), *job = doc_get(spec, "data.fio");
	auto_free char *text = NULL;

	if (job)
		text_append(&text, "", "fio on a file of %s, in blocks of %s, %.0f at a time",
		            units_bytes(doc_number(job, "file_bytes")).text,
		            units_bytes(doc_number(job, "block_bytes")).text,
		            doc_number(job, "queue"));
	else
		text_append(&text, "", "A buffer of %s; huge pages: %s",
		            units_bytes(doc_number(spec, "bytes")).text,
		            doc_text(spec, "huge_pages"));
	text_append(&text, "; ", "threads: %.0f", doc_number(spec, "threads"));
	if (doc_get(cell, "isa"))
		text_append(&text, "; ", "%s kernels", doc_text(cell, "isa"));
	FACT(out, doc_text(cell, "name"), "%s.",
	     doc_count(cell, "trials") ? text : doc_text(cell, "status"));
}

static void write_profile(FILE *out, const json_t *summary)
{
	json_t *keys, *value;
	const char *section, *key;

	markup_wrap(out, "<h3>Command</h3><pre>", "</pre>\n", "%s", doc_text(summary, "command"));
	fputs("<h3>Profile</h3><pre>", out);
	json_object_foreach(doc_get(summary, "profile.settings"), section, keys) {
		markup_wrap(out, "[", "]\n", "%s", section);
		json_object_foreach(keys, key, value)
			markup_wrap(out, "", "\n", "%s = %s", key, doc_text(value, ""));
	}
	fputs("</pre>\n", out);
}

static void write_all_metrics(FILE *out, const json_t *summary)
{
	const json_t *cells = doc_get(summary, "cells");
	size_t count = MIN(json_array_size(cells), CHARTED_MAX);

	fputs("<details><summary>Every metric</summary><div "
	      "class=\"scroll\"><table><thead><tr><th>Metric</th>",
	      out);
	for (size_t c = 0; c < count; c++)
		markup_wrap(out, "<th>", "</th>", "%s", doc_text(json_array_get(cells, c), "name"));
	fputs("</tr></thead><tbody>\n", out);
	for_each_metric(metric) {
		markup_wrap(out, "<tr><th title=\"", "\">", "%s", metric->help);
		markup_wrap(out, "", "</th>", "%s%s", metric->name,
		            metric->timed ? html_time_mark(summary) : "");
		for (size_t c = 0; c < count; c++) {
			const json_t *entry =
				summary_metric(json_array_get(cells, c), metric->name);

			markup_wrap(
				out, "<td title=\"", "\">", "%s",
				doc_text(entry, doc_get(entry, "reason") ? "reason" : "method"));
			markup_wrap(out, "", "</td>", "%s",
			            metric_label(metric, doc_number(entry, "median")).text);
		}
		fputs("</tr>\n", out);
	}
	fputs("</tbody></table></div></details>\n", out);
}

void html_write_setup(FILE *out, const json_t *summary)
{
	CLEANUP(grid_free)
	struct grid cost = tables_of(summary, "tlb_flush_share tlb_flush_ns_per_lookup "
	                                      "tlb_shootdowns supervisor_cpu_share lost_samples");
	auto_free char *found = knobs_text(doc_get(summary, "platform.knobs"));
	const json_t *cell;
	size_t i;

	fputs("<section id=\"cpu\">", out);
	if (!summary_only_probes(summary)) {
		fputs("<h2>TLB flushes, and the cost of measuring</h2>\n", out);
		markup_grid(out, &cost);
	}
	write_all_metrics(out, summary);
	fputs("</section><section id=\"setup\"><h2>Set-up</h2>\n", out);
	write_machine(out, summary);
	fprintf(out, "<h3>%s and knobs</h3><dl>\n",
	        summary_only_probes(summary) ? "Probes" : "Policies");
	json_array_foreach(doc_get(summary, "cells"), i, cell)
		(doc_flag(cell, "is_probe") ? write_probe : write_cell)(out, cell);
	FACT(out, "Before the run", "%s", found);
	fputs("</dl>\n", out);
	write_profile(out, summary);
	fputs("</section>\n", out);
}
