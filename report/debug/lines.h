// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Where a profile's frames are in the source, inlined calls included. An image's debug data is
 * opened when its first frame is asked for, and each distinct address is looked up once.
 */
#pragma once

#include "libsession/profile.h"
#include "report/debug/position.h"

static inline bool frame_is_interpreted(const struct profile_frame *frame)
{
	return frame->flags & FRAME_INTERPRETED;
}

/* All zeroes is valid for lines_deinit(). */
struct lines {
	const struct profile *profile;
	struct image_lines *images; /* by image id */
	TABLE(struct chain_key, struct resolved_location) locations;
	struct position_list positions; /* the chains of all locations, end to end */
};

/* Opens no file. The profile must gain no more definitions. */
MUST_CHECK struct error *lines_init(struct lines *lines, const struct profile *profile);
void lines_deinit(struct lines *lines);

/*
 * The chain is empty where there is no debug data, and in folded code. It lasts until the next
 * call; its strings last as long as `lines`. Fails only for lack of memory.
 */
MUST_CHECK struct error *lines_resolve(struct lines *lines, frame_id frame,
				       struct position_chain *chain);

/* The same for any link address of an image. Generated code has lines only in its frames. */
MUST_CHECK struct error *lines_resolve_address(struct lines *lines, image_id image,
					       struct elf_vaddr address,
					       struct position_chain *chain);

enum lines_state {
	LINES_UNTRIED, /* none of its frames was asked for, or it is not a file */
	LINES_READY,
	LINES_ABSENT,	    /* the binary is there, and has no debug data */
	LINES_UNIDENTIFIED, /* the session does not say which build it was */
	LINES_REFUSED,	    /* the binary is gone or has changed, or its debug data is damaged */
};

enum lines_state lines_state(const struct lines *lines, image_id image);

/* Why an image gave no lines, or NULL. The message is a clause that can follow "PATH: ". */
const struct error *lines_problem(const struct lines *lines, image_id image);

/* Fails with such a clause if a missing split unit has cost any frame its inlined calls. */
MUST_CHECK struct error *lines_check_inlines(const struct lines *lines, image_id image);
