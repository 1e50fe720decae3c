// SPDX-License-Identifier: GPL-3.0-or-later
/* Reads /proc/kallsyms line by line. Malformed lines are skipped. */
#pragma once

#include <stdio.h>

#include "libbase/address.h"
#include "libbase/error.h"
#include "libimage/elf/alias.h"

/* All zeroes is a closed reader. */
struct kallsyms {
	FILE *file;
	char line[1024]; /* names have at most 512 bytes */
};

/* Its strings last until the next line is read. */
struct kallsyms_symbol {
	struct runtime_addr address;
	const char *name;
	const char *module; /* with its brackets; NULL for the kernel's own symbols */
	bool is_code;
	enum alias_rank rank;
};

MUST_CHECK struct error *kallsyms_open(struct kallsyms *reader, const char *path);
void kallsyms_close(struct kallsyms *reader);

#define AUTO_KALLSYMS CLEANUP(kallsyms_close)

/* Returns false at the end, and after a failure, which kallsyms_check() then reports. */
MUST_CHECK bool kallsyms_next(struct kallsyms *reader, struct kallsyms_symbol *symbol);
MUST_CHECK struct error *kallsyms_check(const struct kallsyms *reader);

/* Reads the first function's address. Fails, with advice, if addresses are hidden. */
MUST_CHECK struct error *kallsyms_probe(const char *path, struct runtime_addr *first);
