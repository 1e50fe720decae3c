// SPDX-License-Identifier: GPL-3.0-or-later
#include "collector/pipeline/namer.h"

#include "libbase/text.h"
#include "libmaps/jit/rules.h"
#include "libmaps/unwind/guess.h"

/* The warm path is one look-up in a cache, with this many bits to its index. */
enum {
	FLAT_REMEMBERED_BITS = 14,
	STACK_REMEMBERED_BITS = 15
};

#define KERNEL_SPACE UINT64_MAX
#define GENERATED_SPACE (UINT64_C(1) << 63)

struct remembered_frame {
	uint64_t space; /* an address space's version, KERNEL_SPACE, or a load of generated code */
	struct runtime_addr address;
	uint32_t flags;
	frame_id frame; /* 0 in a free slot */
	const struct rule *rule;
};

/* What a profile needs to know of an image, with its strings not yet interned. */
struct image_facts {
	struct profile_image image;
	const char *path;
	const char *problem;
	const char *local_path;
	const struct build_id *build_id;
};

struct error *namer_init(struct namer *namer, struct profile *profile, struct kernel *kernel,
			 bool wants_rules)
{
	*namer = (struct namer){
		.profile = profile,
		.kernel = kernel,
		.generation = 1,
		.wants_rules = wants_rules,
		.index_bits = wants_rules ? STACK_REMEMBERED_BITS : FLAT_REMEMBERED_BITS,
	};
	namer->remembered = calloc((size_t)1 << namer->index_bits, sizeof(*namer->remembered));
	TRY_ALLOC(namer->remembered);
	return NULL;
}

void namer_deinit(struct namer *namer)
{
	free(TAKE(namer->remembered));
	table_deinit(&namer->mappings);
	rule_set_deinit(&namer->generated_rules);
}

void namer_trim(struct namer *namer)
{
	table_clear(&namer->mappings);
}

void namer_reset(struct namer *namer)
{
	namer_trim(namer);
	rule_set_deinit(&namer->generated_rules);
	namer->generation++;
	memset(namer->remembered, 0, sizeof(*namer->remembered) << namer->index_bits);
}

static bool holds(const struct remembered_frame *slot, uint64_t space, struct runtime_addr address,
		  uint32_t flags)
{
	return slot->address.value == address.value && slot->space == space && slot->flags == flags;
}

/*
 * The slot for an address. Its `frame` is 0 unless it holds the answer already. Slots come in
 * pairs, and a newcomer gets the second, so that a leaf that is seen once does not displace a busy
 * caller.
 */
static inline struct remembered_frame *recall(struct namer *namer, uint64_t space,
					      struct runtime_addr address, uint32_t flags)
{
	const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
	uint64_t hash = (address.value + space * golden_ratio) * golden_ratio;
	struct remembered_frame *pair = &namer->remembered[hash >> (65 - namer->index_bits) << 1];

	if (holds(&pair[0], space, address, flags))
		return &pair[0];
	if (!holds(&pair[1], space, address, flags)) {
		pair[1] = (struct remembered_frame){ .space = space,
						     .address = address,
						     .flags = flags };
		return &pair[1];
	}

