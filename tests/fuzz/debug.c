// SPDX-License-Identifier: GPL-3.0-or-later
/* The debug data that gives lines and inlined calls. */
#include "report/debug/line_table.h"
#include "report/debug/units.h"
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
struct error *fuzz_debug_data(struct cursor input)
{
	AUTO_FUZZ_FILE struct fuzz_file content = fuzz_file_of(input);
	const struct elf_source source = { .fd = content.fd };
	AUTO_ELF_FILE struct elf_file file = { 0 };
	struct units *units;

	TRY(elf_file_open(&file, &source));
	TRY(elf_file_read_sections(&file));
	TRY(units_create((struct debug_files){ .main = &file }, &units));
	PROMISE(!locate_all(units));
	units_destroy(units);
	return NULL;
}
