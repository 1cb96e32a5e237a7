/* SPDX-License-Identifier: MIT */
#include "sink/samples/names.h"

#include <string.h>

#include "sink/calls/binary.h"

#define ANONYMOUS "(anonymous namespace)::"
#define OPERATOR "operator"

/*
 * Only these endings go, since dots are part of the names of Go, Java and Python. They are the
 * marks of inlined, compiled and waking frames, perf's offsets, symbol versions, Rust's hashes, and
 * GCC's and LLVM's clones.
 */
#define SUFFIXES                                                                                   \
	"(_\\[[ijw0-9]\\]| \\(inlined\\)|\\+0x[0-9a-f]+|@@?[A-Z][A-Z0-9_.]*|::h[0-9a-f]{16}|"      \
	" \\[clone [^]]*\\]|\\.cold(\\.[0-9]+)?|\\.localalias(\\.[0-9]+)?|"                        \
	"\\.(isra|part|constprop|lto_priv|llvm|__uniq|specialized)\\.[0-9]+)$"
/* No suffix is longer, so a long name costs no more. */
#define MAX_SUFFIX_BYTES 256
/* The patterns below backtrack, so a longer name is left as it is. */
#define MAX_RUNTIME_NAME_BYTES 1024

static void *compile_suffixes(G_GNUC_UNUSED void *unused)
{
	return g_regex_new(SUFFIXES, G_REGEX_RAW, 0, NULL);
}

static gboolean drop_suffix(char *name, size_t *length)
{
	static GOnce once = G_ONCE_INIT;
	g_autoptr(GMatchInfo) match = NULL;
	int start = 0;

	if (g_regex_match_full(g_once(&once, compile_suffixes, NULL), name, (gssize)*length,
			       (int)(*length - MIN(*length, MAX_SUFFIX_BYTES)), 0, &match, NULL)) {
		g_match_info_fetch_pos(match, 0, &start, NULL);
	}
	if (start > 0) {
		name[start] = '\0';
		*length = start;
	}
	return start > 0;
}

/* Past the bracket that closes the one at `text`; NULL if none does. */
static const char *skip_brackets(const char *text)
{
	const char opening = *text;
	const char closing = strchr("<>(){}[]", opening)[1];
	size_t depth = 0;

	for (; *text; text++) {
		depth += *text == opening;
		if (*text == closing && text[-1] != '-' && --depth == 0) {
			return text + 1;
		}
	}
	return NULL;
}

/* The length of the operator's name at `text`, whose brackets and spaces are its own; or 0. */
static size_t operator_length(const char *text, const GString *before)
{
	const char *rest;
	size_t length;

	if (!g_str_has_prefix(text, OPERATOR) ||
	    (before->len > 0 && before->str[before->len - 1] != ':')) {
		return 0;
	}
	rest = text + strlen(OPERATOR);
	if (g_str_has_prefix(rest, "()")) {
		return strlen(OPERATOR "()");
	}
	length = *rest == ' ' ? strcspn(rest, "(<") : strspn(rest, "<>=!+-*/%&|^~[],");
	/* In `operator-<T>`, the bracket opens a template's arguments. */
	length -= length > 1 && *rest != '<' && rest[length - 1] == '<';
	return strlen(OPERATOR) + length;
}

/* NULL if its brackets do not pair. */
static char *shorten_cxx(const char *text)
{
	g_autoptr(GString) name = g_string_new(NULL);
	gboolean has_parameters = FALSE;

	while (text && *text) {
		const size_t length = operator_length(text, name);

		if (length > 0) {
			g_string_append_len(name, text, (gssize)length);
			text += length + g_str_has_prefix(text + length, " <");
		} else if (g_str_has_prefix(text, ANONYMOUS)) {
			text += strlen(ANONYMOUS);
		} else if (strchr("<([", *text)) {
			has_parameters |= *text == '(';
			text = skip_brackets(text);
		} else if (*text == ' ' && has_parameters) {
			/* Qualifiers, such as const. A lambda's scope goes on after them. */
			text += 1 + strcspn(text + 1, ":");
		} else if (*text == ' ') {
			/* That was the return type. */
			g_string_truncate(name, 0);
			text++;
		} else {
			g_string_append_c(name, *text++);
		}
	}
	return text && name->len > 0 ? g_string_free(g_steal_pointer(&name), FALSE) : NULL;
}

