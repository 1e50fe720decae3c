// SPDX-License-Identifier: GPL-3.0-or-later
#include <fcntl.h>
#include <sys/auxv.h>

#include "libbase/file.h"
#include "libimage/loader/loader.h"
#include "tests/unit/elf/binaries.h"

static struct image_function build(const char *flags)
{
	write_program();
	assert_shell("gcc -w %s program.c -o program", flags);
	return listed_symbol("program", "hot");
}

/* The code starts at the symbol `first`. */
static uint64_t assemble(const char *source)
{
	write_text("code.s", source);
	write_text("versions", "OLD {}; NEW {};");
	assert_shell("gcc -nostdlib -shared -Wl,-z,noexecstack,--version-script=versions code.s "
		     "-o code.so");
	return listed_symbol("code.so", "first").start.value;
}

static void the_best_alias_is_chosen(void **state)
{
	(void)state;
	uint64_t at =
		assemble(".macro f name; .type \\name, %function; \\name: .size \\name, 4; .endm\n"
			 ".globl first; .weak a; f a; f b; f first; .skip 4\n"
			 ".weak weak; f c; f weak; .skip 4\n"
			 ".globl __d, _e, plain; f __d; f _e; f plain; .skip 4\n"
			 ".globl g, h; f g; f h; .skip 4\n"
			 ".symver g, old@OLD, remove; .symver h, current@@NEW, remove\n"
			 ".globl i; .type i, %gnu_indirect_function; i: .size i, 4\n"
			 "f resolver; .skip 4\n"
			 ".globl _IO_puts; .weak puts; f _IO_puts; f puts; .skip 4\n"
			 ".globl __start_main; f __start_main; f start_main_impl; .skip 4\n");
	AUTO_IMAGE struct image *image = load_image("code.so");
	const char *names[] = { "first",    "weak", "plain",	   "current",
				"resolver", "puts", "__start_main" };
	for (size_t i = 0; i < ARRAY_COUNT(names); i++)
		assert_string_equal(name_at(image, at + 4 * i), names[i]);
}

static void check_names(const char *path, uint64_t first, const char *const *names)
{
	AUTO_IMAGE struct image *image = load_image(path);
	for (size_t i = 0; names[i]; i++) {
		assert_string_equal(name_at(image, first + 4 * i), names[i]);
		assert_string_equal(name_at(image, first + 4 * i + 3), names[i]);
	}
}

static void nested_and_sizeless_symbols_name_only_their_own_code(void **state)
{
	(void)state;
	uint64_t at = assemble(".globl first, sizeless, framed\n"
			       "first: .skip 4; inner: .skip 4; .size inner, 4\n"
			       "place: .skip 4; .size first, 12\n"
			       ".skip 4\n"
			       "sizeless: .skip 4\n"
			       "local: .skip 4\n"
			       "framed: .cfi_startproc; .skip 4; loop: .skip 4; .cfi_endproc\n"
			       ".cfi_startproc; .skip 4; .cfi_endproc\n");
	check_names("code.so", at,
		    (const char *[]){ "first", "inner", "first", "(none)", "sizeless", "local",
				      "framed", "framed", "(unnamed)", NULL });
	assert_shell("strip code.so");
	check_names("code.so", at,
		    (const char *[]){ "first", "first", "first", "(none)", "(none)", "(none)",
				      "framed", "framed", "(unnamed)", NULL });
}

static void debug_frame_gives_ranges(void **state)
{
	(void)state;
	struct image_function hot = build("-g -fno-asynchronous-unwind-tables");
	assert_shell("objcopy -S --keep-section=.debug_frame program plain && "
		     "objcopy --compress-debug-sections plain compressed && strip program");
	AUTO_IMAGE struct image *plain = load_image("plain");
	AUTO_IMAGE struct image *compressed = load_image("compressed");
	AUTO_IMAGE struct image *bare = load_image("program");
	check_function(plain, hot, "(unnamed)");
	check_function(compressed, hot, "(unnamed)");
	assert_string_equal(name_at(bare, hot.start.value), "(none)");
}

