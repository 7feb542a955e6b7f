#include "model/profile.h"

#include <ctype.h>
#include <libgen.h>

#include "base/embedded.h"
#include "base/file.h"

#define PROFILE_FILE_MAX MIB

static int read_source(struct profile *profile, const char *source, const char *given,
                       struct settings *into, struct error *err)
{
	auto_free char *builtin = xasprintf("profiles/%s.ini", source);
	auto_free char *copy = xstrdup(source);
	auto_free char *text = NULL;
	auto_words struct words known = { 0 };
	bool is_file = access(source, F_OK) == 0 && !file_is_folder(source);
	const char *slash = strrchr(source, '/');
	char *extension;

	profile->name = xstrdup(slash ? slash + 1 : source);
	extension = strrchr(profile->name, '.');
	if (extension && extension != profile->name)
		*extension = '\0';

	if (given)
		return settings_parse_ini(into, source, given, err);
	if (!is_file && !strpbrk(source, "/.")) {
		if (embedded_text(builtin))
			return settings_parse_ini(into, builtin, embedded_text(builtin), err);
		builtin_names("profiles", &known);
		return fail_unknown(err, "profile", source, &known);
	}
	if (file_read(source, PROFILE_FILE_MAX, &text, err) < 0) {
		if (!*err->remedy)
			(void)with_remedy(
				err, "name a profile file, or one from 'tierbench list profiles'");
		return as_input_error(err);
	}
	profile->folder = xstrdup(dirname(copy));
	TRY(settings_parse_ini(into, source, text, err));
	if (into->count)
		return 0;
	(void)fail_input(err, "the profile %s is empty", source);
	return with_remedy(err, "give it at least a [workload] section");
}

/* Section kinds match in any case; what follows a kind is the user's name for the section. */
static int add_setting(struct profile *profile, struct setting setting, struct error *err)
{
	auto_free char *section = xstrdup(setting.section);
	auto_words struct words kinds = { 0 };
	char *name = section + strcspn(section, ".");
	auto_free char *kind = must(strndup(section, (size_t)(name - section)));
	bool takes_name;

	words_split(&kinds, "run tiers sweep workload policy check", ' ');
	if (!words_contain(&kinds, kind)) {
		fail_unknown(err, "section", section, &kinds);
		return with_place(err, setting.place);
	}
	for (char *c = section; c < name; c++)
		*c = (char)tolower((unsigned char)*c);
	takes_name = text_after(section, "workload") || text_after(section, "policy") ||
	             text_after(section, "check");
	if (*name ? !takes_name || !name[1] : text_equal(section, "check")) {
		(void)fail_input(err, "[%s] is not a section", section);
		(void)with_remedy(err, "write [%s%s]", kind, takes_name ? ".NAME" : "");
		return with_place(err, setting.place);
	}
	setting.section = section;
	settings_put(&profile->settings, &setting);
	return 0;
}

static int add_file_settings(struct profile *profile, const struct settings *file, bool lab_sizes,
                             struct error *err)
{
	for (size_t i = 0; i < file->count; i++) {
		struct setting setting = file->items[i];

		if (!strncasecmp(setting.section, "lab.", strlen("lab."))) {
			if (!lab_sizes)
				continue;
			setting.section += strlen("lab.");
			setting.layer = LAYER_LAB;
		}
		TRY(add_setting(profile, setting, err));
	}
	return 0;
}

/* The key is what follows the last dot, but a sweep's keys and a sysctl's have dots of their own.
 */
static char *find_key(char *name)
{
	char *sysctl = strcasestr(name, ".vm.");

	if (!sysctl)
		sysctl = strcasestr(name, ".kernel.");
	if (!strncasecmp(name, "sweep.", strlen("sweep.")))
		return strchr(name, '.');
	return sysctl && !strncasecmp(name, "policy.", strlen("policy.")) ? sysctl
	                                                                  : strrchr(name, '.');
}

