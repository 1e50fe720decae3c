// SPDX-License-Identifier: GPL-3.0-or-later
/* A reader that follows a growing file must always agree with one read of that file. */
#include <sys/mman.h>
#include <unistd.h>

#include "libbase/file.h"
#include "tests/unit/session/made_up.h"

static const char *const functions[] = { "", "main", "parse", "emit" };

/* Adds samples, or takes back all of one function's, which may leave a period behind. */
static void change_counts(struct profile *profile, int64_t *balances, uint64_t *seed)
{
	uint32_t function = random_below(seed, ARRAY_COUNT(functions));
	int64_t samples = 1 + random_below(seed, 5);
	if (balances[function] && !random_below(seed, 3))
		samples = -balances[function];
	balances[function] += samples;
	add_samples(profile, functions[function], samples);

	struct profile_count *count = &profile->counts.items[profile->counts.count - 1];
	count->weight.period += random_below(seed, 2);
	assert_ok(vector_push(&profile->trace,
			      (struct profile_sample){ random_next(seed), 10, count->site, 0 }));
	assert_ok(profile_add_stat(profile, count->site.event, STAT_LOST, random_below(seed, 3)));
}

/* The run restarts its ids now and then, and may lack its end marker. */
static void write_random_run(int fd, uint64_t *seed)
{
	AUTO_PROFILE struct profile profile = empty_profile();
	CLEANUP(session_writer_deinit) struct session_writer writer;
	int64_t balances[ARRAY_COUNT(functions)] = { 0 };

	assert_ok(session_writer_init(&writer, fd));
	for (uint32_t flushes = 1 + random_below(seed, 12); flushes; flushes--) {
		change_counts(&profile, balances, seed);
		change_counts(&profile, balances, seed);
		assert_ok(session_writer_flush(&writer, &profile));
		if (random_below(seed, 5))
			continue;
		profile_deinit(&profile);
		profile = empty_profile();
		session_writer_restart(&writer);
	}
	if (random_below(seed, 3))
		assert_ok(session_writer_finish(&writer, &profile));
}

static struct weight weight_of(const struct profile *profile, const struct sample_key *key)
{
	struct weight sum = { 0 };
	FOR_EACH(count, &profile->counts) {
		if (memcmp(&count->site, key, sizeof(*key)) == 0)
			weight_add(&sum, count->weight);
	}
	return sum;
}

static void check_equal(const struct profile *got, const struct profile *expected)
{
	FOR_EACH_DEFINITION_KIND(kind) {
		const struct table *table = schema_table(got, kind);
		assert_int_equal(table->count, schema_table(expected, kind)->count);
		assert_memory_equal(table->items, schema_table(expected, kind)->items,
				    table->count * schema_of(kind)->shape.item_size);
	}
	assert_memory_equal(got->stats, expected->stats, sizeof(got->stats));
	assert_int_equal(got->counts.count, expected->counts.count);
	FOR_EACH(count, &expected->counts) {
		struct weight a = weight_of(got, &count->site);
		struct weight b = weight_of(expected, &count->site);
		assert_memory_equal(&a, &b, sizeof(a));
	}
	assert_int_equal(got->trace.count, expected->trace.count);
	for (size_t i = 0; i < got->trace.count; i++)
		assert_int_equal(got->trace.items[i].time, expected->trace.items[i].time);
}

struct follower {
	int fd;
	struct session_read_options options;
	struct profile profile;
	struct session_reader *reader;
	struct session_status status;
};

static void update_and_check(struct follower *follower)
{
	assert_ok(session_reader_update(follower->reader, &follower->status));
	if (follower->status.whole_bytes <= SESSION_HEADER_SIZE) {
		assert_int_equal(follower->profile.counts.count, 0);
		return;
	}

	AUTO_PROFILE struct profile expected = empty_profile();
	struct session_reading reading = { .options = follower->options };
	assert_ok(session_read(follower->fd, &expected, &reading));
	assert_int_equal(follower->status.whole_bytes, reading.status.whole_bytes);
	assert_false(follower->status.is_damaged);
	check_equal(&follower->profile, &expected);
}

/* Appends a run in random pieces. A writer may die, and the next one cuts off its torn tail. */
static void append_run(struct follower *follower, uint64_t *seed)
{
	off_t at = (off_t)follower->status.whole_bytes;
	assert_int_equal(ftruncate(follower->fd, at), 0);

	AUTO_CLOSE int source = memfd_create("run", 0);
	assert_int_equal(lseek(source, at, SEEK_SET), at);
	write_random_run(source, seed);
	for (ssize_t size = 1; size && random_below(seed, 40); at += size) {
		char piece[200];
		size_t limit = random_below(seed, 2) ? sizeof(piece) : 10;
		size = pread(source, piece, 1 + random_next(seed) % limit, at);
		assert_int_equal(pwrite(follower->fd, piece, (size_t)size, at), size);
		update_and_check(follower);
	}
}

static void updates_agree_with_one_read(void **state)
{
	(void)state;
	uint64_t samples = 0;
	for (uint64_t first_seed = 0; first_seed < 40; first_seed++) {
		uint64_t seed = first_seed;
		struct follower follower = { .fd = memfd_create("session", 0),
					     .options = { .wants_times = first_seed & 1,
							  .allows_repeats = first_seed & 2 },
					     .profile = empty_profile() };
		assert_ok(session_reader_create(follower.fd, &follower.profile, follower.options,
						&follower.reader));
		update_and_check(&follower);
		for (int run = 0; run < 4; run++)
			append_run(&follower, &seed);

		samples += samples_in(&follower.profile, NULL);
		session_reader_destroy(follower.reader);
		profile_deinit(&follower.profile);
		file_close(&follower.fd);
	}
	assert_true(samples > 1000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(updates_agree_with_one_read),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
