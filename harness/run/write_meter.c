#include "run/write_meter.h"

#include "sys/kfile.h"

static double swapped_pages(const struct write_meter *meter)
{
	return kfile_field(meter->root, "pswpout ", "/proc/vmstat");
}

void write_meter_start(struct write_meter *meter, const char *root)
{
	*meter = (struct write_meter){ .root = root };
	storage_of_machine(root, "", &meter->drives);
	meter->last_bytes = xcalloc(meter->drives.count, sizeof(*meter->last_bytes));
	for (size_t i = 0; i < meter->drives.count; i++)
		meter->last_bytes[i] = NAN;
	meter->first_swapped_pages = swapped_pages(meter);
	meter->blind = !meter->drives.count;
	write_meter_read(meter);
}

uint64_t write_meter_read(struct write_meter *meter)
{
	double swapped_bytes = NAN;

	/* Drive by drive, so that one that is removed or reset takes nothing off the total. */
	for (size_t i = 0; i < meter->drives.count; i++) {
		struct block_counts counts = { 0 };
		struct error ignored;
		double now = drive_add_counts(meter->root, &meter->drives.drives[i], &counts,
		                              &ignored) < 0
		                     ? NAN
		                     : (double)counts.write_bytes;

		meter->block_bytes += fmax(now - meter->last_bytes[i], 0);
		meter->last_bytes[i] = now;
		meter->blind |= isnan(now);
	}
	if (meter->blind)
		swapped_bytes =
			(swapped_pages(meter) - meter->first_swapped_pages) * (double)page_size();
	return (uint64_t)fmax(meter->block_bytes, swapped_bytes);
}

void write_meter_free(struct write_meter *meter)
{
	storage_free(&meter->drives);
	free(meter->last_bytes);
	meter->last_bytes = NULL;
}
