// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * libdw can look up one address, but cannot list ranges without decoding their rules, and it holds
 * the whole section. Only the first few fields of each entry are needed here.
 */
#include "libimage/elf/frames.h"

#include <dwarf.h>

#include "libbase/table.h"

/* Enough for an entry's fields before its instructions. */
#define ENTRY_HEAD_BYTES 128

struct cie {
	uint64_t position;
	uint8_t encoding; /* of its FDEs' addresses; DW_EH_PE_omit if it is not understood */
	bool is_read;
};

struct frames {
	const struct elf_file *file;
	struct functions *functions;
	bool is_eh;
	struct elf_vaddr address; /* of the section */
	struct elf_window window;
	TABLE(uint64_t, struct cie) cies;
};

/* The start of a CIE or an FDE. */
struct entry {
	uint64_t next; /* 0 at the end of the section */
	bool is_cie;
	uint64_t cie_position;
	uint64_t body_position;
	struct cursor body;
};

static void frames_deinit(struct frames *frames)
{
	elf_window_deinit(&frames->window);
	table_deinit(&frames->cies);
}

static uint64_t read_number(const struct elf_file *file, struct cursor *cursor, uint8_t encoding)
{
	switch (encoding & 0x0f) {
	case DW_EH_PE_absptr:
		return elf_file_word(file, cursor);
	case DW_EH_PE_uleb128:
		return cursor_uleb(cursor);
	case DW_EH_PE_sleb128:
		return (uint64_t)cursor_sleb(cursor);
	case DW_EH_PE_udata2:
		return cursor_u16(cursor);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)cursor_u16(cursor);
	case DW_EH_PE_udata4:
		return cursor_u32(cursor);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_u32(cursor);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(cursor);
	default:
		cursor_fail(cursor);
		return 0;
	}
}

/* `here` is the address of the cursor's next byte. */
static struct elf_vaddr read_address(const struct elf_file *file, struct cursor *cursor,
				     uint8_t encoding, struct elf_vaddr here)
{
	uint64_t value = read_number(file, cursor, encoding);
	if ((encoding & 0xf0) == DW_EH_PE_pcrel)
		value += here.value;
	else if ((encoding & 0xf0) != DW_EH_PE_absptr)
		cursor_fail(cursor);
	return (struct elf_vaddr){ elf_file_word_size(file) == 8 ? value : (uint32_t)value };
}

static struct error *read_entry(struct frames *frames, uint64_t position, struct entry *entry)
{
	*entry = (struct entry){ 0 };
	struct cursor head;
	TRY(elf_window_view(&frames->window, position, ENTRY_HEAD_BYTES, &head));
	size_t viewed = head.left;

	uint64_t length = cursor_u32(&head);
	bool is_long = length == UINT32_MAX;
	if (is_long)
		length = cursor_u64(&head);
	uint64_t id_position = position + (viewed - head.left);
	if (!length || length > frames->window.extent.size - id_position)
		return NULL;

	entry->body = cursor_slice(&head, MIN(length, head.left));
	bool has_long_id = is_long && !frames->is_eh;
	uint64_t id = has_long_id ? cursor_u64(&entry->body) : cursor_u32(&entry->body);
	uint64_t debug_cie_id = has_long_id ? UINT64_MAX : UINT32_MAX;
	entry->is_cie = id == (frames->is_eh ? 0 : debug_cie_id);
	entry->cie_position = frames->is_eh ? id_position - id : id;
	entry->body_position = id_position + (has_long_id ? 8 : 4);
	entry->next = id_position + length;
	return NULL;
}

static uint8_t parse_encoding(const struct elf_file *file, struct cursor cie)
{
	uint8_t version = cursor_u8(&cie);
	const char *augmentation = cursor_string(&cie);
	if (*augmentation != 'z')
		return cie.failed ? DW_EH_PE_omit : DW_EH_PE_absptr;

	if (version >= 4)
		cursor_u16(&cie); /* the sizes of an address and a segment selector */
	cursor_uleb(&cie);	  /* code alignment */
	cursor_sleb(&cie);	  /* data alignment */
	if (version == 1)	  /* the return address's register */
		cursor_u8(&cie);
	else
		cursor_uleb(&cie);
	cursor_uleb(&cie); /* the size of what follows */

	for (const char *letter = augmentation + 1; *letter; letter++) {
		if (strchr("SBG", *letter))
			continue;
		uint8_t encoding = cursor_u8(&cie);
		if (cie.failed || !strchr("RPL", *letter))
			return DW_EH_PE_omit;
		if (*letter == 'R')
			return encoding;
		if (*letter == 'P')
			read_number(file, &cie, encoding);
	}
	return DW_EH_PE_absptr;
}

static struct error *find_encoding(struct frames *frames, uint64_t position, uint8_t *encoding)
{
	struct cie *cie = table_intern(&frames->cies, &position);
	TRY_ALLOC(cie);
	if (!cie->is_read) {
		struct entry entry;
		TRY(read_entry(frames, position, &entry));
		cie->encoding =
			entry.is_cie ? parse_encoding(frames->file, entry.body) : DW_EH_PE_omit;
		cie->is_read = true;
	}
	*encoding = cie->encoding;
	return NULL;
}

