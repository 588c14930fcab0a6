/*
 * The assembly between patched code and calls.c.
 *
 * A call's return address is replaced with that of a return stub, one for each place that calls
 * return to. The real address stands in the stub's word of `return_stub_targets`, where the
 * unwinder's tables find it too. So nothing that the program needs is kept for the length of a
 * call, and its stacks may be switched, copied, scanned or jumped out of.
 *
 * The stubs are part of the shim's file: a process pays only for the pages that it uses, and needs
 * no system call to use more.
 */
#pragma once

#define RETURN_STUB_SIZE 16
#define RETURN_STUB_COUNT 0x10000

#ifndef __ASSEMBLER__

#include "functions/site.h"

#pragma GCC visibility push(hidden)

/* At the top of a trampoline's frame, which ends where the caller's stack pointer was. */
struct saved_registers {
#if defined(__x86_64__)
    uintptr_t arguments[6];
    uintptr_t others[3];
#else
    uintptr_t arguments[8];
    uintptr_t others[10];
#endif
    union {
        const struct site *site;
        any_function *destination;
    };
    uintptr_t return_address;
};

void trampoline_enter(void);
void trampoline_leave(void);
/* Returns whether `return_address` is now a return stub, through which to call `destination`. */
bool call_enter(struct saved_registers *saved);
void call_leave(uintptr_t stack);

/* For code that was built to use general registers only. */
void call_keeping_vectors(any_function *function, uintptr_t first, uintptr_t second);
/* Which registers there are to keep: see each architecture's file. */
extern uint32_t vector_kind;

void call_on_stack(void (*function)(void *), void *argument, void *stack_top);
void call_with_arguments(any_function *function, const uintptr_t arguments[], uint64_t count);

/* The return stubs, which follow all other code of the shim. */
extern const uint8_t return_stub_space[];
extern uintptr_t return_stub_targets[RETURN_STUB_COUNT];
/*
 * A stub has no frame, but libgcc tells frames apart by their CFA. So a stub's is this many bytes
 * off, which no other frame's is, and the stack pointer has a rule of its own.
 */
extern uintptr_t return_stub_skew;

#pragma GCC visibility pop

#else

/* clang-format off */
.macro function name
    .section .text.\name, "ax", %progbits
    .globl \name
    .hidden \name
    .type \name, %function
    .p2align 4
\name:
    .cfi_startproc
.endm

.macro end name
    .cfi_endproc
    .size \name, . - \name
.endm

/* The linker puts a section of an unknown name after .text. `stub` is given its target's offset. */
.macro return_stubs rules, stub
    .section .return_stubs, "ax", %progbits
    .globl return_stub_space
    .hidden return_stub_space, return_stub_targets, return_stub_skew
    .type return_stub_space, %function
    .p2align 4
return_stub_space:
    .cfi_startproc simple
    \rules
    .set .Loffset, 0
    .rept RETURN_STUB_COUNT
    \stub .Loffset
    .set .Loffset, .Loffset + 8
    .endr
    end return_stub_space
.endm

#define DW_CFA_def_cfa_expression 0x0f
#define DW_CFA_expression 0x10
#define DW_CFA_val_expression 0x16
#define DW_OP_deref 0x06
#define DW_OP_const1s 0x09
#define DW_OP_const4u 0x0c
#define DW_OP_const8u 0x0e
#define DW_OP_and 0x1a
#define DW_OP_minus 0x1c
#define DW_OP_mul 0x1e
#define DW_OP_plus 0x22
#define DW_OP_shl 0x24
#define DW_OP_shr 0x25
#define DW_OP_ge 0x2a
#define DW_OP_ne 0x2e
#define DW_OP_deref_size 0x94
#define DW_OP_lit(n) 0x30 + n
#define DW_OP_breg(n) 0x70 + n
/* clang-format on */

#endif
