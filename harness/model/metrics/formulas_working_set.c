/* The formulas of a user's own program's working set. */
#include <inttypes.h>

#include "base/units.h"
#include "model/metrics/formulas.h"

/* NULL, with the reason noted, unless a round got past the age of hot memory. */
static const struct working_set_facts *measured(struct evaluation *e)
{
	const struct working_set_facts *facts = e->trial->worker.working_set;

	if (working_set_is_known(facts)) {
		e->lower_bound = facts->is_lower_bound;
		return facts;
	}
	evaluation_missing(e, "%s",
	                   facts && facts->failure ? facts->failure
	                   : facts ? "the program never kept its size for long enough; run it for "
	                             "longer, or lower run.working_set_window"
	                           : "the version that made this result did not collect it");
	return NULL;
}

double formula_working_set(struct evaluation *e, UNUSED const struct metric *metric)
{
	const struct working_set_facts *facts;

	/* Between two samples, it is that of the latest round. */
	if (!e->trial->has_worker)
		return doc_number(e->end, "work.working_set_bytes");
	facts = measured(e);
	if (!facts)
		return NAN;
	SET_METHOD(e, "touched within %s; the median of %" PRIu64 " round%s",
	           units_duration(facts->ages_ns.items[facts->ages_ns.count - 1]).text,
	           facts->rounds, facts->rounds == 1 ? "" : "s");
	return working_set_bytes(facts);
}

double formula_memory_of_heat(struct evaluation *e, const struct metric *metric)
{
	const struct working_set_facts *facts = measured(e);
	double hot;

	if (!facts)
		return NAN;
	hot = facts->touched_bytes.items[WORKING_SET_HOT_AGE];
	if (metric->heat == HEAT_HOT) {
		SET_METHOD(e, "touched within %s",
		           units_duration(facts->ages_ns.items[WORKING_SET_HOT_AGE]).text);
		return hot;
	}
	e->lower_bound = false;
	return fmax(metric->heat == HEAT_WARM ? working_set_bytes(facts) - hot
	                                      : facts->total_bytes - working_set_bytes(facts),
	            0);
}
