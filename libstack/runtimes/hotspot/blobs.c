// SPDX-License-Identifier: GPL-3.0-or-later

#include "libstack/runtimes/hotspot/blobs.h"

#include "libbase/clock.h"
#include "libbase/text.h"
#include "libstack/runtimes/hotspot/methods.h"

#define MAX_BLOB_BYTES (16 * MIB)
#define MAX_FRAME_BYTES MIB

enum {
	FREE_SEGMENT = 0xff,
	SEGMENT_MAP_WINDOW = 1024,
	MAX_SEGMENT_MAP_READS = 1024,
	RECENT_BLOB_SHIFT = 5,
};

static const struct {
	const char *prefix;
	enum blob_kind kind;
} blob_names[] = {
	{ "nmethod", BLOB_COMPILED },
	{ "native nmethod", BLOB_NATIVE_WRAPPER },
	{ "Interpreter", BLOB_INTERPRETER },
	{ "I2C/C2I adapters", BLOB_ADAPTERS },
	{ "vtable chunks", BLOB_DISPATCH },
	{ "InlineCacheBuffer", BLOB_DISPATCH },
	{ "DeoptimizationBlob", BLOB_DEOPTIMIZER },
	{ "UncommonTrapBlob", BLOB_DEOPTIMIZER },
	{ "StubRoutines", BLOB_STUB_ROUTINES },
	{ "upcall_stub", BLOB_UPCALL },
};

static enum blob_kind kind_of_name(const char *name)
{
	for (size_t i = 0; i < ARRAY_COUNT(blob_names); i++) {
		if (text_starts_with(name, blob_names[i].prefix))
			return blob_names[i].kind;
	}
	return BLOB_OTHER;
}

/*
 * The segment map has a byte for each segment of a heap: 0 at the start of a block, and otherwise
 * how many segments to go back. Returns the address of the blob in the block, or 0.
 */
static uint64_t find_start(const struct vm *vm, const struct code_heap *heap, uint64_t address)
{
	uint64_t segment = (address - heap->start) >> heap->segment_shift;

	for (size_t reads = 0; reads < MAX_SEGMENT_MAP_READS; reads++) {
		uint8_t map[SEGMENT_MAP_WINDOW];
		size_t size = MIN(segment + 1, sizeof(map));
		uint64_t first = segment + 1 - size;
		if (vm_read(vm, heap->segment_map + first, map, size).left != size)
			return 0;

		while (segment >= first) {
			uint8_t back = map[segment - first];
			if (back == FREE_SEGMENT || back > segment)
				return 0;
			if (!back)
				return heap->start + (segment << heap->segment_shift) +
				       layout_offset(&vm->layout, SIZEOF_BLOCK);
			segment -= back;
		}
	}
	return 0;
}

static void parse_nmethod(const struct hotspot_layout *layout, struct cursor bytes,
			  struct blob_header *header)
{
	uint64_t blob = header->address;

	header->compile_id = layout_get(layout, NMETHOD_COMPILE_ID, bytes);
	header->method = layout_get(layout, NMETHOD_METHOD, bytes);
	header->stubs = layout_get_address(layout, NMETHOD_STUBS, bytes, blob);
	header->deopt_handlers[0] = layout_get_address(layout, NMETHOD_DEOPT_HANDLER, bytes, blob);
	header->deopt_handlers[1] =
		layout_get_address(layout, NMETHOD_DEOPT_MH_HANDLER, bytes, blob);
	header->original_pc_offset = layout_get(layout, NMETHOD_ORIGINAL_PC, bytes);
	header->oop_maps = layout_get(layout, BLOB_OOP_MAPS, bytes);

	/* JDK 23 moved the debug data out of the blob, and JDK 25 the metadata too. */
	bool has_moved = layout_has(layout, NMETHOD_IMMUTABLE_DATA);
	uint64_t base = has_moved ? layout_get(layout, NMETHOD_IMMUTABLE_DATA, bytes) : blob;
	header->scopes = layout_get_address(layout, NMETHOD_SCOPES, bytes, base);
	header->pcs_start = layout_get_address(layout, NMETHOD_PCS, bytes, base);
	header->pcs_end = has_moved ? header->scopes
				    : layout_get_address(layout, NMETHOD_DEPENDENCIES, bytes, base);
	if (layout_has(layout, BLOB_MUTABLE_DATA))
		header->metadata = layout_get(layout, BLOB_MUTABLE_DATA, bytes) +
				   layout_get(layout, BLOB_RELOCATION_SIZE, bytes);
	else
		header->metadata = layout_get_address(layout, NMETHOD_METADATA, bytes,
						      has_moved ? header->code_end : blob);
}

