// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * The properties that samples can be grouped by. A key's value is a number that stands for an
 * identity, not for a name: two images or functions with one name have two values.
 */
#pragma once

#include "report/data/dataset.h"

enum key {
	KEY_EVENT,
	KEY_PID,
	KEY_TID,
	KEY_COMM,
	KEY_CPU,
	KEY_CGROUP,
	KEY_STATE,	 /* enum run_state */
	KEY_APPLICATION, /* the string id of its path */
	KEY_IMAGE,	 /* an image id */
	KEY_SYMBOL,	 /* a function id */
	KEY_FUNCTION,	 /* a function id: the innermost, which may be inlined */
	KEY_LINE,	 /* a line id */
	KEY_ADDRESS,	 /* a frame id */
	KEY_TIME,	 /* an interval's id */
	KEY_CLOCK,	 /* the same, shown by the wall clock */
	KEY_SESSION,
	KEY_USER,
	KEY_PARENT_PID,
	KEY_PARENT_COMM,
	KEY_KINDS,
};

/* Distinct keys, in the order of their columns. All zeroes is empty. */
struct key_list {
	enum key items[KEY_KINDS];
	size_t count;
};

bool key_list_has(const struct key_list *list, enum key key);

/* Whether the key's values are function ids. */
static inline bool key_is_function(enum key key)
{
	return key == KEY_SYMBOL || key == KEY_FUNCTION;
}

static inline bool key_is_time(enum key key)
{
	return key == KEY_TIME || key == KEY_CLOCK;
}

/* Whether rows come in the order of time, and by weight only within an interval. */
static inline bool key_list_is_chronological(const struct key_list *list)
{
	return list->count && key_is_time(list->items[0]);
}

static inline bool key_list_has_function(const struct key_list *list)
{
	return key_list_has(list, KEY_SYMBOL) || key_list_has(list, KEY_FUNCTION);
}

/* Adds `key` unless it is there. */
void key_list_add(struct key_list *list, enum key key);

/* Adds the keys in the argument of --by, and has the selection keep apart what they need. */
MUST_CHECK struct error *key_list_parse(struct key_list *list, const char *text,
					struct selection *selection);

/* As in --by, JSON and CSV. */
const char *key_word(enum key key);

/* Stores the values of `keys`, and always the event's, in an array that goes by key. */
MUST_CHECK struct error *key_values(struct dataset *data, const struct key_list *keys,
				    const struct sample_key *site, uint32_t *values);

enum cell_kind {
	CELL_ABSENT, /* not known; `label` may still describe it */
	CELL_NUMBER,
	CELL_ADDRESS,
	CELL_DECIMAL, /* a number in `text`, which may have a fraction */
	CELL_TEXT,
};

/* A value, ready to be shown. Its strings last as long as the dataset. */
struct cell {
	enum cell_kind kind;
	uint64_t number;
	const char *text;   /* in full, for programs */
	const char *label;  /* for people; NULL for numbers and where there is nothing to say */
	const char *build;  /* tells apart images that share a path; else NULL */
	const char *within; /* the inlined function that a line is in; else NULL */
	uint32_t owner;	    /* the pid that tells apart images of generated code; else 0 */
	bool is_inlined;    /* of a function */
};

struct cell key_cell(const struct dataset *data, enum key key, uint32_t value);

/* The cell of KEY_STATE, which needs no dataset. */
struct cell state_cell(enum run_state state);

/* Orders two values by their labels, or as numbers. */
int key_compare(const struct dataset *data, enum key key, uint32_t a, uint32_t b);

/* A function's address, and after names_locate() the line where it begins. */
struct cell function_start_cell(const struct dataset *data, function_id id);
struct cell function_source_cell(const struct dataset *data, function_id id);

/* The text for formats that have no separate field for `owner`. It then includes the pid. */
static inline const char *cell_sole_text(struct cell cell)
{
	return cell.owner ? cell.label : cell.text;
}
