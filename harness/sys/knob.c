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
	    .help = "The mode for transparent huge pages of " size }, \
	  MM "transparent_hugepage/hugepages-" size "/enabled", KNOB_SYSTEM }

const struct knob knobs[] = {
	TOGGLE("demotion_enabled", MM "numa/demotion_enabled",
	       "Whether reclaim demotes pages to the next memory tier instead of evicting them"),
	NUMBER("numa_balancing", "/proc/sys/kernel/numa_balancing", 0, 3,
	       "The NUMA balancing mode, as a bit mask: 1 moves pages between sockets, and 2 promotes hot pages", .zero_if_absent = true),
	NUMBER("numa_balancing_promote_rate_limit_MBps",
	       "/proc/sys/kernel/numa_balancing_promote_rate_limit_MBps", 0, INT32_MAX,
	       "The limit on promotion into each node, in MiB per second"),
	NUMBER("hot_threshold_ms", BALANCING "hot_threshold_ms", 0, UINT32_MAX,
	       "A page counts as hot if it is touched within this many milliseconds of being scanned. Needs debugfs"),
	NUMBER("scan_delay_ms", BALANCING "scan_delay_ms", 0, UINT32_MAX,
	       "The CPU time that a process uses before the NUMA scanner starts to scan it. Needs debugfs"),
	NUMBER("scan_period_min_ms", BALANCING "scan_period_min_ms", 1, UINT32_MAX,
	       "The shortest period of the NUMA scanner's passes over a process, in the process's CPU time. Needs debugfs"),
	NUMBER("scan_period_max_ms", BALANCING "scan_period_max_ms", 1, UINT32_MAX,
	       "The longest period to which the NUMA scanner backs off. A hot page is not promoted until the next pass. Needs debugfs"),
	NUMBER("scan_size_mb", BALANCING "scan_size_mb", 1, UINT32_MAX,
	       "How many MiB the NUMA scanner marks at a time. Needs debugfs"),
	NUMBER("zone_reclaim_mode", "/proc/sys/vm/zone_reclaim_mode", 0, 7,
	       "A bit mask: 1 reclaims on a node before allocating from another, 2 lets "
	       "that reclaim write dirty pages, and 4 lets it swap"),
	NUMBER("watermark_scale_factor", "/proc/sys/vm/watermark_scale_factor", 1, 3000,
	       "The gap between the watermarks at which kswapd starts and stops, in parts per 10,000 of a zone"),
	NUMBER("swappiness", "/proc/sys/vm/swappiness", 0, 200,
	       "How strongly reclaim prefers anonymous pages to the page cache. This also affects which pages are demoted"),
	NUMBER("page-cluster", "/proc/sys/vm/page-cluster", 0, 31,
	       "The size of swap read-ahead: a fault reads up to 2^N pages"),
	TOGGLE("vma_ra_enabled", MM "swap/vma_ra_enabled",
	       "Whether swap read-ahead reads a page's neighbours in virtual memory, instead of its neighbours in the swap file"),
	TOGGLE("lru_gen_enabled", MM "lru_gen/enabled", "Whether reclaim uses the multi-generational LRU (MGLRU)"),
	NUMBER("lru_gen_min_ttl_ms", MM "lru_gen/min_ttl_ms", 0, INT32_MAX,
	       "With MGLRU, pages used within this many milliseconds are never evicted. The OOM killer runs instead", .in_ticks = true),
	{ { "transparent_hugepage", OPTION_CHOICE, .choices = "always, madvise, never",
	    .help = "The system's mode for transparent huge pages. The tables follow it only if workload.huge_pages = system" },
	  MM "transparent_hugepage/enabled", KNOB_SYSTEM },
	THP_SIZE("16kB"), THP_SIZE("32kB"), THP_SIZE("64kB"), THP_SIZE("128kB"),
	THP_SIZE("256kB"), THP_SIZE("512kB"), THP_SIZE("1024kB"), THP_SIZE("2048kB"),
	TOGGLE("zswap_enabled", ZSWAP "enabled", "Whether to use zswap, a compressed cache in memory in front of swap"),
	{ { "zswap_compressor", OPTION_TEXT, .help = "zswap's compression algorithm, such as lzo or zstd" },
	  ZSWAP "compressor", KNOB_SYSTEM },
	NUMBER("zswap_max_pool_percent", ZSWAP "max_pool_percent", 0, 100, "The largest percentage of memory that zswap may use"),
	TOGGLE("zswap_shrinker_enabled", ZSWAP "shrinker_enabled", "Whether zswap writes cold pages to the swap file before it is full"),
	{ { "zswap_writeback", OPTION_CHOICE, .choices = SWITCH,
	    .help = "Whether the workload's pages may be written to the swap file. With "
	            "no, they can only go to zswap (Linux 6.8 or later)" },
	  "memory.zswap.writeback", KNOB_CGROUP, .is_in_every_cgroup = true },
	{ { "memory_high", OPTION_BYTES, .min = MIB,
	    .help = "The workload's memory.high, over all memory tiers. Above it, the "
	            "kernel reclaims from the workload and slows it down" },
	  "memory.high", KNOB_CGROUP },
	{ { "memory_max", OPTION_BYTES, .min = MIB,
	    .help = "The workload's memory.max: a hard limit over all memory tiers" },
	  "memory.max", KNOB_CGROUP },
	{ { "io_max_wbps", OPTION_BYTE_RATE, .min = KIB,
	    .help = "A limit on the bytes per second that the workload writes to files on "
	            "the drive under test (io.max). Do not rely on it to limit swap, which recent kernels let through" },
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
