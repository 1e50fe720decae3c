// SPDX-License-Identifier: GPL-3.0-or-later
/* The input is what chunks hold. It gets its compression and checksums here, and is then shown. */
#include "libsession/chunk.h"
#include "report/commands/commands.h"
#include "tests/fuzz/fuzzer.h"

enum {
	MAX_OPTIONS = 3
};

struct view {
	struct error *(*run)(int argc, const char **argv);
	const char *options[MAX_OPTIONS];
};

static const struct view views[] = {
	{ report_command, { "--symbols" } },
	{ report_command, { "--details" } },
	{ report_command, { "--callgraph" } },
	{ report_command, { "--tree" } },
	{ report_command, { "--format=json" } },
	{ report_command, { "--xml" } },
	{ export_command, { "--format=folded" } },
	{ export_command, { "--format=callgrind" } },
	{ report_command, { "--long-filenames" } },
	/* One item may stand for years of waiting, which would take too long to print. */
	{ script_command, { "--time=+0-+0.01" } },
};

/* These read the seconds, the links to the wall clock and the states of threads. */
static const struct view timed_views[] = {
	{ export_command, { "--format=firefox" } },
	{ export_command, { "--format=html", "--no-source" } },
	{ export_command, { "--format=pprof", "--max-stacks=5" } },
	{ export_command, { "--format=pprof", "--max-stacks=3", "--time=+0.5-" } },
	{ report_command, { "--by=time,state", "--time=+0-+60" } },
	{ report_command, { "--by=clock,comm", "--time=+0-+60", "--format=json" } },
	{ report_command, { "--since=2001-01-01", "--until=2200-01-01", "state:blocked" } },
	{ report_command, { "--tree", "--focus=*a*", "--hide-frames=main" } },
};

/* Each chunk has a byte for its type, and two for its size. */
static struct error *wrap(struct cursor input, ZSTD_CCtx *compressor, struct buffer *session)
{
	chunk_put_file_header(session);
	while (input.left) {
		enum chunk_type type = cursor_u8(&input);
		size_t size = cursor_u16(&input);
		struct cursor content = cursor_slice(&input, MIN(size, input.left));
		struct chunk_payload payload = { 0 };

		buffer_put(&payload.content, content.at, content.left);
		struct error *err = chunk_put(session, compressor, type, &payload);
		buffer_deinit(&payload.content);
		TRY(err);
	}
	return NULL;
}

/* The first byte chooses the view. */
static struct error *show(struct cursor input, const struct view *choices, size_t choice_count)
{
	const struct view *view = &choices[cursor_u8(&input) % choice_count];
	AUTO_BUFFER struct buffer session = { 0 };
	ZSTD_CCtx *compressor = ZSTD_createCCtx();
	TRY_ALLOC(compressor);
	struct error *err = wrap(input, compressor, &session);
	ZSTD_freeCCtx(compressor);
	TRY(err);

	AUTO_FUZZ_FILE struct fuzz_file file =
		fuzz_file_of(cursor_over(session.bytes.items, session.bytes.count));
	AUTO_BUFFER struct buffer operand = { 0 };
	buffer_printf(&operand, "session:%s", file.path);
	const char *arguments[2 + MAX_OPTIONS + 1] = { "fuzz", buffer_text(&operand) };
	int count = 2;
	for (size_t i = 0; i < MAX_OPTIONS && view->options[i]; i++)
		arguments[count++] = view->options[i];
	return view->run(count, arguments);
}

struct error *fuzz_session(struct cursor input)
{
	return show(input, views, ARRAY_COUNT(views));
}

struct error *fuzz_timed_session(struct cursor input)
{
	return show(input, timed_views, ARRAY_COUNT(timed_views));
}
