// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/pipeline.h"

#include "libbase/clock.h"
#include "libmaps/kernel/idle.h"
#include "libmaps/process_sync.h"

#define FLAT_TABLE_BYTES (4 * MIB)
#define STACK_TABLE_BYTES (16 * MIB)

/* Tables that grow slowly start afresh too, so that a long run's memory is level from early on. */
#define AGED_TABLE_BYTES MIB
#define TABLE_AGE (30 * SECOND)

/* Starting afresh makes doubtful names final, so it is put off until they take this much more. */
#define PENDING_BYTES (32 * MIB)

enum {
	MAX_NOTES = 32
};

/* How long after its exit record a thread can still be sampled, with room to spare. */
#define EXIT_GRACE SECOND

struct error *pipeline_reread_metadata(struct pipeline *pipeline)
{
	const struct run_metadata *metadata = pipeline->options.metadata;

	pipeline->event_ids.count = 0;
	TRY(vector_reserve(&pipeline->event_ids, metadata->events.count));
	pipeline->event_ids.count = metadata->events.count;
	return run_metadata_define(metadata, &pipeline->profile, pipeline->event_ids.items);
}

static struct error *begin_profile(struct pipeline *pipeline)
{
	pipeline->profile_began = clock_now(CLOCK_MONOTONIC);
	TRY(profile_init(&pipeline->profile));
	FOR_EACH(note, &pipeline->notes.strings)
		TRY(profile_add_note(&pipeline->profile, note->text));
	return pipeline_reread_metadata(pipeline);
}

struct error *pipeline_init(struct pipeline *pipeline, struct pipeline_options options, int fd)
{
	bool has_stacks = options.metadata->run.flags & RUN_STACKS;
	if (!options.table_bytes)
		options.table_bytes = has_stacks ? STACK_TABLE_BYTES : FLAT_TABLE_BYTES;
	*pipeline = (struct pipeline){
		.options = options,
		.deferred = { .stacks = &pipeline->stacks,
			      .is_live = options.is_live,
			      .keeps_trace = options.metadata->run.flags & RUN_TRACE },
		.processes.is_live = options.is_live,
		.processes.mappings.images.finder = options.finder,
		.processes.mappings.images.wants_rules = has_stacks,
	};
	pipeline->tasks = (struct tasks){
		.profile = &pipeline->profile,
		.processes = &pipeline->processes,
		.order = &pipeline->order,
		.is_live = options.is_live,
		.has_hidden_tasks = options.is_live && !procfs_is_initial_pid_namespace(),
	};
	TRY(symbolizer_init(&pipeline->symbolizer, &pipeline->profile, options.kernel, has_stacks));
	pipeline->symbolizer.recorded_kernel = options.recorded_kernel;
	TRY(stacks_init(&pipeline->stacks, &pipeline->symbolizer, options.cpu));
	pipeline->stacks.trusts_chains = options.recorded_kernel;
	pipeline->stacks.max_callchain = options.metadata->run.max_callchain;
	TRY(session_writer_init(&pipeline->writer, fd));
	return begin_profile(pipeline);
}

void pipeline_deinit(struct pipeline *pipeline)
{
	FOR_EACH(record, &pipeline->order.waiting) {
		if (record->type == RECORD_MAP)
			mapping_unref(record->mapping);
	}
	deferred_samples_deinit(&pipeline->deferred);
	ordered_events_deinit(&pipeline->order);
	process_table_deinit(&pipeline->processes);
	stacks_deinit(&pipeline->stacks);
	symbolizer_deinit(&pipeline->symbolizer);
	tasks_deinit(&pipeline->tasks);
	vector_deinit(&pipeline->event_ids);
	string_pool_deinit(&pipeline->notes);
	profile_deinit(&pipeline->profile);
	session_writer_deinit(&pipeline->writer);
}

/* Every task outside our pid namespace has the id 0, so their mappings cannot be told apart. */
static bool is_of_hidden_task(const struct pipeline *pipeline, const struct record *record)
{
	return pipeline->options.is_live && record->ids.pid == 0 && record->type >= RECORD_MAP &&
	       record->type <= RECORD_EXIT;
}

