/* Expands a profile's workloads, policies and sweep into cells. */
#include <ctype.h>

#include "base/units.h"

#include "model/profile/profile.h"

#define WARRANTY_DAYS (5 * 365) /* over which makers rate drive writes a day */
#define CELLS_MAX 10000

struct axis {
	const struct setting *setting;
	char *section, *key; /* one allocation */
	struct words values;
};

struct sweep {
	struct axis *axes;
	size_t count, points;
};

static void sweep_free(struct sweep *sweep)
{
	for (size_t i = 0; i < sweep->count; i++) {
		free(sweep->axes[i].section);
		words_free(&sweep->axes[i].values);
	}
	free(sweep->axes);
}

static bool is_tier_size(const char *key)
{
	for_each_tier(tier)
		if (text_equal(key, tier_key(tier, "").text))
			return true;
	return text_equal(key, "accelerator");
}

static bool can_sweep(const struct profile *profile, const struct axis *axis)
{
	if (text_equal(axis->section, "tiers"))
		return is_tier_size(axis->key) || text_equal(axis->key, "ratio");
	if (text_after(axis->section, "workload."))
		return settings_find(&profile->settings, axis->section, "");
	return text_equal(axis->section, "workload") || text_equal(axis->section, "policy");
}

/* Nobody sweeps a size of a few bytes, so "1,5G" is a decimal comma. Most tiers may well be 0. */
static bool has_decimal_comma(const char *key, const char *list)
{
	bool may_be_0 = !text_equal(key, "fast") && !text_equal(key, "size");

	if (!is_tier_size(key) && !text_equal(key, "size") && !text_equal(key, "payload"))
		return false;
	for (; *list; list += strcspn(list, ","), list += strspn(list, ", \t")) {
		size_t digits = strspn(list, "0123456789");

		if (digits && digits <= 2 && list[digits] == ',' &&
		    isdigit((unsigned char)list[digits + 1]) && !(may_be_0 && *list == '0'))
			return true;
	}
	return false;
}

static int add_axis(const struct profile *profile, const struct setting *setting,
                    struct sweep *sweep, struct error *err)
{
	struct axis *axis = APPEND(sweep->axes, sweep->count);
	const struct setting *fixed;

	axis->setting = setting;
	axis->section = xstrdup(setting->key);
	for (char *c = axis->section; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	axis->key = text_after(axis->section, "policy.") ? strchr(axis->section, '.')
	                                                 : strrchr(axis->section, '.');
	if (axis->key)
		*axis->key++ = '\0';
	if (!axis->key || !*axis->key || !can_sweep(profile, axis)) {
		(void)fail_input(err, "cannot sweep '%.60s'", setting->key);
		return with_remedy(
			err,
			"sweep workload.KEY, workload.NAME.KEY, policy.KEY, "
			"or a size in tiers: tiers.fast, tiers.slow, tiers.pool, tiers.ratio or "
			"tiers.accelerator");
	}

	if (has_decimal_comma(axis->key, setting->value)) {
		(void)fail_input(err, "a comma in '%.60s' is ambiguous", setting->value);
		return with_remedy(err, "use a point for decimals, and give each size its unit");
	}

	/* A value on the command line pins a key that the file sweeps. */
	fixed = settings_find(&profile->settings, axis->section, axis->key);
	if (fixed && fixed->layer == LAYER_COMMAND_LINE && setting->layer < LAYER_COMMAND_LINE) {
		axis->setting = fixed;
		words_add(&axis->values, "%s", fixed->value);
	} else {
		words_split(&axis->values, setting->value, ',');
	}
	sweep->points *= axis->values.count;
	if (sweep->points > CELLS_MAX) {
		(void)fail_input(err, "the sweep has more than %d points", CELLS_MAX);
		return with_remedy(err, "list fewer values");
	}
	for (size_t i = 0; i < axis->values.count; i++) {
		if (words_contain(&(struct words){ axis->values.items, i },
		                  axis->values.items[i])) {
			(void)fail_input(err, "the sweep lists '%.60s' twice",
			                 axis->values.items[i]);
			return with_remedy(
				err, "separate values with commas, and use a point for decimals");
		}
	}
	return 0;
}

static int read_sweep(const struct profile *profile, struct sweep *sweep, struct error *err)
{
	sweep->points = 1;
	for_each(setting, profile->settings.items, profile->settings.count) {
		if (text_equal(setting->section, "sweep") && *setting->key &&
		    add_axis(profile, setting, sweep, err) < 0)
			return with_place(err, setting->place);
	}
	return 0;
}

/* A plain number stays a number in the result; anything else is kept as written. */
static json_t *param_value(const char *text)
{
	json_t *number = json_loads(text, JSON_DECODE_ANY, NULL);

	if (json_is_number(number))
		return number;
	json_decref(number);
	return doc_new_text(text);
}

/* Returns false for a point that differs from an earlier one only in another workload's keys. */
static bool point_settings(const struct sweep *sweep, size_t point, const char *own_section,
                           struct settings *swept, json_t *params)
{
	size_t stride = sweep->points;

