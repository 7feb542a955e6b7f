/* Ranks the policies of each workload and sweep point, only as far as their trials tell them apart.
 */
#include "reports/analysis/run/run.h"
#include "reports/analysis/stats.h"

#define SIGNIFICANCE 0.05 /* over all pairs of a group together */
#define SMALLEST_GAP 0.02

const struct metric *topic_metric(enum topic topic)
{
	static const char *const names[] = {
		[TOPIC_WRITES] = "waf_system",
		[TOPIC_SPEED] = "lookups_per_s",
		[TOPIC_REFILLS] = "ssd_refill_bytes_per_lookup",
		[TOPIC_SWAP] = "swap_out_bytes",
	};

	return metric_find(names[topic]);
}

static bool is_real(const struct summary_metric *entry)
{
	return !isnan(entry->median) && !entry->emulated;
}

struct span span_of_valid_cells(const struct summary *summary, const char *metric)
{
	struct span span = { NAN, NAN };

	for_each(cell, summary->cells, summary->cell_count) {
		const struct summary_metric *entry = cell_metric(cell, metric);

		if (cell_is_valid(cell) && is_real(entry))
			span = (struct span){ fmin(span.low, entry->median),
				              fmax(span.high, entry->median) };
	}
	return span;
}

static bool all_have(const struct finding *finding, enum topic topic)
{
	for (size_t i = 0; i < finding->cell_count; i++)
		if (!is_real(cell_metric(finding->cells[i], topic_metric(topic)->name)))
			return false;
	return finding->cell_count;
}

static int best_first(const void *a, const void *b, void *context)
{
	const struct metric *metric = context;
	double x = cell_median(*(const struct summary_cell *const *)a, metric->name),
	       y = cell_median(*(const struct summary_cell *const *)b, metric->name);

	return ((x > y) - (x < y)) * (metric->better == BETTER_HIGHER ? -1 : 1);
}

static void sort_by(struct finding *finding, enum topic topic)
{
	finding->topic = topic;
	qsort_r(finding->cells, finding->cell_count, sizeof(*finding->cells), best_first,
	        (void *)topic_metric(topic));
}

static bool are_distinct(const struct finding *finding, size_t i, size_t j)
{
	const char *metric = topic_metric(finding->topic)->name;
	const struct summary_metric *a = cell_metric(finding->cells[i], metric),
				    *b = cell_metric(finding->cells[j], metric);
	auto_sample struct sample of_a = sample_of(a->values.items, a->values.count);
	auto_sample struct sample of_b = sample_of(b->values.items, b->values.count);
	double pairs = (double)(finding->cell_count * (finding->cell_count - 1)) / 2;

	return stats_welch_p(&of_a, &of_b) < SIGNIFICANCE / pairs &&
	       fabs(a->median - b->median) > SMALLEST_GAP * fmin(a->median, b->median);
}

/* The end of the rank that starts at `first`: all before it are distinct from all after it. */
static size_t rank_end(const struct finding *finding, size_t first)
{
	size_t end = first + 1;

	for (size_t i = first; i < end; i++)
		for (size_t j = end; j < finding->cell_count; j++)
			if (!are_distinct(finding, i, j))
				end = j + 1;
	return end;
}

static bool has_order(const struct finding *finding)
{
	return rank_end(finding, 0) < finding->cell_count;
}

/* Policies that tie on writes, as all do when the tables fit, may still differ in speed. */
static void break_tie_by_speed(struct finding *finding)
{
	size_t bytes = finding->cell_count * sizeof(*finding->cells);
	auto_free const struct summary_cell **cells =
		memcpy(xcalloc(1, bytes), finding->cells, bytes);
	struct finding by_speed = { .cells = cells, .cell_count = finding->cell_count };

	sort_by(&by_speed, TOPIC_SPEED);
	finding->tied_on_writes = has_order(&by_speed);
	if (finding->tied_on_writes)
		sort_by(finding, TOPIC_SPEED);
}

static void add_ranks(struct finding *finding)
{
	for (size_t i = 0; i < finding->cell_count;) {
		struct words *rank = APPEND(finding->ranks, finding->rank_count);

		for (size_t end = rank_end(finding, i); i < end; i++)
			words_add(rank, "%s", finding->cells[i]->facts.policy ?: "");
	}
}

/* Even where no order holds overall, some pairs may be told apart. */
static void add_leads(struct finding *finding)
{
	for (size_t i = 0; i < finding->cell_count; i++)
		for (size_t j = i + 1; j < finding->cell_count; j++)
			if (are_distinct(finding, i, j))
				*APPEND(finding->leads, finding->lead_count) =
					(struct lead){ finding->cells[i], finding->cells[j] };
}

/* By the first topic that all of its cells have a figure for. */
static void rank_cells(struct finding *finding)
{
	enum topic topic = TOPIC_WRITES;

	while (topic < TOPIC_COUNT && !all_have(finding, topic))
		topic++;
	if (topic == TOPIC_COUNT)
		return;
	sort_by(finding, topic);
	if (topic == TOPIC_WRITES && !has_order(finding) && all_have(finding, TOPIC_SPEED))
		break_tie_by_speed(finding);

	finding->metric = xstrdup(topic_metric(finding->topic)->name);
	add_ranks(finding);
	if (finding->rank_count == 1)
		add_leads(finding);
}

void rank_policies(struct summary *summary)
{
	for_each_group(first, summary) {
		struct finding *finding = APPEND(summary->findings, summary->finding_count);
		size_t group_size = summary_group_size(summary, first);

		finding->group = first;
		finding->workload = text_copy(first->facts.workload);
		finding->params = json_incref(first->facts.params);
		for_each(cell, first, group_size)
			if (cell_is_valid(cell))
				*APPEND(finding->cells, finding->cell_count) = cell;
		rank_cells(finding);
	}
}
