#include "lab/image.h"

#include <fcntl.h>
#include <libgen.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/embedded.h"
#include "base/file.h"
#include "lab/card.h"
#include "lab/faults.h"
#include "sys/process/spawn.h"

/* The descriptors that the scripts expect, from SPAWN_FIRST_FD up. */
enum {
	SCRIPT_ANSWER,
	SCRIPT_CONFIG,
	SCRIPT_INITRAMFS,
	SCRIPT_DISK,
	SCRIPT_FDS,
};

/*
 * `command` is an embedded script's path, and its arguments. The script answers on SCRIPT_ANSWER,
 * which is opened here: with its result or, if it fails, with one line of reason.
 */
static int run_script(const struct words *command, int *fds, size_t fd_count, char **answer,
                      struct error *err)
{
	auto_fd int answer_fd = memfd_create("answer", MFD_CLOEXEC);
	auto_free char *answer_path = xasprintf("/proc/self/fd/%d", answer_fd);
	auto_words struct words argv = { 0 };
	const struct spawn_request request = { &argv, .fds = fds, .fd_count = fd_count,
		                               .output_fd = STDERR_FILENO };
	pid_t pid;
	int status;

	WORDS_ADD(&argv, "/bin/sh", "-c");
	words_add(&argv, "%s\n%s\n%s", embedded_text("harness/lab/common.sh"),
	          embedded_text("harness/lab/debian.sh"), embedded_text(command->items[0]));
	words_extend(&argv, command);
	fds[SCRIPT_ANSWER] = answer_fd;
	TRY(spawn_program(&request, &pid, err));
	status = spawn_wait(&pid);
	TRY(file_read(answer_path, MIB, answer, err));
	if (status == 0)
		return 0;
	if (!**answer)
		return fail_host(err, "cannot prepare the guest");
	(void)fail_host(err, "%s", text_trim(*answer));
	return WEXITSTATUS(status) == STATUS_BAD_INPUT ? as_input_error(err) : error_code(err);
}

/* kernel.sh and qemu.sh each take the user's choice, and answer with three lines. */
static int ask_script(const char *path, const char *choice, struct words *lines, struct error *err)
{
	auto_words struct words script = { 0 };
	auto_free char *answer = NULL;
	int fds[1];

	WORDS_ADD(&script, path, choice);
	TRY(run_script(&script, fds, 1, &answer, err));
	words_split(lines, answer, '\n');
	return lines->count < 3 ? fail_host(err, "cannot find %s for the guest", choice) : 0;
}

static int find_qemu(struct lab_image *image, const struct lab *lab, struct error *err)
{
	const char *choice = !text_equal(lab->qemu, "auto") ? lab->qemu
	                     : lab->cards                   ? "10"
	                                                    : "host";
	auto_words struct words lines = { 0 };

	TRY(ask_script("harness/lab/qemu.sh", choice, &lines, err));
	image->qemu = xstrdup(lines.items[0]);
	image->qemu_version = strtol(lines.items[1], NULL, 10);
	image->qemu_root = xstrdup(lines.items[2]);
	if (!lab->cards || image->qemu_version >= LAB_CARD_QEMU_VERSION)
		return 0;
	(void)fail_input(err, "a CXL card needs QEMU %d, and %s is version %ld",
	                 LAB_CARD_QEMU_VERSION, image->qemu, image->qemu_version);
	return with_remedy(err, "leave out --lab-qemu");
}

static int find_kernel(struct lab_image *image, const struct lab *lab, struct error *err)
{
	auto_words struct words lines = { 0 };

	TRY(ask_script("harness/lab/kernel.sh", lab->kernel, &lines, err));
	image->kernel = xstrdup(lines.items[0]);
	image->release = xstrdup(lines.items[1]);
	image->modules_root = xstrdup(lines.items[2]);
	image->tiering = (enum lab_tiering)lab->tiering;
	/* Before 6.10, the kernel does not rank nodes by what HMAT says of them. */
	if (image->tiering == LAB_TIERING_AUTO)
		image->tiering = strverscmp(image->release, "6.10") < 0 ? LAB_TIERING_KMEM
		                                                        : LAB_TIERING_HMAT;
	if (image->tiering == LAB_TIERING_KMEM && lab->slow_tiers > 1) {
		(void)fail_input(
			err, "slow memory that is added through dax/kmem can only form one tier");
		return with_remedy(err, "use --lab-kernel 6.12 with --lab-slow-tiers");
	}
	if (lab->cards && strverscmp(image->release, "6.3") < 0) {
		(void)fail_input(
			err, "Linux %s cannot create a region from a CXL card's volatile memory",
			image->release);
		return with_remedy(err, "use Linux 6.3 or later, such as --lab-kernel 6.12");
	}
	return 0;
}

