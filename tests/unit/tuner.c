/* SPDX-License-Identifier: MIT */
/* The search of `tune` on formulas whose optimum is known, and the ranges and rules that it keeps.
 */
#include <gsl/gsl_randist.h>
#include <math.h>

#include "analysis/repair/origin.h"
#include "analysis/repair/tuner.h"
#include "base/numerics.h"
#include "base/range.h"
#include "lttng-sessions/plan.h"

#define MAX_OPTIONS 20

/* Gives the objective and then what is limited, or FALSE for a run that fails. */
typedef gboolean (*formula)(const double *settings, double *values);

typedef struct {
	/* The options, with spaces between them. So many idle flags follow. */
	const char *options;
	size_t idle_count;
	formula run;
	double noise;
	size_t budget;
	const cp_limit *limit;
} problem;

typedef struct {
	double settings[MAX_OPTIONS];
	size_t idle_changes;
	size_t failure_count;
} solution;

static cp_space *space_of(const char *options, size_t flag_count)
{
	g_auto(GStrv) texts = g_strsplit(options, " ", -1);
	cp_space *space = cp_space_new();

	for (char **text = texts; *text; text++) {
		g_assert_true(
			(strstr(*text, "..") ? cp_space_range : cp_space_vary)(space, *text, NULL));
	}
	for (size_t flag = 0; flag < flag_count; flag++) {
		g_autofree char *text = g_strdup_printf("o%zu=0,1", flag);

		g_assert_true(cp_space_vary(space, text, NULL));
	}
	return space;
}

static void read_point(const cp_space *space, const int *point, double *settings)
{
	for (size_t variable = 0; variable < cp_space_count(space); variable++) {
		settings[variable] =
			g_ascii_strtod(cp_space_value(space, variable, point[variable]), NULL);
	}
}

static cp_points *screen_of(const cp_space *space, size_t budget, uint64_t seed)
{
	g_autoptr(cp_run_plan) plan = cp_run_plan_new(space, seed, NULL);
	cp_points *screen = cp_points_new(space);

	for (size_t run = 0; run < cp_tuner_screen_count(space, budget); run++) {
		cp_points_add(screen, cp_run_plan_next(plan));
	}
	return screen;
}

static solution solve(const problem *task, uint64_t seed)
{
	g_autoptr(cp_space) space = space_of(task->options, task->idle_count);
	g_autoptr(cp_points) screen = screen_of(space, task->budget, seed);
	g_autoptr(cp_tuner) tuner = cp_tuner_new(
		&(cp_tuner_request){space, screen, &(cp_goal){CP_GOAL_MINIMIZE}, 1, task->limit,
				    task->limit != NULL, task->budget, seed});
	gsl_rng *random = cp_random_new(seed, G_MAXUINT16);
	const int origin[MAX_OPTIONS] = {0};
	solution found = {0};
	size_t run_count = 0;

	for (const int *point = origin; point; point = cp_tuner_next(tuner)) {
		double values[2] = {0};
		gboolean succeeds;

		read_point(space, point, found.settings);
		succeeds = task->run(found.settings, values);
		values[0] *= exp(task->noise * gsl_ran_ugaussian(random));
		cp_tuner_add(tuner, point, succeeds ? values : NULL);
		found.failure_count += !succeeds;
		g_assert_cmpuint(++run_count, <=, task->budget);
	}
	gsl_rng_free(random);
	g_assert_cmpuint(cp_tuner_pair_count(tuner), >=, 2);
	read_point(space, cp_tuner_candidate(tuner), found.settings);
	for (size_t flag = 1; flag <= task->idle_count; flag++) {
		found.idle_changes += found.settings[cp_space_count(space) - flag] != 0;
	}
	return found;
}

/* 1 at (300, 7). The first setting is also what is limited. */
static gboolean valley(const double *settings, double *values)
{
	values[0] = 1 + pow(log2(settings[0] / 300), 2) / 20 + fabs(settings[1] - 7) / 40;
	values[1] = settings[0];
	return TRUE;
}

static double depth_at(const solution *found)
{
	double values[2];

	valley(found->settings, values);
	return values[0];
}

static void test_finds_a_valley(void)
{
	const solution found =
		solve(&(problem){"size=16..4096:log threads=1..32", 4, valley, 0, 40, NULL}, 1);

	g_assert_cmpfloat(depth_at(&found), <, 1.01);
	g_assert_cmpuint(found.idle_changes, ==, 0);
}

static void test_keeps_to_a_limit(void)
{
	const cp_limit limit = {.sign = 1, .bound = 100};
	const solution found =
		solve(&(problem){"size=16..4096:log threads=1..32", 0, valley, 0, 36, &limit}, 1);

	g_assert_cmpfloat(found.settings[0], <=, 100);
	g_assert_cmpfloat(found.settings[0], >=, 75);
}

static gboolean fragile_valley(const double *settings, double *values)
{
	return valley(settings, values) && settings[2] == 0;
}

