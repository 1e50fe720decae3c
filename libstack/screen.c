// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/screen.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "libbase/table.h"

/* What a CIE says about the layout of its FDEs. */
struct layout {
	Dwarf_Off position;
	uint8_t address_size; /* 0 unless the CIE is safe */
	bool has_augmentation;
};

/* A letter for each operand: register, number, block, address, or a count of bytes. */
static const char *const operands[] = {
	[DW_CFA_nop] = "",
	[DW_CFA_set_loc] = "a",
	[DW_CFA_advance_loc1] = "1",
	[DW_CFA_advance_loc2] = "2",
	[DW_CFA_advance_loc4] = "4",
	[DW_CFA_offset_extended] = "rn",
	[DW_CFA_restore_extended] = "r",
	[DW_CFA_undefined] = "r",
	[DW_CFA_same_value] = "r",
	[DW_CFA_register] = "rn",
	[DW_CFA_remember_state] = "",
	[DW_CFA_restore_state] = "",
	[DW_CFA_def_cfa] = "nn",
	[DW_CFA_def_cfa_register] = "n",
	[DW_CFA_def_cfa_offset] = "n",
	[DW_CFA_def_cfa_expression] = "b",
	[DW_CFA_expression] = "rb",
	[DW_CFA_offset_extended_sf] = "rn",
	[DW_CFA_def_cfa_sf] = "nn",
	[DW_CFA_def_cfa_offset_sf] = "n",
	[DW_CFA_val_offset] = "rn",
	[DW_CFA_val_offset_sf] = "rn",
	[DW_CFA_val_expression] = "rb",
	[DW_CFA_GNU_args_size] = "n",
	[DW_CFA_GNU_negative_offset_extended] = "rn",
};

void screen_deinit(struct screen *screen)
{
	vector_deinit(&screen->starts);
}

static void skip_operand(struct cursor *in, char letter, uint8_t address_size)
{
	if (letter == 'n')
		cursor_uleb(in);
	else if (letter == 'b')
		cursor_bytes(in, cursor_uleb(in));
	else if (letter != 'r')
		cursor_bytes(in, letter == 'a' ? address_size : (uint8_t)(letter - '0'));
	else if (cursor_uleb(in) >= SCREEN_MAX_REGISTERS)
		cursor_fail(in);
}

static bool instructions_are_safe(struct cursor in, uint8_t address_size)
{
	for (int states = 0; in.left;) {
		uint8_t code = cursor_u8(&in);
		if (code >= DW_CFA_advance_loc) {
			if (code >= DW_CFA_offset && code < DW_CFA_restore)
				cursor_uleb(&in);
			continue;
		}

		states += (code == DW_CFA_remember_state) - (code == DW_CFA_restore_state);
		if (code >= ARRAY_COUNT(operands) || !operands[code] || states > SCREEN_MAX_STATES)
			return false;
		for (const char *letter = operands[code]; *letter; letter++)
			skip_operand(&in, *letter, address_size);
	}
	return !in.failed;
}

/* 0 for an encoding that has no fixed size. */
static uint8_t encoded_size(const struct screen *screen, uint8_t encoding)
{
	const uint8_t sizes[8] = {
		[DW_EH_PE_absptr] = screen->is_64bit ? 8 : 4,
		[DW_EH_PE_udata2] = 2,
		[DW_EH_PE_udata4] = 4,
		[DW_EH_PE_udata8] = 8,
	};
	return (encoding & 0x70) == DW_EH_PE_aligned ? 0 : sizes[encoding & 7];
}

static struct cursor between(const uint8_t *start, const uint8_t *end)
{
	return start <= end ? cursor_over(start, (size_t)(end - start))
			    : (struct cursor){ .failed = true };
}

