// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/rings/sizing.h"

#include <unistd.h>

#include "collector/sources/rings/ring.h"
#include "libbase/clock.h"

/* Together these fit the 516 KiB for each CPU that the kernel grants any user by default. */
#define DEFAULT_SAMPLE_RING (256 * KIB)
#define DEFAULT_SIDEBAND_RING (128 * KIB)

#define MIN_RING (8 * KIB)
#define MAX_RING (16 * MIB)
#define MAX_TOTAL_RING_BYTES (512 * MIB)

/*
 * With BPF, a sample ring gets only the samples for which BPF's own ring has no room. Beyond this
 * many CPUs, both rings of each CPU are a quarter of their size.
 */
#define MANY_CPUS 64

#define DEFAULT_STACK_DUMP (32 * KIB)

enum {
	FLAT_SAMPLE_BYTES = 64,
	CALLCHAIN_AND_REGISTER_BYTES = 512,

	/* The ring should hold the samples of 1/10 s, in case the drain thread stalls. */
	STALLS_IN_A_SECOND = 10,

	/*
	 * A ring must hold this many samples of each dump size, or a smaller dump is used:
	 * truncating some stacks is better than losing samples.
	 */
	MIN_SAMPLES_WITH_MAX_DUMP = 64,
	MIN_SAMPLES_WITH_DEFAULT_DUMP = 4,
};

/* An event that is not a clock is assumed to occur once a nanosecond. */
uint64_t sizing_samples_per_second(const struct event_list *list)
{
	uint64_t rate = 0;
	FOR_EACH(event, &list->events) {
		const struct perf_event_attr *attr = &event->encodings.items->attr;
		const uint64_t default_max_rate = 100000;
		rate += MIN(attr->freq ? attr->sample_freq : SECOND / MAX(attr->sample_period, 1),
			    default_max_rate);
	}
	return rate;
}

/* In the ring, a stack dump always takes its full size, however little of it is used. */
static size_t sample_bytes(const struct sampler_options *options, size_t ring)
{
	if (options->stacks == STACKS_NONE)
		return FLAT_SAMPLE_BYTES;
	return FLAT_SAMPLE_BYTES + CALLCHAIN_AND_REGISTER_BYTES + sizing_stack_dump(options, ring);
}

size_t sizing_sample_ring(const struct sampler_options *options, size_t cpu_count)
{
	if (options->program)
		return DEFAULT_SAMPLE_RING / (cpu_count > MANY_CPUS ? 4 : 1);

	uint64_t wanted = sizing_samples_per_second(options->events) *
			  sample_bytes(options, MAX_RING) / STALLS_IN_A_SECOND;
	size_t size = DEFAULT_SAMPLE_RING;

	/* Samples without stacks are so small that a whole second's worth is cheap. */
	if (options->stacks == STACKS_NONE)
		wanted *= STALLS_IN_A_SECOND;
	while (size < wanted && size < MAX_RING && 2 * size * cpu_count <= MAX_TOTAL_RING_BYTES)
		size *= 2;
	return size;
}

size_t sizing_min_ring(const struct sampler_options *options)
{
	size_t min = MAX(MIN_RING, (size_t)getpagesize());
	return MAX(min, 2 * sample_bytes(options, min));
}

/* A wake-up costs as much as a dozen samples, so the largest rings have a higher watermark. */
size_t sizing_wake_bytes(size_t sample_ring)
{
	return sample_ring / (sample_ring == MAX_RING ? 2 : 4);
}

size_t sizing_sideband_ring(const struct sampler_options *options, size_t sample_ring)
{
	size_t size = sample_ring > 4 * MIB ? 4 * DEFAULT_SIDEBAND_RING
					    : MIN(sample_ring / 2, DEFAULT_SIDEBAND_RING);

	if (options->program)
		size = 2 * sample_ring;
	return MAX(size, MAX(MIN_RING, (size_t)getpagesize()));
}

size_t sizing_stack_dump(const struct sampler_options *options, size_t sample_ring)
{
	if (options->stacks == STACKS_NONE)
		return 0;
	if (options->stack_bytes)
		return MIN(options->stack_bytes, STACK_COPY_MAX_BYTES);
	if (options->stacks == STACKS_FP)
		return LEAF_STACK_DUMP;
	if (sample_ring >= MIN_SAMPLES_WITH_MAX_DUMP * STACK_COPY_MAX_BYTES)
		return STACK_COPY_MAX_BYTES;
	return MIN(DEFAULT_STACK_DUMP, sample_ring / MIN_SAMPLES_WITH_DEFAULT_DUMP);
}

size_t sizing_max_sample(size_t stack_bytes, uint32_t max_callchain)
{
	const size_t other_fields = 512;
	return other_fields + MIN(stack_bytes + max_callchain * sizeof(uint64_t), RECORD_MAX_BYTES);
}
