/* The columns that a result has for the values that the program named, and the plan did not. */
#pragma once

#include "results/finish.h"

/* Extends the description and the layout. Returns false if the store is damaged. */
bool value_columns_add(struct finish *finish);
