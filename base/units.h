/* SPDX-License-Identifier: MIT */
#pragma once

/* Figures for people. Each is returned by value, so `cp_figure_...(x).text` can be an argument. */
typedef struct {
	char text[96];
} cp_figure;

typedef enum {
	CP_UNIT_NUMBER,
	/* Nanoseconds. */
	CP_UNIT_DURATION,
	CP_UNIT_BYTES,
	/* Percent of a whole: 12.5%. */
	CP_UNIT_SHARE,
	/* Percent more or less: -17%, +2.4%. */
	CP_UNIT_CHANGE,
} cp_unit;

/* Three significant digits, without an exponent where that reads well: 0.0123, 13.1, 12,400. */
cp_figure cp_figure_number(double number);
/* 812 ns, 13.1 ms, 2.5 s. */
cp_figure cp_figure_duration(double duration_ns);
/* 512 B, 1.5 MiB. */
cp_figure cp_figure_bytes(double bytes);
/* A signed percentage without the sign of percent: -17, +2.4. */
cp_figure cp_figure_change(double percent);

/* A quantity, and a difference, which has a sign: "13.1 ms", "+13.1 ms". NaN is "?". */
cp_figure cp_figure_in(cp_unit unit, double value);
cp_figure cp_figure_signed(cp_unit unit, double difference);
