#include "sys/undo.h"

#include <sys/swap.h>

#include "base/clock.h"
#include "sys/kfile.h"
#include "sys/knob.h"
#include "sys/mounts.h"
#include "sys/process/cgroup_members.h"
#include "sys/process/process.h"
#include "sys/process/spawn.h"

/* A killed process lingers until the kernel has freed its memory, which may be terabytes. */
#define EXIT_TIMEOUT_NS (300 * NS_PER_S)

static int undo_knob(const char *path, const char *value, struct error *err)
{
	auto_free char *before = knob_read("", path);
	auto_free char *after = NULL;

	if (before && text_equal(before, value))
		return 0;
	TRY(kfile_write(path, value, err));
	after = knob_read("", path);
	if (!after || !text_equal(after, value))
		return fail_host(err, "cannot restore %s to '%s'", path, value);
	return 0;
}

/* systemd removes a delegated cgroup when its unit stops. */
static int undo_controller(const char *path, const char *value, struct error *err)
{
	int result = kfile_write(path, value, err);

	return result == -EBUSY || result == -ENOENT ? 0 : result;
}

static int remove_cgroup(const char *path, bool kill_members, struct error *err)
{
	auto_free char *kill_file = xasprintf("%s/cgroup.kill", path);
	auto_free char *parent = xasprintf("%s/..", path);
	uint64_t deadline_ns = clock_now_ns() + EXIT_TIMEOUT_NS;

	while (rmdir(path) < 0 && errno != ENOENT) {
		if (errno != EBUSY || clock_now_ns() > deadline_ns)
			return fail_errno(err, "cannot remove the cgroup %s", path);
		if (kill_members)
			kfile_write(kill_file, "1", err);
		else
			TRY(cgroup_move_all(path, parent, err));
		clock_sleep_ns(20 * NS_PER_MS);
	}
	return 0;
}

static int undo_cgroup(const char *path, UNUSED const char *value, struct error *err)
{
	return remove_cgroup(path, true, err);
}

static int undo_leaf(const char *path, UNUSED const char *value, struct error *err)
{
	return remove_cgroup(path, false, err);
}

static int undo_process(const char *path, const char *value, struct error *err)
{
	pid_t pid = (pid_t)strtol(text_last_part(path), NULL, 10);

	if (process_end(pid, strtoull(value, NULL, 10), EXIT_TIMEOUT_NS))
		return 0;
	return fail_host(err, "process %d was killed, but is stuck in the kernel", pid);
}

static int undo_swap(const char *path, UNUSED const char *value, struct error *err)
{
	if (TEMP_FAILURE_RETRY(swapoff(path)) < 0 && errno != EINVAL && errno != ENOENT)
		return fail_errno(err, "cannot turn off the swap file %s", path);
	return 0;
}

/* After a reboot a file may only seem gone, because its drive has not been mounted. */
static int undo_file(const char *path, const char *mount_point, struct error *err)
{
	auto_mount struct mount mount = mounts_of_path("", path);

	if (unlink(path) == 0)
		return 0;
	if (errno != ENOENT)
		return fail_errno(err, "cannot remove %s", path);
	if (*mount_point && mount.point && strlen(mount.point) < strlen(mount_point))
		return fail_host(err, "cannot remove %s, because nothing is mounted on %s", path,
		                 mount_point);
	return 0;
}

static int undo_folder(const char *path, UNUSED const char *value, struct error *err)
{
	return rmdir(path) < 0 && errno != ENOENT ? fail_errno(err, "cannot remove %s", path) : 0;
}

/* Another user may own what is in it, and rm is not misled by a link that is swapped in meanwhile.
 */
static int undo_tree(const char *path, UNUSED const char *value, struct error *err)
{
	auto_free char *program = spawn_find_program("rm");
	auto_words struct words argv = { 0 };
	pid_t pid;

	WORDS_ADD(&argv, program ?: "rm", "-rf", "--", path);
	TRY(spawn_program(&(struct spawn_request){ &argv, .output_fd = STDERR_FILENO }, &pid, err));
	return spawn_wait(&pid) ? fail_host(err, "cannot remove %s", path) : 0;
}

const struct undoer undoers[CHANGES] = {
	[CHANGE_KNOB] = { "knob", undo_knob },
	[CHANGE_CONTROLLER] = { "controller", undo_controller },
	[CHANGE_CGROUP] = { "cgroup", undo_cgroup },
	[CHANGE_LEAF] = { "leaf", undo_leaf },
	[CHANGE_PROCESS] = { "process", undo_process },
	[CHANGE_SWAP] = { "swap", undo_swap },
	[CHANGE_FILE] = { "file", undo_file, true },
	[CHANGE_FOLDER] = { "folder", undo_folder },
	[CHANGE_TREE] = { "tree", undo_tree, true },
};

const struct undoer *undoer_find(const char *name)
{
	for_each(undoer, undoers, CHANGES)
		if (text_equal(undoer->name, name))
			return undoer;
	return undoer_of_mechanism(name);
}
