#include "reports/pages/doctor.h"

#include "reports/formats/formats.h"

static PRINTF(2) void put(struct grid *grid, const char *format, ...)
{
	auto_free char *text = NULL;
	va_list args;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	words_add(&grid->entries, "%s",
	          *text && !text_after(text, "n/a") ? text_flatten(text) : "-");
}

static PRINTF(3) void paragraph(FILE *out, const char *prefix, const char *format, ...)
{
	auto_free char *text = NULL;
	va_list args;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	text_write_wrapped(out, prefix, text);
}

/* Of an array of numbers or texts, or of one member of each of its objects. The caller frees it. */
static char *listed(const json_t *array, const char *member)
{
	char *text = NULL;
	const json_t *item;
	size_t i;

	json_array_foreach(array, i, item) {
		if (json_is_number(item))
			text_append(&text, ", ", "%.0f", json_number_value(item));
		else
			text_append(&text, ", ", "%s", doc_text(item, member));
	}
	return text ?: xstrdup("");
}

static void node_row(struct grid *grid, const json_t *node)
{
	auto_free char *zones = listed(doc_get(node, "zones"), "");
	const json_t *cpus = doc_get(node, "has_cpus");

	put(grid, "%.0f", doc_number(node, "id"));
	put(grid, "%s", doc_text(node, "kind"));
	put(grid, "%s", json_is_null(cpus) ? "" : json_is_true(cpus) ? "yes" : "no");
	put(grid, "%s", zones);
	put(grid, "%s", units_bytes(doc_number(node, "bytes")).text);
	if (isnan(doc_number(node, "online_blocks")))
		put(grid, "-");
	else
		put(grid, "%.0f/%.0f", doc_number(node, "online_blocks"),
		    doc_number(node, "blocks"));
	put(grid, "%s", units_count(doc_number(node, "tier")).text);
	put(grid, "%s/s", units_bytes(doc_number(node, "firmware_bandwidth_bytes_per_s")).text);
	put(grid, "%s", units_duration(doc_number(node, "firmware_latency_ns")).text);
	put(grid, "%s", units_duration(doc_number(node, "measured_latency_ns")).text);
}

static void put_link(struct grid *grid, const json_t *link)
{
	if (isnan(doc_number(link, "gt_per_s") + doc_number(link, "lanes")))
		put(grid, "-");
	else
		put(grid, "%g GT/s x%g", doc_number(link, "gt_per_s"), doc_number(link, "lanes"));
}

static void device_row(struct grid *grid, const json_t *device)
{
	auto_free char *nodes = listed(doc_get(device, "nodes"), "");

	put(grid, "%s", doc_text(device, "name"));
	put(grid, "%s", doc_text(device, "pci_address"));
	put(grid, "%s", doc_text(device, "serial"));
	put(grid, "%s", doc_text(device, "firmware"));
	put(grid, "%s", *nodes ? nodes : "none");
	put(grid, "%s", units_bytes(doc_number(device, "ram_bytes")).text);
	put(grid, "%s", units_bytes(doc_number(device, "pmem_bytes")).text);
	put_link(grid, doc_get(device, "negotiated_link"));
	put_link(grid, doc_get(device, "capable_link"));
}

static void drive_row(struct grid *grid, const json_t *drive)
{
	static const char *const members[] = { "name", "kind", "model", "serial", "firmware" };

	for (size_t i = 0; i < ARRAY_SIZE(members); i++)
		put(grid, "%s", doc_text(drive, members[i]));
}

static void swap_row(struct grid *grid, const json_t *area)
{
	auto_free char *drives = listed(doc_get(area, "drives"), "name");

	put(grid, "%s", doc_text(area, "path"));
	put(grid, "%s", doc_text(area, "kind"));
	put(grid, "%s", drives);
	put(grid, "%s", units_bytes(doc_number(area, "bytes")).text);
	put(grid, "%s", units_bytes(doc_number(area, "used_bytes")).text);
	put(grid, "%.0f", doc_number(area, "priority"));
}

static void write_table(FILE *out, const json_t *rows, const char *heading, size_t text_columns,
                        void (*fill_row)(struct grid *, const json_t *))
{
	CLEANUP(grid_free) struct grid grid = { 0 };
	const json_t *row;
	size_t i;

	if (!json_array_size(rows))
		return;
	words_split(&grid.entries, heading, ',');
	grid.columns = grid.entries.count;
	json_array_foreach(rows, i, row)
		fill_row(&grid, row);
	fputc('\n', out);
	grid_write_text(out, &grid, text_columns);
}

