// SPDX-License-Identifier: GPL-3.0-or-later
/* A real binary, as a session would know it, with a frame for each byte of its code. */
#pragma once

#include "report/debug/lines.h"
#include "tests/unit/elf/binaries.h"

struct specimen {
	struct profile profile;
	struct lines lines;
	image_id image;
	struct elf_vaddr start; /* of .text, and so of frame 1 */
	uint64_t shift;		/* what specimen_compare() adds to an address in this one */
};

void specimen_record(struct specimen *specimen, const char *path);
void specimen_deinit(struct specimen *specimen);

#define AUTO_SPECIMEN CLEANUP(specimen_deinit)

struct position_chain specimen_chain(struct specimen *specimen, struct elf_vaddr address);

/* The `size` bytes from `start` must have the same chains in both. Returns how many are inlined. */
size_t specimen_compare(struct specimen *specimen, struct specimen *twin, struct elf_vaddr start,
			uint64_t size);

/* Writes main.c, other.c and inner.h, in which `main` inlines `middle`, which inlines `inner`. */
void write_inlining_program(void);

/* Skips the test unless the shell finds the program. */
void require_program(const char *name);
