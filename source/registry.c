/* SPDX-License-Identifier: MIT */
#include "source/registry.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_MAGICS 4
#define LIST_MAGICS(name, description, ...) {#name, {__VA_ARGS__}},

const char *cp_format_of_file(const char *path)
{
	static const struct {
		const char *name;
		/* NULL ends them. */
		const char *magics[MAX_MAGICS + 1];
	} formats[] = {CP_EACH_FORMAT(LIST_MAGICS)};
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
	for (size_t index = 0; index < sizeof(formats) / sizeof(formats[0]); index++) {
		for (const char *const *magic = formats[index].magics; *magic; magic++) {
			if (size >= (ssize_t)strlen(*magic) &&
			    memcmp(start, *magic, strlen(*magic)) == 0) {
				return formats[index].name;
			}
		}
	}
	return NULL;
}
