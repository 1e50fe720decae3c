// SPDX-License-Identifier: GPL-3.0-or-later
/* Tells one ELF file's content from another's. */
#pragma once

#include "libimage/elf/build_id.h"
#include "libimage/elf/file.h"

#define ELF_HASH_MAX_BYTES (64 * MIB)

MUST_CHECK struct error *elf_file_build_id(struct elf_file *file, struct build_id *id);

/*
 * A build id does not prove a file's names: GNU ld leaves the symbol table out of it, objcopy keeps
 * it when it renames symbols, and a build system may fix it. So a file that has one is also known
 * by a hash of the sections that its names come from.
 *
 * A file with no build id is known by the XXH3 of its content. Of one that is larger than
 * ELF_HASH_MAX_BYTES only the start is hashed, and its modification time stands for the rest.
 */
MUST_CHECK struct error *elf_file_identify(struct elf_file *file, struct image_identity *identity);
