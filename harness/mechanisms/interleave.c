/* Spreads pages over the fast and slow tiers, by weights where the kernel can. */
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
	WEIGHTING_AUTO, /* the kernel chooses, when it is armed */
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
	  .help = "For interleave: how pages are divided. bandwidth uses the firmware's figures, "
	          "or the sizes if it has none; size uses the tiers' sizes; auto uses the kernel's "
	          "weights (Linux 6.16 or later); FAST:SLOW gives the pages per node" },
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
	                     : text_equal_nocase(options->text, "auto")    ? WEIGHTING_AUTO
	                                                                   : WEIGHTING_GIVEN;
	if (options->weighting != WEIGHTING_GIVEN || parse_weights(options->text, &options->given))
		return 0;
	(void)fail_input(err, "weights: cannot read '%.60s'", options->text);
	(void)with_remedy(err, "use bandwidth, size, auto, or two numbers from 1 to %d, as in 3:1",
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

/* The kernel's switch for automatic weights, whose name varies; or NULL. The caller frees it. */
static char *find_auto_switch(const char *root)
{
	auto_words struct words switches = { 0 };

	kfile_glob(&switches, root, PAGES_WEIGHTS_FOLDER "/*auto*");
	return switches.count ? xstrdup(switches.items[0]) : NULL;
}

static char *why_unavailable(const void *given, const struct mechanism_site *site)
{
	const struct interleave_options *options = given;
	auto_free char *auto_switch = NULL;

	if (options->weighting != WEIGHTING_AUTO)
		return NULL;
	auto_switch = find_auto_switch(site->machine->root);
	if (!auto_switch)
		return xstrdup("this kernel has no automatic interleave weights; use Linux 6.16 or "
		               "later");
	if (!site->machine->privileged)
		return xstrdup("automatic interleave weights need root; use sudo or --lab");
	if (isnan(mean_bandwidth(site, TIER_FAST) + mean_bandwidth(site, TIER_SLOW)))
		return xstrdup("the firmware reports no bandwidths, so the kernel cannot choose "
		               "interleave weights; set policy.weights to FAST:SLOW, as in 3:1");
	return NULL;
}

static char *plan_cell(const void *given, const struct mechanism_site *site,
                       struct mechanism_plan *plan)
{
	const struct interleave_options *options = given;
	bool can_weigh = site->machine->weighted_interleave && site->machine->privileged;
	struct weights weights =
		can_weigh ? choose_weights(options, site) : (struct weights){ 1, 1 };

	plan->mode = can_weigh ? PAGES_WEIGHTED_INTERLEAVE : PAGES_INTERLEAVE;
	if (options->weighting != WEIGHTING_AUTO) {
		plan->fast_weight = (unsigned int)weights.fast;
		plan->slow_weight = (unsigned int)weights.slow;
	}
	if (can_weigh)
		words_add(&plan->changes, "sets the interleave weights");
	else if (options->given.fast != options->given.slow)
		return xstrdup("weighted interleaving needs root, and Linux 6.9 or later");
	return NULL;
}

static char *weight_path(int node)
{
	return xasprintf(PAGES_WEIGHTS_FOLDER "/node%d", node);
}

static int record_reading(struct journal *journal, const char *path, struct error *err)
{
	auto_free char *old = knob_read("", path);

	return old ? journal_record(journal, CHANGE_KNOB, path, old, err) : 0;
}

/*
 * A kernel starts with the switch on even where firmware gives no bandwidths, but then refuses to
 * turn it on again. Its weights were all 1 and are so again, so there is nothing more to put back.
 */
static int undo_auto_switch(const char *path, const char *value, struct error *err)
{
	int result = undoers[CHANGE_KNOB].undo(path, value, err);

	return result == -ENODEV ? 0 : result;
}

static const struct undoer auto_switch_undoer = { "interleave-auto", undo_auto_switch };

static int set_weights(hwloc_const_bitmap_t nodes, unsigned int weight, struct journal *journal,
                       struct error *err)
{
	auto_free char *value = xasprintf("%u", weight);

	for_each_id(node, nodes) {
		auto_free char *path = weight_path(node);

		TRY(journal_set_knob(journal, path, value, err));
	}
	return 0;
}

/* Turning it on replaces the weight of every node, in the run or not. */
static int turn_auto_on(const char *auto_switch, struct journal *journal, struct error *err)
{
	auto_free char *state = knob_read("", auto_switch);
	auto_words struct words weights = { 0 };

	if (text_same(state, "true"))
		return 0;
	kfile_glob(&weights, "", PAGES_WEIGHTS_FOLDER "/node[0-9]*");
	for_each(path, weights.items, weights.count)
		TRY(record_reading(journal, *path, err));
	return journal_set_knob(journal, auto_switch, "true", err);
}

static int arm(const void *given, const struct mechanism_target *target, struct error *err)
{
	const struct interleave_options *options = given;
	const struct mechanism_plan *plan = target->plan;
	auto_free char *auto_switch = find_auto_switch("");
	auto_free char *auto_state = auto_switch ? knob_read("", auto_switch) : NULL;

	if (plan->mode != PAGES_WEIGHTED_INTERLEAVE)
		return 0;
	if (options->weighting == WEIGHTING_AUTO)
		return turn_auto_on(auto_switch ?: "", target->journal, err);
	/* Writing a weight turns it off. */
	if (auto_state)
		TRY(journal_record_kind(target->journal, &auto_switch_undoer, auto_switch,
		                        auto_state, err));
	TRY(set_weights(target->nodes[TIER_FAST], plan->fast_weight, target->journal, err));
	return set_weights(target->nodes[TIER_SLOW], plan->slow_weight, target->journal, err);
}

/* The plan cannot know weights that the kernel chooses, so each reading has each tier's sum. */
static void read_weights(UNUSED const void *state, const struct mechanism_target *target,
                         json_t *control)
{
	for (enum tier tier = TIER_FAST; !target->plan->fast_weight && tier <= TIER_SLOW; tier++) {
		for_each_id(node, target->nodes[tier]) {
			auto_free char *path = weight_path(node);

			doc_add_count(control, tier_key(tier, "_weight").text,
			              (uint64_t)fmax(kfile_number("", "%s", path), 0));
		}
	}
}

/* Interleaving spills to the other tier when one is full, so it is judged only where both fit. */
static char *why_misplaced(const struct mechanism_evidence *evidence,
                           const struct mechanism_residency *seen)
{
	double fast = doc_number(evidence->end, "control.fast_weight");
	double slow = doc_number(evidence->end, "control.slow_weight"), share;
	struct weights weights;

	if (parse_weights(evidence->weights ?: "", &weights)) {
		fast = (double)(weights.fast * evidence->node_counts[TIER_FAST]);
		slow = (double)(weights.slow * evidence->node_counts[TIER_SLOW]);
	}
	share = slow / (fast + slow);
	if (isnan(share))
		return xstrdup("the placement could not be verified: the record has no weights");
	if (seen->bytes * share > FITTING_SHARE * (double)evidence->bytes[TIER_SLOW] ||
	    seen->bytes * (1 - share) > FITTING_SHARE * (double)evidence->bytes[TIER_FAST] ||
	    fabs(seen->slow_share - share) <= PLACEMENT_TOLERANCE + seen->excused_share)
		return NULL;
	return xasprintf(
		"%s of the pages were in the slow tier, but the interleave weights call for %s",
		units_percent(seen->slow_share).text, units_percent(share).text);
}

const struct mechanism interleave_mechanism = {
	.name = "interleave",
	.options = keys,
	.options_size = sizeof(struct interleave_options),
	.placement = PLACEMENT_INTERLEAVE,
	.check = check,
	.traits = TRAIT_NEEDS_SLOW_TIER,
	.why_unavailable = why_unavailable,
	.plan = plan_cell,
	.arm = arm,
	.undoer = &auto_switch_undoer,
	.read = read_weights,
	.why_misplaced = why_misplaced,
};
