// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/snapshot.h"

#include "collector/pipeline/record.h"

void snapshot_to_sample(const struct snapshot *snapshot, struct sample *sample)
{
	sample->has_stack = true;
	sample->stack_was_dropped = snapshot->stack_was_dropped;
	sample->chain = cursor_over(snapshot->bytes, snapshot->chain_bytes);
	sample_locate_wait(sample, (struct runtime_addr){ snapshot->program_counter });
	if (!snapshot->word_size)
		return;
	sample->word_size = snapshot->word_size;
	sample->register_mask = snapshot->register_mask;
	sample->registers = cursor_over(snapshot->registers, sizeof(snapshot->registers));
	sample->stack = cursor_over(snapshot->bytes + snapshot->chain_bytes, snapshot->stack_bytes);
}

void snapshot_shrink(struct snapshot **snapshot, size_t stack_bytes)
{
	if (stack_bytes >= (*snapshot)->stack_bytes)
		return;
	(*snapshot)->stack_bytes = stack_bytes;

	struct snapshot *smaller = realloc(*snapshot, snapshot_size(*snapshot));
	if (smaller)
		*snapshot = smaller;
}
