#include "sys/devices/card_mailbox.h"

#include <cxl/libcxl.h>
#include <endian.h>
#include <math.h>

#include "base/text.h"

/*
 * The two answers, as the specification lays them out. libcxl has a getter for each field, but
 * its versions disagree on the sign of a temperature and on how they report a missing one.
 */
struct __attribute__((packed)) health_payload {
	uint8_t status, media_status, alerts, life_used;
	uint16_t temperature;
	uint32_t dirty_shutdowns, corrected_volatile_errors, corrected_persistent_errors;
};

struct __attribute__((packed)) alert_payload {
	uint8_t valid, programmable, life_critical, life_warning;
	uint16_t hot_critical, cold_critical, hot_warning, cold_warning;
	uint16_t volatile_errors_warning, persistent_errors_warning;
};

/* Bits of `valid`. The critical thresholds always are. */
#define LIFE_WARNING_VALID 0x1U
#define HOT_WARNING_VALID 0x2U
#define COLD_WARNING_VALID 0x4U

double card_life_of(uint8_t field)
{
	return field == UINT8_MAX ? NAN : field;
}

/* CXL 2.0 marks a missing one with all ones, and 3.1 with the largest number. */
double card_temperature_of(uint16_t field)
{
	return field == UINT16_MAX || field == INT16_MAX ? NAN : (int16_t)field;
}

static void context_free(struct cxl_ctx **context)
{
	cxl_unref(*context);
}

static void command_free(struct cxl_cmd **command)
{
	if (*command)
		cxl_cmd_unref(*command);
}

struct question {
	const char *title;
	struct cxl_cmd *(*make)(struct cxl_memdev *card);
	void *answer;
	int answer_bytes;
};

static int submit(struct cxl_memdev *card, const struct question *question, struct error *err)
{
	CLEANUP(command_free) struct cxl_cmd *command = question->make(card);
	int result = command ? cxl_cmd_set_output_payload(command, question->answer,
	                                                  question->answer_bytes)
	                     : -(errno ?: EIO);

	result = result ?: cxl_cmd_submit(command);
	if (result == -ENOTTY || result == -EOPNOTSUPP) {
		(void)fail_host(err, "the card does not support %s", question->title);
		return with_remedy(err,
		                   "ask the card's vendor for firmware that supports this command");
	}
	if (result < 0) {
		errno = -result;
		(void)fail_errno(err, "cannot send %s to the card", question->title);
		return with_remedy(err, "run as root, where /dev/cxl is present, and see dmesg");
	}
	if (cxl_cmd_get_mbox_status(command) == 0 &&
	    cxl_cmd_get_out_size(command) >= question->answer_bytes)
		return 0;
	(void)fail_host(err, "the card answered %s with status %#x and %d bytes", question->title,
	                (unsigned int)cxl_cmd_get_mbox_status(command),
	                cxl_cmd_get_out_size(command));
	return with_remedy(err, "see dmesg");
}

static int ask(const char *name, const struct question *question, struct error *err)
{
	CLEANUP(context_free) struct cxl_ctx *context = NULL;
	struct cxl_memdev *card;

	if (cxl_new(&context) < 0)
		return fail_host(err, "cannot start libcxl");
	cxl_set_log_priority(context, 0);
	cxl_memdev_foreach(context, card)
		if (text_equal(cxl_memdev_get_devname(card), name))
			return submit(card, question, err);
	(void)fail_host(err, "%s is not on the CXL bus", name);
	return with_remedy(err, "see dmesg");
}

int card_read_health(const char *name, struct card_health *health, struct error *err)
{
	struct health_payload answer = { 0 };

	TRY(ask(name,
	        &(struct question){ "Get Health Info", cxl_cmd_new_get_health_info, &answer,
	                            sizeof(answer) },
	        err));
	*health = (struct card_health){
		.status = answer.status,
		.media_status = answer.media_status,
		.alerts = answer.alerts,
		.life_used_percent = card_life_of(answer.life_used),
		.temperature_c = card_temperature_of(le16toh(answer.temperature)),
		.corrected_errors = le32toh(answer.corrected_volatile_errors),
	};
	return 0;
}

int card_read_thresholds(const char *name, struct card_thresholds *thresholds, struct error *err)
{
	struct alert_payload answer = { 0 };

	TRY(ask(name,
	        &(struct question){ "Get Alert Configuration", cxl_cmd_new_get_alert_config,
	                            &answer, sizeof(answer) },
	        err));
	/* A card that has no limit on its life or its heat may leave the field at 0. */
	*thresholds = (struct card_thresholds){
		.life_warning_percent =
			answer.valid & LIFE_WARNING_VALID ? card_life_of(answer.life_warning) : NAN,
		.life_critical_percent = card_life_of(answer.life_critical ?: UINT8_MAX),
		.hot_warning_c = answer.valid & HOT_WARNING_VALID
		                         ? card_temperature_of(le16toh(answer.hot_warning))
		                         : NAN,
		.hot_critical_c = card_temperature_of(le16toh(answer.hot_critical) ?: UINT16_MAX),
		.cold_warning_c = answer.valid & COLD_WARNING_VALID
		                          ? card_temperature_of(le16toh(answer.cold_warning))
		                          : NAN,
		.cold_critical_c = card_temperature_of(le16toh(answer.cold_critical)),
	};
	return 0;
}
