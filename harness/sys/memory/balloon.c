#include "sys/memory/balloon.h"

#include <poll.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/units.h"
#include "sys/kfile.h"
#include "sys/memory/pages.h"
#include "sys/memory/zoneinfo.h"
#include "sys/process/spawn.h"

#define CLOSE_ENOUGH (256 * KIB)
#define LAST_STEP (32 * MIB)
#define SLICE_MIN (16 * MIB)
#define THREADS_MAX 32
#define ROUNDS_MAX 200
#define STALLS_MAX 16
#define PAGES_CHECKED 256

struct reply {
	int result;
	uint64_t held_bytes;
	char *region;
	struct error err;
};

/* The balloon as its own process sees it: a mapping whose first `held` bytes are locked. */
struct locked_region {
	int node;
	char *start;
	uint64_t capacity, held;
	size_t threads;
};

struct slice {
	pthread_t thread;
	bool threaded;
	volatile char *start, *end;
};

static void *touch(void *context)
{
	const struct slice *slice = context;
	uint64_t page = page_size();

	for (volatile char *byte = slice->start; byte < slice->end; byte += page)
		*byte = 1;
	return NULL;
}

static int grow(struct locked_region *locked, uint64_t bytes, struct error *err)
{
	size_t count = MAX(1, MIN(locked->threads, bytes / SLICE_MIN));
	uint64_t each = roundup(divide_up(bytes, count), page_size());
	char *start = locked->start + locked->held;
	struct slice slices[THREADS_MAX];

	/* Locked on fault, so that the threads share the faults and no page is ever evictable. */
	if (mlock2(start, bytes, MLOCK_ONFAULT) < 0)
		return fail_errno(err,
		                  "cannot lock memory (a balloon) on node %d to shrink the tier",
		                  locked->node);
	for (size_t i = 0; i < count; i++) {
		slices[i].start = start + i * each;
		slices[i].end = start + MIN((i + 1) * each, bytes);
		slices[i].threaded =
			i && pthread_create(&slices[i].thread, NULL, touch, &slices[i]) == 0;
	}
	for (size_t i = 0; i < count; i++) {
		if (slices[i].threaded)
			pthread_join(slices[i].thread, NULL);
		else
			touch(&slices[i]);
	}
	locked->held += bytes;
	return 0;
}

static int shrink(struct locked_region *locked, uint64_t bytes, struct error *err)
{
	locked->held -= bytes;
	if (munlock(locked->start + locked->held, bytes) < 0 ||
	    madvise(locked->start + locked->held, bytes, MADV_DONTNEED) < 0)
		return fail_errno(err, "cannot shrink the balloon on node %d", locked->node);
	return 0;
}

/* Halves the distance each round: page tables and other processes take memory meanwhile. */
static int adjust(struct locked_region *locked, uint64_t target, struct error *err)
{
	for (int round = 0, stalls = 0; round < ROUNDS_MAX && stalls < STALLS_MAX; round++) {
		CLEANUP(zoneinfo_free) struct zoneinfo info = { 0 };
		uint64_t available, step;

		kfile_write("/proc/sys/vm/stat_refresh", "1", err);
		TRY(zoneinfo_read("", &info, err));
		available = zoneinfo_available_bytes(&info, locked->node);
		if (available > target) {
			step = MAX((available - target) / 2, MIN(available - target, LAST_STEP));
			/* Free memory only: to force reclaim here could end in the OOM killer. */
			step = MIN(step, zoneinfo_free_bytes(&info, locked->node));
			step = MIN(step, locked->capacity - locked->held);
		} else {
			step = MIN(target - available, locked->held);
		}
		if (MAX(available, target) - MIN(available, target) < CLOSE_ENOUGH)
			break;
		/* The rest may be on per-CPU lists, which each refresh drains a little. */
		stalls = step < CLOSE_ENOUGH ? stalls + 1 : 0;
		step -= step % page_size();
		if (step)
			TRY(available > target ? grow(locked, step, err)
			                       : shrink(locked, step, err));
	}
	return 0;
}

