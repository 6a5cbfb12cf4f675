package weft.device.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.foreign.MemorySegment;
import java.util.ArrayDeque;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weft.device.DeviceWait;
import weft.device.FrameRing;
import weft.device.Status;
import weft.device.shm.queue.Pollable;
import weft.device.shm.ring.FrameLayout;
import weft.device.shm.ring.ShmChannel;

/** The packed ring: its contents, its capacity, its pages and its wake-ups. */
class FrameRingTest extends TwoNodes {
    private static final int PAGE = 4096;

    private final MemorySegment buffer = End.filled(FrameRing.LONGEST, 0);

    private static boolean write(FrameRing ring, int length, int tag) {
        if (!ring.reserve(length)) {
            return false;
        }
        ring.put(0, End.filled(length, tag), 0, length);
        ring.publish(length, tag);
        return true;
    }

    private void read(FrameRing ring, int length, int tag) {
        assertEquals(length, ring.next());
        assertEquals(tag, ring.tag());
        ring.get(0, buffer, 0, length);
        assertEquals(-1, buffer.asSlice(0, length).mismatch(End.filled(length, tag)));
        ring.consume();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2, 3})
    void framesArriveWholeHoweverFarTheReaderLags(int seed) {
        Random random = new Random(seed);
        ArrayDeque<int[]> unread = new ArrayDeque<>();
        long bytes = 0;
        for (int round = 0, tag = 0; round < 400; round++) {
            int longest = FrameRing.LONGEST >> random.nextInt(8);
            for (int n = 1 << random.nextInt(9); n > 0; n--) {
                int length = random.nextInt(4) == 0 ? longest : random.nextInt(longest);
                if (random.nextInt(20) == 0) {
                    near.frames().reserve(FrameRing.LONGEST); // An aborted claim may leave a jump.
                }
                boolean promised = near.frames().hasRoom();
                if (!write(near.frames(), length, ++tag)) {
                    assertFalse(promised, "room was promised");
                    assertTrue(bytes + 16L * unread.size() > FrameLayout.BYTES * 3 / 4, "full at " + bytes);
                    break;
                }
                unread.add(new int[] {length, tag});
                bytes += length;
            }
            assertEquals(bytes, far.frames().unread());
            assertEquals(Math.min(bytes, FrameRing.LONGEST), far.frames().peek(0, buffer, 0, FrameRing.LONGEST));
            for (int n = random.nextBoolean() ? unread.size() : random.nextInt(unread.size() + 1); n > 0; n--) {
                int[] frame = unread.remove();
                read(far.frames(), frame[0], frame[1]);
                bytes -= frame[0];
            }
        }
    }

    @Test
    void aReaderThatKeepsUpLeavesMostPagesUntouchedAndIdlenessFreesTheRest() {
        for (int i = 1; i < 200; i++) {
            assertTrue(write(near.frames(), 16 * 1024, i));
            read(far.frames(), 16 * 1024, i);
        }
        assertTrue(near.frames().reserve(8));
        near.frames().claim();
        near.frames().abandon();
        assertTrue(usedPages() > 4 && usedPages() < 16, usedPages() + " pages");
        pollUntil(() -> usedPages() == 0);
        assertTrue(write(near.frames(), 100, 7));
        read(far.frames(), 100, 7);
    }

    @Test
    void anIdleRingKeepsUnreadFramesAndAnOpenClaim() throws InterruptedException {
        assertTrue(write(near.frames(), 3 * PAGE, 1));
        assertTrue(far.frames().reserve(3 * PAGE));
        MemorySegment claimed =
                far.frames().outgoing().asSlice(far.frames().claim(), 3 * PAGE).fill((byte) 2);
        for (int i = 0; i < 25; i++) {
            Thread.sleep(100);
            client.queue.poll();
            server.queue.poll();
        }
        read(far.frames(), 3 * PAGE, 1);
        assertEquals(2, claimed.get(JAVA_BYTE, 2 * PAGE));
    }

    /** The pages of the client's outgoing ring that start with a byte of a frame. */
    private int usedPages() {
        int pages = 0;
        for (long at = 0; at < FrameLayout.BYTES; at += PAGE) {
            pages += near.frames().outgoing().get(JAVA_BYTE, at + 64) != 0 ? 1 : 0;
        }
        return pages;
    }

    @ParameterizedTest
    @ValueSource(longs = {-1, 3, FrameLayout.JUMP, (FrameRing.LONGEST + 1L) << 2 | FrameLayout.FRAME})
    void anImpossibleHeaderBreaksThePair(long header) {
        far.frames();
        near.frames().outgoing().set(JAVA_LONG, 0, header);
        pollUntil(() -> far.pairError != null);
        assertEquals(Status.PROTOCOL, far.pairError);
        assertEquals(FrameRing.NONE, far.frames().next());
    }

    @Test
    void consumingAFrameOfAParkedPairAnnouncesTheNext() throws Exception {
        End[] other = client.connect(server);
        far.frames();
        other[1].frames();
        assertTrue(write(near.frames(), 8, 1) && write(near.frames(), 8, 2));
        pollUntil(() -> far.framesArrived == 1);
        assertTrue(write(other[0].frames(), 8, 1));
        pollUntil(((Pollable) far.pair)::isParked);
        read(far.frames(), 8, 1);
        server.queue.poll();
        assertEquals(2, far.framesArrived);
    }

    @Test
    void framesOutliveBothPairs() throws Exception {
        far.frames();
        assertTrue(write(near.frames(), 100, 1));
        near.close();
        far.pair.close();
        read(far.frames(), 100, 1);
    }

    /** The header is stored by hand, as it is by a writer whose load of "awake" has passed its store. */
    @Test
    void aSleeperFindsTheFrameOfAWriterThatStillSawItAwake() throws InterruptedException {
        for (int i = 0; i < ShmChannel.EVENTS_UNTIL_AWAKE; i++) {
            assertTrue(write(near.frames(), 0, 0));
            read(far.frames(), 0, 0);
        }
        while (server.queue.poll() != 0 || !server.queue.arm()) {}
        assertTrue(near.frames().reserve(0));
        long header = near.frames().claim() - FrameLayout.HEADER;
        near.frames().outgoing().set(JAVA_LONG, header, FrameLayout.header(FrameLayout.FRAME, 0, 7));
        assertTrue(server.wakeUps.tryAcquire(Node.PATIENCE_SECONDS, TimeUnit.SECONDS), "the wake-up was lost");
        read(far.frames(), 0, 7);
    }

    /**
     * Each burst makes both sides say that they are awake and drop their fences. The reader then goes to sleep just as a
     * lone frame is published, so the writer may not ring.
     */
    @Test
    void noSleepTimesOutWithAFrameReady() throws Exception {
        FrameRing out = near.frames();
        FrameRing in = far.frames();
        int rounds = 300;
        int burst = 1100;
        FutureTask<Integer> reader = new FutureTask<>(() -> {
            int timedOut = 0;
            for (int round = 0; round < rounds; round++) {
                for (int frames = 0; frames <= burst; frames++, in.consume()) {
                    timedOut += awaitFrame(server, in);
                    write(in, 0, 0);
                }
            }
            return timedOut;
        });
        Thread.ofPlatform().daemon().start(reader);
        Random random = new Random(1);
        int timedOut = 0;
        for (int round = 0; round < rounds; round++) {
            for (int frames = 0; frames < burst; frames++) {
                assertTrue(write(out, 0, 0));
            }
            for (int frames = 0; frames <= burst; frames++, out.consume()) {
                if (frames == burst) {
                    for (int pause = random.nextInt(40); pause > 0; pause--) {
                        Thread.onSpinWait();
                    }
                    assertTrue(write(out, 0, 0));
                }
                timedOut += awaitFrame(client, out);
            }
        }
        assertEquals(0, timedOut + reader.get(Node.PATIENCE_SECONDS, TimeUnit.SECONDS));
    }

    /** Returns how many sleeps ran to their time-out. */
    private static int awaitFrame(Node node, FrameRing ring) {
        long patience = TimeUnit.SECONDS.toNanos(Node.PATIENCE_SECONDS);
        while (ring.next() == FrameRing.NONE) {
            DeviceWait wait = node.queue.poll() == 0 ? node.queue.prepareWait() : null;
            if (wait != null) {
                long start = System.nanoTime();
                wait.await(patience);
                if (System.nanoTime() - start >= patience) {
                    assertTrue(ring.next() != FrameRing.NONE, "the peer has stopped");
                    return 1;
                }
            }
        }
        return 0;
    }
}
