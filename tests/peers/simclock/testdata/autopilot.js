// The autopilot of autopilot.cpp, for Node.
const udp = require("dgram").createSocket("udp4");
const watchdog = setTimeout(() => console.error("WATCHDOG"), 200);
let level = 0, integral = 0, lastError = 1, last = process.hrtime.bigint();

udp.on("message", (text) => {
  level = Number(text);
  watchdog.refresh();
});
udp.bind(Number(process.argv[2]), "127.0.0.1");

setInterval(() => {
  const now = process.hrtime.bigint();
  const dt = Number(now - last) / 1e9, error = 1 - level;
  integral += error * dt;
  udp.send(`${4 * error + 3 * integral + 0.1 * (error - lastError) / dt}\n`, Number(process.argv[3]), "127.0.0.1");
  last = now;
  lastError = error;
}, 20);
