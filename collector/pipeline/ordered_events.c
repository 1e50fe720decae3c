// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/ordered_events.h"

void ordered_events_deinit(struct ordered_events *queue)
{
	vector_deinit(&queue->waiting);
	vector_deinit(&queue->heap);
}

static bool comes_first(struct sorted_run a, struct sorted_run b)
{
	return a.next->time != b.next->time ? a.next->time < b.next->time : a.next < b.next;
}

static void sift_down(struct sorted_run *heap, size_t count, size_t at)
{
	struct sorted_run sinking = heap[at];

	for (size_t child; (child = 2 * at + 1) < count; at = child) {
		if (child + 1 < count && comes_first(heap[child + 1], heap[child]))
			child++;
		if (!comes_first(heap[child], sinking))
			break;
		heap[at] = heap[child];
	}
	heap[at] = sinking;
}

static struct error *build_heap(struct ordered_events *queue)
{
	queue->heap.count = 0;
	FOR_EACH(record, &queue->waiting) {
		if (record == queue->waiting.items || record->time < record[-1].time)
			TRY(vector_push(&queue->heap, (struct sorted_run){ .next = record }));
		queue->heap.items[queue->heap.count - 1].end = record + 1;
	}
	for (size_t at = queue->heap.count / 2; at--;)
		sift_down(queue->heap.items, queue->heap.count, at);
	return NULL;
}

struct error *ordered_events_flush(struct ordered_events *queue, uint64_t flush_time,
				   record_handler *handle, void *context)
{
	TRY(build_heap(queue));

	struct sorted_run *heap = queue->heap.items;
	for (size_t count = queue->heap.count; count && heap->next->time <= flush_time;) {
		TRY(handle(context, heap->next));
		if (++heap->next == heap->end)
			*heap = heap[--count];
		sift_down(heap, count, 0);
	}

	size_t kept = 0;
	FOR_EACH(record, &queue->waiting) {
		if (record->time > flush_time)
			queue->waiting.items[kept++] = *record;
	}
	queue->waiting.count = kept;
	return NULL;
}
