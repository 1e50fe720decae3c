// SPDX-License-Identifier: GPL-3.0-or-later
/* The lists of processes, threads and states, from which the user narrows the other pages. */
#include <inttypes.h>

#include "libbase/text.h"
#include "report/data/wall_time.h"
#include "report/formats/text_parts.h"
#include "report/screen/page.h"

struct group {
	uint64_t id;
	struct weight total;
	const struct sample_key *site; /* of the task that names it */
};

static uint64_t group_id(enum row_kind kind, const struct profile_task *task,
			 const struct sample_key *site)
{
	if (kind == ROW_STATE)
		return site->state;
	return (uint64_t)task->pid << 32 | (kind == ROW_THREAD ? task->tid : 0);
}

/* A process is named after its main thread, and a thread has its latest name. */
static bool names_better(const struct profile *profile, const struct sample_key *site,
			 const struct sample_key *other)
{
	const struct profile_task *a = &profile->tasks.items[site->task];
	const struct profile_task *b = &profile->tasks.items[other->task];
	int order = COMPARE(a->tid == a->pid, b->tid == b->pid);
	return order ? order > 0 : site->task > other->task;
}

static void put_word(struct buffer *out, const char *word, size_t width)
{
	put_text_column(out, *word ? word : "-", width);
}

static void describe(struct buffer *out, const struct dataset *data, enum row_kind kind,
		     const struct sample_key *site)
{
	const struct profile *profile = &data->profile;
	const struct profile_task *task = &profile->tasks.items[site->task];

	if (kind == ROW_STATE) {
		buffer_put_text(out, site->state ? run_state_name(site->state) : "-");
		return;
	}
	buffer_printf(out, "%-8" PRIu32 " ", task->pid);
	if (kind == ROW_THREAD)
		buffer_printf(out, "%-8" PRIu32 " ", task->tid);
	else
		put_word(out, profile_text(profile, task->user), 10);
	put_word(out, profile_text(profile, task->comm), 17);
	text_escape(out, names_path_label(&data->names, task->application));
}

/* There are far fewer tasks than stacks, so only those are looked up among the groups. */
static void sum_tasks(const struct stack_index *index, struct group *parts)
{
	for (uint32_t i = 0; i < index->stack_count; i++) {
		const struct sample_key *site = &index->stacks[i].site;
		struct group *part = &parts[(size_t)site->task * RUN_STATES + site->state];
		weight_add(&part->total, stack_index_weigh(index, i, i + 1));
		part->site = site;
	}
}

static struct error *fill(struct page *page, const struct stack_index *index, enum row_kind kind)
{
	const struct profile *profile = &index->data->profile;
	size_t part_count = (size_t)profile->tasks.count * RUN_STATES;
	AUTO_FREE struct group *parts = calloc(part_count, sizeof(*parts));
	AUTO_TABLE TABLE(uint64_t, struct group) groups = { 0 };

	TRY_ALLOC(parts);
	sum_tasks(index, parts);
	for (const struct group *part = parts; part < parts + part_count; part++) {
		if (!part->total.samples)
			continue;

		uint64_t id = group_id(kind, &profile->tasks.items[part->site->task], part->site);
		struct group *group = table_intern(&groups, &id);
		TRY_ALLOC(group);
		weight_add(&group->total, part->total);
		if (!group->site || names_better(profile, part->site, group->site))
			group->site = part->site;
	}

	AUTO_BUFFER struct buffer text = { 0 };
	FOR_EACH(group, &groups) {
		const struct screen_row row = { group->id, .total = group->total, .kind = kind,
						.site = group->site };
		buffer_clear(&text);
		describe(&text, index->data, kind, group->site);
		TRY(page_add_text(page, row, "%s", buffer_text(&text)));
	}
	page_sort(page, 0, true);
	return buffer_check(&text);
}

static struct error *fill_processes(struct page *page, const struct page_input *input)
{
	return fill(page, input->index, ROW_PROCESS);
}

static struct error *fill_threads(struct page *page, const struct page_input *input)
{
	return fill(page, input->index, ROW_THREAD);
}

static struct error *fill_states(struct page *page, const struct page_input *input)
{
	return fill(page, input->index, ROW_STATE);
}

const struct page_type processes_page = { "Processes",
					  "pid      user      comm             program",
					  .fill = fill_processes };
const struct page_type threads_page = { "Threads", "pid      tid      comm             program",
					.fill = fill_threads };
const struct page_type states_page = { "States", "state", .fill = fill_states };
