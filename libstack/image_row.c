// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/image_row.h"

#include "libstack/arch/cpus.h"
#include "libstack/cfi_refine.h"
#include "libstack/clone_row.h"
#include "libstack/fiber_row.h"
#include "libstack/image_code.h"
#include "libstack/lazy_binding.h"
#include "libstack/row_convert.h"
#include "libstack/runtimes/runtimes.h"

struct code_location {
	const struct image *image;
	struct callee_cache *callees;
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

/* Whether the kernel may start a process at the image's entry point. */
static bool has_real_entry(const struct image *image)
{
	struct image_entry entry = image_entry(image);

	/* Older linkers give shared libraries an entry point too, at the start of .text. */
	return entry.address.value && (entry.has_interpreter || !entry.needs_libraries) &&
	       !image_was_overwritten(image);
}

static bool is_in_entry_function(const struct code_location *location)
{
	return location->function.size && has_real_entry(location->image) &&
	       location->function.start.value == image_entry(location->image).address.value;
}

/* The code at an entry point is short, and often has neither unwind data nor a symbol. */
static bool is_near_entry(const struct code_location *location)
{
	return !location->function.size && has_real_entry(location->image) &&
	       image_code_runs_to(location->image, image_entry(location->image).address,
				  location->address);
}

static enum function_start function_start_of(const struct code_location *location)
{
	return location->function_kind == FUNCTION_LAZY_FRAME
		       ? START_IS_ENTRY
		       : image_code_classify_start(location->function.name);
}

static void build_from_code(const struct code_location *location, union row_builder *builder)
{
	const struct cpu *cpu = location->cpu;
	struct cfi_row *row = &builder->row;

	if (is_in_entry_function(location)) {
		row->kind = ROW_OUTERMOST;
	} else if (!cpu || !cpu->decode || image_was_overwritten(location->image) ||
		   (location->function_kind == FUNCTION_LAZY_FRAME && location->is_caller)) {
		row_from_layout((struct frame_layout){ .kind = LAYOUT_FP_BASED }, cpu, row);
	} else if (!image_code_build_signal_row(location->image, location->address,
						location->is_caller, builder) &&
		   !image_code_derive_row(location->image, location->callees, location->address,
					  location->is_caller, function_start_of(location),
					  builder)) {
		row->kind = is_near_entry(location) ? ROW_OUTERMOST : ROW_NONE;
	}
}

/* Replaces a row of the unwind table where its producer is known to leave something out. */
static void correct_table_row(const struct code_location *location, union row_builder *builder)
{
	struct cfi_row *row = &builder->row;

	if (row->kind != ROW_CFI || cfi_row_has(row, TRAIT_FROM_RUNTIME))
		return;

	/* On aarch64, _start marks itself as outermost only after its landing pad. */
	if (location->cpu->link_register != NO_REGISTER && is_in_entry_function(location)) {
		row->kind = ROW_OUTERMOST;
		return;
	}

	/* Before Linux 5.8, the CFI of arm64's signal trampoline has only a frame record. */
	if (row->is_signal_frame) {
		if (!(row->saved_mask & REGISTER_BIT(location->cpu->stack_pointer)))
			image_code_build_signal_row(location->image, location->address,
						    location->is_caller, builder);
	} else if (!location->is_caller &&
		   cfi_refine_is_synchronous(location->image, location->cpu, location->address)) {
		image_code_derive_row(location->image, location->callees, location->address, false,
				      function_start_of(location), builder);
	}
}

void image_row_build(const struct image *image, struct callee_cache *callees,
		     struct elf_vaddr address, bool is_caller, union row_builder *builder)
{
	struct cfi_row *row = &builder->row;
	struct code_location location = {
		.image = image,
		.callees = callees,
		.cpu = cpu_of_machine(image_machine(image)),
		.address = address,
		.is_caller = is_caller,
	};
	if (image_find_function(image, address, &location.function) && location.function.name)
		location.function_kind = runtimes_classify_function(location.function.name);

	struct frame_layout layout;
	if (location.cpu &&
	    lazy_binding_find_layout(image, location.cpu, address, is_caller, &layout))
		row_from_layout(layout, location.cpu, row);
	else if (location.cpu && build_from_table(&location, builder))
		correct_table_row(&location, builder);
	else
		build_from_code(&location, builder);
	if (location.cpu && !cfi_row_has(row, TRAIT_FROM_RUNTIME))
		cfi_refine_frame_pointer(image, location.cpu, &location.function, address, row);

	if (is_caller)
		row->follows_call =
			row->is_signal_frame ||
			image_follows_call(image, (struct elf_vaddr){ address.value + 1 });
	row->is_fiber_entry = location.function_kind == FUNCTION_FIBER_ENTRY;
	if (is_caller)
		fiber_row_mark(image, location.cpu, address, row);
	else if (row->is_derived)
		clone_row_mark(image, address, row);

	row->is_entry_function = location.function_kind == FUNCTION_ENTRY;
	if (cfi_row_has(row, TRAIT_FROM_RUNTIME))
		return;
	if (location.function_kind == FUNCTION_OUTERMOST)
		row->kind = ROW_OUTERMOST;
	else if (location.function_kind == FUNCTION_SWITCHES_STACK)
		row->kind = ROW_NONE;
}
