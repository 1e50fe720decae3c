// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Names for the running kernel's code. Reading /proc/kallsyms takes over 50 ms, so it is done in
 * the background, and the kernel's own symbols are cached for the rest of the boot in a private
 * file.
 */
#pragma once

#include "libimage/image.h"
#include "libmaps/kernel/ksymbols.h"

/* NULL members mean the real thing. Tests give made-up ones. */
struct kernel_paths {
	const char *proc;
	const char *sys;
	const char *cache;   /* a directory */
	const char *modules; /* the directory with modules.dep */
};

/* Where a kernel address lies. Its strings last until the next call on the kernel. */
struct kernel_location {
	bool is_module;
	const char *image; /* "[kernel]", a module's path, "[MODULE]" or the like of "[bpf]" */
	struct build_id build_id;
	enum cause_code cause;
	const char *problem; /* why there is no name, as a clause that can follow "IMAGE: " */

	/* With the boot's random offset taken out, so that sessions from several boots add up. */
	struct elf_vaddr address;
	struct image_function function; /* all zeroes if none is known */
};

static inline void kernel_location_set_cause(struct kernel_location *location,
					     enum cause_code cause, const char *problem)
{
	location->cause = cause;
	location->problem = problem;
}

struct kernel;

/* Returns at once. Destroying waits until a cold cache has been filled for the next run. */
MUST_CHECK struct error *kernel_create(struct kernel_paths paths, struct kernel **kernel);
void kernel_destroy(struct kernel *kernel);

/* Takes names and sizes from the kernel's ELF file. Fails, with the reason, for any other. */
MUST_CHECK struct error *kernel_use_vmlinux(struct kernel *kernel, const char *path);

/* Looks which modules are loaded. Call it about once a second. */
MUST_CHECK struct error *kernel_watch(struct kernel *kernel);

/* Where the records of generated code go. */
struct kernel_ksymbols *kernel_ksymbols(struct kernel *kernel);

/*
 * Locates the code that was at `address` at `time`, on CLOCK_MONOTONIC. The first call waits for
 * the symbols. Where the kernel hides them, the place is "[kernel]" at address 0, with the reason.
 */
MUST_CHECK struct error *kernel_locate(struct kernel *kernel, struct runtime_addr address,
				       uint64_t time, struct kernel_location *place);

const struct build_id *kernel_build_id(const struct kernel *kernel);

/* Where this boot put the kernel's code, or 0 if that is hidden. */
struct runtime_addr kernel_text(struct kernel *kernel);

/* For a place in the kernel's own code, at any boot: adds its function, or its problem. */
void kernel_name_own_code(struct kernel *kernel, struct kernel_location *place);
