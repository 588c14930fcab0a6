/*
 * What shows only while the program runs, and makes a count doubtful. Each becomes an omission, and
 * one that names a function has its rows noted `missed`.
 */
#pragma once

#include "functions/object.h"

/* The site's entry was reached by its own loop or by a tail call. The thread is in a marker. */
void doubts_loop_or_call(struct site *site);
/* The program is about to longjmp() to a lower address, which no caller of its own has. */
void doubts_jump_down(void);
/* Finds the jumps that no longer stand. The object must stay loaded meanwhile. */
void doubts_check_patches(struct patch_list patches);
