// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/jit_row.h"

#include "libimage/unwind/table_builder.h"
#include "libmaps/jit/code_details.h"
#include "libmaps/jit/dump.h"
#include "libstack/arch/cpus.h"
#include "libstack/row_convert.h"
#include "libstack/runtimes/runtimes.h"

/* A record is interpreted again for each new address, on the thread that all samples share. */
#define RECORD_MAX_BYTES (256 * KIB)

enum {
	EH_FRAME_ALIGNMENT = 8
};

/* The record holds an .eh_frame, whose relative addresses assume that it follows the code. */
static struct error *build_from_record(const struct jit_code *code, const struct cpu *cpu,
				       uint64_t offset, union row_builder *builder, bool *is_found)
{
	if (code->extents.unwind.size > RECORD_MAX_BYTES)
		return NULL;
	AUTO_BUFFER struct buffer record = { 0 };
	TRY(jit_dump_load(code->dump, code->extents.unwind, &record));

	struct cursor in = cursor_over(record.bytes.items, record.bytes.count);
	uint64_t size = cursor_u64(&in);
	uint64_t header_size = cursor_u64(&in); /* of the .eh_frame_hdr at its end */
	cursor_u64(&in);			/* how much of it is mapped */
	if (in.failed || size > in.left || header_size >= size)
		return NULL;

	const struct cfi_section eh_frame = {
		.bytes = cursor_slice(&in, size - header_size),
		.address = { code->size + -code->size % EH_FRAME_ALIGNMENT },
		.word_size = cpu->word_size,
	};
	AUTO_BUFFER struct buffer bytes = { 0 };
	struct unwind_table table;
	TRY(unwind_table_build(&eh_frame, &(struct cfi_section){ 0 }, &bytes));
	*is_found = unwind_table_open(&table, cursor_over(bytes.bytes.items, bytes.bytes.count)) &&
		    row_from_table(&table, cpu, (struct elf_vaddr){ offset }, builder);
	return NULL;
}

static struct frame_layout read_layout(const struct jit_code *code, const struct cpu *cpu,
				       struct jit_view view)
{
	const struct frame_layout fp_based = { .kind = LAYOUT_FP_BASED };
	if (!cpu || !cpu->read_jit_code || !view.code.left)
		return fp_based;

	struct frame_layout layout = cpu->read_jit_code(view);
	bool declares_frame_pointers =
		code->dump && code->dump->traits & JITDUMP_KEEPS_FRAME_POINTERS;
	return layout.kind == LAYOUT_UNKNOWN && declares_frame_pointers ? fp_based : layout;
}

struct error *jit_row_build(struct jit_code *code, struct runtime_addr address, bool is_caller,
			    union row_builder *builder)
{
	const struct cpu *cpu =
		code->dump ? cpu_of_machine((uint16_t)code->dump->header.machine) : cpu_native();
	struct jit_hints hints =
		cpu ? runtimes_describe_jit_code(code, cpu) : (struct jit_hints){ 0 };
	uint64_t offset = address.value - code->start.value;

	bool is_found = false;
	if (cpu && code->dump && code->extents.unwind.size && !hints.has_wrong_unwind_record)
		TRY(build_from_record(code, cpu, offset, builder, &is_found));
	if (is_found)
		return NULL;

	TRY(jit_code_read(code));
	const struct buffer *dumped = &code->details->bytes;
	const struct jit_view view = {
		.code = dumped->bytes.count ? cursor_over(dumped->bytes.items, dumped->bytes.count)
					    : hints.known_bytes,
		.offset = offset,
		.is_caller = is_caller,
		.may_call_for_prologue = hints.may_call_for_prologue,
	};
	row_from_layout(read_layout(code, cpu, view), cpu, &builder->row);
	if (builder->row.kind == ROW_NONE)
		builder->row.kind = ROW_JIT_CANNOT_UNWIND;
	return NULL;
}
