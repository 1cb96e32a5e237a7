/* SPDX-License-Identifier: MIT */
/*
 * The library that makes a program sample itself. Each thread has a timer on its own CPU time,
 * whose signal copies the registers and the stack to the mailbox. All that the handler calls is
 * safe in a handler, and nothing but libc is loaded into the program.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#include "lttng-sessions/sampler/mailbox.h"

/* Profilers have SIGPROF, and runtimes take real-time signals from both ends of the range. */
#define TIMER_SIGNAL (SIGRTMAX - 11)
#define MAX_RANGES 4096
/* These are mapped beforehand, so that the program's page faults do not grow with its time. */
#define USUAL_SLOTS 32
/* A page has at least this size. */
#define PAGE_BYTES 4096

typedef struct {
	uintptr_t start;
	uintptr_t end;
} address_range;

typedef struct {
	void *(*routine)(void *);
	void *argument;
} thread_start;

static cp_mailbox *mailbox;
static pthread_key_t timer_key;
/* What the program asked for our signal. */
static struct sigaction program_action;

/* Where there is code that the command has been told of. Its flag guards the next four. */
static atomic_flag is_scanning = ATOMIC_FLAG_INIT;
static address_range ranges[MAX_RANGES];
static size_t range_count;
static char lines[2 * PATH_MAX];
static bool is_announced;
static uint64_t start_ns;

/* Any other model of thread-local storage may allocate. */
static __thread __attribute__((tls_model("initial-exec"))) struct {
	address_range stack;
	int timer;
	/* The first sample stands for a whole tick, however early in the thread that fell. */
	uint64_t least_periods;
} self;

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static cp_mailbox_slot *take_slot(uint64_t time_ns)
{
	for (size_t index = 0; index < CP_MAILBOX_SLOTS; index++) {
		unsigned state = CP_SLOT_FREE;

		if (atomic_compare_exchange_strong(&mailbox->states[index], &state,
						   CP_SLOT_TAKEN)) {
			cp_mailbox_slot *slot = &mailbox->slots[index];

			slot->thread.pid = getpid();
			slot->thread.tid = syscall(SYS_gettid);
			slot->thread.time_ns = time_ns;
			slot->size = 0;
			return slot;
		}
	}
	return NULL;
}

static void post(const cp_mailbox_slot *slot, unsigned state)
{
	mailbox->states[slot - mailbox->slots] = state;
}

static bool holds(address_range range, uintptr_t address)
{
	return address >= range.start && address < range.end;
}

static bool is_known(uintptr_t address)
{
	for (size_t index = 0; index < range_count; index++) {
		if (holds(ranges[index], address)) {
			return true;
		}
	}
	return range_count == MAX_RANGES;
}

/* Reads hexadecimal digits and the character after them. */
static uintptr_t read_address(const char **text)
{
	uintptr_t address = 0;

	for (char digit; (digit = *(*text)++) >= '0';) {
		address = 16 * address + (digit <= '9' ? digit - '0' : digit - 'a' + 10);
	}
	return address;
}

/* What does not fit in the slot is still unknown at the next sample. */
static void add_if_new_code(cp_mailbox_slot *slot, const char *line, size_t length)
{
	const char *rest = line;
	address_range range;

	range.start = read_address(&rest);
	range.end = read_address(&rest);
	if (rest[2] == 'x' && !(is_known(range.start) && is_known(range.end - 1)) &&
	    slot->size + length <= sizeof(slot->bytes)) {
		memcpy(slot->bytes + slot->size, line, length);
		slot->size += length;
		ranges[range_count++] = range;
	}
}

/* These are raw calls, since libc's are points at which a thread can be cancelled. */
static void read_mappings(cp_mailbox_slot *slot)
{
	const long file = syscall(SYS_openat, AT_FDCWD, "/proc/self/maps", O_RDONLY | O_CLOEXEC);
	size_t held = 0;
	long count;

	if (file < 0) {
		return;
	}
	while ((count = syscall(SYS_read, file, lines + held, sizeof(lines) - held)) > 0) {
		const char *line = lines;

		held += count;
		for (const char *end; (end = memchr(line, '\n', held)); line = end + 1) {
			add_if_new_code(slot, line, end + 1 - line);
			held -= end + 1 - line;
		}
		memmove(lines, line, held);
	}
	syscall(SYS_close, file);
}

/*
 * Tells the command of the process and its code, unless it knows of `address`. Mappings are dated
 * to the start, since a library may be a caller in samples long before one falls inside it.
 */
