// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/symbolizer.h"

#include "collector/pipeline/jit_frames.h"
#include "libbase/text.h"
#include "libstack/runtimes/runtimes.h"

/* What a profile needs to know of an image, with its strings not yet interned. */
struct image_info {
	struct profile_image image;
	const char *path;
	struct cause cause;
	const char *local_path;
	const struct build_id *build_id;
};

void symbolizer_init(struct symbolizer *symbolizer, struct profile *profile,
		     struct code_cache *cache, struct kernel *kernel,
		     struct recorded_kernel *recorded_kernel)
{
	*symbolizer = (struct symbolizer){
		.profile = profile,
		.cache = cache,
		.kernel = kernel,
		.recorded_kernel = recorded_kernel,
	};
}

void symbolizer_deinit(struct symbolizer *symbolizer)
{
	table_deinit(&symbolizer->images);
}

void symbolizer_reset(struct symbolizer *symbolizer)
{
	table_clear(&symbolizer->images);
}

static struct error *define_image(struct profile *profile, struct image_info info, image_id *id)
{
	AUTO_BUFFER struct buffer hex = { 0 };
	if (info.build_id)
		text_put_hex(&hex, info.build_id->bytes, info.build_id->size);
	TRY(buffer_check(&hex));

	struct string_pool *strings = &profile->strings;
	TRY(string_pool_add(strings, info.path, &info.image.path));
	TRY(string_pool_add_bytes(strings, hex.bytes.items, hex.bytes.count, &info.image.build_id));
	TRY(profile_set_cause(profile, &info.image, info.cause));
	TRY(string_pool_add(strings, info.local_path, &info.image.local_path));
	return profile_define(&profile->images, &info.image, id);
}

static struct error *define_segments(struct profile *profile, const struct image *image,
				     image_id id)
{
	size_t count;
	const struct image_segment *segments = image_segments(image, &count);

	for (size_t i = 0; i < count; i++) {
		const struct profile_segment segment = {
			.offset = segments[i].offset,
			.address = segments[i].address,
			.size = segments[i].size,
			.image = id,
			.flags = segments[i].flags,
		};
		TRY_ALLOC(table_intern(&profile->segments, &segment));
	}
	return NULL;
}

/* Returns `path` itself, unless the mapping's image is only a member of that file. */
static const char *path_of_member(const struct mapping *mapping, const char *path,
				  struct buffer *storage)
{
	const struct buffer *name =
		mapping->image ? &image_file(mapping->image)->member_name : NULL;
	if (!name || !name->bytes.count || !path || !*path)
		return path;
	buffer_printf(storage, "%s" MEMBER_SEPARATOR "%s", path, (const char *)name->bytes.items);
	return buffer_text(storage);
}

/* Without `has_segments`, the image's addresses are file offsets, and `cause` says why. */
static struct error *define_file(struct profile *profile, const struct mapping *mapping,
				 struct cause cause, bool has_segments, image_id *id)
{
	struct image_info info = {
		.image.kind = mapping->kind == MAPPING_VDSO ? IMAGE_VDSO : IMAGE_FILE,
		.cause = cause,
		.build_id = &mapping->key.file.build_id,
	};
	AUTO_BUFFER struct buffer path = { 0 };
	AUTO_BUFFER struct buffer local_path = { 0 };
	info.path = path_of_member(mapping, mapping->path, &path);
	TRY(buffer_check(&path));
	if (!has_segments)
		return define_image(profile, info, id);

	const struct image_identity *identity = image_identity(mapping->image);
	info.local_path = path_of_member(mapping, mapping->local_path, &local_path);
	TRY(buffer_check(&local_path));
	info.build_id = &identity->build_id;
	info.image.size = identity->size;
	info.image.content_hash = identity->content_hash;
	info.image.symbols_hash = identity->symbols_hash;
	info.image.machine = image_machine(mapping->image);
	info.image.language = runtimes_probe_language(mapping->image);
	TRY(string_pool_add(&profile->strings, image_ada_units(mapping->image),
			    &info.image.ada_units));
	TRY(define_image(profile, info, id));
	return define_segments(profile, mapping->image, *id);
}

