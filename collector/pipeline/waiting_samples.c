// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/waiting_samples.h"

/*
 * The limit is for each owner, so that one slow image does not cost the samples of other owners
 * their stacks.
 */
#define MAX_STACK_BYTES_PER_OWNER (32 * MIB)
#define MAX_WAITING_BYTES (128 * MIB)

static void destroy_sample(struct waiting_sample *sample)
{
	if (sample)
		process_destroy(sample->thread.process);
	free(sample);
}

void waiting_samples_deinit(struct waiting_samples *waiting)
{
	FOR_EACH(sample, &waiting->samples)
		destroy_sample(*sample);
	vector_deinit(&waiting->samples);
	table_deinit(&waiting->usage_by_owner);
	waiting->bytes = 0;
}

static uintptr_t owner_of(const struct process *process, const struct image *awaited)
{
	return process->jit ? (uintptr_t)process->jit : (uintptr_t)awaited;
}

static struct error *account(struct waiting_samples *waiting, const struct waiting_sample *sample)
{
	uintptr_t owner = owner_of(sample->thread.process, sample->awaited);
	struct waiting_usage *usage = table_intern(&waiting->usage_by_owner, &owner);
	TRY_ALLOC(usage);
	usage->bytes += sample->size;
	waiting->bytes += sample->size;
	return NULL;
}

/* Points the cursor at a copy of its bytes, and returns the end of that copy. */
static uint8_t *move_bytes(struct cursor *cursor, uint8_t *to)
{
	if (cursor->at)
		*cursor = cursor_over(memcpy(to, cursor->at, cursor->left), cursor->left);
	return to + cursor->left;
}

struct error *waiting_samples_add(struct waiting_samples *waiting, const struct record *record,
				  const struct thread *thread, struct image *awaited)
{
	uintptr_t owner = owner_of(thread->process, awaited);
	const struct waiting_usage *usage = table_find(&waiting->usage_by_owner, &owner);
	struct sample fields = record->sample;

	if (fields.stack.left && usage && usage->bytes > MAX_STACK_BYTES_PER_OWNER) {
		fields.stack.left = 0;
		fields.stack_was_dropped = true;
	}
	fields.readings = (struct cursor){ 0 };

	size_t size = sizeof(struct waiting_sample) + fields.registers.left + fields.chain.left +
		      fields.interpreted.left + fields.stack.left;
	TRY(vector_reserve(&waiting->samples, 1));
	AUTO_FREE struct waiting_sample *sample = malloc(size);
	TRY_ALLOC(sample);
	*sample =
		(struct waiting_sample){ *record, *thread, awaited, size + sizeof(struct process) };
	sample->thread.process = process_clone(thread->process);
	TRY_ALLOC(sample->thread.process);

	uint8_t *end = move_bytes(&fields.chain, move_bytes(&fields.registers, sample->bytes));
	move_bytes(&fields.stack, move_bytes(&fields.interpreted, end));
	sample->record.sample = fields;
	waiting->samples.items[waiting->samples.count++] = sample;
	return account(waiting, TAKE(sample));
}

bool waiting_samples_are_too_many(const struct waiting_samples *waiting)
{
	return waiting->bytes > MAX_WAITING_BYTES;
}

static bool is_ready(const struct waiting_samples *waiting, const struct waiting_sample *sample)
{
	return (!sample->awaited || image_is_loaded(sample->awaited)) &&
	       !waiting_samples_hold_back(waiting, sample->thread.process);
}

struct error *waiting_samples_retry(struct waiting_samples *waiting, bool takes_all,
				    waiting_sample_handler *handle, void *context)
{
	struct error *err = NULL;
	size_t kept = 0;

	if (!waiting->samples.count)
		return NULL;
	table_clear(&waiting->usage_by_owner);
	waiting->bytes = 0;
	FOR_EACH(item, &waiting->samples) {
		struct waiting_sample *sample = *item;
		if (!err && (takes_all || is_ready(waiting, sample))) {
			err = handle(context, sample);
			if (!sample->awaited) {
				destroy_sample(sample);
				continue;
			}
		}
		waiting->samples.items[kept++] = sample;
		err = err ? err : account(waiting, sample);
	}
	waiting->samples.count = kept;
	return err;
}
