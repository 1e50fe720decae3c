// SPDX-License-Identifier: GPL-3.0-or-later
#include "libbase/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static const struct error no_memory = {
	.kind = ERROR_NO_MEMORY,
	.errnum = ENOMEM,
	.message = "out of memory",
};

struct error *error_no_memory(void)
{
	/* Nothing writes to an error of this kind. */
	return (struct error *)&no_memory;
}

/* Returns the formatted text, followed by ": cause" if there is one. */
PRINTF_LIKE(2, 0) static char *compose(const char *cause, const char *format, va_list args)
{
	char *text;
	if (vasprintf(&text, format, args) < 0)
		return NULL;
	if (!cause)
		return text;

	char *joined;
	int length = asprintf(&joined, "%s: %s", text, cause);
	free(text);
	return length < 0 ? NULL : joined;
}

static struct error *create(enum error_kind kind, int errnum, char *message)
{
	struct error *err = message ? malloc(sizeof(*err)) : NULL;
	if (!err) {
		free(message);
		return error_no_memory();
	}
	*err = (struct error){ .kind = kind, .errnum = errnum, .message = message };
	return err;
}

#define COMPOSE(cause, format)                               \
	({                                                   \
		va_list args_;                               \
		va_start(args_, format);                     \
		char *text_ = compose(cause, format, args_); \
		va_end(args_);                               \
		text_;                                       \
	})

struct error *error_new(const char *format, ...)
{
	return create(ERROR_FAILURE, 0, COMPOSE(NULL, format));
}

struct error *error_usage(const char *format, ...)
{
	return create(ERROR_USAGE, 0, COMPOSE(NULL, format));
}

struct error *error_errno(int errnum, const char *format, ...)
{
	char scratch[128];
	const char *cause = strerror_r(errnum, scratch, sizeof(scratch));
	return create(ERROR_FAILURE, errnum, COMPOSE(cause, format));
}

static void replace(char **text, char *with)
{
	if (with) {
		free(*text);
		*text = with;
	}
}

struct error *error_context(struct error *err, const char *format, ...)
{
	if (err && err != &no_memory)
		replace(&err->message, COMPOSE(err->message, format));
	return err;
}

struct error *error_hint(struct error *err, const char *format, ...)
{
	if (err && err != &no_memory)
		replace(&err->hint, COMPOSE(NULL, format));
	return err;
}

void error_destroy(struct error *err)
{
	if (!err || err == &no_memory)
		return;
	free(err->message);
	free(err->hint);
	free(err);
}

struct error *error_ignore_unless_oom(struct error *err)
{
	if (err == &no_memory)
		return err;
	error_destroy(err);
	return NULL;
}

struct error *error_first(struct error *first, struct error *second)
{
	if (!first)
		return second;
	error_destroy(second);
	return first;
}
