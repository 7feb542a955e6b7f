#include "workloads/command/figures.h"

#include <ctype.h>
#include <regex.h>

#define LINE_BYTES_MAX 4096 /* of a longer line, the patterns see each piece by itself */

/* A comma may group digits or be a decimal point, so a number that has one is no number. */
static bool read_number(const char *text, double *value)
{
	char *end;

	*value = strtod(text, &end);
	return end > text && !*end && isfinite(*value) && !strpbrk(text, "xX");
}

int figures_take(json_t *figures, const char *pairs, struct error *err)
{
	auto_free char *copy = xstrdup(pairs);

	for (char *rest, *name = strtok_r(copy, " \t\r", &rest); name;
	     name = strtok_r(NULL, " \t\r", &rest)) {
		char *text = name;
		double value;

		strsep(&text, "=");
		if (!text || !app_name_normalize(name) || !read_number(text, &value)) {
			(void)fail_host(err, "cannot read the command's line 'metric%.100s'",
			                pairs);
			return with_remedy(
				err, "write metric NAME=NUMBER, with a name of " APP_NAME_RULE);
		}
		doc_set_number(figures, name, value);
		if (json_object_size(figures) > APP_METRICS_MAX)
			return fail_host(err, "the command gave more than %d metrics",
			                 APP_METRICS_MAX);
	}
	return 0;
}

/* A carriage return ends a line too, as programs show their progress with it. */
static bool read_line(FILE *file, char *line)
{
	size_t length = 0;
	int byte = EOF;

	while (length < LINE_BYTES_MAX && (byte = getc_unlocked(file)) != EOF && byte != '\n' &&
	       byte != '\r')
		line[length++] = byte ? (char)byte : ' ';
	line[length] = '\0';
	return length || byte != EOF;
}

/* Whether a number goes on from `line[at]`, towards the line's end if `step` is 1 or start if -1.
 */
static bool number_goes_on(const char *line, regoff_t at, int step)
{
	while (at >= 0 && line[at] && strchr(".,'_eE+-", line[at]))
		at += step;
	return at >= 0 && isdigit((unsigned char)line[at]);
}

/*
 * ([0-9.]+) finds 401 in 1,136,401. A pattern that itself matches the comma beside its group, as
 * one for CSV does, has said where the number ends.
 */
static bool cuts_a_number(const char *line, regmatch_t whole, regmatch_t group)
{
	return (number_goes_on(line, group.rm_so - 1, -1) &&
	        (group.rm_so == whole.rm_so || isdigit((unsigned char)line[group.rm_so - 1]))) ||
	       (number_goes_on(line, group.rm_eo, 1) &&
	        (group.rm_eo == whole.rm_eo || isdigit((unsigned char)line[group.rm_eo])));
}

static void match_line(json_t *figures, const char *name, const regex_t *pattern, const char *line)
{
	auto_free char *found = NULL;
	regmatch_t groups[2];
	double value;

	if (regexec(pattern, line, 0, NULL, 0) != 0 || regexec(pattern, line, 2, groups, 0) != 0 ||
	    groups[1].rm_so < 0)
		return;
	found = must(strndup(line + groups[1].rm_so, (size_t)(groups[1].rm_eo - groups[1].rm_so)));
	if (cuts_a_number(line, groups[0], groups[1]))
		doc_set_text(
			figures, name,
			"the metric's pattern found '%.40s', which is only part of a number, in "
			"the line '%.100s'",
			found, line);
	else if (read_number(text_trim(found), &value))
		doc_set_number(figures, name, value);
	else
		doc_set_text(figures, name,
		             "the metric's pattern found '%.40s', which is not a plain number",
		             found);
}

int figures_search(json_t *figures, const struct app_metrics *declared, const char *path,
                   off_t offset, _Atomic uint64_t *pulses, struct error *err)
{
	for_each(metric, declared->items, declared->count) {
		auto_file FILE *file = metric->pattern ? fopen(path, "re") : NULL;
		char line[LINE_BYTES_MAX + 1];
		regex_t pattern;

		if (!metric->pattern)
			continue;
		if (!file || fseeko(file, offset, SEEK_SET) < 0 ||
		    regcomp(&pattern, metric->pattern, REG_EXTENDED) != 0)
			return fail_errno(err, "cannot search %s", path);
		if (!json_object_get(figures, metric->name))
			doc_set_text(figures, metric->name,
			             "the metric's pattern matches no line of %s",
			             text_last_part(path));
		for (; read_line(file, line); ++*pulses)
			match_line(figures, metric->name, &pattern, line);
		regfree(&pattern);
		if (ferror(file))
			return fail_errno(err, "cannot read %s", path);
	}
	return 0;
}
