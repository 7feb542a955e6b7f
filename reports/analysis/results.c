#include "reports/analysis/results.h"

static json_t *write_metric_name(const void *metric)
{
	return json_string(((const struct metric *)metric)->name);
}

const struct schema metric_name_schema = { sizeof(struct metric), .write = write_metric_name };

/* clang-format off */
#define SCHEMA_OWNER struct summary_cell
static const struct schema identity_schema = SCHEMA(
	FIELD_AS("workload", facts.workload), FIELD_AS("policy", facts.policy),
	FIELD_AS("params", facts.params));
#undef SCHEMA_OWNER

#define SCHEMA_OWNER struct result_cell
const struct schema result_cell_schema = SCHEMA(
	FIELD(name), FIELD_POINTER("", summary, identity_schema));
#undef SCHEMA_OWNER
/* clang-format on */

static void empty_if_missing(char **text)
{
	*text = *text ?: xstrdup("");
}

/* Its own name, or one made of its parts. */
static char *name_of(const struct cell_facts *cell)
{
	char *name;
	const char *key;
	json_t *value;

	if (cell->name && *cell->name)
		return text_flatten(xstrdup(cell->name));
	name = xasprintf("%s, %s", cell->policy, cell->workload);
	json_object_foreach(cell->params, key, value) {
		auto_free char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));

		text_append(&name, ", ", "%s=%s", key, text);
	}
	return text_flatten(name);
}

char *result_point(const char *workload, const json_t *params)
{
	auto_free char *text =
		json_dumps(params, JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(15));

	return xasprintf("%s\n%s", workload, text ?: "{}");
}

static void add_cell(struct result *result, struct summary_cell *summary)
{
	struct result_cell *cell = APPEND(result->cells, result->cell_count);

	empty_if_missing(&summary->facts.workload);
	empty_if_missing(&summary->facts.policy);
	empty_if_missing(&summary->workload_id);
	cell->summary = summary;
	cell->name = name_of(&summary->facts);
	cell->point = result_point(summary->facts.workload, summary->facts.params);
	cell->key = xasprintf("%s\n%s", summary->facts.policy, cell->point);
	cell->path = result->path;
	cell->costs = result->summary.run.costs;
	cell->is_emulated = result->summary.run.platform.emulated;
	/* The run decides this, so that no emulated time can gate for want of its mark. */
	for_each(figure, summary->metrics.items, summary->metrics.count)
		figure->emulated = figure->metric->timed && cell->is_emulated;
}

struct result *results_add(struct results *results, const char *path, struct summary *summary)
{
	struct result *result = APPEND(results->items, results->count);
	struct run_facts *run = &result->summary.run;

	result->path = doc_clean_text(xstrdup(path));
	result->summary = *summary;
	*summary = (struct summary){ 0 };
	empty_if_missing(&run->platform.hostname);
	empty_if_missing(&run->platform.kernel);
	empty_if_missing(&run->platform.boot_id);
	empty_if_missing(&run->label);
	empty_if_missing(&run->started);
	for_each(cell, result->summary.cells, result->summary.cell_count)
		add_cell(result, cell);
	return result;
}

static int oldest_first(const void *a, const void *b)
{
	const struct result *x = a, *y = b;

	return strcmp(x->summary.run.started, y->summary.run.started)
	               ?: strverscmp(x->path, y->path);
}

void results_sort(struct results *results)
{
	if (results->count)
		qsort(results->items, results->count, sizeof(*results->items), oldest_first);
}

void results_free(struct results *results)
{
	for_each(result, results->items, results->count) {
		for_each(cell, result->cells, result->cell_count) {
			free(cell->name);
			free(cell->point);
			free(cell->key);
		}
		free(result->cells);
		free(result->path);
		free(result->link);
		free(result->comparison_link);
		free(result->problem);
		summary_free(&result->summary);
	}
	free(results->items);
	*results = (struct results){ 0 };
}

bool results_are_same(const struct result *a, const struct result *b)
{
	return text_equal(a->path, b->path) ||
	       (text_equal(a->summary.run.started, b->summary.run.started) &&
	        a->summary.run.duration_ns == b->summary.run.duration_ns);
}

const struct result_cell *result_find_cell(const struct result *result,
                                           const struct result_cell *like)
{
	for (size_t i = result->cell_count; i-- > 0;)
		if (text_equal(result->cells[i].key, like->key))
			return &result->cells[i];
	return NULL;
}

bool result_cell_is_valid(const struct result_cell *cell)
{
	return cell && cell_is_valid(cell->summary);
}

bool result_cell_is_like(const struct result_cell *cell, const struct result_cell *model)
{
	return result_cell_is_valid(cell) && cell->is_emulated == model->is_emulated &&
	       text_equal(cell->summary->workload_id, model->summary->workload_id);
}

struct sample result_cell_values(const struct result_cell *cell, const struct metric *metric)
{
	const struct summary_metric *figure = cell_metric(cell->summary, metric->name);
	struct sample trials = sample_of(figure->values.items, figure->values.count);

	return trials.count ? trials : sample_of(&figure->median, 1);
}
