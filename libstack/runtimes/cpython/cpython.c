// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/runtimes/cpython/cpython.h"

#include "libbase/text.h"
#include "libstack/runtimes/cpython/definitions.h"
#include "libstack/runtimes/cpython/layout.h"
#include "libstack/runtimes/cpython/reader.h"
#include "libstack/runtimes/cpython/trampolines.h"

#define LOOP_FUNCTION "_PyEval_EvalFrameDefault"

struct cpython {
	struct runtime_instance instance;
	struct python_layout layout;
	struct frame_reader *reader; /* NULL until it is needed */
	struct runtime_addr loop_start;
	uint64_t loop_size;	  /* of its code; 0 if it has no symbol */
	uint64_t loop_frame_size; /* on the stack; 0 until it has been seen */
};

/* Such as "python", "python3.12" and "libpython3.12.so.1.0", but not "python_extension.so". */
static bool is_likely_in(const char *file_name)
{
	if (text_starts_with(file_name, "lib"))
		file_name += strlen("lib");
	if (!text_starts_with(file_name, "python"))
		return false;

	char next = file_name[strlen("python")];
	return !next || (next >= '0' && next <= '9');
}

static void destroy(struct runtime_instance *instance)
{
	frame_reader_destroy(((struct cpython *)instance)->reader);
	free(instance);
}

static struct error *open_cpython(const struct runtime_target *target,
				  struct runtime_instance **instance)
{
	const struct runtime_symbol *loop = runtime_symbols_find(target->symbols, LOOP_FUNCTION);
	bool is_python = loop || runtime_symbols_find(target->symbols, "_PyRuntime") ||
			 runtime_symbols_find(target->symbols, "PyEval_EvalFrameEx");
	if (!is_python || !target->wants_stacks)
		return NULL;

	struct cpython found = { .instance.destroy = destroy };
	TRY(error_context(python_layout_init(&found.layout, target),
			  "the Python functions of %s are not shown", target->path));
	if (loop) {
		found.loop_start = runtime_target_address(target, loop);
		found.loop_size = loop->size;
	}

	struct cpython *python = malloc(sizeof(*python));
	TRY_ALLOC(python);
	*python = found;
	*instance = &python->instance;
	return NULL;
}

const struct python_layout *cpython_layout(const struct runtime_instance *instance)
{
	return instance->runtime == &runtime_cpython ? &((const struct cpython *)instance)->layout
						     : NULL;
}

static struct error *create_reader(const struct runtime_instance *instance,
				   struct frame_reader **reader)
{
	return python_reader_create(cpython_layout(instance), reader);
}

static struct error *read_frames(struct runtime_instance *instance, struct remote_memory *memory,
				 const struct off_cpu_thread *thread, struct buffer *out)
{
	struct cpython *python = (struct cpython *)instance;

	if (!python->reader)
		TRY(python_reader_create(&python->layout, &python->reader));
	TRY_ALLOC(python->reader);
	return python->reader->read(python->reader, memory, thread, out);
}

/* The loop's .cold part has no name in a stripped file, but its frame has the same size. */
static enum loop_match match_loop(struct runtime_instance *instance,
				  const struct native_frame *frame)
{
	struct cpython *python = (struct cpython *)instance;

	if (frame->address.value - python->loop_start.value < python->loop_size) {
		if (frame->is_caller && frame->size)
			python->loop_frame_size = frame->size;
		return LOOP_YES;
	}
	if (*frame->function)
		return text_starts_with(frame->function, LOOP_FUNCTION) ? LOOP_YES : LOOP_NO;
	return frame->size && frame->size == python->loop_frame_size ? LOOP_MAYBE : LOOP_NO;
}

static const struct interpreter interpreter = {
	.language = "Python",
	.name_pattern = PYTHON_NAME_PREFIX "*",
	.unknown_function = PYTHON_NAME_PREFIX "[unknown]",
	.read = read_frames,
	.create_reader = create_reader,
	.match_loop = match_loop,
	.define = python_define_packed,
};

const struct runtime runtime_cpython = {
	.is_likely_in = is_likely_in,
	.open = open_cpython,
	.interpreter = &interpreter,
	.describe_jit_code = python_describe_trampoline,
};
