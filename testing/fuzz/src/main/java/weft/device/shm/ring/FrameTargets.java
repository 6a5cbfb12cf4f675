package weft.device.shm.ring;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static weft.fuzz.Oracles.require;

import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.util.List;
import weft.device.FrameRing;
import weft.fuzz.FuzzTarget;

/** Both ends of a frame ring, against a peer that stores any word at any time. */
public final class FrameTargets {
    private static final int STEP = 1 + Integer.BYTES + Long.BYTES;
    private static final int GUARD = 2 * FrameRing.LONGEST;
    private static final long CANARY = 0x5a5a5a5a5a5a5a5aL;

    // The ring lies between two guards, and the reader's counter after the second.
    private static final MemorySegment MEMORY =
            Arena.global().allocate(2L * GUARD + FrameLayout.BYTES + Long.BYTES, Long.BYTES);
    private static final MemorySegment RING = MEMORY.asSlice(GUARD, FrameLayout.BYTES);
    private static final MemorySegment COUNTER = MEMORY.asSlice(2L * GUARD + FrameLayout.BYTES);
    private static final MemorySegment BUFFER = MemorySegment.ofArray(new byte[FrameRing.LONGEST]);

    private FrameTargets() {}

    /** The targets. */
    public static List<FuzzTarget> all() {
        return List.of(FuzzTarget.peer("shm.frames", FrameTargets::seeds, FrameTargets::play));
    }

    private static List<byte[]> seeds() {
        ByteBuffer laps = ByteBuffer.allocate(90 * STEP);
        for (int step = 0; laps.hasRemaining(); step++) {
            laps.put((byte) (step < 40 ? 0 : step % 2))
                    .putInt(FrameRing.LONGEST - step)
                    .putLong(0);
        }
        return List.of(laps.array());
    }

    private static boolean play(byte[] input) {
        MEMORY.fill((byte) CANARY);
        RING.fill((byte) 0);
        COUNTER.fill((byte) 0);
        FrameLayout layout = new FrameLayout(RING.address(), COUNTER.address(), COUNTER.address());
        FrameRingWriter writer = new FrameRingWriter(layout);
        FrameRingReader reader = new FrameRingReader(layout);
        for (ByteBuffer steps = ByteBuffer.wrap(input); steps.remaining() >= STEP; ) {
            int action = Math.floorMod(steps.get(), 5);
            int number = steps.getInt();
            long word = steps.getLong();
            switch (action) {
                case 0 -> write(writer, Math.floorMod(number, FrameRing.LONGEST + 1));
                case 1 -> read(reader);
                case 2 -> COUNTER.set(JAVA_LONG, 0, word);
                case 3 -> RING.set(JAVA_LONG, reader.payloadOffset() - FrameLayout.HEADER, word);
                default -> RING.set(JAVA_LONG, FrameLayout.offset(number), word);
            }
        }
        for (long at = 0; at < GUARD; at += Long.BYTES) {
            long before = MEMORY.get(JAVA_LONG, at);
            long after = MEMORY.get(JAVA_LONG, GUARD + FrameLayout.BYTES + at);
            require(before == CANARY && after == CANARY, "no store outside the ring", at);
        }
        return !reader.isCorrupt();
    }

    private static void write(FrameRingWriter writer, int length) {
        if (writer.fits(length) || writer.findRoom(length)) {
            writer.put(0, BUFFER, 0, length);
            writer.publish(length, length);
        }
    }

    private static void read(FrameRingReader reader) {
        int length = reader.next();
        if (length == FrameRing.NONE) {
            return;
        }
        require(length <= FrameRing.LONGEST, "a frame within its limit", length);
        require(reader.payloadOffset() + length <= FrameLayout.BYTES, "a frame inside the ring", length);
        require(reader.unread() >= length && reader.unread() <= FrameLayout.BYTES, "a possible count", reader.unread());
        require(reader.peek(0, BUFFER, 0, FrameRing.LONGEST) >= length, "a peek of the whole frame", length);
        reader.get(0, BUFFER, 0, length);
        reader.consume();
        reader.publish();
    }
}
