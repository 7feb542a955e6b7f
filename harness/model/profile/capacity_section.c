#include "model/profile/capacity_section.h"

#include "base/clock.h"
#include "model/profile/sections.h"

#define AT(field) offsetof(struct capacity_section, field)

const struct option_row capacity_options[] = {
	{ "max_slowdown", OPTION_REAL, AT(max_slowdown),
	  .help = "The highest acceptable modelled_slowdown, such as 1.1. Default: 10% above the "
	          "slowdown with enough slow memory for all the data",
	  .min = 1, .max = 1e9 },
	{ "min_hit_share", OPTION_REAL, AT(min_hit_share), .min = 1e-6, .max = 1,
	  .help = "For a KV cache: the lowest acceptable kv_hit_share. Default: 90% of the best "
	          "that any size gives" },
	/* The lower limit catches a bare number, which would be seconds. */
	{ "min_life", OPTION_DURATION, AT(min_life_ns),
	  .help = "The shortest acceptable drive life. Default: 5y, if the lookup rate and the "
	          "drive's endurance are known",
	  .min = 86400.0 * NS_PER_S },
	{ "rate", OPTION_COUNT, AT(lookups_per_s),
	  .help = "The lookups per second for which the drive's life is predicted. Default: "
	          "derived from workload.rate, or the rate measured in the result",
	  .min = 1, .max = 1e13 },
	{ "fast_price", OPTION_REAL, AT(fast_price),
	  .help = "The price of a GiB of DRAM, in any currency. If both prices are set, the "
	          "cheapest mix is recommended",
	  .min = 1e-6, .max = 1e9 },
	{ "slow_price", OPTION_REAL, AT(slow_price),
	  .help = "The price of a GiB of slow memory, in the same currency", .min = 1e-6,
	  .max = 1e9 },
	{ "fast_min", OPTION_BYTES, AT(fast_min_bytes),
	  .help = "The smallest amount of DRAM to consider", .min = FAST_TIER_BYTES_MIN },
	{ "fast_max", OPTION_BYTES, AT(fast_max_bytes),
	  .help = "The most DRAM that the host can take", .min = FAST_TIER_BYTES_MIN },
	{ "slow_max", OPTION_BYTES, AT(slow_max_bytes),
	  .help = "The most slow memory that the host can take", .min = MIB },
	{ "log_lookups", OPTION_COUNT, AT(log_lookups), "100M",
	  .help = "The maximum number of lookups to read from a click log or trace", .min = 1,
	  .max = 1e15 },
	{ "exact", OPTION_CHOICE, AT(is_exact), "no", .choices = "no, yes",
	  .help = "Whether to model every row and page instead of a sample. This is practical only "
	          "for small tables" },
	{ 0 },
};

int capacity_section_read(const struct settings *profile, struct capacity_section *section,
                          struct error *err)
{
	auto_settings struct settings settings = { 0 };

	settings_merge(&settings, profile, "capacity");
	TRY(options_parse(capacity_options, &settings, "capacity", section, err));
	if ((section->fast_price > 0) != (section->slow_price > 0)) {
		(void)fail_input(
			err, "finding the cheapest mix of memory needs the price of both tiers");
		(void)with_remedy(err, "set both capacity.fast_price and capacity.slow_price");
		return settings_blame(&settings,
		                      section->fast_price > 0 ? "fast_price" : "slow_price", err);
	}
	if (section->fast_max_bytes && section->fast_min_bytes > section->fast_max_bytes) {
		(void)fail_input(err, "capacity.fast_min is more than capacity.fast_max");
		return settings_blame(&settings, "fast_min", err);
	}
	return 0;
}
