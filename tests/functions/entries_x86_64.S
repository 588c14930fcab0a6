/* Entries that are hard to patch. Each takes a number, and returns one. */
.macro function name
    .p2align 4
    .globl \name
    .type \name, @function
\name:
.endm
.macro end name
    .size \name, . - \name
.endm

.text
function can_relative
    imul $3, word(%rip), %eax
    add %edi, %eax
    ret
end can_relative

function can_branch
    test %edi, %edi
    jz 1f
    lea 10(%rdi), %eax
    ret
1:  mov $77, %eax
    ret
end can_branch

function can_call
    push %rbx
    call can_relative
    pop %rbx
    ret
end can_call

function can_call_indirectly
    push %rbx
    call *pointer(%rip)
    pop %rbx
    ret
end can_call_indirectly

function can_jump
    jmp can_branch
end can_jump

function can_tiny
    mov %edi, %eax
    ret
end can_tiny

function can_loop_midway
    xor %eax, %eax
1:  add %edi, %eax
    dec %edi
    jg 1b
    ret
end can_loop_midway

function can_loop_at_entry
    sub $3, %edi
    lea 100(%rdi), %eax
    jg can_loop_at_entry
    ret
end can_loop_at_entry

/* These cannot run from a copy, so they come round to their patch. Each turn takes 1 off. */
function repeat_by_loop
    sub $1, %edi
    nopl (%rax)
    jl 1f
    .fill 140, 1, 0x90
    jmp repeat_by_loop
1:  call helper
    ret
end repeat_by_loop

function repeat_by_tail_call
    push %rbx
    lea -1(%rdi), %ebx
    call helper
    movslq %ebx, %rdi
    test %ebx, %ebx
    pop %rbx
    jge repeat_by_tail_call
    ret
end repeat_by_tail_call

function repeat_by_either
    sub $1, %edi
    nopl (%rax)
    jge repeat_by_either
    jmp helper
end repeat_by_either

function cannot_loop_and_call
    push %rbx
    mov %edi, %ebx
1:  mov %ebx, %edi
    call helper
    dec %ebx
    jg 1b
    pop %rbx
    ret
end cannot_loop_and_call

function cannot_shared
    xor %eax, %eax
.Lshared:
    add %edi, %eax
    add $5, %eax
    ret
end cannot_shared

    .skip 400, 0xcc
function can_share
    mov $1000, %eax
    jmp .Lshared
end can_share

function cannot_table
    xor %eax, %eax
.Lagain:
    inc %eax
    dec %edi
    setg %cl
    movzbl %cl, %ecx
    lea table(%rip), %rdx
    movslq (%rdx, %rcx, 4), %rcx
    add %rdx, %rcx
    jmp *%rcx
.Ldone:
    ret
end cannot_table

function can_continue
    .cfi_startproc
    push %rdi
    .cfi_def_cfa_offset 16
    jmp cannot_fragment
    .cfi_endproc
end can_continue

function cannot_fragment
    .cfi_startproc
    .cfi_def_cfa_offset 16
    imul $1000, (%rsp), %eax
    pop %rdi
    .cfi_def_cfa_offset 8
    ret
    .cfi_endproc
end cannot_fragment

function cannot_packed
    mov %edi, %eax
    ret
end cannot_packed
helper:
    lea 1(%rdi), %eax
    ret

.section .rodata
.p2align 2
word: .long 14
table: .long .Ldone - table, .Lagain - table

.data
.p2align 3
pointer: .quad can_relative
.globl entries
entries: .quad can_relative, can_branch, can_call, can_call_indirectly, can_jump, can_tiny
    .quad can_loop_midway, can_loop_at_entry, cannot_loop_and_call, cannot_shared, can_share
    .quad cannot_table, can_continue, cannot_packed
    .quad repeat_by_loop, repeat_by_tail_call, repeat_by_either, 0

.section .note.GNU-stack, "", @progbits
