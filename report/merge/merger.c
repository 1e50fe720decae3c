// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/merge/merger.h"

#include "libbase/macros.h"
#include "libsession/image_index.h"
#include "libsession/repeats.h"
#include "libsession/schema.h"
#include "report/data/time_axis.h"

#define TEXT_OF(macro) TEXT_OF_EXPANDED(macro)
#define TEXT_OF_EXPANDED(text) #text

/* Marks a path in `programs` whose builds have different paths in the sum. */
#define SEVERAL_PATHS UINT32_MAX

union definition {
	union schema_row row;
	struct profile_event event;
	struct profile_image image;
	struct profile_symbol symbol;
	struct profile_task task;
};

/* The state for adding one input to the sum. */
struct merge_input {
	struct merger *merger;
	const struct profile *input;
	uint64_t runs;		    /* a hash of where and when it was recorded */
	uint64_t kernel;	    /* a hash of the kernels that it ran on */
	uint32_t *ids[BLOCK_KINDS]; /* the sum's id for each of the input's */
	bool *has_segments;	    /* by the input's image id */
	string_id *programs;	    /* by the input's string id: the sum's path for that file */
};

static void merge_input_deinit(struct merge_input *source)
{
	for (size_t kind = 0; kind < BLOCK_KINDS; kind++)
		free(source->ids[kind]);
	free(source->has_segments);
	free(source->programs);
}

static uint64_t hash_text(const struct profile *profile, string_id text, uint64_t seed)
{
	return XXH3_64bits_withSeed(profile_text(profile, text),
				    string_pool_length(&profile->strings, text), seed);
}

static void find_origin(struct merge_input *source)
{
	const struct profile *input = source->input;
	uint64_t last_kernel = 0;

	/* A run without a start time cannot be identified, so it is treated as unique. */
	source->runs = source->kernel = input->runs.count > 1 ? 0 : source->merger->inputs;
	FOR_EACH_DEFINED(run, &input->runs) {
		uint64_t when = run->started ? run->started : source->merger->inputs;
		source->runs += hash_text(input, run->host, when);

		uint64_t kernel = hash_text(input, run->kernel_release,
					    hash_text(input, run->host, run->host ? 0 : when));
		source->kernel += kernel == last_kernel ? 0 : kernel;
		last_kernel = kernel;
	}
}

static struct error *renumber(struct merge_input *source, uint32_t *pid)
{
	struct merger *merger = source->merger;
	if (*pid == 0 || *pid == UINT32_MAX) /* the idle task, and one that had already gone */
		return NULL;

	struct pid_origin origin = { source->runs, *pid };
	struct merged_pid *merged = table_intern(&merger->pids, &origin);
	TRY_ALLOC(merged);
	if (!merged->pid) {
		merged->pid = *pid;
		while (table_find(&merger->used_pids, &merged->pid))
			merged->pid = MERGER_FIRST_NEW_PID + merger->new_pids++;
		TRY_ALLOC(table_intern(&merger->used_pids, &merged->pid));
	}
	*pid = merged->pid;
	return NULL;
}

static bool has_known_build(const struct profile_image *image)
{
	return image->build_id || image->content_hash;
}

static struct merged_identity identify(const struct merge_input *source, struct profile_image image,
				       image_id old)
{
	struct merged_identity identity = { .image = image,
					    .has_segments = source->has_segments[old] };

	identity.image.problem = identity.image.cause = identity.image.local_path = 0;
	identity.image.symbols_hash = identity.image.language = identity.image.ada_units = 0;
	if (image.build_id)
		identity.image.content_hash = identity.image.path = 0;
	else if (image.content_hash && image.size)
		identity.image.path = 0;
	else if (image.content_hash || image.kind == IMAGE_UNKNOWN || image.kind == IMAGE_NO_STACK)
		identity.scope = 0;
	else if (image.kind == IMAGE_KERNEL || image.kind == IMAGE_MODULE ||
		 image.kind == IMAGE_VDSO)
		identity.scope = source->kernel;
	else
		identity.scope = source->runs;
	return identity;
}

