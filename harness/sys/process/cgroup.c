#include "sys/process/cgroup.h"

#include <sys/stat.h>
#include <sys/xattr.h>

#include "sys/kfile.h"
#include "sys/mounts.h"

/* The folder of this process's cgroup, or NULL. `*top_length` is how much of it is the mount. */
static char *own_folder(const char *root, size_t *top_length)
{
	auto_mount struct mount mount = mounts_of_type(root, "cgroup2");
	auto_free char *text = kfile_read(root, "/proc/self/cgroup") ?: xstrdup("");

	if (!mount.point)
		return NULL;
	*top_length = strlen(mount.point);
	for_each_line(line, text) {
		const char *path = text_after(line, "0::/");

		if (path && *path && kfile_exists(root, "%s/%s", mount.point, path))
			return xasprintf("%s/%s", mount.point, path);
	}
	return xstrdup(mount.point);
}

/* Cuts a folder to its parent, unless it is the top. */
static bool go_up(char *folder, size_t top_length)
{
	char *slash = strrchr(folder + top_length, '/');

	if (slash)
		*slash = '\0';
	return slash;
}

/* systemd marks what it has delegated, from version 251. */
static bool is_delegated(const char *root, const char *folder)
{
	auto_free char *path = xasprintf("%s%s", root, folder);
	char mark = 0;

	if (getxattr(path, "user.delegate", &mark, 1) < 0)
		getxattr(path, "trusted.delegate", &mark, 1);
	return mark == '1';
}

static char *find_home(const char *root)
{
	size_t top_length;
	char *folder = own_folder(root, &top_length);

	/* A user's whole session is delegated too, but to the user's own systemd, not to us. */
	while (folder &&
	       !(is_delegated(root, folder) && !text_after(text_last_part(folder), "user@")) &&
	       go_up(folder, top_length))
		;
	return folder;
}

static bool lists(const char *root, const char *folder, const char *file, const char *controller)
{
	auto_free char *text = kfile_read(root, "%s/%s", folder, file);
	auto_words struct words names = { 0 };

	words_split(&names, text ? text : "", ' ');
	return words_contain(&names, controller);
}

bool cgroup_offers(const char *root, const char *controller)
{
	auto_free char *home = find_home(root);

	return lists(root, home ?: "/sys/fs/cgroup", "cgroup.controllers", controller);
}

bool cgroup_home_has(const char *root, const char *file)
{
	auto_free char *home = find_home(root);

	return kfile_exists(root, "%s/%s", home ?: "/sys/fs/cgroup", file);
}

double cgroup_limit_bytes(const char *root, const char *cgroup)
{
	size_t top_length;
	auto_free char *folder = own_folder(root, &top_length);
	double limit = NAN;

	if (folder && cgroup)
		text_set(&folder, "%s", cgroup);
	for (bool more = folder; more; more = go_up(folder, top_length))
		limit = fmin(limit, fmin(kfile_number(root, "%s/memory.high", folder),
		                         kfile_number(root, "%s/memory.max", folder)));
	return limit;
}

static int make(struct journal *journal, enum change change, const char *path, struct error *err)
{
	if (access(path, F_OK) == 0)
		return fail_host(
			err, "the cgroup %s already exists, and does not belong to this run", path);
	TRY(journal_record(journal, change, path, "", err));
	if (mkdir(path, 0755) == 0)
		return 0;
	(void)fail_errno(err, "cannot create the cgroup %s", path);
	return with_remedy(
		err, "under systemd, set Delegate=yes; in a container, mount cgroup2 writable");
}

/* Only the true root, which has no type, may both hold processes and hand controllers down. */
static int vacate(struct journal *journal, const char *home, struct error *err)
{
	auto_free char *pids = kfile_read("", "%s/cgroup.procs", home);
	auto_free char *leaf = xasprintf("%s/tierbench-%d-supervisor", home, getpid());

	if (!kfile_exists("", "%s/cgroup.type", home) || !pids || !*pids)
		return 0;
	TRY(make(journal, CHANGE_LEAF, leaf, err));
	return cgroup_move_all(home, leaf, err);
}

static int enable(struct journal *journal, const char *home, const char *controller,
                  struct error *err)
{
	auto_free char *file = xasprintf("%s/cgroup.subtree_control", home);
	auto_free char *on = xasprintf("+%s", controller);
	auto_free char *off = xasprintf("-%s", controller);

	if (!lists("", home, "cgroup.controllers", controller) ||
	    lists("", home, "cgroup.subtree_control", controller))
		return 0;
	TRY(journal_record(journal, CHANGE_CONTROLLER, file, off, err));
	return kfile_write(file, on, err);
}

int cgroup_prepare(struct journal *journal, char **home, struct error *err)
{
	static const char *const controllers[] = { "memory", "io", "cpuset" };

	*home = find_home("");
	if (!*home)
		return 0;
	TRY(vacate(journal, *home, err));
	for (size_t i = 0; i < ARRAY_SIZE(controllers); i++)
		TRY(enable(journal, *home, controllers[i], err));
	return 0;
}

int cgroup_create_at(struct journal *journal, const char *path, hwloc_const_bitmap_t nodes,
                     struct error *err)
{
	auto_free char *list = idset_text(nodes);
	auto_free char *mems = xasprintf("%s/cpuset.mems", path);

	TRY(make(journal, CHANGE_CGROUP, path, err));
	return kfile_exists("", "%s", mems) ? kfile_write(mems, list, err) : 0;
}

int cgroup_create(struct journal *journal, const char *home, hwloc_const_bitmap_t nodes,
                  char **path, struct error *err)
{
	*path = xasprintf("%s/tierbench-%d", home, getpid());
	return cgroup_create_at(journal, *path, nodes, err);
}
