/* SPDX-License-Identifier: MIT */
/*
 * workload ROWS BATCH PRAGMAS: fills an indexed table in transactions of BATCH rows, scans the
 * index and groups the rows. It traces SQLite's file operations and prints its CPU time.
 */
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define LTTNG_UST_TRACEPOINT_CREATE_PROBES
#define LTTNG_UST_TRACEPOINT_DEFINE
#include "traces/sqlite/recipe/provider.h"

#define DATABASE "workload.db"

/* Lies behind each of the stock VFS's files. */
typedef struct {
	sqlite3_io_methods traced;
	const sqlite3_io_methods *stock;
} file_methods;

static sqlite3_vfs *stock_vfs;

static file_methods *methods_of(sqlite3_file *file)
{
	return (file_methods *)((char *)file + stock_vfs->szOsFile);
}

static int traced_read(sqlite3_file *file, void *buffer, int bytes, sqlite3_int64 offset)
{
	lttng_ust_tracepoint(sqlite_vfs, read, bytes);
	return methods_of(file)->stock->xRead(file, buffer, bytes, offset);
}

static int traced_write(sqlite3_file *file, const void *buffer, int bytes, sqlite3_int64 offset)
{
	lttng_ust_tracepoint(sqlite_vfs, write, bytes);
	return methods_of(file)->stock->xWrite(file, buffer, bytes, offset);
}

static int traced_sync(sqlite3_file *file, int flags)
{
	int result;

	lttng_ust_tracepoint(sqlite_vfs, sync_entry);
	result = methods_of(file)->stock->xSync(file, flags);
	lttng_ust_tracepoint(sqlite_vfs, sync_exit);
	return result;
}

static int traced_open(__attribute__((unused)) sqlite3_vfs *vfs, const char *name,
		       sqlite3_file *file, int flags, int *granted_flags)
{
	const int result = stock_vfs->xOpen(stock_vfs, name, file, flags, granted_flags);
	file_methods *methods = methods_of(file);

	if (result != SQLITE_OK || !file->pMethods) {
		return result;
	}
	*methods = (file_methods){.traced = *file->pMethods, .stock = file->pMethods};
	methods->traced.xRead = traced_read;
	methods->traced.xWrite = traced_write;
	methods->traced.xSync = traced_sync;
	file->pMethods = &methods->traced;
	lttng_ust_tracepoint(sqlite_vfs, open);
	return result;
}

static void trace_file_operations(void)
{
	static sqlite3_vfs traced_vfs;

	stock_vfs = sqlite3_vfs_find(NULL);
	traced_vfs = *stock_vfs;
	traced_vfs.zName = "traced";
	traced_vfs.xOpen = traced_open;
	traced_vfs.szOsFile += sizeof(file_methods);
	sqlite3_vfs_register(&traced_vfs, 1);
}

static void execute(sqlite3 *database, const char *sql)
{
	if (sqlite3_exec(database, sql, NULL, NULL, NULL) != SQLITE_OK) {
		fprintf(stderr, "%s: %s\n", sql, sqlite3_errmsg(database));
		exit(EXIT_FAILURE);
	}
}

static void insert_rows(sqlite3 *database, long first, long last)
{
	char *sql = sqlite3_mprintf(
		"INSERT INTO item SELECT id, id * 2654435761 %% 1000003, printf('%%0120d', id) FROM "
		"(WITH RECURSIVE ids(id) AS (SELECT %ld UNION ALL SELECT id + 1 FROM ids WHERE id < "
		"%ld) SELECT id FROM ids)",
		first, last);

	execute(database, sql);
	sqlite3_free(sql);
}

static void work(long rows, long batch, const char *pragmas)
{
	sqlite3 *database = NULL;

	sqlite3_open(DATABASE, &database);
	execute(database, pragmas);
	execute(database, "BEGIN; CREATE TABLE item(id INTEGER PRIMARY KEY, key INT, text TEXT);"
			  "CREATE INDEX by_key ON item(key); COMMIT");
	for (long done = 0; done < rows; done += batch) {
		insert_rows(database, done + 1, done + batch < rows ? done + batch : rows);
	}
	execute(database, "SELECT text FROM item INDEXED BY by_key WHERE key >= 0 ORDER BY key");
	execute(database, "SELECT text, count(*) FROM item GROUP BY text ORDER BY 2 LIMIT 10");
	sqlite3_close(database);
}

static double cpu_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
	const long batch = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
	double start_ms;

	if (batch <= 0) {
		fputs("Usage: workload ROWS BATCH PRAGMAS\n", stderr);
		return EXIT_FAILURE;
	}
	trace_file_operations();
	start_ms = cpu_ms();
	work(strtol(argv[1], NULL, 10), batch, argv[3]);
	printf("causalperf: metric cpu_ms=%.3f\n", cpu_ms() - start_ms);
	unlink(DATABASE);
	return EXIT_SUCCESS;
}