static struct error *define_image(struct merger *merger, struct profile_image image,
				  struct merged_image *merged)
{
	/* A reader merges images whose fields are equal, so make this one differ by its hash. */
	image.problem = image.cause = image.language = image.ada_units = 0;
	if (table_find(&merger->defined_images, &image))
		image.content_hash = XXH3_64bits(&merged->identity, sizeof(merged->identity));
	TRY_ALLOC(table_intern(&merger->defined_images, &image));

	merged->id = merger->sum.images.count;
	TRY_ALLOC(table_append(&merger->sum.images, &image));
	return NULL;
}

static struct merged_image *intern_image(struct merger *merger, struct merged_identity identity,
					 uint32_t symbols_hash)
{
	struct merged_image *merged = table_intern(&merger->images, &identity);
	uint32_t known = merged ? merger->sum.images.items[merged->id].symbols_hash : 0;
	if (symbols_hashes_match(known, symbols_hash))
		return merged;

	identity.image.symbols_hash = symbols_hash;
	return table_intern(&merger->images, &identity);
}

static struct error *add_image(struct merge_input *source, struct profile_image image, image_id old,
			       image_id *id)
{
	struct merger *merger = source->merger;
	TRY(renumber(source, &image.pid));

	struct merged_image *merged =
		intern_image(merger, identify(source, image, old), image.symbols_hash);
	TRY_ALLOC(merged);
	if (!merged->id)
		TRY(define_image(merger, image, merged));
	*id = merged->id;

	struct profile_image *kept = &merger->sum.images.items[*id];
	profile_image_complete(kept, &image);
	string_id *program = &source->programs[source->input->images.items[old].path];
	*program = !*program || *program == kept->path ? kept->path : SEVERAL_PATHS;
	return NULL;
}

/*
 * A function is merged by its address range, since machines that lacked the debug file recorded it
 * without a name.
 */
static struct error *add_symbol(struct merger *merger, const struct profile_symbol *symbol,
				symbol_id *id)
{
	struct profile *sum = &merger->sum;
	const struct profile_image *image = &sum->images.items[symbol->image];
	if (image->kind != IMAGE_FILE || !has_known_build(image) || !symbol->size)
		return profile_define(&sum->symbols, symbol, id);

	struct code_range range = { symbol->start, symbol->size, symbol->image };
	struct merged_range *merged = table_intern(&merger->ranges, &range);
	TRY_ALLOC(merged);
	if (!merged->symbol)
		TRY(profile_define(&sum->symbols, symbol, &merged->symbol));

	/* From now on it is found by its range, so its key may change. */
	struct profile_symbol *kept = &sum->symbols.items[merged->symbol];
	if (!kept->name || (kept->name == symbol->name && !kept->folded_total))
		*kept = *symbol;
	if (symbol->name && symbol->name != kept->name)
		return profile_define(&sum->symbols, symbol, id);
	*id = merged->symbol;
	return NULL;
}

static struct error *add_task(struct merge_input *source, struct profile_task task, task_id old,
			      task_id *id)
{
	string_id program = source->programs[source->input->tasks.items[old].application];
	if (program && program != SEVERAL_PATHS)
		task.application = program;
	TRY(renumber(source, &task.pid));
	TRY(renumber(source, &task.tid));
	TRY(renumber(source, &task.parent_pid));
	return profile_define(&source->merger->sum.tasks, &task, id);
}

/* Turns the input's ids in `row` into the sum's. */
static void translate(const struct merge_input *source, enum block_kind kind, void *row)
{
	const struct schema *schema = schema_of(kind);
	const struct column *end = schema->columns + schema_column_count(schema);

	for (const struct column *column = schema->columns; column < end; column++) {
		if (column->refers_to)
			column_set(column, row,
				   source->ids[column->refers_to][column_get(column, row)]);
	}
}

static struct error *add_definition(struct merge_input *source, enum block_kind kind, uint32_t old)
{
	struct merger *merger = source->merger;
	struct table_shape shape = schema_of(kind)->shape;
	uint32_t *id = &source->ids[kind][old];
	union definition item = { 0 };

