#include "model/record/record.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/thinned.h"
#include "model/record/lines.h"

char *record_time_text(uint64_t time_ns)
{
	time_t seconds = (time_t)(time_ns / NS_PER_S);
	char text[32];
	struct tm parts;

	strftime(text, sizeof(text), RECORD_TIME_FORMAT, gmtime_r(&seconds, &parts));
	return xstrdup(text);
}

double record_time_seconds(const char *text)
{
	struct tm parts = { 0 };

	return strptime(text ?: "", RECORD_TIME_FORMAT, &parts) ? (double)timegm(&parts) : NAN;
}

int record_check_unused(const char *folder, struct error *err)
{
	if (file_is_unused(folder))
		return 0;
	(void)fail_input(err, "%s already exists, and results are never overwritten", folder);
	return with_remedy(err,
	                   "name a new folder with -o, or continue a stopped run with --resume");
}

int record_claim(const char *folder, int *claim, struct error *err)
{
	auto_free char *path = xasprintf("%s/trials.jsonl", folder);

	/* What cannot be opened is reported by whoever reads it. Not every filesystem has locks. */
	*claim = open(path, O_WRONLY | O_CLOEXEC);
	if (*claim < 0 || flock(*claim, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
		return 0;
	(void)fail_host(err, "the run in %s is still in progress", folder);
	return with_remedy(err, "wait for it to end, or stop it, before you resume it");
}

int record_save(const char *folder, const char *name, const char *text, struct error *err)
{
	auto_free char *path = xasprintf("%s/%s", folder, name);

	return file_replace(path, text, err);
}

int record_save_manifest(const char *folder, const struct manifest *manifest, struct error *err)
{
	auto_json json_t *json = schema_write(&manifest_schema, manifest);
	auto_free char *text = doc_dump(json, true);

	return record_save(folder, "manifest.json", text, err);
}

int record_create(const char *folder, const struct manifest *manifest, struct error *err)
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
		(void)with_remedy(err, "use -o to name a folder that you can write to");
		return as_input_error(err);
	}
	TRY(record_save(folder, "samples.jsonl", "", err));
	return record_save_manifest(folder, manifest, err);
}

int record_add_trial(const char *folder, const struct trial *trial, const char *samples,
                     struct error *err)
{
	auto_free char *samples_path = xasprintf("%s/samples.jsonl", folder);
	auto_free char *trials_path = xasprintf("%s/trials.jsonl", folder);
	auto_json json_t *json = schema_write(&trial_schema, trial);
	auto_free char *line = doc_dump(json, false);

	TRY(file_append(samples_path, samples, err));
	return file_append(trials_path, line, err);
}

int record_reopen(const char *folder, const struct manifest *manifest, struct error *err)
{
	TRY(lines_mend(folder, "trials.jsonl", err));
	TRY(lines_mend(folder, "samples.jsonl", err));
	return record_save_manifest(folder, manifest, err);
}

/* A trial that was cut short gives way to its repeat in a later session. */
static void index_trial(struct record *record, const struct trial *trial, off_t offset,
                        json_t *aborted_at)
{
	auto_free char *key = xasprintf("%" PRIu64 " %" PRIu64, trial->cell, trial->number);
	struct trial_entry *entry;

	if (trial->session && doc_get(aborted_at, key))
		entry = &record->trials[doc_count(aborted_at, key)];
	else
		entry = APPEND(record->trials, record->trial_count);
	*entry = (struct trial_entry){ trial->cell, offset };
	if (trial->status == TRIAL_ABORTED)
		doc_set_count(aborted_at, key, (uint64_t)(entry - record->trials));
	else
		json_object_del(aborted_at, key);
}

/* An early record did not count its lines, but a complete one has each cell's least trials. */
static uint64_t promised_lines(const struct manifest *manifest)
{
	uint64_t lines = 0;

	if (manifest->trial_lines || manifest->facts.status != RUN_COMPLETE)
		return manifest->trial_lines;
	for_each(cell, manifest->cells, manifest->cell_count)
		lines += cell->skipped ? 0 : manifest->facts.profile.trials;
	return lines;
}

/* The lost trials may be just those that failed, so what is left must not pass for the whole. */
static void note_lost_trials(struct manifest *manifest, uint64_t lines)
{
	struct run_facts *facts = &manifest->facts;

	if (lines < promised_lines(manifest) && facts->status != RUN_RUNNING) {
		text_append(
			&facts->reason, "; ",
			"trials.jsonl has only %" PRIu64 " of its %" PRIu64
			" trials; copy the folder again, or run the missing trials with --resume",
			lines, promised_lines(manifest));
		facts->status = RUN_PARTIAL;
	}
	manifest->trial_lines = lines;
}

static int index_trials(struct record *record, struct error *err)
{
	CLEANUP(lines_close) struct lines lines = { 0 };
	auto_json json_t *aborted_at = json_object();
	uint64_t found = 0;

	TRY(lines_open(&lines, record->folder, "trials.jsonl", err));
	for (off_t offset = 0; lines_next(&lines); offset += lines.length) {
		auto_json json_t *json = NULL;
		auto_trial struct trial trial = { 0 };

		TRY(lines_parse(&lines, &json, err));
		schema_read(&trial_schema, json, &trial);
		if (json && trial.cell < record->manifest.cell_count) {
			index_trial(record, &trial, offset, aborted_at);
			found++;
		}
	}
	TRY(lines_check(&lines, err));
	note_lost_trials(&record->manifest, found);
	record->trials_file = TAKE(lines.file);
	return 0;
}

