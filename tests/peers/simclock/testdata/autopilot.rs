//! The autopilot of autopilot.cpp, with a channel and a socket's timeout.
use std::net::UdpSocket;
use std::sync::mpsc;
use std::time::{Duration, Instant};

fn main() -> std::io::Result<()> {
    let ports: Vec<String> = std::env::args().skip(1).collect();
    let udp = UdpSocket::bind(format!("127.0.0.1:{}", ports[0]))?;
    udp.set_read_timeout(Some(Duration::from_millis(200)))?;
    let listener = udp.try_clone()?;
    let (levels, heard) = mpsc::channel();
    std::thread::spawn(move || loop {
        let mut text = [0; 64];
        match listener.recv(&mut text) {
            Ok(size) => levels.send(String::from_utf8_lossy(&text[..size]).trim().parse::<f64>().unwrap()).unwrap(),
            Err(_) => eprintln!("WATCHDOG"),
        }
    });
    let (mut level, mut integral, mut last_error, mut last) = (0.0, 0.0, 1.0, Instant::now());
    loop {
        let due = last + Duration::from_millis(20);
        while let Ok(newer) = heard.recv_timeout(due.saturating_duration_since(Instant::now())) {
            level = newer;
        }
        let now = Instant::now();
        let (dt, error) = ((now - last).as_nanos() as f64 / 1e9, 1.0 - level);
        integral += error * dt;
        let command = 4.0 * error + 3.0 * integral + 0.1 * (error - last_error) / dt;
        udp.send_to(format!("{command}\n").as_bytes(), format!("127.0.0.1:{}", ports[1]))?;
        (last, last_error) = (now, error);
    }
}
