#include "reports/results.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/sieve.h"

#define SUMMARY_BYTES_MAX GIB
/* ci/nightly and ci/fleet say here why a run left no result. */
#define FAILURE_NOTE "failure.txt"

static bool has_file(const char *folder, const char *name)
{
	auto_free char *path = xasprintf("%s/%s", folder, name);

	return access(path, F_OK) == 0;
}

static bool is_wanted(const void *gate, const char *parent, const char *key)
{
	static const char *const bulky[] = {
		"histogram",           "locality", "whole_trial", "data", "curve", "floor",
		"sync_sgd_projection", "findings", "settings"
	};

	if (text_equal(parent, "metrics"))
		return words_contain(&((const struct gate *)gate)->metrics, key);
	for (size_t i = 0; i < ARRAY_SIZE(bulky); i++)
		if (text_equal(key, bulky[i]))
			return false;
	return true;
}

static int read_summary(const char *path, const struct gate *lean, json_t **summary,
                        struct error *err)
{
	auto_free char *text = NULL;
	json_error_t problem;

	TRY(file_read(path, SUMMARY_BYTES_MAX, &text, err));
	if (lean)
		sieve_json(text, is_wanted, lean);
	*summary = json_loads(text, 0, &problem);
	if (!*summary) {
		(void)fail_input(err, "%s is damaged, or is not JSON", path);
		return with_remedy(
			err, "rebuild it with 'tierbench report FOLDER -o FOLDER/summary.json'");
	}
	if (doc_number(*summary, "format") > RECORD_FORMAT) {
		(void)fail_input(err, "%s has result format %.0f, and this version reads up to %d",
		                 path, doc_number(*summary, "format"), RECORD_FORMAT);
		return with_remedy(err, "use a newer tierbench");
	}
	if (!json_is_object(doc_get(json_array_get(doc_get(*summary, "cells"), 0), "metrics")))
		return fail_input(err, "%s is not a run's summary", path);
	return 0;
}

static int read_result(const char *path, const struct gate *lean, json_t **summary,
                       struct error *err)
{
	CLEANUP(record_free) struct record record = { 0 };
	auto_free char *file = xasprintf("%s/summary.json", path);
	auto_free char *note_path = xasprintf("%s/" FAILURE_NOTE, path);
	auto_free char *note = NULL;
	bool has_record = has_file(path, "manifest.json") && has_file(path, "trials.jsonl");

	if (!file_is_folder(path))
		return read_summary(path, lean, summary, err);
	if (access(file, F_OK) == 0 && (lean || !has_record))
		return read_summary(file, lean, summary, err);
	if (!has_record && file_read(note_path, MIB, &note, err) == 0)
		return fail_input(err, "%.500s", text_flatten(text_trim(note)));
	TRY(record_load(&record, path, err));
	*summary = summary_build(&record);
	return 0;
}

/* Among results, a comparison, trend or fleet view that was saved there is passed over. */
static void add_result(const char *path, const struct gate *lean, bool is_among, json_t *results)
{
	json_t *summary = NULL;
	struct error err;

	if (read_result(path, lean, &summary, &err) < 0) {
		auto_free char *line = error_line(&err);
		bool is_view = doc_get(summary, "verdict") && doc_get(summary, "finding");

		json_decref(summary);
		if (is_view && is_among)
			return;
		summary = json_object();
		doc_set_text(summary, "problem", "%s", line);
		doc_set_flag(summary, "explained", has_file(path, FAILURE_NOTE));
	}
	doc_set_text(summary, "path", "%s", path);
	json_array_append_new(results, summary);
}

bool results_are_in(const char *path)
{
	static const char *const signs[] = { "manifest.json", "summary.json", "trials.jsonl",
		                             FAILURE_NOTE };

	for (size_t i = 0; i < ARRAY_SIZE(signs); i++)
		if (has_file(path, signs[i]))
			return false;
	return file_is_folder(path);
}

