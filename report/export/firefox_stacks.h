// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The tables that all threads of a Firefox profile share: stacks, frames, functions, symbols,
 * source files, libraries and strings. They hold only what the stacks that were added need.
 */
#pragma once

#include "report/export/firefox_json.h"
#include "report/export/frame_lines.h"

struct firefox_stack {
	uint32_t caller; /* NO_ROW for the outermost */
	uint32_t frame;
};

/* One function at one instruction. The functions that were inlined there follow it in the table. */
struct firefox_frame {
	int32_t address; /* in its library, or -1 */
	uint32_t inline_depth;
	uint32_t category; /* enum firefox_category */
	uint32_t function;
	uint32_t symbol; /* may be NO_ROW */
	uint32_t line;	 /* 0 if it is not known */
};

struct firefox_function {
	function_id key;
	string_id name;
	uint32_t library; /* may be NO_ROW */
	uint32_t source;  /* may be NO_ROW */
	uint32_t line;
	bool is_script;
};

struct firefox_symbol {
	function_id key;
	string_id name;
	uint32_t library;
	uint32_t address;
	uint32_t size; /* 0 if it is not known */
};

/* It is also a row of the format's table of resources. */
struct firefox_library {
	image_id key;
	string_id name;
};

/* The rows that one of the profile's frames expands to. */
struct frame_rows {
	uint32_t first;
	uint32_t count;
};

/* A copy of a frame, in the category of a thread that waits there. */
struct waiting_frame {
	struct waiting_frame_key {
		uint32_t frame;
		uint32_t category;
	} key;
	uint32_t copy;
};

/* All zeroes is valid for firefox_stacks_deinit(). */
struct firefox_stacks {
	struct dataset *data;
	struct string_pool strings;
	SET(struct firefox_stack) stacks;
	VECTOR(struct firefox_frame) frames;
	TABLE(function_id, struct firefox_function) functions;
	TABLE(function_id, struct firefox_symbol) symbols;
	TABLE(image_id, struct firefox_library) libraries;
	SET(string_id) sources;
	bool has_scripts;

	TABLE(struct waiting_frame_key, struct waiting_frame) waiting_frames;
	struct frame_rows *frame_rows; /* by frame id; frame 0 is "[truncated]" */
	uint32_t *node_stacks[2];      /* whole and truncated, by node id: the stack plus one */
	uint64_t *image_bases;	       /* by image id: the address of its first segment */
	VECTOR(node_id) path;
	frame_lines lines;
};

MUST_CHECK struct error *firefox_stacks_init(struct firefox_stacks *stacks, struct dataset *data);
void firefox_stacks_deinit(struct firefox_stacks *stacks);

/* Finds or adds the stack of a sample. */
MUST_CHECK struct error *firefox_stacks_add(struct firefox_stacks *stacks,
					    const struct sample_key *site, uint32_t *stack);

/* Writes the members "libs" and "shared". No string may be added afterwards. */
void firefox_stacks_write(const struct firefox_stacks *stacks, struct json *json);

/* The category of a sample that sample_is_waiting(). */
static inline enum firefox_category waiting_category(const struct sample_key *site)
{
	return site->state == STATE_BLOCKED ? CATEGORY_BLOCKED : CATEGORY_PREEMPTED;
}
