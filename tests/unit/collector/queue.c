// SPDX-License-Identifier: GPL-3.0-or-later
/* The queue between the drain and the pipeline. */
#include "collector/sources/perf/queue.h"

#include <sched.h>

#include "tests/unit/support.h"

enum {
	MESSAGES = 20000
};

static size_t words_in(uint64_t message)
{
	return 1 + message * 7919 % 200;
}

static void *write_messages(void *context)
{
	for (uint64_t message = 0; message < MESSAGES; message++) {
		uint64_t *words;
		while (!(words = queue_append(context, words_in(message) * sizeof(*words)))) {
			queue_publish(context);
			sched_yield();
		}
		for (size_t i = 0; i < words_in(message); i++)
			words[i] = htole64(message);
		if (message % 16 == 15)
			queue_publish(context);
	}
	queue_publish(context);
	return NULL;
}

static void messages_cross_threads_whole_and_in_order(void **state)
{
	(void)state;
	CLEANUP(queue_deinit) struct queue queue = { 0 };
	pthread_t writer;
	assert_ok(queue_init(&queue, 3 * QUEUE_BLOCK_BYTES));
	assert_int_equal(pthread_create(&writer, NULL, write_messages, &queue), 0);

	for (uint64_t message = 0; message < MESSAGES;) {
		struct queue_span span;
		if (!queue_read(&queue, &span))
			sched_yield();
		for (; span.bytes.left; message++) {
			for (size_t i = 0; i < words_in(message); i++)
				assert_int_equal(cursor_u64(&span.bytes), message);
		}
		queue_release(&queue, span.position);
	}
	pthread_join(writer, NULL);
}

static void a_full_queue_takes_more_only_after_a_release(void **state)
{
	(void)state;
	CLEANUP(queue_deinit) struct queue queue = { 0 };
	struct queue_span span;
	assert_ok(queue_init(&queue, 2 * QUEUE_BLOCK_BYTES));

	void *first = queue_append(&queue, QUEUE_BLOCK_BYTES);
	assert_non_null(queue_append(&queue, QUEUE_BLOCK_BYTES));
	queue_publish(&queue);
	assert_int_equal(queue_percent_full(&queue), 100);
	assert_true(queue_read(&queue, &span));
	assert_true(queue_read(&queue, &span));
	assert_null(queue_append(&queue, 8));

	queue_release(&queue, span.position);
	assert_ptr_equal(queue_append(&queue, 8), first);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(messages_cross_threads_whole_and_in_order),
		cmocka_unit_test(a_full_queue_takes_more_only_after_a_release),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
