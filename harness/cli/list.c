/* tierbench list: everything here is read from the tables that the program itself runs on. */
#include "cli/cli.h"
#include "collectors/collectors.h"
#include "model/metrics/metric.h"
#include "reports/formats/format.h"
#include "sys/knob.h"
#include "workloads/types.h"

static void add_pair(struct table *table, const char *name, const char *description)
{
	table_add(table, "%s", name);
	table_add(table, "%s", description ?: "");
}

static int list_profiles(struct table *table, struct error *err)
{
	auto_words struct words names = { 0 };

	builtin_names("profiles", &names);
	for (size_t i = 0; i < names.count; i++) {
		CLEANUP(profile_free) struct profile profile = { 0 };

		TRY(profile_load(&profile,
		                 &(struct profile_request){ .source = names.items[i],
		                                            .types = workload_types },
		                 err));
		add_pair(table, names.items[i], profile.run.description);
	}
	return 0;
}

static int list_policies(struct table *table, struct error *err)
{
	const struct settings none = { 0 };
	auto_words struct words names = { 0 };

	builtin_names("profiles/policies", &names);
	for (size_t i = 0; i < names.count; i++) {
		CLEANUP(policy_free) struct policy policy = { 0 };

		TRY(policy_load(&policy, names.items[i], &none, &(struct words){ 0 }, &none, err));
		add_pair(table, names.items[i], policy.description);
	}
	return 0;
}

static int list_workloads(struct table *table, UNUSED struct error *err)
{
	for (const struct workload_type *const *type = workload_types; *type; type++)
		add_pair(table, (*type)->name, (*type)->help);
	return 0;
}

static int list_collectors(struct table *table, UNUSED struct error *err)
{
	for (const struct collector *const *collector = collectors; *collector; collector++) {
		add_pair(table, (*collector)->name, (*collector)->help);
		table_add(table, "%s", (*collector)->privileged ? "yes" : "no");
	}
	return 0;
}

static int list_metrics(struct table *table, UNUSED struct error *err)
{
	for_each_metric(metric) {
		add_pair(table, metric->name, metric_unit_name(metric));
		table_add(table, "%s", (const char *[]){ "-", "lower", "higher" }[metric->better]);
		add_pair(table, metric->timed ? "emulated" : "real", metric->help);
	}
	return 0;
}

static void add_option(struct table *table, const char *section, const struct option_row *row,
                       const char *scope)
{
	auto_free char *syntax = option_syntax(row);
	bool is_long = row->fallback && strlen(row->fallback) > 16;

	table_add(table, "%s.%s", section, row->name);
	add_pair(table, syntax, is_long ? "" : row->fallback);
	table_add(table, "%s%s%s%s%s", scope, *scope ? ": " : "", row->help, is_long ? ": " : "",
	          is_long ? row->fallback : "");
}

static void add_options(struct table *table, const char *section, const struct option_row *rows)
{
	for (const struct option_row *row = rows; row->name; row++)
		add_option(table, section, row, "");
}

static bool has_row(const struct workload_type *type, const struct option_row *row)
{
	for (const struct option_row *own = type->options; own->name; own++)
		if (text_equal(own->name, row->name) && text_equal(own->help, row->help) &&
		    text_equal(own->fallback ?: "", row->fallback ?: ""))
			return true;
	return false;
}

/* A row that several types have is listed once, under all their names. */
static void add_workload_options(struct table *table, const struct workload_type *const *type)
{
	for (const struct option_row *row = (*type)->options + 1; row->name; row++) {
		auto_free char *scope = NULL;
		bool is_listed = false;

		for (const struct workload_type *const *other = workload_types + 1; *other;
		     other++) {
			if (!has_row(*other, row))
				continue;
			is_listed |= other < type;
			text_append(&scope, ", ", "%s", (*other)->name);
		}
		if (!is_listed)
			add_option(table, "workload", row, scope ?: "");
	}
}

static int list_options(struct table *table, UNUSED struct error *err)
{
	add_options(table, "run", run_options);
	add_options(table, "tiers", tiers_options);
	add_options(table, "workload", workload_types[0]->options);
	for (const struct workload_type *const *type = workload_types + 1; *type; type++)
		add_workload_options(table, type);
	for (const struct option_row *row = fio_options + 1; row[1].name; row++)
		add_option(table, "background", row, "");
	add_options(table, "costs", costs_options);
	add_options(table, "capacity", capacity_options);
	add_options(table, "device", device_options);
	add_options(table, "check.NAME", check_options);
	add_options(table, "metric.NAME", metric_options);
	add_options(table, "policy", policy_options);
	/* The last of those is the placement, so each placement's own keys come next. */
	for_each_mechanism(mechanism)
		if (mechanism->placement)
			add_options(table, "policy", mechanism->options);
	for_each_mechanism(mechanism)
		if (!mechanism->placement)
			add_options(table, "policy", mechanism->options);
	for (const struct knob *knob = knobs; knob->option.name; knob++)
		add_option(table, "policy", &knob->option, "");
	return 0;
}

static const struct topic {
	const char *name, *heading;
	int (*fill)(struct table *table, struct error *err);
} topics[] = {
	{ "profiles", "Profile,Description", list_profiles },
	{ "policies", "Policy,Description", list_policies },
	{ "workloads", "Workload,Description", list_workloads },
	{ "metrics", "Metric,Unit,Better,In the lab,Definition", list_metrics },
	{ "options", "Key,Value,Default,Meaning", list_options },
	{ "collectors", "Collector,Reads,Needs root", list_collectors },
};

static int print_topic(const struct topic *topic, bool markdown, struct error *err)
{
	CLEANUP(table_free) struct table table = table_with(topic->heading);

	table.text_columns = table.columns;
	TRY(topic->fill(&table, err));
	(markdown ? markdown_write_table : text_write_table)(stdout, &table);
	return STATUS_OK;
}

static int list(const struct command *self, char **argv, struct error *err)
{
	bool markdown = false;
	const struct flag flags[] = {
		{ "markdown", NULL, "Print a Markdown table", .present = &markdown }, { 0 }
	};
	auto_words struct words operands = { 0 };
	auto_words struct words known = { 0 };

	TRY(cli_parse(
		self, argv,
		&(struct cli_request){ flags, &operands, .operands_min = 1, .operands_max = 1 },
		err));
	for_each(topic, topics, ARRAY_SIZE(topics)) {
		if (text_equal(operands.items[0], topic->name))
			return print_topic(topic, markdown, err);
		words_add(&known, "%s", topic->name);
	}
	return fail_unknown(err, "topic", operands.items[0], &known);
}

const struct command list_command = {
	.name = "list",
	.usage = "profiles|policies|workloads|metrics|options|collectors",
	.summary = "List the built-in profiles, policies, workloads, metrics, keys or collectors",
	.description =
		"Prints a table with a description of each item. Profiles are ready-made "
		"experiments, policies are tiering configurations, and workloads are the programs "
		"that use the memory. Metrics are the figures in a report, options are the keys "
		"that a profile or --set can use, and collectors are the sources of counters.",
	.examples = "# See which experiments are built in.\n"
		    "tierbench list profiles\n"
		    "# Look up the keys of the [tiers] section.\n"
		    "tierbench list options --markdown | grep '^| tiers'\n",
	.run = list,
};
