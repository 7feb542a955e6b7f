#include "model/formulas.h"

#include "base/histogram.h"
#include "base/text.h"

#define SMART_UNIT_BYTES 512000.0
#define NAND_ERROR_MAX 0.05
#define TLB_SAMPLES_MIN 100
#define TLB_LOST_MAX 0.05
#define WEAR_PERCENT_MIN 3 /* below this, SMART's whole percent is too coarse to project from */
#define NS_PER_DAY 86400e9

/* Keeps the first reason, which is the root cause. */
static PRINTF(2) double missing(struct evaluation *e, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	if (!e->reason[0])
		vsnprintf(e->reason, sizeof(e->reason), format, args);
	va_end(args);
	return NAN;
}

#define SET_METHOD(e, ...) snprintf((e)->method, sizeof((e)->method), __VA_ARGS__)

/* A collector says why a value is absent in "why", and the sampler why a collector is. */
static double explain_absence(struct evaluation *e, const char *path)
{
	int length = (int)strcspn(path, ".");
	auto_free char *collector = xasprintf("unavailable.%.*s", length, path);
	auto_free char *why = NULL;

	if (*doc_text(e->trial, collector))
		return missing(e, "%s", doc_text(e->trial, collector));
	if (doc_get(e->trial, "collector_cpu_ns") && path[length] &&
	    !json_object_getn(doc_get(e->trial, "collector_cpu_ns"), path, (size_t)length) &&
	    !json_object_getn(e->end, path, (size_t)length))
		return missing(e, "the version that made this result did not collect it");
	if (path[length]) {
		why = xasprintf("%.*s.why.%.*s", length, path, (int)strcspn(path + length + 1, "."),
		                path + length + 1);
		if (*doc_text(e->end, why))
			return missing(e, "%s", doc_text(e->end, why));
	}
	return missing(e, "this kernel does not report %s; use a newer one, or one built with it",
	               path);
}

static double change(struct evaluation *e, const char *path)
{
	double delta = doc_number(e->end, path) - doc_number(e->begin, path);

	if (isnan(delta))
		return explain_absence(e, path);
	return delta >= 0 ? delta : missing(e, "%s went backwards", path);
}

static double pages(struct evaluation *e, const char *path)
{
	return change(e, path) * doc_number(e->manifest, "platform.page_bytes");
}

/* Counters are not bumped at one instant, so a difference can be a little below 0. NAN stays. */
static double at_least_zero(double difference)
{
	return difference < 0 ? 0 : difference;
}

static double other_metric(struct evaluation *e, const char *name)
{
	const struct metric *metric = metric_find(name);

	return metric->formula(e, metric);
}

double formula_change(struct evaluation *e, const struct metric *metric)
{
	return change(e, metric->source);
}

double formula_pages(struct evaluation *e, const struct metric *metric)
{
	return pages(e, metric->source);
}

double formula_perf_counter(struct evaluation *e, const struct metric *metric)
{
	auto_free char *value = xasprintf("%s.value", metric->source);
	auto_free char *enabled = xasprintf("%s.enabled_ns", metric->source);
	auto_free char *running = xasprintf("%s.running_ns", metric->source);
	double count = change(e, value), coverage = change(e, running) / change(e, enabled);

	if (isnan(count))
		return NAN;
	if (!(coverage > 0))
		return missing(e, "the counter never got a turn on the PMU; stop other perf users");
	SET_METHOD(e, "%s",
	           doc_flag(e->end, "perf.user_only") ? "user mode only" : "user and kernel mode");
	if (coverage < 0.999)
		snprintf(e->method + strlen(e->method), sizeof(e->method) - strlen(e->method),
		         ", scaled up from %.0f%% of the time", 100 * coverage);
	return round(count / coverage);
}

double formula_stall_share(struct evaluation *e, const struct metric *metric)
{
	return change(e, metric->source) * 1e3 / change(e, "time_ns");
}

double formula_quantile(struct evaluation *e, const struct metric *metric)
{
	auto_free struct histogram *histogram = xcalloc(1, sizeof(*histogram));
	double timer_ns = doc_number(e->trial, "worker.timer_ns"), value;

	histogram_merge_json(histogram, doc_get(e->trial, metric->source));
	e->samples = (double)histogram->count;
	if (strstr(metric->source, "access") && !isnan(timer_ns))
		SET_METHOD(e, "includes about %s of the timer's own",
		           units_duration(timer_ns).text);
	value = histogram_quantile(histogram, metric->quantile);
	if (!isnan(value))
		return value;
	return missing(
		e, "%.0f samples in a trial, and this percentile needs %.0f; measure more steps",
		e->samples, round(10 / (1 - metric->quantile)));
}

double formula_per_lookup(struct evaluation *e, const struct metric *metric)
{
	return other_metric(e, metric->source) / change(e, "work.lookups");
}

static double per_app_write(struct evaluation *e, double bytes)
{
	double written = change(e, "work.app_write_bytes");

	if (written != 0)
		return bytes / written;
	e->reason[0] = '\0';
	return missing(e, "the workload writes nothing; see the bytes per lookup");
}

