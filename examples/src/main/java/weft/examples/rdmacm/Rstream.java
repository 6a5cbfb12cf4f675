package weft.examples.rdmacm;

import java.io.IOException;
import java.io.OutputStream;
import java.time.Duration;
import weft.fabric.Connection;
import weft.fabric.Server;
import weft.fabric.Weft;

/**
 * A peer for {@code rstream -T v -S SIZE -C COUNT -I ITERATIONS}.
 *
 * <p>Arguments: {@code listen|connect ADDRESS SIZE COUNT ITERATIONS}.
 */
public final class Rstream {
    private static final int GREETING = 16;

    private final Counter sent = new Counter();
    private final Counter received = new Counter();
    private final Connection peer;
    private final boolean client;
    private final byte[] buffer;

    private Rstream(Connection peer, boolean client, int size) {
        this.peer = peer;
        this.client = client;
        buffer = new byte[Math.max(size, GREETING)];
    }

    public static void main(String[] args) throws IOException {
        if (args.length != 5) {
            throw new IllegalArgumentException("usage: Rstream listen|connect ADDRESS SIZE COUNT ITERATIONS");
        }
        boolean client = args[0].equals("connect");
        int size = Integer.parseInt(args[2]);
        int count = Integer.parseInt(args[3]);
        int iterations = Integer.parseInt(args[4]);

        try (Connection peer = client ? Weft.connect(args[1], Duration.ofSeconds(30)) : acceptOne(args[1])) {
            peer.setTimeout(Duration.ofSeconds(30));
            var test = new Rstream(peer, client, size);
            test.exchange(GREETING, 1);
            long start = System.nanoTime();
            for (int i = 0; i < iterations; i++) {
                test.exchange(size, count);
            }
            double micros = (System.nanoTime() - start) / 1e3 / (2.0 * iterations * count);
            IO.println("%d bytes over %s: %.2f usec/xfer".formatted(size, peer.device(), micros));
            if (!client) {
                // A polling rstream takes a hang-up for an error even while data waits, so the client hangs up.
                peer.input().transferTo(OutputStream.nullOutputStream());
            }
        }
    }

    private static Connection acceptOne(String address) throws IOException {
        try (Server server = Weft.listen(address)) {
            return server.accept();
        }
    }

    private void exchange(int size, int count) throws IOException {
        if (client) {
            send(size, count);
            receive(size, count);
        } else {
            receive(size, count);
            send(size, count);
        }
    }

    private void send(int size, int count) throws IOException {
        for (int i = 0; i < count; i++) {
            sent.fill(buffer, size);
            peer.output().write(buffer, 0, size);
        }
    }

    private void receive(int size, int count) throws IOException {
        for (int i = 0; i < count; i++) {
            if (peer.input().readNBytes(buffer, 0, size) < size) {
                throw new IOException("the peer ended in the middle of the test");
            }
            received.check(buffer, size);
        }
    }
}
