// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Turns the frames of `perf script` into a profile's. A local binary names a frame if it can be
 * trusted and its place is known. Otherwise the frame keeps the name and the inlined calls that
 * perf gave it.
 */
#pragma once

#include "collector/sources/import/importer.h"
#include "collector/sources/import/text_key.h"
#include "collector/sources/script/script_line.h"

/* One binary, laid out in two ways that need no mmap line. */
struct laid_out_binary {
	text_key path;
	struct process at_offsets;
	struct process at_link_addresses;
	bool has_mmap_line;
	bool was_assumed;
};

struct printed_symbol {
	struct printed_key {
		text_key image;
		text_key name;
	} key;
	struct elf_vaddr start;
};

/* Set the first two members, and zero the rest. It must end before the importer does. */
struct script_frames {
	struct importer *importer;
	bool text_has_symbols;
	struct process everyone; /* all mappings, for lines that do not say whose they are */
	TABLE(text_key, struct laid_out_binary) binaries;
	TABLE(struct printed_key, struct printed_symbol) symbols;
};

void script_frames_deinit(struct script_frames *frames);

MUST_CHECK struct error *script_frames_map(struct script_frames *frames,
					   const struct mmap_event *report);

struct script_location {
	const struct process *process;
	bool knows_process; /* the line gave a pid */
	bool is_in_chain;
	uint32_t flags; /* enum frame_flag */
	VECTOR(const char *)
		inlined; /* the calls that perf listed at its address, innermost first */
};

MUST_CHECK struct error *script_frames_define(struct script_frames *frames,
					      const struct script_frame *frame,
					      const struct script_location *place, frame_id *id);

bool script_frame_is_kernel(const struct script_frame *frame);
