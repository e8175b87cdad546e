#include "runtime/bootstraps.h"

#include "base/flags.h"
#include "classfile/descriptor.h"
#include "model/names.h"
#include "runtime/access.h"
#include "runtime/bypasses.h"
#include "runtime/exceptions.h"
#include "runtime/handles.h"
#include "runtime/known_fields.h"
#include "runtime/linking.h"
#include "runtime/loading.h"
#include "runtime/method_handles.h"

#define LOOKUP_AND_NAME "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;"
#define METHOD_TYPE "Ljava/lang/invoke/MethodType;"
#define METHOD_HANDLE "Ljava/lang/invoke/MethodHandle;"
#define GIVES_CALL_SITE ")Ljava/lang/invoke/CallSite;"

typedef struct StandardBootstrap {
    const char *class_name, *name, *descriptor;
    SiteLinker *linker;
} StandardBootstrap;

// Only the boot loader can define these classes, so their names say which they are.
static const StandardBootstrap standard_bootstraps[] = {
    {"java/lang/invoke/LambdaMetafactory", "metafactory",
     LOOKUP_AND_NAME METHOD_TYPE METHOD_TYPE METHOD_HANDLE METHOD_TYPE GIVES_CALL_SITE, link_lambda},
    {"java/lang/invoke/LambdaMetafactory", "altMetafactory",
     LOOKUP_AND_NAME METHOD_TYPE "[Ljava/lang/Object;" GIVES_CALL_SITE, link_lambda_with_options},
    {"java/lang/invoke/StringConcatFactory", "makeConcatWithConstants",
     LOOKUP_AND_NAME METHOD_TYPE "Ljava/lang/String;[Ljava/lang/Object;" GIVES_CALL_SITE, link_concatenation},
    {"java/lang/runtime/ObjectMethods", "bootstrap",
     LOOKUP_AND_NAME "Ljava/lang/invoke/TypeDescriptor;Ljava/lang/Class;Ljava/lang/String;[" METHOD_HANDLE
                     ")Ljava/lang/Object;",
     link_record_method},
    {"java/lang/runtime/SwitchBootstraps", "typeSwitch",
     LOOKUP_AND_NAME METHOD_TYPE "[Ljava/lang/Object;" GIVES_CALL_SITE, link_type_switch},
};

static bool spells(Utf8 text, const char *string) { return utf8_same(text, (Utf8){string, strlen(string)}); }

static SiteLinker *linker_for(const ClassFile *file, unsigned handle) {
    unsigned member = constant_handle_member(file, handle);
    if (constant_handle_kind(file, handle) != REF_INVOKE_STATIC || constant_tag(file, member) != CONSTANT_METHOD)
        return NULL;
    for (size_t index = 0; index < COUNT_OF(standard_bootstraps); index++) {
        const StandardBootstrap *row = &standard_bootstraps[index];
        if (spells(constant_name(file, member), row->name) &&
            spells(constant_descriptor(file, member), row->descriptor) &&
            spells(constant_text(file, constant_first(file, member)), row->class_name))
            return row->linker;
    }
    return NULL;
}

bool link_standard_site(Thread *thread, Class *caller, unsigned index, Link *link) {
    const ClassFile *file = caller->file;
    BootstrapMethod bootstrap = class_file_bootstrap(file, constant_first(file, index));
    SiteLinker *linker = flags.LinkStandardSites ? linker_for(file, bootstrap.handle) : NULL;
    if (!linker || (caller->flags & CLASS_HIDDEN && linker != link_concatenation)) return false;
    if ((linker == link_lambda || linker == link_lambda_with_options) && bypass_is_closed[BYPASS_LAMBDA_FACTORY])
        return false;

    HANDLE_SCOPE(thread);
    StandardSite site = {
        .thread = thread, .arena.category = MEMORY_RUNTIME, .caller = caller, .arguments = bootstrap.arguments};
    site.name = site_text(&site, constant_name(file, index));
    bool linked = site_signature(&site, constant_descriptor(file, index), &site.signature) && linker(&site);
    if (linked) *link = link_to_invoker(caller, site.invoker, site.appendix, site.signature.result.kind);
    // The class library will meet the same fault, and report it in its own way.
    if (!site.is_settled && exception_is(thread->pending_exception, LINKAGE_ERROR)) exception_take(thread);
    class_writer_free(&site.writer);
    arena_free(&site.arena);
    return linked;
}