/* A link such as "latest" leads to one that is there by its own name too. */
static bool is_new(const char *path, json_t *seen)
{
	auto_free char *identity = NULL;
	struct stat status;

	if (stat(path, &status) < 0)
		return true;
	identity = xasprintf("%ju %ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
	if (doc_flag(seen, identity))
		return false;
	doc_set_flag(seen, identity, true);
	return true;
}

void results_gather(const char *path, const struct gate *lean, json_t *results)
{
	auto_free char *top = xstrdup(path);
	auto_json json_t *seen = json_object();
	struct dirent **entries = NULL;
	int count;

	for (size_t end = strlen(top); end > 1 && top[end - 1] == '/';)
		top[--end] = '\0';
	count = results_are_in(top) ? scandir(top, &entries, NULL, versionsort) : -1;
	if (count < 0)
		add_result(top, lean, false, results);
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		auto_free char *inner = xasprintf("%s/%s", top, name);

		if (*name != '.' && !text_equal(name, RESULTS_BASELINE) &&
		    (file_is_folder(inner) || text_equal(strrchr(name, '.') ?: "", ".json")) &&
		    is_new(inner, seen))
			add_result(inner, lean, true, results);
		free(entries[i]);
	}
	free(entries);
}

int results_load(const char *path, const struct gate *lean, json_t *results, struct error *err)
{
	const json_t *result;
	size_t i;

	results_gather(path, lean, results);
	json_array_foreach(results, i, result)
		if (doc_get(result, "problem"))
			return fail_input(err, "%s", doc_text(result, "problem"));
	if (json_array_size(results))
		return 0;
	(void)fail_input(err, "%s has no results in it", path);
	return with_remedy(
		err,
		"name a folder that 'tierbench run' wrote, its summary.json, or a folder of those");
}

static int by_start(const void *a, const void *b)
{
	const json_t *x = *(json_t *const *)a, *y = *(json_t *const *)b;

	return strcmp(doc_text(x, "started"), doc_text(y, "started"))
	               ?: strverscmp(doc_text(x, "path"), doc_text(y, "path"));
}

void results_sort(json_t *results)
{
	size_t count = json_array_size(results);
	auto_free json_t **sorted = xcalloc(count, sizeof(json_t *));

	for (size_t i = 0; i < count; i++)
		sorted[i] = json_incref(json_array_get(results, i));
	qsort(sorted, count, sizeof(json_t *), by_start);
	for (size_t i = 0; i < count; i++)
		json_array_set_new(results, i, sorted[i]);
}

bool results_are_same(const json_t *a, const json_t *b)
{
	return json_equal(doc_get(a, "path"), doc_get(b, "path")) ||
	       (json_equal(doc_get(a, "started"), doc_get(b, "started")) &&
	        json_equal(doc_get(a, "duration_ns"), doc_get(b, "duration_ns")));
}

char *results_cell_key(const json_t *cell, bool with_policy)
{
	auto_free char *params = json_dumps(
		doc_get(cell, "params"), JSON_COMPACT | JSON_SORT_KEYS | JSON_REAL_PRECISION(15));

	return xasprintf("%s\n%s\n%s", doc_text(cell, "workload"),
	                 with_policy ? doc_text(cell, "policy") : "", params ?: "{}");
}

/* The index is made on first use, and kept in the summary. */
json_t *results_find_cell(json_t *summary, const char *key, bool with_policy)
{
	json_t *index = doc_object(summary, with_policy ? "by_key" : "by_workload"), *cell;
	size_t i;

	if (!json_object_size(index)) {
		json_array_foreach(doc_get(summary, "cells"), i, cell) {
			auto_free char *own = results_cell_key(cell, with_policy);

			json_object_set(index, own, cell);
		}
	}
	return json_object_get(index, key);
}

char *results_cell_name(const json_t *cell)
{
	char *name = xstrdup(doc_text(cell, "name"));
	const char *key;
	json_t *value;

	if (*name)
		return text_flatten(name);
	text_append(&name, "", "%s, %s", doc_text(cell, "policy"), doc_text(cell, "workload"));
	json_object_foreach(doc_get(cell, "params"), key, value) {
		auto_free char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15));

		text_append(&name, ", ", "%s=%s", key, text);
	}
	return text_flatten(name);
}

struct sample results_values(const json_t *cell, const char *metric)
{
	struct sample values = sample_from_json(doc_get(summary_metric(cell, metric), "values"));

	if (values.count || isnan(summary_median(cell, metric)))
		return values;
	sample_free(&values);
	values = (struct sample){ 0 };
	sample_add(&values, summary_median(cell, metric));
	return values;
}
