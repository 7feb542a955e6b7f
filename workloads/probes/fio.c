/* The drive's baseline, or a calibration of its logs: both halves of a workload that runs fio. */
#include "model/fio.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "base/file.h"
#include "model/workload_engine.h"
#include "sys/devices/scratch.h"
#include "sys/process/spawn.h"
#include "workloads/threads/helper.h"
#include "workloads/types.h"

#define DURATION_DEFAULT_NS (10 * NS_PER_S)
#define POLL_NS (20 * NS_PER_MS)

static int resolve(const void *parsed, UNUSED const struct settings *settings,
                   const struct workload_context *context, struct workload_spec *spec,
                   UNUSED struct error *err)
{
	const struct fio_options *given = parsed;

	spec->fio = xcalloc(1, sizeof(*spec->fio));
	*spec->fio = fio_job_resolve(given);
	spec->threads = spec->fio->threads;
	spec->file_bytes = spec->fio->file_bytes;
	if (given->pattern != FIO_CALIBRATE)
		spec->duration_ns = given->duration_ns ?: context->window_ns ?: DURATION_DEFAULT_NS;
	return 0;
}

const struct workload_type fio_type = {
	.name = "fio",
	.help = "Measures the drive with fio, or tests the drive's write logs against a known "
		"amount",
	.options = fio_options,
	.options_size = sizeof(struct fio_options),
	.is_probe = true,
	.is_foreign = true,
	.resolve = resolve,
};

struct fio_run {
	struct words argv;
	char *diagnostic;
	int file;
};

static int prepare(void *state, struct worker *worker, struct error *err)
{
	struct fio_run *self = state;
	const struct job *job = &worker->job;

	worker->facts.output = xstrdup(text_last_part(job->output));
	TRY(fio_job_command(job->workload.fio, job->workload.duration_ns, &self->argv, err));
	TRY(helper_use_all_cpus(job, err));
	return scratch_create(job->ssd ?: "", job->workload.file_bytes, workload_pulse,
	                      worker->progress, &self->file, err);
}

static int run_fio(struct fio_run *self, const struct worker *worker, json_t *result,
                   struct error *err)
{
	auto_fd int output =
		open(worker->job.output, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	auto_free char *text = NULL;
	auto_free char *fate = NULL;
	int status = 0;
	pid_t pid;

	if (output < 0)
		return fail_errno(err, "cannot write %s", worker->job.output);
	TRY(spawn_program(
		&(struct spawn_request){ &self->argv, NULL, NULL, &self->file, 1, output }, &pid,
		err));
	while (waitpid(pid, &status, WNOHANG) == 0) {
		TRY(workload_pulse(worker->progress, err));
		clock_sleep_ns(POLL_NS);
	}
	TRY(file_read(worker->job.output, 16 * MIB, &text, err));
	TRY(fio_parse(text, result, err));
	fate = spawn_describe(status);
	return status ? fail_host(err, "fio %s", fate) : 0;
}

static int follow(void *state, struct worker *worker, struct window_reply *reply, struct error *err)
{
	struct fio_run *self = state;
	auto_json json_t *result = json_object();
	uint64_t start_ns = clock_now_ns();

	if (run_fio(self, worker, result, err) < 0)
		return with_remedy(err, "see %s in the result folder", worker->facts.output);

	self->diagnostic = xstrdup(doc_text(result, "diagnostic"));
	if (worker->job.workload.fio->pattern == FIO_CALIBRATE)
		reply->probe =
			json_pack("{sO}", "calibration_bytes", doc_get(result, "write_bytes"));
	else
		reply->probe = TAKE(result);
	reply->run_ns = clock_now_ns() - start_ns;
	window_reply_without_steps(reply, "fio measures the drive, not tiering");
	return 0;
}

static int finish(void *state, struct worker *worker, UNUSED const struct order *order,
                  UNUSED struct error *err)
{
	struct fio_run *self = state;

	if (*self->diagnostic)
		worker_facts_flag(&worker->facts, "fio_said", "fio said: %s", self->diagnostic);
	close_fd(&self->file);
	words_free(&self->argv);
	free(self->diagnostic);
	return 0;
}

const struct workload_engine fio_engine = { "fio", sizeof(struct fio_run), prepare,
	                                    .finish = finish, .follow = follow };
