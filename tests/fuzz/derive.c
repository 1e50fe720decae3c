// SPDX-License-Identifier: GPL-3.0-or-later
/* Machine code, as each CPU's decoder and the derivation of frames read it. */
#include "libstack/derive/derive.h"

#include "libstack/row_convert.h"
#include "tests/fuzz/fuzzer.h"

enum {
	CODE_START = 0x1010,
};

static size_t read_code(const void *context, struct elf_vaddr address, void *bytes, size_t size)
{
	struct cursor code = *(const struct cursor *)context;

	cursor_bytes(&code, address.value - CODE_START);
	size = MIN(size, code.left);
	if (size)
		memcpy(bytes, code.at, size);
	return size;
}

static void inspect_frame(const struct derived_frame *frame, const struct cpu *cpu)
{
	union row_builder builder = { 0 };
	const struct cfi_row *row = &builder.row;

	row_from_derived_frame(frame, cpu, &builder);
	PROMISE(row->saved_mask & REGISTER_BIT(cpu->program_counter));
	PROMISE(row->rule_count <= REGISTER_COUNT && row->operation_count <= ROW_MAX_OPERATIONS);
	PROMISE(frame->cfa.root < cpu->program_counter);
}

/* The input is a byte of choices, the offset of an instruction, and the code. */
struct error *fuzz_machine_code(struct cursor input)
{
	static const struct cpu *const cpus[] = { &cpu_x86_64, &cpu_i386, &cpu_aarch64 };
	unsigned choices = cursor_u8(&input);
	uint16_t offset = cursor_u16(&input);
	const struct code_source source = { .cpu = cpus[choices % 4 % ARRAY_COUNT(cpus)],
					    .read = read_code,
					    .context = &input };
	struct derive_query query = {
		.address = { CODE_START + offset % (input.left + 1) },
		.is_caller = choices & 4,
		.function = { { CODE_START }, choices & 8 ? input.left : 0 },
		.start = choices >> 4 & 3,
	};
	AUTO_FREE struct callee_cache *callees = calloc(1, sizeof(*callees));
	struct derived_frame frame;

	if (source.cpu->read_jit_code)
		source.cpu->read_jit_code(
			(struct jit_view){ input, offset, query.is_caller, choices & 64 });
	code_find_signal_trampoline(source, query.address);
	if (query.is_caller && !code_find_call(source, query.address, &query.address))
		return NULL;
	if (derive_frame(source, callees, &query, &frame) == DERIVED_FRAME)
		inspect_frame(&frame, source.cpu);
	return NULL;
}
