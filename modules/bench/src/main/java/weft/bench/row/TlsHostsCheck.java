package weft.bench.row;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLServerSocket;
import weft.bench.process.BenchProcess;
import weft.bench.process.HostPair;
import weft.bench.process.ScratchDirectory;
import weft.bench.process.SelfSigned;
import weft.bench.report.Finding;
import weft.fabric.Connection;
import weft.fabric.ConnectionOptions;
import weft.fabric.Server;
import weft.fabric.Weft;
import weft.tool.text.Text;

/** Times a stream under mutual TLS between two network namespaces, on tcp, in turns with the JDK's {@code SSLSocket}. */
public final class TlsHostsCheck extends Check {
    private static final int WRITE = 64 << 10;
    private static final int ROUNDS = 3;
    // Both cores are busy, so the JIT needs this long.
    private static final Duration WARM_UP = Duration.ofSeconds(15);
    private static final Duration MEASURED = Duration.ofSeconds(3);
    // The namespaces are new, so the port is free.
    private static final int PORT = 7471;
    private static final String ADDRESS = "rsocket+tcp://" + HostPair.FAR + ":" + PORT;

    private enum Library {
        WEFT,
        JDK
    }

    public TlsHostsCheck() {
        super("tls-hosts", "64 KiB writes between namespaces, on tcp with TLS");
    }

    @Override
    List<Finding> run() throws IOException {
        double[] ours = new double[ROUNDS];
        double[] theirs = new double[ROUNDS];
        try (ScratchDirectory scratch = ScratchDirectory.temporary();
                HostPair hosts = HostPair.namespaces()) {
            new SelfSigned(scratch.path()).create(HostPair.FAR);
            for (int round = 0; round < ROUNDS; round++) {
                theirs[round] = gigabytesPerSecond(hosts, Library.JDK, scratch.path());
                ours[round] = gigabytesPerSecond(hosts, Library.WEFT, scratch.path());
            }
        }
        Arrays.sort(ours);
        Arrays.sort(theirs);
        double weft = ours[ROUNDS / 2];
        double jdk = theirs[ROUNDS / 2];
        String what = Text.format("the time for each byte, at %.2f GB/s against SSLSocket's %.2f GB/s", weft, jdk);
        return List.of(new Finding(what, jdk / weft, 1, "times"));
    }

    private static double gigabytesPerSecond(HostPair hosts, Library library, Path files) throws IOException {
        try (BenchProcess reader = start(hosts.far(), "read", library, files)) {
            reader.readLine();
            try (BenchProcess _ = start(hosts.near(), "write", library, files)) {
                return Double.parseDouble(reader.readLine());
            }
        }
    }

    private static BenchProcess start(List<String> host, Object... arguments) throws IOException {
        return BenchProcess.start(BenchProcess.with(
                host, BenchProcess.java(TlsHostsCheck.class, arguments).toArray()));
    }

    /** Both ends run until they are killed, or their peer is. */
    static void main(String[] args) throws IOException {
        Library library = Library.valueOf(args[1]);
        SSLContext context = new SelfSigned(Path.of(args[2])).context();
        if (args[0].equals("read")) {
            InputStream input = accept(library, context);
            read(input, WARM_UP);
            IO.println(read(input, MEASURED));
            input.transferTo(OutputStream.nullOutputStream());
        } else {
            OutputStream output = connect(library, context);
            for (byte[] payload = new byte[WRITE]; ; ) {
                output.write(payload);
            }
        }
    }

    private static InputStream accept(Library library, SSLContext context) throws IOException {
        if (library == Library.WEFT) {
            Server server = Weft.listen(ADDRESS, ConnectionOptions.defaults().withMutualTls(context));
            IO.println("listening");
            return server.accept().input();
        }
        var server = (SSLServerSocket)
                context.getServerSocketFactory().createServerSocket(PORT + 1, 1, InetAddress.ofLiteral(HostPair.FAR));
        server.setNeedClientAuth(true);
        IO.println("listening");
        return server.accept().getInputStream();
    }

    private static OutputStream connect(Library library, SSLContext context) throws IOException {
        if (library == Library.WEFT) {
            Connection connection =
                    Weft.connect(ADDRESS, ConnectionOptions.defaults().withTls(context));
            return connection.output();
        }
        Socket socket = context.getSocketFactory().createSocket(HostPair.FAR, PORT + 1);
        socket.setTcpNoDelay(true);
        return socket.getOutputStream();
    }

    /** Returns the gigabytes a second. */
    private static double read(InputStream input, Duration time) throws IOException {
        byte[] inbox = new byte[WRITE];
        long start = System.nanoTime();
        long bytes = 0;
        long nanos;
        do {
            if (input.readNBytes(inbox, 0, WRITE) < WRITE) {
                throw new IOException("the writer closed early");
            }
            bytes += WRITE;
            nanos = System.nanoTime() - start;
        } while (nanos < time.toNanos());
        return (double) bytes / nanos;
    }
}
