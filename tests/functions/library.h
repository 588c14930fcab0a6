#pragma once

int library_plain(int number);
int library_indirect(int number);
int library_versioned(int number);
