// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Kernel modules in made-up sessions. The answers must be those of the same objects, which a linker
 * has put at the same addresses.
 */
#include <fcntl.h>
#include <zstd.h>

#include "libbase/file.h"
#include "report/debug/code.h"
#include "tests/unit/debug/specimen.h"

#define BUILD_ID "0123456789abcdef0123456789abcdef01234567"

/* The twin is linked this far up, since a linked file's DWARF cannot describe address 0. */
#define TWIN_BASE 0x100000

static const char *const functions[] = { "send", "receive", "rare", "quiet", "leave" };

static void write_module(void)
{
	write_text("a.c",
		   "extern volatile long jiffies;\n"
		   "int printk(int), rare(int);\n"
		   "static inline __attribute__((always_inline)) int step(int n)\n"
		   "{ return n > jiffies ? printk(n) : n * jiffies; }\n"
		   "#define IN(name) __attribute__((section(name), aligned(32), noinline))\n"
		   "int send(int n) { return step(n) + step(rare(n)); }\n"
		   "IN(\".text.unlikely\") int rare(int n) { return step(n + 1) + 1; }\n"
		   "IN(\".init.text\") int start(int n) { return step(n + 2) + 2; }\n"
		   "IN(\".exit.text\") int leave(int n) { return step(n + 3) + 3; }\n"
		   "IN(\".noinstr.text\") int quiet(int n) { return step(n + 4) + send(4); }\n");
	write_text("b.c", "extern volatile long jiffies;\n"
			  "static inline int wait(int n) { while (jiffies < n) {} return n; }\n"
			  "int receive(int n) { return wait(n) + wait(n * n); }\n");
}

/* `between` is what the script has before the last section. */
static void build_module(const char *compiler, const char *linker, const char *between)
{
	print_message("%s\n", compiler);
	assert_shell("%s -O2 -fno-pic -fno-asynchronous-unwind-tables -c a.c b.c && "
		     "%s -r --build-id=0x" BUILD_ID " a.o b.o -o net-card.ko",
		     compiler, linker);
	assert_shell(
		"echo 'jiffies = 0x200000; printk = jiffies; SECTIONS { . = %d; .text : { *(.text) "
		"} "
		".text.unlikely : { *(.text.unlikely) } .exit.text : { *(.exit.text) } %s "
		".noinstr.text : { *(.noinstr.text) } .init.text 0x180000 : { *(.init.text) } }' "
		">script && %s -T script -e send a.o b.o -o twin",
		TWIN_BASE, between, linker);
}

static struct image_function function_in_session(const char *name)
{
	struct image_function function = listed_symbol("twin", name);
	function.start.value -= TWIN_BASE;
	return function;
}

/* With `has_names` it is as from a recording, and without it as from an import. */
static void record_module(struct specimen *specimen, const char *path, bool has_names)
{
	struct profile *profile = &specimen->profile;
	struct profile_image image = { .kind = IMAGE_MODULE };
	assert_ok(profile_init(profile));
	assert_ok(string_pool_add(&profile->strings, path, &image.path));
	assert_ok(string_pool_add(&profile->strings, BUILD_ID, &image.build_id));
	assert_ok(profile_define(&profile->images, &image, &specimen->image));
	for (size_t i = 0; has_names && i < ARRAY_COUNT(functions); i++) {
		struct image_function function = function_in_session(functions[i]);
		struct profile_symbol symbol = { function.start, function.size,
						 .image = specimen->image };
		symbol_id id;
		assert_ok(string_pool_add(&profile->strings, functions[i], &symbol.name));
		assert_ok(profile_define(&profile->symbols, &symbol, &id));
	}
	assert_ok(lines_init(&specimen->lines, profile));
}

static void check_lines(const char *path, bool has_names)
{
	AUTO_SPECIMEN struct specimen module = { 0 };
	AUTO_SPECIMEN struct specimen twin = { 0 };
	record_module(&module, path, has_names);
	specimen_record(&twin, "twin");
	twin.shift = TWIN_BASE;
	for (size_t i = 0; i < ARRAY_COUNT(functions); i++) {
		struct image_function function = function_in_session(functions[i]);
		assert_true(specimen_compare(&module, &twin, function.start, function.size) > 0);
	}
}

static void check_problem(const char *path, enum lines_state state, const char *problem)
{
	AUTO_SPECIMEN struct specimen module = { 0 };
	record_module(&module, path, false);
	struct position_chain chain;
	assert_ok(lines_resolve_address(&module.lines, module.image, (struct elf_vaddr){ 0 },
					&chain));
	assert_int_equal(chain.count, 0);
	assert_int_equal(lines_state(&module.lines, module.image), state);
	assert_contains(lines_problem(&module.lines, module.image)->message, problem);
}

static void every_section_has_its_lines(void **state)
{
	(void)state;
	write_module();
	const char *compilers[] = { "gcc -gdwarf-4", "gcc -gdwarf-5" };
	for (size_t i = 0; i < ARRAY_COUNT(compilers); i++) {
		build_module(compilers[i], "ld", "");
		check_lines("net-card.ko", true);
		check_lines("net-card.ko", false);
	}
	assert_shell("objcopy --compress-debug-sections net-card.ko");
	check_lines("net-card.ko", false);
}

