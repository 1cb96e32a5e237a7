/* SPDX-License-Identifier: MIT */
#include "source/magic.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

const char *cp_source_name_for_file(const char *path)
{
	static const char *const magics[][2] = {
		{"PERFILE2", "perf"},
		{"2ELIFREP", "perf"},
		{"PERFFILE", "perf"},
		{"\027\010\104tracing", "ftrace"},
	};
	char start[16];
	struct stat status;
	ssize_t size;
	int file;

	/* Opening a pipe or a device could block, and reading one would use up its data. */
	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
		return NULL;
	}
	file = open(path, O_RDONLY | O_CLOEXEC);
	if (file < 0) {
		return NULL;
	}
	size = read(file, start, sizeof(start));
	close(file);
	for (size_t index = 0; index < sizeof(magics) / sizeof(magics[0]); index++) {
		const size_t length = strlen(magics[index][0]);

		if (size >= (ssize_t)length && memcmp(start, magics[index][0], length) == 0) {
			return magics[index][1];
		}
	}
	return NULL;
}
