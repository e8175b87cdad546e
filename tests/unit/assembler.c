// The encoder's bytes, read back by a disassembler that others wrote.
// folders: base os store classfile model heap code x64/assembler.c x64/cpu.c
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <capstone/capstone.h>
#include <cmocka.h>

#include "base/text.h"
#include "x64/assembler.h"
#include "x64/cpu.h"

static Assembler subject;

// Takes what has been emitted, as instructions joined by "; ".
static void expect_text(const char *expected) {
    csh disassembler;
    cs_insn *instructions;
    SCOPED_TEXT(text);
    assert_int_equal(cs_open(CS_ARCH_X86, CS_MODE_64, &disassembler), CS_ERR_OK);
    size_t count = cs_disasm(disassembler, subject.bytes, subject.size, 0, 0, &instructions), size = 0;
    for (const cs_insn *each = instructions; each < instructions + count; size += each++->size)
        text_format(&text, "%s%s%s%s", size ? "; " : "", each->mnemonic, *each->op_str ? " " : "", each->op_str);
    assert_string_equal(text_string(&text), expected);
    assert_int_equal(size, subject.size);
    cs_free(instructions, count);
    cs_close(&disassembler);
    assembler_release(&subject);
}

#define EXPECT(text, emit, ...) (emit(&subject, __VA_ARGS__), expect_text(text))

static void addresses(UNUSED void **state) {
    EXPECT("mov rax, qword ptr [rsp]", emit_move, BITS_64, RAX, at(RSP, 0));
    EXPECT("mov r9d, dword ptr [r12 + 8]", emit_move, BITS_32, R9, at(R12, 8));
    EXPECT("mov eax, dword ptr [r13]", emit_move, BITS_32, RAX, at(R13, 0));
    EXPECT("mov eax, dword ptr [rbp - 0x81]", emit_move, BITS_32, RAX, at(RBP, -129));
    EXPECT("mov eax, dword ptr [rbp + r12*4]", emit_move, BITS_32, RAX, at_indexed(RBP, R12, 2, 0));
    EXPECT("lea rdx, [r8*8]", emit_address, BITS_64, RDX, at_indexed(NO_REGISTER, R8, 3, 0));
    EXPECT("mov rbx, qword ptr [0x1000]", emit_move, BITS_64, RBX, at_absolute(from_low(0x1000), RELOCATION_ROOT));
}

static void widths(UNUSED void **state) {
    EXPECT("mov byte ptr [rax], sil", emit_store, BITS_8, at(RAX, 0), RSI);
    EXPECT("mov word ptr [r8], di", emit_store, BITS_16, at(R8, 0), RDI);
    EXPECT("movzx eax, bpl", emit_zero_extend, RAX, BITS_8, in_register(RBP));
    EXPECT("movsxd rcx, r10d", emit_sign_extend, BITS_64, RCX, BITS_32, in_register(R10));
    EXPECT("sete dil", emit_set_if, IF_EQUAL, RDI);
    EXPECT("mov r11d, 0xffffffff", emit_move_constant, R11, UINT32_MAX);
    EXPECT("movabs rax, 0x100000000", emit_move_constant, RAX, INT64_C(1) << 32);
    EXPECT("test word ptr [rax], 0x200", emit_test_immediate, BITS_16, at(RAX, 0), 0x200);
    EXPECT("cmp byte ptr [rax], 4", emit_arithmetic_immediate, X64_CMP, BITS_8, at(RAX, 0), immediate(4));
    EXPECT("add rsp, 0x80", emit_arithmetic_immediate, X64_ADD, BITS_64, in_register(RSP), immediate(128));
}

static void integers(UNUSED void **state) {
    EXPECT("imul eax, dword ptr [rbx], 0x100", emit_multiply_immediate, BITS_32, RAX, at(RBX, 0), immediate(256));
    EXPECT("sarx r8, rdx, r9", emit_shift_by, X64_SAR, BITS_64, R8, in_register(RDX), R9);
    EXPECT("shlx eax, edx, ecx", emit_shift_by, X64_SHL, BITS_32, RAX, in_register(RDX), RCX);
    EXPECT("popcnt r8, rax", emit_bit_count, X64_POPCNT, BITS_64, R8, in_register(RAX));
    EXPECT("bswap r9d", emit_byte_swap, BITS_32, R9);
    EXPECT("lock cmpxchg qword ptr [r8], rcx", emit_compare_exchange, BITS_64, at(R8, 0), RCX);
    EXPECT("cqo", emit_extend_accumulator, BITS_64);
    EXPECT("nop dword ptr [rax + rax]; nop word ptr [rax + rax]", emit_no_operation, 14);
}

static void floats(UNUSED void **state) {
    cpu_features.avx = false;
    EXPECT("movaps xmm1, xmm9; addsd xmm1, xmm2", emit_float_arithmetic, X64_FLOAT_ADD, BITS_64, XMM1, XMM9,
           in_float_register(XMM2));
    EXPECT("movq r8, xmm1", emit_float_to_bits, BITS_64, R8, XMM1);
    EXPECT("roundsd xmm0, xmm1, 9", emit_float_round, ROUND_DOWN, BITS_64, XMM0, in_float_register(XMM1));
    cpu_features.avx = true;
    EXPECT("vdivss xmm1, xmm9, xmm10", emit_float_arithmetic, X64_FLOAT_DIV, BITS_32, XMM1, XMM9,
           in_float_register(XMM10));
    EXPECT("vcvttsd2si rax, xmm3", emit_float_truncate, BITS_64, RAX, BITS_64, in_float_register(XMM3));
    EXPECT("vmovsd qword ptr [rsp + 8], xmm12", emit_float_store, BITS_64, at(RSP, 8), XMM12);
    EXPECT("vfmadd231sd xmm0, xmm1, xmm2", emit_fused_multiply_add, BITS_64, XMM0, XMM1, in_float_register(XMM2));
}

static void labels(UNUSED void **state) {
    Label back = {0}, forward = {0};
    emit_label(&subject, &back);
    emit_jump(&subject, IF_EQUAL, &forward);
    emit_jump_short(&subject, ALWAYS, &forward);
    emit_jump_short(&subject, IF_LESS, &forward);
    emit_move(&subject, BITS_32, RAX, at_label(RAX, 2));
    refer_to_label(&subject, &forward);
    emit_label(&subject, &forward);
    emit_jump(&subject, IF_ABOVE, &back);
    assert_int_equal(subject.relocation_count, 1);
    assert_int_equal(subject.relocations[0].offset, 13);
    expect_text("je 0x11; jmp 0x11; jl 0x11; mov eax, dword ptr [rax*4 + 0x11]; ja 0");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(addresses), cmocka_unit_test(widths), cmocka_unit_test(integers),
        cmocka_unit_test(floats),    cmocka_unit_test(labels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
