// SPDX-License-Identifier: GPL-3.0-or-later
/* The JVMTI agent: its entry points and its events. docs/jvm-agent.md is the reference. */
#include <errno.h>
#include <stdatomic.h>
#include <string.h>

#include "agents/dump_file.h"
#include "agents/hotspot.h"
#include "agents/records.h"
#include "libbase/jitdump.h"

#define DEFAULT_DIRECTORY "/tmp"

struct agent_state {
	pthread_mutex_t control; /* held while options are handled; never by a callback */
	jvmtiEnv *jvmti;
	struct dump_file file;
	atomic_size_t loads;
};

/* Global, because JVMTI gives a second load of an agent no way to find the first one's state. */
static struct agent_state *the_agent(void)
{
	static struct agent_state agent = { .control = PTHREAD_MUTEX_INITIALIZER,
					    .file = DUMP_FILE_CLOSED };
	return &agent;
}

static struct jvm_code new_code(const void *start, jint size)
{
	return (struct jvm_code){ start, (uint32_t)size, atomic_fetch_add(&the_agent()->loads, 1) };
}

static void JNICALL on_method_load(jvmtiEnv *jvmti, jmethodID method, jint size, const void *start,
				   jint map_length, const jvmtiAddrLocationMap *map,
				   const void *compile_info)
{
	/* JVMTI's address-location map covers only the outermost method. */
	(void)map_length;
	(void)map;

	AUTO_BUFFER struct buffer records = { 0 };
	if (size > 0)
		records_put_method(&records, new_code(start, size), jvmti, method, compile_info);
	dump_file_append(&the_agent()->file, &records);
}

static void JNICALL on_method_unload(jvmtiEnv *jvmti, jmethodID method, const void *address)
{
	(void)jvmti;
	(void)method;

	AUTO_BUFFER struct buffer records = { 0 };
	records_put_unload(&records, address);
	dump_file_append(&the_agent()->file, &records);
}

static void JNICALL on_stub(jvmtiEnv *jvmti, const char *name, const void *start, jint size)
{
	(void)jvmti;

	AUTO_BUFFER struct buffer records = { 0 };
	if (name && size > 0)
		records_put_load(&records, new_code(start, size), name);
	dump_file_append(&the_agent()->file, &records);
}

/* Methods that were compiled during JVM start-up have had no load event yet. */
static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread)
{
	(void)jni;
	(void)thread;
	(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
}

static jvmtiEnv *create_jvmti_env(JavaVM *vm)
{
	static const jvmtiCapabilities capabilities = {
		.can_generate_compiled_method_load_events = 1,
		.can_get_line_numbers = 1,
		.can_get_source_file_name = 1,
	};
	static const jvmtiEventCallbacks callbacks = {
		.CompiledMethodLoad = on_method_load,
		.CompiledMethodUnload = on_method_unload,
		.DynamicCodeGenerated = on_stub,
		.VMInit = on_vm_init,
	};

	jvmtiEnv *jvmti = NULL;
	if ((*vm)->GetEnv(vm, (void **)&jvmti, JVMTI_VERSION_1_0) != JNI_OK)
		return NULL;
	if ((*jvmti)->AddCapabilities(jvmti, &capabilities) ||
	    (*jvmti)->SetEventCallbacks(jvmti, &callbacks, sizeof(callbacks))) {
		(*jvmti)->DisposeEnvironment(jvmti);
		return NULL;
	}
	return jvmti;
}

static void set_event_mode(jvmtiEnv *jvmti, jvmtiEventMode mode)
{
	static const jvmtiEvent events[] = {
		JVMTI_EVENT_COMPILED_METHOD_UNLOAD,
		JVMTI_EVENT_COMPILED_METHOD_LOAD,
		JVMTI_EVENT_DYNAMIC_CODE_GENERATED,
		JVMTI_EVENT_VM_INIT,
	};
	for (size_t i = 0; i < ARRAY_COUNT(events); i++)
		(*jvmti)->SetEventNotificationMode(jvmti, mode, events[i], NULL);
}

static uint64_t traits_of(JavaVM *vm)
{
	const bool *keeps = hotspot_flag(vm, "PreserveFramePointer");
	if (!keeps)
		return JITDUMP_ANNOUNCES_LATE;
	return JITDUMP_ANNOUNCES_LATE |
	       (*keeps ? JITDUMP_KEEPS_FRAME_POINTERS : JITDUMP_OMITS_FRAME_POINTERS);
}

static int start(struct agent_state *agent, JavaVM *vm, const char *directory)
{
	if (dump_file_is_in(&agent->file, directory))
		return 0;
	if (!agent->jvmti)
		agent->jvmti = create_jvmti_env(vm);
	jvmtiEnv *jvmti = agent->jvmti;
	if (!jvmti)
		return ENOTSUP;

	int errnum = dump_file_open(&agent->file, directory, traits_of(vm));
	if (errnum)
		return errnum;

	/* Enable events before the replay, to miss no code. A starting JVM refuses replays. */
	set_event_mode(jvmti, JVMTI_ENABLE);
	(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
	(*jvmti)->GenerateEvents(jvmti, JVMTI_EVENT_COMPILED_METHOD_LOAD);
	return 0;
}

static void stop(struct agent_state *agent)
{
	if (agent->jvmti)
		set_event_mode(agent->jvmti, JVMTI_DISABLE);
	dump_file_close(&agent->file);
}

/* Returns 0 or an errno value. */
static int handle_options(JavaVM *vm, const char *options)
{
	struct agent_state *agent = the_agent();
	int errnum = 0;

	pthread_mutex_lock(&agent->control);
	if (options && strcmp(options, "stop") == 0)
		stop(agent);
	else
		errnum = start(agent, vm, options && *options ? options : DEFAULT_DIRECTORY);
	pthread_mutex_unlock(&agent->control);
	return errnum;
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM *vm, char *options, void *reserved)
{
	(void)reserved;
	handle_options(vm, options);
	return JNI_OK; /* anything else would end the JVM */
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM *vm, char *options, void *reserved)
{
	(void)reserved;
	return handle_options(vm, options);
}
