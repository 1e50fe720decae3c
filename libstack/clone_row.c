// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/clone_row.h"

#include "libstack/derive/returns.h"
#include "libstack/image_code.h"

enum {
	SYSTEM_CALL_MAX_BYTES = 4,

	/* From the system call to the call of the thread's function. */
	START_MAX_INSTRUCTIONS = 256,
};

static bool follows_system_call(struct analysis *analysis, struct elf_vaddr address)
{
	uint8_t alignment = analysis->cpu->instruction_alignment;

	for (uint64_t size = alignment; size <= SYSTEM_CALL_MAX_BYTES; size += alignment) {
		struct instruction instruction;
		if (code_reader_decode(&analysis->reader,
				       (struct elf_vaddr){ address.value - size }, &instruction) &&
		    instruction.size == size && instruction.flow == FLOW_SYSTEM_CALL)
			return true;
	}
	return false;
}

/* A new thread clears the frame pointer, and then calls its function through a pointer. */
static bool leads_to_thread_start(struct analysis *analysis, struct elf_vaddr address)
{
	struct search search;

	analysis_start_search(analysis, &search, address, (struct code_range){ 0 });
	while (search_next(&search) && !search.path.cost) {
		struct value frame_pointer =
			search.path.state.registers[analysis->cpu->frame_pointer];
		if (search.instruction.flow == FLOW_INDIRECT_CALL &&
		    value_equals(frame_pointer, value_of_root(ROOT_CONSTANT)))
			return true;
	}
	return false;
}

void clone_row_mark(const struct image *image, struct elf_vaddr address, struct cfi_row *row)
{
	struct analysis analysis;

	analysis_init(&analysis, image_code_source(image), NULL);
	analysis.budget = START_MAX_INSTRUCTIONS;

	/* An ordinary function would have saved the frame pointer that it goes on to clear. */
	row->follows_clone = row->same_value_mask & REGISTER_BIT(analysis.cpu->frame_pointer) &&
			     follows_system_call(&analysis, address) &&
			     leads_to_thread_start(&analysis, address);
}

bool clone_row_is_new_thread(const struct cfi_row *row, const struct thread_state *state)
{
	uint64_t result;

	return row->follows_clone &&
	       registers_get(&state->registers, state->cpu->system_call_result, &result) &&
	       result == 0;
}