/* As the scripts know it. A guest without slow memory needs nothing set up, as with hmat. */
static const char *tiering_name(const struct lab_image *image, const struct lab *lab)
{
	if (lab->cards)
		return "cxl";
	return image->tiering == LAB_TIERING_KMEM && lab->slow_tiers ? "kmem" : "hmat";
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

/* What init.sh gives to env -i: the variables, and the command in our own working folder. */
static void add_guest_command(struct words *words, const struct lab_image *image,
                              const struct lab *lab, const struct words *command)
{
	auto_free char *own = spawn_own_path();
	auto_free char *folder = getcwd(NULL, 0);

	words_add(words, "PATH=%s:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:%s",
	          dirname(own), getenv("PATH") ?: "/bin");
	words_add(words, "HOME=%s", getenv("HOME") ?: "/");
	words_add(words, "TIERBENCH_LAB_MODULES=%s", image->modules_root);
	WORDS_ADD(words, "LANG=C.UTF-8", "TMPDIR=/run/tmp");
	words_add(words, "TIERBENCH_SSD=%s", LAB_SSD);
	WORDS_ADD(words, "TIERBENCH_STATE_DIR=/run/tierbench", "TIERBENCH_YES=1");
	words_extend(words, &lab->environment);
	WORDS_ADD(words, "/bin/chroot", "/host", "/bin/sh", "-c",
	          "cd \"$1\" && shift && exec \"$@\"", "tierbench", folder ?: "/");
	words_extend(words, command);
}

/* Quoted twice: the shell reads the assignment, and init.sh then evals the value. */
static void add_list_variable(char **config, const char *name, const struct words *words)
{
	auto_free char *value = words_shell_command(words);
	auto_free char *quoted = text_shell_quote(value);

	text_append(config, "", "%s=%s\n", name, quoted);
}

/* The shell variables that init.sh reads. A user's text reaches the guest only through these. */
static int write_config(int fd, const struct lab_image *image, const struct lab *lab,
                        const struct words *command, struct error *err)
{
	auto_words struct words guest_command = { 0 };
	auto_words struct words faults = { 0 };
	auto_free char *config = NULL;

	add_guest_command(&guest_command, image, lab, command);
	add_list_variable(&config, "command", &guest_command);
	add_list_variable(&config, "shares", &image->shares);
	faults_add_commands(&faults, lab);
	text_append(&config, "", "tiering=%s cards=%u announces_trial=%s\n",
	            tiering_name(image, lab), (unsigned int)lab->cards, faults.count ? "yes" : "");
	if (fd_write_all(fd, config, strlen(config)) < 0)
		return fail_errno(err, "cannot write the guest's configuration");
	return 0;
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
	return with_remedy(err, "set TMPDIR to a folder with enough free space");
}

int lab_image_build(struct lab_image *image, const struct lab *lab, const struct words *command,
                    struct error *err)
{
	auto_fd int config_fd = memfd_create("config", MFD_CLOEXEC);
	auto_words struct words script = { 0 };
	auto_free char *answer = NULL;
	int fds[SCRIPT_FDS];

	*image = (struct lab_image){ .initramfs = -1, .disk = -1 };
	TRY(resolve_shares(image, lab, err));
	TRY(find_qemu(image, lab, err));
	TRY(find_kernel(image, lab, err));
	TRY(open_scratch(&image->initramfs, 0, err));
	TRY(open_scratch(&image->disk, lab->disk_bytes, err));
	TRY(write_config(config_fd, image, lab, command, err));

	WORDS_ADD(&script, "harness/lab/image.sh", image->modules_root, image->release,
	          tiering_name(image, lab), embedded_text("harness/lab/init.sh"));
	fds[SCRIPT_CONFIG] = config_fd;
	fds[SCRIPT_INITRAMFS] = image->initramfs;
	fds[SCRIPT_DISK] = image->disk;
	return run_script(&script, fds, SCRIPT_FDS, &answer, err);
}

void lab_image_free(struct lab_image *image)
{
	free(image->kernel);
	free(image->release);
	free(image->qemu);
	free(image->qemu_root);
	free(image->modules_root);
	words_free(&image->shares);
	close_fd(&image->initramfs);
	close_fd(&image->disk);
}
