// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/script/trace_cursor.h"

#include "libsession/repeats.h"

void trace_cursor_deinit(struct trace_cursor *cursor)
{
	vector_deinit(&cursor->open);
}

static struct error *push(struct trace_cursor *cursor, struct open_item added)
{
	size_t at = cursor->open.count;
	TRY(vector_push(&cursor->open, added));

	struct open_item *heap = cursor->open.items;
	for (; at && added.time < heap[(at - 1) / 2].time; at = (at - 1) / 2)
		heap[at] = heap[(at - 1) / 2];
	heap[at] = added;
	return NULL;
}

static struct open_item pop(struct trace_cursor *cursor)
{
	struct open_item *heap = cursor->open.items;
	struct open_item earliest = heap[0];
	size_t count = --cursor->open.count;
	size_t at = 0;

	for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
		child += child + 1 < count && heap[child + 1].time < heap[child].time;
		if (heap[count].time <= heap[child].time)
			break;
		heap[at] = heap[child];
	}
	heap[at] = heap[count];
	return earliest;
}

static struct open_item take_earliest(struct trace_cursor *cursor)
{
	if (cursor->next == cursor->profile->trace.count)
		return pop(cursor);

	const struct profile_sample *item = &cursor->profile->trace.items[cursor->next];
	if (cursor->open.count && cursor->open.items[0].time <= repeats_time(item, 0))
		return pop(cursor);
	cursor->next++;
	return (struct open_item){ .item = item };
}

struct error *trace_cursor_next(struct trace_cursor *cursor, struct profile_sample *sample)
{
	struct open_item open = take_earliest(cursor);

	*sample = repeats_slice(open.item, open.done, open.done + 1);
	if (open.done++ == open.item->repeats)
		return NULL;
	open.time = repeats_time(open.item, open.done);
	return push(cursor, open);
}
