// SPDX-License-Identifier: GPL-3.0-or-later
/* Finds the line that each hit of a source listing counts on, or the reason why it has none. */
#include <errno.h>

#include "report/annotate/listing.h"
#include "report/data/interpreted.h"

static struct error *try_image(struct listing *listing, image_id id,
			       const struct source_image **result)
{
	struct source_image *image = table_intern(&listing->source_images, &id);
	TRY_ALLOC(image);
	if (!image->is_tried) {
		CLEANUP(code_close) struct code code = CODE_NONE;
		image->problem = listing_open_code(listing, &code, id);
		image->build_time = code.build_time;
		image->is_tried = true;
	}
	*result = image;
	return NULL;
}

static struct error *omit_for(struct listing *listing, struct hits hits, image_id image,
			      const struct error *problem)
{
	const struct dataset *data = listing->data;

	if (problem->kind != ERROR_NO_MEMORY && interpreted_is_runtime_image(data, image) &&
	    lines_state(&data->names.lines, image) == LINES_ABSENT)
		return listing_omit(listing, hits, OUTSIDE_INTERPRETED_CODE);
	return listing_omit_for(listing, hits, image, problem);
}

struct error *listing_charge_hit(struct listing *listing, image_id image, struct hit *hit,
				 struct position_chain *outwards)
{
	struct names *names = &listing->data->names;
	struct hits alone = { hit, 1 };
	const struct source_image *state;
	struct position_chain chain;

	*outwards = (struct position_chain){ 0 };
	TRY(try_image(listing, image, &state));

	/* Even for an image with a problem, this finds out whether it only lacks debug data. */
	TRY(names_positions(names, hit->key.frame, &chain));
	if (state->problem)
		return omit_for(listing, alone, image, state->problem);
	if (names_function(names, hit->function)->spellings)
		return listing_omit(
			listing, alone,
			"%s: several functions share their code, so it has no one source line",
			listing_image_path(listing, image));
	const struct error *problem = lines_problem(&names->lines, image);
	if (problem)
		return omit_for(listing, alone, image, problem);

	const struct position *own;
	TRY(charged_position(names, &listing->sources, listing->request->charge, chain, &own));
	if (!own)
		return listing_omit(listing, alone, "%s: no line is known for their code",
				    listing_image_path(listing, image));
	hit->line = own->line;
	TRY(sources_find(&listing->sources, own->file, &hit->file));

	struct source_file *file = sources_file(&listing->sources, hit->file);
	if (listing_matches_file(listing, file->path))
		source_check_age(file, names->profile, image, state->build_time);
	*outwards = (struct position_chain){ own, (size_t)(chain.items + chain.count - own) };
	return NULL;
}

struct error *listing_omit_unread(struct listing *listing, struct hits hits,
				  const struct source_file *file)
{
	if (!source_names_file(file->path))
		return listing_omit(listing, hits, "%s: it is not a file", file->path);
	return listing_omit(listing, hits, "%s: %s%s", file->path, strerror(file->errnum),
			    file->errnum == ENOENT ? "; --search-dirs can say where it is" : "");
}
