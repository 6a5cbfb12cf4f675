package weft.provider.mpxy.queue;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import java.lang.foreign.MemorySegment;
import java.net.ProtocolException;
import java.util.ArrayDeque;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weft.device.DeviceException;
import weft.device.MemoryRegion;
import weft.device.PathOptions;
import weft.device.ProtectionDomain;
import weft.device.QueuePairAddress;
import weft.device.QueuePairConfig;
import weft.device.ReliablePair;
import weft.device.Status;
import weft.device.WorkHandler;
import weft.linux.Futex;
import weft.provider.mpxy.channel.MixWindow;
import weft.provider.mpxy.config.Option;
import weft.provider.mpxy.port.DaemonPort;
import weft.provider.mpxy.runtime.DaemonLog;
import weft.provider.mpxy.runtime.DaemonRuntime;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixIdTable;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.mpxy.wire.MixRing;
import weft.provider.mpxy.wire.MixRings;
import weft.provider.support.common.Failures;

/** A client's queue pair: it moves posts from the shared rings to the device, and completions back. */
public final class DaemonQueuePair implements WorkHandler {
    final int id;
    public final DaemonPort port;

    private final DaemonRuntime runtime;
    private final Owner client;
    private final MixIdTable<DaemonRegion> regions;
    private final Set<DaemonQueuePair> queue;
    private final MixWindow window;
    private final MixRings rings;
    private final MemorySegment memory;
    private final ReliablePair device;
    private final DaemonSendQueue sends;
    private final MixRing receives;
    private final MixRing completions;
    private final ArrayDeque<DaemonRegion> receiving = new ArrayDeque<>();
    // Posts that come on the operation channel join the rings here.
    private final MixRing socketSends;
    private final MixRing socketReceives;
    private @Nullable Attachment connection;
    private long emptyReceives;
    private boolean attached;
    private boolean connected;
    private boolean active;
    private boolean worked;
    private boolean wakeDue;
    private boolean closed;

    /** The client, which schedules its queue pairs. */
    public interface Owner {
        int id();

        /** The queue pair has work, and needs {@link DaemonQueuePair#serve} until it parks. */
        void onActive(DaemonQueuePair pair);

        /** The queue pair needs {@link DaemonQueuePair#wakeClient} at the end of this turn. */
        void onCompleted(DaemonQueuePair pair);

        void ringDoorbell(int pair);
    }

    /** The connection that uses a queue pair. */
    public interface Attachment {
        /** The peer has sent its RTU, or something that can only follow the RTU. */
        void onPeerReady();

        /** The client has gone, or has freed the queue pair. */
        void abort();
    }

    DaemonQueuePair(
            DaemonRuntime runtime,
            Owner client,
            int id,
            DaemonPort port,
            ProtectionDomain domain,
            MixIdTable<DaemonRegion> regions,
            Set<DaemonQueuePair> queue,
            MixWindow window,
            MixRings rings)
            throws DeviceException {
        this.runtime = runtime;
        this.client = client;
        this.id = id;
        this.regions = regions;
        this.port = port;
        this.queue = queue;
        this.window = window;
        this.rings = rings;
        this.memory = rings.memory();
        this.receives = rings.receives();
        this.completions = rings.completions();
        this.socketSends = rings.sends();
        this.socketReceives = rings.receives();

        int inline = Math.min(
                runtime.config.get(Option.BUFFER_INLINE_THRESHOLD),
                port.adapter.limits().inline());
        this.device = domain.createReliablePair(
                new QueuePairConfig(port.queue, this, rings.sendDepth(), rings.receiveDepth(), inline));
        try {
            this.sends = new DaemonSendQueue(runtime, this, device, domain, rings);
        } catch (DeviceException e) {
            device.close();
            throw e;
        }
        queue.add(this);
    }

    public QueuePairAddress address() {
        return device.address();
    }

    /** Returns false if the queue pair has had a connection already. */
    public boolean attach(Attachment first) {
        if (attached) {
            return false;
        }
        attached = true;
        connection = first;
        return true;
    }

    public void connect(QueuePairAddress peer, PathOptions options) throws DeviceException {
        device.connect(peer, options);
        connected = true;
        activate();
    }

    /** The connection is over: whatever is outstanding is flushed. */
    public void detach() {
        connection = null;
        if (!closed) {
            device.fail();
        }
    }

    public void post(MixOp op, MemorySegment message, int length) {
        MixRing ring = op == MixOp.SEND ? socketSends : socketReceives;
        long slot = ring.slot();
        memory.set(JAVA_BYTE, slot + Mix.FLAGS_AT, message.get(JAVA_BYTE, Mix.FLAGS_AT));
        int end = op == MixOp.SEND ? length : MixRings.RECEIVE_OFFSET;
        MemorySegment.copy(message, Mix.HEADER, memory, slot + Mix.HEADER, end - Mix.HEADER);
        if (op == MixOp.RECV) {
            memory.set(JAVA_LONG, slot + MixRings.RECEIVE_OFFSET, message.get(JAVA_LONG, MixRings.OFFSET));
        }
        ring.publish();
        activate();
    }

    void activate() {
        if (!active && !closed) {
            active = true;
            worked = true;
            rings.ask(MixRings.DAEMON_WORD, MixRings.AWAKE);
            client.onActive(this);
        }
    }

