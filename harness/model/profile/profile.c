#include "model/profile/profile.h"

#include <ctype.h>

#include "base/embedded.h"
#include "base/file.h"
#include "model/fio.h"
#include "model/metrics/objective.h"

#define PROFILE_FILE_MAX MIB
#define BASES_MAX 16

static char *name_of(const char *source)
{
	char *name = xstrdup(text_last_part(source)), *extension = strrchr(name, '.');

	if (extension && extension != name)
		*extension = '\0';
	return name;
}

static bool is_builtin_name(const char *source)
{
	return !strpbrk(source, "/.");
}

static int read_builtin(const char *name, struct settings *into, struct error *err)
{
	auto_free char *path = xasprintf("profiles/%s.ini", name);
	auto_words struct words known = { 0 };

	if (embedded_text(path))
		return settings_parse_ini(into, path, embedded_text(path), err);
	builtin_names("profiles", &known);
	return fail_unknown(err, "profile", name, &known);
}

static int read_file(struct profile *profile, const char *source, struct settings *into,
                     struct error *err)
{
	auto_free char *text = NULL;

	if (file_read(source, PROFILE_FILE_MAX, &text, err) < 0) {
		if (!*err->remedy)
			(void)with_remedy(
				err, "name a profile file, or one from 'tierbench list profiles'");
		return as_input_error(err);
	}
	words_add(&profile->files, "%s", source);
	TRY(settings_parse_ini(into, source, text, err));
	if (into->count)
		return 0;
	(void)fail_input(err, "the profile %s is empty", source);
	return with_remedy(err, "give it at least a [workload] section");
}

static int read_source(struct profile *profile, const char *source, struct settings *into,
                       struct error *err)
{
	bool is_file = access(source, F_OK) == 0 && !file_is_folder(source);

	return !is_file && is_builtin_name(source) ? read_builtin(source, into, err)
	                                           : read_file(profile, source, into, err);
}

