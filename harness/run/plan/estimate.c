#include "run/plan/estimate.h"

#include "base/clock.h"
#include "base/units.h"

/* Nanoseconds on a fast server and on a slow one. docs/topics/safety.md quotes these. */
static const struct range touch_ns_per_byte = { 0.25, 2 }; /* for one thread */
static const struct range drive_ns_per_byte = { 0.5, 5 };
static const struct range lookup_ns = { 50, 500 };
static const double slow_fault_ns = 200e3;
static const struct range chore_ns = { 0.01e9, 1e9 }; /* trimming the balloons, or swapoff */

#define TOUCH_THREADS_MAX 16.0 /* more gain little: page faults contend */
#define FOREIGN_ASSUMED_NS (NS_PER_S * 3600)
#define DEADLINE_AUTO_MIN_NS (NS_PER_S * 24 * 3600)

/* What one trial of a cell has to work with. */
struct demand {
	double bytes, threads;
	double period_ns; /* the least that a step takes, by its rate or its compute time */
	struct range overflow_bytes; /* what does not fit in memory */
	struct workload_step step;
	double page_bytes;
};

static void add(struct range *sum, struct range each, double times)
{
	sum->least += each.least * times;
	sum->most += each.most * times;
}

static double knob_bytes(const struct plan_cell *cell, const char *knob)
{
	return strtod(policy_knob_value(&cell->cell->policy, knob) ?: "inf", NULL);
}

static struct demand demand_of(const struct plan *plan, const struct plan_cell *cell)
{
	const struct topology *topology = &plan->machine->topology;
	double memory = (double)plan_cell_memory_bytes(cell), slack = 0;
	double limit = fmin(knob_bytes(cell, "memory_high"), knob_bytes(cell, "memory_max"));
	struct demand demand = {
		.bytes = (double)workload_spec_memory_bytes(&cell->spec),
		.threads = (double)cell->spec.threads,
		.period_ns = fmax(1e9 / cell->spec.rate, (double)cell->spec.compute_ns),
		.step = cell->spec.step,
		.page_bytes = cell->spec.huge_pages == HUGE_PAGES_YES
		                      ? (double)topology->huge_page_bytes
		                      : (double)topology->page_bytes,
	};

	if (cell->cell->policy.traits & TRAIT_OWNS_MEMORY) {
		double absent =
			fmax((double)cell->spec.bytes - (double)cell->mechanisms.resident_bytes, 0);

		/* Each miss may write a row, and cleaning may write one more. */
		demand.page_bytes = 2 * demand.step.lookup_bytes;
		demand.overflow_bytes = (struct range){ absent, absent };
		return demand;
	}
	if (!plan->swap_bytes || cell->cell->type->is_probe)
		return demand;
	/* A workload can dip below the watermarks, and zswap can take any amount. */
	for_each_node(node, topology)
		slack += (double)node->watermark_gap_bytes;
	if (!plan_cell_has(plan, cell, "zswap_enabled"))
		demand.overflow_bytes.least = fmax(demand.bytes - fmin(memory + slack, limit), 0);
	demand.overflow_bytes.most = cell->cell->policy.traits & TRAIT_EVICTS_PAGES
	                                     ? demand.bytes
	                                     : fmax(demand.bytes - fmin(memory, limit), 0);
	return demand;
}

/* The fill writes out what does not fit. The checksum reads it back, and may push out as much. */
static struct cost sweep_cost(const struct demand *demand, bool writes_for_sure)
{
	struct cost cost = { .write_bytes = { writes_for_sure ? demand->overflow_bytes.least : 0,
		                              demand->overflow_bytes.most } };

	add(&cost.ns, touch_ns_per_byte, demand->bytes / fmin(demand->threads, TOUCH_THREADS_MAX));
	add(&cost.ns, drive_ns_per_byte, demand->overflow_bytes.most);
	return cost;
}

/* At best all lookups are in memory. At worst they are uniform, and each miss writes a page. */
static struct cost steps_cost(const struct demand *demand, double steps)
{
	const struct workload_step *step = &demand->step;
	double misses = steps * step->lookups * demand->overflow_bytes.most / demand->bytes *
	                ceil(step->lookup_bytes / demand->page_bytes);
	struct cost cost = { .write_bytes = { steps * step->swapped_bytes,
		                              steps * step->swapped_bytes +
		                                      misses * demand->page_bytes } };

