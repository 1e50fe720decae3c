// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * One function's instructions and their lines of source. Reading a binary's debug data is slow, so
 * this holds no reference to the dataset, and outlasts the refreshes of a live session.
 */
#pragma once

#include "report/annotate/hit_lines.h"

struct source_location {
	file_id file;  /* only where there is a line */
	uint32_t line; /* 0 if it is not known */
};

struct annotated_instruction {
	struct elf_vaddr address; /* the session's */
	struct elf_vaddr file_address;
	struct source_location location;
	string_id text;
};

/* Starts as all zeroes. */
struct annotation {
	bool is_read;
	VECTOR(struct annotated_instruction) instructions;
	struct elf_vaddr end;
	struct string_pool texts;
	struct sources sources;
	struct error *problem; /* why there are no instructions, or no lines; may be NULL */
	uint64_t build_time;   /* as in struct code; 0 if the binary was not opened */
};

void annotation_deinit(struct annotation *annotation);

struct annotation_request {
	struct dataset *data;
	const struct source_search *search;
	struct hotspot hotspot; /* with at least one hit */
	bool is_intel;
};

/* Call it for each new dataset. It reads a file only once, but generated code every time. */
MUST_CHECK struct error *annotation_update(struct annotation *annotation,
					   const struct annotation_request *request);

/* The instruction that holds `address`, or NULL. */
const struct annotated_instruction *annotation_find(const struct annotation *annotation,
						    struct elf_vaddr address);

/* The line that a frame of the function is charged to. */
MUST_CHECK struct error *annotation_locate(struct annotation *annotation, struct dataset *data,
					   frame_id frame, struct source_location *location);
