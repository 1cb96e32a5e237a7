/* SPDX-License-Identifier: MIT */
#include "report/regress.h"

#include "report/regress/formats.h"

void cp_report_regression(cp_output *output, const cp_regression *regression)
{
	if (cp_output_is(output, "json")) {
		cp_output_take_json(output,
				    cp_regression_to_json(regression, cp_output_warnings(output)));
	} else if (cp_output_is(output, "csv")) {
		cp_regression_append_csv(cp_output_text(output), regression);
	} else {
		cp_document *document = cp_output_document(output, "whether it got slower");

		cp_regression_write_verdicts(document, regression, TRUE);
		cp_regression_write_details(document, regression);
	}
}
