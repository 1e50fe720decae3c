// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Links a kernel module in memory, so that the rest of the reporter can read it as it reads any
 * program: its sections and symbols get addresses, its code gets segments, and relocations are
 * applied. A symbol of the kernel gets a made-up address, by which a listing can name it.
 */
#pragma once

#include "libimage/elf/functions.h"
#include "report/debug/module_layout.h"

/* Fails unless the file is one that can be linked. */
MUST_CHECK struct error *module_check(const struct elf_file *file);

/*
 * Puts the result in `source->memory`, and reopens `file` on that, with its sections read.
 * `source->fd` stays the original.
 */
MUST_CHECK struct error *module_link(struct elf_source *source, struct elf_file *file,
				     const struct module_layout *layout);

/*
 * Adds and indexes what a linked module's code refers to, besides its own functions: the kernel's
 * symbols, and its own data. Some names last only as long as the file.
 */
MUST_CHECK struct error *module_read_targets(const struct elf_file *linked,
					     struct functions *targets);
