// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A decoded record: what the pipeline takes, whether it came from a ring, a file or a test. What it
 * points to must last until the pipeline has used it.
 */
#pragma once

#include "libbase/cursor.h"
#include "libmaps/kernel/ksymbols.h"
#include "libmaps/process.h"
#include "libsession/profile.h"

enum {
	STACK_MAX_FRAMES = 4096
};

enum record_type {
	RECORD_IGNORED,
	RECORD_SAMPLE,
	RECORD_MAP, /* records.c tests for the range from here to RECORD_EXIT */
	RECORD_FORK,
	RECORD_EXEC,
	RECORD_RENAME,
	RECORD_EXIT,
	RECORD_CGROUP,
	RECORD_KERNEL_MAP, /* synthesized by perf; goes to a struct recorded_kernel */
	RECORD_KSYMBOL,
	RECORD_LOST_SAMPLES,
	RECORD_MISSED_SAMPLES,
	RECORD_GAP_BEGIN, /* mapping and task records may be missing between these two */
	RECORD_GAP_END,
	RECORD_THROTTLE,
};

enum cpu_mode {
	MODE_USER,
	MODE_KERNEL,
	MODE_OTHER, /* a guest or a hypervisor, whose code we cannot know */
};

/* A frame that comes with its names, as in the text of `perf script`. */
struct named_frame {
	enum image_kind image_kind;
	const char *path;
	struct cause cause; /* why the image lacks names */
	struct elf_vaddr address;
	uint32_t flags; /* enum frame_flag */

	const char *function; /* NULL if it has none, and then the rest is ignored */
	struct elf_vaddr function_start;
	const char *const *inlined; /* the calls inlined at the address, innermost first */
	size_t inlined_count;
};

/* Frames that a source has defined in the pipeline's profile itself, innermost first. */
struct given_stack {
	const frame_id *frames;
	size_t count; /* from 1 to STACK_MAX_FRAMES */
	enum stack_end end;
};

struct sample {
	uint32_t event; /* an index into the pipeline's events */
	enum cpu_mode mode;
	struct runtime_addr ip;
	uint64_t period;
	uint64_t source; /* the kernel's id for the event that was opened */
	uint64_t cgroup; /* 0 if it is not known */

	const struct given_stack *given; /* NULL, or it takes the place of `ip` and all below */
	struct cursor readings;		 /* the values of counters: see decode_readings() */

	bool has_stack; /* a stack was requested; the fields below may still be empty */
	bool stack_was_dropped;
	uint8_t word_size; /* of the user thread; 0 if it has no registers */
	uint64_t register_mask;
	struct cursor registers;
	struct cursor stack;
	uint32_t bytes_below_sp; /* `stack` starts that far below the stack pointer */
	bool stack_has_holes;	 /* pages of `stack` that could not be read are zeroes */
	struct cursor chain;	 /* as the kernel gives it, with its context markers */
	uint64_t link_register;	 /* at `ip`, even in the kernel; 0 if it was not recorded */
};

/* The event of a loss where the kernel does not say which one it was. */
#define ANY_EVENT (UINT32_MAX - 1)

struct loss {
	uint64_t count;
	uint32_t event; /* for samples: an index into the pipeline's events, or ANY_EVENT */
};

struct record {
	enum record_type type;
	uint32_t cpu;
	struct task_ids ids;
	uint64_t time;
	uint64_t position; /* in the source's queue; see pipeline_oldest() */
	union {
		struct sample sample;
		struct mmap_event map;	 /* as it enters the pipeline */
		struct mapping *mapping; /* replaces `map` while the record is queued */
		struct task_ids parent;
		const char *comm;
		struct {
			uint64_t id;
			const char *path;
		} cgroup;
		struct ksymbol_event code;
		struct loss loss;
	};
};
