// SPDX-License-Identifier: GPL-3.0-or-later
/* The little about ELF that the collector needs. None of it uses libelf. */
#pragma once

#include <string.h>

#include "libbase/cursor.h"
#include "libbase/error.h"
#include "libimage/elf/types.h"

bool has_elf_magic(int fd);

/* Finds the GNU build id among notes that are padded to `alignment`. Its size is 0 without one. */
struct build_id build_id_from_notes(struct cursor notes, uint64_t alignment);

static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

/* Fails, with a clause that can follow "PATH: ", unless `id` is the kernel's, `wanted` in hex. */
MUST_CHECK struct error *build_id_check_kernel(struct build_id id, const char *wanted);
