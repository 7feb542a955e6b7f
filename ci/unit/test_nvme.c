/* A scripted drive, behind libnvme's ioctl(). Byte offsets are the specifications'. */
#include <libnvme.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "ci/unit/support.h"
#include "collectors/collectors.h"
#include "run/drive_health.h"

#define INVALID_FIELD 0x4002
#define ABORTED_BY_HOST 0x371

static struct script {
	uint64_t smart_units, smart_units_high, ocp_bytes, fdp_bytes, group_media_units;
	bool has_group, has_ocp, ocp_behind_uuid, ocp_lags, foreign_c0;
	uint8_t warnings;
	uint64_t kelvin, media_errors;
	int stale_reads; /* the logs answer with nothing new this many times */
	int resets;      /* this many reads find the controller resetting */
} drive;

static void put(uint8_t *page, size_t offset, uint64_t value)
{
	for (size_t i = 0; i < 8; i++)
		page[offset + i] = (uint8_t)(value >> 8 * i);
}

static int identify(uint8_t *page, uint32_t kind)
{
	if (kind == 1) {
		put(page, 96,
		    (drive.has_group ? 1U << 4 : 0) | (drive.ocp_behind_uuid ? 1U << 9 : 0) |
		            (drive.fdp_bytes ? 1U << 19 : 0));
		put(page, 266, 273 + 70); /* the warning temperature */
	} else if (kind == 0) {
		page[102] = 3;
	} else {
		put(page, 2 * 32 + 16, 0x944794e05bd594c1);
		put(page, 2 * 32 + 24, 0x6fbe568f99291da2);
	}
	return 0;
}

static int get_log(uint8_t *page, const struct nvme_passthru_cmd *command)
{
	uint32_t id = command->cdw10 & 0xff;

	assert_true(command->cdw10 & 1U << 15); /* retain events */
	if (drive.resets > 0) {
		errno = EAGAIN;
		return --drive.resets % 2 ? -1 : ABORTED_BY_HOST;
	}
	if (id == 0x02) {
		page[0] = drive.warnings;
		put(page, 1, drive.kelvin);
		page[5] = 7;
		put(page, 160, drive.media_errors);
		put(page, 48, drive.stale_reads-- > 0 ? 1000 : drive.smart_units);
		put(page, 56, drive.smart_units_high);
	} else if (id == 0x09 && drive.has_group && command->cdw11 >> 16 == 3) {
		put(page, 32, 7008000);
		put(page, 80, drive.group_media_units);
	} else if (id == 0x22 && command->cdw11 >> 16 == 3) {
		put(page, 16, drive.fdp_bytes);
	} else if (id == 0xc0 && drive.has_ocp &&
	           (command->cdw14 & 0x7f) == (drive.ocp_behind_uuid ? 2 : 0)) {
		put(page, 0, drive.stale_reads >= 0 && drive.ocp_lags ? 1 : drive.ocp_bytes);
		put(page, 496, 0xa4f2bfea2810afc5);
		put(page, 504, 0xafd514c97c6f4f9c);
	} else if (id == 0xc0 && drive.foreign_c0) {
		memset(page, 0x11, 512);
	} else {
		return INVALID_FIELD;
	}
	return 0;
}

int ioctl(UNUSED int fd, unsigned long request, ...) /* NOLINT(readability-inconsistent-*) */
{
	const struct nvme_passthru_cmd *command;
	va_list args;

	if (request == NVME_IOCTL_ID)
		return 1;
	va_start(args, request);
	command = va_arg(args, const struct nvme_passthru_cmd *);
	va_end(args);
	assert_int_equal(command->addr % 4096, 0);
	memset((void *)command->addr, 0, command->data_len);
	return command->opcode == nvme_admin_identify
	               ? identify((uint8_t *)command->addr, command->cdw10 & 0xff)
	               : get_log((uint8_t *)command->addr, command);
}

