/* The lock is a name in the abstract socket namespace: it needs no folder, and cannot go stale. */
#include "sys/process/host_lock.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

static int fail_held(const struct sockaddr_un *name, socklen_t length, struct error *err)
{
	auto_fd int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	struct ucred holder = { 0 };

	if (connect(fd, (const struct sockaddr *)name, length) == 0)
		getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &holder, &(socklen_t){ sizeof(holder) });
	if (holder.pid)
		(void)fail_host(
			err,
			"another tierbench run holds this machine's lock (process %d of user %u)",
			holder.pid, holder.uid);
	else
		(void)fail_host(err, "another tierbench run holds this machine's lock");
	return with_remedy(err, "wait for it to end");
}

int host_lock_take(int *fd, struct error *err)
{
	struct sockaddr_un name = { .sun_family = AF_UNIX };
	socklen_t length;

	snprintf(name.sun_path + 1, sizeof(name.sun_path) - 1, "tierbench/%s",
	         getenv("TIERBENCH_LOCK") ?: "");
	length =
		(socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + strlen(name.sun_path + 1));
	*fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	/* It listens only so that whoever is kept out can learn by whom. */
	if (*fd >= 0 && bind(*fd, (const struct sockaddr *)&name, length) == 0 &&
	    listen(*fd, SOMAXCONN) == 0)
		return 0;
	return errno == EADDRINUSE ? fail_held(&name, length, err)
	                           : fail_errno(err, "cannot take this machine's lock");
}
