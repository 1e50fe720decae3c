// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Finds a binary's separate debug file. A file is accepted only if its build id, or the CRC in the
 * binary's .gnu_debuglink, shows that it belongs to that build. A file without DWARF must match
 * both, where both exist.
 */
#pragma once

#include "libbase/string_pool.h"
#include "libimage/elf/file.h"

/* Starts as DEBUG_FILE_NONE, and must not move while it is open. */
struct debug_file {
	struct elf_source source;
	struct elf_file file; /* with its sections read; `file.elf` is NULL if none was found */
};

#define DEBUG_FILE_NONE ((struct debug_file){ .source.fd = -1 })

void debug_file_close(struct debug_file *debug);

#define AUTO_DEBUG_FILE CLEANUP(debug_file_close)

struct debug_search {
	const char *path;    /* the binary's, under the root; may be NULL */
	const char *root;    /* tried before our own; may be NULL */
	const char *section; /* files that lack this section are passed over */

	/* If not NULL, these open files are tried in place of all paths. They stay open. */
	const int *candidates;
	size_t candidate_count;

	/* Laid out like /usr/lib/debug, and tried before it. Ends with NULL, or is NULL. */
	const char *const *directories;

	const char *likely_file; /* tried first; may be NULL */
	const char
		*default_name; /* sought as if it were the link, where there is none; may be NULL */

	/* Paths, of which those named after the binary or its link are tried. May be NULL. */
	const struct string_pool *files;

	/* The last resort: stores the path of a file with this build id, if any. May be NULL. */
	struct error *(*fetch)(const char *build_id, struct buffer *path);
};

struct debug_link {
	const char *name; /* NULL if there is no valid link */
	uint32_t crc;
};

/* Reads .gnu_debuglink into `content`, to which the name points. Fails only for lack of memory. */
MUST_CHECK struct error *debug_link_read(const struct elf_file *binary, struct buffer *content,
					 struct debug_link *link);

/* These need the binary's sections to have been read. Finding nothing is no failure. */
MUST_CHECK struct error *debug_file_find(struct elf_file *binary, const struct debug_search *search,
					 struct debug_file *debug);

/*
 * Finds the supplementary file that dwz made `file` refer to in .gnu_debugaltlink or .debug_sup, if
 * any. It is an error if that file is missing. The search's `path`, `section`, `likely_file` and
 * `default_name` are ignored.
 */
MUST_CHECK struct error *debug_file_find_supplement(const struct elf_file *file,
						    const struct debug_search *search,
						    struct debug_file *debug);

/* The id that other files know a debug file by: its build id, or its checksum in .debug_sup. */
MUST_CHECK struct error *debug_file_id(struct elf_file *file, struct build_id *id);

/* Decompresses the MiniDebugInfo symbols that Fedora and others keep in .gnu_debugdata. */
MUST_CHECK struct error *debug_file_decompress(const struct elf_file *binary,
					       struct debug_file *debug);
