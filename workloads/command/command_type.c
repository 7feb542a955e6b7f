/* The keys of a workload that is the user's own program. */
#include <ctype.h>
#include <pwd.h>

#include "base/file.h"
#include "base/units.h"
#include "model/command.h"
#include "sys/process/spawn.h"
#include "workloads/types.h"

struct command_options {
	char *type, *command, *setup, *load, *user, *folder, *environment;
	struct words needs;
	uint64_t timeout_ns;
	struct amount size;
};

#define AT(field) offsetof(struct command_options, field)

static const struct option_row options[] = {
	WORKLOAD_TYPE_OPTION("command"),
	{ "command", OPTION_TEXT, AT(command),
	  .help = "The command to measure, which /bin/sh runs. Quote it if it contains a space "
	          "followed by ; or #" },
	{ "setup", OPTION_TEXT, AT(setup),
	  .help = "A command that runs before the measurement window, outside the tiers' limits. "
	          "It runs before workload.command starts or, if workload.load is set, alongside "
	          "it" },
	{ "load", OPTION_TEXT, AT(load),
	  .help = "A client that sends work to the command, from outside the tiers' limits. The "
	          "measurement window lasts until the client exits, and the command is then "
	          "terminated" },
	{ "needs", OPTION_WORDS, AT(needs),
	  .help = "Programs that must be installed, each as PROGRAM or PROGRAM:PACKAGE" },
	{ "user", OPTION_TEXT, AT(user),
	  .help = "The user to run the command as, by name or number. Only root can set this. "
	          "Default: the user who runs tierbench" },
	{ "folder", OPTION_TEXT, AT(folder),
	  .help = "The command's working directory. Default: the current folder" },
	{ "environment", OPTION_TEXT, AT(environment),
	  .help = "Extra environment variables, as NAME=VALUE pairs separated by commas" },
	{ "timeout", OPTION_DURATION, AT(timeout_ns),
	  .help = "The command is killed after this long, and its trial is aborted. Default: 0, "
	          "for no limit" },
	{ "size", OPTION_AMOUNT, AT(size),
	  .help = "How much memory the command will use, which decides the size of the swap file. "
	          "Default: the size of the tiers, if tiers.fast is set",
	  .min = 1, .max = 0x1p52 },
	{ 0 },
};

static bool starts_assignment(const char *text)
{
	size_t length = 0;

	while (text[length] == '_' || isalnum((unsigned char)text[length]))
		length++;
	return length && text[length] == '=' && !isdigit((unsigned char)*text);
}

/* A comma that no NAME= follows is part of a value, as in CUDA_VISIBLE_DEVICES=0,1. */
static int parse_environment(const char *text, struct words *pairs, struct error *err)
{
	if (!starts_assignment(text)) {
		(void)fail_input(err, "environment: '%.60s' does not start with NAME=", text);
		return with_remedy(err,
		                   "write it like OMP_NUM_THREADS=8, CUDA_VISIBLE_DEVICES=0,1");
	}
	while (*text) {
		const char *end = strchrnul(text, ',');
		auto_free char *pair = NULL;

		while (*end && !starts_assignment(end + 1 + strspn(end + 1, " \t")))
			end = strchrnul(end + 1, ',');
		pair = must(strndup(text, (size_t)(end - text)));
		words_add(pairs, "%s", text_trim(pair));
		text = end + strspn(end, ", \t");
	}
	return 0;
}

static int find_user(const char *name, char **found, struct error *err)
{
	const struct passwd *user = getpwnam(name);
	uint64_t number;

	if (!user && !name[strspn(name, "0123456789")] &&
	    units_parse_count(name, &number, err) == 0 && number == (uid_t)number)
		user = getpwuid((uid_t)number);
	if (!user) {
		(void)fail_input(err, "there is no user '%.60s'", name);
		return with_remedy(err, "name a user that 'getent passwd' lists");
	}
	*found = xstrdup(user->pw_name);
	return 0;
}

static void announce(const struct command_options *given, const char *folder,
                     struct workload_spec *spec)
{
	auto_free char *text = xasprintf("runs as %s", given->user
	                                                       ?: geteuid() ? "this user"
	                                                                    : "root");

	text_append(&text, " ", "in %s", folder);
	if (given->timeout_ns)
		text_append(&text, ", ", "for at most %s",
		            units_span((double)given->timeout_ns).text);
	if (given->environment)
		text_append(&text, ", ", "with %s", given->environment);
	workload_spec_announce(spec, "command", "%s: %s", text, given->command);
	if (given->setup)
		workload_spec_announce(spec, "setup", "%s", given->setup);
	if (given->load)
		workload_spec_announce(spec, "load", "%s", given->load);
}

/* Why it cannot run here, or NULL. */
static char *find_missing(const struct words *needs)
{
	auto_words struct words programs = { 0 };
	auto_words struct words packages = { 0 };
	auto_free char *missing = NULL;
	auto_free char *wanted = NULL;

	for_each(need, needs->items, needs->count) {
		auto_free char *name = xstrdup(*need);
		char *package = name;
		auto_free char *found = spawn_find_program(strsep(&package, ":"));

		if (found)
			continue;
		words_add(&programs, "%s", name);
		words_add_once(&packages, "%s", package ?: name);
	}
	if (!programs.count)
		return NULL;
	missing = words_join(&programs, " and ");
	wanted = words_join(&packages, " and ");
	return xasprintf("%s %s not installed; install the package%s %s", missing,
	                 programs.count > 1 ? "are" : "is", packages.count > 1 ? "s" : "", wanted);
}

static int resolve(const void *parsed, const struct settings *settings,
                   const struct workload_context *context, struct workload_spec *spec,
                   struct error *err)
{
	const struct command_options *given = parsed;
	auto_free char *folder = realpath(given->folder ?: ".", NULL);
	auto_free char *user = NULL;
	auto_words struct words environment = { 0 };

	if (!given->command) {
		(void)fail_input(err, "type = command needs a command");
		return with_remedy(err, "give it as workload.command");
	}
	if (!folder || !file_is_folder(folder)) {
		(void)fail_input(err, "%s is not a folder", given->folder ?: "the current folder");
		(void)with_remedy(err, "name a folder that exists");
		return settings_blame(settings, "folder", err);
	}
	if (given->environment && parse_environment(given->environment, &environment, err) < 0)
		return settings_blame(settings, "environment", err);
	if (given->user && find_user(given->user, &user, err) < 0)
		return settings_blame(settings, "user", err);
	spec->command = xstrdup(given->command);
	spec->bytes = amount_of(&given->size, context->memory_bytes);
	spec->skip = find_missing(&given->needs);
	spec->threads = context->cores;
	workload_spec_add(spec, &command_spec_schema,
	                  &(struct command_spec){ given->setup, given->load, environment,
	                                          given->folder, folder, user, given->timeout_ns });
	announce(given, folder, spec);
	return 0;
}

const struct workload_type command_type = {
	.name = "command",
	.help = "Your own program and its child processes. It can report its own measurement "
		"window, steps and writes",
	.options = options,
	.options_size = sizeof(struct command_options),
	.is_foreign = true,
	.resolve = resolve,
};
