// SPDX-License-Identifier: GPL-3.0-or-later
/* Runs that older and later versions of hotbin wrote. format.c has unknown chunks and blocks. */
#include <sys/mman.h>

#include "libbase/file.h"
#include "tests/unit/session/made_up.h"

#define STRIPPED "it is stripped, and no debug file was found"

/* Appends a run with one sample in /bin/app, which has the facts in `image`. */
static void write_image(int fd, struct profile_image image, const char *sentence)
{
	AUTO_PROFILE struct profile profile = empty_profile();
	CLEANUP(session_writer_deinit) struct session_writer writer;
	assert_ok(session_writer_init(&writer, fd));
	add_samples(&profile, "main", 1);
	image.path = add_text(&profile, "/bin/app");
	image.build_id = add_text(&profile, "b1d");
	image.problem = add_text(&profile, sentence);
	profile.images.items[1] = image;
	assert_ok(session_writer_finish(&writer, &profile));
}

static void read_into(struct profile *profile, int fd)
{
	assert_ok(session_read(fd, profile, &(struct session_reading){ 0 }));
}

static void old_sentences_get_their_codes(void **state)
{
	(void)state;
	static const struct {
		const char *sentence;
		uint32_t stored;
		uint32_t read;
	} cases[] = {
		{ "", CAUSE_NONE, CAUSE_NONE },
		{ STRIPPED, CAUSE_NONE, CAUSE_NO_DEBUG_FILE },
		{ "it was overwritten while it was being profiled", CAUSE_NONE, CAUSE_OVERWRITTEN },
		{ "no runtime named this generated code; do this", CAUSE_NONE, CAUSE_JIT_UNNAMED },
		{ "Permission denied", CAUSE_NONE, CAUSE_OTHER },
		{ "in other words", CAUSE_NO_DEBUG_FILE, CAUSE_NO_DEBUG_FILE },
		{ STRIPPED, 999, 999 },
	};
	for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
		AUTO_CLOSE int fd = memfd_create("session", 0);
		AUTO_PROFILE struct profile read = empty_profile();
		write_image(fd, (struct profile_image){ .cause = cases[i].stored },
			    cases[i].sentence);
		read_into(&read, fd);
		assert_int_equal(read.images.items[1].cause, cases[i].read);
		assert_string_equal(profile_text(&read, read.images.items[1].problem),
				    cases[i].sentence);
	}
}

static void a_cause_is_stored_with_its_sentence(void **state)
{
	(void)state;
	AUTO_PROFILE struct profile profile = empty_profile();
	struct profile_image image = { 0 };

	assert_ok(profile_set_cause(&profile, &image, (struct cause){ CAUSE_NO_DEBUG_FILE, NULL }));
	assert_int_equal(image.cause, CAUSE_NO_DEBUG_FILE);
	assert_string_equal(profile_text(&profile, image.problem), STRIPPED);
	assert_ok(profile_set_cause(&profile, &image, (struct cause){ CAUSE_FILE_DAMAGED, "cut" }));
	assert_string_equal(profile_text(&profile, image.problem), "cut");
	assert_ok(profile_set_cause(&profile, &image, (struct cause){ 0 }));
	assert_int_equal(image.problem, 0);
}

static void one_build_is_one_image_across_versions(void **state)
{
	(void)state;
	const struct profile_image runs[] = {
		{ .kind = IMAGE_FILE },
		{ .kind = IMAGE_FILE,
		  .symbols_hash = 7,
		  .language = LANGUAGE_GO,
		  .cause = CAUSE_FILE_DAMAGED },
	};
	/* In either order, and either appended to one file or in two. */
	for (unsigned variant = 0; variant < 4; variant++) {
		AUTO_CLOSE int first = memfd_create("first", 0);
		AUTO_CLOSE int second = memfd_create("second", 0);
		AUTO_PROFILE struct profile read = empty_profile();
		bool is_appended = variant & 2;
		write_image(first, runs[variant & 1], "cut");
		write_image(is_appended ? first : second, runs[!(variant & 1)], "cut");
		read_into(&read, first);
		if (!is_appended)
			read_into(&read, second);

		assert_int_equal(read.images.count, 2);
		assert_int_equal(read.images.items[1].symbols_hash, 7);
		assert_int_equal(read.images.items[1].language, LANGUAGE_GO);
		assert_int_equal(read.images.items[1].cause, CAUSE_FILE_DAMAGED);
		assert_int_equal(read.counts.count, 1);
		assert_int_equal(samples_in(&read, "main"), 2);
	}
}

static void different_symbols_are_different_images(void **state)
{
	(void)state;
	static const uint32_t hashes[] = { 0, 7, 8, 0, 8, 7 };
	AUTO_CLOSE int fd = memfd_create("session", 0);
	AUTO_PROFILE struct profile read = empty_profile();
	for (size_t i = 0; i < ARRAY_COUNT(hashes); i++)
		write_image(fd, (struct profile_image){ .symbols_hash = hashes[i] }, "");
	read_into(&read, fd);

	assert_int_equal(read.images.count, 3);
	assert_int_equal(read.counts.items[0].weight.samples, 4);
	assert_int_equal(read.counts.items[1].weight.samples, 2);
}

static void unknown_flags_kinds_and_stack_ends_are_kept(void **state)
{
	(void)state;
	AUTO_CLOSE int fd = memfd_create("session", 0);
	AUTO_PROFILE struct profile later = empty_profile();
	CLEANUP(session_writer_deinit) struct session_writer writer;
	const struct profile_run run = { .flags = RUN_STACKS | 1U << 30 };
	assert_ok(session_writer_init(&writer, fd));
	add_samples(&later, "main", 3);
	assert_non_null(table_intern(&later.runs, &run));
	later.events.items[1].flags = 1U << 30;
	later.frames.items[1].flags = 1U << 30;
	later.images.items[1].kind = later.images.items[1].language = 99;
	later.counts.items[0].site.stack_end = 99;
	assert_ok(session_writer_finish(&writer, &later));

	AUTO_PROFILE struct profile read = empty_profile();
	struct profile_totals totals = { 0 };
	read_into(&read, fd);
	profile_sum(&read, &totals);
	assert_int_equal(read.runs.items[1].flags, run.flags);
	assert_int_equal(read.events.items[1].flags, 1U << 30);
	assert_int_equal(read.frames.items[1].flags, 1U << 30);
	assert_memory_equal(&read.images.items[1], &later.images.items[1],
			    sizeof(struct profile_image));
	assert_int_equal(totals.truncated_stacks, 3);
	assert_int_equal(totals.unmapped + totals.unnamed, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(old_sentences_get_their_codes),
		cmocka_unit_test(a_cause_is_stored_with_its_sentence),
		cmocka_unit_test(one_build_is_one_image_across_versions),
		cmocka_unit_test(different_symbols_are_different_images),
		cmocka_unit_test(unknown_flags_kinds_and_stack_ends_are_kept),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
