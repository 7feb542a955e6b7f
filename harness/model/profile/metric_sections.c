#include "model/profile/metric_sections.h"

#include <regex.h>

#define COPIES_MAX 200
#define PATTERN_MAX 300

struct metric_section {
	int better, unit, is_untimed;
	char *pattern;
};

#define AT(field) offsetof(struct metric_section, field)

const struct option_row metric_options[] = {
	{ "better", OPTION_CHOICE, AT(better), "neither", .choices = "neither, lower, higher",
	  .help = "Whether lower or higher is better for your program's metric app_NAME. It needs "
	          "one of the two to rank policies or fail a comparison" },
	{ "unit", OPTION_CHOICE, AT(unit), "number", .choices = APP_UNIT_CHOICES,
	  .help = "The unit in which your program reports the number" },
	{ "pattern", OPTION_TEXT, AT(pattern),
	  .help = "An extended regular expression whose one group captures the number from a line "
	          "of the program's output. The last match is used. Default: the program writes "
	          "the number to $TIERBENCH_FD" },
	{ "timed", OPTION_CHOICE, AT(is_untimed), "yes", .choices = "yes, no",
	  .help = "Whether the metric depends on the machine's speed. If so, it is never judged in "
	          "the lab" },
	{ 0 },
};

/* At most how many times regcomp() copies a part of it, which it does for each repeat. */
static double most_copies(const char *pattern)
{
	double copies = 1;

	for (const char *at = pattern; *at; at++) {
		char *end;

		if (*at == '+' && at > pattern && strchr(")+*?}", at[-1]))
			copies *= 2;
		if (*at == '{') {
			double least = (double)strtoull(at + 1, &end, 10);

			copies *= fmax(least + 1,
			               *end == ',' ? (double)strtoull(end + 1, NULL, 10) : 0);
		}
	}
	return copies;
}

static int check_pattern(const char *pattern, struct error *err)
{
	char problem[128];
	regex_t compiled;
	size_t groups;
	int code;

	if (strlen(pattern) > PATTERN_MAX)
		return fail_input(err, "a pattern may have at most %d characters", PATTERN_MAX);
	if (most_copies(pattern) > COPIES_MAX) {
		(void)fail_input(err, "pattern: its repeat counts multiply to more than %d",
		                 COPIES_MAX);
		return with_remedy(err, "use * in place of counts and of repeated groups");
	}
	if (strstr(pattern, "\\d")) {
		(void)fail_input(err, "pattern: \\d is not part of POSIX regular expressions");
		return with_remedy(err, "write [0-9]");
	}
	code = regcomp(&compiled, pattern, REG_EXTENDED);
	if (code) {
		regerror(code, &compiled, problem, sizeof(problem));
		return fail_input(err, "pattern: %s", problem);
	}
	groups = compiled.re_nsub;
	regfree(&compiled);
	if (groups)
		return 0;
	(void)fail_input(err, "pattern has no group to capture the number");
	return with_remedy(
		err, "put parentheses around the number, as in ([0-9.]+) requests per second");
}

static int read_section(const struct settings *profile, struct app_metric *metric,
                        struct error *err)
{
	auto_free char *section = xasprintf("metric.%s", metric->name);
	auto_settings struct settings settings = { 0 };
	struct metric_section given = { 0 };
	int result;

	settings_merge(&settings, profile, section);
	result = options_parse(metric_options, &settings, "metric", &given, err);
	*metric = (struct app_metric){ metric->name, (enum better)given.better,
		                       (enum app_unit)given.unit, given.is_untimed, given.pattern };
	TRY(result);
	if (!app_name_normalize(metric->name)) {
		(void)fail_input(err, "'%.60s' is not a valid metric name", metric->name);
		(void)with_remedy(err, "use " APP_NAME_RULE);
		return with_place(err, settings.items->place);
	}
	return given.pattern && check_pattern(given.pattern, err) < 0
	               ? settings_blame(&settings, "pattern", err)
	               : 0;
}

int metric_sections_read(const struct settings *profile, const struct words *names,
                         struct app_metrics *metrics, struct error *err)
{
	if (names->count > APP_METRICS_MAX)
		return fail_input(err, "a profile may have at most %d [metric.NAME] sections",
		                  APP_METRICS_MAX);
	for_each(name, names->items, names->count) {
		struct app_metric *metric = APPEND(metrics->items, metrics->count);

		metric->name = xstrdup(*name);
		TRY(read_section(profile, metric, err));
	}
	return 0;
}
