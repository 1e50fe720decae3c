// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/sieve.h"

#include <inttypes.h>
#include <strings.h>

#include "libbase/message.h"
#include "libbase/nearest.h"
#include "libbase/text.h"

/* Which lists of symbols a function, or any function of a stack, is on. */
enum mark {
	MARK_INCLUDED = 1 << 0,
	MARK_EXCLUDED = 1 << 1,
};

struct sieve {
	struct dataset *data;
	bool *task_is_selected;		/* by task id; NULL if all are */
	VECTOR(uint8_t) function_marks; /* by function id */
	uint8_t *stack_marks;		/* by node id; NULL where stacks play no part */
};

static void sieve_deinit(struct sieve *sieve)
{
	free(sieve->task_is_selected);
	free(sieve->stack_marks);
	vector_deinit(&sieve->function_marks);
}

static struct error *want_event(struct dataset *data, const char *wanted)
{
	const struct profile *profile = &data->profile;
	struct nearest nearest = { .wanted = wanted };
	bool found = false;

	FOR_EACH_DEFINED(event, &profile->events) {
		const char *name = profile_text(profile, event->key.name);
		nearest_offer(&nearest, name);
		if (strcasecmp(name, wanted) == 0)
			found = data->event_is_selected[table_index(&profile->events, event)] =
				true;
	}
	if (found)
		return NULL;
	struct error *err = error_new("the session has no event '%s'", wanted);
	return nearest_suggest(&nearest,
			       error_remedy(err, "'hotbin report --by event' lists them"));
}

static struct error *choose_events(struct dataset *data)
{
	const struct word_list *wanted = &data->selection->events;
	size_t count = data->profile.events.count;

	data->event_is_selected = calloc(count, sizeof(bool));
	TRY_ALLOC(data->event_is_selected);
	for (size_t i = 0; i < count; i++)
		data->event_is_selected[i] = !word_list_count(wanted);
	FOR_EACH(name, &wanted->words.strings)
		TRY(want_event(data, name->text));
	return NULL;
}

static struct error *want_cgroup(struct sieve *sieve, const char *wanted)
{
	const struct profile *profile = &sieve->data->profile;
	bool found = false;
	FOR_EACH_DEFINED(task, &profile->tasks) {
		if (pattern_matches_cgroup(wanted, profile_text(profile, task->cgroup)))
			found = sieve->task_is_selected[table_index(&profile->tasks, task)] = true;
	}
	if (found)
		return NULL;

	AUTO_TABLE SET(string_id) groups = { 0 };
	FOR_EACH_DEFINED(task, &profile->tasks) {
		if (task->cgroup)
			TRY_ALLOC(table_intern(&groups, &task->cgroup));
	}
	struct nearest nearest = { .wanted = wanted };
	FOR_EACH(group, &groups) {
		const char *path = profile_text(profile, *group);
		nearest_offer(&nearest, *wanted == '/' ? path : text_base_name(path));
	}
	struct error *err = error_new("no cgroup with samples matches '%s'", wanted);
	if (!groups.count)
		return error_remedy(err, "the session has no cgroups: record with --system-wide, "
					 "on Linux 5.7 or later");
	return nearest_suggest(&nearest,
			       error_remedy(err, "'hotbin report --by cgroup' lists them"));
}

/* A group may well have been idle, so a miss is fatal only if all miss. */
static struct error *choose_cgroups(struct sieve *sieve)
{
	const struct word_list *wanted = &sieve->data->selection->cgroups;
	if (!word_list_count(wanted))
		return NULL;

	sieve->task_is_selected = calloc(sieve->data->profile.tasks.count, sizeof(bool));
	TRY_ALLOC(sieve->task_is_selected);
	size_t misses = 0;
	FOR_EACH(pattern, &wanted->words.strings) {
		struct error *err = want_cgroup(sieve, pattern->text);
		if (err && ++misses == word_list_count(wanted))
			return err;
		message_error(err);
	}
	return NULL;
}

static struct error *add_marks(struct sieve *sieve, function_id id, uint8_t *marks)
{
	const struct selection *selection = sieve->data->selection;

	for (function_id next = (function_id)sieve->function_marks.count; next <= id; next++) {
		const struct function *function = names_function(&sieve->data->names, next);
		uint8_t own = 0;
		if (!word_list_count(&selection->included_symbols) ||
		    word_list_matches_function(&selection->included_symbols, function))
			own |= MARK_INCLUDED;
		if (word_list_matches_function(&selection->excluded_symbols, function))
			own |= MARK_EXCLUDED;
		TRY(vector_push(&sieve->function_marks, own));
	}
	*marks |= sieve->function_marks.items[id];
	return NULL;
}

