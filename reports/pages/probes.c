#include "reports/pages/probes.h"

#define TRUSTED_ERROR 0.05

static const char *known(const json_t *doc, const char *key)
{
	return *doc_text(doc, key) ? doc_text(doc, key) : "unknown";
}

static void append_link(char **text, const char *title, const json_t *link)
{
	if (isnan(doc_number(link, "gt_per_s")) || isnan(doc_number(link, "lanes")))
		text_append(text, ", ", "%s unknown", title);
	else
		text_append(text, ", ", "%s %g GT/s x%g", title, doc_number(link, "gt_per_s"),
		            doc_number(link, "lanes"));
}

static void identify_card(const json_t *card, const json_t *regions, struct words *lines)
{
	auto_free char *text =
		xasprintf("Card %s at %s: serial %s, firmware %s, %s", doc_text(card, "name"),
	                  known(card, "pci_address"), known(card, "serial"),
	                  known(card, "firmware"), units_bytes(doc_number(card, "ram_bytes")).text);
	const json_t *region;
	bool is_tested = false;
	size_t i;

	append_link(&text, "link", doc_get(card, "negotiated_link"));
	append_link(&text, "at best", doc_get(card, "capable_link"));
	json_array_foreach(regions, i, region)
		is_tested |= doc_lists(doc_get(region, "cards"), card);
	words_add(lines, "%s.%s", text,
	          is_tested ? ""
	                    : " It is in no node that was probed, so the verdict is not about it.");
}

void probes_identify(const json_t *summary, struct words *lines)
{
	const json_t *regions = doc_get(summary, "qualification.regions"), *item;
	size_t i;

	if (!regions)
		return;
	json_array_foreach(regions, i, item) {
		size_t cards = json_array_size(doc_get(item, "cards"));

		words_add(lines, "Under test: %s, %s, as %s memory%s.", doc_text(item, "name"),
		          units_bytes(doc_number(item, "bytes")).text,
		          text_equal(doc_text(summary, "device.attachment"), "switched")
		                  ? "switched"
		                  : "direct-attached",
		          doc_flag(item, "is_uncertain")
		                  ? "; nothing says which of those cards it is"
		          : cards > 1 ? "; its cards are interleaved, so they are judged together"
		          : cards     ? ""
		                      : "; the platform shows no card behind it");
	}
	json_array_foreach(doc_get(summary, "platform.cxl_devices"), i, item)
		identify_card(item, regions, lines);
	json_array_foreach(doc_get(summary, "tiers.drives"), i, item)
		words_add(lines, "Drive %s: model %s, serial %s, firmware %s.",
		          doc_text(item, "name"), known(item, "model"), known(item, "serial"),
		          known(item, "firmware"));
	words_add(lines, "Host: %.0f CPUs, %s.", doc_number(summary, "platform.cpus"),
	          known(summary, "platform.cpu_model"));
}

/* Cells that differ only in their nodes. */
static bool are_alike(const json_t *a, const json_t *b)
{
	auto_json json_t *params = json_deep_copy(doc_get(b, "params"));

	json_object_set(params, "workload.cpu_node", doc_get(a, "pair.cpu_node"));
	json_object_set(params, "workload.memory_node", doc_get(a, "pair.memory_node"));
	return json_equal(params, doc_get(a, "params")) &&
	       json_equal(doc_get(a, "workload"), doc_get(b, "workload")) &&
	       json_equal(doc_get(a, "policy"), doc_get(b, "policy"));
}

static void add_matrix_entry(struct grid *grid, const json_t *cells, const struct metric *metric,
                             const json_t *cpu, const json_t *memory)
{
	const json_t *cell;
	size_t i;

	json_array_foreach(cells, i, cell) {
		if (json_equal(doc_get(cell, "pair.cpu_node"), cpu) &&
		    json_equal(doc_get(cell, "pair.memory_node"), memory)) {
			words_add(&grid->entries, "%s",
			          summary_cell_valid(cell)
			                  ? metric_label(metric, summary_median(cell, metric->name))
			                            .text
			                  : doc_text(cell, "status"));
			return;
		}
	}
	words_add(&grid->entries, "-");
}

static struct grid matrix_of(const json_t *summary, const json_t *model,
                             const struct metric *metric)
{
	auto_json json_t *all = json_pack("{s[]s[]s[]}", "cells", "cpus", "memories");
	json_t *cells = doc_get(all, "cells"), *cpus = doc_get(all, "cpus"),
	       *memories = doc_get(all, "memories"), *cell, *cpu, *memory;
	struct grid grid = { 0 };
	size_t i, m;

	words_add(&grid.entries, "From the CPUs of");
	json_array_foreach(doc_get(summary, "cells"), i, cell) {
		if (!are_alike(model, cell))
			continue;
		json_array_append(cells, cell);
		if (!doc_lists(cpus, doc_get(cell, "pair.cpu_node")))
			json_array_append(cpus, doc_get(cell, "pair.cpu_node"));
		memory = doc_get(cell, "pair.memory_node");
		if (!doc_lists(memories, memory) && json_array_append(memories, memory) == 0)
			words_add(&grid.entries, "Node %.0f (%s)", doc_number(memory, ""),
			          known(summary_node(summary, memory), "kind"));
	}
	grid.columns = grid.entries.count;
	json_array_foreach(cpus, i, cpu) {
		words_add(&grid.entries, "Node %.0f", doc_number(cpu, ""));
		json_array_foreach(memories, m, memory)
			add_matrix_entry(&grid, cells, metric, cpu, memory);
	}
	return grid;
}

