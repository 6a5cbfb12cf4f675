package weft.device.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.util.EnumSet;
import java.util.Random;
import org.junit.jupiter.api.Test;
import weft.device.Access;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.shm.reliable.ShmRequester;
import weft.device.shm.ring.RingEntry;

/** A post or a poll holds the queue's lock, so neither may copy much, however long the operations are. */
class BoundedWorkTest extends TwoNodes {
    private static final int SIZE = 8 * ShmRequester.BUDGET + 8;
    private static final int MOST = ShmRequester.BUDGET + RingEntry.CARRIED;

    private final MemorySegment pattern = pattern();

    @Test
    void aLongWriteIsCopiedInSteps() throws IOException {
        try (MemoryRegion region = mappedRegion()) {
            assertFalse(near.frames().writeRemote(pattern, 0, SIZE, region.address(), region.remoteKey()));
            assertFalse(near.pair.write(
                    0, pattern, 0, SIZE, End.ANY, region.address(), region.remoteKey(), Post.INLINE, 0));
            near.write(region.address(), region.remoteKey(), pattern, 0);
            expectSteps(region.segment(), 1);
        }
    }

    @Test
    void aLongReadIsCopiedInSteps() throws IOException {
        try (MemoryRegion region = mappedRegion()) {
            region.segment().copyFrom(pattern);
            MemorySegment target = End.filled(SIZE, 0);
            assertFalse(near.frames().readRemote(target, 0, SIZE, region.address(), region.remoteKey()));
            assertTrue(
                    near.pair.read(0, target, 0, SIZE, End.ANY, region.address(), region.remoteKey(), Post.SIGNALLED));
            near.pair.flush();
            expectSteps(target, 1);
        }
    }

    @Test
    void aBatchOfWritesSharesOneBudget() throws IOException {
        try (MemoryRegion region = mappedRegion()) {
            int posts = 0;
            for (int at = 0; at < SIZE; at += 300_000, posts++) {
                int length = Math.min(300_000, SIZE - at);
                assertTrue(near.pair.write(
                        0, pattern, at, length, End.ANY, region.address() + at, region.remoteKey(), Post.SIGNALLED, 0));
            }
            near.pair.flush();
            expectSteps(region.segment(), posts);
        }
    }

    /** A zeroed region of the server's that the client reaches directly. */
    private MemoryRegion mappedRegion() throws IOException {
        MemoryRegion region = server.domain.allocate(SIZE, EnumSet.allOf(Access.class));
        MemorySegment zero = End.filled(1, 0);
        near.write(region.address(), region.remoteKey(), zero, 0);
        pollUntil(() -> near.sent == 1 && near.frames().writeRemote(zero, 0, 1, region.address(), region.remoteKey()));
        near.sent = 0;
        return region;
    }

    private void expectSteps(MemorySegment target, int posts) {
        long copied = 0;
        while (true) {
            long now = target.mismatch(pattern) < 0 ? SIZE : target.mismatch(pattern);
            assertTrue(now > copied && now - copied <= MOST, "one step copied " + (now - copied) + " bytes");
            copied = now;
            if (copied == SIZE) {
                break;
            }
            assertFalse(client.queue.arm(), "the queue may sleep with a copy unfinished");
            assertTrue(client.queue.poll() > 0);
        }
        Node.pollUntil(() -> near.sent == posts, client);
        assertEquals(-1, target.mismatch(pattern));
    }

    private static MemorySegment pattern() {
        MemorySegment bytes = End.filled(SIZE, 0);
        Random random = new Random(1);
        for (int i = 0; i < SIZE; i++) {
            bytes.set(JAVA_BYTE, i, (byte) random.nextInt(1, 256));
        }
        return bytes;
    }
}
