package weft.rpc;

import java.lang.foreign.MemorySegment;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weft.fabric.Address;
import weft.fabric.Exposure;
import weft.rpc.transport.Call;
import weft.rpc.transport.RpcSession;

/** A call at its server. It is the handler's while that runs, and otherwise the event loop's. */
final class ServerCall extends Call implements Request {
    static final byte[] NO_HEADER = {};

    final Routes.Route route;
    Phase phase = Phase.RECEIVING;
    MemorySegment payload = MemorySegment.NULL;

    /** The server's memory that the client may read or write. */
    @Nullable
    Exposure exposure;

    /** The bytes that count against the client's memory. */
    long charged;

    /** How many checks in a row have found that the client sends no payload. */
    int stalledChecks;

    /** Whether the call is in its session's table, with its times set. A short inline call needs neither. */
    boolean listed;

    /** Why nobody waits for the reply any more. */
    volatile RpcException.@Nullable Kind abandoned;

    private final RpcSession session;
    private final byte[] header;
    private final int size;
    private @Nullable ArrayList<Runnable> releaseActions;

    enum Phase {
        RECEIVING,
        RUNNING,
        REPLYING
    }

    ServerCall(RpcSession session, Routes.Route route, long id, byte[] header, int size) {
        this.session = session;
        this.route = route;
        this.id = id;
        this.header = header;
        this.size = size;
    }

    @Override
    public byte[] header() {
        return header;
    }

    @Override
    public int size() {
        return size;
    }

    @Override
    public MemorySegment payload() {
        return payload;
    }

    @Override
    public Address peer() {
        return session.channel.peer();
    }

    @Override
    public Optional<X509Certificate> peerCertificate() {
        return session.channel.peerCertificate();
    }

    @Override
    public boolean isCancelled() {
        return abandoned != null || (listed && session.loop.nanoTime() - deadline >= 0);
    }

    @Override
    public void onRelease(Runnable action) {
        if (releaseActions == null) {
            releaseActions = new ArrayList<>(1);
        }
        releaseActions.add(Objects.requireNonNull(action));
    }

    void revoke() {
        if (exposure != null) {
            exposure.close();
            exposure = null;
        }
    }

    void release() {
        revoke();
        if (releaseActions == null) {
            return;
        }
        for (Runnable action : releaseActions) {
            try {
                action.run();
            } catch (RuntimeException e) {
                ServerEngine.LOG.log(System.Logger.Level.WARNING, "an action of Request.onRelease threw", e);
            }
        }
    }
}
