package weft.provider.rsocket.stream;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import weft.fabric.FabricException;
import weft.fabric.Reason;
import weft.provider.rsocket.wire.ConnectionData;
import weft.provider.rsocket.wire.RemoteSpan;
import weft.provider.rsocket.wire.TargetTables;

/** Mapped writes: the buffers that this side offers, and those that the peer has offered. */
public final class IoMappings {
    private final ConnectionData peer;
    private final TargetTables tables;
    private final @Nullable Mapping[] theirs;
    private final TreeMap<Integer, Mapping> ours = new TreeMap<>();
    private final ArrayDeque<Integer> unsent = new ArrayDeque<>(1);

    record Mapping(long offset, RemoteSpan memory) {
        /** Returns how many bytes the mapping has from an offset on, or 0 if the offset lies outside. */
        int roomAt(long mappedOffset) {
            long inside = mappedOffset - offset;
            long room = Integer.toUnsignedLong(memory.length()) - inside;
            return inside < 0 || room <= 0 ? 0 : (int) Math.min(room, Integer.MAX_VALUE);
        }
    }

    IoMappings(ConnectionData peer, TargetTables tables, int size) {
        this.peer = peer;
        this.tables = tables;
        this.theirs = new Mapping[size];
    }

    public void offer(long offset, RemoteSpan memory) throws FabricException {
        int index = 0;
        while (ours.containsKey(index)) {
            index++;
        }
        if (index >= peer.iomapSize()) {
            throw new FabricException(
                    Reason.NO_RESOURCES,
                    "cannot map a region: the peer's table of " + peer.iomapSize()
                            + " is full; unmap one, or have the peer raise rsocket.iomap_size");
        }
        ours.put(index, new Mapping(offset, memory));
        unsent.add(index);
    }

    public void withdraw(long offset) {
        for (Map.Entry<Integer, Mapping> entry : ours.entrySet()) {
            if (entry.getValue().offset() == offset) {
                unsent.remove(entry.getKey());
                ours.remove(entry.getKey());
                return;
            }
        }
    }

    boolean hasUnsent() {
        return !unsent.isEmpty();
    }

    void send(RsocketSendQueue queue, SendWindow window) {
        while (!unsent.isEmpty() && window.credits() > 0 && queue.hasDataRoom()) {
            int index = unsent.remove();
            Mapping mapping = Objects.requireNonNull(ours.get(index));
            ByteBuffer entry = ByteBuffer.allocate(TargetTables.MAPPING_BYTES).order(peer.order());
            mapping.memory().write(entry.putLong(mapping.offset()));
            long address = peer.table().address()
                    + (long) peer.table().length() * RemoteSpan.BYTES
                    + (long) index * TargetTables.MAPPING_BYTES;
            queue.postMapping(
                    MemorySegment.ofArray(entry.array()), address, peer.table().key(), index);
            window.spend(0);
        }
    }

    void onOffered(int index) throws ProtocolException {
        if (index >= theirs.length) {
            throw new ProtocolException("the peer mapped entry " + index + " of a table of " + theirs.length);
        }
        ByteBuffer entry = tables.mapping(index);
        theirs[index] = new Mapping(entry.getLong(), RemoteSpan.read(entry));
    }

    /** The first of the peer's mappings that covers an offset. */
    Mapping find(long mappedOffset) throws FabricException {
        for (Mapping mapping : theirs) {
            if (mapping != null && mapping.roomAt(mappedOffset) > 0) {
                return mapping;
            }
        }
        throw new FabricException(
                Reason.ACCESS_DENIED, "cannot write at offset " + mappedOffset + ": the peer has mapped nothing there");
    }
}
