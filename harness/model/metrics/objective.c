#include "model/metrics/objective.h"

#include "base/option.h"
#include "model/metrics/app.h"

const char *const objective_names[OBJECTIVE_COUNT] = { "speed", "writes", "tail" };

enum objective objective_named(const char *text)
{
	enum objective objective = 0;

	while (objective < OBJECTIVE_COUNT && !text_equal_nocase(text, objective_names[objective]))
		objective++;
	return objective;
}

int objective_check(char **text, const struct app_metrics *declared, struct error *err)
{
	const enum objective objective = objective_named(*text);
	auto_free struct metric *own = app_metric_of(declared, *text);
	const struct metric *metric = own ?: metric_find(*text);
	auto_words struct words known = { 0 };

	if (objective != OBJECTIVE_METRIC || (metric && metric->better != BETTER_NEITHER)) {
		text_set(text, "%s", metric ? metric->name : objective_names[objective]);
		return 0;
	}
	if (metric) {
		(void)fail_input(err,
		                 "%s is better neither high nor low, so it cannot rank policies",
		                 metric->name);
		if (own)
			return with_remedy(err, "set better in [metric.%s]", own->source);
		return with_remedy(err, "use speed, writes, tail, or see 'tierbench list metrics'");
	}
	words_add_texts(&known, objective_names, OBJECTIVE_COUNT);
	for_each_metric(other)
		if (other->better != BETTER_NEITHER)
			words_add(&known, "%s", other->name);
	return fail_unknown(err, "objective", *text, &known);
}
