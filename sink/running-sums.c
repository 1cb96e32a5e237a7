/* SPDX-License-Identifier: MIT */
#include "sink/running-sums.h"

/* The sum after all that came with a mark is `high + low`. */
typedef struct {
	uint64_t mark;
	double high;
	double low;
} sum_point;

typedef struct {
	size_t column;
	/* Of sum_point. The first is from before any mark that is in use. */
	GArray *points;
	GList link;
} running_sum;

struct cp_running_sums {
	/* By column, a running_sum or NULL; and the same, the latest to change first. */
	GPtrArray *by_column;
	GQueue by_change;
};

static void free_sum(void *data)
{
	if (data) {
		g_array_unref(((running_sum *)data)->points);
		g_free(data);
	}
}

cp_running_sums *cp_running_sums_new(void)
{
	cp_running_sums *sums = g_new0(cp_running_sums, 1);

	sums->by_column = g_ptr_array_new_with_free_func(free_sum);
	return sums;
}

void cp_running_sums_free(cp_running_sums *sums)
{
	g_ptr_array_unref(sums->by_column);
	g_free(sums);
}

/* Knuth's TwoSum finds what the addition rounds away. */
static sum_point add_exactly(sum_point point, double amount)
{
	const double sum = point.high + amount;
	const double taken = sum - point.high;

	point.low += (point.high - (sum - taken)) + (amount - taken);
	point.high = sum;
	return point;
}

static const sum_point *point_at(const running_sum *sum, size_t index)
{
	return &g_array_index(sum->points, sum_point, index);
}

/* The position of the last point before a mark. */
static size_t find_before(const running_sum *sum, uint64_t mark)
{
	size_t low = 0;

	for (size_t high = sum->points->len; high - low > 1;) {
		const size_t middle = (low + high) / 2;

		*(point_at(sum, middle)->mark < mark ? &low : &high) = middle;
	}
	return low;
}

static running_sum *bring_to_front(cp_running_sums *sums, size_t column)
{
	running_sum *sum;

	if (column >= sums->by_column->len) {
		g_ptr_array_set_size(sums->by_column, (int)column + 1);
	}
	sum = sums->by_column->pdata[column];
	if (sum) {
		g_queue_unlink(&sums->by_change, &sum->link);
	} else {
		sum = sums->by_column->pdata[column] = g_new(running_sum, 1);
		*sum = (running_sum){
			column, g_array_new(FALSE, TRUE, sizeof(sum_point)), {.data = sum}};
		g_array_set_size(sum->points, 1);
	}
	g_queue_push_head_link(&sums->by_change, &sum->link);
	return sum;
}

void cp_running_sums_add(cp_running_sums *sums, size_t column, double amount, uint64_t mark,
			 uint64_t oldest_mark)
{
	running_sum *sum = bring_to_front(sums, column);
	sum_point point = add_exactly(*point_at(sum, sum->points->len - 1), amount);

	if (point.mark == mark) {
		g_array_set_size(sum->points, sum->points->len - 1);
	}
	point.mark = mark;
	g_array_append_val(sum->points, point);
	if (point_at(sum, sum->points->len / 2)->mark < oldest_mark) {
		g_array_remove_range(sum->points, 0, find_before(sum, oldest_mark));
	}
}

void cp_running_sums_since(const cp_running_sums *sums, uint64_t mark,
			   void (*take)(void *data, size_t column, double amount), void *data)
{
	for (const GList *link = sums->by_change.head; link; link = link->next) {
		const running_sum *sum = link->data;
		const sum_point *last = point_at(sum, sum->points->len - 1);
		const sum_point *before;
		sum_point difference;

		if (last->mark < mark) {
			return;
		}
		before = point_at(sum, find_before(sum, mark));
		difference = add_exactly((sum_point){0, last->high, last->low - before->low},
					 -before->high);
		take(data, sum->column, difference.high + difference.low);
	}
}
