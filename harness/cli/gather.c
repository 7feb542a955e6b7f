#include "cli/gather.h"

#include <dirent.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/sieve.h"
#include "reports/run_report.h"

#define SUMMARY_BYTES_MAX GIB

/* One result, while it is being read. */
struct reading {
	const struct gate *lean;
	struct summary summary;
	bool is_report; /* it failed because it is a comparison, trend or fleet view */
};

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
		return gate_names(gate, key) || text_after(key, APP_METRIC_PREFIX);
	for_each(name, bulky, ARRAY_SIZE(bulky))
		if (text_equal(key, *name))
			return false;
	return true;
}

static int read_summary(struct reading *reading, const char *path, struct error *err)
{
	auto_free char *text = NULL;
	auto_json json_t *json = NULL;

	TRY(file_read(path, SUMMARY_BYTES_MAX, &text, err));
	if (reading->lean)
		sieve_json(text, is_wanted, reading->lean);
	json = json_loads(text, 0, NULL);
	if (!json) {
		(void)fail_input(err, "%s is damaged, or is not JSON", path);
		return with_remedy(
			err, "rebuild it with 'tierbench report FOLDER -o FOLDER/summary.json'");
	}
	if (doc_number(json, "format") > RECORD_FORMAT) {
		(void)fail_input(err, "%s has result format %.0f, and this version reads up to %d",
		                 path, doc_number(json, "format"), RECORD_FORMAT);
		return with_remedy(err, "use a newer tierbench");
	}
	if (!json_is_object(doc_get(json_array_get(doc_get(json, "cells"), 0), "metrics"))) {
		reading->is_report = doc_get(json, "verdict") && doc_get(json, "finding");
		return fail_input(err, "%s is not a run's summary", path);
	}
	summary_read(json, &reading->summary);
	return 0;
}

static int read_result(struct reading *reading, const char *path, struct error *err)
{
	CLEANUP(record_free) struct record record = { 0 };
	auto_free char *file = xasprintf("%s/summary.json", path);
	auto_free char *note_path = xasprintf("%s/" RESULTS_FAILURE_NOTE, path);
	auto_free char *note = NULL;
	bool has_record = has_file(path, "manifest.json") && has_file(path, "trials.jsonl");

	if (!file_is_folder(path))
		return read_summary(reading, path, err);
	if (access(file, F_OK) == 0 && (reading->lean || !has_record))
		return read_summary(reading, file, err);
	if (!has_record && has_file(path, RESULTS_FAILURE_NOTE)) {
		TRY(file_read(note_path, MIB, &note, err));
		return fail_input(err, "%.500s", text_flatten(text_trim(note)));
	}
	TRY(record_open(&record, path, err));
	return run_summarize(&record, &reading->summary, err);
}

/* Among results, a comparison, trend or fleet view that was saved there is passed over. */
static int add_result(const char *path, const struct gate *lean, bool is_among,
                      struct results *results, struct error *err)
{
	struct reading reading = { lean };
	struct result *result;

	if (read_result(&reading, path, err) == 0) {
		results_add(results, path, &reading.summary);
		return 0;
	}
	summary_free(&reading.summary);
	if (error_is_of_system(err))
		return error_code(err);
	if (reading.is_report && is_among)
		return 0;
	result = results_add(results, path, &reading.summary);
	result->problem = doc_clean_text(error_line(err));
	result->is_explained = has_file(path, RESULTS_FAILURE_NOTE);
	result->is_of_a_run = file_is_folder(path) && !is_folder_of_results(path);
	return 0;
}

bool is_folder_of_results(const char *path)
{
	static const char *const signs[] = { "manifest.json", "summary.json", "trials.jsonl",
		                             RESULTS_FAILURE_NOTE };

	for_each(sign, signs, ARRAY_SIZE(signs))
		if (has_file(path, *sign))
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

int gather_results(const char *path, const struct gate *lean, struct results *results,
                   struct error *err)
{
	auto_free char *top = xstrdup(path);
	auto_json json_t *seen = json_object();
	struct dirent **entries = NULL;
	int count, result = 0;

	for (size_t end = strlen(top); end > 1 && top[end - 1] == '/';)
		top[--end] = '\0';
	if (!is_folder_of_results(top))
		return add_result(top, lean, false, results, err);
	count = scandir(top, &entries, NULL, versionsort);
	if (count < 0) {
		(void)fail_errno(err, "cannot read %s", top);
		return as_input_error(err);
	}
	for (int i = 0; i < count; i++) {
		const char *name = entries[i]->d_name;
		auto_free char *inner = xasprintf("%s/%s", top, name);

		if (result == 0 && *name != '.' && !text_equal(name, RESULTS_BASELINE) &&
		    (file_is_folder(inner) || text_equal(strrchr(name, '.') ?: "", ".json")) &&
		    is_new(inner, seen))
			result = add_result(inner, lean, true, results, err);
		free(entries[i]);
	}
	free(entries);
	return result;
}

int gather_all(const char *path, const struct gate *lean, struct results *results,
               struct error *err)
{
	TRY(gather_results(path, lean, results, err));
	for_each(result, results->items, results->count)
		if (result->problem)
			return fail_input(err, "%s", result->problem);
	if (results->count)
		return 0;
	(void)fail_input(err, "%s has no results in it", path);
	return with_remedy(
		err,
		"name a folder that 'tierbench run' wrote, its summary.json, or a folder of those");
}

static char *relative_path(const char *folder, const char *target)
{
	auto_free char *from = xasprintf("%s/", text_equal(folder, "/") ? "" : folder);
	char *path = xstrdup("");
	size_t shared = 0;

	for (size_t i = 0; from[i] && from[i] == target[i]; i++)
		shared = from[i] == '/' ? i + 1 : shared;
	for (const char *c = from + shared; *c; c++)
		text_append(&path, "", "%s", *c == '/' ? "../" : "");
	text_append(&path, "", "%s", target + shared);
	return path;
}

/* To a page in a result's folder, or NULL if it is not there. */
static char *link_to(const char *folder, const char *result_path, const char *page_name)
{
	const char *name = text_last_part(result_path);
	auto_free char *page =
		text_equal(name, "summary.json")
			? xasprintf("%.*s%s", (int)(name - result_path), result_path, page_name)
			: xasprintf("%s/%s", result_path, page_name);
	auto_free char *real = realpath(page, NULL);

	return real ? relative_path(folder, real) : NULL;
}

static bool is_never_wanted(UNUSED const void *context, UNUSED const char *parent,
                            UNUSED const char *key)
{
	return false;
}

/* A comparison that cannot be read says nothing against its night. */
static bool was_judged_worse(const char *folder)
{
	auto_free char *path = xasprintf("%s/compare.json", folder);
	auto_free char *text = NULL;
	auto_json json_t *json = NULL;
	struct error unread;

	if (file_read(path, SUMMARY_BYTES_MAX, &text, &unread) < 0)
		return false;
	sieve_json(text, is_never_wanted, NULL);
	json = json_loads(text, 0, NULL);
	return text_equal(doc_text(json, "verdict"), "worse");
}

void gather_links(struct results *results, const char *folder)
{
	for_each(result, results->items, results->count) {
		if (result->problem)
			continue;
		result->link = link_to(folder, result->path, "report.html");
		result->comparison_link = link_to(folder, result->path, "compare.html");
		result->was_worse = result->comparison_link && was_judged_worse(result->path);
	}
}
