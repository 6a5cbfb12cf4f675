package weft.provider.rsocket.stream;

import java.lang.foreign.ValueLayout;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Set;
import weft.device.Access;
import weft.device.Adapter;
import weft.device.ConnectionId;
import weft.device.DeviceException;
import weft.device.Fault;
import weft.device.MemoryRegion;
import weft.device.ProtectionDomain;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.WorkHandler;
import weft.device.WorkQueue;
import weft.provider.rsocket.wire.ConnectionData;
import weft.provider.rsocket.wire.RemoteSpan;
import weft.provider.rsocket.wire.RsocketGreeting;
import weft.provider.rsocket.wire.TargetTables;

/** One connection's queue pair, ring, tables and receives, from before the handshake until the ring has been read. */
public final class StreamResources {
    private static final int TABLE_ALIGNMENT = 128;

    public final Adapter adapter;
    final StreamSizes sizes;
    public final ReliablePair pair;
    public final ReceiveRing ring;
    final TargetTables tables;
    public final RsocketSendQueue sendQueue;
    private final MemoryRegion region;
    private final SendStaging staging;
    private final long tablesOffset;
    private final boolean immediateData;
    private int receivesOwed;
    private int nextReceive;

    private StreamResources(
            Adapter adapter, StreamSizes sizes, ReliablePair pair, MemoryRegion region, SendStaging staging) {
        this.adapter = adapter;
        this.sizes = sizes;
        this.pair = pair;
        this.region = region;
        this.staging = staging;
        this.tablesOffset = tablesOffset(sizes);
        this.immediateData = adapter.limits().immediateData();
        this.ring = new ReceiveRing(region, sizes.ring(), sizes.credits());
        this.tables = new TargetTables(region.segment().asSlice(tablesOffset));
        this.sendQueue = new RsocketSendQueue(pair, staging, adapter.limits(), sizes.sendQueue());
        this.receivesOwed = sizes.receives();
    }

    public static StreamResources create(
            ConnectionId id, StreamSizes sizes, ProtectionDomain domain, WorkQueue queue, WorkHandler handler)
            throws DeviceException {
        Adapter adapter = id.adapter();
        ReliablePair pair = id.createPair(
                domain, new QueuePairConfig(queue, handler, sizes.sendQueue(), sizes.receives(), sizes.inline()));
        MemoryRegion region = null;
        try {
            if (!adapter.limits().immediateData() && pair.inlineLimit() < Integer.BYTES) {
                throw new DeviceException(Fault.UNAVAILABLE, "the adapter has neither immediate nor inline data");
            }
            region = pair.allocateForPeer(
                    tablesOffset(sizes) + TargetTables.bytes(sizes.iomap()), Set.of(Access.REMOTE_WRITE));
            return new StreamResources(adapter, sizes, pair, region, new SendStaging(domain, adapter.limits(), sizes));
        } catch (DeviceException | RuntimeException e) {
            pair.close();
            if (region != null) {
                region.close();
            }
            throw e;
        }
    }

    private static long tablesOffset(StreamSizes sizes) {
        return (sizes.ring() + TABLE_ALIGNMENT - 1L) & -TABLE_ALIGNMENT;
    }

    public ConnectionData describe(RsocketGreeting greeting) {
        return new ConnectionData(
                ByteOrder.nativeOrder(),
                sizes.credits(),
                sizes.iomap(),
                new RemoteSpan(region.address() + tablesOffset, region.remoteKey(), TargetTables.SLOTS),
                new RemoteSpan(region.address(), region.remoteKey(), ring.half()),
                greeting);
    }

    /** Grants the next half of the ring, and encodes the grant as a slot of the peer's table. */
    void grant(ByteBuffer slot) {
        slot.clear()
                .putLong(region.address() + ring.grant())
                .putInt(region.remoteKey())
                .putInt(ring.half());
    }

    void onReceiveUsed() {
        receivesOwed++;
    }

    /** The message that an iWARP peer sent into a receive. */
    public int noticeIn(long receiveId) {
        return staging.memory().get(ValueLayout.JAVA_INT_UNALIGNED, staging.receiveOffset(receiveId));
    }

    public void postReceives() {
        if (receivesOwed == 0) {
            return;
        }
        boolean accepted = !immediateData || pair.receiveEmpty(receivesOwed);
        for (int i = 0; !immediateData && i < receivesOwed; i++) {
            long offset = staging.receiveOffset(nextReceive);
            accepted &= pair.receive(nextReceive, staging.memory(), offset, Integer.BYTES, staging.key());
            nextReceive = (nextReceive + 1) % sizes.receives();
        }
        assert accepted : "more receives than the queue holds";
        receivesOwed = 0;
        sendQueue.markUnflushed();
    }

    /** Destroys everything except the receive ring, which may still hold unread bytes. */
    public void release() {
        pair.close();
        staging.close();
    }

    public void discard() {
        region.close();
    }
}
