#include "sys/knob.h"

#include <inttypes.h>

#include "sys/kfile.h"

#define SWITCH "no, yes"
#define MM "/sys/kernel/mm/"
#define BALANCING "/sys/kernel/debug/sched/numa_balancing/"
#define ZSWAP "/sys/module/zswap/parameters/"

/* clang-format off */
#define TOGGLE(key, file, text) \
	{ { key, OPTION_CHOICE, .help = (text), .choices = SWITCH }, file, KNOB_SYSTEM }
#define NUMBER(key, file, low, high, text, ...) \
	{ { key, OPTION_COUNT, .help = (text), .min = (low), .max = (high) }, file, KNOB_SYSTEM, __VA_ARGS__ }
#define THP_SIZE(size) \
	{ { "transparent_hugepage_" size, OPTION_CHOICE, .choices = "always, inherit, madvise, never", \
	    .help = "Transparent huge pages of " size }, \
	  MM "transparent_hugepage/hugepages-" size "/enabled", KNOB_SYSTEM }

const struct knob knobs[] = {
	TOGGLE("demotion_enabled", MM "numa/demotion_enabled",
	       "Reclaim moves pages to the next tier instead of evicting them"),
	NUMBER("numa_balancing", "/proc/sys/kernel/numa_balancing", 0, 3,
	       "Bits: 1 moves pages between sockets, 2 promotes hot pages", .zero_if_absent = true),
	NUMBER("numa_balancing_promote_rate_limit_MBps",
	       "/proc/sys/kernel/numa_balancing_promote_rate_limit_MBps", 0, INT32_MAX,
	       "Most promotion into one node, MiB/s"),
	NUMBER("hot_threshold_ms", BALANCING "hot_threshold_ms", 0, UINT32_MAX,
	       "A page touched this soon after a scan is hot; needs debugfs"),
	NUMBER("scan_delay_ms", BALANCING "scan_delay_ms", 0, UINT32_MAX,
	       "CPU time that a process runs before the NUMA scanner starts on it; needs debugfs"),
	NUMBER("scan_period_min_ms", BALANCING "scan_period_min_ms", 1, UINT32_MAX,
	       "Least CPU time for one pass of the scanner over a process; needs debugfs"),
	NUMBER("scan_period_max_ms", BALANCING "scan_period_max_ms", 1, UINT32_MAX,
	       "The most that it backs off to; promotion waits for the next pass; needs debugfs"),
	NUMBER("scan_size_mb", BALANCING "scan_size_mb", 1, UINT32_MAX,
	       "MiB that the scanner marks at a time; needs debugfs"),
	NUMBER("zone_reclaim_mode", "/proc/sys/vm/zone_reclaim_mode", 0, 7,
	       "Bits: 1 reclaims on a node before spilling from it, 2 may write, 4 may swap"),
	NUMBER("watermark_scale_factor", "/proc/sys/vm/watermark_scale_factor", 1, 3000,
	       "Gap between watermarks, in parts per 10,000 of a zone"),
	NUMBER("swappiness", "/proc/sys/vm/swappiness", 0, 200,
	       "Reclaim's preference for anonymous pages; also steers demotion"),
	NUMBER("page-cluster", "/proc/sys/vm/page-cluster", 0, 31,
	       "Swap read-ahead: up to 2 to this power pages for each fault"),
	TOGGLE("vma_ra_enabled", MM "swap/vma_ra_enabled",
	       "Swap read-ahead takes a fault's neighbours in memory, and not those in swap"),
	TOGGLE("lru_gen_enabled", MM "lru_gen/enabled", "The multi-generational LRU"),
	NUMBER("lru_gen_min_ttl_ms", MM "lru_gen/min_ttl_ms", 0, INT32_MAX,
	       "Pages this young are never evicted; the OOM killer runs instead", .in_ticks = true),
	{ { "transparent_hugepage", OPTION_CHOICE, .choices = "always, madvise, never",
	    .help = "Transparent huge pages; the tables follow it with huge_pages = system" },
	  MM "transparent_hugepage/enabled", KNOB_SYSTEM },
	THP_SIZE("16kB"), THP_SIZE("32kB"), THP_SIZE("64kB"), THP_SIZE("128kB"),
	THP_SIZE("256kB"), THP_SIZE("512kB"), THP_SIZE("1024kB"), THP_SIZE("2048kB"),
	TOGGLE("zswap_enabled", ZSWAP "enabled", "A compressed cache in front of swap"),
	{ { "zswap_compressor", OPTION_TEXT, .help = "Its algorithm, such as lzo or zstd" },
	  ZSWAP "compressor", KNOB_SYSTEM },
	NUMBER("zswap_max_pool_percent", ZSWAP "max_pool_percent", 0, 100, "Its largest share of memory"),
	TOGGLE("zswap_shrinker_enabled", ZSWAP "shrinker_enabled", "It writes cold pages back early"),
	{ { "zswap_writeback", OPTION_CHOICE, .choices = SWITCH,
	    .help = "With no, the worker's pages may go to zswap but never on to the drive; Linux 6.8" },
	  "memory.zswap.writeback", KNOB_CGROUP, .is_in_every_cgroup = true },
	{ { "memory_high", OPTION_BYTES, .min = MIB,
	    .help = "The worker is reclaimed and slowed above this, over all memory tiers" },
	  "memory.high", KNOB_CGROUP },
	{ { "memory_max", OPTION_BYTES, .min = MIB,
	    .help = "The worker's hard limit, over all memory tiers" },
	  "memory.max", KNOB_CGROUP },
	{ { "io_max_wbps", OPTION_BYTE_RATE, .min = KIB,
	    .help = "Most bytes a second that the worker writes to files on the drive under test; swap is not held back" },
	  "io.max", KNOB_CGROUP_IO },
	{ { 0 }, NULL, KNOB_SYSTEM },
};
/* clang-format on */