	memcpy(&item, table_item(schema_table(source->input, kind), shape, old), shape.item_size);
	translate(source, kind, &item);
	switch (kind) {
	case BLOCK_EVENTS:
		return merged_events_add(&merger->events, &merger->sum, source->input, &item.event,
					 id);
	case BLOCK_IMAGES:
		return add_image(source, item.image, old, id);
	case BLOCK_SYMBOLS:
		return add_symbol(merger, &item.symbol, id);
	case BLOCK_TASKS:
		return add_task(source, item.task, old, id);
	default:
		return schema_define(&merger->sum, kind, &item, id);
	}
}

static struct error *add_definitions(struct merge_input *source)
{
	const struct profile *input = source->input;
	uint32_t strings = string_pool_count(&input->strings);

	source->ids[BLOCK_STRINGS] = calloc(strings, sizeof(string_id));
	source->programs = calloc(strings, sizeof(string_id));
	source->has_segments = calloc(input->images.count, sizeof(bool));
	TRY_ALLOC(source->ids[BLOCK_STRINGS] && source->programs && source->has_segments);
	FOR_EACH_DEFINED(segment, &input->segments)
		source->has_segments[segment->image] = true;
	for (string_id old = 1; old < strings; old++)
		TRY(string_pool_add_bytes(&source->merger->sum.strings, profile_text(input, old),
					  string_pool_length(&input->strings, old),
					  &source->ids[BLOCK_STRINGS][old]));

	FOR_EACH_DEFINITION_KIND(kind) {
		uint32_t count = schema_table(input, kind)->count;
		source->ids[kind] = calloc(count, sizeof(uint32_t));
		TRY_ALLOC(source->ids[kind]);
		for (uint32_t old = 1; old < count; old++)
			TRY(add_definition(source, kind, old));
	}
	return NULL;
}

struct error *merger_add(struct merger *merger, const struct profile *input)
{
	CLEANUP(merge_input_deinit)
	struct merge_input source = { .merger = merger, .input = input };
	merger->inputs++;
	find_origin(&source);
	TRY(add_definitions(&source));

	FOR_EACH(old, &input->counts) {
		struct profile_count count = *old;
		translate(&source, BLOCK_COUNTS, &count);
		TRY(profile_add_count(&merger->sum, &count.site, count.weight));
	}
	FOR_EACH(old, &input->trace) {
		struct profile_sample sample = *old;
		translate(&source, BLOCK_TRACE, &sample);
		TRY(vector_push(&merger->sum.trace, sample));
	}
	FOR_EACH(old, &input->event_stats) {
		struct event_stat part = *old;
		translate(&source, BLOCK_STATS, &part);
		TRY(profile_add_stat(&merger->sum, part.key.event, part.key.stat, part.amount));
	}
	for (enum stat_kind stat = 0; stat < STAT_KINDS; stat++)
		merger->sum.stats[stat] += profile_event_stat(input, 0, stat);
	return NULL;
}

struct error *merger_finish(struct merger *merger)
{
	struct profile *sum = &merger->sum;
	struct profile_totals totals = { 0 };
	struct time_axis axis = time_axis_of(sum);
	uint64_t timed = trace_samples(sum) + axis.counted_samples;

	TRY(merged_events_define(&merger->events, sum));
	profile_sum(sum, &totals);
	if (timed && timed < totals.samples)
		TRY(profile_add_note(sum, "only some of the merged sessions have samples' times"));
	if (!merger->new_pids)
		return NULL;
	return profile_add_note(sum, "merged runs had pids or tids in common, so the later ones "
				     "are numbered from " TEXT_OF(MERGER_FIRST_NEW_PID));
}

struct error *merger_init(struct merger *merger)
{
	*merger = (struct merger){ 0 };
	return profile_init(&merger->sum);
}

void merger_deinit(struct merger *merger)
{
	profile_deinit(&merger->sum);
	table_deinit(&merger->events.events);
	table_deinit(&merger->images);
	table_deinit(&merger->defined_images);
	table_deinit(&merger->ranges);
	table_deinit(&merger->pids);
	table_deinit(&merger->used_pids);
}
