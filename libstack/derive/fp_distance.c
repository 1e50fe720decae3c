// SPDX-License-Identifier: GPL-3.0-or-later
#include "libstack/derive/fp_distance.h"

#include "libbase/vector.h"
#include "libstack/derive/returns.h"

enum {
	MAX_PARTS = 4,
	MAX_FRAME_BYTES = 1 << 30,
	LOOKAHEAD_INSTRUCTIONS = 128,
	PROBE_LOOP_INSTRUCTIONS = 4,
	MIN_PROBE_INTERVAL = 4096,
};

/* Where paths meet, the later kind wins: compiled code has the same frame on every path. */
enum height_kind {
	HEIGHT_UNSEEN,
	HEIGHT_FRAMELESS, /* the frame pointer is not set up */
	HEIGHT_DOUBTFUL,  /* it is, but this path may not exist, or does not show the distance */
	HEIGHT_KNOWN,
	HEIGHT_VARIABLE,
};

/* The frame pointer minus the stack pointer, before an instruction. */
struct height {
	uint8_t kind; /* enum height_kind */
	uint16_t slack;
	int32_t bytes;
};

struct part {
	struct code_range range;
	struct height *heights; /* one for each byte */
};

struct flow {
	struct analysis analysis;
	const struct fp_query *query;
	size_t part_count;
	uint64_t code_bytes;
	struct part parts[MAX_PARTS]; /* the first has the function's entry */
	VECTOR(struct elf_vaddr) pending;

	/* The first pass collects the lowest heights of these kinds, to find `body`. */
	bool is_first_pass;
	struct height at_table_jump;
	struct height at_call;
	struct height at_plain_call; /* one that shows no sign of arguments on the stack */
	uint64_t pushed_registers;
	bool may_push_arguments;
	bool block_may_push_arguments; /* since the last jump or branch */

	struct height body; /* between the prologue and the epilogue, with no arguments pushed */
	bool sets_frame_pointer;
	bool has_failed;
	struct height answer;
};

/* The registers that straight-line code has set to the stack pointer plus a constant. */
struct sp_copies {
	uint64_t mask;
	int64_t offsets[REGISTER_COUNT];
};

static struct height height_of_kind(enum height_kind kind)
{
	return (struct height){ .kind = (uint8_t)kind };
}

static struct height known_height(int64_t bytes, uint16_t slack)
{
	if (bytes < -MAX_FRAME_BYTES || bytes > MAX_FRAME_BYTES)
		return height_of_kind(HEIGHT_VARIABLE);
	return (struct height){ HEIGHT_KNOWN, slack, (int32_t)bytes };
}

static struct height grow(struct height height, int64_t bytes)
{
	return height.kind == HEIGHT_KNOWN ? known_height(height.bytes + bytes, height.slack)
					   : height;
}

static bool heights_equal(struct height a, struct height b)
{
	return a.kind == b.kind && a.slack == b.slack && a.bytes == b.bytes;
}

static void keep_lowest(struct height *lowest, struct height height)
{
	if (height.kind == HEIGHT_KNOWN &&
	    (lowest->kind != HEIGHT_KNOWN || height.bytes < lowest->bytes))
		*lowest = height;
}

static bool decode(struct flow *flow, struct elf_vaddr address, struct instruction *instruction)
{
	return code_reader_decode(&flow->analysis.reader, address, instruction);
}

static bool is_straight(const struct instruction *instruction)
{
	return instruction->flow == FLOW_NEXT || instruction->flow == FLOW_PADDING ||
	       instruction->flow == FLOW_SYSTEM_CALL || instruction_is_call(instruction);
}

/* NULL outside the function. */
static struct height *height_at(const struct flow *flow, struct elf_vaddr address)
{
	for (const struct part *part = flow->parts; part < flow->parts + flow->part_count; part++) {
		if (code_range_holds(part->range, address))
			return &part->heights[address.value - part->range.start.value];
	}
	return NULL;
}

