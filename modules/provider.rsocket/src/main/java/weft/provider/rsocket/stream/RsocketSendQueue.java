package weft.provider.rsocket.stream;

import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import weft.device.Limits;
import weft.device.MemoryRegion;
import weft.device.Post;
import weft.device.ReliablePair;
import weft.provider.rsocket.wire.RemoteSpan;
import weft.provider.rsocket.wire.RsocketMessages;
import weft.provider.rsocket.wire.TargetTables;

/**
 * Posts rsocket's messages, and accounts for the send queue: four entries are kept for control messages, so that these
 * never wait behind data. Few data writes are signalled; each id records the queue's and the staging ring's positions.
 *
 * <p>Invariant: {@code 0 <= controlSlots <= 4}, and the data entries in use never exceed the rest of the queue.
 */
public final class RsocketSendQueue {
    static final int CONTROL_SLOTS = 4;

    /** What a work request was for. */
    enum Purpose {
        DATA(0),
        /** On iWARP, the write that goes ahead of a grant's notice. */
        GRANT_BYTES(0),
        GRANT_NOTICE(2),
        UPDATE(1),
        SHUTDOWN(1),
        DISCONNECT(1);

        private static final Purpose[] ALL = values();
        private final int controlSlots;

        Purpose(int controlSlots) {
            this.controlSlots = controlSlots;
        }
    }

    private static final int PURPOSE_SHIFT = Integer.SIZE + SendStaging.POSITION_BITS;
    // As in librdmacm, a writer is woken only when this much of the send buffer is free.
    private static final int WORTH_STAGING = 2048;
    private static final int NO_MESSAGE = -1;

    private final ReliablePair pair;
    private final SendStaging staging;
    private final int inlineLimit;
    private final int tryInlineUpTo;
    private final boolean immediateData;
    private final int entriesPerMessage;
    private final int dataEntries;
    private final MemorySegment notice = MemorySegment.ofArray(new byte[Integer.BYTES]);
    private int posted;
    private int freed;
    private int signalledAt;
    private int controlSlots = CONTROL_SLOTS;
    private boolean unflushed;

    RsocketSendQueue(ReliablePair pair, SendStaging staging, Limits limits, int depth) {
        this.pair = pair;
        this.staging = staging;
        this.inlineLimit = pair.inlineLimit();
        this.tryInlineUpTo = limits.anyMemory() ? Integer.MAX_VALUE : inlineLimit;
        this.immediateData = limits.immediateData();
        this.entriesPerMessage = immediateData ? 1 : 2;
        this.dataEntries = depth - CONTROL_SLOTS;
    }

    boolean hasDataRoom() {
        return posted - freed + entriesPerMessage <= dataEntries && staging.free() >= WORTH_STAGING;
    }

    int controlSlots() {
        return controlSlots;
    }

    boolean hasUpdateRoom() {
        return controlSlots >= entriesPerMessage;
    }

    /**
     * Writes bytes into the peer's memory, and returns how many: at least one, given {@link #hasDataRoom}.
     *
     * @param announced whether the peer gets a message; it gets none for a mapped write
     */
    int postData(MemorySegment source, long offset, int length, long address, int key, boolean announced) {
        if (length <= tryInlineUpTo
                && writeInline(source, offset, length, address, key, announced ? length : NO_MESSAGE)) {
            return length;
        }
        int count = Math.min(length, staging.room());
        writeStaged(source, offset, count, address, key, announced ? count : NO_MESSAGE);
        return count;
    }

    /** Writes one entry of the peer's table of mappings, and announces it. */
    void postMapping(MemorySegment entry, long address, int key, int index) {
        int message = RsocketMessages.of(RsocketMessages.IOMAP, index);
        if (inlineLimit < TargetTables.MAPPING_BYTES
                || !writeInline(entry, 0, TargetTables.MAPPING_BYTES, address, key, message)) {
            staging.makeRoomFor(TargetTables.MAPPING_BYTES);
            writeStaged(entry, 0, TargetTables.MAPPING_BYTES, address, key, message);
        }
    }

    private boolean writeInline(MemorySegment source, long offset, int length, long address, int key, int message) {
        boolean signalled = 2 * (posted - signalledAt) >= dataEntries;
        int flags = signalled ? Post.INLINE | Post.SIGNALLED : Post.INLINE;
        return write(source, offset, length, MemoryRegion.NO_KEY, address, key, flags, message);
    }

