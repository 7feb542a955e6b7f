#include "base/units.h"

#include <ctype.h>
#include <math.h>

#include "base/text.h"

struct unit {
	const char *name;
	long double factor;
};

struct quantity {
	const char *noun, *example;
	const struct unit *units;
};

/* clang-format off */
static const struct quantity sizes = { "size", "512MiB or 1.5GiB", (const struct unit[]){
	{ "", 1 }, { "b", 1 },
	{ "k", 0x1p10 }, { "ki", 0x1p10 }, { "kib", 0x1p10 }, { "kb", 1e3 },
	{ "m", 0x1p20 }, { "mi", 0x1p20 }, { "mib", 0x1p20 }, { "mb", 1e6 },
	{ "g", 0x1p30 }, { "gi", 0x1p30 }, { "gib", 0x1p30 }, { "gb", 1e9 },
	{ "t", 0x1p40 }, { "ti", 0x1p40 }, { "tib", 0x1p40 }, { "tb", 1e12 },
	{ "p", 0x1p50 }, { "pi", 0x1p50 }, { "pib", 0x1p50 }, { "pb", 1e15 }, { 0 } } };
static const struct quantity counts = { "whole number", "512 or 4M", (const struct unit[]){
	{ "", 1 }, { "k", 1e3 }, { "m", 1e6 }, { "g", 1e9 }, { 0 } } };
static const struct quantity durations = { "duration", "500ms, 90s or 2m", (const struct unit[]){
	{ "", 1e9 }, { "ns", 1 }, { "us", 1e3 }, { "µs", 1e3 }, { "ms", 1e6 }, { "s", 1e9 },
	{ "sec", 1e9 }, { "secs", 1e9 }, { "second", 1e9 }, { "seconds", 1e9 },
	{ "m", 60e9 }, { "min", 60e9 }, { "mins", 60e9 }, { "minute", 60e9 }, { "minutes", 60e9 },
	{ "h", 3600e9 }, { "hr", 3600e9 }, { "hour", 3600e9 }, { "hours", 3600e9 },
	{ "d", 86400e9 }, { "day", 86400e9 }, { "days", 86400e9 },
	{ "y", 31557600e9 }, { "year", 31557600e9 }, { "years", 31557600e9 }, { 0 } } };
static const struct quantity reals = { "number", "0.25 or 25%", (const struct unit[]){
	{ "", 1 }, { "%", 0.01L }, { 0 } } };
/* clang-format on */

/* A long double holds every 63-bit integer exactly, on x86-64 and on arm64. */
static int parse(const struct quantity *kind, const char *text, long double *value,
                 struct error *err)
{
	bool decimal = (isdigit((unsigned char)text[0]) || text[0] == '.') && !strpbrk(text, "xX");
	char *suffix;
	long double number = strtold(text, &suffix);

	if (decimal && suffix != text) {
		suffix += strspn(suffix, " \t");
		for (const struct unit *unit = kind->units; unit->name; unit++) {
			if (!text_equal_nocase(suffix, unit->name))
				continue;
			*value = number * unit->factor;
			return *value < 0x1p63L ? 0 : fail_input(err, "'%.60s' is too large", text);
		}
	}
	(void)fail_input(err, "'%.60s' is not a %s", text, kind->noun);
	if (text[0] == '-')
		return with_remedy(err, "it cannot be negative");
	if (strchr(text, ','))
		return with_remedy(err, "a comma is ambiguous: use a point for decimals, and no "
		                        "thousands separator");
	return with_remedy(err, "write it like %s", kind->example);
}

static int parse_rounded(const struct quantity *kind, const char *text, uint64_t *result,
                         struct error *err)
{
	long double value;

	TRY(parse(kind, text, &value, err));
	/* Even "1.000" is refused: it is a thousand to some, and one to others. */
	if (kind == &counts && (fabsl(value - roundl(value)) > 1e-6L ||
	                        (strchr(text, '.') && !text[strspn(text, "0123456789.")]))) {
		(void)fail_input(err, "'%.60s' is not a whole number", text);
		return with_remedy(err, "write it like %s", kind->example);
	}
	*result = (uint64_t)roundl(value);
	return 0;
}

