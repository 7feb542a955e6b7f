#include "model/metrics/formulas.h"

#include "base/histogram.h"
#include "base/units.h"
#include "model/mechanism.h"

#define TLB_SAMPLES_MIN 100
#define CXL_LINE_BYTES 64
#define TLB_LOST_MAX 0.05

/* Counters are not bumped at one instant, so a difference can be a little below 0. NAN stays. */
static double at_least_zero(double difference)
{
	return difference < 0 ? 0 : difference;
}

double formula_change(struct evaluation *e, const struct metric *metric)
{
	return evaluation_change(e, metric->source);
}

double formula_level(struct evaluation *e, const struct metric *metric)
{
	return doc_number(e->end, metric->source);
}

double formula_tally(struct evaluation *e, const struct metric *metric)
{
	return evaluation_tally(e, metric->source);
}

double formula_tally_share(struct evaluation *e, const struct metric *metric)
{
	double whole = evaluation_tally(e, metric->per);

	return whole > 0 ? evaluation_tally(e, metric->source) / whole
	                 : evaluation_missing(e, "the worker could not count %s", metric->per);
}

double formula_pages(struct evaluation *e, const struct metric *metric)
{
	return evaluation_pages(e, metric->source);
}

double formula_perf_counter(struct evaluation *e, const struct metric *metric)
{
	auto_free char *value = xasprintf("%s.value", metric->source);
	auto_free char *enabled = xasprintf("%s.enabled_ns", metric->source);
	auto_free char *running = xasprintf("%s.running_ns", metric->source);
	double count = evaluation_change(e, value),
	       coverage = evaluation_change(e, running) / evaluation_change(e, enabled);

	if (isnan(count))
		return NAN;
	if (!(coverage > 0))
		return evaluation_missing(
			e, "the counter never got a turn on the PMU; stop other perf users");
	SET_METHOD(e, "%s",
	           doc_flag(e->end, "perf.user_only") ? "user mode only" : "user and kernel mode");
	if (coverage < 0.999)
		snprintf(e->method + strlen(e->method), sizeof(e->method) - strlen(e->method),
		         ", scaled up from %.0f%% of the time", 100 * coverage);
	return round(count / coverage);
}

double formula_cxl_lines(struct evaluation *e, const struct metric *metric)
{
	return CXL_LINE_BYTES * formula_perf_counter(e, metric);
}

double formula_stall_share(struct evaluation *e, const struct metric *metric)
{
	return evaluation_change(e, metric->source) * 1e3 / evaluation_change(e, "time_ns");
}

double formula_quantile(struct evaluation *e, const struct metric *metric)
{
	auto_free struct histogram *histogram = xcalloc(1, sizeof(*histogram));
	double timer_ns = e->trial->worker.timer_ns, value;

	histogram_merge_json(histogram, e->trial->window.histograms[metric->histogram]);
	if (!histogram->count && doc_count(e->end, "work.foreign"))
		return evaluation_absent(e, metric->histogram == HISTOGRAM_ACCESS
		                                    ? "work.accesses"
		                                    : "work.step_times");
	e->samples = (double)histogram->count;
	if (metric->histogram != HISTOGRAM_STEP && !isnan(timer_ns))
		SET_METHOD(e, "includes about %s of the timer's own",
		           units_duration(timer_ns).text);
	value = histogram_quantile(histogram, metric->quantile);
	if (!isnan(value))
		return value;
	return evaluation_missing(
		e, "%.0f samples in a trial, and this percentile needs %.0f; measure more steps",
		e->samples, round(10 / (1 - metric->quantile)));
}

double formula_per_lookup(struct evaluation *e, const struct metric *metric)
{
	return metric->of(e, metric) / evaluation_change(e, "work.lookups");
}

static double per_app_write(struct evaluation *e, double bytes)
{
	double written = evaluation_change(e, "work.app_write_bytes");

	if (written > 0)
		return bytes / written;
	e->reason[0] = '\0';
	return isnan(written) ? evaluation_absent(e, "work.app_write_bytes")
	                      : evaluation_missing(
					e, "the workload writes nothing; see the bytes per lookup");
}

double formula_per_app_write(struct evaluation *e, const struct metric *metric)
{
	return per_app_write(e, metric->of(e, metric));
}

/* From how many of the sampled pages were in one place. */
static double scaled_to_workload(struct evaluation *e, double pages)
{
	if (!doc_get(e->end, "residency.sampled"))
		return evaluation_absent(e, "residency");
	e->samples = doc_number(e->end, "residency.sampled");
	return pages == 0 ? 0 : round(pages / e->samples * doc_number(e->end, "residency.bytes"));
}

