// SPDX-License-Identifier: GPL-3.0-or-later
#include "libimage/loader/loader.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/queue.h>

#include "libbase/clock.h"
#include "libbase/descriptors.h"
#include "libbase/file.h"
#include "libbase/thread.h"
#include "libimage/loader/job.h"

#define THREAD_STACK_BYTES (256 * KIB)

/*
 * A load opens a socket and debug files while it runs. Without this much room, the threads could
 * take the last descriptors, and the files that the caller meets meanwhile would get no names.
 */
enum {
	BACKGROUND_DESCRIPTORS = 64
};

struct load {
	struct job job; /* belongs to the thread that runs it */
	struct image *image;
	enum load_priority priority;
	bool is_queued;
	int root; /* keeps the image's root in reach if its process ends; may be -1 */
	char root_path[sizeof("/proc/self/fd/2147483647")];
	TAILQ_ENTRY(load) link;
};

TAILQ_HEAD(load_list, load);

struct pending_load {
	uint64_t image; /* its address */
	struct load *load;
};

struct loader {
	struct job_context context;
	uint32_t flags;				      /* enum parse_flag */
	TABLE(uint64_t, struct pending_load) pending; /* requested, and not yet handed over */
	pthread_t threads[LOADER_MAX_THREADS];
	size_t thread_count;

	pthread_mutex_t lock; /* guards the rest */
	pthread_cond_t has_work;
	pthread_cond_t has_result;
	struct load_list queue;
	struct load_list finished;
	bool is_stopping;
};

struct error *loader_create(struct loader_options options, struct loader **result)
{
	struct loader *loader = malloc(sizeof(*loader));
	TRY_ALLOC(loader);
	*loader = (struct loader){ .flags = options.is_for_kernel ? PARSE_KERNEL : 0,
				   .lock = PTHREAD_MUTEX_INITIALIZER,
				   .has_work = PTHREAD_COND_INITIALIZER,
				   .has_result = PTHREAD_COND_INITIALIZER };
	TAILQ_INIT(&loader->queue);
	TAILQ_INIT(&loader->finished);
	job_context_init(&loader->context,
			 options.max_memory ? options.max_memory : PARSER_MAX_BYTES,
			 options.timeout ? options.timeout : PARSER_TIMEOUT_SECONDS * SECOND);
	*result = loader;
	return NULL;
}

static void destroy_load(struct load *load)
{
	job_reset(&load->job);
	image_unref(load->image);
	file_close(&load->root);
	free(load);
}

void loader_destroy(struct loader *loader)
{
	if (!loader)
		return;

	pthread_mutex_lock(&loader->lock);
	loader->is_stopping = true;
	pthread_cond_broadcast(&loader->has_work);
	pthread_mutex_unlock(&loader->lock);
	helper_cancel(&loader->context.helper);
	for (size_t i = 0; i < loader->thread_count; i++)
		pthread_join(loader->threads[i], NULL);

	FOR_EACH(pending, &loader->pending)
		destroy_load(pending->load);
	table_deinit(&loader->pending);
	job_context_deinit(&loader->context);
	free(loader);
}

void loader_want_unwind_tables(struct loader *loader)
{
	loader->flags |= PARSE_UNWIND_TABLE;
}

/* Call it with the lock held. The lock is released while the job runs. */
static void run_queued(struct loader *loader, struct load *load)
{
	TAILQ_REMOVE(&loader->queue, load, link);
	load->is_queued = false;

	/* The priority may rise while the job runs. */
	do {
		load->job.goal =
			load->priority == LOAD_IF_DEBUG_FILE ? GOAL_ALL_IF_DEBUG_FILE : GOAL_ALL;
		pthread_mutex_unlock(&loader->lock);
		job_reset(&load->job);
		job_run(&load->job, &loader->context);
		pthread_mutex_lock(&loader->lock);
	} while (!load->job.is_complete && load->priority != LOAD_IF_DEBUG_FILE);

	TAILQ_INSERT_TAIL(&loader->finished, load, link);
	pthread_cond_signal(&loader->has_result);
}

static void *run_thread(void *argument)
{
	struct loader *loader = argument;

	pthread_mutex_lock(&loader->lock);
	while (!loader->is_stopping) {
		if (TAILQ_EMPTY(&loader->queue))
			pthread_cond_wait(&loader->has_work, &loader->lock);
		else
			run_queued(loader, TAILQ_FIRST(&loader->queue));
	}
	pthread_mutex_unlock(&loader->lock);
	return NULL;
}

static void add_thread(struct loader *loader)
{
	if (thread_create(&loader->threads[loader->thread_count], THREAD_STACK_BYTES, run_thread,
			  loader) == 0)
		loader->thread_count++;
}

static struct job job_for(const struct image *image, uint32_t flags)
{
	const struct image_file *file = image_file(image);
	return (struct job){ .file = file, .origin = { file->path, file->root }, .flags = flags };
}

static struct load *find_load(const struct loader *loader, const struct image *image)
{
	const uint64_t key = (uintptr_t)image;
	const struct pending_load *pending = table_find(&loader->pending, &key);
	return pending ? pending->load : NULL;
}

