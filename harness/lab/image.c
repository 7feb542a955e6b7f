#include "lab/image.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/embedded.h"
#include "base/file.h"
#include "sys/process/spawn.h"

/* The descriptors that the scripts expect. */
enum {
	SCRIPT_ANSWER,
	SCRIPT_CONFIG,
	SCRIPT_INITRAMFS,
	SCRIPT_DISK,
	SCRIPT_FDS,
};

/* A script answers on descriptor 3: with its result or, if it fails, with one line of reason. */
static int run_script(const char *name, const struct words *args, int *fds, size_t fd_count,
                      char **answer, struct error *err)
{
	auto_fd int answer_fd = memfd_create("answer", MFD_CLOEXEC);
	auto_free char *answer_path = xasprintf("/proc/self/fd/%d", answer_fd);
	auto_words struct words argv = { 0 };
	pid_t pid;
	int status;

	words_split(&argv, "/bin/sh -c", ' ');
	words_add(&argv, "%s\n%s", embedded_text("harness/lab/common.sh"), embedded_text(name));
	words_add(&argv, "%s", name);
	for (size_t i = 0; i < args->count; i++)
		words_add(&argv, "%s", args->items[i]);
	fds[SCRIPT_ANSWER] = answer_fd;
	TRY(spawn_program(
		&(struct spawn_request){ &argv, NULL, NULL, fds, fd_count, STDERR_FILENO }, &pid,
		err));
	status = spawn_wait(&pid);
	TRY(file_read(answer_path, MIB, answer, err));
	if (status == 0)
		return 0;
	(void)fail_host(err, "%s", **answer ? text_trim(*answer) : "cannot prepare the guest");
	return WEXITSTATUS(status) == STATUS_BAD_INPUT && **answer ? as_input_error(err)
	                                                           : error_code(err);
}

