// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/image_code.h"

#include <elf.h>
#include <fnmatch.h>

#include "libbase/table.h"
#include "libbase/text.h"
#include "libstack/arch/cpus.h"
#include "libstack/row_convert.h"

enum {
	STRAIGHT_RUN_MAX_BYTES = 128,
};

static size_t read_code(const void *image, struct elf_vaddr address, void *bytes, size_t size)
{
	size_t count;
	const struct image_segment *segments = image_segments(image, &count);

	for (size_t i = 0; i < count; i++) {
		uint64_t skipped = address.value - segments[i].address.value;
		if (skipped >= segments[i].size || !(segments[i].flags & PF_X))
			continue;
		size = (size_t)MIN(size, segments[i].size - skipped);
		return image_read_code(image, address, bytes, size) ? size : 0;
	}
	return 0;
}

/*
 * The code of another library cannot be followed, but even a stripped file names what it imports.
 */
static enum callee_kind classify_import(const void *image, struct elf_vaddr address)
{
	/* These are patterns for fnmatch(). */
	static const char *const never_returning[] = {
		"abort@plt",
		"_exit@plt",
		"pthread_exit@plt",
		"exit@plt",
		"_Exit@plt",
		"err@plt",
		"errx@plt",
		"*longjmp@plt",
		"__longjmp_chk@plt",
		"__assert_fail@plt",
		"__stack_chk_fail@plt",
		"_Unwind_Resume@plt",
		"__cxa_throw*@plt",
		"__cxa_rethrow@plt",
		"_ZSt9terminatev@plt",
		"_ZSt[1-9][0-9]__throw_*@plt",
	};
	struct image_function function;

	if (!image_find_function(image, address, &function) ||
	    image_code_classify_start(function.name) != START_IS_PLT_STUB)
		return CALLEE_MAY_RETURN;
	for (size_t i = 0; i < ARRAY_COUNT(never_returning); i++) {
		if (fnmatch(never_returning[i], function.name, 0) == 0)
			return CALLEE_NEVER_RETURNS;
	}
	return CALLEE_IMPORTED;
}

struct code_source image_code_source(const struct image *image)
{
	return (struct code_source){ cpu_of_machine(image_machine(image)), read_code,
				     classify_import, image, 0 };
}

/* A callee cache needs the id. */
static struct code_source source_with_id(const struct image *image)
{
	struct code_source code = image_code_source(image);
	code.id = XXH3_64bits(image_identity(image), sizeof(struct image_identity));
	return code;
}

enum function_start image_code_classify_start(const char *name)
{
	if (name && text_ends_with(name, "@plt"))
		return START_IS_PLT_STUB;
	return name && strstr(name, ".cold") ? START_IS_COLD_PART : START_UNCERTAIN;
}

bool image_code_derive_row(const struct image *image, struct callee_cache *callees,
			   struct elf_vaddr address, bool is_caller, enum function_start start,
			   union row_builder *builder)
{
	struct code_source code = source_with_id(image);
	struct derive_query query = { .address = address, .is_caller = is_caller, .start = start };
	struct image_function function;
	struct derived_frame frame;

	if (image_find_function(image, address, &function))
		query.function = (struct code_range){ function.start, function.size };
	if (is_caller &&
	    !code_find_call(code, (struct elf_vaddr){ address.value + 1 }, &query.address))
		return false;

	enum derivation derivation = derive_frame(code, callees, &query, &frame);
	if (derivation == DERIVED_NOTHING)
		return false;

	memset(builder, 0, sizeof(*builder));
	if (derivation == DERIVED_FRAME) {
		row_from_derived_frame(&frame, code.cpu, builder);
	} else if (derivation == DERIVED_FRAME_POINTER) {
		row_from_layout((struct frame_layout){ .kind = LAYOUT_FP_BASED }, code.cpu,
				&builder->row);
		builder->row.is_derived = true;
	} else {
		builder->row.kind = ROW_OUTERMOST;
	}
	return true;
}

bool image_code_build_signal_row(const struct image *image, struct elf_vaddr address,
				 bool is_caller, union row_builder *builder)
{
	struct code_source code = image_code_source(image);
	const struct signal_trampoline *trampoline =
		code_find_signal_trampoline(code, (struct elf_vaddr){ address.value + is_caller });
	if (!trampoline)
		return false;

	memset(builder, 0, sizeof(*builder));
	row_from_signal_trampoline(trampoline, code.cpu, &builder->row);
	return true;
}

static bool find_table_row(const struct image *image, struct elf_vaddr address,
			   union row_builder *builder)
{
	memset(builder, 0, sizeof(*builder));
	return row_from_table(image_unwind_table(image), cpu_of_machine(image_machine(image)),
			      address, builder);
}

static bool find_part(const void *image, struct elf_vaddr target, struct code_range *part)
{
	struct image_function function;
	union row_builder builder;

	if (!image_find_function(image, target, &function))
		return false;
	bool has_frame =
		find_table_row(image, target, &builder)
			? builder.row.keeps_frame_pointer
			: target.value != function.start.value ||
				  image_code_classify_start(function.name) == START_IS_COLD_PART;
	if (has_frame)
		*part = (struct code_range){ function.start, function.size };
	return has_frame;
}

struct error *image_code_find_fp_distance(const struct image *image, struct callee_cache *callees,
					  struct elf_vaddr address, bool is_caller,
					  struct fp_distance *distance)
{
	struct code_source code = source_with_id(image);
	struct image_function function;
	union row_builder builder;

	*distance = (struct fp_distance){ 0 };
	if (!code.cpu || !code.cpu->decode || !image_find_function(image, address, &function))
		return NULL;

	const struct fp_query query = {
		.address = address,
		.is_caller = is_caller,
		.function = { function.start, function.size },
		.has_unknown_abi = !find_table_row(image, address, &builder),
		.find_part = find_part,
	};
	return fp_distance_find(code, callees, &query, distance);
}

bool image_code_runs_to(const struct image *image, struct elf_vaddr start, struct elf_vaddr address)
{
	struct code_reader reader;
	struct instruction instruction;

	if (address.value - start.value >= STRAIGHT_RUN_MAX_BYTES)
		return false;
	code_reader_init(&reader, image_code_source(image));
	for (struct elf_vaddr at = start; code_reader_decode(&reader, at, &instruction);) {
		at.value += instruction.size;
		if (at.value > address.value)
			return true;
		if (instruction.flow != FLOW_NEXT && instruction.flow != FLOW_PADDING &&
		    instruction.flow != FLOW_BRANCH && !instruction_is_call(&instruction))
			break;
	}
	return false;
}

bool image_follows_call(const struct image *image, struct elf_vaddr return_address)
{
	struct code_source code = image_code_source(image);
	uint8_t byte;

	if (!code.cpu || !code.cpu->decode || code_follows_call(code, return_address))
		return true;

	/* The file may have been closed or overwritten. */
	return !image_read_code(image, (struct elf_vaddr){ return_address.value - 1 }, &byte, 1);
}
