// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/commands/oprofile_columns.h"

bool oprofile_columns_apply(const struct report_options *options)
{
	return options->selection.acts_as_oprofile && options->format == FORMAT_TEXT &&
	       options->lists_symbols && !options->by.count &&
	       (options->kind == VIEW_FLAT || options->kind == VIEW_CALLGRAPH);
}

/* Whether a row can be of an image that is not its application. */
static bool has_other_images(const struct dataset *data, bool lists_callers)
{
	const struct profile *profile = &data->profile;

	FOR_EACH(count, &data->counts) {
		string_id application = profile->tasks.items[(*count)->site.task].application;
		for (node_id node = (*count)->site.node; node;
		     node = lists_callers ? profile->nodes.items[node].caller : 0) {
			if (profile->images.items[profile_leaf(profile, node)->image].path !=
			    application)
				return true;
		}
	}
	return false;
}

struct key_list oprofile_columns_choose(const struct report_options *options,
					const struct dataset *const *sides, size_t count)
{
	bool shows_image = false;
	bool shows_application = false;

	for (size_t i = 0; i < count; i++) {
		shows_image |= has_other_images(sides[i], options->kind == VIEW_CALLGRAPH);
		shows_application |= dataset_has_several_applications(sides[i]);
	}

	/* Once applications are merged, only its image tells where a symbol is from. */
	bool is_merged = options->merges[MERGE_LIB];
	struct key_list keys = { 0 };
	if (shows_image || (shows_application && is_merged))
		key_list_add(&keys, KEY_IMAGE);
	if (shows_application && !is_merged)
		key_list_add(&keys, KEY_APPLICATION);
	key_list_add(&keys, KEY_SYMBOL);
	return keys;
}
