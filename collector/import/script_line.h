// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Parses one line of `perf script`. Its -F option may leave out any field, but never reorders them:
 *
 *     COMM PID/TID [CPU] TIME: PERIOD EVENT: IP SYMBOL+OFFSET (IMAGE)
 *
 * With call chains, the part from IP on moves to lines of its own, one for each frame.
 */
#pragma once

#include "libmaps/map_report.h"

/* How plainly a line is perf's own, from least to most. */
enum script_shape {
	SHAPE_LOOSE,
	SHAPE_PADDED, /* it has an address in a column of perf's width */
	SHAPE_TIMED,
};

/* Here and in a sample, the strings point into the line, and are NULL where it has none. */
struct script_frame {
	uint64_t address; /* a runtime address or, from some versions of perf, a file offset */
	const char *symbol;
	const char *image;
	uint64_t offset; /* in the symbol */
	bool is_inlined;
};

struct script_sample {
	const char *comm;
	const char *event;
	uint32_t pid;
	uint32_t tid;
	uint32_t cpu; /* UINT32_MAX if it is not given */
	uint64_t time;
	uint64_t period;
	bool has_pid;
	bool has_tid;
	bool has_landmark; /* a time or an event, which no other kind of line has */
	bool has_frame;
	struct script_frame frame;
};

/* These change the line. `before_chain` says that the frames are on the lines that follow. */
MUST_CHECK bool script_parse_sample(char *line, bool before_chain, struct script_sample *sample);
MUST_CHECK bool script_parse_frame(char *line, struct script_frame *frame);

/* Takes what follows "PERF_RECORD_MMAP" or "PERF_RECORD_MMAP2". The path points into it. */
MUST_CHECK bool script_parse_map(const char *text, uint32_t *pid, uint32_t *tid,
				 struct map_report *report);

/* Whether the line has a time or an event. */
bool script_has_landmark(const char *line);

/* Whether the line is blank, a comment, a source position or one of perf's own messages. */
bool script_is_noise(const char *line);

enum script_shape script_shape_of(const char *line);