unsigned site_argument(const StandardSite *site, unsigned position, ConstantTag tag) {
    unsigned index = position < site->arguments.count ? index_list_at(site->arguments, position) : 0;
    return constant_tag(site->caller->file, index) == tag ? index : 0;
}

const char *site_text(StandardSite *site, Utf8 text) {
    return memcpy(arena_allocate(&site->arena, text.length + 1), text.bytes, text.length);
}

static bool load_type(StandardSite *site, const char **cursor, Type *type) {
    const Object *mirror = mirror_load(site->thread, site->caller->loader, cursor);
    if (!mirror) return false;
    *type = (Type){mirror_kind(mirror), class_from_mirror(mirror)};
    return !type->class || class_check_access(site->thread, type->class, site->caller);
}

bool site_signature(StandardSite *site, Utf8 descriptor, Signature *signature) {
    DescriptorSummary summary = descriptor_summarize(descriptor.bytes);
    // One slot more for a receiver that may be put first.
    Type *parameters = ARENA_NEW_ARRAY(&site->arena, Type, summary.parameter_count + 1u) + 1;
    *signature =
        (Signature){site_text(site, descriptor), parameters, summary.parameter_count, summary.parameter_slots, {0}};
    const char *cursor = signature->descriptor + 1;
    for (unsigned index = 0; index < signature->count; index++)
        if (!load_type(site, &cursor, &parameters[index])) return false;
    cursor++;
    return load_type(site, &cursor, &signature->result);
}

const char *site_descriptor(StandardSite *site, Type type) {
    if (!type.class) return site_text(site, (Utf8){&(char){kind_letter(type.kind)}, 1});
    return class_is_array(type.class) ? type.class->name->text
                                      : arena_format(&site->arena, "L%s;", type.class->name->text);
}

void site_begin_helper(StandardSite *site, const char *suffix) {
    class_writer_begin(&site->writer, arena_format(&site->arena, "%s%s", site->caller->name->text, suffix),
                       "java/lang/Object");
}

Class *site_define(StandardSite *site, Class *host) {
    Thread *thread = site->thread;
    SCOPED_TEXT(bytes);
    Class *nest_host = class_writer_finish(&site->writer, &bytes) ? class_nest_host(thread, host) : NULL;
    if (!nest_host) return NULL;
    Definition definition = {
        .loader = host->loader,
        .bytes = (const uint8_t *)bytes.bytes,
        .length = bytes.length,
        .protection_domain = handle_new(thread, known_load(class_mirror(host), OFFSET_CLASS_PROTECTION_DOMAIN)),
        .source = arena_format(&site->arena, "%s", class_external_name(nest_host)),
        .hidden = true,
        .is_vm_made = true,
        .nest_host = nest_host,
    };
    Class *class = class_define(thread, &definition);
    site->is_settled = class;
    return class && class_initialize(thread, class) ? class : NULL;
}

bool site_define_invoker(StandardSite *site, Class *host, const char *descriptor, unsigned max_stack,
                         unsigned max_locals) {
    enum { LONGEST_FORCED_INLINE = 400 }; // in bytecodes; the class library draws its line near there
    write_method(&site->writer, ACC_PRIVATE | ACC_STATIC | ACC_SYNTHETIC, "<site>", descriptor, max_stack, max_locals);
    Class *class = site_define(site, host);
    if (!class) return false;
    site->invoker = &class->methods[class->method_count - 1];
    if (site->invoker->code_length <= LONGEST_FORCED_INLINE) site->invoker->flags |= METHOD_FORCE_INLINE;
    return true;
}