/* Rust's `<T as Trait>::f`, Go's `pkg.(*T).f` and a script's `f (file.py)` stay as they are. */
static gboolean is_cxx(const char *name)
{
	const char *parenthesis = strchr(name, '(');

	if (*name == '<' || *name == '[') {
		return FALSE;
	}
	return strstr(name, "::") ||
	       (parenthesis && parenthesis > name && !strchr(" .", parenthesis[-1]) &&
		g_str_has_suffix(name, ")") && !memchr(name, '.', parenthesis - name));
}

/*
 * What runtimes add to a name, and what is left of it. A function's tier changes as it runs, and
 * its folder and line change between versions, so none of those may tell two frames apart.
 */
static const char *const runtime_forms[][2] = {
	/* V8: "JS:*parse /app/x.js:12:3". Only its line names an anonymous function. */
	{"^(?:JS|LazyCompile|Function|Script|Eval):[~^+*]?'? (?:.*/)?([^/]+:\\d+):\\d+$",
	 "(anonymous) (\\1)"},
	{"^(?:JS|LazyCompile|Function|Script|Eval):[~^+*]?'?(.+?) (?:/.*/|/|\\S*/)?([^/ ]+):\\d+:\\d+$",
	 "\\1 (\\2)"},
	/* HotSpot: "long app.Rows.sum(int[], java.lang.String)". */
	{"^[\\w.$\\[\\]]+ ([^ (:]+\\.[^ (:]+)\\(.*\\)$", "\\1"},
	/* CPython's "py::parse:/app/x.py", and py-spy's "parse (app/x.py:12)". */
	{"^py::([^:]+):(?:.*/)?([^/]+)$", "\\1 (\\2)"},
	{"^([^ ]+) \\((?:.*/)?([^/]+\\.py)(?::\\d+)?\\)$", "\\1 (\\2)"},
};

static void *compile_runtime_forms(G_GNUC_UNUSED void *unused)
{
	static GRegex *patterns[G_N_ELEMENTS(runtime_forms)];

	for (size_t index = 0; index < G_N_ELEMENTS(runtime_forms); index++) {
		patterns[index] = g_regex_new(runtime_forms[index][0], G_REGEX_RAW, 0, NULL);
	}
	return patterns;
}

/* NULL if it has none of those forms. */
static char *shorten_runtime_name(const char *name)
{
	static GOnce once = G_ONCE_INIT;
	GRegex *const *patterns;

	if (!strpbrk(name, " :") || strlen(name) > MAX_RUNTIME_NAME_BYTES) {
		return NULL;
	}
	patterns = g_once(&once, compile_runtime_forms, NULL);
	for (size_t index = 0; index < G_N_ELEMENTS(runtime_forms); index++) {
		g_autoptr(GMatchInfo) match = NULL;

		if (g_regex_match(patterns[index], name, 0, &match)) {
			return g_match_info_expand_references(match, runtime_forms[index][1], NULL);
		}
	}
	return NULL;
}

char *cp_short_function_name(const char *frame)
{
	const gboolean is_mangled = g_str_has_prefix(frame, "_Z");
	g_autofree char *name = is_mangled ? cp_readable_symbol(frame) : g_strdup(frame);
	size_t length = strlen(name);
	char *shortened;

	while (drop_suffix(name, &length)) {
	}
	shortened = is_mangled ? NULL : shorten_runtime_name(name);
	shortened = !shortened && is_cxx(name) ? shorten_cxx(name) : shortened;
	return shortened ? shortened : g_steal_pointer(&name);
}
