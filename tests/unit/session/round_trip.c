// SPDX-License-Identifier: GPL-3.0-or-later
#include <sys/mman.h>

#include "libbase/clock.h"
#include "libbase/file.h"
#include "tests/unit/session/made_up.h"

struct recording {
	int fd;
	struct session_writer writer;
	struct profile profile;
};

static struct recording start_recording(void)
{
	struct recording recording = { .fd = memfd_create("session", 0),
				       .profile = empty_profile() };
	assert_ok(session_writer_init(&recording.writer, recording.fd));
	return recording;
}

static void recording_deinit(struct recording *recording)
{
	session_writer_deinit(&recording->writer);
	profile_deinit(&recording->profile);
	file_close(&recording->fd);
}

#define AUTO_RECORDING CLEANUP(recording_deinit)

static void flush(struct recording *recording)
{
	assert_ok(session_writer_flush(&recording->writer, &recording->profile));
}

static struct profile finish_and_read(struct recording *recording, bool wants_times)
{
	struct profile profile = empty_profile();
	struct session_reading reading = { .options.wants_times = wants_times };
	assert_ok(session_writer_finish(&recording->writer, &recording->profile));
	assert_ok(session_read(recording->fd, &profile, &reading));
	assert_int_equal(reading.status.whole_bytes, recording->writer.bytes_written);
	assert_int_equal(profile.stats[STAT_CUT_SHORT], 0);
	return profile;
}

/* Numbers of every magnitude, and references to whatever is defined already. */
static union schema_row random_row(const struct profile *profile, enum block_kind kind,
				   uint64_t *seed)
{
	const struct schema *schema = schema_of(kind);
	union schema_row row = { 0 };
	for (size_t i = 0; i < schema_column_count(schema); i++) {
		const struct column *column = &schema->columns[i];
		uint32_t shift = random_below(seed, 64);
		uint64_t value = random_next(seed) >> shift;
		if (column->refers_to == BLOCK_STRINGS)
			value %= string_pool_count(&profile->strings);
		else if (column->refers_to)
			value = column->required +
				value % (schema_table(profile, column->refers_to)->count -
					 column->required);
		column_set(column, &row, value);
	}
	return row;
}

static void grow_at_random(struct profile *profile, struct profile *expected, uint64_t *seed)
{
	uint32_t id;
	uint64_t bytes = random_next(seed);
	assert_ok(string_pool_add_bytes(&profile->strings, &bytes, 1 + bytes % 8, &id));
	FOR_EACH_DEFINITION_KIND(kind) {
		union schema_row row = random_row(profile, kind, seed);
		if (kind == BLOCK_IMAGES && !row.image.cause)
			row.image.cause = CAUSE_OTHER; /* or the reader would supply one */
		assert_ok(schema_define(profile, kind, &row, &id));
	}

	struct profile_count count = random_row(profile, BLOCK_COUNTS, seed).count;
	count.weight.samples = 1 + count.weight.samples % UINT32_MAX;
	count.site.state %= RUN_STATES;
	count.site.second = count.site.link ? count.site.second : 0;
	assert_ok(profile_add_count(profile, &count.site, count.weight));
	assert_ok(profile_add_count(expected, &count.site, count.weight));

	struct profile_sample sample = random_row(profile, BLOCK_TRACE, seed).sample;
	sample.site.state %= RUN_STATES;
	uint64_t room = sample.period <= sample.time ? sample.period / MICROSECOND : 0;
	sample.repeats %= MAX(room, 1);
	assert_ok(vector_push(&profile->trace, sample));
	assert_ok(vector_push(&expected->trace, sample));

	event_id event = random_below(seed, profile->events.count);
	assert_ok(profile_add_stat(profile, event, STAT_LOST, bytes));
	assert_ok(profile_add_stat(expected, event, STAT_LOST, bytes));
}

static void check_definitions(const struct profile *read, const struct profile *written)
{
	assert_int_equal(read->strings.strings.count, written->strings.strings.count);
	for (uint32_t i = 0; i < read->strings.strings.count; i++)
		assert_true(XXH128_isEqual(read->strings.strings.items[i].key,
					   written->strings.strings.items[i].key));
	FOR_EACH_DEFINITION_KIND(kind) {
		const struct table *got = schema_table(read, kind);
		assert_int_equal(got->count, schema_table(written, kind)->count);
		assert_memory_equal(got->items, schema_table(written, kind)->items,
				    got->count * schema_of(kind)->shape.item_size);
	}
}

