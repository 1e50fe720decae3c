// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/stack_tops.h"

#include "libstack/arch/cpus.h"

enum {
	ADDRESS_BITS = 48, /* aarch64 uses them all */
	HASHED_BYTES = 32,
	PREFETCHED_BYTES = 512,
};

#define ADDRESS_MASK ((UINT64_C(1) << ADDRESS_BITS) - 1)

/* Packs `top` with a hash of the bytes there. Returns 0 if the dump does not reach that far. */
static uint64_t pack_entry(struct stack_copy stack, uint64_t top)
{
	cursor_bytes(&stack.bytes, top - stack.start.value);
	const void *bytes = cursor_bytes(&stack.bytes, HASHED_BYTES);
	return bytes && top <= ADDRESS_MASK ? XXH3_64bits(bytes, HASHED_BYTES) << ADDRESS_BITS | top
					    : 0;
}

void stack_tops_learn(struct stack_tops *tops, uint32_t tid, struct stack_copy stack,
		      uint64_t stack_pointer)
{
	if (stack_pointer - stack.start.value + HASHED_BYTES == stack.bytes.left)
		return; /* the dump was cut at this top already */

	_Atomic uint64_t *slot = &tops->by_thread[tid % ARRAY_COUNT(tops->by_thread)];
	uint64_t top = pack_entry(stack, stack_pointer);

	/* Avoid needless stores, which would invalidate the drain thread's cache line. */
	if (top != atomic_load_explicit(slot, memory_order_relaxed))
		atomic_store_explicit(slot, top, memory_order_relaxed);
}

static uint64_t stack_pointer_of(const struct sample *sample)
{
	const struct cpu *cpu = cpu_native();
	struct cursor values = sample->registers;

	for (size_t number = 0; cpu && number < cpu->perf_count; number++) {
		uint64_t value = sample->register_mask >> number & 1 ? cursor_u64(&values) : 0;
		if (cpu->from_perf[number] == cpu->stack_pointer)
			return value;
	}
	return 0;
}

size_t stack_tops_needed(const struct stack_tops *tops, const struct record *sample)
{
	const _Atomic uint64_t *slot =
		&tops->by_thread[sample->ids.tid % ARRAY_COUNT(tops->by_thread)];
	uint64_t known = atomic_load_explicit(slot, memory_order_relaxed);
	struct stack_copy stack = { { stack_pointer_of(&sample->sample) -
				      sample->sample.bytes_below_sp },
				    sample->sample.stack };
	uint64_t top = known & ADDRESS_MASK;

	/* The caller will copy these bytes, and their cache misses can overlap with the top's. */
	for (size_t at = 0; at < MIN(stack.bytes.left, PREFETCHED_BYTES); at += CACHE_LINE)
		__builtin_prefetch(stack.bytes.at + at);
	if (!known || pack_entry(stack, top) != known)
		return stack.bytes.left;
	return (size_t)(top - stack.start.value) + HASHED_BYTES;
}
