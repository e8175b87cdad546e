// The classes, fields and methods of the class library that the VM knows by name.
//
// A class is entered in `known_classes`, and its fields' offsets in `known_offsets`, when the boot loader builds it.
// So whoever holds an instance may use its offsets; to load a class or find a method, see runtime/loading.h. A row that
// the class library does not match stops the VM with its name.
#pragma once

#include "model/method.h"

// X(NAME, internal name) gives KNOWN_NAME.
#define KNOWN_CLASSES(X)                                                              \
    X(OBJECT, "java/lang/Object")                                                     \
    X(STRING, "java/lang/String")                                                     \
    X(CLASS, "java/lang/Class")                                                       \
    X(CLONEABLE, "java/lang/Cloneable")                                               \
    X(SERIALIZABLE, "java/io/Serializable")                                           \
    X(SYSTEM, "java/lang/System")                                                     \
    X(RECORD, "java/lang/Record")                                                     \
    X(MODULE, "java/lang/Module")                                                     \
    X(CLASS_LOADER, "java/lang/ClassLoader")                                          \
    X(PLATFORM_CLASS_LOADER, "jdk/internal/loader/ClassLoaders$PlatformClassLoader")  \
    X(APP_CLASS_LOADER, "jdk/internal/loader/ClassLoaders$AppClassLoader")            \
    X(BUILTIN_CLASS_LOADER, "jdk/internal/loader/BuiltinClassLoader")                 \
    X(URL_CLASS_PATH, "jdk/internal/loader/URLClassPath")                             \
    X(JAR_LOADER, "jdk/internal/loader/URLClassPath$JarLoader")                       \
    X(DIRECTORY_LOADER, "jdk/internal/loader/URLClassPath$FileLoader")                \
    X(ARRAY_LIST, "java/util/ArrayList")                                              \
    X(FILE, "java/io/File")                                                           \
    X(FILE_DESCRIPTOR, "java/io/FileDescriptor")                                      \
    X(RANDOM_ACCESS_FILE, "java/io/RandomAccessFile")                                 \
    X(ZIP_FILE, "java/util/zip/ZipFile")                                              \
    X(ZIP_RESOURCE, "java/util/zip/ZipFile$CleanableResource")                        \
    X(ZIP_SOURCE, "java/util/zip/ZipFile$Source")                                     \
    X(ARCHIVED_CLASS_LOADERS, "jdk/internal/loader/ArchivedClassLoaders")             \
    X(ARCHIVED_BOOT_LAYER, "jdk/internal/module/ArchivedBootLayer")                   \
    X(MODULE_BOOTSTRAP, "jdk/internal/module/ModuleBootstrap")                        \
    X(MODULE_LAYER, "java/lang/ModuleLayer")                                          \
    X(ASSERTION_STATUS_DIRECTIVES, "java/lang/AssertionStatusDirectives")             \
    X(NATIVE_LIBRARIES, "jdk/internal/loader/NativeLibraries")                        \
    X(BOOLEAN, "java/lang/Boolean")                                                   \
    X(CHARACTER, "java/lang/Character")                                               \
    X(FLOAT, "java/lang/Float")                                                       \
    X(DOUBLE, "java/lang/Double")                                                     \
    X(BYTE, "java/lang/Byte")                                                         \
    X(SHORT, "java/lang/Short")                                                       \
    X(INTEGER, "java/lang/Integer")                                                   \
    X(LONG, "java/lang/Long")                                                         \
    X(CHARACTER_CACHE, "java/lang/Character$CharacterCache")                          \
    X(SHORT_CACHE, "java/lang/Short$ShortCache")                                      \
    X(INTEGER_CACHE, "java/lang/Integer$IntegerCache")                                \
    X(LONG_CACHE, "java/lang/Long$LongCache")                                         \
    X(THREAD, "java/lang/Thread")                                                     \
    X(THREAD_HOLDER, "java/lang/Thread$FieldHolder")                                  \
    X(EVENT, "jdk/internal/event/Event")                                              \
    X(THREAD_GROUP, "java/lang/ThreadGroup")                                          \
    X(THREAD_SNAPSHOT, "jdk/internal/vm/ThreadSnapshot")                              \
    X(THREAD_LOCK, "jdk/internal/vm/ThreadSnapshot$ThreadLock")                       \
    X(BASE_VIRTUAL_THREAD, "java/lang/BaseVirtualThread")                             \
    X(VIRTUAL_THREAD, "java/lang/VirtualThread")                                      \
    X(CONTINUATION, "jdk/internal/vm/Continuation")                                   \
    X(STACK_CHUNK, "jdk/internal/vm/StackChunk")                                      \
    X(CARRIER_THREAD, "jdk/internal/misc/CarrierThread")                              \
    X(SHUTDOWN, "java/lang/Shutdown")                                                 \
    X(SIGNAL, "jdk/internal/misc/Signal")                                             \
    X(UNSAFE_CONSTANTS, "jdk/internal/misc/UnsafeConstants")                          \
    X(STACK_TRACE_ELEMENT, "java/lang/StackTraceElement")                             \
    X(STACK_WALKER, "java/lang/StackWalker")                                          \
    X(ABSTRACT_STACK_WALKER, "java/lang/StackStreamFactory$AbstractStackWalker")      \
    X(CLASS_FRAME_INFO, "java/lang/ClassFrameInfo")                                   \
    X(STACK_FRAME_INFO, "java/lang/StackFrameInfo")                                   \
    X(REFERENCE, "java/lang/ref/Reference")                                           \
    X(SOFT_REFERENCE, "java/lang/ref/SoftReference")                                  \
    X(WEAK_REFERENCE, "java/lang/ref/WeakReference")                                  \
    X(FINAL_REFERENCE, "java/lang/ref/FinalReference")                                \
    X(PHANTOM_REFERENCE, "java/lang/ref/PhantomReference")                            \
    X(FINALIZER, "java/lang/ref/Finalizer")                                           \
    X(REFLECT_FIELD, "java/lang/reflect/Field")                                       \
    X(REFLECT_METHOD, "java/lang/reflect/Method")                                     \
    X(REFLECT_CONSTRUCTOR, "java/lang/reflect/Constructor")                           \
    X(REFLECT_PARAMETER, "java/lang/reflect/Parameter")                               \
    X(RECORD_COMPONENT, "java/lang/reflect/RecordComponent")                          \
    X(CONSTANT_POOL, "jdk/internal/reflect/ConstantPool")                             \
    X(METHOD_ACCESSOR, "jdk/internal/reflect/MethodAccessorImpl")                     \
    X(METHOD_HANDLE, "java/lang/invoke/MethodHandle")                                 \
    X(VAR_HANDLE, "java/lang/invoke/VarHandle")                                       \
    X(METHOD_HANDLE_NATIVES, "java/lang/invoke/MethodHandleNatives")                  \
    X(METHOD_TYPE, "java/lang/invoke/MethodType")                                     \
    X(MEMBER_NAME, "java/lang/invoke/MemberName")                                     \
    X(RESOLVED_METHOD_NAME, "java/lang/invoke/ResolvedMethodName")                    \
    X(LAMBDA_FORM, "java/lang/invoke/LambdaForm")                                     \
    X(CALL_SITE, "java/lang/invoke/CallSite")                                         \
    X(CONSTANT_DESCS, "java/lang/constant/ConstantDescs")                             \
    X(PRIMITIVE_CLASS_DESC, "jdk/internal/constant/PrimitiveClassDescImpl")           \
    X(OWNABLE_SYNCHRONIZER, "java/util/concurrent/locks/AbstractOwnableSynchronizer") \
    X(OBJECTS, "java/util/Objects")                                                   \
    X(STRING_CONCAT_HELPER, "java/lang/StringConcatHelper")                           \
    X(STRING_CONCAT_BASE, "java/lang/StringConcatHelper$StringConcatBase")            \
    X(BUFFER, "java/nio/Buffer")                                                      \
    X(NATIVE_ENTRY_POINT, "jdk/internal/foreign/abi/NativeEntryPoint")                \
    X(VM_STORAGE, "jdk/internal/foreign/abi/VMStorage")                               \
    X(CALL_REGS, "jdk/internal/foreign/abi/UpcallLinker$CallRegs")                    \
    X(DIRECT_BUFFER, "sun/nio/ch/DirectBuffer")                                       \
    X(DIRECT_BYTE_BUFFER, "java/nio/DirectByteBuffer")                                \
    X(THROWABLE, "java/lang/Throwable")

