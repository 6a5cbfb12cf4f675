package weft.provider.rsocket;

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
import weft.provider.support.link.Session;

/** One connection's queue pair, ring, tables and receives, from before the handshake until the ring has been read. */
final class Resources {
    private static final int TABLE_ALIGNMENT = 128;

    final Adapter adapter;
    final Sizes sizes;
    final ReliablePair pair;
    final ReceiveRing ring;
    final Tables tables;
    final SendQueue sendQueue;
    private final MemoryRegion region;
    private final Staging staging;
    private final long tablesOffset;
    private final boolean immediateData;
    private int receivesOwed;
    private int nextReceive;

    private Resources(Adapter adapter, Sizes sizes, ReliablePair pair, MemoryRegion region, Staging staging) {
        this.adapter = adapter;
        this.sizes = sizes;
        this.pair = pair;
        this.region = region;
        this.staging = staging;
        this.tablesOffset = tablesOffset(sizes);
        this.immediateData = adapter.limits().immediateData();
        this.ring = new ReceiveRing(region, sizes.ring(), sizes.credits());
        this.tables = new Tables(region.segment().asSlice(tablesOffset));
        this.sendQueue = new SendQueue(pair, staging, adapter.limits(), sizes.sendQueue());
        this.receivesOwed = sizes.receives();
    }

    static Resources create(Session session, ConnectionId id, WorkHandler handler) throws DeviceException {
        Adapter adapter = id.adapter();
        Sizes sizes = Sizes.of(session.settings(), adapter.limits());
        ProtectionDomain domain = session.regions().domain(adapter);
        ReliablePair pair = id.createPair(
                domain,
                new QueuePairConfig(
                        session.queue().workQueue(adapter),
                        handler,
                        sizes.sendQueue(),
                        sizes.receives(),
                        sizes.inline()));
        MemoryRegion region = null;
        try {
            if (!adapter.limits().immediateData() && pair.inlineLimit() < Integer.BYTES) {
                throw new DeviceException(Fault.UNAVAILABLE, "the adapter has neither immediate nor inline data");
            }
            region = pair.allocateForPeer(
                    tablesOffset(sizes) + Tables.bytes(sizes.iomap()), Set.of(Access.REMOTE_WRITE));
            return new Resources(adapter, sizes, pair, region, new Staging(domain, adapter.limits(), sizes));
        } catch (DeviceException | RuntimeException e) {
            pair.close();
            if (region != null) {
                region.close();
            }
            throw e;
        }
    }

    private static long tablesOffset(Sizes sizes) {
        return (sizes.ring() + TABLE_ALIGNMENT - 1L) & -TABLE_ALIGNMENT;
    }

    ConnectionData describe(Greeting greeting) {
        return new ConnectionData(
                ByteOrder.nativeOrder(),
                sizes.credits(),
                sizes.iomap(),
                new Span(region.address() + tablesOffset, region.remoteKey(), Tables.SLOTS),
                new Span(region.address(), region.remoteKey(), ring.half()),
                greeting);
    }

    /** Lends the next half of the ring, and encodes that as a slot. */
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
    int noticeIn(long receiveId) {
        return staging.memory().get(ValueLayout.JAVA_INT_UNALIGNED, staging.receiveOffset(receiveId));
    }

    void postReceives() {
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

    /** Destroys all but the ring. */
    void release() {
        pair.close();
        staging.close();
    }

    void discard() {
        region.close();
    }
}