double formula_resident(struct evaluation *e, const struct metric *metric)
{
	const struct node_ids *nodes = &e->manifest->facts.tiers.nodes[metric->tier];
	double pages = 0;

	for_each(node, nodes->items, nodes->count)
		pages += reading_pages_on(e->end, *node);
	return scaled_to_workload(e, pages);
}

double formula_swapped(struct evaluation *e, UNUSED const struct metric *metric)
{
	return scaled_to_workload(e, doc_number(e->end, "residency.swapped"));
}

/* The causes are disjoint, and kernels keep adding to them. */
static double demoted_by_reclaim(struct evaluation *e, const char *vmstat)
{
	auto_free char *first = xasprintf("%s.pgdemote_kswapd", vmstat);
	double bytes = evaluation_pages(e, first);
	const char *key;
	json_t *value;

	json_object_foreach(doc_get(e->end, vmstat), key, value) {
		auto_free char *path = xasprintf("%s.%s", vmstat, key);

		if (text_after(key, "pgdemote_") && !text_equal(key, "pgdemote_kswapd"))
			bytes += evaluation_pages(e, path);
	}
	return bytes;
}

double formula_demoted_from(struct evaluation *e, const struct metric *metric)
{
	const struct node_ids *nodes = &e->manifest->facts.tiers.nodes[metric->tier];
	double bytes = 0;

	for_each(node, nodes->items, nodes->count) {
		auto_free char *vmstat = xasprintf("vmstat.nodes.%d", *node);

		bytes += demoted_by_reclaim(e, vmstat);
	}
	return bytes;
}

double formula_demote(struct evaluation *e, UNUSED const struct metric *metric)
{
	double bytes = demoted_by_reclaim(e, "vmstat") +
	               evaluation_change(e, "work.moved_down_bytes") +
	               evaluation_tally(e, "work.copied_down_bytes");

	for_each_mechanism(mechanism)
		if (mechanism->demoted_bytes)
			bytes += evaluation_tally(e, mechanism->demoted_bytes);
	return bytes;
}

double formula_promote(struct evaluation *e, UNUSED const struct metric *metric)
{
	double bytes = evaluation_pages(e, "vmstat.pgpromote_success") +
	               evaluation_change(e, "work.moved_up_bytes") +
	               evaluation_tally(e, "work.copied_up_bytes");

	for_each_mechanism(mechanism)
		if (mechanism->promoted_bytes)
			bytes += evaluation_tally(e, mechanism->promoted_bytes);
	return bytes;
}

double formula_migrate(struct evaluation *e, const struct metric *metric)
{
	/* True even of a kernel that has no tiering counters. */
	if (e->manifest->facts.platform.node_count == 1) {
		SET_METHOD(e, "the machine has one memory node");
		return 0;
	}
	return formula_demote(e, metric) + formula_promote(e, metric);
}

double formula_migrate_other(struct evaluation *e, const struct metric *metric)
{
	double copied = evaluation_tally(e, "work.copied_down_bytes") +
	                evaluation_tally(e, "work.copied_up_bytes");

	return at_least_zero(evaluation_pages(e, "vmstat.pgmigrate_success") -
	                     (formula_migrate(e, metric) - copied));
}

static bool has_drive(const struct evaluation *e)
{
	return e->manifest->facts.tiers.drive_count;
}

double formula_refill(struct evaluation *e, UNUSED const struct metric *metric)
{
	double bytes =
		evaluation_pages(e, "vmstat.pswpin") + evaluation_tally(e, "work.store_read_bytes");

	return has_drive(e) || bytes == 0 || doc_get(e->end, "work.store_log_bytes")
	               ? bytes
	               : evaluation_absent(e, "block");
}

/* Not over pswpout: a clean page is evicted without a write. Each came back, or is still out. */
double formula_return_share(struct evaluation *e, const struct metric *metric)
{
	double returned, still_out = formula_swapped(e, metric);

	if (e->manifest->facts.observed)
		return evaluation_missing(e, "the job's evictions began before it was observed");
	e->begin = e->trial->readings.start;
	returned = evaluation_pages(e, "vmstat.pswpin");
	if (evaluation_pages(e, "vmstat.pswpout") == 0)
		return evaluation_missing(e, "%s",
		                          doc_get(e->end, "work.store_slots")
		                                  ? "no page was swapped out"
		                                  : "nothing was evicted");
	return returned / (returned + still_out);
}

double formula_ssd_writes(struct evaluation *e, UNUSED const struct metric *metric)
{
	return evaluation_change(e, "block.write_bytes");
}

