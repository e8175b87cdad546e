// Verification by type checking (JVMS 4.10.1), for class files from version 50 on. The file must have passed the
// parser's full checks. The verdicts and messages are HotSpot's, and so is the order in which classes are loaded.
#pragma once

#include "classfile/class_file.h"

typedef enum ClassRelation {
    RELATION_FAILED, // a class could not be loaded; the host keeps the error
    RELATION_UNRELATED,
    RELATION_SUBCLASS,
    RELATION_TARGET_IS_INTERFACE,
} ClassRelation;

typedef struct MemberReference {
    Utf8 class_name, name, descriptor;
} MemberReference;

// What the verifier must ask about other classes.
typedef struct VerifierHost {
    Utf8 class_name; // of the class being verified. A hidden class's is not the one in its file.
    // Loads the class `target` and then, unless that is an interface or `source` is an array, `source`.
    ClassRelation (*relate)(struct VerifierHost *host, Utf8 source, Utf8 target);
    // Whether the reference names a superclass, and finds a protected member of another run-time package there.
    bool (*is_protected_elsewhere)(struct VerifierHost *host, const MemberReference *member);
} VerifierHost;

typedef enum Verdict {
    VERDICT_ACCEPTED,
    VERDICT_HOST_FAILED,
    VERDICT_VERIFY_ERROR,
    VERDICT_FORMAT_ERROR,    // a ClassFormatError, whose message goes on to name the method
    VERDICT_MALFORMED_TABLE, // a ClassFormatError in a StackMapTable
} Verdict;

typedef struct Rejection {
    unsigned method_index;
    unsigned bci;
    char message[512];
} Rejection;

Verdict verify_class_file(const ClassFile *file, VerifierHost *host, Rejection *rejection);
