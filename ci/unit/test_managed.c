/*
 * The managed store against a plain array. The disk here stands in for
 * workloads/stores/disk.c: it ends transfers in any order, moves their bytes only then, and
 * fails when it is told to.
 */
#include "base/random.h"
#include "ci/unit/support.h"
#include "workloads/stores/managed/learning.h"
#include "workloads/stores/managed/shard_fill.h"

#define SHARDS_MAX 4
#define AHEAD_MAX 3
#define STEP_LOOKUPS 24

enum fault {
	FAULT_IO,
	FAULT_SHORT,
	FAULT_FULL,
	FAULT_BIT,
	FAULT_LOST,
	FAULT_ASTRAY,
	FAULTS
};

static struct {
	uint64_t key, draws, block_bytes;
	uint64_t transfers, fault_at; /* 0: none */
	enum fault fault;
} world;

static uint64_t draw(uint64_t limit)
{
	return random_below(random_at(world.key, world.draws++), limit);
}

struct disk {
	char *data;
	uint64_t bytes;
	struct disk_transfer **started;
	size_t count, depth;
};

int disk_open(struct disk **disk, UNUSED const char *name, UNUSED const char *folder,
              uint64_t bytes, size_t depth, UNUSED struct error *err)
{
	*disk = xcalloc(1, sizeof(**disk));
	**disk = (struct disk){ xcalloc(1, bytes), bytes,
		                xcalloc(depth, sizeof(struct disk_transfer *)), 0, depth };
	return 0;
}

uint64_t disk_block_bytes(UNUSED const struct disk *disk)
{
	return world.block_bytes;
}

void disk_start(struct disk *disk, struct disk_transfer *transfer)
{
	assert_true(disk->count < disk->depth && transfer->bytes &&
	            transfer->offset + transfer->bytes <= disk->bytes);
	assert_int_equal((transfer->offset | transfer->bytes | (uintptr_t)transfer->buffer) %
	                         world.block_bytes,
	                 0);
	disk->started[disk->count++] = transfer;
}

int disk_submit(UNUSED struct disk *disk, UNUSED struct error *err)
{
	return 0;
}

static void carry_out(struct disk *disk, struct disk_transfer *transfer, enum fault fault)
{
	char *place = disk->data + (fault == FAULT_ASTRAY ? draw(disk->bytes - transfer->bytes)
	                                                  : transfer->offset);
	char *into = transfer->writes ? place : transfer->buffer;

	transfer->result = fault == FAULT_IO ? -EIO
	                   : fault == FAULT_FULL
	                           ? -ENOSPC
	                           : (int64_t)transfer->bytes - (fault == FAULT_SHORT);
	if (transfer->result < 0 || fault == FAULT_LOST)
		return;
	memcpy(into, transfer->writes ? transfer->buffer : place, (size_t)transfer->result);
	if (fault == FAULT_BIT)
		((unsigned char *)into)[draw(transfer->bytes)] ^= 4;
}

int disk_reap(struct disk *disk, bool waits, struct disk_transfer **transfer,
              UNUSED struct error *err)
{
	size_t i = draw(disk->count);

	assert_true(disk->count);
	*transfer = waits || draw(2) ? disk->started[i] : NULL;
	if (!*transfer)
		return 0;
	disk->started[i] = disk->started[--disk->count];
	carry_out(disk, *transfer, ++world.transfers == world.fault_at ? world.fault : FAULTS);
	return 0;
}

void disk_close(struct disk *disk)
{
	free(disk->data);
	free(disk->started);
	free(disk);
}

struct model {
	struct row_space space;
	struct shard shards[SHARDS_MAX];
	char *plain;
	uint64_t hot_first, hot_count, seen;
	uint64_t hot_percent, update_percent;
	uint32_t known[AHEAD_MAX + 1][STEP_LOOKUPS];
	uint64_t step;
	struct error err;
};

static char *plain_row(const struct model *model, uint64_t row)
{
	return model->plain + row * model->space.layout.row_bytes;
}