static void symbols_overrule_the_usual_layout(void **state)
{
	(void)state;
	write_module();
	build_module("gcc -g", "ld", ". += 0x140;");
	check_lines("net-card.ko", true);
}

/* Calls from one section to another must be relocated as the linker does it. */
static void check_own_call(void)
{
	AUTO_SPECIMEN struct specimen module = { 0 };
	AUTO_SPECIMEN struct specimen twin = { 0 };
	record_module(&module, "net-card.ko", false);
	specimen_record(&twin, "twin");

	CLEANUP(code_close) struct code ours = CODE_NONE;
	CLEANUP(code_close) struct code theirs = CODE_NONE;
	AUTO_BUFFER struct buffer our_bytes = { 0 };
	AUTO_BUFFER struct buffer their_bytes = { 0 };
	assert_ok(code_open(&ours, &module.profile, module.image));
	assert_ok(code_open(&theirs, &twin.profile, twin.image));
	assert_ok(code_load(&ours, 0, function_in_session("relay"), &our_bytes));
	assert_ok(code_load(&theirs, 0, listed_symbol("twin", "relay"), &their_bytes));
	assert_int_equal(our_bytes.bytes.count, their_bytes.bytes.count);
	assert_memory_equal(our_bytes.bytes.items, their_bytes.bytes.items, our_bytes.bytes.count);
}

static void a_module_for_aarch64(void **state)
{
	(void)state;
	require_program("clang");
	require_program("ld.lld");
	write_module();
	assert_shell("echo 'int relay(int n) { return rare(rare(n) + 1); }' >>a.c");
	build_module("clang --target=aarch64-linux-gnu -g", "ld.lld", "");
	check_lines("net-card.ko", false);
	check_own_call();
}

static void compressed_modules(void **state)
{
	(void)state;
	write_module();
	build_module("gcc -g", "ld", "");
	assert_shell("xz -k net-card.ko && mkdir gz && gzip <net-card.ko >gz/net-card.ko.gz && "
		     "mv net-card.ko plain");
	check_lines("net-card.ko.xz", true);
	check_lines("gz/net-card.ko.gz", false);
	check_lines("net-card.ko", false);
	check_lines("gz/net-card.ko.xz", false);

	assert_shell("truncate -s -9 net-card.ko.xz gz/net-card.ko.gz");
	check_problem("net-card.ko.xz", LINES_REFUSED, "damaged");
	check_problem("gz/net-card.ko.gz", LINES_REFUSED, "damaged");
}

/* Pads the module with zeroes to `size`, and replaces it by a compressed one. */
static void compress_with_zstd(size_t size)
{
	AUTO_BUFFER struct buffer module = { 0 };
	AUTO_FREE uint8_t *plain = calloc(size, 1);
	AUTO_FREE uint8_t *packed = malloc(MIB);
	assert_true(plain && packed);
	assert_ok(file_read_whole("net-card.ko", MIB, &module));
	memcpy(plain, module.bytes.items, module.bytes.count);

	size_t packed_size = ZSTD_compress(packed, MIB, plain, size, 1);
	assert_false(ZSTD_isError(packed_size));
	AUTO_CLOSE int fd = open("net-card.ko.zst", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	assert_true(file_write_all(fd, packed, packed_size));
	assert_shell("rm net-card.ko");
}

static void a_module_compressed_with_zstd(void **state)
{
	(void)state;
	write_module();
	build_module("gcc -g", "ld", "");
	compress_with_zstd(3 * MIB); /* large enough to take several steps */
	check_lines("net-card.ko.zst", false);
	assert_shell("truncate -s -9 net-card.ko.zst");
	check_problem("net-card.ko.zst", LINES_REFUSED, "damaged");
}

static void a_module_that_decompresses_to_too_much(void **state)
{
	(void)state;
	write_module();
	build_module("gcc -g", "ld", "");
	compress_with_zstd(ELF_SECTION_MAX_BYTES + MIB);
	check_problem("net-card.ko.zst", LINES_REFUSED, "too large");
}

static void a_separate_debug_file(void **state)
{
	(void)state;
	write_module();
	build_module("gcc -g", "ld", "");
	assert_shell("mkdir .debug && objcopy --only-keep-debug net-card.ko saved && "
		     "strip --strip-debug net-card.ko && xz net-card.ko");
	check_problem("net-card.ko.xz", LINES_ABSENT, "no debug data");
	assert_shell("ld -r --build-id a.o b.o -o .debug/net-card.ko");
	check_problem("net-card.ko.xz", LINES_ABSENT, "no debug data");
	assert_shell("mv saved .debug/net-card.ko");
	check_lines("net-card.ko.xz", true);
	check_lines("net-card.ko.xz", false);
}

static void another_build_gives_no_lines(void **state)
{
	(void)state;
	write_module();
	build_module("gcc -g", "ld", "");
	assert_shell("ld -r --build-id a.o b.o -o net-card.ko");
	check_problem("net-card.ko", LINES_REFUSED, "has changed");
	check_problem("[net_card]", LINES_ABSENT, "not found");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(every_section_has_its_lines),
		scratch_test(symbols_overrule_the_usual_layout),
		scratch_test(a_module_for_aarch64),
		scratch_test(compressed_modules),
		scratch_test(a_module_compressed_with_zstd),
		scratch_test(a_module_that_decompresses_to_too_much),
		scratch_test(a_separate_debug_file),
		scratch_test(another_build_gives_no_lines),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