static bool read_header(const struct vm *vm, uint64_t address, bool is_nmethod,
			struct blob_header *header)
{
	const struct hotspot_layout *layout = &vm->layout;
	size_t block_size = layout_offset(layout, SIZEOF_BLOCK);
	uint8_t storage[2 * MAX_STRUCT_BYTES];
	struct cursor bytes = vm_read(vm, address - block_size, storage,
				      block_size + layout_offset(layout, SIZEOF_NMETHOD));
	bool is_used = layout_get(layout, BLOCK_IS_USED, bytes);

	cursor_bytes(&bytes, block_size);
	*header = (struct blob_header){
		.address = address,
		.name = layout_get(layout, BLOB_NAME, bytes),
		.code_start = layout_get_address(layout, BLOB_CODE, bytes, address),
		.code_end = layout_get_address(layout, BLOB_DATA, bytes, address),
		.frame_size = layout_get(layout, BLOB_FRAME_WORDS, bytes) * VM_WORD,
	};
	header->frame_complete =
		header->code_start + layout_get(layout, BLOB_FRAME_COMPLETE, bytes);
	if (header->frame_size > MAX_FRAME_BYTES)
		header->frame_size = 0; /* it is -1 in some stubs */
	if (is_nmethod)
		parse_nmethod(layout, bytes, header);

	uint64_t size = layout_get(layout, BLOB_SIZE, bytes);
	return is_used && size <= MAX_BLOB_BYTES && address < header->code_start &&
	       header->code_start < header->code_end && header->code_end - address <= size;
}

bool blob_confirm(struct vm *vm, struct blob *blob)
{
	uint64_t now = clock_now(CLOCK_MONOTONIC);
	struct blob_header header;

	if (read_header(vm, blob->header.address, blob_is_nmethod(blob), &header) &&
	    memcmp(&header, &blob->header, sizeof(header)) == 0) {
		blob->confirmed_at = now;
		return true;
	}
	blob->is_freed = true;
	return false;
}

/* Keeps the entries that have a scope. The others only mark the ends of the table. */
static bool read_pcs(struct vm *vm, struct blob *blob)
{
	const struct hotspot_layout *layout = &vm->layout;
	uint64_t size = blob->header.pcs_end - blob->header.pcs_start;
	size_t entry_size = layout_offset(layout, SIZEOF_PC_DESC);
	AUTO_BUFFER struct buffer table = { 0 };

	if (size > MAX_BLOB_BYTES || size % entry_size)
		return false;
	if (!size)
		return true;
	buffer_extend(&table, size);
	if (!vm_check(vm, buffer_check(&table)))
		return false;

	struct cursor in = vm_read(vm, blob->header.pcs_start, table.bytes.items, size);
	struct pc_desc *pcs = vm_allocate(vm, size / entry_size * sizeof(*pcs));
	if (!pcs || in.left != size)
		return false;
	while (in.left) {
		struct cursor entry = cursor_slice(&in, entry_size);
		const struct pc_desc pc = { (uint32_t)layout_get(layout, PC_DESC_OFFSET, entry),
					    (uint32_t)layout_get(layout, PC_DESC_SCOPE, entry) };
		if (!pc.scope)
			continue;
		if (blob->pc_count && pc.offset <= pcs[blob->pc_count - 1].offset)
			return false;
		pcs[blob->pc_count++] = pc;
	}
	blob->pcs = pcs;

	/* Each safepoint has one oop map. */
	uint64_t maps = blob->header.oop_maps;
	blob->describes_all_code =
		layout_has(layout, OOP_MAP_COUNT) &&
		blob->pc_count > (maps ? vm_read_field(vm, OOP_MAP_COUNT, maps) : 0);
	return true;
}

/* The blob may be newer than the sample, so its method is the one that is there now. */
static bool read_nmethod(struct vm *vm, struct blob *blob)
{
	if (!read_header(vm, blob->header.address, true, &blob->header) || !read_pcs(vm, blob) ||
	    !reclaim_watch_poll(&vm->watch, vm->library.memory))
		return false;

	const struct java_method *method =
		method_find(vm, blob->header.method, vm->watch.polled_at);
	blob->name = method ? method->name : NULL;
	return method;
}

/* Reads the blob that is at the address now. */
static struct blob *read_blob(struct vm *vm, uint64_t address)
{
	const struct code_heap *heap = vm_find_heap(vm, address);
	uint64_t start = heap ? find_start(vm, heap, address) : 0;
	struct blob blob = { 0 };