int units_parse_bytes(const char *text, uint64_t *bytes, struct error *err)
{
	return parse_rounded(&sizes, text, bytes, err);
}

int units_parse_byte_rate(const char *text, uint64_t *bytes_per_s, struct error *err)
{
	const char *slash = strrchr(text, '/');
	auto_free char *size = must(strndup(
		text, slash && text_equal_nocase(slash, "/s") ? (size_t)(slash - text) : SIZE_MAX));

	return units_parse_bytes(text_trim(size), bytes_per_s, err);
}

int units_parse_count(const char *text, uint64_t *count, struct error *err)
{
	return parse_rounded(&counts, text, count, err);
}

int units_parse_duration(const char *text, uint64_t *ns, struct error *err)
{
	return parse_rounded(&durations, text, ns, err);
}

int units_parse_real(const char *text, double *value, struct error *err)
{
	long double exact;

	TRY(parse(&reals, text, &exact, err));
	*value = (double)exact;
	return 0;
}

static struct label with_unit(double value, const char *unit, bool whole)
{
	struct label label = { "n/a" };
	double size = fabs(value);
	int decimals = size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;

	if (!isfinite(value))
		return label;
	if (size == 0 || (whole && value == floor(value)))
		decimals = 0;
	else if (size < 0.0995)
		decimals = MIN(1 - (int)floor(log10(size)), 9);
	snprintf(label.text, sizeof(label.text), "%.*f%s", decimals, value, unit);
	return label;
}

static struct label scaled(double value, double step, const char *const *names)
{
	size_t i = 0;

	for (; fabs(value) >= 999.5 && names[i + 1]; i++)
		value /= step;
	return with_unit(value, names[i], i == 0);
}

struct label units_number(double value)
{
	return with_unit(value, "", false);
}

struct label units_bytes(double bytes)
{
	return scaled(bytes, 1024,
	              (const char *[]){ " B", " KiB", " MiB", " GiB", " TiB", " PiB", NULL });
}

struct label units_duration(double ns)
{
	return scaled(ns, 1000, (const char *[]){ " ns", " µs", " ms", " s", NULL });
}

struct label units_count(double count)
{
	return scaled(count, 1000, (const char *[]){ "", "k", "M", "G", "T", "P", NULL });
}

struct label units_percent(double fraction)
{
	return with_unit(100 * fraction, "%", false);
}

struct label units_reuse_bin(size_t bin, size_t count)
{
	double top = ldexp(1, (int)bin);
	struct label label;

	if (bin < 2)
		snprintf(label.text, sizeof(label.text), "%.0f", top);
	else if (bin + 1 == count)
		snprintf(label.text, sizeof(label.text), ">%.0f", top / 2);
	else
		snprintf(label.text, sizeof(label.text), "%.0f-%.0f", top / 2 + 1, top);
	return label;
}

struct label units_span(double ns)
{
	double s = ns / 1e9;
	const char *unit = s < 120 ? "s" : s < 7200 ? "min" : s < 3 * 86400 ? "h" : "days";
	double value = s < 120 ? s : s < 7200 ? s / 60 : s < 3 * 86400 ? s / 3600 : s / 86400;
	struct label label;

	snprintf(label.text, sizeof(label.text), "%.6g %s",
	         value < 10 ? round(10 * value) / 10 : round(value), unit);
	return label;
}

struct label units_clock(double ns)
{
	unsigned int s = (unsigned int)fmin(fmax(ns / 1e9 + 0.5, 0), 4e9);
	struct label label;

	if (s >= 3600)
		snprintf(label.text, sizeof(label.text), "%u:%02u:%02u", s / 3600, s / 60 % 60,
		         s % 60);
	else
		snprintf(label.text, sizeof(label.text), "%u:%02u", s / 60, s % 60);
	return label;
}

struct label units_address(double address)
{
	struct label label;

	snprintf(label.text, sizeof(label.text), "0x%llx",
	         (unsigned long long)fmin(fmax(address, 0), 0x1p63));
	return label;
}
