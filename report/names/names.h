// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The names that a report shows for a profile's code. Each function is named once, on first use.
 * Names are the profiled program's own bytes, so a writer must escape them.
 */
#pragma once

#include "libimage/elf/types.h"
#include "report/debug/lines.h"
#include "report/names/demangle.h"

#define UNKNOWN_NAME "[unknown]"
#define TRUNCATED_NAME "[truncated]"
#define INLINED_MARK " (inlined)"

/* Stands for a stack of which the frame filters keep nothing. It is an image and a function. */
#define HIDDEN_NAME "[hidden]"

/* The kind of that image. It is never stored, so it lies beyond all of enum image_kind. */
#define IMAGE_HIDDEN UINT32_MAX

enum demangling {
	DEMANGLE_NORMAL,
	DEMANGLE_NONE,
	DEMANGLE_SMART,
};

struct name_style {
	enum demangling demangling;
	bool long_paths;
	bool omits_inlines;
	bool joins_loads;  /* generated code with one name and one names_image() is one function */
	bool shows_owners; /* JIT images show their pid, if several processes have any */
};

typedef uint32_t function_id;
typedef uint32_t line_id;

enum function_kind {
	FUNCTION_COMPILED,
	FUNCTION_INLINED,   /* all inlined copies of one function in one image */
	FUNCTION_TRUNCATED, /* stands for the missing callers of a stack, and has no image */
};

/*
 * What a report counts as one function. It is one of three things: a symbol, which may be an
 * unnamed range of stripped code; a single address of a file that no symbol covers; or all the
 * unsymbolized code of an image that is not a file, whose addresses would mean nothing to the
 * reader.
 */
struct function {
	struct function_key {
		struct elf_vaddr start;
		image_id image;
		symbol_id symbol;
		string_id inlined_name; /* among the labels */
		uint32_t inlined_line;	/* its declaration line, in case the name is not unique */
		uint32_t kind;		/* enum function_kind */
		uint32_t padding;	/* zero, since keys are hashed as bytes */
	} key;
	const char *raw_name;  /* as in the binary, or NULL */
	const char *label;     /* the name in the chosen style, or else image+offset */
	const char *spellings; /* if folded: each raw and styled name with its NUL, then "" */
	const char *bare_name; /* if its name ends in ":FILE", its own source file: the rest */
	bool has_start;
	bool is_hidden;		/* see names_hide() */
	frame_id lowest_source; /* for JIT code: its lowest known frame that has a source line */
	line_id source;		/* after names_locate(): its first line's id plus one */
};

/* A function, and then those inlined into it at one address, the innermost last. */
struct function_chain {
	const function_id *items;
	size_t count;
};

struct chain_span {
	uint32_t first;
	uint32_t count;
};

/* A line of source. Where it is not known, all is zero. */
struct source_line {
	struct line_key {
		string_id file; /* among the labels */
		uint32_t number;
	} key;
	const char *text;  /* "PATH:NUMBER" */
	const char *label; /* the same for people */
	const char *raw_function;
	const char *inlined; /* the function that it is in, if that was inlined somewhere */
	bool is_shared;	     /* by several functions, as in a template: none is named */
};

/* The first load of a JIT function, which represents all loads with that image and name. */
struct first_load {
	struct load_key {
		image_id image;
		string_id name;
	} key;
	symbol_id symbol;
};

struct image_name {
	const char *label;  /* for people: its path's label, and "@" and the start of any `build` */
	const char *build;  /* its build id or content hash, only where another file has its path */
	uint32_t owner;	    /* its pid, only where the label gives it */
	image_id joined;    /* the image that stands for it: see names_image() */
	bool is_shared;	    /* it stands for the images of several processes */
	bool omits_inlines; /* as in name_style, for this image alone; set before names_expand() */
};

