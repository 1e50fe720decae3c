// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A decoded record: what the pipeline takes, whether it came from a ring, a file or a test. What it
 * points to must last until the pipeline has used it.
 */
#pragma once

#include <linux/perf_event.h>

#include "collector/pipeline/thread_times.h"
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
	RECORD_STOP, /* a `snapshot` of a running thread: see stopped_threads.h */

	/* The rest are for wall-clock time: see wall_clock.h. */
	RECORD_SWITCH,	     /* the thread enters `state` */
	RECORD_THREAD_SEEN,  /* the thread is a target, and a scan found it in `state` */
	RECORD_THREAD_TIMES, /* replaces all that is known of the thread's time */
	RECORD_SNAPSHOT,
	RECORD_CHECKPOINT,
};

enum cpu_mode {
	MODE_USER,
	MODE_KERNEL,
	MODE_OTHER,    /* a guest or a hypervisor, whose code we cannot know */
	MODE_NO_STACK, /* elapsed time of which not even an address is known */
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
	uint64_t period;     /* for a wait, its length in nanoseconds */
	uint64_t wait_began; /* 0, or since when the stack is the same; no source sets it */
	uint64_t repeats;    /* it stands for this many more samples, and `period` is their sum */
	enum run_state
		state;	 /* a source sets it only for the stack of a wait that has just ended */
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
	uint32_t bytes_below_sp;   /* `stack` starts that far below the stack pointer */
	bool stack_has_holes;	   /* pages of `stack` that could not be read are zeroes */
	struct cursor chain;	   /* as the kernel gives it, with its context markers */
	struct cursor interpreted; /* a struct interpreted_stack, aligned to 8; or nothing */
	uint64_t link_register;	   /* at `ip`, even in the kernel; 0 if it was not recorded */
};

/*
 * Sets the mode and address of a wait, once `chain` is set. It is in the innermost kernel frame if
 * there is one, and otherwise at `user_address`, which is 0 if there is none either.
 */
static inline void sample_locate_wait(struct sample *sample, struct runtime_addr user_address)
{
	struct cursor chain = sample->chain;
	bool has_kernel_frames = cursor_u64(&chain) == (uint64_t)PERF_CONTEXT_KERNEL;

	if (has_kernel_frames) {
		sample->mode = MODE_KERNEL;
		sample->ip.value = cursor_u64(&chain) - 1; /* inside the call that sleeps */
	} else {
		sample->mode = user_address.value ? MODE_USER : MODE_NO_STACK;
		sample->ip = user_address;
	}
}

enum checkpoint_kind {
	CHECKPOINT_FLUSH,	/* counts time so far, but lets recent time wait for its stack */
	CHECKPOINT_END_OF_FILE, /* counts all time so far */
	CHECKPOINT_PAUSE,	/* the same, and then stops counting */
	CHECKPOINT_RESUME,	/* counting starts, for the first time too */

	/* These two enclose a RECORD_THREAD_SEEN for each target. Threads not heard of end. */
	CHECKPOINT_SCAN_BEGIN,
	CHECKPOINT_SCAN_END,

	CHECKPOINT_SWITCHES_LOST, /* a wait that seems unbroken may be several */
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
		struct {
			const char *comm;

			/*
			 * The pipeline sets these as an exec arrives: the process may soon be gone.
			 */
			uint32_t exec_uid;
			uint32_t exec_parent;
		};
		struct {
			uint64_t id;
			const char *path;
		} cgroup;
		struct ksymbol_event code;
		struct loss loss;
		enum run_state state;
		struct {
			struct thread_times times;
			uint64_t cgroup;
		} thread;
		struct snapshot *snapshot; /* the pipeline takes it over, even if it fails */
		enum checkpoint_kind checkpoint;
	};
};

static inline bool record_has_snapshot(const struct record *record)
{
	return record->type == RECORD_SNAPSHOT || record->type == RECORD_STOP;
}
