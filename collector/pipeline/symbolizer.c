// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/symbolizer.h"

#include "libbase/text.h"
#include "libstack/fallback.h"
#include "libstack/jit_rows.h"

/* The warm path is one look-up in a cache, with this many bits to its index. */
enum {
	FLAT_CACHE_BITS = 14,
	STACK_CACHE_BITS = 15
};

#define KERNEL_SPACE UINT64_MAX
#define JIT_SPACE (UINT64_C(1) << 63)

struct frame_cache_entry {
	uint64_t space; /* an address space's version, KERNEL_SPACE, or a load of generated code */
	struct runtime_addr address;
	uint32_t flags;
	frame_id frame; /* 0 in a free slot */
	const struct cfi_row *row;
};

/* What a profile needs to know of an image, with its strings not yet interned. */
struct image_facts {
	struct profile_image image;
	const char *path;
	const char *problem;
	const char *local_path;
	const struct build_id *build_id;
};

struct error *symbolizer_init(struct symbolizer *symbolizer, struct profile *profile,
			      struct kernel *kernel, bool wants_rules)
{
	*symbolizer = (struct symbolizer){
		.profile = profile,
		.kernel = kernel,
		.generation = 1,
		.wants_rules = wants_rules,
		.index_bits = wants_rules ? STACK_CACHE_BITS : FLAT_CACHE_BITS,
	};
	symbolizer->cache = calloc((size_t)1 << symbolizer->index_bits, sizeof(*symbolizer->cache));
	TRY_ALLOC(symbolizer->cache);
	return NULL;
}

void symbolizer_deinit(struct symbolizer *symbolizer)
{
	free(TAKE(symbolizer->cache));
	table_deinit(&symbolizer->mappings);
	row_set_deinit(&symbolizer->jit_rows);
}

void symbolizer_trim(struct symbolizer *symbolizer)
{
	table_clear(&symbolizer->mappings);
}

void symbolizer_reset(struct symbolizer *symbolizer)
{
	symbolizer_trim(symbolizer);
	row_set_deinit(&symbolizer->jit_rows);
	symbolizer->generation++;
	memset(symbolizer->cache, 0, sizeof(*symbolizer->cache) << symbolizer->index_bits);
}

static bool holds(const struct frame_cache_entry *slot, uint64_t space, struct runtime_addr address,
		  uint32_t flags)
{
	return slot->address.value == address.value && slot->space == space && slot->flags == flags;
}

/*
 * The slot for an address. Its `frame` is 0 unless it holds the answer already. Slots come in
 * pairs, and a newcomer gets the second, so that a leaf that is seen once does not displace a busy
 * caller.
 */
static inline struct frame_cache_entry *cache_lookup(struct symbolizer *symbolizer, uint64_t space,
						     struct runtime_addr address, uint32_t flags)
{
	const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t hash = (address.value + space * golden_ratio) * golden_ratio;
	struct frame_cache_entry *pair =
		&symbolizer->cache[hash >> (65 - symbolizer->index_bits) << 1];

	if (holds(&pair[0], space, address, flags))
		return &pair[0];
	if (!holds(&pair[1], space, address, flags)) {
		pair[1] = (struct frame_cache_entry){ .space = space,
						      .address = address,
						      .flags = flags };
		return &pair[1];
	}

	struct frame_cache_entry promoted = pair[1];
	pair[1] = pair[0];
	pair[0] = promoted;
	return &pair[0];
}

static struct error *define_image(struct profile *profile, struct image_facts facts, image_id *id)
{
	AUTO_BUFFER struct buffer hex = { 0 };
	if (facts.build_id)
		text_put_hex(&hex, facts.build_id->bytes, facts.build_id->size);
	TRY(buffer_check(&hex));

