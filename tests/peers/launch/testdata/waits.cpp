// Waits 50 ms in each way that takes an absolute time, and prints any that ends early, late or wrongly.
#include <fcntl.h>
#include <mqueue.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/timerfd.h>
#include <threads.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <functional>
#include <future>
#include <mutex>
#include <semaphore>
#include <shared_mutex>
#include <string>
#include <thread>

using namespace std::chrono;

static const auto length = 50ms;

static timespec soon(clockid_t clock)
{
	timespec t;
	clock_gettime(clock, &t);
	t.tv_nsec += nanoseconds(length).count();
	t.tv_sec += t.tv_nsec / 1000000000;
	t.tv_nsec %= 1000000000;
	return t;
}

// A wait returns whether it timed out as it should.
static void check(const char *name, std::function<bool()> wait, nanoseconds least = length)
{
	auto start = steady_clock::now();
	auto result = std::async(std::launch::async, wait);
	// A relative sleep is the watchdog, since it does not depend on what is tested.
	for (int i = 0; result.wait_for(0s) != std::future_status::ready; i++) {
		if (i == 100000) {
			printf("%s hangs\n", name);
			fflush(stdout);
			_exit(1);
		}
		usleep(200);
	}
	auto took = steady_clock::now() - start;
	if (!result.get() || took < least)
		printf("%s failed or ended early, after %.3f ms\n", name, duration<double, std::milli>(took).count());
}

static void check_posix(clockid_t clock)
{
	check("clock_nanosleep", [&] {
		timespec t = soon(clock);
		return clock_nanosleep(clock, TIMER_ABSTIME, &t, nullptr) == 0;
	});
	check("pthread_cond_timedwait", [&] {
		pthread_condattr_t attributes;
		pthread_cond_t cond;
		std::mutex mutex;
		std::lock_guard<std::mutex> lock(mutex);
		pthread_condattr_init(&attributes);
		pthread_condattr_setclock(&attributes, clock);
		pthread_cond_init(&cond, &attributes);
		timespec t = soon(clock);
		int result = 0;
		while (result == 0)
			result = pthread_cond_timedwait(&cond, mutex.native_handle(), &t);
		return result == ETIMEDOUT;
	});
	check("sem_clockwait", [&] {
		sem_t sem;
		sem_init(&sem, 0, 0);
		timespec t = soon(clock);
		return sem_clockwait(&sem, clock, &t) < 0 && errno == ETIMEDOUT;
	});
	// A timer is not set again if it fires early, so it gets a little leeway.
	check("timerfd_settime", [&] {
		int timer = timerfd_create(clock, 0);
		itimerspec setting = {{0, 0}, soon(clock)};
		uint64_t count;
		return timerfd_settime(timer, TFD_TIMER_ABSTIME, &setting, nullptr) == 0 && read(timer, &count, 8) == 8;
	}, length - 10us);
	check("timer_settime", [&] {
		timer_t timer;
		sigevent event = {};
		event.sigev_notify = SIGEV_NONE;
		itimerspec setting = {{0, 0}, soon(clock)};
		timer_create(clock, &event, &timer);
		timer_settime(timer, TIMER_ABSTIME, &setting, nullptr);
		do
			timer_gettime(timer, &setting);
		while (setting.it_value.tv_sec != 0 || setting.it_value.tv_nsec != 0);
		return true;
	}, length - 10us);
	check("deadlines that are past, invalid or never", [&] {
		timespec past = {0, 1}, invalid = {1, -1}, never = {INT64_MAX, 0};
		sem_t sem;
		sem_init(&sem, 0, 0);
		std::jthread poster([&] { usleep(60000), sem_post(&sem); });
		return clock_nanosleep(clock, TIMER_ABSTIME, &past, nullptr) == 0 &&
		       clock_nanosleep(clock, TIMER_ABSTIME, &invalid, nullptr) == EINVAL &&
		       sem_clockwait(&sem, clock, &never) == 0;
	});
}

