#include "workloads/capacity/rows.h"

#include "base/units.h"
#include "workloads/capacity/curves.h"
#include "workloads/embedding/spec.h"
#include "workloads/stores/managed/layout.h"
#include "workloads/stores/managed/rehearsal.h"

/* What the kernel keeps for each page of a workload: its page table entry, and its state in swap.
 */
#define PAGE_TABLE_BYTES 10.0
#define SECTOR_BYTES 512.0
#define CLEANING_ITERATIONS 60

/* The largest in the table of docs/method/capacity.md. */
static const struct known_error paging_error = { 0.18, 0.33, 24 },
				managed_error = { 0.17, 0.34, 12 };

/* One grain's curves, and what the workload needs beside its rows. */
struct row_model {
	struct lru_curve lru;
	struct relative_curve floor, own;
	double unit_bytes, other_bytes;
	struct managed_needs needs;
};

static void model_free(void *state)
{
	lru_curve_free(&((struct row_model *)state)->lru);
	free(state);
}

/* `fast` and `all` are the shares of lookups that miss the fast tier, and both. */
static void set_shares(struct prediction *prediction, double fast, double all)
{
	double *shares = prediction->lookup.shares;

	shares[PLACE_SSD] = fmin(all, 1);
	shares[PLACE_FAST] = 1 - fmin(prediction->slow_bytes ? fmax(fast, all) : all, 1);
	shares[PLACE_SLOW] = fmax(1 - shares[PLACE_FAST] - shares[PLACE_SSD], 0);
}

static void set_floor(struct prediction *prediction, const struct row_model *model, double units)
{
	double all_memory = (double)(prediction->fast_bytes + prediction->slow_bytes);
	struct unit_traffic least =
		relative_curve_at(&model->floor, &model->lru, all_memory / model->unit_bytes);
	const struct history *history = &model->lru.history;

	prediction->floor_refill_bytes = least.refills * model->unit_bytes;
	prediction->floor_write_bytes = least.writes * model->unit_bytes;
	prediction->is_beyond_evidence = units > lru_curve_filled_units(&model->lru) &&
	                                 units < history->units * history->scale;
}

/* Memory is one LRU list of pages, whose recent end is the fast tier. */
static void predict_paging(const void *state, struct prediction *prediction)
{
	const struct row_model *model = state;
	const double page = model->unit_bytes, uses = model->lru.history.uses_per_lookup;
	const double fast_pages = ((double)prediction->fast_bytes - model->other_bytes) / page;
	const double pages = fast_pages + (double)prediction->slow_bytes / page;
	const struct unit_traffic traffic = lru_curve_at(&model->lru, pages);
	struct lookup_cost *lookup = &prediction->lookup;

	if (fast_pages <= 0) {
		prediction->obstacle = xasprintf("the page tables and buffers (%s) do not fit in "
		                                 "the fast tier; raise tiers.fast",
		                                 units_bytes(model->other_bytes).text);
		return;
	}
	set_shares(prediction, lru_curve_at(&model->lru, fast_pages).refills / uses,
	           traffic.refills / uses);
	set_floor(prediction, model, pages);
	lookup->ssd_waits = lookup->shares[PLACE_SSD];
	lookup->ssd_read_bytes = prediction->refill_bytes = traffic.refills * page;
	lookup->ssd_write_bytes = traffic.writes * page;
	/* A page comes back into the fast tier, and pushes another down. */
	lookup->migrated_bytes = prediction->slow_bytes ? prediction->refill_bytes : 0;
}

/* How much of a segment is still live when it is cleaned, if records die at an even rate. */
static double live_when_cleaned(double live_share)
{
	double live = 0;

	for (int i = 0; i < CLEANING_ITERATIONS; i++)
		live = exp(-(1 - live) / live_share);
	return live;
}

/* A row is read in whole sectors, and one of another size mostly straddles one more. */
static double row_read_bytes(double row_bytes)
{
	double common = SECTOR_BYTES;

	while (fmod(row_bytes, common) != 0)
		common /= 2;
	return row_bytes + SECTOR_BYTES - common;
}

static void add_log_traffic(struct prediction *prediction, const struct managed_layout *layout,
                            const struct managed_needs *needs, struct unit_traffic traffic)
{
	const double row = (double)layout->row_bytes,
		     segment_rows = (double)managed_segment_rows(layout);
	const double dirty_rows =
		(double)managed_slots(layout) * fmin(traffic.writes / traffic.refills, 1);
	const double live =
		live_when_cleaned(((double)layout->rows - dirty_rows) /
	                          ((double)(layout->shards * layout->segments) * segment_rows));
	const double appended = traffic.writes / (1 - live);
	const double shard_lookups = (double)needs->step_lookups / (double)layout->shards;
	const double shard_misses = traffic.refills * shard_lookups,
		     batches = shard_misses / (double)layout->reads;
	struct lookup_cost *lookup = &prediction->lookup;

	/* Cleaning reads a segment's row numbers, and then its live rows. */
	prediction->refill_bytes =
		(traffic.refills + appended * live) * row_read_bytes(row) +
		appended / segment_rows * row_read_bytes(segment_rows * sizeof(uint32_t));
	lookup->ssd_write_bytes = appended / segment_rows * (double)layout->segment_bytes;
	lookup->ssd_read_bytes =
		fmax(prediction->refill_bytes, traffic.refills * COSTS_READ_BYTES_MIN);
	lookup->ssd_waits = (batches > 1 ? batches + 0.5 : -expm1(-shard_misses)) / shard_lookups;
}

