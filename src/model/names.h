// Classes and members as messages spell them. Each result lies in a small ring of buffers of the calling thread, so it
// is good as an argument of one formatting call.
#pragma once

#include "model/method.h"

const char *external_name(const Symbol *name);            // java.lang.String, [Ljava.lang.String;
const char *class_external_name(const Class *class);      // as Class.getName
const char *class_type_name(const Class *class);          // java.lang.String[]
const char *descriptor_type_name(const char *descriptor); // the first type in it: int[], java.lang.String
const char *method_external_name(const Method *method);   // void a.B.c(int, java.lang.String)
const char *signature_external_name(const Class *class, const Symbol *name, const Symbol *descriptor); // likewise
// "A is in unnamed module of loader 'app'; B is in module java.base of loader 'bootstrap'", or the joint form.
const char *classes_whereabouts(const Class *first, const Class *second);
// "A is in unnamed module of loader 'app'", and with `with_parent` also ", parent loader 'platform'".
const char *class_whereabouts(const Class *class, bool with_parent);
const char *class_sort(const Class *class);                // "class", "abstract class" or "interface"
const char *unqualified_method_name(const Method *method); // void c(int, java.lang.String)

bool method_matches(const Method *method, const char *pattern); // a shell pattern, for java.lang.String::hashCode
bool class_matches(const Class *class, const char *pattern);    // likewise, for java.lang.String
