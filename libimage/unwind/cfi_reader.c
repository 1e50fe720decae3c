// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/unwind/cfi_reader.h"

#include <dwarf.h>

enum {
	FORMAT_MASK = 0x0f, /* of a DW_EH_PE_... encoding; the other bits give the base */
};

/* What CIEs and FDEs start with. */
struct entry {
	bool is_terminator;
	bool is_cie;
	uint64_t cie_position;
	struct cursor body;
};

static uint64_t position_of(const struct cfi_section *section, const struct cursor *in)
{
	return (uintptr_t)in->at - (uintptr_t)section->bytes.at;
}

static inline uint64_t read_number(const struct cfi_section *section, struct cursor *in,
				   uint8_t encoding)
{
	switch (encoding & FORMAT_MASK) {
	case DW_EH_PE_absptr:
		return section->word_size == sizeof(uint64_t) ? cursor_u64(in) : cursor_u32(in);
	case DW_EH_PE_uleb128:
		return cursor_uleb(in);
	case DW_EH_PE_sleb128:
		return (uint64_t)cursor_sleb(in);
	case DW_EH_PE_udata2:
		return cursor_u16(in);
	case DW_EH_PE_sdata2:
		return (uint64_t)(int16_t)cursor_u16(in);
	case DW_EH_PE_udata4:
		return cursor_u32(in);
	case DW_EH_PE_sdata4:
		return (uint64_t)(int32_t)cursor_u32(in);
	case DW_EH_PE_udata8:
	case DW_EH_PE_sdata8:
		return cursor_u64(in);
	default:
		cursor_fail(in);
		return 0;
	}
}

struct elf_vaddr cfi_read_address(const struct cfi_section *section, struct cursor *in,
				  uint8_t encoding)
{
	uint64_t here = section->address.value + position_of(section, in);
	uint64_t value = read_number(section, in, encoding);

	if ((encoding & ~FORMAT_MASK) == DW_EH_PE_pcrel)
		value += here;
	else if ((encoding & ~FORMAT_MASK) != DW_EH_PE_absptr)
		cursor_fail(in);
	return (struct elf_vaddr){ section->word_size == sizeof(uint64_t) ? value
									  : (uint32_t)value };
}

static inline struct entry read_entry(const struct cfi_section *section, struct cursor *in)
{
	uint64_t length = cursor_u32(in);
	bool is_dwarf64 = length == UINT32_MAX;
	if (is_dwarf64)
		length = cursor_u64(in);

	uint64_t id_position = position_of(section, in);
	struct entry entry = { .is_terminator = !length, .body = cursor_slice(in, length) };
	if (section->is_debug_frame) {
		entry.cie_position = is_dwarf64 ? cursor_u64(&entry.body) : cursor_u32(&entry.body);
		entry.is_cie = entry.cie_position == (is_dwarf64 ? UINT64_MAX : UINT32_MAX);
	} else {
		uint32_t distance = cursor_u32(&entry.body);
		entry.cie_position = id_position - distance;
		entry.is_cie = !distance;
	}
	return entry;
}

/* Each letter of the augmentation string stands for a property, and some have a field in `data`. */
static bool parse_augmentation(const struct cfi_section *section, const char *letters,
			       struct cursor data, struct cie *cie)
{
	for (; *letters; letters++) {
		switch (*letters) {
		case 'R':
			cie->address_encoding = cursor_u8(&data);
			break;
		case 'P': /* the personality function, for exceptions */
			read_number(section, &data, cursor_u8(&data));
			break;
		case 'L': /* the encoding of the pointer to that function's data */
			cursor_u8(&data);
			break;
		case 'S':
			cie->is_signal_frame = true;
			break;
		case 'B': /* return addresses are signed with the second key */
		case 'G': /* the frame's memory is tagged */
			break;
		default:
			return false;
		}
	}
	return !data.failed;
}

static void parse_cie(const struct cfi_section *section, uint64_t position, struct cie *cie)
{
	*cie = (struct cie){ .position = position, .address_encoding = DW_EH_PE_absptr };

	struct cursor rest = section->bytes;
	cursor_bytes(&rest, position);
	struct entry entry = read_entry(section, &rest);
	struct cursor *in = &entry.body;
	if (!entry.is_cie || in->left > CIE_MAX_BYTES)
		return;

	uint8_t version = cursor_u8(in);
	if (version != 1 && version != 3 && version != 4)
		return;
	const char *letters = cursor_string(in);
	if (version == 4) {
		uint8_t address_size = cursor_u8(in);
		uint8_t segment_selector_size = cursor_u8(in);
		if (address_size != section->word_size || segment_selector_size)
			return;
	}
	cie->code_alignment = cursor_uleb(in);
	cie->data_alignment = cursor_sleb(in);
	cie->return_column = version == 1 ? cursor_u8(in) : cursor_uleb(in);

	cie->has_augmentation_data = *letters == 'z';
	struct cursor data = cursor_slice(in, cie->has_augmentation_data ? cursor_uleb(in) : 0);
	cie->is_valid =
		parse_augmentation(section, letters + cie->has_augmentation_data, data, cie);
	cie->instructions = *in;
}

static bool parse_fde(const struct cfi_section *section, const struct cie *cie, struct cursor in,
		      struct fde *fde)
{
	fde->cie = cie;
	fde->start = cfi_read_address(section, &in, cie->address_encoding);
	fde->size = read_number(section, &in, cie->address_encoding);
	if (cie->has_augmentation_data)
		cursor_bytes(&in, cursor_uleb(&in));
	fde->instructions = in;
	return !in.failed && fde->size && fde->size <= UINT64_MAX - fde->start.value;
}

struct cfi_reader cfi_reader_start(const struct cfi_section *section)
{
	return (struct cfi_reader){ section, section->bytes, { .position = UINT64_MAX } };
}

bool cfi_reader_next(struct cfi_reader *reader, struct fde *fde)
{
	const struct cfi_section *section = reader->section;

	while (reader->rest.left) {
		struct entry entry = read_entry(section, &reader->rest);
		if (entry.is_terminator && section->ends_at_terminator)
			break;
		if (entry.is_cie || entry.body.failed)
			continue;
		if (entry.cie_position != reader->cie.position)
			parse_cie(section, entry.cie_position, &reader->cie);
		if (reader->cie.is_valid && parse_fde(section, &reader->cie, entry.body, fde))
			return true;
	}
	return false;
}
