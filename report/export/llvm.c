// SPDX-License-Identifier: GPL-3.0-or-later
/* The profile for `clang -fprofile-sample-use`: how often each line of one binary ran. */
#include <inttypes.h>

#include "libbase/message.h"
#include "report/debug/code.h"
#include "report/export/exporter.h"
#include "report/export/llvm_blocks.h"
#include "report/export/llvm_tree.h"
#include "report/export/target.h"

/*
 * Only ratios matter to the optimiser. Scaling keeps a mean below one sample from rounding to zero.
 */
#define COUNTS_PER_SAMPLE 100

/*
 * The optimiser takes a count of zero to mean cold, and infers one that is missing. A block with no
 * sample is evidence of cold only in a function that has at least this many.
 */
#define MIN_SAMPLES_FOR_COLD 20

#define DEBUG_HINT                                                                       \
	"build it with 'clang -g -fdebug-info-for-profiling' and record again, or name " \
	"the place of its debug file with --image-path"

struct converter {
	struct export_target target;
	struct code code;
	struct buffer bytes;
	struct blocks blocks;
	struct sample_tree tree;
	uint64_t mean_period;
	uint64_t placed_samples; /* those in functions that the profile holds */
};

static void converter_deinit(struct converter *converter)
{
	sample_tree_deinit(&converter->tree);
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

static uint64_t count_of(const struct block_instruction *instruction)
{
	uint64_t count = (uint64_t)(instruction->samples * COUNTS_PER_SAMPLE);
	return instruction->samples > 0 ? MAX(count, 1) : 0;
}

/* Adds the lines of the decoded function, which has `samples` in all, to the tree. */
static struct error *add_lines(struct converter *converter, uint64_t samples, bool has_entry)
{
	const char *function = NULL;
	FOR_EACH(instruction, &converter->blocks.instructions) {
		uint64_t count = count_of(instruction);
		if (!count && samples < MIN_SAMPLES_FOR_COLD)
			continue;
		struct position_chain chain;
		TRY(code_locate(&converter->code, instruction->address, &chain));
		if (chain.count && converter->target.data->names.style.omits_inlines)
			chain = (struct position_chain){ &chain.items[chain.count - 1], 1 };
		if (!sample_tree_can_express(chain))
			continue;
		TRY(sample_tree_add(&converter->tree, chain, count));
		function = chain.items[chain.count - 1].function;
	}
	if (!function)
		return NULL;

	converter->placed_samples += samples;
	uint64_t entries = has_entry ? count_of(converter->blocks.instructions.items) : 0;
	return sample_tree_add_entries(&converter->tree, function, entries);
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

	uint64_t samples = 0;
	for (; *next < converter->target.hits.count; ++*next) {
		const struct target_hit *hit = &hits[*next];
		if (hit->address.value - range.start.value >= size)
			break;
		blocks_find(&converter->blocks, hit->address)->samples +=
			in_samples(converter, hit->weight);
		samples += hit->weight.samples;
	}
	blocks_average(&converter->blocks);

	/* A part that the compiler split off starts in the middle of its function. */
	return add_lines(converter, samples, !strstr(profile_text(profile, symbol->name), ".cold"));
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
	return NULL;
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
