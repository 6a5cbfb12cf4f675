package weft.conformance.fabric;

import static org.assertj.core.api.Assertions.assertThat;
import static weft.conformance.internal.DeviceTrait.REAL;
import static weft.fabric.EndpointKind.MESSAGE;
import static weft.fabric.EndpointKind.STREAM;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicInteger;
import weft.conformance.internal.Bytes;
import weft.conformance.internal.Selection;
import weft.conformance.rig.FabricRig;
import weft.conformance.rig.Node;
import weft.conformance.rig.OnEachFabric;
import weft.conformance.rig.Peer;
import weft.fabric.ByteStream;
import weft.fabric.CompletionKind;
import weft.fabric.Completions;
import weft.fabric.FabricException;
import weft.fabric.Listener;
import weft.fabric.Reason;

/** The cases that need real threads. */
public abstract class ThreadContract {
    private static final long FOR_EVER = Long.MAX_VALUE;

    private static List<Thread.Builder> bothKinds() {
        return List.of(Thread.ofPlatform(), Thread.ofVirtual());
    }

    @OnEachFabric(value = STREAM, on = REAL)
    void oneThreadWritesWhileAnotherReads(FabricRig rig) throws IOException {
        int total = Selection.scaled(4 << 20);
        for (Thread.Builder kind : bothKinds()) {
            try (Workers workers = new Workers(rig)) {
                FabricRig.Link link = rig.connect();
                for (Peer peer : List.of(link.near(), link.far())) {
                    workers.start(kind, () -> {
                        for (int size = 1; peer.sent < total; size = size * 3 % 100_003) {
                            writeFully(peer, (int) Math.min(size, total - peer.sent));
                        }
                        peer.stream().shutdownOutput();
                    });
                    workers.start(kind, () -> {
                        while (readSome(peer, 50_000)) {}
                        assertThat(peer.received).isEqualTo(total);
                    });
                }
            }
        }
    }

    @OnEachFabric(value = STREAM, on = REAL)
    void moreVirtualThreadsThanCarriersWaitAtOnce(FabricRig rig) throws IOException {
        try (Workers workers = new Workers(rig)) {
            Listener listener = rig.server().listen();
            for (int i = Math.min(2 * Runtime.getRuntime().availableProcessors() + 4, 64); i > 0; i--) {
                FabricRig.Link link =
                        rig.connect(rig.client().withQueue(1), rig.server().withQueue(1), listener, rig.options);
                workers.start(Thread.ofVirtual(), () -> {
                    while (readSome(link.far(), 1)) {
                        writeFully(link.far(), 1);
                    }
                });
                workers.start(Thread.ofVirtual(), () -> {
                    for (int round = Selection.scaled(30); round > 0; round--) {
                        writeFully(link.near(), 1);
                        assertThat(readSome(link.near(), 1)).isTrue();
                    }
                    link.near().endpoint.closeAndWait();
                });
            }
        }
    }

    private static void writeFully(Peer peer, int length) throws FabricException {
        MemorySegment source = peer.next(length);
        for (int done = 0; (done += peer.stream().write(source, done, length - done)) < length; ) {
            peer.stream().await(ByteStream.WRITABLE, FOR_EVER);
        }
    }

    private static boolean readSome(Peer peer, int most) throws FabricException {
        MemorySegment target = Bytes.zeros(most);
        int count;
        while ((count = peer.stream().read(target, 0, most)) == 0) {
            peer.stream().await(ByteStream.READABLE, FOR_EVER);
        }
        peer.check(target.asSlice(0, Math.max(count, 0)));
        return count > 0;
    }

    @OnEachFabric(on = REAL)
    void noWakeUpIsLostWhenAnotherThreadPosts(FabricRig rig) throws IOException {
        int count = Selection.scaled(300);
        try (Workers workers = new Workers(rig)) {
            FabricRig.Link link = rig.connect();
            AtomicInteger answers = new AtomicInteger();
            workers.start(Thread.ofPlatform(), () -> receiveEach(link.far(), count, () -> sendByte(link.far())));
            workers.start(Thread.ofPlatform(), () -> receiveEach(link.near(), count, answers::incrementAndGet));
            for (int i = 0; i < count; i++) {
                int sent = i + 1;
                sendByte(link.near());
                // The pauses sweep across the moment at which the others stop spinning.
                for (long until = System.nanoTime() + i % 50 * 1000L; System.nanoTime() - until < 0; ) {
                    Thread.onSpinWait();
                }
                assertThat(rig.testbed.sleepUntil(() -> answers.get() == sent))
                        .as("answer %d came", sent)
                        .isTrue();
            }
        }
    }

    private static void sendByte(Peer peer) {
        assertThat(peer.endpoint.send(Bytes.zeros(1), 0, 1, 0)).isTrue();
    }

    /** Takes the queue's completions itself, until {@code count} bytes have come and as many sends have completed. */
    private static void receiveEach(Peer peer, int count, Runnable onByte) throws FabricException {
        Completions batch = Completions.withCapacity(1);
        MemorySegment target = Bytes.zeros(1);
        assertThat(peer.endpoint.receive(target, 0, 1, 0)).isTrue();
        for (int received = 0, sent = 0; received < count || sent < count; ) {
            assertThat(peer.node.queue.await(batch, FOR_EVER)).isEqualTo(1);
            if (batch.kind(0) == CompletionKind.SENT) {
                sent++;
            } else {
                assertThat(batch.kind(0)).isEqualTo(CompletionKind.RECEIVED);
                assertThat(++received == count || peer.endpoint.receive(target, 0, 1, 0))
                        .isTrue();
                onByte.run();
            }
        }
    }

