/* SPDX-License-Identifier: MIT */
#include "report/rank-document.h"

#include "report/rank/phrases.h"

char *cp_setting_label(const json_t *setting)
{
	return cp_phrase_setting(cp_text_at(setting, "option"), cp_text_at(setting, "value"));
}

/* The parts borrow their names from the document. */
static GPtrArray *read_parts(const json_t *setting, const char *key, const char *name_key)
{
	GPtrArray *parts = g_ptr_array_new_with_free_func(g_free);

	CP_EACH_ITEM (item, setting, key) {
		cp_part *part = g_new0(cp_part, 1);

		part->name = (char *)cp_text_at(item, name_key);
		part->share = cp_number_at(item, "share");
		part->change = cp_number_at(item, "change");
		part->evidence =
			cp_text_at_is(item, "evidence", cp_evidence_name(CP_EVIDENCE_SHOWN))
				? CP_EVIDENCE_SHOWN
				: CP_EVIDENCE_SUGGESTED;
		g_ptr_array_add(parts, part);
	}
	return parts;
}

char *cp_setting_because(const json_t *setting)
{
	g_autoptr(GPtrArray) via = read_parts(setting, "via", "event");
	g_autoptr(GPtrArray) waits = read_parts(setting, "waits", "cause");

	return cp_phrase_reasons(&(cp_setting){.via = via, .waits = waits}, "because");
}
