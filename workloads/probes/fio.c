/* The drive's baseline, or a calibration of its logs: both halves of a workload that runs fio. */
#include "model/fio.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "base/file.h"
#include "sys/devices/scratch.h"
#include "sys/process/spawn.h"
#include "workloads/engines.h"
#include "workloads/helper.h"

#define DURATION_DEFAULT_NS (10 * NS_PER_S)
#define POLL_NS (20 * NS_PER_MS)

static int resolve(const void *parsed, UNUSED const struct settings *settings,
                   const struct workload_context *context, json_t *spec, UNUSED struct error *err)
{
	const struct fio_options *given = parsed;
	json_t *job = fio_job_to_json(given);

	json_object_set_new(doc_object(spec, "data"), "fio", job);
	doc_set_count(spec, "bytes", 0);
	json_object_set(spec, "threads", doc_get(job, "threads"));
	json_object_set(spec, "file_bytes", doc_get(job, "file_bytes"));
	if (given->pattern != FIO_CALIBRATE)
		doc_set_count(spec, "duration_ns", given->duration_ns ?: context->window_ns ?: DURATION_DEFAULT_NS);
	return 0;
}

const struct workload_type fio_type = {
	.name = "fio",
	.help = "The drive's baseline, by fio with libaio, or a test of its logs against a known "
		"amount",
	.options = fio_options,
	.options_size = sizeof(struct fio_options),
	.is_probe = true,
	.is_foreign = true,
	.resolve = resolve,
};

struct fio_run {
	struct workload_progress *progress;
	struct words argv;
	char *output_path, *diagnostic;
	bool calibrates;
	int file;
};

static int prepare(void **state, const json_t *job, struct workload_progress *progress,
                   json_t *facts, struct error *err)
{
	struct fio_run *self = *state = xcalloc(1, sizeof(*self));
	const json_t *spec = doc_get(job, "workload");

	*self = (struct fio_run){ progress, .output_path = xstrdup(doc_text(job, "output")),
		                  .calibrates = !doc_get(spec, "duration_ns") };
	doc_set_text(facts, "output", "%s", text_last_part(self->output_path));
	TRY(fio_command(doc_get(spec, "data.fio"), doc_count(spec, "duration_ns"), &self->argv,
	                err));
	TRY(helper_use_all_cpus(job, err));
	return scratch_create(doc_text(job, "ssd"), doc_count(spec, "file_bytes"), workload_pulse,
	                      progress, &self->file, err);
}

static int run_fio(struct fio_run *self, json_t *result, struct error *err)
{
	auto_fd int output =
		open(self->output_path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
	auto_free char *text = NULL;
	auto_free char *fate = NULL;
	int status = 0;
	pid_t pid;

	if (output < 0)
		return fail_errno(err, "cannot write %s", self->output_path);
	TRY(spawn_program(
		&(struct spawn_request){ &self->argv, NULL, NULL, &self->file, 1, output }, &pid,
		err));
	while (waitpid(pid, &status, WNOHANG) == 0) {
		TRY(workload_pulse(self->progress, err));
		clock_sleep_ns(POLL_NS);
	}
	TRY(file_read(self->output_path, 16 * MIB, &text, err));
	TRY(fio_parse(text, result, err));
	fate = spawn_describe(status);
	return status ? fail_host(err, "fio %s", fate) : 0;
}

static int follow(void *state, json_t *reply, struct error *err)
{
	static const char *const unknown[] = { "app_write_bytes", "lookups", "ingest_bytes",
		                               "step_times", "accesses" };
	struct fio_run *self = state;
	auto_json json_t *result = json_object();
	uint64_t start_ns = clock_now_ns();

	if (run_fio(self, result, err) < 0)
		return with_remedy(err, "see %s in the result folder",
		                   text_last_part(self->output_path));

	self->diagnostic = xstrdup(doc_text(result, "diagnostic"));
	if (self->calibrates)
		json_object_set(doc_object(reply, "probe"), "calibration_bytes",
		                doc_get(result, "write_bytes"));
	else
		json_object_set(reply, "probe", result);
	doc_set_count(reply, "run_ns", clock_now_ns() - start_ns);
	json_object_set_new(reply, "step_histogram", json_array());
	for (size_t i = 0; i < ARRAY_SIZE(unknown); i++)
		doc_set_text(doc_object(reply, "unreported"), unknown[i],
		             "fio measures the drive, and not tiering");
	return 0;
}

static int finish(void *state, UNUSED const json_t *order, json_t *facts, UNUSED struct error *err)
{
	auto_free struct fio_run *self = state;

	if (*self->diagnostic)
		doc_set_text(doc_object(facts, "flags"), "fio_said", "fio said: %s",
		             self->diagnostic);
	close_fd(&self->file);
	words_free(&self->argv);
	free(self->output_path);
	free(self->diagnostic);
	return 0;
}

const struct workload_engine fio_engine = { &fio_type, prepare, .finish = finish,
	                                    .follow = follow };
