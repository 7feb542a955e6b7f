/*
 * Trains rows that are kept in RocksDB, as a peer for the managed store. Each thread reads the
 * distinct rows of its part of a batch in one call, changes them, and writes them in one batch.
 *
 * usage: rocks FOLDER INDICES TABLE_BYTES MEMORY_BYTES MEMTABLE_SHARE WARMUP_STEPS STEPS
 *
 * INDICES is a file of 64-bit row numbers. It prints lookups a second and the bytes written for
 * each, over the steps after the warm-up and the flushes and compactions that run meanwhile.
 */
#include <endian.h>
#include <omp.h>
#include <rocksdb/c.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIM 128
#define ROW_BYTES (DIM * sizeof(float))
#define BATCH 8192
#define THREADS 2
#define MEMTABLES 2

struct store {
	rocksdb_t *db;
	rocksdb_column_family_handle_t *rows;
	rocksdb_readoptions_t *reading;
	rocksdb_writeoptions_t *writing;
};

static void check(const char *error)
{
	if (!error)
		return;
	fprintf(stderr, "rocks: %s\n", error);
	exit(1);
}

/* The memory is shared by the memtables and the block cache, which holds the indexes and filters
 * too. */
static struct store open_store(const char *folder, size_t memory_bytes, double memtable_share)
{
	const size_t memtable_bytes = (size_t)((double)memory_bytes * memtable_share) / MEMTABLES;
	rocksdb_block_based_table_options_t *table = rocksdb_block_based_options_create();
	rocksdb_options_t *options = rocksdb_options_create();
	struct store store = { .reading = rocksdb_readoptions_create(),
		               .writing = rocksdb_writeoptions_create() };
	char *error = NULL;

	rocksdb_block_based_options_set_block_cache(
		table, rocksdb_cache_create_lru(memory_bytes - MEMTABLES * memtable_bytes));
	rocksdb_block_based_options_set_filter_policy(table,
	                                              rocksdb_filterpolicy_create_bloom_full(10));
	rocksdb_block_based_options_set_cache_index_and_filter_blocks(table, 1);
	rocksdb_block_based_options_set_cache_index_and_filter_blocks_with_high_priority(table, 1);
	rocksdb_block_based_options_set_pin_l0_filter_and_index_blocks_in_cache(table, 1);
	rocksdb_options_set_block_based_table_factory(options, table);
	rocksdb_options_set_create_if_missing(options, 1);
	rocksdb_options_set_compression(options, rocksdb_no_compression);
	rocksdb_options_set_use_direct_reads(options, 1);
	rocksdb_options_set_use_direct_io_for_flush_and_compaction(options, 1);
	rocksdb_options_compaction_readahead_size(options, 2 << 20);
	rocksdb_options_set_write_buffer_size(options, memtable_bytes);
	rocksdb_options_set_max_write_buffer_number(options, MEMTABLES);
	rocksdb_options_set_memtable_prefix_bloom_size_ratio(options, 0.01);
	rocksdb_options_set_target_file_size_base(options, 8 << 20);
	/* Of its styles this writes the least. It may take twice the tables' space, as the managed
	 * store does. */
	rocksdb_options_set_compaction_style(options, rocksdb_universal_compaction);
	rocksdb_options_set_level0_file_num_compaction_trigger(options, 8);
	{
		rocksdb_universal_compaction_options_t *universal =
			rocksdb_universal_compaction_options_create();

		rocksdb_universal_compaction_options_set_max_size_amplification_percent(universal,
		                                                                        100);
		rocksdb_options_set_universal_compaction_options(options, universal);
	}
	rocksdb_writeoptions_disable_WAL(store.writing, 1);
	store.db = rocksdb_open_column_families(options, folder, 1, (const char *[]){ "default" },
	                                        (const rocksdb_options_t *[]){ options },
	                                        &store.rows, &error);
	check(error);
	return store;
}

static void write_batch(const struct store *store, rocksdb_writebatch_t *batch)
{
	char *error = NULL;

	rocksdb_write(store->db, store->writing, batch, &error);
	check(error);
	rocksdb_writebatch_destroy(batch);
}

