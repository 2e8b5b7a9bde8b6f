// An ordinary autopilot: a 50 Hz loop, a PID on measured dt, UDP and a watchdog. Arguments: its port and the plant's.
#include <arpa/inet.h>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <thread>

using namespace std::chrono;

static std::mutex mutex;
static std::condition_variable heard;
static double level;

static sockaddr_in loopback(const char *port)
{
	return {AF_INET, htons(static_cast<uint16_t>(std::atoi(port))), {htonl(INADDR_LOOPBACK)}, {}};
}

static void listen_to(int udp)
{
	for (char text[64]; ssize_t size = recv(udp, text, sizeof text - 1, 0);) {
		text[size > 0 ? size : 0] = '\0';
		std::lock_guard lock(mutex);
		level = std::atof(text);
		heard.notify_all();
	}
}

static void watch()
{
	for (std::unique_lock lock(mutex);;)
		if (heard.wait_for(lock, 200ms) == std::cv_status::timeout)
			std::fputs("WATCHDOG\n", stderr);
}

int main(int, char **arguments)
{
	int udp = socket(AF_INET, SOCK_DGRAM, 0);
	sockaddr_in own = loopback(arguments[1]), plant = loopback(arguments[2]);
	if (bind(udp, reinterpret_cast<sockaddr *>(&own), sizeof own) != 0)
		return 1;
	std::thread listener(listen_to, udp), watchdog(watch);
	double integral = 0, last_error = 1;
	for (auto last = steady_clock::now();;) {
		std::this_thread::sleep_for(20ms);
		auto now = steady_clock::now();
		double dt = static_cast<double>(nanoseconds(now - last).count()) / 1e9;
		std::lock_guard lock(mutex);
		double error = 1 - level;
		integral += error * dt;
		char text[64];
		int size = std::snprintf(text, sizeof text, "%.17g\n", 4 * error + 3 * integral + 0.1 * (error - last_error) / dt);
		sendto(udp, text, static_cast<size_t>(size), 0, reinterpret_cast<sockaddr *>(&plant), sizeof plant);
		last = now;
		last_error = error;
	}
}