	struct string_pool *strings = &profile->strings;
	TRY(string_pool_add(strings, facts.path, &facts.image.path));
	TRY(string_pool_add_bytes(strings, hex.bytes.items, hex.bytes.count,
				  &facts.image.build_id));
	TRY(string_pool_add(strings, facts.problem, &facts.image.problem));
	TRY(string_pool_add(strings, facts.local_path, &facts.image.local_path));
	return profile_define(&profile->images, &facts.image, id);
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

/* Without `has_segments`, the image's addresses are file offsets, and `problem` says why. */
static struct error *define_file(struct profile *profile, const struct mapping *mapping,
				 const char *problem, bool has_segments, image_id *id)
{
	struct image_facts facts = {
		.image.kind = mapping->kind == MAPPING_VDSO ? IMAGE_VDSO : IMAGE_FILE,
		.path = mapping->path,
		.problem = problem,
		.build_id = &mapping->key.file.build_id,
	};
	if (!has_segments)
		return define_image(profile, facts, id);

	const struct image_identity *identity = image_identity(mapping->image);
	facts.local_path = mapping->local_path;
	facts.build_id = &identity->build_id;
	facts.image.size = identity->size;
	facts.image.content_hash = identity->content_hash;
	facts.image.symbols_hash = identity->symbols_hash;
	facts.image.machine = image_machine(mapping->image);
	facts.image.language = image_is_go(mapping->image) ? LANGUAGE_GO : LANGUAGE_OTHER;
	TRY(define_image(profile, facts, id));
	return define_segments(profile, mapping->image, *id);
}

static struct error *image_of_mapping(struct symbolizer *symbolizer, const struct mapping *mapping,
				      image_id *id)
{
	struct named_mapping *named = table_intern(&symbolizer->mappings, &mapping->serial);
	TRY_ALLOC(named);
	if (!named->image) {
		TRY(image_load(mapping->image));
		if (!symbolizer->wants_rules)
			image_close_file(mapping->image);
		TRY(define_file(symbolizer->profile, mapping, image_problem(mapping->image), true,
				&named->image));
	}
	*id = named->image;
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

static struct error *place_in_file(struct symbolizer *symbolizer, const struct mapping *mapping,
				   struct runtime_addr address, struct profile_frame *frame,
				   const struct cfi_row **row)
{
	struct file_offset offset = mapping_file_offset(mapping, address);
	if (!mapping->image || !image_elf_vaddr(mapping->image, offset, &frame->address)) {
		const char *problem =
			mapping->image ? "code ran outside the file's segments" : mapping->problem;
		frame->address.value = offset.value;
		*row = &row_frame_pointer;
		return define_file(symbolizer->profile, mapping, problem, false, &frame->image);
	}

	struct image_function function;
	TRY(image_of_mapping(symbolizer, mapping, &frame->image));
	if (symbolizer->wants_rules)
		TRY(image_find_row(mapping->image, frame->address, frame->flags & FRAME_CALLER,
				   row));
	if (!image_find_function(mapping->image, frame->address, &function))
		return NULL;
	return define_symbol(symbolizer->profile, &function, frame);
}

static struct error *fileless_frame(struct profile *profile, struct image_facts facts,
				    struct runtime_addr address, uint32_t flags, frame_id *id)
{
	struct profile_frame frame = { .address.value = address.value, .flags = flags };
	TRY(define_image(profile, facts, &frame.image));
	return profile_define(&profile->frames, &frame, id);
}

struct error *symbolizer_unmapped_frame(struct symbolizer *symbolizer, struct runtime_addr address,
					uint32_t flags, frame_id *frame)
{
	struct image_facts facts = { .image.kind = IMAGE_UNKNOWN, .path = "[unknown]" };
	return fileless_frame(symbolizer->profile, facts, address, flags, frame);
}

static struct error *frame_after_gap(struct symbolizer *symbolizer, struct runtime_addr address,
				     uint32_t flags, frame_id *frame)
{
	struct image_facts facts = {
		.image.kind = IMAGE_UNKNOWN,
		.path = "[unknown]",
		.problem = "mapping records were lost, so what was mapped at the time is not known",
	};
	return fileless_frame(symbolizer->profile, facts, address, flags, frame);
}

struct error *symbolizer_jit_frame(struct symbolizer *symbolizer, struct jit_location place,
				   struct user_frame *found)
{
	if (!place.code && place.problem) {
		struct image_facts facts = { .image = { .kind = IMAGE_ANON, .pid = place.pid },
					     .path = "[anon]",
					     .problem = place.problem };
		*found = (struct user_frame){ .row = &row_frame_pointer };
		return fileless_frame(symbolizer->profile, facts, place.address, place.flags,
				      &found->frame);
	}

	/* Remembered by its load, not its address space: a child shares that, but not the names. */
	struct jit_code *code = place.code;
	if (code && code->profile_generation != symbolizer->generation)
		TRY(jit_frame_define(symbolizer->profile, symbolizer->generation, place,
				     &found->frame));

	uint64_t load = code ? code->profile_symbol : (uint64_t)place.pid << 32;
	struct frame_cache_entry *slot =
		cache_lookup(symbolizer, JIT_SPACE | load, place.address, place.flags);
	if (!slot->frame) {
		slot->row = &row_frame_pointer;
		if (code && symbolizer->wants_rules)
			TRY(jit_find_row(&symbolizer->jit_rows, code, place.address,
					 place.flags & FRAME_CALLER, &slot->row));
		TRY(jit_frame_define(symbolizer->profile, symbolizer->generation, place,
				     &slot->frame));
	}
	*found = (struct user_frame){ .frame = slot->frame, .row = slot->row };
	return NULL;
}

static struct error *place_outside_images(struct symbolizer *symbolizer,
					  const struct process *process,
					  const struct mapping *mapping, struct jit_location place,
					  struct user_frame *found)
{
	struct jit_lookup answer = process->jit
					   ? jit_find(process->jit, place.address, symbolizer->time)
					   : (struct jit_lookup){ .is_final = true };

	place.code = answer.code;
	place.problem = process->jit ? jit_problem(process->jit) : NULL;
	if (answer.code || mapping->kind == MAPPING_ANONYMOUS) {
		symbolizer->is_provisional |= !answer.is_final;
		TRY(symbolizer_jit_frame(symbolizer, place, found));
		found->is_provisional = !answer.is_final;

		/* There the register still leads to some outer frame, past all the Java callers. */
		if (jit_omits_frame_pointers(process->jit, process->is_frameless_jvm))
			found->row = &row_jit_cannot_unwind;
		return NULL;
	}

	struct profile_frame frame = { .flags = place.flags };
	TRY(place_in_file(symbolizer, mapping, place.address, &frame, &found->row));
	return profile_define(&symbolizer->profile->frames, &frame, &found->frame);
}

__attribute__((noinline)) static struct error *learn_user_frame(struct symbolizer *symbolizer,
								const struct process *process,
								struct frame_cache_entry *slot,
								struct user_frame *found)
{
	const struct mapping *mapping = address_space_find(process->space, slot->address);
	*found = (struct user_frame){ 0 };
	if (!mapping && process->follows_gap)
		return frame_after_gap(symbolizer, slot->address, slot->flags, &found->frame);
	if (!mapping)
		return symbolizer_unmapped_frame(symbolizer, slot->address, slot->flags,
						 &found->frame);
	if (mapping_may_hold_jit_code(mapping)) {
		struct jit_location place = { .pid = process->pid,
					      .address = slot->address,
					      .flags = slot->flags };
		return place_outside_images(symbolizer, process, mapping, place, found);
	}

	struct profile_frame frame = { .flags = slot->flags };
	TRY(place_in_file(symbolizer, mapping, slot->address, &frame, &slot->row));
	TRY(profile_define(&symbolizer->profile->frames, &frame, &slot->frame));
	*found = (struct user_frame){ .frame = slot->frame, .row = slot->row };
	return NULL;
}

struct error *symbolizer_user_frame(struct symbolizer *symbolizer, const struct process *process,
				    struct runtime_addr address, uint32_t flags,
				    struct user_frame *found)
{
	struct frame_cache_entry *slot =
		cache_lookup(symbolizer, address_space_version(process->space), address, flags);
	if (!slot->frame)
		return learn_user_frame(symbolizer, process, slot, found);
	*found = (struct user_frame){ .frame = slot->frame, .row = slot->row };
	return NULL;
}

struct error *symbolizer_kernel_frame(struct symbolizer *symbolizer, struct runtime_addr address,
				      uint64_t time, uint32_t flags, frame_id *frame)
{
	struct frame_cache_entry *slot = cache_lookup(symbolizer, KERNEL_SPACE, address, flags);
	*frame = slot->frame;
	if (*frame)
		return NULL;

	struct kernel_location place = { .image = "[kernel]", .address.value = address.value };
	if (symbolizer->recorded_kernel)
		TRY(recorded_kernel_locate(symbolizer->recorded_kernel, address, &place));
	else if (symbolizer->kernel)
		TRY(kernel_locate(symbolizer->kernel, address, time, &place));
	if (!place.image)
		return symbolizer_unmapped_frame(symbolizer, address, flags, frame);

	struct profile_frame found = { .address = place.address, .flags = flags };
	struct image_facts facts = {
		.image.kind = place.is_module ? IMAGE_MODULE : IMAGE_KERNEL,
		.path = place.image,
		.problem = place.problem,
		.build_id = &place.build_id,
	};
	TRY(define_image(symbolizer->profile, facts, &found.image));
	if (place.function.size)
		TRY(define_symbol(symbolizer->profile, &place.function, &found));
	TRY(profile_define(&symbolizer->profile->frames, &found, frame));

	/* Other code may come to lie where a module is, or where nothing is known. */
	if (!place.is_module && place.function.size)
		slot->frame = *frame;
	return NULL;
}
