/* Calls each of the entries in entries_*.S with 0 to 9. */
#include <stdio.h>

extern int (*entries[])(int);

int main(void)
{
    for (int (**entry)(int) = entries; *entry; entry++) {
        for (int number = 0; number < 10; number++)
            printf("%d%c", (*entry)(number), number < 9 ? ' ' : '\n');
    }
    return 0;
}
