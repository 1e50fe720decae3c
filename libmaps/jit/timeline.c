// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/jit/timeline.h"

#include <string.h>

#include "libbase/clock.h"

/* A runtime stamps a record just before or after it lets the code run. HotSpot has a queue. */
#define USUAL_LATENESS (10 * MILLISECOND)
#define QUEUED_LATENESS (10 * SECOND)

enum {
	MIN_AHEAD = 4096
};

void timeline_init(struct timeline *timeline, int fd, struct jit_dump_options options,
		   uint64_t *last_serial)
{
	*timeline = (struct timeline){
		.last_serial = last_serial,
		.present.references = &jit_code_references,
		.timeless = CODE_PILE_EMPTY,
	};
	jit_dump_init(&timeline->dump, fd, options);
}

void timeline_deinit(struct timeline *timeline)
{
	FOR_EACH(change, &timeline->ahead)
		jit_code_unref(change->code);
	vector_deinit(&timeline->ahead);
	range_map_deinit(&timeline->present);
	code_pile_deinit(&timeline->timeless);
	jit_dump_deinit(&timeline->dump);
}

static struct jit_code *starting_at(const struct range_map *map, struct runtime_addr address)
{
	const struct range *range = range_map_find(map, address);
	struct jit_code *code = range ? range->value : NULL;
	return code && code->start.value == address.value ? code : NULL;
}

static struct error *add(struct timeline *timeline, struct jit_code *code, bool is_timeless)
{
	return is_timeless ? code_pile_add(&timeline->timeless, code)
			   : range_map_insert(&timeline->present, jit_code_range(code));
}

/* The lowest range that overlaps `within`, or NULL. */
static const struct range *first_overlap(const struct range_map *map, struct range within)
{
	const struct range *first = NULL;
	for (const struct range *found; within.start.value < within.end.value &&
					(found = range_map_find_overlap(map, within));) {
		first = found;
		within.end = found->start;
	}
	return first;
}

/* Later code may have taken over parts of its range, and left gaps there. */
static struct error *remove_code(struct range_map *map, struct jit_code *code)
{
	struct range rest = jit_code_range(code);
	for (const struct range *piece; (piece = first_overlap(map, rest));) {
		rest.start = piece->end;
		if (piece->value == code)
			TRY(range_map_erase(map, piece->start, piece->end));
	}
	return NULL;
}

static struct error *apply(struct timeline *timeline, const struct code_change *change)
{
	bool is_timeless = !change->time;
	if (change->kind == CHANGE_LOAD)
		return add(timeline, change->code, is_timeless);
	if (change->kind == CHANGE_SILENCE) {
		range_map_deinit(&timeline->present);
		return NULL;
	}

	struct range_map *map = is_timeless ? &timeline->timeless.code : &timeline->present;
	CLEANUP(jit_code_drop) struct jit_code *old = starting_at(map, change->from);
	if (!old)
		return NULL;
	jit_code_ref(old);
	if (!is_timeless)
		TRY(remove_code(map, old));
	if (change->kind == CHANGE_UNLOAD)
		return NULL;

	CLEANUP(jit_code_drop)
	struct jit_code *moved = jit_code_create(change->to, old->size, old->name);
	TRY_ALLOC(moved);
	moved->serial = ++*timeline->last_serial;
	moved->dump = old->dump;
	moved->extents = old->extents;
	return add(timeline, moved, is_timeless);
}

static struct error *read_ahead(struct timeline *timeline)
{
	if (timeline->next >= MIN_AHEAD) {
		timeline->ahead.count -= timeline->next;
		memmove(timeline->ahead.items, timeline->ahead.items + timeline->next,
			timeline->ahead.count * sizeof(*timeline->ahead.items));
		timeline->next = 0;
	}
	while (timeline->ahead.count - timeline->next < MIN_AHEAD &&
	       timeline->dump.position < timeline->dump.size) {
		struct code_change change;
		TRY(vector_reserve(&timeline->ahead, 1));
		TRY(jit_dump_next(&timeline->dump, &change));
		if (change.kind == CHANGE_NONE)
			break;
		if (change.code)
			change.code->serial = ++*timeline->last_serial;
		timeline->flush_time = MAX(timeline->flush_time, change.time);
		timeline->ahead.items[timeline->ahead.count++] = change;
	}
	return NULL;
}

struct error *timeline_advance(struct timeline *timeline, uint64_t time)
{
	for (;; timeline->next++) {
		TRY(read_ahead(timeline));
		if (timeline->next == timeline->ahead.count)
			return NULL;

		struct code_change *change = &timeline->ahead.items[timeline->next];
		if (change->time > time)
			return NULL;
		TRY(apply(timeline, change));
		jit_code_drop(&change->code);
	}
}

struct jit_code *timeline_find(const struct timeline *timeline, struct runtime_addr address)
{
	const struct range *range = range_map_find(&timeline->present, address);
	return range ? range->value : NULL;
}

uint64_t timeline_lateness(const struct timeline *timeline)
{
	return timeline->dump.traits & JITDUMP_ANNOUNCES_LATE ? QUEUED_LATENESS : USUAL_LATENESS;
}

struct jit_code *timeline_find_late(const struct timeline *timeline, struct runtime_addr address,
				    uint64_t time)
{
	for (size_t at = timeline->next; at < timeline->ahead.count; at++) {
		const struct code_change *change = &timeline->ahead.items[at];
		if (change->time > time + timeline_lateness(timeline))
			break;
		if (change->code && address.value - change->code->start.value < change->code->size)
			return change->code;
	}
	return NULL;
}