/* Adds the range of the entry at `*position` if it is an FDE, and steps to the next, or to 0. */
static struct error *add_entry(struct frames *frames, uint64_t *position)
{
	struct entry entry;
	TRY(read_entry(frames, *position, &entry));
	*position = entry.next;
	if (!entry.next || entry.is_cie || entry.body.failed)
		return NULL;

	/* Reading the CIE may move the window. */
	uint8_t fields[20];
	struct cursor body = cursor_over(fields, MIN(sizeof(fields), entry.body.left));
	cursor_copy(&entry.body, fields, body.left);
	uint8_t encoding = DW_EH_PE_omit;
	TRY(find_encoding(frames, entry.cie_position, &encoding));

	struct elf_vaddr here = { frames->address.value + entry.body_position };
	struct image_function range = { 0 };
	range.start = read_address(frames->file, &body, encoding, here);
	range.size = read_number(frames->file, &body, encoding);

	/* Linkers leave the FDEs of discarded functions at address 0. */
	if (body.failed || !range.start.value ||
	    !elf_file_is_code(frames->file, range.start, range.size) ||
	    functions_find(frames->functions, range.start))
		return NULL;
	return functions_add(frames->functions, range, ALIAS_LABEL);
}

static struct error *add_all(struct frames *frames)
{
	uint64_t position = 0;
	do
		TRY(add_entry(frames, &position));
	while (position);
	return NULL;
}

static int compare_positions(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* The header's table tells which FDEs have no symbol, so that the others are never read. */
static struct error *add_listed(struct frames *frames, struct elf_window *table, uint64_t count,
				struct elf_vaddr header)
{
	AUTO_VECTOR VECTOR(uint64_t) positions = { 0 };
	for (uint64_t i = 0; i < count; i++) {
		struct cursor row;
		TRY(elf_window_view(table, i * 8, 8, &row));
		uint64_t start = header.value + read_number(frames->file, &row, DW_EH_PE_sdata4);
		uint64_t fde = header.value + read_number(frames->file, &row, DW_EH_PE_sdata4);
		if (row.failed)
			break;
		if (!functions_find(frames->functions, (struct elf_vaddr){ start }))
			TRY(vector_push(&positions, fde - frames->address.value));
	}

	vector_sort(&positions, compare_positions);
	FOR_EACH(position, &positions)
		TRY(add_entry(frames, position));
	return NULL;
}

/* Needs no section table. Leaves `used` false if the header is not of the usual form. */
static struct error *add_by_header(struct frames *frames, const GElf_Phdr *segment, bool *used)
{
	uint8_t bytes[12];
	if (segment->p_filesz < sizeof(bytes) || segment->p_filesz > ELF_SECTION_MAX_BYTES ||
	    !elf_file_read(frames->file, (struct file_offset){ segment->p_offset }, bytes,
			   sizeof(bytes)))
		return NULL;

	struct cursor header = cursor_over(bytes, sizeof(bytes));
	uint8_t version = cursor_u8(&header);
	uint8_t pointer_encoding = cursor_u8(&header);
	uint8_t count_encoding = cursor_u8(&header);
	uint8_t table_encoding = cursor_u8(&header);
	frames->address = read_address(frames->file, &header, pointer_encoding,
				       (struct elf_vaddr){ segment->p_vaddr + 4 });
	uint64_t count = read_number(frames->file, &header, count_encoding);
	if (header.failed || header.left || version != 1 ||
	    table_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return NULL;

	*used = true;
	frames->window.extent = elf_file_extent_at(frames->file, frames->address);
	AUTO_ELF_WINDOW struct elf_window table = {
		.file = frames->file,
		.extent = { { segment->p_offset + sizeof(bytes) },
			    segment->p_filesz - sizeof(bytes) },
	};
	return add_listed(frames, &table, count, (struct elf_vaddr){ segment->p_vaddr });
}

struct error *frames_read_eh(const struct elf_file *file, struct functions *functions)
{
	CLEANUP(frames_deinit) struct frames frames = { .file = file, .functions = functions };
	frames.window.file = file;
	frames.is_eh = true;

	bool done = false;
	const GElf_Phdr *header = elf_file_segment_of_type(file, PT_GNU_EH_FRAME);
	if (header)
		TRY(add_by_header(&frames, header, &done));

	/* `gcc -static` writes no header. */
	const struct elf_section *section = elf_file_section(file, ".eh_frame");
	if (done || !section)
		return NULL;
	frames.address.value = section->header.sh_addr;
	frames.window.extent = elf_section_extent(section);
	return add_all(&frames);
}

struct error *frames_read_debug(const struct elf_file *file, struct functions *functions)
{
	const struct elf_section *section = elf_file_section(file, ".debug_frame");
	if (!section)
		return NULL;

	/* It may be compressed, so the window holds all of it from the start. */
	CLEANUP(frames_deinit) struct frames frames = { .file = file, .functions = functions };
	TRY(elf_file_load_section(file, section, &frames.window.held));
	frames.window.extent.size = frames.window.held.bytes.count;
	return add_all(&frames);
}
