// SPDX-License-Identifier: GPL-3.0-or-later
/* What runtimes say about their generated code, and the options that they were started with. */
#include <fcntl.h>
#include <unistd.h>

#include "collector/jit/env.h"
#include "libmaps/jit/code_details.h"
#include "libmaps/jit/jit.h"
#include "libstack/row_cache.h"
#include "libstack/runtimes/hotspot/options.h"
#include "libstack/runtimes/runtimes.h"
#include "tests/fuzz/fuzzer.h"

enum {
	PLACES = 4
};

static struct error *inspect(struct jit_code *code)
{
	CLEANUP(row_cache_deinit) struct row_cache cache = { 0 };

	TRY(jit_code_read(code));
	for (uint64_t place = 0; code->size && place < PLACES; place++) {
		struct runtime_addr address = { code->start.value + code->size / PLACES * place };
		const struct source_position *positions;
		for (size_t depth = jit_code_positions(code, address, &positions); depth--;)
			PROMISE(strlen(positions[depth].file) < JIT_RECORD_MAX_BYTES);

		const struct cfi_row *row;
		TRY(row_cache_find_in_jit(&cache, code, address, place % 2, &row));
	}
	return NULL;
}

/* Follows the changes as a recording does, and looks at the code wherever one happens. */
struct error *fuzz_jitdump(struct cursor input)
{
	AUTO_FUZZ_FILE struct fuzz_file file = fuzz_file_of(input);
	const struct jit_dump_options options = { .find_dialect =
							  runtimes_process_hooks.find_dialect };
	CLEANUP(jit_dump_deinit) struct jit_dump dump;
	jit_dump_init(&dump, dup(file.fd), options);
	jit_dump_poll(&dump);

	struct jit *jit;
	bool has_grown;
	size_t perf_maps_bytes = 0;
	TRY(jit_create(1, 0, (struct exec_times){ 0 }, &perf_maps_bytes, &jit));
	struct error *err = jit_add_dump(jit, file.fd, options);
	err = error_first(err, jit_poll(jit, PERF_MAP_READ_ALL, &has_grown));
	while (!err) {
		struct code_change change = { 0 };
		err = jit_dump_next(&dump, &change);
		if (err || change.kind == CHANGE_NONE)
			break;

		struct runtime_addr address = change.code ? change.code->start : change.to;
		jit_code_unref(change.code);
		err = jit_advance(jit, change.time);
		struct jit_code *code = jit_find(jit, address, change.time).code;
		if (!err && code)
			err = inspect(code);
	}
	jit_unref(jit);
	return err;
}

/* The file lies in the working directory, and is read once half written and once whole. */
struct error *fuzz_perf_map(struct cursor input)
{
	uint64_t last_serial = 0;
	size_t all_maps_bytes = 0;
	CLEANUP(perf_map_deinit) struct perf_map map;
	perf_map_init(&map,
		      (struct perf_map_owner){ .directory.fd = open(".", O_PATH | O_CLOEXEC),
					       .pid = (uint32_t)getpid(),
					       .uid = geteuid(),
					       .all_maps_bytes = &all_maps_bytes },
		      &last_serial);

	AUTO_CLOSE int fd = open(map.name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	struct cursor half = cursor_slice(&input, input.left / 2);
	PROMISE(fd >= 0 && file_write_all(fd, half.at, half.left));
	struct error *err = perf_map_poll(&map, PERF_MAP_READ_SOME);
	PROMISE(file_write_all(fd, input.at, input.left));
	err = error_first(err, perf_map_poll(&map, PERF_MAP_READ_ALL));
	PROMISE(!map.names.code.count == !map.names.code_bytes);
	unlink(map.name);
	return err;
}

/* The first string is a process's command line, and the others are its environment. */
struct error *fuzz_environment(struct cursor input)
{
	struct cursor variables = input;
	const char *const argv[] = { cursor_string(&variables), NULL };
	if (hotspot_has_frame_pointer_option(variables, input))
		PROMISE(memchr(input.at, '+', input.left));

	CLEANUP(jit_env_deinit) struct jit_env env = { 0 };
	struct jit_files files;
	buffer_put(&env.block, variables.at, variables.left);
	return jit_env_classify_command(&env, argv, "/jit", &files);
}