int record_open(struct record *record, const char *folder, struct error *err)
{
	auto_free char *path = xasprintf("%s/manifest.json", folder);
	const struct manifest *manifest = &record->manifest;
	auto_json json_t *json = NULL;
	int result = file_read_json(path, &json, err);

	*record = (struct record){ xstrdup(folder) };
	if (result == -ENOENT || result == -ENOTDIR) {
		(void)fail_input(err, "%s is not a result folder: it has no manifest.json", folder);
		return with_remedy(err, "name a folder that 'tierbench run' wrote");
	}
	if (result < 0)
		return as_input_error(err);
	schema_read(&manifest_schema, json, &record->manifest);
	if (manifest->facts.format > RECORD_FORMAT) {
		(void)fail_input(err,
		                 "%s has result format %" PRIu64
		                 ", but this version reads only up to %d",
		                 folder, manifest->facts.format, RECORD_FORMAT);
		return with_remedy(err, "use a newer tierbench");
	}
	if (!manifest->facts.format || !manifest->cell_count)
		return fail_input(err, "%s is not a tierbench manifest", path);
	return index_trials(record, err);
}

/* Early records show that a trial ended with its run only by giving both the same reason. */
static void infer_stop_cause(const struct run_facts *run, struct trial *trial)
{
	if (trial->status == TRIAL_ABORTED && !trial->stopped_by && trial->reason && run->reason &&
	    text_equal(trial->reason, run->reason))
		trial->stopped_by = STOP_UNNAMED;
}

int record_read_trial(const struct record *record, size_t index, struct trial *trial,
                      struct error *err)
{
	const struct trial_entry *entry = &record->trials[index];
	auto_json json_t *json = NULL;
	auto_free char *line = NULL;
	size_t capacity = 0;

	if (fseeko(record->trials_file, entry->offset, SEEK_SET) == 0 &&
	    getline(&line, &capacity, record->trials_file) > 0)
		json = json_loads(line, 0, NULL);
	if (ferror(record->trials_file))
		return fail_errno(err, "cannot read %s/trials.jsonl", record->folder);
	schema_read(&trial_schema, json, trial);
	if (!json || trial->cell != entry->cell)
		return fail_input(err, "%s/trials.jsonl changed while it was being read",
		                  record->folder);
	infer_stop_cause(&record->manifest.facts, trial);
	return 0;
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

/* Which of the trials a line of samples.jsonl belongs to; `count` if to none. */
static size_t owner_of(const char *line, const struct trial *trials, size_t count)
{
	uint64_t cell = peek(line, "\"cell\"");
	size_t i = 0;

	while (i < count &&
	       (trials[i].cell != cell || trials[i].number != peek(line, "\"trial\"") ||
	        trials[i].session != peek(line, "\"sitting\"")))
		i++;
	return i;
}

static int choose_samples(const struct record *record, const struct trial *trials, size_t count,
                          struct thinned *chosen, struct error *err)
{
	CLEANUP(lines_close) struct lines lines = { 0 };
	int result = lines_open(&lines, record->folder, "samples.jsonl", err);

	if (result < 0)
		return result == -ENOENT ? 0 : result;
	while (lines_next(&lines)) {
		size_t owner = owner_of(lines.text, trials, count);
		auto_json json_t *sample = NULL;

		if (owner == count || !thinned_wants_next(&chosen[owner]))
			continue;
		TRY(lines_parse(&lines, &sample, err));
		if (sample)
			words_add(&chosen[owner].lines, "%s", lines.text);
	}
	return lines_check(&lines, err);
}

int record_read_samples(const struct record *record, const struct trial *trials, size_t count,
                        json_t **samples, struct error *err)
{
	auto_free struct thinned *chosen = xcalloc(count, sizeof(*chosen));
	int result = choose_samples(record, trials, count, chosen, err);

	*samples = json_array();
	for_each(own, chosen, count) {
		json_t *parsed = json_array();

		for_each(line, own->lines.items, own->lines.count)
			json_array_append_new(parsed, json_loads(*line, 0, NULL));
		json_array_append_new(*samples, parsed);
		thinned_free(own);
	}
	return result;
}

int record_visit_samples(const struct record *record, void (*visit)(void *context, json_t *sample),
                         void *context, struct error *err)
{
	CLEANUP(lines_close) struct lines lines = { 0 };

	TRY(lines_open(&lines, record->folder, "samples.jsonl", err));
	while (lines_next(&lines)) {
		auto_json json_t *sample = NULL;

		TRY(lines_parse(&lines, &sample, err));
		if (sample)
			visit(context, sample);
	}
	return lines_check(&lines, err);
}

json_t *record_last_sample(const struct record *record)
{
	CLEANUP(lines_close) struct lines lines = { 0 };
	auto_free char *last = NULL;
	struct error was_pruned;

	if (lines_open(&lines, record->folder, "samples.jsonl", &was_pruned) < 0)
		return NULL;
	while (lines_next(&lines) && lines_ended(&lines))
		text_set(&last, "%s", lines.text);
	return json_loads(last ?: "", 0, NULL);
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

void record_drop_trials(struct record *record)
{
	free(TAKE(record->trials));
	record->trial_count = 0;
	close_file(&record->trials_file);
}

void record_free(struct record *record)
{
	record_drop_trials(record);
	free(record->folder);
	manifest_free(&record->manifest);
	*record = (struct record){ 0 };
}