double formula_per_app_write(struct evaluation *e, const struct metric *metric)
{
	return per_app_write(e, other_metric(e, metric->source));
}

double formula_resident(struct evaluation *e, const struct metric *metric)
{
	const json_t *seen = doc_get(e->end, "residency"),
		     *nodes = doc_get(e->manifest, metric->source);
	double found = nodes ? 0 : doc_number(seen, metric->source);

	if (!doc_get(seen, "sampled"))
		return explain_absence(e, "residency");
	for (size_t i = 0; i < json_array_size(nodes); i++) {
		auto_free char *path = xasprintf("nodes.%d", (int)doc_count_at(nodes, i));

		found += (double)doc_count(seen, path);
	}
	e->samples = doc_number(seen, "sampled");
	return round(found / e->samples * doc_number(seen, "bytes"));
}

/* The causes are disjoint, and kernels keep adding to them. */
static double demoted_by_reclaim(struct evaluation *e)
{
	double bytes = pages(e, "vmstat.pgdemote_kswapd");
	const char *key;
	json_t *value;

	json_object_foreach(doc_get(e->end, "vmstat"), key, value) {
		auto_free char *path = xasprintf("vmstat.%s", key);

		if (text_after(key, "pgdemote_") && !text_equal(key, "pgdemote_kswapd"))
			bytes += pages(e, path);
	}
	return bytes;
}

double formula_demote(struct evaluation *e, UNUSED const struct metric *metric)
{
	return demoted_by_reclaim(e) + change(e, "work.moved_down_bytes");
}

double formula_promote(struct evaluation *e, UNUSED const struct metric *metric)
{
	return pages(e, "vmstat.pgpromote_success") + change(e, "work.moved_up_bytes");
}

double formula_migrate(struct evaluation *e, const struct metric *metric)
{
	/* True even of a kernel that has no tiering counters. */
	if (json_array_size(doc_get(e->manifest, "platform.nodes")) == 1) {
		SET_METHOD(e, "the machine has one memory node");
		return 0;
	}
	return formula_demote(e, metric) + formula_promote(e, metric);
}

double formula_migrate_other(struct evaluation *e, const struct metric *metric)
{
	return at_least_zero(pages(e, "vmstat.pgmigrate_success") - formula_migrate(e, metric));
}

static bool has_drive(const struct evaluation *e)
{
	return json_array_size(doc_get(e->manifest, "tiers.drives"));
}

double formula_refill(struct evaluation *e, UNUSED const struct metric *metric)
{
	double bytes = pages(e, "vmstat.pswpin");

	return has_drive(e) || bytes == 0 ? bytes : explain_absence(e, "block");
}

/* Not over pswpout: a clean page is evicted without a write. Each came back, or is still out. */
double formula_return_share(struct evaluation *e, UNUSED const struct metric *metric)
{
	double returned, still_out = other_metric(e, "swapped_bytes");

	e->begin = doc_get(e->trial, "readings.start");
	returned = pages(e, "vmstat.pswpin");
	if (pages(e, "vmstat.pswpout") == 0)
		return missing(e, "nothing was evicted");
	return returned / (returned + still_out);
}

double formula_smart(struct evaluation *e, UNUSED const struct metric *metric)
{
	double bytes = change(e, "nvme.data_units_written") * SMART_UNIT_BYTES;

	e->uncertainty = SMART_UNIT_BYTES * doc_number(e->end, "nvme.drives");
	if (bytes == 0 && change(e, "nvme.block_write_bytes") > 2 * e->uncertainty)
		return missing(
			e, "SMART did not move while the drive was written; measure for longer");
	return bytes;
}

double formula_nand(struct evaluation *e, UNUSED const struct metric *metric)
{
	double media = change(e, "nvme.media_write_bytes");

	if (isnan(media))
		return NAN;
	if (media == 0 && change(e, "nvme.block_write_bytes") > 0)
		return missing(e, "the media log did not move while the drive was written; measure "
		                  "for longer");
	SET_METHOD(e, "%s", doc_text(e->end, "nvme.media_log"));
	e->uncertainty = fmax(doc_number(e->end, "nvme.media_unit_bytes"),
	                      fmax(doc_number(e->begin, "nvme.media_lag_bytes"),
	                           doc_number(e->end, "nvme.media_lag_bytes")));
	return media;
}

double formula_waf_nand(struct evaluation *e, const struct metric *metric)
{
	double host = formula_smart(e, metric), host_error = e->uncertainty;
	double media = formula_nand(e, metric), error = host_error / host + e->uncertainty / media;
	double block = change(e, "nvme.block_write_bytes");

	e->uncertainty = NAN;
	if (isnan(host + media))
		return NAN;
	if (!(error <= NAND_ERROR_MAX))
		return missing(e, "too little was written for the logs' rounding and lag; measure "
		                  "for longer");
	if (fabs(host - block) > NAND_ERROR_MAX * block)
		return missing(
			e, "SMART had not caught up with the block layer; raise run.log_settle");
	e->uncertainty = error * media / host;
	return media / host;
}