static int add_override(struct profile *profile, const char *assignment, struct error *err)
{
	auto_free char *place = xasprintf("--set %.200s", assignment);
	auto_free char *copy = xstrdup(assignment);
	char *value = copy, *name = text_trim(strsep(&value, "=")), *key = find_key(name);

	if (!value || !key || !key[1]) {
		(void)fail_input(err, "cannot read this");
		(void)with_remedy(err, "write section.key=value, as in workload.size=1GiB");
		return with_place(err, place);
	}
	*key++ = '\0';
	return add_setting(
		profile, (struct setting){ name, key, text_trim(value), place, LAYER_COMMAND_LINE },
		err);
}

static int read_run(struct profile *profile, struct error *err)
{
	auto_settings struct settings run = { 0 };
	auto_words struct words seen = { 0 };

	settings_merge(&run, &profile->settings, "run");
	TRY(options_parse(run_options, &run, "run", &profile->run, err));
	for (size_t i = 0; i < profile->run.policies.count; i++) {
		const char *name = profile->run.policies.items[i];

		if (words_contain(&seen, name)) {
			(void)fail_input(err, "the policy '%s' is listed twice", name);
			(void)with_remedy(err, "for more trials, raise run.trials");
			return settings_blame(&run, "policies", err);
		}
		words_add(&seen, "%s", name);
	}
	return 0;
}

int profile_load(struct profile *profile, const struct profile_request *request, struct error *err)
{
	auto_settings struct settings file = { 0 };

	*profile = (struct profile){ 0 };
	TRY(read_source(profile, request->source, request->text, &file, err));
	TRY(add_file_settings(profile, &file, request->lab_sizes, err));
	for (size_t i = 0; request->sets && i < request->sets->count; i++)
		TRY(add_override(profile, request->sets->items[i], err));
	TRY(read_run(profile, err));
	TRY(profile_make_cells(profile, request->types, err));
	return profile_make_checks(profile, err);
}

void profile_section_names(const struct profile *profile, const char *kind, struct words *names)
{
	for (size_t i = 0; i < profile->settings.count; i++) {
		const char *rest = text_after(profile->settings.items[i].section, kind);

		if (rest && *rest == '.' && !words_contain(names, rest + 1))
			words_add(names, "%s", rest + 1);
	}
}

static bool is_overruled(const struct profile *profile, const struct setting *setting)
{
	const struct option_row *row = text_after(setting->section, "workload")
	                                       ? profile->cells[0].type->options
	                                       : run_options;

	for (; row->name; row++) {
		const struct setting *rival =
			row->rival ? settings_find(&profile->settings, setting->section, row->rival)
				   : NULL;

		if (rival && text_equal_nocase(row->name, setting->key))
			return rival->layer > setting->layer;
	}
	return false;
}

json_t *profile_to_json(const struct profile *profile)
{
	json_t *doc = json_object();

	for (size_t i = 0; i < profile->settings.count; i++) {
		const struct setting *setting = &profile->settings.items[i];
		auto_json json_t *section = doc_new_text(setting->section);

		if (*setting->key && !is_overruled(profile, setting))
			doc_set_text(doc_object(doc, json_string_value(section)), setting->key,
			             "%s", setting->value);
	}
	return doc;
}

void profile_free(struct profile *profile)
{
	for (size_t i = 0; i < profile->cell_count; i++) {
		struct cell *cell = &profile->cells[i];

		free(cell->workload_name);
		settings_free(&cell->workload);
		settings_free(&cell->tier_settings);
		options_free(tiers_options, &cell->tiers);
		policy_free(&cell->policy);
		json_decref(cell->params);
	}
	free(profile->cells);
	free(profile->name);
	free(profile->folder);
	settings_free(&profile->settings);
	options_free(run_options, &profile->run);
	json_decref(profile->checks);
	*profile = (struct profile){ 0 };
}