static void make_row(void *context, uint64_t row, void *data)
{
	const struct model *model = context;

	for (size_t i = 0; i < model->space.layout.row_bytes; i++)
		plain_row(model, row)[i] = (char)random_at(row, i);
	memcpy(data, plain_row(model, row), model->space.layout.row_bytes);
}

static void check_row(void *context, uint64_t row, void *data)
{
	struct model *model = context;

	assert_int_equal(memcmp(data, plain_row(model, row), model->space.layout.row_bytes), 0);
	model->seen += random_mix(row + 1);
}

static int model_open(struct model *model, struct managed_layout layout)
{
	layout.segment_bytes = DISK_BLOCK_MAX;
	layout.segments = 8 + divide_up(3 * (layout.rows / layout.shards + MANAGED_RUN_ROWS) / 2,
	                                managed_segment_rows(&layout));
	layout.read_buffer_bytes = DISK_BLOCK_MAX;
	model->space =
		(struct row_space){ layout, xcalloc(managed_slots(&layout), layout.row_bytes),
		                    xcalloc(managed_slots(&layout), sizeof(struct slot_state)),
		                    xcalloc(layout.shards * managed_shard_rows(&layout),
		                            sizeof(struct row_entry)) };
	model->plain = xcalloc(layout.rows, layout.row_bytes);
	for (size_t s = 0; s < layout.shards; s++) {
		const struct shard_start start = { make_row, NULL, model,
			                           (double)model->update_percent / 100 };

		TRY(shard_open(&model->shards[s], &model->space, s, "", &model->err));
		TRY(shard_fill(&model->shards[s], &start, &model->err));
	}
	return 0;
}

static void model_close(struct model *model)
{
	for (size_t s = 0; s < SHARDS_MAX; s++)
		shard_close(&model->shards[s]);
	free(model->space.slots);
	free(model->space.slot_states);
	free(model->space.entries);
	free(model->plain);
}

static struct shard *owner(struct model *model, uint32_t row)
{
	return &model->shards[shard_of(&model->space, row)];
}

static uint32_t slot_of(struct model *model, uint32_t row)
{
	const struct row_entry *entry =
		&owner(model, row)->index.entries[shard_row_of(&model->space, row)];

	return entry->is_in_memory ? entry->place : NOWHERE;
}

static int model_use(struct model *model, uint64_t step)
{
	const uint32_t *rows = model->known[step % (model->space.layout.ahead + 1)];

	for (size_t s = 0; s < model->space.layout.shards; s++)
		TRY(shard_await(&model->shards[s], step, &model->err));
	for (size_t i = 0; i < STEP_LOOKUPS; i++) {
		char *data =
			shard_locate(owner(model, rows[i]), shard_row_of(&model->space, rows[i]));
		size_t at = draw(model->space.layout.row_bytes);

		check_row(model, rows[i], data);
		if (draw(100) >= model->update_percent)
			continue;
		assert_int_equal(shard_of_slot(&model->space, slot_of(model, rows[i])),
		                 shard_of(&model->space, rows[i]));
		shard_claim(owner(model, rows[i]), slot_of(model, rows[i]));
		data[at] = ++plain_row(model, rows[i])[at];
	}
	return 0;
}

static int model_run(struct model *model, uint64_t steps)
{
	const struct managed_layout *layout = &model->space.layout;

	for (uint64_t end = model->step + steps; model->step < end; model->step++) {
		uint32_t *rows = model->known[model->step % (layout->ahead + 1)], slot;

		for (size_t i = 0; i < STEP_LOOKUPS; i++) {
			rows[i] = (uint32_t)(draw(100) < model->hot_percent
			                             ? model->hot_first + draw(model->hot_count)
			                             : draw(layout->rows));
			TRY(shard_want(owner(model, rows[i]), model->step,
			               (struct shard_lookups){
					       &(uint32_t){ shard_row_of(&model->space, rows[i]) },
					       &slot, 1 },
			               &model->err));
			assert_int_equal(slot, slot_of(model, rows[i]));
		}
		for (size_t s = 0; s < layout->shards; s++)
			TRY(shard_end_wants(&model->shards[s], &model->err));
		if (model->step >= layout->ahead)
			TRY(model_use(model, model->step - layout->ahead));
	}
	return 0;
}

