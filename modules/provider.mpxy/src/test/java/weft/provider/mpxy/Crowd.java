package weft.provider.mpxy;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.OutputStream;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import weft.device.AllowedUsers;
import weft.device.DeviceProvider;
import weft.device.Settings;
import weft.fabric.Address;
import weft.fabric.ByteStream;
import weft.fabric.CompletionQueue;
import weft.fabric.Endpoint;
import weft.fabric.EndpointKind;
import weft.fabric.EndpointOptions;
import weft.fabric.Fabric;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.spi.FabricContext;
import weft.provider.mpxy.channel.DaemonChannels;
import weft.provider.mpxy.channel.MixChannel;
import weft.provider.mpxy.channel.UnixDaemonChannels;
import weft.provider.mpxy.config.MpxySettings;

/**
 * 64 clients under traffic on a running daemon, whose process id is the argument. Eight are killed and eight corrupt
 * a channel; the others' data must stay intact, and the daemon must get back to its level and go
 * idle. Then the daemon is killed, and every client must hear of it within a second.
 */
final class Crowd {
    private static final int SURVIVORS = 48;
    private static final int VICTIMS = 8;
    private static final int BLOCK = 20_000;
    private static final long PATIENCE = TimeUnit.SECONDS.toNanos(30);
    private static final EndpointOptions STREAM =
            EndpointOptions.of(EndpointKind.STREAM).withTimeout(Duration.ofSeconds(30));
    private static final Address ANY_PORT = Address.parse("mpxy+shm://127.0.0.1:0");

    private Crowd() {}

    /** What the daemon holds: descriptors, shared mappings, and the KiB of them that are resident. */
    private record Level(long descriptors, long mappings, long sharedKib) {
        static Level of(Path process) throws IOException {
            try (Stream<Path> open = Files.list(process.resolve("fd"));
                    Stream<String> maps = Files.lines(process.resolve("maps"));
                    Stream<String> status = Files.lines(process.resolve("status"))) {
                String shared = status.filter(line -> line.startsWith("RssShmem"))
                        .findFirst()
                        .orElseThrow();
                return new Level(
                        open.count(),
                        maps.filter(line -> line.contains("memfd:")).count(),
                        Long.parseLong(shared.replaceAll("\\D", "")));
            }
        }

        boolean isBackAt(Level earlier) {
            return descriptors <= earlier.descriptors
                    && mappings <= earlier.mappings
                    && sharedKib <= earlier.sharedKib + 1024;
        }
    }

    /** One fabric, which echoes for whoever connects and can talk to another's echo. */
    private static final class Member {
        final DaemonChannels channels;
        final Fabric fabric;
        final Listener listener;
        final AtomicLong rounds = new AtomicLong();
        final CompletableFuture<IOException> failure = new CompletableFuture<>();
        volatile boolean leaving;

        Member() throws IOException {
            Settings settings = Settings.of(Map.of());
            List<DeviceProvider> shm = DeviceProvider.installed().stream()
                    .filter(it -> it.name().equals("shm"))
                    .toList();
            channels = UnixDaemonChannels.connect(
                    settings.get(MpxySettings.SOCKET), Duration.ofNanos(PATIENCE), AllowedUsers.SAME);
            fabric = new MpxyProvider().open(new FabricContext(shm, true, settings), channels, () -> {});
            listener = fabric.connections().listen(ANY_PORT, STREAM);
            listener.onRequest(() -> Thread.ofPlatform().daemon().start(this::echo));
        }

        private void echo() {
            try (CompletionQueue queue = fabric.createQueue(1);
                    Endpoint peer = listener.poll().accept(queue)) {
                MemorySegment bytes = MemorySegment.ofArray(new byte[BLOCK]);
                for (int count; (count = peer.stream().readWithin(bytes, 0, BLOCK, PATIENCE)) > 0; ) {
                    write(peer.stream(), bytes, count);
                }
            } catch (IOException _) {
                // Its caller was killed; a survivor that loses its echo reports that itself.
            }
        }

        Member talkTo(Address other) {
            Thread.ofPlatform().daemon().start(() -> {
                try (CompletionQueue queue = fabric.createQueue(1);
                        Endpoint peer = fabric.connections().connect(other, queue, STREAM)) {
                    for (Random random = new Random(other.port()); !leaving; rounds.incrementAndGet()) {
                        exchange(peer.stream(), random);
                    }
                    failure.complete(null);
                } catch (IOException e) {
                    failure.complete(e);
                }
            });
            return this;
        }

        private static void exchange(ByteStream stream, Random random) throws IOException {
            byte[] sent = new byte[1 + random.nextInt(random.nextBoolean() ? 200 : BLOCK)];
            byte[] back = new byte[sent.length];
            random.nextBytes(sent);
            write(stream, MemorySegment.ofArray(sent), sent.length);
            for (int done = 0, count; done < back.length; done += count) {
                count = stream.readWithin(MemorySegment.ofArray(back), done, back.length - done, PATIENCE);
                if (count <= 0) {
                    throw new IOException("the echo ended or stalled");
                }
            }
            if (!Arrays.equals(sent, back)) {
                throw new IOException("the echo differs");
            }
        }

