package weft.provider.mpxy.daemon;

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
import weft.provider.mpxy.channel.Window;
import weft.provider.mpxy.config.Option;
import weft.provider.mpxy.wire.Mix;
import weft.provider.mpxy.wire.MixOp;
import weft.provider.mpxy.wire.Ring;
import weft.provider.mpxy.wire.Rings;
import weft.provider.support.common.Failures;

/** A client's queue pair: it moves posts from the shared rings to the device, and completions back. */
final class Pair implements WorkHandler {
    final int id;
    final Port port;

    private final Daemon daemon;
    private final Client client;
    private final Set<Pair> queue;
    private final Window window;
    private final Rings rings;
    private final MemorySegment memory;
    private final ReliablePair device;
    private final Sends sends;
    private final Ring receives;
    private final Ring completions;
    private final ArrayDeque<Registration> receiving = new ArrayDeque<>();
    // Posts that come on the operation channel join the rings here.
    private final Ring socketSends;
    private final Ring socketReceives;
    private @Nullable Connection connection;
    private long emptyReceives;
    private boolean attached;
    private boolean connected;
    private boolean active;
    private boolean worked;
    private boolean wakeDue;
    private boolean closed;

    Pair(Daemon daemon, Client client, Port port, Set<Pair> queue, Window window, Rings rings) throws DeviceException {
        this.daemon = daemon;
        this.client = client;
        this.id = client.holdings.pairs.nextId();
        this.port = port;
        this.queue = queue;
        this.window = window;
        this.rings = rings;
        this.memory = rings.memory();
        this.receives = rings.receives();
        this.completions = rings.completions();
        this.socketSends = rings.sends();
        this.socketReceives = rings.receives();
        ProtectionDomain domain = client.holdings.domain(port);
        int inline = Math.min(
                daemon.config.get(Option.BUFFER_INLINE_THRESHOLD),
                port.adapter.limits().inline());
        this.device = domain.createReliablePair(
                new QueuePairConfig(port.queue, this, rings.sendDepth(), rings.receiveDepth(), inline));
        try {
            this.sends = new Sends(daemon, this, device, domain, rings);
        } catch (DeviceException e) {
            device.close();
            throw e;
        }
        queue.add(this);
    }

    QueuePairAddress address() {
        return device.address();
    }

    /** Returns false if it has had a connection already. */
    boolean attach(Connection first) {
        if (attached) {
            return false;
        }
        attached = true;
        connection = first;
        return true;
    }

    void connect(QueuePairAddress peer, PathOptions options) throws DeviceException {
        device.connect(peer, options);
        connected = true;
        activate();
    }

    /** The connection is over: whatever is outstanding is flushed. */
    void detach() {
        connection = null;
        if (!closed) {
            device.fail();
        }
    }

    void post(MixOp op, MemorySegment message, int length) {
        Ring ring = op == MixOp.SEND ? socketSends : socketReceives;
        long slot = ring.slot();
        memory.set(JAVA_BYTE, slot + Mix.FLAGS_AT, message.get(JAVA_BYTE, Mix.FLAGS_AT));
        int end = op == MixOp.SEND ? length : Rings.RECEIVE_OFFSET;
        MemorySegment.copy(message, Mix.HEADER, memory, slot + Mix.HEADER, end - Mix.HEADER);
        if (op == MixOp.RECV) {
            memory.set(JAVA_LONG, slot + Rings.RECEIVE_OFFSET, message.get(JAVA_LONG, Rings.OFFSET));
        }
        ring.publish();
        activate();
    }

    void activate() {
        if (!active && !closed) {
            active = true;
            worked = true;
            rings.ask(Rings.DAEMON_WORD, Rings.AWAKE);
            client.onActive(this);
        }
    }

    /** Asks for a bell and returns true, unless there is work or, with {@code evenIfRecent} false, has been lately. */
    boolean park(boolean evenIfRecent) {
        boolean recent = worked;
        worked = false;
        if (recent && !evenIfRecent) {
            return false;
        }
        rings.ask(Rings.DAEMON_WORD, Rings.WANTS_BELL);
        active = canReceive() || (connected && sends.canPost());
        return !active;
    }

    /** Posts the waiting receives and at most so many sends or segments. Returns 0 if there were none. */
    int serve(int share) throws ProtocolException {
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
        long workId = memory.get(JAVA_LONG, slot + Rings.WORK_ID);
        long offset = memory.get(JAVA_LONG, slot + Rings.RECEIVE_OFFSET);
        int length = memory.get(JAVA_INT, slot + Rings.LENGTH);
        Registration region = length == 0 ? null : region(memory.get(JAVA_INT, slot + Rings.KEY), offset, length);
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

    /** The client's region on this port that holds a buffer. */
    Registration region(int key, long offset, int length) throws ProtocolException {
        Registration region = client.holdings.regions.get(key);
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
        memory.set(JAVA_BYTE, slot + Rings.KIND, (byte) kind);
        memory.set(JAVA_BYTE, slot + Rings.STATUS, (byte) Rings.STATUSES.indexOf(status));
        memory.set(JAVA_INT, slot + Rings.KEY, immediate);
        memory.set(JAVA_INT, slot + Rings.LENGTH, length);
        memory.set(JAVA_LONG, slot + Rings.WORK_ID, workId);
        completions.publish();
        if (!wakeDue) {
            wakeDue = true;
            daemon.onCompleted(this);
        }
    }

    void wakeClient() {
        wakeDue = false;
        int how = closed ? Rings.AWAKE : rings.takeRequest(Rings.CLIENT_WORD);
        if (how == Rings.WANTS_FUTEX) {
            Futex.wake(memory.address() + Rings.CLIENT_WORD);
        } else if (how != Rings.AWAKE) {
            client.channels.ring(id);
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
        onArrival(Rings.RECEIVED, receive, length, 0);
    }

    @Override
    public void onImmediate(long receive, int length, int immediate, boolean written) {
        onArrival(written ? Rings.WRITTEN_WITH_IMMEDIATE : Rings.RECEIVED_WITH_IMMEDIATE, receive, length, immediate);
    }

    private void onArrival(int kind, long receive, int length, int immediate) {
        if (connection != null) {
            connection.onPeerReady();
        }
        complete(kind, finishReceive(receive), length, immediate, Status.FLUSHED);
    }

    @Override
    public void onReceiveFailed(long receive, Status status) {
        complete(Rings.RECEIVE_FAILED, finishReceive(receive), 0, 0, status);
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
        daemon.log.debug(
                Log.CONNECTIONS,
                () -> "a queue pair of client " + client.id + " broke: " + Failures.clause(status, detail));
        complete(Rings.BROKEN, 0, 0, 0, status);
    }

    boolean isClosed() {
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