	if (!start || !read_header(vm, start, false, &blob.header) ||
	    address < blob.header.code_start || address >= blob.header.code_end)
		return NULL;
	blob.name = vm_copy_name(vm, blob.header.name);
	if (!blob.name)
		return NULL;
	blob.kind = kind_of_name(blob.name);
	if ((blob_is_nmethod(&blob) && !read_nmethod(vm, &blob)) || !blob_confirm(vm, &blob) ||
	    !reclaim_watch_poll(&vm->watch, vm->library.memory))
		return NULL;

	/* These two are generated before any code is freed, and stay to the end. */
	if (blob.kind == BLOB_INTERPRETER || blob.kind == BLOB_STUB_ROUTINES)
		blob.confirmed_at = UINT64_MAX;
	else
		blob.valid_since = reclaim_code_safe_since(&vm->watch);

	struct blob *kept = vm_keep(vm, &blob, sizeof(blob));
	const struct range range = { { blob.header.code_start }, { blob.header.code_end }, kept };
	return kept && vm_check(vm, range_map_insert(&vm->cache.blobs, range)) ? kept : NULL;
}

static bool holds(const struct blob *blob, uint64_t address)
{
	return blob && blob->header.code_start <= address && address < blob->header.code_end;
}

/* Whether the blob had not been freed by `time`. While a thread waits in it, it cannot be. */
static bool has_lasted(struct vm *vm, struct blob *blob, uint64_t time)
{
	if (MAX(blob->confirmed_at, blob->last_ran) >= vm->sample.since)
		return true;
	if (blob->is_freed)
		return false;

	/* An upcall stub is freed as soon as the program says so. */
	if (blob->kind != BLOB_UPCALL && vm->watch.polled_at >= time &&
	    blob->last_ran > reclaim_code_safe_since(&vm->watch))
		return true;
	return blob_confirm(vm, blob);
}

struct blob *blob_find(struct vm *vm, uint64_t address, uint64_t time)
{
	struct blob **recent =
		&vm->cache.recent_blobs[(address >> RECENT_BLOB_SHIFT) % RECENT_BLOBS];
	struct blob *blob = *recent;

	if (!holds(blob, address) || blob->is_freed) {
		const struct range *range =
			range_map_find(&vm->cache.blobs, (struct runtime_addr){ address });
		blob = range ? range->value : NULL;
	}
	if (!blob || !has_lasted(vm, blob, time))
		blob = read_blob(vm, address);
	if (!holds(blob, address))
		return NULL;
	*recent = blob;
	return blob->valid_since <= time ? blob : NULL;
}

bool blob_load_code(struct vm *vm, struct blob *blob)
{
	if (blob->code)
		return true;

	const struct blob_header *header = &blob->header;
	const uint8_t *code = blob->is_freed ? NULL
					     : vm_copy(vm, header->code_start,
						       header->code_end - header->code_start);
	if (code && (!blob_is_nmethod(blob) || blob_confirm(vm, blob)))
		blob->code = code;
	return blob->code;
}

const struct pc_desc *blob_next_pc(const struct blob *blob, uint64_t address)
{
	uint64_t offset = address - blob->header.code_start;
	size_t first = 0;

	for (size_t limit = blob->pc_count; first < limit;) {
		size_t middle = first + (limit - first) / 2;
		if (blob->pcs[middle].offset < offset)
			first = middle + 1;
		else
			limit = middle;
	}
	return first < blob->pc_count ? &blob->pcs[first] : NULL;
}

const struct pc_desc *blob_exact_pc(const struct blob *blob, uint64_t address)
{
	const struct pc_desc *pc = blob_next_pc(blob, address);
	return pc && blob->header.code_start + pc->offset == address ? pc : NULL;
}

static size_t read_code(const void *context, struct elf_vaddr address, void *bytes, size_t size)
{
	const struct blob_code *code = context;
	struct blob *blob = code->blob;
	if (!holds(blob, address.value))
		return 0;

	size = MIN(size, blob->header.code_end - address.value);
	if (!blob_is_nmethod(blob) && blob->kind != BLOB_INTERPRETER)
		return vm_read(code->vm, address.value, bytes, size).left;
	if (!blob_load_code(code->vm, blob))
		return 0;
	memcpy(bytes, blob->code + (address.value - blob->header.code_start), size);
	return size;
}

struct code_source blob_code_source(const struct blob_code *code)
{
	return (struct code_source){ .cpu = code->vm->abi->cpu,
				     .read = read_code,
				     .context = code };
}
