// SPDX-License-Identifier: GPL-3.0-or-later
/* The first byte is CPython's minor version, and the rest is its memory and its thread's stack. */
#include "tests/fuzz/fuzzer.h"
#include "tests/unit/made_python.h"

#define PAGE_BYTES (4 * KIB)

static struct error *check_stack(struct cursor captured, struct function_table *functions)
{
	const struct interpreted_stack *stack = cursor_bytes(&captured, sizeof(*stack));
	PROMISE(stack && (stack->status != INTERPRETED_INVALID || !stack->count));

	const struct interpreted_frame *frames =
		cursor_bytes(&captured, stack->count * sizeof(*frames));
	PROMISE(!captured.failed);
	TRY(runtime_cpython.interpreter->define(captured, functions));
	for (uint32_t i = 0; i < stack->count; i++) {
		const struct interpreted_function *function =
			function_table_find(functions, frames[i].function);
		PROMISE(!function ||
			interpreted_function_line(function, frames[i].position) <= INT32_MAX);
	}
	return NULL;
}

static struct error *read_threads(struct runtime_instance *instance, struct fake_memory *fake)
{
	CLEANUP(function_table_deinit) struct function_table functions = { 0 };

	for (int is_main = 0; is_main <= 1; is_main++) {
		const struct off_cpu_thread thread = { is_main, fake->start,
						       cursor_over(fake->bytes, fake->size) };
		AUTO_BUFFER struct buffer out = { 0 };
		TRY(runtime_cpython.interpreter->read(instance, &fake->memory, &thread, &out));
		TRY(check_stack(cursor_over(out.bytes.items, out.bytes.count), &functions));
	}
	return NULL;
}

struct error *fuzz_python(struct cursor input)
{
	uint32_t version = 0x030000f0 | (uint32_t)cursor_u8(&input) << 16;
	size_t size = roundup(input.left + 1, PAGE_BYTES);
	AUTO_FREE uint8_t *bytes = calloc(1, size);
	TRY_ALLOC(bytes);
	if (input.left)
		memcpy(bytes, input.at, input.left);

	struct fake_memory fake =
		fake_memory_over((struct runtime_addr){ PYTHON_BASE }, bytes, size);
	struct runtime_instance *instance;
	TRY(open_made_python(&fake, version, &instance));

	struct error *err = read_threads(instance, &fake);
	instance->destroy(instance);
	return err;
}
