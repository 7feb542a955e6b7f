/*
 * The checks of a [device] section, and the verdict on the hardware. What is judged is a region: a
 * slow node that was probed, with all the cards that are interleaved in it.
 */
#include "reports/analysis/run/run.h"

/* A node may lose 1.6% to its own page descriptors. */
#define CAPACITY_TOLERANCE 0.025
#define FREE_SHARE_MIN 0.9

#define for_each_region(item, summary)                                                             \
	for_each(item, (summary)->qualification->regions, (summary)->qualification->region_count)

static double node_bytes(const struct summary *summary, int id)
{
	const struct platform_node *node = platform_node(&summary->run.platform, id);

	return node ? node->bytes : NAN;
}

static void add_region(struct summary *summary, int node)
{
	struct qualification *whole = summary->qualification;
	struct region *region;

	for_each_region(known, summary)
		if (known->node == node)
			return;
	region = APPEND(whole->regions, whole->region_count);
	*region = (struct region){ .node = node, .bytes = node_bytes(summary, node) };
	for_each(card, summary->run.platform.cards, summary->run.platform.card_count) {
		if (node_ids_contain(&card->nodes, node)) {
			schema_copy(&platform_card_schema, card,
			            APPEND(region->cards, region->card_count));
			region->is_uncertain |= card->nodes.count > 1;
		}
	}
}

static struct check *add_check(struct summary *summary, const char *section, const char *name)
{
	struct check *check = summary_add_check(summary);

	check->planned.name = xasprintf("%s.%s", section, name);
	return check;
}

/* What its cards say that they have, or NAN. */
static double cards_bytes(const struct region *region)
{
	double bytes = 0;

	for_each(card, region->cards, region->card_count)
		bytes += card->ram_bytes;
	return bytes > 0 && !region->is_uncertain ? bytes : NAN;
}

/*
 * The kernel adds only whole memory blocks, so a range that is not aligned loses a part of one at
 * each end. That is no excuse for cards that are too small by their own word.
 */
static bool has_capacity(const struct summary *summary, const struct region *region,
                         double expected)
{
	double block = summary->run.platform.memory_block_bytes;
	double least = (1 - CAPACITY_TOLERANCE) * expected;

	if (block > 0 && !(cards_bytes(region) < least))
		least -= block + fmod(expected, block);
	return region->bytes >= least && region->bytes <= (1 + CAPACITY_TOLERANCE) * expected;
}

static void check_capacity(struct summary *summary)
{
	struct check *check = add_check(summary, "device", "capacity");

	for_each_region(region, summary) {
		struct check_result *result = check_add_result(check, SUBJECT_CAPACITY);
		double asked = summary->run.device->capacity_bytes;
		double expected = isnan(asked) ? cards_bytes(region) : asked;

		result->region = region;
		result->has_value = true;
		result->value = region->bytes;
		result->expected = expected;
		if (isnan(region->bytes - expected))
			result->judgement = NOT_JUDGED(CAUSE_CAPACITY_UNKNOWN);
		else if (!has_capacity(summary, region, expected))
			result->judgement = FAILED(CAUSE_WRONG_CAPACITY, region->bytes, expected);
	}
	if (!check->result_count)
		check->judgement = NOT_JUDGED(CAUSE_NO_SLOW_PROBED);
	check_conclude(check);
}

/* Gives whether every region shows its cards. */
static bool require_cards(const struct summary *summary, struct check *check)
{
	bool has_all = summary->qualification->region_count;

	if (!has_all)
		check->judgement = NOT_JUDGED(CAUSE_NO_SLOW_PROBED);
	for_each_region(region, summary) {
		if (!region->card_count) {
			struct check_result *result = check_add_result(check, SUBJECT_REGION);

			result->region = region;
			result->judgement = NOT_JUDGED(CAUSE_NO_CARD);
			has_all = false;
		}
	}
	return has_all;
}

static bool has_serial(const struct words *serials, const char *serial)
{
	for (size_t i = 0; i < serials->count; i++)
		if (text_equal_nocase(serial_digits(serials->items[i]), serial_digits(serial)))
			return true;
	return false;
}

static struct judgement judge_serial(const struct words *expected, const struct region *region,
                                     const char *serial)
{
	if (!*serial)
		return NOT_JUDGED(CAUSE_NO_SERIAL);
	if (has_serial(expected, serial))
		return PASSED;
	return region->is_uncertain ? NOT_JUDGED(CAUSE_CARD_UNCERTAIN, region->node)
	                            : FAILED(CAUSE_WRONG_SERIAL, .recorded = serial);
}

static void check_serials(struct summary *summary)
{
	const struct words *expected = &summary->run.device->serials;
	struct check *check = add_check(summary, "device", "serial");
	bool has_seen_all = require_cards(summary, check);
	auto_words struct words seen = { 0 };
	struct check_result *result;

	for_each_region(region, summary) {
		for_each(card, region->cards, region->card_count) {
			const char *serial = card->serial ?: "";

			result = check_add_result(check, SUBJECT_CARD);
			result->card = card;
			result->judgement = judge_serial(expected, region, serial);
			words_add(&seen, "%s", serial);
			has_seen_all &= *serial != '\0';
		}
	}
	for (size_t i = 0; i < expected->count && has_seen_all; i++) {
		if (!has_serial(&seen, expected->items[i])) {
			result = check_add_result(check, SUBJECT_SERIAL);
			result->serial = expected->items[i];
			result->judgement = FAILED(CAUSE_SERIAL_NOT_SEEN);
		}
	}
	check_conclude(check);
}

/* One card's errors are those of the whole region that it shares with others. NULL if none. */
static const struct region *shared_region(const struct summary *summary, const char *card_name)
{
	for_each_region(region, summary)
		for_each(card, region->cards, region->card_count)
			if (region->card_count > 1 && text_same(card->name, card_name))
				return region;
	return NULL;
}