/* At random, half of the search would fail. */
static void test_shuns_what_fails(void)
{
	const solution found = solve(
		&(problem){"size=16..4096:log threads=1..32", 1, fragile_valley, 0.03, 40, NULL},
		1);

	g_assert_cmpuint(found.failure_count, <=, 6);
	g_assert_cmpfloat(depth_at(&found), <, 1.1);
}

static gboolean two_flags(const double *settings, double *values)
{
	values[0] = (1 - 0.3 * settings[0]) * (1 - 0.2 * settings[1]);
	return TRUE;
}

/* The best run has half of the idle flags changed: 27 in the three searches. */
static void test_drops_idle_changes_under_noise(void)
{
	size_t idle_changes = 0;

	for (uint64_t seed = 1; seed <= 3; seed++) {
		const solution found =
			solve(&(problem){"a=0,1 b=0,1", 18, two_flags, 0.05, 50, NULL}, seed);

		g_assert_cmpfloat(found.settings[0] + found.settings[1], ==, 2);
		idle_changes += found.idle_changes;
	}
	g_assert_cmpuint(idle_changes, <=, 6);
}

static void assert_values(const char *range, const char *start, guint count, const char *middle)
{
	g_auto(GStrv) values = cp_range_values(range, NULL);
	g_autofree char *text = g_strjoinv(" ", values);
	g_autofree char *halfway = cp_range_middle(range);

	g_assert_cmpmem(text, strlen(start), start, strlen(start));
	g_assert_cmpuint(g_strv_length(values), ==, count);
	g_assert_cmpstr(halfway, ==, middle);
}

/* Stored studies are resumed with these. */
static void test_range_values(void)
{
	static const char *const wrong[] = {"5..1",    "1..1",    "0..8:log", "1MB..4MB", "1...5",
					    "1..2..3", "1..1e99", "nan..1",   ""};

	assert_values("-2..2", "-2 -1 0 1 2", 5, "0");
	assert_values("0..100", "0 1 2 3", 101, "50");
	assert_values("0.0..1.0", "0 0.02 0.04 0.06", 51, "0.5");
	assert_values("0..1e6", "0 20000 40000", 51, "500000");
	assert_values("64..4096:log", "64 70 76", 51, "512");
	assert_values("1..8:log", "1 2 3 4 5 6 7 8", 8, "3");
	for (size_t index = 0; index < G_N_ELEMENTS(wrong); index++) {
		g_assert_null(cp_range_values(wrong[index], NULL));
	}
}

/* Ten runs at random would put two in each fifth once in a hundred plans. */
static void test_plan_spreads_a_range(void)
{
	g_autoptr(cp_space) space = space_of("n=0..99", 8);
	g_autoptr(cp_run_plan) plan = cp_run_plan_new(space, 1, NULL);
	int counts[5] = {0};

	for (int run = 0; run < 10; run++) {
		counts[cp_run_plan_next(plan)[0] / 20]++;
	}
	g_assert_cmpmem(counts, sizeof(counts), ((int[]){2, 2, 2, 2, 2}), sizeof(counts));
}

static gboolean has_allowed_point(const cp_space *space)
{
	g_autoptr(GArray) points = cp_space_list(space, G_MAXUINT16);

	return points->len > 0;
}

static void test_solver_agrees_with_listing(void)
{
	static const char *const signs[] = {"=", "!=", "<", "<="};
	g_autoptr(GRand) dice = g_rand_new_with_seed(1);
	gsl_rng *random = cp_random_new(1, 0);
	int solved_count = 0;

	for (int round = 0; round < 200; round++) {
		g_autoptr(cp_space) space = space_of("a=0..2 b=0..2 c=0..2 d=0..2", 0);
		int point[] = {-1, -1, -1, -1};
		gboolean is_solved;

		for (int rule = 0; rule < 4; rule++) {
			const int left = g_rand_int_range(dice, 0, 4);
			g_autofree char *text =
				g_strdup_printf("%s%c%s%c", rule == 0 ? "if a!=1 then " : "",
						'a' + left, signs[g_rand_int_range(dice, 0, 4)],
						'a' + (left + g_rand_int_range(dice, 1, 4)) % 4);

			g_assert_true(
				(rule < 3 ? cp_space_require : cp_space_forbid)(space, text, NULL));
		}
		is_solved = cp_space_solve(space, random, point);
		g_assert_cmpint(is_solved, ==, has_allowed_point(space));
		g_assert_true(!is_solved || cp_space_allows(space, point));
		solved_count += is_solved;
	}
	g_assert_true(solved_count > 20 && solved_count < 180);
	gsl_rng_free(random);
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/tuner/finds-a-valley", test_finds_a_valley);
	g_test_add_func("/tuner/keeps-to-a-limit", test_keeps_to_a_limit);
	g_test_add_func("/tuner/shuns-what-fails", test_shuns_what_fails);
	g_test_add_func("/tuner/drops-idle-changes-under-noise",
			test_drops_idle_changes_under_noise);
	g_test_add_func("/tuner/range-values", test_range_values);
	g_test_add_func("/tuner/plan-spreads-a-range", test_plan_spreads_a_range);
	g_test_add_func("/tuner/solver-agrees-with-listing", test_solver_agrees_with_listing);
	return g_test_run();
}
