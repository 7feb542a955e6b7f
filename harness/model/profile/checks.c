/* Reads a profile's [check.NAME] and [device] sections into the form that the record keeps. */
#include "base/units.h"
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

	for (size_t i = 0; i < profile->cell_count; i++)
		if (!words_contain(&workloads, profile->cells[i].workload_name))
			words_add(&workloads, "%s", profile->cells[i].workload_name);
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

static int convert_limits(const struct metric *metric, const struct check_section *check,
                          const struct settings *settings, json_t *doc, struct error *err)
{
	/* In the order in which they must rise. */
	const char *const limits[][2] = { { "min", check->min },
		                          { "warn_min", check->warn_min },
		                          { "warn_max", check->warn_max },
		                          { "max", check->max } };
	const char *below = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		const char *key = limits[i][0], *text = limits[i][1];
		double limit = NAN;

		if (text && (check->basis ? units_parse_real(text, &limit, err)
		                          : parse_limit(metric, text, &limit, err)) < 0)
			return settings_blame(settings, key, err);
		doc_set_number(doc, key, limit);
		/* A limit that is tightened past its warning level leaves no room for a warning. */
		if (text && below && doc_number(doc, below) > limit && strstr(below, "min") &&
		    strstr(key, "max")) {
			(void)fail_input(err, "%s is above %s, so nothing can pass", below, key);
			(void)with_remedy(err, "swap them");
			return settings_blame(settings, below, err);
		}
		below = text && !(below && text_equal(below, "min")) ? key : below;
	}
	return 0;
}

static int convert(const struct profile *profile, const struct check_section *check,
                   const struct settings *settings, json_t *doc, struct error *err)
{
	const struct metric *metric = check->metric ? metric_find(check->metric) : NULL;
	auto_words struct words known = { 0 };

	if (!check->metric || !(check->min || check->max || check->warn_min || check->warn_max)) {
		(void)fail_input(err, "the check is incomplete");
		(void)with_remedy(err, "give it a metric, and min or max");
		return settings_blame(settings, "", err);
	}
	if (!metric) {
		for_each_metric(other)
			words_add(&known, "%s", other->name);
		fail_unknown(err, "metric", check->metric, &known);
		return settings_blame(settings, "metric", err);
	}
	if (check->basis == BASIS_FIRMWARE && metric->unit != UNIT_NS &&
	    metric->unit != UNIT_BYTES_PER_S) {
		(void)fail_input(err, "firmware advertises nothing like %s", metric->name);
		(void)with_remedy(err, "judge a latency or a bandwidth");
		return settings_blame(settings, "relative_to", err);
	}
	doc_set_text(doc, "metric", "%s", metric->name);
	TRY(convert_limits(metric, check, settings, doc, err));
	if (check->basis)
		doc_set_text(doc, "relative_to", "%s",
		             check->basis == BASIS_DRAM ? "dram" : "firmware");
	if (check->nodes)
		doc_set_text(doc, "nodes", "%s", check->nodes == 1 ? "slow" : "fast");
	if (check->policy)
		doc_set_text(doc, "policy", "%s", check->policy);
	if (check->workload)
		doc_set_text(doc, "workload", "%s", check->workload);
	return check_scope(profile, check, settings, err);
}

static int convert_device(const struct device_section *device, const struct settings *settings,
                          json_t *doc, struct error *err)
{
	auto_words struct words kinds = { 0 };

	words_split(&kinds, DEVICE_HEALTH_KINDS ", none", ',');
	for (size_t i = 0; i < device->health.count; i++) {
		if (!words_contain(&kinds, device->health.items[i])) {
			fail_unknown(err, "kind of health counter", device->health.items[i],
			             &kinds);
			return settings_blame(settings, "health", err);
		}
	}
	for (size_t i = 0; i + 1 < kinds.count; i++)
		doc_set_flag(doc_object(doc, "health"), kinds.items[i],
		             words_contain(&device->health, kinds.items[i]));
	for (size_t i = 0; i < device->serials.count; i++)
		doc_append_text(doc_array(doc, "serials"), "%s", device->serials.items[i]);
	doc_set_text(doc, "attachment", "%s", device->is_switched ? "switched" : "direct");
	if (device->capacity_bytes)
		doc_set_count(doc, "capacity_bytes", device->capacity_bytes);
	if (device->link_speed > 0)
		doc_set_number(doc, "gt_per_s", device->link_speed);
	if (device->link_width)
		doc_set_count(doc, "lanes", device->link_width);
	return 0;
}

int profile_read_device(struct profile *profile, struct error *err)
{
	auto_settings struct settings settings = { 0 };
	struct device_section device = { 0 };
	int result;

	settings_merge(&settings, &profile->settings, "device");
	if (!settings.count)
		return 0;
	profile->device = json_object();
	result = options_parse(device_options, &settings, "device", &device, err)
	                 ?: convert_device(&device, &settings, profile->device, err);
	options_free(device_options, &device);
	return result;
}

static bool applies(const struct profile *profile, const struct check_section *check)
{
	bool is_switched = text_equal(doc_text(profile->device, "attachment"), "switched");

	return !check->is_off &&
	       check->attachment != (is_switched ? ATTACHMENT_DIRECT : ATTACHMENT_SWITCHED);
}

int profile_make_checks(struct profile *profile, struct error *err)
{
	auto_words struct words names = { 0 };

	profile->checks = json_array();
	profile_section_names(profile, "check", &names);
	for (size_t i = 0; i < names.count; i++) {
		auto_free char *section = xasprintf("check.%s", names.items[i]);
		auto_settings struct settings settings = { 0 };
		struct check_section check = { 0 };
		auto_json json_t *doc = json_object();
		int result;
		doc_set_text(doc, "name", "%s", names.items[i]);
		settings_merge(&settings, &profile->settings, section);
		result = options_parse(check_options, &settings, "check", &check, err);
		if (result == 0)
			result = convert(profile, &check, &settings, doc, err);
		if (applies(profile, &check))
			json_array_append(profile->checks, doc);
		options_free(check_options, &check);
		TRY(result);
	}
	return 0;
}
