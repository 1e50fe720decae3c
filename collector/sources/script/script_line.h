// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Parses one line of `perf script`. Its -F option may leave out any field, but never reorders them:
 *
 *     COMM PID/TID [CPU] MISC TOD TIME: PERIOD EVENT: OTHERS IP SYMBOL+OFFSET (IMAGE) TRAILER
 *
 * OTHERS are a tracepoint's fields and the data columns, such as 'addr' and 'weight'. TRAILER is
 * registers, branches, instruction bytes and the like. With call chains, the part before IP is a
 * heading, each frame has a line, and the trailer stands on the blank line that ends the chain.
 */
#pragma once

#include "collector/sources/script/script_frame_line.h"

/* The fields that part of a comm can be mistaken for, in the order in which they are looked for. */
enum script_field {
	FIELD_TIME = 1 << 0,
	FIELD_EVENT = 1 << 1,
	FIELD_PERIOD = 1 << 2,
	FIELD_MISC = 1 << 3,
	FIELD_CPU = 1 << 4,
	FIELD_IDS = 1 << 5,
	FIELD_ALL = (1 << 6) - 1,
};

/* What the rest of the text shows about a line. */
struct script_context {
	unsigned absent_fields; /* enum script_field: other samples lack them */
	bool is_heading;	/* its frames are on the lines that follow */
	bool has_padded_frames;
};

/* The strings point into the line, and are NULL where it has none. */
struct script_sample {
	const char *comm;
	const char *event;
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu; /* UINT32_MAX if it is not given */
	uint64_t time;
	uint64_t period;
	unsigned fields;	 /* enum script_field */
	unsigned guessed_fields; /* those of them that could also be the end of the command name */
	bool has_pid;		 /* apart from the tid */
	bool has_frame;
	bool may_be_data; /* the frame's address is aligned as a data column is, and not as 'ip' */
	bool may_be_period; /* the tid is a lone number that has lost its padding */
	struct script_frame frame;
};

/* These change the line. */
MUST_CHECK bool script_parse_sample(char *line, struct script_context context,
				    struct script_sample *sample);
void script_cut_trailer(char *line);

/* Reads a pid or a tid, which is -1 for a task that has gone, and steps over it. */
MUST_CHECK bool script_scan_id(const char **at, uint32_t *id);

/* How certain it is that a line is a sample, in ascending order. */
enum script_shape {
	SHAPE_LOOSE,
	SHAPE_PADDED, /* it has an address in a column of perf's width */
	SHAPE_TIMED,
};

enum script_shape script_shape_of(const char *line, struct script_context context);

/* 0 if the line has none. */
uint64_t script_time_of(const char *line);

/* Whether the line has a time or an event, which no frame has. */
bool script_has_time_or_event(const char *line, struct script_context context);
