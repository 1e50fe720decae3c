// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The kernel's side of a recording: the rings, and the events that write into them. Each CPU has a
 * ring for samples, and one for mapping and task records. Those are kept apart because losing one
 * misnames everything after it.
 */
#pragma once

#include "collector/events/event.h"
#include "collector/live/ring.h"
#include "collector/pipeline/decode.h"

struct cpu_rings {
	struct ring samples;
	struct ring sideband;
};

struct open_event {
	int fd;
	uint32_t event; /* an index, or SIDEBAND_EVENT */
	uint64_t id;
	struct perf_event_attr attr;
};

/* What a newer kernel offers, and an older one refuses. */
enum kernel_feature {
	FEATURE_BUILD_IDS = 1 << 0,   /* in mapping records */
	FEATURE_LOST_COUNT = 1 << 1,  /* read from an event */
	FEATURE_CGROUPS = 1 << 2,     /* in samples */
	FEATURE_KERNEL_CODE = 1 << 3, /* records of BPF programs and the like */
};

enum stack_method {
	STACKS_NONE,
	STACKS_AUTO, /* a copy of the stack, and the kernel's frame-pointer chain */
	STACKS_FP,   /* the chain, and just enough of the stack to find a frameless leaf's caller */
};

/* A record holds 64 KiB, with its chain and registers. */
#define STACK_COPY_MOST_BYTES (60 * KIB)

struct sampler_options {
	const struct event_list *events; /* must outlive the sampler */
	const cpu_vector *cpus;		 /* where to take samples; likewise */
	enum stack_method stacks;
	size_t stack_bytes;	/* 0 suits it to the rings */
	bool reports_data_maps; /* perf cannot unwind a raw file's stacks without them */
};

struct sampler {
	struct sampler_options options;
	unsigned features;
	bool wants_own_kernel_code; /* the targets' loads are all that this user may hear of */
	VECTOR(struct cpu_rings) rings;
	VECTOR(struct open_event) open;
	size_t ended; /* so many of those are known to have lost their threads */
	struct decoder decoder;
};

struct losses {
	uint64_t samples;
	uint64_t records;
};

/* Makes the rings, as large as this user may. It needs sampler_deinit() after a failure too. */
MUST_CHECK struct error *sampler_init(struct sampler *sampler, struct sampler_options options);
void sampler_deinit(struct sampler *sampler);

/*
 * Asks for records of the code that the kernel generates: for any task if that is allowed, and else
 * for the targets. Call it before they are followed.
 */
MUST_CHECK struct error *sampler_follow_kernel_code(struct sampler *sampler, bool *hears_all);

/*
 * Each of these opens events that report mappings and tasks, and events that take samples once they
 * are switched on. Later threads and children inherit a thread's events.
 */
MUST_CHECK struct error *sampler_follow_exec(struct sampler *sampler, int pid,
					     bool samples_at_once);
MUST_CHECK struct error *sampler_follow_thread(struct sampler *sampler, int tid,
					       bool samples_at_once);
MUST_CHECK struct error *sampler_follow_system(struct sampler *sampler, int cgroup_fd);

size_t sampler_events_per_thread(const struct sampler *sampler);

/* A thread that is just being created can miss the switch, so repeat it a little later. */
void sampler_switch(struct sampler *sampler, bool is_on);

/* Whether every thread that was followed has ended, with all its descendants. */
bool sampler_is_deserted(struct sampler *sampler);

struct sampler_reading {
	/*
	 * The kernel's own count of what it did not deliver, or zeroes if it keeps none. Beyond the
	 * losses that the rings told of, it holds those at the very end, and late timer ticks.
	 */
	struct losses losses;
	uint64_t running; /* the nanoseconds of CPU time for which the first event was counting */
};

struct sampler_reading sampler_read(const struct sampler *sampler);

/* Once the drain has stopped: whether samples may have been dropped that no ring told of. */
bool sampler_may_hide_loss(const struct sampler *sampler);
