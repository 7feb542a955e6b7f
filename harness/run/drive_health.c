#include "run/drive_health.h"

#include <fcntl.h>

#include "sys/kfile.h"

#define ZERO_CELSIUS_K 273
#define WARNING_TEMPERATURE 0x02U

static void add_drive(struct drive_health *health, const char *root, const char *name,
                      struct notices *notices)
{
	struct watched_drive drive = { .name = name };
	struct error err;

	if (nvme_drive_open(&drive.nvme, root, name, &err) == 0 &&
	    nvme_drive_read_smart(&drive.nvme, &drive.first, &err) == 0) {
		drive.latest = drive.first;
		*APPEND(health->drives, health->count) = drive;
		return;
	}
	close_fd(&drive.nvme.fd);
	notice_add(notices, "monitor the drive by other means, such as smartd",
	           "the temperature and warnings of %s cannot be monitored: %s", name, err.what);
}

static void add_controllers(struct drive_health *health, const char *root,
                            const struct drive *drive)
{
	for_each(account, drive->accounts.items, drive->accounts.count) {
		auto_free char *controller = kfile_resolve(root, "%s/device", *account);

		if (controller)
			words_add_once(&health->controller_marks,
			               ";nvme %s: ", text_last_part(controller));
	}
}

void drive_health_open(struct drive_health *health, const char *root, const struct storage *storage,
                       const struct tiers_section *limits, struct notices *notices)
{
	auto_free char *log = xasprintf("%s/dev/kmsg", root);

	*health =
		(struct drive_health){ storage, limits,
		                       .kernel_log = open(log, O_RDONLY | O_NONBLOCK | O_CLOEXEC) };
	if (health->kernel_log >= 0)
		lseek(health->kernel_log, 0, SEEK_END);
	else
		notice_add(notices, "run where /dev/kmsg can be read",
		           "the kernel's log cannot be read, so failed writes to the drive would "
		           "go unnoticed");
	for_each(drive, storage->drives, storage->count)
		add_controllers(health, root, drive);
	for (size_t i = 0; i < storage->count; i++)
		if (!storage->drives[i].shares_controller)
			add_drive(health, root, storage->drives[i].name, notices);
}

void drive_health_close(struct drive_health *health)
{
	for (size_t i = 0; i < health->count; i++)
		close_fd(&health->drives[i].nvme.fd);
	if (health->storage)
		close_fd(&health->kernel_log);
	free(health->drives);
	words_free(&health->controller_marks);
	*health = (struct drive_health){ 0 };
}

int drive_health_refresh(struct drive_health *health, struct error *err)
{
	for (size_t i = 0; i < health->count; i++) {
		struct watched_drive *drive = &health->drives[i];

		if (nvme_drive_read_smart(&drive->nvme, &drive->latest, err) < 0)
			return with_place(err, drive->name);
		if (drive->latest.media_errors > drive->first.media_errors) {
			(void)fail_host(err, "the drive %s has logged new media errors",
			                drive->name);
			return with_remedy(err, "check the drive before using it again");
		}
	}
	return 0;
}

int drive_health_check_heat(const struct drive_health *health, struct error *err)
{
	for (size_t i = 0; i < health->count; i++) {
		const struct watched_drive *drive = &health->drives[i];
		uint64_t given = health->limits->ssd_temperature_max;
		int now = (int)drive->latest.temperature_k - ZERO_CELSIUS_K;
		int limit = given != OPTION_AUTO
		                    ? (int)given
		                    : (int)drive->nvme.warning_temperature_k - ZERO_CELSIUS_K;

		if (limit > 0 && now >= limit) {
			(void)fail_host(
				err,
				"the temperature of the drive %s is %d C, and its limit is %d C",
				drive->name, now, limit);
			return with_remedy(err,
			                   "cool the drive, or raise tiers.ssd_temperature_max");
		}
	}
	return 0;
}

/* A worn drive may be used on purpose, and a limit of the user's replaces the drive's own. */
static unsigned int accepted_warnings(const struct drive_health *health,
                                      const struct watched_drive *drive)
{
	unsigned int standing = drive->first.critical_warning & ~WARNING_TEMPERATURE;

	return (health->limits->ssd_warnings == SSD_WARNINGS_NEW ? standing : 0) |
	       (health->limits->ssd_temperature_max != OPTION_AUTO ? WARNING_TEMPERATURE : 0);
}

int drive_health_check_warnings(const struct drive_health *health, struct error *err)
{
	static const char *const meanings[] = {
		"spare capacity is low",
		"temperature is out of range",
		"reliability is degraded",
		"the media is read-only",
		"power-loss protection has failed",
		"its persistent memory is unreliable",
	};

	for (size_t i = 0; i < health->count; i++) {
		const struct watched_drive *drive = &health->drives[i];
		unsigned int bits =
			drive->latest.critical_warning & ~accepted_warnings(health, drive);
		auto_free char *list = NULL;

		if (!bits)
			continue;
		for (size_t bit = 0; bit < ARRAY_SIZE(meanings); bit++)
			if (bits >> bit & 1)
				text_append(&list, ", ", "%s", meanings[bit]);
		(void)fail_host(err, "the drive %s reports the SMART critical warning %#x (%s)",
		                drive->name, bits, list ?: "of an unknown kind");
		return with_remedy(err,
		                   bits & WARNING_TEMPERATURE
		                           ? "cool the drive, or set tiers.ssd_temperature_max"
		                           : "replace the drive, or set tiers.ssd_warnings=new to "
		                             "accept a warning that it already had");
	}
	return 0;
}

/* The block layer says "I/O error, dev nvme0n1, ...", and swap "Write-error on swap-device". */
static bool names_device(const char *message, const char *device)
{
	auto_free char *mark = xasprintf(" error, dev %s, ", text_last_part(device));

	return strstr(message, mark);
}

static bool concerns(const struct storage *storage, const char *message)
{
	/* Not a discard or the like, which a sound drive may refuse. */
	bool is_transfer = strstr(message, "(READ)") || strstr(message, "(WRITE)");

	for (size_t i = 0; is_transfer && i < storage->count; i++) {
		const struct drive *drive = &storage->drives[i];

		for (size_t path = 0; path < drive->accounts.count; path++)
			if (names_device(message, drive->name) ||
			    names_device(message, drive->accounts.items[path]))
				return true;
	}
	return strstr(message, "-error on swap-device");
}

/* The driver says "nvme nvme0: I/O tag 5 ... timeout, aborting", "...; will reset" and the like. */
static bool tells_of_stall(const struct drive_health *health, const char *message)
{
	for_each(mark, health->controller_marks.items, health->controller_marks.count)
		if (text_after(message, *mark))
			return strstr(message, " timeout, ") || strstr(message, "reset");
	return false;
}

int drive_health_check_errors(struct drive_health *health, struct error *err)
{
	char record[8192];
	ssize_t length;

	if (!health->storage || health->kernel_log < 0)
		return 0;
	/* Each read gives a record, "level,number,time,flags;text". EPIPE: some were lost. */
	while ((length = read(health->kernel_log, record, sizeof(record) - 1)) > 0 ||
	       (length < 0 && errno == EPIPE)) {
		const char *message;

		record[MAX(length, 0)] = '\0';
		message = strchr(record, ';');
		health->stalls += message && tells_of_stall(health, message);
		if (message && concerns(health->storage, message)) {
			(void)fail_host(err, "the drive returned an I/O error (%.*s)",
			                (int)strcspn(message + 1, "\n"), message + 1);
			return with_remedy(err,
			                   "see dmesg, and check the drive before using it again");
		}
	}
	return 0;
}
