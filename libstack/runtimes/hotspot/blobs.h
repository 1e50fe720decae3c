// SPDX-License-Identifier: GPL-3.0-or-later

/* Finds the code blob that was at an address of the code cache when a sample was taken. */
#pragma once

#include "libstack/derive/code_reader.h"
#include "libstack/runtimes/hotspot/vm.h"

enum blob_kind {
	BLOB_COMPILED,	     /* an nmethod */
	BLOB_NATIVE_WRAPPER, /* the nmethod through which a native method is called */
	BLOB_INTERPRETER,
	BLOB_ADAPTERS,	    /* between the calling conventions of interpreted and compiled code */
	BLOB_DISPATCH,	    /* stubs that choose a callee and leave the stack alone */
	BLOB_DEOPTIMIZER,   /* replaces its caller's frame with interpreted ones */
	BLOB_STUB_ROUTINES, /* many routines that were generated at the start */
	BLOB_UPCALL,	    /* through which native code calls Java code */
	BLOB_OTHER,
};

/* What stays the same for as long as a blob is in use. The second part is only an nmethod's. */
struct blob_header {
	uint64_t address;
	uint64_t name;
	uint64_t code_start;
	uint64_t code_end;
	uint64_t frame_complete; /* the end of the prologue, if that lies within the code */
	uint64_t frame_size;	 /* with the return address; 0 if it is not fixed */

	uint64_t compile_id;
	uint64_t method;
	uint64_t stubs; /* the part of the code that follows the method's own */
	uint64_t deopt_handlers[2];
	uint64_t original_pc_offset; /* where a deoptimized frame has its real return address */
	uint64_t metadata;
	uint64_t scopes;
	uint64_t pcs_start;
	uint64_t pcs_end;
	uint64_t oop_maps;
};

/* An instruction for which the compiler noted the Java frames. */
struct pc_desc {
	uint32_t offset; /* from the start of the code; for a call, of its end */
	uint32_t scope;	 /* an offset from `scopes` */
};

struct blob {
	struct blob_header header;
	enum blob_kind kind;
	const char *name;    /* for an nmethod, its method's */
	const uint8_t *code; /* NULL until blob_load_code() */

	size_t pc_count;
	const struct pc_desc *pcs;
	bool describes_all_code; /* `pcs` has more than the safepoints, as with an agent */

	uint64_t valid_since;  /* a sample from then on that lies in its range was running it, */
	uint64_t confirmed_at; /* if it was taken before this */
	uint64_t last_ran;
	bool is_freed;
};

static inline bool blob_is_nmethod(const struct blob *blob)
{
	return blob->kind == BLOB_COMPILED || blob->kind == BLOB_NATIVE_WRAPPER;
}

/* Returns NULL unless it is proven that this blob was at the address at `time`. */
struct blob *blob_find(struct vm *vm, uint64_t address, uint64_t time);

/* Whether the blob is still there. Call it after reading more of it. */
MUST_CHECK bool blob_confirm(struct vm *vm, struct blob *blob);

/* Sets `code`. Only the code of nmethods and of the interpreter stays as it is once it has run. */
MUST_CHECK bool blob_load_code(struct vm *vm, struct blob *blob);

/* The first entry of `pcs` at or after the address, or NULL. */
const struct pc_desc *blob_next_pc(const struct blob *blob, uint64_t address);

/* The entry for exactly this address, or NULL. */
const struct pc_desc *blob_exact_pc(const struct blob *blob, uint64_t address);

/* Where a decoder gets a blob's instructions. */
struct blob_code {
	struct vm *vm;
	struct blob *blob;
};

/* `code` must outlive the result. */
struct code_source blob_code_source(const struct blob_code *code);
