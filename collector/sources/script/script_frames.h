// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Turns the frames of `perf script` into a profile's frames. A frame is symbolized from a local
 * binary if that matches the recording and its load address is known. Otherwise the frame keeps the
 * symbol and inlined calls that perf printed.
 */
#pragma once

#include "collector/sources/import/importer.h"
#include "collector/sources/import/text_key.h"
#include "collector/sources/script/script_line.h"

/*
 * A binary mapped into two fake processes, at its file offsets and at its ELF virtual addresses.
 * Those let us look up an address without an mmap line.
 */
struct laid_out_binary {
	text_key path;
	struct process at_offsets;
	struct process at_elf_vaddrs;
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

struct script_frames {
	struct importer *importer;
	bool text_has_symbols;
	struct process all_processes; /* the mappings of all processes, for lines without a pid */
	TABLE(text_key, struct laid_out_binary) binaries;
	TABLE(struct printed_key, struct printed_symbol) symbols;
};

/* `importer` must have been started, and must outlive the frames. */
void script_frames_init(struct script_frames *frames, struct importer *importer,
			bool text_has_symbols);
void script_frames_deinit(struct script_frames *frames);

MUST_CHECK struct error *script_frames_map(struct script_frames *frames,
					   const struct mmap_event *map);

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
					      const struct script_location *location, frame_id *id);

bool script_frame_is_kernel(const struct script_frame *frame);