	struct remembered_frame promoted = pair[1];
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

static struct error *image_of_mapping(struct namer *namer, const struct mapping *mapping,
				      image_id *id)
{
	struct named_mapping *named = table_intern(&namer->mappings, &mapping->serial);
	TRY_ALLOC(named);
	if (!named->image) {
		TRY(image_load(mapping->image));
		if (!namer->wants_rules)
			image_close_file(mapping->image);
		TRY(define_file(namer->profile, mapping, image_problem(mapping->image), true,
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

static struct error *place_in_file(struct namer *namer, const struct mapping *mapping,
				   struct runtime_addr address, struct profile_frame *frame,
				   const struct rule **rule)
{
	struct file_offset offset = mapping_file_offset(mapping, address);
	if (!mapping->image || !image_link_addr(mapping->image, offset, &frame->address)) {
		const char *problem =
			mapping->image ? "code ran outside the file's segments" : mapping->problem;
		frame->address.value = offset.value;
		*rule = &rule_frame_pointer;
		return define_file(namer->profile, mapping, problem, false, &frame->image);
	}

	struct image_function function;
	TRY(image_of_mapping(namer, mapping, &frame->image));
	if (namer->wants_rules)
		TRY(image_find_rule(mapping->image, frame->address, frame->flags & FRAME_CALLER,
				    rule));
	if (!image_find_function(mapping->image, frame->address, &function))
		return NULL;
	return define_symbol(namer->profile, &function, frame);
}

static struct error *fileless_frame(struct profile *profile, struct image_facts facts,
				    struct runtime_addr address, uint32_t flags, frame_id *id)
{
	struct profile_frame frame = { .address.value = address.value, .flags = flags };
	TRY(define_image(profile, facts, &frame.image));
	return profile_define(&profile->frames, &frame, id);
}

struct error *namer_unmapped_frame(struct namer *namer, struct runtime_addr address, uint32_t flags,
				   frame_id *frame)
{
	struct image_facts facts = { .image.kind = IMAGE_UNKNOWN, .path = "[unknown]" };
	return fileless_frame(namer->profile, facts, address, flags, frame);
}

static struct error *frame_after_gap(struct namer *namer, struct runtime_addr address,
				     uint32_t flags, frame_id *frame)
{
	struct image_facts facts = {
		.image.kind = IMAGE_UNKNOWN,
		.path = "[unknown]",
		.problem = "mapping records were lost, so what was mapped at the time is not known",
	};
	return fileless_frame(namer->profile, facts, address, flags, frame);
}

struct error *namer_generated_frame(struct namer *namer, struct generated_place place,
				    struct user_frame *found)
{
	if (!place.code && place.problem) {
		struct image_facts facts = { .image = { .kind = IMAGE_ANON, .pid = place.pid },
					     .path = "[anon]",
					     .problem = place.problem };
		*found = (struct user_frame){ .rule = &rule_frame_pointer };
		return fileless_frame(namer->profile, facts, place.address, place.flags,
				      &found->frame);
	}

	/* Remembered by its load, not its address space: a child shares that, but not the names. */
	struct jit_code *code = place.code;
	if (code && code->profile_generation != namer->generation)
		TRY(generated_define(namer->profile, namer->generation, place, &found->frame));

	uint64_t load = code ? code->profile_symbol : (uint64_t)place.pid << 32;
	struct remembered_frame *slot =
		recall(namer, GENERATED_SPACE | load, place.address, place.flags);
	if (!slot->frame) {
		slot->rule = &rule_frame_pointer;
		if (code && namer->wants_rules)
			TRY(jit_find_rule(&namer->generated_rules, code, place.address,
					  place.flags & FRAME_CALLER, &slot->rule));
		TRY(generated_define(namer->profile, namer->generation, place, &slot->frame));
	}
	*found = (struct user_frame){ .frame = slot->frame, .rule = slot->rule };
	return NULL;
}

static struct error *place_outside_images(struct namer *namer, const struct process *process,
					  const struct mapping *mapping,
					  struct generated_place place, struct user_frame *found)
{
	struct jit_answer answer = process->jit ? jit_find(process->jit, place.address, namer->time)
						: (struct jit_answer){ .is_final = true };

	place.code = answer.code;
	place.problem = process->jit ? jit_problem(process->jit) : NULL;
	if (answer.code || mapping->kind == MAPPING_ANONYMOUS) {
		namer->is_in_doubt |= !answer.is_final;
		TRY(namer_generated_frame(namer, place, found));
		found->is_in_doubt = !answer.is_final;

		/* There the register still leads to some outer frame, past all the Java callers. */
		if (jit_omits_frame_pointers(process->jit, process->is_frameless_jvm))
			found->rule = &rule_generated_dead_end;
		return NULL;
	}

	struct profile_frame frame = { .flags = place.flags };
	TRY(place_in_file(namer, mapping, place.address, &frame, &found->rule));
	return profile_define(&namer->profile->frames, &frame, &found->frame);
}

__attribute__((noinline)) static struct error *learn_user_frame(struct namer *namer,
								const struct process *process,
								struct remembered_frame *slot,
								struct user_frame *found)
{
	const struct mapping *mapping = address_space_find(process->space, slot->address);
	*found = (struct user_frame){ 0 };
	if (!mapping && process->follows_gap)
		return frame_after_gap(namer, slot->address, slot->flags, &found->frame);
	if (!mapping)
		return namer_unmapped_frame(namer, slot->address, slot->flags, &found->frame);
	if (mapping_may_hold_generated_code(mapping)) {
		struct generated_place place = { .pid = process->pid,
						 .address = slot->address,
						 .flags = slot->flags };
		return place_outside_images(namer, process, mapping, place, found);
	}

	struct profile_frame frame = { .flags = slot->flags };
	TRY(place_in_file(namer, mapping, slot->address, &frame, &slot->rule));
	TRY(profile_define(&namer->profile->frames, &frame, &slot->frame));
	*found = (struct user_frame){ .frame = slot->frame, .rule = slot->rule };
	return NULL;
}

struct error *namer_user_frame(struct namer *namer, const struct process *process,
			       struct runtime_addr address, uint32_t flags,
			       struct user_frame *found)
{
	struct remembered_frame *slot =
		recall(namer, address_space_version(process->space), address, flags);
	if (!slot->frame)
		return learn_user_frame(namer, process, slot, found);
	*found = (struct user_frame){ .frame = slot->frame, .rule = slot->rule };
	return NULL;
}

struct error *namer_kernel_frame(struct namer *namer, struct runtime_addr address, uint64_t time,
				 uint32_t flags, frame_id *frame)
{
	struct remembered_frame *slot = recall(namer, KERNEL_SPACE, address, flags);
	*frame = slot->frame;
	if (*frame)
		return NULL;

	struct kernel_place place = { .image = "[kernel]", .address.value = address.value };
	if (namer->recorded_kernel)
		TRY(recorded_kernel_locate(namer->recorded_kernel, address, &place));
	else if (namer->kernel)
		TRY(kernel_locate(namer->kernel, address, time, &place));
	if (!place.image)
		return namer_unmapped_frame(namer, address, flags, frame);

	struct profile_frame found = { .address = place.address, .flags = flags };
	struct image_facts facts = {
		.image.kind = place.is_module ? IMAGE_MODULE : IMAGE_KERNEL,
		.path = place.image,
		.problem = place.problem,
		.build_id = &place.build_id,
	};
	TRY(define_image(namer->profile, facts, &found.image));
	if (place.function.size)
		TRY(define_symbol(namer->profile, &place.function, &found));
	TRY(profile_define(&namer->profile->frames, &found, frame));

	/* Other code may come to lie where a module is, or where nothing is known. */
	if (!place.is_module && place.function.size)
		slot->frame = *frame;
	return NULL;
}
