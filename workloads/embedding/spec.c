#include "workloads/embedding/spec.h"

#include <math.h>

#define READER_BYTES 1e6 /* of a log that is replayed */

#include "base/text.h"

static const char *const distributions[] = { "uniform", "zipf", "reuse", "trace", NULL };
static const char *const optimizers[] = { "sgd", "adagrad", "adam", NULL };

static int position_of(const char *const *names, const char *name)
{
	for (int i = 0; names[i]; i++)
		if (text_equal(names[i], name))
			return i;
	return 0;
}

void embedding_spec_add_table(struct embedding_spec *spec, uint64_t rows, uint64_t bag)
{
	*APPEND(spec->tables, spec->table_count) =
		(struct table){ rows, bag, spec->rows, spec->sample_lookups };
	spec->rows += rows;
	spec->sample_lookups += bag;
}

json_t *embedding_spec_to_json(const struct embedding_spec *spec)
{
	json_t *data = json_object();

	doc_set_count(data, "generator", EMBEDDING_GENERATOR_VERSION);
	doc_set_count(data, "seed", spec->seed);
	doc_set_count(data, "dim", spec->dim);
	doc_set_count(data, "batch", spec->batch);
	doc_set_text(data, "optimizer", "%s", optimizers[spec->optimizer]);
	doc_set_number(data, "update_ratio", spec->update_ratio);
	doc_set_text(data, "distribution", "%s", distributions[spec->distribution]);
	if (spec->distribution == DISTRIBUTION_ZIPF)
		doc_set_number(data, "alpha", spec->alpha);
	if (spec->distribution == DISTRIBUTION_REUSE) {
		doc_set_count(data, "reuse_window", spec->reuse_window);
		for (size_t b = 0; b < REUSE_BINS; b++)
			json_array_append_new(doc_array(data, "reuse_shares"),
			                      doc_new_number(spec->reuse_shares[b]));
	}
	if (spec->packed)
		doc_set_text(data, "layout", "packed");
	if (spec->phase_steps) {
		doc_set_count(data, "phase_steps", spec->phase_steps);
		doc_set_number(data, "drift", spec->drift);
	}
	for (size_t t = 0; t < spec->table_count; t++) {
		json_array_append_new(doc_array(data, "rows"),
		                      json_integer((json_int_t)spec->tables[t].rows));
		json_array_append_new(doc_array(data, "bag"),
		                      json_integer((json_int_t)spec->tables[t].bag));
	}
	return data;
}

void embedding_spec_from_json(struct embedding_spec *spec, const json_t *data)
{
	const json_t *rows = doc_get(data, "rows"), *bags = doc_get(data, "bag");

	*spec = (struct embedding_spec){
		.seed = doc_count(data, "seed"),
		.dim = doc_count(data, "dim"),
		.batch = doc_count(data, "batch"),
		.optimizer = (enum optimizer)position_of(optimizers, doc_text(data, "optimizer")),
		.update_ratio = doc_number(data, "update_ratio"),
		.distribution = (enum distribution)position_of(distributions,
		                                               doc_text(data, "distribution")),
		.alpha = doc_number(data, "alpha"),
		.reuse_window = doc_count(data, "reuse_window") ?: REUSE_WINDOW_DEFAULT,
		.packed = text_equal(doc_text(data, "layout"), "packed"),
		.phase_steps = doc_count(data, "phase_steps"),
		.drift = doc_number(data, "drift"),
	};
	for (size_t b = 0; b < REUSE_BINS; b++)
		spec->reuse_shares[b] =
			json_number_value(json_array_get(doc_get(data, "reuse_shares"), b));
	for (size_t t = 0; t < json_array_size(rows); t++)
		embedding_spec_add_table(spec, doc_count_at(rows, t), doc_count_at(bags, t));
}

void embedding_spec_free(struct embedding_spec *spec)
{
	free(spec->tables);
	*spec = (struct embedding_spec){ 0 };
}

double embedding_scratch_bytes(const struct embedding_spec *spec, uint64_t threads)
{
	double all = 0, largest = 0, bag = 0, replays = 0;

	for (size_t t = 0; t < spec->table_count; t++)
		bag = fmax(bag, (double)spec->tables[t].bag);
	if (spec->distribution == DISTRIBUTION_TRACE)
		replays = 2 *
		          (READER_BYTES + (double)spec->batch * (double)(8 * spec->sample_lookups +
		                                                         12 * spec->table_count));
	for (size_t t = 0; spec->update_ratio > 0 && t < spec->table_count; t++) {
		/* A gradient for each sample; and for each lookup an update, before and after
		 * sorting. */
		double bytes =
			(double)spec->batch * (double)((spec->dim + 1) * sizeof(float) +
		                                       spec->tables[t].bag * 4 * sizeof(void *));

		all += bytes;
		largest = fmax(bytes, largest);
	}
	/* A thread takes a bag whole: as it is drawn, as row numbers and as addresses. */
	return replays + (double)threads * bag * 3 * sizeof(void *) +
	       fmin(all, fmax(largest, embedding_pass_bytes(spec)));
}
