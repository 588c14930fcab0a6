/*
 * With -fipa-ra a caller keeps values in any register that the callee is known to leave alone, so
 * every register but x16 and x17 survives these.
 */
#include "functions/trampoline.h"

#if defined(__aarch64__)

#define X30 30
#define SP 31
#define FRAME 160 /* struct saved_registers */

.macro registers operation
    \operation x0, x1, [sp]
    \operation x2, x3, [sp, #16]
    \operation x4, x5, [sp, #32]
    \operation x6, x7, [sp, #48]
    \operation x8, x9, [sp, #64]
    \operation x10, x11, [sp, #80]
    \operation x12, x13, [sp, #96]
    \operation x14, x15, [sp, #112]
.endm

.macro save_all
    sub sp, sp, #FRAME
    .cfi_def_cfa_offset FRAME
    registers stp
    str x18, [sp, #128]
    stp x16, x30, [sp, #144]
    .cfi_offset x30, -8
.endm

.macro restore_all
    registers ldp
    ldr x18, [sp, #128]
    ldp x16, x30, [sp, #144]
    .cfi_same_value x30
    add sp, sp, #FRAME
    .cfi_def_cfa_offset 0
.endm

/* With 16 bytes to spare. */
.macro open_frame
    stp x29, x30, [sp, #-32]!
    .cfi_def_cfa_offset 32
    .cfi_offset x29, -32
    .cfi_offset x30, -24
    mov x29, sp
    .cfi_def_cfa_register x29
.endm

.macro close_frame
    mov sp, x29
    ldp x29, x30, [sp], #32
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
.endm

/* The site comes in x16, and the destination leaves in it. */
function trampoline_enter
    hint #34 /* bti c */
    save_all
    mov x0, sp
    bl call_enter
    tst w0, #0xff
    restore_all
    csel x17, x16, x30, eq
    br x17
end trampoline_enter

/* A callee may have signed x30, in the bits above the 48th. */
#define THE_STUB DW_OP_breg(X30), 0, \
    DW_OP_const8u, 0xf0, 0xff, 0xff, 0xff, 0xff, 0xff, 0, 0, DW_OP_and
#define FOLLOW(byte) THE_STUB, THE_STUB, DW_OP_lit(byte), DW_OP_plus, DW_OP_deref_size, 4, DW_OP_plus
#define WHERE_THE_REAL_RETURN_IS FOLLOW(8)
#define THE_SKEW FOLLOW(12), DW_OP_deref
#define SIGRETURN_FIRST_INSTRUCTION 0x68, 0x11, 0x80, 0xd2

.macro real_return_rule
    .cfi_escape DW_CFA_expression, X30, 29, WHERE_THE_REAL_RETURN_IS
.endm

/* x30 points to the return stub's second instruction; retaa leaves it signed. */
function trampoline_leave
    real_return_rule
    and x17, x30, #(1 << 48) - RETURN_STUB_SIZE
    ldr w16, [x17, #8]
    ldr x30, [x17, x16]
    .cfi_same_value x30
    save_all
    add x0, sp, #FRAME
    bl call_leave
    restore_all
    ret
end trampoline_leave

/* libgcc finds a signal's frame at its handler's CFA, so there the CFA has to be the true one. */
.macro stub_rules
    .cfi_escape DW_CFA_def_cfa_expression, 72, DW_OP_breg(SP), 0, WHERE_THE_REAL_RETURN_IS, \
        DW_OP_deref, DW_OP_deref_size, 4, DW_OP_const4u, SIGRETURN_FIRST_INSTRUCTION, DW_OP_ne, \
        THE_SKEW, DW_OP_mul, DW_OP_plus
    .cfi_escape DW_CFA_val_expression, SP, 2, DW_OP_breg(SP), 0
    real_return_rule
.endm

/* Calls what trampoline_enter chose. The distances count from the stub's start. */
.macro return_stub offset
    blr x16
    b trampoline_leave
    .long return_stub_targets + \offset - . + 8
    .long return_stub_skew - . + 12
.endm
return_stubs stub_rules, return_stub

.arch_extension sve

.macro neon operation
    mov x9, sp
    \operation {v0.2d - v3.2d}, [x9], #64
    \operation {v4.2d - v7.2d}, [x9], #64
    \operation {v8.2d - v11.2d}, [x9], #64
    \operation {v12.2d - v15.2d}, [x9], #64
    \operation {v16.2d - v19.2d}, [x9], #64
    \operation {v20.2d - v23.2d}, [x9], #64
    \operation {v24.2d - v27.2d}, [x9], #64
    \operation {v28.2d - v31.2d}, [x9], #64
.endm

.macro sve operation
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    \operation p\n, [sp, #\n, mul vl]
    .endr
    .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, \
        24, 25, 26, 27, 28, 29, 30, 31
    \operation z\n, [sp, #2 + \n, mul vl]
    .endr
.endm

/* vector_kind is 1 where there is SVE. */
function call_keeping_vectors
    open_frame
    mrs x9, fpsr
    str x9, [x29, #16]
    mov x16, x0
    mov x0, x1
    mov x1, x2
    adrp x9, vector_kind
    ldr w9, [x9, #:lo12:vector_kind]
    cbnz w9, 1f
    sub sp, sp, #512
    neon st1
    blr x16
    neon ld1
    b 2f
1:  addvl sp, sp, #-32
    addvl sp, sp, #-2
    sve str
    blr x16
    sve ldr
2:  ldr x9, [x29, #16]
    msr fpsr, x9
    close_frame
end call_keeping_vectors

function call_on_stack
    open_frame
    mov sp, x2
    mov x16, x0
    mov x0, x1
    blr x16
    close_frame
end call_on_stack

/* `arguments` has room for at least 8, and for an even number. */
function call_with_arguments
    open_frame
    mov x16, x0
    mov x9, x1
    add x2, x2, #1
    and x2, x2, #-2
    add x10, x9, x2, lsl #3
1:  cmp x2, #8
    b.ls 2f
    ldp x0, x1, [x10, #-16]!
    stp x0, x1, [sp, #-16]!
    sub x2, x2, #2
    b 1b
2:  ldp x0, x1, [x9]
    ldp x2, x3, [x9, #16]
    ldp x4, x5, [x9, #32]
    ldp x6, x7, [x9, #48]
    blr x16
    close_frame
end call_with_arguments

#endif

.section .note.GNU-stack, "", %progbits
