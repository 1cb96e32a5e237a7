/* SPDX-License-Identifier: MIT */
/* Runs a mix of JavaScript tasks with Duktape. Each task's size varies by itself. */
#include <duktape.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/bench/functions/workload.h"

#define TASK_COUNT 7

static const char program[] =
	"var options = {key1: 1, key2: 2, key3: 3};\n"
	"var table = {}, keys = [], text = '', serial = 0;\n"
	"for (var i = 0; i < 2500; i++) { keys.push('key' + i); table[keys[i]] = i; }\n"
	"for (var i = 0; i < 13; i++) { text += text + 'caf\\u00e9'; }\n"
	"var line = text.substring(0, 60).replace(/\\u00e9/g, 'e');\n"
	"function square(x) { return x * x; }\n"
	"function work(calls, names, items, lookups, letters, records, throws) {\n"
	"  var i, sum = 0, list = [], words = [], rows = [];\n"
	"  for (i = 0; i < calls; i++) { sum += square(i) + configure(options); }\n"
	"  for (i = 0; i < names; i++) { words.push('name' + serial++); }\n"
	"  sum += words.join(',').length;\n"
	"  for (i = 0; i < 8 * items; i++) { list[i] = i; }\n"
	"  sum += list.slice(0, items).sort(function (a, b) { return a - b; })[0];\n"
	"  for (i = 0; i < 2 * lookups; i++) { sum += table[keys[2499 - i]]; }\n"
	"  for (i = 0; i < letters; i++) { sum += text.charCodeAt(15000 + i); }\n"
	"  for (i = 0; i < records; i++) { rows.push(line); }\n"
	"  sum += JSON.parse(JSON.stringify(rows)).length;\n"
	"  for (i = 0; i < throws / 10; i++) { try { JSON.parse('{'); } catch (e) { sum++; } }\n"
	"  return sum;\n"
	"}\n";

static duk_context *engine;
static int sizes[TASK_COUNT];

/* Reads some properties, as bindings do. */
static duk_ret_t configure(duk_context *context)
{
	for (int round = 0; round < 3; round++) {
		duk_get_prop_literal(context, 0, "key1");
		duk_get_prop_literal(context, 0, "key2");
		duk_get_prop_literal(context, 0, "key3");
	}
	return 1;
}

void workload_start(void)
{
	engine = duk_create_heap_default();
	duk_push_c_function(engine, configure, 1);
	duk_put_global_string(engine, "configure");
	duk_eval_string_noresult(engine, program);
}

const char *workload_prepare(double scale, int mode)
{
	static char text[100];
	int total = 0;

	for (int task = 0; task < TASK_COUNT; task++) {
		sizes[task] = 1 + (int)(scale * (mode ? 30 : 20) * (1 + drand48()));
		total += sizes[task];
	}
	snprintf(text, sizeof(text), "@size=%d", total);
	return text;
}

int workload_run(void)
{
	int status;

	duk_get_global_string(engine, "work");
	for (int task = 0; task < TASK_COUNT; task++) {
		duk_push_int(engine, sizes[task]);
	}
	status = duk_pcall(engine, TASK_COUNT);
	duk_pop(engine);
	return status;
}
