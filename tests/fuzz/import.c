// SPDX-License-Identifier: GPL-3.0-or-later
/* Other profilers' recordings. Whatever is imported must make a session that can be read. */
#include "collector/registry/sources.h"
#include "collector/sources/import/binaries.h"
#include "collector/sources/import/input.h"
#include "collector/sources/perf_data/perf_data.h"
#include "collector/sources/script/perf_script.h"
#include "libsession/reader.h"
#include "tests/fuzz/fuzzer.h"

static struct error *import(struct cursor bytes, const struct source_type *type)
{
	AUTO_FUZZ_FILE struct fuzz_file file = fuzz_file_of(bytes);
	AUTO_FUZZ_FILE struct fuzz_file session = fuzz_file_of(cursor_over("", 0));
	CLEANUP(binaries_deinit) struct binaries binaries = { 0 };
	CLEANUP(input_deinit) struct input input = INPUT_CLOSED;
	CLEANUP(source_destroy) struct source *source = NULL;
	const struct source_request request = {
		.file = &(struct file_request){ &input, bytes, &binaries },
		.session_fd = session.fd,
	};

	TRY(input_open(&input, file.path));
	TRY(source_open(&request, &source));
	if (source->type != type)
		return NULL;
	TRY(type->read(source));
	TRY(type->finish(source));

	CLEANUP(profile_deinit) struct profile profile = { 0 };
	TRY(profile_init(&profile));
	PROMISE(!session_read(session.fd, &profile,
			      &(struct session_reading){ .options.wants_times = true }));
	return NULL;
}

struct error *fuzz_perf_data(struct cursor input)
{
	return import(input, &perf_data_source);
}

struct error *fuzz_perf_script(struct cursor input)
{
	return import(input, &perf_script_source);
}