/* Of the first workload that has the metric; the tables of every cell have the rest. */
static void write_matrix(FILE *out, const json_t *summary, const char *name, table_writer *write)
{
	const struct metric *metric = metric_find(name);
	CLEANUP(grid_free) struct grid grid = { 0 };
	auto_free char *title = NULL;
	const json_t *cell;

	for (size_t i = 0; (cell = json_array_get(doc_get(summary, "cells"), i)); i++)
		if (doc_get(cell, "pair") && !isnan(summary_median(cell, name)))
			break;
	if (!cell)
		return;
	title = xasprintf("%s by node", metric->needs->title);
	if (doc_get(cell, "spec.pattern"))
		text_append(&title, ", ", "%s", doc_text(cell, "spec.pattern"));
	text_append(&title, "", "%s", doc_flag(summary, "platform.emulated") ? "*" : "");
	grid = matrix_of(summary, cell, metric);
	write(out, title, &grid);
}

void probes_write_matrices(FILE *out, const json_t *summary, table_writer *write)
{
	write_matrix(out, summary, "latency_ns", write);
	write_matrix(out, summary, "bandwidth_bytes_per_s", write);
}

static void add_limits(struct grid *grid, const json_t *check, const char *low, const char *high)
{
	auto_free char *text = NULL;

	if (!isnan(doc_number(check, low)))
		text_append(&text, "", "< %s",
		            summary_check_label(check, doc_number(check, low)).text);
	if (!isnan(doc_number(check, high)))
		text_append(&text, ", ", "> %s",
		            summary_check_label(check, doc_number(check, high)).text);
	words_add(&grid->entries, "%s", text ?: "-");
}

/* `result` is the check itself, if that had no subject. */
static void add_check_row(struct grid *grid, const json_t *check, const json_t *result)
{
	double margin = doc_number(result, "margin");

	words_add(&grid->entries, "%s%s%s", doc_text(check, "name"), result == check ? "" : ": ",
	          doc_text(result, "subject"));
	text_flatten(grid->entries.items[grid->entries.count - 1]);
	words_add(&grid->entries, "%s", doc_text(result, "verdict"));
	if (doc_get(check, "metric"))
		words_add(&grid->entries, "%s",
		          summary_check_label(check, doc_number(result, "value")).text);
	else
		words_add(&grid->entries, "%s",
		          doc_get(result, "found") ? doc_text(result, "found") : "n/a");
	add_limits(grid, check, "warn_min", "warn_max");
	if (doc_get(result, "wanted"))
		words_add(&grid->entries, "unless %s", doc_text(result, "wanted"));
	else
		add_limits(grid, check, "min", "max");
	words_add(&grid->entries, "%s%s",
	          margin < 0   ? "-"
	          : margin > 0 ? "+"
	                       : "",
	          isnan(margin) ? "-" : units_percent(fabs(margin)).text);
}

void probes_write_checks(FILE *out, const json_t *summary, table_writer *write)
{
	CLEANUP(grid_free) struct grid grid = grid_with("Check,Verdict,Value,Warns,Fails,Margin");
	const json_t *check, *result;
	size_t i, r;

	json_array_foreach(doc_get(summary, "checks"), i, check) {
		bool is_explained = false;

		json_array_foreach(doc_get(check, "cells"), r, result) {
			add_check_row(&grid, check, result);
			is_explained |=
				json_equal(doc_get(result, "verdict"), doc_get(check, "verdict"));
		}
		if (!is_explained)
			add_check_row(&grid, check, check);
	}
	if (grid_rows(&grid) > 1)
		write(out, "Checks", &grid);
}

void probes_write_health(FILE *out, const json_t *summary, table_writer *write)
{
	static const char *const readings[] = { "before", "after" };
	auto_free char *faults = summary_health_headline(summary);
	CLEANUP(grid_free) struct grid grid = grid_with("Counter,Before,After,Verdict");
	const json_t *counter;
	size_t i;

	json_array_foreach(doc_get(summary, "health"), i, counter) {
		words_add(&grid.entries, "%s", doc_text(counter, "name"));
		for (size_t r = 0; r < ARRAY_SIZE(readings); r++) {
			if (isnan(doc_number(counter, readings[r])))
				words_add(&grid.entries, "n/a");
			else
				words_add(&grid.entries, "%.15g", doc_number(counter, readings[r]));
		}
		words_add(&grid.entries, "%s", doc_text(counter, "verdict"));
	}
	if (faults || doc_get(summary, "qualification"))
		write(out, "Health", &grid);
}

static void describe_log(const json_t *cell, const char *name, const char *log, struct words *notes)
{
	double ratio = summary_median(cell, name);
	/* The media take more than the host writes, but never less. */
	bool is_trusted = ratio >= 1 - TRUSTED_ERROR &&
	                  (ratio <= 1 + TRUSTED_ERROR || text_equal(name, "media_ratio"));

	if (isnan(ratio))
		words_add(notes, "%s could not be calibrated, as %s.", log,
		          doc_text(summary_metric(cell, name), "reason"));
	else
		words_add(notes, "%s %s be trusted on this drive: it counted %s of a known amount.",
		          log, is_trusted ? "can" : "cannot", units_percent(ratio).text);
}

void probes_describe(const json_t *summary, struct words *notes)
{
	const char *timing = NULL;
	const json_t *cell;
	size_t i;

	json_array_foreach(doc_get(summary, "cells"), i, cell) {
		if (!timing && doc_get(cell, "pair") &&
		    !isnan(summary_median(cell, "access_p50_ns")))
			timing = doc_text(summary_metric(cell, "access_p50_ns"), "method");
		if (isnan(summary_median(cell, "calibration_bytes")))
			continue;
		describe_log(cell, "smart_ratio", "SMART", notes);
		describe_log(cell, "media_ratio", "The media log", notes);
	}
	if (timing)
		words_add(notes,
		          "A probe's percentiles are of single loads, interrupts and all. Each %s.",
		          timing);
}
