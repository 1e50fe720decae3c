// SPDX-License-Identifier: GPL-3.0-or-later
/* Binaries that are gone, changed or damaged, and code that has none. */
#include "libbase/file.h"
#include "report/debug/spans.h"
#include "tests/unit/debug/specimen.h"

/* Records a build with `options`, runs `change`, and expects no lines. */
static void check_open_error(const char *options, const char *change, enum lines_state state,
			     const char *reason)
{
	write_inlining_program();
	assert_shell("rm -f program; gcc -O2 %s main.c other.c -o program", options);
	struct elf_vaddr mark = listed_symbol("program", "mark").start;
	AUTO_SPECIMEN struct specimen specimen = { 0 };
	specimen_record(&specimen, "program");
	assert_int_equal(lines_state(&specimen.lines, specimen.image), LINES_UNTRIED);

	assert_shell("%s", change);
	assert_int_equal(specimen_chain(&specimen, mark).count, 0);
	assert_int_equal(lines_state(&specimen.lines, specimen.image), state);
	assert_contains(lines_problem(&specimen.lines, specimen.image)->message, reason);
}

static void a_changed_binary_gives_no_lines(void **state)
{
	(void)state;
	check_open_error("-g", "sed -i '1s/$/\\n/' main.c && gcc -O2 -g main.c other.c -o program",
			 LINES_REFUSED, "has changed");
	check_open_error("-g -Wl,--build-id=none", "sed -i s/middle/muddle/ program", LINES_REFUSED,
			 "has changed");
	check_open_error("-g -Wl,--build-id=0x1234",
			 "gcc -O0 -g -Wl,--build-id=0x1234 main.c other.c -o program",
			 LINES_REFUSED, "has changed");
}

static void each_lack_has_its_reason(void **state)
{
	(void)state;
	check_open_error("-g0", "true", LINES_ABSENT, "no debug data");
	check_open_error("-g", "rm program", LINES_REFUSED, "No such file");
	check_open_error("-g", "echo text >program", LINES_REFUSED, "not an ELF file");
	check_open_error("-g", "rm program && mkfifo program", LINES_REFUSED, "cannot be opened");
}

static void without_its_dwo_file_a_unit_still_has_lines(void **state)
{
	(void)state;
	write_inlining_program();
	assert_shell("gcc -O2 -g -gsplit-dwarf -c main.c other.c && gcc main.o other.o -o program "
		     "&& rm main.dwo && mkfifo main.dwo");
	AUTO_SPECIMEN struct specimen specimen = { 0 };
	specimen_record(&specimen, "program");
	struct position_chain chain =
		specimen_chain(&specimen, listed_symbol("program", "mark").start);
	assert_int_equal(chain.count, 1);
	assert_string_equal(chain.items[0].function, "");
	assert_int_equal(chain.items[0].line, 5);
}

static void check_damage(const char *options, uint64_t seed)
{
	assert_shell("gcc -O2 -g %s main.c other.c -o whole", options);
	AUTO_BUFFER struct buffer file = { 0 };
	size_t help_shown = 0;
	for (int round = 0; round < 150; round++) {
		/* The debug sections follow .comment. */
		assert_ok(file_read_whole("whole", MIB, &file));
		uint8_t *from = memmem(file.bytes.items, file.bytes.count, "GCC: (", 6);
		assert_non_null(from);
		uint32_t room = (uint32_t)MIN(file.bytes.items + file.bytes.count - from, 2000);
		for (int i = 0; i < 4; i++)
			from[random_below(&seed, room)] = (uint8_t)random_next(&seed);
		write_bytes("program", file.bytes.items, file.bytes.count);

		AUTO_SPECIMEN struct specimen specimen = { 0 };
		specimen_record(&specimen, "program");
		FOR_EACH_DEFINED(frame, &specimen.profile.frames) {
			struct position_chain chain = specimen_chain(&specimen, frame->address);
			FOR_EACH(position, &chain)
				help_shown += strlen(position->function) + strlen(position->file);
		}
		assert_int_equal(lines_state(&specimen.lines, specimen.image) == LINES_READY,
				 !lines_problem(&specimen.lines, specimen.image));
	}
	assert_true(help_shown > 0 || *options);
}

static void damaged_debug_data_does_no_harm(void **state)
{
	(void)state;
	write_inlining_program();
	check_damage("", 1);
	check_damage("-gdwarf-4", 2);
	check_damage("-gz", 3);
}

static void generated_code_has_its_chain_in_the_profile(void **state)
{
	(void)state;
	AUTO_SPECIMEN struct specimen specimen = { 0 };
	struct profile *profile = &specimen.profile;
	assert_ok(profile_init(profile));
	struct profile_frame frame = { .address = { 0x1000 } };
	assert_ok(profile_define(&profile->images, &(struct profile_image){ .kind = IMAGE_JIT },
				 &frame.image));
	frame_id bare;
	assert_ok(profile_define(&profile->frames, &frame, &bare));

	const char *names[] = { "caller", "callee" };
	for (uint32_t i = 0; i < ARRAY_COUNT(names); i++) {
		struct profile_source source = { .line = 10 + i, .inlined_into = frame.source };
		assert_ok(string_pool_add(&profile->strings, names[i], &source.function));
		assert_ok(string_pool_add(&profile->strings, "Main.java", &source.file));
		assert_ok(profile_define(&profile->sources, &source, &frame.source));
	}
	frame_id id;
	assert_ok(profile_define(&profile->frames, &frame, &id));
	assert_ok(lines_init(&specimen.lines, profile));

	struct position_chain chain;
	assert_ok(lines_resolve(&specimen.lines, id, &chain));
	assert_int_equal(chain.count, 2);
	assert_string_equal(chain.items[0].function, "callee");
	assert_int_equal(chain.items[0].line, 11);
	assert_string_equal(chain.items[1].function, "caller");
	assert_string_equal(chain.items[1].file, "Main.java");
	assert_ok(lines_resolve(&specimen.lines, bare, &chain));
	assert_int_equal(chain.count, 0);
}

static void overlapping_spans_have_one_winner(void **state)
{
	(void)state;
	const uint64_t ranges[][2] = { { 10, 90 }, { 20, 30 }, { 20, 30 }, { 20, 40 }, { 50, 50 } };
	CLEANUP(spans_deinit) struct spans spans = { 0 };
	for (size_t i = 0; i < ARRAY_COUNT(ranges); i++)
		assert_ok(spans_add(&spans, (struct elf_vaddr){ ranges[i][0] },
				    (struct elf_vaddr){ ranges[i][1] }, i));
	spans_index(&spans);

	const uint64_t owners[][2] = { { 10, 0 }, { 20, 1 }, { 30, 3 }, { 50, 0 }, { 89, 0 } };
	for (size_t i = 0; i < ARRAY_COUNT(owners); i++)
		assert_int_equal(spans_find(&spans, (struct elf_vaddr){ owners[i][0] })->owner,
				 owners[i][1]);
	assert_null(spans_find(&spans, (struct elf_vaddr){ 9 }));
	assert_null(spans_find(&spans, (struct elf_vaddr){ 90 }));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(a_changed_binary_gives_no_lines),
		scratch_test(each_lack_has_its_reason),
		scratch_test(without_its_dwo_file_a_unit_still_has_lines),
		scratch_test(damaged_debug_data_does_no_harm),
		cmocka_unit_test(generated_code_has_its_chain_in_the_profile),
		cmocka_unit_test(overlapping_spans_have_one_winner),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
