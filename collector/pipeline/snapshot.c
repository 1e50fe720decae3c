// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/snapshot.h"

#include "collector/pipeline/record.h"

void snapshot_set_registers(struct snapshot *snapshot, const struct cpu *cpu,
			    const struct registers *registers)
{
	size_t count = 0;

	snapshot->word_size = cpu->word_size;
	snapshot->program_counter = registers->values[cpu->program_counter];
	for (size_t number = 0; number < cpu->perf_count; number++) {
		if (!registers_get(registers, cpu->from_perf[number], &snapshot->registers[count]))
			continue;
		snapshot->register_mask |= UINT64_C(1) << number;
		count++;
	}
}

static uint8_t *append(uint8_t *to, struct cursor part)
{
	return part.left ? mempcpy(to, part.at, part.left) : to;
}

struct snapshot *snapshot_create(const struct snapshot *header, struct snapshot_parts parts)
{
	struct snapshot *snapshot = malloc(sizeof(*snapshot) + parts.chain.left +
					   parts.interpreted.left + parts.stack.left);
	if (!snapshot)
		return NULL;

	*snapshot = *header;
	snapshot->chain_bytes = parts.chain.left;
	snapshot->interpreted_bytes = parts.interpreted.left;
	snapshot->stack_bytes = parts.stack.left;
	append(append(append(snapshot->bytes, parts.chain), parts.interpreted), parts.stack);
	return snapshot;
}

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
	sample->interpreted =
		cursor_over(snapshot->bytes + snapshot->chain_bytes, snapshot->interpreted_bytes);
	sample->stack = cursor_over(sample->interpreted.at + snapshot->interpreted_bytes,
				    snapshot->stack_bytes);
}

void snapshot_shrink(struct snapshot **snapshot, size_t stack_bytes)
{
	(*snapshot)->stack_bytes = MIN((*snapshot)->stack_bytes, stack_bytes);

	struct snapshot *smaller = realloc(*snapshot, snapshot_size(*snapshot));
	if (smaller)
		*snapshot = smaller;
}
