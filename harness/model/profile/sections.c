#include "model/profile/sections.h"

#include "base/clock.h"

#define RUN(field) offsetof(struct run_section, field)
#define TIERS(field) offsetof(struct tiers_section, field)
#define DEVICE(field) offsetof(struct device_section, field)
#define CHECK(field) offsetof(struct check_section, field)

const struct option_row run_options[] = {
	{ "description", OPTION_TEXT, RUN(description),
	  .help = "A one-line description, shown in lists and reports" },
	{ "base", OPTION_TEXT, RUN(base),
	  .help = "A profile to inherit keys from: a built-in name, or a path relative to this "
	          "file" },
	{ "policies", OPTION_WORDS, RUN(policies), "default",
	  .help = "The policies (tiering configurations) to compare. Join names with + to combine "
	          "them, as in tpp+throttled" },
	{ "objective", OPTION_TEXT, RUN(objective), "speed",
	  .help = "What policies are ranked by: speed, writes, tail (latency), or the name of a "
	          "metric" },
	{ "trials", OPTION_COUNT, RUN(trials), "3",
	  .help = "How many times to run each cell, each time in a fresh process. auto adds trials "
	          "until the best policy is known",
	  .min = 1, .max = 10000, .allows_auto = true },
	{ "trials_max", OPTION_COUNT, RUN(trials_max), "10",
	  .help = "With trials = auto, the maximum number of trials per cell",
	  .min = AUTO_TRIALS_MIN, .max = 10000 },
	{ "seed", OPTION_COUNT, RUN(seed), "1",
	  .help = "The random seed for the tables' contents and the sequence of lookups" },
	{ "warmup", OPTION_DURATION, RUN(warmup_ns), "auto",
	  .help = "How long the workload runs before it is measured. auto waits until swap and "
	          "migration traffic is steady",
	  .rival = "warmup_steps", .allows_auto = true },
	{ "warmup_steps", OPTION_COUNT, RUN(warmup_steps),
	  .help = "The length of the warm-up in steps, instead of a time", .max = 1e12,
	  .rival = "warmup" },
	{ "warmup_max", OPTION_DURATION, RUN(warmup_max_ns), "2m",
	  .help = "The time limit for an automatic warm-up. A trial that reaches it is measured "
	          "anyway, and flagged",
	  .min = NS_PER_MS },
	{ "duration", OPTION_DURATION, RUN(duration_ns), "10s",
	  .help = "The length of the measurement window", .min = NS_PER_MS, .rival = "steps" },
	{ "steps", OPTION_COUNT, RUN(steps),
	  .help = "The length of the measurement window in steps, instead of a time. step_p99_ns "
	          "needs at least 1,000",
	  .min = 1, .max = 1e12, .rival = "duration" },
	{ "write_budget", OPTION_BYTES, RUN(write_budget_bytes), "4TiB",
	  .help = "The run stops once this much has been written, summed over all drives",
	  .min = 1 },
	{ "deadline", OPTION_DURATION, RUN(deadline_ns), "auto",
	  .help = "The run stops after this long. auto means twice the longest estimate of its "
	          "duration, and at least a day",
	  .min = NS_PER_MS, .allows_auto = true },
	{ "watchdog", OPTION_DURATION, RUN(watchdog_ns), "10m",
	  .help = "The run stops if the workload makes no progress for this long",
	  .min = NS_PER_S },
	{ "min_free", OPTION_BYTES, RUN(min_free_bytes), "32MiB",
	  .help = "The run stops if free space falls below this on the filesystem of its results "
	          "or of its swap file" },
	{ "require", OPTION_CHOICE, RUN(require), "nothing",
	  .help = "What the machine must support. Without it, the run exits with status 3",
	  .choices = "nothing, slow-tier, demotion" },
	{ "floor", OPTION_CHOICE, RUN(floor), "auto",
	  .help = "Whether to compute the traffic floor: the least SSD traffic that any policy "
	          "could have caused. auto does so if the tables do not fit in memory",
	  .choices = "auto, yes, no" },
	{ "floor_exact", OPTION_COUNT, RUN(floor_exact_lookups), "32M",
	  .help = "The traffic floor is exact for windows of up to this many lookups. For longer "
	          "ones it is estimated from a sample of the rows and pages",
	  .min = 1, .max = 1e15 },
	{ "working_set", OPTION_CHOICE, RUN(working_set), "auto",
	  .help = "Whether to measure the working set of your own program. auto does so only when "
	          "measuring cannot affect the policy",
	  .choices = "auto, yes, no" },
	{ "working_set_window", OPTION_DURATION, RUN(working_set_ns), "5s",
	  .help = "Memory touched within this time counts as the working set. Memory touched "
	          "within an eighth of it counts as hot",
	  .min = NS_PER_S },
	{ "interval", OPTION_DURATION, RUN(interval_ns), "500ms",
	  .help = "How often the counters are sampled", .min = 10 * NS_PER_MS },
	{ "collectors", OPTION_CHOICE, RUN(collectors), "all",
	  .help = "Which counters to read. unprivileged leaves out system-wide sampling and the "
	          "drive's wear counters, even for root",
	  .choices = "all, unprivileged" },
	{ "perf_hz", OPTION_COUNT, RUN(perf_hz), "499",
	  .help = "Call-chain samples per second on each CPU, used to measure TLB flushes. The "
	          "total over all CPUs is limited to 20,000",
	  .min = 1, .max = 20000 },
	{ "placement_hz", OPTION_COUNT, RUN(placement_hz), "4000",
	  .help = "How many lookups per second are sampled to see which tier holds their row. 0 "
	          "turns this off, and with it the access shares",
	  .max = 1e6 },
	{ "log_settle", OPTION_DURATION, RUN(log_settle_ns), "10s",
	  .help = "The longest time to wait for the drive's logs to catch up, at each end of the "
	          "window" },
	{ 0 },
};

