// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/debug/linkage.h"

#include "libbase/text.h"
#include "report/debug/binary.h"

void linkage_names_deinit(struct linkage_names *linkage)
{
	functions_deinit(&linkage->functions);
	string_pool_deinit(&linkage->names);
}

static struct error *rename_position(struct linkage_names *linkage, struct position *position)
{
	struct image_function found =
		functions_describe(&linkage->functions, position->symbol_address);
	if (!found.name || found.folded.count || !text_starts_with(found.name, "_Z"))
		return NULL;

	/* The copy may be a clone, such as ".isra.0", which the inlined code is not. */
	string_id id;
	TRY(string_pool_add_bytes(&linkage->names, found.name, strcspn(found.name, "."), &id));
	position->function = string_pool_text(&linkage->names, id);
	return NULL;
}

struct error *linkage_names_apply(struct linkage_names *linkage, const struct profile *profile,
				  image_id image, struct position_list *positions, size_t first)
{
	for (size_t i = first; i < positions->all.count; i++) {
		if (!positions->all.items[i].symbol_address.value)
			continue;
		if (!linkage->is_read)
			TRY(error_ignore_unless_oom(
				binary_read_image_symbols(profile, image, &linkage->functions)));
		linkage->is_read = true;
		TRY(rename_position(linkage, &positions->all.items[i]));
	}
	return NULL;
}