/* As dwarf_next_cfi(): 0 for an entry, 1 at a terminator, and -1 for damage. */
static int read_entry(const struct screen *screen, Dwarf_Off position, Dwarf_Off *next,
		      Dwarf_CFI_Entry *entry)
{
	const uint8_t identity[EI_NIDENT] = {
		[EI_CLASS] = screen->is_64bit ? ELFCLASS64 : ELFCLASS32, [EI_DATA] = ELFDATA2LSB
	};
	Elf_Data data = { .d_buf = (void *)screen->section.at, .d_size = screen->section.left };

	return dwarf_next_cfi(identity, &data, screen->is_eh, position, next, entry);
}

static void read_layout(const struct screen *screen, const Dwarf_CIE *cie, struct layout *layout)
{
	struct cursor data = cursor_over(cie->augmentation_data, cie->augmentation_data_size);
	uint8_t size = encoded_size(screen, DW_EH_PE_absptr);

	layout->has_augmentation = *cie->augmentation == 'z';
	for (const char *letter = cie->augmentation + layout->has_augmentation; *letter; letter++) {
		if (*letter == 'S')
			continue;
		if (!layout->has_augmentation || !strchr("RPL", *letter))
			return;

		uint8_t its_size = encoded_size(screen, cursor_u8(&data));
		if (*letter != 'L' && !its_size)
			return;
		if (*letter == 'R')
			size = its_size;
		if (*letter == 'P')
			cursor_bytes(&data, its_size);
	}
	if (!data.failed &&
	    instructions_are_safe(between(cie->initial_instructions, cie->initial_instructions_end),
				  size))
		layout->address_size = size;
}

static bool fde_is_safe(const Dwarf_FDE *fde, const struct layout *layout)
{
	struct cursor in = between(fde->start, fde->end);

	if (!layout || !layout->address_size)
		return false;
	cursor_bytes(&in, UINT64_C(2) * layout->address_size);
	if (layout->has_augmentation)
		cursor_bytes(&in, cursor_uleb(&in));
	return instructions_are_safe(in, layout->address_size);
}

struct error *screen_entries(struct screen *screen)
{
	AUTO_TABLE TABLE(Dwarf_Off, struct layout) layouts = { 0 };

	for (Dwarf_Off at = 0, next = 0; at < screen->section.left;
	     screen->safe_bytes = at = next) {
		Dwarf_CFI_Entry entry;
		int result = read_entry(screen, at, &next, &entry);
		if (result > 0)
			next = MIN(at + sizeof(uint32_t), screen->section.left);
		if (result < 0 || next <= at || next > screen->section.left)
			break;
		if (result > 0)
			continue;

		if (dwarf_cfi_cie_p(&entry)) {
			struct layout *layout = table_intern(&layouts, &at);
			TRY_ALLOC(layout);
			read_layout(screen, &entry.cie, layout);
			if (!layout->address_size)
				break;
		} else if (fde_is_safe(&entry.fde, table_find(&layouts, &entry.fde.CIE_pointer))) {
			TRY(vector_push(&screen->starts, (uint32_t)at));
		} else {
			break;
		}
	}
	return NULL;
}

static int compare_starts(const void *wanted, const void *start)
{
	return COMPARE(*(const uint64_t *)wanted, *(const uint32_t *)start);
}

bool screen_admits_index(const struct screen *screen, struct cursor index, uint64_t distance)
{
	if (cursor_u32(&index) != SCREEN_USUAL_INDEX || !screen->starts.count)
		return false;

	cursor_u32(&index); /* where .eh_frame is */
	size_t likely = 0;  /* most FDEs lie in the order of their code */
	for (uint32_t rows = cursor_u32(&index); rows; rows--, likely++) {
		cursor_u32(&index); /* where the code is */
		uint64_t start = (uint64_t)(int32_t)cursor_u32(&index) - distance;
		if (index.failed)
			return false;
		if (likely < screen->starts.count && screen->starts.items[likely] == start)
			continue;

		const uint32_t *found = bsearch(&start, screen->starts.items, screen->starts.count,
						sizeof(*found), compare_starts);
		if (!found)
			return false;
		likely = (size_t)(found - screen->starts.items);
	}
	return !index.failed;
}
