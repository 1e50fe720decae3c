// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/image_row.h"

#include "libbase/text.h"
#include "libstack/arch/cpus.h"
#include "libstack/row_convert.h"
#include "libstack/runtimes/runtimes.h"

enum {
	/* The code at an entry point is short, and often has neither unwind data nor a symbol. */
	ENTRY_CODE_BYTES = 128,
	LAZY_FRAME_VIEW_BYTES = 16384,
	INSTRUCTION_VIEW_BYTES = 4,
};

struct code_location {
	const struct image *image;
	const struct cpu *cpu; /* NULL if the architecture is not supported */
	struct elf_vaddr address;
	bool is_caller;
	struct image_function function; /* all zeroes if none is known */
	enum function_kind function_kind;
};

static bool build_from_table(const struct code_location *location, union row_builder *builder)
{
	const struct unwind_table *table = image_unwind_table(location->image);
	if (row_from_table(table, location->cpu, location->address, builder))
		return true;

	/*
	 * A signal handler returns to the first byte of the sigreturn trampoline, so the return
	 * address minus 1 lies just before the trampoline. glibc's CFI covers that byte, but the
	 * 32-bit vDSO's does not.
	 */
	struct elf_vaddr next = { location->address.value + 1 };
	if (!location->is_caller || !row_from_table(table, location->cpu, next, builder))
		return false;
	if (builder->row.is_signal_frame)
		return true;
	memset(builder, 0, sizeof(*builder));
	return false;
}

static bool is_entry_code(const struct code_location *location)
{
	const struct image_function *function = &location->function;
	struct image_entry entry = image_entry(location->image);
	bool is_at_entry =
		function->size ? function->start.value == entry.address.value
			       : location->address.value - entry.address.value < ENTRY_CODE_BYTES;

	if (!entry.address.value || !is_at_entry || image_was_overwritten(location->image))
		return false;
	if (entry.has_interpreter)
		return function->size != 0;

	/* Older linkers give shared libraries an entry point too, at the start of .text. */
	return !entry.needs_libraries;
}

static struct frame_layout read_layout(const struct code_location *location)
{
	const struct image_function *function = &location->function;
	bool has_lazy_frame = location->function_kind == FUNCTION_LAZY_FRAME;
	if (!location->cpu || !location->cpu->read_function || !function->size ||
	    image_was_overwritten(location->image) || (has_lazy_frame && location->is_caller))
		return (struct frame_layout){ .kind = LAYOUT_FP_BASED };

	uint8_t start[LAZY_FRAME_VIEW_BYTES];
	uint8_t instruction[INSTRUCTION_VIEW_BYTES];
	uint64_t offset = location->address.value - function->start.value;
	size_t start_size = (size_t)MIN(
		function->size, has_lazy_frame ? sizeof(start) : (size_t)PROLOGUE_MAX_BYTES);
	size_t instruction_size =
		location->is_caller ? 0 : (size_t)MIN(function->size - offset, sizeof(instruction));
	if (!image_read_code(location->image, function->start, start, start_size) ||
	    (instruction_size &&
	     !image_read_code(location->image, location->address, instruction, instruction_size)))
		return (struct frame_layout){ .kind = LAYOUT_UNKNOWN };

	return location->cpu->read_function((struct function_view){
		.start = cursor_over(start, start_size),
		.offset = offset,
		.instruction = cursor_over(instruction, instruction_size),
		.is_plt_stub = function->name && text_ends_with(function->name, "@plt"),
		.has_lazy_frame = has_lazy_frame,
	});
}

void image_row_build(const struct image *image, struct elf_vaddr address, bool is_caller,
		     union row_builder *builder)
{
	struct cfi_row *row = &builder->row;
	struct code_location location = {
		.image = image,
		.cpu = cpu_of_machine(image_machine(image)),
		.address = address,
		.is_caller = is_caller,
	};
	if (image_find_function(image, address, &location.function) && location.function.name)
		location.function_kind = runtimes_classify_function(location.function.name);

	if (!location.cpu || !build_from_table(&location, builder)) {
		if (is_entry_code(&location))
			row->kind = ROW_OUTERMOST;
		else
			row_from_layout(read_layout(&location), location.cpu, row);
	}

	row->is_entry_function = location.function_kind == FUNCTION_ENTRY;
	if (location.function_kind == FUNCTION_OUTERMOST)
		row->kind = ROW_OUTERMOST;
	else if (location.function_kind == FUNCTION_SWITCHES_STACK)
		row->kind = ROW_NONE;
}
