#include "runtime/agent_hooks.h"

AgentHooks agent_hooks;