static struct error *add_part(struct flow *flow, struct code_range range)
{
	if (flow->part_count == MAX_PARTS || !range.size ||
	    range.size > FP_DISTANCE_MAX_CODE_BYTES - flow->code_bytes) {
		flow->has_failed = true;
		return NULL;
	}

	struct height *heights = calloc((size_t)range.size, sizeof(*heights));
	TRY_ALLOC(heights);
	flow->parts[flow->part_count++] = (struct part){ range, heights };
	flow->code_bytes += range.size;
	return NULL;
}

/* Joins a path to those that reached `address` before. Returns whether that changed anything. */
static bool merge(struct flow *flow, struct elf_vaddr address, struct height height)
{
	struct height *old = height_at(flow, address);
	if (!old || height.kind < old->kind || heights_equal(height, *old))
		return false;
	*old = height.kind == old->kind ? height_of_kind(HEIGHT_VARIABLE) : height;
	return true;
}

static struct error *add_edge(struct flow *flow, struct elf_vaddr target, struct height height)
{
	struct code_range part;

	if (height.kind != HEIGHT_FRAMELESS && !height_at(flow, target) &&
	    flow->query->find_part(flow->analysis.reader.source.context, target, &part))
		TRY(add_part(flow, part));
	return merge(flow, target, height) ? vector_push(&flow->pending, target) : NULL;
}

static struct height move_unpredictably(struct flow *flow, struct height height)
{
	flow->has_failed |= height.kind != HEIGHT_FRAMELESS;
	return height;
}

/* clang aligns the stack with `push %rax` if a frame holds only saved registers. */
static bool is_alignment_push(const struct flow *flow, struct height height)
{
	const struct cpu *cpu = flow->analysis.cpu;

	return !cpu->pushes_arguments && height.kind == HEIGHT_KNOWN &&
	       height.bytes == cpu->word_size * __builtin_popcountll(flow->pushed_registers) &&
	       (height.bytes + cpu->word_size) % cpu->call_alignment == 0;
}

/* A prologue pushes each callee-saved register at most once. */
static void note_push(struct flow *flow, uint8_t number, struct height height)
{
	uint64_t bit = number == NO_REGISTER ? 0 : REGISTER_BIT(number);

	if (bit & flow->analysis.cpu->callee_saved & ~flow->pushed_registers)
		flow->pushed_registers |= bit;
	else if (!is_alignment_push(flow, height))
		flow->may_push_arguments = flow->block_may_push_arguments = true;
}

static struct height apply_effect(struct flow *flow, struct effect effect, struct height height)
{
	const struct cpu *cpu = flow->analysis.cpu;
	bool is_from_sp = effect.kind == EFFECT_SET && effect.base == cpu->stack_pointer;
	bool is_from_fp = effect.kind == EFFECT_SET && effect.base == cpu->frame_pointer;

	if (effect.kind == EFFECT_STORE) {
		if (effect.base == cpu->stack_pointer && effect.offset < 0 &&
		    height.kind != HEIGHT_FRAMELESS)
			note_push(flow, effect.reg, height);
		return height;
	}
	if (effect.reg == cpu->frame_pointer) {
		flow->sets_frame_pointer |= is_from_sp;
		return is_from_sp ? known_height(effect.offset, 0)
				  : height_of_kind(HEIGHT_FRAMELESS);
	}
	if (effect.reg != cpu->stack_pointer)
		return height;
	if (is_from_sp)
		return grow(height, -(int64_t)effect.offset);
	return is_from_fp ? known_height(-(int64_t)effect.offset, 0)
			  : move_unpredictably(flow, height);
}

static struct height execute(struct flow *flow, const struct instruction *instruction,
			     struct height height)
{
	const struct cpu *cpu = flow->analysis.cpu;
	uint32_t alignment = instruction->stack_alignment;

	for (size_t i = 0; i < instruction->effect_count; i++)
		height = apply_effect(flow, instruction->effects[i], height);
	if (instruction->clobbered & REGISTER_BIT(cpu->stack_pointer)) {
		if (height.kind != HEIGHT_KNOWN || height.slack || alignment < cpu->word_size ||
		    alignment > FP_DISTANCE_MAX_ALIGNMENT)
			return move_unpredictably(flow, height);
		height.slack = (uint16_t)(alignment - cpu->word_size);
	}
	return instruction->clobbered & REGISTER_BIT(cpu->frame_pointer)
		       ? height_of_kind(HEIGHT_FRAMELESS)
		       : height;
}

