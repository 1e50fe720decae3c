// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The debug sections of a file that lines and inlined calls need, ready to read.
 *
 * libdw inflates every debug section of a file that it is given, one by one. So it is given a
 * synthetic file in memory, which has only these sections, decompressed. That file has no link to a
 * supplement either, so libdw never searches for one. Plain sections are mapped, not read.
 */
#pragma once

#include <elfutils/libdw.h>

#include "libimage/elf/file.h"

enum debug_section {
	SECTION_INFO,
	SECTION_ABBREV,
	SECTION_LINE,
	SECTION_STR,
	SECTION_LINE_STR,
	SECTION_STR_OFFSETS,
	SECTION_ADDR,
	SECTION_RANGES,
	SECTION_RNGLISTS,
	SECTION_CU_INDEX,
	SECTION_KINDS,
};

/* libdw's handle on a synthetic file. All zeroes is closed. */
struct dwarf_view {
	Elf *elf;
	Dwarf *dwarf;
};

void dwarf_view_close(struct dwarf_view *view);

/* All zeroes is closed. */
struct debug_sections {
	struct cursor content[SECTION_KINDS];

	/* All code of the file lies between these. */
	struct elf_vaddr code_start;
	struct elf_vaddr code_end;

	uint16_t machine;
	uint8_t *memory;
	size_t size;
};

/* With clang's -gsplit-dwarf=single, one object file has both halves. */
enum debug_half {
	DEBUG_ORDINARY,
	DEBUG_SPLIT, /* the sections whose names end in ".dwo", and a package's index */
};

/* The file may be closed afterwards. Call debug_sections_close() even after a failure. */
MUST_CHECK struct error *debug_sections_open(struct debug_sections *sections,
					     const struct elf_file *file, enum debug_half half);
void debug_sections_close(struct debug_sections *sections);

/*
 * Gives libdw a file whose sections are `parts`, each of which is empty or lies in the content of
 * `sections`. Close the view before the sections, and even after a failure.
 */
MUST_CHECK struct error *debug_sections_view(struct debug_sections *sections,
					     const struct cursor parts[SECTION_KINDS],
					     struct dwarf_view *view);

/* Linkers keep the debug data of code that they discard, and give it the address 0, 1, -1 or -2. */
static inline bool debug_sections_is_code(const struct debug_sections *sections,
					  struct elf_vaddr start)
{
	return start.value >= sections->code_start.value && start.value < sections->code_end.value;
}
