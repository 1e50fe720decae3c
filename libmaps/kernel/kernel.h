// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Names for the running kernel's code. Reading /proc/kallsyms takes over 50 ms, so it is done in
 * the background, and the kernel's own symbols are cached for the rest of the boot in a private
 * file.
 */
#pragma once

#include "libimage/image.h"
#include "libmaps/kernel/ksymbols.h"

/* NULL members mean the system's own paths. Tests substitute theirs. */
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

	/* With the KASLR offset removed, so that sessions from several boots can be merged. */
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

/* Creating does not block. Destroying waits until a cold cache has been filled for the next run. */
MUST_CHECK struct error *kernel_create(struct kernel_paths paths, struct kernel **kernel);
void kernel_destroy(struct kernel *kernel);

/* Takes names and sizes from a vmlinux file. Fails, with the reason, unless it is this kernel's. */
MUST_CHECK struct error *kernel_use_vmlinux(struct kernel *kernel, const char *path);

/* Polls the list of loaded modules. Call it about once a second. */
MUST_CHECK struct error *kernel_watch(struct kernel *kernel);

/* The table that PERF_RECORD_KSYMBOL records are applied to. */
struct kernel_ksymbols *kernel_ksymbols(struct kernel *kernel);

/*
 * Locates the code that was at `address` at `time`, on CLOCK_MONOTONIC. The first call waits for
 * the symbols. If the kernel hides their addresses, the location is "[kernel]" at address 0, with a
 * `problem`.
 */
MUST_CHECK struct error *kernel_locate(struct kernel *kernel, struct runtime_addr address,
				       uint64_t time, struct kernel_location *location);

const struct build_id *kernel_build_id(const struct kernel *kernel);

/* The runtime address of `_text`, or 0 if it is hidden. */
struct runtime_addr kernel_text(struct kernel *kernel);

/* For a location in the core kernel, from any boot: fills in its `function` or `problem`. */
void kernel_name_own_code(struct kernel *kernel, struct kernel_location *location);
