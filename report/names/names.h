// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The names that a report shows for a profile's code. Each function is named once, on first use.
 * Names are the profiled program's own bytes, so a writer must make them safe.
 */
#pragma once

#include "libsession/profile.h"
#include "report/names/demangle.h"

#define UNKNOWN_NAME "[unknown]"

enum demangling {
	DEMANGLE_NORMAL,
	DEMANGLE_NONE,
	DEMANGLE_SMART,
};

struct name_style {
	enum demangling demangling;
	bool long_paths;
};

typedef uint32_t function_id;

/*
 * What a report counts as one function: a symbol, which may be a nameless range of stripped code;
 * one address of a file outside every symbol; or all the nameless code of an image of another kind,
 * whose addresses would mean nothing to the reader.
 */
struct function {
	struct function_key {
		struct link_addr start;
		image_id image;
		symbol_id symbol;
	} key;
	const char *raw_name; /* as in the binary, or NULL */
	const char *label;    /* the name in the chosen style, or else image+offset */
	bool has_start;
};

struct image_name {
	const char *label; /* for people: its path's label, and "@" and the start of any `build` */
	const char *build; /* its build id or content hash, only where another file has its path */
};

/* All zeroes is fit for names_deinit(). */
struct names {
	const struct profile *profile;
	struct name_style style;
	TABLE(struct function_key, struct function) functions; /* the id is the index */
	function_id *frame_functions; /* by frame id: the function's id plus one, or 0 */
	bool *shares_base_name;	      /* by the string id of a path */
	struct image_name *images;    /* by image id */
	struct string_pool labels;
	struct demangler demangler;
};

/* The profile must gain no more definitions. */
MUST_CHECK struct error *names_init(struct names *names, const struct profile *profile,
				    struct name_style style);
void names_deinit(struct names *names);

/* Finds the function that holds a frame. Ids count up from 0 in the order of first use. */
MUST_CHECK struct error *names_resolve(struct names *names, frame_id frame, function_id *id);

/* The result lasts until the next names_resolve(); its strings last as long as `names`. */
static inline const struct function *names_function(const struct names *names, function_id id)
{
	return &names->functions.items[id];
}

/* The whole path of an image or application, never empty. */
const char *names_path(const struct names *names, string_id path);

/* The same for people: the base name, unless the style or a namesake calls for the path. */
const char *names_path_label(const struct names *names, string_id path);
