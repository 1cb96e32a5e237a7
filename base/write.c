/* SPDX-License-Identifier: MIT */
#include "base/write.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"

/* The kernel's own limit on the links in a path. */
#define MAX_LINKS 40
#define ANY_WRITER (S_IWUSR | S_IWGRP | S_IWOTH)

/* What a path leads to. */
typedef struct {
	/* After the links, since renaming over one would replace it and not what it names. */
	char *path;
	char *folder;
	/* The open descriptor of this process that it names, or -1. */
	int descriptor;
	gboolean exists;
	struct stat status;
} destination;

static void clear_destination(destination *place)
{
	g_free(place->folder);
	g_free(place->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(destination, clear_destination)

static int descriptor_named(const destination *place)
{
	g_autofree char *folder = realpath(place->folder, NULL);
	g_autofree char *own_folder = realpath("/proc/self/fd", NULL);
	g_autofree char *name = g_path_get_basename(place->path);
	guint64 number;

	return folder && g_strcmp0(folder, own_folder) == 0 &&
			       g_ascii_string_to_unsigned(name, 10, 0, G_MAXINT, &number, NULL)
		       ? (int)number
		       : -1;
}

/* realpath() would not do: it fails on a link whose file is yet to be made. */
static destination find_destination(const char *path)
{
	destination place = {.path = g_strdup(path)};

	place.exists = stat(path, &place.status) == 0;
	for (unsigned depth = 0;; depth++) {
		g_autofree char *link = g_file_read_link(place.path, NULL);

		place.folder = g_path_get_dirname(place.path);
		place.descriptor = descriptor_named(&place);
		if (!link || place.descriptor >= 0 || depth == MAX_LINKS) {
			return place;
		}
		g_free(place.path);
		place.path = g_build_filename(*link == '/' ? "/" : place.folder, link, NULL);
		g_free(place.folder);
	}
}

static gboolean is_plain_file(const destination *place)
{
	return place->descriptor < 0 && (!place->exists || S_ISREG(place->status.st_mode));
}

static gboolean fail_to_write(const char *path, int code, GError **error)
{
	return cp_fail_input(error, "Cannot write %s: %s. %s", path, g_strerror(code),
			     code == ENOSPC || code == EDQUOT || code == EFBIG
				     ? "Make room, or choose another place."
				     : "Choose another place.");
}

/* Hidden, since Babeltrace takes any other file in a trace's folder for a stream. */
static int open_temporary(const destination *place, char **path)
{
	*path = g_build_filename(place->folder, ".causalperf-XXXXXX", NULL);
	return g_mkstemp_full(*path, O_WRONLY | O_CLOEXEC, place->exists ? 0600 : 0666);
}

static gboolean check(const destination *place, const char *path, GError **error)
{
	struct stat status;

	if (place->descriptor >= 0) {
		const int flags = fcntl(place->descriptor, F_GETFL);

		return (flags >= 0 && (flags & O_ACCMODE) != O_RDONLY) ||
		       fail_to_write(path, EBADF, error);
	}
	if (!place->exists && !g_file_test(place->folder, G_FILE_TEST_IS_DIR)) {
		return cp_fail_input(error,
				     "Cannot write %s: there is no folder %s. Make it first.", path,
				     place->folder);
	}
	if (!place->exists) {
		return stat(path, &status) == 0 || errno == ENOENT ||
		       fail_to_write(path, errno, error);
	}
	if (S_ISDIR(place->status.st_mode)) {
		return cp_fail_input(error, "Cannot write %s: it is a folder. Name a file.", path);
	}
	/* The mode is asked too, since access() allows root anything. */
	return ((place->status.st_mode & ANY_WRITER) && access(path, W_OK) == 0) ||
	       cp_fail_input(error,
			     "Cannot write %s: it is read-only. Choose another file, or allow it "
			     "with chmod.",
			     path);
}

gboolean cp_check_destination(const char *path, GError **error)
{
	g_auto(destination) place = find_destination(path);
	g_autofree char *trial = NULL;
	int descriptor;

	if (!*path) {
		return cp_fail_usage(error, "The name of the file to write is empty. Give one.");
	}
	if (!check(&place, path, error)) {
		return FALSE;
	}
	if (place.exists) {
		return TRUE;
	}
	/* Only trying tells, for root and on a network file system. */
	descriptor = open_temporary(&place, &trial);
	if (descriptor < 0) {
		return fail_to_write(path, errno, error);
	}
	close(descriptor);
	unlink(trial);
	return TRUE;
}

/* What to write: these bytes, or else the parts. */
typedef struct {
	const char *bytes;
	size_t length;
	cp_text_parts parts;
	const void *data;
} file_content;

/* These five return 0 or an errno. */

static int write_bytes(int descriptor, const char *bytes, size_t length)
{
	for (size_t done = 0; done < length;) {
		const ssize_t count = write(descriptor, bytes + done, length - done);

		if (count < 0 && errno != EINTR) {
			return errno;
		}
		done += MAX(count, 0);
	}
	return 0;
}

static int write_all(int descriptor, const file_content *content)
{
	g_autoptr(GString) text = g_string_new(NULL);
	int code = write_bytes(descriptor, content->bytes, content->length);

	for (size_t part = 0; !code && content->parts && content->parts(text, content->data, part);
	     part++) {
		code = write_bytes(descriptor, text->str, text->len);
		g_string_truncate(text, 0);
	}
	return code;
}

/* `mode` is O_TRUNC or O_APPEND. Opening a descriptor's file anew would lose its position. */
static int write_in_place(const destination *place, const char *path, int mode,
			  const file_content *content)
{
	int descriptor;
	int code;

	if (place->descriptor >= 0) {
		fflush(stdout);
		return write_all(place->descriptor, content);
	}
	descriptor = open(path, O_WRONLY | O_CLOEXEC | mode);
	if (descriptor < 0) {
		return errno;
	}
	code = write_all(descriptor, content);
	return close(descriptor) == 0 || code ? code : errno;
}

static int inherit(int descriptor, const struct stat *former)
{
	return fchown(descriptor, former->st_uid, former->st_gid) == 0 &&
			       fchmod(descriptor, former->st_mode & ALLPERMS) == 0
		       ? 0
		       : EPERM;
}

static int replace(const destination *place, const file_content *content)
{
	g_autofree char *temporary = NULL;
	const int descriptor = open_temporary(place, &temporary);
	int code;

	if (descriptor < 0) {
		return errno;
	}
	code = place->exists ? inherit(descriptor, &place->status) : 0;
	code = code ? code : write_all(descriptor, content);
	/* Or a crash soon after could leave neither the old content nor the new. */
	if (!code && place->exists && fsync(descriptor) != 0 && errno != EINVAL) {
		code = errno;
	}
	if (close(descriptor) != 0 && !code) {
		code = errno;
	}
	if (!code && rename(temporary, place->path) != 0) {
		code = errno;
	}
	if (code) {
		unlink(temporary);
	}
	return code;
}

/* Its folder is not ours to write, it is somebody else's, or it is mounted into a container. */
static gboolean is_irreplaceable(int code)
{
	return code == EACCES || code == EROFS || code == EPERM || code == EBUSY;
}

static gboolean write_file(const char *path, const file_content *content, GError **error)
{
	g_auto(destination) place = find_destination(path);
	int code;

	if (!check(&place, path, error)) {
		return FALSE;
	}
	code = is_plain_file(&place) ? replace(&place, content) : EPERM;
	if (place.exists && is_irreplaceable(code)) {
		code = write_in_place(&place, path, O_TRUNC, content);
	}
	return code == 0 || fail_to_write(path, code, error);
}

gboolean cp_write_file(const char *path, const char *bytes, size_t length, GError **error)
{
	return write_file(path, &(file_content){bytes, .length = length}, error);
}

gboolean cp_write_file_in_parts(const char *path, cp_text_parts parts, const void *data,
				GError **error)
{
	return write_file(path, &(file_content){.parts = parts, .data = data}, error);
}

gboolean cp_append_file(const char *path, const char *bytes, size_t length)
{
	g_auto(destination) place = find_destination(path);
	const int code =
		write_in_place(&place, path, O_APPEND, &(file_content){bytes, .length = length});

	/* A full disk takes a part of the text. */
	if (code && place.exists && is_plain_file(&place)) {
		G_GNUC_UNUSED const int result = truncate(path, place.status.st_size);
	}
	return code == 0;
}

gboolean cp_write_stream(FILE *stream, const char *name, const char *bytes, size_t length,
			 GError **error)
{
	if (!stream || fwrite(bytes, 1, length, stream) != length || fflush(stream) != 0) {
		return cp_fail_input(error,
				     "Cannot write to %s: %s. Choose another place with --output.",
				     name, g_strerror(errno));
	}
	return TRUE;
}

/* The lock is on a file beside it, since each rewriting makes the file itself another one. */
struct cp_write_lock {
	char *path;
	int descriptor;
};

/* Its last holder removes it, perhaps between our opening and our locking. */
static gboolean is_removed(int descriptor)
{
	struct stat status;

	return fstat(descriptor, &status) == 0 && status.st_nlink == 0;
}

cp_write_lock *cp_write_lock_new(const char *path, GError **error)
{
	g_auto(destination) place = find_destination(path);
	g_autofree char *name = g_path_get_basename(place.path);
	g_autofree char *lock_path = g_strdup_printf("%s/.%s.lock", place.folder, name);
	cp_write_lock *lock;
	int descriptor = -1;

	while (is_plain_file(&place) && descriptor < 0) {
		descriptor = open(lock_path, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
		if (descriptor < 0) {
			/* Where no file can be made, this one is written in place. */
			g_clear_pointer(&lock_path, g_free);
			descriptor = open(path, O_WRONLY | O_CLOEXEC);
		}
		if (descriptor >= 0 && flock(descriptor, LOCK_EX | LOCK_NB) != 0 &&
		    errno == EWOULDBLOCK) {
			close(descriptor);
			cp_fail_input(error,
				      "Another causalperf is adding runs to %s. Wait for its end, "
				      "or choose another file.",
				      path);
			return NULL;
		}
		if (!lock_path || !is_removed(descriptor)) {
			break;
		}
		close(descriptor);
		descriptor = -1;
	}
	lock = g_new(cp_write_lock, 1);
	lock->path = descriptor >= 0 ? g_steal_pointer(&lock_path) : NULL;
	lock->descriptor = descriptor;
	return lock;
}

void cp_write_lock_free(cp_write_lock *lock)
{
	if (lock) {
		if (lock->path) {
			unlink(lock->path);
		}
		if (lock->descriptor >= 0) {
			close(lock->descriptor);
		}
		g_free(lock->path);
		g_free(lock);
	}
}