/* A failed transfer need not reach SMART, but it stops the run. */
static void check_drive_errors(struct check *check, enum stop_cause cause, const char *reason)
{
	if (cause == STOP_DRIVE_ERRORS)
		check_add_result(check, SUBJECT_DRIVES)->judgement =
			FAILED(CAUSE_RECORDED, .recorded = reason);
}

static void check_health(struct summary *summary, enum health_kind kind)
{
	struct check *check = add_check(summary, "health", health_kind_names[kind]);

	for_each(counter, summary->health, summary->health_count) {
		const struct platform_card *card =
			platform_card(&summary->run.platform, counter->subject);
		struct check_result *result;

		if (counter->kind != kind || summary_card_is_untested(summary, card))
			continue;
		result = check_add_result(check, SUBJECT_COUNTER);
		result->counter = counter;
		result->region = shared_region(summary, counter->subject);
		result->has_value = true;
		result->value = isnan(counter->new_errors) ? counter->after : counter->new_errors;
		result->expected = kind == HEALTH_LINK ? counter->expected : 0;
		judgement_include(&result->judgement, &counter->judgement);
	}
	if (kind == HEALTH_LINK || kind == HEALTH_AER || health_kind_is_cards_own(kind))
		require_cards(summary, check);
	if (kind == HEALTH_SMART) {
		check_drive_errors(check, summary->run.stopped_by, summary->run.reason);
		for_each(resumption, summary->run.resumed, summary->run.resumed_count)
			check_drive_errors(check, resumption->stopped_by, resumption->after);
	}
	if (!check->result_count)
		judgement_worsen(&check->judgement, NOT_JUDGED(CAUSE_NO_COUNTER));
	check_conclude(check);
}

static bool has_fault(const struct summary *summary, enum health_kind kind)
{
	for_each(counter, summary->health, summary->health_count)
		if (counter->kind == kind && health_is_faulty(counter) &&
		    !summary_card_is_untested(
			    summary, platform_card(&summary->run.platform, counter->subject)))
			return true;
	return false;
}

static bool wants_health(const struct summary *summary, enum health_kind kind)
{
	const struct run_facts *run = &summary->run;

	/* These may be left out because a platform hides them, but what they do show is not. */
	if ((health_kind_is_cards_own(kind) || kind == HEALTH_EDAC) && has_fault(summary, kind))
		return true;
	if (kind == HEALTH_SMART && !run->tiers.drive_count)
		return false;
	if (kind == HEALTH_LINK && !(isnan(run->device->gt_per_s) && isnan(run->device->lanes)))
		return true;
	return run->device->needs_health[kind];
}

/* Whatever leaves a run unfit to speak for the hardware. */
static struct judgement judge_run(const struct summary *summary)
{
	const struct run_facts *run = &summary->run;

	if (summary->corrupt)
		return FAILED(CAUSE_CORRUPTION);
	if (!summary->qualification->region_count)
		return NOT_JUDGED(run->tiers.nodes[TIER_SLOW].count ? CAUSE_NO_SLOW_PROBED
		                                                    : CAUSE_NO_SLOW_TIER);
	if (run->platform.emulated)
		return NOT_JUDGED(CAUSE_EMULATED);
	if (run->status != RUN_COMPLETE)
		return NOT_JUDGED(CAUSE_PARTIAL_RUN);
	for_each(cell, summary->cells, summary->cell_count)
		if (cell_has_failed(cell))
			return NOT_JUDGED(CAUSE_FAILED_CELL, .cell = cell);
	for_each(resumption, run->resumed, run->resumed_count)
		if (resumption->stopped_by == STOP_WATCHDOG)
			return NOT_JUDGED(CAUSE_EARLIER_HANG, .recorded = resumption->after);
	return PASSED;
}

/* Coverage is of what was free, so it says nothing of what others held. */
static struct judgement judge_coverage(const struct summary *summary,
                                       const struct summary_cell *cell)
{
	const struct recorded_pair *pair = cell->facts.pair;
	const struct probed_node *node = cell->facts.spec.node;
	double share;

	if (!pair || !pair->is_slow || !node || isnan(cell_median(cell, "integrity_coverage")))
		return PASSED;
	share = (double)node->free_bytes / node_bytes(summary, pair->memory_node);
	return share < FREE_SHARE_MIN ? WARNED(CAUSE_MEMORY_IN_USE, share, .cell = cell) : PASSED;
}

static void conclude(const struct summary *summary, struct qualification *whole)
{
	whole->judgement = judge_run(summary);
	for_each(check, summary->checks, summary->check_count) {
		judgement_include(&whole->judgement, &check->judgement);
		whole->checks[check->judgement.verdict]++;
	}
	for_each(cell, summary->cells, summary->cell_count)
		judgement_worsen(&whole->judgement, judge_coverage(summary, cell));
	whole->qualified = !verdict_is_worse(whole->judgement.verdict, VERDICT_WARN);
}

void judge_device(struct summary *summary)
{
	if (!summary->run.device)
		return;
	summary->qualification = xcalloc(1, sizeof(*summary->qualification));
	for_each(cell, summary->cells, summary->cell_count)
		if (cell->facts.pair && cell->facts.pair->is_slow && cell->status != TRIAL_SKIPPED)
			add_region(summary, cell->facts.pair->memory_node);

	check_capacity(summary);
	if (summary->run.device->serials.count)
		check_serials(summary);
	for (enum health_kind kind = HEALTH_UNKNOWN + 1; kind < HEALTH_KINDS; kind++)
		if (wants_health(summary, kind))
			check_health(summary, kind);
	conclude(summary, summary->qualification);
}