const struct option_row tiers_options[] = {
	{ "fast", OPTION_AMOUNT, TIERS(of[TIER_FAST].size),
	  .help = "How much fast memory the workload may use: a size, or a percentage of what is "
	          "free. Default: all",
	  .min = FAST_TIER_BYTES_MIN },
	{ "slow", OPTION_AMOUNT, TIERS(of[TIER_SLOW].size),
	  .help = "How much slow memory the workload may use: a size, or a percentage of what is "
	          "free. Default: all" },
	{ "fast_max", OPTION_BYTES, TIERS(of[TIER_FAST].max_bytes),
	  .help = "An upper limit on tiers.fast, when that is a percentage",
	  .min = FAST_TIER_BYTES_MIN },
	{ "slow_max", OPTION_BYTES, TIERS(of[TIER_SLOW].max_bytes),
	  .help = "An upper limit on tiers.slow, when that is a percentage", .min = MIB },
	{ "ratio", OPTION_TEXT, TIERS(ratio),
	  .help = "Splits the total of tiers.fast and tiers.slow between the two in this ratio, "
	          "such as 1:4" },
	{ "fast_nodes", OPTION_TEXT, TIERS(of[TIER_FAST].nodes),
	  .help = "The NUMA nodes of the fast tier, such as 0-1. Default: the nodes with CPUs on "
	          "the slow tier's socket" },
	{ "slow_nodes", OPTION_TEXT, TIERS(of[TIER_SLOW].nodes),
	  .help = "The NUMA nodes of the slow tier. Default: the lower-tier nodes of the first "
	          "socket that has any" },
	{ "pool", OPTION_AMOUNT, TIERS(of[TIER_POOL].size),
	  .help = "The size of the pool, a third memory tier between the slow tier and the SSD: a "
	          "size, or a percentage of what is free. Default: no pool" },
	{ "pool_max", OPTION_BYTES, TIERS(of[TIER_POOL].max_bytes),
	  .help = "An upper limit on tiers.pool, when that is a percentage", .min = MIB },
	{ "pool_nodes", OPTION_TEXT, TIERS(of[TIER_POOL].nodes),
	  .help = "The NUMA nodes of the pool. Default: the lowest tier if there are several below "
	          "DRAM, or else the slow nodes of the other sockets" },
	{ "accelerator", OPTION_BYTES, TIERS(accelerator_bytes),
	  .help = "The size of tier 0, a write-back cache of rows that stands for an accelerator's "
	          "memory. It is in addition to the other tiers. Default: 0, for none" },
	{ "accelerator_nodes", OPTION_TEXT, TIERS(accelerator_nodes),
	  .help = "The NUMA nodes of tier 0. Default: the socket's high-bandwidth memory (HBM) "
	          "nodes, or the fast nodes if it has none" },
	{ "ssd", OPTION_TEXT, TIERS(ssd),
	  .help = "A folder on the drive under test, for the swap file. Default: $TIERBENCH_SSD. "
	          "tierbench never picks a drive itself" },
	{ "swap", OPTION_AMOUNT, TIERS(swap),
	  .help = "The size of the swap file, or a percentage of the workload's size. 0 means no "
	          "swap file. Default: 250%" },
	{ "ssd_endurance", OPTION_TEXT, TIERS(ssd_endurance),
	  .help = "Each drive's rated endurance: total bytes, such as 7008TB or 7008TBW, or drive "
	          "writes per "
	          "day for five years, such as 1DWPD. Default: the drive's own estimate" },
	{ "ssd_capacity", OPTION_BYTES, TIERS(ssd_capacity_bytes),
	  .help = "Each drive's size, such as 3.84TB. It converts an endurance in DWPD to bytes",
	  .min = MIB },
	{ "ssd_temperature_max", OPTION_COUNT, TIERS(ssd_temperature_max), "auto",
	  .help = "The run stops if the drive reaches this temperature, in degrees Celsius. auto "
	          "uses the drive's own warning level",
	  .min = 1, .max = 200, .allows_auto = true },
	{ "ssd_warnings", OPTION_CHOICE, TIERS(ssd_warnings), "any",
	  .help = "Which SMART critical warnings stop the run. new ignores those that the drive "
	          "already had, so that a worn drive can be tested",
	  .choices = "any, new" },
	{ 0 },
};

