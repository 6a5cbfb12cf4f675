package weft.device.shm;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG_UNALIGNED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import weft.device.Access;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.Status;
import weft.device.shm.memory.ShmRegion;
import weft.device.shm.ring.RingLayout;
import weft.linux.SharedMemory;
import weft.linux.SystemCallException;

/** What reaches the peer's memory without the peer, and what must wait for it. */
class DirectAccessTest extends TwoNodes {
    private static final int LARGE = 4096;

    @Test
    void memoryForThePeerNeedsNoPollAtTheTarget() {
        near.write(0, End.filled(End.REGION, 7), Post.INLINE);
        MemorySegment back = End.filled(16, 0);
        assertTrue(near.pair.fetchAdd(0, back, 0, End.ANY, near.peerAddress, near.peerKey, 1, Post.SIGNALLED));
        assertTrue(near.pair.read(0, back, 8, 8, End.ANY, near.peerAddress, near.peerKey, Post.SIGNALLED));
        Node.pollUntil(() -> near.sent == 3, client);
        assertEquals(7, far.at(End.REGION - 1));
        assertEquals(0x0707070707070707L, back.get(JAVA_LONG_UNALIGNED, 0));
        assertEquals(0x0707070707070708L, back.get(JAVA_LONG_UNALIGNED, 8));
    }

    @Test
    void aLargeWriteDoesNotOvertakeASmallOneToTheSameBytes() {
        far.pair.receiveEmpty(100);
        int value = 0;
        for (int flags : new int[] {0, Post.IMMEDIATE, Post.INLINE, Post.INLINE | Post.IMMEDIATE}) {
            near.write(2 * LARGE, End.filled(8, 99), Post.IMMEDIATE);
            near.write(100, End.filled(8, 99), Post.IMMEDIATE);
            near.write(0, End.filled(LARGE, ++value), flags);
            int expected = 3 * value;
            pollUntil(() -> near.sent == expected && server.queue.poll() == 0);
            assertEquals(value, far.at(100));
        }
    }

    @Test
    void onlyAWriteWithImmediateDataPassesWritesToOtherBytes() {
        far.pair.receiveEmpty(2);
        far.pair.flush();
        near.write(0, End.filled(8, 1), Post.IMMEDIATE);
        near.write(LARGE, End.filled(LARGE, 2), Post.IMMEDIATE);
        near.write(2 * LARGE, End.filled(LARGE, 3), 0);
        assertEquals(List.of((byte) 0, (byte) 2, (byte) 0), List.of(far.at(0), far.at(LARGE), far.at(2 * LARGE)));
        pollUntil(() -> near.sent == 3);
        assertEquals(List.of((byte) 1, (byte) 2, (byte) 3), List.of(far.at(0), far.at(LARGE), far.at(2 * LARGE)));
    }

    @Test
    void aReadSeesTheSendsBeforeIt() {
        far.receive(far.region.segment().asSlice(0, 8));
        far.receive(far.region.segment().asSlice(0, 8));
        near.send(End.filled(8, 4));
        pollUntil(() -> far.received == 1);
        near.send(End.filled(8, 5));
        MemorySegment back = End.filled(8, 0);
        assertTrue(near.pair.read(0, back, 0, 8, End.ANY, near.peerAddress, near.peerKey, Post.SIGNALLED));
        near.pair.flush();
        pollUntil(() -> near.sent == 3);
        assertEquals(5, back.get(JAVA_BYTE, 0));
    }

    @Test
    void aPeerThatHasAnsweredOrGoneToSleepHoldsNoAccessBack() {
        far.pair.receiveEmpty(2);
        far.pair.flush();
        near.pair.receiveEmpty(1);
        near.pair.flush();
        MemorySegment back = End.filled(8, 0);
        for (Runnable lastDeed : List.<Runnable>of(() -> far.write(0, back, Post.IMMEDIATE), server.queue::arm)) {
            int expected = far.received + 1;
            near.write(0, End.filled(8, expected), Post.IMMEDIATE);
            client.queue.poll();
            assertFalse(near.frames().readRemote(back, 0, 8, near.peerAddress, near.peerKey));
            Node.pollUntil(() -> far.received == expected, server);
            lastDeed.run();
            client.queue.poll();
            assertTrue(near.frames().readRemote(back, 0, 8, near.peerAddress, near.peerKey));
            assertEquals(expected, back.get(JAVA_BYTE, 0));
        }
    }