static int model_scan(struct model *model)
{
	model->seen = 0;
	for (size_t s = 0; s < model->space.layout.shards; s++)
		TRY(shard_scan(&model->shards[s], check_row, model, &model->err));
	for (uint64_t row = 0; row < model->space.layout.rows; row++)
		model->seen -= random_mix(row + 1);
	assert_int_equal(model->seen, 0);
	return 0;
}

static int run_random_case(struct model *model, uint64_t seed, uint64_t steps)
{
	static const uint64_t row_bytes[] = { 100, 512, 516, 1536 };
	struct managed_layout layout = { 0 };

	world.key = seed;
	world.draws = world.transfers = 0;
	world.block_bytes = draw(2) ? 512 : 4096;
	layout.rows = 2000 + draw(2000);
	layout.row_bytes = row_bytes[draw(ARRAY_SIZE(row_bytes))];
	layout.ahead = draw(AHEAD_MAX + 1);
	layout.shards = UINT64_C(1) << draw(3);
	layout.fast_slots = (layout.ahead + 1) * STEP_LOOKUPS + draw(50);
	layout.slow_slots = draw(2) * 100;
	layout.newcomers = 1 + draw(40);
	layout.reads = 1 + draw(40);
	model->hot_count = 50;
	model->hot_percent = draw(60);
	model->update_percent = 20 + draw(81);
	TRY(model_open(model, layout));
	TRY(model_run(model, steps));
	return model_scan(model);
}

TEST(it_holds_what_an_array_does)
{
	uint64_t cleaned_bytes = 0, swaps = 0;

	world.fault_at = 0;
	for (uint64_t seed = 0; seed < 40; seed++) {
		CLEANUP(model_close) struct model model = { 0 };

		assert_ok(run_random_case(&model, seed, 1000));
		cleaned_bytes += row_log_counts(model.shards[0].log)->cleaned_bytes;
		swaps += model.shards[0].counts.swaps;
	}
	assert_true(cleaned_bytes > MIB && swaps > 100);
}

/* A silent fault may hit only bytes that are never read. No fault may give a wrong row. */
TEST(a_fault_ends_it_with_its_cause_and_never_gives_a_wrong_row)
{
	static const char *const causes[FAULTS] = { "Input/output error", "a short ",
		                                    "No space left",      "data corruption",
		                                    "data corruption",    "data corruption" };
	uint64_t caught[FAULTS] = { 0 };

	for (uint64_t seed = 0; seed < 180; seed++) {
		CLEANUP(model_close) struct model model = { 0 };

		world.fault = (enum fault)(seed % FAULTS);
		world.fault_at = 1 + random_below(random_mix(seed), seed / FAULTS % 2 ? 30 : 2000);
		if (run_random_case(&model, seed, 300) == 0) {
			assert_true(world.fault >= FAULT_BIT || world.transfers < world.fault_at);
			continue;
		}
		assert_contains(model.err.what, causes[world.fault]);
		assert_int_equal(model.err.status == STATUS_CORRUPTION, world.fault >= FAULT_BIT);
		caught[world.fault]++;
	}
	for (size_t i = 0; i < FAULTS; i++)
		assert_true(caught[i] >= 10);
}

static uint64_t hot_rows_in_fast(struct model *model)
{
	uint64_t count = 0;

	for (uint64_t row = model->hot_first; row < model->hot_first + model->hot_count; row++)
		count += slot_of(model, (uint32_t)row) < model->space.layout.fast_slots;
	return count;
}

TEST(hot_rows_rise_outlast_a_scan_and_give_way_to_new_ones)
{
	CLEANUP(model_close) struct model model = { .hot_count = 100, .hot_percent = 80 };
	uint64_t filled_bytes;

	world = (typeof(world)){ .block_bytes = 512 };
	assert_ok(model_open(
		&model, (struct managed_layout){ 10000, 128, 1, 1, 250, 250, 72, .reads = 16 }));
	filled_bytes = row_log_counts(model.shards[0].log)->write_bytes;
	for (model.hot_first = 0; model.hot_first < 5000; model.hot_first += 1000) {
		model.hot_percent = 80;
		assert_ok(model_run(&model, 3000));
		assert_true(hot_rows_in_fast(&model) >= 95);
		model.hot_percent = 0;
		assert_ok(model_run(&model, 200)); /* ten times its slots */
		assert_true(hot_rows_in_fast(&model) >= 95);
	}
	/* Nothing was updated, so nothing was written again. */
	assert_int_equal(row_log_counts(model.shards[0].log)->write_bytes, filled_bytes);
}

