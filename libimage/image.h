// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * An image is the content of an ELF file, whatever its path and load address: its identity, its
 * segments and its functions. Only the headers are read when it is created.
 *
 * The file may be rewritten or truncated at any time. It is therefore read, never mapped, and what
 * is read late is used only if the file is still the same. Not thread-safe.
 */
#pragma once

#include "libbase/vector.h"
#include "libimage/elf/types.h"
#include "libimage/unwind/unwind_table.h"

/* Where to look for an image's separate debug data. The image keeps its own copy. */
struct image_origin {
	const char *path; /* as the process saw it */
	const char *root; /* that process's root directory, tried before our own; may be NULL */
};

struct image;

/* Takes `fd` in any case. Fails, naming the cause, if the file is not a loadable ELF file. */
MUST_CHECK struct error *image_create(int fd, struct image_origin origin, struct image **image);

/* The collector's own vDSO, which is also that of every process of the same word size. */
MUST_CHECK struct error *image_create_own_vdso(struct image **image);

/* Copies `bytes`, such as the vDSO of a 32-bit process. */
MUST_CHECK struct error *image_create_from_memory(const void *bytes, size_t size,
						  struct image **image);

/* Images are reference-counted, and start with one reference. Releasing NULL does nothing. */
struct image *image_ref(struct image *image);
void image_unref(struct image *image);
bool image_is_shared(const struct image *image);

const struct image_identity *image_identity(const struct image *image);

/* ELF's e_machine. */
uint16_t image_machine(const struct image *image);

bool image_has_section(const struct image *image, const char *name);

/* What shows whether a thread can start in the image, and where. */
struct image_entry {
	struct elf_vaddr address; /* e_entry */
	bool has_interpreter;	  /* PT_INTERP */
	bool needs_libraries;	  /* DT_NEEDED */
};

struct image_entry image_entry(const struct image *image);

const struct image_segment *image_segments(const struct image *image, size_t *count);

/* Converts through the segment that holds `offset`. Fails if none does. */
MUST_CHECK bool image_elf_vaddr(const struct image *image, struct file_offset offset,
				struct elf_vaddr *address);

bool image_is_loaded(const struct image *image);

/* Reads the functions, unless that has been done. Fails only for lack of memory. */
MUST_CHECK struct error *image_load(struct image *image);

/*
 * After image_load(), and image_load_rules() if rules will be wanted: gives up the descriptor. Code
 * that has no unwind data can then no longer be examined, so stacks end there.
 */
void image_close_file(struct image *image);

/* Whether the image is stripped and its debug file is in reach now. Reads no symbols. */
MUST_CHECK struct error *image_probe_debug_file(const struct image *image, bool *found);

/* Whether image_load() found the file changed. */
bool image_was_overwritten(const struct image *image);

/* After image_load(): why names are missing, as a clause that can follow "PATH: ", or NULL. */
const char *image_problem(const struct image *image);

/* After image_load(): the function whose range holds `address`, never merely the one before it. */
MUST_CHECK bool image_find_function(const struct image *image, struct elf_vaddr address,
				    struct image_function *function);

/* After image_load(): reads the unwind data, unless that has been done. */
MUST_CHECK struct error *image_load_rules(struct image *image);

/* After image_load_rules(): lasts as long as the image, and is empty if it has no unwind data. */
const struct unwind_table *image_unwind_table(const struct image *image);

/* Fails unless the file is still open and holds all the bytes. */
MUST_CHECK bool image_read_code(const struct image *image, struct elf_vaddr address, void *bytes,
				size_t size);

/* Roughly the memory that the image holds. */
size_t image_bytes(const struct image *image);
