#include "model/profile/policy.h"

#include "base/embedded.h"
#include "base/file.h"
#include "sys/knob.h"

#define POLICY_FILE_MAX MIB
#define BASES_MAX 16

#define AT(field) offsetof(struct policy, field)

const struct option_row policy_options[] = {
	{ "description", OPTION_TEXT, AT(description),
	  .help = "A one-line description, shown in lists and reports" },
	{ "base", OPTION_TEXT, AT(base), .help = "A policy to inherit keys from" },
	{ "reference", OPTION_CHOICE, AT(is_reference), "no", .choices = "no, yes",
	  .help = "Makes this policy a reference for measuring slowdown: the fast tier is enlarged "
	          "to hold all the tables, and the policy is not ranked" },
	{ "placement", OPTION_CHOICE, AT(placement), "first-touch",
	  .help = "Where new and swapped-in pages are placed. Any value but first-touch also "
	          "prevents promotion",
	  .choices = "first-touch, fast, slow, interleave" },
	{ 0 },
};

struct search {
	const struct settings *profile;
	const struct words *files;
};

void builtin_names(const char *folder, struct words *names)
{
	for (const struct embedded_file *file = embedded_files; file->path; file++) {
		const char *name = text_after(file->path, folder);

		if (name && name[0] == '/' && !strchr(name + 1, '/') && strstr(name, ".ini"))
			words_add(names, "%.*s", (int)(strlen(name + 1) - strlen(".ini")),
			          name + 1);
	}
}

static int parse_policy_file(const char *path, const char *text, struct settings *into,
                             struct error *err)
{
	auto_settings struct settings file = { 0 };

	TRY(settings_parse_ini(&file, path, text, err));
	for (size_t i = 0; i < file.count; i++) {
		if (!text_equal_nocase(file.items[i].section, "policy")) {
			(void)fail_input(err, "a policy file cannot have a section [%s]",
			                 file.items[i].section);
			(void)with_remedy(err, "put its keys under [policy]");
			return with_place(err, file.items[i].place);
		}
	}
	if (!file.count)
		return fail_input(err, "the policy file %s has no [policy] section", path);
	settings_merge(into, &file, "policy");
	return 0;
}

/* Leaves `into` empty if neither the user's files nor the built-in ones have the policy. */
static int find_file(const struct search *search, const char *name, struct settings *into,
                     struct error *err)
{
	auto_free char *builtin = xasprintf("profiles/policies/%s.ini", name);

	for (size_t i = 0; i < 2 * search->files->count; i++) {
		bool is_beside = i % 2 == 0;
		const char *file = search->files->items[i / 2];
		auto_free char *path = xasprintf("%.*s%s%s.ini", (int)(text_last_part(file) - file),
		                                 file, is_beside ? "" : "policies/", name);
		auto_free char *text = NULL;

		if (access(path, F_OK) < 0)
			continue;
		if (file_read(path, POLICY_FILE_MAX, &text, err) < 0)
			return as_input_error(err);
		/* Beside the profile there may be another profile of that name. */
		if (!is_beside || strcasestr(text, "[policy]"))
			return parse_policy_file(path, text, into, err);
	}
	for (const struct embedded_file *file = embedded_files; file->path; file++)
		if (text_equal_nocase(file->path, builtin))
			return parse_policy_file(file->path, file->text, into, err);
	return 0;
}

static int fail_no_policy(const struct search *search, const char *name, struct error *err)
{
	auto_words struct words known = { 0 };

	builtin_names("profiles/policies", &known);
	for (size_t i = 0; i < search->profile->count; i++)
		if (!strncasecmp(search->profile->items[i].section, "policy.", strlen("policy.")))
			words_add(&known, "%s",
			          search->profile->items[i].section + strlen("policy."));
	return fail_unknown(err, "policy", name, &known);
}

/* The policies that have led to the one in hand, each by naming the next as its base or part. */
struct lineage {
	const char *name;
	const struct lineage *heir; /* or NULL */
};

static int check_lineage(const struct lineage *self, struct error *err)
{
	int depth = 0;

	for (const struct lineage *heir = self->heir; heir; heir = heir->heir, depth++)
		if (text_equal(heir->name, self->name))
			return fail_input(err, "the policy '%s' is its own base", self->name);
	if (depth > BASES_MAX)
		return fail_input(err, "a policy may have a chain of at most %d bases", BASES_MAX);
	return 0;
}

