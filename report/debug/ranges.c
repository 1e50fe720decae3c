// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/ranges.h"

#include <dwarf.h>

/* The ranges of one DIE, on their way into `spans`. */
struct range_sink {
	const struct range_reader *reader;
	struct spans *spans;
	size_t owner;
};

static struct error *add(const struct range_sink *sink, uint64_t start, uint64_t end)
{
	if (!debug_sections_is_code(sink->reader->sections, (struct elf_vaddr){ start }))
		return NULL;
	return spans_add(sink->spans, (struct elf_vaddr){ start }, (struct elf_vaddr){ end },
			 sink->owner);
}

static uint64_t read_sized(struct cursor *bytes, uint8_t size)
{
	return size == sizeof(uint32_t) ? cursor_u32(bytes) : cursor_u64(bytes);
}

/* Past the end of the table it gives 0, which is the address of discarded code. */
static uint64_t address_at(const struct range_reader *reader, uint64_t index)
{
	struct cursor table = reader->addresses;
	cursor_bytes(&table, MIN(index, table.left) * reader->address_size);
	return read_sized(&table, reader->address_size);
}

/* The number in an attribute, as it is stored. libdw would look for a section behind an offset. */
static bool read_number(const struct range_reader *reader, Dwarf_Attribute *attribute,
			uint64_t *number)
{
	if (!attribute || attribute->form != DW_FORM_sec_offset)
		return dwarf_formudata(attribute, number) == 0;
	struct cursor value = cursor_over(attribute->valp, reader->offset_size);
	*number = read_sized(&value, reader->offset_size);
	return true;
}

/* The rest of `section`, from the offset that the skeleton has in the attribute `name`, if any. */
static struct cursor from_base(const struct range_reader *reader, Dwarf_Die *skeleton,
			       unsigned name, enum debug_section section)
{
	Dwarf_Attribute attribute;
	uint64_t offset;
	struct cursor rest = reader->sections->content[section];
	if (read_number(reader, dwarf_attr(skeleton, name, &attribute), &offset))
		cursor_bytes(&rest, offset);
	return rest;
}

struct range_reader ranges_of_split_unit(const struct debug_sections *sections, Dwarf_Die *skeleton,
					 struct cursor rnglists)
{
	struct range_reader reader = { .sections = sections, .is_split = true };
	if (dwarf_cu_info(skeleton->cu, &reader.version, NULL, NULL, NULL, NULL,
			  &reader.address_size, &reader.offset_size) != 0)
		return reader;
	if (dwarf_lowpc(skeleton, &reader.base_address) != 0)
		reader.base_address = 0;

	bool is_gnu = reader.version < 5;
	reader.addresses = from_base(&reader, skeleton,
				     is_gnu ? DW_AT_GNU_addr_base : DW_AT_addr_base, SECTION_ADDR);
	reader.lists = is_gnu ? from_base(&reader, skeleton, DW_AT_GNU_ranges_base, SECTION_RANGES)
			      : rnglists;
	return reader;
}

/* A list in .debug_ranges. */
static struct error *add_pairs(const struct range_sink *sink, struct cursor list)
{
	uint8_t size = sink->reader->address_size;
	uint64_t base_marker = size == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX;
	for (uint64_t base = sink->reader->base_address;;) {
		uint64_t start = read_sized(&list, size);
		uint64_t end = read_sized(&list, size);
		if (list.failed || (!start && !end))
			return NULL;
		if (start == base_marker)
			base = end;
		else
			TRY(add(sink, base + start, base + end));
	}
}

/*
 * A list in .debug_rnglists.dwo. The linker never sees that section, so it has none of the entries
 * that hold an address.
 */
static struct error *add_entries(const struct range_sink *sink, struct cursor list)
{
	const struct range_reader *reader = sink->reader;
	for (uint64_t base = reader->base_address;;) {
		uint8_t kind = cursor_u8(&list);
		uint64_t first = cursor_uleb(&list);
		uint64_t second = kind == DW_RLE_base_addressx ? 0 : cursor_uleb(&list);
		switch (list.failed ? DW_RLE_end_of_list : kind) {
		case DW_RLE_base_addressx:
			base = address_at(reader, first);
			break;
		case DW_RLE_startx_endx:
			TRY(add(sink, address_at(reader, first), address_at(reader, second)));
			break;
		case DW_RLE_startx_length:
			first = address_at(reader, first);
			TRY(add(sink, first, first + second));
			break;
		case DW_RLE_offset_pair:
			TRY(add(sink, base + first, base + second));
			break;
		default:
			return NULL;
		}
	}
}

/* DW_FORM_rnglistx indexes an array of offsets, which count from the end of the header. */
static struct cursor list_at_index(const struct range_reader *reader, uint64_t index)
{
	struct cursor table = reader->lists;
	if (cursor_u32(&table) == UINT32_MAX)
		cursor_u64(&table);
	cursor_u32(&table); /* version, address_size and segment_selector_size */
	if (index >= cursor_u32(&table))
		return (struct cursor){ 0 };

	struct cursor offsets = table;
	cursor_bytes(&offsets, index * reader->offset_size);
	uint64_t offset = read_sized(&offsets, reader->offset_size);
	cursor_bytes(&table, offset);
	return offsets.failed ? offsets : table;
}

static struct error *add_list(const struct range_sink *sink, Dwarf_Attribute *attribute)
{
	uint64_t number;
	if (!read_number(sink->reader, attribute, &number))
		return NULL;
	if (attribute->form == DW_FORM_rnglistx)
		return add_entries(sink, list_at_index(sink->reader, number));

	struct cursor list = sink->reader->lists;
	cursor_bytes(&list, number);
	return sink->reader->version < 5 ? add_pairs(sink, list) : add_entries(sink, list);
}

static bool is_address_index(const Dwarf_Attribute *attribute)
{
	return attribute->form == DW_FORM_GNU_addr_index || attribute->form == DW_FORM_addrx ||
	       (attribute->form >= DW_FORM_addrx1 && attribute->form <= DW_FORM_addrx4);
}

static struct error *add_split(const struct range_sink *sink, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	if (dwarf_attr(die, DW_AT_ranges, &attribute))
		return add_list(sink, &attribute);

	uint64_t low;
	uint64_t high;
	if (dwarf_formudata(dwarf_attr(die, DW_AT_low_pc, &attribute), &low) != 0 ||
	    !is_address_index(&attribute) ||
	    dwarf_formudata(dwarf_attr(die, DW_AT_high_pc, &attribute), &high) != 0)
		return NULL;
	low = address_at(sink->reader, low);
	return add(sink, low,
		   is_address_index(&attribute) ? address_at(sink->reader, high) : low + high);
}

struct error *ranges_add(const struct range_reader *reader, Dwarf_Die *die, size_t owner,
			 struct spans *spans)
{
	const struct range_sink sink = { reader, spans, owner };
	if (reader->is_split)
		return add_split(&sink, die);

	Dwarf_Addr base;
	Dwarf_Addr start;
	Dwarf_Addr end;
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &start, &end)) > 0;)
		TRY(add(&sink, start, end));
	return NULL;
}
