// SPDX-License-Identifier: GPL-3.0-or-later
/* The profile for `clang -fprofile-sample-use`: how often each line of one binary ran. */
#include <inttypes.h>
#include <math.h>

#include "libbase/message.h"
#include "report/debug/code.h"
#include "report/export/exporter.h"
#include "report/export/llvm_calls.h"
#include "report/export/llvm_tree.h"
#include "report/frequency/estimate.h"

/* Only ratios matter to the optimiser. Scaling keeps those among rarely run blocks. */
#define COUNTS_PER_SAMPLE 1000

/* No recording comes near this, but a session may claim any number of samples. */
#define MAX_COUNT 1e15

#define DEBUG_HINT                                                                       \
	"build it with 'clang -g -fdebug-info-for-profiling' and record again, or name " \
	"the place of its debug file with --image-path"

struct converter {
	struct export_target target;
	struct code code;
	struct buffer bytes;
	struct blocks blocks;
	struct flow_graph graph;
	struct calls calls;
	struct sample_tree tree;
	uint64_t mean_period;
	uint64_t placed_samples; /* those in functions that the profile holds */
};

static void converter_deinit(struct converter *converter)
{
	sample_tree_deinit(&converter->tree);
	calls_deinit(&converter->calls);
	flow_graph_deinit(&converter->graph);
	blocks_deinit(&converter->blocks);
	buffer_deinit(&converter->bytes);
	code_close(&converter->code);
	export_target_deinit(&converter->target);
}

/* Converts a weight to samples of the mean period, since the period may vary. */
static double in_samples(const struct converter *converter, struct weight weight)
{
	return weight.period && converter->mean_period
		       ? (double)weight.period / (double)converter->mean_period
		       : (double)weight.samples;
}

/* Never 0, which would tell the optimiser that the code is dead. Samples cannot show that. */
static uint64_t count_of(double frequency)
{
	return (uint64_t)fmin(ceil(frequency * COUNTS_PER_SAMPLE), MAX_COUNT);
}

/* Leaves the chain empty if the profile cannot express it. */
static struct error *locate(struct converter *converter, struct elf_vaddr address,
			    struct position_chain *chain)
{
	TRY(code_locate(&converter->code, address, chain));
	if (chain->count && converter->target.data->names.style.omits_inlines)
		*chain = (struct position_chain){ &chain->items[chain->count - 1], 1 };
	if (!sample_tree_can_express(*chain))
		chain->count = 0;
	return NULL;
}

static struct error *add_call(struct converter *converter, struct elf_vaddr address,
			      const char *callee, double frequency)
{
	struct position_chain chain;
	TRY(locate(converter, address, &chain));
	if (!chain.count)
		return NULL;
	return sample_tree_add_call(&converter->tree, chain, callee, count_of(frequency));
}

/* A direct call names its callee, which counts if it has debug data in this binary. */
static struct error *add_direct_call(struct converter *converter,
				     const struct block_instruction *call, double frequency)
{
	struct position_chain entry;
	TRY(code_locate(&converter->code, call->operand, &entry));
	const char *callee = entry.count ? entry.items[entry.count - 1].function : "";
	return *callee ? add_call(converter, call->address, callee, frequency) : NULL;
}

/* Adds the lines and calls of the decoded function to the tree, and finds its name there. */
static struct error *add_lines(struct converter *converter, const char **name)
{
	FOR_EACH(instruction, &converter->blocks.instructions) {
		enum instruction_kind kind = instruction->class->kind;
		double frequency = converter->blocks.all.items[instruction->block].frequency;
		struct position_chain chain;
		TRY(locate(converter, instruction->address, &chain));
		if (!chain.count || kind == INSTRUCTION_PADDING)
			continue;

		*name = chain.items[chain.count - 1].function;
		TRY(sample_tree_add(&converter->tree, chain, count_of(frequency)));
		if (kind == INSTRUCTION_CALL)
			TRY(add_direct_call(converter, instruction, frequency));
	}
	return NULL;
}

