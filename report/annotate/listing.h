// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Listings, in opannotate's layouts or for a terminal. Every selected sample is either in the
 * margin of one line, or among the omissions with its reason.
 */
#pragma once

#include "report/annotate/decoder.h"
#include "report/annotate/hit_lines.h"
#include "report/formats/output.h"

struct listing_request {
	const char *title; /* the command line */
	bool shows_source;
	bool shows_assembly;
	bool is_intel;
	enum inline_charge charge;
	double threshold;
	const char *output_directory; /* NULL for stdout */
	struct source_search search;
	struct string_pool included_files;
	struct string_pool excluded_files;
};

/* What opening an image for a source listing found. */
struct source_image {
	image_id id;
	bool is_tried;
	uint64_t build_time; /* as in struct code */
	struct error *problem;
};

/* Starts as all zeroes, but for `request`, `data`, and what `sources` needs. */
struct listing {
	const struct listing_request *request;
	struct dataset *data;
	struct hotspots hotspots;
	struct sources sources;

	bool has_header; /* on stdout */
	struct string_pool reasons;
	TABLE(string_id, struct omission) omissions;
	TABLE(image_id, struct source_image) source_images;
	const char *changed_image; /* an image that changed since recording, or NULL */
};

void listing_deinit(struct listing *listing);

/*
 * Call hotspots_gather() first. If both are requested, call both: list_assembly() interleaves
 * source lines, and list_source() takes only the interpreted functions, which have no instructions.
 */
MUST_CHECK struct error *list_source(struct listing *listing, struct output *output);
MUST_CHECK struct error *list_assembly(struct listing *listing, struct output *output);

/* Takes the place of both. */
MUST_CHECK struct error *list_on_terminal(struct listing *listing, struct output *output);

/*
 * Prints on stderr why samples were not annotated. Fails if none was annotated, or if a binary has
 * changed.
 */
MUST_CHECK struct error *listing_report_omissions(struct listing *listing);

/* The rest is internal to the layouts. */

#define OMITTED_BY_FILE "left out by --include-file or --exclude-file"
#define OMITTED_BY_THRESHOLD "below the --threshold"
#define OMITTED_BEYOND_END "%s: it ends before their lines"
#define OMITTED_AS_INTERPRETED \
	"interpreted functions have no machine code; --source shows their lines"

#define WAIT_NOTE "A wait counts where the program called the system's libraries or the kernel"

/* Every listing's header contains this, so it identifies a file as an earlier listing. */
#define LISTING_SIGNATURE "\n * \n * Interpretation of command line:\n"

MUST_CHECK PRINTF_LIKE(3, 4) struct error *listing_omit(struct listing *listing, struct hits hits,
							const char *reason, ...);

/* Records hits as not annotated because of `problem` with their image. */
MUST_CHECK struct error *listing_omit_for(struct listing *listing, struct hits hits, image_id image,
					  const struct error *problem);

/* Records hits as not annotated because their source file cannot be read. */
MUST_CHECK struct error *listing_omit_unread(struct listing *listing, struct hits hits,
					     const struct source_file *file);

/*
 * Sets a hit's `file` and `line`. `outwards` is that position and the calls that it was inlined
 * through, as from names_positions(). It is empty if the hit was recorded as omitted instead.
 */
MUST_CHECK struct error *listing_charge_hit(struct listing *listing, image_id image,
					    struct hit *hit, struct position_chain *outwards);

/* Like decoder_open(), and notes a binary that has changed. Reads the lines if they are shown. */
MUST_CHECK struct error *listing_open_decoder(struct listing *listing, struct decoder *decoder,
					      image_id image);

/* Like decoder_load(). A function that cannot or should not be listed is recorded as omitted. */
MUST_CHECK struct error *listing_load_function(struct listing *listing, struct decoder *decoder,
					       const struct hotspot *hotspot, bool *is_listed);

/* Call it after the last instruction. It records the hits that none of them took as omitted. */
MUST_CHECK struct error *listing_finish_function(struct listing *listing,
						 const struct decoder *decoder);

/* Like code_open(), and notes a binary that has changed. */
MUST_CHECK struct error *listing_open_code(struct listing *listing, struct code *code,
					   image_id image);

const char *listing_image_path(const struct listing *listing, image_id image);
bool listing_matches_file(const struct listing *listing, const char *path);

void listing_put_header(struct buffer *out, const struct listing *listing);

/* Writes the header, unless `output` has it already. */
void listing_start_output(struct listing *listing, struct output *output);

/* Each event's samples and percentage, or blanks where there are no hits. Ends with a space. */
void listing_put_counts(struct buffer *out, const struct listing *listing, struct hits hits);
void listing_put_margin(struct buffer *out, const struct listing *listing, struct hits hits);

/* A comment with the name of the hits' function, and their sum. */
void listing_put_total(struct buffer *out, const struct listing *listing, struct hits hits);
