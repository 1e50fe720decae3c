// SPDX-License-Identifier: GPL-3.0-or-later
/* The dynamic section, found as the dynamic linker finds it, so without any section header. */
#pragma once

#include "libimage/elf/file.h"

/* Starts as all zeroes. A value that is absent stays 0. */
struct elf_dynamic {
	uint64_t values[DT_NUM]; /* by tag */
	uint64_t gnu_hash;
	bool defines_versions;
	bool needs_libraries;
};

MUST_CHECK struct error *elf_dynamic_read(const struct elf_file *file, struct elf_dynamic *dynamic);