    @Test
    void nothingIsWrittenBehindAnOperationThatFails() {
        far.pair.receiveEmpty(1);
        near.write(near.peerAddress, near.peerKey + 1, End.filled(8, 1), 0);
        near.write(0, End.filled(LARGE, 1), Post.IMMEDIATE);
        pollUntil(() -> near.failures.size() == 2);
        assertEquals(List.of(Status.REMOTE_ACCESS, Status.FLUSHED), near.failures);
        assertEquals(0, far.at(0));
    }

    @Test
    void anAllocatedRegionIsLentOnFirstUseAndRevokedOnClosing() throws IOException {
        int before = mappings("weft-region").size();
        MemoryRegion lent = server.domain.allocate(LARGE, Set.of(Access.REMOTE_WRITE));
        near.write(lent.address(), lent.remoteKey(), End.filled(LARGE, 1), 0);
        assertEquals(0, lent.segment().get(JAVA_BYTE, 0));
        pollUntil(() -> {
            near.write(lent.address(), lent.remoteKey(), End.filled(LARGE, near.sent + 2), 0);
            boolean direct = lent.segment().get(JAVA_BYTE, 0) == (byte) (near.sent + 2);
            settle();
            return direct;
        });
        lent.close();
        near.write(lent.address(), lent.remoteKey(), End.filled(LARGE, 1), 0);
        pollUntil(() -> !near.failures.isEmpty());
        assertEquals(List.of(Status.REMOTE_ACCESS), near.failures);
        near.pair.close();
        pollUntil(() -> mappings("weft-region").size() == before - 1);
    }

    @Test
    void aRevokedRegionIsUnmappedAndAReadOnlyOneCannotBeWritten() throws IOException {
        int before = mappings("weft-region").size();
        MemoryRegion lent = server.domain.allocate(LARGE, Set.of(Access.REMOTE_READ));
        assertThrows(SystemCallException.class, () -> SharedMemory.mapUnscoped(((ShmRegion) lent).file(), LARGE, true));
        assertTrue(near.pair.read(0, End.filled(8, 0), 0, 8, End.ANY, lent.address(), lent.remoteKey(), 0));
        near.pair.flush();
        pollUntil(() -> mappings("weft-region").stream().anyMatch(line -> line.contains(" r--s ")));
        lent.close();
        pollUntil(() -> mappings("weft-region").size() == before);
    }

    @Test
    void memoryForOnePeerIsNeverLentToAnother() throws Exception {
        MemoryRegion first = far.region;
        connectAgain();
        for (int value = 1; value < 50; value++) {
            near.write(first.address(), first.remoteKey(), End.filled(LARGE, value), 0);
            assertEquals(value - 1, first.segment().get(JAVA_BYTE, 0));
            settle();
        }
        assertFalse(((ShmRegion) first).isGrantable());
    }

    @Test
    void twoSidesCanReadFromEachOtherWithFullRings() throws IOException {
        int size = 2 * RingLayout.BULK_BYTES;
        try (Arena arena = Arena.ofShared();
                MemoryRegion left = client.domain.register(arena.allocate(size), Set.of(Access.REMOTE_READ));
                MemoryRegion right = server.domain.register(arena.allocate(size), Set.of(Access.REMOTE_READ))) {
            right.segment().fill((byte) 9);
            MemorySegment target = End.filled(size, 0);
            for (int i = 0; i < 2 * RingLayout.SLOTS; i++) {
                int length = i % 64 == 0 ? size : 8;
                near.pair.read(0, target, 0, length, End.ANY, right.address(), right.remoteKey(), Post.SIGNALLED);
                far.pair.read(
                        0, far.region.segment(), 0, length, End.ANY, left.address(), left.remoteKey(), Post.SIGNALLED);
            }
            near.pair.flush();
            far.pair.flush();
            pollUntil(() -> near.sent == 2 * RingLayout.SLOTS && far.sent == 2 * RingLayout.SLOTS);
            assertEquals(-1, target.mismatch(right.segment()));
        }
    }

    @Test
    void inlinePostsOutliveTheirSourceWhileTheRingIsFull() {
        int count = 3 * RingLayout.SLOTS;
        far.pair.receiveEmpty(count);
        MemorySegment source = End.filled(1, 0);
        for (int i = 0; i < count; i++) {
            near.write(i, source.fill((byte) i), Post.INLINE | Post.IMMEDIATE);
        }
        pollUntil(() -> far.received == count);
        for (int i = 0; i < count; i++) {
            assertEquals((byte) i, far.at(i));
        }
    }

    private void settle() {
        pollUntil(() -> server.queue.poll() + client.queue.poll() + server.queue.poll() == 0);
    }
}