	add(&cost.ns, lookup_ns, steps * step->lookups / demand->threads);
	add(&cost.ns, touch_ns_per_byte,
	    steps * step->copied_bytes / fmin(demand->threads, TOUCH_THREADS_MAX));
	add(&cost.ns, drive_ns_per_byte, 2 * steps * step->swapped_bytes);
	cost.ns.most += misses * slow_fault_ns / demand->threads;
	cost.ns = (struct range){ fmax(cost.ns.least, steps * demand->period_ns),
		                  fmax(cost.ns.most, steps * demand->period_ns) };
	return cost;
}

static struct cost training_cost(const struct demand *demand, uint64_t steps, struct range ns)
{
	bool swaps = demand->overflow_bytes.most > 0 || demand->step.swapped_bytes > 0;
	struct cost cost = { ns, { 0, swaps ? ns.most / drive_ns_per_byte.least : 0 } };

	if (ns.most == 0)
		cost = steps_cost(demand, (double)steps);
	/* Without updates, a page is written once: after the fill has dirtied it. */
	if (!demand->step.writes)
		cost.write_bytes.most = fmin(cost.write_bytes.most, demand->bytes);
	return cost;
}

/* Nothing is known of it but its timeout. Its own files are left out. */
static void add_foreign(struct estimate *estimate, const struct plan *plan,
                        const struct plan_cell *cell, double trials)
{
	double ns = (double)(cell->spec.timeout_ns ?: FOREIGN_ASSUMED_NS);

	add(&estimate->stages[STAGE_MEASURE].ns, (struct range){ 0, ns }, trials);
	add(&estimate->stages[STAGE_MEASURE].write_bytes,
	    (struct range){ 0, plan->swap_bytes ? ns / drive_ns_per_byte.least : 0 }, trials);
}

static void add_phases(struct estimate *estimate, const struct plan *plan,
                       const struct plan_cell *cell, double trials)
{
	const struct run_section timing = plan_cell_timing(plan, cell), *run = &timing;
	const struct demand demand = demand_of(plan, cell);
	double warmup_max = (double)run->warmup_max_ns, window = (double)run->duration_ns;

	struct range warmup =
		run->warmup_ns == OPTION_AUTO
			? (struct range){ fmin(4 * (double)run->interval_ns, warmup_max),
		                          warmup_max }
			: (struct range){ (double)run->warmup_ns, (double)run->warmup_ns };
	const struct cost costs[STAGES] = {
		[STAGE_BALLOON] = { plan_held_bytes(plan, cell) ? chore_ns : (struct range){ 0 } },
		[STAGE_FILL] = sweep_cost(&demand, true),
		[STAGE_WARMUP] = training_cost(&demand, run->warmup_steps, warmup),
		[STAGE_MEASURE] =
			training_cost(&demand, run->steps, (struct range){ window, window }),
		[STAGE_CHECKSUM] = sweep_cost(&demand, false),
		/* The worker is gone by then, so none of its pages has to be read back. */
		[STAGE_SWAPOFF] = { plan->swap_bytes ? chore_ns : (struct range){ 0 } },
	};

	for (size_t s = 0; s < STAGES; s++) {
		add(&estimate->stages[s].ns, costs[s].ns, trials);
		add(&estimate->stages[s].write_bytes, costs[s].write_bytes, trials);
	}
	if (plan->swap_bytes)
		estimate->stages[STAGE_MEASURE].write_bytes.most +=
			trials * window * (double)cell->spec.pageout_bytes_per_s / 1e9;
}

static void add_file(struct estimate *estimate, enum stage stage, double bytes)
{
	add(&estimate->stages[stage].ns, drive_ns_per_byte, bytes);
	add(&estimate->stages[stage].write_bytes, (struct range){ bytes, bytes }, 1);
}

/* The most that fio writes in some time. */
static double fio_write_bytes(const struct fio_job *job, double ns)
{
	if (!fio_job_writes(job))
		return 0;
	return fmin(ns / drive_ns_per_byte.least,
	            ns / 1e9 * (double)(job->rate_bytes_per_s ?: UINT64_MAX));
}

static void add_fio(struct estimate *estimate, const struct workload_spec *spec, double trials)
{
	struct cost *measure = &estimate->stages[STAGE_MEASURE];
	double ns = trials * (double)spec->duration_ns;

	if (!spec->duration_ns) {
		add_file(estimate, STAGE_MEASURE, trials * (double)spec->file_bytes);
		return;
	}
	add(&measure->ns, (struct range){ ns, ns }, 1);
	measure->write_bytes.most += fio_write_bytes(spec->fio, ns);
}

