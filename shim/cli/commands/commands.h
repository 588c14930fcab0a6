/* The subcommands. Each takes its own name as argv[0] and returns the exit status. */
#pragma once

enum { EXIT_USAGE = 2 };

/* Says why getopt_long() returned ':' or '?'. */
void command_refuse_option(int option, char *const argv[]);

int command_run(int argc, char *argv[]);
int command_report(int argc, char *argv[]);
int command_diff(int argc, char *argv[]);
int command_list(int argc, char *argv[]);
int command_check(int argc, char *argv[]);
int command_explain(int argc, char *argv[]);
