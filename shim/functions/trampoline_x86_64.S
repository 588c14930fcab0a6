/*
 * With -fipa-ra a caller keeps values in any register that the callee is known to leave alone, and
 * does not align the stack. So every register survives these. Code that uses general registers
 * only needs no alignment, and call_keeping_vectors aligns for the rest.
 */
#include "functions/trampoline.h"

#if defined(__x86_64__)

#define RSP 7
#define RIP 16

.macro save registers:vararg
    .irp register, \registers
    push %\register
    .cfi_adjust_cfa_offset 8
    .endr
.endm

.macro restore registers:vararg
    .irp register, \registers
    pop %\register
    .cfi_adjust_cfa_offset -8
    .endr
.endm

.macro open_frame
    save rbp
    .cfi_rel_offset %rbp, 0
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
.endm

.macro close_frame
    leave
    .cfi_def_cfa %rsp, 8
    .cfi_restore %rbp
    ret
.endm

/* Calls `name` with the address `offset` bytes above the saved registers' start. */
.macro call_with_saved name, offset
    save r11, r10, rax, r9, r8, rcx, rdx, rsi, rdi
    lea \offset(%rsp), %rdi
    call \name
    test %al, %al
    restore rdi, rsi, rdx, rcx, r8, r9, rax, r10, r11
.endm

/* Signals leave the 128 bytes under the stack pointer alone. */
function trampoline_enter
    .cfi_def_cfa_offset 16
    call_with_saved call_enter, 0
    jz 1f
    add $16, %rsp
    .cfi_def_cfa_offset 0
    jmp *-8(%rsp)
1:  .cfi_def_cfa_offset 16
    add $8, %rsp
    .cfi_def_cfa_offset 8
    jmp *-8(%rsp)
end trampoline_enter

/* A stub has no room for this, but its jump leads here. */
.section .text.trampoline_leave, "ax", %progbits
    .p2align 4
    .skip 8, 0xcc
    .quad return_stub_skew - .

/* The return stub has pushed the real return address. */
function trampoline_leave
    call_with_saved call_leave, 80
    ret
end trampoline_leave

/* From byte 10 on, a stub has pushed one word. */
#define CALLERS_RSP DW_OP_breg(RSP), 0, DW_OP_breg(RIP), 0, DW_OP_lit(15), DW_OP_and, \
    DW_OP_lit(10), DW_OP_ge, DW_OP_lit(3), DW_OP_shl, DW_OP_plus

/*
 * These follow the operands of the stub's push, which leads up, and of its jump, which leads down.
 * Valgrind warns of DW_OP_dup and other shorter ways.
 */
#define THE_STUB DW_OP_breg(RIP), 0, DW_OP_const1s, 0xf0, DW_OP_and
#define OPERAND_AT(byte) THE_STUB, DW_OP_lit(byte - 4), DW_OP_plus, DW_OP_deref, \
    DW_OP_const1s, 32, DW_OP_shr
#define WHERE_THE_REAL_RETURN_IS THE_STUB, DW_OP_lit(10), DW_OP_plus, OPERAND_AT(6), DW_OP_plus
#define BEFORE_THE_TRAMPOLINE THE_STUB, DW_OP_lit(15 - 8), DW_OP_plus, OPERAND_AT(11), DW_OP_plus, \
    DW_OP_lit(1), DW_OP_const1s, 32, DW_OP_shl, DW_OP_minus
#define THE_SKEW BEFORE_THE_TRAMPOLINE, BEFORE_THE_TRAMPOLINE, DW_OP_deref, DW_OP_plus, DW_OP_deref

.macro stub_rules
    .cfi_escape DW_CFA_def_cfa_expression, 63, CALLERS_RSP, THE_SKEW, DW_OP_plus
    .cfi_escape DW_CFA_val_expression, RSP, 11, CALLERS_RSP
    .cfi_escape DW_CFA_expression, RIP, 19, WHERE_THE_REAL_RETURN_IS
.endm

/* Calls what trampoline_enter chose. */
.macro return_stub offset
    call *-16(%rsp)
    push return_stub_targets + \offset(%rip)
    jmp trampoline_leave
    int3
.endm
return_stubs stub_rules, return_stub

#define XSAVE_PARTS 0xe7 /* x87, SSE, AVX, and AVX-512's three */
#define XSAVE_BYTES 2688
#define XSAVE_HEADER 512

/* vector_kind is 0 for fxsave, 1 for xsave and 2 for xsavec. */
function call_keeping_vectors
    open_frame
    sub $XSAVE_BYTES, %rsp
    and $-64, %rsp
    mov %rdi, %rcx
    mov %rsi, %rdi
    mov %rdx, %rsi
    mov $XSAVE_PARTS, %eax
    xor %edx, %edx
    .irp word, 0, 1, 2, 3, 4, 5, 6, 7
    mov %rdx, XSAVE_HEADER + 8 * \word(%rsp)
    .endr
    cmpl $1, vector_kind(%rip)
    jb 3f
    je 2f
    xsavec64 (%rsp)
1:  call *%rcx
    mov $XSAVE_PARTS, %eax
    xor %edx, %edx
    xrstor64 (%rsp)
    jmp 4f
2:  xsave64 (%rsp)
    jmp 1b
3:  fxsave64 (%rsp)
    call *%rcx
    fxrstor64 (%rsp)
4:  close_frame
end call_keeping_vectors

function call_on_stack
    open_frame
    mov %rdx, %rsp
    xchg %rdi, %rsi
    call *%rsi
    close_frame
end call_on_stack

/* `arguments` has room for at least 8, and for an even number. */
function call_with_arguments
    open_frame
    mov %rdi, %r11
    mov %rsi, %r10
    inc %rdx
    and $-2, %rdx
1:  cmp $6, %rdx
    jbe 2f
    push -8(%r10, %rdx, 8)
    dec %rdx
    jmp 1b
2:  mov (%r10), %rdi
    mov 8(%r10), %rsi
    mov 16(%r10), %rdx
    mov 24(%r10), %rcx
    mov 32(%r10), %r8
    mov 40(%r10), %r9
    xor %eax, %eax
    call *%r11
    close_frame
end call_with_arguments

#endif

.section .note.GNU-stack, "", %progbits
