#include "sys/devices/nvme_logs.h"

#include <endian.h>
#include <fcntl.h>
#include <libnvme.h>
#include <math.h>

#include "base/clock.h"
#include "base/text.h"

#define ENDURANCE_UNIT_BYTES 1e9
#define RESET_WAIT_NS (10 * NS_PER_S)
#define RESET_POLL_NS (NS_PER_S / 20)
#define OCP_LOG_ID 0xc0
/* The drive writes straight into our memory. A buffer that straddles two pages trips some. */
#define PAGE_ALIGNED __attribute__((aligned(NVME_IDENTIFY_DATA_SIZE)))

struct ocp_log {
	uint8_t media_bytes_written[16];
	uint8_t other[480];
	uint8_t guid[16];
};

/* Other vendors use log 0xC0 for something else; the GUID at its end says whose it is. */
static const uint8_t ocp_guid[16] = { 0xc5, 0xaf, 0x10, 0x28, 0xea, 0xbf, 0xf2, 0xa4,
	                              0x9c, 0x4f, 0x6f, 0x7c, 0xc9, 0x14, 0xd5, 0xaf };
/* A drive that has both kinds selects OCP's by this UUID's place in its list. */
static const uint8_t ocp_uuid[16] = { 0xc1, 0x94, 0xd5, 0x5b, 0xe0, 0x94, 0x47, 0x94,
	                              0xa2, 0x1d, 0x29, 0x99, 0x8f, 0x56, 0xbe, 0x6f };

static double little_endian_128(const uint8_t bytes[16])
{
	double value = 0;

	for (int i = 15; i >= 0; i--)
		value = value * 256 + bytes[i];
	return value;
}

/* libnvme returns 0, a positive NVMe status, or -1 with errno. */
static int check(int result, const char *log, struct error *err)
{
	if (result > 0)
		return fail_host(err, "the drive refused its %s log, with status %#x", log,
		                 (unsigned int)result);
	if (result == 0)
		return 0;
	(void)fail_errno(err, "cannot read the drive's %s log", log);
	return err->code == -EACCES || err->code == -EPERM ? with_remedy(err, "run as root")
	                                                   : error_code(err);
}

/* While its controller resets, a multipath drive has no path, and commands in flight are cancelled.
 */
static bool is_resetting(int result)
{
	return result < 0 ? errno == EAGAIN || errno == EINTR
	                  : nvme_status_code_type((uint16_t)result) == NVME_SCT_PATH;
}

/*
 * Every log is read with Retain Asynchronous Event. Without it the drive would take a warning as
 * delivered, and the kernel might never hear of it.
 */
static int get_log(const struct nvme_drive *drive, struct nvme_get_log_args args)
{
	const uint64_t until_ns = clock_now_ns() + RESET_WAIT_NS;
	int result;

	args.args_size = sizeof(args);
	args.fd = drive->fd;
	args.timeout = NVME_DEFAULT_IOCTL_TIMEOUT;
	args.rae = true;
	while (is_resetting(result = nvme_get_log(&args)) && clock_now_ns() < until_ns)
		clock_sleep_ns(RESET_POLL_NS);
	return result;
}

static int get_ocp_log(const struct nvme_drive *drive, struct ocp_log *log)
{
	return get_log(drive,
	               (struct nvme_get_log_args){ .lid = (enum nvme_cmd_get_log_lid)OCP_LOG_ID,
	                                           .nsid = NVME_NSID_ALL,
	                                           .uuidx = drive->ocp_uuid_index,
	                                           .log = log,
	                                           .len = sizeof(*log) });
}

/* The endurance-group log and FDP's statistics are both kept for each endurance group. */
static int get_group_log(const struct nvme_drive *drive, enum nvme_cmd_get_log_lid id, void *log,
                         uint32_t bytes)
{
	return get_log(drive, (struct nvme_get_log_args){ .lid = id,
	                                                  .lsi = drive->endurance_group,
	                                                  .log = log,
	                                                  .len = bytes });
}

static uint8_t find_ocp_uuid(int fd)
{
	struct nvme_id_uuid_list list PAGE_ALIGNED = { 0 };

	if (nvme_identify_uuid(fd, &list) != 0)
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(list.entry); i++)
		if (memcmp(list.entry[i].uuid, ocp_uuid, sizeof(ocp_uuid)) == 0)
			return (uint8_t)(i + 1);
	return 0;
}

static uint16_t find_endurance_group(int fd)
{
	struct nvme_id_ns namespace PAGE_ALIGNED = { 0 };
	uint32_t id;

	return nvme_get_nsid(fd, &id) == 0 && nvme_identify_ns(fd, id, &namespace) == 0
	               ? le16toh(namespace.endgid)
	               : 0;
}