const struct knob *knob_find(const char *name)
{
	const char *dot = strchr(name, '.');

	if (dot && (!strncasecmp(name, "vm.", 3) || !strncasecmp(name, "kernel.", 7)))
		name = dot + 1;
	for (const struct knob *knob = knobs; knob->option.name; knob++)
		if (text_equal_nocase(knob->option.name, name))
			return knob;
	return NULL;
}

static bool is_toggle(const struct knob *knob)
{
	return knob->option.choices && text_equal(knob->option.choices, SWITCH);
}

int knob_parse(const struct knob *knob, const char *text, char **value, struct error *err)
{
	auto_words struct words choices = { 0 };
	union {
		uint64_t number;
		int choice;
		char *text;
	} parsed = { 0 };

	TRY(option_parse(&knob->option, text, &parsed, err));
	if (is_toggle(knob)) {
		/* A cgroup takes only digits, and lru_gen takes "1" for a mask of one feature. */
		*value = xasprintf("%c", (knob->scope == KNOB_CGROUP ? "01" : "ny")[parsed.choice]);
	} else if (knob->option.type == OPTION_CHOICE) {
		words_split(&choices, knob->option.choices, ',');
		*value = xstrdup(choices.items[parsed.choice]);
	} else if (knob->option.type == OPTION_TEXT) {
		*value = parsed.text;
	} else {
		if (knob->scope == KNOB_CGROUP)
			parsed.number -= parsed.number % page_size();
		*value = xasprintf("%" PRIu64, parsed.number);
	}
	return 0;
}

char *knob_read(const char *root, const char *path)
{
	auto_free char *text = kfile_read(root, "%s", path);
	const char *chosen = text ? strchr(text, '[') : NULL;

	return chosen ? must(strndup(chosen + 1, strcspn(chosen + 1, "]"))) : TAKE(text);
}

bool knob_holds(const struct knob *knob, const char *reading, const char *value)
{
	const char *limit;

	/* A kernel built without a feature has it off. */
	if (!reading)
		return text_equal(value, "n") || (text_equal(value, "0") && knob->zero_if_absent);
	if (is_toggle(knob))
		return ((*reading && strchr("tYy", *reading)) || strtoul(reading, NULL, 0)) ==
		       (value[0] == 'y' || value[0] == '1');
	/* A tick is up to 10 ms. */
	if (knob->in_ticks && !text_equal(value, "0"))
		return strtoull(reading, NULL, 10) - strtoull(value, NULL, 10) < 10;
	if (knob->scope == KNOB_CGROUP_IO) {
		limit = strstr(reading, "wbps=");
		return limit &&
		       strtoull(limit + strlen("wbps="), NULL, 10) == strtoull(value, NULL, 10);
	}
	return text_equal(reading, value);
}
