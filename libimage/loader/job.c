// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/loader/job.h"

#include "libbase/clock.h"
#include "libimage/loader/debug_candidates.h"

/* A helper that dies during a job costs two attempts: only the second finds out that it is dead. */
enum {
	MAX_RETRIES = 3
};

void job_context_init(struct job_context *context, uint64_t max_memory, uint64_t timeout)
{
	*context = (struct job_context){ .max_memory = max_memory,
					 .timeout = timeout,
					 .blocks_lock = PTHREAD_MUTEX_INITIALIZER };
	helper_init(&context->helper);
}

void job_context_deinit(struct job_context *context)
{
	helper_deinit(&context->helper);
	FOR_EACH(known, &context->blocks)
		block_unref(known->block);
	table_deinit(&context->blocks);
	pthread_mutex_destroy(&context->blocks_lock);
}

void job_context_trim(struct job_context *context)
{
	pthread_mutex_lock(&context->blocks_lock);
	/* Backwards, because a removal moves the last entry. */
	for (uint32_t index = context->blocks.count; index--;) {
		struct known_block known = context->blocks.items[index];
		if (!block_is_shared(known.block)) {
			table_remove(&context->blocks, &known.key);
			block_unref(known.block);
		}
	}
	pthread_mutex_unlock(&context->blocks_lock);
}

/* The change time is no guide, since renaming or deleting a file sets it too. */
static bool is_same_content(const struct stat *a, const struct stat *b)
{
	return a->st_size == b->st_size &&
	       clock_nanoseconds(a->st_mtim) == clock_nanoseconds(b->st_mtim);
}

static bool has_changed(const struct image_file *file, const struct stat *before)
{
	struct stat now;
	return file->fd >= 0 && fstat(file->fd, &now) == 0 && !is_same_content(&now, before);
}

static struct block_key key_of(const struct job *job)
{
	return (struct block_key){ block_header(job->result.block)->identity, job->flags,
				   job->file->status.st_uid };
}

static void replace_block(struct block **place, struct block *block)
{
	block_unref(*place);
	*place = block;
}

/* Reuses the block of another copy of this build, unless this copy's debug file may add symbols. */
static bool reuse_block(struct job *job, struct job_context *context, bool has_debug_files)
{
	const struct block_key key = key_of(job);

	pthread_mutex_lock(&context->blocks_lock);
	const struct known_block *known = table_find(&context->blocks, &key);
	bool is_usable = known && (!has_debug_files || !block_cause(known->block).code);
	if (is_usable)
		replace_block(&job->result.block, block_ref(known->block));
	pthread_mutex_unlock(&context->blocks_lock);
	return is_usable;
}

/* Names from a third user's debug file must not spread to the owner's other copies. */
static bool belong_to(const struct descriptors *files, uid_t owner)
{
	for (size_t i = 0; i < files->count; i++) {
		struct stat status;
		if (fstat(files->items[i], &status) < 0 ||
		    (status.st_uid && status.st_uid != owner))
			return false;
	}
	return true;
}

static void share_block(const struct job *job, struct job_context *context)
{
	const struct block_key key = key_of(job);

	pthread_mutex_lock(&context->blocks_lock);
	struct known_block *known = table_intern(&context->blocks, &key);
	if (known && (!known->block || block_cause(known->block).code))
		replace_block(&known->block, block_ref(job->result.block));
	pthread_mutex_unlock(&context->blocks_lock);
}

static struct error *read_headers(struct job *job, struct worker *worker, uint64_t max_memory)
{
	const struct buffer *vdso = &job->file->vdso;
	const struct parse_request request = { max_memory, job->flags, (uint32_t)vdso->bytes.count,
					       job->file->member };

	TRY(worker_send(worker, &request, sizeof(request), job->file->fd));
	TRY(worker_send(worker, vdso->bytes.items, vdso->bytes.count, -1));
	return worker_receive_block(worker, &job->result.block);
}

static struct error *read_contents(struct job *job, struct worker *worker,
				   struct descriptors *debug_files)
{
	TRY(worker_send_files(worker, debug_files));
	descriptors_close(debug_files);

	const struct block_key key = key_of(job);
	struct block *block;
	TRY(worker_receive_block(worker, &block));
	if (memcmp(&block_header(block)->identity, &key.identity, sizeof(key.identity)) != 0) {
		block_unref(block);
		return error_new("its parser gave an invalid answer");
	}
	replace_block(&job->result.block, block);
	return NULL;
}

static struct error *converse(struct job *job, struct job_context *context,
			      const struct stat *before)
{
	CLEANUP(worker_stop) struct worker worker;
	TRY(worker_start(&worker, &context->helper, context->timeout));
	TRY(read_headers(job, &worker, context->max_memory));
	job->is_complete = block_cause(job->result.block).code != CAUSE_NONE;
	if (job->is_complete || job->goal == GOAL_HEADERS)
		return NULL;

	/* Even if the search fails, the file's own symbols are worth having. */
	AUTO_DESCRIPTORS struct descriptors debug_files = { 0 };
	job->result.failure = debug_candidates_open(job->origin, job->file->status.st_uid,
						    job->result.block, &debug_files);
	if (job->goal == GOAL_ALL_IF_DEBUG_FILE && !debug_files.count)
		return NULL;

	job->is_complete = true;
	if (!reuse_block(job, context, debug_files.count)) {
		bool may_share = belong_to(&debug_files, job->file->status.st_uid);
		TRY(read_contents(job, &worker, &debug_files));
		if (may_share && !has_changed(job->file, before))
			share_block(job, context);
	}
	if (!block_cause(job->result.block).code)
		error_destroy(TAKE(job->result.failure));
	return NULL;
}

void job_run(struct job *job, struct job_context *context)
{
	struct stat before = job->file->status;
	bool changed_before = job->file->fd >= 0 && fstat(job->file->fd, &before) == 0 &&
			      !is_same_content(&before, &job->file->status);

	struct error *err = converse(job, context, &before);
	for (int retries = 0; retries < MAX_RETRIES && err && err->errnum == HELPER_LOST;
	     retries++) {
		error_destroy(err);
		job_reset(job);
		err = converse(job, context, &before);
	}
	if (err)
		job->is_complete = job->goal == GOAL_ALL;
	job->result.failure = error_first(err, job->result.failure);
	job->result.changed_before = changed_before;
	job->result.changed_during = has_changed(job->file, &before);
}

void job_reset(struct job *job)
{
	block_unref(TAKE(job->result.block));
	error_destroy(TAKE(job->result.failure));
	job->is_complete = false;
}