    /** Asks for a doorbell and returns true if the pair is idle. Recent work counts, unless {@code evenIfRecent}. */
    public boolean park(boolean evenIfRecent) {
        boolean recent = worked;
        worked = false;
        if (recent && !evenIfRecent) {
            return false;
        }
        rings.ask(MixRings.DAEMON_WORD, MixRings.WANTS_DOORBELL);
        active = canReceive() || (connected && sends.canPost());
        return !active;
    }

    /** Posts the waiting receives and at most {@code share} sends or segments. Returns 0 if there were none. */
    public int serve(int share) throws ProtocolException {
        boolean received = canReceive();
        for (int left = rings.receiveDepth(); left > 0 && canReceive(); left--) {
            postReceive();
        }
        int work = Math.max(connected ? sends.post(share) : 0, received ? 1 : 0);
        if (work > 0) {
            worked = true;
            device.flush();
        }
        return work;
    }

    private boolean canReceive() {
        return receives.isReady() && receiving.size() + emptyReceives < rings.receiveDepth();
    }

    private void postReceive() throws ProtocolException {
        long slot = receives.slot();
        long workId = memory.get(JAVA_LONG, slot + MixRings.WORK_ID);
        long offset = memory.get(JAVA_LONG, slot + MixRings.RECEIVE_OFFSET);
        int length = memory.get(JAVA_INT, slot + MixRings.LENGTH);
        DaemonRegion region = length == 0 ? null : region(memory.get(JAVA_INT, slot + MixRings.KEY), offset, length);
        receives.advance();
        // The device hands the id back, and its low bit tells whether a region is held.
        boolean posted = region == null
                ? device.receive(workId << 1, MemorySegment.NULL, 0, 0, MemoryRegion.NO_KEY)
                : device.receive(workId << 1 | 1, region.memory, offset, length, region.region.localKey());
        if (!posted) {
            throw new ProtocolException("the device refused a receive within its depth");
        }
        if (region == null) {
            emptyReceives++;
        } else {
            region.posts++;
            receiving.add(region);
        }
    }

    /** Returns the region that holds a buffer, after checking the key, the port and the bounds. */
    DaemonRegion region(int key, long offset, int length) throws ProtocolException {
        DaemonRegion region = regions.get(key);
        if (region == null || !region.port.equals(port)) {
            throw new ProtocolException("it has no region " + key + " on that port");
        }
        if (length < 0 || offset < 0 || offset > region.memory.byteSize() - length) {
            throw new ProtocolException(length + " bytes at " + offset + " lie outside region " + key);
        }
        return region;
    }

    void complete(int kind, long workId, int length, int immediate, Status status) {
        long slot = completions.slot();
        memory.set(JAVA_BYTE, slot + MixRings.KIND, (byte) kind);
        memory.set(JAVA_BYTE, slot + MixRings.STATUS, (byte) MixRings.STATUSES.indexOf(status));
        memory.set(JAVA_INT, slot + MixRings.KEY, immediate);
        memory.set(JAVA_INT, slot + MixRings.LENGTH, length);
        memory.set(JAVA_LONG, slot + MixRings.WORK_ID, workId);
        completions.publish();
        if (!wakeDue) {
            wakeDue = true;
            client.onCompleted(this);
        }
    }

    public void wakeClient() {
        wakeDue = false;
        int how = closed ? MixRings.AWAKE : rings.takeRequest(MixRings.CLIENT_WORD);
        if (how == MixRings.WANTS_FUTEX) {
            Futex.wake(memory.address() + MixRings.CLIENT_WORD);
        } else if (how != MixRings.AWAKE) {
            client.ringDoorbell(id);
        }
    }

    @Override
    public void onSent(long piece) {
        sends.onDone(piece, null);
        activate();
    }

    @Override
    public void onSendFailed(long piece, Status status) {
        sends.onDone(piece, status);
        activate();
    }

    @Override
    public void onReceived(long receive, int length) {
        onArrival(MixRings.RECEIVED, receive, length, 0);
    }

    @Override
    public void onImmediate(long receive, int length, int immediate, boolean written) {
        onArrival(
                written ? MixRings.WRITTEN_WITH_IMMEDIATE : MixRings.RECEIVED_WITH_IMMEDIATE,
                receive,
                length,
                immediate);
    }

    private void onArrival(int kind, long receive, int length, int immediate) {
        if (connection != null) {
            connection.onPeerReady();
        }
        complete(kind, finishReceive(receive), length, immediate, Status.FLUSHED);
    }

    @Override
    public void onReceiveFailed(long receive, Status status) {
        complete(MixRings.RECEIVE_FAILED, finishReceive(receive), 0, 0, status);
    }

    private long finishReceive(long receive) {
        if ((receive & 1) == 0) {
            emptyReceives--;
        } else {
            receiving.removeFirst().posts--;
        }
        activate();
        return receive >> 1;
    }

    @Override
    public void onBroken(Status status, String detail) {
        runtime.log.debug(
                DaemonLog.CONNECTIONS,
                () -> "a queue pair of client " + client.id() + " broke: " + Failures.clause(status, detail));
        complete(MixRings.BROKEN, 0, 0, 0, status);
    }

    public boolean isClosed() {
        return closed;
    }

    void close() {
        closed = true;
        if (connection != null) {
            connection.abort();
        }
        device.close();
        sends.close();
        receiving.forEach(region -> region.posts--);
        queue.remove(this);
        window.release().run();
    }
}
