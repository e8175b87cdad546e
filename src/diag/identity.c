#include "diag/identity.h"

VmIdentity vm_identity;

void identity_append_options(Text *text) {
    for (size_t index = 0; index < vm_identity.option_count; index++)
        text_format(text, index ? " %s" : "%s", vm_identity.options[index]);
}