static struct error *get_mapping(struct pipeline *pipeline, const struct record *record,
				 struct mapping **mapping)
{
	struct map_origin origin = { record->ids.pid, record->ids.tid, record->time };
	if (pipeline->options.finder.find)
		origin = (struct map_origin){ 0 };
	return mapping_cache_get(&pipeline->processes.mappings, &record->map, origin, mapping);
}

void pipeline_correct_time(struct pipeline *pipeline, struct record *record)
{
	if (record->time > pipeline->present)
		pipeline->present = clock_now(CLOCK_MONOTONIC);
	if (record->time > pipeline->present)
		record->time = 1;
}

struct error *pipeline_add(struct pipeline *pipeline, const struct record *record)
{
	if (record->type == RECORD_IGNORED || is_of_hidden_task(pipeline, record))
		return NULL;
	if (record->type == RECORD_KSYMBOL && pipeline->options.kernel)
		kernel_ksymbols_expect(kernel_ksymbols(pipeline->options.kernel),
				       clock_now(CLOCK_MONOTONIC));
	TRY(vector_reserve(&pipeline->order.waiting, 1));

	struct record *copy = &pipeline->order.waiting.items[pipeline->order.waiting.count];
	*copy = *record;
	if (record->type == RECORD_MAP)
		TRY(get_mapping(pipeline, record, &copy->mapping));
	pipeline->order.waiting.count++;
	return NULL;
}

struct error *pipeline_find_build_id(struct pipeline *pipeline, const struct record *record,
				     struct build_id *id)
{
	struct mapping *mapping;
	TRY(get_mapping(pipeline, record, &mapping));
	*id = mapping->kind == MAPPING_FILE && mapping->image
		      ? image_identity(mapping->image)->build_id
		      : (struct build_id){ 0 };
	mapping_unref(mapping);
	return NULL;
}

struct error *pipeline_add_note(struct pipeline *pipeline, const char *text)
{
	if (pipeline->notes.strings.count >= MAX_NOTES)
		text = "there were more warnings than a session keeps";

	string_id id;
	TRY(string_pool_add(&pipeline->notes, text, &id));
	return profile_add_note(&pipeline->profile, text);
}

const struct record *pipeline_oldest(const struct pipeline *pipeline)
{
	return pipeline->order.waiting.count ? pipeline->order.waiting.items : NULL;
}

static struct error *prepare_names(struct pipeline *pipeline, const struct thread *thread,
				   uint64_t time)
{
	pipeline->symbolizer.time = time;
	pipeline->symbolizer.is_provisional = false;
	if (!thread->process->maps_jit_code)
		return NULL;
	TRY(process_table_add_jit(&pipeline->processes, thread));
	return deferred_samples_prepare(&pipeline->deferred, thread->process->jit, time);
}

static struct error *count_sample(struct pipeline *pipeline, const struct record *record,
				  struct thread *thread)
{
	struct sample_key site = {
		.event = pipeline->event_ids.items[record->sample.event],
		.cpu = record->cpu,
	};
	frame_id leaf;
	bool is_wanted = true;

	TRY(prepare_names(pipeline, thread, record->time));
	TRY(stacks_leaf(&pipeline->stacks, record, thread->process, &leaf));
	if (pipeline->options.filter)
		TRY(filter_matches(pipeline->options.filter, &pipeline->profile, leaf, &is_wanted));
	if (!is_wanted)
		return profile_add_stat(&pipeline->profile, site.event, STAT_FILTERED, 1);

	TRY(tasks_define(&pipeline->tasks, record, thread, &site.task));
	TRY(stacks_intern(&pipeline->stacks, record, thread->process, leaf, &site));

	const struct profile_sample sample = { record->time, record->sample.period, site };
	if (pipeline->symbolizer.is_provisional)
		TRY(deferred_samples_add(&pipeline->deferred, thread->process->jit, sample));
	else if (pipeline->deferred.keeps_trace)
		TRY(vector_push(&pipeline->profile.trace, sample));
	return profile_add_count(&pipeline->profile, &site,
				 (struct weight){ 1, record->sample.period });
}

