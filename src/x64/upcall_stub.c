#include "x64/upcall_stub.h"

#include "x64/machine_stubs.h"

int general_argument_place(unsigned register_number) {
    for (int place = 0; place < NATIVE_GENERAL_ARGUMENTS; place++)
        if (C_ARGUMENTS[place] == register_number) return place;
    return -1;
}

#define AT_CALL(member, position) operand_plus(AT_MEMBER(RSP, IncomingCall, member), 8 * (position))

const void *upcall_stub_generate(void (*handle)(void *context, IncomingCall *call), void *context) {
    Assembler buffer = {0}, *assembler = &buffer;
    emit_push(assembler, RBP);
    emit_move(assembler, BITS_64, RBP, in_register(RSP));
    emit_address(assembler, BITS_64, RSP, at(RSP, -(int32_t)align_up(sizeof(IncomingCall), 16)));
    for (int i = 0; i < NATIVE_GENERAL_ARGUMENTS; i++)
        emit_store(assembler, BITS_64, AT_CALL(registers, i), C_ARGUMENTS[i]);
    for (int i = 0; i < NATIVE_FLOATING_ARGUMENTS; i++)
        emit_float_store(assembler, BITS_64, AT_CALL(registers, PLACE_FLOATING + i), (FloatRegister)i);
    emit_address(assembler, BITS_64, RAX, at(RBP, 16));
    emit_store(assembler, BITS_64, AT_CALL(stack, 0), RAX);

    emit_move_constant(assembler, RDI, (intptr_t)context);
    emit_move(assembler, BITS_64, RSI, in_register(RSP));
    emit_move_wide(assembler, RAX, (uintptr_t)handle, RELOCATION_EXTERNAL);
    emit_call_indirect(assembler, in_register(RAX));

    for (int i = 0; i < 2; i++) {
        emit_move(assembler, BITS_64, i ? RDX : RAX, AT_CALL(general_results, i));
        emit_float_move(assembler, BITS_64, (FloatRegister)i, AT_CALL(floating_results, i));
    }
    emit_move(assembler, BITS_64, RSP, in_register(RBP));
    emit_pop(assembler, RBP);
    emit_return(assembler);

    void *data;
    Code *code = assembler_place(assembler, CODE_STUB, 0, &data);
    assembler_release(assembler);
    if (!code) return NULL;
    code->name = "upcall";
    code_publish(code);
    return code->start;
}