static int find_kernel(struct lab_image *image, const struct lab *lab, struct error *err)
{
	auto_words struct words args = { 0 };
	auto_words struct words lines = { 0 };
	auto_free char *answer = NULL;
	int fds[1];

	words_add(&args, "%s", lab->kernel);
	TRY(run_script("harness/lab/kernel.sh", &args, fds, 1, &answer, err));
	words_split(&lines, answer, '\n');
	if (lines.count < 3)
		return fail_host(err, "cannot find the kernel %s", lab->kernel);
	image->kernel = xstrdup(lines.items[0]);
	image->release = xstrdup(lines.items[1]);
	image->modules_root = xstrdup(lines.items[2]);
	image->kmem = lab->tiering == LAB_TIERING_AUTO ? strverscmp(image->release, "6.8") < 0
	                                               : lab->tiering == LAB_TIERING_KMEM;
	if (image->kmem && lab->slow_tiers > 1) {
		(void)fail_input(err, "kmem gives all slow memory one tier");
		return with_remedy(err, "use --lab-kernel 6.12 with --lab-slow-tiers");
	}
	return 0;
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static int resolve_shares(struct lab_image *image, const struct lab *lab, struct error *err)
{
	for (size_t i = 0; i < lab->shares.count; i++) {
		auto_free char *path = realpath(lab->shares.items[i], NULL);

		if (!path || !file_is_folder(path)) {
			(void)fail_input(err, "cannot share %s with the guest",
			                 lab->shares.items[i]);
			return with_remedy(err, "name a folder that exists");
		}
		/* The root is always there, and always read-only. */
		if (!text_equal(path, "/"))
			words_add(&image->shares, "%s", path);
	}
	if (image->shares.count)
		qsort(image->shares.items, image->shares.count, sizeof(char *), by_name);
	return 0;
}

static void set_variable(char **config, const char *name, const char *value)
{
	auto_free char *quoted = text_shell_quote(value);

	text_append(config, "", "%s=%s\n", name, quoted);
}

/* The shell variables that init.sh reads. User text is quoted here, and nowhere on a command line.
 */
static char *make_config(const struct lab_image *image, const struct lab *lab,
                         const struct words *command)
{
	auto_free char *own = spawn_own_path();
	auto_free char *folder = getcwd(NULL, 0);
	auto_free char *shares = words_shell_command(&image->shares);
	auto_free char *line = NULL;
	auto_words struct words full = { 0 };
	char *config = NULL;

	words_add(&full, "PATH=%s:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:%s",
	          dirname(own), getenv("PATH") ?: "/bin");
	words_add(&full, "HOME=%s", getenv("HOME") ?: "/");
	words_add(&full, "TIERBENCH_LAB_MODULES=%s", image->modules_root);
	words_split(&full,
	            "LANG=C.UTF-8 TMPDIR=/run/tmp TIERBENCH_SSD=" LAB_SSD
	            " TIERBENCH_STATE_DIR=/run/tierbench TIERBENCH_YES=1",
	            ' ');
	for (size_t i = 0; i < lab->environment.count; i++)
		words_add(&full, "%s", lab->environment.items[i]);
	words_split(&full, "/bin/chroot /host /bin/sh -c", ' ');
	words_add(&full, "cd \"$1\" && shift && exec \"$@\"");
	words_add(&full, "tierbench");
	words_add(&full, "%s", folder ?: "/");
	for (size_t i = 0; i < command->count; i++)
		words_add(&full, "%s", command->items[i]);
	line = words_shell_command(&full);

	set_variable(&config, "command", line);
	set_variable(&config, "shares", shares);
	set_variable(&config, "kmem", image->kmem && lab->slow_tiers ? "yes" : "");
	return config;
}

/* Not under /tmp by default, which is often memory. */
static int open_scratch(int *fd, uint64_t bytes, struct error *err)
{
	const char *folder = getenv("TMPDIR") ?: "/var/tmp";
	auto_free char *path = xasprintf("%s/tierbench-lab-XXXXXX", folder);

	*fd = mkostemp(path, O_CLOEXEC);
	if (*fd >= 0 && unlink(path) == 0 && ftruncate(*fd, (off_t)bytes) == 0)
		return 0;
	(void)fail_errno(err, "cannot create the guest's files in %s", folder);
	return with_remedy(err, "set TMPDIR to a folder with room");
}

int lab_image_build(struct lab_image *image, const struct lab *lab, const struct words *command,
                    struct error *err)
{
	auto_fd int config_fd = memfd_create("config", MFD_CLOEXEC);
	auto_words struct words args = { 0 };
	auto_free char *config = NULL;
	auto_free char *answer = NULL;
	int fds[SCRIPT_FDS];

	*image = (struct lab_image){ .initramfs = -1, .disk = -1 };
	TRY(resolve_shares(image, lab, err));
	TRY(find_kernel(image, lab, err));
	TRY(open_scratch(&image->initramfs, 0, err));
	TRY(open_scratch(&image->disk, lab->disk_bytes, err));
	config = make_config(image, lab, command);
	if (fd_write_all(config_fd, config, strlen(config)) < 0)
		return fail_errno(err, "cannot write the guest's configuration");

	words_add(&args, "%s", image->modules_root);
	words_add(&args, "%s", image->release);
	words_add(&args, "%s", image->kmem ? "kmem" : "hmat");
	words_add(&args, "%s", embedded_text("harness/lab/init.sh"));
	fds[SCRIPT_CONFIG] = config_fd;
	fds[SCRIPT_INITRAMFS] = image->initramfs;
	fds[SCRIPT_DISK] = image->disk;
	return run_script("harness/lab/image.sh", &args, fds, SCRIPT_FDS, &answer, err);
}

void lab_image_free(struct lab_image *image)
{
	free(image->kernel);
	free(image->release);
	free(image->modules_root);
	words_free(&image->shares);
	close_fd(&image->initramfs);
	close_fd(&image->disk);
}
