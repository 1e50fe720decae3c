// SPDX-License-Identifier: GPL-3.0-or-later
/* Files that are cut, damaged, malformed or from a later version. */
#include <sys/mman.h>

#include "libbase/file.h"
#include "tests/unit/session/made_up.h"

enum {
	HEADER_SIZE = 16
};

/* One sample of period 10 in main, spelt out from hotbin-session(5). */
/* clang-format off */
static const uint8_t one_sample[] = {
	1, 2, 2,  2, 1, 4,  5, 'e', 'm', 'a', 'i', 'n',		/* strings */
	4, 1, 1,  1, 0,						/* event: only its name */
	5, 1, 1,  1, 1,						/* image: only its kind */
	7, 1, 4,  1, 1,  1, 0x30,  1, 8,  1, 3,			/* symbol at 0x30 */
	9, 1, 3,  1, 1,  1, 0,  1, 4,				/* frame 4 bytes in */
	10, 1, 2,  1, 0,  1, 0,					/* node */
	11, 1, 1,  1, 7,					/* task */
	12, 1, 7,  1, 1,  1, 1,  1, 0,  1, 1,  1, 0,  1, 1,  1, 10,	/* count */
};
/* clang-format on */

static void put_chunk(struct buffer *file, uint32_t type, const void *content, size_t size)
{
	struct chunk_payload payload = { 0 };
	ZSTD_CCtx *compressor = ZSTD_createCCtx();
	buffer_put(&payload.content, content, size);
	if (!file->bytes.count)
		chunk_put_file_header(file);
	assert_ok(chunk_put(file, compressor, (enum chunk_type)type, &payload));
	ZSTD_freeCCtx(compressor);
	buffer_deinit(&payload.content);
}

struct outcome {
	struct session_reading reading;
	uint64_t samples;
	uint64_t cut_short;
	uint64_t lost;
};

static struct error *read_bytes(const struct buffer *file, size_t size, struct outcome *outcome)
{
	AUTO_CLOSE int fd = memfd_create("session", 0);
	AUTO_PROFILE struct profile profile = empty_profile();
	assert_true(file_write_all(fd, file->bytes.items, size));

	*outcome = (struct outcome){ 0 };
	TRY(session_read(fd, &profile, &outcome->reading));
	outcome->samples = samples_in(&profile, "main");
	outcome->cut_short = profile.stats[STAT_CUT_SHORT];
	outcome->lost = profile.stats[STAT_LOST];
	return NULL;
}

enum {
	CHUNKS = 3
};

/* A run with one sample in each chunk. Stores where each chunk ends. */
static void put_run(struct buffer *file, size_t ends[CHUNKS])
{
	static const uint8_t count[] = { 12, 1, 6, 1, 1, 1, 1, 1, 0, 1, 1, 1, 0, 1, 1 };
	put_chunk(file, CHUNK_BEGIN, one_sample, sizeof(one_sample));
	ends[0] = file->bytes.count;
	put_chunk(file, CHUNK_RESTART, one_sample, sizeof(one_sample));
	ends[1] = file->bytes.count;
	put_chunk(file, CHUNK_END, count, sizeof(count));
	ends[2] = file->bytes.count;
}

static size_t chunks_within(const size_t ends[CHUNKS], size_t size)
{
	size_t count = 0;
	while (count < CHUNKS && ends[count] <= size)
		count++;
	return count;
}

static void every_prefix_gives_its_whole_chunks(void **state)
{
	(void)state;
	AUTO_BUFFER struct buffer file = { 0 };
	size_t ends[CHUNKS];
	put_run(&file, ends);

	for (size_t size = 0; size <= file.bytes.count; size++) {
		struct outcome outcome;
		struct error *err = read_bytes(&file, size, &outcome);
		size_t whole = chunks_within(ends, size);
		if (!whole) {
			assert_fails(err, size < HEADER_SIZE ? "inside its header" : "cut off");
			continue;
		}
		assert_ok(err);
		assert_int_equal(outcome.samples, whole);
		assert_int_equal(outcome.cut_short, whole < CHUNKS);
		assert_int_equal(outcome.reading.status.whole_bytes, ends[whole - 1]);
		assert_false(outcome.reading.status.is_damaged);
	}
}

