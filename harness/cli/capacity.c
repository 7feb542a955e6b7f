/* tierbench capacity */
#include <inttypes.h>
#include <wordexp.h>

#include "base/file.h"
#include "cli/gather.h"
#include "cli/offline.h"
#include "cli/output.h"
#include "reports/pages/capacity/cautions.h"
#include "reports/pages/capacity/page.h"
#include "reports/pages/capacity/sentences.h"
#include "workloads/capacity/predictors.h"
#include "workloads/types.h"

#define OTHER_WORKLOADS_MAX 32

struct inquiry {
	struct words operands, sets;
	const char *workload;
	bool lab_sizes;

	struct profile profile; /* for a result, it has only what --set gave */
	struct predictors predictors;
	size_t first_predictor;
	struct capacity capacity;
	struct words check; /* the start of the command that would check it; or empty */
	char *size_key;     /* by which that sets the workload's size */
	bool is_size_a_share;
};

static void inquiry_free(struct inquiry *self)
{
	capacity_free(&self->capacity);
	predictors_free(&self->predictors);
	profile_free(&self->profile);
	words_free(&self->operands);
	words_free(&self->sets);
	words_free(&self->check);
	free(self->size_key);
}

static int load_profile(struct inquiry *self, const char *text, struct error *err)
{
	struct capacity_question *question = &self->capacity.question;

	TRY(profile_load(&self->profile,
	                 &(struct profile_request){ self->operands.items[0], &self->sets,
	                                            self->lab_sizes, workload_types, text },
	                 err));
	question->options = self->profile.capacity;
	question->lookups_per_s =
		question->options.lookups_per_s ? (double)question->options.lookups_per_s : NAN;
	question->rate_source = "capacity.rate";
	return 0;
}

static int take_tiers(struct capacity_question *question, const struct cell *cell,
                      struct error *err)
{
	const char *other = cell->tiers.accelerator_bytes          ? "accelerator"
	                    : cell->tiers.of[TIER_POOL].size.given ? "pool"
	                                                           : NULL;

	question->endurance_bytes =
		cell->tiers.ssd_endurance_bytes ? (double)cell->tiers.ssd_endurance_bytes : NAN;
	question->drive_bytes =
		cell->tiers.ssd_capacity_bytes ? (double)cell->tiers.ssd_capacity_bytes : NAN;
	if (!other)
		return 0;
	(void)fail_input(err, "capacity can only model a fast and a slow tier");
	(void)with_remedy(err, "remove tiers.%s", other);
	return settings_blame(&cell->tier_settings, other, err);
}

/* The recommendation is for the first predictor, unless every policy has another's mechanism. */
static size_t predictor_for(const struct inquiry *self)
{
	for (size_t i = 1; i < self->predictors.count; i++) {
		size_t cells = 0;

		for_each(cell, self->profile.cells, self->profile.cell_count)
			for_each(each, cell->policy.mechanisms, cell->policy.mechanism_count)
				cells += text_equal(each->mechanism->name,
				                    self->predictors.items[i].name);
		if (cells == self->profile.cell_count)
			return i;
	}
	return 0;
}

static void start_check_command(struct inquiry *self, const struct offline_cell *resolved)
{
	const struct setting *size = settings_find(&resolved->cell->workload, "", "size");
	bool is_named = !text_equal(resolved->cell->workload_name, resolved->cell->type->name);

	WORDS_ADD(&self->check, "tierbench", "run", self->operands.items[0],
	          self->lab_sizes ? "--lab-sizes" : NULL);
	for_each(set, self->sets.items, self->sets.count)
		if (!text_after(*set, "capacity.") && !text_after(*set, "tiers.fast=") &&
		    !text_after(*set, "tiers.slow=") && !text_after(*set, "run.policies=") &&
		    !(self->predictors.items->basis == BASIS_REQUESTS &&
		      text_after(*set, "workload.size=")))
			WORDS_ADD(&self->check, "--set", *set);
	self->size_key = xasprintf("workload%s%s.size", is_named ? "." : "",
	                           is_named ? resolved->cell->workload_name : "");
	self->is_size_a_share = size && strchr(size->value, '%');
}

