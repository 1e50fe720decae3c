// SPDX-License-Identifier: GPL-3.0-or-later
/* Machine code, as the LLVM export splits it into blocks and fits their counts. */
#include <elf.h>
#include <math.h>

#include "report/frequency/estimate.h"
#include "tests/fuzz/fuzzer.h"

enum {
	CODE_START = 0x1010,
	SAMPLE_BYTES = 16,
};

/* Half of the choices give no samples, and the others give from one to a billion. */
static double samples_of(uint8_t choice)
{
	return choice < 128 ? 0 : exp2(choice % 31);
}

/* The input is a byte that chooses the CPU, a pattern of samples, and the code. */
struct error *fuzz_control_flow(struct cursor input)
{
	static const uint16_t machines[] = { EM_X86_64, EM_386, EM_AARCH64 };
	uint16_t machine = machines[cursor_u8(&input) % ARRAY_COUNT(machines)];
	const uint8_t *pattern = cursor_bytes(&input, SAMPLE_BYTES);
	if (!pattern || !input.left)
		return NULL;

	CLEANUP(blocks_deinit) struct blocks blocks = { 0 };
	TRY(blocks_init(&blocks, machine));
	TRY(blocks_decode(&blocks, (struct elf_vaddr){ CODE_START }, input));

	/* No block can run more often than this. The fit adds a fraction of a sample to each. */
	double max_frequency = (double)blocks.all.count;
	for (size_t i = 0; i < blocks.instructions.count; i++) {
		blocks.instructions.items[i].samples = samples_of(pattern[i % SAMPLE_BYTES]);
		max_frequency += blocks.instructions.items[i].samples;
	}

	CLEANUP(flow_graph_deinit) struct flow_graph graph = { 0 };
	double entries;
	TRY(frequency_estimate(&blocks, &graph, &entries));
	PROMISE(entries > 0 && entries <= max_frequency);
	FOR_EACH(block, &blocks.all)
		PROMISE(block->frequency > 0 && block->frequency <= max_frequency);
	return NULL;
}