static struct error *image_of_mapping(struct symbolizer *symbolizer, const struct mapping *mapping,
				      image_id *id)
{
	struct mapping_image *known = table_intern(&symbolizer->images, &mapping->serial);
	TRY_ALLOC(known);
	if (!known->image)
		TRY(define_file(symbolizer->profile, mapping, image_cause(mapping->image), true,
				&known->image));
	*id = known->image;
	return NULL;
}

static struct error *define_symbol(struct profile *profile, const struct image_function *function,
				   struct profile_frame *frame)
{
	struct profile_symbol symbol = {
		.start = function->start,
		.size = function->size,
		.image = frame->image,
	};
	TRY(string_pool_add(&profile->strings, function->name, &symbol.name));
	TRY(profile_set_folded(profile, &symbol, function->folded.items, function->folded.count,
			       function->folded.total));
	return profile_define(&profile->symbols, &symbol, &frame->symbol);
}

static struct error *find_symbol(struct symbolizer *symbolizer,
				 const struct image_function *function, struct profile_frame *frame)
{
	uint64_t generation = symbolizer->cache->generation;
	size_t slot = XXH3_64bits(&function->start, sizeof(function->start)) %
		      ARRAY_COUNT(symbolizer->recent_symbols);
	struct recent_symbol *recent = &symbolizer->recent_symbols[slot];

	if (recent->start.value != function->start.value || recent->size != function->size ||
	    recent->image != frame->image || recent->generation != generation) {
		TRY(define_symbol(symbolizer->profile, function, frame));
		*recent = (struct recent_symbol){ function->start, function->size, generation,
						  frame->image, frame->symbol };
	}
	frame->symbol = recent->symbol;
	return NULL;
}

/* Why an address of the mapping could not be converted to one of its ELF file. */
static struct cause cause_of_raw_offset(const struct mapping *mapping)
{
	if (!mapping->image)
		return (struct cause){ mapping->problem ? CAUSE_FILE_UNAVAILABLE : CAUSE_NONE,
				       mapping->problem };
	if (!image_is_loaded(mapping->image))
		return (struct cause){ .code = CAUSE_STILL_LOADING };

	size_t count;
	image_segments(mapping->image, &count);
	return count ? (struct cause){ .code = CAUSE_OUTSIDE_SEGMENTS }
		     : image_cause(mapping->image);
}

static struct error *file_frame(struct symbolizer *symbolizer, struct code *code)
{
	const struct mapping *mapping = code->mapping;
	struct file_offset offset = mapping_file_offset(mapping, code->address);
	struct profile_frame frame = { .flags = code->flags };
	struct image_function function;

	if (!mapping->image || !image_is_loaded(mapping->image) ||
	    !image_elf_vaddr(mapping->image, offset, &frame.address)) {
		frame.address.value = offset.value;
		TRY(define_file(symbolizer->profile, mapping, cause_of_raw_offset(mapping), false,
				&frame.image));
	} else {
		TRY(image_of_mapping(symbolizer, mapping, &frame.image));
		if (image_find_function(mapping->image, frame.address, &function))
			TRY(find_symbol(symbolizer, &function, &frame));
	}
	return profile_define(&symbolizer->profile->frames, &frame, &code->frame);
}

static struct error *fileless_frame(struct profile *profile, struct image_info info,
				    struct runtime_addr address, uint32_t flags, frame_id *id)
{
	struct profile_frame frame = { .address.value = address.value, .flags = flags };
	TRY(define_image(profile, info, &frame.image));
	return profile_define(&profile->frames, &frame, id);
}

static struct image_info unknown_image(enum cause_code cause)
{
	return (struct image_info){ .image.kind = IMAGE_UNKNOWN,
				    .path = "[unknown]",
				    .cause.code = cause };
}

struct error *symbolizer_unmapped_frame(struct symbolizer *symbolizer, struct runtime_addr address,
					uint32_t flags, frame_id *frame)
{
	return fileless_frame(symbolizer->profile, unknown_image(CAUSE_NONE), address, flags,
			      frame);
}

struct error *symbolizer_no_stack_frame(struct symbolizer *symbolizer, frame_id *id)
{
	struct profile *profile = symbolizer->profile;
	struct image_info info = { .image.kind = IMAGE_NO_STACK, .path = NO_STACK_NAME };
	struct profile_symbol symbol = { 0 };

	TRY(define_image(profile, info, &symbol.image));
	TRY(string_pool_add(&profile->strings, NO_STACK_NAME, &symbol.name));

