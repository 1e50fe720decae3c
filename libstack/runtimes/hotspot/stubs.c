// SPDX-License-Identifier: GPL-3.0-or-later

#include "libstack/runtimes/hotspot/stubs.h"

#define MAX_STUB_BYTES MIB

enum {
	MAX_STUBS = 4096
};

/* HotSpot's StubCodeDesc, which its tables do not describe. Early versions have an index too. */
struct stub_code_desc {
	uint64_t next;
	uint64_t group;
	uint64_t name;
	uint64_t index_and_bounds[3];
};

/* New routines are added at the head of the list. The newest may still lack its end. */
static void read_new_stubs(struct vm *vm)
{
	uint64_t list = hotspot_library_find(&vm->library, "_ZN12StubCodeDesc5_listE");
	uint64_t at = vm_read_word(vm, list);
	uint64_t known = vm->cache.newest_stub;

	for (size_t i = 0; at && at != known && i < MAX_STUBS; i++) {
		struct stub_code_desc desc;
		if (vm_read(vm, at, &desc, sizeof(desc)).left != sizeof(desc))
			return;

		const uint64_t *bounds = desc.index_and_bounds;
		bounds += !vm_find_heap(vm, bounds[0]);
		const struct stub stub = { bounds[0], bounds[1], desc.name, NULL, NULL };
		if (vm_find_heap(vm, stub.start) && stub.end - stub.start - 1 < MAX_STUB_BYTES) {
			const struct range range = { { stub.start },
						     { stub.end },
						     vm_keep(vm, &stub, sizeof(stub)) };
			if (!range.value ||
			    !vm_check(vm, range_map_insert(&vm->cache.stubs, range)))
				return;
			if (vm->cache.newest_stub == known)
				vm->cache.newest_stub = at;
		}
		at = desc.next;
	}
}

const struct stub *stub_find(struct vm *vm, uint64_t address)
{
	const struct runtime_addr wanted = { address };
	if (!range_map_find(&vm->cache.stubs, wanted))
		read_new_stubs(vm);

	const struct range *range = range_map_find(&vm->cache.stubs, wanted);
	struct stub *stub = range ? range->value : NULL;
	if (stub && !stub->name) {
		stub->name = vm_copy_name(vm, stub->name_address);
		stub->code = stub->name ? vm_copy(vm, stub->start, stub->end - stub->start) : NULL;
	}
	return stub && stub->name ? stub : NULL;
}
