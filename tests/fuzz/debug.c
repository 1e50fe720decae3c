// SPDX-License-Identifier: GPL-3.0-or-later
/* The debug data that gives lines and inlined calls, and the names in it. */
#include <elf.h>

#include "libbase/text.h"
#include "report/debug/line_table.h"
#include "report/debug/module_file.h"
#include "report/debug/module_link.h"
#include "report/debug/units.h"
#include "report/names/elide.h"
#include "report/names/jvm.h"
#include "report/names/mangling.h"
#include "report/names/ocaml.h"
#include "report/names/simplify.h"
#include "tests/fuzz/fuzzer.h"

enum {
	CODE_BYTES = 0x2000,
	STRIDE = 7,
};

/* The section alone, so that every mutation lands in it. It serves as its own strings. */
struct error *fuzz_line_program(struct cursor input)
{
	const struct debug_sections sections = {
		.content = { [SECTION_LINE] = input,
			     [SECTION_STR] = input,
			     [SECTION_LINE_STR] = input },
		.code_end = { CODE_BYTES },
	};
	CLEANUP(line_table_deinit) struct line_table table = { 0 };
	CLEANUP(string_pool_deinit) struct string_pool paths = { 0 };

	TRY(line_table_read(&table, (struct line_origin){ &sections, 0, "/source" }));
	for (uint64_t address = 0; address < CODE_BYTES; address += STRIDE) {
		const struct line_row *row = line_table_find(&table, (struct elf_vaddr){ address });
		const char *path = "";
		if (row)
			TRY(line_header_path(&table.header, row->file, &paths, &path));
		PROMISE(path);
	}
	return NULL;
}

static struct error *locate_all(struct units *units)
{
	for (uint64_t address = 0; address < CODE_BYTES; address += STRIDE) {
		struct position_list positions = { 0 };
		struct error *err = units_locate(units, (struct elf_vaddr){ address }, &positions);
		FOR_EACH(position, &positions.all)
			PROMISE(position->function && position->file);
		vector_deinit(&positions.all);
		TRY(err);
	}
	return NULL;
}

/* Once a file's units are open, an error would end a report. */
static struct error *read_units(struct debug_files files)
{
	struct units *units;
	TRY(units_create(files, &units));
	PROMISE(!locate_all(units));
	units_destroy(units);
	return NULL;
}

static struct error *read_with_packages(struct cursor input, const int *packages, size_t count)
{
	AUTO_FUZZ_FILE struct fuzz_file content = fuzz_file_of(input);
	const struct elf_source source = { .fd = content.fd };
	AUTO_ELF_FILE struct elf_file file = { 0 };

	TRY(elf_file_open(&file, &source));
	TRY(elf_file_read_sections(&file));
	return read_units(
		(struct debug_files){ &file, .packages = packages, .package_count = count });
}

struct error *fuzz_debug_data(struct cursor input)
{
	return read_with_packages(input, NULL, 0);
}

/* The size of a package, the package, and then its binary. */
struct error *fuzz_dwarf_package(struct cursor input)
{
	AUTO_FUZZ_FILE struct fuzz_file package =
		fuzz_file_of(cursor_slice(&input, cursor_u32(&input)));
	return read_with_packages(input, &package.fd, 1);
}

static void decompress_each_way(struct cursor input)
{
	for (size_t i = 0; module_suffix(i); i++) {
		CLEANUP(elf_source_deinit)
		struct elf_source source = { .fd = fuzz_file_of(input).fd };
		error_destroy(module_decompress(&source, module_suffix(i)));
	}
}

struct error *fuzz_module(struct cursor input)
{
	if (input.left < SELFMAG || memcmp(input.at, ELFMAG, SELFMAG) != 0) {
		decompress_each_way(input);
		return NULL;
	}

	CLEANUP(elf_source_deinit) struct elf_source source = { .fd = -1 };
	AUTO_ELF_FILE struct elf_file file = { 0 };
	buffer_put(&source.memory, input.at, input.left);
	TRY(elf_file_open(&file, &source));
	TRY(elf_file_read_sections(&file));

	CLEANUP(profile_deinit) struct profile profile = { 0 };
	struct profile_symbol symbol = { .size = 1, .image = 1 };
	symbol_id id;
	TRY(profile_init(&profile));
	TRY(string_pool_add(&profile.strings, "send", &symbol.name));
	TRY(profile_define(&profile.symbols, &symbol, &id));

	CLEANUP(module_layout_deinit) struct module_layout layout = { 0 };
	CLEANUP(functions_deinit) struct functions targets = { 0 };
	TRY(module_layout_recorded(&layout, &file, &profile, symbol.image));
	TRY(module_link(&source, &file, &layout));
	TRY(module_read_targets(&file, &targets));
	return read_units((struct debug_files){ .main = &file });
}

/* Only hotbin's own code: some names are known to defeat libiberty. */
struct error *fuzz_mangled_name(struct cursor input)
{
	AUTO_FREE char *name = fuzz_text_of(input);

	struct mangled_name mangled;
	if (mangling_recognize(name, name, &mangled))
		PROMISE(mangled.length <= strlen(name));
	AUTO_BUFFER struct buffer out = { 0 };
	if (!ocaml_demangle(name, &out) && !jvm_demangle(name, &out))
		PROMISE(!out.bytes.count);
	return NULL;
}

/* The number of columns, and then a demangled name. */
struct error *fuzz_short_name(struct cursor input)
{
	static void (*const eliders[])(const char *, size_t,
				       struct buffer *) = { elide_name, elide_text, elide_start,
							    elide_end };
	size_t room = cursor_u8(&input);
	AUTO_FREE char *name = fuzz_text_of(input);
	AUTO_BUFFER struct buffer out = { 0 };
	AUTO_BUFFER struct buffer escaped = { 0 };

	simplify_name(name, &out);
	PROMISE(out.bytes.count <= strlen(name));
	text_escape(&escaped, name);
	elide_around_name(buffer_text(&escaped), room, &out);
	for (size_t i = 0; i < ARRAY_COUNT(eliders); i++) {
		buffer_clear(&out);
		eliders[i](buffer_text(&escaped), room, &out);
		PROMISE(text_width(buffer_text(&out), out.bytes.count) <= room);
	}
	return NULL;
}
