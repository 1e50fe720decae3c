// SPDX-License-Identifier: GPL-3.0-or-later
#include "report/export/llvm_tree.h"

#include <inttypes.h>

#include "libbase/text.h"

/*
 * A function sets only `name`, a line sets everything but `name`, and an inlined call sets all. The
 * children of a line are its callees, which set `parent` and `name`.
 */
struct sample_node_key {
	uint32_t parent; /* its index plus one */
	uint32_t offset;
	uint32_t discriminator;
	string_id name;
};

struct sample_node {
	struct sample_node_key key;
	uint64_t count; /* a line's count; after arrange(), also the sum of a subtree */
	uint64_t entries;
	struct sample_node *first_child;
	struct sample_node *next;
};

void sample_tree_deinit(struct sample_tree *tree)
{
	string_pool_deinit(&tree->names);
	table_deinit(&tree->nodes);
}

/*
 * LLVM packs several numbers into a DWARF discriminator, the lowest bits first. Each takes 1 bit if
 * it is zero, 7 if it is below 32, and otherwise 14.
 */
static uint32_t take_component(uint32_t *packed)
{
	uint32_t bits = *packed;
	if (bits & 1) {
		*packed >>= 1;
		return 0;
	}
	bool is_long = bits & 0x40;
	*packed >>= is_long ? 14 : 7;
	return (bits >> 1 & 0x1f) | (is_long ? bits >> 2 & 0xfe0 : 0);
}

struct discriminator {
	uint32_t base;	 /* what the optimiser looks up */
	uint32_t copies; /* the duplication factor of an unrolled loop */
};

static struct discriminator decode_discriminator(uint32_t packed)
{
	uint32_t base = take_component(&packed);
	uint32_t copies = take_component(&packed);
	return (struct discriminator){ base, MAX(copies, 1) };
}

bool sample_tree_can_express(struct position_chain chain)
{
	FOR_EACH(position, &chain) {
		if (!*position->function || !position->function_line ||
		    position->line < position->function_line ||
		    position->line - position->function_line > UINT16_MAX)
			return false;
	}
	return chain.count > 0;
}

/* `name` is NULL for a line. */
static struct error *intern(struct sample_tree *tree, struct sample_node_key key, const char *name,
			    struct sample_node **node)
{
	TRY(string_pool_add(&tree->names, name, &key.name));
	*node = table_intern(&tree->nodes, &key);
	TRY_ALLOC(*node);
	return NULL;
}

static struct error *intern_line(struct sample_tree *tree, struct position_chain chain,
				 struct sample_node **node)
{
	TRY(intern(tree, (struct sample_node_key){ 0 }, chain.items[chain.count - 1].function,
		   node));
	for (size_t i = chain.count; i--;) {
		const struct position *position = &chain.items[i];
		struct sample_node_key key = {
			.parent = table_index(&tree->nodes, *node) + 1,
			.offset = position->line - position->function_line,
			.discriminator = decode_discriminator(position->discriminator).base
		};
		TRY(intern(tree, key, i ? chain.items[i - 1].function : NULL, node));
	}
	return NULL;
}

struct error *sample_tree_add(struct sample_tree *tree, struct position_chain chain, uint64_t count)
{
	struct sample_node *line;
	TRY(intern_line(tree, chain, &line));
	line->count =
		MAX(line->count, count * decode_discriminator(chain.items[0].discriminator).copies);
	return NULL;
}

/* The copies of a call in an unrolled loop are each added, so their counts are not multiplied. */
struct error *sample_tree_add_call(struct sample_tree *tree, struct position_chain chain,
				   const char *callee, uint64_t count)
{
	struct sample_node *node;
	TRY(intern_line(tree, chain, &node));
	struct sample_node_key key = { .parent = table_index(&tree->nodes, node) + 1 };
	TRY(intern(tree, key, callee, &node));
	node->count += count;
	return NULL;
}

struct error *sample_tree_add_entries(struct sample_tree *tree, const char *function,
				      uint64_t count)
{
	struct sample_node *node;
	TRY(intern(tree, (struct sample_node_key){ 0 }, function, &node));
	node->entries += count;
	return NULL;
}

