// SPDX-License-Identifier: GPL-3.0-or-later
/*
 * Usage: scripts FIRST COUNT. Has the Duktape interpreter make up that many numbered texts, and
 * index, sort and search each. Prints a checksum of the results.
 */
#include <duktape.h>
#include <stdio.h>
#include <stdlib.h>

static const char script[] =
	"function Tree(word) { this.word = word; this.count = 1; this.sides = [null, null]; }\n"
	"Tree.prototype.add = function (word) {\n"
	"  if (word === this.word) { this.count++; return; }\n"
	"  var side = word < this.word ? 0 : 1;\n"
	"  if (this.sides[side]) this.sides[side].add(word);\n"
	"  else this.sides[side] = new Tree(word);\n"
	"};\n"
	"Tree.prototype.visit = function (visitor) {\n"
	"  if (this.sides[0]) this.sides[0].visit(visitor);\n"
	"  visitor(this);\n"
	"  if (this.sides[1]) this.sides[1].visit(visitor);\n"
	"};\n"
	"function makeText(seed) {\n"
	"  function random(limit) { return (seed = (seed * 48271 + 1) % 2147483647) % limit; }\n"
	"  var words = [];\n"
	"  while (words.length < 1000) {\n"
	"    var word = '';\n"
	"    for (var left = 2 + random(4); left; left--) word += 'etaoins'.charAt(random(7));\n"
	"    words.push(word);\n"
	"  }\n"
	"  return words.join(' ');\n"
	"}\n"
	"function digest(seed) {\n"
	"  var text = makeText(seed), tree = new Tree('n'), rows = [], sum = 0;\n"
	"  text.split(' ').forEach(function (word) { tree.add(word); });\n"
	"  tree.visit(function (node) { rows.push({ word: node.word, count: node.count }); });\n"
	"  rows.sort(function (a, b) { return b.count - a.count || (a.word < b.word ? -1 : 1); "
	"});\n"
	"  var out = JSON.stringify(rows) + text.replace(/\\b([st])(\\w+)/g, '$2$1');\n"
	"  for (var i = 0; i < out.length; i += 7) sum = (sum * 31 + out.charCodeAt(i)) >>> 0;\n"
	"  return sum;\n"
	"}\n";

int main(int argc, char **argv)
{
	duk_context *context = duk_create_heap_default();
	if (argc != 3 || !context)
		abort();
	duk_eval_string_noresult(context, script);

	unsigned seed = (unsigned)strtoul(argv[1], NULL, 10);
	unsigned checksum = 0;
	for (unsigned long left = strtoul(argv[2], NULL, 10); left; left--) {
		duk_get_global_string(context, "digest");
		duk_push_uint(context, seed++);
		duk_call(context, 1);
		checksum = checksum * 31 + duk_get_uint(context, -1);
		duk_pop(context);
	}
	duk_destroy_heap(context);
	printf("%08x\n", checksum);
	return 0;
}
