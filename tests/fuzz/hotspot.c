// SPDX-License-Identifier: GPL-3.0-or-later

/*
 * The input is a list of commands for a made-up JVM, of four bytes each: change a byte of its
 * memory, or walk its stack from an address. So the memory also changes between the reads.
 */
#include "libbase/clock.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/unit/made_jvm.h"

enum {
	MAX_FRAMES = 64
};

enum command {
	COMMAND_PUT_BYTE,
	COMMAND_PUT_POINTER, /* the operand is its offset, in units of 8 bytes, from where it lies
			      */
	COMMAND_PUT_RETURN_ADDRESS,
	COMMAND_WALK, /* the operand is the offset of the stack pointer */
	COMMAND_COUNT,
};

static void inspect(const struct runtime_frame *frame)
{
	PROMISE(*frame->function && frame->address.value - frame->start.value < frame->size);
	PROMISE(!frame->code.left || frame->code.left == frame->size);
	for (size_t i = 0; i < frame->depth; i++)
		PROMISE(frame->positions[i].file);
}

static struct error *walk(struct runtime_instance *instance, struct thread_state *thread)
{
	const uint64_t *registers = thread->registers.values;
	struct code_query query = { .time = clock_now(CLOCK_MONOTONIC) };

	TRY(runtime_hotspot.sync(instance, (struct sample_span){ query.time, query.time }));
	for (size_t i = 0; i < MAX_FRAMES; i++, query.is_caller = true) {
		struct code_answer answer = { 0 };
		struct runtime_step step;

		query.address.value = registers[cpu_x86_64.program_counter] - query.is_caller;
		TRY(runtime_hotspot.describe_code(instance, query, &answer));
		if (!answer.frame)
			break;
		inspect(answer.frame);
		TRY(runtime_hotspot.step(instance, query, thread, &step));
		if (step.frame)
			inspect(step.frame);
		if (step.outcome != STEP_FOUND_CALLER)
			break;
		PROMISE(step.caller.values[cpu_x86_64.stack_pointer] >=
			registers[cpu_x86_64.stack_pointer] + query.is_caller);
		thread->registers = step.caller;
	}
	return NULL;
}

static struct error *obey(struct made_jvm *jvm, struct runtime_instance *instance,
			  struct cursor *input)
{
	enum command command = cursor_u8(input) % COMMAND_COUNT;
	size_t at = cursor_u16(input) % (JVM_BYTES - sizeof(uint64_t));
	uint8_t operand = cursor_u8(input);

	if (command == COMMAND_PUT_BYTE) {
		jvm->bytes[at] = operand;
	} else if (command == COMMAND_PUT_POINTER) {
		jvm_put(jvm, at, JVM_BASE + at + (uint64_t)(int8_t)operand * sizeof(uint64_t));
	} else if (command == COMMAND_PUT_RETURN_ADDRESS) {
		jvm_put(jvm, JVM_STACK + operand, JVM_BASE + at);
	} else {
		struct thread_state thread = made_jvm_thread(jvm, JVM_BASE + at, operand, 0x80);
		return walk(instance, &thread);
	}
	return NULL;
}

struct error *fuzz_hotspot(struct cursor input)
{
	AUTO_FREE struct made_jvm *jvm = calloc(1, sizeof(*jvm));
	struct runtime_instance *instance = NULL;
	struct error *err = NULL;

	TRY_ALLOC(jvm);
	made_jvm_init(jvm);
	TRY(made_jvm_open(jvm, &instance));
	while (input.left && !err)
		err = obey(jvm, instance, &input);
	made_jvm_close(instance);
	return err;
}