static void a_file_cut_before_its_section_table_keeps_its_ranges(void **state)
{
	(void)state;
	struct image_function hot = build("");
	assert_shell("truncate -s -1000 program");
	AUTO_IMAGE struct image *image = load_image("program");
	check_function(image, hot, "(unnamed)");
}

static void a_file_cut_after_its_dynamic_section_still_needs_libraries(void **state)
{
	(void)state;
	build("");
	assert_shell("truncate -s $(($(readelf -lW program | "
		     "awk '$1 == \"DYNAMIC\" { print $2 \" + \" $5 }'))) program");
	AUTO_IMAGE struct image *image = load_image("program");
	assert_true(image_entry(image).needs_libraries);
}

static void check_changes(const char *flags)
{
	struct image_function hot = build(flags);
	assert_shell("gcc -w %s -Dhot=bad -Ddecoy=wrong program.c -o other && "
		     "for copy in deleted touched rewritten emptied; do cp program $copy; done",
		     flags);
	AUTO_IMAGE struct image *deleted = open_image("deleted", NULL);
	AUTO_IMAGE struct image *touched = open_image("touched", NULL);
	AUTO_IMAGE struct image *rewritten = open_image("rewritten", NULL);
	AUTO_IMAGE struct image *emptied = open_image("emptied", NULL);
	AUTO_IMAGE struct image *loaded = load_image("program");
	AUTO_IMAGE struct image *other = open_image("other", NULL);
	assert_memory_equal(image_identity(loaded), image_identity(deleted),
			    sizeof(struct image_identity));
	assert_memory_not_equal(image_identity(loaded), image_identity(other),
				sizeof(struct image_identity));

	assert_shell("rm deleted && cat program >touched && cat other >rewritten && : >emptied && "
		     "cat other >program");
	struct image *same[] = { deleted, touched, loaded };
	for (size_t i = 0; i < ARRAY_COUNT(same); i++) {
		load(same[i]);
		check_function(same[i], hot, "hot");
	}
	struct image *changed[] = { rewritten, emptied };
	for (size_t i = 0; i < ARRAY_COUNT(changed); i++) {
		load(changed[i]);
		assert_int_equal(image_cause(changed[i]).code, CAUSE_OVERWRITTEN);
		assert_string_equal(name_at(changed[i], hot.start.value), "(none)");
	}
}

static void a_changed_file_gives_no_names(void **state)
{
	(void)state;
	check_changes("-Wl,--build-id=0x1234$(date +%N)0");
	check_changes("-Wl,--build-id=none");
}

static void a_huge_file_is_not_read_to_its_end(void **state)
{
	(void)state;
	struct image_function hot = build("-Wl,--build-id=none");
	assert_shell("truncate -s 500G program");
	AUTO_IMAGE struct image *image = load_image("program");
	check_function(image, hot, "hot");

	assert_shell("echo x | dd of=program bs=1M seek=100 conv=notrunc status=none && "
		     "touch -d '1 hour' program");
	AUTO_IMAGE struct image *patched = open_image("program", NULL);
	assert_int_not_equal(image_identity(image)->content_hash,
			     image_identity(patched)->content_hash);
}

static struct error *create_from(const char *path)
{
	AUTO_IMAGE struct image *image = NULL;
	TRY(image_create(open(path, O_RDONLY | O_CLOEXEC), (struct image_origin){ 0 }, &image));
	return identify(image);
}

static void other_files_are_refused(void **state)
{
	(void)state;
	build("-c");
	write_text("empty", "");
	assert_fails(create_from("empty"), "not an ELF file");
	assert_fails(create_from("program.c"), "not an ELF file");
	assert_fails(create_from("program"), "not a program");
}