static void track_copies(struct sp_copies *copies, const struct cpu *cpu,
			 const struct instruction *instruction)
{
	for (size_t i = 0; i < instruction->effect_count; i++) {
		struct effect effect = instruction->effects[i];
		if (effect.kind == EFFECT_STORE)
			continue;
		if (effect.reg == cpu->stack_pointer) {
			copies->mask = 0;
		} else if (effect.kind == EFFECT_SET && effect.base == cpu->stack_pointer) {
			copies->mask |= REGISTER_BIT(effect.reg);
			copies->offsets[effect.reg] = effect.offset;
		} else if (effect.kind == EFFECT_SET && effect.base == effect.reg) {
			copies->offsets[effect.reg] += effect.offset;
		} else {
			copies->mask &= ~REGISTER_BIT(effect.reg);
		}
	}
	copies->mask &= ~instruction->clobbered;
	if (instruction->flow != FLOW_NEXT ||
	    instruction->clobbered & REGISTER_BIT(cpu->stack_pointer))
		copies->mask = 0;
}

static void mark_variable(struct flow *flow, struct elf_vaddr start, struct elf_vaddr end)
{
	for (; start.value < end.value; start.value++)
		merge(flow, start, height_of_kind(HEIGHT_VARIABLE));
}

/*
 * With -fstack-clash-protection, and in Rust, a large frame is made by a loop that lowers the stack
 * pointer page by page until it equals a register. If `first` starts such a loop, this moves
 * `address` past it, and returns the bytes that it allocates. Otherwise it returns 0.
 */
static int64_t skip_probe_loop(struct flow *flow, const struct sp_copies *copies,
			       const struct instruction *first, struct elf_vaddr *address)
{
	uint8_t sp = flow->analysis.cpu->stack_pointer;
	struct effect step = first->effects[0];
	if (first->effect_count != 1 || step.kind != EFFECT_SET || step.reg != sp ||
	    step.base != sp || step.offset > -MIN_PROBE_INTERVAL)
		return 0;

	/* Nothing but the loop's limit points whole pages below the stack pointer. */
	int64_t bytes = 0;
	for (uint64_t mask = copies->mask; mask; mask &= mask - 1) {
		int64_t offset = copies->offsets[__builtin_ctzll(mask)];
		if (offset < 0 && offset % step.offset == 0)
			bytes = -offset;
	}

	struct elf_vaddr at = { address->value + first->size };
	struct instruction next;
	for (int i = 1; bytes && i < PROBE_LOOP_INSTRUCTIONS && decode(flow, at, &next); i++) {
		at.value += next.size;
		if (next.flow == FLOW_BRANCH && next.target.value == address->value) {
			mark_variable(flow, (struct elf_vaddr){ address->value + 1 }, at);
			*address = at;
			return bytes;
		}
		if (next.flow != FLOW_NEXT || next.clobbered ||
		    (next.effect_count && next.effects[0].kind != EFFECT_STORE))
			break;
	}
	return 0;
}

/*
 * Whether the straight-line code at `address` releases stack, as it must if arguments were pushed.
 */
static bool releases_stack(struct flow *flow, struct elf_vaddr address)
{
	uint8_t sp = flow->analysis.cpu->stack_pointer;
	struct instruction next;

	for (int count = 0; count < LOOKAHEAD_INSTRUCTIONS && height_at(flow, address) &&
			    decode(flow, address, &next) && is_straight(&next);
	     count++) {
		for (size_t i = 0; i < next.effect_count; i++) {
			struct effect effect = next.effects[i];
			if (effect.kind == EFFECT_SET && effect.reg == sp &&
			    (effect.base != sp || effect.offset > 0))
				return true;
		}
		address.value += next.size;
	}
	return false;
}

