// SPDX-License-Identifier: GPL-3.0-or-later
/* The environment that makes JIT engines publish their code, and which files they then write. */
#pragma once

#include "collector/jit/engine.h"

/* The collector's own environment is not changed, so the command of --on-rotate is unaffected. */
struct jit_env {
	struct buffer block;	    /* see variables.h */
	VECTOR(char *) environment; /* points into that, and ends with NULL */
};

/* `env` starts as all zeroes, and needs jit_env_deinit() after a failure too. */
MUST_CHECK struct error *jit_env_init(struct jit_env *env,
				      void *const engine_states[JIT_ENGINE_COUNT],
				      const struct jit_directories *directories);
void jit_env_deinit(struct jit_env *env);

/* Gives the files that the command `argv` will write only because of this environment. */
MUST_CHECK struct error *jit_env_classify_command(struct jit_env *env, const char *const *argv,
						  const char *directory, struct jit_files *files);

/* The same for any process, a descendant of the command or not. Keeps *files if it has ended. */
MUST_CHECK struct error *jit_env_classify_process(uint32_t tid, const char *directory,
						  struct jit_files *files);
