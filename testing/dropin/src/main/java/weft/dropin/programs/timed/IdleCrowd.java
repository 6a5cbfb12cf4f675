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
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import weft.dropin.programs.Programs;

/**
 * A server with two selectors. Its client has one connection on the first; and on the second one, and a crowd that it
 * has used once each. It watches what the crowd costs either process, and times round trips on the two in turns.
 */
public final class IdleCrowd {
    private static final int CROWD = 10_000;
    private static final Duration SETTLING = Duration.ofSeconds(1);
    private static final Duration WATCHING = Duration.ofSeconds(5);
    private static final int TURNS = 15;

    private static final ByteBuffer MESSAGE = ByteBuffer.allocateDirect(64);

    private IdleCrowd() {}

    public static void main(String[] args) throws Exception {
        if (args.length == 0) {
            serve();
        }
        SocketChannel alone = SocketChannel.open(Programs.server(args));
        SocketChannel amongMany = SocketChannel.open(Programs.server(args));
        long[] processes = {ProcessHandle.current().pid(), exchange(alone)};
        long[] residentBefore = {residentKib(processes[0]), residentKib(processes[1])};
        List<SocketChannel> crowd = gather(Programs.server(args));

        // The two busy connections come next, and the fabric that they load is no cost of the idle ones.
        long resident =
                Math.max(residentKib(processes[0]) - residentBefore[0], residentKib(processes[1]) - residentBefore[1]);
        Rounds.warmUp(Rounds.WARM_SECONDS, () -> slowdown(alone, amongMany));

        Thread.sleep(SETTLING);
        long[] cpuBefore = {cpuMillis(processes[0]), cpuMillis(processes[1])};
        Thread.sleep(WATCHING);
        long cpu = Math.max(cpuMillis(processes[0]) - cpuBefore[0], cpuMillis(processes[1]) - cpuBefore[1]);
        System.out.println("percent_of_a_core " + 100.0 * cpu / WATCHING.toMillis());
        System.out.println("kib_each " + (double) resident / crowd.size());
        Rounds.offer("slowdown", () -> slowdown(alone, amongMany));
    }

    private static List<SocketChannel> gather(InetSocketAddress server) throws IOException {
        List<SocketChannel> crowd = new ArrayList<>();
        for (int i = 0; i < CROWD; i++) {
            crowd.add(SocketChannel.open(server));
            exchange(crowd.getLast());
        }
        return crowd;
    }

    /** Of the median turns: in some, the scheduler leaves a selector's thread on its client's core. */
    private static double slowdown(SocketChannel alone, SocketChannel amongMany) throws IOException {
        double[] onEmpty = new double[TURNS];
        double[] onCrowded = new double[TURNS];
        for (int turn = 0; turn < TURNS; turn++) {
            onEmpty[turn] = Rounds.micros(Rounds.NANOS / TURNS / 2, () -> exchange(alone));
            onCrowded[turn] = Rounds.micros(Rounds.NANOS / TURNS / 2, () -> exchange(amongMany));
        }
        Arrays.sort(onEmpty);
        Arrays.sort(onCrowded);
        return onCrowded[TURNS / 2] / onEmpty[TURNS / 2];
    }

    /** Returns the server's process id, which starts each answer. */
    private static long exchange(SocketChannel channel) throws IOException {
        channel.write(MESSAGE.clear());
        for (MESSAGE.clear(); MESSAGE.hasRemaining(); ) {
            if (channel.read(MESSAGE) < 0) {
                throw new IOException("the answer was cut short");
            }
        }
        return MESSAGE.getLong(0);
    }

    private static void serve() throws IOException {
        ServerSocketChannel listener = ServerSocketChannel.open().bind(new InetSocketAddress(Programs.HOST, 0));
        ExecutorService threads = Executors.newCachedThreadPool();
        var _ = threads.submit(() -> {
            Selector empty = Selector.open();
            listener.accept().configureBlocking(false).register(empty, SelectionKey.OP_READ);
            // A listener of its own, so that the two selectors differ in the crowd alone.
            ServerSocketChannel.open()
                    .bind(new InetSocketAddress(Programs.HOST, 0))
                    .configureBlocking(false)
                    .register(empty, SelectionKey.OP_ACCEPT);
            var _ = threads.submit(() -> echo(empty));
            Selector crowded = Selector.open();
            listener.configureBlocking(false).register(crowded, SelectionKey.OP_ACCEPT);
            return echo(crowded);
        });
        Programs.serve(listener.socket().getLocalPort());
    }

    private static boolean echo(Selector selector) throws IOException {
        ByteBuffer message = ByteBuffer.allocateDirect(64);
        long process = ProcessHandle.current().pid();
        while (selector.select() >= 0) {
            for (SelectionKey key : selector.selectedKeys()) {
                if (key.channel() instanceof ServerSocketChannel listener) {
                    listener.accept().configureBlocking(false).register(selector, SelectionKey.OP_READ);
                } else if (((SocketChannel) key.channel()).read(message.clear()) < 0) {
                    key.channel().close();
                } else {
                    ((SocketChannel) key.channel())
                            .write(message.putLong(0, process).flip());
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
