// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Shortens text to fit a line. Each function appends at most `room` terminal columns, and marks a
 * cut with "...". The text must have been through text_escape().
 */
#pragma once

#include "libbase/buffer.h"

/*
 * For a function's name. It keeps the function's own name as long as it can, and drops in turn:
 *
 *  1. the directories of a script's file, and then the file
 *  2. the modules in Rust's "<Type as Trait>"
 *  3. what brackets hold, from the deepest level outwards, and templates last
 *  4. the argument list, and suffixes such as "const" and ".isra.0"
 *  5. the return type and the namespaces, from the left
 */
void elide_name(const char *name, size_t room, struct buffer *out);

/* The same, but the function's own name stays whole, even if it needs more than `room`. */
void elide_around_name(const char *name, size_t room, struct buffer *out);

/* The length of "void " in "void f<int>(int)". Only the names of templates have a return type. */
size_t return_type_length(const char *name);

/* A path keeps its end. Any other text keeps its start and its end. */
void elide_text(const char *text, size_t room, struct buffer *out);

/* These cut off one end. */
void elide_start(const char *text, size_t room, struct buffer *out);
void elide_end(const char *text, size_t room, struct buffer *out);
