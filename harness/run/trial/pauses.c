#include "run/trial/pauses.h"

#include <sys/wait.h>

#include "base/clock.h"

/* A frozen cgroup or a paused virtual machine sends no signal. Load alone never wakes us this late.
 */
#define LATE_NS (5 * NS_PER_S)

static sigset_t only_sigcont(void)
{
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGCONT);
	return signals;
}

/* A blocked SIGCONT still continues a process, and then stays pending for it to find. */
void pauses_watch(struct pauses *pauses, pid_t worker)
{
	sigset_t signals = only_sigcont();

	*pauses = (struct pauses){ worker, .noted_ns = clock_now_ns() };
	sigprocmask(SIG_BLOCK, &signals, &pauses->earlier_mask);
}

void pauses_unwatch(const struct pauses *pauses)
{
	sigprocmask(SIG_SETMASK, &pauses->earlier_mask, NULL);
}

void pauses_note(struct pauses *pauses, uint64_t due_ns, struct trial_window *window)
{
	sigset_t signals = only_sigcont();
	siginfo_t change = { 0 };
	uint64_t now_ns = clock_now_ns(), passed_ns = now_ns - pauses->noted_ns;

	pauses->noted_ns = now_ns;
	waitid(P_PID, (id_t)pauses->worker, &change, WSTOPPED | WCONTINUED | WNOHANG);
	if (pauses->is_worker_stopped || change.si_code == CLD_CONTINUED)
		window->worker_stopped_ns += passed_ns;
	if (change.si_pid)
		pauses->is_worker_stopped = change.si_code == CLD_STOPPED;
	if (sigtimedwait(&signals, NULL, &(struct timespec){ 0 }) > 0 || now_ns > due_ns + LATE_NS)
		window->supervisor_stopped_ns += passed_ns;
}
