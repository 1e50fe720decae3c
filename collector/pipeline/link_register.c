// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/link_register.h"

enum {
	MIN_ADDRESS_BITS = 39, /* of a process, in the arm64 kernels of phones and small boards */
	KERNEL_HALF_BIT = 55,  /* set in the kernel's addresses, whether or not they are signed */
};

static const struct cfi_row row_link_register = { .kind = ROW_LINK_REGISTER };
static const struct cfi_row row_none = { .kind = ROW_NONE };

/*
 * A signature fills the bits above the kernel's size of addresses, which is from 39 to 52 bits and
 * is not in any recording. No address of code needs more bits than the highest mapping does.
 */
uint64_t link_register_signature_mask(const struct cpu *cpu, const struct process *process)
{
	if (!cpu || !cpu->signs_return_addresses)
		return 0;

	unsigned width = MAX(address_space_width(process->space), MIN_ADDRESS_BITS);
	return width < 64 ? UINT64_MAX << width : 0;
}

bool link_register_call_site(const struct unwinder *unwinder, struct runtime_addr *call)
{
	uint64_t value;
	if (!registers_get(&unwinder->state.registers, unwinder->state.cpu->link_register, &value))
		return false;
	call->value = (value & ~unwinder->signature_mask) - 1;
	return true;
}

/* All of the kernel's code lies close together, so the sample's IP has the same high bits. */
bool link_register_kernel_call_site(const struct sample *sample, struct runtime_addr *call)
{
	const uint64_t high_bits = UINT64_MAX << MIN_ADDRESS_BITS;

	call->value = ((sample->ip.value & high_bits) | (sample->link_register & ~high_bits)) - 1;
	return sample->link_register >> KERNEL_HALF_BIT & 1;
}

static bool is_missing_vdso(const struct mapping *mapping)
{
	return mapping && mapping->kind == MAPPING_VDSO && !mapping->image;
}

struct error *link_register_check_caller(struct code_cache *cache, const struct cpu *cpu,
					 struct code *code)
{
	return is_missing_vdso(code->mapping)
		       ? row_cache_find_signal_trampoline(&cache->rows, cpu, &code->row)
		       : NULL;
}

/* A cached lookup leaves out the mapping. */
static const struct mapping *mapping_of(const struct leaf_frame *leaf, const struct code *code)
{
	return code->mapping ? code->mapping
			     : address_space_find(leaf->process->space, code->address);
}

/* 0 if no function is known there. */
static uint64_t function_start(const struct mapping *mapping, struct runtime_addr address)
{
	struct elf_vaddr vaddr;
	struct image_function function;

	if (!mapping->image ||
	    !image_elf_vaddr(mapping->image, mapping_file_offset(mapping, address), &vaddr) ||
	    !image_find_function(mapping->image, vaddr, &function))
		return 0;
	return function.start.value;
}

static bool may_be_in_leaf(const struct leaf_frame *leaf, const struct code *other)
{
	if (leaf->code->jit_code || other->jit_code)
		return leaf->code->jit_code == other->jit_code;

	const struct mapping *mapping = mapping_of(leaf, leaf->code);
	return mapping == mapping_of(leaf, other) &&
	       function_start(mapping, leaf->code->address) ==
		       function_start(mapping, other->address);
}

/* Whether the register holds the address of a call in another function. */
static struct error *holds_caller(const struct leaf_frame *leaf, struct runtime_addr call,
				  bool *is_caller)
{
	struct code code;
	TRY(code_cache_find(leaf->cache, leaf->process, leaf->time, call, FRAME_CALLER, &code));

	/* The walk must reach an image that is not loaded, for the sample to wait and try again. */
	*is_caller = code.row ? code.row->follows_call && !may_be_in_leaf(leaf, &code)
			      : code_awaited_image(&code) != NULL;
	return NULL;
}

static bool frame_pointer_leads_to(const struct leaf_frame *leaf, struct runtime_addr call)
{
	struct unwinder trial = *leaf->unwinder;
	return unwinder_step(&trial, &row_frame_pointer) == UNWIND_MORE &&
	       trial.address.value == call.value;
}

/* The row only assumes a frame pointer, or knows nothing of prologues and frameless paths. */
static struct error *check_frame_pointer(const struct leaf_frame *leaf, struct leaf_step *step)
{
	struct runtime_addr call;
	if (!link_register_call_site(leaf->unwinder, &call))
		return NULL;

	/* A call within such a vDSO would be taken for a signal frame. */
	const struct mapping *mapping = mapping_of(leaf, leaf->code);
	if (is_missing_vdso(mapping) && mapping == address_space_find(leaf->process->space, call)) {
		step->row = &row_none;
		return NULL;
	}

	bool is_caller = false;
	if (!frame_pointer_leads_to(leaf, call))
		TRY(holds_caller(leaf, call, &is_caller));
	if (is_caller)
		step->row = &row_link_register;
	return NULL;
}

/* The row shows that the callchain lacks the caller. */
static struct error *fix_up_callchain(const struct leaf_frame *leaf, struct leaf_step *step)
{
	const struct cpu *cpu = leaf->unwinder->state.cpu;
	struct register_rule return_address = cfi_row_rule(step->row, cpu->program_counter);
	bool is_in_register =
		return_address.kind == RULE_REGISTER && return_address.source == cpu->link_register;

	struct runtime_addr call;
	if (!link_register_call_site(leaf->unwinder, &call)) {
		if (is_in_register)
			*step = (struct leaf_step){ &row_frame_pointer, .skips_caller = true };
		return NULL;
	}

	/* A prologue may have saved the register without having set the frame pointer yet. */
	if (!is_in_register)
		TRY(holds_caller(leaf, call, &is_in_register));
	if (is_in_register)
		step->row = &row_link_register;
	return NULL;
}

struct error *link_register_choose_step(const struct leaf_frame *leaf, struct leaf_step *step)
{
	const struct cfi_row *row = leaf->code->row;

	*step = (struct leaf_step){ .row = row };
	if (row->kind == ROW_FRAME_POINTER)
		return check_frame_pointer(leaf, step);
	if (row->kind == ROW_CFI && leaf->unwinder->is_on_chain && !row->keeps_frame_pointer &&
	    !row->is_signal_frame)
		return fix_up_callchain(leaf, step);
	return NULL;
}