/* All zeroes is valid for names_deinit(). */
struct names {
	const struct profile *profile;
	struct name_style style;
	TABLE(struct function_key, struct function) functions; /* the id is the index */
	function_id *frame_functions;	 /* by frame id: the function's id plus one, or 0 */
	function_id *symbol_functions;	 /* by symbol id: likewise */
	struct chain_span *frame_chains; /* by frame id: a part of `chains`, or empty */
	VECTOR(function_id) chains;
	bool hides_functions;
	VECTOR(function_id) shown_functions;  /* the last result of names_expand() */
	struct position_list shown_positions; /* the last result of names_positions() */
	bool *shares_base_name;		      /* by the string id of a path */
	struct image_name *images;	      /* by image id */
	TABLE(struct line_key, struct source_line) source_lines; /* the id is the index */
	line_id *frame_lines; /* by frame id: the line's id plus one, or 0 */
	TABLE(struct load_key, struct first_load) loads;
	struct lines lines;
	struct string_pool labels;
	struct demangler demangler;
};

/* The profile must gain no more definitions. */
MUST_CHECK struct error *names_init(struct names *names, const struct profile *profile,
				    struct name_style style);
void names_deinit(struct names *names);

/*
 * The image under which a frame is shown. Each process has its own JIT image, but the workers of an
 * interpreter run one program. So the JIT images that have interpreted frames are joined.
 */
image_id names_image(const struct names *names, frame_id frame);

/* Finds the function that holds a frame's code. Ids count up from 0 in the order of first use. */
MUST_CHECK struct error *names_resolve_symbol(struct names *names, frame_id frame, function_id *id);

/* The same, but a hidden function gives way to the outermost one that is shown at the frame. */
MUST_CHECK struct error *names_resolve(struct names *names, frame_id frame, function_id *id);

/* Finds the innermost function that is shown at the frame. */
MUST_CHECK struct error *names_resolve_innermost(struct names *names, frame_id frame,
						 function_id *id);

/*
 * Finds the functions that a stack shows for the frame: inlined ones too, unless the style omits
 * them, and no hidden ones. Lasts until the next call.
 */
MUST_CHECK struct error *names_expand(struct names *names, frame_id frame,
				      struct function_chain *chain);

/* Changes what later calls of names_expand() give. No function may be hidden. */
void names_omit_inlines(struct names *names, bool omits_inlines);

/* Names every function of every frame. */
MUST_CHECK struct error *names_expand_all(struct names *names);

/* Like lines_resolve(), without the positions in hidden functions. Lasts until the next call. */
MUST_CHECK struct error *names_positions(struct names *names, frame_id frame,
					 struct position_chain *chain);

/*
 * Leaves a function out of the results above, and of lines. The caller must take the frames that
 * have no other function out of their stacks.
 */
void names_hide(struct names *names, function_id id);

/* Finds a frame's innermost line, or where the style omits inlined calls, its outermost. */
MUST_CHECK struct error *names_resolve_line(struct names *names, frame_id frame, line_id *id);

/* Finds the line where a function begins, for its `source`. */
MUST_CHECK struct error *names_locate(struct names *names, function_id id);

MUST_CHECK struct error *names_truncated(struct names *names, function_id *id);

/* Appends a function's name in the chosen style: "a | b [shared code]" if it was folded. */
void names_put_function(struct names *names, image_id image, const struct image_function *function,
			struct buffer *label);

/* Orders functions by name, and then by id. */
int names_compare(const struct names *names, function_id a, function_id b);

/* The result lasts until another function is named; its strings last as long as `names`. */
static inline const struct function *names_function(const struct names *names, function_id id)
{
	return &names->functions.items[id];
}

/* The whole path of an image or application, never empty. */
const char *names_path(const struct names *names, string_id path);

/* The path to display: the base name, unless the style wants long paths or it is ambiguous. */
const char *names_path_label(const struct names *names, string_id path);

/* The rest is internal to names.c, image_names.c and source_lines.c. */

MUST_CHECK struct error *names_init_images(struct names *names);

/* Stores a copy of `text` that lasts as long as `names`. Equal labels are one string. */
MUST_CHECK struct error *names_intern_label(struct names *names, struct buffer *text,
					    const char **label);

/* Finds the inlined function that one of the frame's positions is in. */
MUST_CHECK struct error *names_find_inlined(struct names *names, frame_id frame,
					    const struct position *position, function_id *id);