static struct callee inspect_callee(struct flow *flow, const struct instruction *call)
{
	if (call->flow == FLOW_CALL)
		return analysis_inspect_callee(&flow->analysis, call->target);
	return (struct callee){ .kind = call->flow == FLOW_EXTERNAL_CALL ? CALLEE_IMPORTED
									 : CALLEE_MAY_RETURN };
}

/* The height once a call has returned to `next`. It is HEIGHT_UNSEEN if the call never does. */
static struct height pass_call(struct flow *flow, const struct instruction *call,
			       struct elf_vaddr next, struct height height)
{
	const struct cpu *cpu = flow->analysis.cpu;
	bool may_pop = cpu->pushes_arguments || flow->query->has_unknown_abi;

	flow->has_failed |= height.kind == HEIGHT_VARIABLE;
	if (height.kind != HEIGHT_KNOWN)
		return height;

	/* A call that does not return leaves its arguments, and unrelated code follows it. */
	bool is_suspect = !flow->is_first_pass && !heights_equal(height, flow->body) &&
			  !releases_stack(flow, next);
	struct callee callee =
		may_pop || is_suspect ? inspect_callee(flow, call) : (struct callee){ 0 };
	if (callee.kind == CALLEE_NEVER_RETURNS)
		return height_of_kind(HEIGHT_UNSEEN);
	if (callee.kind == CALLEE_LEAF)
		return grow(height, -callee.popped_arguments);
	if (is_suspect || (flow->query->has_unknown_abi && callee.kind == CALLEE_MAY_RETURN))
		return height_of_kind(HEIGHT_DOUBTFUL);

	/* On i386, a misaligned call shows that an earlier callee removed an argument unnoticed. */
	if (may_pop && callee.kind != CALLEE_RETURNS && !height.slack)
		flow->has_failed |= (height.bytes + 2 * cpu->word_size) % cpu->call_alignment != 0;

	if (flow->is_first_pass) {
		keep_lowest(&flow->at_call, height);
		if (!cpu->pushes_arguments && !flow->block_may_push_arguments &&
		    !releases_stack(flow, next))
			keep_lowest(&flow->at_plain_call, height);
	}
	return grow(height, -callee.popped_arguments);
}

/* The targets of a jump table are not known, so all such jumps must have the same height. */
static void note_table_jump(struct flow *flow, struct height height)
{
	if (flow->is_first_pass)
		keep_lowest(&flow->at_table_jump, height);
	else if (height.kind >= HEIGHT_KNOWN)
		flow->has_failed |= !heights_equal(height, flow->body);
}

static bool is_queried(const struct fp_query *query, struct elf_vaddr address,
		       const struct instruction *instruction)
{
	if (!query->is_caller)
		return address.value == query->address.value;
	return instruction_is_call(instruction) &&
	       address.value + instruction->size - 1 == query->address.value;
}

/* Executes from `address` for as long as that changes the heights. */
static struct error *run(struct flow *flow, struct elf_vaddr address)
{
	struct height height;
	struct sp_copies copies = { 0 };

	flow->block_may_push_arguments = false;
	do {
		struct instruction instruction;
		if (!decode(flow, address, &instruction)) {
			flow->has_failed = true;
			return NULL;
		}
		height = *height_at(flow, address);

		int64_t probed =
			copies.mask ? skip_probe_loop(flow, &copies, &instruction, &address) : 0;
		if (probed) {
			copies.mask = 0;
			height = grow(height, probed);
			continue;
		}
		if (is_queried(flow->query, address, &instruction))
			flow->answer = height;
		address.value += instruction.size;
		track_copies(&copies, flow->analysis.cpu, &instruction);
		height = execute(flow, &instruction, height);

		if (instruction_is_call(&instruction))
			height = pass_call(flow, &instruction, address, height);
		else if (instruction.flow == FLOW_INDIRECT_JUMP)
			note_table_jump(flow, height);
		else if (instruction.flow == FLOW_BRANCH || instruction.flow == FLOW_JUMP)
			TRY(add_edge(flow, instruction.target, height));
		if (instruction.flow == FLOW_BRANCH)
			flow->block_may_push_arguments = false;
		else if (!is_straight(&instruction))
			return NULL;
	} while (merge(flow, address, height));
	return NULL;
}

