/* Why each counter, check and qualification has its verdict, and what it was of. */
#include "reports/pages/sentences/hardware.h"
#include "reports/pages/sentences/sentences.h"

/* The causes that come with no figures. */
static const char *const fixed_reasons[CAUSE_COUNT] = {
	[CAUSE_UNKNOWN_METRIC] = "this version of tierbench has no such metric",
	[CAUSE_NO_DRAM_PROBE] = ("this probe was not run on local DRAM, so there is nothing to "
	                         "compare with; set its memory_node to all"),
	[CAUSE_NO_DRAM_POLICY] = ("this workload was not run on local DRAM, so there is nothing to "
	                          "compare with; add the policy fast-only"),
	[CAUSE_DRAM_FIGURE_UNFIT] = "the figure on local DRAM is 0 or only a lower bound",
	[CAUSE_NO_FIRMWARE_FIGURE] = "the firmware advertises no such figure",
	[CAUSE_NOT_NEAREST_CPUS] = ("the firmware's figure applies only to a node's nearest CPUs, "
	                            "and this probe ran on others"),
	[CAUSE_ONLY_LOWER_BOUND] = "the figure is only a lower bound",
	[CAUSE_ALL_SKIPPED] = "every configuration that the check covers was skipped",
	[CAUSE_NO_FAST_PROBED] = "no fast memory was probed",
	[CAUSE_NO_SLOW_PROBED] = "no slow memory was probed",

	[CAUSE_ABSENT_ON_RESUME] = "it was absent when the run was resumed",
	[CAUSE_KILLED_BEFORE_READING] = "the run was killed before the final reading",
	[CAUSE_UNREAD_AFTER] = "it could not be read after the run",
	[CAUSE_COUNT_RESET] = "the count was reset during the run",
	[CAUSE_NOT_WATCHED] = "it was not monitored",
	[CAUSE_LINK_BEST_UNKNOWN] = ("the link's expected speed or width is not known; set "
	                             "device.link_speed and device.link_width"),

	[CAUSE_CAPACITY_UNKNOWN] =
		"the size of the node or of its cards is not known; set device.capacity",
	[CAUSE_NO_CARD] = "the system reports no CXL card for this node",
	[CAUSE_NO_SERIAL] = "it reports no serial number",
	[CAUSE_SERIAL_NOT_SEEN] = "no card that was probed has this serial",
	[CAUSE_NO_COUNTER] = "no such counter was read",

	[CAUSE_NO_SLOW_TIER] = "this machine has no slow memory tier",
	[CAUSE_EMULATED] = "it ran in the lab (a QEMU guest), on emulated hardware",
};

/* An order for 256 GB means 256 GiB, which is 7% more. */
static bool is_in_decimal_units(double found_bytes, double expected_bytes)
{
	return found_bytes > expected_bytes && found_bytes < 1.11 * expected_bytes &&
	       fmod(expected_bytes, 1e6) == 0;
}

struct label check_label(const struct check *check, double value)
{
	const struct metric *metric = check->metric;
	struct label label;

	if (metric && (check->planned.relative_to == REFERENCE_NONE || isnan(value)))
		return metric_label(metric, value);
	snprintf(label.text, sizeof(label.text), "%.40s×", units_number(value).text);
	return label;
}

static const char *why_no_figure(const struct check *check, const struct summary_cell *cell)
{
	const struct summary_metric *entry = cell_metric(cell, check->planned.metric);

	if (!cell_is_valid(cell))
		return cell->reason;
	return isnan(entry->median) ? entry->reason ?: "" : "the time is emulated";
}

/* `doubt` may be NULL. */
static char *beyond_limit(const struct check *check, const struct judgement *judgement,
                          const char *doubt)
{
	static const char *const references[] = {
		[REFERENCE_NONE] = "",
		[REFERENCE_DRAM] = " that of local DRAM",
		[REFERENCE_FIRMWARE] = " the firmware's figure",
	};

	return xasprintf(
		"%s is %s%s, %s %s%s%s", check->planned.metric,
		check_label(check, judgement->found).text, references[check->planned.relative_to],
		judgement->found < judgement->expected ? "below" : "above",
		check_label(check, judgement->expected).text, doubt ? ", but " : "", doubt ?: "");
}

