#include "model/channel.h"

#include <string.h>
#include <sys/socket.h>

#include "base/file.h"

/* A message is its length, then its text. */

int channel_send(int fd, const json_t *message, struct error *err)
{
	auto_free char *text = doc_dump(message, false);
	size_t length = strlen(text);
	auto_free char *whole = xcalloc(sizeof(length) + length + 1, 1);

	/* In one write: a sender that was stopped between two would leave its reader blocked. */
	memcpy(mempcpy(whole, &length, sizeof(length)), text, length + 1);
	if (fd_write_all(fd, whole, sizeof(length) + length) < 0)
		return fail_errno(err, "cannot send a message");
	return 0;
}

static int receive_all(int fd, void *data, size_t size, struct error *err)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(recv(fd, (char *)data + done, size - done, 0));

		if (got <= 0) {
			errno = got < 0 && errno == EAGAIN ? ETIMEDOUT : EPIPE;
			return fail_errno(err, "cannot receive a message");
		}
		done += (size_t)got;
	}
	return 0;
}

int channel_receive(int fd, json_t **message, struct error *err)
{
	auto_free char *text = NULL;
	size_t length = 0;

	TRY(receive_all(fd, &length, sizeof(length), err));
	text = xcalloc(length, 1);
	TRY(receive_all(fd, text, length, err));
	*message = json_loadb(text, length, 0, NULL);
	return *message ? 0 : fail_host(err, "received a damaged message");
}
