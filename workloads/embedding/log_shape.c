#include "workloads/embedding/log_shape.h"

#include <sys/stat.h>

#define SHAPE_LOOKUPS_MAX 50000000
#define BAG_MAX 65536

/* A table's bag is its longest run of lookups in the first step. A single table shows none. */
static int read_first_step(struct log *log, struct log_shape *shape, struct error *err)
{
	uint64_t step = 0, table = 0, run = 0;
	int found = 0;

	while (shape->step_lookups < SHAPE_LOOKUPS_MAX && (found = log_next(log, err)) > 0 &&
	       (!shape->step_lookups || log->step == step)) {
		run = shape->step_lookups++ && log->lookups[0].table == table ? run + 1 : 1;
		table = log->lookups[0].table;
		step = log->step;
		while (shape->table_count <= table)
			*APPEND(shape->bags, shape->table_count) = 1;
		shape->bags[table] = fmin(fmax(shape->bags[table], (double)run), BAG_MAX);
	}
	if (shape->table_count == 1)
		shape->bags[0] = 1;
	return found < 0 ? found : shape->step_lookups ? 0 : log_fail_empty(log, err);
}

static int read_first_samples(struct log *log, struct log_shape *shape, struct error *err)
{
	uint64_t head_bytes = log->file.read_bytes, lookups = 0;
	int found = 0;

	while (shape->table_count < log->layout.table_count)
		*APPEND(shape->bags, shape->table_count) = 1;
	while ((!lookups || log->file.read_bytes == head_bytes) && (found = log_next(log, err)) > 0)
		lookups += log->count;
	return found < 0 ? found : lookups ? 0 : log_fail_empty(log, err);
}

/* A log may be terabytes, so it is known by its size and its head. */
static json_t *identify(const struct log *log, const struct log_options *options, off_t bytes)
{
	auto_json json_t *head = json_array();
	json_t *identity = json_object();

	json_array_append_new(head, doc_new_text(log->file.buffer));
	doc_set_hash(identity, "head", head);
	doc_set_count(identity, "bytes", (uint64_t)bytes);
	doc_set_flag(identity, "hex", log->layout.hex);
	for (size_t i = 0; i < options->columns->count; i++)
		json_array_append_new(doc_array(identity, "columns"),
		                      doc_new_text(options->columns->items[i]));
	return identity;
}

int log_shape_read(struct log_shape *shape, const char *path, const struct log_options *options,
                   struct error *err)
{
	CLEANUP(log_close) struct log log = { 0 };
	struct stat info = { 0 };

	*shape = (struct log_shape){ 0 };
	if (text_equal(path, "-") || (stat(path, &info) == 0 && !S_ISREG(info.st_mode)))
		return fail_input(err, "%s is not a file, and each trial has to read it anew",
		                  path);
	TRY(log_open(&log, path, options, err));
	shape->identity = identify(&log, options, info.st_size);
	return log.layout.is_click_log ? read_first_samples(&log, shape, err)
	                               : read_first_step(&log, shape, err);
}

void log_shape_free(struct log_shape *shape)
{
	free(shape->bags);
	json_decref(shape->identity);
	*shape = (struct log_shape){ 0 };
}
