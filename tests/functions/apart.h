/* Keeps a function's calls, and yet lets gcc learn which registers it uses. */
#pragma once

#define APART __attribute__((noinline))
#define KEEP(value) __asm__ volatile("" : "+r"(value))
#define NO_TAIL_CALL() __asm__ volatile("")
