#include "model/profile/sections.h"

#include "base/clock.h"

#define RUN(field) offsetof(struct run_section, field)
#define TIERS(field) offsetof(struct tiers_section, field)
#define DEVICE(field) offsetof(struct device_section, field)
#define CHECK(field) offsetof(struct check_section, field)

const struct option_row run_options[] = {
	{ "description", OPTION_TEXT, RUN(description), .help = "One line for lists and reports" },
	{ "base", OPTION_TEXT, RUN(base),
	  .help = "A profile whose keys this one starts from: a built-in name, or a path from this "
	          "file's folder" },
	{ "policies", OPTION_WORDS, RUN(policies), "default",
	  .help = "The tiering configurations to compare" },
	{ "objective", OPTION_TEXT, RUN(objective), "speed",
	  .help = "What makes a policy best: speed, writes, tail, or a metric's name" },
	{ "trials", OPTION_COUNT, RUN(trials), "3",
	  .help = "Fresh processes for each cell, interleaved across cells; auto adds more until "
	          "the best policy is known",
	  .min = 1, .max = 10000, .allows_auto = true },
	{ "trials_max", OPTION_COUNT, RUN(trials_max), "10",
	  .help = "With trials = auto, the most for one cell", .min = AUTO_TRIALS_MIN,
	  .max = 10000 },
	{ "seed", OPTION_COUNT, RUN(seed), "1",
	  .help = "Decides the tables' contents and the access stream" },
	{ "warmup", OPTION_DURATION, RUN(warmup_ns), "auto",
	  .help = "Time before the measured window; auto is until traffic settles",
	  .rival = "warmup_steps", .allows_auto = true },
	{ "warmup_steps", OPTION_COUNT, RUN(warmup_steps),
	  .help = "The warm-up as a number of steps", .max = 1e12, .rival = "warmup" },
	{ "warmup_max", OPTION_DURATION, RUN(warmup_max_ns), "2m",
	  .help = "When an automatic warm-up gives up, and the trial is flagged",
	  .min = NS_PER_MS },
	{ "duration", OPTION_DURATION, RUN(duration_ns), "10s",
	  .help = "Length of the measured window", .min = NS_PER_MS, .rival = "steps" },
	{ "steps", OPTION_COUNT, RUN(steps),
	  .help = "The window as a number of steps; step P99 needs 1,000", .min = 1, .max = 1e12,
	  .rival = "duration" },
	{ "write_budget", OPTION_BYTES, RUN(write_budget_bytes), "4TiB",
	  .help = "The run stops once this much has been written to all drives", .min = 1 },
	{ "deadline", OPTION_DURATION, RUN(deadline_ns), "auto",
	  .help = "The run stops after this long; auto is twice the longest estimate, and at least "
	          "a day",
	  .min = NS_PER_MS, .allows_auto = true },
	{ "watchdog", OPTION_DURATION, RUN(watchdog_ns), "10m",
	  .help = "The run stops if its worker makes no progress for this long", .min = NS_PER_S },
	{ "min_free", OPTION_BYTES, RUN(min_free_bytes), "32MiB",
	  .help = "The run stops if the disk of its results or of its swap file has less free" },
	{ "require", OPTION_CHOICE, RUN(require), "nothing",
	  .help = "What the machine must have, or the run exits 3",
	  .choices = "nothing, slow-tier, demotion" },
	{ "floor", OPTION_CHOICE, RUN(floor), "auto",
	  .help = "Compute the least traffic that any policy could have; auto is where the tables "
	          "do not fit in memory",
	  .choices = "auto, yes, no" },
	{ "floor_exact", OPTION_COUNT, RUN(floor_exact_lookups), "32M",
	  .help = "In a window of more lookups than this, the floor is estimated from a sample of "
	          "the rows and pages",
	  .min = 1, .max = 1e15 },
	{ "working_set", OPTION_CHOICE, RUN(working_set), "auto",
	  .help = "Measure a command's working set; auto is only while that cannot change what the "
	          "policy does",
	  .choices = "auto, yes, no" },
	{ "working_set_window", OPTION_DURATION, RUN(working_set_ns), "5s",
	  .help = "The working set is what is touched within this time, and hot memory within an "
	          "eighth of it",
	  .min = NS_PER_S },
	{ "interval", OPTION_DURATION, RUN(interval_ns), "500ms", .help = "Time between samples",
	  .min = 10 * NS_PER_MS },
	{ "collectors", OPTION_CHOICE, RUN(collectors), "all",
	  .help = "unprivileged leaves out system-wide sampling and the drive's wear counters, "
	          "even for root",
	  .choices = "all, unprivileged" },
	{ "perf_hz", OPTION_COUNT, RUN(perf_hz), "499",
	  .help = "Call-chain samples a second on each CPU; at most 20,000 over all CPUs", .min = 1,
	  .max = 20000 },
	{ "placement_hz", OPTION_COUNT, RUN(placement_hz), "4000",
	  .help = "Lookups a second whose tier is found, for the access shares; 0 measures no "
	          "placement",
	  .max = 1e6 },
	{ "log_settle", OPTION_DURATION, RUN(log_settle_ns), "10s",
	  .help = "Longest wait, at each end of the window, for the drive's logs to catch up" },
	{ 0 },
};

