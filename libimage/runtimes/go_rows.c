// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/runtimes/go_rows.h"

#include "libimage/runtimes/go_calls.h"
#include "libimage/runtimes/go_cpu.h"
#include "libimage/runtimes/go_roles.h"

/* Go's own limit on a frame. It keeps the offsets in rules from overflowing. */
#define MAX_FRAME_BYTES (INT32_C(1) << 30)

static const struct go_cpu *const cpus[] = { &go_cpu_x86_64, &go_cpu_i386, &go_cpu_aarch64 };

struct builder {
	const struct go_table *table;
	const struct go_cpu *cpu;
	struct runtime_rows *rows;
	struct go_calls calls;
	size_t next_outer_call; /* the first that lies beyond the rows so far */
};

static void builder_deinit(struct builder *builder)
{
	go_calls_deinit(&builder->calls);
}

static struct register_rule saved_at(uint8_t target, int32_t offset)
{
	return (struct register_rule){ .kind = RULE_OFFSET, .target = target, .offset = offset };
}

static struct runtime_row start_row(uint8_t cfa_register, int32_t cfa_offset, uint32_t traits)
{
	return (struct runtime_row){
		.cfa = { .kind = RULE_REGISTER, .source = cfa_register, .offset = cfa_offset },
		.traits.flags = TRAIT_FROM_RUNTIME | traits,
	};
}

/* A row with no rule for the return address. Without traits, it marks the outermost frame. */
static struct runtime_row final_row(const struct go_cpu *cpu, uint32_t traits)
{
	struct runtime_row row = start_row(cpu->stack_pointer, 0, traits);
	row.rules[0] = (struct register_rule){ .kind = traits ? RULE_SAME_VALUE : RULE_UNDEFINED,
					       .target = cpu->program_counter };
	return row;
}

/*
 * The rules rely on the stack pointer even where there is a frame pointer, because functions in
 * assembly may use that as a general register.
 */
static struct runtime_row sized_row(const struct go_cpu *cpu, struct go_frame frame,
				    enum go_role role)
{
	if (frame.has_lost_return)
		return final_row(cpu, TRAIT_LOSES_CALLER);

	bool is_injected = role == GO_INJECTED;
	int32_t extra = is_injected ? cpu->injected_bytes : 0;
	int32_t size = frame.size + extra + (cpu->link_register ? 0 : cpu->word_size);
	int32_t return_address = cpu->link_register ? -size : -cpu->word_size;
	struct runtime_row row =
		start_row(cpu->stack_pointer, size, is_injected ? TRAIT_INTERRUPTS_CALLER : 0);
	struct register_rule *rule = row.rules;

	if (cpu->link_register && !frame.size)
		*rule++ = (struct register_rule){ .kind = RULE_REGISTER,
						  .target = cpu->program_counter,
						  .source = cpu->link_register };
	else
		*rule++ = saved_at(cpu->program_counter, return_address);
	if (frame.frame_pointer != GO_FP_UNCHANGED)
		*rule++ = saved_at(cpu->frame_pointer, return_address - cpu->word_size);
	if (extra)
		*rule = saved_at(cpu->link_register, -extra);

	if (frame.frame_pointer == GO_FP_ACTIVE ||
	    (role == GO_DUFF_DEVICE && cpu->has_frame_pointers))
		row.traits.flags |= TRAIT_KEEPS_FRAME_POINTER;
	if (frame.has_two_records)
		row.traits.flags |= TRAIT_HAS_TWO_RECORDS;
	return row;
}

/* Follows the frame pointer to a record, which may be on another stack. */
static struct runtime_row record_row(const struct go_cpu *cpu, struct go_frame frame,
				     uint32_t traits)
{
	int32_t size = cpu->word_size + (cpu->link_register ? frame.size : cpu->word_size);
	struct runtime_row row =
		start_row(cpu->frame_pointer, size,
			  TRAIT_KEEPS_FRAME_POINTER | TRAIT_SWITCHES_STACK | traits);

	row.rules[0] = saved_at(cpu->program_counter, cpu->word_size - size);
	row.rules[1] = saved_at(cpu->frame_pointer, -size);
	return row;
}

static struct runtime_row switching_row(const struct builder *builder, struct go_frame frame,
					enum go_role role)
{
	const struct go_cpu *cpu = builder->cpu;
	bool is_in_epilogue = frame.has_record && frame.frame_pointer == GO_FP_UNCHANGED;

	if (frame.frame_pointer == GO_FP_ACTIVE)
		return record_row(cpu, frame, 0);
	if (!frame.has_moved_sp || is_in_epilogue)
		return sized_row(cpu, frame, role);
	if (role == GO_CALLS_C && builder->calls.closure_call.value)
		return record_row(cpu, frame, TRAIT_SKIPS_CALLER);
	return final_row(cpu, TRAIT_LOSES_CALLER);
}

static struct runtime_row signal_row(const struct go_cpu *cpu)
{
	struct runtime_row row = start_row(cpu->stack_pointer, 0, 0);

	row.is_signal_frame = true;
	row.rules[0] = saved_at(cpu->program_counter, cpu->signal_context.program_counter);
	row.rules[1] = saved_at(cpu->stack_pointer, cpu->signal_context.stack_pointer);
	row.rules[2] = saved_at(cpu->frame_pointer, cpu->signal_context.frame_pointer);
	return row;
}

static struct runtime_row choose_row(const struct builder *builder, struct go_frame frame,
				     enum go_role role)
{
	const struct go_cpu *cpu = builder->cpu;

