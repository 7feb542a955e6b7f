#include "reports/analysis/fleet/survey.h"

#define PEERS_MIN 4
#define OUTLIER_DEVIATIONS_MIN 3.5
#define OUTLIER_SHARE_MIN 0.05
#define NORMAL_FREEDOM 5000

/* The hosts that ran one cell with the same workload as most did. */
struct peers {
	const struct result_cell **cells; /* for each host; NULL unless it is one of them */
	const struct result_cell *model;  /* the first */
	size_t count;
};

/* jansson's objects serve as hash tables, here and below. */
static uint64_t count_of(const json_t *counts, const char *key)
{
	return doc_count(json_object_get(counts, key), "");
}

/* A host goes by its host name or, where it has none or shares it, by its folder. */
static void add_hosts(struct fleet *fleet, const struct results *results)
{
	auto_json json_t *uses = json_object();

	for_each(result, results->items, results->count)
		doc_add_count(uses, result->summary.run.platform.hostname, 1);
	for_each(result, results->items, results->count) {
		struct host *host = APPEND(fleet->hosts, fleet->host_count);
		const char *name = result->summary.run.platform.hostname;

		*host = (struct host){ result, .kernel = result->summary.run.platform.kernel,
			               .outcome = outcome_of(result) };
		if (!*name || count_of(uses, name) > 1)
			name = text_last_part(result->path);
		if (fleet->is_redacted) {
			host->name = xasprintf("host %zu", fleet->host_count);
		} else {
			host->name = xstrdup(name);
			host->path = result->path;
			host->link = result->link;
		}
	}
}

/* Sizes may differ where no figure is compared, as integrity's does with the free memory. */
static char *kind_of_work(const struct result_cell *cell, const struct gate *gate)
{
	const char *workload = "";

	for_each(metric, gate->metrics, gate->metric_count)
		if (gate_covers(gate, cell->summary, *metric))
			workload = cell->summary->workload_id;
	return xasprintf("%s %d", workload, cell->is_emulated);
}

/* A host is held to the workload that most ran, as figures of another say nothing of it. */
static struct peers find_peers(const struct fleet *fleet, const struct result_cell *like,
                               const struct gate *gate)
{
	struct peers peers = { xcalloc(fleet->host_count, sizeof(*peers.cells)), like };
	auto_json json_t *counts = json_object();
	auto_words struct words kinds = { 0 };
	const char *most = "";

	for (size_t i = 0; i < fleet->host_count; i++) {
		const struct result_cell *cell = result_find_cell(fleet->hosts[i].result, like);
		auto_free char *kind = result_cell_is_valid(cell) ? kind_of_work(cell, gate) : NULL;

		peers.cells[i] = kind ? cell : NULL;
		words_add(&kinds, "%s", kind ?: "");
		doc_add_count(counts, kinds.items[i], kind != NULL);
	}
	for (size_t i = 0; i < fleet->host_count; i++) {
		if (count_of(counts, kinds.items[i]) > peers.count) {
			most = kinds.items[i];
			peers.model = peers.cells[i];
			peers.count = count_of(counts, most);
		}
	}
	for (size_t i = 0; i < fleet->host_count; i++)
		if (!text_equal(kinds.items[i], most))
			peers.cells[i] = NULL;
	return peers;
}

/* Whether a cell has a metric or, for NULL, whether a policy that sets knobs acted. */
static bool has_figure(const struct result_cell *cell, const struct metric *metric)
{
	if (metric)
		return !isnan(result_cell_median(cell, metric));
	return cell->summary->acted || !json_object_size(cell->summary->facts.knobs);
}

static void doubt_those_without(struct fleet *fleet, const struct peers *peers,
                                const struct metric *metric)
{
	struct trouble cause = { metric ? TROUBLE_LACKS_METRIC : TROUBLE_DID_NOTHING,
		                 .model = peers->model, .metric = metric };
	size_t count = 0;

	for_each(cell, peers->cells, fleet->host_count)
		count += *cell && has_figure(*cell, metric);
	for (size_t i = 0; 2 * count > peers->count && i < fleet->host_count; i++)
		if (peers->cells[i] && !has_figure(peers->cells[i], metric))
			outcome_worsen(&fleet->hosts[i].outcome, VERDICT_NOT_JUDGED, cause);
}

static void add_figure(struct fleet *fleet, const struct peers *peers, const struct gate *gate,
                       const struct metric *metric)
{
	struct figure figure = { .metric = metric };
	auto_sample struct sample deviations = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < fleet->host_count; i++) {
		const struct result_cell *cell = peers->cells[i];
		auto_sample struct sample trials = { 0 };

		if (!cell || !gate_covers(gate, cell->summary, metric))
			continue;
		figure.name = figure.name ?: cell->name;
		*APPEND(figure.hosts, count) = i;
		*APPEND(figure.values.items, figure.values.count) =
			result_cell_median(cell, metric);
		trials = result_cell_values(cell, metric);
		if (trials.count > 1)
			sample_add(&deviations,
			           sqrt(stats_estimate(&trials).variance * (double)trials.count));
	}
	sample_sort(&deviations);
	figure.trial_deviation = sample_median(&deviations);
	if (count)
		*APPEND(fleet->figures, fleet->figure_count) = figure;
}