const struct option_row tiers_options[] = {
	{ "fast", OPTION_AMOUNT, TIERS(of[TIER_FAST].size),
	  .help = "Fast memory that the workload may use, or a share of what is free. Default: all",
	  .min = FAST_TIER_BYTES_MIN },
	{ "slow", OPTION_AMOUNT, TIERS(of[TIER_SLOW].size), .help = "The same for slow memory" },
	{ "fast_max", OPTION_BYTES, TIERS(of[TIER_FAST].max_bytes),
	  .help = "A ceiling on fast, where that is a share", .min = FAST_TIER_BYTES_MIN },
	{ "slow_max", OPTION_BYTES, TIERS(of[TIER_SLOW].max_bytes),
	  .help = "A ceiling on slow, where that is a share", .min = MIB },
	{ "ratio", OPTION_TEXT, TIERS(ratio),
	  .help = "FAST:SLOW, such as 1:4: divides the sum of fast and slow anew" },
	{ "fast_nodes", OPTION_TEXT, TIERS(of[TIER_FAST].nodes),
	  .help = "Nodes, such as 0-1. Default: those with CPUs on the slow tier's socket" },
	{ "slow_nodes", OPTION_TEXT, TIERS(of[TIER_SLOW].nodes),
	  .help = "Default: the lower-tier nodes of the first socket that has any" },
	{ "pool", OPTION_AMOUNT, TIERS(of[TIER_POOL].size),
	  .help = "A further, slower memory tier before the SSD, or a share of what is free there. "
	          "Default: none" },
	{ "pool_max", OPTION_BYTES, TIERS(of[TIER_POOL].max_bytes),
	  .help = "A ceiling on pool, where that is a share", .min = MIB },
	{ "pool_nodes", OPTION_TEXT, TIERS(of[TIER_POOL].nodes),
	  .help = "Default: the lowest of several lower tiers, or else the other sockets' slow "
	          "nodes" },
	{ "accelerator", OPTION_BYTES, TIERS(accelerator_bytes),
	  .help = "Tier 0: a write-back row cache in front of the host's tiers, and outside their "
	          "sizes. Default, or 0: none" },
	{ "accelerator_nodes", OPTION_TEXT, TIERS(accelerator_nodes),
	  .help = "Default: the socket's HBM nodes or, as a stand-in, the fast ones" },
	{ "ssd", OPTION_TEXT, TIERS(ssd),
	  .help = "A folder on the drive under test. Default: $TIERBENCH_SSD; never guessed" },
	{ "swap", OPTION_AMOUNT, TIERS(swap),
	  .help = "The swap file, or a share of the workload; 0 for none. Default: 250%" },
	{ "ssd_endurance", OPTION_TEXT, TIERS(ssd_endurance),
	  .help = "Each drive's rated writes: a size such as 7008TB, or drive writes a day over "
	          "five years, "
	          "such as 1DWPD. Default: its own estimate" },
	{ "ssd_capacity", OPTION_BYTES, TIERS(ssd_capacity_bytes),
	  .help = "Each drive's size, such as 3.84TB, for an endurance in DWPD", .min = MIB },
	{ "ssd_temperature_max", OPTION_COUNT, TIERS(ssd_temperature_max), "auto",
	  .help = "The run stops at this many degrees Celsius; auto is the drive's own warning "
	          "level",
	  .min = 1, .max = 200, .allows_auto = true },
	{ "ssd_warnings", OPTION_CHOICE, TIERS(ssd_warnings), "any",
	  .help = "Which SMART critical warnings stop the run; new accepts those of a worn drive",
	  .choices = "any, new" },
	{ 0 },
};

