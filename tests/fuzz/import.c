// SPDX-License-Identifier: GPL-3.0-or-later
/* Other profilers' recordings. Whatever is imported must make a session that can be read. */
#include "collector/sources/perf_data/perf_data.h"
#include "collector/sources/script/perf_script.h"
#include "libsession/reader.h"
#include "tests/fuzz/fuzzer.h"

static struct error *import(struct cursor bytes,
			    struct error *(*parse)(struct input *, struct importer *))
{
	AUTO_FUZZ_FILE struct fuzz_file file = fuzz_file_of(bytes);
	AUTO_FUZZ_FILE struct fuzz_file session = fuzz_file_of(cursor_over("", 0));
	CLEANUP(importer_deinit) struct importer importer = { .fd = session.fd };
	CLEANUP(input_deinit) struct input input = INPUT_CLOSED;

	TRY(input_open(&input, file.path));
	TRY(parse(&input, &importer));
	TRY(importer_finish(&importer));

	CLEANUP(profile_deinit) struct profile profile = { 0 };
	TRY(profile_init(&profile));
	PROMISE(!session_read(session.fd, &profile,
			      &(struct session_reading){ .wants_trace = true }));
	return NULL;
}

struct error *fuzz_perf_data(struct cursor input)
{
	return perf_data_matches(input) ? import(input, perf_data_import) : NULL;
}

struct error *fuzz_perf_script(struct cursor input)
{
	return import(input, perf_script_import);
}
