/* SPDX-License-Identifier: MIT */
#pragma once

#include "sink/readout.h"
#include "sink/window.h"

/* Writes windows into the table of a readout. */
typedef struct cp_rows cp_rows;

cp_rows *cp_rows_new(cp_readout *readout);
void cp_rows_free(cp_rows *rows);
/* Gives the readout an empty table. The columns keep their numbers. */
void cp_rows_empty(cp_rows *rows);

/* The number of an event column. It joins the table once it is not 0. */
size_t cp_rows_column(cp_rows *rows, const char *header);

/* Adds a row with a window's bookkeeping and configuration, and its amounts (of cp_amount). */
size_t cp_rows_add(cp_rows *rows, const cp_window *window, const GArray *amounts);
void cp_rows_set_number(cp_rows *rows, size_t row, const char *header, double number);
void cp_rows_set_text(cp_rows *rows, size_t row, const char *header, const char *text);
