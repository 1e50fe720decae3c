// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Gives addresses to the sections of a kernel module, which is a relocatable file.
 *
 * A session's addresses count from the start of the loaded module, so sections of code are placed
 * as the kernel placed them. All others, and those whose place cannot be known, get addresses
 * beyond the module, where no sample lies.
 */
#pragma once

#include "libimage/elf/file.h"
#include "libsession/profile.h"

/* All zeroes is empty. */
struct module_layout {
	VECTOR(struct elf_vaddr) addresses; /* by section index; 0 for one that is not loaded */
	struct elf_vaddr end;		    /* nothing lies at or above this */
};

void module_layout_deinit(struct module_layout *layout);

/* Follows the kernel's rules, and the addresses of the image's symbols in the session. */
MUST_CHECK struct error *module_layout_recorded(struct module_layout *layout,
						const struct elf_file *file,
						const struct profile *profile, image_id image);

/* For a separate debug file: takes the addresses from the module, which has been linked. */
MUST_CHECK struct error *module_layout_copy(struct module_layout *layout,
					    const struct elf_file *file,
					    const struct elf_file *linked);
