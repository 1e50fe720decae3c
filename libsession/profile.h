// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * A profile in memory: what the collector fills, a session file stores and a report reads.
 *
 * Definitions are interned: equal ones get one id, which is their index in their table. Id 0 means
 * "none" in every table, and its item is all zeroes. A definition refers only to earlier ones.
 * Adding two profiles together is therefore a matter of interning one into the other.
 */
#pragma once

#include "libbase/address.h"
#include "libbase/string_pool.h"
#include "libbase/vector.h"
#include "libsession/cause.h"
#include "libsession/run_state.h"

typedef uint32_t event_id;
typedef uint32_t image_id;
typedef uint32_t symbol_id;
typedef uint32_t source_id;
typedef uint32_t frame_id;
typedef uint32_t node_id;
typedef uint32_t task_id;
typedef uint32_t clock_link_id;

/*
 * The numbers of every enumeration in this file are part of the session format. A session from a
 * later version may hold others, so fields are plain integers: see hotbin-session(5).
 */

enum run_flag {
	RUN_SEPARATE_THREAD = 1 << 0,
	RUN_SEPARATE_CPU = 1 << 1,
	RUN_STACKS = 1 << 2,
	RUN_SYSTEM_WIDE = 1 << 3,
	RUN_TRACE = 1 << 4, /* each sample is in the trace as well */
	RUN_JIT = 1 << 5,
	RUN_UNWIND_FP = 1 << 6,
	RUN_ATTACHED = 1 << 7, /* to processes that were already running */
	RUN_IMPORTED = 1 << 8,
	RUN_BPF = 1 << 9, /* a BPF program copied the stacks, and not perf */
};

/* One recording. A session holds several after --append. */
struct profile_run {
	uint64_t started; /* nanoseconds since 1970 */
	uint64_t cpu_khz;
	string_id command;
	string_id host;
	string_id kernel_release;
	string_id architecture; /* as `uname -m` prints it */
	string_id cpu_model;
	uint32_t cpu_count;
	uint32_t flags;		/* enum run_flag */
	string_id vmlinux;	/* the path of the kernel's ELF file, if one was given */
	uint32_t stack_bytes;	/* the size of a user stack dump; 0 if unknown */
	uint32_t max_callchain; /* kernel.perf_event_max_stack; 0 if unknown */
};

enum event_flag {
	EVENT_USER = 1 << 0,
	EVENT_KERNEL = 1 << 1,
	EVENT_WALL = 1 << 2, /* elapsed time: each of its samples has an enum run_state */
};

struct profile_event_key {
	uint64_t config; /* with `type`, as in perf_event_attr */
	uint32_t type;
	string_id name;
};

/* Runs that sampled one event at different rates add up. The first run's settings are kept. */
struct profile_event {
	struct profile_event_key key;
	uint64_t period;    /* 0 when sampling by frequency */
	uint32_t frequency; /* 0 when sampling by period */
	uint32_t flags;	    /* enum event_flag */
	string_id description;
	uint32_t unit_mask;
	string_id unit_mask_name;
};

enum image_kind {
	IMAGE_UNKNOWN = 0, /* stands for every address in no known mapping */
	IMAGE_FILE = 1,
	IMAGE_KERNEL = 2,
	IMAGE_MODULE = 3, /* code that the kernel loaded or generated */
	IMAGE_VDSO = 4,
	IMAGE_JIT = 5,	    /* JIT code named by a perf map or jitdump */
	IMAGE_ANON = 6,	    /* anonymous memory with no symbols */
	IMAGE_NO_STACK = 7, /* stands for elapsed time whose stack is not known */
};

/* The path of that image, and the name of its one function. */
#define NO_STACK_NAME "[no stack]"

/* The name of a frame that has FRAME_IN_HEAP. */
#define IN_HEAP_NAME "[frames in the heap]"

/* The source language of an image, where that changes the advice about it. */
enum image_language {
	LANGUAGE_OTHER = 0,
	LANGUAGE_GO = 1,
};

/*
 * One binary at one path. Two builds at the same path are two images, and so are copies of one
 * build at two paths.
 */