static void write_heading(FILE *out, const json_t *findings)
{
	const json_t *platform = doc_get(findings, "platform");
	const char *source = doc_text(findings, "source");
	auto_free char *text = NULL;

	if (*doc_text(platform, "hostname"))
		text_append(&text, ", ", "%s", doc_text(platform, "hostname"));
	if (*doc_text(platform, "kernel"))
		text_append(&text, ", ", "Linux %s", doc_text(platform, "kernel"));
	text_append(&text, ", ", "%.0f CPUs", doc_number(platform, "cpus"));
	paragraph(out, "", "%s%s%s", text,
	          text_equal(source, "live")    ? ""
	          : text_equal(source, "hwloc") ? ", as hwloc was told"
	                                        : ", from a copy",
	          doc_flag(platform, "emulated") ? "; in the lab, where measured times are emulated"
	                                         : "");
}

static void write_nodes(FILE *out, const json_t *findings)
{
	auto_free char *fast = listed(doc_get(findings, "fast_nodes"), "");
	auto_free char *slow = listed(doc_get(findings, "slow_nodes"), "");
	const json_t *node;
	size_t i;

	write_table(
		out, doc_get(findings, "nodes"),
		"Node,Kind,CPUs,Zones,Size,Blocks online,Tier,Firmware: bandwidth,latency,Measured",
		4, node_row);
	fputc('\n', out);
	json_array_foreach(doc_get(findings, "nodes"), i, node)
		paragraph(out, "- ", "Node %.0f: %s.", doc_number(node, "id"),
		          doc_text(node, "evidence"));
	paragraph(out, "- ", "Fast tier: %s%s. Slow tier: %s%s.%s The kernel %s demote.",
	          *fast ? "node " : "none", fast, *slow ? "node " : "none", slow,
	          doc_flag(findings, "named_by_user") ? " You named the nodes." : "",
	          doc_flag(findings, "can_demote") ? "can" : "cannot");
}

/* One line for all that share a verdict. */
static void write_verdicts(FILE *out, const char *title, const json_t *items, bool with_reasons)
{
	auto_json json_t *groups = json_object();
	const char *verdict;
	json_t *item;
	size_t i;

	json_array_foreach(items, i, item)
		if (doc_flag(item, "works"))
			json_array_append(doc_array(groups, "ok"), item);
	json_array_foreach(items, i, item) {
		auto_free char *why =
			json_is_null(doc_get(item, "works"))
				? xstrdup("cannot be told from these files")
			: with_reasons ? xasprintf("no: %s. Fix: %s", doc_text(item, "reason"),
		                                   doc_text(item, "remedy"))
				       : xstrdup("no; see below");

		if (!doc_flag(item, "works"))
			json_array_append(doc_array(groups, why), item);
	}
	fprintf(out, "\n%s\n", title);
	json_object_foreach(groups, verdict, item) {
		auto_free char *names = listed(item, "name");

		paragraph(out, "- ", "%s: %s.", names, verdict);
	}
}

void doctor_write_text(FILE *out, const json_t *findings)
{
	const json_t *problems = doc_get(findings, "problems"), *swap = doc_get(findings, "swap"),
		     *problem;
	size_t i;

	write_heading(out, findings);
	write_nodes(out, findings);
	write_table(out, doc_get(findings, "cxl_devices"),
	            "CXL device,Address,Serial,Firmware,Nodes,RAM,Persistent,Link,Capable of", 5,
	            device_row);
	write_table(out, doc_get(findings, "drives"), "Drive,Kind,Model,Serial,Firmware", 5,
	            drive_row);
	write_table(out, swap, "Swap,Kind,Drives,Size,Used,Priority", 3, swap_row);
	if (json_is_array(swap) && !json_array_size(swap))
		fputs("\nNo swap is on.\n", out);
	write_verdicts(out, "Policies", doc_get(findings, "policies"), true);
	write_verdicts(out, "Collectors", doc_get(findings, "collectors"), false);
	write_verdicts(out, "System calls", doc_get(findings, "calls"), false);
	fputs(json_array_size(problems) ? "\nProblems\n" : "\nNo problems were found.\n", out);
	json_array_foreach(problems, i, problem) {
		paragraph(out, "! ", "%s.", doc_text(problem, "message"));
		paragraph(out, "  Fix: ", "%s.", doc_text(problem, "remedy"));
	}
}