static void check_wall_only()
{
	check("an interrupted nanosleep", [] {
		timespec rest = {100, 0};
		pthread_t sleeper = pthread_self();
		signal(SIGUSR1, [](int) {});
		std::jthread waker([&](std::stop_token woken) {
			while (usleep(60000), !woken.stop_requested())
				pthread_kill(sleeper, SIGUSR1);
		});
		return nanosleep(&rest, &rest) < 0 && errno == EINTR && rest.tv_sec > 50 && rest.tv_sec < 100;
	});
	check("sem_timedwait", [] {
		sem_t sem;
		sem_init(&sem, 0, 0);
		timespec t = soon(CLOCK_REALTIME);
		return sem_timedwait(&sem, &t) < 0 && errno == ETIMEDOUT;
	});
	check("pthread_timedjoin_np", [] {
		timespec t = soon(CLOCK_REALTIME);
		std::binary_semaphore done(0);
		std::jthread other([&] { done.acquire(); });
		int result = pthread_timedjoin_np(other.native_handle(), nullptr, &t);
		done.release();
		return result == ETIMEDOUT;
	});
	mtx_t mutex;
	mtx_init(&mutex, mtx_timed);
	check("cnd_timedwait", [&] {
		cnd_t cond;
		cnd_init(&cond);
		mtx_lock(&mutex);
		timespec t = soon(CLOCK_REALTIME);
		int result = thrd_success;
		while (result == thrd_success)
			result = cnd_timedwait(&cond, &mutex, &t);
		mtx_unlock(&mutex);
		return result == thrd_timedout;
	});
	mtx_lock(&mutex);
	check("mtx_timedlock", [&] {
		timespec t = soon(CLOCK_REALTIME);
		return mtx_timedlock(&mutex, &t) == thrd_timedout;
	});
	check("mq_timedreceive", [] {
		std::string name = "/fgtime-test-" + std::to_string(getpid());
		mq_attr attributes = {};
		attributes.mq_maxmsg = attributes.mq_msgsize = 1;
		mqd_t queue = mq_open(name.c_str(), O_RDWR | O_CREAT, 0600, &attributes);
		mq_unlink(name.c_str());
		timespec t = soon(CLOCK_REALTIME);
		char message;
		return mq_timedreceive(queue, &message, 1, nullptr, &t) < 0 && errno == ETIMEDOUT;
	});
}

template <class Clock> static void check_cxx()
{
	check("sleep_until", [] { return std::this_thread::sleep_until(Clock::now() + length), true; });
	check("condition_variable::wait_until", [] {
		std::mutex mutex;
		std::unique_lock<std::mutex> lock(mutex);
		return !std::condition_variable().wait_until(lock, Clock::now() + length, [] { return false; });
	});
	check("future::wait_until", [] {
		std::promise<void> promise;
		return promise.get_future().wait_until(Clock::now() + length) == std::future_status::timeout;
	});
	check("semaphore", [] { return !std::binary_semaphore(0).try_acquire_until(Clock::now() + length); });
	std::timed_mutex mutex;
	std::shared_timed_mutex shared;
	std::scoped_lock held(mutex, shared);
	check("timed_mutex", [&] { return !mutex.try_lock_until(Clock::now() + length); });
	check("shared_timed_mutex", [&] { return !shared.try_lock_until(Clock::now() + length); });
	check("shared_timed_mutex, shared", [&] { return !shared.try_lock_shared_until(Clock::now() + length); });
}

int main()
{
	check_posix(CLOCK_REALTIME);
	check_posix(CLOCK_MONOTONIC);
	check_wall_only();
	check_cxx<system_clock>();
	check_cxx<steady_clock>();
	check("condition_variable::wait_for", [] {
		std::mutex mutex;
		std::unique_lock<std::mutex> lock(mutex);
		return !std::condition_variable().wait_for(lock, length, [] { return false; });
	});
	check("future::wait_for", [] {
		std::promise<void> promise;
		return promise.get_future().wait_for(length) == std::future_status::timeout;
	});
	puts("done");
}
