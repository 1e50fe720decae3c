// SPDX-License-Identifier: GPL-3.0-or-later OR GPL-2.0-only
/* What the BPF programs and the collector share: settings, map values and records. */
#pragma once

#include <stdbool.h>

#include "collector/pipeline/thread_times.h"
#include "libstack/runtimes/cpython/abi.h"

enum {
	CAPTURE_MAX_REGISTERS = 33,
	CAPTURE_MAX_CALLCHAIN = 1024,
	CAPTURE_MAX_THREADS = 65536,
	CAPTURE_MAX_INTERPRETERS = 1024,
	CAPTURE_SENT_FUNCTIONS = 32768,
	CAPTURE_THREAD_STATES = 1024,
};

enum capture_targets {
	TARGETS_COMMAND,   /* from its exec on, and its descendants */
	TARGETS_PROCESSES, /* those in the map `roots`, and their descendants */
	TARGETS_CGROUP,
	TARGETS_SYSTEM,
};

/* Fixed before the programs are loaded, so the verifier removes the code that they rule out. */
struct capture_settings {
	uint32_t max_stack_bytes;
	uint32_t unbounded_stack_bytes; /* for a stack whose end is not known */
	uint32_t max_callchain;
	uint32_t pid_namespace; /* the inode of the collector's; 0 if it is the initial one */
	bool has_cgroups;

	/* The rest is for wall-clock time. */
	uint64_t interval; /* 0 if only the events are sampled */
	uint32_t targets;  /* enum capture_targets */
	uint32_t command_pid;
	uint32_t collector_pid;
	uint64_t cgroup;

	/* The scheduler's code, whose frames top the stack of every wait. */
	uint64_t scheduler_start;
	uint64_t scheduler_end;
};

struct capture_thread {
	uint32_t pid;
	uint32_t tid;
	uint64_t cgroup;
	struct thread_times times;
};

/*
 * A value of the map `threads`, whose key is the address of the thread's task_struct. If there is
 * no room for its CAPTURE_END, it moves to a key with this bit, for the collector to read and
 * delete.
 */
#define ENDED_THREAD_KEY 1

struct followed_thread {
	struct capture_thread thread;
	uint64_t born;			  /* equals thread_times_birth(), unless a read was torn */
	uint64_t woken_at;		  /* 0 unless it is blocked, and has been made ready */
	uint64_t next_sample[RUN_STATES]; /* the total past which a wait needs its stack */
};

enum capture_kind {
	CAPTURE_EVENT,	  /* a struct capture_sample */
	CAPTURE_WAIT,	  /* the same, for a wait that has just ended */
	CAPTURE_END,	  /* only a header: the thread has exited, or left the cgroup */
	CAPTURE_FUNCTION, /* a struct capture_function */
};

struct capture_header {
	uint64_t time; /* on the host's CLOCK_MONOTONIC */
	uint32_t kind; /* enum capture_kind */
	uint32_t cpu;
	struct capture_thread thread; /* `times` is set only for wall-clock time */
};

/*
 * The callchain follows, as in a perf sample, then any struct interpreted_stack, and then the dump.
 * The record may be longer.
 */
struct capture_sample {
	struct capture_header header;
	union {
		struct {
			uint64_t id; /* as in PERF_SAMPLE_IDENTIFIER */
			uint64_t period;
			uint64_t link_register;
			uint64_t is_in_kernel;
		} event;
		uint64_t waited[RUN_STATES];
	};
	uint64_t ip; /* for a wait, that of the user code */

	uint32_t chain_bytes;
	uint32_t interpreted_bytes;
	uint32_t stack_bytes;
	uint16_t stack_skip;	 /* padding at the start of the dump */
	uint16_t bytes_below_sp; /* the red zone, which follows that */
	uint8_t word_size;	 /* 0 if the thread has no user state */
	bool stack_has_holes;
	bool stack_was_cut;	/* because the ring was filling up */
	uint64_t register_mask; /* as in sample_regs_user */
	uint64_t registers[CAPTURE_MAX_REGISTERS];
};

struct capture_function {
	struct capture_header header;
	struct python_function function;
};

/* As struct procfs_layout. */
struct capture_process_key {
	uint64_t text_start;
	uint64_t text_end;
	uint64_t stack_start;
};

struct capture_python {
	bool is_in_use; /* the map `pythons` has had an entry */

	/* The ids of functions that need not be sent again. The collector may clear this. */
	uint64_t sent_functions[CAPTURE_SENT_FUNCTIONS];

	/* Saves the search for a thread's state. Each is only a hint, so races do no harm. */
	struct known_thread_state {
		uint64_t tid;
		uint64_t address;
	} thread_states[CAPTURE_THREAD_STATES];
};

struct capture_counters {
	uint64_t dropped_stacks;  /* for lack of room, under wall-clock time */
	uint64_t ignored_threads; /* for lack of room in `threads` */
};
