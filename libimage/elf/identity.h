// SPDX-License-Identifier: GPL-3.0-or-later
/* Tells one ELF file's content from another's. */
#pragma once

#include "libimage/elf/build_id.h"
#include "libimage/elf/file.h"

#define ELF_HASH_MAX_BYTES (64 * MIB)

MUST_CHECK struct error *elf_file_build_id(struct elf_file *file, struct build_id *id);

/*
 * A build id does not identify a file's symbols: GNU ld leaves the symbol table out of it, objcopy
 * keeps it when it renames symbols, and a build system may set it to a constant. So the identity of
 * a file with a build id also has a hash of the sections that its symbols come from.
 *
 * A file with no build id is identified by the XXH3 of its content. If it is larger than
 * ELF_HASH_MAX_BYTES, only its start and its mtime are hashed.
 */
MUST_CHECK struct error *elf_file_identify(struct elf_file *file, struct image_identity *identity);