    private void writeStaged(MemorySegment source, long offset, int length, long address, int key, int message) {
        int at = staging.put(source, offset, length);
        require(write(staging.memory(), at, length, staging.key(), address, key, Post.SIGNALLED, message));
    }

    private boolean write(
            MemorySegment source,
            long offset,
            int length,
            int localKey,
            long address,
            int key,
            int flags,
            int message) {
        assert posted - freed + entriesPerMessage <= dataEntries : "no data entry is free";
        boolean separateNotice = !immediateData && message != NO_MESSAGE;
        int writeFlags =
                separateNotice ? flags & ~Post.SIGNALLED : message == NO_MESSAGE ? flags : flags | Post.IMMEDIATE;
        if (!pair.write(id(Purpose.DATA, 1), source, offset, length, localKey, address, key, writeFlags, message)) {
            return false;
        }
        posted++;
        if (separateNotice) {
            sendNotice(id(Purpose.DATA, 1), message, flags & Post.SIGNALLED);
            posted++;
        }
        if ((flags & Post.SIGNALLED) != 0) {
            signalledAt = posted;
        }
        unflushed = true;
        return true;
    }

    /** Writes a slot of the peer's table, and announces it with a new sequence limit. */
    void postGrant(MemorySegment grant, long address, int key, int message) {
        boolean inline = inlineLimit >= RemoteSpan.BYTES;
        MemorySegment source = inline ? grant : staging.memory();
        int offset = inline ? 0 : staging.putGrant(grant);
        int flags = (inline ? Post.INLINE : 0) | (immediateData ? Post.IMMEDIATE | Post.SIGNALLED : 0);
        long id = takeControlSlots(immediateData ? Purpose.UPDATE : Purpose.GRANT_BYTES);
        int localKey = inline ? MemoryRegion.NO_KEY : staging.key();
        require(pair.write(id, source, offset, RemoteSpan.BYTES, localKey, address, key, flags, message));
        if (!immediateData) {
            sendNotice(takeControlSlots(Purpose.GRANT_NOTICE), message, Post.SIGNALLED);
        }
    }

    /** Posts a message that has no bytes. */
    void postControl(Purpose purpose, int message) {
        if (immediateData) {
            writeNothing(takeControlSlots(purpose), Post.IMMEDIATE, message);
        } else {
            sendNotice(takeControlSlots(purpose), message, Post.SIGNALLED);
        }
    }

    /** Posts a write that the peer's device answers and its program never sees. */
    void postKeepalive() {
        writeNothing(takeControlSlots(Purpose.UPDATE), 0, 0);
    }

    private void writeNothing(long id, int flags, int message) {
        require(pair.write(id, MemorySegment.NULL, 0, 0, MemoryRegion.NO_KEY, 0, 0, flags | Post.SIGNALLED, message));
    }

    private void sendNotice(long id, int message, int flags) {
        notice.set(ValueLayout.JAVA_INT_UNALIGNED, 0, message);
        require(pair.send(id, notice, 0, Integer.BYTES, MemoryRegion.NO_KEY, flags | Post.INLINE, 0));
    }

    private long takeControlSlots(Purpose purpose) {
        controlSlots -= purpose.controlSlots;
        assert controlSlots >= 0 : "no control slot is free";
        unflushed = true;
        return id(purpose, 0);
    }

    private long id(Purpose purpose, int entries) {
        return (long) purpose.ordinal() << PURPOSE_SHIFT
                | (long) staging.position() << Integer.SIZE
                | Integer.toUnsignedLong(posted + entries);
    }

    /** Frees the entries and staged bytes of a completed work request and of all before it. Returns its purpose. */
    public Purpose onCompleted(long id) {
        Purpose purpose = Purpose.ALL[(int) (id >>> PURPOSE_SHIFT)];
        controlSlots += purpose.controlSlots;
        freed = (int) id;
        staging.freeUpTo((int) (id >>> Integer.SIZE));
        assert controlSlots <= CONTROL_SLOTS && posted - freed >= 0 : "freed more than was taken";
        return purpose;
    }

    /** Records that another class has posted to the queue pair, so that the next flush is not skipped. */
    void markUnflushed() {
        unflushed = true;
    }

    public void flush() {
        if (unflushed) {
            unflushed = false;
            pair.flush();
        }
    }

    private static void require(boolean accepted) {
        if (!accepted) {
            throw new IllegalStateException("the device refused a post that its queue had room for");
        }
    }
}
