#include "reports/pages/capacity/sentences.h"

#define SECONDS_A_DAY 86400

struct label slowdown_label(double slowdown)
{
	struct label label;

	snprintf(label.text, sizeof(label.text), "%.40s%s", units_number(slowdown).text,
	         isnan(slowdown) ? "" : "×");
	return label;
}

struct label life_label(double days)
{
	return isinf(days) ? (struct label){ "no wear" }
	                   : metric_label(metric_find("drive_life_days"), days);
}

char *capacity_limits_text(const struct forecast *forecast)
{
	char *text = NULL;

	if (forecast->predictor->basis == BASIS_WORKING_SET)
		text_append(&text, "", "memory for the working set of %s",
		            units_bytes(forecast->predictor->working_set_bytes).text);
	if (!isnan(forecast->max_slowdown))
		text_append(&text, " and ", "a slowdown of at most %s",
		            slowdown_label(forecast->max_slowdown).text);
	if (!isnan(forecast->min_hit_share))
		text_append(&text, " and ", "a hit share of at least %s",
		            units_percent(forecast->min_hit_share).text);
	if (!isnan(forecast->min_life_days))
		text_append(&text, " and ", "a drive life of at least %s",
		            life_label(forecast->min_life_days).text);
	return text ?: xstrdup("none that can be judged");
}

/* It ends the sentence in hand. */
static void add_life(char **text, const struct capacity_question *question,
                     const struct prediction *prediction)
{
	double lookups = question->endurance_bytes / prediction->lookup.ssd_write_bytes;

	if (prediction->lookup.ssd_write_bytes == 0 || prediction->write_bytes_per_s == 0)
		text_append(text, ", ", "and nothing is written to the drive.");
	else if (!isnan(prediction->drive_life_days))
		text_append(text, ", ", "and the drive lasts %s%s.",
		            isnan(prediction->refill_bytes) ? "at least " : "",
		            life_label(prediction->drive_life_days).text);
	else if (!isnan(lookups) && isnan(prediction->hit_share))
		text_append(text, ", ",
		            "and the drive lasts five years at up to %s lookups per second; set "
		            "capacity.rate to your own rate.",
		            units_count(round(lookups / (5 * DAYS_A_YEAR * SECONDS_A_DAY))).text);
	else
		text_append(text, "; ", "to predict the drive's life, set %s.",
		            isnan(question->endurance_bytes) ? "tiers.ssd_endurance"
		                                             : "capacity.rate");
}

static void add_hits(char **text, const struct forecast *forecast,
                     const struct prediction *prediction)
{
	const struct prediction *none = forecast->curve.points, *given = &forecast->at;
	auto_free char *against = NULL;

	if (!given->obstacle && given->cache_bytes != prediction->cache_bytes)
		text_append(&against, "", "%s with the sizes as given",
		            units_percent(given->hit_share).text);
	if (!none->obstacle && given->slow_bytes && prediction->slow_bytes)
		text_append(&against, " and ", "%s with no slow memory",
		            units_percent(none->hit_share).text);
	text_append(text, " ", "With a cache of %s the hit share is predicted to be %s%s%s",
	            units_bytes(prediction->cache_bytes).text,
	            units_percent(prediction->hit_share).text, against ? ", against " : "",
	            against ?: "");
}

static void add_outcome(char **text, const struct capacity *capacity,
                        const struct prediction *prediction)
{
	const struct predictor *predictor = capacity->forecasts->predictor;

	if (predictor->basis == BASIS_REQUESTS)
		add_hits(text, capacity->forecasts, prediction);
	else if (predictor->basis == BASIS_WORKING_SET)
		text_append(text, " ", "That is predicted to hold the working set of %s",
		            units_bytes(predictor->working_set_bytes).text);
	else
		text_append(text, " ",
		            "With %s, memory access is then predicted to take %s as long as with "
		            "all data in DRAM",
		            predictor->title, slowdown_label(prediction->modelled_slowdown).text);
	add_life(text, &capacity->question, prediction);
}

static char *say_what_to_buy(const struct capacity *capacity, const struct prediction *best)
{
	struct label fast = units_bytes((double)best->fast_bytes),
		     slow = units_bytes((double)best->slow_bytes);
	char *text;

	if (!isnan(best->price))
		text = xasprintf("Buy %s of DRAM and %s%s slow memory, at a price of %s.",
		                 fast.text, best->slow_bytes ? slow.text : "no",
		                 best->slow_bytes ? " of" : "", units_number(best->price).text);
	else if (best->slow_bytes)
		text = xasprintf("Buy %s of slow memory to go with %s of DRAM.", slow.text,
		                 fast.text);
	else
		text = xasprintf("Buy no slow memory: %s of DRAM is enough.", fast.text);
	add_outcome(&text, capacity, best);
	return text;
}

static char *say_what_cannot_be_met(const struct capacity *capacity,
                                    const struct forecast *forecast)
{
	const struct prediction *closest = forecast->closest, *more = forecast->with_more_fast;
	struct label fast = units_bytes((double)closest->fast_bytes),
		     slow = units_bytes((double)closest->slow_bytes);
	char *text = NULL;

	if (closest->obstacle)
		text = xasprintf("With %s of DRAM, %s cannot run: %s.", fast.text,
		                 forecast->predictor->title, closest->obstacle);
	if (forecast->misses_slowdown)
		text = xasprintf("A slowdown of at most %s cannot be met with %s of DRAM: with %s "
		                 "of slow memory it is predicted to be %s.",
		                 slowdown_label(forecast->max_slowdown).text, fast.text, slow.text,
		                 slowdown_label(closest->modelled_slowdown).text);
	if (forecast->misses_hits)
		text = xasprintf("A hit share of %s cannot be met with %s of DRAM: with %s of slow "
		                 "memory it is predicted to be %s.",
		                 units_percent(forecast->min_hit_share).text, fast.text, slow.text,
		                 units_percent(closest->hit_share).text);
	if (forecast->misses_life)
		text_append(&text, " ",
		            "A drive life of %s cannot be met with %s of DRAM and %s of slow "
		            "memory: it is predicted to be %s.",
		            life_label(forecast->min_life_days).text, fast.text, slow.text,
		            life_label(closest->drive_life_days).text);
	if (!text)
		text = xasprintf(
			"No size up to %s of DRAM and %s of slow memory is known to be enough.",
			fast.text, slow.text);
	if (more) {
		text_append(&text, " ",
		            "With %s of DRAM and %s of slow memory the requirements are met",
		            units_bytes((double)more->fast_bytes).text,
		            units_bytes((double)more->slow_bytes).text);
		add_life(&text, &capacity->question, more);
	}
	return text;
}

char *capacity_headline(const struct capacity *capacity)
{
	const struct forecast *forecast = capacity->forecasts;
	char *text = forecast->recommended ? say_what_to_buy(capacity, forecast->recommended)
	                                   : say_what_cannot_be_met(capacity, forecast);

	if (forecast->evidence_bytes < (double)capacity->data_bytes &&
	    forecast->predictor->basis == BASIS_LOOKUPS)
		text_set(&text,
		         "The log is too short to predict for more than %s of the tables in "
		         "memory, unless all %s of them fit. %s",
		         units_bytes(forecast->evidence_bytes).text,
		         units_bytes((double)capacity->data_bytes).text, text);
	return text;
}