// DECLARED(CLASS, NAME, Java name), for an instance or a static field, and HIDDEN(CLASS, NAME, descriptor), for an
// instance field that the VM adds, both give OFFSET_CLASS_NAME. A class's rows are adjacent.
#define KNOWN_FIELDS(DECLARED, HIDDEN)                                                                         \
    DECLARED(STRING, VALUE, "value")                                                                           \
    DECLARED(STRING, CODER, "coder")                                                                           \
    DECLARED(STRING, COMPACT_STRINGS, "COMPACT_STRINGS")                                                       \
    HIDDEN(STRING, VM_INTERNED, "Z") /* it is the one in the pool */                                           \
    DECLARED(CLASS, CLASS_LOADER, "classLoader")                                                               \
    DECLARED(CLASS, MODULE, "module")                                                                          \
    DECLARED(CLASS, COMPONENT_TYPE, "componentType")                                                           \
    DECLARED(CLASS, MODIFIERS, "modifiers")                                                                    \
    DECLARED(CLASS, PRIMITIVE, "primitive")                                                                    \
    DECLARED(CLASS, PROTECTION_DOMAIN, "protectionDomain")                                                     \
    DECLARED(CLASS, CLASS_DATA, "classData")                                                                   \
    DECLARED(CLASS, NAME, "name")                                                                              \
    HIDDEN(CLASS, VM_CLASS, "I")                     /* object_model.mirror_class_offset */                    \
    HIDDEN(CLASS, VM_SIZE, "I")                      /* object_model.mirror_size_offset */                     \
    HIDDEN(CLASS, VM_ARRAY_CLASS, "I")               /* LowPointer, once class_array_of_mirror has given it */ \
    HIDDEN(CLASS, VM_BLANK, "Ljava/lang/Throwable;") /* see emit_blank_failure */                              \
    HIDDEN(CLASS, VM_KIND, "B")                      /* the Kind of its values */                              \
    DECLARED(SYSTEM, BOOT_LAYER, "bootLayer")                                                                  \
    DECLARED(MODULE_LAYER, CONFIGURATION, "cf")                                                                \
    DECLARED(MODULE, NAME, "name")                                                                             \
    DECLARED(MODULE, LOADER, "loader")                                                                         \
    HIDDEN(MODULE, VM_MODULE, "I") /* LowPointer to its Module */                                              \
    DECLARED(CLASS_LOADER, PARENT, "parent")                                                                   \
    DECLARED(CLASS_LOADER, NAME, "name")                                                                       \
    DECLARED(CLASS_LOADER, NAME_AND_ID, "nameAndId")                                                           \
    DECLARED(CLASS_LOADER, UNNAMED_MODULE, "unnamedModule")                                                    \
    DECLARED(CLASS_LOADER, PARALLEL_LOCK_MAP, "parallelLockMap")                                               \
    DECLARED(CLASS_LOADER, VALUE_MAP, "classLoaderValueMap")                                                   \
    HIDDEN(CLASS_LOADER, VM_LOADER, "I") /* LowPointer to its Loader */                                        \
    DECLARED(BUILTIN_CLASS_LOADER, CLASS_PATH, "ucp")                                                          \
    DECLARED(URL_CLASS_PATH, LOADERS, "loaders")                                                               \
    DECLARED(JAR_LOADER, JAR, "jar")                                                                           \
    DECLARED(DIRECTORY_LOADER, DIRECTORY, "dir")                                                               \
    DECLARED(ARRAY_LIST, ELEMENTS, "elementData")                                                              \
    DECLARED(FILE, PATH, "path")                                                                               \
    DECLARED(FILE_DESCRIPTOR, NUMBER, "fd")                                                                    \
    DECLARED(RANDOM_ACCESS_FILE, DESCRIPTOR, "fd")                                                             \
    DECLARED(ZIP_FILE, RESOURCE, "res")                                                                        \
    DECLARED(ZIP_RESOURCE, SOURCE, "zsrc")                                                                     \
    DECLARED(ZIP_SOURCE, FILE, "zfile")                                                                        \
    DECLARED(ZIP_SOURCE, DIRECTORY, "cen")                                                                     \
    DECLARED(ZIP_SOURCE, START, "locpos")                                                                      \
    DECLARED(ZIP_SOURCE, SIGNATURES, "signatureMetaNames")                                                     \
    DECLARED(ZIP_SOURCE, VERSIONS, "metaVersions")                                                             \
    DECLARED(ZIP_SOURCE, ENTRIES, "entries")                                                                   \
    DECLARED(ZIP_SOURCE, TABLE, "table")                                                                       \
    DECLARED(ARCHIVED_CLASS_LOADERS, INSTANCE, "archivedClassLoaders")                                         \
    DECLARED(ARCHIVED_CLASS_LOADERS, BOOT, "bootLoader")                                                       \
    DECLARED(ARCHIVED_CLASS_LOADERS, PLATFORM, "platformLoader")                                               \
    DECLARED(ARCHIVED_CLASS_LOADERS, APPLICATION, "appLoader")                                                 \
    DECLARED(ARCHIVED_CLASS_LOADERS, PACKAGE_TO_MODULE, "packageToModule")                                     \
    DECLARED(ASSERTION_STATUS_DIRECTIVES, CLASSES, "classes")                                                  \
    DECLARED(ASSERTION_STATUS_DIRECTIVES, CLASS_ENABLED, "classEnabled")                                       \
    DECLARED(ASSERTION_STATUS_DIRECTIVES, PACKAGES, "packages")                                                \
    DECLARED(ASSERTION_STATUS_DIRECTIVES, PACKAGE_ENABLED, "packageEnabled")                                   \
    DECLARED(ASSERTION_STATUS_DIRECTIVES, DEFAULT, "deflt")                                                    \
    DECLARED(BOOLEAN, VALUE, "value")                                                                          \
    DECLARED(CHARACTER, VALUE, "value")                                                                        \
    DECLARED(FLOAT, VALUE, "value")                                                                            \
    DECLARED(DOUBLE, VALUE, "value")                                                                           \
    DECLARED(BYTE, VALUE, "value")                                                                             \
    DECLARED(SHORT, VALUE, "value")                                                                            \
    DECLARED(INTEGER, VALUE, "value")                                                                          \
    DECLARED(LONG, VALUE, "value")                                                                             \
    DECLARED(CHARACTER_CACHE, CACHE, "cache")                                                                  \
    DECLARED(SHORT_CACHE, CACHE, "cache")                                                                      \
    DECLARED(INTEGER_CACHE, CACHE, "cache")                                                                    \
    DECLARED(LONG_CACHE, CACHE, "cache")                                                                       \
    DECLARED(THREAD, EETOP, "eetop")                                                                           \
    DECLARED(THREAD, TID, "tid")                                                                               \
    DECLARED(THREAD, NAME, "name")                                                                             \
    DECLARED(THREAD, HOLDER, "holder")                                                                         \
    DECLARED(THREAD, INTERRUPTED, "interrupted")                                                               \
    DECLARED(THREAD, CONTEXT_CLASS_LOADER, "contextClassLoader")                                               \
    DECLARED(THREAD, PARK_BLOCKER, "parkBlocker")                                                              \
    DECLARED(THREAD, SCOPED_VALUE_BINDINGS, "scopedValueBindings")                                             \
    DECLARED(THREAD_HOLDER, GROUP, "group")                                                                    \
    DECLARED(THREAD_HOLDER, STACK_SIZE, "stackSize")                                                           \
    DECLARED(THREAD_HOLDER, PRIORITY, "priority")                                                              \
    DECLARED(THREAD_HOLDER, DAEMON, "daemon")                                                                  \
    DECLARED(THREAD_HOLDER, THREAD_STATUS, "threadStatus")                                                     \
    DECLARED(THREAD_SNAPSHOT, NAME, "name")                                                                    \
    DECLARED(THREAD_SNAPSHOT, THREAD_STATUS, "threadStatus")                                                   \
    DECLARED(THREAD_SNAPSHOT, CARRIER, "carrierThread")                                                        \
    DECLARED(THREAD_SNAPSHOT, STACK_TRACE, "stackTrace")                                                       \
    DECLARED(THREAD_SNAPSHOT, BLOCKER_TYPE, "blockerTypeOrdinal")                                              \
    DECLARED(THREAD_SNAPSHOT, BLOCKER, "blockerObject")                                                        \
    DECLARED(THREAD_SNAPSHOT, LOCKS, "locks")                                                                  \
    DECLARED(THREAD_LOCK, DEPTH, "depth")                                                                      \
    DECLARED(THREAD_LOCK, OBJECT, "obj")                                                                       \
    DECLARED(VIRTUAL_THREAD, STATE, "state")                                                                   \
    DECLARED(VIRTUAL_THREAD, NEXT, "next")                                                                     \
    DECLARED(VIRTUAL_THREAD, ON_WAITING_LIST, "onWaitingList")                                                 \
    DECLARED(VIRTUAL_THREAD, NOTIFIED, "notified")                                                             \
    DECLARED(VIRTUAL_THREAD, TIMEOUT, "timeout")                                                               \
    DECLARED(VIRTUAL_THREAD, CONTINUATION, "cont")                                                             \
    DECLARED(VIRTUAL_THREAD, CARRIER, "carrierThread")                                                         \
    HIDDEN(VIRTUAL_THREAD, LOCKS, "[Ljava/lang/Object;") /* its lock stack while unmounted */                  \
    DECLARED(CONTINUATION, SCOPE, "scope")                                                                     \
    DECLARED(CONTINUATION, TAIL, "tail")                                                                       \
    HIDDEN(CONTINUATION, BLOCKAGE, "J") /* what it unmounted for, if that was a monitor */                     \
    DECLARED(STACK_CHUNK, PARENT, "parent")                                                                    \
    DECLARED(STACK_CHUNK, SP, "sp")                                                                            \
    DECLARED(STACK_CHUNK, BOTTOM, "bottom")                                                                    \
    HIDDEN(STACK_CHUNK, START, "I")                                                                            \
    HIDDEN(STACK_CHUNK, NEXT_OBJECT, "I")                                                                      \
    HIDDEN(STACK_CHUNK, REFILLS, "B")                                                                          \
    HIDDEN(STACK_CHUNK, IMAGE, "[J")                                                                           \
    HIDDEN(STACK_CHUNK, OBJECTS, "[Ljava/lang/Object;")                                                        \
    DECLARED(THREAD_GROUP, PARENT, "parent")                                                                   \
    DECLARED(THREAD_GROUP, NAME, "name")                                                                       \
    DECLARED(UNSAFE_CONSTANTS, ADDRESS_SIZE, "ADDRESS_SIZE0")                                                  \
    DECLARED(UNSAFE_CONSTANTS, PAGE_SIZE, "PAGE_SIZE")                                                         \
    DECLARED(UNSAFE_CONSTANTS, IS_BIG_ENDIAN, "BIG_ENDIAN")                                                    \
    DECLARED(UNSAFE_CONSTANTS, UNALIGNED_ACCESS, "UNALIGNED_ACCESS")                                           \
    DECLARED(THROWABLE, BACKTRACE, "backtrace")                                                                \
    DECLARED(THROWABLE, DEPTH, "depth")                                                                        \
    DECLARED(THROWABLE, DETAIL_MESSAGE, "detailMessage")                                                       \
    DECLARED(THROWABLE, CAUSE, "cause")                                                                        \
    DECLARED(THROWABLE, STACK_TRACE, "stackTrace")                                                             \
    DECLARED(STACK_TRACE_ELEMENT, DECLARING_CLASS_OBJECT, "declaringClassObject")                              \
    DECLARED(STACK_TRACE_ELEMENT, DECLARING_CLASS, "declaringClass")                                           \
    DECLARED(STACK_TRACE_ELEMENT, METHOD_NAME, "methodName")                                                   \
    DECLARED(STACK_TRACE_ELEMENT, FILE_NAME, "fileName")                                                       \
    DECLARED(STACK_TRACE_ELEMENT, LINE_NUMBER, "lineNumber")                                                   \
    DECLARED(STACK_TRACE_ELEMENT, CLASS_LOADER_NAME, "classLoaderName")                                        \
    DECLARED(STACK_TRACE_ELEMENT, MODULE_NAME, "moduleName")                                                   \
    DECLARED(STACK_TRACE_ELEMENT, MODULE_VERSION, "moduleVersion")                                             \
    DECLARED(CLASS_FRAME_INFO, CLASS_OR_MEMBER_NAME, "classOrMemberName")                                      \
    DECLARED(CLASS_FRAME_INFO, FLAGS, "flags")                                                                 \
    DECLARED(STACK_FRAME_INFO, NAME, "name")                                                                   \
    DECLARED(STACK_FRAME_INFO, TYPE, "type")                                                                   \
    DECLARED(STACK_FRAME_INFO, BCI, "bci")                                                                     \
    DECLARED(REFERENCE, REFERENT, "referent")                                                                  \
    DECLARED(REFERENCE, QUEUE, "queue")                                                                        \
    DECLARED(REFERENCE, NEXT, "next")                                                                          \
    DECLARED(REFERENCE, DISCOVERED, "discovered")                                                              \
    DECLARED(SOFT_REFERENCE, TIMESTAMP, "timestamp")                                                           \
    DECLARED(SOFT_REFERENCE, CLOCK, "clock")                                                                   \
    DECLARED(REFLECT_FIELD, CLAZZ, "clazz")                                                                    \
    DECLARED(REFLECT_FIELD, SLOT, "slot")                                                                      \
    DECLARED(REFLECT_FIELD, NAME, "name")                                                                      \
    DECLARED(REFLECT_FIELD, TYPE, "type")                                                                      \
    DECLARED(REFLECT_FIELD, MODIFIERS, "modifiers")                                                            \
    DECLARED(REFLECT_FIELD, TRUSTED_FINAL, "trustedFinal")                                                     \
    DECLARED(REFLECT_FIELD, SIGNATURE, "signature")                                                            \
    DECLARED(REFLECT_FIELD, ANNOTATIONS, "annotations")                                                        \
    DECLARED(REFLECT_METHOD, CLAZZ, "clazz")                                                                   \
    DECLARED(REFLECT_METHOD, SLOT, "slot")                                                                     \
    DECLARED(REFLECT_METHOD, NAME, "name")                                                                     \
    DECLARED(REFLECT_METHOD, RETURN_TYPE, "returnType")                                                        \
    DECLARED(REFLECT_METHOD, PARAMETER_TYPES, "parameterTypes")                                                \
    DECLARED(REFLECT_METHOD, EXCEPTION_TYPES, "exceptionTypes")                                                \
    DECLARED(REFLECT_METHOD, MODIFIERS, "modifiers")                                                           \
    DECLARED(REFLECT_METHOD, SIGNATURE, "signature")                                                           \
    DECLARED(REFLECT_METHOD, ANNOTATIONS, "annotations")                                                       \
    DECLARED(REFLECT_METHOD, PARAMETER_ANNOTATIONS, "parameterAnnotations")                                    \
    DECLARED(REFLECT_METHOD, ANNOTATION_DEFAULT, "annotationDefault")                                          \
    DECLARED(REFLECT_CONSTRUCTOR, CLAZZ, "clazz")                                                              \
    DECLARED(REFLECT_CONSTRUCTOR, SLOT, "slot")                                                                \
    DECLARED(REFLECT_CONSTRUCTOR, PARAMETER_TYPES, "parameterTypes")                                           \
    DECLARED(REFLECT_CONSTRUCTOR, EXCEPTION_TYPES, "exceptionTypes")                                           \
    DECLARED(REFLECT_CONSTRUCTOR, MODIFIERS, "modifiers")                                                      \
    DECLARED(REFLECT_CONSTRUCTOR, SIGNATURE, "signature")                                                      \
    DECLARED(REFLECT_CONSTRUCTOR, ANNOTATIONS, "annotations")                                                  \
    DECLARED(REFLECT_CONSTRUCTOR, PARAMETER_ANNOTATIONS, "parameterAnnotations")                               \
    DECLARED(REFLECT_PARAMETER, NAME, "name")                                                                  \
    DECLARED(REFLECT_PARAMETER, MODIFIERS, "modifiers")                                                        \
    DECLARED(REFLECT_PARAMETER, EXECUTABLE, "executable")                                                      \
    DECLARED(REFLECT_PARAMETER, INDEX, "index")                                                                \
    DECLARED(RECORD_COMPONENT, CLAZZ, "clazz")                                                                 \
    DECLARED(RECORD_COMPONENT, NAME, "name")                                                                   \
    DECLARED(RECORD_COMPONENT, TYPE, "type")                                                                   \
    DECLARED(RECORD_COMPONENT, ACCESSOR, "accessor")                                                           \
    DECLARED(RECORD_COMPONENT, SIGNATURE, "signature")                                                         \
    DECLARED(RECORD_COMPONENT, ANNOTATIONS, "annotations")                                                     \
    DECLARED(RECORD_COMPONENT, TYPE_ANNOTATIONS, "typeAnnotations")                                            \
    DECLARED(CONSTANT_POOL, CONSTANT_POOL_OOP, "constantPoolOop")                                              \
    DECLARED(METHOD_HANDLE, TYPE, "type")                                                                      \
    DECLARED(METHOD_HANDLE, FORM, "form")                                                                      \
    DECLARED(METHOD_TYPE, RTYPE, "rtype")                                                                      \
    DECLARED(METHOD_TYPE, PTYPES, "ptypes")                                                                    \
    DECLARED(MEMBER_NAME, CLAZZ, "clazz")                                                                      \
    DECLARED(MEMBER_NAME, NAME, "name")                                                                        \
    DECLARED(MEMBER_NAME, TYPE, "type")                                                                        \
    DECLARED(MEMBER_NAME, FLAGS, "flags")                                                                      \
    HIDDEN(MEMBER_NAME, VM_TARGET, "I") /* LowPointer to its Method or Field */                                \
    DECLARED(RESOLVED_METHOD_NAME, VMHOLDER, "vmholder")                                                       \
    HIDDEN(RESOLVED_METHOD_NAME, VM_TARGET, "I") /* LowPointer to its Method */                                \
    DECLARED(LAMBDA_FORM, VMENTRY, "vmentry")                                                                  \
    DECLARED(CALL_SITE, TARGET, "target")                                                                      \
    DECLARED(OWNABLE_SYNCHRONIZER, OWNER, "exclusiveOwnerThread")                                              \
    DECLARED(NATIVE_ENTRY_POINT, STUB, "downcallStubAddress")                                                  \
    DECLARED(VM_STORAGE, TYPE, "type")                                                                         \
    DECLARED(VM_STORAGE, INDEX, "indexOrOffset")                                                               \
    DECLARED(CALL_REGS, ARGUMENTS, "argRegs")                                                                  \
    DECLARED(CALL_REGS, RESULTS, "retRegs")                                                                    \
    DECLARED(BUFFER, ADDRESS, "address")                                                                       \
    DECLARED(BUFFER, CAPACITY, "capacity")

