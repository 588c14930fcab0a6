/* regionstat list --functions */
#pragma once

/* `patterns` is a list as -f takes it, or NULL. Returns the exit status. */
int list_functions(const char *command, const char *patterns);