static void describe_process(uintptr_t address)
{
	cp_mailbox_slot *slot;

	if (atomic_flag_test_and_set(&is_scanning)) {
		return;
	}
	if (!is_announced && (slot = take_slot(start_ns))) {
		prctl(PR_GET_NAME, slot->bytes);
		slot->size = strlen(slot->bytes);
		post(slot, CP_SLOT_PROGRAM);
		is_announced = true;
	}
	if (!is_known(address) && (slot = take_slot(start_ns + 1))) {
		read_mappings(slot);
		post(slot, CP_SLOT_MAPPINGS);
	}
	atomic_flag_clear(&is_scanning);
}

static void copy_registers(uint64_t *registers, const mcontext_t *context)
{
#if defined(__x86_64__)
	static const int order[CP_REGISTER_COUNT] = {
		REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_RIP,
		REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15,
	};

	for (size_t index = 0; index < CP_REGISTER_COUNT; index++) {
		registers[index] = context->gregs[order[index]];
	}
#elif defined(__aarch64__)
	memcpy(registers, context->regs, sizeof(context->regs));
	registers[CP_REGISTER_SP] = context->sp;
	registers[CP_REGISTER_PC] = context->pc;
#else
	(void)context;
	registers[0] = 0;
#endif
}

/* A coroutine's stack has no known end, so only the page under its pointer is safe to read. */
static void copy_stack(cp_mailbox_slot *slot)
{
	const uintptr_t pointer = slot->thread.registers[CP_REGISTER_SP];
	const size_t size =
		holds(self.stack, pointer) ? self.stack.end - pointer : -pointer % PAGE_BYTES;

	slot->size = size < sizeof(slot->bytes) ? size : sizeof(slot->bytes);
	memcpy(slot->bytes, (const void *)pointer, slot->size); // NOLINT(performance-no-int-to-ptr)
}

static void pass_on(int number, siginfo_t *information, void *context)
{
	if (program_action.sa_handler == SIG_DFL || program_action.sa_handler == SIG_IGN) {
		return;
	}
	if (program_action.sa_flags & SA_SIGINFO) {
		program_action.sa_sigaction(number, information, context);
	} else {
		program_action.sa_handler(number);
	}
}

static void take_sample(int number, siginfo_t *information, void *context)
{
	const int program_errno = errno;
	cp_mailbox_slot *slot;
	uintptr_t address;
	uint64_t periods;

	if (information->si_code != SI_TIMER || information->si_value.sival_ptr != &mailbox) {
		pass_on(number, information, context);
		return;
	}
	slot = take_slot(now_ns());
	if (!slot) {
		mailbox->lost_count++;
		return;
	}
	/* CPU timers are checked at the kernel's ticks, which may be several periods apart. */
	periods = information->si_overrun + UINT64_C(1);
	slot->thread.period_ns =
		(periods > self.least_periods ? periods : self.least_periods) * CP_SAMPLE_PERIOD_NS;
	self.least_periods = 0;
	copy_registers(slot->thread.registers, &((const ucontext_t *)context)->uc_mcontext);
	copy_stack(slot);
	address = slot->thread.registers[CP_REGISTER_PC];
	post(slot, CP_SLOT_SAMPLE);
	describe_process(address);
	errno = program_errno;
}

/* Raw calls, since before version 2.34 glibc has the timers in another library. */
static void start_timer(void)
{
	struct itimerspec times = {{0, CP_SAMPLE_PERIOD_NS}, {0, 1}};
	struct timespec tick = {0};
	struct sigevent event = {
		.sigev_notify = SIGEV_THREAD_ID,
		.sigev_signo = TIMER_SIGNAL,
		.sigev_value.sival_ptr = &mailbox,
		._sigev_un._tid = (pid_t)syscall(SYS_gettid),
	};
	sigset_t ours;

	clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
	self.least_periods = (tick.tv_nsec + CP_SAMPLE_PERIOD_NS / 2) / CP_SAMPLE_PERIOD_NS;
	/* Each run must be sampled at other places. Slow ticks see to that themselves. */
	if (tick.tv_nsec < CP_SAMPLE_PERIOD_NS) {
		times.it_value.tv_nsec += (long)(now_ns() % CP_SAMPLE_PERIOD_NS);
	}
	/* Workers are often started with every signal blocked. */
	sigemptyset(&ours);
	sigaddset(&ours, TIMER_SIGNAL);
	pthread_sigmask(SIG_UNBLOCK, &ours, NULL);
	if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &self.timer) == 0) {
		syscall(SYS_timer_settime, self.timer, 0, &times, NULL);
		pthread_setspecific(timer_key, &self.timer);
	}
}