static int ask_of_profile(struct inquiry *self, struct error *err)
{
	struct capacity_question *question = &self->capacity.question;
	CLEANUP(offline_cell_free) struct offline_cell resolved = { 0 };
	const struct tiers_section *tiers;

	TRY(load_profile(self, NULL, err));
	TRY(offline_cell_resolve(&resolved, &self->profile, self->workload, err));
	TRY(take_tiers(question, resolved.cell, err));
	tiers = &resolved.cell->tiers;
	question->subject = doc_clean_text(xstrdup(self->profile.name));
	question->fast_bytes = resolved.fast_bytes;
	question->slow_bytes = resolved.slow_bytes;
	question->is_fast_of_this_machine = !tiers->of[TIER_FAST].size.bytes;
	schema_copy(&model_costs_schema, &self->profile.costs, &question->costs);
	if (isnan(question->lookups_per_s)) {
		question->lookups_per_s = resolved.spec.rate * resolved.spec.step.lookups;
		question->rate_source = "workload.rate";
	}
	TRY(predictors_of_spec(&self->predictors, &resolved.spec, &question->options, err));
	self->first_predictor = predictor_for(self);
	start_check_command(self, &resolved);
	return 0;
}

static bool can_be_predicted(const struct inquiry *self, const struct summary_cell *cell)
{
	return cell_is_valid(cell) && !cell->facts.is_probe && !cell_is_reference(&cell->facts) &&
	       !cell->facts.accelerator_bytes && !cell->facts.bytes[TIER_POOL] &&
	       (!self->workload || text_equal_nocase(self->workload, cell->facts.workload ?: ""));
}

static bool has_same_workload(const struct summary_cell *a, const struct summary_cell *b)
{
	return text_same(a->workload_id, b->workload_id) &&
	       a->facts.spec.bytes == b->facts.spec.bytes;
}

/* Cells of one workload stand together, so its predictors are made once for them all. */
static int add_measured(struct inquiry *self, const struct summary *summary,
                        const struct summary_cell *main, struct error *err)
{
	CLEANUP(predictors_free) struct predictors others = { 0 };
	const struct summary_cell *last = NULL;
	size_t made = 0;

	for_each(cell, summary->cells, summary->cell_count) {
		bool is_main = has_same_workload(cell, main);

		if (!can_be_predicted(self, cell) || !predictors_exist_for(&cell->facts.spec))
			continue;
		if (!is_main && (!last || !has_same_workload(cell, last))) {
			if (++made > OTHER_WORKLOADS_MAX) {
				(void)fail_input(
					err,
					"it has more than %d other workloads and sweep points, and "
					"predicting them all would take too long",
					OTHER_WORKLOADS_MAX);
				return with_remedy(
					err,
					"choose one workload with --workload, or give the profile");
			}
			predictors_free(&others);
			TRY(predictors_of_spec(&others, &cell->facts.spec,
			                       &self->capacity.question.options, err));
			last = cell;
		}
		capacity_add_measured(&self->capacity, cell, is_main ? &self->predictors : &others,
		                      is_main);
	}
	return 0;
}

static int check_sets_for_result(const struct inquiry *self, struct error *err)
{
	auto_words struct words allowed = { 0 };

	WORDS_ADD(&allowed, "tiers", "costs", "capacity");
	for_each(setting, self->profile.settings.items, self->profile.settings.count) {
		if (words_contain(&allowed, setting->section) &&
		    !(text_equal(setting->section, "tiers") && strchr(setting->value, '%')))
			continue;
		(void)fail_input(err, "with a result, only sizes in [tiers] and keys of [costs] "
		                      "and [capacity] can be set");
		(void)with_remedy(err, "for another workload, give its profile");
		return with_place(err, setting->place);
	}
	return 0;
}

/* A recorded command, with a new folder for its result. */
static void repeat_run(struct words *command, const char *recorded)
{
	wordexp_t typed;

	if (wordexp(recorded, &typed, WRDE_NOCMD) != 0)
		return;
	for (size_t i = 0; i < typed.we_wordc; i++) {
		const char *word = typed.we_wordv[i];

		if (text_equal(word, "-o") || text_equal(word, "--output"))
			i++;
		else if (!text_after(word, "-o") && !text_after(word, "--output="))
			words_add(command, "%s", word);
	}
	WORDS_ADD(command, "-o", "capacity-check");
	wordfree(&typed);
}