static struct load *create_load(struct loader *loader, struct image *image)
{
	const uint64_t key = (uintptr_t)image;
	struct load *load = malloc(sizeof(*load));
	struct pending_load *pending = load ? table_intern(&loader->pending, &key) : NULL;
	if (!pending) {
		free(load);
		return NULL;
	}

	*load = (struct load){ .job = job_for(image, loader->flags),
			       .image = image_ref(image),
			       .priority = LOAD_IF_DEBUG_FILE };
	const char *root = load->job.origin.root;
	load->root = root ? open(root, O_PATH | O_CLOEXEC) : -1;
	if (load->root >= 0) {
		snprintf(load->root_path, sizeof(load->root_path), "/proc/self/fd/%d", load->root);
		load->job.origin.root = load->root_path;
	}
	pending->load = load;
	return load;
}

/* Queues a load for the image unless one is pending, and raises its priority. */
static struct error *enqueue(struct loader *loader, struct image *image,
			     enum load_priority priority)
{
	struct load *load = find_load(loader, image);
	if (load && load->priority <= priority)
		return NULL;

	bool is_new = !load;
	if (is_new)
		load = create_load(loader, image);
	TRY_ALLOC(load);

	pthread_mutex_lock(&loader->lock);
	load->priority = priority;
	if (load->is_queued)
		TAILQ_REMOVE(&loader->queue, load, link);
	load->is_queued |= is_new;
	if (load->is_queued && priority == LOAD_NOW)
		TAILQ_INSERT_HEAD(&loader->queue, load, link);
	else if (load->is_queued)
		TAILQ_INSERT_TAIL(&loader->queue, load, link);
	pthread_mutex_unlock(&loader->lock);
	return NULL;
}

struct error *loader_request(struct loader *loader, struct image *image,
			     enum load_priority priority)
{
	if (image_is_loaded(image))
		return NULL;
	if (!find_load(loader, image) && descriptors_are_down_to(BACKGROUND_DESCRIPTORS))
		return loader_wait(loader, image);

	TRY(enqueue(loader, image, priority));
	if (loader->thread_count < MIN(loader->pending.count, LOADER_MAX_THREADS))
		add_thread(loader);
	pthread_cond_signal(&loader->has_work);
	return loader->thread_count ? NULL : loader_wait(loader, image);
}

static struct error *hand_over(struct loader *loader, struct load *load)
{
	const uint64_t key = (uintptr_t)load->image;
	table_remove(&loader->pending, &key);

	struct error *err = NULL;
	if (load->job.is_complete)
		err = image_finish_load(load->image, &load->job.result);
	else if (load->priority != LOAD_IF_DEBUG_FILE) /* it rose after the job had ended */
		err = loader_request(loader, load->image, load->priority);
	destroy_load(load);
	return err;
}

struct error *loader_poll(struct loader *loader)
{
	while (loader->pending.count) {
		pthread_mutex_lock(&loader->lock);
		struct load *load = TAILQ_FIRST(&loader->finished);
		if (load)
			TAILQ_REMOVE(&loader->finished, load, link);
		pthread_mutex_unlock(&loader->lock);
		if (!load)
			break;
		TRY(hand_over(loader, load));
	}
	return NULL;
}

struct error *loader_wait(struct loader *loader, struct image *image)
{
	while (!image_is_loaded(image)) {
		TRY(enqueue(loader, image, LOAD_NOW));
		struct load *load = find_load(loader, image);

		pthread_mutex_lock(&loader->lock);
		if (load->is_queued)
			run_queued(loader, load);
		while (TAILQ_EMPTY(&loader->finished))
			pthread_cond_wait(&loader->has_result, &loader->lock);
		pthread_mutex_unlock(&loader->lock);
		TRY(loader_poll(loader));
	}
	return NULL;
}

static struct error *read_headers(struct loader *loader, struct job *job)
{
	job->goal = GOAL_HEADERS;
	job_run(job, &loader->context);
	if (job->result.failure)
		return TAKE(job->result.failure);
	const char *fault = block_cause(job->result.block).detail;
	return fault ? error_new("%s", fault) : NULL;
}

struct error *loader_identify(struct loader *loader, struct image *image)
{
	CLEANUP(job_reset) struct job job = job_for(image, loader->flags);
	TRY(read_headers(loader, &job));
	image_set_headers(image, job.result.block);
	return NULL;
}

struct error *loader_read_build_id(struct loader *loader, struct image *image, struct build_id *id)
{
	if (!image_build_id(image)) {
		CLEANUP(job_reset) struct job job = job_for(image, PARSE_BUILD_ID_ONLY);
		TRY(error_ignore_unless_oom(read_headers(loader, &job)));
		image_set_build_id(
			image, job.result.block ? block_header(job.result.block)->identity.build_id
						: (struct build_id){ 0 });
	}
	*id = *image_build_id(image);
	return NULL;
}

void loader_trim(struct loader *loader)
{
	job_context_trim(&loader->context);
}
