/* SPDX-License-Identifier: MIT */
#include <math.h>

#include "base/space.h"
#include "lttng-sessions/counters.h"
#include "lttng-sessions/plan.h"
#include "lttng-sessions/template.h"

#define OPTION_COUNT 8
#define LEVEL_COUNT 3
#define RUN_COUNT 90

static cp_space *large_space(void)
{
	cp_space *space = cp_space_new();

	for (int option = 0; option < OPTION_COUNT; option++) {
		g_autofree char *text = g_strdup_printf("%c=0,1,2", 'a' + option);

		g_assert_true(cp_space_vary(space, text, NULL));
	}
	return space;
}

/* Drawn at random, a pair's count would have a standard deviation of 3. */
static void test_large_plan_is_balanced(void)
{
	g_autoptr(cp_space) space = large_space();
	g_autoptr(cp_run_plan) plan = cp_run_plan_new(space, 1, NULL);
	int uses[OPTION_COUNT * LEVEL_COUNT][OPTION_COUNT * LEVEL_COUNT] = {0};

	for (int run = 0; run < RUN_COUNT; run++) {
		const int *point = cp_run_plan_next(plan);

		for (int first = 0; first < OPTION_COUNT; first++) {
			for (int second = 0; second < OPTION_COUNT; second++) {
				uses[first * LEVEL_COUNT + point[first]]
				    [second * LEVEL_COUNT + point[second]]++;
			}
		}
	}
	for (int first = 0; first < OPTION_COUNT * LEVEL_COUNT; first++) {
		g_assert_cmpint(uses[first][first], ==, RUN_COUNT / LEVEL_COUNT);
		for (int second = 0; second < first / LEVEL_COUNT * LEVEL_COUNT; second++) {
			g_assert_cmpint(
				abs(uses[first][second] - RUN_COUNT / LEVEL_COUNT / LEVEL_COUNT),
				<=, 3);
		}
	}
}

static void test_large_plan_keeps_constraints(void)
{
	g_autoptr(cp_space) space = large_space();
	g_autoptr(cp_run_plan) plan = NULL;

	g_assert_true(cp_space_require(space, "a<b", NULL));
	g_assert_true(cp_space_require(space, "if c=0 and d>=1 then e=2", NULL));
	plan = cp_run_plan_new(space, 1, NULL);
	for (int run = 0; run < RUN_COUNT; run++) {
		const int *point = cp_run_plan_next(plan);

		g_assert_cmpint(point[0], <, point[1]);
		g_assert_true(point[2] != 0 || point[3] == 0 || point[4] == 2);
	}
}

static void check_held_option(const cp_space *space)
{
	const gboolean is_held[OPTION_COUNT] = {TRUE};
	g_autoptr(cp_run_plan) plan = cp_run_plan_new(space, 1, NULL);
	const int level_count = (int)cp_space_value_count(space, 0);
	int levels[RUN_COUNT];
	int uses[LEVEL_COUNT][LEVEL_COUNT] = {0};
	int change_count = 0;
	int out_of_turn_count = 0;
	/* A start serves half the root of the run count, and some serve two stretches. */
	const int runs_per_start = 5;
	const int stretch = (int)lround(runs_per_start * (1 - pow(level_count, -2)));

	cp_run_plan_hold(plan, is_held, RUN_COUNT);
	for (int run = 0; run < RUN_COUNT; run++) {
		const int *point = cp_run_plan_next(plan);

		levels[run] = point[0];
		uses[point[0]][point[1]]++;
		change_count += run > 0 && levels[run] != levels[run - 1];
		out_of_turn_count +=
			levels[run] !=
			levels[MAX(run - level_count * stretch, run % (level_count * stretch))];
	}
	g_assert_cmpint(change_count, <, RUN_COUNT / stretch);
	g_assert_cmpfloat(change_count + 1, >, 0.85 * RUN_COUNT / runs_per_start);
	g_assert_cmpint(out_of_turn_count, >, RUN_COUNT / 5);
	for (int pair = 0; pair < level_count * level_count; pair++) {
		g_assert_cmpint(abs(uses[pair / level_count][pair % level_count] -
				    RUN_COUNT / level_count / level_count),
				<=, 3);
	}
}

/* An option that took strict turns would pass for any load with the same period. */
static void test_held_option_changes_seldom_and_at_random(void)
{
	g_autoptr(cp_space) large = large_space();
	g_autoptr(cp_space) small = cp_space_new();

	g_assert_true(cp_space_vary(small, "a=0,1", NULL) && cp_space_vary(small, "b=0,1", NULL));
	check_held_option(small);
	check_held_option(large);
}

static void test_malformed_constraints(void)
{
	static const char *const texts[] = {
		"", "a", "=1", "a <= b", "if a=1", "if a=1 then", "a=\"1", "z=1", "a=7", "a<x"};
	g_autoptr(cp_space) space = large_space();

	for (size_t index = 0; index < G_N_ELEMENTS(texts); index++) {
		g_autoptr(GError) error = NULL;

		g_assert_false(cp_space_require(space, texts[index], &error));
		g_assert_nonnull(error);
	}
}

static void test_commands_survive_a_study_file(void)
{
	const char *const words[] = {"a b", "",    "it's", "\"",       "$(x);*",
				     "#",   "{x}", "\\",   "one\ntwo", NULL};
	g_autofree char *line = cp_template_join(words);
	g_auto(GStrv) split = cp_template_split(line, NULL);

	g_assert_cmpstrv(split, words);
}

static gboolean names(cp_rule_kind kind, const char *name, const char *system, const char *event)
{
	return cp_rule_names_tracepoint(&(cp_rule){.kind = kind, .name = (char *)name}, system,
					event);
}

static void test_tracepoint_names(void)
{
	g_assert_true(names(CP_RULE_KERNEL, "sched_switch", "sched", "sched_switch"));
	g_assert_true(names(CP_RULE_KERNEL, "sched:*", "sched", "sched_switch"));
	g_assert_true(names(CP_RULE_KERNEL, "kmem_mm_page_alloc", "kmem", "mm_page_alloc"));
	g_assert_true(names(CP_RULE_KERNEL, "x86_exceptions_page_fault_user", "exceptions",
			    "page_fault_user"));
	g_assert_true(names(CP_RULE_SYSCALL, "read", "syscalls", "sys_enter_read"));
	g_assert_false(names(CP_RULE_SYSCALL, "read", "syscalls", "sys_exit_read"));
	g_assert_false(names(CP_RULE_KERNEL, "sched:*", "sched", "sched_stat_runtime"));
}

static void test_counter_without_a_turn(void)
{
	g_assert_cmpfloat(cp_counter_estimate(500, 1000, 250), ==, 2000);
	g_assert_cmpfloat(cp_counter_estimate(0, 1000, 1000), ==, 0);
	g_assert_true(isnan(cp_counter_estimate(0, 1000, 0)));
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/plans/large-plan-is-balanced", test_large_plan_is_balanced);
	g_test_add_func("/plans/large-plan-keeps-constraints", test_large_plan_keeps_constraints);
	g_test_add_func("/plans/held-option-changes-seldom-and-at-random",
			test_held_option_changes_seldom_and_at_random);
	g_test_add_func("/plans/malformed-constraints", test_malformed_constraints);
	g_test_add_func("/plans/commands-survive-a-study-file", test_commands_survive_a_study_file);
	g_test_add_func("/plans/tracepoint-names", test_tracepoint_names);
	g_test_add_func("/plans/counter-without-a-turn", test_counter_without_a_turn);
	return g_test_run();
}
