// SPDX-License-Identifier: GPL-3.0-or-later
#include "libmaps/kernel/recorded.h"

#include <string.h>

#include "libbase/text.h"
#include "libmaps/kernel/vmlinux.h"

#define OWN_PREFIX "[kernel.kallsyms"

void recorded_kernel_deinit(struct recorded_kernel *kernel)
{
	range_map_deinit(&kernel->own);
	range_map_deinit(&kernel->modules);
	kernel_destroy(TAKE(kernel->local));
}

struct error *recorded_kernel_map(struct recorded_kernel *kernel, const struct mmap_event *event)
{
	struct kernel_region region = {
		.start = event->start,
		.size = event->end.value - event->start.value,
		.build_id = event->file.build_id,
	};

	/* perf also maps the entry trampolines, which belong to the kernel. */
	if (text_starts_with(event->path, "__entry_"))
		return kernel_regions_add(
			&kernel->modules,
			&(struct kernel_region){ .start = region.start, .size = region.size },
			"[kernel]");
	if (!text_starts_with(event->path, OWN_PREFIX))
		return kernel_regions_add(&kernel->modules, &region, event->path);

	/*
	 * perf puts the address of the symbol that follows the bracket, such as `_text`, in the
	 * offset. If addresses were hidden, all fields are 0.
	 */
	if (text_ends_with(event->path, "]_text"))
		kernel->text.value = event->offset.value;
	if (!region.size)
		region.size = UINT64_MAX;
	return kernel_regions_add(&kernel->own, &region, "[kernel]");
}

struct error *recorded_kernel_apply(struct recorded_kernel *kernel,
				    const struct ksymbol_event *code)
{
	const struct kernel_region region = {
		.start = code->start,
		.size = code->size,
		.ksymbol_image = code->is_bpf ? "[bpf]" : "[kernel code]",
	};

	if (!code->is_unload)
		return kernel_regions_add(&kernel->modules, &region, code->name);
	return kernel_regions_erase(&kernel->modules, code->start, code->size);
}

struct error *recorded_kernel_is_local(struct recorded_kernel *kernel, bool *is_local)
{
	const struct range *own = range_map_find(&kernel->own, kernel->text);
	*is_local = false;
	if (!own || !kernel->text.value)
		return NULL;
	if (!kernel->local)
		TRY(kernel_create((struct kernel_paths){ 0 }, &kernel->local));

	/* Without a build id, compare the host, the release and the KASLR offset. */
	const struct build_id *id = &((const struct kernel_region *)own->value)->build_id;
	if (id->size)
		*is_local = memcmp(id->bytes, kernel_build_id(kernel->local)->bytes,
				   sizeof(id->bytes)) == 0;
	else
		*is_local = kernel->may_be_this_boot &&
			    kernel_text(kernel->local).value == kernel->text.value;
	return NULL;
}

static struct error *locate_in_core_kernel(struct recorded_kernel *kernel,
					   struct runtime_addr address,
					   struct kernel_location *location)
{
	bool is_local;

	if (kernel->text.value)
		location->address.value = address.value - kernel->text.value + KERNEL_TEXT_VADDR;
	TRY(recorded_kernel_is_local(kernel, &is_local));
	if (is_local)
		kernel_name_own_code(kernel->local, location);
	else
		kernel_location_set_cause(
			location, CAUSE_KERNEL_SYMBOLS_UNAVAILABLE,
			"the recording does not show that it is the kernel that runs here");
	return NULL;
}

struct error *recorded_kernel_locate(struct recorded_kernel *kernel, struct runtime_addr address,
				     struct kernel_location *location)
{
	const struct range *module = range_map_find(&kernel->modules, address);
	const struct range *range = module ? module : range_map_find(&kernel->own, address);
	*location = (struct kernel_location){ .address.value = address.value };
	if (!range)
		return NULL;

	const struct kernel_region *region = range->value;
	location->image = region->name;
	location->build_id = region->build_id;
	if (!module)
		return locate_in_core_kernel(kernel, address, location);

	location->is_module = strcmp(region->name, "[kernel]") != 0;
	if (region->ksymbol_image) {
		location->image = region->ksymbol_image;
		location->function = (struct image_function){ .name = region->name,
							      .start = { region->start.value },
							      .size = region->size };
	} else if (location->is_module) {
		location->address.value -= region->start.value;
		kernel_location_set_cause(location, CAUSE_KERNEL_SYMBOLS_UNAVAILABLE,
					  "the recording holds no symbols of modules");
	}
	return NULL;
}
