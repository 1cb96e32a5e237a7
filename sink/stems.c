/* SPDX-License-Identifier: MIT */
#include "sink/stems.h"

#include <string.h>

/* The first family that has a word in a name decides, so syscall_exit_start_job is an exit. */
static const struct {
	const char *entries;
	const char *exits;
	gboolean is_certain;
} families[] = {
	{" entry enter entered ", " exit exited leave ", TRUE},
	{" begin began start started starting ",
	 " end ended stop stopped done finish finished complete completed return returned ", TRUE},
	{" in pre before open opened acquire acquired call send sent submit submitted issue issued "
	 "queued enqueue enqueued dispatch dispatched recv receive received accept accepted ",
	 " ret out post after close closed release released ack acked ", FALSE},
};

static size_t word_length(const char *word)
{
	size_t length = 0;

	while (g_ascii_isalnum(word[length]) && !(length > 0 && g_ascii_islower(word[length - 1]) &&
						  g_ascii_isupper(word[length]))) {
		length++;
	}
	return length;
}

static const char *find_word(const char *name, const char *words)
{
	const char *colon = strrchr(name, ':');

	for (const char *word = colon ? colon + 1 : name; *word;) {
		const size_t length = word_length(word);
		g_autofree char *small = g_ascii_strdown(word, (gssize)length);
		g_autofree char *spaced = g_strconcat(" ", small, " ", NULL);

		if (strstr(words, spaced)) {
			return word;
		}
		word += MAX(length, 1);
	}
	return NULL;
}

gboolean cp_name_has_word(const char *name, const char *words)
{
	return find_word(name, words) != NULL;
}

/* The punctuation after the word goes with it, or at the end of the name that before it. */
static char *without_word(const char *name, const char *word)
{
	const char *rest = word + word_length(word);

	rest += strspn(rest, "_.- ");
	while (!*rest && word > name && !g_ascii_isalnum(word[-1])) {
		word--;
	}
	return g_strdup_printf("%.*s%s", (int)(word - name), name, rest);
}

cp_stem cp_stem_of(const char *event_name)
{
	for (size_t index = 0; index < G_N_ELEMENTS(families); index++) {
		const char *entry = find_word(event_name, families[index].entries);
		const char *exit = find_word(event_name, families[index].exits);
		/* Of two, the kernel puts the side first (sys_enter_exit), and programs last. */
		const gboolean is_exit = exit && (!entry || (exit < entry) == (index == 0));

		if (entry || exit) {
			return (cp_stem){is_exit ? CP_PAIR_EXIT : CP_PAIR_ENTRY,
					 families[index].is_certain,
					 without_word(event_name, is_exit ? exit : entry), FALSE};
		}
	}
	return (cp_stem){CP_PAIR_ENTRY, FALSE, g_strdup(event_name), FALSE};
}

cp_stem cp_stem_of_class(const cp_event_class *class)
{
	if (!cp_event_class_is_edge(class)) {
		return cp_stem_of(class->name);
	}
	return (cp_stem){class->kind == CP_EVENT_BEGIN ? CP_PAIR_ENTRY : CP_PAIR_EXIT, TRUE,
			 g_strdup(class->name), TRUE};
}

void cp_stem_clear(cp_stem *stem)
{
	g_clear_pointer(&stem->text, g_free);
}

gboolean cp_stem_matches(const cp_stem *stem, const char *pattern)
{
	const char *colon = stem->is_whole ? NULL : strrchr(stem->text, ':');

	return g_pattern_match_simple(pattern, stem->text) ||
	       (colon && g_pattern_match_simple(pattern, colon + 1));
}
