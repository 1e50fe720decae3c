// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/jit/support.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "libbase/descriptors.h"
#include "libbase/file.h"

/* Returns why --jit cannot use the directory in TMPDIR, or NULL after resolving it into `base`. */
static const char *resolve_tmpdir(char base[PATH_MAX])
{
	const char *wanted = getenv("TMPDIR");

	if (!wanted || !*wanted)
		return "is not set";
	if (!realpath(wanted, base))
		return "names no accessible directory";
	if (!path_fits_options(base))
		return "has a comma, an equals sign or a double quote in its path";
	return path_suits_command(base) ? NULL
					: "is closed to other users, whom the command may become";
}

static struct error *make_outer_directory(struct tmpdir *outer, const char *base)
{
	AUTO_CLOSE int parent = open(base, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (parent < 0)
		return error_errno(errno, "cannot open %s", base);
	return error_context(tmpdir_create(outer, parent, geteuid() == 0 ? 0711 : S_IRWXU), "%s",
			     base);
}

/* Anyone may write to the inner directory, but only the command is told its name. */
static struct error *make_directories(struct jit_support *jit, char base[PATH_MAX])
{
	const char *tmpdir_fault = resolve_tmpdir(base);
	struct error *err = tmpdir_fault && !realpath("/tmp", base)
				    ? error_errno(errno, "cannot find /tmp")
				    : make_outer_directory(&jit->outer, base);

	/* No other directory would cure a shortage of descriptors or memory. */
	if (err && (descriptors_ran_out(err->errnum) || err->errnum == ENOMEM))
		return err;
	if (err)
		return error_hint(err, "--jit needs a temporary directory, and TMPDIR %s",
				  tmpdir_fault ? tmpdir_fault : "names this one; choose another");
	TRY(tmpdir_create(&jit->inner, jit->outer.fd, S_ISVTX | 0733));
	buffer_printf(&jit->directory, "%s/%s/%s", base, jit->outer.name, jit->inner.name);
	return buffer_check(&jit->directory);
}

static struct error *prepare_command(struct jit_support *jit, const struct targets *targets,
				     const char *const *argv)
{
	char base[PATH_MAX];
	TRY(make_directories(jit, base));

	AUTO_BUFFER struct buffer shared = { 0 };
	buffer_printf(&shared, "%s/%s", base, jit->outer.name);
	struct jit_directories directories = { .output = buffer_text(&jit->directory),
					       .shared = buffer_text(&shared),
					       .shared_fd = jit->outer.fd };
	TRY(buffer_check(&shared));
	TRY(jit_env_init(&jit->env, jit->engine_states, &directories));

	/* With --system-wide, a process that cannot be examined may not be the command's. */
	struct jit_files assumed = { 0 };
	if (!targets->is_system_wide)
		TRY(jit_env_classify_command(&jit->env, argv, directories.output, &assumed));
	jit_cleanup_init(&jit->cleanup, directories.output, assumed);
	return NULL;
}

struct error *jit_support_init(struct jit_support *jit, const struct targets *targets,
			       const char *const *argv)
{
	for (size_t i = 0; i < JIT_ENGINE_COUNT; i++) {
		if (jit_engines[i]->create)
			TRY(jit_engines[i]->create(&jit->engine_states[i]));
	}
	return argv[0] ? prepare_command(jit, targets, argv) : NULL;
}

void jit_support_deinit(struct jit_support *jit)
{
	jit_cleanup_deinit(&jit->cleanup);
	tmpdir_remove(&jit->inner);
	tmpdir_remove(&jit->outer);
	jit_env_deinit(&jit->env);
	buffer_deinit(&jit->directory);
	for (size_t i = 0; i < JIT_ENGINE_COUNT; i++) {
		if (jit->engine_states[i])
			jit_engines[i]->destroy(TAKE(jit->engine_states[i]));
	}
}

struct error *jit_support_attach(struct jit_support *jit, const struct targets *targets,
				 const struct pipeline *pipeline)
{
	for (size_t i = 0; i < JIT_ENGINE_COUNT; i++) {
		if (jit_engines[i]->attach)
			TRY(jit_engines[i]->attach(jit->engine_states[i], targets, pipeline));
	}
	return NULL;
}

void jit_support_detach(struct jit_support *jit)
{
	for (size_t i = 0; i < JIT_ENGINE_COUNT; i++) {
		if (jit_engines[i]->detach && jit->engine_states[i])
			jit_engines[i]->detach(jit->engine_states[i]);
	}
}

struct error *jit_support_on_record(struct jit_support *jit, const struct record *record)
{
	for (size_t i = 0; i < JIT_ENGINE_COUNT; i++) {
		if (jit_engines[i]->on_record)
			TRY(jit_engines[i]->on_record(jit->engine_states[i], record));
	}
	if (record->type == RECORD_SAMPLE || !jit->cleanup.directory)
		return NULL;
	return jit_cleanup_on_record(&jit->cleanup, record);
}

static struct error *note_failures(const struct jit_engine *engine, void *state,
				   struct pipeline *pipeline)
{
	for (struct error *failure;
	     engine->next_failure && (failure = engine->next_failure(state));)
		TRY(pipeline_note_problem(pipeline, failure));
	return NULL;
}

struct error *jit_support_poll(struct jit_support *jit, struct pipeline *pipeline,
			       uint64_t flush_time)
{
	jit_cleanup_poll(&jit->cleanup, flush_time);
	for (size_t i = 0; i < JIT_ENGINE_COUNT; i++)
		TRY(note_failures(jit_engines[i], jit->engine_states[i], pipeline));
	return NULL;
}
