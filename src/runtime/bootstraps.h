// Links the invokedynamic instructions that javac emits without running their bootstrap methods: lambdas, string
// concatenation, the methods of records, and switches on types. The specification of each bootstrap method fixes what
// its call site does, so the VM writes a small hidden class that does just that. A program that uses only these never
// starts java.lang.invoke, which loads some 300 classes.
//
// A linker takes only a site that is valid and ordinary. It declines any other, so that the class library makes every
// judgement that could end in an error.
#pragma once

#include "classfile/class_writer.h"
#include "model/method.h"
#include "runtime/thread.h"

// False if the site is declined, or with an exception pending. The link is as link_call_site gives it.
bool link_standard_site(Thread *thread, Class *caller, unsigned index, Link *link);

// The rest is for the linkers.

typedef struct Type {
    Kind kind;
    Class *class; // null unless it is a reference
} Type;

typedef struct Signature {
    const char *descriptor;
    Type *parameters;
    unsigned count;
    unsigned slots;
    Type result;
} Signature;

typedef struct StandardSite {
    Thread *thread;
    Arena arena;
    ClassWriter writer;
    Class *caller;
    const char *name;
    Signature signature;
    IndexList arguments; // of the bootstrap method
    bool is_settled;     // code of the program may have run, so an error is final

    // The answer.
    Method *invoker;
    Object *appendix; // may be null
} StandardSite;

// Each gives false to decline, and with an exception pending.
typedef bool SiteLinker(StandardSite *site);
SiteLinker link_lambda, link_lambda_with_options, link_concatenation, link_record_method, link_type_switch;

// The constant index of an argument, or 0 if it is absent or has another tag.
unsigned site_argument(const StandardSite *site, unsigned position, ConstantTag tag);
const char *site_text(StandardSite *site, Utf8 text); // with a NUL
// Loads its classes as the caller sees them, and checks that they are accessible.
bool site_signature(StandardSite *site, Utf8 descriptor, Signature *signature);
const char *site_descriptor(StandardSite *site, Type type);

// A helper is a hidden nestmate of the caller, named after it with `suffix`. The caller must not be hidden itself.
void site_begin_helper(StandardSite *site, const char *suffix);
// Defines and initialises the writer's class as a nestmate of `host`.
Class *site_define(StandardSite *site, Class *host);
// Ends the writer's class with the site's invoker, which reflection does not show, and defines it.
bool site_define_invoker(StandardSite *site, Class *host, const char *descriptor, unsigned max_stack,
                         unsigned max_locals);