/* The idle task also runs the interrupts and softirqs that come while a CPU has nothing else. */
static struct error *is_idle(struct pipeline *pipeline, const struct record *record, bool *idle)
{
	*idle = false;
	if (!pipeline->options.is_live || record->ids.pid || record->sample.mode != MODE_KERNEL ||
	    record->sample.word_size)
		return NULL;

	frame_id leaf;
	TRY(symbolizer_kernel_frame(&pipeline->symbolizer, record->sample.ip, record->time, 0,
				    &leaf));
	*idle = leaf == pipeline->idle_frame;
	if (*idle)
		return NULL;

	const struct profile *profile = &pipeline->profile;
	const struct profile_frame *frame = &profile->frames.items[leaf];
	bool is_hidden = !frame->address.value;
	*idle = is_hidden || kernel_function_is_idle(profile_text(
				     profile, profile->symbols.items[frame->symbol].name));
	if (*idle)
		pipeline->idle_frame = leaf;
	return is_hidden ? pipeline_add_note(pipeline,
					     "the kernel hides its symbols from this user, so "
					     "interrupts on an idle CPU count as idle")
			 : NULL;
}

static struct error *use_sample(struct pipeline *pipeline, const struct record *record)
{
	bool idle;
	TRY(is_idle(pipeline, record, &idle));
	if (idle)
		return profile_add_stat(&pipeline->profile,
					pipeline->event_ids.items[record->sample.event], STAT_IDLE,
					1);

	struct thread *thread;
	bool is_duplicate = false;
	TRY(tasks_find_thread(&pipeline->tasks, record, &thread));
	if (pipeline->has_duplicates)
		TRY(tasks_is_duplicate(&pipeline->tasks, record, thread, &is_duplicate));
	return is_duplicate ? NULL : count_sample(pipeline, record, thread);
}

static struct error *use_map(struct pipeline *pipeline, struct record *record)
{
	struct mapping *mapping = TAKE(record->mapping);
	struct error *err = process_table_map(&pipeline->processes, record->ids, mapping);
	mapping_unref(mapping);
	return err;
}

static struct error *use_loss(struct pipeline *pipeline, enum stat_kind stat, struct loss loss)
{
	event_id event =
		loss.event < pipeline->event_ids.count ? pipeline->event_ids.items[loss.event] : 0;
	return profile_add_stat(&pipeline->profile, event, stat, loss.count);
}

static void use_gap(struct pipeline *pipeline, const struct record *record)
{
	pipeline->profile.stats[STAT_LOST_RECORDS] += record->loss.count;
	if (record->type == RECORD_GAP_BEGIN)
		process_table_begin_gap(&pipeline->processes);
	else
		process_table_end_gap(&pipeline->processes);
	if (pipeline->options.kernel)
		kernel_ksymbols_invalidate(kernel_ksymbols(pipeline->options.kernel));
}

static struct error *process_record(void *context, struct record *record)
{
	struct pipeline *pipeline = context;
	struct process_table *processes = &pipeline->processes;
	struct kernel *kernel = pipeline->options.kernel;
	uint64_t *stats = pipeline->profile.stats;

	stats[STAT_LATE] += record->time && record->time < pipeline->time;
	pipeline->time = MAX(pipeline->time, record->time);

	switch (record->type) {
	case RECORD_SAMPLE:
		return use_sample(pipeline, record);
	case RECORD_MAP:
		return use_map(pipeline, record);
	case RECORD_FORK:
		return process_table_fork(processes, record->parent, record->ids, record->time);
	case RECORD_EXEC:
		return process_table_exec(processes, record->ids, record->comm, record->time);
	case RECORD_RENAME:
		return process_table_rename(processes, record->ids, record->comm);
	case RECORD_EXIT:
		process_table_exit(processes, record->ids, record->time);
		break;
	case RECORD_CGROUP:
		return cgroups_add(&pipeline->tasks.cgroups, record->cgroup.id,
				   record->cgroup.path);
	case RECORD_KSYMBOL:
		if (pipeline->options.recorded_kernel)
			return recorded_kernel_apply(pipeline->options.recorded_kernel,
						     &record->code);
		return kernel ? kernel_ksymbols_apply(kernel_ksymbols(kernel), &record->code,
						      record->time)
			      : NULL;
	case RECORD_LOST_SAMPLES:
		return use_loss(pipeline, STAT_LOST, record->loss);
	case RECORD_MISSED_SAMPLES:
		return use_loss(pipeline, STAT_MISSED, record->loss);
	case RECORD_GAP_BEGIN:
	case RECORD_GAP_END:
		use_gap(pipeline, record);
		break;
	case RECORD_THROTTLE:
		stats[STAT_THROTTLED]++;
		break;
	case RECORD_KERNEL_MAP:
	case RECORD_IGNORED:
		break;
	}
	return NULL;
}