/* What --set gives wins over what the run had. */
static void take_from_run(struct inquiry *self, const struct run_facts *run,
                          const struct summary_cell *cell)
{
	struct capacity_question *question = &self->capacity.question;
	const struct tier_request *asked = self->profile.cells->tiers.of;
	const struct model_costs *given = &self->profile.costs;

	question->subject = xstrdup(run->profile.name ?: "");
	question->fast_bytes = asked[TIER_FAST].size.given ? asked[TIER_FAST].size.bytes
	                                                   : cell->facts.bytes[TIER_FAST];
	question->slow_bytes = asked[TIER_SLOW].size.given ? asked[TIER_SLOW].size.bytes
	                                                   : cell->facts.bytes[TIER_SLOW];
	if (isnan(question->endurance_bytes))
		question->endurance_bytes = run->tiers.ssd_endurance_bytes;
	if (isnan(question->lookups_per_s) && !run->platform.emulated) {
		question->lookups_per_s = cell_median(cell, "lookups_per_s");
		question->rate_source = "as the run measured it";
	}
	schema_copy(&model_costs_schema, run->costs && !given->from ? run->costs : given,
	            &question->costs);
	for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
		if (given->of[kind].source != COST_DEFAULT)
			question->costs.of[kind] = given->of[kind];
	if (!run->observed && run->command && !strstr(run->command, " -- "))
		repeat_run(&self->check, run->command);
}

static int ask_of_result(struct inquiry *self, struct error *err)
{
	const char *path = self->operands.items[0];
	auto_results struct results results = { 0 };
	const struct summary *summary;
	const struct summary_cell *cell;

	TRY(load_profile(self, "", err));
	TRY(check_sets_for_result(self, err));
	TRY(take_tiers(&self->capacity.question, self->profile.cells, err));
	if (is_folder_of_results(path)) {
		(void)fail_input(err, "%s is not a result folder", path);
		return with_remedy(
			err, "name a profile, or a folder that 'tierbench run' or 'observe' wrote");
	}
	TRY(gather_all(path, NULL, &results, err));
	summary = &results.items->summary;
	for (cell = summary->cells;
	     cell < summary->cells + summary->cell_count && !can_be_predicted(self, cell);)
		cell++;
	if (cell == summary->cells + summary->cell_count)
		return fail_input(err,
		                  "%s has no valid cell that ran %s on just a fast and a slow tier",
		                  path, self->workload ?: "a workload");
	take_from_run(self, &summary->run, cell);
	if (predictors_of_cell(&self->predictors, cell, &self->capacity.question.options, err) <
	            0 ||
	    add_measured(self, summary, cell, err) < 0)
		return with_place(err, path);
	self->size_key = xstrdup("workload.size");
	self->is_size_a_share =
		predictors_exist_for(&cell->facts.spec) &&
		strchr(doc_text(summary->run.profile.settings, self->size_key), '%');
	return 0;
}

static void set_size(struct words *command, const char *key, uint64_t bytes)
{
	static const char *const units[] = { "", "KiB", "MiB", "GiB", "TiB" };
	size_t unit = 0;

	for (; bytes && bytes % KIB == 0 && unit + 1 < ARRAY_SIZE(units); bytes /= KIB)
		unit++;
	words_add(command, "--set");
	words_add(command, "%s=%" PRIu64 "%s", key, bytes, units[unit]);
}

static char *finish_check_command(struct inquiry *self)
{
	const struct forecast *forecast = self->capacity.forecasts;
	const struct prediction *sizes = forecast->recommended ?: forecast->with_more_fast ?: forecast->closest;
	const char *policy = sizes->slow_bytes ? forecast->predictor->policy
	                                       : forecast->predictor->policy_without_slow;

	if (!self->check.count || sizes->obstacle)
		return NULL;
	/* Tables that were given as a share would grow with the tiers. A cache is meant to. */
	if (!isnan(sizes->cache_bytes))
		set_size(&self->check, self->size_key, (uint64_t)sizes->cache_bytes);
	else if (self->is_size_a_share)
		set_size(&self->check, self->size_key, self->capacity.data_bytes);
	set_size(&self->check, "tiers.fast", sizes->fast_bytes);
	set_size(&self->check, "tiers.slow", sizes->slow_bytes);
	words_add(&self->check, "--set");
	words_add(&self->check, "run.policies=%s", policy);
	/* Measuring a working set disturbs the reclaim that is to be checked. */
	if (forecast->predictor->basis == BASIS_WORKING_SET)
		WORDS_ADD(&self->check, "--set", "run.working_set=no");
	return doc_clean_text(words_shell_command(&self->check));
}

