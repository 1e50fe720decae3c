// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/runtimes/runtimes.h"

#include <elf.h>

#include "libbase/text.h"

static const struct runtime *const runtimes[] = {
	&runtime_cpython, &runtime_fibers, &runtime_go, &runtime_hotspot,
	&runtime_kernel,  &runtime_libc,   &runtime_v8,
};

static struct error *attach(struct process *process, uint32_t live_tid,
			    const struct mapping *mapping)
{
	for (size_t i = 0; i < ARRAY_COUNT(runtimes); i++) {
		if (runtimes[i]->attach)
			TRY(runtimes[i]->attach(process, live_tid, mapping));
	}
	return NULL;
}

static const struct jitdump_dialect *find_dialect(const struct jitdump_header *header)
{
	for (size_t i = 0; i < ARRAY_COUNT(runtimes); i++) {
		const struct jitdump_dialect *dialect = runtimes[i]->jitdump_dialect;
		if (dialect && dialect->matches(header))
			return dialect;
	}
	return NULL;
}

static bool is_likely_runtime(const char *file_name)
{
	for (size_t i = 0; i < ARRAY_COUNT(runtimes); i++) {
		if (runtimes[i]->is_likely_in && runtimes[i]->is_likely_in(file_name))
			return true;
	}
	return false;
}

const struct process_hooks runtimes_process_hooks = {
	.on_mapping = attach,
	.is_likely_runtime = is_likely_runtime,
	.find_dialect = find_dialect,
};

static bool has_instance_of(const struct process_runtimes *process, const struct runtime *runtime)
{
	for (size_t i = 0; i < process->count; i++) {
		const struct runtime_instance *instance = process->candidates[i].instance;
		if (instance && instance->runtime == runtime)
			return true;
	}
	return false;
}

struct runtime_instance *runtimes_find_interpreter(const struct process_runtimes *process)
{
	for (size_t i = 0; process && i < process->count; i++) {
		struct runtime_instance *instance = process->candidates[i].instance;
		if (instance && instance->runtime->interpreter)
			return instance;
	}
	return NULL;
}

/* A mapping starts at a page, which may lie before its segment, but the two always overlap. */
static bool find_bias(const struct mapping *mapping, uint64_t *bias)
{
	const struct mapping_key *key = &mapping->key;
	uint64_t end = key->offset.value + (key->end.value - key->start.value);
	size_t count;
	const struct image_segment *segments = image_segments(mapping->image, &count);

	for (const struct image_segment *segment = segments; segment < segments + count;
	     segment++) {
		if (!(segment->flags & PF_X) || segment->offset.value >= end ||
		    segment->offset.value + segment->size <= key->offset.value)
			continue;
		*bias = key->start.value - key->offset.value + segment->offset.value -
			segment->address.value;
		return true;
	}
	return false;
}

struct error *runtimes_examine(struct process_runtimes *process,
			       struct runtime_candidate *candidate, bool wants_stacks)
{
	const struct mapping *mapping = candidate->mapping;
	struct runtime_target target = {
		.pid = process->memory.pid,
		.path = mapping->path,
		.machine = image_machine(mapping->image),
		.symbols = image_runtime_symbols(mapping->image),
		.memory = &process->memory.memory,
		.wants_stacks = wants_stacks,
	};

	candidate->is_examined = true;
	if (!target.symbols.count || !find_bias(mapping, &target.bias))
		return NULL;
	for (size_t i = 0; i < ARRAY_COUNT(runtimes) && !candidate->instance; i++) {
		/* Of two copies, the dynamic linker binds to the first. */
		if (!runtimes[i]->open || has_instance_of(process, runtimes[i]))
			continue;
		TRY(runtimes[i]->open(&target, &candidate->instance));
		if (candidate->instance)
			candidate->instance->runtime = runtimes[i];
	}
	return NULL;
}

bool runtimes_may_need_sync(const struct runtime_candidate *candidate)
{
	if (candidate->is_examined)
		return candidate->instance && candidate->instance->runtime->sync;

	const char *name = text_base_name(candidate->mapping->path);
	for (size_t i = 0; i < ARRAY_COUNT(runtimes); i++) {
		if (runtimes[i]->sync && runtimes[i]->is_likely_in &&
		    runtimes[i]->is_likely_in(name))
			return true;
	}
	return false;
}

struct error *runtimes_sync(const struct process_runtimes *process, struct sample_span span)
{
	for (size_t i = 0; i < process->count; i++) {
		struct runtime_instance *instance = process->candidates[i].instance;
		if (instance && instance->runtime->sync)
			TRY(instance->runtime->sync(instance, span));
	}
	return NULL;
}

struct error *runtimes_describe_code(const struct process_runtimes *process,
				     struct code_query query, struct code_answer *answer,
				     struct runtime_instance **owner)
{
	*answer = (struct code_answer){ 0 };
	*owner = NULL;
	for (size_t i = 0; i < process->count && !*owner; i++) {
		struct runtime_instance *instance = process->candidates[i].instance;
		if (instance && instance->runtime->describe_code)
			TRY(instance->runtime->describe_code(instance, query, answer));
		if (answer->frame || answer->is_gone)
			*owner = instance;
	}
	return NULL;
}

enum image_language runtimes_probe_language(const struct image *image)
{
	for (size_t i = 0; i < ARRAY_COUNT(runtimes); i++) {
		if (runtimes[i]->probe && runtimes[i]->probe(image))
			return runtimes[i]->language;
	}
	return LANGUAGE_OTHER;
}

enum function_kind runtimes_classify_function(const char *name)
{
	enum function_kind kind = FUNCTION_ORDINARY;

	for (size_t i = 0; i < ARRAY_COUNT(runtimes) && kind == FUNCTION_ORDINARY; i++) {
		if (runtimes[i]->classify_function)
			kind = runtimes[i]->classify_function(name);
	}
	return kind;
}

struct jit_hints runtimes_describe_jit_code(const struct jit_code *code, const struct cpu *cpu)
{
	struct jit_hints hints = { 0 };

	for (size_t i = 0; i < ARRAY_COUNT(runtimes); i++) {
		if (runtimes[i]->describe_jit_code)
			runtimes[i]->describe_jit_code(code, cpu, &hints);
	}
	return hints;
}

bool runtimes_name_ends_stack(const char *name)
{
	enum function_kind kind = runtimes_classify_function(name);
	return kind == FUNCTION_ENTRY || kind == FUNCTION_OUTERMOST ||
	       kind == FUNCTION_LIKELY_OUTERMOST || kind == FUNCTION_FIBER_ENTRY;
}
