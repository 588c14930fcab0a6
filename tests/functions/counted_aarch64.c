/* Functions of a known number of instructions. */
/* 1,000 with the return. */
void thousand(void);
__asm__(".text\n.type thousand, %function\nthousand: .rept 999\nadd x9, x9, #1\n.endr\nret\n"
        ".size thousand, . - thousand");

/* 103 for each of `count` calls of it. */
void caller(long count);
__asm__(".text\n.type caller, %function\ncaller: str x30, [sp, #-16]!\n"
        "1: bl thousand\n.rept 100\nnop\n.endr\n"
        "subs x0, x0, #1\nb.ne 1b\nldr x30, [sp], #16\nret\n"
        ".size caller, . - caller");

/* 106 for each level. */
void recursive(long depth);
__asm__(".text\n.type recursive, %function\nrecursive: str x30, [sp, #-16]!\nsubs x0, x0, #1\n"
        ".rept 100\nnop\n.endr\nb.eq 1f\nbl recursive\n1: ldr x30, [sp], #16\nret\n.size "
        "recursive, . - recursive");

int main(void)
{
    caller(10000);
    recursive(10000);
    return 0;
}
