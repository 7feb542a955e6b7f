/* SMART and media writes, summed over the drives under test. */
#include "base/clock.h"
#include "collectors/collectors.h"
#include "sys/devices/drive.h"
#include "sys/devices/nvme_logs.h"
#include "sys/process/spawn.h"

#define SETTLE_POLL_NS (100 * NS_PER_MS)
#define LAG_NOTICED_BYTES (4.0 * MIB)

static const char *const log_names[] = {
	[MEDIA_LOG_OCP] = "OCP log 0xC0",
	[MEDIA_LOG_FDP] = "FDP log 0x22",
	[MEDIA_LOG_ENDURANCE_GROUP] = "endurance-group log 0x09",
};

struct totals {
	struct nvme_wear wear;
	double block_bytes;
};

struct nvme {
	struct nvme_drive *drives;
	size_t count;
	struct storage namespaces;    /* all of those drives', as their logs count all */
	struct totals first;          /* at the start of the trial */
	struct totals last_move;      /* when the media log was last seen to change */
	struct error no_block_counts; /* why a total's block_bytes is NAN */
	double media_lag_bytes;       /* the most that the host wrote while it stood still */
};

static int open_nvme(void *state, const struct collector_target *target, struct error *err)
{
	struct nvme *self = state;

	if (!target->storage)
		return fail_no_drive(err);
	storage_of_whole_drives(target->root, target->storage, &self->namespaces);
	for (size_t i = 0; i < target->storage->count; i++)
		if (!target->storage->drives[i].shares_controller)
			TRY(nvme_drive_open(APPEND(self->drives, self->count), target->root,
			                    target->storage->drives[i].name, err));
	return 0;
}

static int read_totals(struct nvme *self, const struct collector_target *target,
                       struct totals *totals, struct error *err)
{
	struct nvme_wear *sum = &totals->wear, one;
	struct block_counts block;

	*sum = (struct nvme_wear){ 0 };
	for (size_t i = 0; i < self->count; i++) {
		TRY(nvme_drive_read(&self->drives[i], &one, err));
		sum->data_units_written += one.data_units_written;
		sum->media_bytes += one.media_bytes;
		sum->media_unit_bytes += one.media_unit_bytes;
		sum->endurance_bytes += one.endurance_bytes;
		sum->percent_used = MAX(sum->percent_used, one.percent_used);
		sum->temperature_k = MAX(sum->temperature_k, one.temperature_k);
		sum->critical_warning |= one.critical_warning;
	}
	totals->block_bytes = storage_read_counts(target->root, &self->namespaces, &block,
	                                          &self->no_block_counts) < 0
	                              ? NAN
	                              : (double)block.write_bytes;
	return 0;
}

static int attach(void *state, const struct collector_target *target, struct error *err)
{
	struct nvme *self = state;

	TRY(read_totals(self, target, &self->first, err));
	self->last_move = self->first;
	self->media_lag_bytes = 0;
	return 0;
}

static bool smart_caught_up(const struct nvme *self, const struct totals *now)
{
	double smart = (now->wear.data_units_written - self->first.wear.data_units_written) *
	               NVME_DATA_UNIT_BYTES;
	double block = now->block_bytes - self->first.block_bytes;

	return !(block - smart > 0.005 * block + 2 * NVME_DATA_UNIT_BYTES * (double)self->count);
}

static int refresh(struct nvme *self, const struct collector_target *target, struct totals *now,
                   struct error *err)
{
	TRY(read_totals(self, target, now, err));
	if (now->wear.media_bytes != self->last_move.wear.media_bytes)
		self->last_move = *now;
	self->media_lag_bytes =
		fmax(self->media_lag_bytes, now->block_bytes - self->last_move.block_bytes);
	return 0;
}

/*
 * Firmware refreshes its logs when it likes. With the workload paused, wait for SMART to catch up
 * and, if the media log has been seen to lag, for its next refresh. Gives how stale that may be.
 */
static int settle(struct nvme *self, const struct collector_target *target, struct totals *now,
                  double *stale_bytes, struct error *err)
{
	uint64_t deadline_ns = clock_now_ns() + target->log_settle_ns;
	double media_at_pause = now->wear.media_bytes;

	for (;;) {
		bool lags =
			self->media_lag_bytes > 2 * now->wear.media_unit_bytes + LAG_NOTICED_BYTES;
		bool refreshed = now->wear.media_bytes != media_at_pause;

		*stale_bytes = refreshed ? 0 : self->media_lag_bytes;
		if ((smart_caught_up(self, now) && (refreshed || !lags)) ||
		    clock_now_ns() >= deadline_ns || signals_caught())
			return 0;
		clock_sleep_ns(SETTLE_POLL_NS);
		TRY(refresh(self, target, now, err));
	}
}

static int read_nvme(void *state, const struct collector_target *target, enum reading reading,
                     json_t *out, struct error *err)
{
	struct nvme *self = state;
	double stale_bytes = NAN;
	struct totals now;

	TRY(refresh(self, target, &now, err));
	if (reading == READING_EDGE)
		TRY(settle(self, target, &now, &stale_bytes, err));

	doc_set_count(out, "drives", self->count);
	doc_set_count(out, "percent_used", now.wear.percent_used);
	doc_set_count(out, "critical_warning", now.wear.critical_warning);
	doc_set_count(out, "temperature_k", now.wear.temperature_k);
	doc_set_number(out, "block_write_bytes", now.block_bytes);
	if (isnan(now.block_bytes)) {
		auto_free char *why = error_line(&self->no_block_counts);

		doc_set_text(doc_object(out, "why"), "block_write_bytes", "%s", why);
	}
	doc_set_number(out, "endurance_bytes", now.wear.endurance_bytes);
	doc_set_number(out, "data_units_written", now.wear.data_units_written);
	if (isnan(now.wear.media_bytes)) {
		doc_set_text(doc_object(out, "why"), "media_write_bytes",
		             "the drive has no media-writes log, so its flash writes are unknown; "
		             "use a drive with the OCP, FDP or endurance-group log");
		return 0;
	}
	doc_set_number(out, "media_write_bytes", now.wear.media_bytes);
	doc_set_number(out, "media_unit_bytes", now.wear.media_unit_bytes);
	doc_set_number(out, "media_lag_bytes", stale_bytes);
	doc_set_text(out, "media_log", "%s", log_names[self->drives[0].media_log]);
	return 0;
}

static void close_nvme(void *state)
{
	struct nvme *self = state;

	for (size_t i = 0; i < self->count; i++)
		close_fd(&self->drives[i].fd);
	free(self->drives);
	storage_free(&self->namespaces);
}

const struct collector nvme_collector = {
	.name = "nvme",
	.help = "SMART host writes, and media writes where the drive logs them",
	.privileged = true,
	.live_only = true,
	.min_interval_ns = 2 * NS_PER_S, /* some drives stall their I/O to answer */

	.state_size = sizeof(struct nvme),
	.open = open_nvme,
	.attach = attach,
	.read = read_nvme,
	.close = close_nvme,
};