const struct option_row check_options[] = {
	{ "metric", OPTION_TEXT, CHECK(metric),
	  .help = "The metric to check. Its median is judged in each cell" },
	{ "min", OPTION_TEXT, CHECK(min),
	  .help = "The lowest value that passes, in the metric's unit" },
	{ "max", OPTION_TEXT, CHECK(max),
	  .help = "The highest value that passes, such as 2, 5%, 10ms or 1GiB" },
	{ "warn_min", OPTION_TEXT, CHECK(warn_min),
	  .help = "A value below this passes with a warning" },
	{ "warn_max", OPTION_TEXT, CHECK(warn_max),
	  .help = "A value above this passes with a warning" },
	{ "relative_to", OPTION_CHOICE, CHECK(relative_to), "nothing",
	  .choices = "nothing, dram, firmware",
	  .help = "Makes the limits ratios: to the same metric on local DRAM, or to the latency or "
	          "bandwidth that the firmware states" },
	{ "nodes", OPTION_CHOICE, CHECK(nodes), "all", .choices = "all, slow, fast",
	  .help = "Which memory the check applies to. With slow or fast, only probes of that "
	          "memory from its nearest CPUs are judged" },
	{ "attachment", OPTION_CHOICE, CHECK(attachment), "any", .choices = "any, direct, switched",
	  .help = "The check applies only if device.attachment has this value" },
	{ "enabled", OPTION_CHOICE, CHECK(is_off), "yes", .choices = "yes, no",
	  .help = "Set this to no to turn a check off, such as one inherited through run.base" },
	{ "policy", OPTION_TEXT, CHECK(policy), .help = "Judge only this policy" },
	{ "workload", OPTION_TEXT, CHECK(workload), .help = "Judge only this workload" },
	{ 0 },
};

const struct option_row device_options[] = {
	{ "attachment", OPTION_CHOICE, DEVICE(attachment), "direct", .choices = "direct, switched",
	  .help = "How the card is attached, which decides the checks that apply. Any [device] "
	          "section makes the run a qualification, with a verdict" },
	{ "capacity", OPTION_BYTES, DEVICE(capacity_bytes),
	  .help = "The expected size of each slow node, to within 2.5% and one memory block. For "
	          "interleaved cards, give their total",
	  .min = 1 },
	{ "serial", OPTION_WORDS, DEVICE(serials),
	  .help = "The expected serial numbers of all the cards behind the slow nodes, in any "
	          "order" },
	{ "link_speed", OPTION_REAL, DEVICE(link_speed),
	  .help = "The expected link speed of each card, in GT/s. Default: the best that both the "
	          "card and its slot support",
	  .min = 1, .max = 1024 },
	{ "link_width", OPTION_COUNT, DEVICE(link_width),
	  .help = "The expected link width of each card, in lanes. Default: the best that both the "
	          "card and its slot support",
	  .min = 1, .max = 32 },
	{ "health", OPTION_WORDS, DEVICE(health),
	  "cxl-events, cxl-poison, cxl-health, aer, poison, link, smart",
	  .help = "The health sources that must be readable and free of errors, or none. You can "
	          "also list edac. An error that the card or EDAC reports counts even if its "
	          "source is not listed. Default" },
	{ 0 },
};