TEST(a_layout_keeps_to_its_tiers_and_its_log_to_twice_the_tables)
{
	uint64_t made = 0;

	for (world.draws = 0; world.draws < 20000;) {
		struct managed_needs needs = { .segment_bytes = 128 * KIB, .ahead = 1 };
		struct managed_layout layout;
		auto_free char *why = NULL;

		needs.rows = 1 + draw(UINT64_C(1) << draw(36));
		needs.row_bytes = 4 + 4 * draw(UINT64_C(1) << draw(13));
		needs.step_lookups = 1 + draw(UINT64_C(1) << draw(20));
		needs.threads = 1 + draw(256);
		needs.fast_bytes = 16 * MIB + draw(UINT64_C(1) << draw(41));
		needs.slow_bytes = draw(UINT64_C(1) << draw(41));
		why = managed_lay_out(&needs, &layout);
		if (why)
			continue;
		made += layout.segments > 0;
		assert_true(layout.shards * (layout.fast_slots * needs.row_bytes +
		                             (layout.segments ? 5 * layout.segment_bytes +
		                                                        layout.read_buffer_bytes
		                                              : 0)) +
		                    needs.rows * MANAGED_ROW_INDEX_BYTES +
		                    managed_slots(&layout) * MANAGED_SLOT_INDEX_BYTES <
		            needs.fast_bytes);
		assert_true(layout.shards * layout.slow_slots * needs.row_bytes <=
		                    needs.slow_bytes &&
		            layout.shards <= needs.threads);
		assert_true(managed_log_bytes(&layout) <= 2 * needs.rows * needs.row_bytes &&
		            layout.segment_bytes >= 128 * KIB);
		assert_true(layout.segments
		                    ? layout.segments * managed_segment_rows(&layout) < NOWHERE
		                    : managed_slots(&layout) >= needs.rows);
	}
	assert_true(made > 50);
}

TEST(a_tebibyte_of_rows_has_an_index_of_8_bytes_a_row_and_a_shard_for_each_thread)
{
	const struct managed_needs needs = {
		UINT64_C(1) << 31, 512, 1 << 20, 512, 256, 1, 256 * GIB, .segment_bytes = 128 * KIB
	};
	struct managed_layout layout;

	assert_null(managed_lay_out(&needs, &layout));
	assert_int_equal(layout.shards, 256);
	assert_true(managed_fixed_bytes(&needs) < 16.1 * GIB);
}

TEST(counting_stops_when_the_hot_rows_are_known_and_starts_when_they_move)
{
	const struct managed_layout layout = { 100000 };
	struct learning learning = { learning_lookups(&layout) };

	for (uint64_t i = 0; i < 10; i++)
		learning_add(&learning, &layout, 100000,
		             MIN(50000 + 10000 * i, 90000 - i % 2 * 1000));
	assert_int_equal(learning.lookups_left, 0);
	learning_add(&learning, &layout, 100000, 80000);
	assert_int_equal(learning.lookups_left, learning_lookups(&layout));
}

RUN_TESTS(cmocka_unit_test(
		  a_tebibyte_of_rows_has_an_index_of_8_bytes_a_row_and_a_shard_for_each_thread),
          cmocka_unit_test(counting_stops_when_the_hot_rows_are_known_and_starts_when_they_move),
          cmocka_unit_test(it_holds_what_an_array_does),
          cmocka_unit_test(a_fault_ends_it_with_its_cause_and_never_gives_a_wrong_row),
          cmocka_unit_test(hot_rows_rise_outlast_a_scan_and_give_way_to_new_ones),
          cmocka_unit_test(a_layout_keeps_to_its_tiers_and_its_log_to_twice_the_tables))
