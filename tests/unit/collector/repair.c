// SPDX-License-Identifier: GPL-3.0-or-later
/* Records as a kernel writes them when one listener's settings leak to the next. */
#include "collector/sources/rings/repair.h"

#include "libbase/buffer.h"
#include "tests/unit/support.h"

enum {
	ID = 7,
	STALE_BYTES = 64
};

static struct perf_event_header *finish(struct buffer *record)
{
	struct perf_event_header *header = (void *)record->bytes.items;
	header->size = (uint16_t)record->bytes.count;
	return header;
}

static void put_header(struct buffer *record, uint32_t type, uint16_t misc)
{
	buffer_put(record, &(struct perf_event_header){ type, misc, 0 }, sizeof(uint64_t));
}

static void put_ksymbol(struct buffer *record, uint16_t flags)
{
	put_header(record, PERF_RECORD_KSYMBOL, 0);
	buffer_put_u64(record, 0x1000);
	buffer_put_u32(record, 0x40);
	buffer_put_u16(record, PERF_RECORD_KSYMBOL_TYPE_BPF);
	buffer_put_u16(record, flags);
	buffer_put(record, "bpf_prog\0\0\0\0\0\0\0", 16);
}

static void put_trailer(struct buffer *record, uint64_t time)
{
	buffer_put(record, &(struct record_trailer){ .time = time, .id = ID },
		   sizeof(struct record_trailer));
}

static void put_stale_bytes(struct buffer *record)
{
	memset(buffer_extend(record, STALE_BYTES), 0x7f, STALE_BYTES);
}

static struct record decode(const struct perf_event_header *header)
{
	const struct perf_event_attr attr = { .sample_type = RECORD_TRAILER_FIELDS,
					      .sample_id_all = 1 };
	CLEANUP(decoder_deinit) struct decoder decoder = { 0 };
	assert_ok(decoder_add(&decoder, ID, &attr, SIDEBAND_EVENT));

	struct cursor in = cursor_over(header, header->size);
	struct record record;
	assert_true(decode_record(&decoder, &in, &record));
	assert_int_equal(in.left, 0);
	return record;
}

static struct record repair(const struct perf_event_header *header, struct buffer *copy)
{
	const struct record_origin origin = { .id = ID, .earliest = 100, .latest = 200 };
	repair_copy(buffer_extend(copy, repair_size(header)), header, &origin);
	assert_int_equal(((struct perf_event_header *)copy->bytes.items)->size, copy->bytes.count);
	return decode((void *)copy->bytes.items);
}

static void a_ksymbol_loses_its_stale_bytes_and_gets_the_longest_lifetime(void **state)
{
	(void)state;
	for (uint16_t is_unload = 0; is_unload <= 1; is_unload++) {
		AUTO_BUFFER struct buffer bytes = { 0 };
		AUTO_BUFFER struct buffer copy = { 0 };
		put_ksymbol(&bytes, is_unload ? PERF_RECORD_KSYMBOL_FLAGS_UNREGISTER : 0);
		size_t size = bytes.bytes.count;
		put_stale_bytes(&bytes);

		struct record record = repair(finish(&bytes), &copy);
		assert_int_equal(copy.bytes.count, size + sizeof(struct record_trailer));
		assert_string_equal(record.code.name, "bpf_prog");
		assert_int_equal(record.time, is_unload ? 200 : 100);
	}
}

static void a_lost_record_gets_a_trailer(void **state)
{
	(void)state;
	AUTO_BUFFER struct buffer bytes = { 0 };
	AUTO_BUFFER struct buffer copy = { 0 };
	put_header(&bytes, PERF_RECORD_LOST, 0);
	buffer_put_u64(&bytes, ID);
	buffer_put_u64(&bytes, 9);

	struct record record = repair(finish(&bytes), &copy);
	assert_int_equal(record.type, RECORD_GAP_END);
	assert_int_equal(record.loss.count, 9);
	assert_int_equal(record.time, 200);
}

static void put_leaked_mapping(struct buffer *record, uint32_t major)
{
	put_header(record, PERF_RECORD_MMAP2,
		   PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_BUILD_ID);
	const uint64_t fields[] = { 1, 0x1000, 0x1000, 0, major, 1234, 0, 0 };
	buffer_put(record, fields, sizeof(fields));
	buffer_put(record, "/bin/sh", 8);
	put_trailer(record, 150);
}

static void a_device_is_not_taken_for_a_build_id(void **state)
{
	(void)state;
	AUTO_BUFFER struct buffer bytes = { 0 };
	AUTO_BUFFER struct buffer copy = { 0 };
	put_leaked_mapping(&bytes, 8);
	struct record record = repair(finish(&bytes), &copy);
	assert_int_equal(record.map.file.build_id.size, 0);
	assert_int_equal(record.map.file.inode, 1234);
	assert_int_equal(record.time, 150);

	/* An imported record is not repaired, but no build id has this size. */
	buffer_clear(&bytes);
	put_leaked_mapping(&bytes, 259);
	assert_int_equal(decode(finish(&bytes)).map.file.inode, 1234);
}

static void an_imported_trailer_is_found_before_the_stale_bytes(void **state)
{
	(void)state;
	AUTO_BUFFER struct buffer bytes = { 0 };
	put_ksymbol(&bytes, 0);
	put_trailer(&bytes, 150);
	put_stale_bytes(&bytes);
	assert_int_equal(decode(finish(&bytes)).time, 150);

	buffer_clear(&bytes);
	put_header(&bytes, PERF_RECORD_BPF_EVENT, 0);
	buffer_put(&bytes, (uint64_t[2]){ 0 }, 2 * sizeof(uint64_t));
	put_trailer(&bytes, 160);
	put_stale_bytes(&bytes);
	assert_int_equal(decode(finish(&bytes)).time, 160);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_ksymbol_loses_its_stale_bytes_and_gets_the_longest_lifetime),
		cmocka_unit_test(a_lost_record_gets_a_trailer),
		cmocka_unit_test(a_device_is_not_taken_for_a_build_id),
		cmocka_unit_test(an_imported_trailer_is_found_before_the_stale_bytes),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
