// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The kernel's side of a recording: the rings, and the events that write into them. Each CPU has a
 * ring for samples, and one for mapping and task records. Those are kept apart because losing one
 * misnames everything after it.
 */
#pragma once

#include "collector/events/event.h"
#include "collector/sources/perf/decode.h"
#include "collector/sources/rings/ring.h"
#include "collector/sources/source.h"

struct cpu_rings {
	struct ring samples;
	struct ring sideband;
};

struct open_event {
	int fd;
	uint32_t event; /* an index, or SIDEBAND_EVENT */
	uint64_t id;
	const struct cpu_rings *rings; /* of its CPU */
	struct perf_event_attr attr;
};

/* What a newer kernel offers, and an older one refuses. */
enum kernel_feature {
	FEATURE_LOST_COUNT = 1 << 0, /* read from an event */
	FEATURE_CGROUPS = 1 << 1,    /* in samples */
	FEATURE_KSYMBOLS = 1 << 2,   /* records of BPF programs and the like */
};

struct sampler_options {
	const struct event_list *events; /* must outlive the sampler */
	const cpu_vector *cpus;		 /* where to take samples; likewise */
	enum stack_method stacks;
	size_t stack_bytes;	/* 0 suits it to the rings */
	bool reports_data_maps; /* perf cannot unwind a raw file's stacks without them */
};

struct sampler {
	struct sampler_options options;
	uint64_t created; /* on CLOCK_MONOTONIC; no record is older */
	unsigned features;
	bool wants_own_ksymbols; /* the targets' loads are all that this user may hear of */
	uint32_t max_callchain;	 /* kernel.perf_event_max_stack */
	VECTOR(struct cpu_rings) rings;
	VECTOR(struct open_event) open;
	size_t ended; /* so many of those are known to have lost their threads */
	struct decoder decoder;
};

/* Makes the rings, as large as this user may. It needs sampler_deinit() after a failure too. */
MUST_CHECK struct error *sampler_init(struct sampler *sampler, struct sampler_options options);
void sampler_deinit(struct sampler *sampler);

/*
 * Asks for records of the code that the kernel generates: for any task if that is allowed, and else
 * for the targets. Call it before they are followed.
 */
MUST_CHECK struct error *sampler_attach_ksymbols(struct sampler *sampler,
						 bool *has_system_wide_ksymbols);

/*
 * Each of these opens events that report mappings and tasks, and events that take samples once they
 * are switched on. Later threads and children inherit a thread's events.
 */
MUST_CHECK struct error *sampler_attach_exec(struct sampler *sampler, int pid,
					     bool samples_at_once);
MUST_CHECK struct error *sampler_attach_thread(struct sampler *sampler, int tid,
					       bool samples_at_once);
MUST_CHECK struct error *sampler_attach_system(struct sampler *sampler, int cgroup_fd);

size_t sampler_events_per_thread(const struct sampler *sampler);

/* A thread that is just being created can miss the switch, so repeat it a little later. */
void sampler_set_enabled(struct sampler *sampler, bool is_on);

/* Whether every thread that was followed has ended, with all its descendants. */
bool sampler_all_targets_exited(struct sampler *sampler);

/* The id of one of the kernel's events that stand for `event`, which may be SIDEBAND_EVENT. */
uint64_t sampler_id_of(const struct sampler *sampler, uint32_t event);

struct event_reading {
	uint64_t running; /* the nanoseconds of CPU time for which it was counting */
	uint64_t lost;	  /* the records that it did not deliver; 0 without FEATURE_LOST_COUNT */
};

/* Covers the event's inherited copies too. */
struct event_reading sampler_read_event(const struct open_event *event);

/* The sum of `running` for the first event in the list. */
uint64_t sampler_running_time(const struct sampler *sampler);