struct profile_image {
	uint64_t size;
	uint64_t content_hash; /* only where it has no build id */
	string_id path;	       /* as the process saw it, or "[kernel]" and the like */
	string_id build_id;    /* in lower-case hex */
	string_id problem;     /* the sentence for `cause`; only for display */
	uint32_t kind;	       /* enum image_kind */
	uint32_t machine;      /* ELF's e_machine */
	uint32_t pid;	       /* the process that owns JIT code */
	string_id local_path;  /* where an import found the file, if not at `path` */
	uint32_t symbols_hash; /* tells apart files with one build id; 0 if it is not known */
	uint32_t language;     /* enum image_language */
	uint32_t cause;	       /* enum cause_code: why names are missing */

	/* Its top-level Ada units, each followed by a space. Their names alone are GNAT's. */
	string_id ada_units;
} __attribute__((packed, aligned(4))); /* images are hashed as bytes, so there must be no padding */

/* A PT_LOAD segment. In a file image that has none, file offsets stand in for link addresses. */
struct profile_segment {
	struct file_offset offset;
	struct elf_vaddr address;
	uint64_t size;
	image_id image;
	uint32_t flags; /* ELF's p_flags */
};

/* A function that was sampled. Stripped code has a range and no name. */
struct profile_symbol {
	struct elf_vaddr start;
	uint64_t size;
	image_id image;
	string_id name; /* as in the binary: not demangled */
	string_id code; /* the bytes of generated code */
	uint32_t load;	/* tells apart loads of generated code at one address */

	/* These are set only if identical code folding merged several functions into this one. */
	string_id folded_names; /* each followed by a NUL; there may be fewer than `folded_total` */
	uint32_t folded_total;
};

/* A source position in generated code. For other code, these come from the binary's debug data. */
struct profile_source {
	string_id function;
	string_id file;
	uint32_t line;
	source_id inlined_into; /* the position of the call */
};

enum frame_flag {
	/* `address` is a return address less one, so that it lies inside the call. */
	FRAME_CALLER = 1 << 0,

	/*
	 * A function that an interpreter was running, and no machine code. Its `source` has the
	 * line, and its address only tells it from other functions.
	 */
	FRAME_INTERPRETED = 1 << 1,

	/* Code that a runtime compiled from a function of the program, and not one of its stubs. */
	FRAME_COMPILED = 1 << 2,

	/* An interpreter's code, running a function that was gone before its name could be read. */
	FRAME_FUNCTION_GONE = 1 << 3,

	/* Stands for the frames that a runtime had moved from the stack to its heap. */
	FRAME_IN_HEAP = 1 << 4,
};

/* One instruction. For JIT and unmapped code, `address` is the runtime address. */
struct profile_frame {
	struct elf_vaddr address;
	image_id image;
	symbol_id symbol;
	source_id source;
	uint32_t flags; /* enum frame_flag */
};

/* A stack, as its innermost frame and the stack of that frame's caller. */
struct profile_node {
	node_id caller;
	frame_id frame;
};

/* A thread. A change of its comm or its user, or an exec, starts a new task. */
struct profile_task {
	uint32_t pid;
	uint32_t tid;
	string_id comm;
	string_id application; /* the program's path, or the best name that the process has */
	string_id cgroup;
	uint32_t parent_pid;   /* the process that started this one; 0 if it is not known */
	string_id parent_comm; /* its name at that time */
	string_id user; /* the effective user's name, or else the uid; 0 if it is not known */
	uint32_t uid;	/* only if there is a `user` */

	/* Not stored. A reader sets it if asked to: see struct session_read_options. */
	string_id session;
};

/* One moment by two clocks. A recording gets a new link when the wall clock is set. */
struct clock_link {
	uint64_t origin;    /* by the samples' clock. Second 0 of the counts begins here */
	uint64_t wall_time; /* nanoseconds since 1970 */
};

