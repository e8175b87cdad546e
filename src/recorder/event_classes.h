// The subclasses of jdk.internal.event.Event. Each of these may run Java code and throw.
//
// A class registers itself when it is initialised, but only once the recorder has been created. Until then a program
// that declares events loads nothing of the recorder, and the class registers when it is first asked for.
#pragma once

#include "base/text.h"
#include "runtime/thread.h"

bool event_class_initializing(Thread *thread, Class *class);
void event_classes_register_eagerly(void);
Object *event_classes_list(Thread *thread); // a List of those that are initialised, or are being

bool event_class_is_excluded(const Class *class); // it could not be given the members of classfile/event_members.h
Object *event_class_configuration(Thread *thread, Class *class);
bool event_class_set_configuration(Thread *thread, Class *class, Handle configuration);

void event_classes_instrument(Thread *thread, Handle mirrors);
bool event_class_is_instrumented(const Class *class);
// Instruments an agent's new file, if the class is instrumented. A bad file is left as it is, and nothing is thrown.
void event_class_redefining(Thread *thread, const Class *class, Text *bytes);

void event_classes_forget_dead(void); // the realms that are not reached
int64_t event_classes_unloaded_count(void);
