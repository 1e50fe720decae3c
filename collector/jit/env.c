// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/jit/env.h"

#include <string.h>
#include <unistd.h>

#include "libbase/file.h"
#include "libmaps/procfs.h"

/* Distinguishes the command's descendants from other processes. */
#define MARK "HOTBIN_JIT_DIR"

struct error *jit_env_init(struct jit_env *env, void *const engine_states[JIT_ENGINE_COUNT],
			   const struct jit_directories *directories)
{
	struct buffer *block = &env->block;
	variables_set(block, MARK, directories->output);
	for (size_t i = 0; i < JIT_ENGINE_COUNT; i++)
		TRY(jit_engines[i]->set_variables(engine_states[i], directories, block));

	for (char **variable = environ; *variable; variable++) {
		if (!*variables_find(block, *variable))
			buffer_put(block, *variable, strlen(*variable) + 1);
	}
	char *start = buffer_text(block);
	TRY(buffer_check(block));

	for (char *at = start; at < start + block->bytes.count; at += strlen(at) + 1)
		TRY(vector_push(&env->environment, at));
	return vector_push(&env->environment, NULL);
}

void jit_env_deinit(struct jit_env *env)
{
	vector_deinit(&env->environment);
	buffer_deinit(&env->block);
}

static struct error *classify(struct buffer *words, struct buffer *variables, const char *directory,
			      struct jit_files *files)
{
	*files = (struct jit_files){ 0 };
	if (strcmp(variables_find(variables, MARK), directory) != 0)
		return buffer_check(variables);

	FOR_EACH(byte, &words->bytes) {
		if (!*byte)
			*byte = ' ';
	}
	const char *command = buffer_text(words);
	TRY(buffer_check(words));
	for (size_t i = 0; i < JIT_ENGINE_COUNT; i++) {
		if (jit_engines[i]->classify)
			TRY(jit_engines[i]->classify(variables, command, &files->by_engine[i]));
	}
	return NULL;
}

struct error *jit_env_classify_command(struct jit_env *env, const char *const *argv,
				       const char *directory, struct jit_files *files)
{
	AUTO_BUFFER struct buffer words = { 0 };
	for (; *argv; argv++)
		buffer_printf(&words, "%s ", *argv);
	return classify(&words, &env->block, directory, files);
}

struct error *jit_env_classify_process(uint32_t tid, const char *directory, struct jit_files *files)
{
	AUTO_BUFFER struct buffer words = { 0 };
	AUTO_BUFFER struct buffer variables = { 0 };
	char path[PROCFS_PATH_SIZE];

	struct error *err = file_read_whole(procfs_path(path, tid, "environ"), 8 * MIB, &variables);
	if (!err)
		err = file_read_whole(procfs_path(path, tid, "cmdline"), 8 * MIB, &words);
	if (err || !words.bytes.count)
		return error_ignore_unless_oom(err);
	return classify(&words, &variables, directory, files);
}