double formula_tiering_writes(struct evaluation *e, const struct metric *metric)
{
	double bytes = formula_ssd_writes(e, metric);
	const char *other = doc_get(e->end, "background")       ? "the background load"
	                    : doc_count(e->end, "work.foreign") ? "the program's own files"
	                    : doc_get(e->end, "checkpointed") ? "the samples that were saved to it"
	                                                      : NULL;

	if (!other)
		return bytes;
	SET_METHOD(e, "of the drive's writes only swap%s counts, and not %s",
	           doc_get(e->end, "work.store_log_bytes") ? " with the store's log" : "", other);
	return bytes - formula_other_writes(e, metric);
}

/* An observed job's orphans take their counts to init. A command's come to the worker. */
double formula_file_writes(struct evaluation *e, const struct metric *metric)
{
	e->lower_bound = e->manifest->facts.observed;
	SET_METHOD(e, "of its processes, and of the children that they waited for");
	return formula_change(e, metric);
}

double formula_waf_system(struct evaluation *e, const struct metric *metric)
{
	double bytes = evaluation_change(e, "work.app_write_bytes") + formula_migrate(e, metric) +
	               formula_refill(e, metric);

	e->method[0] = '\0';
	if (!has_drive(e) && evaluation_pages(e, "vmstat.pswpout") == 0 &&
	    !doc_get(e->end, "work.store_log_bytes"))
		SET_METHOD(e, "no drive is under test, and nothing was swapped");
	else
		bytes += formula_tiering_writes(e, metric);
	return per_app_write(e, bytes);
}

double formula_tlb_share(struct evaluation *e, UNUSED const struct metric *metric)
{
	double busy = evaluation_change(e, "tlb.busy_samples"),
	       lost = evaluation_change(e, "tlb.lost_samples");

	if (isnan(busy))
		return NAN;
	e->samples = busy;
	/*
	 * A timer cannot interrupt a CPU that is answering a flush, and arm64 inlines most of them.
	 * Even a PMU on x86 misses the interrupt's entry and exit, and the TLB misses that follow a
	 * flush.
	 */
	e->lower_bound = true;
	SET_METHOD(e, "%s call-chain samples on all CPUs; lower bound",
	           doc_text(e->end, "tlb.event"));
	if (busy < TLB_SAMPLES_MIN)
		return evaluation_missing(
			e, "only %.0f busy samples; measure for longer, or raise run.perf_hz",
			busy);
	if (lost > TLB_LOST_MAX * busy)
		return evaluation_missing(e, "%.0f samples were lost; lower run.perf_hz", lost);
	return evaluation_change(e, "tlb.flush_samples") / busy;
}

double formula_tlb_ns(struct evaluation *e, const struct metric *metric)
{
	double share = formula_tlb_share(e, metric),
	       period_ns = doc_number(e->end, "tlb.period_ns");
	double busy_ns =
		isnan(period_ns) ? evaluation_change(e, "cpu.busy_ns") : e->samples * period_ns;

	return share * busy_ns / evaluation_change(e, "work.lookups");
}

double formula_per_second(struct evaluation *e, const struct metric *metric)
{
	return metric->of(e, metric) * 1e9 / evaluation_change(e, "work.run_ns");
}

double formula_other_writes(struct evaluation *e, const struct metric *metric)
{
	return at_least_zero(formula_ssd_writes(e, metric) - evaluation_pages(e, "vmstat.pswpout") -
	                     evaluation_tally(e, "work.store_write_bytes"));
}

double formula_other_cpu(struct evaluation *e, UNUSED const struct metric *metric)
{
	/* A kernel thread that exits takes its time with it. */
	double kernel_ns =
		doc_number(e->end, "tasks.kernel_ns") - doc_number(e->begin, "tasks.kernel_ns");
	double other_ns = evaluation_change(e, "tasks.all_ns") -
	                  evaluation_change(e, "tasks.own_ns") - fmax(kernel_ns, 0) -
	                  evaluation_tally(e, "clients.cpu_ns");

	return at_least_zero(other_ns) / evaluation_change(e, "tasks.time_ns");
}

double formula_supervisor_share(struct evaluation *e, UNUSED const struct metric *metric)
{
	/* What a controller does in the supervisor is the policy's work. */
	double policy_ns = doc_get(e->end, "control") ? evaluation_change(e, "control.cpu_ns") : 0;

	return at_least_zero(evaluation_change(e, "supervisor_cpu_ns") - policy_ns) /
	       evaluation_change(e, "time_ns");
}
