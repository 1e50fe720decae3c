// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/sources/import/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "libbase/clock.h"
#include "libbase/file.h"
#include "libbase/message.h"

#define READ_BYTES (256 * KIB)
#define SECTION_MAX_BYTES (256 * MIB)

#define TERMINAL_INTERVAL (SECOND / 2)
#define LOG_INTERVAL (10 * SECOND)

struct error *input_open(struct input *input, const char *path)
{
	bool is_stdin = strcmp(path, "-") == 0;
	struct stat status;

	*input = (struct input){
		.name = is_stdin ? "standard input" : path,
		.fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
			       : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY),
		.modified = clock_now(CLOCK_REALTIME),
		.shown_at = clock_now(CLOCK_MONOTONIC),
	};
	if (input->fd < 0 || fstat(input->fd, &status) < 0)
		return error_errno(errno, "cannot open %s", input->name);
	if (S_ISDIR(status.st_mode))
		return error_hint(error_new("%s is a directory", input->name),
				  "for a recording of 'perf record --threads', import the output "
				  "of 'perf script'");
	if (isatty(input->fd))
		return error_usage("%s is a terminal; pipe a recording in, or name a file",
				   input->name);

	input->is_file = S_ISREG(status.st_mode) && lseek(input->fd, 0, SEEK_CUR) == 0;
	if (input->is_file) {
		input->size = (uint64_t)status.st_size;
		input->modified = clock_nanoseconds(status.st_mtim);
	} else if (S_ISFIFO(status.st_mode)) {
		/* A larger pipe spares both ends many wake-ups, but any size works. */
		fcntl(input->fd, F_SETPIPE_SZ, (int)MIB);
	}
	return NULL;
}

void input_deinit(struct input *input)
{
	if (input->shows_progress)
		fprintf(stderr, "\r%*s\r", 48, "");
	input->shows_progress = false;
	file_close(&input->fd);
	buffer_deinit(&input->window);
}

static void show_progress(struct input *input)
{
	uint64_t now = clock_now(CLOCK_MONOTONIC);
	bool is_terminal = now >= input->shown_at + TERMINAL_INTERVAL && isatty(STDERR_FILENO);
	if (!is_terminal && now < input->shown_at + LOG_INTERVAL)
		return;

	char line[48];
	int length = snprintf(line, sizeof(line), "read %" PRIu64 " MiB", input->position / MIB);
	if (input->position < input->size)
		snprintf(line + length, sizeof(line) - (size_t)length, " (%" PRIu64 "%%)",
			 input->position * 100 / input->size);
	if (is_terminal)
		fprintf(stderr, "\rhotbin: %s", line);
	else
		message("%s", line);
	input->shown_at = now;
	input->shows_progress = is_terminal;
}

/* Appends to the window. `got` is 0 at the end. */
static struct error *read_more(struct input *input, size_t *got)
{
	uint8_t *room = buffer_extend(&input->window, READ_BYTES);
	TRY_ALLOC(room);

	ssize_t size = TEMP_FAILURE_RETRY(read(input->fd, room, READ_BYTES));
	*got = (size_t)MAX(size, 0);
	input->window.bytes.count -= READ_BYTES - *got;
	return size < 0 ? error_errno(errno, "cannot read %s", input->name) : NULL;
}

struct error *input_peek(struct input *input, size_t size, struct cursor *bytes)
{
	__auto_type window = &input->window.bytes;

	if (window->count - input->used < size) {
		window->count -= input->used;
		if (input->used)
			memmove(window->items, window->items + input->used, window->count);
		input->used = 0;
		for (size_t got = 1; got && window->count < size;)
			TRY(read_more(input, &got));
		show_progress(input);
	}
	*bytes = cursor_over(window->items, window->count);
	cursor_bytes(bytes, input->used);
	return NULL;
}

struct error *input_skip(struct input *input, uint64_t size)
{
	while (size) {
		struct cursor bytes;
		TRY(input_peek(input, 1, &bytes));
		if (!bytes.left)
			break;

		size_t step = (size_t)MIN(size, bytes.left);
		input->used += step;
		input->position += step;
		size -= step;
	}
	return NULL;
}

struct error *input_make_file(struct input *input)
{
	if (input->is_file)
		return NULL;

	const char *directory = getenv("TMPDIR");
	if (!directory || !*directory)
		directory = "/tmp";
	AUTO_CLOSE int copy = open(directory, O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
	for (size_t got = 1; got;) {
		if (copy < 0 ||
		    !file_write_all(copy, input->window.bytes.items, input->window.bytes.count))
			return error_hint(
				error_errno(errno, "cannot copy %s to %s", input->name, directory),
				"import a regular file, or set TMPDIR to a writable directory with "
				"room");
		input->size += input->window.bytes.count;
		buffer_clear(&input->window);
		TRY(read_more(input, &got));
	}

	lseek(copy, 0, SEEK_SET);
	file_close(&input->fd);
	input->fd = file_take(&copy);
	input->is_file = true;
	return NULL;
}

struct error *input_read_at(const struct input *input, uint64_t offset, uint64_t size,
			    struct buffer *out)
{
	if (offset > input->size || size > input->size - offset)
		return error_new("a section at byte %" PRIu64 " lies beyond the end", offset);
	if (size > SECTION_MAX_BYTES)
		return error_new("a section at byte %" PRIu64 " passes the limit of %zu MiB",
				 offset, SECTION_MAX_BYTES / MIB);

	buffer_clear(out);
	uint8_t *bytes = buffer_extend(out, (size_t)size);
	TRY_ALLOC(bytes);
	if (file_read_at(input->fd, bytes, (size_t)size, offset) != (ssize_t)size)
		return error_errno(errno, "cannot read the section at byte %" PRIu64, offset);
	return NULL;
}