/* Each log here is finer than the last. In all, 0 means that the drive does not count. */
static void probe(struct nvme_drive *drive, int fd)
{
	struct nvme_endurance_group_log group PAGE_ALIGNED = { 0 };
	struct nvme_id_ctrl controller PAGE_ALIGNED = { 0 };
	struct nvme_fdp_stats_log fdp PAGE_ALIGNED = { 0 };
	struct ocp_log ocp PAGE_ALIGNED = { 0 };
	uint32_t attributes;

	*drive = (struct nvme_drive){ .fd = fd };
	attributes = nvme_identify_ctrl(fd, &controller) == 0 ? le32toh(controller.ctratt) : 0;
	drive->warning_temperature_k = le16toh(controller.wctemp);
	if (attributes & NVME_CTRL_CTRATT_ENDURANCE_GROUPS)
		drive->endurance_group = find_endurance_group(fd);
	drive->has_group_log =
		drive->endurance_group &&
		get_group_log(drive, NVME_LOG_LID_ENDURANCE_GROUP, &group, sizeof(group)) == 0;
	if (drive->has_group_log && little_endian_128(group.media_units_written) > 0)
		drive->media_log = MEDIA_LOG_ENDURANCE_GROUP;
	if (drive->endurance_group && (attributes & NVME_CTRL_CTRATT_FDPS) &&
	    get_group_log(drive, NVME_LOG_LID_FDP_STATS, &fdp, sizeof(fdp)) == 0 &&
	    little_endian_128(fdp.mbmw) > 0)
		drive->media_log = MEDIA_LOG_FDP;
	if (attributes & NVME_CTRL_CTRATT_UUID_LIST)
		drive->ocp_uuid_index = find_ocp_uuid(fd);
	if (get_ocp_log(drive, &ocp) == 0 && memcmp(ocp.guid, ocp_guid, sizeof(ocp_guid)) == 0 &&
	    little_endian_128(ocp.media_bytes_written) > 0)
		drive->media_log = MEDIA_LOG_OCP;
}

int nvme_drive_open(struct nvme_drive *drive, const char *root, const char *name, struct error *err)
{
	/* The namespace's node: under multipath, /dev/nvmeX may be another drive. */
	auto_free char *path = xasprintf("%s/dev/%s", root, name);

	*drive = (struct nvme_drive){ .fd = -1 };
	if (!text_after(name, "nvme")) {
		(void)fail_host(err, "%s is not an NVMe drive", name);
		return with_remedy(err, "set tiers.ssd to a folder on an NVMe drive");
	}
	drive->fd = open(path, O_RDONLY | O_CLOEXEC);
	if (drive->fd < 0) {
		(void)fail_errno(err, "cannot open %s", path);
		return with_remedy(err, "run as root");
	}
	probe(drive, drive->fd);
	return 0;
}

int nvme_drive_read_smart(const struct nvme_drive *drive, struct nvme_wear *wear, struct error *err)
{
	struct nvme_smart_log smart PAGE_ALIGNED = { 0 };
	const struct nvme_get_log_args args = { .lid = NVME_LOG_LID_SMART,
		                                .nsid = NVME_NSID_ALL,
		                                .log = &smart,
		                                .len = sizeof(smart) };

	TRY(check(get_log(drive, args), "SMART", err));
	*wear = (struct nvme_wear){
		.data_units_written = little_endian_128(smart.data_units_written),
		.media_errors = little_endian_128(smart.media_errors),
		.media_bytes = NAN,
		.media_unit_bytes = NAN,
		.endurance_bytes = NAN,
		.percent_used = smart.percent_used,
		.critical_warning = smart.critical_warning,
		.temperature_k = smart.temperature[0] | (unsigned int)smart.temperature[1] << 8,
	};
	return 0;
}

int nvme_drive_read(const struct nvme_drive *drive, struct nvme_wear *wear, struct error *err)
{
	struct nvme_endurance_group_log group PAGE_ALIGNED = { 0 };
	struct nvme_fdp_stats_log fdp PAGE_ALIGNED = { 0 };
	struct ocp_log ocp PAGE_ALIGNED = { 0 };

	TRY(nvme_drive_read_smart(drive, wear, err));
	if (drive->has_group_log) {
		TRY(check(get_group_log(drive, NVME_LOG_LID_ENDURANCE_GROUP, &group, sizeof(group)),
		          "endurance-group", err));
		if (little_endian_128(group.endurance_estimate) > 0)
			wear->endurance_bytes =
				little_endian_128(group.endurance_estimate) * ENDURANCE_UNIT_BYTES;
	}
	if (drive->media_log == MEDIA_LOG_ENDURANCE_GROUP) {
		wear->media_unit_bytes = ENDURANCE_UNIT_BYTES;
		wear->media_bytes =
			little_endian_128(group.media_units_written) * ENDURANCE_UNIT_BYTES;
	} else if (drive->media_log == MEDIA_LOG_FDP) {
		TRY(check(get_group_log(drive, NVME_LOG_LID_FDP_STATS, &fdp, sizeof(fdp)), "FDP",
		          err));
		wear->media_unit_bytes = 1;
		wear->media_bytes = little_endian_128(fdp.mbmw);
	} else if (drive->media_log == MEDIA_LOG_OCP) {
		TRY(check(get_ocp_log(drive, &ocp), "OCP", err));
		wear->media_unit_bytes = 1;
		wear->media_bytes = little_endian_128(ocp.media_bytes_written);
	}
	return 0;
}