static bool tables_are_full(const struct pipeline *pipeline)
{
	size_t bytes = profile_bytes(&pipeline->profile) + table_bytes(&pipeline->profile.counts) +
		       stacks_bytes(&pipeline->stacks) +
		       deferred_samples_bytes(&pipeline->deferred);
	if (pipeline->deferred.pending_count)
		return bytes > pipeline->options.table_bytes + PENDING_BYTES;
	return bytes > pipeline->options.table_bytes ||
	       (pipeline->options.is_live && bytes > AGED_TABLE_BYTES &&
		clock_now(CLOCK_MONOTONIC) > pipeline->profile_began + TABLE_AGE);
}

static struct error *finalize_names(struct pipeline *pipeline, enum finalizing which)
{
	TRY(deferred_samples_finalize(&pipeline->deferred, which));
	FOR_EACH(warning, &pipeline->deferred.warnings.strings)
		TRY(pipeline_add_note(pipeline, warning->text));
	string_pool_deinit(&pipeline->deferred.warnings);
	return NULL;
}

static void add_to_totals(struct pipeline *pipeline)
{
	profile_sum(&pipeline->profile, &pipeline->totals);
	for (size_t stat = 0; stat < STAT_KINDS; stat++)
		pipeline->stats[stat] += pipeline->profile.stats[stat];
}

struct error *pipeline_flush(struct pipeline *pipeline)
{
	TRY(finalize_names(pipeline, FINALIZE_ENDED));
	add_to_totals(pipeline);
	TRY(session_writer_flush(&pipeline->writer, &pipeline->profile));

	process_table_reap(&pipeline->processes, pipeline->time - MIN(pipeline->time, EXIT_GRACE));
	image_cache_trim(&pipeline->processes.mappings.images);
	symbolizer_trim(&pipeline->symbolizer);
	tasks_reset(&pipeline->tasks);
	return NULL;
}

static struct error *reset_tables(struct pipeline *pipeline)
{
	pipeline->idle_frame = 0;
	symbolizer_reset(&pipeline->symbolizer);
	stacks_reset(&pipeline->stacks);
	tasks_reset(&pipeline->tasks);
	if (pipeline->options.filter)
		filter_reset(pipeline->options.filter);
	profile_deinit(&pipeline->profile);
	return begin_profile(pipeline);
}

struct error *pipeline_advance(struct pipeline *pipeline, uint64_t flush_time)
{
	TRY(ordered_events_flush(&pipeline->order, flush_time, process_record, pipeline));
	if (pipeline->options.is_live)
		TRY(process_sync_some(&pipeline->processes));
	if (!tables_are_full(pipeline))
		return NULL;
	TRY(finalize_names(pipeline, FINALIZE_ALL));
	TRY(pipeline_flush(pipeline));
	session_writer_restart(&pipeline->writer);
	return reset_tables(pipeline);
}

struct error *pipeline_end_file(struct pipeline *pipeline)
{
	TRY(finalize_names(pipeline, FINALIZE_ALL));
	add_to_totals(pipeline);
	return session_writer_finish(&pipeline->writer, &pipeline->profile);
}

struct error *pipeline_begin_file(struct pipeline *pipeline, int fd)
{
	pipeline->earlier_bytes += pipeline->writer.bytes_written;
	session_writer_deinit(&pipeline->writer);
	TRY(session_writer_init(&pipeline->writer, fd));
	return reset_tables(pipeline);
}

struct error *pipeline_finish(struct pipeline *pipeline)
{
	TRY(ordered_events_flush(&pipeline->order, UINT64_MAX, process_record, pipeline));
	TRY(finalize_names(pipeline, FINALIZE_LAST));
	return pipeline_end_file(pipeline);
}
