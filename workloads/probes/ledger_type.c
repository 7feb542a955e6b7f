#include "workloads/types.h"

struct ledger_options {
	char *type;
	uint64_t bytes;
};

static const struct option_row options[] = {
	WORKLOAD_TYPE_OPTION("ledger"),
	{ "size", OPTION_BYTES, offsetof(struct ledger_options, bytes), "32MiB",
	  .help = "Sent round in each step; it must fit in either tier", .min = MIB,
	  .max = 64 * GIB },
	{ 0 },
};

static int resolve(const void *parsed, UNUSED const struct settings *settings,
                   const struct workload_context *context, json_t *spec, UNUSED struct error *err)
{
	uint64_t bytes = roundup(((const struct ledger_options *)parsed)->bytes, page_size());

	doc_set_count(spec, "bytes", bytes);
	doc_set_count(spec, "threads", 1);
	doc_set_count(doc_object(spec, "data"), "ledger_bytes", bytes);
	doc_set_count(doc_object(spec, "data"), "seed", context->seed);
	return 0;
}

static struct workload_step describe_step(const json_t *spec)
{
	double bytes = doc_number(spec, "bytes"), page = (double)page_size();

	return (struct workload_step){ bytes / page, page, bytes, true };
}

const struct workload_type ledger_type = {
	.name = "ledger",
	.help = "Writes, demotes, promotes, swaps out and swaps in a known amount, to check the "
		"counters",
	.options = options,
	.options_size = sizeof(struct ledger_options),
	.needs_slow_tier = true,
	.needs_swap = true,
	.resolve = resolve,
	.describe_step = describe_step,
};