static void stop_timer(void *timer)
{
	syscall(SYS_timer_delete, *(int *)timer);
}

static void start_thread(void)
{
	pthread_attr_t attributes;
	void *base;
	size_t size;

	if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
		pthread_attr_getstack(&attributes, &base, &size);
		self.stack = (address_range){(uintptr_t)base, (uintptr_t)base + size};
		pthread_attr_destroy(&attributes);
	}
	start_timer();
}

/* A child inherits no timer, and exec deletes them, so no signal finds a program unprepared. */
static void start_child(void)
{
	atomic_flag_clear(&is_scanning);
	range_count = 0;
	is_announced = false;
	start_ns = now_ns();
	pthread_setspecific(timer_key, NULL);
	start_timer();
}

/* The path may outlive the command and come to name another file, which has no such seals. */
static cp_mailbox *map_mailbox(const char *path)
{
	const int seals = F_SEAL_SHRINK | F_SEAL_GROW;
	struct stat status;
	const int file = path && stat(path, &status) == 0 && status.st_size == sizeof(cp_mailbox)
				 ? open(path, O_RDWR | O_CLOEXEC)
				 : -1;
	const int found = file < 0 ? -1 : fcntl(file, F_GET_SEALS);
	void *shared = MAP_FAILED;

	if (found >= 0 && (found & seals) == seals) {
		shared =
			mmap(NULL, sizeof(cp_mailbox), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	}
	if (shared != MAP_FAILED) {
		shared = mmap(shared, offsetof(cp_mailbox, slots[USUAL_SLOTS]),
			      PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED | MAP_POPULATE, file,
			      0);
	}
	if (file >= 0) {
		close(file);
	}
	return shared == MAP_FAILED ? NULL : shared;
}

/* glibc's own name for it, which spares a look-up inside signal handlers. */
// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

static void start_process(void)
{
	/* Go's small stacks have no room for a handler, so its threads keep another for that. */
	struct sigaction action = {.sa_sigaction = take_sample,
				   .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
	const int program_errno = errno;

	mailbox = pthread_key_create(&timer_key, stop_timer) == 0
			  ? map_mailbox(getenv(CP_MAILBOX_VARIABLE))
			  : NULL;
	if (mailbox) {
		/* A handler of the program's could jump away, and leave a slot taken. */
		sigfillset(&action.sa_mask);
		__sigaction(TIMER_SIGNAL, &action, &program_action);
		pthread_atfork(NULL, NULL, start_child);
		start_ns = now_ns();
		describe_process(0);
		start_thread();
	}
	errno = program_errno;
}

/* Another library's constructor may start a thread before this one has run. */
__attribute__((constructor)) static void start_once(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, start_process);
}

static void *run_thread(void *data)
{
	const thread_start start = *(thread_start *)data;

	free(data);
	start_thread();
	return start.routine(start.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attr, void *(*routine)(void *),
		   void *arg)
{
	typeof(pthread_create) *create = dlsym(RTLD_NEXT, "pthread_create");
	thread_start *start;
	int failure;

	start_once();
	start = mailbox ? malloc(sizeof(*start)) : NULL;
	if (!start) {
		return create(thread, attr, routine, arg);
	}
	*start = (thread_start){routine, arg};
	failure = create(thread, attr, run_thread, start);
	if (failure) {
		free(start);
	}
	return failure;
}

/* Daemons reset every signal to its default, by which ours would end them. */
int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
	const struct sigaction before = program_action;

	if (!mailbox || sig != TIMER_SIGNAL) {
		return __sigaction(sig, act, oact);
	}
	if (act) {
		program_action = *act;
	}
	if (oact) {
		*oact = before;
	}
	return 0;
}

static sighandler_t set_handler(int number, sighandler_t handler,
				sighandler_t (*set)(int, sighandler_t))
{
	struct sigaction action = {.sa_handler = handler};

	if (!mailbox || number != TIMER_SIGNAL) {
		return set(number, handler);
	}
	sigaction(number, &action, &action);
	return action.sa_handler;
}

/* ssignal() and sysv_signal() are glibc's other names for these two. */
sighandler_t signal(int sig, sighandler_t handler)
{
	return set_handler(sig, handler, ssignal);
}

/* What signal() means in strict C. */
sighandler_t __sysv_signal(int sig, sighandler_t handler) // NOLINT(bugprone-reserved-identifier)
{
	return set_handler(sig, handler, sysv_signal);
}