/* Done at once, so that the caveats know of all debug data that could not be read. */
static struct error *name_frames(struct dataset *data)
{
	for (frame_id frame = 1; frame < data->profile.frames.count; frame++) {
		struct function_chain chain;
		TRY(names_expand(&data->names, frame, &chain));
	}
	return NULL;
}

static struct error *mark_stacks(struct sieve *sieve)
{
	struct dataset *data = sieve->data;

	sieve->stack_marks = calloc(data->profile.nodes.count, sizeof(uint8_t));
	TRY_ALLOC(sieve->stack_marks);
	FOR_EACH_DEFINED(node, &data->profile.nodes) {
		uint8_t marks = sieve->stack_marks[node->caller];
		struct function_chain chain;
		TRY(names_expand(&data->names, node->frame, &chain));
		FOR_EACH(function, &chain)
			TRY(add_marks(sieve, *function, &marks));
		sieve->stack_marks[table_index(&data->profile.nodes, node)] = marks;
	}
	return NULL;
}

static struct error *mark_site(struct sieve *sieve, const struct profile_site *site, uint8_t *marks)
{
	struct dataset *data = sieve->data;
	function_id id;

	if (!sieve->stack_marks) {
		TRY(names_resolve(&data->names, data->profile.nodes.items[site->node].frame, &id));
		return add_marks(sieve, id, marks);
	}
	*marks = sieve->stack_marks[site->node];
	if (!dataset_lacks_root(data, site))
		return NULL;
	TRY(names_truncated(&data->names, &id));
	return add_marks(sieve, id, marks);
}

static struct error *judge_count(struct sieve *sieve, const struct profile_count *count)
{
	struct dataset *data = sieve->data;

	if (!count->weight.samples || !data->event_is_selected[count->site.event])
		return NULL;
	if (sieve->task_is_selected && !sieve->task_is_selected[count->site.task])
		return NULL;
	if (selection_filters_symbols(data->selection)) {
		uint8_t marks = 0;
		TRY(mark_site(sieve, &count->site, &marks));
		if (marks != MARK_INCLUDED && data->selection->scope != SCOPE_ROWS)
			return NULL;
	}
	data->selected_samples += count->weight.samples;
	return vector_push(&data->counts, count);
}

static struct error *check_pattern(const struct dataset *data, const char *pattern)
{
	FOR_EACH(function, &data->names.functions) {
		if (pattern_matches_function(pattern, function))
			return NULL;
	}

	struct nearest nearest = { .wanted = pattern };
	FOR_EACH(function, &data->names.functions)
		nearest_offer(&nearest, function->label);
	struct error *err = error_new("no function with samples matches '%s'", pattern);
	return nearest_suggest(&nearest, error_remedy(err,
						      "'hotbin report -l' lists them, and a glob "
						      "such as '*%s*' matches a part of a name",
						      pattern));
}

/* A name that matches nothing is probably mistyped. That is fatal only if no other matches. */
static struct error *check_patterns(const struct dataset *data)
{
	const struct word_list *patterns = &data->selection->included_symbols;
	size_t misses = 0;

	FOR_EACH(pattern, &patterns->words.strings) {
		struct error *err = check_pattern(data, pattern->text);
		if (err && ++misses == word_list_count(patterns))
			return err;
		message_error(err);
	}
	return NULL;
}

struct error *sieve_counts(struct dataset *data)
{
	CLEANUP(sieve_deinit) struct sieve sieve = { .data = data };
	TRY(choose_events(data));
	if (!data->totals.samples)
		return NULL;
	TRY(choose_cgroups(&sieve));
	if (data->selection->scope != SCOPE_LEAF) {
		TRY(name_frames(data));
		if (selection_filters_symbols(data->selection))
			TRY(mark_stacks(&sieve));
	}

	TRY(vector_reserve(&data->counts, data->profile.counts.count));
	FOR_EACH(count, &data->profile.counts)
		TRY(judge_count(&sieve, count));
	TRY(check_patterns(data));
	if (data->counts.count)
		return NULL;
	return error_remedy(error_new("the selection leaves none of the %" PRIu64 " samples",
				      data->totals.samples),
			    "exclude less with --exclude-symbols, or choose another event");
}
