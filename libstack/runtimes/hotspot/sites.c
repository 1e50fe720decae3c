// SPDX-License-Identifier: GPL-3.0-or-later

#include "libstack/runtimes/hotspot/sites.h"

#include "libstack/runtimes/hotspot/methods.h"
#include "libstack/runtimes/hotspot/stubs.h"

enum {
	SCOPE_HEAD_BYTES = 15 /* three numbers */
};

/*
 * By default, the compilers note the Java frames only at safepoints, and the nearest one says
 * nothing about the code between them. Otherwise an entry describes the code that ends at it.
 */
static const struct pc_desc *find_pc(const struct blob *blob, struct code_query query)
{
	uint64_t address = query.address.value;

	if (blob->describes_all_code)
		return blob_next_pc(blob, address + 1);
	return blob_exact_pc(blob, address + query.is_caller);
}

/* A scope starts with its caller's offset, its method's number, and its bytecode index plus 1. */
static bool read_positions(struct vm *vm, struct blob *blob, uint32_t scope, uint64_t time,
			   struct runtime_frame *frame)
{
	struct source_position positions[MAX_INLINE_DEPTH];
	uint64_t address = 0;
	size_t depth = 0;

	while (scope && depth < MAX_INLINE_DEPTH) {
		uint8_t storage[SCOPE_HEAD_BYTES];
		struct cursor in =
			vm_read(vm, blob->header.scopes + scope, storage, sizeof(storage));

		scope = vm_decode_number(vm, &in);
		uint64_t number = vm_decode_number(vm, &in);
		uint32_t index = vm_decode_number(vm, &in);
		if (in.failed || !number)
			return false;

		address = vm_read_word(vm, blob->header.metadata + (number - 1) * VM_WORD);
		struct java_method *method = method_find(vm, address, time);
		if (!method)
			return false;
		method_note_run(method, time);
		positions[depth++] = (struct source_position){
			method->name, method->file, method_line(method, index - (index > 0))->number
		};
	}

	/* An nmethod keeps its methods alive, so if it is still there, they are the right ones. */
	if (scope || address != blob->header.method || !blob_confirm(vm, blob))
		return false;
	frame->positions = vm_keep(vm, positions, depth * sizeof(*positions));
	frame->depth = depth;
	return frame->positions;
}

static bool describe_nmethod(struct vm *vm, struct blob *blob, struct code_query query,
			     struct runtime_frame *frame)
{
	const struct pc_desc *pc = find_pc(blob, query);

	/* Only code that has samples of its own is annotated, and most callers never do. */
	if (!query.is_caller && blob_load_code(vm, blob))
		frame->code = cursor_over(blob->code, frame->size);
	frame->load = (uint32_t)blob->header.compile_id;
	return !pc || read_positions(vm, blob, pc->scope, query.time, frame);
}

static void describe_stub(struct vm *vm, struct blob *blob, struct code_query query,
			  struct runtime_frame *frame)
{
	const struct stub *stub = stub_find(vm, query.address.value);
	if (!stub || stub->start < blob->header.code_start || stub->end > blob->header.code_end)
		return;

	frame->function = stub->name;
	frame->start.value = stub->start;
	frame->size = stub->end - stub->start;
	if (stub->code)
		frame->code = cursor_over(stub->code, frame->size);
}

struct runtime_frame *site_describe(struct vm *vm, struct blob *blob, struct code_query query,
				    uint32_t flags)
{
	const struct blob_header *header = &blob->header;
	const struct site_key key = { blob, (uint32_t)(query.address.value - header->code_start),
				      flags | (query.is_caller ? FRAME_CALLER : 0) };
	struct site_entry *entry = table_find(&vm->cache.sites, &key);
	if (entry)
		return entry->frame;

	struct runtime_frame frame = {
		.function = blob->name,
		.start.value = header->code_start,
		.size = header->code_end - header->code_start,
		.address = query.address,
		.flags = key.flags | (blob_is_nmethod(blob) ? FRAME_COMPILED : 0),
	};
	if (blob_is_nmethod(blob) && !describe_nmethod(vm, blob, query, &frame))
		return NULL;
	if (blob->kind == BLOB_STUB_ROUTINES && query.is_caller &&
	    vm_is_return_barrier(vm, query.address.value + 1)) {
		frame.function = IN_HEAP_NAME;
		frame.start = query.address;
		frame.size = 1;
		frame.flags |= FRAME_IN_HEAP;
	} else if (blob->kind == BLOB_STUB_ROUTINES || blob->kind == BLOB_OTHER) {
		describe_stub(vm, blob, query, &frame);
	}

	struct runtime_frame *kept = vm_keep(vm, &frame, sizeof(frame));
	entry = kept ? table_intern(&vm->cache.sites, &key) : NULL;
	vm->lacks_memory |= kept && !entry;
	if (entry)
		entry->frame = kept;
	return kept;
}