static struct error *spread(struct flow *flow, struct elf_vaddr start, struct height height)
{
	TRY(add_edge(flow, start, height));
	while (flow->pending.count)
		TRY(run(flow, flow->pending.items[--flow->pending.count]));
	return NULL;
}

/* Only a jump table or an exception leads to code that no direct jump does. */
static struct error *spread_to_the_rest(struct flow *flow)
{
	for (size_t i = 0; i < flow->part_count; i++) {
		struct code_range range = flow->parts[i].range;
		struct instruction instruction;

		for (struct elf_vaddr at = range.start;
		     code_range_holds(range, at) && !flow->has_failed;
		     at.value += instruction.size) {
			if (!decode(flow, at, &instruction))
				flow->has_failed = true;
			else if (instruction.flow != FLOW_PADDING &&
				 height_at(flow, at)->kind == HEIGHT_UNSEEN)
				TRY(spread(flow, at, flow->body));
		}
	}
	return NULL;
}

static struct height choose_body(const struct flow *flow)
{
	if (flow->at_table_jump.kind == HEIGHT_KNOWN)
		return flow->at_table_jump;
	if (flow->at_call.kind == HEIGHT_KNOWN &&
	    (!flow->may_push_arguments || heights_equal(flow->at_call, flow->at_plain_call)))
		return flow->at_call;
	return height_of_kind(HEIGHT_DOUBTFUL);
}

static void drop_parts(struct flow *flow)
{
	while (flow->part_count)
		free(flow->parts[--flow->part_count].heights);
	flow->code_bytes = 0;
}

static struct error *run_pass(struct flow *flow, struct code_range function, bool is_first)
{
	drop_parts(flow);
	flow->is_first_pass = is_first;
	flow->has_failed = false;
	flow->answer = height_of_kind(HEIGHT_UNSEEN);
	TRY(add_part(flow, function));
	return spread(flow, function.start, height_of_kind(HEIGHT_FRAMELESS));
}

/* Replaces a cold part with the function that it jumps back into. */
static bool find_hot_part(struct flow *flow, struct code_range *part)
{
	const struct code_range cold = *part;
	struct instruction instruction;

	for (struct elf_vaddr at = cold.start;
	     code_range_holds(cold, at) && decode(flow, at, &instruction);
	     at.value += instruction.size) {
		if ((instruction.flow == FLOW_JUMP || instruction.flow == FLOW_BRANCH) &&
		    !code_range_holds(cold, instruction.target) &&
		    flow->query->find_part(flow->analysis.reader.source.context, instruction.target,
					   part))
			return true;
	}
	return false;
}

static struct error *analyse(struct flow *flow)
{
	struct code_range function = flow->query->function;
	struct code_range unused;

	if (function.size > FP_DISTANCE_MAX_CODE_BYTES)
		return NULL;
	bool starts_in_frame = flow->query->find_part(flow->analysis.reader.source.context,
						      function.start, &unused);
	if (!starts_in_frame)
		TRY(run_pass(flow, function, true));
	if (!flow->sets_frame_pointer && find_hot_part(flow, &function))
		TRY(run_pass(flow, function, true));

	flow->body = choose_body(flow);
	TRY(run_pass(flow, function, false));
	return spread_to_the_rest(flow);
}

struct error *fp_distance_find(struct code_source source, struct callee_cache *callees,
			       const struct fp_query *query, struct fp_distance *distance)
{
	struct flow flow = { .query = query };

	analysis_init(&flow.analysis, source, callees);
	struct error *err = analyse(&flow);
	drop_parts(&flow);
	vector_deinit(&flow.pending);

	*distance = (struct fp_distance){ 0 };
	if (!err && !flow.has_failed && flow.answer.kind == HEIGHT_KNOWN && flow.answer.bytes >= 0)
		*distance = (struct fp_distance){ true, flow.answer.slack,
						  (uint32_t)flow.answer.bytes };
	return err;
}
