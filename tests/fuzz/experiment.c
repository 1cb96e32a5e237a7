/* SPDX-License-Identifier: MIT */
/* What describes an experiment: any text as a command line, as --vary and as a constraint. */
#include "base/space.h"
#include "lttng-sessions/template.h"
#include "tests/fuzz/target.h"

static void check_command(const char *line, const cp_config *config)
{
	g_auto(GStrv) words = cp_template_split(line, NULL);
	g_auto(GStrv) again = NULL;
	g_autofree char *joined = NULL;

	g_free(cp_template_expand(line, config));
	if (!words) {
		return;
	}
	g_strfreev(cp_template_expand_words((const char *const *)words, config));
	joined = cp_template_join((const char *const *)words);
	again = cp_template_split(joined, NULL);
	g_assert_cmpstrv(again, words);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *text = g_strndup((const char *)data, size);
	g_autoptr(cp_space) space = cp_space_new();
	g_autoptr(cp_config) config = NULL;
	const int first_point[3] = {0};

	cp_space_vary(space, "a=1,2", NULL);
	cp_space_vary(space, "@b=x,y", NULL);
	cp_space_require(space, text, NULL);
	cp_space_forbid(space, text, NULL);
	cp_space_allows(space, first_point);
	config = cp_space_config(space, first_point);
	check_command(text, config);
	cp_space_vary(space, text, NULL);
	return 0;
}