	for_each(axis, sweep->axes, sweep->count) {
		auto_free char *name = xasprintf("%s.%s", axis->section, axis->key);
		size_t at = point / (stride /= axis->values.count) % axis->values.count;

		if (text_after(axis->section, "workload.") &&
		    !text_equal_nocase(axis->section, own_section)) {
			if (at > 0)
				return false;
			continue;
		}
		settings_put(swept,
		             &(struct setting){ axis->section, axis->key, axis->values.items[at],
		                                axis->setting->place, LAYER_SWEEP });
		json_object_set_new(params, name, param_value(axis->values.items[at]));
	}
	return true;
}

static void gather_workload(const struct profile *profile, const struct settings *swept,
                            const char *own_section, struct settings *workload)
{
	const struct settings *const sources[] = { &profile->settings, swept };

	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		settings_merge(workload, sources[i], "workload");
		settings_merge(workload, sources[i], own_section);
	}
}

static int read_ratio(struct tiers_section *tiers, struct error *err)
{
	auto_words struct words parts = { 0 };
	double fast = 0, slow = 0;

	words_split(&parts, tiers->ratio, ':');
	if (parts.count != 2 || units_parse_real(parts.items[0], &fast, err) < 0 ||
	    units_parse_real(parts.items[1], &slow, err) < 0 || fast == 0 || slow == 0) {
		(void)fail_input(err, "ratio: cannot read '%.60s'", tiers->ratio);
		return with_remedy(err, "write two numbers above 0, fast before slow, as in 1:4");
	}
	if (!tiers->of[TIER_FAST].size.given || !tiers->of[TIER_SLOW].size.given) {
		(void)fail_input(err, "tiers.ratio splits the total of the two tier sizes, but one "
		                      "of the sizes is not given");
		return with_remedy(err, "set tiers.fast and tiers.slow");
	}
	tiers->fast_share = fast / (fast + slow);
	return 0;
}

/* Data sheets write terabytes as TBW. The lower limit catches a DWPD that lacks its unit. */
static int read_endurance_bytes(struct tiers_section *tiers, struct error *err)
{
	const struct option_row row = { "ssd_endurance", OPTION_BYTES, .min = KIB };
	auto_free char *size = xstrdup(tiers->ssd_endurance);
	char *written = strcasestr(size, "BW");

	if (written && !written[2])
		written[1] = '\0';
	if (option_parse(&row, size, &tiers->ssd_endurance_bytes, err) < 0)
		return with_remedy(err, "write it like 7008TB, 7008TBW or 1DWPD");
	return 0;
}

static int read_endurance(struct tiers_section *tiers, struct error *err)
{
	const struct option_row row = { "ssd_endurance", OPTION_REAL, .min = 0.001, .max = 1000 };
	const char *unit = strcasestr(tiers->ssd_endurance, "DWPD");
	auto_free char *number =
		unit ? must(strndup(tiers->ssd_endurance, (size_t)(unit - tiers->ssd_endurance)))
		     : NULL;
	double writes_a_day;

	if (!unit || unit[strlen("DWPD")])
		return read_endurance_bytes(tiers, err);
	TRY(option_parse(&row, text_trim(number), &writes_a_day, err));
	if (!tiers->ssd_capacity_bytes) {
		(void)fail_input(err, "an endurance in drive writes a day needs the drive's size");
		return with_remedy(err, "set tiers.ssd_capacity, as in 3.84TB");
	}
	tiers->ssd_endurance_bytes = (uint64_t)fmin(
		round(writes_a_day * WARRANTY_DAYS * (double)tiers->ssd_capacity_bytes), 0x1p63);
	return 0;
}

static int fill_cell(const struct profile *profile, const struct settings *swept,
                     const char *own_section, const char *policy, struct cell *cell,
                     struct error *err)
{
	const struct settings *const sources[] = { &profile->settings, swept };
	const struct setting *listed = settings_find(&profile->settings, "run", "policies");
	const char *name = text_after(own_section, "workload.");
	auto_settings struct settings overrides = { 0 };