/* Converts the function of the hit at *next, and steps over all the hits that it holds. */
static struct error *add_function(struct converter *converter, size_t *next)
{
	const struct profile *profile = converter->code.profile;
	const struct target_hit *hits = converter->target.hits.items;
	symbol_id id = hits[*next].symbol;
	const struct profile_symbol *symbol = &profile->symbols.items[id];
	uint64_t offset = hits[*next].address.value - symbol->start.value;

	buffer_clear(&converter->bytes);
	struct image_function range = { .start = symbol->start, .size = symbol->size };
	if (offset < range.size)
		TRY(code_load(&converter->code, id, range, &converter->bytes));
	size_t size = converter->bytes.bytes.count;
	if (offset >= size) {
		++*next;
		return NULL;
	}
	TRY(blocks_decode(&converter->blocks, range.start,
			  cursor_over(converter->bytes.bytes.items, size)));

	struct callee function = { .start = range.start };
	for (; *next < converter->target.hits.count; ++*next) {
		const struct target_hit *hit = &hits[*next];
		struct block_instruction *instruction =
			blocks_find(&converter->blocks, hit->address);
		if (!instruction)
			break;
		instruction->samples += in_samples(converter, hit->weight);
		function.samples += hit->weight.samples;
	}
	TRY(frequency_estimate(&converter->blocks, &converter->graph, &function.entries));
	TRY(calls_add_caller(&converter->calls, &converter->blocks));
	TRY(add_lines(converter, &function.name));
	if (!function.name)
		return NULL;
	converter->placed_samples += function.samples;

	/* A part that the compiler split off starts in the middle of its function. */
	bool is_split_off = strstr(profile_text(profile, symbol->name), ".cold");
	return is_split_off ? NULL : calls_add_callee(&converter->calls, function);
}

static struct error *add_entries_and_targets(struct converter *converter)
{
	FOR_EACH(callee, &converter->calls.callees) {
		if (callee->name)
			TRY(sample_tree_add_entries(&converter->tree, callee->name,
						    count_of(callee_entries(callee))));
	}
	TRY(calls_find_targets(&converter->calls, &converter->target));
	FOR_EACH(target, &converter->calls.targets)
		TRY(add_call(converter, target->key.call, target->name, target->frequency));
	return NULL;
}

static struct error *convert(struct converter *converter)
{
	const struct export_target *target = &converter->target;
	TRY(code_open(&converter->code, &target->data->profile, target->image));
	TRY(code_read_lines(&converter->code));
	if (!converter->code.units)
		return error_hint(error_new("it has no debug data"), DEBUG_HINT);
	TRY(blocks_init(&converter->blocks, converter->code.machine));

	converter->mean_period = dataset_mean_period(target->data, target->event);
	for (size_t next = 0; next < target->hits.count;)
		TRY(add_function(converter, &next));
	if (!converter->placed_samples)
		return error_hint(
			error_new("its debug data does not say where the sampled functions begin"),
			DEBUG_HINT);
	return add_entries_and_targets(converter);
}

static struct error *export_llvm(const struct export_job *job, struct output *output)
{
	CLEANUP(converter_deinit) struct converter converter = { .code = CODE_NONE };
	const struct export_target *target = &converter.target;
	TRY(export_target_choose(&converter.target, job->data));
	TRY(error_context(convert(&converter), "%s", target->path));

	if (converter.placed_samples < target->samples)
		message("%s: %" PRIu64 " of %" PRIu64
			" samples are left out, being in code that has no debug data or that "
			"several functions share",
			target->path, target->samples - converter.placed_samples, target->samples);
	return sample_tree_write(&converter.tree, output);
}

const struct exporter llvm_exporter = {
	.write = export_llvm,
	.scope = SCOPE_LEAF,
	.counts_instructions = true,
	.is_for_one_binary = true,
};
