// SPDX-License-Identifier: GPL-3.0-or-later

/* The HotSpot JVM. Its frames are in the stack dump, and its code is read later: see reclaim.h. */
#include "libstack/runtimes/runtime.h"
#include "libbase/clock.h"
#include "libbase/text.h"
#include "libstack/runtimes/hotspot/frames.h"
#include "libstack/runtimes/hotspot/options.h"
#include "libstack/runtimes/hotspot/sites.h"

/* A library that is still being initialized looks damaged, so a failure must last this long. */
#define START_TIMEOUT (500 * MILLISECOND)

enum reader_state {
	READER_WAITING, /* for the JVM to start */
	READER_READY,
	READER_FAILED,
	READER_TOO_LATE, /* the process had exited, as the children that a JVM forks often have */
};

struct hotspot {
	struct runtime_instance instance;
	const char *path;
	enum reader_state state;
	uint64_t last_attempt;
	uint64_t first_failure;
	bool has_reported_damage;
	struct vm vm;
};

static bool is_likely_in(const char *file_name)
{
	return strcmp(file_name, "libjvm.so") == 0;
}

/*
 * Unless it is told otherwise, compiled code uses the frame pointer as a general register. Where
 * the JVM cannot be read, following that would invent callers.
 */
static struct error *attach(struct process *process, uint32_t live_tid,
			    const struct mapping *mapping)
{
	if (!is_likely_in(text_base_name(mapping->path)))
		return NULL;

	bool keeps_frame_pointers = false;
	if (live_tid)
		TRY(hotspot_read_frame_pointer_option(live_tid, &keeps_frame_pointers));
	process->jit_omits_frame_pointers = !keeps_frame_pointers;
	return NULL;
}

/* It names no process, so that a build which starts many JVMs gets one line. */
static struct error *explain(const char *path, struct error *cause)
{
	return error_context(cause, "cannot read the Java frames of a JVM that uses %s", path);
}

static void destroy(struct runtime_instance *instance)
{
	struct hotspot *jvm = (struct hotspot *)instance;

	vm_clear_cache(&jvm->vm);
	free(jvm);
}

static struct error *open_jvm(const struct runtime_target *target,
			      struct runtime_instance **instance)
{
	if (!runtime_symbols_find(target->symbols, "gHotSpotVMStructs"))
		return NULL;

	const struct hotspot_abi *abi = hotspot_abi_of_machine(target->machine);
	if (!abi)
		return explain(
			target->path,
			error_new("on this kind of CPU, only the agent of --jit names them"));

	struct hotspot *jvm = calloc(1, sizeof(*jvm));
	TRY_ALLOC(jvm);
	jvm->instance.destroy = destroy;
	jvm->path = target->path;
	jvm->vm.library = (struct hotspot_library){ target->memory, target->symbols, target->bias };
	jvm->vm.abi = abi;
	*instance = &jvm->instance;
	return NULL;
}

static struct error *give_up(struct hotspot *jvm, struct error *cause)
{
	jvm->state = READER_FAILED;
	return runtime_instance_set_problem(&jvm->instance, explain(jvm->path, cause));
}

static struct error *start(struct hotspot *jvm)
{
	const struct remote_memory *memory = jvm->vm.library.memory;
	bool is_started;

	jvm->last_attempt = clock_now(CLOCK_MONOTONIC);
	struct error *err = vm_start(&jvm->vm, &is_started);
	if (is_started) {
		jvm->state = READER_READY;
		return NULL;
	}
	if (memory->has_exited) {
		jvm->state = READER_TOO_LATE;
		return error_ignore_unless_oom(err);
	}
	if (memory->was_denied) {
		TRY(error_ignore_unless_oom(err));
		return give_up(jvm, error_new("this user may not read its memory; root may"));
	}
	if (!err)
		return NULL;
	if (!jvm->first_failure)
		jvm->first_failure = jvm->last_attempt;
	if (jvm->vm.is_initialized || jvm->last_attempt > jvm->first_failure + START_TIMEOUT)
		return give_up(jvm, err);
	return error_ignore_unless_oom(err);
}

static struct error *sync_jvm(struct runtime_instance *instance, struct sample_span span)
{
	struct hotspot *jvm = (struct hotspot *)instance;
	struct vm *vm = &jvm->vm;

	vm->sample = span;
	if (jvm->state == READER_WAITING && jvm->last_attempt < span.time)
		TRY(start(jvm));
	if (jvm->state != READER_READY)
		return NULL;
	if (vm->cache.bytes > VM_CACHE_BYTES)
		vm_clear_cache(vm);
	if (vm->watch.polled_at >= span.time ||
	    reclaim_watch_poll(&vm->watch, vm->library.memory) || !vm->library.memory->was_denied)
		return NULL;
	return give_up(jvm, error_new("this user may no longer read its memory; root may"));
}

static struct error *check_memory(struct vm *vm)
{
	bool lacked_memory = vm->lacks_memory;

	vm->lacks_memory = false;
	return lacked_memory ? error_no_memory() : NULL;
}

/* A sampled instruction must be in a blob, unless that may have been freed since. */
static struct error *check_for_damage(struct hotspot *jvm, struct code_query query)
{
	struct vm *vm = &jvm->vm;

	if (jvm->has_reported_damage || query.is_caller ||
	    !reclaim_watch_poll(&vm->watch, vm->library.memory) ||
	    query.time < reclaim_code_safe_since(&vm->watch))
		return NULL;
	jvm->has_reported_damage = true;
	return runtime_instance_set_problem(
		&jvm->instance, error_new("some Java frames are missing, because the code "
					  "cache of a JVM that uses %s failed a check",
					  jvm->path));
}

static struct error *describe_code(struct runtime_instance *instance, struct code_query query,
				   struct code_answer *answer)
{
	struct hotspot *jvm = (struct hotspot *)instance;
	struct vm *vm = &jvm->vm;

	answer->is_gone = jvm->state == READER_TOO_LATE;
	if (jvm->state != READER_READY || !vm_find_heap(vm, query.address.value))
		return NULL;

	struct blob *blob = blob_find(vm, query.address.value, query.time);
	if (blob) {
		blob->last_ran = MAX(blob->last_ran, query.time);
		answer->frame = site_describe(vm, blob, query, 0);
	}
	answer->is_gone = !answer->frame;
	TRY(check_memory(vm));
	return answer->is_gone ? check_for_damage(jvm, query) : NULL;
}

static struct error *step_frame(struct runtime_instance *instance, struct code_query query,
				const struct thread_state *state, struct runtime_step *result)
{
	struct vm *vm = &((struct hotspot *)instance)->vm;
	const struct step step = {
		{ vm, blob_find(vm, query.address.value, query.time) }, state, query, result
	};

	result->outcome = STEP_FAILED;
	result->frame = NULL;
	if (!step.code.blob || state->cpu != vm->abi->cpu)
		return check_memory(vm);
	if (step.code.blob->kind == BLOB_INTERPRETER)
		step_over_interpreter(&step);
	else
		step_over_compiled_code(&step);
	return check_memory(vm);
}

const struct runtime runtime_hotspot = {
	.attach = attach,
	.is_likely_in = is_likely_in,
	.open = open_jvm,
	.sync = sync_jvm,
	.describe_code = describe_code,
	.step = step_frame,
};
