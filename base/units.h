/* SPDX-License-Identifier: MIT */
#pragma once

/* Figures for people. Each is returned by value, so `cp_figure_...(x).text` can be an argument. */
typedef struct {
	char text[40];
} cp_figure;

/* Three significant digits, without an exponent where that reads well: 0.0123, 13.1, 12,400. */
cp_figure cp_figure_number(double number);
/* 812 ns, 13.1 ms, 2.5 s. */
cp_figure cp_figure_duration(double duration_ns);
/* 512 B, 1.5 MiB. */
cp_figure cp_figure_bytes(double bytes);
/* A signed percentage without the sign of percent: -17, +2.4. */
cp_figure cp_figure_change(double percent);
/* A value of the named column, in the unit that the name implies (`_ns`, `time.`, `_bytes`). */
cp_figure cp_figure_for_column(const char *header, double value);