static int reserve(struct locked_region *locked, struct error *err)
{
	auto_bitmap hwloc_bitmap_t nodes = idset_new();

	locked->start = mmap(NULL, locked->capacity, PROT_READ | PROT_WRITE,
	                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (locked->start == MAP_FAILED)
		return fail_errno(err, "cannot map a balloon for node %d", locked->node);
	/* Base pages use up the fragments first, and leave whole huge pages to the workload. */
	madvise(locked->start, locked->capacity, MADV_NOHUGEPAGE);
	idset_add(nodes, locked->node);
	return pages_place(locked->start, locked->capacity, PAGES_BIND, nodes, err);
}

static __attribute__((noreturn)) void serve(struct locked_region *locked, int channel)
{
	struct reply reply = { 0 };
	struct error ignored;
	uint64_t target;

	prctl(PR_SET_NAME, "tierbench-hold");
	reply.result = reserve(locked, &reply.err);
	while (recv(channel, &target, sizeof(target), 0) == sizeof(target)) {
		/* The OOM killer's first choice while it grows; after that, the worker is. */
		kfile_write("/proc/self/oom_score_adj", "1000", &ignored);
		if (reply.result == 0)
			reply.result = adjust(locked, target, &reply.err);
		kfile_write("/proc/self/oom_score_adj", "-500", &ignored);
		reply.held_bytes = locked->held;
		reply.region = locked->start;
		send(channel, &reply, sizeof(reply), MSG_NOSIGNAL);
	}
	_exit(0);
}

int balloon_start(struct balloon *balloon, int node, uint64_t node_bytes, size_t threads,
                  struct error *err)
{
	struct locked_region locked = { .node = node,
		                        .capacity = node_bytes,
		                        .threads = MIN(threads, THREADS_MAX) };
	int ends[2];

	*balloon = (struct balloon){ .node = node, .channel = -1 };
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return fail_errno(err, "cannot start a balloon");
	balloon->channel = ends[0];
	balloon->pid = spawn_fork(&ends[1], 1);
	if (balloon->pid == 0)
		serve(&locked, SPAWN_FIRST_FD);
	close(ends[1]);
	return balloon->pid < 0 ? fail_errno(err, "cannot start a balloon") : 0;
}

static int fail_dead(const struct balloon *balloon, struct error *err)
{
	return fail_host(err, "the balloon on node %d died, so the tier's size is not limited",
	                 balloon->node);
}

int balloon_request(struct balloon *balloon, uint64_t available_bytes, struct error *err)
{
	if (send(balloon->channel, &available_bytes, sizeof(available_bytes), MSG_NOSIGNAL) < 0)
		return fail_dead(balloon, err);
	balloon->moving = true;
	return 0;
}

bool balloon_ready(const struct balloon *balloon, uint64_t wait_ns)
{
	struct pollfd answer = { balloon->channel, POLLIN, 0 };

	return poll(&answer, 1, (int)(wait_ns / NS_PER_MS)) > 0;
}

int balloon_receive(struct balloon *balloon, struct error *err)
{
	struct reply reply;

	if (recv(balloon->channel, &reply, sizeof(reply), MSG_DONTWAIT) != sizeof(reply))
		return fail_dead(balloon, err);
	balloon->held_bytes = reply.held_bytes;
	balloon->region = reply.region;
	balloon->moving = false;
	if (reply.result < 0)
		*err = reply.err;
	return reply.result;
}

int balloon_check_alive(const struct balloon *balloon, struct error *err)
{
	struct pollfd hangup = { .fd = balloon->channel };

	return poll(&hangup, 1, 0) > 0 ? fail_dead(balloon, err) : 0;
}

/* Locked pages cannot be evicted, but numad, migratepages or a changed cpuset can move them. */
int balloon_check_placed(const struct balloon *balloon, struct error *err)
{
	uint64_t pages = balloon->held_bytes / page_size();
	size_t count = balloon->moving ? 0 : MIN(pages, PAGES_CHECKED), strays = 0;
	void *addresses[PAGES_CHECKED];
	int places[PAGES_CHECKED];
	struct error ignored;

	for (size_t i = 0; i < count; i++)
		addresses[i] = balloon->region + pages * i / count * page_size();
	if (!count || pages_locate(balloon->pid, addresses, count, places, &ignored) < 0)
		return 0;
	for (size_t i = 0; i < count; i++)
		strays += places[i] >= 0 && places[i] != balloon->node;
	if (!strays)
		return 0;
	(void)fail_host(
		err, "the balloon on node %d was moved: about %s of its memory is on other nodes",
		balloon->node,
		units_bytes((double)balloon->held_bytes * (double)strays / (double)count).text);
	return with_remedy(err, "stop whatever moves other processes' memory, such as numad");
}

void balloon_stop(struct balloon *balloon)
{
	spawn_kill(&balloon->pid);
	close_fd(&balloon->channel);
}
