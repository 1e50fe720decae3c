// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Requests from a process that has dropped root's privileges to its broker, a child that kept them.
 * report/debug/sandbox.h starts the broker and states what it grants.
 *
 * Like the credentials, the connection belongs to the whole process: it replaces standard input,
 * which an untrusted parser should not have anyway. Only one thread may use it.
 */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "libbase/error.h"

enum broker_operation {
	/* Reading */
	BROKER_OPEN,	     /* `name`, under `root` unless that is empty -> descriptor */
	BROKER_REOPEN,	     /* O_PATH descriptor -> descriptor */
	BROKER_REAL_PATH,    /* `name` -> text */
	BROKER_FETCH_DEBUG,  /* build id in `name` -> path in debuginfod's cache, or "" */
	BROKER_FETCH_BINARY, /* the same */

	/* The output file */
	BROKER_OUTPUT_OPEN,    /* -> descriptor, or none if it is to be written in place */
	BROKER_OUTPUT_CREATE,  /* -> descriptor of the emptied file */
	BROKER_OUTPUT_PUBLISH, /* descriptor of the anonymous file */

	/* The output directory */
	BROKER_DIRECTORY_OPEN,
	BROKER_DIRECTORY_ADD, /* `name`, and a descriptor with the content */
	BROKER_OPEN_SESSION,  /* `name` -> descriptor of a session that is to be archived */
};

struct broker_request {
	enum broker_operation operation;
	const char *name; /* these two may be NULL when calling, and are never NULL when serving */
	const char *root;
	int fd; /* borrowed; -1 for none */
};

struct broker_reply {
	int fd; /* -1 for none */
	char text[PATH_MAX];
};

/* Serves one untrusted request. `reply` starts with no descriptor and no text. */
typedef struct error *broker_handler(void *context, const struct broker_request *request,
				     struct broker_reply *reply);

/*
 * Forks a broker, which stands idle until `connection` is given to broker_connect() or
 * broker_dismiss(). The standard streams must be reserved (libbase/descriptors.h).
 */
MUST_CHECK struct error *broker_start(broker_handler *handle, void *context, int *connection);

/* Takes the connection as the process's own. The caller should drop its privileges next. */
MUST_CHECK struct error *broker_connect(int *connection);

/* Ends the broker at the other end, and waits for it. The descriptor stays open. */
void broker_dismiss(int connection);

/* Whether the process is connected to a broker. */
bool broker_is_running(void);

/* Dismisses the connected broker, if there is one. */
void broker_stop(void);

/* Returns the handler's error. The caller owns the descriptor in `reply`. */
MUST_CHECK struct error *broker_call(struct broker_request request, struct broker_reply *reply);

/* For a request that gives a descriptor. Returns -1 and sets errno on failure. */
int broker_open(struct broker_request request);

/* Whether the last system call was denied permission, and a broker can be asked. Keeps errno. */
bool broker_can_retry(void);
