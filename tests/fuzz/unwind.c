// SPDX-License-Identifier: GPL-3.0-or-later
/* ELF files, their unwind data, and the expressions in it. */
#include <elf.h>

#include "libimage/image.h"
#include "libstack/cfi.h"
#include "libstack/expression.h"
#include "tests/fuzz/fuzzer.h"

enum {
	STACK = 0x40,
	PLACES = 32,
	CODE_BYTES = 0x2000,
};

/* The input serves as the stack too. */
static void evaluate(struct expression expression, const struct cpu *cpu, struct cursor input)
{
	struct thread_state state = { .cpu = cpu, .stack = { { STACK }, input } };
	uint64_t result;

	for (unsigned number = 1; number < REGISTER_COUNT; number++)
		registers_set(&state.registers, (uint8_t)number, STACK + number);
	PROMISE(expression_evaluate(expression, &state, STACK, &result) <= OUTCOME_INVALID);
}

static const struct cpu *choose_cpu(struct cursor *input)
{
	return cursor_u8(input) % 2 ? &cpu_i386 : &cpu_x86_64;
}

struct error *fuzz_expression(struct cursor input)
{
	const struct cpu *cpu = choose_cpu(&input);
	AUTO_VECTOR VECTOR(struct operation) operations = { 0 };

	for (struct cursor in = input; in.left && operations.count < RULE_MAX_OPERATIONS;) {
		struct operation operation = { .position = (uint32_t)(input.left - in.left) };
		operation.code = cursor_u8(&in);
		operation.operand = (uint64_t)cursor_sleb(&in);
		operation.second_operand = (uint64_t)cursor_sleb(&in);
		TRY(vector_push(&operations, operation));
	}
	if (operations.count)
		evaluate((struct expression){ operations.items, operations.count }, cpu, input);
	return NULL;
}

/* The section alone, so that every mutation lands in it. It lies just after its code. */
struct error *fuzz_eh_frame(struct cursor input)
{
	const struct cpu *cpu = choose_cpu(&input);
	CLEANUP(cfi_close) struct cfi cfi = { 0 };

	TRY(cfi_open_bytes(&cfi, cpu, input, (struct elf_vaddr){ CODE_BYTES }));
	for (uint64_t address = 0; address < CODE_BYTES; address += 61) {
		union row_builder draft = { 0 };
		if (cfi_decode(&cfi, cpu, (struct elf_vaddr){ address }, &draft))
			evaluate((struct expression){ draft.row.operations,
						      draft.row.operation_count },
				 cpu, input);
	}
	return NULL;
}

static struct error *inspect(struct image *image)
{
	size_t count;
	const struct image_segment *segments = image_segments(image, &count);

	TRY(image_load(image));
	for (const struct image_segment *segment = segments; segment < segments + count;
	     segment++) {
		for (uint64_t place = 0; segment->flags & PF_X && place < PLACES; place++) {
			struct elf_vaddr address = { segment->address.value +
						     segment->size / PLACES * place };
			struct image_function function;
			if (image_find_function(image, address, &function))
				PROMISE(address.value - function.start.value < function.size);

			const struct cfi_row *row;
			TRY(image_find_row(image, address, place % 2, &row));
		}
	}
	return NULL;
}

/* Once a file is taken for an image, any error would end a recording. */
struct error *fuzz_elf(struct cursor input)
{
	AUTO_FUZZ_FILE struct fuzz_file file = fuzz_file_of(input);
	struct image *image;

	TRY(image_create(file_take(&file.fd), (struct image_origin){ .path = "/fuzz" }, &image));
	PROMISE(!inspect(image));
	image_unref(image);
	return NULL;
}
