// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/screen/live_window.h"

#include "libbase/clock.h"
#include "libbase/file.h"
#include "libsession/directory.h"
#include "report/data/sessions.h"
#include "report/data/time_axis.h"

static const struct session_read_options read_options = { .wants_times = true };

static void close_session(struct live_window *window)
{
	session_reader_destroy(TAKE(window->reader));
	file_close(&window->fd);
}

void live_window_deinit(struct live_window *window)
{
	close_session(window);
	profile_deinit(&window->all);
	table_deinit(&window->recent.counts);
	vector_deinit(&window->steps);
}

/* Returns -1 if there is none. */
static int open_session(const struct live_window *window, const char *name)
{
	AUTO_BUFFER struct buffer path = { 0 };
	int fd = -1;

	error_destroy(session_open(window->directory, name, &path, &fd));
	return fd;
}

/* Opens the session that has taken the place of ours, if ours has ended and there is one. */
static int open_successor(const struct live_window *window)
{
	if (window->fd >= 0 && session_is_live(window->fd))
		return -1;
	AUTO_CLOSE int fd = open_session(window, SESSION_CURRENT);
	return file_is_same(fd, window->fd) ? -1 : file_take(&fd);
}

bool live_window_has_grown(const struct live_window *window)
{
	struct stat status;
	AUTO_CLOSE int successor = open_successor(window);

	return successor >= 0 || (fstat(window->fd, &status) == 0 &&
				  (uint64_t)status.st_size > window->status.file_bytes);
}

/* What is read between this and end_step() is added to the step. */
static void begin_step(const struct live_window *window, struct stats_step *step)
{
	for (size_t stat = 0; stat < STAT_KINDS; stat++)
		step->amounts[stat] -= window->all.stats[stat];
}

static void end_step(const struct live_window *window, struct stats_step *step)
{
	for (size_t stat = 0; stat < STAT_KINDS; stat++)
		step->amounts[stat] += window->all.stats[stat];
}

static struct error *read_more(struct live_window *window, struct stats_step *step)
{
	begin_step(window, step);
	TRY(session_reader_update(window->reader, &window->status));
	end_step(window, step);
	return NULL;
}

/* On CLOCK_REALTIME, or 0 if there is no file. */
static uint64_t find_last_write(int fd)
{
	struct stat status;
	return fstat(fd, &status) == 0 ? clock_nanoseconds(status.st_mtim) : 0;
}

static struct error *read_ended(struct live_window *window, int fd)
{
	return session_read(fd, &window->all, &(struct session_reading){ .options = read_options });
}

/* While the screen is paused, whole sessions can pass between ours and the one in `successor`. */
static struct error *read_passed(struct live_window *window, int successor, struct stats_step *step)
{
	const struct selection recent = {
		.directory = window->directory,
		.wall = { .since_text = "",
			  .since = find_last_write(successor) - WINDOW_SECONDS * SECOND },
	};
	CLEANUP(string_pool_deinit) struct string_pool names = { 0 };

	TRY(sessions_list(&recent, &names));
	FOR_EACH(name, &names.strings) {
		AUTO_CLOSE int fd = open_session(window, name->text);
		if (file_is_same(fd, successor))
			break;
		if (find_last_write(fd) <= find_last_write(window->fd))
			continue;
		begin_step(window, step);
		TRY(read_ended(window, fd));
		end_step(window, step);
	}
	return NULL;
}

/* The window reaches back into the session that has ended, so a new profile starts with that. */
static struct error *follow(struct live_window *window, int *fd, struct stats_step *step)
{
	session_reader_destroy(TAKE(window->reader));
	profile_deinit(&window->all);
	TRY(profile_init(&window->all));
	if (window->fd >= 0)
		TRY(read_ended(window, window->fd));
	TRY(read_passed(window, *fd, step));
	close_session(window);
	window->fd = file_take(fd);
	return session_reader_create(window->fd, &window->all, read_options, &window->reader);
}

static struct error *keep_recent_stats(struct live_window *window, struct stats_step step)
{
	__auto_type steps = &window->steps;
	uint64_t *sums = window->recent.stats;
	size_t first = steps->count + 1;

	TRY(vector_push(steps, step));
	memset(sums, 0, sizeof(window->recent.stats));
	while (first && sums[STAT_DURATION] < WINDOW_SECONDS * SECOND - SECOND / 2) {
		first--;
		for (size_t stat = 0; stat < STAT_KINDS; stat++)
			sums[stat] += steps->items[first].amounts[stat];
	}
	steps->count -= first;
	memmove(steps->items, steps->items + first, steps->count * sizeof(step));
	sums[STAT_CUT_SHORT] = 0;

	/* After a pause, one step covers all the time since. */
	sums[STAT_DURATION] = MIN(sums[STAT_DURATION], WINDOW_SECONDS * SECOND);
	return NULL;
}

/* The samples are on our own CLOCK_MONOTONIC, and the file was last written at its mtime. */
static uint64_t find_end(const struct live_window *window)
{
	uint64_t now = clock_now(CLOCK_REALTIME);
	return clock_now(CLOCK_MONOTONIC) - (now - MIN(now, find_last_write(window->fd)));
}

static struct error *keep_recent_counts(struct live_window *window)
{
	uint64_t end = find_end(window);

	FOR_EACH(count, &window->all.counts) {
		uint64_t middle = second_start(&window->all, &count->site) + SECOND / 2;
		const struct sample_key key = without_time(count->site);
		if (middle + WINDOW_SECONDS * SECOND >= end)
			TRY(profile_add_count(&window->recent, &key, count->weight));
	}
	return NULL;
}

struct error *live_window_update(struct live_window *window)
{
	struct stats_step step = { 0 };
	AUTO_CLOSE int successor = open_successor(window);

	if (window->reader)
		TRY(read_more(window, &step));
	if (successor >= 0) {
		TRY(follow(window, &successor, &step));
		TRY(read_more(window, &step));
	}

	table_deinit(&window->recent.counts);
	window->recent = window->all;
	window->recent.counts.raw = window->recent.event_stats.raw = (struct table){ 0 };
	TRY(keep_recent_stats(window, step));
	return keep_recent_counts(window);
}
