#include "model/workload.h"

int workload_type_of(const struct workload_type *const *types, const struct settings *settings,
                     const struct workload_type **type, struct error *err)
{
	const struct setting *named = settings_find(settings, "", "type");
	auto_words struct words known = { 0 };

	for (; *types; types++) {
		*type = *types;
		if (!named || text_equal_nocase(named->value, (*type)->name))
			return 0;
		words_add(&known, "%s", (*type)->name);
	}
	fail_unknown(err, "workload type", named ? named->value : "", &known);
	return settings_blame(settings, "type", err);
}

static int resolve_options(const struct workload_type *type, const void *options,
                           const struct settings *settings, const struct workload_context *context,
                           json_t **result, struct error *err)
{
	auto_json json_t *spec = json_pack("{ss}", "type", type->name);
	auto_json json_t *portable = NULL;

	if (type->resolve(options, settings, context, spec, err) < 0)
		return settings_blame(settings, "", err);
	portable = json_copy(spec);
	json_object_del(portable, "paths");
	json_object_del(portable, "announce");
	json_object_del(portable, "node");
	json_object_del(portable, "observed");
	doc_set_hash(spec, "workload_id", portable);
	doc_set_hash(spec, "data_id", doc_get(spec, "data"));
	*result = TAKE(spec);
	return 0;
}

int workload_resolve(const struct workload_type *type, const struct settings *settings,
                     const struct workload_context *context, json_t **spec, struct error *err)
{
	auto_free void *options = xcalloc(1, type->options_size);
	int result = options_parse(type->options, settings, "workload", options, err);

	if (result == 0 && context)
		result = resolve_options(type, options, settings, context, spec, err);
	options_free(type->options, options);
	return result;
}

int workload_spec_resolve(const struct workload_type *type, const struct settings *settings,
                          const struct workload_context *context, struct workload_spec *spec,
                          struct error *err)
{
	auto_json json_t *json = NULL;

	TRY(workload_resolve(type, settings, context, &json, err));
	if (!context)
		return 0;
	schema_read(&workload_spec_schema, json, spec);
	if (type->describe_step)
		spec->step = type->describe_step(json);
	return 0;
}

void workload_progress_to_json(const struct workload_progress *progress, json_t *work)
{
	static const char *const names[TALLIES] = {
		[TALLY_BATCHES] = "batches",
		[TALLY_INPUT_WAIT_NS] = "input_wait_ns",
		[TALLY_BATCH_STALL_NS] = "batch_stall_ns",
		[TALLY_BATCH_PAGES] = "batch_pages",
		[TALLY_BATCH_LANDED_SLOW] = "batch_pages_landed_slow",

		[TALLY_BATCH_DEMOTED] = "batch_pages_demoted",
		[TALLY_BATCH_SWAPPED] = "batch_pages_swapped",
		[TALLY_CACHE_LOOKUPS] = "cache_lookups",
		[TALLY_CACHE_HITS] = "cache_hits",
		[TALLY_CACHE_FILL_BYTES] = "cache_fill_bytes",
		[TALLY_CACHE_WRITEBACK_BYTES] = "cache_writeback_bytes",
		[TALLY_HINT_STEPS] = "hint_steps",
		[TALLY_HINT_STEPS_ON_TIME] = "hint_steps_on_time",
		[TALLY_HINT_AHEAD_BYTES] = "hint_ahead_bytes",
		[TALLY_HINT_COLD_BYTES] = "hint_cold_bytes",
		[TALLY_SEGMENT_BYTES] = "segment_bytes",
		[TALLY_SEGMENT_FLUSHES] = "segment_flushes",
		[TALLY_COPIED_DOWN_BYTES] = "copied_down_bytes",
		[TALLY_COPIED_UP_BYTES] = "copied_up_bytes",
		[TALLY_STORE_LOOKUPS] = "store_lookups",
		[TALLY_STORE_FAST_HITS] = "store_fast_hits",
		[TALLY_STORE_MISSES] = "store_misses",
		[TALLY_STORE_READ_BYTES] = "store_read_bytes",
		[TALLY_STORE_WRITE_BYTES] = "store_write_bytes",
		[TALLY_STORE_CLEANED_BYTES] = "store_cleaned_bytes",
		[TALLY_STORE_WAIT_NS] = "store_wait_ns",
		[TALLY_STORE_SLOTS] = "store_slots",
		[TALLY_STORE_LOG_BYTES] = "store_log_bytes",
	};

	doc_set_count(work, "steps", progress->steps);
	doc_set_count(work, "lookups", progress->lookups);
	doc_set_count(work, "app_write_bytes", progress->app_write_bytes);
	doc_set_count(work, "ingest_bytes", progress->ingest_bytes);
	doc_set_count(work, "moved_down_bytes", progress->moved_down_bytes);
	doc_set_count(work, "moved_up_bytes", progress->moved_up_bytes);
	for (size_t i = 0; i < TALLIES; i++)
		if (progress->tallies[i])
			doc_set_count(work, names[i], progress->tallies[i]);
}

int workload_check_watched(const struct workload_progress *progress, uint64_t now_ns,
                           struct error *err)
{
	if (now_ns <= progress->watched_ns + WORKLOAD_UNWATCHED_MAX_NS)
		return 0;
	return fail_host(err, "the supervisor was stopped or blocked, so no guard was in force");
}

int workload_check_effect(const struct settings *settings, const char *key, bool has_effect,
                          const char *needed, struct error *err)
{
	const struct setting *choice = settings_find(settings, "", needed);

	if (has_effect || !settings_find(settings, "", key) ||
	    (choice && choice->layer >= LAYER_COMMAND_LINE))
		return 0;
	(void)fail_input(err, "%s has no effect here", key);
	(void)with_remedy(err, "set %s to go with it, or remove it", needed);
	return settings_blame(settings, key, err);
}

int workload_pulse(void *context, struct error *err)
{
	struct workload_progress *progress = context;

	progress->pulses++;
	return workload_check_watched(progress, clock_now_ns(), err);
}
