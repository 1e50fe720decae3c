// SPDX-License-Identifier: GPL-3.0-or-later
#include "tests/unit/debug/specimen.h"

#include <fcntl.h>

#include "libbase/text.h"
#include "libimage/elf/identity.h"

static void define_image(struct specimen *specimen, struct elf_file *file, const char *path)
{
	struct profile *profile = &specimen->profile;
	struct image_identity identity;
	assert_ok(elf_file_identify(file, &identity));
	AUTO_BUFFER struct buffer digits = { 0 };
	text_put_hex(&digits, identity.build_id.bytes, (size_t)identity.build_id.size);

	struct profile_image image = { .kind = IMAGE_FILE,
				       .size = identity.size,
				       .content_hash = identity.content_hash };
	assert_ok(string_pool_add(&profile->strings, path, &image.path));
	assert_ok(string_pool_add(&profile->strings, buffer_text(&digits), &image.build_id));
	assert_ok(profile_define(&profile->images, &image, &specimen->image));
}

void specimen_record(struct specimen *specimen, const char *path)
{
	CLEANUP(elf_source_deinit)
	struct elf_source source = { .fd = open(path, O_RDONLY | O_CLOEXEC) };
	AUTO_ELF_FILE struct elf_file file = { 0 };
	assert_ok(elf_file_open(&file, &source));
	assert_ok(elf_file_read_sections(&file));
	assert_ok(profile_init(&specimen->profile));
	define_image(specimen, &file, path);

	const GElf_Shdr *text = &elf_file_section(&file, ".text")->header;
	specimen->start.value = text->sh_addr;
	for (uint64_t at = 0; at < text->sh_size; at++) {
		struct profile_frame frame = { { text->sh_addr + at }, .image = specimen->image };
		frame_id id;
		assert_ok(profile_define(&specimen->profile.frames, &frame, &id));
	}
	assert_ok(lines_init(&specimen->lines, &specimen->profile));
}

void specimen_deinit(struct specimen *specimen)
{
	lines_deinit(&specimen->lines);
	profile_deinit(&specimen->profile);
}

struct position_chain specimen_chain(struct specimen *specimen, struct elf_vaddr address)
{
	uint64_t frame = 1 + address.value - specimen->start.value;
	assert_in_range(frame, 1, specimen->profile.frames.count - 1);
	struct position_chain chain;
	assert_ok(lines_resolve(&specimen->lines, (frame_id)frame, &chain));
	return chain;
}

static void describe(struct specimen *specimen, struct elf_vaddr address, struct buffer *text,
		     size_t *depth)
{
	struct position_chain chain;
	buffer_printf(text, "%#jx", (uintmax_t)address.value);
	address.value += specimen->shift;
	assert_ok(lines_resolve_address(&specimen->lines, specimen->image, address, &chain));
	FOR_EACH(at, &chain)
		buffer_printf(text, " %s@%u %s:%u.%u", at->function, at->function_line, at->file,
			      at->line, at->discriminator);
	*depth = chain.count;
}

size_t specimen_compare(struct specimen *specimen, struct specimen *twin, struct elf_vaddr start,
			uint64_t size)
{
	size_t inlined = 0;
	for (struct elf_vaddr at = start; at.value - start.value < size; at.value++) {
		AUTO_BUFFER struct buffer ours = { 0 };
		AUTO_BUFFER struct buffer theirs = { 0 };
		size_t depth;
		describe(specimen, at, &ours, &depth);
		describe(twin, at, &theirs, &depth);
		assert_string_equal(buffer_text(&ours), buffer_text(&theirs));
		inlined += depth > 1;
	}
	return inlined;
}

void write_inlining_program(void)
{
	write_text("include/inner.h",
		   "extern volatile int sink;\n"
		   "struct shared { long a, b, c, d; struct shared *next; };\n"
		   "static inline __attribute__((always_inline)) void inner(int x)\n"
		   "{\n"
		   "	__asm__ volatile(\".globl mark; mark: nop\" : : \"r\"(x));\n"
		   "}\n");
	write_text("other.c", "#include \"include/inner.h\"\n"
			      "volatile int sink;\n"
			      "struct shared list;\n"
			      "void abort(void);\n"
			      "int other(int n)\n"
			      "{\n"
			      "	for (int i = 0; i < n; i++) { int j = sink * i; sink = j ^ n; }\n"
			      "	if (sink == 77) abort();\n"
			      "	return sink;\n"
			      "}\n");
	write_text("main.c", "#include \"include/inner.h\"\n"
			     "int other(int);\n"
			     "static inline __attribute__((always_inline)) void middle(int x)\n"
			     "{\n"
			     "	sink = x;\n"
			     "	inner(x);\n"
			     "}\n"
			     "int main(int n, char **v)\n"
			     "{\n"
			     "	sink = other(n) + **v;\n"
			     "	middle(n);\n"
			     "	return sink;\n"
			     "}\n");
}

void require_program(const char *name)
{
	if (shell("command -v %s >/dev/null", name))
		return;
	print_message("%s is not installed\n", name);
	skip();
}