/* How a sample's stack ended. Everything above STACK_WHOLE is a cause of truncation. */
enum stack_end {
	STACK_ABSENT = 0,	  /* no stack was asked for: the node is a lone leaf */
	STACK_WHOLE = 1,	  /* it reached its thread's entry */
	STACK_COPY_ENDED = 2,	  /* the user stack dump was too short */
	STACK_NO_RULE = 3,	  /* code with neither CFI nor a frame pointer */
	STACK_BAD_RULE = 4,	  /* a rule could not be followed, or led nowhere */
	STACK_UNMAPPED = 5,	  /* a return address lay in no known mapping */
	STACK_TOO_DEEP = 6,	  /* more frames than the limit */
	STACK_DROPPED = 7,	  /* the collector fell behind, and kept only the sample */
	STACK_NO_USER_STATE = 8,  /* the kernel gave no user registers, as during exec and exit */
	STACK_CHAIN_BROKE = 9,	  /* the frame-pointer chain stopped short */
	STACK_JIT_NO_FP = 10,	  /* generated code that keeps no frame pointers */
	STACK_MAPPINGS_LOST = 11, /* mapping records were lost, so the code was not known */
	STACK_CHAIN_LIMIT = 12,	  /* the frame-pointer chain reached kernel.perf_event_max_stack */
	STACK_RED_ZONE = 13,	  /* a rule needed a word below the stack pointer */
	STACK_OTHER_STACK = 14,	  /* the callers were on another stack than the dumped one */
	STACK_NO_REGISTER = 15,	  /* a frame needed a register that a snapshot does not have */
	STACK_CODE_GONE = 17,	  /* JIT code may have been gone when it was to be read */
	STACK_IN_HEAP = 18,	  /* the runtime kept the other frames in its heap */
};

#define CPU_UNKNOWN UINT32_MAX

/* Samples with equal keys are added into one count. */
struct sample_key {
	event_id event;
	task_id task;
	uint32_t cpu;
	node_id node;
	uint32_t stack_end; /* enum stack_end */
	uint32_t state;	    /* enum run_state */

	/*
	 * A count with a link has the samples of one second. Samples that are in the trace have
	 * their link there instead, with a `second` of 0.
	 */
	clock_link_id link;
	uint32_t second;
};

struct weight {
	uint64_t samples;
	uint64_t period;
};

struct profile_count {
	struct sample_key site;
	struct weight weight;
};

/*
 * One sample with its time. It is among the counts as well. A long wait is many equal samples in
 * one item: `period` is then their sum, and `time` is that of the last.
 */
struct profile_sample {
	uint64_t time;
	uint64_t period;
	struct sample_key site;
	uint64_t repeats; /* the number of samples, less one */
};

static inline struct weight profile_sample_weight(const struct profile_sample *sample)
{
	return (struct weight){ sample->repeats + 1, sample->period };
}

/* Statistics about a recording, apart from its samples. */
enum stat_kind {
	STAT_LOST = 0,	       /* samples that the kernel or the collector dropped */
	STAT_LOST_RECORDS = 1, /* mapping and task records that were dropped */
	STAT_LATE = 2,	       /* records that arrived out of order */
	STAT_THROTTLED = 3,    /* times that the kernel throttled sampling */
	STAT_IDLE = 4,	       /* samples of idle CPUs */
	STAT_CUT_SHORT = 5,    /* runs that have no end marker */
	STAT_DURATION = 6,     /* nanoseconds of recording */
	STAT_FILTERED = 7,     /* samples that the user chose not to keep */
	STAT_MISSED = 8,    /* samples that the kernel never took, because its timer fired late */
	STAT_AMBIGUOUS = 9, /* JIT samples whose address had several names and no load times */
	STAT_NOT_INTERPRETED = 10, /* samples in an interpreter that have only native frames */
	STAT_CPU_BUSY = 11,	   /* milliseconds in which the sampled CPUs worked, for anyone */
	STAT_CPU_OTHER = 12,	   /* and in which they did not */
	STAT_KINDS,
};

/* The part of a statistic that is known to belong to one event. */
struct event_stat {
	struct event_stat_key {
		event_id event;
		uint32_t stat; /* enum stat_kind */
	} key;
	uint64_t amount;
};

/* A sentence that every report shows, such as that the kernel was not sampled. */
struct profile_note {
	string_id text;
};

struct profile {
	struct string_pool strings;
	SET(struct profile_run) runs;
	SET(struct profile_note) notes;
	TABLE(struct profile_event_key, struct profile_event) events;
	SET(struct profile_image) images;
	SET(struct profile_segment) segments;
	SET(struct profile_symbol) symbols;
	SET(struct profile_source) sources;
	SET(struct profile_frame) frames;
	SET(struct profile_node) nodes;
	SET(struct profile_task) tasks;
	SET(struct clock_link) links;

	/* These are not definitions, and have no item for "none". */
	TABLE(struct sample_key, struct profile_count) counts;
	VECTOR(struct profile_sample) trace;
	uint64_t stats[STAT_KINDS]; /* over all events */
	TABLE(struct event_stat_key, struct event_stat) event_stats;

