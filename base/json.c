/* SPDX-License-Identifier: MIT */
#include "base/json.h"

#include <math.h>

json_t *cp_json_result(const char *name, int version, const cp_warnings *warnings)
{
	json_t *list = json_array();

	for (size_t index = 0; index < cp_warnings_count(warnings); index++) {
		json_array_append_new(
			list,
			json_pack("{s:s, s:o}", "code", cp_warnings_code(warnings, index),
				  "message", cp_json_text(cp_warnings_message(warnings, index))));
	}
	return json_pack("{s:s+, s:i, s:o}", "format", "causalperf.", name, "version", version,
			 "warnings", list);
}

json_t *cp_json_text(const char *text)
{
	g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;

	return valid ? json_string(valid) : json_null();
}

json_t *cp_json_texts(const char *const *texts)
{
	json_t *array = json_array();

	for (; *texts; texts++) {
		json_array_append_new(array, cp_json_text(*texts));
	}
	return array;
}

json_t *cp_json_number(double number)
{
	return isfinite(number) ? json_real(number) : json_null();
}

void cp_json_set_text(json_t *object, const char *key, const char *text)
{
	json_object_set_new(object, key, cp_json_text(text));
}

void cp_json_set_number(json_t *object, const char *key, double number)
{
	json_object_set_new(object, key, cp_json_number(number));
}

json_t *cp_json_config(const cp_config *config)
{
	json_t *object = json_object();

	for (size_t index = 0; index < cp_config_count(config); index++) {
		g_autofree char *name = g_utf8_make_valid(cp_config_name(config, index), -1);

		json_object_set_new(object, name, cp_json_text(cp_config_value(config, index)));
	}
	return object;
}

static int append_chunk(const char *chunk, size_t length, void *text)
{
	g_string_append_len(text, chunk, length);
	return 0;
}

void cp_json_append(GString *text, const json_t *document)
{
	json_dump_callback(document, append_chunk, text, JSON_INDENT(2) | JSON_REAL_PRECISION(12));
	g_string_append_c(text, '\n');
}
