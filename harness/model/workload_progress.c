#include "model/workload_progress.h"

#include <assert.h>

#include "base/text.h"

_Atomic uint64_t *workload_tally(struct workload_progress *progress, const char *name)
{
	size_t count = progress->tally_count;

	for (size_t i = 0; i < count; i++)
		if (text_equal(progress->tally_names[i], name))
			return &progress->tallies[i];
	assert(count < WORKLOAD_TALLIES_MAX && strlen(name) < WORKLOAD_TALLY_NAME_BYTES);
	snprintf(progress->tally_names[count], WORKLOAD_TALLY_NAME_BYTES, "%s", name);
	/* Only after its name is whole, as the supervisor reads at any time. */
	progress->tally_count++;
	return &progress->tallies[count];
}

void workload_progress_to_json(const struct workload_progress *progress, json_t *work)
{
	size_t count = progress->tally_count;

	doc_set_count(work, "steps", progress->steps);
	doc_set_count(work, "lookups", progress->lookups);
	doc_set_count(work, "app_write_bytes", progress->app_write_bytes);
	doc_set_count(work, "ingest_bytes", progress->ingest_bytes);
	doc_set_count(work, "moved_down_bytes", progress->moved_down_bytes);
	doc_set_count(work, "moved_up_bytes", progress->moved_up_bytes);
	/* With bounds of our own, as a worker on failing memory may have written anything here. */
	for (size_t i = 0; i < MIN(count, WORKLOAD_TALLIES_MAX); i++) {
		char name[WORKLOAD_TALLY_NAME_BYTES] = "";

		memcpy(name, progress->tally_names[i], sizeof(name) - 1);
		if (progress->tallies[i])
			doc_set_count(work, name, progress->tallies[i]);
	}
}

int workload_check_watched(const struct workload_progress *progress, uint64_t now_ns,
                           struct error *err)
{
	if (now_ns <= progress->watched_ns + WORKLOAD_UNWATCHED_MAX_NS)
		return 0;
	return fail_host(err, "the main tierbench process was stopped or blocked, so the worker "
	                      "quit rather than run without safety limits");
}

int workload_pulse(void *context, struct error *err)
{
	struct workload_progress *progress = context;

	progress->pulses++;
	return workload_check_watched(progress, clock_now_ns(), err);
}
