package weft.dropin.programs;

import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Objects;
import java.util.Random;

/** What the programs share. */
public final class Programs {
    /** Where servers listen. */
    public static final InetAddress HOST = InetAddress.ofLiteral(System.getProperty("host", "127.0.0.1"));

    /** The line with which a timed client asks for its next turn. */
    public static final String READY = "ready";

    private Programs() {}

    /** Announces a server, and exits when standard input ends. */
    public static void serve(int port) throws IOException {
        System.out.println("port " + port);
        System.in.transferTo(OutputStream.nullOutputStream());
        System.exit(0);
    }

    /** The server that a client was given. */
    public static InetSocketAddress server(String[] args) {
        return new InetSocketAddress(HOST, Integer.parseInt(args[0]));
    }

    static byte[] payload(int size) {
        byte[] bytes = new byte[size];
        new Random(size).nextBytes(bytes);
        return bytes;
    }

    static void expect(Object expected, Object actual) {
        if (!Objects.deepEquals(expected, actual)) {
            throw new IllegalStateException("expected " + expected + ", and got " + actual);
        }
    }

    static void succeed() {
        System.out.println("ok");
        System.exit(0);
    }
}
