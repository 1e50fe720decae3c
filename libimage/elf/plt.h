// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Names PLT stubs as "name@plt". A stub is matched to its relocation by the GOT slot that it jumps
 * through, since the order of stubs and relocations differs between linkers and their options.
 */
#pragma once

#include "libimage/elf/symbols.h"

/* The resolvers of `symbols` must have been indexed. */
MUST_CHECK struct error *plt_read(const struct elf_file *file, struct symbols *symbols);
