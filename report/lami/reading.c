/* SPDX-License-Identifier: MIT */
#include "report/lami/reading.h"

#include <math.h>

#include "report/each.h"

const char *cp_text_at(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text ? text : "";
}

gboolean cp_text_at_is(const json_t *object, const char *key, const char *text)
{
	return g_str_equal(cp_text_at(object, key), text);
}

double cp_number_at(const json_t *object, const char *key)
{
	const json_t *number = json_object_get(object, key);

	return json_is_number(number) ? json_number_value(number) : NAN;
}

json_int_t cp_integer_at(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

size_t cp_count_at(const json_t *object, const char *key)
{
	return json_array_size(json_object_get(object, key));
}

const json_t *cp_item_at(const json_t *object, const char *key, size_t index)
{
	return json_array_get(json_object_get(object, key), index);
}

size_t *cp_order_by_size(const json_t *object, const char *key, const char *member)
{
	return CP_ORDER_BY(index, cp_count_at(object, key),
			   -fmax(fabs(cp_number_at(cp_item_at(object, key, index), member)), 0));
}

char *cp_config_at(const json_t *object, const char *key)
{
	g_autoptr(cp_config) config = cp_config_new();
	json_t *pairs = json_object_get(object, key);
	const char *name;
	json_t *value;

	json_object_foreach(pairs, name, value)
	{
		cp_config_set(config, name, cp_text_at(pairs, name));
	}
	return cp_config_to_text(config);
}
