/* Entries that are hard to patch. Each takes a number, and returns one. */
.macro function name
    .globl \name
    .type \name, %function
\name:
.endm
.macro end name
    .size \name, . - \name
.endm

.text
function can_page
    adrp x1, word
    ldr w1, [x1, #:lo12:word]
    add w0, w0, w1
    ret
end can_page

function can_address
    adr x1, literal
    ldr w1, [x1]
    add w0, w0, w1
    ret
end can_address

function can_branch
    cbz w0, 1f
    add w0, w0, #10
    ret
1:  mov w0, #77
    ret
end can_branch

function can_test_bit
    tbnz w0, #0, can_tiny
    add w0, w0, #20
    ret
end can_test_bit

function can_jump
    b can_branch
end can_jump

function can_tiny
    ret
end can_tiny

function can_loop_at_entry
    subs w0, w0, #3
    b.gt can_loop_at_entry
    ret
end can_loop_at_entry

/* These cannot run from a copy, so they come round to their patch. Each turn takes 1 off. */
function repeat_by_loop
    subs w0, w0, #1
    b.ge repeat_by_loop
    str x30, [sp, #-16]!
    bl helper
    ldr x30, [sp], #16
    ret
end repeat_by_loop

function repeat_by_tail_call
    stp x29, x30, [sp, #-16]!
    bl helper
    ldp x29, x30, [sp], #16
    subs w0, w0, #1
    b.ge repeat_by_tail_call
    ret
end repeat_by_tail_call

function repeat_by_either
    subs w0, w0, #1
    b.ge repeat_by_either
    b helper
end repeat_by_either
helper:
    ret

function cannot_literal
    ldr w1, literal
    add w0, w0, w1
    ret
end cannot_literal
literal: .long 15

.data
word: .long 14
.p2align 3
.globl entries
entries: .quad can_page, can_address, can_branch, can_test_bit, can_jump, can_tiny
    .quad can_loop_at_entry, cannot_literal
    .quad repeat_by_loop, repeat_by_tail_call, repeat_by_either, 0

.section .note.GNU-stack, "", %progbits
