/* Input from a TCP stream: the user's, or one that a thread of our own sends over loopback. */
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include "base/pattern.h"
#include "workloads/input/source.h"
#include "workloads/threads/helper.h"

#define SEND_BYTES (64 * KIB)

struct tcp_input {
	int fd, sender_fd;
	uint64_t payload_bytes;
	pthread_t sender;
	bool has_sender;
};

static void *send_stream(void *argument)
{
	const struct tcp_input *self = argument;
	auto_free uint64_t *chunk = xcalloc(1, SEND_BYTES);
	ssize_t sent = 0;

	for (uint64_t at = 0; sent >= 0; at += (uint64_t)sent) {
		if (at % SEND_BYTES == 0)
			pattern_fill(chunk, at, SEND_BYTES);
		sent = TEMP_FAILURE_RETRY(send(self->sender_fd, (char *)chunk + at % SEND_BYTES,
		                               SEND_BYTES - at % SEND_BYTES, MSG_NOSIGNAL));
	}
	return NULL;
}

static int connect_to_self(struct tcp_input *self, const struct job *job, struct error *err)
{
	struct sockaddr_in server = { AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } },
			   own = { 0 }, peer = { 0 };
	auto_fd int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	socklen_t size = sizeof(server);

	self->fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (listener < 0 || self->fd < 0 || bind(listener, &server, size) < 0 ||
	    listen(listener, 1) < 0 || getsockname(listener, &server, &size) < 0 ||
	    connect(self->fd, &server, size) < 0 || getsockname(self->fd, &own, &size) < 0)
		return fail_errno(err, "cannot connect over loopback");
	/* Another program may have got there first. */
	while (peer.sin_port != own.sin_port) {
		close_fd(&self->sender_fd);
		self->sender_fd = accept4(listener, &peer, &size, SOCK_CLOEXEC);
		if (self->sender_fd < 0)
			return fail_errno(err, "cannot accept over loopback");
	}
	TRY(helper_start(&self->sender, job, send_stream, self, err));
	self->has_sender = true;
	return 0;
}

static int connect_to_server(struct tcp_input *self, const char *host, const char *port,
                             struct error *err)
{
	struct addrinfo *found;
	int code =
		getaddrinfo(host, port, &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &found);

	if (code)
		return fail_host(err, "cannot find %s: %s", host, gai_strerror(code));
	for (const struct addrinfo *each = found; each && self->fd < 0; each = each->ai_next) {
		self->fd = socket(each->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
		if (self->fd >= 0 && connect(self->fd, each->ai_addr, each->ai_addrlen) == 0)
			break;
		(void)fail_errno(err, "cannot connect to port %s of %s", port, host);
		close_fd(&self->fd);
	}
	freeaddrinfo(found);
	if (self->fd >= 0)
		return 0;
	return with_remedy(err,
	                   "start a server there that accepts a new connection for each trial");
}

static int open_stream(void *state, const struct input_spec *input, struct worker *worker,
                       struct error *err)
{
	struct tcp_input *self = state;

	*self = (struct tcp_input){ -1, -1, input->payload_bytes };
	worker->facts.input_method = xstrdup(input->host ? "tcp" : "tcp on loopback");
	return input->host ? connect_to_server(self, input->host, input->port, err)
	                   : connect_to_self(self, &worker->job, err);
}

static int run(void *state, struct input_ring *buffers, struct error *err)
{
	const struct tcp_input *self = state;
	char *buffer;

	for (uint64_t batch = 0; (buffer = buffers->buffer(buffers, batch, true)); batch++) {
		for (uint64_t at = 0; at < self->payload_bytes;) {
			ssize_t got = TEMP_FAILURE_RETRY(
				recv(self->fd, buffer + at, self->payload_bytes - at, MSG_WAITALL));

			if (got < 0)
				return fail_errno(err, "cannot read the input stream");
			if (got == 0)
				return fail_host(err,
				                 "the input stream ended after %zu whole batches",
				                 (size_t)batch);
			at += (uint64_t)got;
		}
		buffers->publish(buffers);
	}
	return 0;
}

static void interrupt(void *state)
{
	const struct tcp_input *self = state;

	shutdown(self->sender_fd, SHUT_RDWR);
	shutdown(self->fd, SHUT_RDWR);
}

static void close_stream(void *state)
{
	struct tcp_input *self = state;

	if (self->has_sender)
		pthread_join(self->sender, NULL);
	close_fd(&self->fd);
	close_fd(&self->sender_fd);
}

const struct input_source tcp_source = { sizeof(struct tcp_input), open_stream, run, interrupt,
	                                 close_stream };
