// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/data/call_site.h"

#include "libbase/text.h"
#include "report/data/wall_time.h"

static bool is_kernel(const struct profile_image *image)
{
	return image->kind == IMAGE_KERNEL || image->kind == IMAGE_MODULE;
}

static bool is_system_library(const struct profile *profile, const struct profile_image *image,
			      const struct profile_task *task)
{
	static const char *const directories[] = { "/lib/",	"/lib32/",     "/lib64/",
						   "/usr/lib/", "/usr/lib32/", "/usr/lib64/" };

	if (image->kind != IMAGE_FILE || image->path == task->application)
		return image->kind == IMAGE_VDSO;
	for (size_t i = 0; i < ARRAY_COUNT(directories); i++) {
		if (text_starts_with(profile_text(profile, image->path), directories[i]))
			return true;
	}
	return false;
}

struct call_site call_site_find(const struct profile *profile, const struct sample_key *site,
				image_id interpreter)
{
	const struct profile_task *task = &profile->tasks.items[site->task];
	node_id innermost_user = 0;
	node_id callee = 0;

	for (node_id node = site->node; node; node = profile->nodes.items[node].caller) {
		image_id id = profile_leaf(profile, node)->image;
		if (interpreter && id == interpreter)
			continue;
		const struct profile_image *image = &profile->images.items[id];
		if (!is_kernel(image)) {
			if (!is_system_library(profile, image, task))
				return (struct call_site){ node, callee };
			innermost_user = innermost_user ? innermost_user : node;
		}
		callee = is_kernel(image) ? 0 : node;
	}
	return (struct call_site){ innermost_user ? innermost_user : site->node, 0 };
}

/* This changes the keys of the counts, which is safe because nothing more is looked up in them. */
struct error *call_sites_charge_waits(struct dataset *data)
{
	if (!wall_time_is_recorded(data))
		return NULL;

	struct profile *profile;
	TRY(dataset_edit(data, PART_COUNTS, &profile));
	TRY_ALLOC(data->uncut_stacks = calloc(profile->counts.count + 1, sizeof(node_id)));
	FOR_EACH(count, &profile->counts) {
		data->uncut_stacks[table_index(&profile->counts, count)] = count->site.node;
		if (sample_is_waiting(&count->site))
			count->site.node = call_site_find(profile, &count->site, 0).caller;
	}
	return NULL;
}