static void every_flipped_bit_is_noticed(void **state)
{
	(void)state;
	AUTO_BUFFER struct buffer file = { 0 };
	size_t ends[CHUNKS];
	put_run(&file, ends);

	for (size_t bit = 0; bit < file.bytes.count * 8; bit++) {
		struct outcome outcome;
		file.bytes.items[bit / 8] ^= (uint8_t)(1U << bit % 8);
		struct error *err = read_bytes(&file, file.bytes.count, &outcome);
		file.bytes.items[bit / 8] ^= (uint8_t)(1U << bit % 8);

		size_t whole = chunks_within(ends, bit / 8);
		if (!whole) {
			assert_fails(err, bit < 64 ? "not a hotbin session" : "damaged");
			continue;
		}
		assert_ok(err);
		assert_int_equal(outcome.samples, whole);
		assert_true(outcome.reading.status.is_damaged && outcome.cut_short);
	}
}

static void a_newer_version_is_refused_by_name(void **state)
{
	(void)state;
	AUTO_BUFFER struct buffer file = { 0 };
	struct outcome outcome;
	buffer_put_text(&file, "\x89HOTBIN\n");
	buffer_put_u32(&file, 2);
	buffer_put_u32(&file, (uint32_t)XXH3_64bits(file.bytes.items, file.bytes.count));
	assert_fails(read_bytes(&file, file.bytes.count, &outcome), "format version 2");
}

static void unknown_chunks_blocks_columns_and_statistics_are_skipped(void **state)
{
	(void)state;
	/* clang-format off */
	static const uint8_t later[] = {
		99, 5, 1,  3, 'n', 'e', 'w',			/* a kind of block */
		14, 2, 4,  2, 100, 0,  2, 9, 4,  2, 1, 1,  2, 7, 7,	/* statistic 100, and a fourth column */
	};
	/* clang-format on */
	AUTO_BUFFER struct buffer file = { 0 };
	struct outcome outcome;
	put_chunk(&file, 77, "\xff\xff", 2);
	put_chunk(&file, CHUNK_BEGIN, one_sample, sizeof(one_sample));
	put_chunk(&file, 78, one_sample, sizeof(one_sample));
	put_chunk(&file, CHUNK_END, later, sizeof(later));

	assert_ok(read_bytes(&file, file.bytes.count, &outcome));
	assert_int_equal(outcome.samples, 1);
	assert_int_equal(outcome.lost, 4);
	assert_int_equal(outcome.cut_short, 0);
}

static struct error *read_content(uint32_t type, const void *content, size_t size)
{
	AUTO_BUFFER struct buffer file = { 0 };
	struct outcome outcome;
	put_chunk(&file, type, content, size);
	TRY(read_bytes(&file, file.bytes.count, &outcome));
	assert_false(outcome.reading.status.is_damaged);
	return NULL;
}

#define READ_BLOCK(...) \
	read_content(CHUNK_BEGIN, (uint8_t[]){ __VA_ARGS__ }, sizeof((uint8_t[]){ __VA_ARGS__ }))

static void each_broken_rule_is_named(void **state)
{
	(void)state;
	assert_fails(read_content(CHUNK_MORE, one_sample, sizeof(one_sample)), "belongs to no run");
	assert_fails(READ_BLOCK(3, 1, 1, 9, 0), "overruns its chunk");
	assert_fails(READ_BLOCK(3, 100, 1, 1, 1), "more rows than bytes");
	assert_fails(READ_BLOCK(1, 1, 2, 1, 5, 1, 'a'), "a string overruns");
	assert_fails(READ_BLOCK(3, 1, 1, 1, 0), "before it is defined");
	assert_fails(READ_BLOCK(7, 1, 1, 1, 0), "required id is missing");
	assert_fails(READ_BLOCK(10, 1, 1, 1, 0), "required column is missing");
	assert_fails(READ_BLOCK(11, 1, 2, 1, 1, 0), "shorter than its block");
	assert_fails(READ_BLOCK(11, 1, 1, 1, 0x7f), "too large for its column");
}

static void malformed_content_under_a_right_checksum_is_read_or_refused(void **state)
{
	(void)state;
	uint64_t seed = 4;
	unsigned refused = 0;
	for (int step = 0; step < 1000; step++) {
		uint8_t content[sizeof(one_sample)];
		memcpy(content, one_sample, sizeof(content));
		uint8_t byte = (uint8_t)random_below(&seed, step % 2 ? 256 : 16);
		content[random_below(&seed, sizeof(content))] = byte;

		struct error *err = read_content(CHUNK_BEGIN, content, sizeof(content));
		refused += err != NULL;
		error_destroy(err);
	}
	assert_in_range(refused, 500, 999);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_prefix_gives_its_whole_chunks),
		cmocka_unit_test(every_flipped_bit_is_noticed),
		cmocka_unit_test(a_newer_version_is_refused_by_name),
		cmocka_unit_test(unknown_chunks_blocks_columns_and_statistics_are_skipped),
		cmocka_unit_test(each_broken_rule_is_named),
		cmocka_unit_test(malformed_content_under_a_right_checksum_is_read_or_refused),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