static void fill(const struct store *store, uint64_t rows)
{
	float row[DIM];

	for (size_t d = 0; d < DIM; d++)
		row[d] = (float)drand48();
	for (uint64_t first = 0; first < rows; first += BATCH) {
		rocksdb_writebatch_t *batch = rocksdb_writebatch_create();

		for (uint64_t at = first; at < first + BATCH && at < rows; at++)
			rocksdb_writebatch_put(batch, (char *)&(uint64_t){ htobe64(at) },
			                       sizeof(at), (char *)row, ROW_BYTES);
		write_batch(store, batch);
	}
	rocksdb_compact_range(store->db, NULL, 0, NULL, 0);
}

static int compare_keys(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(uint64_t));
}

static void train_part(const struct store *store, const uint64_t *indices, uint64_t thread)
{
	static _Thread_local uint64_t keys[BATCH];
	static _Thread_local const char *names[BATCH];
	static _Thread_local size_t sizes[BATCH];
	static _Thread_local rocksdb_pinnableslice_t *values[BATCH];
	static _Thread_local char *errors[BATCH];
	rocksdb_writebatch_t *batch = rocksdb_writebatch_create();
	size_t own = 0, count = 0, bytes;

	for (size_t i = 0; i < BATCH; i++)
		if (indices[i] % THREADS == thread)
			keys[own++] = htobe64(indices[i]);
	qsort(keys, own, sizeof(*keys), compare_keys);
	for (size_t i = 0; i < own; i++) {
		names[count] = (const char *)&keys[i];
		sizes[count] = sizeof(*keys);
		count += !i || keys[i] != keys[i - 1];
	}
	rocksdb_batched_multi_get_cf(store->db, store->reading, store->rows, count, names, sizes,
	                             values, errors, true);
	for (size_t i = 0; i < count; i++) {
		float row[DIM];

		check(errors[i] ?: values[i] ? NULL : "a row is missing");
		memcpy(row, rocksdb_pinnableslice_value(values[i], &bytes), ROW_BYTES);
		rocksdb_pinnableslice_destroy(values[i]);
		for (size_t d = 0; d < DIM; d++)
			row[d] -= 0.01f * row[d];
		rocksdb_writebatch_put(batch, names[i], sizes[i], (char *)row, ROW_BYTES);
	}
	write_batch(store, batch);
}

static void train(const struct store *store, FILE *file, size_t steps)
{
	static uint64_t indices[BATCH];

	while (steps--) {
		check(fread(indices, sizeof(indices), 1, file) ? NULL : "too few indices");
#pragma omp parallel num_threads(THREADS)
		train_part(store, indices, (uint64_t)omp_get_thread_num());
	}
}

static double written_bytes(void)
{
	FILE *file = fopen("/proc/self/io", "re");
	char text[1024] = "";

	check(file && fread(text, 1, sizeof(text) - 1, file) ? NULL : "cannot read /proc/self/io");
	fclose(file);
	return strtod(strstr(text, "\nwrite_bytes:") + strlen("\nwrite_bytes:"), NULL);
}

int main(int argc, char **argv)
{
	FILE *indices = argc == 8 ? fopen(argv[2], "re") : NULL;
	struct store store;
	double start, bytes, steps;

	if (!indices)
		return 2;
	store = open_store(argv[1], strtoull(argv[4], NULL, 10), strtod(argv[5], NULL));
	fill(&store, strtoull(argv[3], NULL, 10) / ROW_BYTES);
	train(&store, indices, strtoull(argv[6], NULL, 10));
	steps = strtod(argv[7], NULL);
	bytes = written_bytes();
	start = omp_get_wtime();
	train(&store, indices, (size_t)steps);
	printf("%.0f %.3f\n", steps * BATCH / (omp_get_wtime() - start),
	       (written_bytes() - bytes) / steps / BATCH);
	rocksdb_column_family_handle_destroy(store.rows);
	rocksdb_close(store.db);
	fclose(indices);
	return 0;
}
