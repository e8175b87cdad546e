#include "jvmti/agents.h"

#include "base/flags.h"
#include "diag/commands.h"
#include "jvmti/environment.h"
#include "os/library.h"
#include "runtime/agent_hooks.h"
#include "runtime/backtrace.h"
#include "runtime/bypasses.h"
#include "runtime/exceptions.h"
#include "runtime/java_thread.h"
#include "runtime/modules.h"

#include <dlfcn.h>
#include <stdio.h>

typedef struct Agent {
    const char *library;
    bool is_path;
    const char *options;
    void *handle;
} Agent;

typedef jint JNICALL AgentEntry(JavaVM *vm, char *options, void *reserved);

AgentHost agent_host;
_Atomic jvmtiPhase vm_phase = JVMTI_PHASE_ONLOAD;
_Atomic bool has_started_early;

static Mutex agents_lock;
static VECTOR(Agent) agents = {.category = MEMORY_RUNTIME};

static Agent agent_at(uint32_t index) {
    mutex_lock(&agents_lock);
    Agent agent = index < agents.count ? agents.items[index] : (Agent){0};
    mutex_unlock(&agents_lock);
    return agent;
}

static void *find_native(const char *name) {
    void *function = NULL;
    for (uint32_t index = 0; !function && agent_at(index).handle; index++)
        function = dlsym(agent_at(index).handle, name);
    return function;
}

static void remember(Agent agent) {
    agent_hooks.find_native = find_native;
    mutex_lock(&agents_lock);
    VECTOR_PUSH(&agents, agent);
    mutex_unlock(&agents_lock);
}

void agents_add(const char *library, bool is_path, const char *options) {
    remember((Agent){library, is_path, options, NULL});
}

// A name is looked for among the JDK's libraries, and then on the system's path.
static void *open_library(const Agent *agent) {
    if (agent->is_path) return os_library_load(agent->library);
    SCOPED_TEXT(path);
    text_format(&path, "%s/lib/lib%s.so", agent_host.property("java.home"), agent->library);
    void *handle = os_library_load(path.bytes);
    text_truncate(&path, 0);
    text_format(&path, "lib%s.so", agent->library);
    return handle ? handle : os_library_load(path.bytes);
}

// An agent may keep its options, and write in them.
static jint call_entry(AgentEntry *entry, const Agent *agent) {
    return entry(agent_host.vm, agent->options ? memory_duplicate_string(MEMORY_RUNTIME, agent->options) : NULL, NULL);
}

static bool prepare_for_attach(Thread *thread, const Agent *agent) {
    if (!thread->carrier_thread && !java_thread_adopt(thread, system_thread_group(), thread->name, true)) return false;
    bypasses_load_classes(thread);
    return agent->is_path || strcmp(agent->library, "instrument") != 0 || module_load(thread, "java.instrument");
}

// Java agents are warned about by the class library.
static void warn_of_attach(const Agent *agent) {
    if (FLAG_IS_GIVEN(EnableDynamicAgentLoading) || strcmp(agent->library, "instrument") == 0) return;
    fprintf(stderr,
            "WARNING: A JVM TI agent has been loaded dynamically (%s)\n"
            "WARNING: Run with -XX:+EnableDynamicAgentLoading to hide this warning\n",
            agent->library);
}

static bool attach_agent(Thread *thread, const char *library, bool is_path, const char *options, Text *output) {
    Agent agent = {library, is_path, options, NULL};
    if (!flags.EnableDynamicAgentLoading || vm_phase != JVMTI_PHASE_LIVE) {
        text_append(
            output,
            vm_phase != JVMTI_PHASE_LIVE
                ? "Dynamic agent loading is only permitted in the live phase\n"
                : "Dynamic agent loading is not enabled. Use -XX:+EnableDynamicAgentLoading to launch target VM.\n");
        return false;
    }
    if (!prepare_for_attach(thread, &agent)) {
        throwable_describe(output, exception_take(thread));
        return false;
    }
    CALLBACK_SCOPE(thread);
    AgentEntry *entry = NULL;
    jint status = JNI_ERR;
    thread_enter_safe(thread);
    if (!(agent.handle = open_library(&agent))) {
        text_format(output, "%s was not loaded.\n%s\n", library, dlerror());
    } else if (!(entry = (AgentEntry *)dlsym(agent.handle, "Agent_OnAttach"))) {
        text_format(output, "Agent_OnAttach is not available in %s\n", library);
    } else {
        warn_of_attach(&agent);
        status = call_entry(entry, &agent);
        text_format(output, "return code: %d\n", status);
    }
    callback_leave(thread);
    if (status == JNI_OK) remember((Agent){.handle = agent.handle});
    return true;
}

const char *agents_load(const AgentHost *host) {
    agent_host = *host;
    command_load_agent = attach_agent;
    VECTOR_FOR_EACH (agent, &agents) {
        if (!(agent->handle = open_library(agent)))
            return memory_format(MEMORY_RUNTIME, "Could not find agent library %s %s, with error: %s", agent->library,
                                 agent->is_path ? "in absolute path" : "on the library path", dlerror());
        AgentEntry *entry = (AgentEntry *)dlsym(agent->handle, "Agent_OnLoad");
        if (!entry)
            return memory_format(MEMORY_RUNTIME, "Could not find Agent_OnLoad function in the agent library: %s",
                                 agent->library);
        if (call_entry(entry, agent) != JNI_OK)
            return memory_format(MEMORY_RUNTIME, "agent library failed Agent_OnLoad: %s", agent->library);
    }
    vm_phase = JVMTI_PHASE_PRIMORDIAL;
    events_review(NULL);
    return NULL;
}

void agents_start(Thread *thread, bool is_early) {
    if (is_early)
        has_started_early = true;
    else
        vm_phase = JVMTI_PHASE_START;
    events_review(thread);
    events_post_start(thread, is_early);
}

void agents_go_live(Thread *thread) {
    if (first_environment) bypasses_load_classes(thread);
    vm_phase = JVMTI_PHASE_LIVE;
    events_review(thread);
    events_post_life(thread, JVMTI_EVENT_VM_INIT);
    TELL_AGENTS(thread_started, thread);
}

void agents_finish(Thread *thread) {
    static atomic_flag has_finished = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&has_finished)) return;
    deferred_events_flush(thread);
    events_post_life(thread, JVMTI_EVENT_VM_DEATH);
    vm_phase = JVMTI_PHASE_DEAD;
    events_review(thread);
    SAFE_REGION(thread);
    for (uint32_t index = 0; agent_at(index).handle; index++) {
        void(JNICALL * unload)(JavaVM * vm) = dlsym(agent_at(index).handle, "Agent_OnUnload");
        if (unload) unload(agent_host.vm);
    }
}