static void survey_cell(struct fleet *fleet, const struct result_cell *like,
                        const struct gate *gate)
{
	struct peers peers = find_peers(fleet, like, gate);

	/* A host whose card is gone skips the cells that need it, and must not pass for that. */
	for (size_t i = 0; 2 * peers.count >= fleet->host_count && i < fleet->host_count; i++)
		if (!peers.cells[i])
			outcome_worsen(
				&fleet->hosts[i].outcome, VERDICT_NOT_JUDGED,
				(struct trouble){ TROUBLE_LACKS_CELL, .model = peers.model });
	doubt_those_without(fleet, &peers, NULL);
	for_each(metric, gate->metrics, gate->metric_count) {
		doubt_those_without(fleet, &peers, *metric);
		add_figure(fleet, &peers, gate, *metric);
	}
	free(peers.cells);
}

static struct standing standing_of(const struct fleet *fleet, const struct figure *figure,
                                   size_t at)
{
	double value = figure->values.items[at], gap = value - figure->median;

	return (struct standing){ fleet->hosts[figure->hosts[at]].name,
		                  figure->name,
		                  { figure->metric, figure->median, value,
		                    gap / fabs(figure->median),
		                    gate_verdict(figure->metric, gap, gap, 0) },
		                  .host_index = figure->hosts[at] };
}

/* A few hosts may agree by luck, so their spread is taken to be no less than one host's trials'. */
static void find_outliers(struct fleet *fleet, struct figure *figure, const struct gate *gate,
                          double deviations)
{
	auto_sample struct sample values = sample_of(figure->values.items, figure->values.count);
	double median = sample_median(&values);
	double spread = fmax(stats_robust_deviation(&values, median), figure->trial_deviation);
	double least =
		fmax(OUTLIER_SHARE_MIN * fabs(median), gate_margin(gate, figure->metric, median));

	figure->median = median;
	for (size_t i = 0; values.count >= PEERS_MIN && i < values.count; i++) {
		struct host *host = &fleet->hosts[figure->hosts[i]];
		struct standing outlier = standing_of(fleet, figure, i);

		if (fabs(outlier.move.after - median) <= fmax(deviations * spread, least))
			continue;
		outlier.is_outlier = true;
		*APPEND(host->outliers, host->outlier_count) = outlier;
		*APPEND(fleet->outliers, fleet->outlier_count) = outlier;
	}
}

/* A synchronous job goes no faster than its slowest host, and waits for every host's slow steps. */
static void find_straggler(struct fleet *fleet, const struct figure *figure)
{
	const double *values = figure->values.items;
	bool is_rate = figure->metric == metric_find("lookups_per_s");
	size_t worst = 0;

	if (figure->values.count < 2 || !(is_rate || figure->metric == metric_find("step_p99_ns")))
		return;
	for (size_t i = 1; i < figure->values.count; i++)
		if ((values[i] < values[worst]) == is_rate)
			worst = i;
	*APPEND(fleet->stragglers, fleet->straggler_count) = standing_of(fleet, figure, worst);
}

static void conclude(struct fleet *fleet)
{
	const uint64_t *counts = fleet->counts;

	for_each(host, fleet->hosts, fleet->host_count) {
		fleet->counts[host->outcome.grade]++;
		fleet->outlying_hosts += host->outlier_count > 0;
	}
	if (counts[GRADE_FAIL] || counts[GRADE_ERROR] || counts[GRADE_MISSING])
		fleet->verdict = VERDICT_FAIL;
	else if (counts[GRADE_NOT_JUDGED])
		fleet->verdict = VERDICT_NOT_JUDGED;
	else
		fleet->verdict =
			counts[GRADE_WARN] || fleet->outlying_hosts ? VERDICT_WARN : VERDICT_PASS;
}

void fleet_survey(const struct results *results, const struct gate *gate, bool redacts,
                  struct fleet *fleet)
{
	auto_json json_t *surveyed = json_object();
	double tests, deviations;

	*fleet = (struct fleet){ .format = 1, .is_redacted = redacts };
	add_hosts(fleet, results);
	for_each(result, results->items, results->count) {
		for_each(cell, result->cells, result->cell_count) {
			if (!result_cell_is_valid(cell) || count_of(surveyed, cell->key))
				continue;
			doc_add_count(surveyed, cell->key, 1);
			survey_cell(fleet, cell, gate);
		}
	}
	tests = (double)(fleet->host_count * MAX(fleet->figure_count, 1));
	deviations =
		fmax(OUTLIER_DEVIATIONS_MIN, stats_t_critical(GATE_ALPHA / tests, NORMAL_FREEDOM));
	for_each(figure, fleet->figures, fleet->figure_count) {
		find_outliers(fleet, figure, gate, deviations);
		find_straggler(fleet, figure);
	}
	conclude(fleet);
}
