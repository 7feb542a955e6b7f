#include "run/background.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/clock.h"

#include "model/fio.h"
#include "sys/kfile.h"
#include "sys/process/spawn.h"

#define FOREVER_NS (NS_PER_S * 86400 * 3650)
#define START_WAIT_NS (60 * NS_PER_S)

static double bytes_of(const struct background *background, const char *label)
{
	return kfile_field("", label, "/proc/%d/io", background->pid);
}

/* It has a main thread, a helper, and then those of its jobs. */
static bool is_under_way(const struct background *background)
{
	return kfile_field("", "Threads:", "/proc/%d/status", background->pid) > 2 &&
	       bytes_of(background, "\nread_bytes:") + bytes_of(background, "\nwrite_bytes:") > 0;
}

int background_start(struct background *background, struct journal *journal, struct error *err)
{
	uint64_t deadline_ns = clock_now_ns() + START_WAIT_NS;
	auto_words struct words argv = { 0 };

	if (!background->job)
		return 0;
	TRY(fio_job_command(background->job, FOREVER_NS, &argv, err));
	background->output = memfd_create("fio", MFD_CLOEXEC);
	TRY(spawn_program(&(struct spawn_request){ &argv, NULL, NULL, &background->file, 1,
	                                           background->output },
	                  &background->pid, err));
	TRY(journal_record_child(journal, background->pid, err));
	while (!is_under_way(background)) {
		TRY(background_check(background, err));
		if (clock_now_ns() > deadline_ns || signals_caught())
			return fail_host(err, "the background load did not start");
		clock_sleep_ns(20 * NS_PER_MS);
	}
	return 0;
}

int background_check(struct background *background, struct error *err)
{
	auto_free char *output = NULL;
	auto_free char *cause = NULL;
	auto_json json_t *result = NULL;
	int status;

	if (!background->pid || waitpid(background->pid, &status, WNOHANG) <= 0)
		return 0;
	background->pid = 0;
	output = kfile_read("", "/proc/self/fd/%d", background->output);
	result = json_object();
	cause = WIFEXITED(status) && fio_parse(output ?: "", result, err) < 0
	                ? xstrdup(err->what)
	                : spawn_describe(status);
	return fail_host(err, "the background load ended: %s", cause);
}

void background_pause(const struct background *background, bool paused)
{
	if (background->pid)
		kill(background->pid, paused ? SIGSTOP : SIGCONT);
}

void background_read(const struct background *background, json_t *reading)
{
	json_t *counts;

	if (!background->pid)
		return;
	counts = doc_object(reading, "background");
	doc_set_count(counts, "running", 1);
	doc_set_number(counts, "read_bytes", bytes_of(background, "\nread_bytes:"));
	doc_set_number(counts, "write_bytes", bytes_of(background, "\nwrite_bytes:"));
}

void background_stop(struct background *background)
{
	spawn_kill(&background->pid);
	close_fd(&background->output);
}
