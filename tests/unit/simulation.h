/* SPDX-License-Identifier: MIT */
#pragma once

#include <gsl/gsl_randist.h>

#include "base/numerics.h"
#include "table/study.h"

/* Fills the table's last row with put(), and with put_text(). */
typedef void (*row_maker)(cp_table *table, gsl_rng *random);

void put(cp_table *table, const char *header, double number);
void put_text(cp_table *table, const char *header, const char *text);

double noise(gsl_rng *random);
/* 1 with the chance that these log odds give, and else 0. */
double toss(gsl_rng *random, double log_odds);

cp_table *simulate_table(row_maker make_row, size_t row_count, uint64_t seed);
/* Its objective is metric.y, if there is one. */
cp_study *study_of(const cp_table *table);
cp_study *simulate(row_maker make_row, size_t row_count, uint64_t seed);
