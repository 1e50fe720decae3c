// SPDX-License-Identifier: GPL-3.0-or-later
/* The files of kernel modules, which may be compressed. Errors are clauses that follow "PATH: ". */
#pragma once

#include "libimage/elf/file.h"

/* The endings of a module's name: ".ko", and then one for each compression. NULL past the last. */
const char *module_suffix(size_t index);

/* The one that `path` ends in if it names a compressed module, or else "". */
const char *module_compressed_suffix(const char *path);

/* The length of `path` without the ".xz" or the like of a compressed module. */
size_t module_uncompressed_length(const char *path);

/* Whether `file_name` starts with the module's name and ".ko". The kernel turns '-' into '_'. */
bool module_matches_file(const char *module_path, const char *file_name);

/* If `path` names a compressed module, decompresses `source->fd` into `source->memory`. */
MUST_CHECK struct error *module_decompress(struct elf_source *source, const char *path);
