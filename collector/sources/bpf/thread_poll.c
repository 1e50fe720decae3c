// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/bpf/thread_poll.h"

#include <bpf/bpf.h>
#include <errno.h>

#include "collector/sources/bpf/decode.h"
#include "libbase/clock.h"

/* A program reads the clock before it stores the time, and its CPU may stall in between. */
#define MAX_STORE_DELAY (10 * MILLISECOND)

enum {
	BATCH_THREADS = 256,
	MAX_REREADS = 16,
};

/* One call of thread_poll_read(). */
struct pass {
	const struct thread_poll *poll;
	struct ring_reader *out;
	struct snapshots *snapshots;
	const struct decoder *decoder;
};

/* The kernel copies a value without a lock, while a program may be changing it. */
static bool is_torn(const struct followed_thread *followed)
{
	return followed->born != thread_times_birth(&followed->thread.times);
}

/* The programs divide a wait into blocked and preempted time only when it ends. */
static void apply_wakeup(struct followed_thread *followed)
{
	struct thread_times *times = &followed->thread.times;
	if (times->state != STATE_BLOCKED || followed->woken_at <= times->since)
		return;

	times->totals[STATE_BLOCKED] += followed->woken_at - times->since;
	times->since = followed->woken_at;
	times->state = STATE_PREEMPTED;
}

static struct error *take_thread(const struct pass *pass, uint64_t key,
				 struct followed_thread *followed)
{
	int map = pass->poll->map_fd;

	for (int reads = 0; is_torn(followed); reads++) {
		if (reads == MAX_REREADS || bpf_map_lookup_elem(map, &key, followed))
			return NULL;
	}
	apply_wakeup(followed);

	const struct thread_times *times = &followed->thread.times;
	uint64_t since = times->since + pass->decoder->time_offset;
	if (key & ENDED_THREAD_KEY)
		bpf_map_delete_elem(map, &key);
	else if (since + MAX_STORE_DELAY < pass->poll->last_began)
		return NULL;

	struct record record =
		capture_times_record(pass->decoder, &followed->thread, clock_now(CLOCK_MONOTONIC));
	TRY(snapshots_note_state(pass->snapshots, record.ids, times->state, since));
	return ring_reader_add(pass->out, &record);
}

struct error *thread_poll_read(struct thread_poll *poll, struct ring_reader *out,
			       struct snapshots *snapshots)
{
	const struct pass pass = { poll, out, snapshots, &out->drain->sampler->decoder };
	uint64_t began = clock_now(CLOCK_MONOTONIC);
	uint64_t keys[BATCH_THREADS];
	struct followed_thread values[BATCH_THREADS];
	uint32_t bucket = 0;

	for (bool is_last = false; !is_last;) {
		uint32_t count = BATCH_THREADS;
		is_last = bpf_map_lookup_batch(poll->map_fd, &bucket, &bucket, keys, values, &count,
					       NULL);
		if (is_last && errno != ENOENT)
			return error_errno(errno, "cannot read the threads' times from BPF");
		for (uint32_t i = 0; i < count; i++)
			TRY(take_thread(&pass, keys[i], &values[i]));
	}
	poll->last_began = began;
	return NULL;
}
