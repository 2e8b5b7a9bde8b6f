import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.SocketTimeoutException;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** The autopilot of autopilot.cpp, with a scheduled executor. */
public class Autopilot {
    static volatile double level;
    static double integral, lastError = 1;
    static long last = System.nanoTime();

    static void control(DatagramSocket udp, int port) {
        long now = System.nanoTime();
        double dt = (now - last) / 1e9, error = 1 - level;
        integral += error * dt;
        byte[] text = (4 * error + 3 * integral + 0.1 * (error - lastError) / dt + "\n").getBytes();
        try {
            udp.send(new DatagramPacket(text, text.length, InetAddress.getLoopbackAddress(), port));
        } catch (java.io.IOException e) {
            throw new java.io.UncheckedIOException(e);
        }
        last = now;
        lastError = error;
    }

    public static void main(String[] arguments) throws Exception {
        DatagramSocket udp = new DatagramSocket(Integer.parseInt(arguments[0]), InetAddress.getLoopbackAddress());
        udp.setSoTimeout(200);
        Executors.newSingleThreadScheduledExecutor()
            .scheduleAtFixedRate(() -> control(udp, Integer.parseInt(arguments[1])), 20, 20, TimeUnit.MILLISECONDS);
        while (true) {
            DatagramPacket packet = new DatagramPacket(new byte[64], 64);
            try {
                udp.receive(packet);
                level = Double.parseDouble(new String(packet.getData(), 0, packet.getLength()));
            } catch (SocketTimeoutException e) {
                System.err.println("WATCHDOG");
            }
        }
    }
}
