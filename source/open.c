/* SPDX-License-Identifier: MIT */
#include "source/open.h"

#define OPEN_IF_NAMED(name, ...)                                                                   \
	if (g_str_equal(format, #name)) {                                                          \
		return cp_##name##_open(path, consumer, error);                                    \
	}

cp_reader *cp_reader_open(const char *format, const char *path, cp_consumer *consumer,
			  GError **error)
{
	CP_EACH_FORMAT(OPEN_IF_NAMED)
	g_assert_not_reached();
}