// X(CLASS, NAME, Java name, descriptor) gives CALL_CLASS_NAME. The class itself declares the method.
#define KNOWN_METHODS(X)                                                                                               \
    X(CLASS_LOADER, LOAD_CLASS, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;")                                  \
    X(CLASS_LOADER, GET_SYSTEM_CLASS_LOADER, "getSystemClassLoader", "()Ljava/lang/ClassLoader;")                      \
    X(CLASS_LOADER, FIND_NATIVE, "findNative",                                                                         \
      "(Ljava/lang/ClassLoader;Ljava/lang/Class;Ljava/lang/String;Ljava/lang/String;)J")                               \
    X(CHARACTER, STARTS_IDENTIFIER, "isJavaIdentifierStart", "(I)Z")                                                   \
    X(CHARACTER, IN_IDENTIFIER, "isJavaIdentifierPart", "(I)Z")                                                        \
    X(NATIVE_LIBRARIES, GET_FROM_CLASS, "getFromClass", "()Ljava/lang/Class;")                                         \
    X(DIRECT_BYTE_BUFFER, NEW, "<init>", "(JJ)V")                                                                      \
    X(METHOD_HANDLE_NATIVES, LINK_CALL_SITE, "linkCallSite",                                                           \
      "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;"                                                        \
      "Ljava/lang/Object;Ljava/lang/Object;[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;")                         \
    X(METHOD_HANDLE_NATIVES, LINK_DYNAMIC_CONSTANT, "linkDynamicConstant",                                             \
      "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/"        \
      "Object;")                                                                                                       \
    X(METHOD_HANDLE_NATIVES, LINK_METHOD, "linkMethod",                                                                \
      "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;"                                       \
      "[Ljava/lang/Object;)Ljava/lang/invoke/MemberName;")                                                             \
    X(METHOD_HANDLE_NATIVES, LINK_METHOD_HANDLE_CONSTANT, "linkMethodHandleConstant",                                  \
      "(Ljava/lang/Class;ILjava/lang/Class;Ljava/lang/String;Ljava/lang/Object;)Ljava/lang/invoke/MethodHandle;")      \
    X(METHOD_HANDLE_NATIVES, FIND_METHOD_HANDLE_TYPE, "findMethodHandleType",                                          \
      "(Ljava/lang/Class;[Ljava/lang/Class;)Ljava/lang/invoke/MethodType;")                                            \
    X(OBJECTS, REQUIRE_NON_NULL, "requireNonNull", "(Ljava/lang/Object;)Ljava/lang/Object;")                           \
    X(CLASS, GET_SIMPLE_NAME, "getSimpleName", "()Ljava/lang/String;")                                                 \
    X(STRING_CONCAT_HELPER, SIMPLE_CONCAT, "simpleConcat", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/String;") \
    X(STRING_CONCAT_BASE, NEW, "<init>", "([Ljava/lang/String;)V")                                                     \
    X(SYSTEM, INIT_PHASE_1, "initPhase1", "()V")                                                                       \
    X(SYSTEM, INIT_PHASE_2, "initPhase2", "(ZZ)I")                                                                     \
    X(SYSTEM, INIT_PHASE_3, "initPhase3", "()V")                                                                       \
    X(SYSTEM, LOG_INIT_EXCEPTION, "logInitException", "(ZZLjava/lang/String;Ljava/lang/Throwable;)V")                  \
    X(ARCHIVED_BOOT_LAYER, ARCHIVE, "archive", "(Ljava/lang/ModuleLayer;)V")                                           \
    X(MODULE_BOOTSTRAP, ADD_MODULES, "addModules", "()Ljava/util/Set;")                                                \
    X(MODULE_BOOTSTRAP, CHECK_INCUBATING, "checkIncubatingStatus", "(Ljava/lang/module/Configuration;)V")              \
    X(MODULE_BOOTSTRAP, ADD_READS, "addExtraReads", "(Ljava/lang/ModuleLayer;)V")                                      \
    X(MODULE_BOOTSTRAP, ADD_EXPORTS, "addExtraExportsAndOpens", "(Ljava/lang/ModuleLayer;)V")                          \
    X(MODULE_BOOTSTRAP, ADD_NATIVE_ACCESS, "addEnableNativeAccess", "(Ljava/lang/ModuleLayer;)V")                      \
    X(CONTINUATION, ENTER, "enter", "(Ljdk/internal/vm/Continuation;Z)V")                                              \
    X(SHUTDOWN, SHUTDOWN, "shutdown", "()V")                                                                           \
    X(SIGNAL, DISPATCH, "dispatch", "(I)V")                                                                            \
    X(THREAD_GROUP, NEW_SYSTEM, "<init>", "()V")                                                                       \
    X(THREAD_GROUP, NEW, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V")                                     \
    X(THREAD, NEW_NAMED, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/String;)V")                                     \
    X(THREAD, NEW_UNNAMED, "<init>", "(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V")                                 \
    X(THREAD, RUN, "run", "()V")                                                                                       \
    X(THREAD, EXIT, "exit", "()V")                                                                                     \
    X(THREAD, DISPATCH_UNCAUGHT_EXCEPTION, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V")                    \
    X(THROWABLE, INIT_CAUSE, "initCause", "(Ljava/lang/Throwable;)Ljava/lang/Throwable;")                              \
    X(THROWABLE, PRINT_STACK_TRACE, "printStackTrace", "()V")                                                          \
    X(ABSTRACT_STACK_WALKER, DO_STACK_WALK, "doStackWalk", "(JIIII)Ljava/lang/Object;")                                \
    X(FINALIZER, REGISTER, "register", "(Ljava/lang/Object;)V")

typedef enum KnownClass {
#define X(name, text) KNOWN_##name,
    KNOWN_CLASSES(X)
#undef X
        KNOWN_CLASS_COUNT
} KnownClass;

typedef enum KnownField {
#define X(class, name, text) OFFSET_##class##_##name,
    KNOWN_FIELDS(X, X)
#undef X
        KNOWN_FIELD_COUNT
} KnownField;

typedef enum KnownMethod {
#define X(class, name, text, descriptor) CALL_##class##_##name,
    KNOWN_METHODS(X)
#undef X
        KNOWN_METHOD_COUNT
} KnownMethod;

bool field_is_referent(const Field *field); // of java.lang.ref.Reference

// Object, String, Class, Cloneable and Serializable are there from loading_initialize on; any other may still be null.
extern INTERNAL Class *known_classes[KNOWN_CLASS_COUNT];
// In the object, or in the mirror for a static; 0 until the class is loaded. Generated code reads these at run time.
extern INTERNAL uint32_t known_offsets[KNOWN_FIELD_COUNT];
// By element kind, from loading_initialize on. KIND_REFERENCE gives Object[].
extern Class *known_array_classes[KIND_COUNT];

// A primitive field as an lvalue: KNOWN_FIELD(int8_t, string, OFFSET_STRING_CODER).
#define KNOWN_FIELD(type, object, field) FIELD(type, object, known_offsets[field])

// False while the known class is not loaded, since nothing can then extend it.
static inline bool class_extends_known(const Class *class, KnownClass super) {
    return known_classes[super] && class_is_subtype(class, known_classes[super]);
}

const char *known_class_name(KnownClass class); // internal form

// Enters a class of the boot loader, once its fields are laid out, if it is a known one.
void known_class_record(Class *class, KnownClass id);
KnownClass known_class_find(const Symbol *name); // KNOWN_CLASS_COUNT for any other name
// Stores the hidden fields of a known class, if `fields` is not null, and counts them.
unsigned known_hidden_fields(KnownClass class, Field *fields);

KnownClass known_method_class(KnownMethod method);
Method *known_method_find(KnownMethod method); // its class is loaded

void well_known_initialize(void);
