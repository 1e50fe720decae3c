// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/runtimes/go_calls.h"

#include "libimage/runtimes/go_roles.h"

enum {
	CALL = 0xe8,
	CALL_BYTES = 5,
	LEA_BYTES = 7,
	MAX_CLOSURE_SETUP_BYTES = 1024, /* from taking a closure's address to the call */
};

struct search {
	const struct go_table *table;
	struct go_calls *calls;
	struct elf_vaddr systemstack; /* 0 if it has a frame record */
	struct elf_vaddr asmcgocall;
	TABLE(struct elf_vaddr, struct go_witness) switchers; /* by their start */
};

/* A direct call, or rarely other bytes that look like one. */
struct call {
	size_t end; /* an offset in the function */
	struct elf_vaddr last_byte;
	struct elf_vaddr target;
};

void go_calls_deinit(struct go_calls *calls)
{
	table_deinit(&calls->closures);
	vector_deinit(&calls->outer_calls);
}

static void search_deinit(struct search *search)
{
	table_deinit(&search->switchers);
}

/* The address that an instruction refers to, if it ends at `end` with a 32-bit displacement. */
static struct elf_vaddr relative_target(const struct go_function *function, size_t end)
{
	struct cursor in = cursor_over(function->code.at + end - sizeof(int32_t), sizeof(int32_t));
	return (struct elf_vaddr){ function->start.value + end +
				   (uint64_t)(int64_t)(int32_t)cursor_u32(&in) };
}

/* Start with a `call` of all zeroes. */
static bool next_call(const struct go_function *function, struct call *call)
{
	size_t from = call->end ? call->end - CALL_BYTES + 1 : 0;
	if (function->code.left < from + CALL_BYTES)
		return false;

	const uint8_t *opcode =
		memchr(function->code.at + from, CALL, function->code.left - from - CALL_BYTES + 1);
	if (!opcode)
		return false;
	call->end = (size_t)(opcode - function->code.at) + CALL_BYTES;
	call->last_byte.value = function->start.value + call->end - 1;
	call->target = relative_target(function, call->end);
	return true;
}

static bool starts_function(const struct go_table *table, struct elf_vaddr address)
{
	struct go_function function;
	return go_table_find(table, address, &function) && function.start.value == address.value;
}

/* lea N(%rip), REGISTER */
static bool is_relative_lea(const uint8_t *code)
{
	return (code[0] & 0xfb) == 0x48 && code[1] == 0x8d && (code[2] & 0xc7) == 0x05;
}

/*
 * The last function whose address is taken before the call, or 0. A closure that captures nothing
 * is a constant, so there the address is that of a pointer to the code.
 */
static struct elf_vaddr find_closure(const struct go_table *table,
				     const struct go_function *function, struct call call)
{
	for (size_t end = call.end - CALL_BYTES;
	     end >= LEA_BYTES && call.end - end < MAX_CLOSURE_SETUP_BYTES; end--) {
		if (!is_relative_lea(function->code.at + end - LEA_BYTES))
			continue;

		struct elf_vaddr address = relative_target(function, end);
		if (starts_function(table, address))
			return address;
		struct cursor constant = loaded_file_at(&table->file, address);
		address.value = cursor_u64(&constant);
		if (starts_function(table, address))
			return address;
	}
	return (struct elf_vaddr){ 0 };
}

static struct error *find_closures(struct search *search, const struct go_function *function)
{
	for (struct call call = { 0 }; next_call(function, &call);) {
		if (call.target.value != search->systemstack.value)
			continue;
		struct elf_vaddr closure = find_closure(search->table, function, call);
		bool is_new = closure.value && !table_find(&search->calls->closures, &closure);
		struct go_witness *witness = table_intern(&search->calls->closures, &closure);
		TRY_ALLOC(witness);
		witness->call.value = is_new ? call.last_byte.value : 0;
	}
	return NULL;
}

static bool needs_outer_witness(const struct search *search, const struct go_function *function,
				struct call call)
{
	if (call.target.value != search->systemstack.value)
		return call.target.value == search->asmcgocall.value;

	struct elf_vaddr closure = find_closure(search->table, function, call);
	const struct go_witness *witness = table_find(&search->calls->closures, &closure);
	return !witness || !witness->call.value;
}

static struct error *find_switchers(struct search *search, const struct go_function *function)
{
	struct go_witness switcher = { .address = function->start };

	for (struct call call = { 0 }; next_call(function, &call);) {
		if (!needs_outer_witness(search, function, call))
			continue;
		if (switcher.call.value)
			return NULL;
		switcher.call = call.last_byte;
	}
	if (!switcher.call.value)
		return NULL;

	struct go_witness *entry = table_intern(&search->switchers, &switcher.address);
	TRY_ALLOC(entry);
	*entry = switcher;
	return NULL;
}

static struct error *find_outer_calls(struct search *search, const struct go_function *function)
{
	for (struct call call = { 0 }; next_call(function, &call);) {
		const struct go_witness *callee = table_find(&search->switchers, &call.target);
		if (callee)
			TRY(vector_push(&search->calls->outer_calls,
					(struct go_witness){ call.last_byte, callee->call }));
	}
	return NULL;
}

static struct error *find_frameless(struct search *search, const struct go_function *function)
{
	enum go_role role = go_function_role(search->table, function);
	if (role != GO_RUNS_CLOSURE && role != GO_CALLS_C)
		return NULL;

	for (struct go_ranges sizes =
		     go_ranges_start(search->table, function, function->frame_sizes);
	     go_ranges_next(&sizes);) {
		if (sizes.value)
			return NULL;
	}
	if (role == GO_CALLS_C) {
		search->asmcgocall = function->start;
		return NULL;
	}

	static const uint8_t call_rdi[] = { 0xff, 0xd7 };
	const uint8_t *call =
		memmem(function->code.at, function->code.left, call_rdi, sizeof(call_rdi));
	if (call) {
		search->systemstack = function->start;
		search->calls->closure_call.value =
			function->start.value + (uint64_t)(call - function->code.at) + 1;
	}
	return NULL;
}

static struct error *for_each_function(struct search *search,
				       struct error *(*visit)(struct search *search,
							      const struct go_function *function))
{
	for (uint32_t i = 0; i < search->table->function_count; i++) {
		struct go_function function;
		if (go_table_function(search->table, i, &function))
			TRY(visit(search, &function));
	}
	return NULL;
}

struct error *go_calls_find(const struct go_table *table, struct go_calls *calls)
{
	CLEANUP(search_deinit) struct search search = { .table = table, .calls = calls };

	if (table->file.machine != EM_X86_64)
		return NULL;
	TRY(for_each_function(&search, find_frameless));
	if (!search.systemstack.value)
		return NULL;
	TRY(for_each_function(&search, find_closures));
	TRY(for_each_function(&search, find_switchers));
	return for_each_function(&search, find_outer_calls);
}
