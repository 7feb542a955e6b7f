#include "workloads/streams/log/log_shape.h"

#include <sys/stat.h>

#include "workloads/streams/cutter.h"

/* A trace's head is whole steps, of at least this many lookups. */
#define HEAD_LOOKUPS 2000000
#define STEP_LOOKUPS_MAX 50000000
#define BAG_MAX 65536

#define SCHEMA_OWNER struct log_identity
const struct schema log_identity_schema =
	SCHEMA(FIELD(head), FIELD(bytes), FIELD(hex), FIELD(text, .optional = true),
               FIELD(columns, .optional = true));
#undef SCHEMA_OWNER

struct head {
	uint64_t lookups, step;
	bool starts_step;
};

static int next_in_head(struct log *log, struct head *head, struct error *err)
{
	int found = log_next(log, err);

	head->starts_step = !head->lookups || log->step != head->step;
	head->step = log->step;
	if (found <= 0 || (++head->lookups > HEAD_LOOKUPS &&
	                   (head->starts_step || !log_layout_has_steps(&log->layout))))
		return MIN(found, 0);
	if (head->lookups <= STEP_LOOKUPS_MAX)
		return 1;
	(void)fail_input(err, "a step of %s has over %d lookups", log->file.bytes.name,
	                 STEP_LOOKUPS_MAX);
	return with_remedy(err, "remove the step column, and set workload.batch");
}

/* A table's bag is its longest run of lookups; but if the tables never start over, nothing shows
 * it. */
static int read_bags(struct log *log, struct log_shape *shape, struct error *err)
{
	struct head head = { 0 };
	uint64_t last = 0, run = 0;
	bool shows_samples = false;
	int found;

	while ((found = next_in_head(log, &head, err)) > 0) {
		uint64_t table = log->lookups[0].table;

		shows_samples |= !head.starts_step && table < last;
		run = !head.starts_step && table == last ? run + 1 : 1;
		last = table;
		while (shape->table_count <= table)
			(void)APPEND(shape->bags, shape->table_count);
		shape->bags[table] = fmin(fmax(shape->bags[table], (double)run), BAG_MAX);
	}
	for (size_t t = 0; t < shape->table_count; t++) {
		shape->idle_table = shape->bags[t] == 0 ? (int)t : shape->idle_table;
		shape->bags[t] = shows_samples ? fmax(shape->bags[t], 1) : 1;
	}
	shape->has_steps = log_layout_has_steps(&log->layout);
	return found < 0 || head.lookups ? found : log_fail_empty(log, err);
}

int log_shape_batch(const char *path, const struct log_options *options, const double *bags,
                    size_t table_count, uint64_t *batch, struct error *err)
{
	auto_free struct bag_place *places = xcalloc(table_count, sizeof(*places));
	struct cutter cutter = cutter_start(places, table_count);
	CLEANUP(log_close) struct log log = { 0 };
	struct head head = { 0 };
	int found;

	*batch = 1;
	TRY(log_open(&log, path, options, err));
	while ((found = next_in_head(&log, &head, err)) > 0 && log.lookups[0].table < table_count) {
		uint64_t table = log.lookups[0].table, sample;

		if (head.starts_step)
			cutter = cutter_start(places, table_count);
		sample = cutter_place(&cutter, table, (uint64_t)bags[table]).sample;
		*batch = MAX(*batch, sample + 1);
	}
	return MIN(found, 0);
}

/* A table's bag is its longest list. Where cells have single ids, a short look is enough. */
static int read_first_samples(struct log *log, struct log_shape *shape, struct error *err)
{
	uint64_t lookups = 0;
	int found = 0;

	while (shape->table_count < log->layout.table_count)
		*APPEND(shape->bags, shape->table_count) = 1;
	while ((!lookups ||
	        (log->layout.has_lists ? lookups < HEAD_LOOKUPS : log->file.refills == 1)) &&
	       (found = log_next(log, err)) > 0) {
		for (size_t i = 0, run = 0; i < log->count; i++) {
			uint64_t table = log->lookups[i].table;

			run = i && table == log->lookups[i - 1].table ? run + 1 : 1;
			shape->bags[table] = fmin(fmax(shape->bags[table], (double)run), BAG_MAX);
		}
		lookups += log->count;
	}
	return found < 0 ? found : lookups ? 0 : log_fail_empty(log, err);
}

static struct log_identity identify(const struct log *log, const struct log_options *options,
                                    off_t bytes)
{
	auto_json json_t *head = json_pack("[o]", doc_new_text(log->file.buffer));
	auto_json json_t *hash = json_object();
	struct log_identity identity = { .bytes = (uint64_t)bytes,
		                         .hex = log->layout.hex,
		                         .text = options->ids == IDS_TEXT };

	doc_set_hash(hash, "head", head);
	identity.head = xstrdup(doc_text(hash, "head"));
	schema_copy(&schema_words, options->columns, &identity.columns);
	return identity;
}

int log_shape_read(struct log_shape *shape, const char *path, const struct log_options *options,
                   struct error *err)
{
	CLEANUP(log_close) struct log log = { 0 };
	struct stat info = { 0 };

	*shape = (struct log_shape){ .idle_table = -1 };
	if (text_equal(path, "-") || (stat(path, &info) == 0 && !S_ISREG(info.st_mode)))
		return fail_input(err, "%s is not a file that can be read again for each trial",
		                  path);
	TRY(log_open(&log, path, options, err));
	shape->identity = identify(&log, options, info.st_size);
	shape->unused_columns = log_layout_columns(&log.layout, COLUMNS_LEFT_OUT);
	return log.layout.is_click_log ? read_first_samples(&log, shape, err)
	                               : read_bags(&log, shape, err);
}

void log_shape_free(struct log_shape *shape)
{
	free(shape->bags);
	free(shape->unused_columns);
	schema_free(&log_identity_schema, &shape->identity);
	*shape = (struct log_shape){ 0 };
}