static void predict_managed(const void *state, struct prediction *prediction)
{
	const struct row_model *model = state;
	struct managed_needs needs = model->needs;
	struct managed_layout layout;
	struct unit_traffic traffic;
	double slots;

	managed_needs_give(&needs, prediction->fast_bytes, prediction->slow_bytes);
	prediction->obstacle = managed_lay_out(&needs, &layout);
	if (prediction->obstacle)
		return;
	slots = layout.segments ? (double)managed_slots(&layout) : INFINITY;
	traffic = relative_curve_at(&model->own, &model->lru, slots);
	set_shares(prediction,
	           relative_curve_at(&model->own, &model->lru,
	                             (double)(layout.shards * layout.fast_slots))
	                   .refills,
	           traffic.refills);
	set_floor(prediction, model, slots);
	prediction->refill_bytes = prediction->lookup.ssd_write_bytes = 0;
	if (traffic.refills > 0)
		add_log_traffic(prediction, &layout, &needs, traffic);
}

static int rehearse(struct row_model *model, const struct history *history, struct error *err)
{
	model->own = relative_curve_start(history);
	for (size_t i = 0; i < CURVE_SIZES; i++) {
		struct rehearsal rehearsal = {
			history->uses.items,
			history->uses.count,
			history->warm_count,
			history->seen_units,
			model->own.sizes[i],
			(uint64_t)ceil((double)model->needs.step_lookups / history->scale),
			model->needs.ahead,
		};

		if (rehearsal.slots < rehearsal_slots_min(rehearsal.ahead))
			continue;
		TRY(rehearsal_run(&rehearsal, err));
		relative_curve_set(&model->own, &model->lru, i, rehearsal.misses,
		                   rehearsal.dirty_evictions);
	}
	return 0;
}

static void note_method(struct predictor *predictor, const struct history *history,
                        const char *units)
{
	auto_free char *sample =
		round(history->scale) > 1
			? xasprintf("one in %s of its %s", units_count(round(history->scale)).text,
	                            units)
			: xasprintf("%s its %s", history->scale > 1 ? "most of" : "all", units);

	if (history->log_lookups)
		words_add(&predictor->notes,
		          "%s lookups of the log were simulated, on %s; the first half is used "
		          "only as a warm-up",
		          units_count((double)history->log_lookups).text, sample);
	else
		words_add(&predictor->notes,
		          "the access stream was simulated on %s, for %s lookups after a warm-up "
		          "of the same length",
		          sample, units_count(history->lookups * history->scale).text);
}

static int make_model(struct predictor *predictor, const struct history_request *request,
                      const struct workload_spec *spec, struct error *err)
{
	const bool is_paged = request->grain.page_bytes;
	struct row_model *model = predictor->state = xcalloc(1, sizeof(*model));
	CLEANUP(history_free) struct history history = { 0 };

	predictor->free = model_free;
	predictor->data_bytes = spec->bytes;
	model->unit_bytes = (double)use_grain_bytes(&request->grain);
	model->needs = managed_needs_of(spec, MANAGED_SEGMENT_BYTES);
	model->other_bytes = (double)spec->buffer_bytes + spec->step.scratch_bytes +
	                     PAGE_TABLE_BYTES * (double)spec->bytes / (double)page_size();
	predictor->overhead_bytes =
		(uint64_t)(is_paged ? model->other_bytes : managed_fixed_bytes(&model->needs));
	predictor->ample_bytes =
		is_paged ? spec->bytes + (uint64_t)model->other_bytes + 2 * page_size()
			 : managed_ample_bytes(&model->needs);

	TRY(history_record(&history, request, err));
	TRY(lru_curve_make(&model->lru, &history, err));
	TRY(relative_curve_of_floor(&model->floor, &model->lru, &history, err));
	predictor->evidence_bytes = lru_curve_filled_units(&model->lru) * model->unit_bytes;
	note_method(predictor, &history, is_paged ? "pages" : "rows");
	return is_paged ? 0 : rehearse(model, &history, err);
}

int predictors_of_rows(struct predictors *predictors, const struct workload_spec *recorded,
                       const struct capacity_section *options, struct error *err)
{
	CLEANUP(embedding_spec_free) struct embedding_spec own = { 0 };
	struct workload_spec spec = *recorded;
	struct history_request request = { .log_lookups_max = options->log_lookups,
		                           .is_exact = options->is_exact };
	struct predictor *paging = predictors_add(predictors, "paging", "kernel paging");
	struct predictor *managed = predictors_add(predictors, "managed", "the managed store");
	struct stream stream;

	TRY(embedding_spec_read_recorded(&own, recorded, err));
	spec.step = embedding_step(&own, spec.threads);
	stream = embedding_stream(&own);
	request.stream = &stream;
	request.generator = stream_is_sequential(&stream) ? NULL : &own.generator;
	request.grain = (struct use_grain){ embedding_row_bytes(&own), own.dim * sizeof(float),
		                            page_size() };

	paging->policy = "tpp";
	paging->policy_without_slow = "swap-only";
	paging->known_error = paging_error;
	paging->predict = predict_paging;
	TRY(make_model(paging, &request, &spec, err));

	request.grain.page_bytes = 0;
	managed->policy = managed->policy_without_slow = "managed";
	managed->known_error = managed_error;
	managed->predict = predict_managed;
	return make_model(managed, &request, &spec, err);
}
