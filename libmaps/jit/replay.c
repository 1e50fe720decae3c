// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/jit/replay.h"

#include <string.h>

#include "libbase/clock.h"

/* Most runtimes stamp a load record at about the time the code first runs; some queue it. */
#define USUAL_MAX_DELAY (10 * MILLISECOND)
#define QUEUED_MAX_DELAY (10 * SECOND)

enum {
	MIN_AHEAD = 4096
};

void replay_init(struct jitdump_replay *replay, int fd, struct jit_dump_options options,
		 uint64_t *last_serial)
{
	*replay = (struct jitdump_replay){
		.last_serial = last_serial,
		.present.references = &jit_code_references,
		.untimed = UNTIMED_CODE_EMPTY,
	};
	jit_dump_init(&replay->dump, fd, options);
}

void replay_deinit(struct jitdump_replay *replay)
{
	FOR_EACH(change, &replay->ahead)
		jit_code_unref(change->code);
	vector_deinit(&replay->ahead);
	range_map_deinit(&replay->present);
	untimed_code_deinit(&replay->untimed);
	jit_dump_deinit(&replay->dump);
}

static struct jit_code *starting_at(const struct range_map *map, struct runtime_addr address)
{
	const struct range *range = range_map_find(map, address);
	struct jit_code *code = range ? range->value : NULL;
	return code && code->start.value == address.value ? code : NULL;
}

static struct error *add(struct jitdump_replay *replay, struct jit_code *code, bool is_untimed)
{
	return is_untimed ? untimed_code_add(&replay->untimed, code)
			  : range_map_insert(&replay->present, jit_code_range(code));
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

static struct error *apply(struct jitdump_replay *replay, const struct code_change *change)
{
	bool is_untimed = !change->time;
	if (change->kind == CHANGE_LOAD)
		return add(replay, change->code, is_untimed);
	if (change->kind == CHANGE_CLOSE) {
		range_map_deinit(&replay->present);
		return NULL;
	}

	struct range_map *map = is_untimed ? &replay->untimed.code : &replay->present;
	CLEANUP(jit_code_drop) struct jit_code *old = starting_at(map, change->from);
	if (!old)
		return NULL;
	jit_code_ref(old);
	if (!is_untimed)
		TRY(remove_code(map, old));
	if (change->kind == CHANGE_UNLOAD)
		return NULL;

	CLEANUP(jit_code_drop)
	struct jit_code *moved = jit_code_create(change->to, old->size, old->name);
	TRY_ALLOC(moved);
	moved->serial = ++*replay->last_serial;
	moved->dump = old->dump;
	moved->extents = old->extents;
	return add(replay, moved, is_untimed);
}

static struct error *read_ahead(struct jitdump_replay *replay)
{
	if (replay->next >= MIN_AHEAD) {
		replay->ahead.count -= replay->next;
		memmove(replay->ahead.items, replay->ahead.items + replay->next,
			replay->ahead.count * sizeof(*replay->ahead.items));
		replay->next = 0;
	}
	while (replay->ahead.count - replay->next < MIN_AHEAD &&
	       replay->dump.position < replay->dump.size) {
		struct code_change change;
		TRY(vector_reserve(&replay->ahead, 1));
		TRY(jit_dump_next(&replay->dump, &change));
		if (change.kind == CHANGE_NONE)
			break;
		if (change.code)
			change.code->serial = ++*replay->last_serial;
		replay->latest_time = MAX(replay->latest_time, change.time);
		replay->ahead.items[replay->ahead.count++] = change;
	}
	return NULL;
}

struct error *replay_advance(struct jitdump_replay *replay, uint64_t time)
{
	for (;; replay->next++) {
		TRY(read_ahead(replay));
		if (replay->next == replay->ahead.count)
			return NULL;

		struct code_change *change = &replay->ahead.items[replay->next];
		if (change->time > time)
			return NULL;
		TRY(apply(replay, change));
		jit_code_drop(&change->code);
	}
}

struct jit_code *replay_find(const struct jitdump_replay *replay, struct runtime_addr address)
{
	const struct range *range = range_map_find(&replay->present, address);
	return range ? range->value : NULL;
}

uint64_t replay_max_delay(const struct jitdump_replay *replay)
{
	return replay->dump.traits & JITDUMP_ANNOUNCES_LATE ? QUEUED_MAX_DELAY : USUAL_MAX_DELAY;
}

struct jit_code *replay_find_late(const struct jitdump_replay *replay, struct runtime_addr address,
				  uint64_t time)
{
	for (size_t at = replay->next; at < replay->ahead.count; at++) {
		const struct code_change *change = &replay->ahead.items[at];
		if (change->time > time + replay_max_delay(replay))
			break;
		if (change->code && address.value - change->code->start.value < change->code->size)
			return change->code;
	}
	return NULL;
}