	gather_workload(profile, swept, own_section, &cell->workload);
	for (size_t i = 0; i < ARRAY_SIZE(sources); i++) {
		settings_merge(&cell->tier_settings, sources[i], "tiers");
		settings_merge(&overrides, sources[i], "policy");
	}
	cell->workload_name = xstrdup(name ? name : cell->type->name);
	TRY(workload_spec_resolve(cell->type, &cell->workload, NULL, NULL, err));
	TRY(options_parse(tiers_options, &cell->tier_settings, "tiers", &cell->tiers, err));
	if (cell->tiers.ratio && read_ratio(&cell->tiers, err) < 0)
		return settings_blame(&cell->tier_settings, "ratio", err);
	if (cell->tiers.ssd_endurance && read_endurance(&cell->tiers, err) < 0)
		return settings_blame(&cell->tier_settings, "ssd_endurance", err);
	if (policy_load(&cell->policy, policy, &profile->settings, &profile->files, &overrides,
	                err) < 0)
		return listed ? with_place(err, listed->place) : error_code(err);
	return 0;
}

/* `model` has the type, the parameters and the pair. */
static int add_policies(struct profile *profile, const struct settings *swept,
                        const char *own_section, const struct cell *model, struct error *err)
{
	for (size_t i = 0; i < profile->run.policies.count; i++) {
		struct cell *cell = APPEND(profile->cells, profile->cell_count);

		*cell = *model;
		cell->params = json_copy(model->params);
		if (profile->cell_count > CELLS_MAX) {
			(void)fail_input(err,
			                 "the profile has more than %d cells (combinations of "
			                 "policy, workload and sweep point)",
			                 CELLS_MAX);
			return with_remedy(err, "use fewer workloads, policies or sweep points");
		}
		if (cell->has_pair) {
			doc_set_count(cell->params, "workload.cpu_node", (uint64_t)cell->pair.cpu);
			doc_set_count(cell->params, "workload.memory_node",
			              (uint64_t)cell->pair.memory);
		}
		TRY(fill_cell(profile, swept, own_section, profile->run.policies.items[i], cell,
		              err));
	}
	return 0;
}

static int add_point(struct profile *profile, const struct sweep *sweep, size_t point,
                     const char *own_section, const struct node_pairs *pairs, struct error *err)
{
	auto_settings struct settings swept = { 0 };
	auto_settings struct settings workload = { 0 };
	auto_json json_t *params = json_object();
	CLEANUP(pairs_free) struct node_pairs chosen = { 0 };
	struct cell model = { .params = params };

	if (!point_settings(sweep, point, own_section, &swept, params))
		return 0;
	gather_workload(profile, &swept, own_section, &workload);
	TRY(workload_type_of(profile->types, &workload, &model.type, err));
	TRY(pairs_choose(pairs, model.type->pairing, &workload, &chosen, err));
	for (size_t i = 0; i < MAX(chosen.count, 1); i++) {
		model.has_pair = chosen.count;
		if (model.has_pair)
			model.pair = chosen.items[i];
		TRY(add_policies(profile, &swept, own_section, &model, err));
	}
	return 0;
}

/* A mistake in a section that this run leaves unused is still a mistake. */
static int check_policy_sections(const struct profile *profile, struct error *err)
{
	auto_words struct words names = { 0 };

	profile_section_names(profile, "policy", &names);
	for (size_t i = 0; i < names.count; i++) {
		CLEANUP(policy_free) struct policy policy = { 0 };

		TRY(policy_load(&policy, names.items[i], &profile->settings, &profile->files,
		                &(struct settings){ 0 }, err));
	}
	return 0;
}

/* --set may change a named workload or policy, but a misspelt name must not make a new one. */
static int check_overrides(const struct profile *profile, struct error *err)
{
	for_each(setting, profile->settings.items, profile->settings.count) {
		const char *policy = text_after(setting->section, "policy.");

		if (settings_find(&profile->settings, setting->section, ""))
			continue;
		if (policy ? words_contain(&profile->run.policies, policy)
		           : !text_after(setting->section, "workload."))
			continue;
		(void)fail_input(err, "the run has no [%s]", setting->section);
		(void)with_remedy(err, "check the name");
		return with_place(err, setting->place);
	}
	return 0;
}

int profile_make_cells(struct profile *profile, const struct node_pairs *pairs, struct error *err)
{
	CLEANUP(sweep_free) struct sweep sweep = { 0 };
	auto_words struct words names = { 0 };

	TRY(check_overrides(profile, err));
	TRY(check_policy_sections(profile, err));
	TRY(read_sweep(profile, &sweep, err));
	profile_section_names(profile, "workload", &names);
	for (size_t w = 0; w < MAX(names.count, 1); w++) {
		auto_free char *section = names.count ? xasprintf("workload.%s", names.items[w])
		                                      : xstrdup("workload");

		for (size_t point = 0; point < sweep.points; point++)
			TRY(add_point(profile, &sweep, point, section, pairs, err));
	}
	return 0;
}
