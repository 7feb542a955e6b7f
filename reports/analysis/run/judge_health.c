/* Judges each error counter and link by its readings before and after each session of the run. */
#include "reports/analysis/run/run.h"

static void judge_count(struct health_result *result, bool is_corrected, double before,
                        double after)
{
	if (after < before) {
		judgement_worsen(&result->judgement, NOT_JUDGED(CAUSE_COUNT_RESET));
		return;
	}
	result->new_errors = fmax(result->new_errors, 0) + after - before;
	if (result->new_errors > 0) {
		/* This replaces any other: it counts every session, and outranks a gap. */
		result->judgement = is_corrected ? WARNED(CAUSE_NEW_ERRORS, result->new_errors)
		                                 : FAILED(CAUSE_NEW_ERRORS, result->new_errors);
	} else if (before > 0 && !is_corrected) {
		/* A poisoned page is retired, so no later run can meet it again. */
		judgement_worsen(&result->judgement, WARNED(CAUSE_EARLIER_ERRORS, before));
	}
}

static struct judgement judge_warning_bits(double before, double after)
{
	unsigned int earlier = (unsigned int)fmin(fabs(before), UINT8_MAX),
		     later = (unsigned int)fmin(fabs(after), UINT8_MAX);

	if (later & ~earlier)
		return FAILED(CAUSE_NEW_WARNING, later & ~earlier);
	return later ? WARNED(CAUSE_EARLIER_WARNING, later) : PASSED;
}

/* What was asked for is about the cards under test; any other link is held to its own best. */
static double expected_link(const struct summary *summary, const struct health_counter *link)
{
	const struct platform_card *card = platform_card(&summary->run.platform, link->subject);
	const struct planned_device *device = summary->run.device;
	double asked = NAN;
	struct link best;

	if (link->has_best)
		return link->best;
	if (device && !summary_card_is_untested(summary, card))
		asked = link->is_width ? device->lanes : device->gt_per_s;
	if (!isnan(asked) || !card)
		return asked;
	best = link_lesser(card->capable_link, card->slot_link);
	return link->is_width ? best.lanes : best.gt_per_s;
}

static struct judgement judge_link(double expected, double before, double after)
{
	if (after < before)
		return FAILED(CAUSE_LINK_DEGRADED, after, before);
	if (before < expected)
		return FAILED(CAUSE_LINK_BELOW_BEST, before, expected);
	return isnan(expected) ? NOT_JUDGED(CAUSE_LINK_BEST_UNKNOWN) : PASSED;
}

static struct judgement judge_dip(const struct health_counter *first)
{
	const struct link_dip *dip = first ? first->dip : NULL;

	if (!dip)
		return PASSED;
	return FAILED(dip->value > 0 ? CAUSE_LINK_DEGRADED : CAUSE_LINK_DOWN, dip->value,
	              first->value, .seen = &dip->seen);
}

/* Why a session does not have both readings, or a pass if it has. */
static struct judgement judge_gap(const struct health_session *session,
                                  const struct health_counter *first, double after)
{
	if (!first)
		return NOT_JUDGED(CAUSE_ABSENT_ON_RESUME);
	if (isnan(first->value))
		return NOT_JUDGED(CAUSE_RECORDED, .recorded = first->why);
	if (!session->has_after)
		return NOT_JUDGED(CAUSE_KILLED_BEFORE_READING);
	if (isnan(after))
		return first->kind == HEALTH_LINK ? FAILED(CAUSE_LINK_DOWN)
		                                  : NOT_JUDGED(CAUSE_UNREAD_AFTER);
	return PASSED;
}

static void judge_session(const struct summary *summary, const struct health_session *session,
                          struct health_result *result)
{
	const struct health_counter *first = health_counter_named(&session->before, result->name),
				    *last = health_counter_named(&session->after, result->name);
	double after = last ? last->value : NAN;
	struct judgement gap = judge_gap(session, first, after);

	result->after = after;
	judgement_worsen(&result->judgement, judge_dip(first));
	if (gap.verdict != VERDICT_PASS) {
		judgement_worsen(&result->judgement, gap);
	} else if (result->kind == HEALTH_LINK) {
		result->has_expected = true;
		result->expected = expected_link(summary, first);
		judgement_worsen(&result->judgement,
		                 judge_link(result->expected, first->value, after));
	} else if (first->is_state) {
		judgement_worsen(&result->judgement, judge_warning_bits(first->value, after));
	} else {
		judge_count(result, first->is_corrected, first->value, after);
	}
}

static void judge_counter(struct summary *summary, const struct manifest *manifest,
                          const struct health_counter *counter)
{
	const struct platform_card *card = platform_card(&summary->run.platform, counter->subject);
	struct health_result result = { .name = counter->name,
		                        .kind = counter->kind,
		                        .before = counter->value,
		                        .new_errors = NAN,
		                        .expected = NAN,
		                        .judgement = PASSED };

	for_each(session, manifest->health, manifest->health_count)
		judge_session(summary, session, &result);
	if (counter->may_miss_errors && !(result.new_errors > 0 || result.before > 0))
		return;
	result.name = xstrdup(counter->name);
	result.subject = xstrdup(counter->subject ?: "");
	result.serial = card ? text_copy(card->serial) : NULL;
	result.watched_by = text_copy(counter->watched_by);
	*APPEND(summary->health, summary->health_count) = result;
}

void judge_health(struct summary *summary, const struct manifest *manifest)
{
	if (!manifest->health_count)
		return;
	for_each(counter, manifest->health[0].before.counters, manifest->health[0].before.count)
		judge_counter(summary, manifest, counter);
}
