// SPDX-License-Identifier: GPL-3.0-or-later
/* Builds and prints JSON values. One that is NULL for lack of memory fails whatever takes it. */
#pragma once

#include <jansson.h>

#include "libbase/buffer.h"

/* Outside text, made safe. */
json_t *value_of_text(const char *text);

/* These three take over `value`. On failure, the first two drop the container and leave NULL. */
void value_set(json_t **object, const char *name, json_t *value);
void value_append(json_t **array, json_t *value);
void value_put(struct buffer *out, json_t *value);

/* Appends outside text as one string, made safe. */
void json_put_text(struct buffer *out, const char *text);
