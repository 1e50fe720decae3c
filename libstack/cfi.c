// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/cfi.h"

#include <dwarf.h>

#include "libstack/screen.h"

/* One section, and the kind of ELF file that it belongs in. */
struct lone_section {
	const char *name;
	struct elf_vaddr start;
	struct cursor content;
	uint16_t machine;
	bool is_64bit;
};

static void put_word(struct buffer *out, const struct lone_section *section, uint64_t value)
{
	if (section->is_64bit)
		buffer_put_u64(out, value);
	else
		buffer_put_u32(out, (uint32_t)value);
}

static void put_section_header(struct buffer *out, const struct lone_section *section,
			       GElf_Shdr header)
{
	buffer_put_u32(out, header.sh_name);
	buffer_put_u32(out, header.sh_type);
	put_word(out, section, header.sh_flags);
	put_word(out, section, header.sh_addr);
	put_word(out, section, header.sh_offset);
	put_word(out, section, header.sh_size);
	buffer_put_u32(out, header.sh_link);
	buffer_put_u32(out, header.sh_info);
	put_word(out, section, header.sh_addralign);
	put_word(out, section, header.sh_entsize);
}

/* Makes an ELF file of one section, since libdw would read and decompress all the debug data. */
static struct error *wrap_section(struct cfi *cfi, const struct lone_section *section)
{
	enum {
		SECTIONS = 3,
		NAMES_INDEX = 1
	};
	const uint8_t identity[EI_NIDENT] = {
		ELFMAG0,
		ELFMAG1,
		ELFMAG2,
		ELFMAG3,
		section->is_64bit ? ELFCLASS64 : ELFCLASS32,
		ELFDATA2LSB,
		EV_CURRENT,
	};
	struct buffer *out = &cfi->wrapper_bytes;
	size_t header_size = section->is_64bit ? sizeof(Elf64_Ehdr) : sizeof(Elf32_Ehdr);
	size_t entry_size = section->is_64bit ? sizeof(Elf64_Shdr) : sizeof(Elf32_Shdr);
	size_t names_at = header_size + SECTIONS * entry_size;
	size_t names_size = 1 + strlen(section->name) + 1;

	buffer_put(out, identity, sizeof(identity));
	buffer_put_u16(out, ET_DYN);
	buffer_put_u16(out, section->machine);
	buffer_put_u32(out, EV_CURRENT);
	put_word(out, section, 0); /* the entry point */
	put_word(out, section, 0); /* the program headers' offset */
	put_word(out, section, header_size);
	buffer_put_u32(out, 0); /* flags */
	buffer_put_u16(out, (uint16_t)header_size);
	buffer_put_u32(out, 0); /* the program headers' size and count */
	buffer_put_u16(out, (uint16_t)entry_size);
	buffer_put_u16(out, SECTIONS);
	buffer_put_u16(out, NAMES_INDEX);

	put_section_header(out, section, (GElf_Shdr){ 0 });
	put_section_header(
		out, section,
		(GElf_Shdr){ .sh_type = SHT_STRTAB, .sh_offset = names_at, .sh_size = names_size });
	put_section_header(out, section,
			   (GElf_Shdr){ .sh_name = 1,
					.sh_type = SHT_PROGBITS,
					.sh_addr = section->start.value,
					.sh_offset = names_at + names_size,
					.sh_size = section->content.left });
	buffer_put_u8(out, 0);
	buffer_put(out, section->name, names_size - 1);
	buffer_put(out, section->content.at, section->content.left);
	TRY(buffer_check(out));

	elf_version(EV_CURRENT);
	cfi->bytes = out->bytes.count;
	cfi->wrapper = elf_memory((char *)out->bytes.items, cfi->bytes);
	return NULL;
}

/* The entries that come before any damage still serve. */
static struct error *wrap_safe_part(struct cfi *cfi, struct lone_section section)
{
	CLEANUP(screen_deinit)
	struct screen screen = { .section = section.content,
				 .is_eh = strcmp(section.name, ".eh_frame") == 0,
				 .is_64bit = section.is_64bit };
	TRY(screen_entries(&screen));
	section.content.left = screen.safe_bytes;
	return wrap_section(cfi, &section);
}

struct error *cfi_open_bytes(struct cfi *cfi, const struct cpu *cpu, struct cursor eh_frame,
			     struct elf_vaddr start)
{
	const struct lone_section lone = { ".eh_frame", start, eh_frame, cpu->machine,
					   cpu->word_size == sizeof(uint64_t) };
	TRY(wrap_safe_part(cfi, lone));
	cfi->handle = cfi->wrapper ? dwarf_getcfi_elf(cfi->wrapper) : NULL;
	return NULL;
}

/* libelf keeps these bytes, and gives libdw the same. */
static struct cursor raw_content(const struct elf_section *section)
{
	const Elf_Data *data = section->header.sh_size <= ELF_SECTION_MAX_BYTES
				       ? elf_rawdata(section->handle, NULL)
				       : NULL;
	return data && data->d_buf ? cursor_over(data->d_buf, data->d_size) : (struct cursor){ 0 };
}