static int capacity(const struct command *command, char **argv, struct error *err)
{
	CLEANUP(inquiry_free) struct inquiry self = { 0 };
	CLEANUP(document_free) struct document doc = { 0 };
	struct output output = { 0 };
	const struct flag flags[] = {
		{ "set", "SECTION.KEY=VALUE",
		  "Override a key of the profile; may be repeated. 'tierbench list options' shows "
		  "the keys",
		  .values = &self.sets },
		{ "workload", "NAME", "Use this workload, if there are several. Default: the first",
		  .value = &self.workload },
		{ "lab-sizes", NULL, "Use the smaller sizes in the profile's [lab.*] sections",
		  .present = &self.lab_sizes },
		OUTPUT_FLAGS(output, "text, markdown, json or html"),
		{ 0 },
	};
	struct capacity_question *question = &self.capacity.question;
	auto_json json_t *json = NULL;
	const struct format *format;
	const char *source;

	TRY(cli_parse(command, argv, &(struct cli_request){ flags, &self.operands, 1, 1 }, err));
	TRY(output_choose(&output, "prediction", FORMAT_OF_BLOCKS | FORMAT_OF_JSON, &format, err));
	source = self.operands.items[0];
	if (text_equal(strrchr(source, '.') ?: "", ".json") ||
	    (file_is_folder(source) && (strpbrk(source, "/.") || !is_folder_of_results(source))))
		TRY(ask_of_result(&self, err));
	else
		TRY(ask_of_profile(&self, err));

	if (self.predictors.items->basis == BASIS_REQUESTS && !question->options.lookups_per_s) {
		question->lookups_per_s = self.predictors.items->lookups_per_s;
		question->rate_source = "the requests' own pace";
	}
	capacity_forecast(&self.capacity, &self.predictors, self.first_predictor);
	if (question->options.min_life_ns && isnan(self.capacity.forecasts->min_life_days)) {
		(void)fail_input(err, "capacity.min_life cannot be judged without the drive's "
		                      "endurance and a lookup rate");
		return with_remedy(err, "set %s",
		                   isnan(question->endurance_bytes) ? "tiers.ssd_endurance"
		                                                    : "capacity.rate");
	}
	self.capacity.headline = capacity_headline(&self.capacity);
	capacity_add_cautions(&self.capacity);
	self.capacity.check_command = finish_check_command(&self);
	json = capacity_write(&self.capacity);
	capacity_page(&doc, &self.capacity);
	return output_report(&output, format, &(struct report){ &doc, json }, err);
}

const struct command capacity_command = {
	.name = "capacity",
	.usage = "PROFILE|RESULT [OPTION...]",
	.summary = "Predict how much slow memory a workload needs, without the hardware",
	.description =
		"Models the workload of a profile or of an earlier result, and predicts its "
		"slowdown and the SSD's life for each size of slow tier. It recommends the "
		"smallest size that meets your limits. Give the host's DRAM with tiers.fast, and "
		"your limits with capacity.max_slowdown and capacity.min_life.",
	.examples =
		"# How much slow memory do 1 TiB of tables need, on a host with 256 GiB of DRAM?\n"
		"tierbench capacity meltdown --set workload.size=1TiB --set tiers.fast=256GiB "
		"--set tiers.slow=0\n"
		"# Also predict the life of a 3.84 TB drive, at 5 million lookups per second.\n"
		"tierbench capacity meltdown --set workload.size=1TiB --set tiers.fast=256GiB "
		"--set tiers.slow=0 \\\n"
		"  --set tiers.ssd_endurance=1DWPD --set tiers.ssd_capacity=3.84TB --set "
		"capacity.rate=5M\n",
	.run = capacity,
};
