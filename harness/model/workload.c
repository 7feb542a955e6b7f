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
                           struct workload_spec *spec, struct error *err)
{
	static const char *const local_keys[] = { "paths", "announce", "node", "observed",
		                                  "report" };
	CLEANUP(workload_spec_free)
	struct workload_spec draft = { .type = xstrdup(type->name),
		                       .rate = NAN,
		                       .slow_start_share = NAN };
	auto_json json_t *whole = NULL;
	auto_json json_t *portable = NULL;

	if (type->resolve(options, settings, context, &draft, err) < 0)
		return settings_blame(settings, "", err);
	whole = schema_write(&workload_spec_schema, &draft);
	portable = json_copy(whole);
	for_each(key, local_keys, ARRAY_SIZE(local_keys))
		json_object_del(portable, *key);
	if (type->is_cache)
		json_object_del(portable, "bytes");
	doc_set_hash(whole, "workload_id", portable);
	doc_set_hash(whole, "data_id", doc_object(whole, "data"));
	/* Read back, for the common fields that the type wrote as its own. */
	schema_read(&workload_spec_schema, whole, spec);
	spec->step = draft.step;
	return 0;
}

int workload_spec_resolve(const struct workload_type *type, const struct settings *settings,
                          const struct workload_context *context, struct workload_spec *spec,
                          struct error *err)
{
	auto_free void *options = xcalloc(1, type->options_size);
	int result = options_parse(type->options, settings, "workload", options, err);

	if (result == 0 && context)
		result = resolve_options(type, options, settings, context, spec, err);
	options_free(type->options, options);
	return result;
}

int workload_check_effect(const struct settings *settings, const char *key, bool has_effect,
                          const char *needed, struct error *err)
{
	const struct setting *choice = settings_find(settings, "", needed);

	if (has_effect || !settings_find(settings, "", key) ||
	    (choice && choice->layer >= LAYER_COMMAND_LINE))
		return 0;
	(void)fail_input(err, "%s has no effect here", key);
	(void)with_remedy(err, "set %s to a value that uses this key, or remove the key", needed);
	return settings_blame(settings, key, err);
}
