#include "model/command.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>

#include "sys/process/spawn.h"

#define LAST_WORDS_BYTES 200

#define SCHEMA_OWNER struct command_spec
const struct schema command_spec_schema = SCHEMA(
	FIELD_AS("data.setup", setup, .optional = true),
	FIELD_AS("data.load", load, .optional = true),
	FIELD_AS("data.environment", environment, .optional = true),
	FIELD_AS("data.folder", given_folder, .optional = true), FIELD_AS("paths.folder", folder),
	FIELD_AS("paths.user", user, .optional = true), FIELD(timeout_ns));
#undef SCHEMA_OWNER

/* Unless the variable is there already. */
static void add_variable(struct words *environment, const char *pair)
{
	size_t length = strcspn(pair, "=") + 1;

	for_each(earlier, environment->items, environment->count)
		if (!strncmp(*earlier, pair, length))
			return;
	words_add(environment, "%s", pair);
}

static void make_environment(const struct command_site *site, const struct passwd *user,
                             struct words *environment)
{
	auto_words struct words defaults = { 0 };

	words_add(environment, "TIERBENCH_FD=%d", SPAWN_FIRST_FD);
	for (size_t i = site->spec->environment.count; i-- > 0;)
		add_variable(environment, site->spec->environment.items[i]);
	if (site->scratch)
		words_add(&defaults, COMMAND_SCRATCH_VARIABLE "=%s", site->scratch);
	if (site->bytes)
		words_add(&defaults, "TIERBENCH_SIZE=%" PRIu64, site->bytes);
	if (user) {
		words_add(&defaults, "HOME=%s", user->pw_dir);
		words_add(&defaults, "USER=%s", user->pw_name);
		words_add(&defaults, "LOGNAME=%s", user->pw_name);
	}
	for_each(pair, defaults.items, defaults.count)
		add_variable(environment, *pair);
	for (char **pair = environ; *pair; pair++)
		add_variable(environment, *pair);
}

/*
 * If the starter is killed, nobody is left to end the command. So the command holds the reading end
 * of a pipe that only the starter can write to, and when that closes, the kernel sends the signal.
 */
static void arm_lifeline(int reading_end, pid_t group)
{
	fcntl(reading_end, F_SETOWN, -group);
	fcntl(reading_end, F_SETSIG, SIGKILL);
	fcntl(reading_end, F_SETFL, O_ASYNC);
}

int command_launch(const struct command_site *site, const char *text, int protocol_fd,
                   struct launched *launched, struct error *err)
{
	const struct passwd *user = site->spec->user ? getpwnam(site->spec->user) : NULL;
	auto_words struct words argv = { 0 };
	auto_words struct words environment = { 0 };
	auto_fd int output = -1;
	auto_fd int far_lifeline = -1;
	int ends[2];

	if (site->spec->user && !user)
		return fail_host(err, "there is no user '%s'", site->spec->user);
	output = open(site->output, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
	if (output < 0 || pipe2(ends, O_CLOEXEC) < 0)
		return fail_errno(err, "cannot connect the command to %s", site->output);
	far_lifeline = ends[0];
	launched->lifeline = ends[1];

	make_environment(site, user, &environment);
	WORDS_ADD(&argv, "/bin/sh", "-c", text);
	TRY(spawn_program(&(struct spawn_request){ &argv, environment.items, NULL,
	                                           (int[]){ protocol_fd, far_lifeline }, 2, output,
	                                           user, site->spec->folder },
	                  &launched->pid, err));
	arm_lifeline(far_lifeline, launched->pid);
	return 0;
}

int command_fail(const char *output, const char *which, const char *fate, struct error *err)
{
	auto_fd int fd = open(output, O_RDONLY | O_CLOEXEC);
	char tail[LAST_WORDS_BYTES + 1] = "";
	const char *line = "";

	if (fd >= 0 && pread(fd, tail, LAST_WORDS_BYTES,
	                     MAX(lseek(fd, 0, SEEK_END) - LAST_WORDS_BYTES, 0)) > 0)
		for_each_line(each, tail)
			line = text_flatten(each);
	(void)fail_host(err, "the %s %s%s%s%s", which, fate, *line ? "; its last output was '" : "",
	                line, *line ? "'" : "");
	return with_remedy(err, "see %s in the result folder", text_last_part(output));
}
