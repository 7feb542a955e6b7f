/* The keys of a profile's [run], [tiers] and [check.NAME] sections. */
#pragma once

#include "base/option.h"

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

struct run_section {
	char *description;
	struct words policies;
	uint64_t trials, seed;
	/* If warmup_ns is 0, warmup_steps counts; if duration_ns is 0, steps does. */
	uint64_t warmup_ns, warmup_steps, warmup_max_ns;
	uint64_t duration_ns, steps;
	uint64_t write_budget_bytes, deadline_ns, watchdog_ns, min_free_bytes;
	uint64_t interval_ns, perf_hz, log_settle_ns;
	int collectors, require;
};

struct tiers_section {
	struct amount fast, slow;
	uint64_t fast_max_bytes, slow_max_bytes;
	char *fast_nodes, *slow_nodes, *ssd;
	struct amount swap;
	uint64_t ssd_endurance_bytes, ssd_temperature_max;
	int ssd_warnings;
};

struct check_section {
	char *metric, *policy, *workload, *min, *max;
};

extern const struct option_row run_options[], tiers_options[], check_options[];