	switch (role) {
	case GO_OUTERMOST:
		return final_row(cpu, 0);
	case GO_SWITCHES:
	case GO_RUNS_CLOSURE:
	case GO_CALLS_C:
		return switching_row(builder, frame, role);
	case GO_LEAVES_CALLER:
		return frame.has_moved_sp ? final_row(cpu, 0) : sized_row(cpu, frame, role);
	case GO_HIDES_CALLER:
		return frame.has_moved_sp ? final_row(cpu, TRAIT_LOSES_CALLER)
					  : sized_row(cpu, frame, role);
	case GO_STARTS_THREAD:
		return final_row(cpu, TRAIT_LOSES_CALLER);
	default:
		return sized_row(cpu, frame, role);
	}
}

static struct runtime_row with_named_call(struct runtime_row row, enum frame_trait trait,
					  struct elf_vaddr call)
{
	row.traits.flags |= trait;
	row.traits.named_call = (int32_t)(uint32_t)call.value;
	return row;
}

static struct error *add_range(struct builder *builder, uint64_t start, uint64_t end,
			       struct runtime_row row)
{
	return start == end ? NULL
			    : runtime_rows_add(builder->rows, (struct elf_vaddr){ start },
					       (uint32_t)(end - start), &row);
}

/* Adds the rows up to the last byte of a call, which gets `at_call`. Moves `*start` past it. */
static struct error *add_call(struct builder *builder, uint64_t *start, struct runtime_row row,
			      struct elf_vaddr call, struct runtime_row at_call)
{
	TRY(add_range(builder, *start, call.value, row));
	*start = call.value + 1;
	return add_range(builder, call.value, *start, at_call);
}

/* Gives each call that is a witness for a skipped frame a row of its own. */
static struct error *add_row(struct builder *builder, uint64_t start, uint64_t end,
			     struct runtime_row row)
{
	const struct go_calls *calls = &builder->calls;

	/* Elsewhere in systemstack(), there is no closure on the stack to be a witness. */
	if (calls->closure_call.value - start < end - start)
		TRY(add_call(builder, &start, row, calls->closure_call,
			     record_row(builder->cpu, (struct go_frame){ 0 }, TRAIT_SKIPS_CALLER)));

	for (; builder->next_outer_call < calls->outer_calls.count; builder->next_outer_call++) {
		struct go_witness witness = calls->outer_calls.items[builder->next_outer_call];
		if (witness.address.value >= end)
			break;

		/* A row names one call at most, and a closure must never fail to name its own. */
		if (witness.address.value >= start && !(row.traits.flags & TRAIT_NAMES_OUTER_CALL))
			TRY(add_call(builder, &start, row, witness.address,
				     with_named_call(row, TRAIT_NAMES_INNER_CALL, witness.call)));
	}
	return add_range(builder, start, end, row);
}

/* The code after an epilogue is reached by a jump from the function's body. */
static void start_range(struct go_scan *scan, const struct go_ranges *sizes)
{
	struct go_frame *frame = &scan->frame;

	if (sizes->value <= 0)
		frame->frame_pointer = GO_FP_UNCHANGED;
	else if (frame->size <= 0 && frame->has_record)
		frame->frame_pointer = GO_FP_ACTIVE;
	frame->size = sizes->value;
	scan->at = sizes->start;
	scan->end = sizes->end;
}

static struct error *add_function(struct builder *builder, const struct go_function *function)
{
	enum go_role role = go_function_role(builder->table, function);
	uint64_t start = function->start.value;

	if (role == GO_UNKNOWN_SP)
		return NULL;

	/* A caller is looked up one byte before its return address, here the function's start. */
	if (role == GO_SIGNAL_RETURN)
		return builder->cpu->signal_context.program_counter
			       ? add_range(builder, start - 1,
					   start + go_function_size(builder->table, function),
					   signal_row(builder->cpu))
			       : NULL;

	const struct go_witness *closure = table_find(&builder->calls.closures, &function->start);
	struct go_scan scan = { .code = function->code, .may_move_sp = go_role_moves_sp(role) };
	struct go_ranges sizes = go_ranges_start(builder->table, function, function->frame_sizes);
	while (go_ranges_next(&sizes)) {
		start_range(&scan, &sizes);
		while (scan.at < scan.end && sizes.value >= 0 && sizes.value < MAX_FRAME_BYTES) {
			uint32_t from = scan.at;
			struct runtime_row row =
				choose_row(builder, builder->cpu->advance(&scan), role);
			if (closure && closure->call.value)
				row = with_named_call(row, TRAIT_NAMES_OUTER_CALL, closure->call);
			TRY(add_row(builder, start + from, start + scan.at, row));
		}
	}
	return NULL;
}

struct error *go_rows_build(const struct go_table *table, struct runtime_rows *rows)
{
	CLEANUP(builder_deinit) struct builder builder = { .table = table, .rows = rows };

	for (size_t i = 0; i < ARRAY_COUNT(cpus); i++) {
		if (cpus[i]->machine == table->file.machine)
			builder.cpu = cpus[i];
	}
	if (!builder.cpu)
		return NULL;

	TRY(go_calls_find(table, &builder.calls));
	for (uint32_t i = 0; i < table->function_count; i++) {
		struct go_function function;
		if (go_table_function(table, i, &function))
			TRY(add_function(&builder, &function));
	}
	return NULL;
}
