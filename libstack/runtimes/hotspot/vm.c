// SPDX-License-Identifier: GPL-3.0-or-later

#include "libstack/runtimes/hotspot/vm.h"

#include <inttypes.h>

enum {
	OLDEST_VERSION = 8,
	NEWEST_VERSION = 25,
	JDK_8_VM_VERSION = 25, /* until JDK 9, HotSpot had version numbers of its own */
	FIRST_VERSION_WITH_CONTINUATIONS = 19,
	FIRST_VERSION_WITHOUT_ZERO_BYTES = 20,

	MIN_SEGMENT_SHIFT = 4,
	MAX_SEGMENT_SHIFT = 12,
	MAX_NAME_BYTES = 96,

	UNSIGNED5_MAX_BYTES = 5,
	UNSIGNED5_LAST_BYTE_LIMIT = 192, /* a byte below this ends the number */
	UNSIGNED5_SHIFT = 6,
};

static struct error *read_version(struct vm *vm)
{
	uint64_t major = vm_read_field(vm, VM_MAJOR_VERSION, 0);

	if (layout_has(&vm->layout, VM_CODE_HEAP)) {
		if (major != JDK_8_VM_VERSION)
			return error_new("it is older than JDK %d", OLDEST_VERSION);
		major = OLDEST_VERSION;
	}
	if (major < OLDEST_VERSION || major > NEWEST_VERSION)
		return error_new("it is JDK %" PRIu64 ", and this hotbin knows %d to %d", major,
				 OLDEST_VERSION, NEWEST_VERSION);
	vm->version = (unsigned)major;
	return NULL;
}

static bool add_heap(struct vm *vm, uint64_t address)
{
	uint64_t memory = address + layout_offset(&vm->layout, HEAP_MEMORY);
	uint64_t map = address + layout_offset(&vm->layout, HEAP_SEGMENT_MAP);
	const struct code_heap heap = {
		.start = vm_read_field(vm, SPACE_START, memory),
		.end = vm_read_field(vm, SPACE_END, memory),
		.segment_map = vm_read_field(vm, SPACE_START, map),
		.segment_shift = (unsigned)vm_read_field(vm, HEAP_SEGMENT_SHIFT, address),
	};

	if (vm->heap_count == MAX_CODE_HEAPS || heap.start >= heap.end ||
	    heap.end - heap.start > UINT32_MAX || heap.segment_shift < MIN_SEGMENT_SHIFT ||
	    heap.segment_shift > MAX_SEGMENT_SHIFT)
		return false;
	vm->heaps[vm->heap_count++] = heap;
	return true;
}

static bool read_heaps(struct vm *vm)
{
	vm->heap_count = 0;
	if (layout_has(&vm->layout, VM_CODE_HEAP))
		return add_heap(vm, vm_read_field(vm, VM_CODE_HEAP, 0));

	uint64_t array = vm_read_field(vm, VM_CODE_HEAPS, 0);
	uint64_t items = vm_read_field(vm, ARRAY_DATA, array);
	uint64_t count = vm_read_field(vm, ARRAY_LENGTH, array);
	for (uint64_t i = 0; i < count; i++) {
		if (!add_heap(vm, vm_read_word(vm, items + i * VM_WORD)))
			return false;
	}
	return count;
}

/* The version, the code cache and the performance counters are set up before these two. */
static bool has_started(const struct vm *vm)
{
	return vm_read_field(vm, VM_CALL_STUB_RETURN, 0) && vm_read_field(vm, VM_JAVA_HEAP, 0);
}

struct error *vm_start(struct vm *vm, bool *is_started)
{
	*is_started = false;
	if (!layout_offset(&vm->layout, VM_CALL_STUB_RETURN) ||
	    !layout_offset(&vm->layout, VM_JAVA_HEAP))
		TRY(layout_read(&vm->layout, &vm->library));
	if (!layout_has(&vm->layout, VM_CALL_STUB_RETURN) || !layout_has(&vm->layout, VM_JAVA_HEAP))
		return layout_check(&vm->layout);
	vm->is_initialized = has_started(vm);
	if (!vm->is_initialized)
		return NULL;

	/* The first reading may have come while the tables were being filled in. */
	TRY(layout_read(&vm->layout, &vm->library));
	TRY(read_version(vm));
	TRY(layout_check(&vm->layout));
	vm->call_stub_return = vm_read_field(vm, VM_CALL_STUB_RETURN, 0);
	if (!read_heaps(vm) || !vm_find_heap(vm, vm->call_stub_return))
		return error_new("the description of its code cache is damaged");
	reclaim_watch_init(&vm->watch, &vm->library, &vm->layout, vm->version);
	*is_started = true;
	return NULL;
}

void vm_clear_cache(struct vm *vm)
{
	struct vm_cache *cache = &vm->cache;

	FOR_EACH(allocation, &cache->allocations)
		free(*allocation);
	vector_deinit(&cache->allocations);
	range_map_deinit(&cache->blobs);
	range_map_deinit(&cache->stubs);
	table_deinit(&cache->methods);
	table_deinit(&cache->sites);
	memset(cache, 0, sizeof(*cache));
}

bool vm_check(struct vm *vm, struct error *err)
{
	vm->lacks_memory |= err != NULL;
	error_destroy(err);
	return !err;
}

void *vm_allocate(struct vm *vm, size_t size)
{
	struct vm_cache *cache = &vm->cache;
	if (size > 2 * VM_CACHE_BYTES - cache->bytes ||
	    !vm_check(vm, vector_reserve(&cache->allocations, 1)))
		return NULL;

	void *memory = calloc(1, MAX(size, (size_t)1));
	vm->lacks_memory |= !memory;
	cache->allocations.items[cache->allocations.count++] = memory;
	cache->bytes += size;
	return memory;
}

void *vm_keep(struct vm *vm, const void *bytes, size_t size)
{
	void *copy = vm_allocate(vm, size);
	return copy && size ? memcpy(copy, bytes, size) : copy;
}

void *vm_copy(struct vm *vm, uint64_t address, size_t size)
{
	void *copy = vm_allocate(vm, size);
	return copy && vm_read(vm, address, copy, size).left == size ? copy : NULL;
}

const char *vm_copy_name(struct vm *vm, uint64_t address)
{
	char name[MAX_NAME_BYTES];

	name[vm_read(vm, address, name, sizeof(name) - 1).left] = '\0';
	return *name ? vm_keep(vm, name, strlen(name) + 1) : NULL;
}

bool vm_is_return_barrier(struct vm *vm, uint64_t address)
{
	/* The stub is generated after the JVM counts as started. */
	if (!vm->return_barrier && vm->version >= FIRST_VERSION_WITH_CONTINUATIONS)
		vm->return_barrier = vm_read_word(
			vm, hotspot_library_find(&vm->library,
						 "_ZN12StubRoutines19_cont_returnBarrierE"));
	return vm->return_barrier && address == vm->return_barrier;
}

uint32_t vm_decode_number(const struct vm *vm, struct cursor *in)
{
	/* No table tells of this change of format. */
	uint32_t lowest_byte = vm->version >= FIRST_VERSION_WITHOUT_ZERO_BYTES;
	uint32_t sum = 0;

	for (unsigned i = 0; i < UNSIGNED5_MAX_BYTES; i++) {
		uint32_t byte = cursor_u8(in);
		if (byte < lowest_byte)
			cursor_fail(in);
		sum += (byte - lowest_byte) << (UNSIGNED5_SHIFT * i);
		if (byte < UNSIGNED5_LAST_BYTE_LIMIT)
			break;
	}
	return sum;
}