/* Whether libdw may have the file itself, which lets it search by the index. */
static struct error *check_file(const struct elf_file *file, const struct elf_section *frames,
				bool *is_safe)
{
	CLEANUP(screen_deinit)
	struct screen screen = { .section = raw_content(frames),
				 .is_eh = true,
				 .is_64bit = elf_file_word_size(file) == sizeof(uint64_t) };
	TRY(screen_entries(&screen));

	*is_safe = screen.safe_bytes && screen.safe_bytes == screen.section.left;
	FOR_EACH(section, &file->sections) {
		if (*is_safe && strcmp(section->name, ".eh_frame_hdr") == 0)
			*is_safe = screen_admits_index(&screen, raw_content(section),
						       frames->header.sh_addr -
							       section->header.sh_addr);
	}
	return NULL;
}

/* Without a section table, the index tells where .eh_frame starts, though not where it ends. */
static struct error *open_by_segment(struct cfi *cfi, const struct cpu *cpu,
				     const struct elf_file *file)
{
	const GElf_Phdr *index = elf_file_segment_of_type(file, PT_GNU_EH_FRAME);
	uint8_t bytes[2 * sizeof(uint32_t)];
	struct cursor in = cursor_over(bytes, sizeof(bytes));
	if (!index ||
	    !elf_file_read(file, (struct file_offset){ index->p_offset }, bytes, in.left) ||
	    cursor_u32(&in) != SCREEN_USUAL_INDEX)
		return NULL;

	struct elf_vaddr start = { index->p_vaddr + sizeof(uint32_t) +
				   (uint64_t)(int32_t)cursor_u32(&in) };
	AUTO_BUFFER struct buffer content = { 0 };
	struct error *err = elf_file_load(file, elf_file_extent_at(file, start), &content);
	if (err)
		return error_ignore_unless_oom(err);
	return cfi_open_bytes(cfi, cpu, cursor_over(content.bytes.items, content.bytes.count),
			      start);
}

struct error *cfi_open_eh_frame(struct cfi *cfi, const struct cpu *cpu, const struct elf_file *file)
{
	const struct elf_section *section = elf_file_section(file, ".eh_frame");
	if (!section)
		return open_by_segment(cfi, cpu, file);

	bool is_safe = false;
	TRY(check_file(file, section, &is_safe));
	if (!is_safe)
		return cfi_open_bytes(cfi, cpu, raw_content(section),
				      (struct elf_vaddr){ section->header.sh_addr });
	*cfi = (struct cfi){ .handle = dwarf_getcfi_elf(file->elf),
			     .bytes = (size_t)section->header.sh_size };
	return NULL;
}

struct error *cfi_open_debug_frame(struct cfi *cfi, const struct elf_file *file)
{
	const struct elf_section *section = elf_file_section(file, ".debug_frame");
	if (!section)
		section = elf_file_section(file, ".zdebug_frame");
	if (!section)
		return NULL;

	AUTO_BUFFER struct buffer content = { 0 };
	struct error *err = elf_file_load_section(file, section, &content);
	if (err)
		return error_ignore_unless_oom(err);

	const struct lone_section lone = {
		.name = ".debug_frame",
		.content = cursor_over(content.bytes.items, content.bytes.count),
		.machine = file->header.e_machine,
		.is_64bit = elf_file_word_size(file) == sizeof(uint64_t),
	};
	TRY(wrap_safe_part(cfi, lone));
	cfi->dwarf = cfi->wrapper ? dwarf_begin_elf(cfi->wrapper, DWARF_C_READ, NULL) : NULL;
	cfi->handle = dwarf_getcfi(cfi->dwarf);
	return NULL;
}

void cfi_close(struct cfi *cfi)
{
	if (cfi->dwarf)
		dwarf_end(cfi->dwarf);
	else
		dwarf_cfi_end(cfi->handle);
	elf_end(cfi->wrapper);
	buffer_deinit(&cfi->wrapper_bytes);
	*cfi = (struct cfi){ 0 };
}

static bool set_offset(struct register_rule *register_rule, enum register_rule_kind kind,
		       uint64_t offset)
{
	register_rule->kind = (uint8_t)kind;
	register_rule->offset = (int32_t)offset;
	return register_rule->offset == (int64_t)offset;
}

static bool set_register(struct register_rule *register_rule, uint64_t number, uint64_t offset)
{
	register_rule->source = (uint8_t)number;
	return number < REGISTER_COUNT && set_offset(register_rule, RULE_REGISTER, offset);
}

