// SPDX-License-Identifier: GPL-3.0-or-later
/* What large perf maps may cost the collector, in time and in memory. */
#include "libmaps/jit/perf_map.h"

#include <fcntl.h>
#include <unistd.h>

#include "libbase/file.h"
#include "tests/unit/support.h"

struct reader {
	struct perf_map map;
	uint64_t last_serial;
	size_t all_maps_bytes;
};

/* The file names 0x1000 "old", and then "new" after `padding` bytes of other lines. */
static void open_map(struct reader *reader, size_t padding)
{
	const struct perf_map_owner owner = { .directory.fd = open(".", O_PATH | O_CLOEXEC),
					      .pid = 1,
					      .uid = geteuid(),
					      .all_maps_bytes = &reader->all_maps_bytes };
	perf_map_init(&reader->map, owner, &reader->last_serial);

	AUTO_BUFFER struct buffer text = { 0 };
	buffer_put_text(&text, "1000 10 old\n");
	for (size_t address = 0x2000; text.bytes.count < padding; address++)
		buffer_printf(&text, "%zx 1 %0999d\n", address, 0);
	buffer_put_text(&text, "1000 10 new\n");
	AUTO_CLOSE int fd = open(reader->map.name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	assert_true(file_write_all(fd, text.bytes.items, text.bytes.count));
}

static const char *name_after(struct reader *reader, enum perf_map_reading reading)
{
	bool is_ambiguous;
	assert_ok(perf_map_poll(&reader->map, reading));
	const struct jit_code *code =
		perf_map_find(&reader->map, (struct runtime_addr){ 0x1000 }, &is_ambiguous);
	return code ? code->name : "(none)";
}

static void a_long_map_is_read_in_slices_and_names_nothing_meanwhile(void **state)
{
	(void)state;
	struct reader reader = { 0 };
	open_map(&reader, 10 * MIB);
	assert_string_equal(name_after(&reader, PERF_MAP_READ_SOME), "(none)");
	assert_string_equal(name_after(&reader, PERF_MAP_READ_SOME), "(none)");
	assert_string_equal(name_after(&reader, PERF_MAP_READ_SOME), "new");
	assert_in_range(reader.all_maps_bytes, 10 * MIB, 13 * MIB);
	perf_map_deinit(&reader.map);
	assert_int_equal(reader.all_maps_bytes, 0);
}

static void the_rest_can_be_read_at_once(void **state)
{
	(void)state;
	struct reader reader = { 0 };
	open_map(&reader, 10 * MIB);
	assert_string_equal(name_after(&reader, PERF_MAP_READ_SOME), "(none)");
	assert_string_equal(name_after(&reader, PERF_MAP_READ_ALL), "new");
	perf_map_deinit(&reader.map);
}

static void a_large_map_waits_while_all_together_are_too_large(void **state)
{
	(void)state;
	struct reader reader = { .all_maps_bytes = 510 * MIB };
	open_map(&reader, 3 * MIB);
	assert_string_equal(name_after(&reader, PERF_MAP_READ_ALL), "(none)");
	assert_contains(perf_map_problem(&reader.map), "too large together");
	assert_in_range(reader.all_maps_bytes, 512 * MIB, 512 * MIB + 256 * KIB);

	reader.all_maps_bytes -= 100 * MIB;
	assert_string_equal(name_after(&reader, PERF_MAP_READ_ALL), "new");
	assert_null(perf_map_problem(&reader.map));
	perf_map_deinit(&reader.map);
}

static void a_small_map_does_not_wait(void **state)
{
	(void)state;
	struct reader reader = { .all_maps_bytes = 600 * MIB };
	open_map(&reader, 512 * KIB);
	assert_string_equal(name_after(&reader, PERF_MAP_READ_ALL), "new");
	perf_map_deinit(&reader.map);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_long_map_is_read_in_slices_and_names_nothing_meanwhile),
		scratch_test(the_rest_can_be_read_at_once),
		scratch_test(a_large_map_waits_while_all_together_are_too_large),
		scratch_test(a_small_map_does_not_wait),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