	/* Where else to look for the images' files. Not stored or owned; may be NULL. */
	const struct file_search *search;
};

/* profile_deinit() is safe after a failure, and on a zeroed profile. */
MUST_CHECK struct error *profile_init(struct profile *profile);
void profile_deinit(struct profile *profile);

/* Walks a table of definitions, without its item for "none". */
#define FOR_EACH_DEFINED(item, table)                                                         \
	for (__auto_type item = (table)->items + 1; (item) < (table)->items + (table)->count; \
	     (item)++)

/* Interns a definition into one of a profile's SETs and stores its id. Evaluates to an error. */
#define profile_define(set, definition, id)                        \
	({                                                         \
		__auto_type item_ = table_intern(set, definition); \
		*(id) = item_ ? table_index(set, item_) : 0;       \
		item_ ? NULL : error_no_memory();                  \
	})

MUST_CHECK struct error *profile_define_event(struct profile *profile,
					      const struct profile_event *event, event_id *id);

/* Sets the code and the sentence of `image`, before it is defined. */
MUST_CHECK struct error *profile_set_cause(struct profile *profile, struct profile_image *image,
					   struct cause cause);

/* Fills the unset fields of `image` from `other`, which describes the same file. */
void profile_image_complete(struct profile_image *image, const struct profile_image *other);

/*
 * Marks `symbol` as code that `total` folded functions share, `count` of which are in `names`. Call
 * it before the symbol is defined.
 */
MUST_CHECK struct error *profile_set_folded(struct profile *profile, struct profile_symbol *symbol,
					    const char *const *names, size_t count, uint32_t total);

/* Stores up to `max` of the names of the functions that were folded, and returns how many. */
size_t profile_get_folded(const struct profile *profile, const struct profile_symbol *symbol,
			  const char **names, size_t max);

MUST_CHECK struct error *profile_add_note(struct profile *profile, const char *text);

/* Sums wrap, so adding the negation of an earlier weight cancels it. */
MUST_CHECK struct error *profile_add_count(struct profile *profile, const struct sample_key *site,
					   struct weight weight);

/* Adds to the statistic's total and, unless `event` is 0, to that event's part of it. */
MUST_CHECK struct error *profile_add_stat(struct profile *profile, event_id event,
					  enum stat_kind stat, uint64_t amount);

/*
 * Returns the part of a statistic that belongs to `event`. Event 0 gives the unattributed rest:
 * older sessions and older kernels do not say which event lost a sample.
 */
uint64_t profile_event_stat(const struct profile *profile, event_id event, enum stat_kind stat);

static inline void weight_add(struct weight *sum, struct weight more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

static inline const char *profile_text(const struct profile *profile, string_id id)
{
	return string_pool_text(&profile->strings, id);
}

static inline const struct profile_frame *profile_leaf(const struct profile *profile, node_id node)
{
	return &profile->frames.items[profile->nodes.items[node].frame];
}

struct profile_totals {
	uint64_t samples;
	uint64_t unmapped; /* in no known mapping */
	uint64_t unnamed;  /* in a known image, with no name */
	uint64_t stacks;
	uint64_t truncated_stacks;
	uint64_t by_state[RUN_STATES];
	uint64_t no_stack; /* under NO_STACK_NAME */
};

static inline void profile_sum_count(const struct profile *profile,
				     const struct profile_count *count,
				     struct profile_totals *totals)
{
	const struct profile_frame *leaf = profile_leaf(profile, count->site.node);
	uint64_t samples = count->weight.samples;

	totals->samples += samples;
	if (profile->images.items[leaf->image].kind == IMAGE_UNKNOWN)
		totals->unmapped += samples;
	else
		totals->unnamed += profile->symbols.items[leaf->symbol].name ? 0 : samples;
	if (profile->images.items[leaf->image].kind == IMAGE_NO_STACK)
		totals->no_stack += samples;
	if (count->site.state < RUN_STATES)
		totals->by_state[count->site.state] += samples;
	if (count->site.stack_end != STACK_ABSENT)
		totals->stacks += samples;
	if (count->site.stack_end > STACK_WHOLE)
		totals->truncated_stacks += samples;
}

/* Adds all the profile's counts to `totals`. */
void profile_sum(const struct profile *profile, struct profile_totals *totals);

/* Roughly the memory that the definitions take. */
size_t profile_bytes(const struct profile *profile);