/* Turns libdw's location into a recipe, with short cuts for the commonest forms. */
static bool make_recipe(struct cfi_row *row, struct register_rule *register_rule,
			const Dwarf_Op *ops, size_t count, bool is_value)
{
	if (count && ops[count - 1].atom == DW_OP_stack_value) {
		is_value = true;
		count--;
	}
	if (!count || count > RULE_MAX_OPERATIONS - row->operation_count)
		return false;

	enum register_rule_kind from_cfa = is_value ? RULE_VAL_OFFSET : RULE_OFFSET;
	if (count == 1 && ops->atom == DW_OP_call_frame_cfa)
		return set_offset(register_rule, from_cfa, 0);
	if (count == 2 && ops->atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst)
		return set_offset(register_rule, from_cfa, ops[1].number);
	if (count == 1 && ops->atom == DW_OP_regx)
		return set_register(register_rule, ops->number, 0);
	if (count == 1 && ops->atom == DW_OP_bregx && is_value)
		return set_register(register_rule, ops->number, ops->number2);

	register_rule->kind = is_value ? RULE_VAL_EXPRESSION : RULE_EXPRESSION;
	register_rule->offset = (int32_t)row->operation_count;
	register_rule->operation_count = (uint8_t)count;
	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		struct operation *operation = &row->operations[row->operation_count++];
		operation->code = op->atom;
		operation->operand = op->number;
		operation->second_operand = op->number2;
		operation->position = (uint32_t)op->offset;
	}
	return true;
}

/* Whether the caller's frame pointer is saved right where this frame's points. */
static bool links_frames(const struct cfi_row *row, const struct cpu *cpu,
			 struct register_rule register_rule)
{
	if (register_rule.kind == RULE_OFFSET)
		return row->cfa.kind == RULE_REGISTER && row->cfa.source == cpu->frame_pointer &&
		       row->cfa.offset == 2 * cpu->word_size &&
		       register_rule.offset == -row->cfa.offset;
	if (register_rule.kind != RULE_EXPRESSION)
		return false;

	/* gcc says it this way in a function that aligns its stack. */
	const struct operation *last = &row->operations[row->operation_count - 1];
	return last->code == DW_OP_breg0 + cpu->frame_pointer && !last->operand;
}

static bool decode_register(Dwarf_Frame *frame, const struct cpu *cpu, int column, uint8_t target,
			    struct cfi_row *row)
{
	Dwarf_Op storage[3];
	Dwarf_Op *ops;
	size_t count;
	if (dwarf_frame_register(frame, column, storage, &ops, &count) < 0)
		return false;

	if (!count) {
		bool is_undefined = ops != NULL;
		if (is_undefined && target == cpu->program_counter)
			row->kind = ROW_OUTERMOST;

		/* Going by the ABI, because libdw 0.188 takes an unmentioned rbx for undefined. */
		row->kept |= cpu->callee_saved & 1U << target;
		return true;
	}

	struct register_rule *register_rule = &row->register_rules[row->rule_count++];
	register_rule->target = target;
	if (!make_recipe(row, register_rule, ops, count, false))
		return false;
	if (target == cpu->frame_pointer)
		row->keeps_frame_pointer = links_frames(row, cpu, *register_rule);

	/* That is the default, and not worth a step for each frame. */
	if (target == cpu->stack_pointer && register_rule->kind == RULE_VAL_OFFSET &&
	    !register_rule->offset)
		row->register_rules[--row->rule_count] = (struct register_rule){ 0 };
	return true;
}

static uint32_t plain_bytes_of(const struct cfi_row *row, const struct cpu *cpu)
{
	int32_t lowest = 0;

	if (row->cfa.kind != RULE_REGISTER || !(row->saved >> cpu->program_counter & 1) ||
	    row->saved >> cpu->stack_pointer & 1)
		return 0;
	for (const struct register_rule *register_rule = row->register_rules;
	     register_rule < row->register_rules + row->rule_count; register_rule++) {
		if (register_rule->kind != RULE_OFFSET || register_rule->offset > -cpu->word_size)
			return 0;
		lowest = MIN(lowest, register_rule->offset);
	}
	return -(uint32_t)lowest;
}

static bool decode_frame(Dwarf_Frame *frame, const struct cpu *cpu, struct cfi_row *row)
{
	int return_column = dwarf_frame_info(frame, NULL, NULL, &row->is_signal_frame);
	Dwarf_Op *ops;
	size_t count;
	if (return_column < 0 || dwarf_frame_cfa(frame, &ops, &count) < 0 ||
	    !make_recipe(row, &row->cfa, ops, count, true))
		return false;

	/* A caller relies on no others across its call, but a signal can interrupt any code. */
	uint32_t wanted =
		row->is_signal_frame ? UINT32_MAX : cpu->callee_saved | 1U << cpu->stack_pointer;
	for (uint8_t number = 0; number < cpu->program_counter; number++) {
		if (wanted >> number & 1 && !decode_register(frame, cpu, number, number, row))
			return false;
	}
	if (!decode_register(frame, cpu, return_column, cpu->program_counter, row))
		return false;

	for (size_t i = 0; i < row->rule_count; i++)
		row->saved |= 1U << row->register_rules[i].target;
	row->fast_path_bytes = plain_bytes_of(row, cpu);
	return true;
}

bool cfi_decode(const struct cfi *cfi, const struct cpu *cpu, struct elf_vaddr address,
		union row_builder *draft)
{
	AUTO_FREE Dwarf_Frame *frame = NULL;
	if (!cfi->handle || dwarf_cfi_addrframe(cfi->handle, address.value, &frame) < 0)
		return false;
	if (decode_frame(frame, cpu, &draft->row))
		return true;
	memset(draft, 0, sizeof(*draft));
	return false;
}
