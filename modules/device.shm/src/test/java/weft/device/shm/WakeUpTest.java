package weft.device.shm;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import weft.device.DeviceWait;
import weft.device.shm.queue.Pollable;
import weft.device.shm.ring.RingLayout;

/** Both sides sleep whenever they can, so that any lost wake-up ends in a time-out. */
class WakeUpTest extends TwoNodes {
    private static final int ROUNDS = 3000;

    private interface Part {
        void play() throws Exception;
    }

    @Test
    void pingPongThroughTheSocket() throws Exception {
        pingPong(false);
    }

    @Test
    void pingPongThroughTheFutex() throws Exception {
        pingPong(true);
    }

    @Test
    void aSenderIsWokenWhenSlotsAreFree() throws Exception {
        stream(8, End.DEPTH, false);
    }

    @Test
    void aSenderIsWokenWhenBulkSpaceIsFree() throws Exception {
        stream(3 * RingLayout.BULK_BYTES + 1, 20, true);
    }

    @Test
    void aWriteThatIsHeldBackIsWoken() throws Exception {
        far.receive(End.filled(8, 0));
        near.send(End.filled(8, 1));
        near.write(0, End.filled(4096, 2), 0);
        Node.pollUntil(() -> client.queue.poll() == 0 && client.queue.arm());
        client.wakeUps.drainPermits();
        assertTrue(client.queue.arm());
        Node.pollUntil(() -> client.wakeUps.availablePermits() > 0, server);
        client.sleepUntil(() -> near.sent == 2, false);
        assertEquals(2, far.at(0));
    }

    @Test
    void aNapDoesNotSleepThroughTheAnswerToAnotherThreadsPost() {
        far.receive(End.filled(8, 0));
        DeviceWait nap;
        while ((nap = client.queue.prepareWait()) == null) {
            client.queue.poll();
        }
        assertTrue(near.pair.send(0, End.filled(8, 1), 0, 8, End.ANY, 0, 0));
        near.send(End.filled(8, 2)); // Has no receive yet, so it needs the peer's word.
        client.queue.poll();
        far.receive(End.filled(8, 0));
        Node.pollUntil(() -> far.received == 2, server);
        long start = System.nanoTime();
        long patience = TimeUnit.SECONDS.toNanos(Node.PATIENCE_SECONDS);
        nap.await(patience);
        assertTrue(System.nanoTime() - start < patience, "the nap was not ended");
    }

    @Test
    void idlePairsAreParkedAndComeBack() throws Exception {
        List<End[]> pairs = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            pairs.add(client.connect(server));
            pairs.get(i)[1].receive(End.filled(8, 0));
        }
        for (End[] ends : pairs) {
            Node.pollUntil(
                    () -> pairs.stream()
                                    .filter(both -> !((Pollable) both[1].pair).isParked())
                                    .count()
                            <= 1,
                    server);
            ends[0].send(End.filled(8, 1));
            server.sleepUntil(() -> ends[1].received == 1, true);
        }
    }

    private void pingPong(boolean nap) throws Exception {
        MemorySegment message = End.filled(8, 0);
        together(
                () -> {
                    for (int i = 1; i <= ROUNDS; i++) {
                        int round = i;
                        near.receive(message);
                        near.send(message);
                        client.sleepUntil(() -> near.received == round, nap);
                    }
                },
                () -> {
                    for (int i = 1; i <= ROUNDS; i++) {
                        int round = i;
                        far.receive(message);
                        server.sleepUntil(() -> far.received == round, nap);
                        far.send(message);
                    }
                });
    }

    /** The sender is asleep on a full ring before the receiver starts. */
    private void stream(int size, int count, boolean nap) throws Exception {
        MemorySegment source = End.filled(size, 3);
        MemorySegment target = End.filled(size, 0);
        for (int i = 0; i < count; i++) {
            far.receive(target);
            near.send(source);
        }
        together(() -> client.sleepUntil(() -> near.sent == count, nap), () -> {
            Thread.sleep(20);
            server.sleepUntil(() -> far.received == count, nap);
        });
        assertEquals(-1, target.mismatch(source));
    }

    private static void together(Part first, Part second) throws Exception {
        FutureTask<Void> other = new FutureTask<>(() -> {
            second.play();
            return null;
        });
        Thread thread = Thread.ofPlatform().start(other);
        try {
            first.play();
        } finally {
            thread.join();
        }
        other.get();
    }
}
