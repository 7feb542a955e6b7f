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
