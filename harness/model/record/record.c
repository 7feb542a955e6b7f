#include "model/record/record.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/thinned.h"

int record_check_unused(const char *folder, struct error *err)
{
	if (file_is_unused(folder))
		return 0;
	(void)fail_input(err, "%s already exists, and results are never overwritten", folder);
	return with_remedy(err,
	                   "name a new folder with -o, or go on with a stopped run with --resume");
}

int record_save(const char *folder, const char *name, const char *text, struct error *err)
{
	auto_free char *path = xasprintf("%s/%s", folder, name);

	return file_replace(path, text, err);
}

int record_save_manifest(const char *folder, const json_t *manifest, struct error *err)
{
	auto_free char *text = doc_dump(manifest, true);

	return record_save(folder, "manifest.json", text, err);
}

int record_create(const char *folder, const json_t *manifest, struct error *err)
{
	auto_free char *trials = xasprintf("%s/trials.jsonl", folder);
	auto_fd int claim = -1;

	TRY(record_check_unused(folder, err));
	if (file_make_folders(folder, 0777, err) == 0) {
		/* Of two runs that race for one folder, only one can create this. */
		claim = open(trials, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
		if (claim < 0)
			(void)fail_errno(err, "cannot create %s", trials);
	}
	if (claim < 0) {
		(void)with_remedy(err, "name a folder that you can write with -o");
		return as_input_error(err);
	}
	TRY(record_save(folder, "samples.jsonl", "", err));
	return record_save_manifest(folder, manifest, err);
}

int record_add_trial(const char *folder, const json_t *trial, const char *samples,
                     struct error *err)
{
	auto_free char *samples_path = xasprintf("%s/samples.jsonl", folder);
	auto_free char *trials_path = xasprintf("%s/trials.jsonl", folder);
	auto_free char *line = doc_dump(trial, false);

	TRY(file_append(samples_path, samples, err));
	return file_append(trials_path, line, err);
}

/* A file of JSON lines, being read. */
struct lines {
	char *path, *text;
	FILE *file;
	size_t capacity, number;
	ssize_t length;
};

static void lines_close(struct lines *lines)
{
	close_file(&lines->file);
	free(lines->path);
	free(lines->text);
}

static int lines_open(struct lines *lines, const char *folder, const char *name, struct error *err)
{
	lines->path = xasprintf("%s/%s", folder, name);
	lines->file = fopen(lines->path, "re");
	if (lines->file)
		return 0;
	(void)fail_errno(err, "cannot read %s", lines->path);
	return as_input_error(err);
}

static bool lines_next(struct lines *lines)
{
	lines->number++;
	lines->length = getline(&lines->text, &lines->capacity, lines->file);
	return lines->length > 0;
}

static bool lines_ended(const struct lines *lines)
{
	return lines->text[lines->length - 1] == '\n';
}

/* Gives NULL for a blank line, and for a last one that was torn before its newline. */
static int lines_parse(const struct lines *lines, json_t **doc, struct error *err)
{
	auto_json json_t *parsed = json_loadb(lines->text, (size_t)lines->length, 0, NULL);

	*doc = json_is_object(parsed) ? TAKE(parsed) : NULL;
	if (*doc || !lines_ended(lines) || !lines->text[strspn(lines->text, " \r\n")])
		return 0;
	return fail_input(err, "%s:%zu: the line is damaged; remove it to report on the rest",
	                  lines->path, lines->number);
}

/* Cuts off a torn last line, or gives a whole one its newline, so that more can follow. */
static int mend(const char *folder, const char *name, struct error *err)
{
	CLEANUP(lines_close) struct lines lines = { 0 };
	auto_json json_t *last = NULL;
	off_t whole = 0;
	int result = lines_open(&lines, folder, name, err);

	if (result < 0)
		return result == -ENOENT ? 0 : result;
	while (lines_next(&lines) && lines_ended(&lines))
		whole += lines.length;
	if (lines.length <= 0)
		return 0;
	TRY(lines_parse(&lines, &last, err));
	if (last)
		return file_append(lines.path, "\n", err);
	return truncate(lines.path, whole) < 0 ? fail_errno(err, "cannot write %s", lines.path) : 0;
}

int record_reopen(const char *folder, const json_t *manifest, struct error *err)
{
	TRY(mend(folder, "trials.jsonl", err));
	TRY(mend(folder, "samples.jsonl", err));
	return record_save_manifest(folder, manifest, err);
}

/* A trial that was cut short gives way to its repeat in a later sitting. */
static int load_trials(struct record *record, struct error *err)
{
	CLEANUP(lines_close) struct lines lines = { 0 };
	auto_json json_t *aborted_at = json_object();

	TRY(lines_open(&lines, record->folder, "trials.jsonl", err));
	while (lines_next(&lines)) {
		auto_json json_t *trial = NULL;
		auto_free char *key = NULL;
		size_t at = json_array_size(record->trials);

		TRY(lines_parse(&lines, &trial, err));
		if (!trial)
			continue;
		key = xasprintf("%" PRIu64 " %" PRIu64, doc_count(trial, "cell"),
		                doc_count(trial, "trial"));
		if (doc_get(aborted_at, key) && doc_get(trial, "sitting"))
			json_array_set(record->trials, at = doc_count(aborted_at, key), trial);
		else
			json_array_append(record->trials, trial);
		if (text_equal(doc_text(trial, "status"), "aborted"))
			doc_set_count(aborted_at, key, at);
		else
			json_object_del(aborted_at, key);
	}
	return 0;
}

int record_load(struct record *record, const char *folder, struct error *err)
{
	auto_free char *path = xasprintf("%s/manifest.json", folder);
	json_error_t problem;
	double format;

	*record =
		(struct record){ xstrdup(folder), json_load_file(path, 0, &problem), json_array() };
	if (!record->manifest && problem.line < 1) {
		(void)fail_input(err, "%s is not a result folder: cannot read manifest.json in it",
		                 folder);
		return with_remedy(err, "name a folder that 'tierbench run' wrote");
	}
	if (!record->manifest)
		return fail_input(err, "%s:%d: the file is damaged: %s", path, problem.line,
		                  problem.text);
	format = doc_number(record->manifest, "format");
	if (format > RECORD_FORMAT) {
		(void)fail_input(err, "%s has result format %.0f, and this version reads up to %d",
		                 folder, format, RECORD_FORMAT);
		return with_remedy(err, "use a newer tierbench");
	}
	if (!(format >= 1) || !json_array_size(doc_get(record->manifest, "cells")))
		return fail_input(err, "%s is not a tierbench manifest", path);
	return load_trials(record, err);
}

/* A day's samples are too many to parse. No object inside a sample has one of these keys. */
static uint64_t peek(const char *line, const char *quoted_key)
{
	const char *found = strstr(line, quoted_key);

	if (!found)
		return 0;
	found += strlen(quoted_key);
	return strtoull(found + strspn(found, ": "), NULL, 10);
}

static int choose_samples(const struct record *record, const json_t *trials, struct thinned *chosen,
                          struct error *err)
{
	CLEANUP(lines_close) struct lines lines = { 0 };
	int result = lines_open(&lines, record->folder, "samples.jsonl", err);

	/* The samples may have been pruned; only the timelines need them. */
	if (result < 0)
		return result == -ENOENT ? 0 : result;
	while (lines_next(&lines)) {
		uint64_t cell = peek(lines.text, "\"cell\"");
		const json_t *trial = json_array_get(trials, cell);
		auto_json json_t *sample = NULL;

		if (!json_is_object(trial) ||
		    peek(lines.text, "\"trial\"") != doc_count(trial, "trial") ||
		    peek(lines.text, "\"sitting\"") != doc_count(trial, "sitting") ||
		    !thinned_wants_next(&chosen[cell]))
			continue;
		TRY(lines_parse(&lines, &sample, err));
		if (sample)
			words_add(&chosen[cell].lines, "%s", lines.text);
	}
	return 0;
}

int record_load_samples(const struct record *record, const json_t *trials, json_t **samples,
                        struct error *err)
{
	auto_free struct thinned *chosen = xcalloc(json_array_size(trials), sizeof(*chosen));
	int result = choose_samples(record, trials, chosen, err);

	*samples = json_array();
	for (size_t cell = 0; cell < json_array_size(trials); cell++) {
		json_t *parsed = json_array();

		for (size_t i = 0; i < chosen[cell].lines.count; i++)
			json_array_append_new(parsed,
			                      json_loads(chosen[cell].lines.items[i], 0, NULL));
		json_array_append_new(*samples, parsed);
		thinned_free(&chosen[cell]);
	}
	return result;
}

bool record_owns(const struct record *record, const char *path)
{
	static const char *const names[] = { "manifest.json", "trials.jsonl", "samples.jsonl" };
	struct stat target, raw;

	for (size_t i = 0; i < ARRAY_SIZE(names) && stat(path, &target) == 0; i++) {
		auto_free char *own = xasprintf("%s/%s", record->folder, names[i]);

		if (stat(own, &raw) == 0 && raw.st_dev == target.st_dev &&
		    raw.st_ino == target.st_ino)
			return true;
	}
	return false;
}

void record_free(struct record *record)
{
	free(record->folder);
	json_decref(record->manifest);
	json_decref(record->trials);
	*record = (struct record){ 0 };
}