static void damage_is_survived(void **state)
{
	(void)state;
	struct image_function hot = build("-Wl,-z,noseparate-code,-z,norelro");
	AUTO_BUFFER struct buffer content = { 0 };
	uint64_t seed = 1;
	int named = 0;
	AUTO_LOADER struct loader *loader = NULL;
	assert_ok(loader_create((struct loader_options){ 0 }, &loader));
	loader_want_unwind_tables(loader);
	for (int round = 0; round < 1000; round++) {
		assert_ok(file_read_whole("program", MIB, &content));
		for (int i = 0; i < 40; i++)
			content.bytes.items[random_below(&seed, (uint32_t)content.bytes.count)] =
				i % 2 ? 0xff : (uint8_t)random_next(&seed);
		write_bytes("damaged", content.bytes.items, content.bytes.count);

		AUTO_IMAGE struct image *image = NULL;
		assert_ok(
			error_ignore_unless_oom(image_create(open("damaged", O_RDONLY | O_CLOEXEC),
							     (struct image_origin){ 0 }, &image)));
		if (!image)
			continue;
		loader_trim(loader);
		assert_ok(loader_wait(loader, image));
		assert_int_not_equal(image_cause(image).code, CAUSE_PARSER_FAILED);
		named += strcmp(name_at(image, hot.start.value), "hot") == 0;
	}
	assert_in_range(named, 300, 999);
}

static void the_vdso_has_names(void **state)
{
	(void)state;
	if (!getauxval(AT_SYSINFO_EHDR)) {
		print_message("the kernel provides no vDSO\n");
		skip();
	}
	AUTO_IMAGE struct image *image = NULL;
	assert_ok(image_create_own_vdso(&image));
	load(image);
	assert_int_equal(image_cause(image).code, CAUSE_NONE);

	size_t bytes = 0;
	for (uint64_t at = 0; at < image_identity(image)->size; at++) {
		struct elf_vaddr address;
		if (image_elf_vaddr(image, (struct file_offset){ at }, &address))
			bytes += strstr(name_at(image, address.value), "clock_gettime") != NULL;
	}
	assert_true(bytes > 0);
}

static void a_vdso_jump_names_its_target_unless_that_is_shared(void **state)
{
	(void)state;
	if (!shell("gcc -dumpmachine | grep -q 86")) {
		print_message("only x86 jumps are followed\n");
		skip();
	}
	uint64_t at = assemble(".macro body; .cfi_startproc; .skip 4; .cfi_endproc; .endm\n"
			       ".macro entry name, to; .globl \\name\n"
			       "\\name: jmp \\to; .size \\name, . - \\name; .endm\n"
			       "first: body; shared: body\n"
			       "entry a, first; entry b, shared; entry c, shared\n");
	assert_shell("strip code.so");
	AUTO_BUFFER struct buffer content = { 0 };
	AUTO_IMAGE struct image *image = NULL;
	assert_ok(file_read_whole("code.so", MIB, &content));
	assert_ok(image_create_from_memory(content.bytes.items, content.bytes.count, &image));
	load(image);
	assert_string_equal(name_at(image, at), "a");
	assert_string_equal(name_at(image, at + 4), "(unnamed)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(the_best_alias_is_chosen),
		scratch_test(nested_and_sizeless_symbols_name_only_their_own_code),
		scratch_test(debug_frame_gives_ranges),
		scratch_test(a_file_cut_before_its_section_table_keeps_its_ranges),
		scratch_test(a_file_cut_after_its_dynamic_section_still_needs_libraries),
		scratch_test(a_changed_file_gives_no_names),
		scratch_test(a_huge_file_is_not_read_to_its_end),
		scratch_test(other_files_are_refused),
		scratch_test(damage_is_survived),
		cmocka_unit_test(the_vdso_has_names),
		scratch_test(a_vdso_jump_names_its_target_unless_that_is_shared),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