static struct sample_node *parent_of(const struct sample_tree *tree, const struct sample_node *node)
{
	return node->key.parent ? &tree->nodes.items[node->key.parent - 1] : NULL;
}

static bool is_line(const struct sample_node *node)
{
	return !node->key.name;
}

/*
 * Functions and a line's callees are sorted hottest first. Within a function, lines precede inlined
 * calls, each in source order.
 */
static int compare_nodes(const void *left, const void *right)
{
	const struct sample_node *a = *(const struct sample_node *const *)left;
	const struct sample_node *b = *(const struct sample_node *const *)right;
	if (a->key.parent != b->key.parent)
		return COMPARE(a->key.parent, b->key.parent);
	if (is_line(a) != is_line(b))
		return is_line(a) ? -1 : 1;
	if (a->key.offset != b->key.offset)
		return COMPARE(a->key.offset, b->key.offset);
	if (a->key.discriminator != b->key.discriminator)
		return COMPARE(a->key.discriminator, b->key.discriminator);
	return a->count != b->count ? COMPARE(b->count, a->count) : COMPARE(a, b);
}

/* Adds up the totals, and links the nodes in the order of the text. */
static struct error *arrange(struct sample_tree *tree, struct sample_node **first)
{
	AUTO_VECTOR VECTOR(struct sample_node *) order = { 0 };
	for (size_t i = tree->nodes.count; i--;) {
		struct sample_node *node = &tree->nodes.items[i];
		if (node->key.parent && !is_line(parent_of(tree, node)))
			parent_of(tree, node)->count += node->count;
		TRY(vector_push(&order, node));
	}
	vector_sort(&order, compare_nodes);

	for (size_t i = order.count; i--;) {
		struct sample_node *node = order.items[i];
		struct sample_node **list =
			node->key.parent ? &parent_of(tree, node)->first_child : first;
		node->next = *list;
		*list = node;
	}
	return NULL;
}

/*
 * Escapes a first byte that LLVM would parse as indentation, a comment, a context, metadata or a
 * count.
 */
static void put_name(struct buffer *out, const char *name)
{
	if (strchr(" #[!0123456789", *name))
		buffer_printf(out, "\\x%02x", (unsigned)*name++);
	text_escape(out, name);
}

static void put_callees(const struct sample_tree *tree, const struct sample_node *line,
			struct buffer *out)
{
	for (const struct sample_node *callee = line->first_child; callee; callee = callee->next) {
		const char *name = string_pool_text(&tree->names, callee->key.name);

		/* Here LLVM has no way to tell a space or a colon from the end of the name. */
		if (!strpbrk(name, " :")) {
			buffer_put_u8(out, ' ');
			put_name(out, name);
			buffer_printf(out, ":%" PRIu64, callee->count);
		}
	}
}

static void put_node(const struct sample_tree *tree, const struct sample_node *node, int depth,
		     struct buffer *out)
{
	if (depth) {
		buffer_printf(out, "%*s%" PRIu32, depth, "", node->key.offset);
		if (node->key.discriminator)
			buffer_printf(out, ".%" PRIu32, node->key.discriminator);
		buffer_put_text(out, ": ");
	}
	if (!is_line(node)) {
		put_name(out, string_pool_text(&tree->names, node->key.name));
		buffer_put_u8(out, ':');
	}
	buffer_printf(out, "%" PRIu64, node->count);
	if (!depth)
		buffer_printf(out, ":%" PRIu64, node->entries);
	if (is_line(node))
		put_callees(tree, node, out);
	buffer_put_u8(out, '\n');
}

struct error *sample_tree_write(struct sample_tree *tree, struct output *output)
{
	struct sample_node *node = NULL;
	TRY(arrange(tree, &node));

	for (int depth = 0; node;) {
		put_node(tree, node, depth, &output->pending);
		TRY(output_flush_if_full(output));
		if (node->first_child && !is_line(node)) {
			node = node->first_child;
			depth++;
			continue;
		}
		for (; !node->next && node->key.parent; depth--)
			node = parent_of(tree, node);
		node = node->next;
	}
	return NULL;
}
