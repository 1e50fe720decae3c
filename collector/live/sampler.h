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
	bool is_sideband;
};

/* What a newer kernel offers, and an older one refuses. */
enum kernel_feature {
	FEATURE_BUILD_IDS = 1 << 0,  /* in mapping records */
	FEATURE_LOST_COUNT = 1 << 1, /* read from an event */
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
	enum stack_method stacks;
	size_t stack_bytes; /* 0 suits it to the rings */
};

struct sampler {
	struct sampler_options options;
	unsigned features;
	VECTOR(struct cpu_rings) rings;
	VECTOR(struct open_event) open;
	struct decoder decoder;
};

struct losses {
	uint64_t samples;
	uint64_t records;
};

/* Makes the rings, as large as this user may. It needs sampler_deinit() after a failure too. */
MUST_CHECK struct error *sampler_init(struct sampler *sampler, struct sampler_options options);
void sampler_deinit(struct sampler *sampler);

/* Samples the process from its next exec on, with all the threads and children that it makes. */
MUST_CHECK struct error *sampler_follow_exec(struct sampler *sampler, int pid);

void sampler_stop(struct sampler *sampler);

/*
 * The kernel's own count of what it did not deliver, or zeroes if it keeps none. Beyond the losses
 * that the rings told of, it holds those at the very end, and timer ticks that came too late.
 */
struct losses sampler_losses(const struct sampler *sampler);

/* Once the drain has stopped: whether samples may have been dropped that no ring told of. */
bool sampler_may_hide_loss(const struct sampler *sampler);