/* NULL for a pass. The reasons of its parts must have been written. */
static char *reason_for(const struct summary *summary, const struct judgement *judgement)
{
	const struct summary_cell *cell = judgement->cell;
	const char *recorded = judgement->recorded ?: "";
	double found = judgement->found, expected = judgement->expected;
	auto_free char *occasion = judgement->seen ? hardware_occasion(judgement->seen) : NULL;

	switch (judgement->cause) {
	case CAUSE_PART:
		return xstrdup(judgement->part->reason);
	case CAUSE_RECORDED:
		return xstrdup(recorded);

	case CAUSE_NEW_ERRORS:
		return xasprintf("%.0f new", found);
	case CAUSE_EARLIER_ERRORS:
		return xasprintf("%.0f from before the run", found);
	case CAUSE_NEW_WARNING:
		return xasprintf("warning bits %#04x were set during the run", (unsigned int)found);
	case CAUSE_EARLIER_WARNING:
		return xasprintf("warning bits %#04x were already set before the run",
		                 (unsigned int)found);
	case CAUSE_LINK_DOWN:
		return xasprintf("the link went down %s", occasion ?: "during the run");
	case CAUSE_LINK_DEGRADED:
		return xasprintf("down-trained from %g to %g %s", expected, found,
		                 occasion ?: "during the run");
	case CAUSE_LINK_BELOW_BEST:
		return xasprintf("down-trained to %g, where %g is expected", found, expected);

	case CAUSE_WRONG_CAPACITY:
		return xasprintf("it has %s, where %s is expected%s", units_bytes(found).text,
		                 units_bytes(expected).text,
		                 is_in_decimal_units(found, expected)
		                         ? "; memory is sold in binary units, so write "
		                           "device.capacity in GiB, not GB"
		                         : "");
	case CAUSE_CARD_UNCERTAIN:
		return xasprintf("it is not known whether this is the card in node %.0f", found);
	case CAUSE_WRONG_SERIAL:
		return xasprintf("its serial, %s, is not among the expected serials", recorded);

	case CAUSE_CORRUPTION:
		return xstrdup(summary->corruption);
	case CAUSE_PARTIAL_RUN:
		return xasprintf("the run is partial: %s", summary->run.reason ?: "");
	case CAUSE_FAILED_CELL:
		return xasprintf("%s is %s: %s", cell->facts.name ?: "",
		                 trial_status_name(cell->status), cell->reason);
	case CAUSE_EARLIER_HANG:
		return xasprintf("a trial hung before the run was resumed: %s", recorded);
	case CAUSE_MEMORY_IN_USE:
		return xasprintf("only %s of node %d was free, so the rest was not verified",
		                 units_percent(found).text, cell->facts.pair->memory_node);
	default:
		return text_copy(fixed_reasons[judgement->cause]);
	}
}

/* The same, for one that may be of a check's metric. */
static char *reason_in_check(const struct summary *summary, const struct check *check,
                             const struct judgement *judgement)
{
	switch (judgement->cause) {
	case CAUSE_NO_FIGURE:
		return xstrdup(why_no_figure(check, judgement->cell));
	case CAUSE_NO_DRAM_FIGURE:
		return xasprintf("on local DRAM, %s", why_no_figure(check, judgement->cell));
	case CAUSE_BEYOND_LIMIT:
	case CAUSE_BEYOND_BUT_FLAGGED:
		return beyond_limit(check, judgement, judgement->recorded);
	case CAUSE_BEYOND_BUT_MAYBE_FAR:
		return beyond_limit(check, judgement,
		                    "the probe may not have run on the memory's nearest CPUs; name "
		                    "their node with tiers.fast_nodes");
	default:
		return reason_for(summary, judgement);
	}
}

static char *region_name(const struct region *region)
{
	auto_free char *cards = NULL;

	for_each(card, region->cards, region->card_count)
		text_append(&cards, region->is_uncertain ? " or " : " + ", "%s", card->name ?: "");
	return cards ? xasprintf("node %d (%s)", region->node, cards)
	             : xasprintf("node %d", region->node);
}

static void describe_counter(struct check_result *result)
{
	result->subject = hardware_counter_title(result->counter);
	if (result->region)
		text_append(&result->subject, ", ", "in %s", result->region->name);
	if (!isnan(result->value))
		result->found = xasprintf("%g%s", result->value,
		                          isnan(result->counter->new_errors) ? "" : " new");
	if (!isnan(result->expected))
		result->wanted = xasprintf("%g", result->expected);
}

static void describe_subject(const struct summary *summary, struct check_result *result)
{
	switch (result->kind) {
	case SUBJECT_CELL:
		result->subject = xstrdup(summary->cells[result->cell].facts.name ?: "");
		break;
	case SUBJECT_REGION:
		result->subject = xstrdup(result->region->name);
		break;
	case SUBJECT_CAPACITY:
		result->subject = xstrdup(result->region->name);
		result->found = xstrdup(units_bytes(result->value).text);
		result->wanted = xstrdup(units_bytes(result->expected).text);
		break;
	case SUBJECT_CARD:
		result->subject = xstrdup(result->card->name ?: "");
		result->found = xstrdup(
			result->judgement.cause == CAUSE_NO_SERIAL ? "n/a" : result->card->serial);
		break;
	case SUBJECT_SERIAL:
		result->subject = xstrdup(result->serial);
		break;
	case SUBJECT_COUNTER:
		describe_counter(result);
		break;
	case SUBJECT_DRIVES:
		result->subject = xstrdup("The drive under test");
		break;
	}
}

static void describe_check(const struct summary *summary, struct check *check)
{
	for_each(result, check->results, check->result_count) {
		auto_free char *reason = reason_in_check(summary, check, &result->judgement);

		describe_subject(summary, result);
		/* A card's finding is a whole sentence, with the card as its subject. */
		if (result->counter && result->counter->judgement.cause == CAUSE_PART)
			result->judgement.reason = TAKE(reason);
		else if (reason)
			result->judgement.reason = xasprintf("%s: %s", result->subject, reason);
	}
	check->judgement.reason = reason_for(summary, &check->judgement);
}

void sentences_write_reasons(struct summary *summary)
{
	struct qualification *whole = summary->qualification;

	for (size_t i = 0; whole && i < whole->region_count; i++)
		whole->regions[i].name = region_name(&whole->regions[i]);
	for_each(counter, summary->health, summary->health_count) {
		hardware_describe_findings(counter);
		counter->judgement.reason = reason_for(summary, &counter->judgement);
	}
	for_each(check, summary->checks, summary->check_count)
		describe_check(summary, check);
	if (whole)
		whole->judgement.reason = reason_for(summary, &whole->judgement);
}
