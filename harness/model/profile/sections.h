/* The keys of a profile's [run], [tiers], [device] and [check.NAME] sections. */
#pragma once

#include "base/option.h"
#include "model/record/criteria.h"
#include "model/tiers.h"

enum collector_choice {
	COLLECT_ALL,
	COLLECT_UNPRIVILEGED,
};

enum requirement {
	REQUIRE_NOTHING,
	REQUIRE_SLOW_TIER,
	REQUIRE_DEMOTION,
};

enum ssd_warnings {
	SSD_WARNINGS_ANY,
	SSD_WARNINGS_NEW,
};

enum auto_choice {
	CHOICE_AUTO,
	CHOICE_YES,
	CHOICE_NO,
};

#define FAST_TIER_BYTES_MIN (16 * MIB)

/* With run.trials = auto, every cell gets this many before the first look at the results. */
#define AUTO_TRIALS_MIN 3

struct run_section {
	char *description, *base, *objective;
	struct words policies;
	/* The least and the most of each cell. They differ only with `adds_trials`. */
	uint64_t trials, trials_max;
	bool adds_trials; /* until the best policy is known */
	uint64_t seed;
	/* If warmup_ns is 0, warmup_steps counts; if duration_ns is 0, steps does. */
	uint64_t warmup_ns, warmup_steps, warmup_max_ns;
	uint64_t duration_ns, steps;
	uint64_t write_budget_bytes, deadline_ns, watchdog_ns, min_free_bytes;
	uint64_t interval_ns, perf_hz, placement_hz, log_settle_ns;
	uint64_t floor_exact_lookups, working_set_ns;
	enum collector_choice collectors;
	enum requirement require;
	enum auto_choice floor, working_set;
};

struct tier_request {
	struct amount size;
	uint64_t max_bytes;
	char *nodes;
};

struct tiers_section {
	struct tier_request of[TIER_COUNT];
	char *ratio;
	double fast_share; /* of fast + slow, by `ratio`; or 0 */
	uint64_t accelerator_bytes;
	char *accelerator_nodes, *ssd;
	struct amount swap;
	char *ssd_endurance;
	uint64_t ssd_endurance_bytes; /* what that comes to, or 0 */
	uint64_t ssd_capacity_bytes, ssd_temperature_max;
	enum ssd_warnings ssd_warnings;
};

static inline bool tiers_mention(const struct tiers_section *tiers, enum tier tier)
{
	return tiers->of[tier].size.given || tiers->of[tier].nodes;
}

enum attachment {
	ATTACHMENT_ANY,
	ATTACHMENT_DIRECT,
	ATTACHMENT_SWITCHED,
};

struct check_section {
	char *metric, *policy, *workload, *min, *max, *warn_min, *warn_max;
	enum check_reference relative_to;
	enum check_nodes nodes;
	enum attachment attachment;
	int is_off;
};

struct device_section {
	enum device_attachment attachment;
	uint64_t capacity_bytes, link_width;
	double link_speed;
	struct words serials, health;
};

extern const struct option_row run_options[], tiers_options[], check_options[], device_options[];
