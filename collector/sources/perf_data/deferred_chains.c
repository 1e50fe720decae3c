// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/perf_data/deferred_chains.h"

#include <linux/perf_event.h>

/* PERF_CONTEXT_USER_DEFERRED. The cookie follows it, and ends the callchain. */
#define DEFERRED_MARKER ((uint64_t)-640)
#define WORD sizeof(uint64_t)

void deferred_chains_deinit(struct deferred_chains *deferred)
{
	FOR_EACH(sample, &deferred->samples)
		buffer_deinit(&sample->bytes);
	vector_deinit(&deferred->samples);
	FOR_EACH(chain, &deferred->chains)
		buffer_deinit(&chain->addresses);
	vector_deinit(&deferred->chains);
}

static uint64_t word_at(const uint8_t *bytes)
{
	struct cursor word = cursor_over(bytes, WORD);
	return cursor_u64(&word);
}

bool sample_awaits_chain(const struct sample *sample)
{
	const struct cursor *chain = &sample->chain;
	return chain->left >= 2 * WORD &&
	       word_at(chain->at + chain->left - 2 * WORD) == DEFERRED_MARKER;
}

struct error *deferred_chains_hold(struct deferred_chains *deferred, const struct record *record,
				   struct cursor bytes)
{
	TRY(vector_push(&deferred->samples,
			(struct held_sample){
				.tid = record->ids.tid,
				.event = record->sample.event,
				.time = record->time,
				.period = record->sample.period,
				.chain_offset = (size_t)(record->sample.chain.at - bytes.at),
				.chain_bytes = record->sample.chain.left,
			}));
	struct buffer *copy = &deferred->samples.items[deferred->samples.count - 1].bytes;
	buffer_put(copy, bytes.at, bytes.left);
	return buffer_check(copy);
}

struct error *deferred_chains_add(struct deferred_chains *deferred, const struct record *record,
				  struct cursor bytes, uint64_t *malformed)
{
	cursor_bytes(&bytes, sizeof(struct perf_event_header));
	uint64_t cookie = cursor_u64(&bytes);
	uint64_t count = cursor_u64(&bytes);
	if (bytes.failed || count > bytes.left / WORD) {
		++*malformed;
		return NULL;
	}

	TRY(vector_push(&deferred->chains, (struct deferred_chain){ .tid = record->ids.tid,
								    .time = record->time,
								    .cookie = cookie }));
	struct buffer *copy = &deferred->chains.items[deferred->chains.count - 1].addresses;
	buffer_put(copy, bytes.at, count * WORD);
	return buffer_check(copy);
}

struct error *deferred_chains_add_exit(struct deferred_chains *deferred,
				       const struct record *record)
{
	return vector_push(&deferred->chains, (struct deferred_chain){ .tid = record->ids.tid,
								       .is_exit = true,
								       .time = record->time });
}

static int compare_chains(const void *a, const void *b)
{
	const struct deferred_chain *one = a;
	const struct deferred_chain *other = b;
	return one->tid != other->tid ? COMPARE(one->tid, other->tid)
				      : COMPARE(one->time, other->time);
}

/* The first thing that the sample's thread did after it: leave the kernel, or exit. */
static const struct deferred_chain *next_chain(const struct deferred_chains *deferred,
					       const struct held_sample *sample)
{
	const struct deferred_chain key = { .tid = sample->tid, .time = sample->time };
	size_t low = 0;
	for (size_t high = deferred->chains.count; low < high;) {
		size_t middle = low + (high - low) / 2;
		if (compare_chains(&deferred->chains.items[middle], &key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	bool is_found = low < deferred->chains.count && deferred->chains.items[low].tid == key.tid;
	return is_found ? &deferred->chains.items[low] : NULL;
}

static bool is_chain_of(const struct deferred_chain *chain, const struct held_sample *sample)
{
	size_t cookie_offset = sample->chain_offset + sample->chain_bytes - WORD;
	return chain && !chain->is_exit &&
	       chain->cookie == word_at(sample->bytes.bytes.items + cookie_offset);
}

/* Replaces the marker and the cookie by the user part of the callchain, if there is one. */
static void put_joined(struct buffer *out, const struct held_sample *sample,
		       const struct deferred_chain *chain)
{
	const uint8_t *bytes = sample->bytes.bytes.items;
	size_t size = sample->bytes.bytes.count;
	size_t kept = sample->chain_bytes - 2 * WORD;
	size_t tail = sample->chain_offset + sample->chain_bytes;
	size_t room = (UINT16_MAX - size + WORD) / WORD * WORD;
	size_t user = chain ? MIN(chain->addresses.bytes.count, room) : 0;
	size_t added = user ? WORD + user : 0;

	struct perf_event_header header;
	memcpy(&header, bytes, sizeof(header));
	header.size = (uint16_t)(size - 2 * WORD + added);
	buffer_put(out, &header, sizeof(header));
	buffer_put(out, bytes + sizeof(header), sample->chain_offset - WORD - sizeof(header));
	buffer_put_u64(out, (kept + added) / WORD);
	buffer_put(out, bytes + sample->chain_offset, kept);
	if (user) {
		buffer_put_u64(out, (uint64_t)PERF_CONTEXT_USER);
		buffer_put(out, chain->addresses.bytes.items, user);
	}
	buffer_put(out, bytes + tail, size - tail);
}

/* A chain's samples are older than it, so they have all been read by now. */
static void drop_old_chains(struct deferred_chains *deferred, uint64_t read_until)
{
	size_t kept = 0;
	FOR_EACH(chain, &deferred->chains) {
		if (chain->time > read_until)
			deferred->chains.items[kept++] = *chain;
		else
			buffer_deinit(&chain->addresses);
	}
	deferred->chains.count = kept;
}

struct error *deferred_chains_release(struct deferred_chains *deferred, uint64_t *flush_time,
				      joined_sample_handler *handle, void *context)
{
	const uint64_t read_until = *flush_time;
	AUTO_BUFFER struct buffer joined = { 0 };
	struct error *err = NULL;
	size_t kept = 0;

	vector_sort(&deferred->chains, compare_chains);
	FOR_EACH(sample, &deferred->samples) {
		const struct deferred_chain *next = next_chain(deferred, sample);
		bool is_joined = is_chain_of(next, sample);
		bool is_lost = read_until == UINT64_MAX || (next && next->time <= read_until);
		if (err || (!is_joined && !is_lost)) {
			*flush_time = MIN(*flush_time, MAX(sample->time, 1) - 1);
			deferred->samples.items[kept++] = *sample;
			continue;
		}

		deferred->unjoined += !is_joined;
		buffer_clear(&joined);
		put_joined(&joined, sample, is_joined ? next : NULL);
		err = joined.failed ? error_no_memory()
				    : handle(context, sample,
					     cursor_over(joined.bytes.items, joined.bytes.count));
		buffer_deinit(&sample->bytes);
	}
	deferred->samples.count = kept;
	drop_old_chains(deferred, read_until);
	return err;
}
