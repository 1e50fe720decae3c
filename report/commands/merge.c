// SPDX-License-Identifier: GPL-3.0-or-later
/* `hotbin merge`: adds sessions into a new one. Each is read whole before any of it is added. */
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libbase/buffer.h"
#include "libbase/command.h"
#include "libbase/message.h"
#include "libsession/directory.h"
#include "libsession/reader.h"
#include "libsession/writer.h"
#include "report/commands/commands.h"
#include "report/merge/merger.h"

struct merge_options {
	const char *directory;
	bool skips_bad;
};

enum {
	OPTION_SKIP_BAD = 256
};

static const struct poptOption option_table[] = {
	{ "session-dir", 'd', POPT_ARG_STRING, NULL, 'd',
	  "where the sum goes (default: " SESSION_DEFAULT_DIRECTORY ")", "DIR" },
	{ "skip-bad", 0, POPT_ARG_NONE, NULL, OPTION_SKIP_BAD,
	  "leave out sessions that are damaged or cannot be read, and note that in the sum", NULL },
	POPT_TABLEEND,
};

static struct error *on_option(void *settings, int key, const char *argument)
{
	struct merge_options *options = settings;

	if (key == OPTION_SKIP_BAD) {
		options->skips_bad = true;
		return NULL;
	}
	options->directory = argument;
	return *argument ? NULL : error_usage("--session-dir needs a directory");
}

static const struct command command = {
	.name = "hotbin merge",
	.operands = "[OPTION...] DIR|FILE...",
	.summary = "Add sessions together: the current one of each DIR, and each session FILE.",
	.examples = "  hotbin merge --session-dir=fleet hosts/*/hotbin_data\n"
		    "  hotbin merge --session-dir=total total today\n"
		    "  hotbin merge --session-dir=both hotbin_data/current hotbin_data/previous\n",
	.options = option_table,
	.on_option = on_option,
};

static struct error *read_input(const char *path, struct profile *input)
{
	struct session_reading reading = { .options.wants_times = true };
	struct stat status;

	if (stat(path, &status) < 0)
		return error_errno(errno, "cannot open '%s'", path);
	if (S_ISDIR(status.st_mode))
		TRY(session_load(path, SESSION_CURRENT, input, &reading));
	else
		TRY(session_load(".", path, input, &reading));

	if (reading.status.is_damaged)
		return error_new("%s is damaged at byte %" PRIu64 " of %" PRIu64, path,
				 reading.status.whole_bytes, reading.status.file_bytes);
	if (reading.status.is_live)
		message("%s is still being recorded: adding its samples so far", path);
	else if (input->stats[STAT_CUT_SHORT])
		message("%s is incomplete, so the sum is too", path);
	return NULL;
}

static struct error *note_absence(struct profile *sum, const char *path)
{
	AUTO_BUFFER struct buffer note = { 0 };
	buffer_printf(&note, "%s could not be read, and was left out of the merge", path);
	const char *text = buffer_text(&note);
	TRY(buffer_check(&note));

	sum->stats[STAT_CUT_SHORT]++;
	return profile_add_note(sum, text);
}

/* A bad input is reported and counted, so that one attempt names them all. */
static struct error *add_input(struct merger *merger, const char *path, size_t *bad)
{
	CLEANUP(profile_deinit) struct profile input = { 0 };
	TRY(profile_init(&input));

	struct error *err = read_input(path, &input);
	if (err && err->kind == ERROR_NO_MEMORY)
		return err;
	if (err) {
		message_error(err);
		++*bad;
		return note_absence(&merger->sum, path);
	}

	uint32_t runs = merger->sum.runs.count + input.runs.count - 1;
	TRY(merger_add(merger, &input));
	if (merger->sum.runs.count < runs && input.runs.items[1].started)
		message("%s has a run that an earlier session has too: both are added", path);
	return NULL;
}

static struct error *publish(struct session_output *output, struct profile *sum)
{
	CLEANUP(session_writer_deinit) struct session_writer writer = { 0 };
	TRY(session_writer_init(&writer, output->fd));
	TRY(session_writer_finish(&writer, sum));

	/* Users may delete the inputs as soon as the merge succeeds. */
	if (fsync(output->fd) < 0)
		return error_errno(errno, "cannot write the session");
	return session_output_publish(output);
}

static struct error *run(const struct merge_options *options, const struct command_line *line)
{
	/* Lock the output first: it may also be an input, and must not change while it is read. */
	CLEANUP(session_output_close) struct session_output output = SESSION_OUTPUT_CLOSED;
	TRY(session_output_open(&output, options->directory, false));

	CLEANUP(merger_deinit) struct merger merger = { 0 };
	TRY(merger_init(&merger));
	size_t bad = 0;
	for (const char *const *path = line->operands; *path; path++)
		TRY(add_input(&merger, *path, &bad));
	if (!merger.inputs)
		return error_new("nothing was merged: no session can be read");
	if (bad && !options->skips_bad)
		return error_hint(error_new("nothing was merged: %zu of the %zu sessions cannot "
					    "be read",
					    bad, line->operand_count),
				  "--skip-bad merges the rest");
	TRY(merger_finish(&merger));

	struct profile_totals totals = { 0 };
	profile_sum(&merger.sum, &totals);
	TRY(publish(&output, &merger.sum));
	message("%" PRIu64 " samples from %" PRIu64 " session%s are in %s/" SESSION_CURRENT,
		totals.samples, merger.inputs, merger.inputs == 1 ? "" : "s", options->directory);
	return NULL;
}

struct error *merge_command(int argc, const char **argv)
{
	struct merge_options options = { .directory = SESSION_DEFAULT_DIRECTORY };
	CLEANUP(command_line_deinit) struct command_line line = { 0 };

	TRY(command_parse(&command, argc, argv, &options, &line));
	if (line.help_shown)
		return NULL;
	if (!line.operand_count)
		return error_hint(error_usage("merge needs sessions to add"),
				  "try 'hotbin merge --session-dir=OUT DIR...'");
	return run(&options, &line);
}
