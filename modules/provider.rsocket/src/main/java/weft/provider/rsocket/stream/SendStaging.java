package weft.provider.rsocket.stream;

import java.lang.foreign.MemorySegment;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.BufferAccess;
import weft.device.DeviceException;
import weft.device.Limits;
import weft.device.MemoryRegion;
import weft.device.ProtectionDomain;
import weft.provider.rsocket.wire.RemoteSpan;

/**
 * Memory for bytes that the device cannot take straight from the caller: a ring for stream bytes, a place for each
 * control slot's grant, and on iWARP the receives' buffers. If the device takes any memory, this is an array that is
 * allocated at its first use.
 */
final class SendStaging {
    /** Positions travel in work requests' ids, in this many bits. */
    static final int POSITION_BITS = 28;

    private static final int POSITION_MASK = (1 << POSITION_BITS) - 1;
    private static final int GRANTS_BYTES = RsocketSendQueue.CONTROL_SLOTS * RemoteSpan.BYTES;

    private final int size;
    private final int totalBytes;
    private final @Nullable MemoryRegion region;
    private @Nullable MemorySegment memory;
    private int taken;
    private int freed;
    private int offset;
    private int grants;

    SendStaging(ProtectionDomain domain, Limits limits, StreamSizes sizes) throws DeviceException {
        this.size = sizes.sendBuffer();
        this.totalBytes = size + GRANTS_BYTES + (limits.immediateData() ? 0 : sizes.receives() * Integer.BYTES);
        this.region = limits.anyMemory() ? null : domain.allocate(totalBytes, Set.of());
        this.memory = region == null ? null : region.segment();
    }

    MemorySegment memory() {
        if (memory == null) {
            memory = MemorySegment.ofArray(new byte[totalBytes]);
        }
        return memory;
    }

    int key() {
        return region == null ? MemoryRegion.NO_KEY : region.localKey();
    }

    int free() {
        return size - ((taken - freed) & POSITION_MASK);
    }

    /** How many bytes could be staged in one piece. */
    int room() {
        return Math.min(free(), size - offset);
    }

    /** Copies bytes in, and returns their offset. They stay until a later {@link #position} is freed. */
    int put(MemorySegment source, long from, int length) {
        int at = offset;
        BufferAccess.fromBuffer(source, from, memory(), at, length);
        taken = (taken + length) & POSITION_MASK;
        offset = (at + length) % size;
        return at;
    }

    /** Wastes the end of the ring if a piece that cannot be split would not fit there. */
    void makeRoomFor(int length) {
        if (size - offset < length) {
            taken = (taken + size - offset) & POSITION_MASK;
            offset = 0;
        }
    }

    /**
     * Copies a grant in, and returns its offset. There is a place for each control slot, so none is reused too early.
     */
    int putGrant(MemorySegment grant) {
        int at = size + grants * RemoteSpan.BYTES;
        grants = (grants + 1) % RsocketSendQueue.CONTROL_SLOTS;
        MemorySegment.copy(grant, 0, memory(), at, RemoteSpan.BYTES);
        return at;
    }

    long receiveOffset(long index) {
        return size + GRANTS_BYTES + index * Integer.BYTES;
    }

    int position() {
        return taken;
    }

    void freeUpTo(int position) {
        freed = position & POSITION_MASK;
    }

    void close() {
        if (region != null) {
            region.close();
        }
    }
}
