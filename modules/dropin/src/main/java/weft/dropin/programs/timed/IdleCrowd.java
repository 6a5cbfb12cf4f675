package weft.dropin.programs.timed;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import weft.dropin.programs.Programs;

/**
 * A server with one selector. Its client times round trips on one connection, before and after it has opened a crowd of
 * others, each used once; and watches what the crowd costs either process.
 */
public final class IdleCrowd {
    private static final int CROWD = 10_000;
    private static final Duration SETTLING = Duration.ofSeconds(2);
    private static final Duration WATCHING = Duration.ofSeconds(4);

    private IdleCrowd() {}

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            ServerSocketChannel listener = ServerSocketChannel.open().bind(new InetSocketAddress(Programs.HOST, 0));
            var _ = Executors.newSingleThreadExecutor().submit(() -> serve(listener));
            Programs.serve(listener.socket().getLocalPort());
        }
        ByteBuffer message = ByteBuffer.allocateDirect(64);
        SocketChannel busy = SocketChannel.open(Programs.server(args));
        long[] processes = {ProcessHandle.current().pid(), exchange(busy, message)};
        double alone = Rounds.time(() -> exchange(busy, message));
        long[] residentBefore = {residentKib(processes[0]), residentKib(processes[1])};

        List<SocketChannel> crowd = new ArrayList<>();
        for (int i = 0; i < CROWD; i++) {
            crowd.add(SocketChannel.open(Programs.server(args)));
            exchange(crowd.getLast(), message);
        }
        System.out.println("slowdown " + Rounds.time(() -> exchange(busy, message)) / alone);
        Thread.sleep(SETTLING);
        long[] cpuBefore = {cpuMillis(processes[0]), cpuMillis(processes[1])};
        Thread.sleep(WATCHING);
        long cpu = Math.max(cpuMillis(processes[0]) - cpuBefore[0], cpuMillis(processes[1]) - cpuBefore[1]);
        long resident =
                Math.max(residentKib(processes[0]) - residentBefore[0], residentKib(processes[1]) - residentBefore[1]);
        System.out.println("percent_of_a_core " + 100.0 * cpu / WATCHING.toMillis());
        System.out.println("kib_each " + (double) resident / crowd.size());
    }

    /** Returns the server's process id, which starts each answer. */
    private static long exchange(SocketChannel channel, ByteBuffer message) throws IOException {
        channel.write(message.clear());
        for (message.clear(); message.hasRemaining(); ) {
            if (channel.read(message) < 0) {
                throw new IOException("the answer was cut short");
            }
        }
        return message.getLong(0);
    }

    private static boolean serve(ServerSocketChannel listener) throws IOException {
        Selector selector = Selector.open();
        listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
        ByteBuffer message = ByteBuffer.allocateDirect(64);
        long process = ProcessHandle.current().pid();
        while (selector.select() >= 0) {
            for (SelectionKey key : selector.selectedKeys()) {
                if (!(key.channel() instanceof SocketChannel channel)) {
                    listener.accept().configureBlocking(false).register(selector, SelectionKey.OP_READ);
                } else if (channel.read(message.clear()) < 0) {
                    channel.close();
                } else {
                    channel.write(message.putLong(0, process).flip());
                }
            }
            selector.selectedKeys().clear();
        }
        return true;
    }

    private static long cpuMillis(long process) {
        return ProcessHandle.of(process)
                .orElseThrow()
                .info()
                .totalCpuDuration()
                .orElseThrow()
                .toMillis();
    }

    private static long residentKib(long process) throws IOException {
        return Files.readAllLines(Path.of("/proc/" + process + "/status")).stream()
                .filter(line -> line.startsWith("VmRSS:"))
                .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
                .sum();
    }
}