/* Starts a trial on `before`, has the host write `sectors`, and reads `after` at an edge. */
static json_t *read_drive(const char *root, struct script before, int sectors, struct script after)
{
	CLEANUP(storage_free) struct storage storage = { 0 };
	const struct collector_target target = { .root = root,
		                                 .storage = &storage,
		                                 .log_settle_ns = 2 * NS_PER_S };
	auto_free void *own = xcalloc(1, nvme_collector.state_size);
	json_t *out = json_object();
	struct error err;

	tree_write(root, "/dev/nvme0n1", "%s", "");
	tree_write(root, "/sys/block/nvme0n1/device/serial", "S");
	tree_write(root, "/sys/block/nvme0n1/stat", "0 0 0 0 0 0 0 0 0");
	storage_of_machine(root, "", &storage);
	drive = before;
	assert_ok(nvme_collector.open(own, &target, &err));
	assert_ok(nvme_collector.attach(own, &target, &err));
	tree_write(root, "/sys/block/nvme0n1/stat", "0 0 0 0 0 0 %d 0 0", sectors);
	drive = after;
	assert_ok(nvme_collector.read(own, &target, READING_EDGE, out, &err));
	nvme_collector.close(own);
	return out;
}

static void assert_reading(const char *root, struct script script, const char *key, double expected)
{
	auto_json json_t *out = read_drive(root, script, 0, script);

	if (isnan(expected))
		assert_contains(doc_text(doc_get(out, "why"), key), "no media-writes log");
	else
		assert_near(doc_number(out, key), expected, 0);
}

TREE_TEST(a_reset_of_the_controller_is_waited_out)
{
	assert_reading(*state, (struct script){ .smart_units = 5, .resets = 2 },
	               "data_units_written", 5);
}

TREE_TEST(the_logs_are_read_in_their_own_units)
{
	const struct script group = { .has_group = true, .group_media_units = 12 };

	assert_reading(*state, (struct script){ .smart_units = 639454618 }, "data_units_written",
	               639454618);
	assert_reading(*state, (struct script){ .smart_units_high = 1 }, "data_units_written",
	               0x1p64);
	assert_reading(*state, group, "percent_used", 7);
	assert_reading(*state, group, "media_write_bytes", 12e9);
	assert_reading(*state, group, "media_unit_bytes", 1e9);
	assert_reading(*state, group, "endurance_bytes", 7008e12);
	assert_reading(*state,
	               (struct script){ .has_group = true,
	                                .group_media_units = 12,
	                                .fdp_bytes = 11500000001 },
	               "media_write_bytes", 11500000001);
	assert_reading(*state,
	               (struct script){ .has_ocp = true,
	                                .ocp_bytes = 39074645999616,
	                                .has_group = true,
	                                .group_media_units = 12 },
	               "media_write_bytes", 39074645999616);
	assert_reading(*state,
	               (struct script){ .has_ocp = true,
	                                .ocp_bytes = 5,
	                                .ocp_behind_uuid = true,
	                                .foreign_c0 = true },
	               "media_write_bytes", 5);
}

TREE_TEST(a_foreign_or_dead_log_is_no_media_log)
{
	assert_reading(*state, (struct script){ 0 }, "media_write_bytes", NAN);
	assert_reading(*state, (struct script){ .foreign_c0 = true }, "media_write_bytes", NAN);
	assert_reading(*state, (struct script){ .has_ocp = true, .has_group = true },
	               "media_write_bytes", NAN);
}

TREE_TEST(an_edge_waits_for_logs_that_lag)
{
	const struct script plain = { .smart_units = 1000 },
			    ocp = { .smart_units = 1000, .has_ocp = true, .ocp_bytes = 1 };
	auto_json json_t *late_smart = read_drive(
		*state, plain, 100000, (struct script){ .smart_units = 1100, .stale_reads = 3 });
	auto_json json_t *late_media = read_drive(*state, ocp, 100000,
	                                          (struct script){ .smart_units = 1100,
	                                                           .has_ocp = true,
	                                                           .ocp_bytes = 9,
	                                                           .ocp_lags = true,
	                                                           .stale_reads = 2 });
	auto_json json_t *stuck =
		read_drive(*state, ocp, 100000,
	                   (struct script){ .smart_units = 1100, .has_ocp = true, .ocp_bytes = 1 });

	assert_near(doc_number(late_smart, "data_units_written"), 1100, 0);
	assert_near(doc_number(late_media, "media_write_bytes"), 9, 0);
	assert_near(doc_number(late_media, "media_lag_bytes"), 0, 0);
	assert_near(doc_number(stuck, "media_lag_bytes"), 51200000, 0);
}

/* What the guards say of a drive that goes from `before` to `after`, and logs a line; or "". */
static void assert_health(const char *root, struct tiers_section limits, struct script before,
                          struct script after, const char *logged, const char *expected)
{
	CLEANUP(storage_free) struct storage storage = { 0 };
	CLEANUP(drive_health_close) struct drive_health health = { 0 };
	struct error err = { 0 };
	int result;

