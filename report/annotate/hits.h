// SPDX-License-Identifier: GPL-3.0-or-later
/* The selected samples by instruction and event, grouped by the function that holds them. */
#pragma once

#include "report/data/dataset.h"

struct hit {
	struct hit_key {
		frame_id frame;
		event_id event;
	} key;
	struct weight weight;
	struct elf_vaddr address;
	function_id function;
	uint32_t file; /* `file` and `line` are set by callers that group hits by line */
	uint32_t line;
};

/* A slice of a sorted array of hits. */
struct hits {
	const struct hit *items;
	size_t count;
};

struct hit_list {
	VECTOR(struct hit) all;
};

struct hotspot {
	function_id function;
	image_id image;
	bool is_interpreted; /* throughout, so that it has no machine code */
	struct hits hits;    /* by address */
	double percent;	     /* as from hotspots_percent() */
};

/* Starts as all zeroes. */
struct hotspots {
	struct hit_list hits;
	VECTOR(struct hotspot) functions; /* the hottest first */
	VECTOR(struct hit) event_totals;  /* one for each selected event, by rising id */
};

/* What the hits are for, which decides a sample's frame and function. */
enum hit_use {
	HITS_FOR_SOURCE,   /* the frame of interpreted_line_frame(), and a function that is shown */
	HITS_FOR_ASSEMBLY, /* the leaf's symbol, unless interpreted functions were selected */
};

MUST_CHECK struct error *hotspots_gather(struct hotspots *hotspots, struct dataset *data,
					 enum hit_use use);
void hotspots_deinit(struct hotspots *hotspots);

/* Whether any function is not interpreted. */
bool hotspots_have_code(const struct hotspots *hotspots);

/* The largest share that the hits have of any one event. */
double hotspots_percent(const struct hotspots *hotspots, struct hits hits);

struct weight hits_weight(struct hits hits, event_id event);

typedef int hit_order(const void *left, const void *right);

/* Removes and returns the leading hits that `order` finds equal to `like`. */
struct hits hits_take(struct hits *rest, const struct hit *like, hit_order *order);

hit_order hit_by_address;
hit_order hit_by_function;
hit_order hit_by_file;
hit_order hit_by_line; /* by file first */

static inline struct hits hit_list_view(const struct hit_list *list)
{
	return (struct hits){ list->all.items, list->all.count };
}
