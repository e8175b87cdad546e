// Flight Recorder instruments an event class by redefining it, which can change the bodies of methods and nothing else.
// So every concrete event class is defined with the fields and the methods that the instrumented code needs.
#pragma once

#include "base/text.h"

#define EVENT_CONFIGURATION_FIELD "eventConfiguration"
#define EVENT_CONFIGURATION_DESCRIPTOR "Ljava/lang/Object;"

// Appends the form in which a subclass of jdk.internal.event.Event is defined. False if it is to stay as it is: it is
// malformed, has one of the members already, or has no room for them. The new methods do nothing. jdk.jfr.Event has
// its methods final, so that only generated code overrides them, and loses that.
bool event_members_adapt(const uint8_t *bytes, size_t size, Text *changed);