	tree_write(root, "/dev/nvme0n1", "%s", "");
	tree_write(root, "/dev/kmsg", "%s", "");
	tree_write(root, "/sys/block/nvme0n1/device/serial", "S");
	storage_of_machine(root, "", &storage);
	drive = before;
	drive_health_open(&health, root, &storage, &limits, NULL);
	drive = after;
	tree_write(root, "/dev/kmsg", "3,1,2,-;%s\n", logged);
	result = drive_health_check_errors(&health, &err) ?: drive_health_refresh(&health, &err)
	         ?: drive_health_check_heat(&health, &err) ?: drive_health_check_warnings(&health, &err);
	assert_int_equal(result < 0, *expected != '\0');
	assert_contains(err.what, expected);
}

TREE_TEST(a_drive_that_falls_ill_is_noticed)
{
	const struct tiers_section usual = { .ssd_temperature_max = OPTION_AUTO },
				   lenient = { .ssd_temperature_max = 80,
		                               .ssd_warnings = SSD_WARNINGS_NEW };
	const struct script well = { .kelvin = 273 + 69, .media_errors = 5 },
			    worn = { .warnings = 4 }, hot = { .kelvin = 273 + 70, .warnings = 2 };

	assert_health(*state, usual, well, well, "", "");
	assert_health(*state, usual, well, hot, "", "is 70 C, and its limit is 70 C");
	assert_health(*state, lenient, well, hot, "", "");
	assert_health(*state, usual, worn, worn, "", "reliability is degraded");
	assert_health(*state, lenient, worn, worn, "", "");
	assert_health(*state, lenient, well, worn, "", "reliability is degraded");
	assert_health(*state, usual, well, (struct script){ .media_errors = 6 }, "",
	              "media errors");
	assert_health(*state, usual, well, well, "I/O error, dev nvme0n1, sector 8 op 0x0:(READ)",
	              "sector 8");
	assert_health(*state, usual, well, well, "I/O error, dev nvme0n11, sector 8 op 0x0:(READ)",
	              "");
	assert_health(*state, usual, well, well,
	              "I/O error, dev nvme0n1, sector 8 op 0x3:(DISCARD)", "");
	assert_health(*state, usual, well, well, "Write-error on swap-device (259:0:8)",
	              "swap-device");
}

TREE_TEST(only_timeouts_and_resets_of_its_own_controller_are_stalls)
{
	static const struct {
		const char *logged;
		uint64_t stalls;
	} cases[] = {
		{ "nvme nvme3: I/O tag 5 (1005) opcode 0x1 (I/O Cmd) QID 2 timeout, aborting", 1 },
		{ "nvme nvme3: controller is down; will reset: CSTS=0x3, PCI_STATUS=0x10", 1 },
		{ "nvme nvme33: controller is down; will reset: CSTS=0x3, PCI_STATUS=0x10", 0 },
		{ "nvme nvme3: Shutdown timeout set to 10 seconds", 0 },
	};
	CLEANUP(storage_free) struct storage storage = { 0 };
	struct error err;

	tree_write(*state, "/sys/devices/nvme3/serial", "S");
	tree_link(*state, "/sys/block/nvme0n1/device", "/sys/devices/nvme3");
	storage_of_machine(*state, "", &storage);
	for_each(each, cases, ARRAY_SIZE(cases)) {
		CLEANUP(drive_health_close) struct drive_health health = { 0 };

		tree_write(*state, "/dev/kmsg", "%s", "");
		drive_health_open(&health, *state, &storage, &(struct tiers_section){ 0 }, NULL);
		tree_write(*state, "/dev/kmsg", "4,1,2,-;%s\n", each->logged);
		assert_ok(drive_health_check_errors(&health, &err));
		assert_int_equal(health.stalls, each->stalls);
	}
}

RUN_TESTS(WITH_TREE(only_timeouts_and_resets_of_its_own_controller_are_stalls),
          WITH_TREE(a_drive_that_falls_ill_is_noticed),
          WITH_TREE(a_reset_of_the_controller_is_waited_out),
          WITH_TREE(the_logs_are_read_in_their_own_units),
          WITH_TREE(a_foreign_or_dead_log_is_no_media_log),
          WITH_TREE(an_edge_waits_for_logs_that_lag))
