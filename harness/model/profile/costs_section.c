#include "model/profile/costs_section.h"

#include "base/clock.h"
#include "base/file.h"
#include "model/summary/summary.h"

struct costs_section {
	uint64_t values[COST_KINDS];
	char *from;
};

#define AT(field) offsetof(struct costs_section, field)
/* The upper limit catches a bare number, which would be seconds. */
#define LATENCY(key, kind, fallback, text)                                                         \
	[kind] = { key, OPTION_DURATION, AT(values[kind]), fallback, text, 1, NS_PER_S / 10 }
#define BANDWIDTH(key, kind, fallback, text)                                                       \
	[kind] = { key, OPTION_BYTE_RATE, AT(values[kind]), fallback, text, MIB }

const struct option_row costs_options[] = {
	LATENCY("fast_latency", COST_FAST_LATENCY, "100ns",
	        "The time of a lookup in the fast tier, as modelled_slowdown assumes it"),
	LATENCY("slow_latency", COST_SLOW_LATENCY, "250ns",
	        "The assumed time of a lookup in the slow tier"),
	LATENCY("pool_latency", COST_POOL_LATENCY, "550ns",
	        "The assumed time of a lookup in the pool"),
	LATENCY("ssd_latency", COST_SSD_LATENCY, "80us",
	        "The assumed time of a lookup that waits for the SSD"),
	BANDWIDTH("migrate_bandwidth", COST_MIGRATE_BANDWIDTH, "2GB/s",
	          "The assumed rate of moving data between memory tiers"),
	BANDWIDTH("ssd_read_bandwidth", COST_SSD_READ_BANDWIDTH, "2GB/s",
	          "The assumed rate of reading evicted data back from the SSD"),
	BANDWIDTH("ssd_write_bandwidth", COST_SSD_WRITE_BANDWIDTH, "1GB/s",
	          "The assumed rate of writing evicted data to the SSD"),
	{ "from", OPTION_TEXT, AT(from),
	  .help = "A result of the qualify profile, whose measured figures replace the default "
	          "costs" },
	{ 0 },
};

/* What a cell says of a cost, or NAN. */
static double measured_by(const struct summary_cell *cell, enum cost_kind kind)
{
	const struct recorded_pair *pair = cell->facts.pair;
	const struct fio_job *fio = cell->facts.spec.fio;
	bool reads = fio && fio->pattern == FIO_RANDREAD;

	switch (kind) {
	case COST_FAST_LATENCY:
	case COST_SLOW_LATENCY:
		return pair && pair->is_local && pair->is_slow == (kind == COST_SLOW_LATENCY)
		               ? cell_median(cell, "latency_ns")
		               : NAN;
	case COST_SSD_LATENCY:
		/* With more in flight, a read's time is mostly spent in the queue. */
		return reads && fio->queue * fio->threads == 1 ? 1e9 / cell_median(cell, "ssd_iops")
		                                               : NAN;
	case COST_MIGRATE_BANDWIDTH:
		return 2 / (1 / cell_median(cell, "migrate_down_bytes_per_s") +
		            1 / cell_median(cell, "migrate_up_bytes_per_s"));
	case COST_SSD_READ_BANDWIDTH:
		return reads && fio->queue > 1 ? cell_median(cell, "ssd_bytes_per_s") : NAN;
	case COST_SSD_WRITE_BANDWIDTH:
		return fio && fio->pattern == FIO_RANDWRITE ? cell_median(cell, "ssd_bytes_per_s")
		                                            : NAN;
	default:
		return NAN;
	}
}

/* Each cost that is still a default takes the first valid cell that measured it. */
static int take_measured(const char *path, struct model_costs *costs, struct error *err)
{
	auto_free char *file = xasprintf("%s%s", path, file_is_folder(path) ? "/summary.json" : "");
	auto_summary struct summary summary = { 0 };
	auto_json json_t *json = NULL;
	bool has_latency = false;

	if (file_read_json(file, &json, err) < 0)
		return as_input_error(err);
	summary_read(json, &summary);
	for_each(cell, summary.cells, summary.cell_count) {
		for (enum cost_kind kind = 0; cell_is_valid(cell) && kind < COST_KINDS; kind++) {
			double value = measured_by(cell, kind);

			has_latency |= kind <= COST_SLOW_LATENCY && value > 0;
			if (!(value > 0) || costs->of[kind].source != COST_DEFAULT)
				continue;
			costs->of[kind].value = value;
			costs->of[kind].source =
				summary.run.platform.emulated ? COST_EMULATED : COST_MEASURED;
		}
	}
	if (has_latency)
		return 0;
	(void)fail_input(err, "%s has no valid latency probe to take costs from", path);
	return with_remedy(err, "name the result folder of a 'tierbench run qualify'");
}

int costs_section_read(const struct settings *profile, struct model_costs *costs, struct error *err)
{
	auto_settings struct settings settings = { 0 };
	struct costs_section given = { 0 };
	int result;

	settings_merge(&settings, profile, "costs");
	result = options_parse(costs_options, &settings, "costs", &given, err);
	costs->from = given.from;
	TRY(result);
	for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
		costs->of[kind].value = (double)given.values[kind];
		costs->of[kind].source = settings_find(&settings, "", costs_options[kind].name)
		                                 ? COST_GIVEN
		                                 : COST_DEFAULT;
	}
	if (costs->from && take_measured(costs->from, costs, err) < 0)
		return settings_blame(&settings, "from", err);
	return 0;
}
