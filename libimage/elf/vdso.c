// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/elf/vdso.h"

#include "libbase/table.h"
#include "libimage/machines/machines.h"

struct target {
	struct elf_vaddr start;
	uint64_t size;
	const char *name;
	size_t jumps;
};

static const struct function_range *unnamed_target(const struct elf_file *file,
						   const struct functions *functions,
						   const struct function_range *from)
{
	uint8_t bytes[16];
	struct elf_extent extent = elf_file_extent_at(file, from->start);
	const struct elf_machine *machine = elf_machine_find(file->header.e_machine);
	struct stub_code code = { .bytes = cursor_over(bytes, MIN(from->size, sizeof(bytes))),
				  .address = from->start };
	struct elf_vaddr address;
	if (!from->name || !extent.size ||
	    !elf_file_read(file, extent.offset, bytes, code.bytes.left) || !machine->decode_jump ||
	    !machine->decode_jump(&code, &address))
		return NULL;

	const struct function_range *to = functions_find(functions, address);
	return to && !to->name && to->start.value == address.value ? to : NULL;
}

struct error *vdso_name_jump_targets(const struct elf_file *file, struct functions *functions)
{
	AUTO_TABLE TABLE(struct elf_vaddr, struct target) targets = { 0 };
	FOR_EACH(from, &functions->ranges) {
		const struct function_range *to = unnamed_target(file, functions, from);
		if (!to)
			continue;
		struct target *target = table_intern(&targets, &to->start);
		TRY_ALLOC(target);
		*target = (struct target){ to->start, to->size, from->name, target->jumps + 1 };
	}

	FOR_EACH(target, &targets) {
		struct image_function function = { .name = target->name,
						   .start = target->start,
						   .size = target->size };
		if (target->jumps == 1)
			TRY(functions_add(functions, function, ALIAS_LOCAL));
	}
	return NULL;
}
