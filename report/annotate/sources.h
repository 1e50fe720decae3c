// SPDX-License-Identifier: GPL-3.0-or-later
/* Finds and reads the source files that debug data names. Only regular files are ever opened. */
#pragma once

#include "libsession/profile.h"
#include "report/debug/search.h"

struct source_search {
	struct string_pool directories;
	struct string_pool bases; /* path prefixes to replace with `directories` */
};

void source_search_deinit(struct source_search *search);

/* Fails if the options that filled it make no sense together. */
MUST_CHECK struct error *source_search_check(const struct source_search *search);

typedef uint32_t file_id;

struct source_file {
	string_id key;
	const char *path;     /* absolute and without ".." if it was found, or else as recorded */
	const char *location; /* where it is read: the path, or its copy in an archive or root */
	int errnum;	      /* why it cannot be read, or 0 */
	uint64_t modified;    /* nanoseconds since 1970 */
	bool exists;
	bool is_library; /* see is_library_source() */
	bool is_stale;

	bool is_read;
	struct buffer text;
	VECTOR(uint32_t) line_starts;
};

/* Set `search` and `places`, either of which may be NULL, and zero the rest. */
struct sources {
	const struct source_search *search;
	const struct file_search *places; /* its archive and root are tried before this machine */
	struct string_pool paths;
	TABLE(string_id, struct source_alias) aliases;
	TABLE(string_id, struct source_file) files; /* the id is the index */
};

void sources_deinit(struct sources *sources);

/* Appends `recorded` as an absolute path, with "." and ".." resolved lexically. */
void source_normalize_path(struct buffer *out, const char *recorded);

/* False for "", and for a name in angle brackets such as "<string>", which stands for no file. */
bool source_names_file(const char *recorded);

/* All names of one file give one id. A file that is not found has an id too. */
MUST_CHECK struct error *sources_find(struct sources *sources, const char *recorded, file_id *id);

/* The result lasts until the next search. */
static inline struct source_file *sources_file(const struct sources *sources, file_id id)
{
	return &sources->files.items[id];
}

/* Warns once if the file was modified after `image` was built. */
void source_check_age(struct source_file *file, const struct profile *profile, image_id image,
		      uint64_t build_time);

/* A file that cannot be read gets an `errnum`, and has no lines. Fails only for lack of memory. */
MUST_CHECK struct error *source_read(struct source_file *file);

static inline bool source_has_line(const struct source_file *file, uint32_t number)
{
	return number && number <= file->line_starts.count;
}

/*
 * Appends an existing line without its newline. Tabs are kept, and other control characters are
 * escaped.
 */
void source_put_line(struct buffer *out, const struct source_file *file, uint32_t number);

/* The same with spaces for tabs, for a screen. */
void source_put_expanded_line(struct buffer *out, const struct source_file *file, uint32_t number,
			      bool keeps_indent);
