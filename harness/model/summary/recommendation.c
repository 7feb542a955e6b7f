#include "model/summary/recommendation.h"

/* clang-format off */
static const char *const doubt_names[] = {
	[DOUBT_NO_RIVAL] = "no-rival", [DOUBT_CORRUPTION] = "corruption",
	[DOUBT_STAND_IN] = "objective-not-measured", [DOUBT_ONE_TRIAL] = "one-trial",
	[DOUBT_NOISE] = "noise", [DOUBT_EQUAL] = "equal", [DOUBT_UNSETTLED] = "unsettled",
	[DOUBT_NONE] = NULL,
};
static const struct schema doubt_schema = SCHEMA_ENUM(doubt_names);

#define SCHEMA_OWNER struct tradeoff
static const struct schema tradeoff_schema = SCHEMA(
	FIELD(objective), FIELD(metric), FIELD(against), FIELD(margin), FIELD(low), FIELD(high),
	FIELD(is_loss));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct recommendation
const struct schema recommendation_schema = SCHEMA(
	FIELD(policy), FIELD(params), FIELD(name), FIELD(proven), FIELD_OF("doubt", doubt, doubt_schema),
	FIELD(runner_up), FIELD(margin), FIELD(low), FIELD(high), FIELD(confidence), FIELD(tied),
	FIELD(more_trials),
	FIELD_LIST("other_objectives", tradeoffs, tradeoff_count, tradeoff_schema));
#undef SCHEMA_OWNER
/* clang-format on */

double contest_more_trials(const struct contest *contest)
{
	double most = NAN;

	for_each(duel, contest->duels, contest->cell_count - 1) {
		if (duel->is_open && isnan(duel->more_trials))
			return NAN;
		most = fmax(most, duel->more_trials);
	}
	return most;
}

static void add_tradeoffs(struct recommendation *advice, const struct contest *contest)
{
	for (enum objective other = 0; other < OBJECTIVE_COUNT; other++) {
		const struct duel *duel = &contest->others[other];

		if (duel->metric)
			*APPEND(advice->tradeoffs, advice->tradeoff_count) = (struct tradeoff){
				.objective = objective_names[other],
				.metric = duel->metric->name,
				.against = text_copy(duel->rival->facts.name),
				.margin = duel->margin,
				.low = duel->low,
				.high = duel->high,
				.is_loss = duel->is_lost,
			};
	}
}

struct recommendation *recommendation_of(const struct contest *contest)
{
	const struct cell_facts *leader = &contest->cells[0]->facts;
	struct recommendation *advice = xcalloc(1, sizeof(*advice));

	schema_read(&recommendation_schema, NULL, advice);
	advice->policy = text_copy(leader->policy);
	advice->name = text_copy(leader->name);
	advice->params = json_incref(leader->params);
	advice->doubt = contest->doubt;
	advice->proven = contest_has_winner(contest);
	advice->confidence = contest->confidence;
	advice->more_trials = contest_more_trials(contest);
	if (contest->cell_count == 1)
		return advice;
	advice->runner_up = text_copy(contest->duels[0].rival->facts.name);
	advice->margin = contest->duels[0].margin;
	advice->low = contest->duels[0].low;
	advice->high = contest->duels[0].high;
	for_each(duel, contest->duels, contest->cell_count - 1) {
		if (duel->is_won || advice->tied.count == RECOMMENDATION_TIED_MAX)
			continue;
		if (!advice->tied.count)
			words_add(&advice->tied, "%s", leader->name ?: "");
		words_add(&advice->tied, "%s", duel->rival->facts.name ?: "");
	}
	add_tradeoffs(advice, contest);
	return advice;
}
