// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Reopens the file that a session's image stands for, and finds its debug data. A file is used only
 * if it proves to be the one that was recorded, or that one stripped or unstripped. The profile's
 * `search` and debuginfod add places to look. Errors are clauses that can follow "PATH: ".
 */
#pragma once

#include "libimage/elf/debug_file.h"
#include "libimage/elf/functions.h"
#include "libsession/profile.h"
#include "report/debug/package_search.h"

/* Starts as BINARY_NONE, and must not move while it is open. */
struct binary {
	struct elf_source source;
	struct elf_file file; /* with its sections read; a kernel module has been linked */
	int container;	      /* the file that `source` is a member of, or -1 */
	const char *path;
	uint64_t shift; /* file address minus session address */
	bool is_absent; /* opening failed, but the file was not expected to be there */
	struct buffer found_path;
	const struct profile *profile;
	image_id image;

	struct debug_file separate;
	struct debug_file supplement; /* what dwz moved out of the debug data */
	struct package_files packages;
};

#define BINARY_NONE                                 \
	((struct binary){ .source.fd = -1,          \
			  .container = -1,          \
			  .separate.source.fd = -1, \
			  .supplement.source.fd = -1 })

/* Whether an image stands for a file. A module without a build id is generated, or unverifiable. */
static inline bool image_has_binary(const struct profile_image *image)
{
	return image->kind == IMAGE_FILE || image->kind == IMAGE_KERNEL ||
	       (image->kind == IMAGE_MODULE && image->build_id);
}

/* Whether `hex` is the build id in the form that sessions store. */
bool build_id_matches(struct build_id id, const char *hex);

/* The profile must outlive the binary. Call binary_close() even after a failure. */
MUST_CHECK struct error *binary_open(struct binary *binary, const struct profile *profile,
				     image_id image);
void binary_close(struct binary *binary);

/* These belong to the binary. */
struct debug_files {
	const struct elf_file *main;	   /* the binary itself, its debug file, or NULL */
	const struct elf_file *supplement; /* NULL if `main` needs none */
	const int *packages; /* descriptors of the files that may hold its split units */
	size_t package_count;
};

MUST_CHECK struct error *binary_find_debug(struct binary *binary, struct debug_files *files);

/*
 * Finds a symbol table: in the binary, a debug file, or NULL. Invalidates the result of an earlier
 * search.
 */
MUST_CHECK struct error *binary_find_symbols(struct binary *binary, const struct elf_file **file);

/* Adds and indexes the functions of that table, and of a runtime's. Having none is no failure. */
MUST_CHECK struct error *binary_read_symbols(struct binary *binary, struct functions *functions);

/* The same for an image whose binary is not open. */
MUST_CHECK struct error *binary_read_image_symbols(const struct profile *profile, image_id image,
						   struct functions *functions);
