// SPDX-License-Identifier: GPL-3.0-or-later
/* The input is what chunks hold. It gets its compression and checksums here, and is then shown. */
#include "libsession/chunk.h"
#include "report/commands/commands.h"
#include "tests/fuzz/fuzzer.h"

static const struct {
	struct error *(*run)(int argc, const char **argv);
	const char *option;
} views[] = {
	{ report_command, "--symbols" },
	{ report_command, "--details" },
	{ report_command, "--callgraph" },
	{ report_command, "--tree" },
	{ report_command, "--format=json" },
	{ report_command, "--xml" },
	{ export_command, "--format=folded" },
	{ export_command, "--format=callgrind" },
	{ report_command, "--long-filenames" },
	/* One item may stand for years of waiting, which would take too long to print. */
	{ script_command, "--time=+0-+0.01" },
};

/* A byte chooses the view. Then each chunk has a byte for its type, and two for its size. */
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

struct error *fuzz_session(struct cursor input)
{
	size_t view = cursor_u8(&input) % ARRAY_COUNT(views);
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
	const char *arguments[] = { "fuzz", views[view].option, buffer_text(&operand), NULL };
	return views[view].run(ARRAY_COUNT(arguments) - 1, arguments);
}
