// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * What hotbin knows about a language runtime, or about any other code whose frames need special
 * treatment. Every hook may be NULL. To add a runtime:
 *
 * 1. Write libstack/runtimes/NAME.c, which defines a `struct runtime` with the hooks that it
 *    needs, and list it in libstack/local.mk.
 * 2. Declare it below, and add it to the table in runtimes.c.
 * 3. If it reads the running process, list the symbols that it needs in
 *    libimage/runtimes/symbol_collector.c, and keep its state in the instance that `open` creates.
 * 4. Test it with the real runtime under tests/live, and with made-up records for exact answers.
 *
 * Names, code, records and memory all come from the profiled program, so none can be trusted.
 */
#pragma once

#include "libimage/image.h"
#include "libmaps/jit/dialect.h"
#include "libmaps/process.h"
#include "libsession/profile.h"
#include "libstack/arch/cpu.h"
#include "libstack/runtimes/interpreter.h"
#include "libstack/runtimes/runtime_frame.h"

/* What a function's name says about its frame, beyond its unwind data. */
enum function_kind {
	FUNCTION_ORDINARY,
	FUNCTION_ENTRY,		   /* its callers are only start-up code, as with main() */
	FUNCTION_OUTERMOST,	   /* a stack ends here, whatever the unwind data says */
	FUNCTION_LIKELY_OUTERMOST, /* the same, but only in imports that have just names */
	FUNCTION_FIBER_ENTRY,	   /* the stack of a fiber or a coroutine ends here */
	FUNCTION_SWITCHES_STACK,   /* its caller is on another stack, so its unwind data is wrong */
	FUNCTION_LAZY_FRAME, /* it sets up a frame pointer, but only on paths that use the stack */
};

/* What is known about a runtime's JIT code, beyond what its perf map or jitdump says. */
struct jit_hints {
	struct cursor known_bytes; /* the machine code, for when no jitdump has it */
	bool has_wrong_unwind_record;
	bool may_call_for_prologue; /* it may call a stub that sets up the frame pointer */
};

/* An image in a live process. What these point to outlives any instance that is opened for it. */
struct runtime_target {
	uint32_t pid;
	const char *path;
	uint16_t machine; /* ELF's e_machine */
	struct runtime_symbols symbols;
	uint64_t bias; /* a symbol's runtime address, less its ELF address */
	struct remote_memory *memory;
	bool wants_stacks;
};

static inline struct runtime_addr runtime_target_address(const struct runtime_target *target,
							 const struct runtime_symbol *symbol)
{
	return (struct runtime_addr){ symbol->address.value + target->bias };
}

struct runtime {
	/* Probe: whether a loaded image is a program in `language`, which sessions record. */
	bool (*probe)(const struct image *image);
	enum image_language language;

	/* Attach: called for each executable mapping of each process; see struct process_hooks. */
	struct error *(*attach)(struct process *process, uint32_t live_tid,
				const struct mapping *mapping);

	/*
	 * Open: called once for a live process's program, and for each library whose file name is
	 * likely. It leaves *instance NULL if the image does not hold this runtime, and otherwise
	 * sets the instance's `destroy`. If the runtime is there but cannot be read, the error says
	 * why, and becomes a note in the session.
	 */
	bool (*is_likely_in)(const char *file_name);
	struct error *(*open)(const struct runtime_target *target,
			      struct runtime_instance **instance);

	/* For a runtime whose frames are on the heap. */
	const struct interpreter *interpreter;

	/*
	 * Read: for a runtime whose generated code has its frames on the stack, and describes
	 * itself in memory. The hooks come long after the sample, and must answer for the sample's
	 * time.
	 *
	 * `sync` is called before each sample, as soon as a running process is attached to, and
	 * every so often. It takes note of the process's state, unless it has done so since the
	 * span's end. `describe_code` may be asked about any address of that sample. `step` is
	 * called for a frame that it has described, if the sample has registers.
	 */
	struct error *(*sync)(struct runtime_instance *instance, struct sample_span span);
	struct error *(*describe_code)(struct runtime_instance *instance, struct code_query query,
				       struct code_answer *answer);
	struct error *(*step)(struct runtime_instance *instance, struct code_query query,
			      const struct thread_state *state, struct runtime_step *result);

	/* Step: these help the unwinder through an ELF function, and through JIT code. */
	enum function_kind (*classify_function)(const char *name);
	void (*describe_jit_code)(const struct jit_code *code, const struct cpu *cpu,
				  struct jit_hints *hints);

	/* Describe: how to get a frame's source position from the runtime's jitdumps. */
	const struct jitdump_dialect *jitdump_dialect;
};

extern const struct runtime runtime_cpython;
extern const struct runtime runtime_fibers;
extern const struct runtime runtime_go;
extern const struct runtime runtime_hotspot;
extern const struct runtime runtime_kernel;
extern const struct runtime runtime_libc;
extern const struct runtime runtime_v8;

/* A row of a table for classify_function(). */
struct known_function {
	const char *name;
	enum function_kind kind;
};
