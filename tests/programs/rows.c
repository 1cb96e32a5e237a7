/* SPDX-License-Identifier: MIT */
/*
 * Usage: rows WINDOWS CELLS
 *
 * A program to instrument. Window N parses 4 + N rows of CELLS cells, and then one that fails.
 */
#include <lttng/tracef.h>
#include <setjmp.h>
#include <stdlib.h>

#define OUT_OF_LINE __attribute__((noinline))

static jmp_buf on_error;
static volatile long work;

static OUT_OF_LINE void copy_cell(void)
{
	work++;
}

/* Its name is part of its caller's. */
static OUT_OF_LINE void parse(void)
{
	work++;
}

static inline __attribute__((always_inline)) void count_row(void)
{
	parse();
}

static OUT_OF_LINE void parse_row(long cells)
{
	count_row();
	copy_cell();
	for (long cell = 1; cell < cells; cell++) {
		copy_cell(); /* The site that changes. */
	}
}

static OUT_OF_LINE void give_up(void)
{
	longjmp(on_error, 1);
}

static OUT_OF_LINE void check_trailer(void)
{
	give_up();
}

static OUT_OF_LINE void recover(void)
{
	work++;
}

static OUT_OF_LINE void load_file(long rows, long cells)
{
	for (long row = 0; row < rows; row++) {
		parse_row(cells);
	}
	if (setjmp(on_error) == 0) {
		check_trailer();
	} else {
		recover();
	}
}

int main(int argc, char **argv)
{
	if (argc != 3) {
		return EXIT_FAILURE;
	}
	for (long window = 1; window <= strtol(argv[1], NULL, 10); window++) {
		work = 0;
		lttng_ust_tracef("causalperf: begin id=%ld", window);
		load_file(4 + window, strtol(argv[2], NULL, 10));
		lttng_ust_tracef("causalperf: metric id=%ld work=%ld", window, work);
		lttng_ust_tracef("causalperf: end id=%ld status=0", window);
	}
	return EXIT_SUCCESS;
}
