#include "run/trial/clients.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "base/file.h"
#include "sys/process/spawn.h"

#define SAID_BYTES_MAX MIB

void clients_open(struct clients *clients, const struct job *job)
{
	*clients = (struct clients){ .site = job_command_site(job, &clients->spec),
		                     .running.lifeline = -1,
		                     .said = -1 };
	schema_read(&command_spec_schema, job->workload.whole, &clients->spec);
}

static int start(struct clients *clients, const char *which, const char *text, struct error *err)
{
	if (clients->said < 0)
		clients->said = memfd_create("tierbench-protocol", MFD_CLOEXEC);
	if (clients->said < 0)
		return fail_errno(err, "cannot create a file for the %s's metrics", which);
	clients->which = which;
	clients->deadline_ns =
		clients->spec.timeout_ns ? clock_now_ns() + clients->spec.timeout_ns : UINT64_MAX;
	return command_launch(&clients->site, text, clients->said, &clients->running, err);
}

int clients_start_setup(struct clients *clients, struct error *err)
{
	return start(clients, "setup", clients->spec.setup, err);
}

int clients_start_load(struct clients *clients, struct error *err)
{
	return start(clients, "load", clients->spec.load, err);
}

int clients_check(struct clients *clients, struct error *err)
{
	const char *which = clients->which;
	auto_free char *fate = NULL;
	int status;

	if (!which)
		return 0;
	if (waitpid(clients->running.pid, &status, WNOHANG) <= 0)
		return clock_now_ns() > clients->deadline_ns
		               ? command_fail(clients->site.output, which, "timed out", err)
		               : 0;
	clients->running.pid = 0;
	clients_stop(clients);
	fate = spawn_describe(status);
	return status ? command_fail(clients->site.output, which, fate, err) : 1;
}

void clients_stop(struct clients *clients)
{
	close_fd(&clients->running.lifeline);
	spawn_kill(&clients->running.pid);
	clients->which = NULL;
}

/* It counts children that have been reaped, and within a window those are only the load. */
void clients_read(const struct clients *clients, json_t *reading)
{
	struct rusage usage;

	if (clients->spec.load && getrusage(RUSAGE_CHILDREN, &usage) == 0)
		doc_set_number(
			doc_object(reading, "clients"), "cpu_ns",
			1e9 * (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
				1e3 * (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec));
}

int clients_take_said(const struct clients *clients, char **said, struct error *err)
{
	auto_free char *path = xasprintf("/proc/self/fd/%d", clients->said);

	if (clients->said < 0 || file_read(path, SAID_BYTES_MAX, said, err) == 0)
		return 0;
	return error_is_of_system(err) ? error_code(err)
	                               : fail_host(err, "the setup and the load may write only 1 "
	                                                "MiB of text to $TIERBENCH_FD");
}

void clients_close(struct clients *clients)
{
	clients_stop(clients);
	close_fd(&clients->said);
	schema_free(&command_spec_schema, &clients->spec);
}