        private static void write(ByteStream stream, MemorySegment bytes, int length) throws IOException {
            for (int done = 0; done < length; done += stream.write(bytes, done, length - done)) {
                stream.await(ByteStream.WRITABLE, PATIENCE);
            }
        }
    }

    public static void main(String[] arguments) throws Exception {
        if (arguments[0].equals("victim")) {
            beVictim(Arrays.asList(arguments).subList(1, arguments.length));
            return;
        }
        ProcessHandle daemon = ProcessHandle.of(Long.parseLong(arguments[0])).orElseThrow();
        Path process = Path.of("/proc", arguments[0]);
        leave(talking(2)); // The first connection opens the adapter's own descriptors.
        Thread.sleep(500);
        Heap heapBefore = Heap.of(daemon); // First, since asking opens a socket in the daemon.
        Level before = Level.of(process);

        List<Member> survivors = talking(SURVIVORS);
        harm(survivors);
        awaitTraffic(survivors);
        leave(survivors);
        await("the daemon's return to " + before, () -> Level.of(process).isBackAt(before));
        System.out.println("before " + before + ", after " + Level.of(process));
        await("the daemon's return to " + heapBefore, () -> Heap.of(daemon).isBackAt(heapBefore));
        System.out.println("before " + heapBefore + ", after " + Heap.of(daemon));

        Member idle = new Member();
        await("an idle second", () -> {
            Duration start = daemon.info().totalCpuDuration().orElseThrow();
            Thread.sleep(1100);
            return daemon.info().totalCpuDuration().orElseThrow().minus(start).toMillis() <= 10;
        });
        idle.fabric.close();
        killDaemon(daemon, talking(VICTIMS));
    }

    private static List<Member> talking(int count) throws Exception {
        List<Member> members = new ArrayList<>();
        while (members.size() < count) {
            members.add(new Member());
        }
        for (int i = 0; i < count; i++) {
            members.get(i).talkTo(members.get((i + 1) % count).listener.address());
        }
        awaitTraffic(members);
        return members;
    }

    private static void harm(List<Member> survivors) throws Exception {
        List<String> command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "--enable-native-access=ALL-UNNAMED",
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Crowd.class.getName(),
                "victim"));
        List<Member> corrupt = new ArrayList<>();
        for (int i = 0; i < VICTIMS; i++) {
            command.add(survivors.get(i).listener.address().toString());
            corrupt.add(new Member().talkTo(survivors.get(VICTIMS + i).listener.address()));
        }
        Process victims = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        try (BufferedReader output = victims.inputReader()) {
            require("talking".equals(output.readLine()), "the victims did not start");
            awaitTraffic(corrupt);
        } finally {
            victims.destroyForcibly().waitFor();
        }
        Random random = new Random(1);
        for (int i = 0; i < VICTIMS; i++) {
            byte[] garbage = new byte[64];
            random.nextBytes(garbage);
            Member member = corrupt.get(i);
            member.channels.write(i % 2 == 0 ? MixChannel.EVENT : MixChannel.OPERATION, ByteBuffer.wrap(garbage));
            require(member.failure.get(30, TimeUnit.SECONDS) != null, "a corrupt client was not closed");
            member.fabric.close();
        }
    }

    private static void beVictim(List<String> addresses) throws Exception {
        List<Member> members = new ArrayList<>();
        for (String address : addresses) {
            members.add(new Member().talkTo(Address.parse(address)));
        }
        awaitTraffic(members);
        System.out.println("talking");
        System.in.transferTo(OutputStream.nullOutputStream());
    }

    private static void leave(List<Member> members) throws Exception {
        members.forEach(member -> member.leaving = true);
        for (Member member : members) {
            IOException failure = member.failure.get(30, TimeUnit.SECONDS);
            require(failure == null, "a survivor failed: " + failure);
        }
        members.forEach(member -> member.fabric.close());
    }

    private static void killDaemon(ProcessHandle daemon, List<Member> members) throws Exception {
        long start = System.nanoTime();
        daemon.destroyForcibly();
        for (Member member : members) {
            IOException failure = member.failure.get(30, TimeUnit.SECONDS);
            require(failure instanceof FabricException, "a client of the killed daemon ended with " + failure);
        }
        long millis = (System.nanoTime() - start) / 1_000_000;
        require(millis < 1000, "clients took " + millis + " ms to miss the daemon");
        System.out.println("every client missed the killed daemon within " + millis + " ms");
    }

    private static void awaitTraffic(List<Member> members) throws Exception {
        long[] before =
                members.stream().mapToLong(member -> member.rounds.get()).toArray();
        for (int i = 0; i < before.length; i++) {
            Member member = members.get(i);
            long wanted = before[i] + 10;
            await("traffic", () -> {
                require(!member.failure.isDone(), "a client failed: " + member.failure.getNow(null));
                return member.rounds.get() >= wanted;
            });
        }
    }

    private static void await(String what, Callable<Boolean> condition) throws Exception {
        for (long start = System.nanoTime(); !condition.call(); Thread.sleep(20)) {
            require(System.nanoTime() - start < PATIENCE, "gave up waiting for " + what);
        }
    }

    private static void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new AssertionError(otherwise);
        }
    }
}
