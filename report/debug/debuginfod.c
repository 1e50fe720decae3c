// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/debuginfod.h"

#include <dlfcn.h>
#include <string.h>

#include "libbase/broker.h"
#include "libbase/file.h"

/* Declarations from libdebuginfod's stable ABI, so that the build does not need its headers. */
struct client;
typedef struct client *begin_function(void);
typedef int find_function(struct client *client, const char *build_id, int size, char **path);
typedef void end_function(struct client *client);

/* The cache is in root's home, so the broker does the download. */
static struct error *fetch_by_broker(enum broker_operation operation, const char *build_id,
				     struct buffer *path)
{
	struct broker_reply reply;
	TRY(broker_call((struct broker_request){ operation, .name = build_id, .fd = -1 }, &reply));
	buffer_put_text(path, reply.text);
	return buffer_check(path);
}

static bool has_servers(void)
{
	const char *servers = secure_getenv("DEBUGINFOD_URLS");
	return servers && *servers;
}

/* Linking it would slow every start. It stays loaded, for the next file. */
static void *open_library(void)
{
	return dlopen("libdebuginfod.so.1", RTLD_LAZY | RTLD_NODELETE);
}

bool debuginfod_lacks_library(void)
{
	if (!has_servers())
		return false;

	void *library = open_library();
	if (library)
		dlclose(library);
	return !library;
}

static struct error *fetch(enum broker_operation operation, const char *function,
			   const char *build_id, struct buffer *path)
{
	if (!has_servers() || !*build_id || build_id[strspn(build_id, "0123456789abcdef")])
		return NULL;

	if (broker_is_running())
		return fetch_by_broker(operation, build_id, path);

	void *library = open_library();
	if (!library)
		return NULL;
	begin_function *begin = (begin_function *)dlsym(library, "debuginfod_begin");
	find_function *find = (find_function *)dlsym(library, function);
	end_function *end = (end_function *)dlsym(library, "debuginfod_end");

	struct client *client = begin && find && end ? begin() : NULL;
	if (client) {
		AUTO_FREE char *cached = NULL;
		AUTO_CLOSE int fd = find(client, build_id, 0, &cached); /* size 0 means hex */
		if (fd >= 0 && cached)
			buffer_put_text(path, cached);
		end(client);
	}
	dlclose(library);
	return buffer_check(path);
}

struct error *debuginfod_fetch_debug(const char *build_id, struct buffer *path)
{
	return fetch(BROKER_FETCH_DEBUG, "debuginfod_find_debuginfo", build_id, path);
}

struct error *debuginfod_fetch_binary(const char *build_id, struct buffer *path)
{
	return fetch(BROKER_FETCH_BINARY, "debuginfod_find_executable", build_id, path);
}