static int gather(const struct search *search, const char *name, const struct lineage *heirs,
                  struct settings *into, struct error *err);

static bool is_same_key(const char *a, const char *b)
{
	return knob_find(a) ? knob_find(a) == knob_find(b) : text_equal_nocase(a, b);
}

/* A key that a part sets directly wins over an inherited one. Of two inherited, the first stays. */
static int add_part_key(struct settings *into, const struct setting *key, struct error *err)
{
	struct setting copy = *key;

	for_each(held, into->items, into->count) {
		if (!is_same_key(held->key, key->key))
			continue;
		if (key->layer == LAYER_INHERITED)
			return 0;
		if (held->layer != LAYER_INHERITED && !text_equal_nocase(held->value, key->value)) {
			(void)fail_input(err,
			                 "two parts of a combined policy disagree: %s is %.40s at "
			                 "%s, but %.40s at %s",
			                 key->key, held->value, held->place, key->value,
			                 key->place);
			return with_remedy(err, "use only one of the two parts");
		}
		copy.key = held->key;
	}
	settings_put(into, &copy);
	return 0;
}

static int compose(const struct search *search, const char *name, const struct lineage *heirs,
                   struct settings *into, struct error *err)
{
	auto_words struct words parts = { 0 };
	auto_free char *description = NULL;

	words_split(&parts, name, '+');
	if (parts.count > BASES_MAX)
		return fail_input(err, "a policy may have at most %d parts", BASES_MAX);
	for (size_t p = 0; p < parts.count; p++) {
		auto_settings struct settings part = { 0 };

		TRY(gather(search, parts.items[p], heirs, &part, err));
		for_each(key, part.items, part.count) {
			if (text_equal_nocase(key->key, "description"))
				text_append(&description, ". ", "%s", key->value);
			else if (*key->key && !text_equal_nocase(key->key, "base"))
				TRY(add_part_key(into, key, err));
		}
	}
	settings_put(into, &(struct setting){ "", "description", description ?: (char *)name, "",
	                                      LAYER_FILE });
	return 0;
}

/* A [policy.NAME] section adds to a file of the same name, and both add to their base. */
static int gather(const struct search *search, const char *name, const struct lineage *heirs,
                  struct settings *into, struct error *err)
{
	auto_free char *section = xasprintf("policy.%s", name);
	auto_settings struct settings own = { 0 };
	const struct lineage self = { name, heirs };
	const struct setting *base;

	TRY(check_lineage(&self, err));
	TRY(find_file(search, name, &own, err));
	settings_merge(&own, search->profile, section);
	if (!own.count && strchr(name, '+'))
		return compose(search, name, &self, into, err);
	if (!own.count)
		return fail_no_policy(search, name, err);

	base = settings_find(&own, "", "base");
	if (base && gather(search, base->value, &self, into, err) < 0)
		return with_place(err, base->place);
	for (size_t i = 0; i < into->count; i++) {
		into->items[i].layer = LAYER_INHERITED;
		if (base && text_equal_nocase(into->items[i].key, "description")) {
			free(into->items[i].value);
			into->items[i].value = xasprintf("A variant of %s", base->value);
		}
	}
	settings_merge(into, &own, "");
	return 0;
}

static int set_knob(struct policy *policy, const struct knob *knob, const char *text,
                    struct error *err)
{
	struct policy_knob *slot = policy->knobs;
	char *value;

	TRY(knob_parse(knob, text, &value, err));
	while (slot < policy->knobs + policy->knob_count && slot->knob != knob)
		slot++;
	if (slot == policy->knobs + policy->knob_count)
		slot = APPEND(policy->knobs, policy->knob_count);
	free(slot->value);
	*slot = (struct policy_knob){ knob, value };
	return 0;
}

static void add_names(struct words *names, const struct option_row *table)
{
	for (const struct option_row *row = table; row->name; row++)
		words_add(names, "%s", row->name);
}

