// SPDX-License-Identifier: GPL-3.0-or-later

/*
 * One running JVM: how to read it, and the copies of what has been read. Copies are freed all at
 * once, between samples, so pointers to them need no counting.
 *
 * A function that cannot allocate sets `lacks_memory` and fails like a read. The hooks in runtime.c
 * turn that into an error.
 */
#pragma once

#include "libbase/range_map.h"
#include "libbase/table.h"
#include "libbase/vector.h"
#include "libstack/runtimes/hotspot/abi.h"
#include "libstack/runtimes/hotspot/reclaim.h"
#include "libstack/runtimes/runtime_frame.h"

/* Past this, the copies are dropped at the next sample. At twice this, reads fail. */
#define VM_CACHE_BYTES (32 * MIB)

enum {
	VM_WORD = 8,
	MAX_CODE_HEAPS = 8,
	RECENT_BLOBS = 4096,
};

struct code_heap {
	uint64_t start; /* of what is reserved */
	uint64_t end;
	uint64_t segment_map;
	unsigned segment_shift;
};

struct method_entry {
	uint64_t address;
	struct java_method *method;
};

struct site_entry {
	struct site_key {
		const struct blob *blob;
		uint32_t offset;
		uint32_t flags; /* enum frame_flag */
	} key;
	struct runtime_frame *frame;
};

struct vm_cache {
	VECTOR(void *) allocations;
	size_t bytes;

	struct range_map blobs;
	struct blob *recent_blobs[RECENT_BLOBS]; /* by a hash of an address in them */
	TABLE(uint64_t, struct method_entry) methods;
	TABLE(struct site_key, struct site_entry) sites;
	struct range_map stubs;
	uint64_t newest_stub; /* the head of the JVM's list, when `stubs` was read */
};

struct vm {
	struct hotspot_library library;
	const struct hotspot_abi *abi;
	struct hotspot_layout layout;
	bool is_initialized; /* the JVM has set up all that vm_start() reads */
	unsigned version;    /* the JDK's feature release */
	uint64_t call_stub_return;
	uint64_t return_barrier; /* 0 until it is needed */
	uint64_t archive_start;	 /* both 0 until they are needed, and without class data sharing */
	uint64_t archive_end;
	size_t heap_count;
	struct code_heap heaps[MAX_CODE_HEAPS];

	struct sample_span sample; /* the one that is being resolved */
	struct reclaim_watch watch;
	struct vm_cache cache;
	bool lacks_memory;
};

/*
 * Reads what stays the same while the JVM runs, given `library` and `abi`. *is_started stays false
 * if it is too early for that. Fails with a clause that says why this JVM cannot be read.
 */
MUST_CHECK struct error *vm_start(struct vm *vm, bool *is_started);

/* Frees every copy. */
void vm_clear_cache(struct vm *vm);

/* Zeroed memory that lasts until vm_clear_cache(), or NULL. */
void *vm_allocate(struct vm *vm, size_t size);

/* A copy of ours that lasts as long, or NULL. */
void *vm_keep(struct vm *vm, const void *bytes, size_t size);

/* The same for the JVM's memory. */
void *vm_copy(struct vm *vm, uint64_t address, size_t size);

/* Notes a lack of memory, and returns whether there was none. Destroys `err`. */
bool vm_check(struct vm *vm, struct error *err);

/* Reads up to `size` bytes, and returns those that it got. */
static inline struct cursor vm_read(const struct vm *vm, uint64_t address, void *to, size_t size)
{
	struct remote_memory *memory = vm->library.memory;
	return cursor_over(to, memory->read(memory, (struct runtime_addr){ address }, to, size));
}

/* These give 0 for what cannot be read. For a static variable, `object` is 0. */
static inline uint64_t vm_read_word(const struct vm *vm, uint64_t address)
{
	return hotspot_library_read(&vm->library, address, VM_WORD);
}

static inline uint64_t vm_read_field(const struct vm *vm, enum field_id id, uint64_t object)
{
	const struct field *field = &vm->layout.fields[id];
	return hotspot_library_read(&vm->library, object + field->offset, field->width);
}

/* A kept copy of a string in libjvm, cut short if it is long; or NULL. */
const char *vm_copy_name(struct vm *vm, uint64_t address);

/* NULL if the address is outside the code cache. */
static inline const struct code_heap *vm_find_heap(const struct vm *vm, uint64_t address)
{
	for (const struct code_heap *heap = vm->heaps; heap < vm->heaps + vm->heap_count; heap++) {
		if (heap->start <= address && address < heap->end)
			return heap;
	}
	return NULL;
}

/*
 * A virtual thread gets its frames back from the heap a few at a time. The last one on the stack
 * returns to a stub that fetches more, and so has the one return address that follows no call.
 */
bool vm_is_return_barrier(struct vm *vm, uint64_t address);

/* Reads a number in UNSIGNED5, the compressed form of HotSpot's debug data. */
uint32_t vm_decode_number(const struct vm *vm, struct cursor *in);
