#include "cli/scripts/script.h"

#include <libgen.h>

#include <sys/stat.h>

#include "base/file.h"
#include "model/profile/profile.h"

#define TIME_MAX 9999999

int script_parse(struct script *script, const struct command *command, char **argv,
                 const struct flag *flags, size_t before_profile, struct error *err)
{
	const char *chosen = getenv("TIERBENCH");
	struct words *operands = &script->operands;
	size_t needed = before_profile + 1;

	TRY(cli_parse(
		command, argv,
		&(struct cli_request){ flags, operands, needed, SIZE_MAX, .command_follows = true },
		err));
	/* These are handed to other programs, which would take such a word for an option. */
	for_each(word, operands->items, before_profile)
		if (!**word || **word == '-')
			return fail_input(err, "did not expect '%.60s'", *word);
	script->profile = operands->items[before_profile];
	script->run_options = (struct words){ operands->items + needed, operands->count - needed };
	script->program = chosen && *chosen ? xstrdup(chosen) : spawn_own_path();
	if (access(script->program, X_OK) == 0 && !file_is_folder(script->program))
		return 0;
	(void)fail_input(err, "cannot find %s", script->program);
	return with_remedy(err, "run make, or set TIERBENCH to its path");
}

void script_free(struct script *script)
{
	free(script->program);
	words_free(&script->operands);
}

int script_parse_time(const char *flag, const char *text, long *seconds, struct error *err)
{
	static const struct {
		const char *name;
		long seconds;
	} units[] = { { "s", 1 }, { "m", 60 }, { "h", 3600 }, { "d", 86400 } };
	long count = strtol(text, NULL, 10);

	for_each(unit, units, ARRAY_SIZE(units)) {
		if (count > 0 && count <= TIME_MAX &&
		    text_equal(text + strspn(text, "0123456789"), unit->name)) {
			*seconds = count * unit->seconds;
			return 0;
		}
	}
	return fail_input(err, "%s: '%s' is not a time like 90s, 30m, 2h or 7d", flag, text);
}

bool script_has_summary(const char *folder)
{
	auto_free char *path = xasprintf("%s/summary.json", folder);
	struct stat info;

	return stat(path, &info) == 0 && info.st_size > 0;
}

bool script_has_answered(int child_status)
{
	return child_status == STATUS_OK || child_status == STATUS_CHECK_FAILED;
}

enum exit_status script_worst(enum exit_status so_far, int child_status)
{
	static const int gravity[] = {
		[STATUS_OK] = 0,        [STATUS_CHECK_FAILED] = 1, [STATUS_CANNOT_RUN] = 2,
		[STATUS_BAD_INPUT] = 3, [STATUS_CORRUPTION] = 4,
	};
	enum exit_status status = (size_t)child_status < ARRAY_SIZE(gravity)
	                                  ? (enum exit_status)child_status
	                                  : STATUS_CANNOT_RUN;

	return gravity[status] > gravity[so_far] ? status : so_far;
}

/* Where a profile's file is in the job. With bases, all keep their paths so that they find each
 * other. */
static char *packed_path(const struct words *files, size_t at)
{
	auto_free char *copy = xstrdup(files->items[at]);
	auto_free char *folder = files->count > 1 ? realpath(dirname(copy), NULL) : NULL;

	return xasprintf("profile%s/%s", folder ?: "", text_last_part(files->items[at]));
}

int script_pack_job(const struct script *script, const char *archive, const char *program,
                    const char *like, const struct words *options, struct error *err)
{
	auto_words struct words files = { 0 };
	auto_words struct words words = { 0 };
	auto_words struct words places = { 0 };
	auto_free char *quoted = NULL;
	auto_free char *line = NULL;
	auto_free char *list = NULL;

	if (access(script->profile, F_OK) == 0 && !file_is_folder(script->profile))
		TRY(profile_list_files(script->profile, &files, err));
	for (size_t i = 0; i < files.count; i++) {
		auto_free char *packed = packed_path(&files, i);

		WORDS_ADD(&places, files.items[i], packed);
	}
	WORDS_ADD(&words, "run", "--yes", "-o", "result", IF_GIVEN("--like", like ? "like" : NULL));
	words_extend(&words, options);
	words_extend(&words, &script->run_options);
	WORDS_ADD(&words, "--", files.count ? places.items[1] : script->profile);
	quoted = words_shell_command(&words);
	line = xasprintf("exec %s %s", program, quoted);
	list = words_shell_command(&places);
	if (RUN(STEP("pack_job"), archive, line, list ?: "", like ?: ""))
		return fail_host(err, "cannot write the job to %s", archive);
	return 0;
}

enum exit_status script_take_status(const char *folder)
{
	auto_free char *path = xasprintf("%s/status", folder);
	auto_free char *digit = NULL;
	struct error err;

	if (file_read(path, KIB, &digit, &err) < 0 || unlink(path) < 0 ||
	    strlen(text_trim(digit)) != 1)
		return STATUS_CANNOT_RUN;
	return script_worst(STATUS_OK, *digit - '0');
}
