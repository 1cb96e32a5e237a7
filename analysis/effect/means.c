/* SPDX-License-Identifier: MIT */
#include "analysis/effect/means.h"

#include <gsl/gsl_cdf.h>
#include <math.h>

#include "analysis/stats/summary.h"

cp_means cp_means_from_terms(const cp_matrix *terms, const size_t *units, size_t unit_count)
{
	g_autoptr(cp_matrix) sums = cp_matrix_new(CP_MEAN_COUNT, unit_count);
	cp_means means = {.degrees_of_freedom = unit_count - 1.0};

	for (size_t mean = 0; mean < CP_MEAN_COUNT; mean++) {
		const double *row = cp_matrix_row(terms, mean);

		means.values[mean] = cp_mean(row, terms->columns);
		for (size_t window = 0; window < terms->columns; window++) {
			cp_matrix_row(sums, mean)[units[window]] +=
				(row[window] - means.values[mean]) / terms->columns;
		}
	}
	for (size_t left = 0; left < CP_MEAN_COUNT; left++) {
		for (size_t right = 0; right < CP_MEAN_COUNT; right++) {
			means.covariance[left][right] =
				cp_dot(cp_matrix_row(sums, left), cp_matrix_row(sums, right),
				       unit_count) *
				unit_count / fmax(unit_count - 1.0, 1);
		}
	}
	return means;
}

void cp_means_widen_to(cp_means *means, const double *other_values)
{
	for (size_t left = 0; left < CP_MEAN_COUNT; left++) {
		for (size_t right = 0; right < CP_MEAN_COUNT; right++) {
			means->covariance[left][right] +=
				(other_values[left] - means->values[left]) *
				(other_values[right] - means->values[right]);
		}
	}
}

static double critical_value(const cp_means *means)
{
	return means->degrees_of_freedom >= 1 ? gsl_cdf_tdist_Qinv(0.025, means->degrees_of_freedom)
					      : NAN;
}

static double variance_of_difference(const cp_means *means, int minuend, int subtrahend)
{
	return fmax(0, means->covariance[minuend][minuend] +
			       means->covariance[subtrahend][subtrahend] -
			       2 * means->covariance[minuend][subtrahend]);
}

cp_interval cp_means_difference(const cp_means *means, int minuend, int subtrahend, double *p_value)
{
	const double value = means->values[minuend] - means->values[subtrahend];
	const double error = sqrt(variance_of_difference(means, minuend, subtrahend));
	const double reach = critical_value(means) * error;

	if (p_value && isfinite(reach)) {
		const double statistic = value == 0 ? 0 : fmin(fabs(value) / error, 1e100);

		*p_value = 2 * gsl_cdf_tdist_Q(statistic, means->degrees_of_freedom);
	}
	return (cp_interval){value, value - reach, value + reach};
}

/* The ratios r for which (change - r * base)^2 is within t^2 times its variance. */
cp_interval cp_means_percent(const cp_means *means)
{
	const double base = means->values[CP_VERSUS];
	const double change = (means->values[CP_SET] - base) / fabs(base);
	const double scale = pow(critical_value(means) / base, 2);
	const double base_variance = means->covariance[CP_VERSUS][CP_VERSUS];
	const double covariance =
		copysign(1, base) * (means->covariance[CP_SET][CP_VERSUS] - base_variance);
	const double a = 1 - scale * base_variance;
	const double b = change - scale * covariance;
	const double c = change * change - scale * variance_of_difference(means, CP_SET, CP_VERSUS);
	const double reach = a > 0 ? sqrt(fmax(0, b * b - a * c)) : NAN;

	return (cp_interval){isfinite(change) ? 100 * change : NAN, 100 * (b - reach) / a,
			     100 * (b + reach) / a};
}