/* Section kinds match in any case; what follows a kind is the user's name for the section. */
static int add_setting(struct profile *profile, struct setting setting, struct error *err)
{
	auto_free char *section = xstrdup(setting.section);
	auto_words struct words kinds = { 0 };
	char *name = section + strcspn(section, ".");
	auto_free char *kind = must(strndup(section, (size_t)(name - section)));
	bool takes_name;

	words_split(&kinds,
	            "run tiers sweep workload policy check device background costs capacity metric",
	            ' ');
	if (!words_contain(&kinds, kind)) {
		fail_unknown(err, "section", section, &kinds);
		return with_place(err, setting.place);
	}
	for (char *c = section; c < name; c++)
		*c = (char)tolower((unsigned char)*c);
	takes_name = text_after(section, "workload") || text_after(section, "policy") ||
	             text_after(section, "check") || text_after(section, "metric");
	if (*name ? !takes_name || !name[1]
	          : text_equal(section, "check") || text_equal(section, "metric")) {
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

static const struct setting *find_base(const struct settings *file)
{
	const struct setting *base = NULL;

	for_each(setting, file->items, file->count)
		if (text_equal_nocase(setting->section, "run") &&
		    text_equal_nocase(setting->key, "base"))
			base = setting;
	return base;
}

/* A relative path starts at the file that has it, which is the last that was read. */
static int read_base(struct profile *profile, const char *base, struct settings *into,
                     struct error *err)
{
	const struct words *files = &profile->files;
	const char *from = files->count && *base != '/' ? files->items[files->count - 1] : "";
	auto_free char *path = xasprintf("%.*s%s", (int)(text_last_part(from) - from), from, base);

	if (is_builtin_name(base)) {
		if (read_builtin(base, into, err) == 0)
			return 0;
		return access(path, F_OK) < 0
		               ? error_code(err)
		               : with_remedy(err, "for the file of that name, write ./%s", base);
	}
	if (files->count <= BASES_MAX)
		return read_file(profile, path, into, err);
	(void)fail_input(err, "a profile may have a chain of at most %d bases", BASES_MAX);
	return with_remedy(err, "check that no profile is its own base");
}

static int add_with_base(struct profile *profile, const struct settings *file, bool lab_sizes,
                         struct error *err)
{
	auto_settings struct settings inherited = { 0 };
	const struct setting *base = find_base(file);

	if (!base)
		return add_file_settings(profile, file, lab_sizes, err);
	if (read_base(profile, base->value, &inherited, err) < 0)
		return with_place(err, base->place);
	TRY(add_with_base(profile, &inherited, lab_sizes, err));
	for_each(setting, profile->settings.items, profile->settings.count)
		setting->layer =
			setting->layer == LAYER_LAB || setting->layer == LAYER_INHERITED_LAB
				? LAYER_INHERITED_LAB
				: LAYER_INHERITED;
	return add_file_settings(profile, file, lab_sizes, err);
}

/* The key follows the last dot, but a sweep's keys and a sysctl's have dots of their own. */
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
	profile->run.adds_trials = profile->run.trials == OPTION_AUTO;
	if (profile->run.adds_trials)
		profile->run.trials = AUTO_TRIALS_MIN;
	else
		profile->run.trials_max = profile->run.trials;
	if (objective_check(&profile->run.objective, &profile->app_metrics, err) < 0)
		return settings_blame(&run, "objective", err);
	if (profile->run.base && settings_find(&run, "", "base")->layer != LAYER_FILE) {
		(void)fail_input(err, "run.base cannot be set here");
		(void)with_remedy(err, "set it in the [run] section of a profile file");
		return settings_blame(&run, "base", err);
	}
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

static int read_background(struct profile *profile, struct error *err)
{
	auto_settings struct settings settings = { 0 };
	struct fio_options options = { 0 };

	settings_merge(&settings, &profile->settings, "background");
	if (!settings.count)
		return 0;
	TRY(options_parse(fio_options + 1, &settings, "background", &options, err));
	if (options.duration_ns || options.pattern == FIO_CALIBRATE) {
		(void)fail_input(err, "background load lasts as long as each trial, so it cannot "
		                      "have a duration or be a calibration");
		(void)with_remedy(
			err, "for a duration or a calibration, use a workload with type = fio");
		return settings_blame(&settings, options.duration_ns ? "duration" : "pattern", err);
	}
	profile->background = xcalloc(1, sizeof(*profile->background));
	*profile->background = fio_job_resolve(&options);
	return 0;
}

int profile_list_files(const char *source, struct words *files, struct error *err)
{
	CLEANUP(profile_free) struct profile profile = { 0 };
	auto_settings struct settings file = { 0 };

	TRY(read_source(&profile, source, &file, err));
	TRY(add_with_base(&profile, &file, false, err));
	words_extend(files, &profile.files);
	return 0;
}

int profile_load(struct profile *profile, const struct profile_request *request, struct error *err)
{
	auto_settings struct settings file = { 0 };
	auto_words struct words metrics = { 0 };

	*profile = (struct profile){ name_of(request->source), .types = request->types };
	TRY(request->text ? settings_parse_ini(&file, request->source, request->text, err)
	                  : read_source(profile, request->source, &file, err));
	TRY(add_with_base(profile, &file, request->lab_sizes, err));
	for (size_t i = 0; request->sets && i < request->sets->count; i++)
		TRY(add_override(profile, request->sets->items[i], err));
	profile_section_names(profile, "metric", &metrics);
	TRY(metric_sections_read(&profile->settings, &metrics, &profile->app_metrics, err));
	TRY(read_run(profile, err));
	TRY(costs_section_read(&profile->settings, &profile->costs, err));
	TRY(capacity_section_read(&profile->settings, &profile->capacity, err));
	TRY(read_background(profile, err));
	TRY(profile_read_device(profile, err));
	TRY(profile_make_cells(profile, &(struct node_pairs){ 0 }, err));
	return profile_make_checks(profile, err);
}

static void free_cells(struct profile *profile)
{
	for_each(cell, profile->cells, profile->cell_count) {
		free(cell->workload_name);
		settings_free(&cell->workload);
		settings_free(&cell->tier_settings);
		options_free(tiers_options, &cell->tiers);
		policy_free(&cell->policy);
		json_decref(cell->params);
	}
	free(TAKE(profile->cells));
	profile->cell_count = 0;
}

int profile_bind(struct profile *profile, const struct node_pairs *pairs, struct error *err)
{
	free_cells(profile);
	return profile_make_cells(profile, pairs, err);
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

	for_each(setting, profile->settings.items, profile->settings.count) {
		auto_json json_t *section = doc_new_text(setting->section);

		if (*setting->key && !is_overruled(profile, setting))
			doc_set_text(doc_object(doc, json_string_value(section)), setting->key,
			             "%s", setting->value);
	}
	return doc;
}

void profile_free(struct profile *profile)
{
	free_cells(profile);
	if (profile->device)
		schema_free(&planned_device_schema, profile->device);
	free(profile->device);
	free(profile->background);
	schema_free(&model_costs_schema, &profile->costs);
	free(profile->name);
	words_free(&profile->files);
	schema_free(&app_metrics_schema, &profile->app_metrics);
	settings_free(&profile->settings);
	options_free(run_options, &profile->run);
	for_each(check, profile->checks, profile->check_count)
		schema_free(&planned_check_schema, check);
	free(profile->checks);
	*profile = (struct profile){ 0 };
}