static double store_fill_bytes(const struct plan_cell *cell)
{
	double absent = (double)cell->spec.bytes - (double)cell->mechanisms.resident_bytes;

	return cell->spec.step.writes ? (double)cell->mechanisms.file_bytes - absent
	                              : (double)cell->mechanisms.resident_bytes;
}

static void add_trials(struct estimate *estimate, const struct plan *plan,
                       const struct plan_cell *cell, double trials)
{
	add_file(estimate, STAGE_FILL, trials * (double)cell->spec.file_bytes);
	/* Beyond the rows that are not in memory, a store writes the rest, or its whole file. */
	if (cell->mechanisms.fills_file)
		add_file(estimate, STAGE_FILL, trials * store_fill_bytes(cell));
	if (cell->spec.fio)
		add_fio(estimate, &cell->spec, trials);
	else if (cell->cell->type->is_foreign)
		add_foreign(estimate, plan, cell, trials);
	else
		add_phases(estimate, plan, cell, trials);
}

static void add_background(struct estimate *estimate, const struct fio_job *job)
{
	add_file(estimate, STAGE_FILL, (double)job->file_bytes);
	for_each(stage, estimate->stages, STAGES)
		stage->write_bytes.most += fio_write_bytes(job, stage->ns.most);
}

/* If no cell gets more than `trials_each`. */
static struct estimate estimate_of_trials(const struct plan *plan, uint64_t trials_each)
{
	auto_free double *trials = xcalloc(plan->profile->cell_count, sizeof(*trials));
	double threads = fmin((double)plan->machine->topology.cpu_count, TOUCH_THREADS_MAX),
	       held = 0;
	struct estimate estimate = { 0 };

	for (size_t i = 0; i < plan->trial_count; i++) {
		double next = (double)plan_held_bytes(plan, &plan->cells[plan->trials[i].cell]);

		add(&estimate.stages[STAGE_BALLOON].ns, touch_ns_per_byte,
		    fmax(next - held, 0) / threads);
		held = next;
		trials[plan->trials[i].cell] += plan->trials[i].number < trials_each;
	}
	for (size_t i = 0; i < plan->profile->cell_count; i++)
		if (trials[i] > 0)
			add_trials(&estimate, plan, &plan->cells[i], trials[i]);
	if (plan->profile->background)
		add_background(&estimate, plan->profile->background);
	for_each(stage, estimate.stages, STAGES) {
		add(&estimate.total.ns, stage->ns, 1);
		add(&estimate.total.write_bytes, stage->write_bytes, 1);
	}
	return estimate;
}

static void take_least(struct cost *cost, const struct cost *least)
{
	cost->ns.least = least->ns.least;
	cost->write_bytes.least = least->write_bytes.least;
}

struct estimate estimate_plan(const struct plan *plan)
{
	struct estimate fewest = estimate_of_trials(plan, plan->profile->run.trials);
	struct estimate estimate = estimate_of_trials(plan, plan->profile->run.trials_max);

	for (size_t s = 0; s < STAGES; s++)
		take_least(&estimate.stages[s], &fewest.stages[s]);
	take_least(&estimate.total, &fewest.total);
	return estimate;
}

uint64_t estimate_deadline_ns(const struct plan *plan)
{
	if (plan->profile->run.deadline_ns != OPTION_AUTO)
		return plan->profile->run.deadline_ns;
	return (uint64_t)fmin(fmax(2 * estimate_plan(plan).total.ns.most, DEADLINE_AUTO_MIN_NS),
	                      0x1p62);
}

int estimate_check_budget(const struct plan *plan, uint64_t spent_bytes, struct error *err)
{
	double least = estimate_plan(plan).total.write_bytes.least + (double)spent_bytes,
	       budget = (double)plan->profile->run.write_budget_bytes;

	if (least <= budget)
		return 0;
	(void)fail_host(err,
	                "the run cannot fit its write budget of %s: it must write at least %s%s",
	                units_bytes(budget).text, units_bytes(least).text,
	                spent_bytes ? ", counting what it has written so far" : "");
	return with_remedy(err, "raise run.write_budget, or lower workload.size or run.trials");
}