static void random_profiles_come_back_whole(void **state)
{
	(void)state;
	for (uint64_t first_seed = 0; first_seed < 10; first_seed++) {
		uint64_t seed = first_seed;
		AUTO_RECORDING struct recording recording = start_recording();
		AUTO_PROFILE struct profile expected = empty_profile();
		for (int step = 0; step < 400; step++) {
			grow_at_random(&recording.profile, &expected, &seed);
			if (random_below(&seed, 40) < first_seed)
				flush(&recording);
		}

		AUTO_PROFILE struct profile read = finish_and_read(&recording, true);
		check_definitions(&read, &recording.profile);
		assert_memory_equal(read.stats, expected.stats, sizeof(read.stats));
		for (event_id event = 0; event < read.events.count; event++)
			assert_int_equal(profile_event_stat(&read, event, STAT_LOST),
					 profile_event_stat(&expected, event, STAT_LOST));
		assert_int_equal(read.counts.count, expected.counts.count);
		assert_int_equal(read.trace.count, expected.trace.count);
		for (uint32_t i = 0; i < read.counts.count; i++) {
			const struct profile_count *count = &expected.counts.items[i];
			assert_memory_equal(&read.counts.items[i].site, &count->site,
					    sizeof(count->site));
			assert_memory_equal(&read.counts.items[i].weight, &count->weight,
					    sizeof(count->weight));
		}
		for (size_t i = 0; i < read.trace.count; i++)
			assert_memory_equal(&read.trace.items[i], &expected.trace.items[i],
					    offsetof(struct profile_sample, site) +
						    sizeof(struct sample_key));
		for (size_t i = 0; i < read.trace.count; i++)
			assert_int_equal(read.trace.items[i].repeats,
					 expected.trace.items[i].repeats);
	}
}

/* Padding would spoil the hashing of keys, and a field without a column would not be stored. */
static void columns_cover_every_byte_of_a_definition(void **state)
{
	(void)state;
	FOR_EACH_DEFINITION_KIND(kind) {
		const struct schema *schema = schema_of(kind);
		size_t bytes =
			kind == BLOCK_TASKS ? sizeof(string_id) : 0; /* the reader's `session` */
		for (size_t i = 0; i < schema_column_count(schema); i++)
			bytes += schema->columns[i].size;
		assert_in_range(bytes, schema->shape.key_size, schema->shape.item_size);
		assert_true(schema->shape.item_size <= roundup(bytes, sizeof(uint64_t)));
		assert_true(schema->shape.item_size <= sizeof(union schema_row));
	}
}

static void a_flush_may_span_blocks_and_chunks(void **state)
{
	(void)state;
	static const char code[5 * MIB] = "code";
	AUTO_RECORDING struct recording recording = start_recording();
	uint32_t id;
	assert_ok(string_pool_add_bytes(&recording.profile.strings, code, sizeof(code), &id));
	add_samples(&recording.profile, "deep", 1);
	for (node_id caller = 1; caller < 140000; caller++) {
		struct profile_node node = { caller, 1 };
		assert_ok(profile_define(&recording.profile.nodes, &node, &id));
	}
	AUTO_PROFILE struct profile read = finish_and_read(&recording, false);
	check_definitions(&read, &recording.profile);
}

static void ids_mean_something_else_after_a_restart(void **state)
{
	(void)state;
	AUTO_RECORDING struct recording recording = start_recording();
	add_samples(&recording.profile, "first", 3);
	add_samples(&recording.profile, "second", 5);
	flush(&recording);

	profile_deinit(&recording.profile);
	recording.profile = empty_profile();
	session_writer_restart(&recording.writer);
	add_samples(&recording.profile, "second", INT64_C(1) << 40);

	AUTO_PROFILE struct profile read = finish_and_read(&recording, false);
	assert_int_equal(read.counts.count, 2);
	assert_int_equal(samples_in(&read, "first"), 3);
	assert_int_equal(samples_in(&read, "second"), 5 + (INT64_C(1) << 40));
}

static void counts_can_be_taken_back(void **state)
{
	(void)state;
	AUTO_RECORDING struct recording recording = start_recording();
	add_samples(&recording.profile, "", 9);
	flush(&recording);
	add_samples(&recording.profile, "", -9);
	add_samples(&recording.profile, "named", 9);

	AUTO_PROFILE struct profile read = finish_and_read(&recording, false);
	struct profile_totals totals = { 0 };
	profile_sum(&read, &totals);
	assert_int_equal(read.counts.count, 1);
	assert_int_equal(read.counts.items[0].weight.period, 90);
	assert_int_equal(totals.samples, 9);
	assert_int_equal(totals.unnamed, 0);
}

static void taking_back_too_much_is_an_error(void **state)
{
	(void)state;
	AUTO_CLOSE int fd = memfd_create("session", 0);
	AUTO_PROFILE struct profile read = empty_profile();
	write_run(fd, "main", -1);
	assert_fails(session_read(fd, &read, &(struct session_reading){ 0 }), "never counted");
}

static void an_idle_flush_writes_nothing(void **state)
{
	(void)state;
	AUTO_RECORDING struct recording recording = start_recording();
	flush(&recording);
	uint64_t size = recording.writer.bytes_written;
	flush(&recording);
	assert_int_equal(recording.writer.bytes_written, size);

	AUTO_PROFILE struct profile read = finish_and_read(&recording, false);
	assert_int_equal(read.counts.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_profiles_come_back_whole),
		cmocka_unit_test(columns_cover_every_byte_of_a_definition),
		cmocka_unit_test(a_flush_may_span_blocks_and_chunks),
		cmocka_unit_test(ids_mean_something_else_after_a_restart),
		cmocka_unit_test(counts_can_be_taken_back),
		cmocka_unit_test(taking_back_too_much_is_an_error),
		cmocka_unit_test(an_idle_flush_writes_nothing),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