/* It also refuses a key that nothing knows. */
static int parse_knobs(struct policy *policy, const struct settings *settings, struct error *err)
{
	auto_words struct words known = { 0 };

	add_names(&known, policy_options);
	for_each_mechanism(mechanism)
		add_names(&known, mechanism->options);
	for (const struct knob *knob = knobs; knob->option.name; knob++)
		words_add(&known, "%s", knob->option.name);

	for_each(setting, settings->items, settings->count) {
		const struct knob *knob = knob_find(setting->key);
		int result = 0;

		if (knob)
			result = set_knob(policy, knob, setting->value, err);
		else if (*setting->key && !words_contain(&known, setting->key))
			result = fail_unknown(err, "[policy] key", setting->key, &known);
		if (result < 0)
			return with_place(err, setting->place);
	}
	return 0;
}

/* Parses the keys of one table, and passes over the rest. */
static int parse_table(const struct option_row *table, const struct settings *settings,
                       void *values, struct error *err)
{
	auto_settings struct settings own = { 0 };
	auto_words struct words names = { 0 };

	add_names(&names, table);
	for_each(setting, settings->items, settings->count)
		if (words_contain(&names, setting->key))
			settings_put(&own, setting);
	return options_parse(table, &own, "policy", values, err);
}

static void free_mechanism(struct policy_mechanism *each)
{
	if (each->options)
		options_free(each->mechanism->options, each->options);
	free(each->options);
}

static bool is_on(const struct policy *policy, const struct policy_mechanism *each)
{
	if (each->mechanism->placement)
		return each->mechanism->placement == policy->placement;
	return *(const int *)((const char *)each->options + each->mechanism->options[0].offset);
}

/* A mistake in the keys of one that is off is still a mistake. */
static int parse_mechanism(struct policy *policy, const struct mechanism *mechanism,
                           const struct settings *settings, struct error *err)
{
	CLEANUP(free_mechanism) struct policy_mechanism each = { mechanism };

	each.options = xcalloc(1, mechanism->options_size);
	TRY(parse_table(mechanism->options, settings, each.options, err));
	if (mechanism->check)
		TRY(mechanism->check(each.options, settings, err));
	if (!is_on(policy, &each))
		return 0;
	policy->traits |= mechanism_traits(mechanism, each.options);
	*APPEND(policy->mechanisms, policy->mechanism_count) =
		(struct policy_mechanism){ mechanism, TAKE(each.options) };
	return 0;
}

int policy_load(struct policy *policy, const char *name, const struct settings *profile,
                const struct words *files, const struct settings *overrides, struct error *err)
{
	auto_settings struct settings settings = { 0 };

	*policy = (struct policy){ .name = xstrdup(name) };
	TRY(gather(&(struct search){ profile, files }, name, NULL, &settings, err));
	settings_merge(&settings, overrides, "");
	TRY(parse_knobs(policy, &settings, err));
	TRY(parse_table(policy_options, &settings, policy, err));
	for_each_mechanism(mechanism)
		TRY(parse_mechanism(policy, mechanism, &settings, err));
	return 0;
}

void policy_free(struct policy *policy)
{
	for (size_t i = 0; i < policy->knob_count; i++)
		free(policy->knobs[i].value);
	free(policy->knobs);
	for_each(each, policy->mechanisms, policy->mechanism_count)
		free_mechanism(each);
	free(policy->mechanisms);
	free(policy->name);
	options_free(policy_options, policy);
	*policy = (struct policy){ 0 };
}

const char *policy_knob_value(const struct policy *policy, const char *knob)
{
	for (size_t i = 0; i < policy->knob_count; i++)
		if (text_equal(policy->knobs[i].knob->option.name, knob))
			return policy->knobs[i].value;
	return NULL;
}

bool policy_promotes(const struct policy *policy)
{
	return strtoul(policy_knob_value(policy, "numa_balancing") ?: "0", NULL, 10) &
	       BALANCING_PROMOTES;
}

json_t *policy_controllers(const struct policy *policy)
{
	json_t *controllers = json_object();

	for_each(each, policy->mechanisms, policy->mechanism_count)
		if (!each->mechanism->placement)
			json_object_set_new(controllers, each->mechanism->name,
			                    schema_write(each->mechanism->schema, each->options));
	return controllers;
}

uint64_t policy_file_ratio(const struct policy *policy)
{
	uint64_t ratio = 0;

	for_each(each, policy->mechanisms, policy->mechanism_count)
		ratio += each->mechanism->file_ratio;
	return ratio;
}
