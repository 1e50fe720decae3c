// SPDX-License-Identifier: GPL-3.0-or-later
/* Every linker and kind of output must give the same answers. */
#include "libbase/file.h"
#include "libbase/text.h"
#include "tests/unit/elf/binaries.h"

#include <elf.h>

/* The disassembly of `main` tells where its calls go, and the source what they are. */
static void check_calls(const struct image *image, bool is_static)
{
	assert_shell("objdump --no-show-raw-insn --disassemble=main program | "
		     "awk '$2 == \"call\" && !/pc_thunk/ { printf \"%%s \", $3 }' >calls");
	char line[128];
	assert_true(file_read_line("calls", line, sizeof(line)));

	const char *at = line;
	const char *callees[] = { "puts@plt", "atoi@plt", "chosen@plt" };
	for (size_t i = 0; i < ARRAY_COUNT(callees); i++, at++) {
		uint64_t target;
		assert_true(text_scan_u64(&at, 16, &target));
		if (is_static && i < 2)
			continue;
		/* lld may move an IFUNC's symbol onto its stub, which then names the stub. */
		if (i == 2 && listed_symbol("program", "chosen").start.value == target)
			callees[i] = "chosen";
		assert_string_equal(name_at(image, target), callees[i]);
		assert_string_equal(name_at(image, target + 7), callees[i]);
	}
}

static void check_offset(const struct image *image, struct image_function symbol)
{
	assert_shell("objdump -F --disassemble=%s program | "
		     "sed -n 's/.*<%s> (File Offset: \\(.*\\)):$/\\1/p' >offset",
		     symbol.name, symbol.name);
	char line[32];
	struct file_offset offset;
	struct elf_vaddr address;
	assert_true(file_read_line("offset", line, sizeof(line)));
	assert_true(text_to_u64(line, 16, &offset.value));
	assert_true(image_elf_vaddr(image, offset, &address));
	assert_int_equal(address.value, symbol.start.value);
	assert_false(image_elf_vaddr(image, (struct file_offset){ UINT32_MAX }, &address));
}

/* A stripped file must give the same names once its section headers are gone too. */
static void check_without_sections(const struct image *stripped, const char *path)
{
	AUTO_BUFFER struct buffer content = { 0 };
	assert_ok(file_read_whole(path, 64 * MIB, &content));
	void *header = content.bytes.items;
	if (content.bytes.items[EI_CLASS] == ELFCLASS64)
		((Elf64_Ehdr *)header)->e_shoff = ((Elf64_Ehdr *)header)->e_shnum = 0;
	else
		((Elf32_Ehdr *)header)->e_shoff = ((Elf32_Ehdr *)header)->e_shnum = 0;
	write_bytes("sectionless", header, content.bytes.count);

	AUTO_IMAGE struct image *image = load_image("sectionless");
	size_t count;
	const struct image_segment *segments = image_segments(stripped, &count);
	for (size_t i = 0; i < count; i++) {
		for (uint64_t at = 0; (segments[i].flags & PF_X) && at < segments[i].size; at++)
			assert_string_equal(name_at(image, segments[i].address.value + at),
					    name_at(stripped, segments[i].address.value + at));
	}
}

static void check_build(const char *toolchain, const char *flags)
{
	assert_shell("gcc -w %s %s program.c -o program && strip program -o stripped", toolchain,
		     flags);
	struct image_function hot = listed_symbol("program", "hot");
	struct image_function distant = listed_symbol("program", "distant");

	AUTO_IMAGE struct image *image = load_image("program");
	assert_int_equal(image_cause(image).code, CAUSE_NONE);
	check_function(image, hot, "hot");
	check_function(image, distant, "distant");
	check_offset(image, distant);
	check_calls(image, strstr(flags, "-static") != NULL);

	AUTO_IMAGE struct image *stripped = load_image("stripped");
	assert_int_equal(image_cause(stripped).code, CAUSE_NO_DEBUG_FILE);
	check_function(stripped, hot, "(unnamed)");
	if (!strstr(flags, "-static"))
		check_without_sections(stripped, "stripped");
}

static void check_toolchain(const char *toolchain, const char *ibt)
{
	write_program();
	if (!shell("gcc -w %s program.c -o program 2>/dev/null", toolchain)) {
		print_message("gcc %s does not work here\n", toolchain);
		skip();
	}
	const char *builds[] = {
		"-pie -fPIE", "-no-pie -fno-pie",
		"-static",    "-shared -fPIC -Wl,-Bsymbolic",
		"-Wl,-z,now", "-no-pie -Wl,--section-start=far=0x10000000",
		ibt,
	};
	for (size_t i = 0; i < ARRAY_COUNT(builds); i++)
		check_build(toolchain, builds[i]);
}

#define TOOLCHAIN_TEST(name, toolchain, ibt)                                              \
	static void name(void **state)                                                    \
	{                                                                                 \
		(void)state;                                                              \
		check_toolchain(toolchain, "-fcf-protection -Wl,-z," ibt " 2>/dev/null"); \
	}

TOOLCHAIN_TEST(bfd_64, "-m64 -fuse-ld=bfd", "ibtplt")
TOOLCHAIN_TEST(bfd_32, "-m32 -fuse-ld=bfd", "ibtplt")
TOOLCHAIN_TEST(lld_64, "-m64 -fuse-ld=lld", "force-ibt")
TOOLCHAIN_TEST(lld_32, "-m32 -fuse-ld=lld", "force-ibt")
TOOLCHAIN_TEST(mold_64, "-m64 -fuse-ld=mold", "ibtplt")
TOOLCHAIN_TEST(mold_32, "-m32 -fuse-ld=mold", "ibtplt")

/* Makes cross.so, in which `caller` calls `imported`. */
static void cross_build(const char *target)
{
	write_text("cross.c", "int imported(void); int caller(void) { return imported() + 1; }\n");
	if (!shell("clang --target=%s -fuse-ld=lld -nostdlib -shared -fPIC cross.c -o cross.so",
		   target)) {
		print_message("clang and lld cannot build for %s here\n", target);
		skip();
	}
}

static void aarch64_stubs_are_named(void **state)
{
	(void)state;
	cross_build("aarch64-linux-gnu");
	assert_shell(
		"readelf -SW cross.so | sed -n 's/.* .plt *PROGBITS *\\([^ ]*\\).*/\\1/p' >plt");
	char line[32];
	uint64_t plt;
	assert_true(file_read_line("plt", line, sizeof(line)));
	assert_true(text_to_u64(line, 16, &plt));

	AUTO_IMAGE struct image *image = load_image("cross.so");
	assert_int_equal(image_machine(image), EM_AARCH64);
	assert_string_equal(name_at(image, plt + 8), "(none)");
	check_function(image,
		       (struct image_function){ .name = NULL, .start = { plt + 32 }, .size = 16 },
		       "imported@plt");
	check_without_sections(image, "cross.so");
}

static void thumb_functions_start_at_even_addresses(void **state)
{
	(void)state;
	cross_build("thumbv7-linux-gnueabi -mthumb");
	struct image_function caller = listed_symbol("cross.so", "caller");
	caller.start.value &= ~UINT64_C(1);
	AUTO_IMAGE struct image *image = load_image("cross.so");
	check_function(image, caller, "caller");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(bfd_64),
		scratch_test(bfd_32),
		scratch_test(lld_64),
		scratch_test(lld_32),
		scratch_test(mold_64),
		scratch_test(mold_32),
		scratch_test(aarch64_stubs_are_named),
		scratch_test(thumb_functions_start_at_even_addresses),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