    @OnEachFabric(value = STREAM, on = REAL)
    void closingFromAnotherThreadEndsEveryWait(FabricRig rig) throws IOException {
        for (Thread.Builder kind : bothKinds()) {
            try (Workers workers = new Workers(rig)) {
                Node node = rig.client().withQueue(1);
                Node other = rig.client().withQueue(1);
                Listener listener = rig.server().listen();
                Peer near =
                        rig.connect(node, rig.server(), listener, rig.options).near();
                Peer connecting = node.connect(rig.server().listen().address(), rig.options);
                List<FabricRig.Step> waits = List.of(
                        () -> readSome(near, 1),
                        connecting.endpoint::awaitConnected,
                        () -> listener.await(Duration.ofDays(1)));
                for (FabricRig.Step wait : waits) {
                    workers.startSleeper(kind, () -> FabricRig.expectFailure(wait, Reason.CLOSED));
                }
                for (Node each : List.of(node, other)) {
                    workers.startSleeper(
                            kind, () -> assertThat(each.await(FOR_EVER)).isZero());
                }
                other.queue.wakeUp();
                listener.close();
                node.queue.close();
            }
        }
    }

    @OnEachFabric(value = MESSAGE, on = REAL)
    void anInterruptEndsAWaitAndHarmsNothing(FabricRig rig) throws IOException {
        FabricRig.Link link = rig.connect();
        Node node = rig.client();
        for (Thread.Builder kind : bothKinds()) {
            try (Workers workers = new Workers(rig)) {
                workers.startSleeper(kind, () -> {
                            FabricRig.expectFailure(() -> node.await(FOR_EVER), Reason.INTERRUPTED);
                            assertThat(Thread.currentThread().isInterrupted()).isTrue();
                        })
                        .interrupt();
            }
            Thread.currentThread().interrupt();
            try {
                link.near().send(10);
            } finally {
                assertThat(Thread.interrupted()).isTrue();
            }
            link.far().expect(10);
            rig.await("the send", link.near().sends::isEmpty);
        }
    }

    @OnEachFabric(on = REAL)
    void closesThatRaceWithTrafficCompleteEveryOperationOnce(FabricRig rig) throws IOException {
        Listener listener = rig.server().listen();
        for (int round = 0; round < Selection.scaled(12); round++) {
            FabricRig.Link link = rig.connect(listener);
            boolean abort = round % 3 == 0;
            try (Workers workers = new Workers(rig)) {
                workers.start(Thread.ofPlatform(), abort ? link.near().endpoint::abort : link.near().endpoint::close);
                if (round % 2 == 0) {
                    workers.start(Thread.ofPlatform(), link.far().endpoint::close);
                }
                for (int i = 0; i < 30; i++) {
                    link.near().send(3000);
                    link.far().receive(Bytes.zeros(3000));
                }
            }
            rig.promptly("the end", () -> {
                rig.await("the sends", link.near().sends::isEmpty);
                rig.await("the receives", link.far().receives::isEmpty);
            });
            link.far().endpoint.close();
        }
    }

    /** Threads that a test starts. Closing waits for them all, and fails if one did or is stuck. */
    private static final class Workers implements AutoCloseable {
        private final FabricRig rig;
        private final Map<Thread, FutureTask<Boolean>> members = new LinkedHashMap<>();

        Workers(FabricRig rig) {
            this.rig = rig;
        }

        Thread start(Thread.Builder kind, FabricRig.Step work) {
            FutureTask<Boolean> task = new FutureTask<>(() -> {
                work.run();
                return true;
            });
            Thread thread = kind.unstarted(task);
            thread.setDaemon(true);
            members.put(thread, task);
            thread.start();
            return thread;
        }

        /** Starts a thread, and gives it the time to fall asleep. */
        Thread startSleeper(Thread.Builder kind, FabricRig.Step work) {
            Thread thread = start(kind, work);
            long deadline = System.nanoTime() + rig.testbed.moment().toNanos();
            rig.testbed.sleepUntil(
                    () -> thread.getState() != Thread.State.RUNNABLE || System.nanoTime() - deadline > 0);
            return thread;
        }

        @Override
        public void close() {
            rig.testbed.sleepUntil(() -> members.values().stream().allMatch(FutureTask::isDone)
                    || members.values().stream().anyMatch(task -> task.state() == Future.State.FAILED));
            try {
                members.forEach((_, task) -> {
                    if (task.state() == Future.State.FAILED) {
                        throw new AssertionError("a thread failed", task.exceptionNow());
                    }
                });
                members.forEach((thread, task) -> {
                    if (!task.isDone()) {
                        throw new AssertionError("a thread is stuck at " + Arrays.toString(thread.getStackTrace()));
                    }
                });
            } finally {
                members.keySet().forEach(Thread::interrupt);
            }
        }
    }
}
