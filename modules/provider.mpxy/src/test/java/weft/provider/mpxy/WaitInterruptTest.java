package weft.provider.mpxy;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weft.device.Host;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.provider.mpxy.channel.DaemonChannels;
import weft.provider.mpxy.channel.MixChannel;
import weft.provider.mpxy.channel.MixWindow;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixRings;

/**
 * The JVM interrupts a thread that it stops inside an access to an arena that is closing. Compiled code seldom stops
 * there, so the race runs in a JVM of its own that only interprets.
 */
class WaitInterruptTest {
    private static final int ROUNDS = 1000;
    private static final long PATIENCE_SECONDS = 60;

    @Test
    void closingAPairDoesNotInterruptTheThreadThatNapsOnItsQueue(@TempDir Path directory) throws Exception {
        Path output = directory.resolve("output");
        String path = System.getProperty("jdk.module.path", "") + ":" + System.getProperty("java.class.path");
        String tests = Path.of(Race.class
                        .getProtectionDomain()
                        .getCodeSource()
                        .getLocation()
                        .toURI())
                .toString();
        Process race = new ProcessBuilder(
                        Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                        "-Xint",
                        "--enable-native-access=ALL-UNNAMED",
                        "-cp",
                        tests + ":" + path,
                        Race.class.getName())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            assertThat(race.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS)).isTrue();
            assertThat(Files.readString(output)).containsPattern("(?m)^0 of " + ROUNDS);
        } finally {
            race.destroyForcibly();
        }
    }

    static final class Race {
        private Race() {}

        public static void main(String[] arguments) throws Exception {
            int interrupted = 0;
            for (int round = 0; round < ROUNDS; round++) {
                interrupted += closeDuringAWait() ? 1 : 0;
            }
            System.out.println(interrupted + " of " + ROUNDS + " naps were interrupted");
        }

        /** Returns whether the waiting thread was interrupted. */
        private static boolean closeDuringAWait() throws Exception {
            Proxy proxy = new Proxy(new AbsentDaemon(), () -> {});
            ProxyQueue queue = new ProxyQueue(proxy, 1, () -> {});
            ProxyPair pair = pair(proxy, queue);
            proxy.add(pair);
            CountDownLatch started = new CountDownLatch(1);
            // These are a wait's calls on the pair. A real wait is cut short by the close, and so seldom meets its end.
            FutureTask<Boolean> waiter = new FutureTask<>(() -> {
                try {
                    while (pair.ask(MixRings.WANTS_DOORBELL) && !pair.hasCompletions()) {
                        pair.endSleep();
                        started.countDown();
                    }
                } catch (IllegalStateException _) {
                    // A wait could survive this. It is the interrupt that would reach the program.
                }
                return Thread.interrupted();
            });
            Thread.ofPlatform().daemon().start(waiter);
            started.await();
            pair.close();
            return waiter.get();
        }

        @SuppressWarnings("MustBeClosedChecker") // Closing the pair closes the arena.
        private static ProxyPair pair(Proxy proxy, ProxyQueue queue) {
            Arena arena = Arena.ofShared();
            MixWindow window = new MixWindow(arena.allocate(MixRings.bytes(1, 1), Long.BYTES), arena::close);
            Proxy.Shared shared = new Proxy.Shared(Mix.allocate(Mix.REFUSAL_BYTES), window);
            return new ProxyPair(proxy, queue, new NoWork(), shared, new MixRings(window.memory(), 1, 1));
        }
    }

    private static final class NoWork implements WorkHandler {
        @Override
        public void onSent(long id) {}

        @Override
        public void onSendFailed(long id, Status status) {}

        @Override
        public void onReceiveFailed(long id, Status status) {}

        @Override
        public void onBroken(Status status, String detail) {}
    }

    /** Closing a pair needs no answer from the daemon. */
    private static final class AbsentDaemon implements DaemonChannels {
        @Override
        public void start(Host host, Watcher watcher) {}

        @Override
        public void write(MixChannel channel, ByteBuffer source) {}

        @Override
        public void readAnswer(ByteBuffer target) throws IOException {
            throw new IOException("there is no daemon");
        }

        @Override
        public MixWindow share(long size) throws IOException {
            throw new IOException("there is no daemon");
        }

        @Override
        public void ringDoorbell(int pair) {}

        @Override
        public void close() {}
    }
}
