/* What the constructor sets up in a measured process. */
#pragma once

void threads_prepare(void);
void exits_install(void);
void forks_install(void);
void signals_install(void);
/* After a change in where our handlers can stand. */
void signals_reconsider(void);
