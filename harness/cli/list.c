/* tierbench list: everything here is read from the tables that the program itself runs on. */
#include "cli/cli.h"
#include "collectors/collectors.h"
#include "model/fio.h"
#include "reports/formats/formats.h"
#include "sys/knob.h"
#include "workloads/types.h"

static void set_heading(struct grid *grid, const char *names)
{
	words_split(&grid->entries, names, ',');
	grid->columns = grid->entries.count;
}

static void add_pair(struct grid *grid, const char *name, const char *description)
{
	words_add(&grid->entries, "%s", name);
	words_add(&grid->entries, "%s", description ?: "");
}

static int list_profiles(struct grid *grid, struct error *err)
{
	auto_words struct words names = { 0 };

	set_heading(grid, "Profile,Description");
	builtin_names("profiles", &names);
	for (size_t i = 0; i < names.count; i++) {
		CLEANUP(profile_free) struct profile profile = { 0 };

		TRY(profile_load(&profile,
		                 &(struct profile_request){ .source = names.items[i],
		                                            .types = workload_types },
		                 err));
		add_pair(grid, names.items[i], profile.run.description);
	}
	return 0;
}

static int list_policies(struct grid *grid, struct error *err)
{
	const struct settings none = { 0 };
	auto_words struct words names = { 0 };

	set_heading(grid, "Policy,Description");
	builtin_names("profiles/policies", &names);
	for (size_t i = 0; i < names.count; i++) {
		CLEANUP(policy_free) struct policy policy = { 0 };

		TRY(policy_load(&policy, names.items[i], &none, NULL, &none, err));
		add_pair(grid, names.items[i], policy.description);
	}
	return 0;
}

static int list_workloads(struct grid *grid, UNUSED struct error *err)
{
	set_heading(grid, "Workload,Description");
	for (const struct workload_type *const *type = workload_types; *type; type++)
		add_pair(grid, (*type)->name, (*type)->help);
	return 0;
}

static int list_collectors(struct grid *grid, UNUSED struct error *err)
{
	set_heading(grid, "Collector,Reads,Needs root");
	for (const struct collector *const *collector = collectors; *collector; collector++) {
		add_pair(grid, (*collector)->name, (*collector)->help);
		words_add(&grid->entries, "%s", (*collector)->privileged ? "yes" : "no");
	}
	return 0;
}

static int list_metrics(struct grid *grid, UNUSED struct error *err)
{
	set_heading(grid, "Metric,Unit,Better,In the lab,Definition");
	for_each_metric(metric) {
		add_pair(grid, metric->name, metric_unit_name(metric));
		words_add(&grid->entries, "%s",
		          (const char *[]){ "-", "lower", "higher" }[metric->better]);
		add_pair(grid, metric->timed ? "emulated" : "real", metric->help);
	}
	return 0;
}

static void add_option(struct grid *grid, const char *section, const struct option_row *row,
                       const char *scope)
{
	auto_free char *syntax = option_syntax(row);
	bool is_long = row->fallback && strlen(row->fallback) > 16;

	words_add(&grid->entries, "%s.%s", section, row->name);
	add_pair(grid, syntax, is_long ? "" : row->fallback);
	words_add(&grid->entries, "%s%s%s%s%s", scope, *scope ? ": " : "", row->help,
	          is_long ? ": " : "", is_long ? row->fallback : "");
}

static void add_options(struct grid *grid, const char *section, const struct option_row *table)
{
	for (const struct option_row *row = table; row->name; row++)
		add_option(grid, section, row, "");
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
static void add_workload_options(struct grid *grid, const struct workload_type *const *type)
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
			add_option(grid, "workload", row, scope ?: "");
	}
}

static int list_options(struct grid *grid, UNUSED struct error *err)
{
	set_heading(grid, "Key,Value,Default,Meaning");
	add_options(grid, "run", run_options);
	add_options(grid, "tiers", tiers_options);
	add_options(grid, "workload", workload_types[0]->options);
	for (const struct workload_type *const *type = workload_types + 1; *type; type++)
		add_workload_options(grid, type);
	for (const struct option_row *row = fio_options + 1; row[1].name; row++)
		add_option(grid, "background", row, "");
	add_options(grid, "device", device_options);
	add_options(grid, "check.NAME", check_options);
	add_options(grid, "policy", policy_options);
	/* The last of those is the placement, so each placement's own keys come next. */
	for_each_mechanism(mechanism)
		if (mechanism->placement)
			add_options(grid, "policy", mechanism->options);
	for_each_mechanism(mechanism)
		if (!mechanism->placement)
			add_options(grid, "policy", mechanism->options);
	for (const struct knob *knob = knobs; knob->option.name; knob++)
		add_option(grid, "policy", &knob->option, "");
	return 0;
}

static int list(const struct command *self, char **argv, struct error *err)
{
	static const struct {
		const char *name;
		int (*fill)(struct grid *grid, struct error *err);
	} topics[] = {
		{ "profiles", list_profiles },   { "policies", list_policies },
		{ "workloads", list_workloads }, { "metrics", list_metrics },
		{ "options", list_options },     { "collectors", list_collectors },
	};
	bool markdown = false;
	const struct flag flags[] = {
		{ "markdown", NULL, "Print a Markdown table", .present = &markdown }, { 0 }
	};
	CLEANUP(grid_free) struct grid grid = { 0 };
	auto_words struct words operands = { 0 };
	auto_words struct words known = { 0 };

	TRY(cli_parse(
		self, argv,
		&(struct cli_request){ flags, &operands, .operands_min = 1, .operands_max = 1 },
		err));
	for (size_t i = 0; i < ARRAY_SIZE(topics); i++) {
		if (text_equal(operands.items[0], topics[i].name)) {
			TRY(topics[i].fill(&grid, err));
			(markdown ? grid_write_markdown : grid_write_text)(stdout, &grid,
			                                                   grid.columns);
			return STATUS_OK;
		}
		words_add(&known, "%s", topics[i].name);
	}
	return fail_unknown(err, "topic", operands.items[0], &known);
}

const struct command list_command = { "list",
	                              "profiles|policies|workloads|metrics|options|collectors",
	                              "List what is built in", list };
