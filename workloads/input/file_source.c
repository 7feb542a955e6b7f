/* Input from a file, past the page cache, through io_uring where that is allowed. */
#include <fcntl.h>
#include <liburing.h>

#include "sys/devices/scratch.h"
#include "workloads/input/source.h"

struct file_read {
	uint64_t batch, offset, bytes;
	char *into;
};

struct file_input {
	int fd;
	uint64_t payload_bytes, block_bytes, file_batches, depth, queue;
	bool has_ring;
	struct io_uring ring;
	struct file_read *reads, **idle;
	size_t idle_count;
	uint64_t *missing_bytes; /* of each buffer */
	uint64_t next_batch, next_offset, published;
};

static int open_file(void *state, const struct input_spec *input, struct worker *worker,
                     struct error *err)
{
	struct file_input *self = state;
	int refusal;

	*self = (struct file_input){
		-1,           input->payload_bytes, input->block_bytes, input->file_batches,
		input->depth, input->queue
	};
	if (!input->path) {
		TRY(scratch_create(worker->job.ssd ?: "", self->file_batches * self->payload_bytes,
		                   workload_pulse, worker->progress, &self->fd, err));
	} else if ((self->fd = open(input->path, O_RDONLY | O_DIRECT | O_CLOEXEC)) < 0) {
		(void)fail_errno(err, "cannot open %s with O_DIRECT", input->path);
		return with_remedy(err, "put the file on a filesystem that supports O_DIRECT");
	}
	self->missing_bytes = xcalloc(self->depth, sizeof(*self->missing_bytes));
	self->reads = xcalloc(self->queue, sizeof(*self->reads));
	self->idle = xcalloc(self->queue, sizeof(*self->idle));
	for (; self->idle_count < self->queue; self->idle_count++)
		self->idle[self->idle_count] = &self->reads[self->idle_count];

	refusal = io_uring_queue_init((unsigned int)self->queue, &self->ring, 0);
	self->has_ring = refusal == 0;
	worker->facts.input_method = xstrdup(self->has_ring ? "io_uring" : "pread");
	if (refusal)
		worker_facts_flag(&worker->facts, "no_io_uring",
		                  "io_uring was refused (%s), so input was read one block at a "
		                  "time; see 'tierbench doctor'",
		                  strerror(-refusal));
	return 0;
}

/* False if there is no free buffer to read into. */
static bool plan_read(struct file_input *self, struct input_ring *buffers, bool waits,
                      struct file_read *read)
{
	char *buffer = buffers->buffer(buffers, self->next_batch, waits);

	if (!buffer)
		return false;
	if (!self->next_offset)
		self->missing_bytes[self->next_batch % self->depth] = self->payload_bytes;
	*read = (struct file_read){ self->next_batch,
		                    self->next_batch % self->file_batches * self->payload_bytes +
		                            self->next_offset,
		                    MIN(self->block_bytes, self->payload_bytes - self->next_offset),
		                    buffer + self->next_offset };
	self->next_offset = (self->next_offset + read->bytes) % self->payload_bytes;
	self->next_batch += !self->next_offset;
	return true;
}

/* `got` is a count or a negative errno. After a short read, `read` is what is left of it. */
static int account(struct file_input *self, struct file_read *read, ssize_t got, struct error *err)
{
	if (got == 0)
		return fail_host(err, "the input file has shrunk");
	errno = (int)-got;
	if (got < 0)
		return got == -EINTR || got == -EAGAIN
		               ? 0
		               : fail_errno(err, "cannot read the input file");
	*read = (struct file_read){ read->batch, read->offset + (uint64_t)got,
		                    read->bytes - (uint64_t)got, read->into + got };
	self->missing_bytes[read->batch % self->depth] -= (uint64_t)got;
	return 0;
}

/* A buffer's count starts again with its next batch, which waits for this one to be published. */
static void publish_whole(struct file_input *self, struct input_ring *buffers)
{
	for (; self->published < self->next_batch &&
	       !self->missing_bytes[self->published % self->depth];
	     self->published++)
		buffers->publish(buffers);
}

static int run_plain(struct file_input *self, struct input_ring *buffers, struct error *err)
{
	struct file_read read = { 0 };

	while (read.bytes || plan_read(self, buffers, true, &read)) {
		ssize_t got = pread(self->fd, read.into, read.bytes, (off_t)read.offset);

		TRY(account(self, &read, got < 0 ? -errno : got, err));
		publish_whole(self, buffers);
	}
	return 0;
}

/* Each is submitted by itself, so that the drive has the first while the rest are prepared. */
static int submit(struct file_input *self, struct file_read *read, struct error *err)
{
	struct io_uring_sqe *entry = io_uring_get_sqe(&self->ring);
	int result;

	io_uring_prep_read(entry, self->fd, read->into, (unsigned int)read->bytes, read->offset);
	io_uring_sqe_set_data(entry, read);
	result = io_uring_submit(&self->ring);
	errno = -result;
	return result < 0 ? fail_errno(err, "cannot submit a read of the input file") : 0;
}

static int refill(struct file_input *self, struct input_ring *buffers, bool may_wait,
                  struct error *err)
{
	while (self->idle_count &&
	       plan_read(self, buffers, may_wait && self->idle_count == self->queue,
	                 self->idle[self->idle_count - 1]))
		TRY(submit(self, self->idle[--self->idle_count], err));
	return 0;
}

/* The queue stays full across the ends of batches, and is topped up before one is published. */
static int run_ring(struct file_input *self, struct input_ring *buffers, struct error *err)
{
	for (;;) {
		struct io_uring_cqe *done;
		struct file_read *read;
		int got;

		TRY(refill(self, buffers, false, err));
		publish_whole(self, buffers);
		if (self->idle_count == self->queue)
			TRY(refill(self, buffers, true, err));
		if (self->idle_count == self->queue)
			return 0;
		while ((errno = -io_uring_wait_cqe(&self->ring, &done)))
			if (errno != EINTR)
				return fail_errno(err, "cannot wait for the input file");
		read = io_uring_cqe_get_data(done);
		got = done->res;
		io_uring_cqe_seen(&self->ring, done);
		TRY(account(self, read, got, err));
		if (read->bytes)
			TRY(submit(self, read, err));
		else
			self->idle[self->idle_count++] = read;
	}
}

static int run(void *state, struct input_ring *buffers, struct error *err)
{
	struct file_input *self = state;

	return (self->has_ring ? run_ring : run_plain)(self, buffers, err);
}

static void close_input(void *state)
{
	struct file_input *self = state;

	if (self->has_ring)
		io_uring_queue_exit(&self->ring);
	close_fd(&self->fd);
	free(self->reads);
	free(self->idle);
	free(self->missing_bytes);
}

const struct input_source file_source = { sizeof(struct file_input), open_file, run, NULL,
	                                  close_input };