double formula_waf_system(struct evaluation *e, const struct metric *metric)
{
	double bytes = change(e, "work.app_write_bytes") + formula_migrate(e, metric) +
	               formula_refill(e, metric);

	e->method[0] = '\0';
	if (!has_drive(e) && pages(e, "vmstat.pswpout") == 0)
		SET_METHOD(e, "no drive is under test, and nothing was swapped");
	else
		bytes += other_metric(e, "ssd_write_bytes");
	return per_app_write(e, bytes);
}

double formula_tlb_share(struct evaluation *e, UNUSED const struct metric *metric)
{
	double busy = change(e, "tlb.busy_samples"), lost = change(e, "tlb.lost_samples");
	bool cycles = text_equal(doc_text(e->end, "tlb.event"), "cycles");

	if (isnan(busy))
		return NAN;
	e->samples = busy;
	/* A timer cannot interrupt a CPU that is answering a flush; arm64 inlines most of them. */
	e->lower_bound =
		!cycles || !text_equal(doc_text(e->manifest, "platform.architecture"), "x86_64");
	SET_METHOD(e, "%s call-chain samples on all CPUs%s", doc_text(e->end, "tlb.event"),
	           e->lower_bound ? "; lower bound" : "");
	if (busy < TLB_SAMPLES_MIN)
		return missing(e,
		               "only %.0f busy samples; measure for longer, or raise run.perf_hz",
		               busy);
	if (lost > TLB_LOST_MAX * busy)
		return missing(e, "%.0f samples were lost; lower run.perf_hz", lost);
	return change(e, "tlb.flush_samples") / busy;
}

double formula_tlb_ns(struct evaluation *e, const struct metric *metric)
{
	double share = formula_tlb_share(e, metric),
	       period_ns = doc_number(e->end, "tlb.period_ns");
	double busy_ns = isnan(period_ns) ? change(e, "cpu.busy_ns") : e->samples * period_ns;

	return share * busy_ns / change(e, "work.lookups");
}

double formula_per_second(struct evaluation *e, const struct metric *metric)
{
	return other_metric(e, metric->source) * 1e9 / change(e, "work.run_ns");
}

static double endurance_bytes(struct evaluation *e)
{
	/* Writes are summed over the drives, so endurance is too. Namespaces of one drive count
	 * once. */
	double drives = fmin(doc_number(e->end, "nvme.drives"),
	                     (double)json_array_size(doc_get(e->manifest, "tiers.drives")));
	double given = doc_number(e->manifest, "tiers.ssd_endurance_bytes") * drives;
	double estimate = doc_number(e->end, "nvme.endurance_bytes");
	double used = doc_number(e->end, "nvme.percent_used");
	const char *source = "tiers.ssd_endurance";

	if (isnan(given) && !isnan(estimate)) {
		given = estimate;
		source = "the drive's estimate";
	} else if (isnan(given) && used >= WEAR_PERCENT_MIN) {
		given = doc_number(e->end, "nvme.data_units_written") * SMART_UNIT_BYTES * 100 /
		        used;
		source = "the drive's wear so far";
	}
	if (isnan(given))
		return missing(e, "the drive's endurance is unknown; set tiers.ssd_endurance");
	SET_METHOD(e, "projection from an endurance of %s TB (%s)", units_number(given / 1e12).text,
	           source);
	return given;
}

double formula_drive_life(struct evaluation *e, UNUSED const struct metric *metric)
{
	double written = other_metric(e, "ssd_write_bytes");

	if (written == 0)
		return missing(e, "nothing was written to the drive");
	return endurance_bytes(e) / written * change(e, "work.run_ns") / NS_PER_DAY;
}

double formula_other_writes(struct evaluation *e, UNUSED const struct metric *metric)
{
	return at_least_zero(other_metric(e, "ssd_write_bytes") - pages(e, "vmstat.pswpout"));
}

double formula_other_cpu(struct evaluation *e, UNUSED const struct metric *metric)
{
	/* A kernel thread that exits takes its time with it. */
	double kernel_ns =
		doc_number(e->end, "tasks.kernel_ns") - doc_number(e->begin, "tasks.kernel_ns");
	double other_ns =
		change(e, "tasks.all_ns") - change(e, "tasks.own_ns") - fmax(kernel_ns, 0);

	return at_least_zero(other_ns) / change(e, "tasks.time_ns");
}

double formula_supervisor_share(struct evaluation *e, UNUSED const struct metric *metric)
{
	/* What a controller does in the supervisor is the policy's work. */
	double policy_ns = doc_get(e->end, "control") ? change(e, "control.cpu_ns") : 0;

	return at_least_zero(change(e, "supervisor_cpu_ns") - policy_ns) / change(e, "time_ns");
}

double formula_throttle_share(struct evaluation *e, UNUSED const struct metric *metric)
{
	/* Samples have no run time, and need none: the worker is not paused between them. */
	return change(e, "control.paused_ns") /
	       change(e, doc_get(e->end, "work.run_ns") ? "work.run_ns" : "time_ns");
}
