// SPDX-License-Identifier: GPL-3.0-or-later
#include "agents/methods.h"

#include "libstack/runtimes/hotspot/names.h"

static void deallocate(jvmtiEnv *jvmti, void *memory)
{
	if (memory)
		(*jvmti)->Deallocate(jvmti, memory);
}

void method_set_deinit(struct method_set *set)
{
	for (size_t i = 0; i < set->methods.count; i++)
		deallocate(set->jvmti, set->methods.items[i].lines);
	vector_deinit(&set->methods);
	buffer_deinit(&set->texts);
}

static bool name_method(struct method_set *set, struct method *method)
{
	jvmtiEnv *jvmti = set->jvmti;
	jclass class = NULL; /* a local reference, which ends with the event */
	char *class_signature = NULL;
	char *name = NULL;
	char *signature = NULL;
	char *file = NULL;

	bool is_known = !(*jvmti)->GetMethodDeclaringClass(jvmti, method->id, &class) &&
			!(*jvmti)->GetClassSignature(jvmti, class, &class_signature, NULL) &&
			!(*jvmti)->GetMethodName(jvmti, method->id, &name, &signature, NULL);
	if (is_known) {
		if ((*jvmti)->GetSourceFileName(jvmti, class, &file))
			file = NULL;
		method->name = set->texts.bytes.count;
		java_put_method_name(&set->texts, class_signature, name, signature);
		method->file = set->texts.bytes.count;
		java_put_source_path(&set->texts, class_signature, file);
	}

	deallocate(jvmti, class_signature);
	deallocate(jvmti, name);
	deallocate(jvmti, signature);
	deallocate(jvmti, file);
	return is_known && !set->texts.failed;
}

bool method_set_find(struct method_set *set, jmethodID id, uint32_t *index)
{
	for (*index = 0; *index < set->methods.count; ++*index) {
		if (set->methods.items[*index].id == id)
			return true;
	}

	struct method named = { .id = id };
	if (!name_method(set, &named) || !succeeded(vector_push(&set->methods, named)))
		return false;

	struct method *method = &set->methods.items[*index];
	if ((*set->jvmti)->GetLineNumberTable(set->jvmti, id, &method->line_count, &method->lines))
		*method = named;
	return true;
}

uint32_t method_line(const struct method *method, jint bytecode)
{
	/* A class file may list its lines in any order. */
	jvmtiLineNumberEntry best = { .start_location = -1 };
	for (jint i = 0; i < method->line_count; i++) {
		jlocation start = method->lines[i].start_location;
		if (start <= MAX(bytecode, 0) && start > best.start_location)
			best = method->lines[i];
	}
	return (uint32_t)best.line_number;
}
