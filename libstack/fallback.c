// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/fallback.h"

#include "libbase/text.h"

/* The code at a program's entry point is short, and often has neither unwind data nor a symbol. */
enum {
	ENTRY_CODE_BYTES = 128,
	BUILTIN_VIEW_BYTES = 16384,
	MAX_DYNAMIC_ENTRIES = 64, /* that are searched for DT_NEEDED, which linkers put first */
};

const struct cfi_row row_frame_pointer = { .kind = ROW_FRAME_POINTER, .keeps_frame_pointer = true };

/* V8 walks its own stacks by frame pointers, but a built-in links one only where it has to. */
static bool is_v8_builtin(const struct code_location *place)
{
	return place->function.name && text_starts_with(place->function.name, "Builtins_");
}

static enum frame_state read_state(const struct code_location *place)
{
	bool is_builtin = is_v8_builtin(place);
	if (is_builtin && place->is_caller)
		return FRAME_FP_BASED;

	uint8_t start[BUILTIN_VIEW_BYTES];
	size_t size = (size_t)MIN(place->function.size,
				  is_builtin ? sizeof(start) : (size_t)CODE_VIEW_BYTES);
	struct code_view code = {
		.start = cursor_over(start, size),
		.offset = place->address.value - place->function.start.value,
		.is_plt_stub = place->function.name && text_ends_with(place->function.name, "@plt"),
		.links_on_demand = is_builtin,
	};
	struct elf_extent function = elf_file_extent_at(place->file, place->function.start);
	struct file_offset instruction = { function.offset.value + code.offset };

	if (function.size < place->function.size ||
	    !elf_file_read(place->file, function.offset, start, size) ||
	    (!place->is_caller && !elf_file_read(place->file, instruction, &code.opcode, 1)))
		return FRAME_UNKNOWN;
	return place->cpu->read_frame_state(code);
}

void fallback_frameless(struct cfi_row *row, const struct cpu *cpu, int words, bool has_saved_fp)
{
	row->kind = ROW_CFI;
	row->kept = cpu->callee_saved;
	row->cfa = (struct register_rule){
		.kind = RULE_REGISTER,
		.source = cpu->stack_pointer,
		.offset = (words + 1) * cpu->word_size,
	};
	row->register_rules[row->rule_count++] = (struct register_rule){
		.kind = RULE_OFFSET,
		.target = cpu->program_counter,
		.offset = -cpu->word_size,
	};
	if (has_saved_fp)
		row->register_rules[row->rule_count++] = (struct register_rule){
			.kind = RULE_OFFSET,
			.target = cpu->frame_pointer,
			.offset = -2 * cpu->word_size,
		};
}

static bool needs_libraries(const struct elf_file *file)
{
	const GElf_Phdr *dynamic = elf_file_segment_of_type(file, PT_DYNAMIC);
	size_t entry_size = 2 * elf_file_word_size(file);

	for (size_t i = 0; dynamic && i < MIN(dynamic->p_filesz / entry_size, MAX_DYNAMIC_ENTRIES);
	     i++) {
		uint32_t tag; /* its low half, which comes first */
		struct file_offset offset = { dynamic->p_offset + i * entry_size };
		if (elf_file_read(file, offset, &tag, sizeof(tag)) && tag == DT_NEEDED)
			return true;
	}
	return false;
}

static bool is_entry_code(const struct code_location *place)
{
	uint64_t entry = place->file ? place->file->header.e_entry : 0;
	if (!entry)
		return false;

	bool is_at_entry = place->function.size ? place->function.start.value == entry
						: place->address.value - entry < ENTRY_CODE_BYTES;
	if (!is_at_entry)
		return false;
	if (elf_file_segment_of_type(place->file, PT_INTERP))
		return place->function.size != 0;

	/* Older linkers give a shared library an entry point too: whatever starts its .text. */
	return !needs_libraries(place->file);
}

void fallback_row(const struct code_location *place, struct cfi_row *row)
{
	if (is_entry_code(place)) {
		row->kind = ROW_OUTERMOST;
		return;
	}

	bool has_code = place->file && place->cpu && place->function.size;
	switch (has_code ? read_state(place) : FRAME_FP_BASED) {
	case FRAME_EMPTY:
		fallback_frameless(row, place->cpu, 0, false);
		break;
	case FRAME_ONE_WORD:
		fallback_frameless(row, place->cpu, 1, false);
		break;
	case FRAME_FP_BASED:
		row->kind = ROW_FRAME_POINTER;
		row->keeps_frame_pointer = true;
		break;
	case FRAME_UNKNOWN:
		row->kind = ROW_NONE;
		break;
	}
}

/* Go's assembly functions have a suffix for their calling convention. */
static bool is_among(const char *name, const char *const *names)
{
	for (; *names; names++) {
		if (*name != **names || !text_starts_with(name, *names))
			continue;
		const char *rest = name + strlen(*names);
		if (!*rest || strcmp(rest, ".abi0") == 0)
			return true;
	}
	return false;
}

void fallback_by_name(const char *name, struct cfi_row *row)
{
	/* Go's unwind data neither marks an outermost frame, nor follows a switch of stacks. */
	static const char *const outermost[] = {
		"_dl_start_user", "runtime.goexit", "runtime.mstart",	 "runtime.rt0_go",
		"runtime.mcall",  "runtime.clone",  "runtime.morestack", NULL,
	};
	static const char *const switching[] = { "runtime.systemstack", "runtime.asmcgocall",
						 NULL };
	static const char *const near_entry[] = {
		"main", "__libc_start_call_main", "__libc_start_main", "start_thread", NULL,
	};

	row->is_entry_function = is_among(name, near_entry);
	if (is_among(name, outermost))
		row->kind = ROW_OUTERMOST;
	else if (is_among(name, switching))
		row->kind = ROW_NONE;
}
