/* The placement that spreads pages over the fast and slow tiers, by weights where the kernel can.
 */
#include "base/units.h"
#include "model/mechanism.h"
#include "sys/journal.h"
#include "sys/kfile.h"
#include "sys/knob.h"
#include "sys/machine.h"

#define WEIGHT_MAX 255
#define DERIVED_WEIGHT_MAX 16.0 /* unless the ratio itself is larger */
#define RATIO_TOLERANCE 0.05
#define FITTING_SHARE 0.9 /* of a tier */

enum weighting {
	WEIGHTING_BANDWIDTH,
	WEIGHTING_SIZE,
	WEIGHTING_GIVEN,
};

struct weights {
	unsigned long fast, slow;
};

struct interleave_options {
	char *text;
	enum weighting weighting;
	struct weights given;
};

static const struct option_row keys[] = {
	{ "weights", OPTION_TEXT, offsetof(struct interleave_options, text), "bandwidth",
	  .help = "For interleave: bandwidth (firmware's; else size), size, or FAST:SLOW pages a "
	          "node" },
	{ 0 },
};

static bool parse_weights(const char *text, struct weights *weights)
{
	char *end;

	weights->fast = strtoul(text, &end, 10);
	weights->slow = *end == ':' ? strtoul(end + 1, &end, 10) : 0;
	return !*end && MIN(weights->fast, weights->slow) >= 1 &&
	       MAX(weights->fast, weights->slow) <= WEIGHT_MAX;
}

static int check(void *given, const struct settings *settings, struct error *err)
{
	struct interleave_options *options = given;

	options->weighting = text_equal_nocase(options->text, "bandwidth") ? WEIGHTING_BANDWIDTH
	                     : text_equal_nocase(options->text, "size")    ? WEIGHTING_SIZE
	                                                                   : WEIGHTING_GIVEN;
	if (options->weighting != WEIGHTING_GIVEN || parse_weights(options->text, &options->given))
		return 0;
	(void)fail_input(err, "weights: cannot read '%.60s'", options->text);
	(void)with_remedy(err, "use bandwidth, size, or two numbers from 1 to %d, as in 3:1",
	                  WEIGHT_MAX);
	return settings_blame(settings, "weights", err);
}

static double mean_bandwidth(const struct mechanism_site *site, enum tier tier)
{
	double sum = 0;

	for_each_id(id, site->nodes[tier])
		sum += topology_node(&site->machine->topology, id)->bandwidth_bytes_per_s;
	return sum / hwloc_bitmap_weight(site->nodes[tier]);
}

static double mean_bytes(const struct mechanism_site *site, enum tier tier)
{
	return (double)site->bytes[tier] / hwloc_bitmap_weight(site->nodes[tier]);
}

/* The smallest whole weights that are close to the ratio, or else the nearest ones. */
static struct weights weights_for(double fast, double slow)
{
	double ratio = fmin(fmax(fast, slow) / fmin(fast, slow), WEIGHT_MAX), smaller = 1;

	while ((smaller + 1) * ratio <= DERIVED_WEIGHT_MAX &&
	       fabs(round(smaller * ratio) / (smaller * ratio) - 1) > RATIO_TOLERANCE)
		smaller++;
	return (struct weights){ (unsigned long)(fast >= slow ? round(smaller * ratio) : smaller),
		                 (unsigned long)(fast >= slow ? smaller : round(smaller * ratio)) };
}

static struct weights choose_weights(const struct interleave_options *options,
                                     const struct mechanism_site *site)
{
	double fast = mean_bandwidth(site, TIER_FAST), slow = mean_bandwidth(site, TIER_SLOW);

	if (options->weighting == WEIGHTING_GIVEN)
		return options->given;
	if (options->weighting == WEIGHTING_BANDWIDTH && !isnan(fast + slow))
		return weights_for(fast, slow);
	return weights_for(mean_bytes(site, TIER_FAST), mean_bytes(site, TIER_SLOW));
}

static char *plan_cell(const void *given, const struct mechanism_site *site,
                       struct mechanism_plan *plan)
{
	const struct interleave_options *options = given;
	bool can_weigh = site->machine->weighted_interleave && site->machine->privileged;
	struct weights weights =
		can_weigh ? choose_weights(options, site) : (struct weights){ 1, 1 };

	plan->mode = can_weigh ? PAGES_WEIGHTED_INTERLEAVE : PAGES_INTERLEAVE;
	plan->fast_weight = (unsigned int)weights.fast;
	plan->slow_weight = (unsigned int)weights.slow;
	if (can_weigh)
		words_add(&plan->changes, "interleave weights");
	else if (options->given.fast != options->given.slow)
		return xstrdup("weighted interleaving needs root, and Linux 6.9 or later");
	return NULL;
}

/* Newer kernels have a switch for automatic weights, which writing a weight turns off. */
static int record_automatic_weights(struct journal *journal, struct error *err)
{
	auto_words struct words switches = { 0 };
	auto_free char *old = NULL;

	kfile_glob(&switches, "", PAGES_WEIGHTS_FOLDER "/*auto*");
	old = switches.count ? knob_read("", switches.items[0]) : NULL;
	return old ? journal_record(journal, CHANGE_KNOB, switches.items[0], old, err) : 0;
}

static int set_weights(hwloc_const_bitmap_t nodes, unsigned int weight, struct journal *journal,
                       struct error *err)
{
	auto_free char *value = xasprintf("%u", weight);

	for_each_id(node, nodes) {
		auto_free char *path = xasprintf(PAGES_WEIGHTS_FOLDER "/node%d", node);

		TRY(journal_set_knob(journal, path, value, err));
	}
	return 0;
}

static int arm(UNUSED const void *options, const struct mechanism_target *target, struct error *err)
{
	const struct mechanism_plan *plan = target->plan;

	if (plan->mode != PAGES_WEIGHTED_INTERLEAVE)
		return 0;
	TRY(record_automatic_weights(target->journal, err));
	TRY(set_weights(target->nodes[TIER_FAST], plan->fast_weight, target->journal, err));
	return set_weights(target->nodes[TIER_SLOW], plan->slow_weight, target->journal, err);
}

/* Interleaving spills to the other tier when one is full, so it is judged only where both fit. */
static char *why_misplaced(const struct mechanism_evidence *evidence,
                           const struct mechanism_residency *seen)
{
	struct weights weights;
	double fast, slow, share;

	if (!parse_weights(evidence->weights ?: "", &weights))
		return xstrdup("the placement could not be verified: the record has no weights");
	fast = (double)(weights.fast * evidence->node_counts[TIER_FAST]);
	slow = (double)(weights.slow * evidence->node_counts[TIER_SLOW]);
	share = slow / (fast + slow);
	if (seen->bytes * share > FITTING_SHARE * (double)evidence->bytes[TIER_SLOW] ||
	    seen->bytes * (1 - share) > FITTING_SHARE * (double)evidence->bytes[TIER_FAST] ||
	    fabs(seen->slow_share - share) <= PLACEMENT_TOLERANCE + seen->excused_share)
		return NULL;
	return xasprintf(
		"%s of the pages were in the slow tier, and the interleave weights call for %s",
		units_percent(seen->slow_share).text, units_percent(share).text);
}

const struct mechanism interleave_mechanism = {
	.name = "interleave",
	.options = keys,
	.options_size = sizeof(struct interleave_options),
	.placement = PLACEMENT_INTERLEAVE,
	.check = check,
	.traits = TRAIT_NEEDS_SLOW_TIER,
	.plan = plan_cell,
	.arm = arm,
	.why_misplaced = why_misplaced,
};
