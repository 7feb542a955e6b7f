/* Reads a profile's [check.NAME] and [device] sections into the form that the record keeps. */
#include "base/units.h"
#include "model/metrics/app.h"
#include "model/metrics/metric.h"
#include "model/profile/profile.h"

static int parse_limit(const struct metric *metric, const char *text, double *limit,
                       struct error *err)
{
	uint64_t whole;

	/* A bare number is in the metric's own unit. */
	if (units_parse_real(text, limit, err) == 0 &&
	    (!strchr(text, '%') || metric->unit == UNIT_FRACTION || metric->unit == UNIT_RATIO))
		return 0;
	if (metric->unit == UNIT_BYTES || metric->unit == UNIT_BYTES_PER_S)
		TRY(units_parse_bytes(text, &whole, err));
	else if (metric->unit == UNIT_NS)
		TRY(units_parse_duration(text, &whole, err));
	else if (metric->unit == UNIT_RATIO || metric->unit == UNIT_FRACTION)
		return error_code(err);
	else
		TRY(units_parse_count(text, &whole, err));
	*limit = (double)whole;
	return 0;
}

static int check_scope(const struct profile *profile, const struct check_section *check,
                       const struct settings *settings, struct error *err)
{
	auto_words struct words workloads = { 0 };

	for_each(cell, profile->cells, profile->cell_count)
		words_add_once(&workloads, "%s", cell->workload_name);
	if (check->policy && !words_contain(&profile->run.policies, check->policy)) {
		fail_unknown(err, "policy of this run", check->policy, &profile->run.policies);
		return settings_blame(settings, "policy", err);
	}
	if (check->workload && !words_contain(&workloads, check->workload)) {
		fail_unknown(err, "workload", check->workload, &workloads);
		return settings_blame(settings, "workload", err);
	}
	return 0;
}

static int convert_limits(const struct metric *metric, const struct check_section *given,
                          const struct settings *settings, struct planned_check *check,
                          struct error *err)
{
	/* In the order in which they must rise. */
	const struct limit {
		const char *key, *text;
		double *value;
		bool is_upper;
	} limits[] = {
		{ "min", given->min, &check->min, false },
		{ "warn_min", given->warn_min, &check->warn_min, false },
		{ "warn_max", given->warn_max, &check->warn_max, true },
		{ "max", given->max, &check->max, true },
	}, *below = NULL;

	for_each(limit, limits, ARRAY_SIZE(limits)) {
		*limit->value = NAN;
		if (!limit->text)
			continue;
		if ((given->relative_to ? units_parse_real(limit->text, limit->value, err)
		                        : parse_limit(metric, limit->text, limit->value, err)) < 0)
			return settings_blame(settings, limit->key, err);
		/* A limit that is tightened past its warning level leaves no room for a warning. */
		if (below && !below->is_upper && limit->is_upper && *below->value > *limit->value) {
			(void)fail_input(err, "%s is above %s, so nothing can pass", below->key,
			                 limit->key);
			(void)with_remedy(err, "exchange the two values");
			return settings_blame(settings, below->key, err);
		}
		/* Where there is a `min`, it is what the upper limits are held against. */
		if (!given->min || !below)
			below = limit;
	}
	return 0;
}

static int convert(const struct profile *profile, struct check_section *given,
                   const struct settings *settings, struct planned_check *check, struct error *err)
{
	auto_free struct metric *own = app_metric_of(&profile->app_metrics, given->metric ?: "");
	const struct metric *metric = own ?: metric_find(given->metric ?: "");
	auto_words struct words known = { 0 };

	if (!given->metric || !(given->min || given->max || given->warn_min || given->warn_max)) {
		(void)fail_input(err, "the check is incomplete");
		(void)with_remedy(err, "give it a metric, and min or max");
		return settings_blame(settings, "", err);
	}
	if (!metric) {
		for_each_metric(other)
			words_add(&known, "%s", other->name);
		fail_unknown(err, "metric", given->metric, &known);
		return settings_blame(settings, "metric", err);
	}
	if (given->relative_to == REFERENCE_FIRMWARE && metric->unit != UNIT_NS &&
	    metric->unit != UNIT_BYTES_PER_S) {
		(void)fail_input(err,
		                 "the firmware advertises no figure that %s can be compared with",
		                 metric->name);
		(void)with_remedy(err,
		                  "use relative_to = firmware only with a latency or a bandwidth");
		return settings_blame(settings, "relative_to", err);
	}
	TRY(convert_limits(metric, given, settings, check, err));
	TRY(check_scope(profile, given, settings, err));
	check->metric = xstrdup(metric->name);
	check->relative_to = given->relative_to;
	check->nodes = given->nodes;
	check->policy = TAKE(given->policy);
	check->workload = TAKE(given->workload);
	return 0;
}

static bool applies(const struct profile *profile, const struct check_section *check)
{
	bool is_switched = profile->device && profile->device->attachment == DEVICE_SWITCHED;

	return !check->is_off &&
	       check->attachment != (is_switched ? ATTACHMENT_DIRECT : ATTACHMENT_SWITCHED);
}

/* A mistake in a check that does not apply is still a mistake. */
static int add_check(struct profile *profile, const char *name, struct error *err)
{
	auto_free char *section = xasprintf("check.%s", name);
	auto_settings struct settings settings = { 0 };
	struct planned_check check = { .name = xstrdup(name), .has_metric = true };
	struct check_section given = { 0 };
	int result;

	settings_merge(&settings, &profile->settings, section);
	result = options_parse(check_options, &settings, "check", &given, err)
	                 ?: convert(profile, &given, &settings, &check, err);
	if (result == 0 && applies(profile, &given))
		*APPEND(profile->checks, profile->check_count) = check;
	else
		schema_free(&planned_check_schema, &check);
	options_free(check_options, &given);
	return result;
}

int profile_make_checks(struct profile *profile, struct error *err)
{
	auto_words struct words names = { 0 };

	profile_section_names(profile, "check", &names);
	for_each(name, names.items, names.count)
		TRY(add_check(profile, *name, err));
	return 0;
}

static int convert_device(const struct device_section *given, const struct settings *settings,
                          struct planned_device *device, struct error *err)
{
	auto_words struct words known = { 0 };

	for (enum health_kind kind = HEALTH_UNKNOWN + 1; kind < HEALTH_KINDS; kind++) {
		words_add(&known, "%s", health_kind_names[kind]);
		device->needs_health[kind] = words_contain(&given->health, health_kind_names[kind]);
	}
	words_add(&known, "none");
	for_each(word, given->health.items, given->health.count) {
		if (!words_contain(&known, *word)) {
			fail_unknown(err, "kind of health counter", *word, &known);
			return settings_blame(settings, "health", err);
		}
	}
	for_each(serial, given->serials.items, given->serials.count)
		words_add_once(&device->serials, "%s", *serial);
	device->attachment = given->attachment;
	device->capacity_bytes = given->capacity_bytes ? (double)given->capacity_bytes : NAN;
	device->gt_per_s = given->link_speed > 0 ? given->link_speed : NAN;
	device->lanes = given->link_width ? (double)given->link_width : NAN;
	return 0;
}

int profile_read_device(struct profile *profile, struct error *err)
{
	auto_settings struct settings settings = { 0 };
	struct device_section given = { 0 };
	int result;

	settings_merge(&settings, &profile->settings, "device");
	if (!settings.count)
		return 0;
	profile->device = xcalloc(1, sizeof(*profile->device));
	result = options_parse(device_options, &settings, "device", &given, err)
	                 ?: convert_device(&given, &settings, profile->device, err);
	options_free(device_options, &given);
	return result;
}