	struct profile_frame frame = { .image = symbol.image };
	TRY(profile_define(&profile->symbols, &symbol, &frame.symbol));
	return profile_define(&profile->frames, &frame, id);
}

static struct error *anonymous_frame(struct profile *profile, uint32_t pid, struct cause cause,
				     struct code *code)
{
	const struct image_info info = { .image = { .kind = IMAGE_ANON, .pid = pid },
					 .path = "[anon]",
					 .cause = cause };
	return fileless_frame(profile, info, code->address, code->flags, &code->frame);
}

struct error *symbolizer_jit_frame(struct symbolizer *symbolizer, uint32_t pid,
				   const struct jit *jit, struct code *code)
{
	const char *problem = jit && !code->jit_code ? jit_problem(jit, code->address) : NULL;
	if (problem)
		return anonymous_frame(symbolizer->profile, pid,
				       (struct cause){ .detail = problem }, code);

	const struct jit_location location = { pid, code->jit_code, code->address, code->flags };
	TRY(jit_frame_define(symbolizer->profile, symbolizer->cache->generation, location,
			     &code->frame));
	code_cache_add(symbolizer->cache, code_cache_jit_key(pid, code->jit_code), code);
	return NULL;
}

static struct error *described_frame(struct symbolizer *symbolizer, uint32_t pid, struct code *code)
{
	struct runtime_frame *frame = code->described.frame;

	if (frame->profile_generation != symbolizer->cache->generation) {
		struct runtime_frame marked = *frame;
		marked.load |= LOAD_FROM_RUNTIME;
		TRY(jit_frame_define_described(symbolizer->profile, pid, &marked,
					       &frame->profile_frame));
		frame->profile_generation = symbolizer->cache->generation;
	}
	code->frame = frame->profile_frame;
	return NULL;
}

struct error *symbolizer_user_frame(struct symbolizer *symbolizer, const struct process *process,
				    struct code *code)
{
	if (code->described.frame)
		return described_frame(symbolizer, process->pid, code);
	if (code->described.is_gone && !code->jit_code)
		return anonymous_frame(symbolizer->profile, process->pid,
				       (struct cause){ .code = CAUSE_JIT_GONE }, code);
	if (!code->mapping)
		return fileless_frame(
			symbolizer->profile,
			unknown_image(process->follows_gap ? CAUSE_MAPPINGS_LOST : CAUSE_NONE),
			code->address, code->flags, &code->frame);
	if (code_is_jit(code))
		return symbolizer_jit_frame(symbolizer, process->pid, process->jit, code);

	TRY(file_frame(symbolizer, code));
	if (!mapping_may_hold_jit_code(code->mapping) && !code_awaited_image(code))
		code_cache_add(symbolizer->cache, address_space_version(process->space), code);
	return NULL;
}

struct error *symbolizer_kernel_frame(struct symbolizer *symbolizer, struct runtime_addr address,
				      uint64_t time, uint32_t flags, frame_id *frame)
{
	struct code code = { .address = address, .flags = flags };
	if (code_cache_lookup(symbolizer->cache, CODE_CACHE_KERNEL, &code)) {
		*frame = code.frame;
		return NULL;
	}

	struct kernel_location location = { .image = "[kernel]", .address.value = address.value };
	if (symbolizer->recorded_kernel)
		TRY(recorded_kernel_locate(symbolizer->recorded_kernel, address, &location));
	else if (symbolizer->kernel)
		TRY(kernel_locate(symbolizer->kernel, address, time, &location));
	if (!location.image)
		return symbolizer_unmapped_frame(symbolizer, address, flags, frame);

	struct profile_frame found = { .address = location.address, .flags = flags };
	struct image_info info = {
		.image.kind = location.is_module ? IMAGE_MODULE : IMAGE_KERNEL,
		.path = location.image,
		.cause = { location.cause, location.problem },
		.build_id = &location.build_id,
	};
	TRY(define_image(symbolizer->profile, info, &found.image));
	if (location.function.size)
		TRY(define_symbol(symbolizer->profile, &location.function, &found));
	TRY(profile_define(&symbolizer->profile->frames, &found, frame));

	/* Other code may come to lie where a module is, or where nothing is known. */
	code.frame = *frame;
	if (!location.is_module && location.function.size)
		code_cache_add(symbolizer->cache, CODE_CACHE_KERNEL, &code);
	return NULL;
}