const struct option_row check_options[] = {
	{ "metric", OPTION_TEXT, CHECK(metric),
	  .help = "The metric whose median is judged, in each cell" },
	{ "min", OPTION_TEXT, CHECK(min), .help = "The least that passes, in the metric's unit" },
	{ "max", OPTION_TEXT, CHECK(max),
	  .help = "The most that passes, such as 2, 5%, 10ms or 1GiB" },
	{ "warn_min", OPTION_TEXT, CHECK(warn_min), .help = "Below this it passes with a warning" },
	{ "warn_max", OPTION_TEXT, CHECK(warn_max), .help = "Above this, likewise" },
	{ "relative_to", OPTION_CHOICE, CHECK(relative_to), "nothing",
	  .choices = "nothing, dram, firmware",
	  .help = "The limits are ratios: to the same on local DRAM, or to the firmware's latency "
	          "or bandwidth" },
	{ "nodes", OPTION_CHOICE, CHECK(nodes), "all", .choices = "all, slow, fast",
	  .help = "slow and fast judge only probes of such memory, from its nearest CPUs" },
	{ "attachment", OPTION_CHOICE, CHECK(attachment), "any", .choices = "any, direct, switched",
	  .help = "The check applies only if device.attachment is this" },
	{ "enabled", OPTION_CHOICE, CHECK(is_off), "yes", .choices = "yes, no",
	  .help = "no leaves out a check, such as one of run.base" },
	{ "policy", OPTION_TEXT, CHECK(policy), .help = "Judge only this policy" },
	{ "workload", OPTION_TEXT, CHECK(workload), .help = "Judge only this workload" },
	{ 0 },
};

const struct option_row device_options[] = {
	{ "attachment", OPTION_CHOICE, DEVICE(attachment), "direct", .choices = "direct, switched",
	  .help = "Chooses among the checks. Any [device] section makes the run a qualification" },
	{ "capacity", OPTION_BYTES, DEVICE(capacity_bytes),
	  .help = "Expected of each slow node, within 2.5% and one memory block; of interleaved "
	          "cards, their sum",
	  .min = 1 },
	{ "serial", OPTION_WORDS, DEVICE(serials),
	  .help = "Expected of the slow nodes' cards: all of them, in any order" },
	{ "link_speed", OPTION_REAL, DEVICE(link_speed),
	  .help = "Expected of each card, in GT/s. Default: the best that it and its slot can do",
	  .min = 1, .max = 1024 },
	{ "link_width", OPTION_COUNT, DEVICE(link_width), .help = "The same in lanes", .min = 1,
	  .max = 32 },
	{ "health", OPTION_WORDS, DEVICE(health),
	  "cxl-events, cxl-poison, cxl-health, aer, poison, link, smart",
	  .help = "The sources that must be readable and clean, or none. edac may be added. "
	          "A fault that the card or EDAC does report counts, listed or not" },
	{ 0 },
};
