// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/runtimes/runtimes.h"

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

const struct process_hooks runtimes_process_hooks = {
	.on_mapping = attach,
	.find_dialect = find_dialect,
};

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
