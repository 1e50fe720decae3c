// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * An image is one version of an ELF file, whatever its load address. It starts as little more than
 * an open descriptor. A loader (see loader/loader.h) has the confined helper parse the file, and
 * gives the image a block with its identity, segments, functions and unwind table.
 *
 * The file may be rewritten or truncated at any time. It is therefore read, never mapped, and what
 * is read late is used only if the file is still the same. Not thread-safe.
 */
#pragma once

#include <sys/stat.h>

#include "libbase/buffer.h"
#include "libimage/block.h"
#include "libimage/elf/member.h"

/* Where to look for an image's separate debug file. The image keeps its own copy. */
struct image_origin {
	const char *path; /* as the process saw it */
	const char *root; /* that process's root directory, tried before our own; may be NULL */
};

/* What a loader reads. Other threads may use it, since it does not change during a load. */
struct image_file {
	int fd;		    /* -1 for a vDSO, and after image_close_file() */
	struct stat status; /* when the image was created */
	struct buffer vdso;
	struct elf_member member;  /* where the image lies in the file */
	struct buffer member_name; /* with a NUL; empty for a whole file */
	char *path;
	char *root;
};

/* The ELF fields that show whether the image has a real entry point. */
struct image_entry {
	struct elf_vaddr address; /* e_entry */
	bool has_interpreter;	  /* PT_INTERP */
	bool needs_libraries;	  /* DT_NEEDED */
};

struct image;

/* Takes ownership of `fd`, even on failure. Fails if the file lacks ELF's magic number. */
MUST_CHECK struct error *image_create(int fd, struct image_origin origin, struct image **image);

/* The same for a part of the file. The image's file offsets count from the start of that part. */
MUST_CHECK struct error *image_create_member(int fd, struct elf_member member,
					     struct image_origin origin, struct image **image);

/* The collector's own vDSO, which is also that of every process of the same word size. */
MUST_CHECK struct error *image_create_own_vdso(struct image **image);

/* Copies `bytes`, such as the vDSO of a 32-bit process. */
MUST_CHECK struct error *image_create_from_memory(const void *bytes, size_t size,
						  struct image **image);

/* Images are reference-counted, and start with one reference. image_unref() accepts NULL. */
struct image *image_ref(struct image *image);
void image_unref(struct image *image);
bool image_is_shared(const struct image *image);

static inline void image_unref_indirect(struct image **image)
{
	image_unref(*image);
}

#define AUTO_IMAGE CLEANUP(image_unref_indirect)

const struct image_file *image_file(const struct image *image);

/* Whether the image has its names and unwind table, or else the cause of their absence. */
bool image_is_loaded(const struct image *image);

/* Gives up a loaded image's descriptor. image_read_code() fails from then on. */
void image_close_file(struct image *image);

/* Roughly the memory that the image holds. */
size_t image_bytes(const struct image *image);

/*
 * These need the image to be loaded or identified. If the file turned out not to be a program or a
 * library, or could not be parsed at all, they give zeroes and there are no segments.
 */
const struct image_identity *image_identity(const struct image *image);
uint16_t image_machine(const struct image *image); /* ELF's e_machine */
struct image_entry image_entry(const struct image *image);
struct elf_vaddr image_kernel_text(const struct image *image); /* the value of `_text` */
bool image_has_section(const struct image *image, const char *name);

/* As in struct profile_image, or NULL. */
const char *image_ada_units(const struct image *image);
const struct image_segment *image_segments(const struct image *image, size_t *count);

/* Converts through the segment that holds `offset`. Fails if none does. */
MUST_CHECK bool image_elf_vaddr(const struct image *image, struct file_offset offset,
				struct elf_vaddr *address);

/* The rest need the image to be loaded. This says why names are missing. */
struct cause image_cause(const struct image *image);

static inline bool image_was_overwritten(const struct image *image)
{
	return image_cause(image).code == CAUSE_OVERWRITTEN;
}

/* Finds the function whose range holds `address`. It never falls back to the nearest symbol. */
MUST_CHECK bool image_find_function(const struct image *image, struct elf_vaddr address,
				    struct image_function *function);

/* They last as long as the image. */
struct runtime_symbols image_runtime_symbols(const struct image *image);

/* Never NULL. It is empty unless the loader was told to build unwind tables. */
const struct unwind_table *image_unwind_table(const struct image *image);

/* Fails unless one segment holds all the bytes, and the file is open and was not overwritten. */
MUST_CHECK bool image_read_code(const struct image *image, struct elf_vaddr address, void *bytes,
				size_t size);

/* For loaders: the outcome of parsing the file. The image takes its own references and copies. */
struct image_load {
	struct block *block;   /* may be NULL after a failure, or hold only the headers */
	struct error *failure; /* may be NULL */
	bool changed_before;   /* the file was written to since the image was created */
	bool changed_during;   /* and while it was being parsed */
};

MUST_CHECK struct error *image_finish_load(struct image *image, const struct image_load *load);
void image_set_headers(struct image *image, struct block *headers);
void image_set_build_id(struct image *image, struct build_id id);

/* NULL until one of those three has been called. */
const struct build_id *image_build_id(const struct image *image);
